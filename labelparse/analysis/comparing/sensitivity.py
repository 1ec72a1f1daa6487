"""How far the parser moves scores and ranks, beside how far the model and the condition do."""

from collections import Counter
from itertools import combinations
from typing import NamedTuple

import numpy as np

from labelparse.analysis.comparing.pairs import Pairs
from labelparse.analysis.groups import Group, Task
from labelparse.analysis.stats.all_pairs import TIE
from labelparse.analysis.stats.metrics import METRICS
from labelparse.analysis.stats.sample import FloatArray, IntArray, shared_items
from labelparse.analysis.stats.significance import MIN_SHARED
from labelparse.analysis.validation.estimates import Validation

RANKING = "rank", "tied", "best_rank", "worst_rank"


def comparable_scores(validation: Validation, groups: list[Group]) -> FloatArray:
    """The primary metric by group and column: on the items that all share, or on each one's own if those are few."""
    task = validation.task
    samples, metric = [task.scored(group) for group in groups], METRICS[task.primary_metric]
    items = shared_items(*samples)
    totals = (sample.item_totals(items) if len(items) >= MIN_SHARED else sample.totals for sample in samples)
    table = np.array([metric(each)[: len(task.columns)] for each in totals])
    table[:, 0] += list(map(validation.shift, groups))
    return table


def ranks_of(scores: FloatArray) -> IntArray:
    """Each group's rank by column, from 1. Ties share the better rank."""
    return np.asarray(1 + (scores[None] > scores[:, None] + TIE).sum(axis=1))


def rankings(validation: Validation, pairs: Pairs) -> dict[Group, list[dict[str, int]]]:
    """By model and column: the rank, how many other models share it, and the ranks that the tests leave open."""
    ranks, (best, worst) = ranks_of(comparable_scores(validation, pairs.groups)), pairs.rank_ranges
    # A pair is tested on its own shared items, which may be more than those that rank all the models.
    parts = ranks, (ranks[:, None] == ranks).sum(axis=1) - 1, np.minimum(best, ranks), np.maximum(worst, ranks)
    return {
        group: [dict(zip(RANKING, each, strict=True)) for each in by_column]
        for group, by_column in zip(pairs.groups, np.stack(parts, axis=2).tolist(), strict=True)
    }


def parser_columns(task: Task) -> tuple[list[int], list[int]]:
    """The columns of every parser, and of those but `exact`, which would dominate a comparison of parsers."""
    every = list(range(1, len(task.columns)))
    return every, [column for column in every if task.columns[column] != "exact"]


def score_spread(validation: Validation, groups: list[Group]) -> dict[str, float]:
    """The range of a model's scores across parsers, where that is widest, and of the reference's across conditions."""
    table = comparable_scores(validation, groups)
    every, without_exact = (np.ptp(table[:, columns], axis=1).max() for columns in parser_columns(validation.task))
    return {
        "across_parsers": float(every),
        "across_parsers_without_exact": float(without_exact),
        "across_conditions": float(np.ptp(table[:, 0])) if len(groups) > 1 else np.nan,
    }


class Grid(NamedTuple):
    """The shares of variance on a complete grid of parsers, models and conditions."""

    group: Group
    left_out: list[str]
    """The models that lack a condition."""
    shares: dict[str, float]
    without_exact: dict[str, float]


def variance_grid(validation: Validation, groups: list[Group], along: str, along_name: str) -> Grid | None:
    """The grid of groups that differ only in their model and in the key `along`, if two or more are on it."""
    levels = 1 if along == "model" else len({getattr(group.key, along) for group in groups})
    models = Counter(group.key.model for group in groups)
    groups = [group for group in groups if models[group.key.model] == levels]
    if len(groups) < 2:
        return None
    table = comparable_scores(validation, groups).T.reshape(-1, len(groups) // levels, levels)
    factors = "parser", "model", along_name
    shares = (variance_shares(table[columns], factors) for columns in parser_columns(validation.task))
    return Grid(groups[0], [model for model, has in models.items() if has < levels], *shares)


def variance_shares(grid: FloatArray, factors: tuple[str, ...]) -> dict[str, float]:
    """Each factor's and each interaction's share of the sum of squares, on a grid with an axis for each factor."""
    axes = [axis for axis, size in enumerate(grid.shape) if size > 1]
    total = float(((grid - grid.mean()) ** 2).sum())
    shares = {}
    for term in (term for order in range(1, len(axes) + 1) for term in combinations(axes, order)):
        effect = grid.mean(axis=tuple(set(axes) - set(term)), keepdims=True)
        for axis in term:
            effect = effect - effect.mean(axis=axis, keepdims=True)
        name = " × ".join(factors[axis] for axis in term)
        shares[name] = float((effect**2).mean() * grid.size / total) if total > 1e-18 else np.nan
    return shares
