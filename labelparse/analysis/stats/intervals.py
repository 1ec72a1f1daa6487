"""95% intervals, with the item as the sampling unit. bench/coverage.py measures their coverage."""

from collections.abc import Iterator
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv

from labelparse.analysis.stats.metrics import METRICS
from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray, Sample, SparseArray, distinct_columns

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)
SEED = 42
RESAMPLES = 10_000
FEWEST_RESAMPLES = 1_000
MOST_DRAWS = 10_000_000
"""The random numbers in one bootstrap, past which there are fewer resamples."""
ENOUGH_ITEMS = 10
"""Items per class, and right or wrong items, below which the bootstrap alone covers less than 95%."""
ENDS = "", "_low", "_high"
"""What follows a statistic's name in the columns of its value and of its interval's ends."""


class Estimate(NamedTuple):
    """A statistic and the ends of its interval, by column. NaN where there is none."""

    value: FloatArray
    low: FloatArray
    high: FloatArray

    def as_columns(self, name: str) -> dict[str, FloatArray]:
        return {name + end: values for end, values in zip(ENDS, self, strict=True)}


def wilson(share: FloatArray, n: FloatArray | float) -> Estimate:
    return Estimate(share, _lower_end(share, n), 1 - _lower_end(1 - share, n))


def _lower_end(share: FloatArray, n: FloatArray | float) -> FloatArray:
    """Wilson's end, but Clopper and Pearson's for up to three events, where Wilson's covers as little as 84%."""
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    half = Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    events = np.where((share > 0) & (share * n < 3.5), share * n, np.nan)
    exact = betaincinv(events, n - events + 1, ALPHA / 2)
    return np.where(share > 0, np.fmin(centre - half, exact), 0.0)


def rate(sample: Sample, events: "BoolArray | SparseArray") -> Estimate:
    """The share of replies with an event (given by outcome and column), and its Wilson interval.

    With repeats it uses the effective sample size: the replies over the design effect. A sample may by chance hold no
    item whose many replies all have the event, so the estimate adds four whose replies agree, two with the event.
    """
    weights, repeats, hits = sample.weights, sample.repeats, sample.members @ events.astype(float)
    share = np.asarray(weights @ hits) / len(sample)
    # The sum over items of (hits - share * repeats)², expanded so that `hits` may stay sparse.
    squares = weights @ hits**2 - 2 * share * ((weights * repeats) @ hits) + share**2 * (weights @ repeats**2)
    size = len(sample) / sample.effective_items  # Of the average reply's item, and the largest design effect.
    design_effect = (squares + size**2) / (len(sample) * share * (1 - share) + size)
    return wilson(share, len(sample) / np.clip(design_effect, 1, size))


def class_size(sample: Sample) -> tuple[int, float]:
    """The number of classes in gold and the harmonic mean of their items, which the smallest classes pull down."""
    items = sample.item_totals()[0, 2]
    items = items[items > 0]
    return len(items), float(len(items) / (1 / items).sum()) if len(items) else 0.0


def has_small_classes(sample: Sample) -> bool:
    """Whether the classes hold too few items for a 95% interval of macro-F1."""
    classes, size = class_size(sample)
    return size + 1e-9 < min(ENOUGH_ITEMS, max(classes, 2))


def blocks(total: int, width: int) -> Iterator[int]:
    """Split `total` resamples, each of `width` numbers, into blocks that stay in the processor's cache."""
    step = max(50, 200_000 // width)
    return (min(step, total - start) for start in range(0, total, step))


def resampled(sample: Sample, width: int, resamples: int, seed: int) -> Iterator[FloatArray]:
    """Blocks of bootstrap resamples: by pattern and resample, how many items were drawn.

    A multinomial draw for each pattern costs the same for any number of items, and ten times as much as drawing one.
    """
    items, patterns = len(sample.items), len(sample.weights)
    by_item = items <= min(10 * patterns, MOST_DRAWS // FEWEST_RESAMPLES)
    resamples = min(resamples, max(FEWEST_RESAMPLES, MOST_DRAWS // (items if by_item else patterns)))
    rng, bounds, done = np.random.default_rng(seed), np.append(0, sample.weights.cumsum()), 0
    for block in blocks(resamples, max(width, patterns)):
        if by_item:
            drawn = np.diff(_cumulative_draws(items, resamples, seed)[bounds, done : done + block], axis=0)
        else:
            drawn = rng.multinomial(items, sample.weights / items, block).T
        done += block
        yield drawn.astype(np.float32, order="C")


@lru_cache(maxsize=4)
def _cumulative_draws(items: int, resamples: int, seed: int) -> IntArray:
    """By item and resample, the draws of all earlier items. Models with as many items share these resamples."""
    rng, found = np.random.default_rng(seed), np.zeros((resamples, items + 1), np.int16)
    for block in np.array_split(found, -(-resamples * items // 250_000)):
        drawn = rng.integers(items, size=(len(block), items)) + items * np.arange(len(block))[:, None]
        block[:, 1:] = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).cumsum(axis=1)
    return found.T.copy()


def bootstrap(sample: Sample, resamples: int = RESAMPLES, seed: int = SEED) -> dict[str, Estimate]:
    """Each of `METRICS`, and its paired difference from column 0, as in `f1_bias`. Every reply must have gold."""
    blank = Estimate(*np.full((3, sample.readings.shape[1]), np.nan))
    found = {name + part: blank for name in METRICS for part in ("", "_bias")}
    if not len(sample):
        return found
    n_eff: dict[str, float] = {}  # For each kind of F1 that gets an interval.
    if sample.classes > 1:
        value = METRICS["f1"](sample.totals)
        found |= {"f1": blank._replace(value=value), "f1_bias": blank._replace(value=value - value[0])}
        if not has_small_classes(sample):
            n_eff["f1"] = float(np.prod(class_size(sample))) * sample.effective_items / len(sample.items)
    if sample.sets is not None:
        n_eff["micro_f1"] = sample.effective_items
        found |= _percentiles(sample.without_reasons, list(n_eff), resamples, seed)
    if n_eff and sample.sets is None:
        found |= _percentiles(sample.without_reasons, ["f1", "accuracy"], resamples, seed)
    else:
        found |= _percentiles(sample.right_or_wrong, ["accuracy"], resamples, seed)

    found["accuracy"] = rate(sample, sample.right)
    found["accuracy_bias"] = _widen_bias(found["accuracy_bias"], sample, sample.right, sample.effective_items)
    for name, size in n_eff.items():
        found[name] = _widen_score(found[name], size)
        found[f"{name}_bias"] = _widen_bias(found[f"{name}_bias"], sample, sample.answers, size)
    return found


def _percentiles(sample: Sample, names: list[str], resamples: int, seed: int) -> dict[str, Estimate]:
    distinct, place = distinct_columns([sample], range(sample.readings.shape[1]))
    tallies = sample.tallies_of(distinct).T.astype(np.float32)
    drawn: dict[str, list[FloatArray]] = {name: [] for name in names}
    for weights in resampled(sample, tallies.shape[0], resamples, seed):
        totals = (tallies @ weights).reshape(len(distinct), 3, sample.classes, -1)
        for name in names:
            drawn[name].append(METRICS[name](totals))
    found = {}
    for name in names:
        value, draws = METRICS[name](sample.totals), np.hstack(drawn[name])
        found[name] = _shifted_percentiles(value, draws, place, least=0)
        found[f"{name}_bias"] = _shifted_percentiles(value - value[0], draws - draws[0], place, least=-1)
    return found


def _shifted_percentiles(value: FloatArray, draws: FloatArray, place: IntArray, least: int) -> Estimate:
    """Sample macro-F1 is biased downward, so the percentiles are shifted by twice the bootstrap bias estimate."""
    shift = 2 * (value - draws.mean(axis=1, dtype=float)[place])
    cut = int(draws.shape[1] * ALPHA / 2)
    low, high = np.sort(draws, axis=1)[:, [cut, -cut - 1]][place].T + shift
    return Estimate(value, np.clip(low, least, value), np.clip(high, value, 1))


def _least_margins(share: FloatArray, n: float) -> tuple[FloatArray, FloatArray]:
    """How far Wilson's interval reaches down and up where few items lie on one side of a share, and otherwise 0.

    Resampling cannot show what the sample lacks: it would give a perfect score the interval [1, 1].
    """
    few = n * np.minimum(share, 1 - share) < ENOUGH_ITEMS
    _, low, high = wilson(share, n)
    return few * (share - low), few * (high - share)


def _widen_score(score: Estimate, n: float) -> Estimate:
    value, low, high = score
    down, up = _least_margins(value, n)
    return Estimate(value, np.minimum(low, value - down).clip(0), np.maximum(high, value + up).clip(max=1))


def _widen_bias(bias: Estimate, sample: Sample, compared: BoolArray | IntArray, n: float) -> Estimate:
    """Widen a paired difference that rests on few items. `compared` is what its metric sees, by outcome and column."""
    value, low, high = bias
    margin = np.maximum(*_least_margins(sample.share(sample.right != sample.right[:, :1]), n))
    low, high = np.minimum(low, value - margin).clip(-1), np.maximum(high, value + margin).clip(max=1)
    # Even if 5 differing items all lean one way, a sign test gives p = 0.06.
    few = sample.items_with(compared != compared[:, :1]) < 6
    return Estimate(value, np.where(few, np.minimum(low, 0), low), np.where(few, np.maximum(high, 0), high))
