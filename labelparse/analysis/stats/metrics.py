"""Scores from `Sample.totals`, which are shaped (column, 3, class, ...): true positives, predictions and gold."""

from collections.abc import Callable

import numpy as np

from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray, Sample

Metric = Callable[[FloatArray], FloatArray]
_TINY = 1e-9
"""Replaces a divisor of 0, whose dividend is 0 too."""


def accuracy(totals: FloatArray) -> FloatArray:
    return np.asarray(totals[:, 0].sum(axis=1) / np.maximum(totals[:, 2].sum(axis=1), _TINY))


def f1(totals: FloatArray) -> FloatArray:
    """Macro-F1 over the labels that occur in gold. No label is a false negative for gold, and no false positive."""
    present = (totals[:, 2] > 1e-3).sum(axis=1, dtype=totals.dtype)
    return np.asarray(2 * _half_f1(totals).sum(axis=1) / np.maximum(present, 1))


def _half_f1(totals: FloatArray) -> FloatArray:
    """By class. It is computed in place, as this is where resampling spends its time."""
    both = totals[:, 1] + totals[:, 2]
    np.maximum(both, _TINY, out=both)
    return np.asarray(np.divide(totals[:, 0], both, out=both))


def micro_f1(totals: FloatArray) -> FloatArray:
    return f1(totals.sum(axis=2, keepdims=True))


METRICS: dict[str, Metric] = {"f1": f1, "accuracy": accuracy, "micro_f1": micro_f1}


def gradient(metric: Metric, totals: FloatArray) -> FloatArray:
    """The derivative of each column's score by each of its totals."""
    summed = totals if metric is f1 else totals.sum(axis=2, keepdims=True)
    hits, predicted, gold = np.moveaxis(summed, 1, 0)
    if metric is accuracy:
        by_hits = 1 / np.maximum(gold, _TINY)
        slopes = [by_hits, np.zeros_like(hits), -hits * by_hits**2]
    else:
        both, present = np.maximum(predicted + gold, _TINY), gold > 1e-9
        by_hits = 2 * present / both / np.maximum(present.sum(axis=1, keepdims=True), 1)
        slopes = [by_hits, -by_hits * hits / both, -by_hits * hits / both]
    return np.broadcast_to(np.stack(slopes, axis=1), totals.shape)


def per_class(totals: FloatArray) -> dict[str, FloatArray]:
    """Support, precision, recall and F1, by column and class. Precision is NaN for a class that is never predicted."""
    hits, predicted, support = np.moveaxis(totals, 1, 0)
    with np.errstate(invalid="ignore"):
        return {
            "support": support.round().astype(int),
            "precision": hits / predicted,
            "recall": hits / support,
            "f1": np.where(support > 0, 2 * _half_f1(totals), np.nan),
        }


def confusion(sample: Sample, answers: int) -> tuple[IntArray, IntArray, IntArray, IntArray]:
    """The column, gold, reading and count of each entry that is not 0. The reading `answers` is no label."""
    seen = np.flatnonzero(sample.graded.counts)
    said = np.where(sample.readings[seen] < 0, answers, sample.readings[seen])
    shape = said.shape[1], answers, answers + 1
    places = np.ravel_multi_index((np.arange(shape[0]), sample.gold[seen, None], said), shape)
    entries, entry = np.unique(places, return_inverse=True)
    column, gold, reading = np.unravel_index(entries, shape)
    return column, gold, reading, np.bincount(entry.ravel(), sample.counts[seen].repeat(shape[0])).astype(int)


def policy_totals(
    sample: Sample, chance: FloatArray, fallback: IntArray, fallback_right: BoolArray
) -> dict[str, FloatArray]:
    """The totals under each other way to treat an abstention.

    By outcome, `chance` is the chance that a guess is right and `fallback` is the fixed label.
    """
    failed = (sample.readings < 0) * sample.counts[:, None]

    def by_class(labels: IntArray, amounts: FloatArray | IntArray) -> FloatArray:
        summed = np.zeros((sample.classes, failed.shape[1]))
        np.add.at(summed, np.clip(labels, 0, sample.classes - 1), amounts)
        return summed.T

    missed = by_class(sample.gold, failed)
    none = np.zeros_like(missed)
    guesses = failed * chance[:, None]
    changes = {
        "dropped": (none, none, -missed),
        # The counts that a uniform guess gives on average, so that no seed moves the score.
        "random": (by_class(sample.gold, guesses), none + guesses.sum(axis=0)[:, None], none),
        "fixed": (by_class(fallback, failed * fallback_right[:, None]), by_class(fallback, failed), none),
        "ceiling": (missed, missed, none),
    }
    return {policy: sample.totals + np.stack(change, axis=1) for policy, change in changes.items()}
