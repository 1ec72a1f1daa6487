"""CSV with any separator."""

import csv
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import IO

from labelparse.replies.formats.grids import TOP_ROWS, Header, find_header, grid_rows
from labelparse.replies.formats.scan import Scan
from labelparse.replies.formats.text import text_lines
from labelparse.replies.values import Numbered

_SEPARATORS = ",\t;|"
_LONGEST_CELL = 50_000_000


def find_separator(lines: Sequence[str], expect: Collection[str]) -> tuple[str, Header, list[str]] | None:
    """The separator under which a text's first lines have the likeliest header, with that header and its cells.

    `csv.Sniffer` counts characters, so the commas in replies mislead it, and so does a title.
    """
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    splits = {separator: _top_rows(lines, separator) for separator in _SEPARATORS}
    # Under the wrong separator, a line within a quoted cell looks like a row, and may even say `Response`.
    within_cells = {line for rows in splits.values() for span, _ in rows for line in span[1:]}
    found = []
    for separator, rows in splits.items():
        if header := find_header([[] if span[0] in within_cells else cells for span, cells in rows], expect):
            found.append((separator, header, rows[-header.height][1]))
    return max(found, key=lambda each: each[1], default=None)


def delimited_rows(file: IO[bytes], scan: Scan) -> Numbered:
    """The rows of a CSV or TSV file. Every cell stays the text that it was written as."""
    lines = text_lines(file, scan, newline="")
    top = list(islice(lines, 5 * TOP_ROWS))
    if not (found := find_separator(top, scan.expect)):
        return
    separator, header, names = found
    tabs = len(names) - 1 if separator == "\t" else 0
    reader = csv.reader(
        chain(top, lines),
        delimiter=separator,
        skipinitialspace=_is_spaced(top, separator, header),
        strict=True,
        quoting=csv.QUOTE_NONE if tabs and _is_unquoted(top[-header.height :], tabs) else csv.QUOTE_MINIMAL,
    )
    try:
        yield from grid_rows(_refuse_joined(reader, tabs) if tabs else reader, header, scan)
    except csv.Error as error:
        raise ValueError(
            f"{scan.name}, line {reader.line_num}: {error}; a cell that starts with a quote must end with one,"
            " and quotes within it are doubled"
        ) from None


def _top_rows(lines: Sequence[str], separator: str) -> list[tuple[range, list[str]]]:
    """The first rows, each with the numbers of the lines that it spans."""
    reader, rows, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), [], 0
    with suppress(csv.Error):
        for cells in islice(reader, TOP_ROWS):
            rows.append((range(start, reader.line_num), cells))
            start = reader.line_num
    return rows


def _is_spaced(lines: Sequence[str], separator: str, header: Header) -> bool:
    """Whether the header has a space after every separator. If not, a reply's leading space is its own."""
    with suppress(csv.Error):
        names = next(islice(csv.reader(lines, delimiter=separator), -header.height, None), [])
        return len(names) > 1 and all(name.startswith(" ") for name in names[1:])
    return False


def _is_unquoted(lines: Sequence[str], tabs: int) -> bool:
    """Whether a TSV file was written without quoting: each line is a whole row, and its quotes do not pair up."""
    if any(line.count("\t") != tabs for line in lines if line.strip("\r\n")):
        return False
    try:
        list(_refuse_joined(csv.reader(lines, delimiter="\t", strict=True), tabs))
    except csv.Error:
        return True
    return False


def _refuse_joined(rows: Iterable[list[str]], tabs: int) -> Iterator[list[str]]:
    """Refuse a quoted cell that has swallowed whole rows of a TSV file, as two stray quotes make it do."""
    for cells in rows:
        if (joined := "\t".join(cells)).count("\t") > tabs:
            lines = joined.split("\n")
            if len(lines) > 1 + (tabs == 1) and all(line.count("\t") == tabs for line in lines):
                raise csv.Error("stray quotes join several rows into one")
        yield cells
