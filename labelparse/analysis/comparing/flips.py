"""Flips: one parser puts a group above another, and a second parser puts it below."""

from collections.abc import Iterable
from math import isnan
from typing import NamedTuple

import numpy as np

from labelparse.analysis.comparing.against_baseline import Comparison
from labelparse.analysis.comparing.pairs import Pairs, compare_pairs
from labelparse.analysis.comparing.sensitivity import comparable_scores, ranks_of
from labelparse.analysis.groups import Group, Task
from labelparse.analysis.stats.all_pairs import TIE
from labelparse.analysis.stats.intervals import ALPHA
from labelparse.analysis.stats.sample import BoolArray, FloatArray
from labelparse.analysis.validation.estimates import Validation


class Direction(NamedTuple):
    """One sign of a flip, and the parser that shows it most clearly."""

    parser: str
    difference: float
    p_holm: float
    parsers: dict[str, bool]
    """Each parser that gives this sign, and whether it does so significantly."""


class Flip(NamedTuple):
    kind: str
    """`rank` for two models, `best` for two best conditions, and `helps` for a condition and its baseline."""
    first: Group
    second: Group
    test: str
    n: int
    above: Direction
    below: Direction

    @property
    def significant(self) -> bool:
        return all(any(side.parsers.values()) for side in (self.above, self.below))

    @property
    def without_exact(self) -> bool:
        """Whether the other parsers flip it too."""
        return all(side.parsers.keys() - {"exact"} for side in (self.above, self.below))

    @property
    def significant_without_exact(self) -> bool:
        return all(any((side.parsers | {"exact": False}).values()) for side in (self.above, self.below))


def rank_flips(task: Task, models: Pairs) -> list[Flip]:
    """The pairs of models that swap places under one condition."""
    return _flips(task, "rank", models, _has_both_signs(models.difference))


def best_flips(validation: Validation, conditions: list[Group]) -> list[Flip]:
    """The pairs of one model's conditions of which each is the best by some parser."""
    best = np.unique(ranks_of(comparable_scores(validation, conditions)).argmin(axis=0))
    if len(best) == 1:
        return []
    pairs = compare_pairs(validation, conditions)
    among_best = np.isin(pairs.first, best) & np.isin(pairs.second, best)
    return _flips(validation.task, "best", pairs, among_best & _has_both_signs(pairs.difference))


def helps_flips(task: Task, comparisons: Iterable[Comparison]) -> list[Flip]:
    """The conditions that beat their baseline by one parser and lose to it by another."""
    return [
        Flip("helps", each.group, each.baseline, each.test, each.n, *_directions(task, each.difference, each.p_holm))
        for each in comparisons
        if each.baseline and _has_both_signs(each.difference)
    ]


def _has_both_signs(difference: FloatArray) -> BoolArray:
    return np.asarray((difference > TIE).any(axis=-1) & (difference < -TIE).any(axis=-1))


def _flips(task: Task, kind: str, pairs: Pairs, flipped: BoolArray) -> list[Flip]:
    found = []
    for at in np.flatnonzero(flipped):
        first, second = pairs.groups[pairs.first[at]], pairs.groups[pairs.second[at]]
        above, below = _directions(task, pairs.difference[at], pairs.p_holm[at])
        found.append(Flip(kind, first, second, pairs.tests[at], int(pairs.n[at]), above, below))
    return found


def _directions(task: Task, differences: FloatArray, p_values: FloatArray) -> tuple[Direction, Direction]:
    """Where one column has a true sign, each other is a chance of a false opposite one, and has one tail for it.

    So a sign is significant by Bonferroni's correction over those columns.
    """
    difference, p = differences.tolist(), p_values.tolist()
    level = min(ALPHA, 2 * ALPHA / (len(p) - 1))

    def direction(sign: int) -> Direction:
        places = [at for at, each in enumerate(difference) if sign * each > TIE]
        clearest = min(places, key=lambda at: (1 if isnan(p[at]) else p[at], -round(abs(difference[at]), 9), -at))
        by_parser = {task.columns[at]: p[at] < level for at in places}
        return Direction(task.columns[clearest], difference[clearest], p[clearest], by_parser)

    return direction(1), direction(-1)
