"""Paired tests of every pair of samples at once. A permutation test for each would be too slow for 200 models.

To first order, swapping an item's two sides moves the difference by a fixed step. The permutation distribution is
then that of a sum of steps with random signs, which needs no resampling.
"""

import numpy as np
from scipy.sparse import block_diag, csr_array
from scipy.special import betainc

from labelparse.analysis.stats.metrics import Metric, gradient
from labelparse.analysis.stats.sample import FloatArray, IntArray, Sample, SparseArray, distinct_columns

TIE = 1e-9
"""Scores that differ by less are equal."""


def paired_tests(samples: list[Sample], metric: Metric, columns: int) -> tuple[IntArray, FloatArray]:
    """Each pair's shared items; and its difference, p and variance by column. Pairs are in `np.triu_indices` order."""
    ids = [sample.items[sample.items >= 0] for sample in samples]
    item, owner = np.concatenate(ids), np.repeat(np.arange(len(samples)), list(map(len, ids)))
    distinct, place = distinct_columns(samples, range(columns))
    tallies = [[_item_tallies(*each, column) for each in zip(samples, ids, strict=True)] for column in distinct]
    stacked = [block_diag(each, format="csr") for each in tallies]

    shared, found = [], []
    for here in range(len(samples) - 1):
        later, position = len(samples) - here - 1, np.full(item.max(initial=0) + 1, -1)
        position[ids[here]] = np.arange(len(ids[here]))
        # For each item that a later sample shares with this one: its row there, its row here, and which sample.
        they_share = (owner > here) & (position[item] >= 0)
        theirs = np.flatnonzero(they_share)
        ours, other = position[item[theirs]], owner[theirs] - here - 1
        we_share = np.zeros((later, len(ids[here])))
        we_share[other, ours] = 1
        shared.append(np.bincount(other, minlength=later))
        by_column = []
        for own, every in zip(tallies, stacked, strict=True):
            our_totals = (we_share @ own[here]).reshape(later, 3, -1)
            their_totals = (they_share @ every).reshape(len(samples), 3, -1)[-later:]
            slopes = gradient(metric, (our_totals + their_totals) / 2).reshape(later, -1)
            their_slopes = np.append(np.zeros(every.shape[1] - slopes.size), slopes)
            steps = (own[here] @ slopes.T)[ours, other] - (every @ their_slopes)[theirs]
            squares = steps * steps
            sums = (np.bincount(other, each, later) for each in (steps, squares, squares * squares))
            by_column.append([metric(our_totals) - metric(their_totals), *sums])
        found.append(np.array(by_column)[place].transpose(1, 2, 0))
    difference, total, squares, fourths = np.concatenate(found, axis=1)
    # The difference and its first-order approximation must both be far from 0.
    smaller = np.where(difference * total > 0, np.minimum(np.abs(difference), np.abs(total)), 0)
    return np.concatenate(shared), np.array([difference, _sign_test(smaller, squares, fourths), squares])


def _item_tallies(sample: Sample, items: IntArray, column: int) -> SparseArray:
    """By item, what it adds to one column's totals. It weighs the same however often it was repeated."""
    return csr_array(sample.tallies_of(np.array([column])) / sample.repeats[:, None])[sample.patterns_of(items)]


def _sign_test(total: FloatArray, squares: FloatArray, fourths: FloatArray) -> FloatArray:
    """The chance that steps with random signs add up to `total` or further from 0, given the sums of their powers.

    It is that of as many equal steps as have the same variance and kurtosis, which for accuracy is the exact sign
    test. Where a few large steps hide many small ones, Hoeffding's bound is lower.
    """
    differ = (squares > 1e-24) & (total > TIE)
    squares, fourths = np.where(differ, squares, 1), np.where(differ, fourths, 1)
    steps = squares**2 / fourths
    lead = np.minimum(total * np.sqrt(squares / fourths), steps)
    p = np.minimum(2 * betainc((steps + lead) / 2, (steps - lead) / 2 + 1, 0.5), 2 * np.exp(-(total**2) / squares / 2))
    return np.where(differ, np.clip(p, 1e-300, 1), 1)
