"""An analysis as tables: rows of plain values, from which every output is made."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from math import isnan

import numpy as np

from labelparse.analysis.analysis import Analysis
from labelparse.analysis.comparing.pairs import TIE
from labelparse.analysis.comparing.sensitivity import parser_columns
from labelparse.analysis.counting.joint_counts import REFERENCE
from labelparse.analysis.group_scores import ResultRow, confusion, per_class
from labelparse.analysis.groups import Group
from labelparse.analysis.stats.intervals import ENDS
from labelparse.analysis.stats.ratings import distribution, ratings
from labelparse.analysis.stats.sample import FloatArray, IntArray
from labelparse.analysis.votes import vote_statistics
from labelparse.parsing.result import BOTTOM

_RANKING = "rank", "tied", "best_rank", "worst_rank"


def key_of(analysis: Analysis, group: Group, *without: str) -> ResultRow:
    key: ResultRow = group.key.row | {"by": group.key.by} | dict.fromkeys(without)
    by = key.pop("by")
    return key if analysis.options.own_column is None else key | {by_column(analysis): by}


def by_column(analysis: Analysis) -> str:
    """The name in the tables of the user's own column, which has a prefix so that it hides no other."""
    return f"by_{analysis.options.own_column}"


def _scores(analysis: Analysis) -> Iterator[ResultRow]:
    for group, rows in analysis.scores.items():
        for parser in group.columns[1:]:
            yield key_of(analysis, group) | {"parser": parser, **rows[parser], "signature": group.signature(parser)}


def _per_class(analysis: Analysis) -> Iterator[ResultRow]:
    for group in analysis.task.graded:
        if group.sample.classes > 1:
            key = key_of(analysis, group)
            values_by_name = {name: values.tolist() for name, values in per_class(group.sample.graded.totals).items()}
            for column, parser in enumerate(group.columns):
                for place, label in enumerate(analysis.task.labels):
                    row = {name: values[column][place] for name, values in values_by_name.items()}
                    yield key | {"parser": parser, "label": label} | row


def _confusion(analysis: Analysis) -> Iterator[ResultRow]:
    """The entries of the confusion matrices that are not 0."""
    names = (*analysis.task.answers, BOTTOM)
    for group in analysis.task.graded:
        key, entries = key_of(analysis, group), (each.tolist() for each in confusion(group.sample, len(names) - 1))
        for column, gold, said, count in zip(*entries, strict=True):
            yield key | {"parser": group.columns[column], "gold": names[gold], "reading": names[said], "count": count}


def _comparisons(analysis: Analysis) -> Iterator[ResultRow]:
    for group, each in analysis.comparisons.items():
        for column, parser in enumerate(analysis.task.columns):
            needed = each.n_needed[column]
            yield key_of(analysis, group) | {
                "parser": parser,
                "baseline": analysis.baseline,
                "metric": analysis.task.primary_metric,
                "n": each.n,
                **{field: float(getattr(each, field)[column]) for field in ("difference", "p", "p_holm", "cohens_d")},
                "verdict": each.conclusion(column),
                "detect": analysis.options.detect,
                "n_needed": None if isnan(needed) else int(needed),
                "test": each.test,
            }


def _spreads(analysis: Analysis) -> Iterator[ResultRow]:
    for each in analysis.spreads:
        yield key_of(analysis, each.group, analysis.along) | {
            "metric": analysis.task.primary_metric,
            "along": analysis.along_name,
            "across_parsers": each.parsers,
            "across_parsers_without_exact": each.parsers_without_exact,
            "across_conditions": each.conditions,
        }


def _variance(analysis: Analysis) -> Iterator[ResultRow]:
    for grid in analysis.grids:
        key = key_of(analysis, grid.group, "model", analysis.along) | {"metric": analysis.task.primary_metric}
        for source, share in grid.shares.items():
            yield key | {"source": source, "share": share, "share_without_exact": grid.without_exact[source]}


def _rankings(analysis: Analysis) -> dict[Group, dict[str, ResultRow]]:
    """By group and column: the rank, how many other models share it, and the ranks that the tests leave open."""
    found = {}
    for pairs in analysis.pairs:
        ranks = np.array([analysis.ranks[group] for group in pairs.groups])
        best, worst = pairs.rank_ranges
        # A pair is tested on its own shared items, which may be more than those that rank all the models.
        parts = ranks, (ranks[:, None] == ranks).sum(axis=1) - 1, np.minimum(best, ranks), np.maximum(worst, ranks)
        for group, by_column in zip(pairs.groups, np.stack(parts, axis=2).tolist(), strict=True):
            rows = (dict(zip(_RANKING, each, strict=True)) for each in by_column)
            found[group] = dict(zip(analysis.task.columns, rows, strict=True))
    return found


def _ranks(analysis: Analysis) -> Iterator[ResultRow]:
    for group, rankings in _rankings(analysis).items():
        for parser, ranking in rankings.items():
            yield key_of(analysis, group) | {"parser": parser, "metric": analysis.task.primary_metric} | ranking


def leaderboard(analysis: Analysis) -> list[ResultRow]:
    """Each group's score and rank by the reference. Within a condition the best is first."""
    lead, rankings = analysis.task.primary_metric, _rankings(analysis)
    rows = [
        key_of(analysis, group)
        | {"group": group}
        | {"cell": group}  # OLD NAME
        | {name: scores[REFERENCE][name] for name in ("n", "pfr", "truncated")}
        | {f"score{end}": scores[REFERENCE][lead + end] for end in ENDS}
        | (rankings[group][REFERENCE] if group in rankings else dict.fromkeys(_RANKING))
        for group, scores in analysis.scores.items()
    ]
    orders = {name: analysis.task.values(name) for name in ("condition", "by", "shots")}

    def place(row: ResultRow) -> list[float]:
        condition = [order.index(getattr(row["group"].key, name)) for name, order in orders.items()]
        return [*condition, row["rank"] or np.inf, -np.nan_to_num(row["score"], nan=-1)]

    return sorted(rows, key=place)


def _pairs(analysis: Analysis) -> Iterator[ResultRow]:
    columns = analysis.task.columns
    every, without_exact = (parser_columns(analysis.task, exact) for exact in (True, False))
    for pairs in analysis.pairs:
        key = key_of(analysis, pairs.groups[0], "model")
        models = np.array([group.key.model for group in pairs.groups], object)
        reference = pairs.difference[:, 0]
        lead = np.where(np.abs(reference) > TIE, reference, pairs.difference.sum(axis=1))
        swap = np.where(pairs.unanimous(without_exact), pairs.unanimous(without_exact), lead) < 0
        turn = np.where(swap, -1, 1)[:, None]
        difference, (patterns, pattern) = (
            pairs.difference * turn,
            np.unique(pairs.signs * turn, axis=0, return_inverse=True),
        )
        table = {
            "first": models[np.where(swap, pairs.second, pairs.first)],
            "second": models[np.where(swap, pairs.first, pairs.second)],
            "metric": [analysis.task.primary_metric] * len(swap),
            "n": pairs.n,
            "test": pairs.tests,
            "difference": difference[:, 0],
            "p_holm": pairs.p_holm[:, 0],
            "difference_min": difference.min(axis=1),
            "difference_max": difference.max(axis=1),
            "conclusion": pairs.conclusions(every),
            "conclusion_without_exact": pairs.conclusions(without_exact),
        }
        for name, sign in ("ahead_by", 1), ("behind_by", -1):
            parsers = [", ".join(columns[at] for at in np.flatnonzero(signs == sign)) for signs in patterns]
            table[name] = np.array(parsers, object)[pattern.ravel()]
        for values in zip(*(np.asarray(each).tolist() for each in table.values()), strict=True):
            yield key | dict(zip(table, values, strict=True))


def _flips(analysis: Analysis) -> Iterator[ResultRow]:
    for flip in analysis.flips:
        field = "model" if flip.kind == "rank" else analysis.along
        row: ResultRow = {"kind": flip.kind, "first": getattr(flip.first.key, field)}
        row |= {"second": getattr(flip.second.key, field), "metric": analysis.task.primary_metric, "n": flip.n}
        for sign, side in ("above", flip.above), ("below", flip.below):
            row |= {f"{sign}_{part}": getattr(side, part) for part in ("parser", "difference", "p_holm")}
        row |= {
            part: getattr(flip, part) for part in ("significant", "without_exact", "significant_without_exact", "test")
        }
        yield key_of(analysis, flip.first, field) | row


def _regimes(analysis: Analysis) -> Iterator[ResultRow]:
    for group, regimes in analysis.regimes.items():
        for parser, regime in regimes.items():
            row = {"parser": parser, "regime": regime.name, "why": regime.why, "recommendation": regime.recommendation}
            yield key_of(analysis, group, "shots") | row


def _by_parser(analysis: Analysis, group: Group, columns: Mapping[str, FloatArray | IntArray]) -> Iterator[ResultRow]:
    for parser, *values in zip(group.columns, *(each.tolist() for each in columns.values()), strict=True):
        yield key_of(analysis, group) | _known(
            analysis, group, {"parser": parser} | dict(zip(columns, values, strict=True))
        )


def _known(analysis: Analysis, group: Group, row: ResultRow) -> ResultRow:
    """Blank the default parser's difference from the reference, unless annotation has measured it."""
    if row["parser"] == "default" and analysis.validation.basis_of([group]) not in ("all", "sample"):
        return row | {name: np.nan for name in row if name.startswith(("shift", "changed"))}
    return row


def _distributions(analysis: Analysis) -> Iterator[ResultRow]:
    names = (*analysis.task.labels, BOTTOM)
    for group in analysis.task.groups:
        key = key_of(analysis, group)
        found = analysis.validation.correct_shares(group, distribution(group.sample, len(names) - 1))
        given = np.flatnonzero(found["count"].any(axis=0)).tolist()
        for column, parser in enumerate(group.columns):
            for label, *values in zip(given, *(each[column, given].tolist() for each in found.values()), strict=True):
                yield key | _known(
                    analysis, group, {"parser": parser, "label": names[label]} | dict(zip(found, values, strict=True))
                )


def _on_scale(analysis: Analysis, scale: FloatArray | None, names: Mapping[str, str]) -> Iterator[ResultRow]:
    """The statistics of `ratings` that `names` lists, under those names."""
    for group in analysis.task.groups if scale is not None else ():
        found = ratings(group.sample, np.asarray(scale), agreement="mae" in names)
        found = analysis.validation.correct_mean(group, np.asarray(scale), found)
        columns = {end: values for old, new in names.items() for end, values in found[old].named(new).items()}
        yield from _by_parser(analysis, group, {"n": group.sample.counts @ (group.sample.readings >= 0)} | columns)


def _ratings(analysis: Analysis) -> Iterator[ResultRow]:
    return _on_scale(analysis, analysis.scale, {name: name for name in ("mean", "shift", "mae", "kappa", "spearman")})


def _win_rates(analysis: Analysis) -> Iterator[ResultRow]:
    return _on_scale(analysis, analysis.win_values, {"mean": "win_rate", "shift": "shift"})


def _votes(analysis: Analysis) -> Iterator[ResultRow]:
    if analysis.options.vote:
        for single, group in zip(analysis.before_vote.groups, analysis.task.groups, strict=True):
            yield from _by_parser(analysis, group, vote_statistics(single.sample, group.sample))


TABLES: dict[str, Callable[[Analysis], Iterable[ResultRow]]] = {
    "scores": _scores,
    "per_class": _per_class,
    "confusion": _confusion,
    "comparisons": _comparisons,
    "spreads": _spreads,
    "variance": _variance,
    "ranks": _ranks,
    "pairs": _pairs,
    "flips": _flips,
    "regimes": _regimes,
    "distributions": _distributions,
    "ratings": _ratings,
    "win_rates": _win_rates,
    "votes": _votes,
}
