"""The cells of a CSV file or a worksheet as people lay them out: a title, the header, units, the data and totals."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from labelparse.replies.columns.roles import KNOWN
from labelparse.replies.formats.scan import Scan
from labelparse.replies.values import Numbered, as_text, column_key, shown

TOP_ROWS = 40
"""How far down the header may be."""
FENCE = "```"
"""Markdown's code fence, which surrounds a table that was copied from a chat."""

_Rows = Iterator[tuple[int, list[Any]]]
_TOTALS = {"total", "totals", "grand total", "subtotal"}
_SUMMARIES = _TOTALS | {"sum", "mean", "average"}
_MARKDOWN_RULE = re.compile(r":-+:?|-+:|-{3,}")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*")
_AS_PUNCTUATION = str.maketrans("01", "-_")


class Header(NamedTuple):
    """A row that may be the header. Compared field by field, the greatest is the likeliest."""

    expected: bool
    """It has one of the expected column names."""
    fits: bool
    """Most of the rows below it are as long as it is."""
    known: int
    """How many of its cells are usual column names."""
    wide: bool
    """It names more than one column."""
    all_fit: bool
    """Distinguishes a table of one column from one whose replies would be split at their commas."""
    height: int
    """Minus the number of rows above it, so that the first of equals wins."""


def find_header(rows: Sequence[Sequence[Any]], expect: Collection[str]) -> Header | None:
    """The likeliest header among a table's first rows, which may begin with a title or export details."""
    wanted = set(map(column_key, expect))
    filled = [(place, cells) for place, cells in enumerate(rows) if not _is_blank(cells)]
    headers = []
    known_above: dict[int, int] = {}  # By length, of the first row that is as full as a header. A title has gaps.
    for start, (place, cells) in enumerate(filled):
        texts = list(map(as_text, cells))
        keys = {column_key(text) for text in texts if len(text) < 200} - {""}
        known = len(keys & (KNOWN | wanted))
        if len(cells) in known_above and (known < known_above[len(cells)] or any(map(_NUMBER.fullmatch, texts))):
            continue  # It is a row of data, even if its label is `response`.
        if len(cells) > 1 and all(texts[1:]):
            known_above.setdefault(len(cells), known)
        below = [len(other) == len(cells) for _, other in filled[start + 1 : start + 6]]
        fits = 2 * sum(below) >= len(below) and (bool(below) or not start)
        headers.append(Header(bool(keys & wanted), fits, known, len(keys) > 1, all(below), -place))
    return max(headers, default=None)


def grid_rows(grid: Iterator[list[Any]], found: Header, scan: Scan) -> Numbered:
    """The rows of data below the header that `find_header` found."""
    *above, header = islice(grid, 1 - found.height)
    names = _distinct(as_text(cell).strip() for cell in header)
    wanted = set(map(column_key, scan.expect))
    reply_columns = [place for place, name in enumerate(names) if column_key(name) in wanted]
    rows = _filled_rows(enumerate(grid, len(above) + 2), header, scan)
    if any(as_text(cells[0]).startswith(FENCE) for cells in above if cells):
        rows = (row for row in rows if row[1] != [FENCE])
    if len(names) > 1:
        rows = _without_totals(_without_units(rows, header, reply_columns, scan), reply_columns, scan)
    for number, cells in scan.shard.take(rows):
        if len(cells) != len(names) and not _is_blank(cells[len(names) :] or header[len(cells) :]):
            raise ValueError(
                f"{scan.name}, row {number}, at {shown(cells[0])}: the header has {len(names)} cells and this row"
                f" {len(cells)}; a cell that holds the separator or a line break must be in quotes"
                + ("" if found.expected else f", and the header must be within the first {TOP_ROWS} rows")
            )
        yield number, dict(zip(names, cells))  # noqa: B905 (blank cells at the end need not match)


def _filled_rows(rows: _Rows, header: list[Any], scan: Scan) -> _Rows:
    """Leave out empty rows and repeats of the header. Empty cells between two rows may be a reply, so they count."""
    wide, empty = len(header) > 1, 0
    for row in rows:
        cells = row[1]
        if _is_blank(cells) and (wide or cells != [""]):  # In a table of one column, "" is an empty reply.
            empty += len(cells) > 1
        elif wide and cells == header:
            scan.skipped["a repeated header"] += 1
        else:
            if empty:
                scan.skipped["an empty row"] += empty
                empty = 0
            yield row


def _without_units(rows: _Rows, header: list[Any], reply_columns: Sequence[int], scan: Scan) -> _Rows:
    """Leave out the first row if it is a Markdown table's rule, or has no reply and only units above numbers."""
    top = list(islice(rows, 2))
    if len(top) == 2:
        (_, first), (_, second) = top
        columns = [[as_text(cell).strip() for cell in column] for column in zip(header, first, second, strict=False)]
        is_rule = all(_MARKDOWN_RULE.fullmatch(text) for name, text, _ in columns if name or text)
        are_units = all(
            _NUMBER.fullmatch(below) and not any(map(str.isdigit, text)) for _, text, below in columns if text
        )
        if is_rule or (are_units and _has_no_reply(first, reply_columns)):
            scan.skipped["units or a rule below the header"] += 1
            del top[0]
    return chain(top, rows)


def _without_totals(rows: _Rows, reply_columns: Sequence[int], scan: Scan) -> _Rows:
    """Leave out totals: a word such as `Total` and nothing but numbers.

    A task may be called `sum`, so such a row must close the table and be its word's only row. Higher up, it must say
    `Total` and have no reply. A row whose reply is a label, or may be one as `Average` may, is always kept.
    """
    labels = {label.lower() for label in scan.labels}
    seen: set[str] = set()
    closing: list[tuple[int, list[Any]]] = []
    for row in rows:
        cells = row[1]
        if (word := str(cells[0]).strip(" :*").lower()) in _SUMMARIES:
            rest = "".join(map(as_text, cells[1:]))
            replies = {word, *(as_text(cells[place]).strip().lower() for place in reply_columns if place < len(cells))}
            is_reply = replies & labels if labels else 0 in reply_columns and word not in _TOTALS
            is_summary = rest and not any(map(str.isalpha, rest)) and word not in seen and not is_reply
            if is_summary and word in _TOTALS and _has_no_reply(cells, reply_columns):
                scan.skipped["a total"] += 1
                continue
            seen.add(word)
            if is_summary and (word in _TOTALS or "" in cells):
                closing.append(row)
                continue
        if closing:  # A row of data follows them, so they are data after all.
            yield from closing
            closing.clear()
        yield row
    if closing:
        scan.skipped["a total"] += len(closing)


def _distinct(names: Iterable[str]) -> list[str]:
    """A name for every column. A repeated name gets punctuation, which `column_key` ignores, so neither is picked."""
    distinct: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for name in names:
        marked = name
        while marked in distinct:
            repeats[name] += 1
            # Counted in binary, since a spreadsheet may save thousands of columns without a name.
            marked = name + f"{repeats[name]:b}".translate(_AS_PUNCTUATION)
        distinct[marked] = None
    return list(distinct)


def _is_blank(cells: Sequence[Any]) -> bool:
    for cell in cells:  # noqa: SIM110 (runs for every row, and `all` takes four times as long)
        if not isinstance(cell, str) or cell.strip():
            return False
    return True


def _has_no_reply(cells: list[Any], reply_columns: Sequence[int]) -> bool:
    return bool(reply_columns) and _is_blank([cells[place] for place in reply_columns if place < len(cells)])
