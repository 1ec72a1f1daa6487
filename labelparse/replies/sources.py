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
from labelparse.replies.formats.scan import WHOLE, Scan, Shard
from labelparse.replies.logs import INSPECT_ARCHIVE, Log, log_of_document, log_of_row
from labelparse.replies.logs.shared import RunInfo
from labelparse.replies.settings import ReadSettings
from labelparse.replies.table_files import (
    READERS,
    File,
    document,
    document_tables,
    file_format,
    file_rows,
    find_format,
    opened,
    stem,
    suffix,
    table_keys,
)
from labelparse.replies.values import Numbered, Row

STANDARD_INPUT = "standard input"
_PACKED_RATIO = 6
_FRAME_ROW_BYTES = 500


@dataclass(frozen=True)
class Source:
    """Rows that can be read again and again, in any process, unless they come from a stream."""

    scan: Scan
    format: str
    """A table format, `frame`, `rows`, or `log` for rows whose columns are named after their roles."""
    read: Callable[[Scan], Numbered]
    size: int = 0
    path: Path | None = None
    """Absolute, for workers in other folders."""
    parts: tuple[str, ...] = ()
    """The folders, the file's name without its ending, and the names that lead to the table within it."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """Columns that the path gives, as in `model=gpt-4o/part-0.parquet` or through `--pattern`."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """The model, task and shots that stand beside the rows."""
    tool: str = ""
    """What wrote a log."""
    run: RunInfo = field(default_factory=RunInfo)
    lone: bool = False
    """The file is a single JSON object."""

    @property
    def name(self) -> str:
        return self.scan.name

    def rows(self, shard: Shard = WHOLE, passed_over: Counter[str] | None = None) -> Numbered:
        """The rows of one shard. Those that hold no data are counted in `passed_over`."""
        rows = self.read(replace(self.scan, shard=shard, passed_over=Counter() if passed_over is None else passed_over))
        return ((number, {**row, **self.columns}) for number, row in rows) if self.columns else rows


def _scan(name: str, settings: ReadSettings) -> Scan:
    labels = tuple(map(str, settings.labels or ()))
    return Scan(name, usual_names("output", settings.chosen("output")), settings.encoding, labels)


def file_sources(file: File, settings: ReadSettings, format: str | None = None) -> list[Source]:
    """A log, or each table in a file."""
    scan, path = _scan(str(file.inner), settings), file.path.absolute()
    if not path.is_file():
        cause = "is not a regular file; save it to one" if path.exists() else "does not exist"
        raise ValueError(f"{scan.name} {cause}")
    # An archive that holds one file of its own name adds nothing to that name.
    parts = (
        *path.parent.parts,
        *dict.fromkeys([stem(path), *file.inner.parent.parts[len(file.path.parts) :], stem(file.inner)]),
    )
    file = File(path, file.member)
    packed = path.suffix.lower() in (".gz", ".zip", ".parquet", ".eval")
    format = format or ("log" if suffix(file.inner) == ".eval" else file_format(file, scan))
    size = path.stat().st_size * (_PACKED_RATIO if packed else 1)
    whole = Source(scan, format, partial(file_rows, file, format), size, path, parts)
    if log := _log_of(file, whole):
        if file.member and log.needs_folder:
            raise ValueError(f"{scan.name} is a log of {log.tool}; unpack the archive first")
        with log.faults_named(scan.name):
            run = log.about(path)
        return [replace(whole, format="log", read=partial(_log_rows, log, path, whole.read), tool=log.tool, run=run)]
    if format == "json":
        tables = [(each.keys, each.constants, each.lone) for each in document_tables(file, scan)]
    else:
        tables = [(keys, {}, False) for keys in table_keys(file, format, scan) or [()]]
    sources = []
    for keys, constants, lone in tables:
        named = keys if len(tables) > 1 else ()
        own = replace(scan, name=f"{scan.name} ({'.'.join(named)})" if named else scan.name, table=keys)
        sources.append(
            replace(whole, scan=own, size=size // len(tables), parts=parts + named, defaults=constants, lone=lone)
        )
    return sources


def _log_of(file: File, source: Source) -> Log | None:
    if source.format == "log":
        return INSPECT_ARCHIVE
    if source.format == "json":
        if log := log_of_document(document(file, source.scan)):
            return log
        tables = document_tables(file, source.scan)
        first = next(iter(tables[0].rows), None) if len(tables) == 1 else None
    else:
        first = next(source.rows(), (0, None))[1] if source.format in ("jsonl", "parquet") else None
    return log_of_row(first) if isinstance(first, dict) else None


def store_source(folder: Path) -> Source:
    """A folder that `labelparse collect` wrote."""
    size, path = sum(file.stat().st_size for file in folder.glob("*.jsonl*")), folder.absolute()
    return Source(
        Scan(str(folder)), "log", partial(_store_rows, path), size, path, path.parts, tool="labelparse collect"
    )


def frame_source(frame: Any) -> Source:
    """A DataFrame."""
    return Source(Scan("the DataFrame"), "frame", FrameRows(frame), len(frame) * _FRAME_ROW_BYTES)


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


def rows_source(rows: Sequence[Row]) -> Source:
    """A list of dicts."""
    return Source(Scan("the list"), "rows", partial(_listed_rows, rows), len(rows) * _FRAME_ROW_BYTES)


@contextmanager
def stream_source(
    stream: IO[bytes], settings: ReadSettings, format: str | None = None
) -> Iterator[tuple[Source, list[Row]]]:
    """A stream, whose rows can be read once, as they arrive, and its first row if it has one."""
    scan = _scan(STANDARD_INPUT, settings)
    with opened(stream, STANDARD_INPUT) as file:
        format = format or find_format(file, "", scan)
        first, rows = _peek(READERS[format](file, scan))
        if first and (log := log_of_row(first[0])) and not log.needs_folder:
            plain = rows
            format, (first, rows) = "log", _peek(_log_rows(log, Path(), lambda _: plain, scan))
        yield Source(scan, format, lambda _: rows), first


def _peek(rows: Numbered) -> tuple[list[Row], Numbered]:
    first = list(islice(rows, 1))
    return [row for _, row in first], chain(first, rows)


def _log_rows(log: Log, path: Path, read: Callable[[Scan], Numbered], scan: Scan) -> Numbered:
    def plain() -> Iterator[Row]:
        yield from (row for _, row in read(replace(scan, shard=WHOLE)))

    with log.faults_named(scan.name):
        yield from scan.shard.take(enumerate(log.read(path, plain()), 1))


def _store_rows(folder: Path, scan: Scan) -> Numbered:
    from labelparse.replies.store import read_store

    return scan.shard.take(enumerate(read_store(folder), 1))


def _listed_rows(rows: Sequence[Row], scan: Scan) -> Numbered:
    return scan.shard.take(enumerate(rows))
