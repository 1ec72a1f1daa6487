"""The report as Markdown or LaTeX."""

import re
from collections.abc import Iterator

from labelparse.analysis.analyse import Analysis
from labelparse.report.designs.printed import design_tables
from labelparse.report.printed import overview, printed
from labelparse.report.setting import Printed
from labelparse.report.wording import one_line, percent

_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$#!@]|:(?=\S)|(?<=www)\.|^[-+]|(?<=\d)[.)](?= )")
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[]*"}  # After \\ or \item, these would be arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    | {"⊥": r"$\bot$", "×": r"$\times$", "–": r"\textendash{}"}
)


def _tables(analysis: Analysis, table: str | None) -> list[Printed]:
    if table:
        return printed(analysis, table)
    return [*design_tables(analysis), *overview(analysis), printed(analysis, "scores")[0]]


def _provenance(analysis: Analysis, quote: str = "") -> str:
    task = analysis.task
    return (
        f"{percent(task.read)} of the reference was read. Signature: {quote}{task.cells[0].signature('default')}{quote}"
    )


def _markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def markdown(analyses: list[Analysis], sentences: list[str], table: str | None) -> Iterator[str]:
    if sentences:
        yield from ("## Findings", "", *(f"- {_markdown(sentence)}" for sentence in sentences), "")
    for analysis in analyses:
        yield from (f"## {_markdown(analysis.task.name or 'Results')}", "", _provenance(analysis, "`"), "")
        for each in _tables(analysis, table):
            yield from (f"### {each.title}", "", _markdown(each.caption), "")
            yield f"| {' | '.join(map(_markdown, each.header))} |"
            yield f"| {' | '.join('---:' if numeric else '---' for numeric in each.numeric)} |"
            for row in each.rows:
                cells = (text if numeric else _markdown(text) for text, numeric in zip(row, each.numeric, strict=True))
                yield f"| {' | '.join(cells)} |"
            yield ""


def _latex(text: str, numeric: bool = False) -> str:
    escaped = one_line(text).translate(_LATEX)
    return escaped.replace("-", "$-$") if numeric else re.sub("-(?=-)", "-{}", escaped)


def latex(analyses: list[Analysis], sentences: list[str], table: str | None) -> Iterator[str]:
    yield r"% Needs \usepackage{booktabs,longtable}. Names outside the Latin alphabet need XeLaTeX or LuaLaTeX."
    yield from (f"% {one_line(sentence)}" for sentence in sentences)
    for analysis in analyses:
        for each in _tables(analysis, table):
            title = f"{each.title}, {analysis.task.name}" if analysis.task.name else each.title
            # A signature is one long word, which may break after each of its parts.
            provenance = re.sub(r"(\\textbar\{\}|[,+])(?=\S)", r"\1\\allowbreak{}", _latex(_provenance(analysis)))
            header = rf"\toprule {' & '.join(map(_latex, each.header))} \\ \midrule"
            yield from ("", r"\begingroup\scriptsize\setlength{\tabcolsep}{3pt}")
            yield rf"\begin{{longtable}}{{{''.join('r' if numeric else 'l' for numeric in each.numeric)}}}"
            yield rf"\caption{{{_latex(title)}. {_latex(each.caption)} {provenance}}} \\"
            yield from (rf"{header} \endfirsthead", rf"{header} \endhead")
            yield from (rf"{' & '.join(map(_latex, row, each.numeric))} \\" for row in each.rows)
            yield from (r"\bottomrule", r"\end{longtable}", r"\endgroup")
