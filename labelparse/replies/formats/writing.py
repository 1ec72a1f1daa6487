"""Writing rows as a table, a row at a time."""

import csv
import gzip
import io
import json
import pickle
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import date
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from labelparse._util.escaping import escape_formula, printable
from labelparse._util.extras import needs_extra
from labelparse._util.files import StrPath, atomic_write
from labelparse.replies.formats.opening import suffix
from labelparse.replies.formats.table_files import SUFFIXES
from labelparse.replies.values import RawRow, as_text

FORMATS = ("jsonl", "json", "csv", "tsv", "parquet", "xlsx")
_UNWRITABLE = (".xls", ".ods", ".zip", ".sqlite", ".sqlite3", ".db")
_LONGEST_CELL = 32_767
_MOST_ROWS = 1_048_575
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_Grid = Iterable[Iterable[Any]]
_Blocks = Callable[[], Iterable[Iterable[RawRow]]]
_encode = json.JSONEncoder(ensure_ascii=False, default=str).encode


def output_format(path: Path | None, format: str | None, default: str) -> str:
    """The format that was asked for, or else the one that a file's name says, or else the default."""
    ending = suffix(path) if path else ""
    if format is not None and format not in FORMATS:
        raise ValueError(f"--format is one of {', '.join(FORMATS)}, not {format!r}")
    if ending in _UNWRITABLE and (format is None or ending == ".zip"):
        raise ValueError(f"{path}: the formats that can be written are {', '.join(FORMATS)}")
    format = format or SUFFIXES.get(ending, default)
    if path is None and format in ("parquet", "xlsx"):
        raise ValueError(f"{format} needs a file: add --output FILE.{format}")
    return format


def write_rows(
    rows: Iterable[RawRow],
    path: Path | None,
    format: str,
    *,
    inputs: Iterable[StrPath] = (),
    uniform: bool = False,
    live: bool = False,
    marked: bool = False,
) -> None:
    """Write to a file, whole or not at all, or to standard output.

    `uniform` says that the first row has every column, so a table can begin at once. `live` hands on each row as it
    comes. `marked` starts a CSV file with a byte-order mark, without which Excel does not read it as UTF-8.
    """
    with _binary(path, inputs) as file:
        if format in ("jsonl", "json"):
            _write_text(_json_lines(rows, format), file, live)
            return
        with _with_columns(rows, uniform and format != "parquet") as (columns, blocks):
            if format == "parquet":
                _write_parquet(blocks, columns, file)
                return
            grid = chain([columns] if columns else [], (map(row.get, columns) for block in blocks() for row in block))
            if format == "xlsx":
                _write_xlsx(grid, columns, file)
            else:
                _write_text(chain(["\ufeff"] if marked else [], _csv_lines(grid, format)), file, live)


@contextmanager
def _with_columns(rows: Iterable[RawRow], uniform: bool) -> Iterator[tuple[list[str], _Blocks]]:
    """The names of all columns, and the rows. Unless the first has every column, they wait on disk until the last."""
    rest = iter(rows)
    if uniform:
        first = list(islice(rest, 1))
        yield list(chain.from_iterable(first)), lambda: [first, rest]
        return
    with tempfile.TemporaryFile() as spool:
        names: dict[str, None] = {}
        count = 0
        while block := list(islice(rest, 5000)):
            names |= dict.fromkeys(chain.from_iterable(block))
            pickle.dump(block, spool)
            count += 1

        def blocks() -> Iterator[list[RawRow]]:
            spool.seek(0)
            return (pickle.load(spool) for _ in range(count))

        yield list(names), blocks


@contextmanager
def _binary(path: Path | None, inputs: Iterable[StrPath]) -> Iterator[IO[bytes]]:
    if path is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with atomic_write(path, "wb", inputs=inputs) as file:
        zipped: Any = gzip.GzipFile("", "wb", 3, file, mtime=0) if path.suffix.lower() == ".gz" else None
        with zipped or nullcontext(file) as out:
            yield out


def _write_text(lines: Iterable[str], file: IO[bytes], live: bool) -> None:
    if file.isatty():
        lines = (printable(line.replace("\r\n", "\n")) for line in lines)
    for line in lines:
        file.write(line.encode("utf-8", "backslashreplace"))
        if live:
            file.flush()


def _json_lines(rows: Iterable[RawRow], format: str) -> Iterator[str]:
    if format == "jsonl":
        return (_encode(row) + "\n" for row in rows)
    return chain("[", ((",\n" if place else "\n") + _encode(row) for place, row in enumerate(rows)), ["\n]\n"])


def _csv_lines(grid: _Grid, format: str) -> Iterator[str]:
    line = io.StringIO()
    writer = csv.writer(line, delimiter="\t" if format == "tsv" else ",")
    for cells in grid:
        writer.writerow(map(escape_formula, map(as_text, cells)))
        yield line.getvalue()
        line.seek(0)
        line.truncate()


def _write_xlsx(grid: _Grid, columns: Sequence[str], file: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet("replies")
    sheet.freeze_panes = "A2"
    for place, name in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(place)].width = 90 if name in ("reply", "output") else 22
    wrapped = Alignment(wrap_text=True, vertical="top")

    def cell(value: Any, number: int) -> Any:
        if type(value) in (int, float) and abs(value) < 1e15:
            exact = WriteOnlyCell(sheet, repr(value))  # openpyxl would round a number to 16 digits.
            exact.data_type = "n"
            return exact
        if type(value) is bool or (type(value) is date and value.year > 1900):
            return value
        text = _NOT_XML.sub(lambda match: f"_x{ord(match[0]):04X}_", as_text(value))
        if len(text) > _LONGEST_CELL or number > _MOST_ROWS:
            raise ValueError(
                f"row {number} is past xlsx's limits of {_LONGEST_CELL:,} characters a cell and {_MOST_ROWS:,} rows;"
                " write JSON Lines or Parquet"
            )
        made = WriteOnlyCell(sheet, text or None)
        # As text, `=1+1` is no formula, and a reading typed as `01` or `true` stays as it was typed.
        made.data_type, made.number_format, made.alignment = "s", "@", wrapped
        return made

    try:
        for number, values in enumerate(grid):
            sheet.append([cell(value, number) for value in values])
    except BaseException:
        sheet.close()
        raise
    book.save(file)


def _write_parquet(blocks: _Blocks, columns: Sequence[str], file: IO[bytes]) -> None:
    """A column keeps its type where all its values have one, and is text otherwise."""
    with needs_extra("parquet"):
        import pyarrow as pa
        import pyarrow.parquet as pq

    if broken := [name for name in columns if _utf8_text(name) != name]:
        raise ValueError(f"the column name {broken[0]!r} holds half of a character; write JSON Lines")
    types: dict[str, Any] = dict.fromkeys(columns, pa.null())
    as_texts: set[str] = set()
    for block in blocks():
        for name in types.keys() - as_texts:
            try:
                types[name] = _common_type(types[name], [row.get(name) for row in block])
            except (pa.ArrowException, TypeError, OverflowError, UnicodeError):
                as_texts.add(name)
    as_texts |= {name for name, each in types.items() if each == pa.null() or "struct<>" in str(each)}
    schema = pa.schema(types | dict.fromkeys(as_texts, pa.string()))
    with pq.ParquetWriter(file, schema) as writer:
        for block in blocks():
            texts = (row | {name: _utf8_text(row.get(name)) for name in as_texts} for row in block)
            writer.write_table(pa.Table.from_pylist(list(texts), schema))


def _common_type(earlier: Any, values: list[Any]) -> Any:
    """The Arrow type that holds a column's earlier values and these, without loss."""
    import pyarrow as pa

    kinds = {type(value).__name__ for value in values if value is not None}
    if len(kinds) > 1 and kinds != {"int", "float"}:
        raise TypeError("Arrow would convert some of the values, as it cuts a time down to its date")
    own = pa.array(values).type
    if kinds in ({"Timestamp"}, {"Timedelta"}):  # pandas' types, whose nanoseconds Arrow would drop
        own = pa.timestamp("ns", own.tz) if kinds == {"Timestamp"} else pa.duration("ns")
    schemas = [pa.schema({"column": each}) for each in (earlier, own)]
    return pa.unify_schemas(schemas, promote_options="permissive").types[0]


def _utf8_text(value: Any) -> str | None:
    return None if value is None else as_text(value).encode("utf-8", "backslashreplace").decode()
