"""Filled annotation sheets: what a person says that each reply gives, and how the replies were sampled."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode

from labelparse._util.files import StrPath
from labelparse.parsing.result import BOTTOM, REASONS
from labelparse.replies.formats.opening import file_version, suffix
from labelparse.replies.formats.table_files import numbered_rows
from labelparse.replies.labels.choices import Choices
from labelparse.replies.reply import Answer, Reply
from labelparse.replies.values import RawRow, as_collection, as_text, column_named, quoted, shown

ID = "reply_id"
CARRIED = "earlier"
"""In the column `chosen`, a row whose annotation was copied from an earlier sheet."""
# Sheets must open in every later release: a change to `reply_id` needs another prefix, and this one kept.
ID_PREFIX = "r1-"
_NO_LABEL = {BOTTOM, "none", "no label", *REASONS}
_ONLY_A_LETTER = re.compile(r"\W{0,9}(?:(?:the )?(?:correct |final )?answer(?: is)?\W{1,9})?([a-z])\W{0,9}", re.I)


def reply_id(reply: Reply) -> str:
    """A hash of a reply's text and its choices, in any order."""
    return _hash(reply.output, reply.labels, tuple(reply.options.values()) if reply.options else None)


def needs_options(reply: Reply) -> bool:
    """Whether an annotator must see the options' texts. `Answer: B` says the same whatever the question was."""
    if not reply.options:
        return False
    found = _ONLY_A_LETTER.fullmatch(reply.output)
    return not found or found[1] not in reply.options or any(len(text.strip()) == 1 for text in reply.options.values())


def sheet_id(reply: Reply) -> str:
    """What a sheet calls a reply. Replies with one id are annotated once."""
    return reply_id(reply) if needs_options(reply) else _hash(reply.output, reply.labels, None)


def _hash(output: str, labels: tuple[str, ...], texts: tuple[str, ...] | None) -> str:
    digest = _choices_digest(labels, texts).copy()
    digest.update(output.encode("utf-8", "surrogatepass"))
    return ID_PREFIX + digest.hexdigest()


@lru_cache(maxsize=1024)
def _choices_digest(labels: tuple[str, ...], texts: tuple[str, ...] | None) -> hashlib.blake2b:
    pairs = sorted(zip(labels, texts or [""] * len(labels), strict=True))
    return hashlib.blake2b("".join(f"{k}\x1f{t}\x1e" for k, t in pairs).encode("utf-8", "surrogatepass"), digest_size=8)


class Draw(NamedTuple):
    """How a row came into a sheet. The rows up to any one are a probability sample of their own.

    If the sample ends at row k, the chance that it includes row j is `min(1, j.weight * k.threshold)`.
    """

    sample: str
    """A name that all the rows of one sample share."""
    seed: int
    number: int
    """The row's place in the order of drawing, from 1."""
    weight: float
    threshold: float
    checksums: str
    """Of the groups of replies that the row was drawn from, joined by dots."""

    def as_text(self) -> str:
        """The column `sampling`. It is one text, so that no spreadsheet rounds it or changes its decimal mark."""
        return urlencode(self._asdict())

    @classmethod
    def from_text(cls, text: str) -> "Draw":
        fields = dict(parse_qsl(text))
        try:
            draw = cls(*(kind(fields[name]) for name, kind in cls.__annotations__.items()))
        except (KeyError, ValueError):
            draw = None
        if not (draw and draw.number > 0 and draw.weight > 0 and draw.threshold > 0):
            raise ValueError(f"the column 'sampling' holds {shown(text)}, which `labelparse sheet` did not write")
        return draw


class SheetRow(NamedTuple):
    """A filled row."""

    path: Path
    number: int
    text: str
    carried: bool


class Annotations:
    """One or more sheets. Rows are matched by id, so a spreadsheet may do what it likes to the replies' text."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = tuple(paths)
        self.filled: dict[str, dict[int, SheetRow]] = {}
        """By reply id, and then by the sheet's place in `paths`."""
        samples: dict[str, dict[str, Draw]] = defaultdict(dict)
        for place, path in enumerate(paths):
            for key, draw in self._read(path, place):
                samples[draw.sample][key] = draw
        self.samples = sorted(samples.values(), key=lambda draws: -len(draws.keys() & self.filled.keys()))
        """Each sample's rows by reply id. The one with the most filled rows is first."""
        self.draws = {key: draw for draws in reversed(self.samples) for key, draw in draws.items()}

    def _read(self, path: Path, place: int) -> Iterator[tuple[str, Draw]]:
        """Add a sheet's filled rows, and give the id and the draw of each sampled row."""
        number = 0
        for number, row in numbered_rows(path, [ID]):
            key, text = _key_and_annotation(path, row)
            try:
                if sampling := _cell(row, "sampling"):
                    yield key, Draw.from_text(sampling)
                if text:
                    self._add(key, place, SheetRow(path, number, text, _cell(row, "chosen") == CARRIED))
            except ValueError as error:
                raise ValueError(f"{path}, row {number}: {error}") from None
        if not number:
            raise ValueError(f"{path} has no rows; --readings takes a sheet from `labelparse sheet`")

    def _add(self, key: str, place: int, row: SheetRow) -> None:
        if not key.startswith(ID_PREFIX):
            raise ValueError(f"{shown(key)} is not an id that this release writes")
        earlier = self.filled.setdefault(key, {}).setdefault(place, row)
        if earlier.text.casefold() != row.text.casefold():
            raise ValueError(f"row {earlier.number} gives the same reply another reading")

    def _rows(self, reply: Reply, key: str) -> Mapping[int, SheetRow]:
        # Sheets of 0.3.0 list a bare key once for each question.
        return self.filled.get(key) or (self.filled.get(reply_id(reply), {}) if reply.options else {})

    def apply(self, reply: Reply, choices: Choices) -> None:
        """Give a reply its id and its annotations. Where two sheets differ, the reply is not annotated."""
        reply.sheet_id = key = sheet_id(reply)
        if not (rows := self._rows(reply, key)) and key not in self.draws:
            return
        reply.annotations = {}
        for place, row in rows.items():
            try:
                reply.annotations[place] = stated_reading(row.text, choices, reply.multiple)
            except ValueError as error:
                raise ValueError(f"{row.path}, row {row.number}: {error}") from None
        if answers := set(reply.annotations.values()):
            reply.read, reply.reading = (True, answers.pop()) if len(answers) == 1 else (False, None)

    def check_among(self, replies: Iterable[Reply]) -> None:
        """Refuse a sheet that was made for other replies."""
        unmatched = {place for rows in self.filled.values() for place in rows}
        for reply in replies:
            unmatched -= set(reply.annotations or ())
            if not unmatched:
                return
        if unmatched:
            raise ValueError(
                f"no row of {self.paths[min(unmatched)]} is among these replies; was it made with other labels?"
            )


def load_annotations(paths: StrPath | Sequence[StrPath] | None) -> Annotations | None:
    """The sheets at some paths. A process loads each saved version of them once."""
    every = [paths] if isinstance(paths, str | os.PathLike) else paths or ()
    found = dict.fromkeys(Path(path).expanduser().resolve() for path in every)
    return _load(tuple(found), tuple(map(file_version, found))) if found else None


@lru_cache(maxsize=1)
def _load(paths: tuple[Path, ...], versions: object) -> Annotations:
    if page := next(filter(is_page, paths), None):
        raise ValueError(f"{page} is the review page; open it, press Save, and give the file that it saves")
    return Annotations(paths)


def is_page(path: Path) -> bool:
    """Whether a path names a review page, and not a table."""
    return path.suffix.lower() in (".html", ".htm")


def _cell(row: RawRow, name: str) -> str:
    return as_text(row[column]).strip() if (column := column_named(name, row)) else ""


def _key_and_annotation(path: Path, row: RawRow) -> tuple[str, str]:
    """In JSON a missing `reading` is not annotated, and a null is no label."""
    if not column_named(ID, row):
        raise ValueError(f"{path} has no column {ID!r}; --readings takes a sheet from `labelparse sheet`")
    column, is_json = column_named("reading", row), "json" in suffix(path)
    if not column and not is_json:
        raise ValueError(f"{path} has no column 'reading' among {quoted(row)}")
    return _cell(row, ID), BOTTOM if is_json and column and row[column] is None else _cell(row, "reading")


def stated_reading(text: str, choices: Choices, multiple: bool = False) -> Answer | None:
    """The answer in a filled cell, or None for no label. Of several labels, `none` and `[]` say that none applies."""
    if text == BOTTOM:
        return None
    # A CSV cell that looks like a formula, such as the label `-x`, is written behind an apostrophe.
    if (label := choices.named(text) or choices.named(text.removeprefix("'"))) is not None:
        return (label,) if multiple else label
    if multiple and text.lower() in ("none", "[]"):
        return ()
    if text.lower() in _NO_LABEL:
        return None
    named = {choices.named(as_text(part)) for part in as_collection(text) or [text]} if multiple else {None}
    if None in named:
        raise ValueError(
            f"the reading {shown(text)} is neither 'no label' nor {'a list' if multiple else 'one'} of"
            f" {quoted(choices.labels)}; to skip a reply, leave it blank"
        )
    return tuple(label for label in choices.labels if label in named)


def is_sheet(path: Path) -> bool:
    """Whether a file has a sheet's column of ids, even if a spreadsheet has saved it in another encoding."""
    if not path.is_file():
        return False
    try:
        return any(column_named(ID, row) for _, row in islice(numbered_rows(path, [ID]), 1))
    except (ValueError, ImportError):
        with path.open("rb") as file:
            return ID.encode() in file.read(4096).replace(b"\0", b"").lower()


def has_readings(path: Path) -> bool:
    """Whether a file is a sheet that someone has begun to fill. A review page holds nobody's work."""
    if not path.is_file() or is_page(path):
        return False
    try:
        rows = (row for _, row in numbered_rows(path, [ID]))
        return any(row.get(column_named("reading", row) or "reading", "") != "" for row in rows)
    except ValueError:  # What cannot be read may still be someone's work.
        return True
