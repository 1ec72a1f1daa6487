"""The report as one HTML page, whose main results can be read without its script."""

import re
from base64 import b64encode
from collections import defaultdict
from dataclasses import replace
from math import isnan
from typing import Any

from markupsafe import Markup, escape

from labelparse._util import formatting
from labelparse.analysis.analysis import Analysis
from labelparse.analysis.comparing.pairs import AHEAD, CLOSE, DEPENDS
from labelparse.analysis.counting.joint_counts import REFERENCE, GroupKey
from labelparse.analysis.group_scores import ResultRow
from labelparse.analysis.groups import Group
from labelparse.analysis.stats.intervals import ALPHA
from labelparse.analysis.stats.significance import NOT_TESTED
from labelparse.report import glossary, leaderboard, names
from labelparse.report.charts.render import render_charts
from labelparse.report.charts.scores import is_cut_on_page
from labelparse.report.charts.style import shade
from labelparse.report.export.alias_file import alias_file
from labelparse.report.html.page_data import REPLY_BYTES, as_script, page_data
from labelparse.report.html.templating import asset, csp_hash, environment
from labelparse.report.prose.methods import methods_paragraph
from labelparse.report.prose.summary import Summary
from labelparse.report.safe_text import visible
from labelparse.report.tables import catalog
from labelparse.report.tables.text_table import TextTable
from labelparse.version import __version__

MOST_ROWS = 500
MATRIX_MODELS = 40
"""Longer tables and larger matrices are cut, and the page says so. The other formats hold them whole."""
NAMED_MODELS = 7
"""With more models than this, the matrix of pairs has room only for numbered columns of signs."""
_FILTERS = {"pfr": "none", "misread": "misread"}
_FILTERS |= dict.fromkeys(("f1", "accuracy", "micro_f1", "score", "mean", "win_rate"), "all")
_FILTERS |= dict.fromkeys(("disagreement", "bias", "accuracy_bias", "shift", "changed"), "differs")
"""The columns that lead to replies, and the filter of templates/replies.js that shows them."""
_PAIR_SIGNS = {
    (AHEAD, 1): ("ahead", "▲"),
    (AHEAD, -1): ("behind", "▼"),
    (DEPENDS, 1): ("depends", "△"),
    (DEPENDS, -1): ("depends", "▽"),
    (DEPENDS, 0): ("depends", "?"),
    (CLOSE, 0): ("close", "≈"),
    (NOT_TESTED, 0): ("untested", "·"),
}
"""A style and a sign, by a pair's conclusion and by which way the reference's test goes."""


def report_page(summary: Summary, reply_bytes: int = REPLY_BYTES) -> str:
    data = page_data(summary.analyses, reply_bytes)
    if not any(each["replies"] for each in data):
        summary = replace(summary, quotes=False)
    terms = [term for term in glossary.terms_in(["parser", *summary.headlines]) if term != "n"]
    script = asset("page.js") + asset("replies.js")
    template = environment().get_template("page.html", globals=_GLOBALS)
    html = template.render(
        summary=summary,
        terms=terms,
        tasks=[TaskPage(analysis, each, set(terms)) for analysis, each in zip(summary.analyses, data, strict=True)],
        data=Markup(as_script(data)),
        style=Markup(asset("page.css")),
        script=Markup(script),
        script_hash=csp_hash(script),
    )
    return visible(html.replace("\r\n", "\n"))


def _emphasised(sentence: str) -> Markup:
    """A sentence with its flags as code, and its scores and rates in bold, but not the numbers within names."""
    text = re.sub(r"(?<![^\s(])([+-]?\d+\.\d+%?|\d+%)(?![^\s,.:;)])", r"<b>\1</b>", str(escape(sentence)))
    return Markup(re.sub(r"(?<!\S)(--[a-z-]+)(?![^\s,.])", r"<code class=flag>\1</code>", text))


def _colour(difference: float) -> Markup:
    """The attributes that colour a table's cell: blue above 0, and red below."""
    if isnan(difference) or abs(difference) < 0.0005:
        return Markup()
    side = "above" if difference > 0 else "below"
    return Markup(f' class={side} style="--depth:{0.6 * abs(shade(difference)):.2f}"')


def _pair_cell(board: leaderboard.Board, row: ResultRow, other: ResultRow) -> Markup:
    """A cell in the matrix of pairs: how the row's model compares with the column's."""
    if row is other or not (pair := board.pairs.get(frozenset((row["model"], other["model"])))):
        return Markup("<td>")
    way = 1 if pair["first"] == row["model"] else -1
    has_winner = pair["conclusion"] == AHEAD or (pair["conclusion"] == DEPENDS and pair["p_holm"] < ALPHA)
    style, sign = _PAIR_SIGNS[pair["conclusion"], way if has_winner else 0]
    sign += "*" if leaderboard.only_exact_disagrees(pair) else ""
    gap = formatting.signed(way * pair["difference"])
    about = f"{row['name']} against {other['name']}: {gap}, {leaderboard.pair_text(pair, way)}."
    text = f"{gap} {sign}" if len(board.rows) <= NAMED_MODELS else sign
    return Markup('<td class={} title="{}">{}').format(style, about, text)


_GLOBALS: dict[str, Any] = {"colour": _colour, "emphasised": _emphasised, "pair_cell": _pair_cell, "isnan": isnan}
_GLOBALS |= {"MOST_ROWS": MOST_ROWS, "MATRIX_MODELS": MATRIX_MODELS, "NAMED_MODELS": NAMED_MODELS}
_GLOBALS |= {"formatting": formatting, "glossary": glossary, "leaderboard": leaderboard, "names": names}
_GLOBALS |= {"catalog": catalog, "version": __version__}
"""What the templates may use."""


class TaskPage:
    """What the template needs of one task."""

    def __init__(self, analysis: Analysis, data: dict[str, Any], explained: set[str]) -> None:
        self.analysis = analysis
        self.has_replies = bool(data["replies"])
        self.has_counts = data["counts"] is not None
        self.has_cut_charts = is_cut_on_page(analysis)
        self.methods, self.aliases = methods_paragraph(analysis), alias_file(analysis)
        self.ranks = {key: row for models in leaderboard.ranks_by_parser(analysis) for key, row in models.items()}
        self.charts: dict[str, list[tuple[str, str]]] = defaultdict(list)
        """By the table that they show: each chart's file name, and its SVG in Base64."""
        for name, svg in render_charts(analysis, "svg").items():
            stem = re.sub(r"\W+", "-", f"{analysis.task.name[:50]} {name}").strip("-")
            self.charts[name.partition("-")[0]].append((stem, b64encode(svg).decode()))
        self._numbers = {group.key: number for number, group in enumerate(analysis.task.groups)}
        self._explained = explained

    def define(self, *texts: str) -> Markup:
        """The meaning of each term in `texts` that neither the summary nor this task has explained yet."""
        found = [term for term in glossary.terms_in(texts) if term not in self._explained]
        self._explained.update(found)
        return Markup(" ").join(Markup("<dfn>{}</dfn>: {}.").format(term, glossary.TERMS[term]) for term in found)

    def link(self, text: str, key: GroupKey, parser: str, show: str = "all") -> Markup:
        """A number that opens the replies behind it."""
        if not self.has_replies or text == formatting.BLANK:
            return escape(text)
        is_default = parser == REFERENCE and not self.analysis.task.annotated_share
        column = self.analysis.parsers.index("default" if is_default else parser)
        attributes = f"data-group={self._numbers[key]} data-parser={column} data-show={show}"
        return Markup(f"<button {attributes}>{escape(text)}</button>")

    def body(self, table: TextTable) -> Markup:
        """A table's rows. They may hold too many values for a loop in the template."""
        lines = []
        for (name, *texts), row in zip(table.rows[:MOST_ROWS], table.source, strict=False):
            key = catalog.group_key(self.analysis, row)
            has_links = "model" in row and key in self._numbers and row.get("parser") in self.analysis.parsers
            lines.append(f"\n<tr><th scope=row><span>{escape(name)}</span></th>")
            for text, numeric, field in zip(texts, table.numeric[1:], table.fields[1:], strict=True):
                if not numeric:
                    lines.append(f"<td class=text><span class=long>{escape(text)}</span>")
                elif has_links and field in _FILTERS:
                    lines.append(f"<td>{self.link(text, key, row['parser'], _FILTERS[field])}")
                else:
                    lines.append(f"<td>{escape(text)}")
        return Markup("".join(lines))

    def other_tables(self) -> list[TextTable]:
        """The tables that have no section of their own."""
        analysis, task = self.analysis, self.analysis.task
        left_out = {*catalog.leading_tables(analysis), *catalog.VALIDATION_TABLES, "confusion", "ranks"}
        if not task.multiple:  # The script draws it beside the confusion matrix.
            left_out.add("per_class")
        if analysis.is_worth_study:  # Its own table gives the conclusion on the same comparisons.
            left_out.add("comparisons")
        if len(task.labels) * len(task.groups) * len(analysis.parsers) > 10 * MOST_ROWS:
            left_out.add("distributions")
        others = (table for table in catalog.TABLES if table not in left_out)
        return catalog.text_tables(analysis, catalog.OVERVIEW, *others)

    def best_first(self) -> list[Group]:
        """Each model's conditions together, and the models in the order of their best score."""
        task = self.analysis.task
        by_score = sorted(task.graded, key=lambda group: -self.analysis.scores[group][REFERENCE][task.primary_metric])
        places = {model: place for place, model in enumerate(dict.fromkeys(group.key.model for group in by_score))}
        return sorted(task.graded, key=lambda group: places[group.key.model]) or task.groups
