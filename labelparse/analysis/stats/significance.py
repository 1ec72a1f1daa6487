"""Tests of the difference between two samples: paired on the items that they share, or else unpaired."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from labelparse.analysis.stats.intervals import ALPHA, RESAMPLES, SEED, Z, blocks, class_size
from labelparse.analysis.stats.metrics import Metric, f1, gradient
from labelparse.analysis.stats.sample import FloatArray, IntArray, Sample, distinct_columns, shared_items

MIN_SHARED = 20
"""A paired test needs this many shared items, and an unpaired test this many on each side."""
PAIRED, UNPAIRED, NOT_TESTED = "paired", "unpaired", "not tested"
POWER = 0.8
BETTER, WORSE, NO_DIFFERENCE, UNDETERMINED = "better", "worse", "no difference shown", "undetermined"


class PairedTest(NamedTuple):
    """A paired comparison, by column."""

    difference: FloatArray
    p: FloatArray
    cohens_d: FloatArray
    variance: FloatArray
    """Of the difference where the sides do not differ, times the number of items."""

    def half_width(self, n: int, n_eff: float, family: int) -> tuple[FloatArray, FloatArray]:
        """Half the width of an interval that holds for all of a `family` at once, and the least that it detects.

        Where no item differs the variance is 0, though some that were not sampled may differ. So, like Wilson's, the
        interval reaches at least z² / `n_eff`, which is `n` for accuracy.
        """
        z = NormalDist().inv_cdf(1 - ALPHA / 2 / family)
        error = np.sqrt(self.variance / n + (z / n_eff) ** 2)
        return z * error, (z + NormalDist().inv_cdf(POWER)) * error


def items_needed(variance: FloatArray, difference: float) -> FloatArray:
    """How many items detect `difference` with 80% power, before any correction for several tests."""
    n = np.ceil((Z + NormalDist().inv_cdf(POWER)) ** 2 * variance / difference**2)
    return np.where(variance > 1e-9, n, np.nan)


def permutation_test(
    here: Sample, there: Sample, metric: Metric, columns: Sequence[int], resamples: int = RESAMPLES, seed: int = SEED
) -> PairedTest:
    """Test `here` minus `there`, two-sided, by swapping the sides of each shared item at random."""
    items = shared_items(here, there)
    joint = here.patterns_of(items) * len(there.weights) + there.patterns_of(items)
    joint, weights = np.unique(joint, return_counts=True)
    our_patterns, their_patterns = np.divmod(joint, len(there.weights))
    distinct, place = distinct_columns([here, there], columns)
    ours, theirs = (
        (sample.tallies_of(distinct)[patterns] / sample.repeats[patterns, None]).tocsr()
        for sample, patterns in ((here, our_patterns), (there, their_patterns))
    )
    shape = len(distinct), 3, here.classes, -1
    our_totals, their_totals = (np.asarray(weights @ side).reshape(shape) for side in (ours, theirs))
    difference = (metric(our_totals) - metric(their_totals))[:, 0]

    # Single precision is twice as fast, and exact for whole counts. Repeats make fractions.
    whole = len(here) == len(here.items) and len(there) == len(there.items) and len(items) < 100_000
    real, tolerance = (np.float32, 1e-6) if whole else (np.float64, 1e-10)
    our_totals, their_totals = our_totals.astype(real), their_totals.astype(real)
    change = theirs - ours
    differ = np.diff(change.indptr) > 0
    per_swap = change[differ].T.astype(real)
    rng, null = np.random.default_rng(seed), []
    for block in blocks(resamples, max(per_swap.shape)):
        swapped = (per_swap @ _heads(rng, weights[differ], block).astype(real)).reshape(shape)
        null.append(metric(our_totals + swapped) - metric(their_totals - swapped))
    draws = np.hstack(null)
    as_extreme = (np.abs(draws) >= np.abs(difference)[:, None] - tolerance).sum(axis=1)
    p, variance = (as_extreme + 1) / (resamples + 1), draws.var(axis=1, dtype=float) * len(items)

    gains = (here.correctness[our_patterns] - there.correctness[their_patterns])[:, columns]
    return PairedTest(difference[place], p[place], _cohens_d(gains, weights), variance[place])


def _heads(rng: np.random.Generator, coins: IntArray, times: int) -> IntArray:
    """Binomial draws with p = ½, by number of coins and time. Below 64 coins, counting random bits is much faster."""
    few = coins < 64
    heads = np.empty((len(coins), times), np.int32)
    bits = rng.bit_generator.random_raw((few.sum(), times))
    heads[few] = np.bitwise_count(bits >> (64 - coins[few, None]).astype(np.uint64))
    heads[~few] = rng.binomial(coins[~few, None], 0.5, ((~few).sum(), times))
    return heads


def _cohens_d(gains: FloatArray, weights: IntArray) -> FloatArray:
    mean = np.average(gains, axis=0, weights=weights)
    deviation = np.sqrt(weights @ (gains - mean) ** 2 / max(weights.sum() - 1, 1))
    # Where every item gains the same, d is 0 for no gain and has no finite value otherwise.
    return np.asarray(mean / np.where(deviation > 1e-12, deviation, np.where(mean == 0, 1, np.nan)))


def score_moments(sample: Sample, metric: Metric, columns: int) -> FloatArray:
    """What an unpaired test needs, by column: the score, its variance for one item, the number of items, and a step.

    The variance is the delta method's. An item weighs the same however often it was repeated. The step is about what
    one item moves the score by. For macro-F1 it also covers the downward bias, which grows with the classes.
    """
    n = len(sample.items)
    totals = sample.item_totals()
    slopes = gradient(metric, totals)[:columns].reshape(columns, -1)
    influence = (sample.tallies_of(np.array([at])) @ slopes[at] * n / sample.repeats for at in range(columns))
    classes, size = class_size(sample)
    step = max(classes / 4, 1) / (classes * size) if metric is f1 and classes else 1 / n
    variances = [sample.weights @ each**2 / n for each in influence]
    return np.array([metric(totals)[:columns], variances, [n] * columns, [step] * columns])


def unpaired_test(here: FloatArray, there: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The difference, p and the difference's variance, from two `score_moments` or from arrays of them.

    It is a z-test with a continuity correction, on the larger of the pooled and the unpooled variance.
    """
    (our_score, our_variance, ours, our_step), (their_score, their_variance, theirs, their_step) = here, there
    difference, n = our_score - their_score, ours + theirs
    pooled = (ours * our_variance + theirs * their_variance) / n + ours * theirs * (difference / n) ** 2
    variance = np.maximum(pooled * (1 / ours + 1 / theirs), our_variance / ours + their_variance / theirs)
    z = np.maximum(np.abs(difference) - (our_step + their_step) / 2, 0) / np.sqrt(np.maximum(variance, 1e-18))
    return difference, 2 * ndtr(-z), variance


def holm(p: FloatArray) -> FloatArray:
    """Holm's correction down the first axis. NaN is a member of the family that was not tested."""
    order = np.argsort(p, axis=0, kind="stable")
    factors = np.arange(len(p), 0, -1).reshape(-1, *[1] * (p.ndim - 1))
    stepped = np.maximum.accumulate(np.take_along_axis(p, order, axis=0) * factors, axis=0)
    return np.asarray(np.take_along_axis(stepped, np.argsort(order, axis=0), axis=0).clip(max=1))


def conclude(difference: float, p: float) -> str:
    """What a test shows of the first side, in the words of the column `verdict`."""
    if np.isnan(p):
        return UNDETERMINED
    if p >= ALPHA:
        return NO_DIFFERENCE
    return BETTER if difference > 0 else WORSE
