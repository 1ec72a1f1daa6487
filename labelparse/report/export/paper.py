"""The report as Markdown or LaTeX, for a paper."""

import re
from collections.abc import Iterator

from labelparse.analysis.analysis import Analysis
from labelparse.report.export.alias_file import alias_file
from labelparse.report.export.latex import longtables, prose
from labelparse.report.leaderboard import leaderboard_table
from labelparse.report.names import provenance
from labelparse.report.prose.methods import methods_paragraph
from labelparse.report.prose.summary import Summary
from labelparse.report.safe_text import one_line
from labelparse.report.tables.catalog import OVERVIEW, VALIDATION_TABLES, leading_tables, text_tables
from labelparse.report.tables.text_table import TextTable

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#!@]|:(?=\S)|(?<=www)\.|^[-+]")
_LIST_NUMBER = re.compile(r"^(\s*\d+)([.)] )")


def as_markdown(summary: Summary, table: str | None) -> str:
    blocks = []
    for title, sentences in _sections(summary, table).items():
        blocks += [f"## {title}", "\n".join(f"- {_markdown(sentence)}" for sentence in sentences)]
    for analysis in summary.analyses:
        blocks += [f"## {_markdown(analysis.task.name or 'Results')}", provenance(analysis, quote="`")]
        for each in _tables(analysis, table):
            blocks += [f"### {each.title}", _markdown(each.caption), "\n".join(_markdown_rows(each))]
        if table in (None, "off_list") and (aliases := alias_file(analysis)):
            code = "\n".join(f"    {one_line(line)}" for line in aliases.rstrip().split("\n"))
            blocks += ["Aliases for a labels file:", code]
        if not table:
            blocks += ["### Methods", _markdown(methods_paragraph(analysis))]
    return "\n\n".join(blocks) + "\n"


def as_latex(summary: Summary, table: str | None) -> str:
    lines = [r"% Needs \usepackage{booktabs,longtable}. Names outside the Latin alphabet need XeLaTeX or LuaLaTeX."]
    lines += [f"% {one_line(each)}" for sentences in _sections(summary, table).values() for each in sentences]
    for analysis in summary.analyses:
        if not table:
            lines += ["", rf"{{\raggedright {prose(methods_paragraph(analysis))}\par}}"]
        for each in _tables(analysis, table):
            title = f"{each.title}, {analysis.task.name}" if analysis.task.name else each.title
            lines += longtables(each, f"{title}. {each.caption} {provenance(analysis)}")
    return "\n".join(lines) + "\n"


def _sections(summary: Summary, table: str | None) -> dict[str, list[str]]:
    sections = {"Input": summary.input, "Findings": [] if table else summary.findings, "Notes": summary.notes}
    return {title: sentences for title, sentences in sections.items() if sentences}


def _tables(analysis: Analysis, table: str | None) -> list[TextTable]:
    if table:
        return text_tables(analysis, table)
    others = text_tables(analysis, *leading_tables(analysis), *VALIDATION_TABLES, OVERVIEW)
    return [*leaderboard_table(analysis), *others, text_tables(analysis, "scores")[0]]


def _markdown(text: str) -> str:
    escaped = _MARKUP.sub(r"\\\g<0>", one_line(text))
    return _LIST_NUMBER.sub(r"\1\\\2", escaped)


def _markdown_rows(table: TextTable) -> Iterator[str]:
    yield f"| {' | '.join(map(_markdown, table.header))} |"
    yield f"| {' | '.join('---:' if numeric else '---' for numeric in table.numeric)} |"
    for row in table.rows:
        texts = (text if numeric else _markdown(text) for text, numeric in zip(row, table.numeric, strict=True))
        yield f"| {' | '.join(texts)} |"
