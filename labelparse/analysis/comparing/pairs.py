"""Which of each two groups is better, by each parser."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelparse.analysis.groups import Group
from labelparse.analysis.stats.all_pairs import paired_tests
from labelparse.analysis.stats.intervals import ALPHA
from labelparse.analysis.stats.metrics import METRICS
from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray
from labelparse.analysis.stats.significance import (
    MIN_SHARED,
    NOT_TESTED,
    PAIRED,
    UNPAIRED,
    holm,
    score_moments,
    unpaired_test,
)
from labelparse.analysis.validation.estimates import Validation

AHEAD, DEPENDS, CLOSE = "ahead under every parser", "depends on the parser", "too close to call"


@dataclass(frozen=True, eq=False)
class Pairs:
    """The first group of each pair minus the second. The arrays go by pair, and then by the task's columns."""

    groups: list[Group]
    first: IntArray
    second: IntArray
    """Positions in `groups`."""
    paired: BoolArray
    n: IntArray
    """The items that both have or, where those are too few to pair, the items of the smaller."""
    difference: FloatArray
    p: FloatArray
    """NaN where there are too few items for any test."""

    @cached_property
    def tests(self) -> list[str]:
        return list(map(str, np.select([self.paired, self.n >= MIN_SHARED], [PAIRED, UNPAIRED], NOT_TESTED)))

    @cached_property
    def p_holm(self) -> FloatArray:
        """Corrected over all the pairs, parser by parser."""
        return holm(self.p)

    @cached_property
    def signs(self) -> IntArray:
        """1 where the first group is significantly ahead, -1 where it is behind, and otherwise 0."""
        return np.asarray(np.sign(self.difference) * (self.p_holm < ALPHA), int)

    def unanimous(self, columns: list[int]) -> IntArray:
        """The sign that all these columns show significantly, or else 0."""
        return np.asarray(self.signs[:, columns].sum(axis=1) / len(columns), int)

    def conclusions(self, columns: list[int]) -> list[str]:
        """By some parsers. The reference, whose test may be weaker, need not show a lead, only no opposite one."""
        lead = self.unanimous(columns)
        is_ahead = (lead != 0) & (lead != -self.signs[:, 0])
        cases = [self.n < MIN_SHARED, is_ahead, self.signs[:, [0, *columns]].any(axis=1)]
        return list(map(str, np.select(cases, [NOT_TESTED, AHEAD, DEPENDS], CLOSE)))

    @cached_property
    def rank_ranges(self) -> tuple[IntArray, IntArray]:
        """By group and column, the best and the worst rank that the tests leave open."""
        wins, losses = np.zeros((2, len(self.groups), self.p.shape[1]), int)
        for group, signs in (self.first, self.signs), (self.second, -self.signs):
            np.add.at(wins, group, signs > 0)
            np.add.at(losses, group, signs < 0)
        return 1 + losses, len(self.groups) - wins


def compare_pairs(validation: Validation, groups: list[Group]) -> Pairs:
    """Test each pair of two or more groups: paired where they share enough items, and otherwise unpaired."""
    task = validation.task
    samples, metric, columns = [task.scored(group) for group in groups], METRICS[task.primary_metric], len(task.columns)
    first, second = np.triu_indices(len(groups), 1)
    shared, found = paired_tests(samples, metric, columns)
    paired, sizes = shared >= MIN_SHARED, np.array([len(sample.items) for sample in samples])
    n = np.where(paired, shared, np.minimum(sizes[first], sizes[second]))
    if not paired.all():
        moments = np.stack([score_moments(sample, metric, columns) for sample in samples], axis=1)
        found[:, ~paired] = unpaired_test(moments[:, first[~paired]], moments[:, second[~paired]])
        found[1, n < MIN_SHARED] = np.nan
    if validation.corrects(*groups):
        for at, items in enumerate(np.where(paired, shared, np.maximum(sizes[first], sizes[second])).tolist()):
            difference, p, variance = found[:, at, 0]
            found[:2, at, 0] = validation.correct_test(
                groups[first[at]], groups[second[at]], difference, p, variance, items
            )
    return Pairs(groups, first, second, paired, n, found[0], found[1])
