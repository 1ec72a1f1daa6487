"""An analysis as tables: rows of plain values, from which every output is made."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import isnan
from typing import Any

import numpy as np

from labelparse.analysis.analysis import Analysis
from labelparse.analysis.comparing.sensitivity import RANKING, comparable_scores, parser_columns, score_spread
from labelparse.analysis.counting.joint_counts import REFERENCE
from labelparse.analysis.group_scores import ResultRow, as_rows
from labelparse.analysis.groups import Group
from labelparse.analysis.stats.all_pairs import TIE
from labelparse.analysis.stats.intervals import ENDS
from labelparse.analysis.stats.metrics import confusion, per_class
from labelparse.analysis.stats.ratings import label_shares, ratings
from labelparse.analysis.stats.sample import FloatArray, shared_items
from labelparse.analysis.stats.significance import MIN_SHARED
from labelparse.analysis.validation.aliases import off_list_answers
from labelparse.analysis.validation.annotators import annotator_agreement
from labelparse.analysis.votes import vote_statistics
from labelparse.parsing.result import BOTTOM


def key_of(analysis: Analysis, group: Group, *without: str) -> ResultRow:
    """The columns that begin a group's rows. Those named in `without` are blank."""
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
    labels = analysis.task.labels
    for group in analysis.task.graded:
        if group.sample.classes > 1:
            found = per_class(group.sample.graded.totals[:, :, : len(labels)])
            yield from as_rows(_parsers_by_labels(group, labels) | found, key_of(analysis, group))


def _parsers_by_labels(group: Group, labels: Sequence[str]) -> dict[str, Any]:
    """The columns that name the entries of an array by parser and label."""
    return {"parser": [parser for parser in group.columns for _ in labels], "label": [*labels] * len(group.columns)}


def _confusion(analysis: Analysis) -> Iterator[ResultRow]:
    """The entries of the confusion matrices that are not 0."""
    names = np.array([*analysis.task.answers, BOTTOM], object)
    for group in analysis.task.graded:
        column, gold, said, count = confusion(group.sample, len(names) - 1)
        parsers = np.array(group.columns, object)[column]
        table = {"parser": parsers, "gold": names[gold], "reading": names[said], "count": count}
        yield from as_rows(table, key_of(analysis, group))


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
    about = {"metric": analysis.task.primary_metric, "along": analysis.along_name}
    for groups in analysis.graded_series:
        yield key_of(analysis, groups[0], analysis.along) | about | score_spread(analysis.validation, groups)


def _variance(analysis: Analysis) -> Iterator[ResultRow]:
    for grid in analysis.grids:
        key = key_of(analysis, grid.group, "model", analysis.along) | {"metric": analysis.task.primary_metric}
        for source, share in grid.shares.items():
            yield key | {"source": source, "share": share, "share_without_exact": grid.without_exact[source]}


def _ranks(analysis: Analysis) -> Iterator[ResultRow]:
    for group, rankings in analysis.ranks.items():
        for parser, ranking in zip(analysis.task.columns, rankings, strict=True):
            yield key_of(analysis, group) | {"parser": parser, "metric": analysis.task.primary_metric} | ranking


def _shared_scores(analysis: Analysis) -> dict[Group, float]:
    """Where models are ranked on fewer items than some of them have, the reference's scores on those."""
    found: dict[Group, float] = {}
    for models in analysis.models_by_condition:
        samples = [group.sample.graded for group in models]
        if MIN_SHARED <= len(shared_items(*samples)) < max(len(sample.items) for sample in samples):
            found.update(zip(models, comparable_scores(analysis.validation, models)[:, 0].tolist(), strict=True))
    return found


def leaderboard(analysis: Analysis) -> list[ResultRow]:
    """Each group's score and rank by the reference. Within a condition the best is first."""
    metric, shared_scores = analysis.task.primary_metric, _shared_scores(analysis)
    rows = [
        key_of(analysis, group)
        | {"group": group, "shared_score": shared_scores.get(group)}
        | {name: scores[REFERENCE][name] for name in ("n", "pfr", "truncated")}
        | {f"score{end}": scores[REFERENCE][metric + end] for end in ENDS}
        | (analysis.ranks[group][0] if group in analysis.ranks else dict.fromkeys(RANKING))
        for group, scores in analysis.scores.items()
    ]
    orders = {name: analysis.task.values(name) for name in ("condition", "by", "shots")}

    def place(row: ResultRow) -> list[float]:
        condition = [order.index(getattr(row["group"].key, name)) for name, order in orders.items()]
        return [*condition, row["rank"] or np.inf, -np.nan_to_num(row["score"], nan=-1)]

    return sorted(rows, key=place)


def _pairs(analysis: Analysis) -> Iterator[ResultRow]:
    """The first of a pair is the one that the parsers agree is ahead, or else the one that the reference puts ahead."""
    names, (every, without_exact) = np.array(analysis.task.columns, object), parser_columns(analysis.task)
    for pairs in analysis.pairs:
        models = np.array([group.key.model for group in pairs.groups], object)
        reference, agreed = pairs.difference[:, 0], pairs.unanimous(without_exact)
        lead = np.where(np.abs(reference) > TIE, reference, pairs.difference.sum(axis=1))
        swap = np.where(agreed, agreed, lead) < 0
        difference, signs = (np.where(swap[:, None], -each, each) for each in (pairs.difference, pairs.signs))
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
            "ahead_by": [", ".join(names[each]) for each in signs > 0],
            "behind_by": [", ".join(names[each]) for each in signs < 0],
        }
        yield from as_rows(table, key_of(analysis, pairs.groups[0], "model"))


def _flips(analysis: Analysis) -> Iterator[ResultRow]:
    for flip in analysis.flips:
        field = "model" if flip.kind == "rank" else analysis.along
        row = key_of(analysis, flip.first, field) | {
            "kind": flip.kind,
            "first": getattr(flip.first.key, field),
            "second": getattr(flip.second.key, field),
            "metric": analysis.task.primary_metric,
            "n": flip.n,
        }
        for sign, side in ("above", flip.above), ("below", flip.below):
            row |= {f"{sign}_{part}": getattr(side, part) for part in ("parser", "difference", "p_holm")}
        parts = "significant", "without_exact", "significant_without_exact", "test"
        yield row | {part: getattr(flip, part) for part in parts}


def _regimes(analysis: Analysis) -> Iterator[ResultRow]:
    for group, regimes in analysis.regimes.items():
        for parser, regime in regimes.items():
            row = {"parser": parser, "regime": regime.name, "why": regime.why, "recommendation": regime.recommendation}
            yield key_of(analysis, group, "shots") | row


def _against_reference(analysis: Analysis, group: Group, table: Mapping[str, Any]) -> Iterator[ResultRow]:
    """A table's rows. The default parser's difference from the reference is blank, unless annotation measured it."""
    is_measured = analysis.validation.basis_of([group]) in ("all", "sample")
    blanks = {name: np.nan for name in table if name.startswith(("shift", "changed")) and not is_measured}
    for row in as_rows({"parser": group.columns, **table}, key_of(analysis, group)):
        yield row | blanks if row["parser"] == "default" else row


def _distributions(analysis: Analysis) -> Iterator[ResultRow]:
    names = (*analysis.task.labels, BOTTOM)
    for group in analysis.task.groups:
        share = label_shares(group.sample, len(names) - 1)
        count = np.round(share.value * len(group.sample)).astype(int)
        given = np.flatnonzero(count.any(axis=0))
        share = analysis.validation.correct_shares(group, share, given)
        labelled = 1 - share.value[:, -1:]
        among_labelled = share.value / np.where(labelled > TIE, labelled, np.nan)
        among_labelled[:, -1] = np.nan
        shift = share.value - share.value[0]
        found = {"count": count, **share.as_columns("share"), "share_labelled": among_labelled, "shift": shift}
        table = _parsers_by_labels(group, [names[label] for label in given])
        yield from _against_reference(analysis, group, table | {name: each[:, given] for name, each in found.items()})


def _on_scale(analysis: Analysis, scale: FloatArray | None, names: Mapping[str, str]) -> Iterator[ResultRow]:
    """The statistics of `ratings` that `names` lists, under those names."""
    if scale is None:
        return
    for group in analysis.task.groups:
        found = analysis.validation.correct_ratings(group, scale, ratings(group.sample, scale, "mae" in names))
        columns = {column: each for old, new in names.items() for column, each in found[old].as_columns(new).items()}
        yield from _against_reference(
            analysis, group, {"n": group.sample.counts @ (group.sample.readings >= 0)} | columns
        )


def _ratings(analysis: Analysis) -> Iterator[ResultRow]:
    return _on_scale(analysis, analysis.scale, {name: name for name in ("mean", "shift", "mae", "kappa", "spearman")})


def _win_rates(analysis: Analysis) -> Iterator[ResultRow]:
    return _on_scale(analysis, analysis.win_values, {"mean": "win_rate", "shift": "shift"})


def _votes(analysis: Analysis) -> Iterator[ResultRow]:
    if analysis.options.vote:
        for single, group in zip(analysis.before_vote.groups, analysis.task.groups, strict=True):
            yield from _against_reference(analysis, group, vote_statistics(single.sample, group.sample))


def _validation(analysis: Analysis) -> Iterator[ResultRow]:
    for parser, row in analysis.validation.agreement.items():
        yield {"task": analysis.task.name, "parser": parser} | row


def _corrected(analysis: Analysis) -> Iterator[ResultRow]:
    for group in analysis.task.graded if analysis.validation.basis == "sample" else ():
        yield key_of(analysis, group) | analysis.validation.corrected(group, analysis.scores[group])


def _annotators(analysis: Analysis) -> Iterator[ResultRow]:
    for row in annotator_agreement(analysis.task, analysis.validation.annotations):
        yield {"task": analysis.task.name} | row


def _off_list(analysis: Analysis) -> Iterator[ResultRow]:
    for row in off_list_answers(analysis.task):
        yield {"task": analysis.task.name} | row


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
    "validation": _validation,
    "corrected": _corrected,
    "annotators": _annotators,
    "off_list": _off_list,
}
