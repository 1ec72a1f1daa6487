"""One table of a file, a log, a study folder, a stream or a frame, as rows."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from labelparse.replies.columns.roles import usual_names
from labelparse.replies.formats.arrow import frame_rows
from labelparse.replies.formats.json import document
from labelparse.replies.formats.opening import base_name, file_size, on_disk, opened, suffix
from labelparse.replies.formats.scan import WHOLE, FileTable, Scan, Shard
from labelparse.replies.formats.table_files import READERS, file_format, file_rows, file_tables, find_format
from labelparse.replies.logs import INSPECT, Log, log_of_document, log_of_row
from labelparse.replies.logs.shared import RunInfo
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import Numbered, RawRow

_COMPRESSION_RATIO = 6
_ROW_BYTES = 500


@dataclass(frozen=True)
class Source:
    """Rows that can be read again and again, in any process, unless they come from a stream."""

    scan: Scan
    format: str
    """A table format, `frame`, `rows`, or `log` for rows whose columns are named after their roles."""
    read: Callable[[Scan], Numbered]
    size: int = 0
    """Roughly how many bytes the rows hold."""
    path: Path | None = None
    """Absolute, for workers in other folders. It may lead into a zip archive."""
    parts: tuple[str, ...] = ()
    """The folders, the file's name without its ending, and the names that lead to the table within it."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """Columns that the path gives, as in `model=gpt-4o/part-0.parquet` or through `--pattern`."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The model, task and shots that are stated beside the rows."""
    tool: str = ""
    """What wrote a log."""
    run: RunInfo = field(default_factory=RunInfo)
    single_object: bool = False
    """The file is a single JSON object."""

    @property
    def name(self) -> str:
        return self.scan.name

    def rows(self, shard: Shard = WHOLE, skipped: Counter[str] | None = None) -> Numbered:
        """The rows of one shard. Those that hold no data are counted in `skipped`."""
        scan = replace(self.scan, shard=shard, skipped=Counter() if skipped is None else skipped)
        rows = self.read(scan)
        if self.format in ("parquet", "sqlite", "frame"):
            rows = _without_empty(rows, scan)
        return ((number, {**row, **self.columns}) for number, row in rows) if self.columns else rows


def _without_empty(rows: Numbered, scan: Scan) -> Numbered:
    """A spreadsheet's empty row becomes a row of nulls in a typed table."""
    for number, row in rows:
        if next(iter(row.values()), 0) is None and len(row) > 1 and all(cell is None for cell in row.values()):
            scan.skipped["an empty row"] += 1
        else:
            yield number, row


def file_sources(given: Path, settings: ReadSettings, format: str | None = None) -> list[Source]:
    """A log, or each table in a file."""
    scan, path = _scan(str(given), settings), given.absolute()
    if not on_disk(path).is_file():
        cause = "is not a regular file; save it to one" if path.exists() else "does not exist"
        raise ValueError(f"{scan.name} {cause}")
    format = format or ("log" if suffix(path) == ".eval" else file_format(path, scan))
    size = file_size(path) * (_COMPRESSION_RATIO if path.suffix.lower() in (".gz", ".parquet", ".eval") else 1)
    whole = Source(scan, format, partial(file_rows, path, format), size, path, _path_parts(path))
    log = INSPECT if format == "log" else log_of_document(document(path, scan.encoding)) if format == "json" else None
    tables = [FileTable()] if log else file_tables(path, format, scan)
    sources = [_table_source(whole, table, len(tables)) for table in tables]
    if not (log := log or _log_of_table(sources)):
        return sources
    if log.needs_path and on_disk(path) != path:
        raise ValueError(f"{scan.name} is a log of {log.tool}; unpack the archive first")
    with log.faults_named(scan.name):
        run = log.run_info(path) if log.run_info else RunInfo()
    read = partial(_log_rows, log, path, sources[0].rows)
    return [replace(whole, format="log", read=read, tool=log.tool, run=run)]


def _scan(name: str, settings: ReadSettings) -> Scan:
    labels = tuple(map(str, settings.labels or ()))
    return Scan(name, usual_names("output", settings.chosen("output")), settings.encoding, labels)


def _path_parts(path: Path) -> tuple[str, ...]:
    """An archive counts as a folder, unless what it holds has the same name."""
    parts, file = (*path.parent.parts, base_name(path)), on_disk(path)
    inner = parts[len(file.parts) :]
    return (*file.parent.parts, *([] if base_name(file) in inner else [base_name(file)]), *inner)


def _table_source(whole: Source, table: FileTable, tables: int) -> Source:
    """One of a file's tables. Only where there are several do its keys add to its name."""
    keys = table.keys if tables > 1 else ()
    scan = replace(whole.scan, name=f"{whole.name} ({'.'.join(keys)})" if keys else whole.name, table=table.keys)
    size, parts = whole.size // tables, whole.parts + keys
    return replace(
        whole, scan=scan, size=size, parts=parts, defaults=table.constants, single_object=table.single_object
    )


def _log_of_table(tables: Sequence[Source]) -> Log | None:
    may_be_log = len(tables) == 1 and tables[0].format in ("json", "jsonl", "parquet")
    return next((log_of_row(first) for _, first in tables[0].rows()), None) if may_be_log else None


def _log_rows(log: Log, path: Path, records: Callable[[], Numbered], scan: Scan) -> Numbered:
    with log.faults_named(scan.name):
        yield from scan.shard.take(enumerate(log.rows(path, (record for _, record in records())), 1))


@contextmanager
def stream_source(
    stream: IO[bytes], settings: ReadSettings, format: str | None = None
) -> Iterator[tuple[Source, list[RawRow]]]:
    """A stream, whose rows can be read once, as they arrive, and its first row if it has one."""
    scan = _scan("standard input", settings)
    with opened(stream, scan.name) as file:
        format = format or find_format(file, "", scan)
        first, rows = _peek(READERS[format](file, scan))
        if first and (log := log_of_row(first[0])) and not log.needs_path:
            records, format = rows, "log"
            first, rows = _peek(_log_rows(log, Path(), lambda: records, scan))

        def read(later: Scan) -> Numbered:
            yield from rows
            later.skipped.update(scan.skipped)

        yield Source(scan, format, read), first


def _peek(rows: Numbered) -> tuple[list[RawRow], Numbered]:
    first = list(islice(rows, 1))
    return [row for _, row in first], chain(first, rows)


def store_source(folder: Path) -> Source:
    """A folder that `labelparse collect` wrote."""
    size, path = sum(file.stat().st_size for file in folder.glob("*.jsonl*")), folder.absolute()
    read = partial(_store_rows, path)
    return Source(Scan(str(folder)), "log", read, size, path, path.parts, tool="labelparse collect")


def _store_rows(folder: Path, scan: Scan) -> Numbered:
    from labelparse.replies.store import read_store

    return scan.shard.take(enumerate(read_store(folder), 1))


def frame_source(frame: Any) -> Source:
    """A DataFrame."""
    return Source(Scan("the DataFrame"), "frame", FrameRows(frame), len(frame) * _ROW_BYTES)


@dataclass(frozen=True, eq=False)
class FrameRows:
    """Reads a DataFrame, or the piece of one that begins at position `start`."""

    frame: Any
    start: int = 0

    def __call__(self, scan: Scan) -> Numbered:
        return enumerate(frame_rows(self.frame), self.start)

    def pieces(self, count: int) -> list["FrameRows"]:
        """The frame in pieces, so that a worker is sent only its own rows."""
        step = -(-len(self.frame) // count)
        return [FrameRows(self.frame.iloc[at : at + step], at) for at in range(0, len(self.frame), step)]


def rows_source(rows: Sequence[RawRow]) -> Source:
    """A list of dicts."""
    return Source(Scan("the list"), "rows", partial(_listed_rows, rows), len(rows) * _ROW_BYTES)


def _listed_rows(rows: Sequence[RawRow], scan: Scan) -> Numbered:
    return scan.shard.take(enumerate(rows))
