"""95% intervals, with the item as the sampling unit."""

from collections.abc import Iterator
from functools import lru_cache
from statistics import NormalDist
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from labelparse.analysis.stats import metrics
from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray, Sample

ALPHA = 0.05
RESAMPLES = 10_000
FEWEST_RESAMPLES = 1_000
SEED = 42
Z = NormalDist().inv_cdf(1 - ALPHA / 2)
ENOUGH = 10
"""Items per class, and right or wrong items, below which the bootstrap alone falls short of 95% (bench/coverage.py)."""
ENDS = "", "_low", "_high"
"""What follows a statistic's name in the columns of its value and of its interval's ends."""


class Estimate(NamedTuple):
    """A statistic and the ends of its interval, by column. NaN where there is none."""

    value: FloatArray
    low: FloatArray
    high: FloatArray

    def named(self, name: str) -> dict[str, FloatArray]:
        return {name + end: values for end, values in zip(ENDS, self, strict=True)}


def wilson(share: FloatArray, n: FloatArray | float) -> Estimate:
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return Estimate(share, np.where(share > 0, centre - half, 0.0), np.where(share < 1, centre + half, 1.0))


def rate(sample: Sample, events: "BoolArray | csr_array[Any]") -> Estimate:
    """The share of replies with an event (given by outcome and column), and its Wilson interval.

    With repeats it uses the effective sample size, which lies between the numbers of items and of replies.
    """
    weights, repeats, by_kind = sample.weights, sample.repeats, sample.members @ events.astype(float)
    share = weights @ by_kind / len(sample)
    squares = weights @ by_kind**2 - 2 * share * ((weights * repeats) @ by_kind) + share**2 * (weights @ repeats**2)
    n_eff = share * (1 - share) * len(sample) ** 2 / np.maximum(squares, 1e-12)
    return wilson(share, np.clip(n_eff, len(sample.items), len(sample)))


def class_size(sample: Sample) -> tuple[int, float]:
    """The number of classes in gold and the harmonic mean of their items, which the thinnest classes pull down."""
    items = ((sample.weights / sample.repeats) @ sample.tallies).reshape(-1, 3, sample.classes)[0, 2]
    items = items[items > 0]
    return len(items), float(len(items) / (1 / items).sum()) if len(items) else 0.0


def has_small_classes(sample: Sample) -> bool:
    """Whether the classes hold too few items for a 95% interval of macro-F1."""
    classes, size = class_size(sample)
    return size + 1e-9 < min(ENOUGH, max(classes, 2))


def blocks(total: int, width: int) -> Iterator[int]:
    """Split `total` resamples, each of `width` numbers, into blocks that stay in the processor's cache."""
    step = max(50, 200_000 // width)
    return (min(step, total - start) for start in range(0, total, step))


def resampled(sample: Sample, width: int, resamples: int, seed: int) -> Iterator[FloatArray]:
    """Blocks of resamples: by kind and resample, how many items were drawn.

    That is the same as drawing items, and costs no more for a million items than for a hundred. Where there are many
    kinds, fewer resamples are drawn.
    """
    items, kinds = len(sample.items), len(sample.weights)
    resamples = min(resamples, max(FEWEST_RESAMPLES, 10_000_000 // kinds))
    rng, bounds, done = np.random.default_rng(seed), np.append(0, sample.weights.cumsum()), 0
    for block in blocks(resamples, max(width, kinds)):
        if items <= min(10 * kinds, 1_000):
            drawn = np.diff(_drawn_so_far(items, resamples, seed)[bounds, done : done + block], axis=0)
        else:
            drawn = rng.multinomial(items, sample.weights / items, block).T
        done += block
        yield drawn.astype(np.float32, order="C")


@lru_cache(maxsize=4)
def _drawn_so_far(items: int, resamples: int, seed: int) -> IntArray:
    """By item and resample, the draws of all earlier items. Models on the same few items share these resamples."""
    rng, found = np.random.default_rng(seed), np.zeros((resamples, items + 1), np.int16)
    for block in np.array_split(found, -(-resamples // 250)):
        drawn = rng.integers(items, size=(len(block), items)) + items * np.arange(len(block))[:, None]
        block[:, 1:] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).cumsum(axis=1)
    return found.T.copy()


def bootstrap(sample: Sample, resamples: int = RESAMPLES, seed: int = SEED) -> dict[str, Estimate]:
    """Each of `METRICS`, and its paired difference from column 0, as in `f1_bias`. Every reply must have gold."""
    blank = Estimate(*[np.full(sample.readings.shape[1], np.nan)] * 3)
    found = {name + part: blank for name in metrics.METRICS for part in ("", "_bias")}
    if not len(sample):
        return found
    items = len(sample.items)
    differing = sample.counts @ (sample.right != sample.right[:, :1]) / len(sample)
    sizes = {}  # The effective sample size of each kind of F1 that gets an interval.
    if sample.classes > 1:
        value = metrics.f1(sample.totals)
        found |= {"f1": blank._replace(value=value), "f1_bias": blank._replace(value=value - value[0])}
        if not has_small_classes(sample):
            sizes["f1"] = float(np.prod(class_size(sample)))
    if sample.sets is not None:
        sizes["micro_f1"] = items
        found |= _percentiles(sample.plain, list(sizes), resamples, seed)
    if sizes and sample.sets is None:
        found |= _percentiles(sample.plain, ["f1", "accuracy"], resamples, seed)
    else:
        found |= _percentiles(sample.pooled, ["accuracy"], resamples, seed)

    found["accuracy"] = rate(sample, sample.right)
    found["accuracy_bias"] = _reach_zero(_widen(found["accuracy_bias"], differing, items, least=-1), sample.pooled)
    for name, size in sizes.items():
        found[name] = _widen(found[name], found[name].value, size, least=0)
        found[f"{name}_bias"] = _reach_zero(_widen(found[f"{name}_bias"], differing, size, least=-1), sample.plain)
    return found


def _percentiles(sample: Sample, names: list[str], resamples: int, seed: int) -> dict[str, Estimate]:
    distinct, original = np.unique(sample.duplicate_columns, return_inverse=True)
    tallies = sample.tallies_of(distinct).T.astype(np.float32)
    drawn: dict[str, list[FloatArray]] = {name: [] for name in names}
    for weights in resampled(sample, tallies.shape[0], resamples, seed):
        totals = (tallies @ weights).reshape(len(distinct), 3, sample.classes, -1)
        for name in names:
            drawn[name].append(metrics.METRICS[name](totals))
    found = {}
    for name in names:
        value, draws = metrics.METRICS[name](sample.totals), np.hstack(drawn[name])
        found[name] = _interval(value, draws, original, least=0)
        found[f"{name}_bias"] = _interval(value - value[0], draws - draws[0], original, least=-1)
    return found


def _interval(value: FloatArray, draws: FloatArray, original: IntArray, least: int) -> Estimate:
    """Sample macro-F1 is biased downward, so the percentiles are shifted by twice the bootstrap bias estimate."""
    shift = 2 * (value - draws.mean(axis=1, dtype=float)[original])
    cut = int(draws.shape[1] * ALPHA / 2)
    low, high = np.sort(draws, axis=1)[:, [cut, -cut - 1]][original].T + shift
    return Estimate(value, np.clip(low, least, value), np.clip(high, value, 1))


def _widen(estimate: Estimate, share: FloatArray, n: float, least: int) -> Estimate:
    """Reach as far as Wilson's interval for `share` of `n` items, where few items lie on one side of that share.

    Resampling cannot show what the sample lacks: it would give a perfect score the interval [1, 1].
    """
    value, low, high = estimate
    few = n * np.minimum(share, 1 - share) < ENOUGH
    _, bottom, top = wilson(share, n)
    down, up = share - bottom, top - share
    if least < 0:  # A difference can move either way.
        down = up = np.maximum(down, up)
    low, high = np.minimum(low, value - few * down), np.maximum(high, value + few * up)
    return Estimate(value, np.maximum(low, least), np.minimum(high, 1))


def _reach_zero(bias: Estimate, sample: Sample) -> Estimate:
    """Include 0 where fewer than 6 items differ: even if all 5 lean one way, a sign test gives p = 0.06."""
    differs = sample.members @ (sample.readings != sample.readings[:, :1]).astype(float) > 0
    few = sample.weights @ differs < 6
    value, low, high = bias
    return Estimate(value, np.where(few, np.minimum(low, 0), low), np.where(few, np.maximum(high, 0), high))
