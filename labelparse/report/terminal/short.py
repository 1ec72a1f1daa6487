"""The short report for a terminal: the input, a leaderboard, three findings and the next step."""

from collections import Counter
from math import nan

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from labelparse._util.formatting import BLANK, decimal, listed, percent
from labelparse.analysis.analysis import Analysis
from labelparse.analysis.counting.joint_counts import answer_name
from labelparse.analysis.group_scores import ResultRow
from labelparse.analysis.groups import Group
from labelparse.report import designs, leaderboard, names
from labelparse.report.leaderboard import Board
from labelparse.report.prose.methods import methods_paragraph
from labelparse.report.prose.summary import Summary
from labelparse.report.safe_text import one_line
from labelparse.report.tables.catalog import JUDGE_TABLES, table_rows, text_tables
from labelparse.report.tables.text_table import TextTable
from labelparse.report.tables.views import VIEWS
from labelparse.report.terminal.screen import Screen, fit

MOST_LINES = 60
FEW_ROWS = 8
"""However little room is left, a single task shows this many models, or all its conditions if they take no more."""
LEAST_ROWS = 3
"""Each of several tasks shows this many models."""
SHORTEST_NAME = 16
_LEAD_STYLES = {"clear": "green", "depends": "yellow", "behind": "red"}

Shown = list[tuple[Analysis, Board]]


def short_report(summary: Summary, console: Console) -> Text:
    """The leaderboards take the lines that the rest leaves: of one screen for one task, and otherwise of 60."""
    screen, end, analyses = Screen(console), Screen(console), summary.analyses
    single = analyses[0] if len(analyses) == 1 else None
    screen.say(" ".join(summary.input), "dim")
    signature = f"Signature: {names.default_signature(analyses[0])}"
    if single and not single.validation.has_sheet:
        end.verbatim(signature, "dim")
    if single and len(single.task.groups) <= FEW_ROWS:
        end.tables(_judge_tables(single))
    for analysis in analyses:
        end.tables(text_tables(analysis, *designs.TABLES))
    end.bullets("Findings", summary.headlines)
    end.bullets("Notes", summary.warnings)
    if single and single.validation.has_sheet:  # This paragraph is what the user annotated the sheet for.
        end.heading("Methods")
        end.say(methods_paragraph(single, signed=False))
        end.verbatim(signature)
    end.say()
    end.say(f"{summary.next_step} For more, add --html FILE or --full.".strip(), prefix="Next: ")
    height = min(console.height, MOST_LINES) if single else MOST_LINES
    screen.lines += _fitted_boards(console, analyses, height - len(screen.lines) - len(end.lines)) + end.lines
    return screen.text


def _judge_tables(analysis: Analysis) -> list[TextTable]:
    """Win rates, ratings and votes by the default parser, and by the user's unless the leaderboard scores it."""
    own = [] if analysis.task.graded and analysis.options.vote else leaderboard.own_parsers(analysis)
    hidden = [field for field in ("shots", "condition") if field not in analysis.varying]
    hidden += [] if own else ["parser", "shift", "changed", "items"]
    found = []
    for table in JUDGE_TABLES:
        rows = [
            row | dict.fromkeys(hidden) for row in table_rows(table, analysis) if row["parser"] in ("default", *own)
        ]
        found += VIEWS[table](analysis, rows)
    return [table._replace(caption="") for table in found]


def _fitted_boards(console: Console, analyses: list[Analysis], room: int) -> list[Text]:
    """Show fewer models of each task, and then fewer tasks, until they fit."""
    one_task, shown = len(analyses) == 1, []
    for analysis in analyses[: MOST_LINES // 2]:
        boards = leaderboard.boards(analysis)
        shows_all = one_task and len(analysis.task.groups) <= FEW_ROWS
        shown += [(analysis, board) for board in (boards if shows_all else [leaderboard.main_board(analysis, boards)])]
    most = min(max(len(board.rows) for _, board in shown), MOST_LINES)
    while True:
        screen = _boards(console, shown, most)
        if left := [each.task.name for each in analyses[len(shown) :]]:
            screen.say(f"Not shown: {listed(left, most=4)}.", "dim")
        if len(screen.lines) > room and most > (FEW_ROWS if one_task else LEAST_ROWS):
            most -= 1
        elif len(screen.lines) > room and len(shown) > 1 and not one_task:
            shown.pop()
        else:
            return screen.lines


def _boards(console: Console, shown: Shown, most: int) -> Screen:
    """The first `most` rows of each board as one table, whose header comes again only where it changes."""
    screen, last_header = Screen(console), None
    cut = [board.rows if len(board.rows) == most + 1 else board.rows[:most] for _, board in shown]
    every = [row for rows in cut for row in rows]
    blocks = [_block(analysis, rows, every) for (analysis, _), rows in zip(shown, cut, strict=True)]
    screen.say()
    for (analysis, board), (header, *rows) in zip(shown, blocks, strict=True):
        widths = _widths([row for block in blocks if len(block[0]) == len(header) for row in block], screen.width)
        title = one_line(", ".join(filter(None, [analysis.task.name, board.title])))
        if len(shown) == 1 and cell_len(title) <= widths[0]:
            header[0], title = title, ""
        if header != last_header:
            screen.lines.append(_line(last_header := header, widths, "dim"))
        if title:
            screen.verbatim(fit(title, screen.width).rstrip(), "bold")
        screen.lines += [_line(row, widths) for row in rows]
        if len(board.rows) > len(rows):
            screen.say(f"… and {len(board.rows) - len(rows):,} more", "dim", " ")
    screen.say(_legend(shown, every), "dim")
    return screen


def _block(analysis: Analysis, rows: list[ResultRow], every: list[ResultRow]) -> list[list[str]]:
    """A header and its rows. A column that any of the boards' rows needs is in all, so that they line up."""
    values = [_values(analysis, row) for row in rows]
    needed = {"shared": leaderboard.has_shared_scores(every), "lead": any(row["lead"] for row in every)}
    needed["yours"] = needed["your PFR"] = bool(analysis.task.own_parsers)
    header = [title for title in values[0] if needed.get(title, True)]
    return [header, *([row[title] for title in header] for row in values)]


def _values(analysis: Analysis, row: ResultRow) -> dict[str, str]:
    """One row's texts, by the titles of their columns."""
    task, group = analysis.task, row["group"]
    own = analysis.scores[group].get(task.own_parsers[0], {}) if task.own_parsers else {}
    name, pfr = f" {one_line(row['name'])}", percent(row["pfr"]) + ("†" if _lost_to_truncation(analysis, row) else " ")
    if not task.graded:
        own_pfr = percent(own.get("pfr", nan))
        return {"": name, "n": f"{row['n']:,}", "PFR ": pfr, "your PFR": own_pfr, "commonest label": _commonest(group)}
    return {
        "": name,
        "shared": "" if row["shared_score"] is None else decimal(row["shared_score"]),
        "yours": decimal(own.get(task.primary_metric, nan)),
        names.metric_name(analysis).replace("accuracy", "acc."): decimal(row["score"]),
        "95% CI": _between(row["score_low"], row["score_high"]),
        "PFR ": pfr,
        "range": _between(*row["range"]),
        "lead": row["lead"],
    }


def _between(low: float, high: float) -> str:
    """Without leading zeros, which leaves more room for names."""
    return leaderboard.between(low, high).replace("0.", ".").replace("1.000", "1.00")


def _commonest(group: Group) -> str:
    """The label that the reference gives most often, and its share of the replies."""
    counts: Counter[str] = Counter()
    for outcome, count in zip(group.outcomes, group.sample.counts.tolist(), strict=True):
        if not isinstance(outcome.reference, int):
            counts[answer_name(outcome.reference)] += count
    for label, count in counts.most_common(1):
        return f"{fit(one_line(label), SHORTEST_NAME).rstrip()} ({percent(count / len(group.sample))})"
    return BLANK


def _lost_to_truncation(analysis: Analysis, row: ResultRow) -> bool:
    return bool(row["pfr"] and analysis.scores[row["group"]]["default"]["pfr_truncated"])


def _widths(rows: list[list[str]], room: int) -> list[int]:
    """The names take what the numbers leave. Where that would cut two names to the same text, the last columns go."""
    longest, *others = (max(map(cell_len, column)) for column in zip(*rows, strict=True))
    distinct = {row[0] for row in rows}
    while True:
        width = min(longest, room - sum(others) - 2 * len(others))
        is_legible = width >= min(longest, SHORTEST_NAME) and len({fit(n, width) for n in distinct}) == len(distinct)
        if is_legible or len(others) <= 2:
            return [width, *others]
        others.pop()


def _line(row: list[str], widths: list[int], style: str = "") -> Text:
    line = Text(fit(row[0], widths[0]), style)
    for text, width in zip(row[1:], widths[1:], strict=False):
        line.append(f"  {fit(text, width, right=True)}", _LEAD_STYLES.get(text))
    line.rstrip()
    return line


def _legend(shown: Shown, rows: list[ResultRow]) -> str:
    analyses = list(dict.fromkeys(analysis for analysis, _ in shown))
    references = {names.reference_name(analysis) for analysis in analyses}
    own = sorted({parser for analysis in analyses for parser in leaderboard.own_parsers(analysis)[:1]})
    truncated = any(_lost_to_truncation(each, row) for each in analyses for row in rows if row["group"] in each.scores)
    is_partial = sum(len(board.rows) for _, board in shown) < sum(len(each.task.groups) for each in analyses)
    reference = references.pop() if len(references) == 1 else "each task's reference, which --full names"
    sentences = [
        f"Yours: by your parser, {listed(own)}. The rest: by {reference}." if own else f"By {reference}.",
        f"PFR: replies with no label{' († some were truncated)' if truncated else ''}.",
        leaderboard.explain_columns(rows) if any(each.task.graded for each in analyses) else "",
        "--full has the other conditions." if is_partial else "",
    ]
    return " ".join(filter(None, sentences))
