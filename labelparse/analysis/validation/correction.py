"""From an annotated sample to the replies that nobody read.

The estimate is that of prediction-powered inference (Angelopoulos et al. 2023): the parser's statistic on all replies,
plus its error as measured on the sample. The interval is a weighted Bayesian bootstrap of that error. Its lower end
allows for errors that would lower the statistic and that the sample happened to miss, and its upper end likewise, so it
never collapses. With equal weights it lies between the Jeffreys and the Clopper-Pearson interval.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from labelparse.analysis.stats.intervals import ALPHA, SEED, Z
from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray
from labelparse.analysis.validation.stratified import reached
from labelparse.replies.annotation import Draw

DRAWS = 4000
UNSEEN = 0.7
"""The prior weight of errors that the sample missed, in rows. With no error in n rows it gives the bound 3 / n."""
FEWEST_ROWS = 5
"""With fewer sampled rows, one error would move a statistic by a quarter or more, so only its interval is corrected."""


class AnnotatedSample:
    """The rows of a sheet as far as it was filled, with their chances and their resampled weights."""

    def __init__(self, draws: Mapping[str, Draw], filled: Collection[str]) -> None:
        end = reached({draw.number: key in filled for key, draw in draws.items()})
        keys = sorted((key for key, draw in draws.items() if draw.number <= end), key=lambda key: draws[key].number)
        self.place = {key: place for place, key in enumerate(keys)}
        self.checksums = {each for key in keys for each in draws[key].checksums.split(".")}
        self.deleted = max(end - len(keys), 0)
        """Rows that are missing from the sheet, which are taken to have been dropped at random."""
        kept, threshold = (len(keys) / (len(keys) + self.deleted), draws[keys[-1]].threshold) if keys else (1.0, 0.0)
        self.chance = kept * np.minimum(1, threshold * np.array([draws[key].weight for key in keys]))
        self._kept, self._threshold = kept, threshold
        self._seed = zlib.crc32(repr(keys).encode())
        self._strata = defaultdict(list)
        for key, place in self.place.items():
            self._strata[draws[key].checksums, draws[key].weight].append(place)

    def least_chance(self, replies: int) -> float:
        """The chance of the least likely reply in a group of this size."""
        return self._kept * min(1.0, self._threshold / replies)

    @cached_property
    def resampled(self) -> FloatArray:
        """By row and draw, how many unread replies a row stands for, with Horvitz and Thompson's mean and variance."""
        chance = self.chance[:, None]
        gamma = np.random.default_rng([SEED, self._seed]).standard_gamma(1 - chance, (len(chance), DRAWS))
        for rows in self._strata.values():  # A stratum's number of rows is fixed, and only their answers vary.
            if (total := (1 - chance[rows]).sum()) >= FEWEST_ROWS and not self.deleted:
                gamma[rows] *= total / gamma[rows].sum(axis=0)
        return np.asarray(gamma / chance, np.float32)


class Correction(NamedTuple):
    """What annotating the unread replies would add to a statistic: an estimate, and draws for its interval's ends."""

    value: float
    low: FloatArray
    high: FloatArray
    changed: float
    """The estimated share of the replies that would move the statistic."""

    @property
    def ends(self) -> tuple[float, float]:
        low, high = np.quantile(self.low, ALPHA / 2), np.quantile(self.high, 1 - ALPHA / 2)
        return min(float(low), self.value), max(float(high), self.value)

    def __neg__(self) -> "Correction":
        return Correction(-self.value, -self.high, -self.low, self.changed)


class _Side(NamedTuple):
    """The unread replies on one side of a yes-or-no question, shared out between the sampled rows on that side."""

    rows: IntArray
    value: FloatArray  # by row
    draws: FloatArray  # by row and draw
    unknown: FloatArray  # by draw: the replies that could hold anything


@dataclass(frozen=True, eq=False)
class Unread:
    """Some replies, and the sampled rows that stand for the unread among them.

    An outcome is a kind of reply: the same gold, annotation and answer from each parser.
    """

    samples: Sequence[AnnotatedSample]
    counts: IntArray  # by outcome
    is_read: BoolArray  # by outcome
    is_covered: BoolArray  # by outcome: whether the sample was drawn from these replies
    row_outcome: IntArray
    row_place: IntArray  # in the samples, one after another
    row_copies: IntArray
    least_chance: float
    seed: int

    @cached_property
    def _chance(self) -> FloatArray:
        return np.concatenate([np.zeros(0), *(sample.chance for sample in self.samples)])

    @cached_property
    def _resampled(self) -> FloatArray:
        every = [row for sample in self.samples for row in sample.resampled]
        return np.array([every[place] for place in self.row_place], np.float32).reshape(-1, DRAWS)

    @cached_property
    def _unseen(self) -> FloatArray:
        """By side and draw, the weight of missed errors. It fades more slowly than the unread share, since even the
        last unread reply may be wrong."""
        chance = self.least_chance or 1.0
        gamma = np.random.default_rng(self.seed).standard_gamma(UNSEEN * np.sqrt(1 - chance), (2, DRAWS))
        return np.asarray(gamma / chance + 1e-9)

    @cached_property
    def has_enough_rows(self) -> bool:
        return bool((self.is_read[self.row_outcome] & (self._chance[self.row_place] < 1)).sum() >= FEWEST_ROWS)

    def _sides(self, predicted: BoolArray, among: BoolArray) -> list[_Side]:
        """The replies for which the parser says no, and those for which it says yes."""
        found = []
        for says, unseen in zip((False, True), self._unseen, strict=True):
            here = among & (predicted == says)
            rows = np.flatnonzero(here[self.row_outcome])
            copies, place = self.row_copies[rows], self.row_place[rows]
            is_filled = self.is_read[self.row_outcome[rows]]
            unread = self.counts * (here & ~self.is_read)
            represented = unread @ self.is_covered - copies @ ~is_filled
            weights = (copies * (1 / self._chance[place] - 1))[is_filled]
            draws = copies[:, None] * self._resampled[rows]
            draws = draws[is_filled] * (represented / (draws.sum(axis=0) + unseen))
            value = self.has_enough_rows * weights * represented / max(weights.sum(), 1e-9)
            found.append(_Side(rows[is_filled], value, draws, unread.sum() - draws.sum(axis=0)))
        return found

    def share(self, predicted: BoolArray, actual: BoolArray, among: BoolArray) -> Correction:
        """The correction to the share of replies `among` for which something holds, such as being right.

        All three go by outcome. `predicted` is what the default parser says, and `actual` what the annotator does.
        """
        no, yes = sides = self._sides(predicted, among)
        total = max(int(self.counts @ among), 1)
        value, draws, changed = self._added(sides, actual.astype(float) - predicted)
        # Replies are whole, which matters where few are unread.
        low, high = np.floor(draws - yes.unknown + 0.01), np.ceil(draws + no.unknown - 0.01)
        return Correction(value / total, low / total, high / total, changed / total)

    def _added(self, sides: list[_Side], effect: FloatArray) -> tuple[float, FloatArray, float]:
        """The summed effect of the errors, its draws, and their number, given the effect of one of each outcome."""
        effects = [(side, effect[self.row_outcome[side.rows]]) for side in sides]
        return (
            float(sum(each @ side.value for side, each in effects)),
            np.sum([each @ side.draws for side, each in effects], axis=0),
            float(sum((each != 0) @ side.value for side, each in effects)),
        )

    def macro_f1(self, gold: IntArray, predicted: IntArray, actual: IntArray, classes: int) -> Correction:
        """The correction to macro-F1. Labels go by outcome, and a negative one is none.

        A row may stand for more replies than its class has. So F1 is computed with the errors spread over the classes,
        and its gradient there adds where they really fell. Errors that the sample missed fall where they matter most.
        """
        graded = gold >= 0
        wrong, right = sides = self._sides(predicted == gold, graded)
        unread = self.counts * ~self.is_read

        def by_class(labels: IntArray, amounts: FloatArray | IntArray) -> FloatArray:
            return np.bincount(labels.clip(0), amounts * (graded & (labels >= 0)), classes).astype(float)

        def kind(labels: IntArray) -> IntArray:
            return np.where(labels == gold, 0, np.where(labels >= 0, 1, 2))  # right, another label, no label

        moves = 1e-9 * np.eye(3)
        for side in sides:
            outcomes = self.row_outcome[side.rows]
            np.add.at(moves, (kind(predicted)[outcomes], kind(actual)[outcomes]), side.value)
        to_right, to_wrong, _ = (moves / moves.sum(axis=1, keepdims=True))[kind(predicted)].T * unread * graded
        support, was_wrong = by_class(gold, self.counts), kind(predicted) == 1
        unread_hits = by_class(gold, to_right)
        unread_false = by_class(predicted, to_wrong * was_wrong) + to_wrong @ ~was_wrong * support / support.sum()
        hits, false = by_class(gold, self.counts * (actual == gold)), by_class(actual, self.counts * (actual != gold))
        more_hits = unread_hits - by_class(gold, unread * (predicted == gold))
        more_false = unread_false - by_class(predicted, unread * was_wrong)
        before, f1 = _ClassF1(hits, false, support), _ClassF1(hits + more_hits, false + more_false, support)

        per_hit, per_false = f1.gradient
        start = f1.value - before.value - per_hit @ more_hits - per_false @ more_false

        def contribution(labels: IntArray) -> FloatArray:
            return np.where(labels == gold, per_hit[gold], per_false[labels] * (labels >= 0))

        value, draws, changed = self._added(sides, contribution(actual.clip(-1)) - contribution(predicted.clip(-1)))
        # A wrong reply that names another label harms that label's precision too, but only outside the sample's reach
        # can there be enough of them to matter.
        strays = max(float(wrong.unknown.min()), 0.0)
        lost, won = (float(np.quantile(side.unknown, 1 - ALPHA / 2)) + 1e-9 for side in (right, wrong))
        worst = _most(lambda n: -f1.gain(-n, 0), unread_hits, lost, 1)
        worst += _most(lambda n: -f1.gain(0, n), np.full(classes, np.inf), lost + strays, 20)
        best = _most(lambda n: f1.gain(n, 0), by_class(gold, unread) - unread_hits, won, 20)
        best += _most(lambda n: f1.gain(0, -n), unread_false, won + max(float(right.unknown.min()), 0.0), 1)
        low = draws - worst * (right.unknown + 1e-9) / lost
        high = draws + best * (wrong.unknown + 1e-9) / won
        return Correction(start + value, start + low, start + high, changed / support.sum())

    def micro_f1(self, sets: "csr_array[Any]", gold: IntArray, predicted: IntArray, actual: IntArray) -> Correction:
        """The correction to micro-F1, where answers number the rows of `sets`, a table of label sets.

        A misreading that the sample missed may name as many wrong labels as the largest set here has.
        """
        graded = gold >= 0
        sides = self._sides(graded, graded)
        truth, size = sets[gold], np.asarray(sets.sum(axis=1))
        answers = predicted.clip(-1), actual.clip(-1)
        hits, true_hits = (np.asarray((sets[each] * truth).sum(axis=1)) for each in answers)
        false, true_false = (size[answers[0]] - hits) * graded, (size[answers[1]] - true_hits) * graded
        more_hits, hit_draws, changed = self._added(sides, true_hits - hits)
        more_false, false_draws, _ = self._added(sides, true_false - false)
        unknown, at_most = sides[1].unknown, partial(self._at_most, sides[1].unknown, graded)

        def score(more_hits: FloatArray | float, more_false: FloatArray | float) -> FloatArray:
            found = np.maximum(self.counts @ true_hits + more_hits, 0)
            rest = np.maximum(self.counts @ true_false + more_false, 0) + self.counts @ size[gold]
            return np.asarray(2 * found / np.maximum(found + rest, 1e-9))

        largest, start = max(size[each].max() for each in (gold, *answers)), score(0, 0)
        low = score(hit_draws - at_most(hits), false_draws + largest * unknown)
        high = score(hit_draws + at_most(size[gold] - hits), false_draws - at_most(false))
        value = float(score(more_hits, more_false) - start)
        return Correction(value, low - start, high - start, changed / int(self.counts @ graded))

    def mean(self, scale: FloatArray, predicted: IntArray, actual: IntArray) -> Correction:
        """The correction to the mean of the labels' values, over the replies that have a label."""
        every = np.ones(len(predicted), bool)
        sides = self._sides(every, every)
        values = [np.where(each >= 0, scale[each.clip(0)], 0) for each in (predicted, actual)]
        more, draws, changed = self._added(sides, values[1] - values[0])
        more_labelled, labelled_draws, _ = self._added(sides, (actual >= 0) * 1.0 - (predicted >= 0))
        total, labelled = float(self.counts @ values[1]), int(self.counts @ (actual >= 0))
        start, estimate = total / max(labelled, 1), (total + more) / max(labelled + more_labelled, 1)
        # A reply with no label pulls the mean nowhere, as if it gave the mean itself.
        said, unknown = np.where(predicted >= 0, values[0], estimate), sides[1].unknown
        down, up = (self._at_most(unknown, every, each) for each in (said - scale.min(), scale.max() - said))
        low, high = ((total + draws + each) / np.maximum(labelled + labelled_draws, 1) for each in (-down, up))
        return Correction(estimate - start, low - start, high - start, changed / int(self.counts.sum()))

    def _at_most(self, replies: FloatArray, among: BoolArray, each: FloatArray) -> FloatArray:
        """The largest sum that a value, given by outcome, can have over so many unread replies."""
        order, unread = np.argsort(-each), self.counts * (among & ~self.is_read)
        counts, sums = (np.append(0, values[order].cumsum()) for values in (unread, unread * each))
        return np.asarray(np.interp(replies, counts, sums))

    def rows_to_halve(self, correction: Correction) -> float:
        """About how many more rows would halve a correction's interval, or NaN where no sample was drawn.

        The allowance for missed errors shrinks with the number of rows, and the rest with its root.
        """
        if not (self.least_chance and self.is_covered.all()):
            return np.nan
        unread = self.counts @ ~self.is_read
        low, high = correction.ends
        width = high - low
        spread = min(2 * Z * float(np.std(correction.low + correction.high)) / 2, width) * (correction.changed > 0)
        rows, factor = unread * self.least_chance, np.geomspace(1, 1000, 300)
        left = np.clip((1 - factor * self.least_chance) / max(1 - self.least_chance, 1e-9), 0, 1)
        widths = np.sqrt(left) * ((width - spread) * (rows + 3) / (factor * rows + 3) + spread / np.sqrt(factor))
        needed = factor[min(int(np.searchsorted(-widths, -width / 2)), len(factor) - 1)]
        more = (np.minimum(needed, 1 / self._chance) - 1).sum()
        return float(f"{max(np.ceil(more), 1):.2g}")


class _ClassF1:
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


def _most(gain: Callable[[FloatArray], FloatArray], room: FloatArray, replies: float, steps: int) -> float:
    """The most that some replies can gain when shared between classes, each of which has only so much room.

    Each class is filled in `steps` pieces, the steepest first. One step suits a gain that grows ever faster.
    """
    amounts = np.clip(room, 1e-9, replies)[:, None] * np.linspace(0, 1, steps + 1)
    sizes, gains = np.diff(amounts).ravel(), np.diff(gain(amounts)).ravel()
    order = np.argsort(-gains / sizes)
    return float(np.interp(replies, np.append(0, sizes[order].cumsum()), np.append(0, gains[order].cumsum())))
