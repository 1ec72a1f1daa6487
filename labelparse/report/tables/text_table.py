"""Rows of results as titled columns of text, which each output then lays out in its own way."""

from collections.abc import Callable, Sequence
from itertools import takewhile
from math import isnan
from typing import Any, NamedTuple

from labelparse._util.formatting import BLANK


class Column(NamedTuple):
    field: str
    title: str
    number: Callable[[Any], str] | None = None
    """How a number is written. None for text."""

    def text(self, row: dict[str, Any]) -> str:
        value = row[self.field]
        if self.number:
            return with_interval(row, self.field, self.number)
        if isinstance(value, bool):
            return "yes" if value else "no"
        return "" if value is None else str(value)


class TextTable(NamedTuple):
    title: str
    caption: str
    header: list[str]
    numeric: list[bool]
    rows: list[list[str]]
    fields: Sequence[str]
    source: Sequence[dict[str, Any]]
    """The rows behind the text, with `fields` naming each column's value in them. The page links them to replies."""


def with_interval(row: dict[str, Any], field: str, number: Callable[[Any], str]) -> str:
    """A number, followed by its interval if the row has one."""
    value, low, high = row[field], row.get(f"{field}_low"), row.get(f"{field}_high")
    if value is None:
        return BLANK
    if low is None or isnan(low) or low == high == value:
        return number(value)
    return f"{number(value)} [{number(low)}, {number(high)}]"


def format_table(title: str, caption: str, rows: list[dict[str, Any]], *columns: Column) -> list[TextTable]:
    """A table without the columns that hold nothing, or no table where there are no rows."""
    texts = {column: [column.text(row) for row in rows] for column in columns}
    kept = [column for column in columns if set(texts[column]) - {"", BLANK}]
    if not kept:
        return []
    header, numeric = [column.title for column in kept], [column.number is not None for column in kept]
    lines = [list(row) for row in zip(*(texts[column] for column in kept), strict=True)]
    return [TextTable(title, caption, header, numeric, lines, [column.field for column in kept], rows)]


def is_grouped(table: TextTable) -> bool:
    """Whether the first column repeats its names, so that printing each once, as a heading, leaves more room."""
    names = {row[0] for row in table.rows}
    return table.header[0] in ("Model", "Condition") and len(table.header) > 2 and 2 * len(names) <= len(table.rows)


def by_heading(rows: list[list[str]], grouped: bool) -> dict[str, list[list[str]]]:
    """The rows under the text in their first column, or all under "" if they are not grouped."""
    sections: dict[str, list[list[str]]] = {}
    for row in rows:
        sections.setdefault(row[0] if grouped else "", []).append(row)
    return sections


def split_columns(table: TextTable, widths: dict[int, float], room: float) -> list[list[int]]:
    """The columns in `widths`, in as few parts as fit the room. Each part repeats the texts that begin a row."""
    first, *others = widths
    names = [first, *takewhile(lambda place: not table.numeric[place] and not table.numeric[first], others[:2])]
    while len(names) > 1 and sum(widths[place] for place in names) > 0.7 * room:
        names.pop()
    parts = [names[:]]
    for place in others[len(names) - 1 :]:
        if parts[-1] != names and sum(widths[each] for each in (*parts[-1], place)) > room:
            parts.append(names[:])
        parts[-1].append(place)
    return parts
