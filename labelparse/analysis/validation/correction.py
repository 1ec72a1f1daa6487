"""From an annotated sample to the replies that nobody annotated.

The estimate is that of prediction-powered inference (Angelopoulos et al. 2023): the parser's statistic on all replies,
plus its error as measured on the sample. The interval is a weighted Bayesian bootstrap of that error. Its lower end
allows for errors that would lower the statistic and that the sample happened to miss, and its upper end likewise, so it
never collapses. With equal weights it lies between the Jeffreys and the Clopper-Pearson interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from labelparse.analysis.stats.intervals import ALPHA, SEED, Z
from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray
from labelparse.analysis.validation.filled_sample import DRAWS, FEWEST_ROWS, FilledSample

MISSED_ERRORS = 0.7
"""The prior weight of errors that the sample missed, in rows. With no error in n rows it gives the bound 3 / n."""
_NORMAL = np.random.default_rng(SEED).standard_normal(DRAWS)


class Correction(NamedTuple):
    """What annotating every reply would add to a statistic: an estimate, and draws for each end of its interval."""

    value: float
    low: FloatArray
    high: FloatArray
    changed: float
    """The estimated share of the replies that would move the statistic."""

    @property
    def ends(self) -> tuple[float, float]:
        low, high = np.quantile(self.low, ALPHA / 2), np.quantile(self.high, 1 - ALPHA / 2)
        return min(float(low), self.value), max(float(high), self.value)

    @property
    def item_variance(self) -> float:
        """The variance between items that the errors add, and that resampling the parser's answers cannot show."""
        return max(self.changed * (1 - self.changed), 0.0)

    def __neg__(self) -> "Correction":
        return Correction(-self.value, -self.high, -self.low, self.changed)

    def apply(self, estimate: FloatArray, items: float) -> FloatArray:
        """Correct a value and the ends of its interval for the sampling of `items`, an independent error."""
        value, low, high = estimate
        below, above = (np.sqrt(((end - value) / Z) ** 2 + self.item_variance / items) for end in (low, high))
        both = self._replace(low=self.low + below * _NORMAL, high=self.high + above * _NORMAL).ends
        alone = self.ends
        return np.asarray(value + np.array([self.value, np.minimum(both[0], alone[0]), np.maximum(both[1], alone[1])]))


def corrected_p(
    ahead: Correction, behind: Correction, gap: float, variance: float, items: int, stretch: float
) -> float:
    """The two-sided p-value of a corrected, positive gap between two scores.

    `variance` is the gap's, from the sampling of the `items` that it was measured on. Those may be only 1 / `stretch`
    of a group's, and hold all its errors. Beyond the reach of the draws the tail is taken to fall exponentially,
    which is no faster than it does.
    """
    draws = gap + stretch * (ahead.low - ahead.value - behind.high + behind.value)
    spread = np.sqrt(variance + (ahead.item_variance + behind.item_variance) / items)
    far, near = np.quantile(draws + spread * _NORMAL, [ALPHA / 10, ALPHA])
    if far > 0:
        return float(ALPHA / 5 * 10 ** (-far / max(near - far, 1e-3)))
    return min(1.0, 2 * float(ndtr(-draws / max(spread, 1e-9)).mean()))


class Representation(NamedTuple):
    """Some unannotated replies, shared out between the sampled rows that represent them."""

    outcomes: IntArray  # by row
    value: FloatArray  # by row
    draws: FloatArray  # by row and draw
    unknown: FloatArray  # by draw: the replies that no row represents, which could hold any answer


@dataclass(frozen=True, eq=False)
class PartlyAnnotated:
    """Some replies, and the sampled rows that represent the unannotated among them.

    Replies of one outcome have the same gold, annotation and answer from each parser. In the methods, `predicted` is
    what the default parser says and `actual` what the annotator does, where there is one. Both go by outcome.
    """

    samples: Sequence[FilledSample]
    counts: IntArray  # by outcome
    is_annotated: BoolArray  # by outcome
    is_covered: BoolArray  # by outcome: whether the sample was drawn from these replies
    row_outcome: IntArray
    row_place: IntArray  # in the samples, one after another
    row_copies: IntArray
    least_chance: float
    seed: int

    @cached_property
    def unannotated(self) -> IntArray:
        """By outcome, the number of replies without an annotation."""
        return self.counts * ~self.is_annotated

    @cached_property
    def _chance(self) -> FloatArray:
        return np.concatenate([np.zeros(0), *(sample.chance for sample in self.samples)])

    @cached_property
    def _resampled(self) -> FloatArray:
        every = [row for sample in self.samples for row in sample.resampled]
        return np.array([every[place] for place in self.row_place], np.float32).reshape(-1, DRAWS)

    @cached_property
    def _missed(self) -> FloatArray:
        """Two sets of draws of the weight of missed errors.

        It fades more slowly than the unannotated share, since even the last unannotated reply may be wrong.
        """
        chance = self.least_chance or 1.0
        gamma = np.random.default_rng(self.seed).standard_gamma(MISSED_ERRORS * np.sqrt(1 - chance), (2, DRAWS))
        return np.asarray(gamma / chance + 1e-9)

    @cached_property
    def has_enough_rows(self) -> bool:
        return bool((self.is_annotated[self.row_outcome] & (self._chance[self.row_place] < 1)).sum() >= FEWEST_ROWS)

    def represent(self, among: BoolArray, parser_says: bool = True) -> Representation:
        """Share out the replies of some outcomes. Those of which the parser says yes and no are estimated apart."""
        rows = np.flatnonzero(among[self.row_outcome])
        copies, is_filled = self.row_copies[rows], self.is_annotated[self.row_outcome[rows]]
        unannotated = self.unannotated * among
        represented = unannotated @ self.is_covered - copies @ ~is_filled
        weights = (copies * (1 / self._chance[self.row_place[rows]] - 1))[is_filled]
        value = self.has_enough_rows * weights * represented / max(weights.sum(), 1e-9)
        draws = copies[:, None] * self._resampled[rows]
        draws = draws[is_filled] * (represented / (draws.sum(axis=0) + self._missed[int(parser_says)]))
        return Representation(self.row_outcome[rows[is_filled]], value, draws, unannotated.sum() - draws.sum(axis=0))

    def share(self, predicted: BoolArray, actual: BoolArray, among: BoolArray | bool = True) -> Correction:
        """The correction to the share of replies `among` for which something holds, such as being right."""
        no, yes = self.represent(among & ~predicted, parser_says=False), self.represent(among & predicted)
        total = max(int((self.counts * among).sum()), 1)
        value, draws, changed = summed_errors(actual.astype(float) - predicted, no, yes)
        # Replies are whole, which matters where few are unannotated.
        low, high = np.floor(draws - yes.unknown + 0.01), np.ceil(draws + no.unknown - 0.01)
        return Correction(value / total, low / total, high / total, changed / total)

    def mean(self, scale: FloatArray, predicted: IntArray, actual: IntArray) -> Correction:
        """The correction to the mean of the labels' values, over the replies that have a label."""
        rows = self.represent(np.ones(len(predicted), bool))
        before, after = (np.where(each >= 0, scale[each], 0) for each in (predicted, actual))
        more, draws, changed = summed_errors(after - before, rows)
        more_labelled, labelled_draws, _ = summed_errors((actual >= 0) * 1.0 - (predicted >= 0), rows)
        total, labelled = float(self.counts @ after), int(self.counts @ (actual >= 0))
        start, estimate = total / max(labelled, 1), (total + more) / max(labelled + more_labelled, 1)
        # A reply with no label pulls the mean nowhere, as if it gave the mean itself.
        said = np.where(predicted >= 0, before, estimate)
        down, up = (self.largest_sum(each, rows.unknown) for each in (said - scale.min(), scale.max() - said))
        low, high = ((total + draws + each) / np.maximum(labelled + labelled_draws, 1) for each in (-down, up))
        return Correction(estimate - start, low - start, high - start, changed / int(self.counts.sum()))

    def largest_sum(self, values: FloatArray, replies: FloatArray) -> FloatArray:
        """The largest sum that `values`, which are not negative, can have over so many unannotated replies."""
        order = np.argsort(-values)
        counts, sums = (np.append(0, each[order].cumsum()) for each in (self.unannotated, self.unannotated * values))
        return np.asarray(np.interp(replies, counts, sums))

    def rows_to_halve(self, correction: Correction) -> float:
        """About how many more rows would halve a correction's interval, or NaN where no sample was drawn.

        The allowance for missed errors shrinks with the number of rows, and the rest with its root.
        """
        if not (self.least_chance and self.is_covered.all()):
            return np.nan
        low, high = correction.ends
        width = high - low
        spread = min(Z * float(np.std(correction.low + correction.high)), width) * (correction.changed > 0)
        rows, factor = self.unannotated.sum() * self.least_chance, np.geomspace(1, 1000, 300)
        left = np.clip((1 - factor * self.least_chance) / max(1 - self.least_chance, 1e-9), 0, 1)
        widths = np.sqrt(left) * ((width - spread) * (rows + 3) / (factor * rows + 3) + spread / np.sqrt(factor))
        needed = factor[min(int(np.searchsorted(-widths, -width / 2)), len(factor) - 1)]
        more = (np.minimum(needed, 1 / self._chance) - 1).sum()
        return float(f"{max(np.ceil(more), 1):.2g}")


def summed_errors(effect: FloatArray, *parts: Representation) -> tuple[float, FloatArray, float]:
    """The summed effect of the errors, its draws, and their number, given the effect of a reply of each outcome."""
    return (
        float(sum(effect[part.outcomes] @ part.value for part in parts)),
        np.sum([effect[part.outcomes] @ part.draws for part in parts], axis=0),
        float(sum((effect[part.outcomes] != 0) @ part.value for part in parts)),
    )
