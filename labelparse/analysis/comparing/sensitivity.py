"""How far the parser moves scores, ranks and conclusions, beside how far the model and the condition do."""

from collections.abc import Iterable, Sequence
from itertools import combinations
from math import isnan
from typing import NamedTuple

import numpy as np

from labelparse.analysis.comparing.against_baseline import Comparison
from labelparse.analysis.comparing.pairs import TIE, Pairs, all_pairs
from labelparse.analysis.groups import Group, Task
from labelparse.analysis.stats.intervals import ALPHA
from labelparse.analysis.stats.metrics import METRICS
from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray, shared_items
from labelparse.analysis.stats.significance import MIN_SHARED, scores_on
from labelparse.analysis.validation.estimates import Validation


class Spread(NamedTuple):
    """The range of one model's scores."""

    group: Group
    """Where the parsers lie furthest apart."""
    parsers: float
    parsers_without_exact: float
    conditions: float
    """Of the reference, across the conditions. NaN with only one."""

    @property  # OLD NAME
    def cell(self) -> Group:  # OLD NAME
        return self.group  # OLD NAME


def scores(validation: Validation, groups: list[Group]) -> FloatArray:
    """The leading score by group and column: on the items that all share, or on each group's own if those are few."""
    task = validation.task
    samples, metric = [task.scored(group) for group in groups], METRICS[task.primary_metric]
    items = shared_items(*samples)
    found = (scores_on(each, items, metric) if len(items) >= MIN_SHARED else metric(each.totals) for each in samples)
    table = np.array([row[: len(task.columns)] for row in found])
    table[:, 0] += list(map(validation.shift, groups))
    return table


def parser_columns(task: Task, exact: bool) -> list[int]:
    return [place for place, name in enumerate(task.columns) if place and (exact or name != "exact")]


def spread(validation: Validation, groups: list[Group]) -> Spread:
    table = scores(validation, groups)
    every, others = (np.ptp(table[:, parser_columns(validation.task, exact)], axis=1) for exact in (True, False))
    conditions = np.ptp(table[:, 0]) if len(groups) > 1 else np.nan
    return Spread(groups[every.argmax()], float(every.max()), float(others.max()), float(conditions))


def variance_shares(grid: FloatArray, factors: tuple[str, ...]) -> dict[str, float]:
    """Each factor's and each interaction's share of the sum of squares, on a grid with an axis for each factor."""
    axes = [axis for axis, size in enumerate(grid.shape) if size > 1]
    total = float(((grid - grid.mean()) ** 2).sum())
    shares = {}
    for term in (term for order in axes for term in combinations(axes, axes.index(order) + 1)):
        effect = grid.mean(axis=tuple(set(axes) - set(term)), keepdims=True)
        for axis in term:
            effect = effect - effect.mean(axis=axis, keepdims=True)
        name = " × ".join(factors[axis] for axis in term)
        shares[name] = float((effect**2).mean() * grid.size / total) if total > 1e-18 else np.nan
    return shares


class Direction(NamedTuple):
    """One sign of a flip, and the parser that shows it most clearly."""

    parser: str
    difference: float
    p_holm: float
    parsers: tuple[str, ...]
    """All that give this sign."""


class Flip(NamedTuple):
    """A conclusion that flips: one parser puts a group above another, and a second parser puts it below."""

    kind: str
    """`rank` for two models, `best` for two best conditions, and `helps` for a condition and its baseline."""
    first: Group
    second: Group
    test: str
    n: int
    above: Direction
    below: Direction
    significant_without_exact: bool

    @property
    def significant(self) -> bool:
        return self.above.p_holm < ALPHA and self.below.p_holm < ALPHA

    @property
    def without_exact(self) -> bool:
        """Whether the other parsers flip it too."""
        return ("exact",) not in (self.above.parsers, self.below.parsers)


def ranks(validation: Validation, groups: list[Group]) -> IntArray:
    """Each group's rank by column, from 1. Ties share the better rank."""
    table = scores(validation, groups)
    return np.asarray(1 + (table[None] > table[:, None] + TIE).sum(axis=1))


def rank_flips(task: Task, models: Pairs) -> list[Flip]:
    """The pairs of models that swap places under one condition."""
    return _flips(task, "rank", models, _has_both_signs(models.difference))


def best_flips(validation: Validation, conditions: list[Group]) -> list[Flip]:
    """The pairs of one model's conditions of which each is the best by some parser."""
    best = np.unique((ranks(validation, conditions) == 1).argmax(axis=0))
    if len(best) == 1:
        return []
    pairs = all_pairs(validation, conditions)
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
    return [
        Flip(
            kind,
            pairs.groups[pairs.first[at]],
            pairs.groups[pairs.second[at]],
            pairs.tests[at],
            int(pairs.n[at]),
            *_directions(task, pairs.difference[at], pairs.p_holm[at]),
        )
        for at in np.flatnonzero(flipped)
    ]


def _directions(task: Task, differences: FloatArray, p_values: FloatArray) -> tuple[Direction, Direction, bool]:
    """Each sign of a flip, and whether both are significant without `exact`."""
    difference, p = differences.tolist(), p_values.tolist()

    def direction(places: Sequence[int]) -> Direction:
        clearest = min(places, key=lambda at: (1 if isnan(p[at]) else p[at], -round(abs(difference[at]), 9), -at))
        names = tuple(task.columns[at] for at in places)
        return Direction(task.columns[clearest], difference[clearest], p[clearest], names)

    above, below = ([at for at, each in enumerate(difference) if sign * each > TIE] for sign in (1, -1))
    significant = all(any(p[at] < ALPHA and task.columns[at] != "exact" for at in side) for side in (above, below))
    return direction(above), direction(below), significant
