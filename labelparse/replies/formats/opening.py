"""From a path to bytes. A file may be gzipped, or in a zip archive, where its path is `runs.zip/gpt-4/news.csv`."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

BUFFER_BYTES = 1 << 16
_WRAPPERS = re.compile(r"(?i)(?<=\.jsonl)\.out(\.gz)?$|\.gz$")  # Bedrock names its results `*.jsonl.out`.
_ENCRYPTED = 1


def suffix(path: Path) -> str:
    """What a file's name ends in, apart from case and `.gz`."""
    return Path(_WRAPPERS.sub("", path.name)).suffix.lower()


def base_name(path: Path) -> str:
    """A file's name without its `suffix` and `.gz`."""
    return Path(_WRAPPERS.sub("", path.name)).stem


@contextmanager
def opened(source: Path | IO[bytes], name: str) -> Iterator[io.BufferedReader]:
    """The bytes of a file or stream, which may be gzipped. A fault in reading them becomes an error with its name."""
    try:
        with _buffered(_open(source) if isinstance(source, Path) else source) as file:
            yield _buffered(gzip.GzipFile(fileobj=file)) if file.peek(2).startswith(b"\x1f\x8b") else file
    except UnicodeError as error:
        encoding = getattr(error, "encoding", "such").replace("utf", "UTF")
        raise ValueError(
            f"{name} is not {encoding} text. Save it as UTF-8 or, for a file of replies, gold or labels, name its"
            " encoding, as in --encoding cp1252 or utf-16"
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error, zipfile.BadZipFile) as error:
        raise ValueError(f"{name} is a damaged or cut-off gzip or zip file: {error}") from None


def _buffered(file: Any) -> io.BufferedReader:
    return file if isinstance(file, io.BufferedReader) else io.BufferedReader(file, BUFFER_BYTES)


def on_disk(path: Path) -> Path:
    """The archive that a path leads into, or else the path itself."""
    return next((each for each in path.parents if each.suffix.lower() == ".zip" and each.is_file()), path)


def file_version(path: Path) -> tuple[int, ...]:
    """A key for caches, which changes whenever a file or its archive is saved."""
    status = on_disk(path).stat()
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def archive_members(archive: Path) -> list[Path]:
    """The files in an archive."""
    return [archive / name for name in _contents(archive.absolute(), file_version(archive))[1]]


def _open(path: Path) -> IO[bytes]:
    if on_disk(path) == path:
        return path.open("rb", BUFFER_BYTES)
    archive, member = _member(path)
    try:
        return archive.open(member)
    except (OSError, NotImplementedError) as error:  # The member's offset or flags are damaged.
        raise zipfile.BadZipFile(error) from None


def file_size(path: Path) -> int:
    """The bytes in a file, or in a member once it is unpacked."""
    return path.stat().st_size if on_disk(path) == path else _member(path)[1].file_size


def _member(path: Path) -> tuple[zipfile.ZipFile, zipfile.ZipInfo]:
    archive, contents = _contents(on_disk(path).absolute(), file_version(path))
    if not (member := contents.get(path.relative_to(on_disk(path)))):
        raise ValueError(f"{path} does not exist")
    return archive, member


@lru_cache(maxsize=1)
def _contents(path: Path, version: tuple[int, ...]) -> tuple[zipfile.ZipFile, dict[Path, zipfile.ZipInfo]]:
    """The latest archive stays open, since it may have a member for each of thousands of replies."""
    try:
        archive = zipfile.ZipFile(path)
    except (zipfile.BadZipFile, NotImplementedError, UnicodeError) as error:
        raise ValueError(f"{path} is a damaged or cut-off zip file: {error}") from None
    for member in archive.infolist():
        if member.flag_bits & _ENCRYPTED or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError(f"{path} has a password or an unusual compression; unpack it first")
    # Windows PowerShell separates folders with backslashes.
    names = {member.filename.replace("\\", "/").lstrip("/"): member for member in archive.infolist()}
    return archive, {Path(name): member for name, member in names.items() if name and not name.endswith("/")}
