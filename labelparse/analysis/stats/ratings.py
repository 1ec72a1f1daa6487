"""What a judge's labels amount to: their distribution and, on a scale, their mean and their agreement with gold."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.special import ndtr, stdtrit

from labelparse.analysis.stats.intervals import ALPHA, SEED, Estimate, rate, resampled
from labelparse.analysis.stats.sample import (
    FloatArray,
    IntArray,
    Sample,
    SparseArray,
    distinct_columns,
    indicator_matrix,
)

RATING_RESAMPLES = 2_000
PSEUDO_ITEMS = 2
"""How many items with random labels a resample gains, on average."""
_PSEUDO_POOL = 128
"""How many such items there are to draw from."""


def numeric_scale(labels: Sequence[str]) -> FloatArray | None:
    """The labels' values, if they are distinct numbers."""
    try:
        values = np.array([float(label) for label in labels])
    except ValueError:
        return None
    return values if np.isfinite(values).all() and len(set(values)) == len(values) else None


def rating_scale(labels: Sequence[str], ordered: bool | None) -> FloatArray | None:
    """Each label's value, if they are ordered, as three or more numbers are by default. Words count 1, 2, 3..."""
    numbers = numeric_scale(labels)
    if ordered:
        return np.arange(1.0, len(labels) + 1) if numbers is None else numbers
    return numbers if ordered is None and len(labels) > 2 else None


def label_indicators(sample: Sample, column: int, labels: int) -> SparseArray:
    """By outcome and label, 1 where a column gives the label. One more label, the last, stands for none."""
    sets = indicator_matrix(np.arange(labels)[:, None].tolist(), labels) if sample.sets is None else sample.sets
    said = sample.answers[:, column]
    return hstack([sets[said][:, :labels], csr_array(said[:, None] < 0)], format="csr")


def label_shares(sample: Sample, labels: int) -> Estimate:
    """By column and label, as in `label_indicators`: the share of replies that give it."""
    columns = range(sample.readings.shape[1])
    events = hstack([label_indicators(sample, column, labels) for column in columns], format="csr")
    return Estimate(*(each.reshape(len(columns), -1) for each in rate(sample, events)))


def ratings(
    sample: Sample, scale: FloatArray, agreement: bool = True, resamples: int = RATING_RESAMPLES, seed: int = SEED
) -> dict[str, Estimate]:
    """By column: `mean`, its `shift` from column 0's and, with `agreement`, `mae`, `kappa` and `spearman` against gold.

    `scale` gives each label's value. Replies with no label are left out. Resampling cannot show an error that the
    sample lacks, so each interval also spans that of resamples to which a few random pseudo-items are added.
    """
    sample = (sample if agreement else replace(sample, gold=np.full_like(sample.gold, -1))).without_reasons
    rng = np.random.default_rng([seed, 1])  # Independent of the resamples.
    distinct, place = distinct_columns([sample], range(sample.readings.shape[1]))
    pseudo_gold, pseudo_said, pseudo_reference = rng.integers(len(scale), size=(3, _PSEUDO_POOL))
    gold = np.append(sample.gold, pseudo_gold)
    # Column 0 is counted twice, so that a parser which agrees with it here may still differ on a pseudo-item.
    tables = [
        _JointCounts(sample, gold, np.append(sample.readings[:, column], pseudo), scale)
        for column, pseudo in zip([0, *distinct], [pseudo_reference, *[pseudo_said] * len(distinct)], strict=True)
    ]

    def statistics(weights: FloatArray, pseudo_weights: FloatArray) -> dict[str, FloatArray]:
        by_column = [table.statistics(weights, pseudo_weights, agreement) for table in tables]
        found = {name: np.array([each[name] for each in by_column])[[0, *place[1:] + 1]] for name in by_column[0]}
        return found | {"shift": found["mean"] - found["mean"][0]}

    draws = defaultdict(list)
    for weights in resampled(sample, _PSEUDO_POOL, resamples, seed):
        pseudo_weights = rng.poisson(PSEUDO_ITEMS / _PSEUDO_POOL, (_PSEUDO_POOL, weights.shape[1])).astype(float)
        both = statistics(np.hstack([weights, weights]), np.hstack([0 * pseudo_weights, pseudo_weights]))
        for name, values in both.items():
            draws[name].append(values.reshape(len(values), 2, -1))
    observed = statistics(sample.weights[:, None].astype(float), np.zeros((_PSEUDO_POOL, 1)))
    # Percentile intervals are too narrow in small samples, by the ratio of Student's t to the normal.
    n = np.maximum(sample.items_with(sample.readings >= 0) * sample.effective_items / len(sample.items), 2)
    tail = ndtr(stdtrit(n - 1, ALPHA / 2) * np.sqrt(n / (n - 1)))[:, None, None]
    return {name: _interval(value[:, 0], np.concatenate(draws[name], axis=2), tail) for name, value in observed.items()}


def _interval(value: FloatArray, draws: FloatArray, tail: FloatArray) -> Estimate:
    """The span of the percentile intervals. A resample in which the statistic is undefined is left out."""
    draws, defined = np.sort(draws, axis=2), (~np.isnan(draws)).sum(axis=2, keepdims=True)
    cut = (defined * tail).astype(int)
    low, high = (np.take_along_axis(draws, at, axis=2)[..., 0] for at in (cut, defined - 1 - cut))
    return Estimate(value, np.minimum(low.min(axis=1), value), np.maximum(high.max(axis=1), value))


class _JointCounts:
    """The pairs of gold and reading that occur in one column, for the sample's outcomes and then the pseudo-items."""

    def __init__(self, sample: Sample, gold: IntArray, said: IntArray, scale: FloatArray) -> None:
        pairs, pair = np.unique(np.column_stack([gold, said]), axis=0, return_inverse=True)
        labelled = pairs[:, 1] >= 0
        by_outcome = _one_hot(pair.ravel(), len(pairs))[labelled]
        self._of_patterns = by_outcome[:, : len(sample.gold)] @ sample.members.T
        self._of_pseudo_items = by_outcome[:, len(sample.gold) :]
        self._scale, (self._gold, self._said) = scale, pairs[labelled].T
        self._position = np.argsort(np.argsort(scale))

    def statistics(self, weights: FloatArray, pseudo_weights: FloatArray, agreement: bool) -> dict[str, FloatArray]:
        counts = self._of_patterns @ weights + self._of_pseudo_items @ pseudo_weights
        found = {"mean": _ratio(self._scale[self._said] @ counts, counts.sum(axis=0))}
        if not agreement:
            return found
        graded = self._gold >= 0
        gold, said, shares = self._gold[graded], self._said[graded], _ratio(counts[graded], counts[graded].sum(axis=0))
        x, y = self._scale[gold], self._scale[said]
        found["mae"] = np.where(shares.sum(axis=0) > 0, np.abs(x - y) @ shares, np.nan)
        by_chance = x**2 @ shares + y**2 @ shares - 2 * (x @ shares) * (y @ shares)
        found["kappa"] = 1 - _ratio((x - y) ** 2 @ shares, by_chance)

        x, y = self._position[gold], self._position[said]
        margins = [_one_hot(each, len(self._scale)) @ shares for each in (x, y)]
        ranks = [margin.cumsum(axis=0) - margin / 2 - 0.5 for margin in margins]  # Centred, and equal in a tie.
        variances = [(margin * rank**2).sum(axis=0) for margin, rank in zip(margins, ranks, strict=True)]
        found["spearman"] = _ratio(
            (shares * ranks[0][x] * ranks[1][y]).sum(axis=0), np.sqrt(np.prod(variances, axis=0))
        )
        return found


def _one_hot(values: IntArray, size: int) -> SparseArray:
    """A column for each value."""
    return csr_array((np.ones(len(values)), (values, np.arange(len(values)))), shape=(size, len(values)))


def _ratio(dividend: FloatArray, divisor: FloatArray) -> FloatArray:
    return np.asarray(dividend / np.where(divisor > 1e-10, divisor, np.nan))
