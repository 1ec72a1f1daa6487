"""Rows and columns as people lay them out: the header among titles, and the data among units and totals."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain, islice, repeat, starmap
from operator import itemgetter
from typing import Any, NamedTuple

from labelparse.replies.columns.roles import KNOWN
from labelparse.replies.formats.scan import Scan
from labelparse.replies.values import Numbered, as_text, column_key, shown

TOP_ROWS = 40
"""How far down the header may stand."""
FENCE = "```"
"""What a table that was copied from a chat stands between."""

_BLOCK = 200
_Row = tuple[int, list[Any]]
_TOTALS = {"total", "totals", "grand total", "subtotal"}
_SUMMARIES = _TOTALS | {"sum", "mean", "average"}
_DOUBTFUL = re.compile(rf"(?i)\0[\s:*]*+(?:{'|'.join(_SUMMARIES)}|`+)?[\s:*]*+\0")
_MARKDOWN_RULE = re.compile(r":-+:?|-+:|-{3,}")
_NUMBER = re.compile(r"[+-]?\d[\d.,]*")
_AS_MARKS = str.maketrans("01", "-_")


class Header(NamedTuple):
    """A row that may be the header. Compared field by field, the greatest is the likeliest."""

    expected: bool
    fits: bool
    """Most of the rows below it are as long as it is."""
    known: int
    """How many of its cells are usual column names."""
    wide: bool
    all_fit: bool
    """Tells a table of one column from one whose replies would be split at their commas."""
    height: int
    """Minus its place, so that the first of equals wins."""


def find_header(rows: Sequence[Sequence[Any]], expect: Collection[str]) -> Header | None:
    """The likeliest header among a table's first rows, which may begin with a title or export details."""
    wanted = set(map(column_key, expect))
    filled = [(place, cells) for place, cells in enumerate(rows) if not _is_blank(cells)]
    headers = []
    for start, (place, cells) in enumerate(filled):
        keys = {column_key(text) for text in map(as_text, cells) if len(text) < 200} - {""}
        below = [len(other) == len(cells) for _, other in filled[start + 1 : start + 6]]
        fits = 2 * sum(below) >= len(below) and (bool(below) or not start)
        headers.append(
            Header(bool(keys & wanted), fits, len(keys & (KNOWN | wanted)), len(keys) > 1, all(below), -place)
        )
    return max(headers, default=None)


def grid_rows(grid: Iterator[list[Any]], found: Header, scan: Scan) -> Numbered:
    """The rows of data below the header that `find_header` found."""
    *above, header = islice(grid, 1 - found.height)
    names = _distinct(as_text(cell).strip() for cell in header)
    wanted = set(map(column_key, scan.expect))
    main = [place for place, each in enumerate(names) if column_key(each) in wanted]
    fenced = any(as_text(cell).startswith(FENCE) for cells in above for cell in cells[:1])

    def named(numbers: Sequence[int], rows: Sequence[list[Any]]) -> Numbered:
        for number, cells in zip(numbers, rows, strict=True) if set(map(len, rows)) != {len(names)} else ():
            if len(cells) != len(names) and not _is_blank(cells[len(names) :] or header[len(cells) :]):
                raise ValueError(
                    f"{scan.name}, row {number}, at {shown(cells[0])}: the header has {len(names)} cells and this row"
                    f" {len(cells)}; a cell that holds the separator or a line break must be in quotes"
                    + ("" if found.expected else f", and the header must be within the first {TOP_ROWS} rows")
                )
        return zip(numbers, map(dict, map(zip, repeat(names), rows)), strict=True)

    blocks = _Sieve(header, main, fenced, scan).blocks(grid, len(above) + 2)
    return chain.from_iterable(starmap(named, scan.shard.take(blocks, 1)))


class _Sieve:
    """Leaves out the rows that hold no data, and counts them."""

    def __init__(self, header: list[Any], main: Sequence[int], fenced: bool, scan: Scan) -> None:
        self._header, self._main, self._fenced, self._passed_over = header, main, fenced, scan.passed_over
        self._labels = {label.lower() for label in scan.labels}
        self._empty = 0
        self._held: list[_Row] = []
        """Summaries, which are data after all if a row of data follows them."""
        self._seen: set[str] = set()

    def blocks(self, grid: Iterator[list[Any]], start: int) -> Iterator[tuple[Sequence[int], Sequence[list[Any]]]]:
        """The numbers and cells of the rows of data."""
        is_first, wide = True, len(self._header) > 1
        while rows := list(islice(grid, _BLOCK)):
            numbers, start = range(start, start + len(rows)), start + len(rows)
            if not (is_first or self._empty or self._held) and self._is_plain(rows):
                yield numbers, rows
                continue
            kept = list(self._with_data(zip(numbers, rows, strict=True)))
            if is_first and wide and len(kept) > 1 and _is_legend(self._header, kept[0][1], kept[1][1], self._main):
                self._passed_over["units or a rule below the header"] += 1
                del kept[0]
            is_first = False
            kept = list(self._without_summaries(kept)) if wide else kept
            yield [number for number, _ in kept], [cells for _, cells in kept]
        if self._held:
            self._passed_over["a total"] += len(self._held)

    def _is_plain(self, rows: list[list[Any]]) -> bool:
        """Whether every row surely holds data, which spares most blocks the checks row by row."""
        if not all(rows) or self._header in rows:
            return False
        return not _DOUBTFUL.search("\0" + "\0".join(map(str, map(itemgetter(0), rows))) + "\0")

    def _with_data(self, rows: Iterable[_Row]) -> Iterator[_Row]:
        """Leave out empty rows and the header's repeats. Empty cells between two rows may be a reply, so they count."""
        wide = len(self._header) > 1
        for number, cells in rows:
            if _is_blank(cells) and (wide or cells != [""]):  # In a table of one column, "" is an empty reply.
                self._empty += len(cells) > 1
            elif wide and cells == self._header:
                self._passed_over["a repeated header"] += 1
            elif not self._fenced or cells != [FENCE]:
                if self._empty:
                    self._passed_over["an empty row"] += self._empty
                self._empty = 0
                yield number, cells

    def _without_summaries(self, rows: Iterable[_Row]) -> Iterator[_Row]:
        """Leave out totals: a word such as `Total` and nothing but numbers.

        A task may be called `sum`, so such a row must close the table and be its word's only row. Higher up, it must
        say `Total` and have no reply. A row whose reply is a label, or may be one as `Average` may, is always kept.
        """
        for number, cells in rows:
            if (word := as_text(cells[0])[:20].strip(" :*").lower()) in _SUMMARIES:
                rest = "".join(map(as_text, cells[1:]))
                replies = {word, *(as_text(cells[place]).strip().lower() for place in self._main if place < len(cells))}
                is_reply = replies & self._labels if self._labels else 0 in self._main and word not in _TOTALS
                is_summary = rest and not any(map(str.isalpha, rest)) and word not in self._seen and not is_reply
                if is_summary and word in _TOTALS and _lacks(cells, self._main):
                    self._passed_over["a total"] += 1
                    continue
                self._seen.add(word)
                if is_summary and (word in _TOTALS or "" in cells):
                    self._held.append((number, cells))
                    continue
            yield from (*self._held, (number, cells))
            self._held.clear()


def _distinct(names: Iterable[str]) -> list[str]:
    """Names for every column. The marks on a repeated name leave its `column_key`, so neither is chosen unasked."""
    distinct: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for name in names:
        marked = name
        while marked in distinct:
            repeats[name] += 1
            # Counted in binary, since a spreadsheet may save thousands of columns without a name.
            marked = name + f"{repeats[name]:b}".translate(_AS_MARKS)
        distinct[marked] = None
    return list(distinct)


def _is_blank(cells: Sequence[Any]) -> bool:
    return cells.count("") == len(cells) or all(isinstance(cell, str) and not cell.strip() for cell in cells)


def _lacks(cells: list[Any], main: Sequence[int]) -> bool:
    """Whether a row has nothing in the `main` columns, those that the table is read for."""
    return bool(main) and _is_blank([cells[place] for place in main if place < len(cells)])


def _is_legend(header: list[Any], cells: list[Any], below: list[Any], main: Sequence[int]) -> bool:
    """Whether the row under the header is a Markdown table's rule, or nothing but units above numbers."""
    columns = [[as_text(cell).strip() for cell in column] for column in zip(header, cells, below, strict=False)]
    if all(_MARKDOWN_RULE.fullmatch(text) for name, text, _ in columns if name or text):
        return True
    return _lacks(cells, main) and all(
        _NUMBER.fullmatch(under) and not any(map(str.isdigit, text)) for _, text, under in columns if text
    )
