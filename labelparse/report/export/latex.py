"""Tables as LaTeX that fits the page of a plain article."""

import re
from collections.abc import Iterator
from string import Template

from labelparse.report.safe_text import one_line
from labelparse.report.tables.text_table import TextTable, by_heading, is_grouped, split_columns

ESCAPES = (
    {mark: "\\" + mark for mark in "&%$#_{}"}
    | {mark: "{" + mark + "}" for mark in "[]*"}  # After \\ or \item, these would be arguments.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "`": r"\textasciigrave{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\texttt{\char34}"}
    | {"⊥": r"$\bot$", "×": r"$\times$", "–": r"\textendash{}", "≈": r"$\approx$", "·": r"$\cdot$"}
    | {"▲": r"$\uparrow$", "▼": r"$\downarrow$", "△": r"$\bigtriangleup$", "▽": r"$\bigtriangledown$"}
)
# Widths are in ems of \scriptsize, so that they hold at 10, 11 and 12 points.
PAGE, GAP, CHARACTER = 42.0, 0.8, 0.56
LONGEST_TEXT, LONGEST_WORD = 20, 12
"""The characters after which a text wraps, and a word may break."""
LONGEST_PROSE_WORD = 30
"""The same for a word in a caption or paragraph. No English word reaches it, as a break has no hyphen."""

_TABLE = Template(r"""
\begingroup\scriptsize\setlength{\tabcolsep}{3pt}
\begin{longtable}{$columns}
\caption{\raggedright $caption} \\
\toprule $header \midrule \endfirsthead
\toprule $header \midrule \endhead
$body
\bottomrule
\end{longtable}
\endgroup""")
_HEADING = Template(r"\addlinespace \multicolumn{$span}{p{${width}em}}{\raggedright\bfseries $text} \\*")
_PIECE = re.compile(r".[^A-Z/_|,+:-]{,9}[/_|,+:-]?")
_TRANSLATION = str.maketrans(ESCAPES)


def longtables(table: TextTable, caption: str) -> Iterator[str]:
    """One longtable, or several where the columns do not fit side by side."""
    header, *rows = (list(map(one_line, row)) for row in (table.header, *table.rows))
    widths = list(map(_width, zip(header, *rows, strict=True), table.numeric))
    grouped = is_grouped(table)
    parts = split_columns(table, {place: widths[place] + GAP for place in range(grouped, len(header))}, PAGE)

    def line(row: list[str], places: list[int]) -> str:
        cells = (_cell(row[place], table.numeric[place], row is header) for place in places)
        return " & ".join(cells) + r" \tabularnewline"

    for places in parts:
        body = []
        for heading, section in by_heading(rows, grouped).items():
            if heading:
                width = f"{sum(widths[place] for place in places):.1f}"
                body.append(_HEADING.substitute(span=len(places), width=width, text=breakable(heading)))
            body += [line(row, places) for row in section]
        yield _TABLE.substitute(
            columns="".join(f"p{{{widths[place]:.1f}em}}" for place in places),
            caption=prose(one_line(caption)) if places is parts[0] else "Further columns of the table above.",
            header=line(header, places),
            body="\n".join(body),
        )


def _width(texts: tuple[str, ...], numeric: bool) -> float:
    """A number has its interval on a second line."""
    title, *cells = texts
    longest_word = min(max(map(_length, title.split()), default=1), LONGEST_WORD)
    if numeric:
        return CHARACTER * max(longest_word + 1, *(len(part) for cell in cells for part in cell.split(" ", 1)))
    return CHARACTER * (min(max(longest_word, *map(_length, cells)), LONGEST_TEXT) + 1)


def _length(text: str) -> float:
    """Capitals are wider than other letters."""
    return len(text) + 0.6 * sum(map(str.isupper, text))


def _cell(text: str, numeric: bool, is_title: bool) -> str:
    side = r"\raggedleft" if numeric else r"\raggedright"
    if numeric and not is_title:
        return f"{side} " + text.translate(_TRANSLATION).replace("-", "$-$").replace(" ", r"\\", 1)
    return f"{side} {breakable(text)}"


def prose(text: str) -> str:
    """Escaped text that has the width of the page."""
    return breakable(text, LONGEST_PROSE_WORD)


def breakable(text: str, longest: int = LONGEST_WORD) -> str:
    """Escaped text in which a long name, such as a model's, may break across lines."""

    def word(found: re.Match[str]) -> str:
        pieces = _PIECE.findall(found[0]) if _length(found[0]) > longest else [found[0]]
        return re.sub("-(?=-)", "-{}", r"\allowbreak{}".join(piece.translate(_TRANSLATION) for piece in pieces))

    return re.sub(r"\S+", word, text)
