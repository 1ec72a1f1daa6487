"""Text files: their lines, and replies as plain text."""

import io
from collections.abc import Iterator
from functools import partial
from typing import IO

from labelparse.parsing.parser import MAX_LENGTH
from labelparse.replies.formats.scan import Scan
from labelparse.replies.values import Numbered

LONGEST_LINE = 13 * MAX_LENGTH
"""Room for the longest reply, if JSON escapes each of its characters in twelve."""


def decoded(file: IO[bytes], encoding: str | None, newline: str | None = None) -> IO[str]:
    """A file's text. `newline` is as for `open`."""
    return io.TextIOWrapper(file, encoding=encoding or "utf-8-sig", newline=newline)


def text_lines(file: IO[bytes], scan: Scan, newline: str | None = None) -> Iterator[str]:
    """Each line with its end. A line past the limit is refused before it fills the memory."""
    next_line = partial(decoded(file, scan.encoding, newline).readline, LONGEST_LINE + 1)
    for number, line in enumerate(iter(next_line, ""), 1):
        if len(line) > LONGEST_LINE:
            raise ValueError(f"{scan.name}, line {number}: it is longer than the limit of {LONGEST_LINE:,} characters")
        yield line


def line_rows(file: IO[bytes], scan: Scan) -> Numbered:
    """A reply per line. A blank line is an empty reply, so that the output lines up with the input."""
    lines = scan.shard.take(enumerate(text_lines(file, scan), 1))
    return ((number, {"output": line.removesuffix("\n")}) for number, line in lines)


def text_rows(file: IO[bytes], scan: Scan) -> Numbered:
    """The whole text as one reply."""
    text = decoded(file, scan.encoding, "").read(MAX_LENGTH + 1)
    if len(text) > MAX_LENGTH:
        raise ValueError(f"{scan.name} is longer than a reply's limit of {MAX_LENGTH:,} characters")
    return scan.shard.take([(1, {"output": text})])
