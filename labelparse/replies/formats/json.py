"""JSON Lines, which is streamed, and JSON documents, which are loaded whole."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from pydantic_core import from_json

from labelparse.replies.formats.opening import file_version, opened
from labelparse.replies.formats.scan import Scan
from labelparse.replies.formats.text import decoded, text_lines
from labelparse.replies.values import NoRepliesError, Numbered, RawRow, shown

_decode = json.JSONDecoder().raw_decode
_CONTENT = re.compile(r"[^\s\ufeff]")  # Files that were concatenated each bring their byte-order mark.


def json_lines_rows(file: IO[bytes], scan: Scan) -> Numbered:
    """A row per line that is not blank."""
    for number, line in scan.shard.take(enumerate(text_lines(file, scan), 1)):
        values = _values(line, scan.name, number)
        if len(values) > 1:
            raise ValueError(f"{scan.name}, line {number}: not valid JSON: more follows the row on its line")
        if values:
            yield number, as_row(values[0], scan.name, number)


def load_document(file: IO[bytes], name: str, encoding: str | None) -> Any:
    """A JSON file's value. Several values, one after another, are a list."""
    values = _values(decoded(file, encoding).read(), name, 1)
    return values[0] if len(values) == 1 else values


def document(path: Path, encoding: str | None = None) -> Any:
    """The value of a JSON file. The latest is cached, since it is looked at several times, so do not change it."""
    return _cached_document(path, file_version(path), encoding)


def read_beside(path: Path) -> Any:
    """The value of a JSON file that belongs to a log, gzipped or not, or `{}` if it is missing."""
    found = (each for each in (path, path.with_name(f"{path.name}.gz")) if each.is_file())
    return next(map(_load, found), {})


def _load(path: Path, encoding: str | None = None) -> Any:
    with opened(path, str(path)) as file:
        return load_document(file, str(path), encoding)


@lru_cache(maxsize=1)
def _cached_document(path: Path, version: object, encoding: str | None) -> Any:
    return _load(path, encoding)


def as_row(value: Any, name: str, number: int) -> RawRow:
    """An element of an array, or a line, as a row."""
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"output": value}
    raise NoRepliesError(f"{name}, row {number}: {shown(json.dumps(value))} is neither a JSON object nor a string")


def _values(text: str, name: str, first_line: int) -> list[Any]:
    """Each JSON value in a text."""
    try:
        return [from_json(text)]  # Three times as fast as `json.loads` on a short line.
    except (ValueError, TypeError):
        pass  # Unlike `json`, it refuses several values, and a reply that was cut off within a surrogate pair.
    values, end = [], 0
    while start := _CONTENT.search(text, end):
        try:
            value, end = _decode(text, start.start())
        except json.JSONDecodeError as error:
            cause, found = error.msg.removesuffix(" at").removesuffix(" starting"), text[error.pos : error.pos + 20]
            place = f"at {found!r}" if found.strip() else "at the end; was it cut off?"
            line = first_line + text.rstrip().count("\n", 0, error.pos)
            raise ValueError(f"{name}, line {line}: not valid JSON: {cause} {place}") from None
        except RecursionError:
            raise ValueError(f"{name}, line {first_line}: not valid JSON: nested too deeply") from None
        values.append(value)
    return values
