"""Every pair of groups tested at once, by each parser. A permutation test for each would be too slow for 200 models."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import betainc

from labelparse.analysis.groups import Group
from labelparse.analysis.stats.intervals import ALPHA
from labelparse.analysis.stats.metrics import METRICS, Metric, gradient
from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray, Sample
from labelparse.analysis.stats.significance import (
    MIN_SHARED,
    NOT_TESTED,
    PAIRED,
    UNPAIRED,
    holm,
    summary,
    unpaired_test,
)
from labelparse.analysis.validation.estimates import Validation

TIE = 1e-9
AHEAD, DEPENDS, CLOSE = "ahead under every parser", "depends on the parser", "too close to call"


@dataclass(frozen=True, eq=False)
class Pairs:
    """The first group of each pair minus the second. The arrays go by pair, and then by the task's columns."""

    groups: list[Group]
    first: IntArray
    second: IntArray
    """Positions in `groups`."""
    paired: BoolArray
    n: IntArray
    """The items that both have or, where those are too few to pair, the items of the smaller."""
    difference: FloatArray
    p: FloatArray
    """NaN where there are too few items for any test."""

    @cached_property
    def tests(self) -> list[str]:
        return list(map(str, np.select([self.paired, self.n >= MIN_SHARED], [PAIRED, UNPAIRED], NOT_TESTED)))

    @cached_property
    def p_holm(self) -> FloatArray:
        """Corrected over all the pairs, parser by parser."""
        return np.where(np.isnan(self.p), np.nan, holm(np.nan_to_num(self.p, nan=1)))

    @cached_property
    def signs(self) -> IntArray:
        """1 where the first group is significantly ahead, -1 where it is behind, and otherwise 0."""
        return np.asarray(np.sign(self.difference) * (self.p_holm < ALPHA), int)

    def unanimous(self, columns: list[int]) -> IntArray:
        """The sign that all these columns show significantly, or else 0."""
        return np.asarray(self.signs[:, columns].sum(axis=1) / len(columns), int)

    def conclusions(self, columns: list[int]) -> list[str]:
        """By some parsers. The reference, whose test may be weaker, counts only where it contradicts them."""
        lead = self.unanimous(columns)
        cases = [self.n < MIN_SHARED, (lead != 0) & (lead != -self.signs[:, 0]), self.signs[:, columns].any(axis=1)]
        return list(map(str, np.select(cases, [NOT_TESTED, AHEAD, DEPENDS], CLOSE)))

    @cached_property
    def rank_ranges(self) -> tuple[IntArray, IntArray]:
        """By group and column, the best and the worst rank that the tests leave open."""
        wins, losses = np.zeros((2, len(self.groups), self.p.shape[1]), int)
        for group, signs in (self.first, self.signs), (self.second, -self.signs):
            np.add.at(wins, group, signs > 0)
            np.add.at(losses, group, signs < 0)
        return 1 + losses, len(self.groups) - wins


def all_pairs(validation: Validation, groups: list[Group]) -> Pairs:
    """Test each pair of two or more groups: paired where they share enough items, and otherwise unpaired."""
    task = validation.task
    samples, metric, columns = [task.scored(group) for group in groups], METRICS[task.primary_metric], len(task.columns)
    first, second = np.triu_indices(len(groups), 1)
    shared, found = paired_tests(samples, metric, columns)
    paired, sizes = shared >= MIN_SHARED, np.array([len(sample.items) for sample in samples])
    n = np.where(paired, shared, np.minimum(sizes[first], sizes[second]))
    if not paired.all():
        summaries = np.stack([summary(sample, metric, columns) for sample in samples], axis=1)
        found[:, ~paired] = unpaired_test(summaries[:, first[~paired]], summaries[:, second[~paired]])
        found[1, n < MIN_SHARED] = np.nan
    if validation.corrects:
        for at, items in enumerate(np.where(paired, shared, np.maximum(sizes[first], sizes[second])).tolist()):
            difference, p, variance = found[:, at, 0]
            found[:2, at, 0] = validation.compare(groups[first[at]], groups[second[at]], difference, p, variance, items)
    return Pairs(groups, first, second, paired, n, found[0], found[1])


def paired_tests(samples: list[Sample], metric: Metric, columns: int) -> tuple[IntArray, FloatArray]:
    """Each pair's shared items; and its difference, p and variance by column. Pairs are in `np.triu_indices` order.

    To first order, swapping an item's two sides moves the difference by a fixed step. The permutation distribution
    is then that of a sum of steps with random signs, which needs no resampling.
    """
    named = [sample.items[sample.items >= 0] for sample in samples]
    starts = np.cumsum([0, *map(len, named)])
    item, owner = np.concatenate(named), np.repeat(np.arange(len(samples)), np.diff(starts))
    width = 3 * samples[0].classes
    readings = [tuple(sample.duplicate_columns[column] for sample in samples) for column in range(columns)]
    distinct, original = np.unique([readings.index(each) for each in readings], return_inverse=True)
    # By column, a row for each sample's each item, with the sample's tallies in a block of their own.
    tallies = [_stacked(samples, named, column) for column in distinct]
    totals = [each.sum(axis=0).reshape(-1, width) for each in tallies]

    shared, found = [], []
    for here in range(len(samples) - 1):
        others, own, later = len(samples) - here - 1, slice(*starts[here : here + 2]), slice(starts[here + 1], None)
        position = np.full(item.max(initial=0) + 1, -1)
        position[named[here]] = np.arange(len(named[here]))
        theirs = np.flatnonzero(position[item[later]] >= 0) + later.start
        ours, other = position[item[theirs]], owner[theirs] - here - 1
        shared.append(np.bincount(other, minlength=others))
        complete = len(theirs) == len(item) - later.start == others * len(named[here])
        results = []
        for stacked, summed in zip(tallies, totals, strict=True):
            our_rows = stacked[own, here * width : (here + 1) * width]
            their_rows = stacked[later] if complete else stacked[theirs]
            if complete:
                our_totals, their_totals = np.tile(summed[here], (others, 1)), summed[here + 1 :]
            else:
                present = csr_array((np.ones(len(ours)), (other, ours)), shape=(others, len(named[here])))
                our_totals = (present @ our_rows).toarray()
                their_totals = their_rows.sum(axis=0).reshape(-1, width)[here + 1 :]
            our_totals, their_totals = (each.reshape(others, 3, -1) for each in (our_totals, their_totals))
            slopes = gradient(metric, (our_totals + their_totals) / 2).reshape(others, width)
            steps = (our_rows @ slopes.T)[ours, other] - their_rows @ np.append(np.zeros((here + 1) * width), slopes)
            squares = steps * steps
            sums = (np.bincount(other, each, others) for each in (steps, squares, squares * squares))
            results.append([metric(our_totals) - metric(their_totals), *sums])
        found.append(np.array(results)[original].transpose(1, 2, 0))
    difference, total, squares, fourths = np.concatenate(found, axis=1)
    # The difference and its first-order approximation must both be far from 0.
    smaller = np.where(difference * total > 0, np.minimum(np.abs(difference), np.abs(total)), 0)
    return np.concatenate(shared), np.array([difference, _sign_test(smaller, squares, fourths), squares])


def _stacked(samples: list[Sample], named: list[IntArray], column: int) -> "csr_array[Any]":
    width = 3 * samples[0].classes
    values, places, lengths = [], [], []
    for number, (sample, items) in enumerate(zip(samples, named, strict=True)):
        kinds = sample.kinds(items)
        rows = sample.tallies[kinds][:, column * width : (column + 1) * width]
        lengths.append(np.diff(rows.indptr))
        values.append(rows.data / sample.repeats[kinds].repeat(lengths[-1]))
        places.append(rows.indices + number * width)
    bounds = np.append(0, np.concatenate(lengths).cumsum())
    shape = len(bounds) - 1, len(samples) * width
    return csr_array((np.concatenate(values), np.concatenate(places), bounds), shape=shape)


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
