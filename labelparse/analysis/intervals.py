"""95% intervals, with the item as the sampling unit."""

from collections.abc import Iterator
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from labelparse.analysis import metrics
from labelparse.analysis.sample import Bools, Floats, Ints, Sample

ALPHA = 0.05
RESAMPLES = 10_000
SEED = 42
Z = NormalDist().inv_cdf(1 - ALPHA / 2)
ENOUGH = 10
"""Items per class, and right or wrong items, below which the bootstrap alone falls short of 95% (bench/coverage.py)."""
ENDS = "", "_low", "_high"
"""What follows a figure's name in the columns of its value and of its interval's ends."""


class Estimate(NamedTuple):
    """A figure and the ends of its interval, by column. NaN where there is none."""

    value: Floats
    low: Floats
    high: Floats

    def named(self, figure: str) -> dict[str, Floats]:
        return {figure + end: values for end, values in zip(ENDS, self, strict=True)}


def wilson(share: Floats, n: Floats | float) -> Estimate:
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return Estimate(share, np.where(share > 0, centre - half, 0.0), np.where(share < 1, centre + half, 1.0))


def rate(sample: Sample, events: Bools) -> Estimate:
    """The share of replies with an event (given by outcome and column), and its Wilson interval.

    Repeats count for as many independent replies as their variance is worth: at least one an item.
    """
    share = sample.counts @ events / len(sample)
    residuals = sample.members @ events.astype(float) - np.outer(sample.repeats, share)
    variance = sample.weights @ residuals**2 / len(sample) ** 2
    worth = share * (1 - share) / np.maximum(variance, 1e-300)
    return wilson(share, np.clip(worth, len(sample.items), len(sample)))


def class_size(sample: Sample) -> tuple[int, float]:
    """The number of classes in gold and the harmonic mean of their items, which the thinnest classes pull down."""
    items = ((sample.weights / sample.repeats) @ sample.tallies).reshape(-1, 3, sample.classes)[0, 2]
    items = items[items > 0]
    return len(items), float(len(items) / (1 / items).sum())


def is_thin(sample: Sample) -> bool:
    """Whether the classes hold too few items for a 95% interval of macro-F1."""
    classes, size = class_size(sample)
    return size + 1e-9 < min(ENOUGH, max(classes, 2))


def blocks(total: int, width: int) -> Iterator[int]:
    """Split `total` resamples, each of `width` numbers, into blocks that stay in the processor's cache."""
    step = max(50, 200_000 // width)
    return (min(step, total - start) for start in range(0, total, step))


def bootstrap(sample: Sample, resamples: int = RESAMPLES, seed: int = SEED) -> dict[str, Estimate]:
    """`accuracy`, `f1`, and the paired difference of each from column 0: `accuracy_bias` and `f1_bias`.

    Every reply must have gold. Drawing how many items of each kind a resample holds is the same as drawing items,
    and costs no more for a million items than for a hundred.
    """
    blank = np.full(sample.readings.shape[1], np.nan)
    if not len(sample):
        return dict.fromkeys(("accuracy", "accuracy_bias", "f1", "f1_bias"), Estimate(blank, blank, blank))
    thin = sample.classes == 1 or is_thin(sample)
    source = sample.pooled if thin else sample.plain
    distinct, twin = np.unique(source.twins, return_inverse=True)
    wanted = {name: metric for name, metric in metrics.METRICS.items() if name != "f1" or not thin}
    drawn: dict[str, list[Floats]] = {name: [] for name in wanted}
    rng = np.random.default_rng(seed)
    items, tallies = len(sample.items), source.tallies_of(distinct).T.astype(np.float32)
    for block in blocks(resamples, max(tallies.shape)):
        weights = rng.multinomial(items, source.weights / items, block)
        totals = (tallies @ weights.T.astype(np.float32, order="C")).reshape(-1, 3, source.classes, block)
        for name, metric in wanted.items():
            drawn[name].append(metric(totals))

    found = {}
    for name, metric in metrics.METRICS.items():
        value = blank if name == "f1" and sample.classes == 1 else metric(sample.totals)
        draws = np.hstack(drawn[name]) if name in drawn else blank[distinct, None]
        if name == "f1":
            found[name] = _interval(value, draws, twin, least=0)
        found[f"{name}_bias"] = _interval(value - value[0], draws - draws[0], twin, least=-1)
    differing = sample.counts @ (sample.right != sample.right[:, :1]) / len(sample)
    found["accuracy"] = rate(sample, sample.right)
    found["accuracy_bias"] = _widen(found["accuracy_bias"], differing, items, least=-1)
    found["accuracy_bias"] = _reach_zero(found["accuracy_bias"], sample.pooled)
    if not thin:
        worth = float(np.prod(class_size(sample)))
        found["f1"] = _widen(found["f1"], found["f1"].value, worth, least=0)
        found["f1_bias"] = _reach_zero(_widen(found["f1_bias"], differing, worth, least=-1), source)
    return found


def _interval(value: Floats, draws: Floats, twin: Ints, least: int) -> Estimate:
    """The percentile interval, corrected for bias.

    Macro-F1 runs low in a sample, and as low again in its resamples, so their percentiles move up by twice that.
    """
    shift = 2 * (value - draws.mean(axis=1, dtype=float)[twin])
    cut = int(draws.shape[1] * ALPHA / 2)
    low, high = np.sort(draws, axis=1)[:, [cut, -cut - 1]][twin].T + shift
    return Estimate(value, np.clip(low, least, value), np.clip(high, value, 1))


def _widen(estimate: Estimate, share: Floats, n: float, least: int) -> Estimate:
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
