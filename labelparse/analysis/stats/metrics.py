"""Scores from totals, which are shaped (column, 3, class, ...) and hold hits, predictions and gold."""

from collections.abc import Callable

import numpy as np

from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray, Sample

Metric = Callable[[FloatArray], FloatArray]
# Stands in for a divisor of 0, whose dividend is 0 too.
_NOTHING = 1e-9


def accuracy(totals: FloatArray) -> FloatArray:
    return np.asarray(totals[:, 0].sum(axis=1) / np.maximum(totals[:, 2].sum(axis=1), _NOTHING))


def class_f1(totals: FloatArray) -> FloatArray:
    return np.asarray(2 * _half_f1(totals))


def _half_f1(totals: FloatArray) -> FloatArray:
    """Computed in place, as this is where resampling spends its time."""
    both = totals[:, 1] + totals[:, 2]
    np.maximum(both, _NOTHING, out=both)
    return np.asarray(np.divide(totals[:, 0], both, out=both))


def f1(totals: FloatArray) -> FloatArray:
    """Macro-F1 over the labels that occur in gold. No label is a miss for gold, and no false positive."""
    present = (totals[:, 2] > 1e-3).sum(axis=1, dtype=totals.dtype)
    return np.asarray(2 * _half_f1(totals).sum(axis=1) / np.maximum(present, 1))


def micro_f1(totals: FloatArray) -> FloatArray:
    return f1(totals.sum(axis=2, keepdims=True))


METRICS: dict[str, Metric] = {"f1": f1, "accuracy": accuracy, "micro_f1": micro_f1}


def gradient(metric: Metric, totals: FloatArray) -> FloatArray:
    """The derivative of each column's score by each of its totals."""
    summed = totals if metric is f1 else totals.sum(axis=2, keepdims=True)
    hits, predicted, gold = summed[:, 0], summed[:, 1], summed[:, 2]
    if metric is accuracy:
        by_hits = 1 / np.maximum(gold, _NOTHING)
        slopes = [by_hits, np.zeros_like(hits), -hits * by_hits**2]
    else:
        both, present = np.maximum(predicted + gold, _NOTHING), gold > 1e-9
        by_hits = 2 * present / both / np.maximum(present.sum(axis=1, keepdims=True), 1)
        slopes = [by_hits, *[-by_hits * hits / both] * 2]
    return np.broadcast_to(np.stack(slopes, axis=1), totals.shape)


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
