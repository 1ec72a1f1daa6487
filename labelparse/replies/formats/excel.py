"""Excel workbooks.

calamine reads them, since it is many times as fast as openpyxl and also reads `.xls`. But it holds every empty cell
between a sheet's corners, so one stray cell far from the table would take gigabytes. openpyxl streams such workbooks.
"""

import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import IO, Any

from labelparse.replies.formats.grids import TOP_ROWS, Header, find_header, grid_rows
from labelparse.replies.formats.scan import Scan
from labelparse.replies.values import Numbered

_Grid = Iterator[list[Any]]
_SPARSE_CELLS = 2_000_000
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d')
_LAST_ROW = re.compile(rb'row [^>]*?r="(\d+)"')
_MERGED = re.compile(rb'mergeCell ref="[A-Z]+(\d+):[A-Z]+(?!\1")')


def sheet_names(file: IO[bytes], scan: Scan) -> list[str]:
    """The worksheets that have an expected column, or else those whose header is like the likeliest."""
    headers = {title: header for title, header, _ in _sheets(file, scan)}
    if not (best := max(headers.values(), default=None)):
        return []
    return [title for title, header in headers.items() if (header.expected, header.wide) == (best.expected, best.wide)]


def spreadsheet_rows(file: IO[bytes], scan: Scan) -> Numbered:
    """The rows of one worksheet."""
    for _, header, grid in _sheets(file, scan):
        yield from grid_rows(grid, header, scan)


def _sheets(file: IO[bytes], scan: Scan) -> Iterator[tuple[str, Header, _Grid]]:
    read = _openpyxl_grids if _is_sparse(file, scan.name) else _calamine_grids
    for title, grid in read(file, scan):
        top = list(islice(grid, TOP_ROWS))
        if header := find_header(top, scan.expect):
            yield title, header, chain(top, grid)


def _calamine_grids(file: IO[bytes], scan: Scan) -> Iterator[tuple[str, _Grid]]:
    from python_calamine import CalamineWorkbook, CellError

    def plain(cell: Any) -> Any:
        if isinstance(cell, CellError):
            return cell.value
        return int(cell) if type(cell) is float and cell.is_integer() else cell  # A spreadsheet keeps 1 as 1.0.

    with _faults_named(scan.name):
        book = CalamineWorkbook.from_filelike(file)
        for title in scan.table or book.sheet_names:
            sheet: Any = book.get_sheet_by_name(title, load_merged_cells=True)
            if sheet.height:
                grid = (list(map(plain, cells)) for cells in sheet.iter_rows(preserve_errors=True))
                yield title, _unmerged(grid, sheet.merged_cell_ranges or (), sheet.start[1])


def _is_sparse(file: IO[bytes], name: str) -> bool:
    """Whether a sheet has far more cells between its corners than its XML has bytes."""
    sparse = False
    with suppress(zipfile.BadZipFile, zlib.error, RuntimeError), zipfile.ZipFile(file) as book:
        for xml in (book.read(part) for part in book.namelist() if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part)):
            last_row = _LAST_ROW.match(xml, max(xml.rfind(b"<row "), xml.rfind(b":row ")) + 1)
            far = max(set(_FAR_COLUMN.findall(xml)), key=lambda letters: (len(letters), letters), default=b"Z")
            width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(far)))
            if last_row and int(last_row[1]) * width > max(_SPARSE_CELLS, len(xml)):
                sparse = True
                if _MERGED.search(xml):  # openpyxl does not stream merged cells.
                    raise ValueError(
                        f"{name} has a stray cell far from its table, near row {int(last_row[1])}; delete it"
                    )
    file.seek(0)
    return sparse


def _openpyxl_grids(file: IO[bytes], scan: Scan) -> Iterator[tuple[str, _Grid]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    def plain(cell: Any) -> Any:
        return "" if cell is None else unescape(cell) if isinstance(cell, str) else cell

    def grid(sheet: Any) -> _Grid:
        with _faults_named(scan.name):
            sheet.reset_dimensions()
            rows = (list(map(plain, cells)) for cells in sheet.iter_rows(values_only=True))
            top = list(islice(rows, TOP_ROWS))
            width = max(map(len, top), default=0)
            yield from (cells and cells + [""] * (width - len(cells)) for cells in chain(top, rows))

    with _faults_named(scan.name):
        sheets = load_workbook(file, read_only=True, data_only=True).worksheets
    return ((sheet.title, grid(sheet)) for sheet in sheets if scan.table in ((), (sheet.title,)))


@contextmanager
def _faults_named(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # openpyxl has no error of its own: it lets through whatever its XML parser meets.
        raise ValueError(f"{name} is not a readable spreadsheet: {error}") from None


def _unmerged(grid: Iterable[list[Any]], ranges: Iterable[Any], first_column: int) -> _Grid:
    """A cell that is merged down a column, such as a model's name beside its replies, counts in each of its rows."""
    merged = defaultdict(list)
    for (top, column), (bottom, _) in ranges:
        merged[top].append((column - first_column, bottom))
    running: list[tuple[int, int, Any]] = []
    for place, cells in enumerate(grid):
        running = [each for each in running if each[1] >= place]
        for column, _, value in running:
            cells[column] = value
        running += [(c, bottom, cells[c]) for c, bottom in merged.get(place, ()) if 0 <= c < len(cells)]
        yield cells
