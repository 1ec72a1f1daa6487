"""The leaderboard: the models in order under each condition, and how firm that order is."""

from collections import defaultdict
from itertools import zip_longest
from math import isnan
from typing import NamedTuple

from labelparse._util.formatting import BLANK, decimal, listed, percent
from labelparse.analysis import result_tables
from labelparse.analysis.analysis import Analysis
from labelparse.analysis.comparing.pairs import AHEAD, CLOSE, DEPENDS
from labelparse.analysis.counting.joint_counts import REFERENCE, GroupKey
from labelparse.analysis.group_scores import ResultRow
from labelparse.analysis.stats.significance import NOT_TESTED
from labelparse.report import names
from labelparse.report.tables.catalog import group_key, table_rows
from labelparse.report.tables.text_table import Column, TextTable, format_table
from labelparse.report.tables.views import rank_text

OWN_COLUMNS = 2
"""How many of the user's parsers have their scores in the leaderboard."""
_LEADS = {AHEAD: "clear", DEPENDS: "depends", CLOSE: "too close", NOT_TESTED: "untested"}
_LEAD_MEANINGS = {
    "clear": "significantly ahead of the next model under each",
    "depends": "the lead over the next model depends on the parser",
    "behind": "significantly behind the next model on the items that those two share",
}


class Board(NamedTuple):
    """The models of one condition, best first. Where there is only one model, its conditions."""

    title: str
    rows: list[ResultRow]
    """The analysis's leaderboard rows, with what `_entry` adds."""
    pairs: dict[frozenset[str], ResultRow]
    """The rows of the table `pairs`, by their two models."""


def boards(analysis: Analysis) -> list[Board]:
    """A board for each condition, in their order."""
    rows = result_tables.leaderboard(analysis)
    conditions: dict[GroupKey, Board] = {}
    for row in rows:
        key = group_key(analysis, row)._replace(model="")
        conditions.setdefault(key, Board(names.condition_name(analysis, key), [], {})).rows.append(row)
    if len(conditions) == len(rows):
        return [_unranked_board(analysis, rows)]
    for pair in table_rows("pairs", analysis):
        key = group_key(analysis, pair)._replace(model="")
        conditions[key].pairs[frozenset((pair["first"], pair["second"]))] = pair
    for board in conditions.values():
        for row, below in zip_longest(board.rows, board.rows[1:]):
            versus = below and board.pairs.get(frozenset((row["model"], below["model"])))
            row |= _entry(analysis, row, names.short_name(analysis, row["model"]), versus)
    return list(conditions.values())


def _unranked_board(analysis: Analysis, rows: list[ResultRow]) -> Board:
    """All the groups on one board, as no two share a condition."""
    one_model = len(rows) > 1 and len(analysis.task.values("model")) == 1
    for row in rows:
        key = row["group"].key
        name = (names.condition_name(analysis, key) or "plain") if one_model else names.group_name(analysis, key)
        row |= _entry(analysis, row, name, None)
    model = rows[0]["model"]
    return Board(names.short_name(analysis, model) if one_model and model else "", rows, {})


def _entry(analysis: Analysis, row: ResultRow, name: str, pair: ResultRow | None) -> ResultRow:
    """What a row shows besides its own score. `pair` compares it with the row below.

    The range and the lead leave out exact, by which nearly every model that answers in sentences scores 0.
    """
    scores = {parser: each[analysis.task.primary_metric] for parser, each in analysis.scores[row["group"]].items()}
    others = [score for parser, score in scores.items() if parser not in (REFERENCE, "exact")]
    own = {f"parser {parser}": scores.get(parser, float("nan")) for parser in own_parsers(analysis)}
    lead = _lead(row["model"], pair) if pair else ""
    return {"name": name, "range": (min(others), max(others)), "next": pair, "lead": lead} | own


def _lead(model: str, pair: ResultRow) -> str:
    """How firm a model's lead over the next is. A pair may share more items than those that rank all the models."""
    lead = _LEADS[pair["conclusion_without_exact"]]
    return "behind" if lead == "clear" and pair["first"] != model else lead


def main_board(analysis: Analysis, among: list[Board]) -> Board:
    """The board to show first: that with the most models, and of those the baseline's."""
    return max(among, key=lambda board: (len(board.rows), analysis.level(board.rows[0]["group"]) == analysis.baseline))


def own_parsers(analysis: Analysis) -> list[str]:
    return analysis.task.own_parsers[:OWN_COLUMNS]


def only_exact_disagrees(pair: ResultRow) -> bool:
    return bool(pair["conclusion"] != pair["conclusion_without_exact"])


def pair_text(pair: ResultRow, way: int = 1) -> str:
    """Under which parsers a pair's first model (with `way` -1, its second) is significantly ahead or behind."""
    if pair["conclusion"] != DEPENDS:
        return str(pair["conclusion"]).replace("ahead", "ahead" if way > 0 else "behind")
    sides = []
    for side, columns in zip(("ahead", "behind")[::way], (pair["ahead_by"], pair["behind_by"]), strict=True):
        if columns == REFERENCE:
            sides.append(f"{side} by the reference, though under no parser")
        elif columns:
            sides.append(f"{side} under {listed((each for each in columns.split(', ') if each != REFERENCE), 6)}")
    return f"significantly {', and '.join(sides)}"


def has_shared_scores(rows: list[ResultRow]) -> bool:
    """Whether the models answered different items, so that their order is not that of their own scores."""
    return any(row["shared_score"] is not None for row in rows)


def column_meanings(rows: list[ResultRow]) -> dict[str, str]:
    """What the range, the words for a lead and the shared score mean, where these rows have them."""
    leads = {row["lead"] for row in rows}
    meanings = {"range and lead" if any(leads) else "range": "across all parsers but exact"}
    meanings |= {word: meaning for word, meaning in _LEAD_MEANINGS.items() if word in leads}
    if has_shared_scores(rows):
        meanings["shared"] = "the score on the items that all the models answered, which sets the order"
    return meanings


def explain_columns(rows: list[ResultRow]) -> str:
    return " ".join(f"{names.capital(term)}: {meaning}." for term, meaning in column_meanings(rows).items())


def between(low: float, high: float) -> str:
    return BLANK if isnan(low) else f"{decimal(low)}–{decimal(high)}"


def leaderboard_table(analysis: Analysis) -> list[TextTable]:
    """Every board in one table, for a paper."""
    if not analysis.task.graded:
        return []
    rows = [
        row | {"board": board.title, "rank": rank_text(row) if board.pairs else None}
        for board in boards(analysis)
        for row in board.rows
    ]
    lists_models = len(analysis.task.values("model")) > 1 or len(rows) == 1
    columns = (
        Column("board", "Condition" if lists_models else "Model"),
        Column("name", "Model" if lists_models else "Condition"),
        Column("rank", "Rank", str),
        Column("shared_score", "Shared", decimal),
        Column("score", names.capital(names.metric_name(analysis)), decimal),
        *(Column(f"parser {parser}", parser, decimal) for parser in own_parsers(analysis)),
        Column("pfr", "PFR", percent),
        *([Column("truncated", "Truncated", percent)] if any(row["truncated"] for row in rows) else []),
        Column("range", "Range", lambda ends: between(*ends)),
        Column("lead", "Lead"),
    )
    unit = "majority votes" if analysis.options.vote else "replies"
    caption = (
        f"Scores by {names.reference_name(analysis)}, with 95% intervals. PFR: the share of {unit} with no label."
        f" {explain_columns(rows)}"
    )
    return format_table("Leaderboard", caption, rows, *columns)


class Rank(NamedTuple):
    """A model's rank under one parser."""

    text: str
    """With = for a tie, and in brackets the best and worst rank by the tests. Blank where all the models tie."""
    rise: float
    """How far the reference's rank lies outside those brackets, as a share of the models. Below 0 is a fall."""


def ranks_by_parser(analysis: Analysis) -> list[dict[GroupKey, list[Rank]]]:
    """For each condition, its models in the order of the reference, with their ranks under the parsers shown."""
    rows: dict[GroupKey, dict[str, ResultRow]] = defaultdict(dict)
    for row in table_rows("ranks", analysis):
        rows[group_key(analysis, row)][row["parser"]] = row
    parsers, found = analysis.shown(analysis.task.columns).values(), []
    for groups in analysis.models_by_condition:
        keys = sorted((group.key for group in groups), key=lambda key: rows[key][REFERENCE]["rank"])
        found.append({key: [_rank(rows[key], parser, len(keys)) for parser in parsers] for key in keys})
    return found


def _rank(rows: dict[str, ResultRow], parser: str, models: int) -> Rank:
    row, by_reference = rows[parser], rows[REFERENCE]["rank"]
    best, worst = row["best_rank"], row["worst_rank"]
    text = rank_text(row) + ("" if best == worst else f" ({best}–{worst})")
    rise = by_reference - min(max(by_reference, best), worst)
    return Rank(BLANK if row["tied"] == models - 1 else text, rise / models)
