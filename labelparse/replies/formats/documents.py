"""Walking a JSON document of any size, one value at a time."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any

from labelparse.replies.formats.lines import LONGEST_LINE

_CHUNK = 1 << 18
_CONTENT = re.compile(r"[^ \t\r\n]")
_decode = json.JSONDecoder().raw_decode


class Document:
    """A cursor in a JSON text. Streaming libraries refuse NaN, which Python writes and most tools' logs hold."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self._file = io.TextIOWrapper(file, encoding="utf-8-sig")
        self._name = name
        self._text = ""
        self._at = 0
        self._lines_passed = 0

    def peek(self) -> str:
        """The first character of what comes next, or nothing at the end."""
        while not (match := _CONTENT.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_more():
                return ""
        self._at = match.start()
        return match[0]

    def value(self) -> Any:
        """The next value, whole."""
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
            except json.JSONDecodeError as error:
                if len(self._text) - error.pos > LONGEST_LINE and error.msg.startswith("Unterminated"):
                    raise self._error(
                        f"a string runs past the limit of {LONGEST_LINE:,} characters", error.pos
                    ) from None
                cut_short = error.pos > len(self._text) - 16 or error.msg.startswith("Unterminated")
                if not (cut_short and self._read_more()):
                    raise self._error(error.msg, error.pos) from None
            except RecursionError:
                raise self._error("nested too deeply", self._at) from None
            else:
                # A number may go on in the next chunk.
                if end < len(self._text) - 2 or not self._read_more():
                    self._at = end
                    return value

    def skip(self) -> None:
        """Pass over the next value. An array is never held whole."""
        for _ in self.elements() if self.peek() == "[" else [self.value()]:
            pass

    def elements(self) -> Iterator[Any]:
        """The values in the array that comes next."""
        return (self.value() for _ in self._entries("[]"))

    def keys(self) -> Iterator[str]:
        """The keys of the object that comes next. After each, the caller takes its value."""
        for _ in self._entries("{}"):
            if self.peek() != '"':
                raise self._error("Expecting a key in double quotes", self._at)
            key = self.value()
            self._take(":")
            yield key

    def _entries(self, brackets: str) -> Iterator[None]:
        self._take(brackets[0])
        while self.peek() != brackets[1]:
            yield
            if self.peek() != brackets[1]:
                self._take(",")
        self._take(brackets[1])

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._error(f"Expecting {mark!r}", self._at)
        self._at += 1

    def _read_more(self) -> bool:
        # Doubling keeps the time linear for a value of many chunks.
        if more := self._file.read(max(_CHUNK, len(self._text) - self._at)):
            self._lines_passed += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _error(self, cause: str, at: int) -> ValueError:
        line = self._lines_passed + self._text.count("\n", 0, at) + 1
        return not_json(self._name, line, cause, self._text[at : at + 20])


def not_json(name: str, line: int, cause: str, found: str) -> ValueError:
    """The error for broken JSON, given the text at the fault."""
    cause = cause.removesuffix(" at").removesuffix(" starting")
    place = f"at {found!r}" if found.strip() else "at the end; was it cut off?"
    return ValueError(f"{name}, line {line}: not valid JSON: {cause} {place}")
