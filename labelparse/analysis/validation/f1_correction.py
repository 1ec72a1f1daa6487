"""Correcting macro-F1 and micro-F1 by an annotated sample. Answers go by outcome, and -1 is no label."""

from collections.abc import Callable

import numpy as np

from labelparse.analysis.stats.intervals import ALPHA
from labelparse.analysis.stats.sample import FloatArray, IntArray, SparseArray
from labelparse.analysis.validation.correction import Correction, PartlyAnnotated, summed_errors

RIGHT, OTHER_LABEL, NO_LABEL = range(3)


def correct_macro_f1(
    replies: PartlyAnnotated, gold: IntArray, predicted: IntArray, actual: IntArray, classes: int
) -> Correction:
    """A row may represent more replies than its class has. So F1 is computed with the errors spread over the classes,
    and its gradient there adds where they really fell. Errors that the sample missed fall where they matter most.
    """
    graded, counts, unannotated = gold >= 0, replies.counts, replies.unannotated
    wrong = replies.represent(graded & (predicted != gold), parser_says=False)
    right = replies.represent(graded & (predicted == gold))

    def by_class(labels: IntArray, amounts: FloatArray | IntArray) -> FloatArray:
        return np.bincount(labels.clip(0), amounts * (graded & (labels >= 0)), classes).astype(float)

    # How often the annotator turns each kind of answer into each other, applied to the unannotated replies.
    was, becomes = (
        np.select([each == gold, each >= 0], [RIGHT, OTHER_LABEL], NO_LABEL) for each in (predicted, actual)
    )
    moves = 1e-9 * np.eye(3)
    for part in wrong, right:
        np.add.at(moves, (was[part.outcomes], becomes[part.outcomes]), part.value)
    to_right, to_other, _ = (moves / moves.sum(axis=1, keepdims=True))[was].T * unannotated * graded
    support, was_other = by_class(gold, counts), was == OTHER_LABEL
    new_hits = by_class(gold, to_right)
    new_false = by_class(predicted, to_other * was_other) + to_other @ ~was_other * support / support.sum()
    more_hits = new_hits - by_class(gold, unannotated * (was == RIGHT))
    more_false = new_false - by_class(predicted, unannotated * was_other)
    hits, false = by_class(gold, counts * (actual == gold)), by_class(actual, counts * (actual != gold))
    before, f1 = _MacroF1(hits, false, support), _MacroF1(hits + more_hits, false + more_false, support)

    per_hit, per_false = f1.gradient
    start = f1.value - before.value - per_hit @ more_hits - per_false @ more_false
    effects = [np.where(each == gold, per_hit[gold], per_false[each] * (each >= 0)) for each in (predicted, actual)]
    value, draws, changed = summed_errors(effects[1] - effects[0], wrong, right)

    # A wrong reply that names another label harms that label's precision too, but only outside the sample's reach
    # can there be enough of them to matter.
    wrong_unreached, right_unreached = (max(float(part.unknown.min()), 0.0) for part in (wrong, right))
    lost, won = (float(np.quantile(part.unknown, 1 - ALPHA / 2)) + 1e-9 for part in (right, wrong))
    worst = _largest_gain(lambda n: -f1.gain(-n, 0), new_hits, lost, 1)
    worst += _largest_gain(lambda n: -f1.gain(0, n), np.full(classes, np.inf), lost + wrong_unreached, 20)
    best = _largest_gain(lambda n: f1.gain(n, 0), by_class(gold, unannotated) - new_hits, won, 20)
    best += _largest_gain(lambda n: f1.gain(0, -n), new_false, won + right_unreached, 1)
    low = draws - worst * (right.unknown + 1e-9) / lost
    high = draws + best * (wrong.unknown + 1e-9) / won
    return Correction(start + value, start + low, start + high, changed / support.sum())


class _MacroF1:
    """Macro-F1 as a sum over the classes in gold, from each one's hits, false positives and support."""

    def __init__(self, hits: FloatArray, false: FloatArray, support: FloatArray) -> None:
        self._hits, self._false = hits[:, None], false[:, None]
        self._support = np.maximum(support, 1)[:, None]
        self._scale = 2 * (support > 0)[:, None] / (support > 0).sum()
        self.value = float(self._terms(0, 0).sum())

    def _terms(self, hits: FloatArray | float, false: FloatArray | float) -> FloatArray:
        return np.asarray(self._scale * (self._hits + hits) / (self._hits + hits + self._false + false + self._support))

    def gain(self, hits: FloatArray | float, false: FloatArray | float) -> FloatArray:
        """By class, what more hits and more false positives would add."""
        return self._terms(hits, false) - self._terms(0, 0)

    @property
    def gradient(self) -> tuple[FloatArray, FloatArray]:
        step = 1e-4
        return self.gain(step, 0)[:, 0] / step, self.gain(0, step)[:, 0] / step


def _largest_gain(gain: Callable[[FloatArray], FloatArray], room: FloatArray, replies: float, steps: int) -> float:
    """The most that some replies can gain when shared between classes, each of which has only so much room.

    Each class is filled in `steps` pieces, the steepest first. One step suits a gain that grows ever faster.
    """
    amounts = np.clip(room, 1e-9, replies)[:, None] * np.linspace(0, 1, steps + 1)
    sizes, gains = np.diff(amounts).ravel(), np.diff(gain(amounts)).ravel()
    order = np.argsort(-gains / sizes)
    return float(np.interp(replies, np.append(0, sizes[order].cumsum()), np.append(0, gains[order].cumsum())))


def correct_micro_f1(
    replies: PartlyAnnotated, gold: IntArray, predicted: IntArray, actual: IntArray, sets: SparseArray
) -> Correction:
    """Answers number the rows of `sets`. A missed error may name as many wrong labels as the largest set here has."""
    graded, counts, size = gold >= 0, replies.counts, np.asarray(sets.sum(axis=1), float)
    rows = replies.represent(graded)
    hits, true_hits = (np.asarray((sets[each] * sets[gold]).sum(axis=1), float) for each in (predicted, actual))
    false, true_false = (size[predicted] - hits) * graded, (size[actual] - true_hits) * graded
    more_hits, hit_draws, changed = summed_errors(true_hits - hits, rows)
    more_false, false_draws, _ = summed_errors(true_false - false, rows)

    def score(more_hits: FloatArray | float, more_false: FloatArray | float) -> FloatArray:
        found = np.maximum(counts @ true_hits + more_hits, 0)
        rest = np.maximum(counts @ true_false + more_false, 0) + counts @ size[gold]
        return np.asarray(2 * found / np.maximum(found + rest, 1e-9))

    lost, won, fewer_false = (replies.largest_sum(each, rows.unknown) for each in (hits, size[gold] - hits, false))
    largest, start = max(size[each].max() for each in (gold, predicted, actual)), score(0, 0)
    low = score(hit_draws - lost, false_draws + largest * rows.unknown)
    high = score(hit_draws + won, false_draws - fewer_false)
    value = float(score(more_hits, more_false) - start)
    return Correction(value, low - start, high - start, changed / int(counts @ graded))
