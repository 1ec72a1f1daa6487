"""The long reports for a terminal: every model under every parser, or one table."""

from collections.abc import Iterator
from functools import partial

from rich.console import Console
from rich.text import Text

from labelparse._util.formatting import decimal, percent, signed
from labelparse.analysis.analysis import Analysis
from labelparse.analysis.counting.joint_counts import REFERENCE
from labelparse.analysis.group_scores import ResultRow
from labelparse.analysis.groups import Group
from labelparse.report import names
from labelparse.report.export.alias_file import alias_file
from labelparse.report.glossary import TERMS, parser_meanings
from labelparse.report.leaderboard import leaderboard_table
from labelparse.report.prose.findings import against_baseline
from labelparse.report.prose.methods import methods_paragraph
from labelparse.report.prose.summary import Summary
from labelparse.report.tables.catalog import VALIDATION_TABLES, leading_tables, text_tables
from labelparse.report.tables.text_table import TextTable
from labelparse.report.tables.views import by_parser
from labelparse.report.terminal.screen import Screen


def one_table(summary: Summary, table: str, console: Console) -> Text:
    screen = Screen(console)
    for analysis in summary.analyses:
        _task_heading(screen, analysis)
        screen.tables(found := text_tables(analysis, table))
        if not found:
            screen.say(f"The table {table} has no rows for these replies.")
        if table == "off_list":
            _aliases(screen, analysis)
    screen.bullets("Notes", summary.warnings)
    return screen.text


def full_report(summary: Summary, console: Console) -> Text:
    screen = Screen(console)
    screen.bullets("Input", summary.input)
    screen.bullets("Findings", summary.findings)
    screen.bullets("Notes", summary.notes)
    screen.bullets("Parsers", [f"{name}: {text}." for name, text in parser_meanings(*summary.analyses).items()])
    for analysis in summary.analyses:
        _task_heading(screen, analysis)
        screen.tables(leaderboard_table(analysis))
        screen.tables(text_tables(analysis, *leading_tables(analysis), *VALIDATION_TABLES))
        _aliases(screen, analysis)
        screen.tables(list(_by_parser(analysis)))
        screen.bullets("Conditions", [each for groups in analysis.series if (each := _conclusions(analysis, groups))])
        screen.heading("Methods")
        screen.say(methods_paragraph(analysis, signed=False))
        screen.verbatim(f"Signature: {names.default_signature(analysis)}")
    if summary.next_step:
        screen.say()
        screen.say(summary.next_step, prefix="Next: ")
    return screen.text


def _task_heading(screen: Screen, analysis: Analysis) -> None:
    screen.heading(": ".join(filter(None, [analysis.task.name, names.task_size(analysis)])), "bold underline")
    screen.verbatim(f"Signature: {names.default_signature(analysis)}", "dim")


def _aliases(screen: Screen, analysis: Analysis) -> None:
    if text := alias_file(analysis):
        screen.heading("Aliases for a labels file")
        for line in text.rstrip().split("\n"):
            screen.verbatim(line)


def _by_parser(analysis: Analysis) -> Iterator[TextTable]:
    """A table for each statistic, with a column for each parser."""
    task, table, reference = analysis.task, partial(by_parser, analysis), names.reference_name(analysis)
    yield from table("PFR", f"The {TERMS['PFR']}.", lambda row: percent(row["pfr"]))
    if not task.graded:
        caption = f"The share of replies on which a parser and {reference} differ."
        yield from table("Disagreement", caption, lambda row: percent(row["disagreement"]))
        return
    for metric in dict.fromkeys([task.primary_metric, task.metric, *(("f1", "accuracy") if task.multiple else ())]):
        yield from table(names.capital(names.metric_name(analysis, metric)), "", partial(_score, metric))
    title = f"{names.capital(names.bias_name(analysis))} in {names.metric_name(analysis)}"
    caption = f"A parser's score minus that by {reference}. * marks one whose 95% interval excludes 0."
    yield from table(title, caption, partial(_starred, task.bias_column))


def _score(metric: str, row: ResultRow) -> str:
    return decimal(row[metric])


def _starred(field: str, row: ResultRow) -> str:
    return signed(row[field]) + ("*" if row[f"{field}_low"] * row[f"{field}_high"] > 0 else "")


def _conclusions(analysis: Analysis, groups: list[Group]) -> str:
    """How one model's conditions compare with its baseline, and its regime."""
    tests = [analysis.comparisons[group] for group in groups if group in analysis.comparisons]
    sentences = [against_baseline(analysis, tests)] if tests and not analysis.is_worth_study else []
    for regime in (analysis.regimes[group][REFERENCE] for group in groups if group in analysis.regimes):
        sentences.append(f"Regime: {regime.name}. {regime.recommendation}")
    return f"{names.group_name(analysis, groups[0].key, analysis.along)}. {' '.join(sentences)}" if sentences else ""
