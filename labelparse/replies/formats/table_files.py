"""Finding a file's format and its tables, and streaming their rows."""

import io
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import IO

from labelparse._util.files import StrPath
from labelparse.replies.formats.arrow import parquet_rows
from labelparse.replies.formats.csv import delimited_rows, find_separator
from labelparse.replies.formats.documents import find_tables
from labelparse.replies.formats.excel import sheet_names, spreadsheet_rows
from labelparse.replies.formats.json import as_row, document, json_lines_rows, load_document
from labelparse.replies.formats.opening import BUFFER_BYTES, file_version, opened, suffix
from labelparse.replies.formats.scan import FileTable, Scan
from labelparse.replies.formats.sqlite import sqlite_rows, table_names
from labelparse.replies.formats.text import line_rows, text_rows
from labelparse.replies.values import Numbered, RawRow, column_key, quoted

SUFFIXES = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".xlsx": "xlsx",
    ".xls": "xlsx",
    ".sqlite": "sqlite",
    ".sqlite3": "sqlite",
    ".db": "sqlite",
}
_JSON_START = re.compile(r'\{\s*(?:["}]|$)|\[\s*(?:[{"]|$)')
_TABLE_NAMES = {"xlsx": sheet_names, "sqlite": table_names}


def _json_rows(file: IO[bytes], scan: Scan) -> Numbered:
    tables = find_tables(load_document(file, scan.name, scan.encoding), scan.expect, scan.name)
    return _json_table_rows(_only_table(tables, scan), scan)


READERS: dict[str, Callable[[IO[bytes], Scan], Numbered]] = {
    "csv": delimited_rows,
    "tsv": delimited_rows,
    "json": _json_rows,
    "jsonl": json_lines_rows,
    "parquet": parquet_rows,
    "xlsx": spreadsheet_rows,
    "sqlite": sqlite_rows,
    "lines": line_rows,
    "text": text_rows,
}


def find_format(file: io.BufferedReader, ending: str, scan: Scan) -> str:
    """A key of `READERS`, by the ending of a file's name. Its first bytes decide where that does not.

    People save JSON Lines as `.json` and arrays as `.jsonl`, so the bytes always decide between those two.
    """
    named = SUFFIXES.get(ending)
    if named and not named.startswith("json"):
        return named
    top = file.peek(BUFFER_BYTES).decode(scan.encoding or "utf-8-sig", "ignore").lstrip()
    if named or _JSON_START.match(top):
        first, newline, rest = top.partition("\n")
        if top.startswith("[") or (newline and not first.rstrip().endswith(("}", '"'))):
            return "json"
        return "jsonl" if rest.strip() else named or "jsonl"
    if found := find_separator(top.splitlines(keepends=True), scan.expect):
        separator, header, names = found
        # Replies have commas too, and one of them may be `Response:`.
        titled = header.expected and header.known > 1 and header.fits
        plain = header.known and header.fits and (header.wide or names[0].isidentifier())
        if titled or (plain and not header.height and (header.expected or header.wide)):
            return "tsv" if separator == "\t" else "csv"
    return "lines"


def file_format(path: Path, scan: Scan) -> str:
    """The format of a file, as a key of `READERS`."""
    with opened(path, scan.name) as file:
        return find_format(file, suffix(path), scan)


def file_tables(path: Path, format: str, scan: Scan) -> list[FileTable]:
    """A file's tables. Most formats have one, without a name."""
    if format == "json":
        return _cached_tables(path, file_version(path), scan.encoding, tuple(scan.expect))
    if format not in _TABLE_NAMES:
        return [FileTable()]
    with opened(path, scan.name) as file:
        return [FileTable((name,)) for name in _TABLE_NAMES[format](file, scan)] or [FileTable()]


def file_rows(path: Path, format: str, scan: Scan) -> Numbered:
    """The rows of the table `scan.table`, with their numbers."""
    if format == "json":
        table = next(each for each in file_tables(path, format, scan) if each.keys == scan.table)
        yield from _json_table_rows(table, scan)
    else:
        with opened(path, scan.name) as file:
            yield from READERS[format](file, scan)


def numbered_rows(path: Path, expect: Collection[str] = (), encoding: str | None = None) -> Numbered:
    """The rows of a file that holds one table, with their numbers. `expect` names columns that mark the header."""
    scan = Scan(str(path), expect, encoding)
    format = file_format(path, scan)
    table = _only_table(file_tables(path, format, scan), scan)
    return file_rows(path, format, replace(scan, table=table.keys))


def read_rows(path: StrPath, expect: Collection[str] = (), encoding: str | None = None) -> Iterator[RawRow]:
    """The rows of a file that holds one table."""
    return (row for _, row in numbered_rows(Path(path), expect, encoding))


def all_rows(path: Path, expect: Collection[str], encoding: str | None) -> list[RawRow]:
    """As `read_rows`, but of every table in a JSON file, since a data set may keep its splits under a key each."""
    scan = Scan(str(path), expect, encoding)
    if file_format(path, scan) != "json":
        return list(read_rows(path, expect, encoding))
    return [row for table in file_tables(path, "json", scan) for row in table.rows if isinstance(row, dict)]


@lru_cache(maxsize=1)
def _cached_tables(path: Path, version: object, encoding: str | None, expect: tuple[str, ...]) -> list[FileTable]:
    return find_tables(document(path, encoding), expect, str(path))


def _json_table_rows(table: FileTable, scan: Scan) -> Numbered:
    if table.summaries:
        scan.skipped["a summary among the rows"] += table.summaries
    return ((number, as_row(value, scan.name, number)) for number, value in scan.shard.take(enumerate(table.rows, 1)))


def _only_table(tables: list[FileTable], scan: Scan) -> FileTable:
    """A file's only table, or the only one that has an expected column."""
    wanted = set(map(column_key, scan.expect))
    filled = (table for table in tables if table.rows and isinstance(table.rows[0], dict))
    likely = [table for table in filled if wanted & set(map(column_key, table.rows[0]))] or tables
    if len(likely) > 1:
        names = quoted(".".join(table.keys) for table in likely)
        raise ValueError(f"{scan.name}: {names} could each be meant; save each as a file of its own")
    return likely[0]
