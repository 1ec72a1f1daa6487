"""The values in a table's cells, which may be text in one format and numbers, lists or nulls in another."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterable, Iterator
from datetime import date, timedelta
from typing import Any

from labelparse.parsing.responses import BLOCKED, CUT_OFF, unpack_all

RawRow = dict[str, Any]
Numbered = Iterator[tuple[int, RawRow]]
"""Rows with their numbers, as an editor or a spreadsheet shows them."""
Gold = str | tuple[str, ...]
"""The text of a gold cell, or the texts in its list."""

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_NUMPY_ARRAY = re.compile(rf"\[(?:(?:{_STRING})\s+)++(?:{_STRING})\]")
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_WRAPPED = re.compile(
    r"""(\*\*?|[`"'])(\w.*)\1|\((\w)\)|\[+([^][,]+)\]+|([A-Z])[.)]|(-?\d+)\.0"""
    r"|(?i:(?:the )?answer(?: is:?|:)) +(.+?)\.?"
)
_FINISH_REASONS = ("stop", "end_turn", "eos", "stop_sequence", *CUT_OFF, *BLOCKED)
_RESPONSE_KEYS = {"usage", "usageMetadata", "system_fingerprint", "object", "ResponseMetadata"}


class NoRepliesError(ValueError):
    """A file holds something other than replies. Within a folder, it is skipped."""


def column_key(name: str) -> str:
    """A column's name apart from case and punctuation, so that `Model Output` is `model_output`."""
    return _NOT_ALPHANUMERIC.sub("", name).casefold()


def column_named(wanted: str, names: Collection[str]) -> str | None:
    """The column that a user means by a name, whatever its case and punctuation."""
    if wanted in names:
        return wanted
    key = column_key(wanted)
    return next((name for name in names if column_key(name) == key), None)


def as_text(cell: Any) -> str:
    """A cell as it was written. Null and NaN are empty, and 2.0 is 2, as pandas stores integers beside a gap."""
    if isinstance(cell, str):
        return cell
    if cell is None:
        return ""
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, float):
        return "" if cell != cell else str(cell).removesuffix(".0")
    if isinstance(cell, bool | list | tuple | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return str(cell)


def as_id(cell: Any) -> str:
    """An item's id. pandas writes 12 as `12.0` in a column that has a gap."""
    return str(cell) if type(cell) is int else as_text(cell).strip().removesuffix(".0")


def as_number(cell: Any) -> float | None:
    """The finite number in a cell, or None."""
    try:
        number = float(as_text(cell))
    except ValueError:
        return None
    return number if number - number == 0 else None


def as_integer(cell: Any) -> int | None:
    """The whole number in a cell, however it is written (`5`, `5.0`, `5e0`), or None."""
    number = as_number(cell)
    return int(number) if number is not None and number.is_integer() else None


def as_literal(cell: Any) -> Any:
    """The list or dict that a text spells in JSON or Python, as pandas writes them to CSV. Any other cell as it is."""
    if not isinstance(cell, str) or not (text := cell.strip()) or text[0] + text[-1] not in ("[]", "{}", "()"):
        return cell
    if _NUMPY_ARRAY.fullmatch(text):  # Python would join the strings into one.
        text = f"[{','.join(re.findall(_STRING, text))}]"
    for load in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                value = load(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return list(value) if isinstance(value, tuple | set) else value if isinstance(value, list | dict) else cell
    return cell


def as_collection(cell: Any) -> list[Any] | dict[Any, Any] | None:
    """A cell that holds several values: a list or mapping, itself or written as JSON or Python, or `a, b, c`."""
    cell = as_literal(cell)
    if isinstance(cell, list | dict):
        return cell
    if isinstance(cell, tuple):
        return list(cell)
    text = as_text(cell).strip()
    separator = next((mark for mark in "\n|;" if mark in text), ",")
    return [part.strip() for part in text.split(separator) if part.strip()] or None


def as_gold(cell: Any) -> Gold:
    """A gold cell as text. Several tools keep a single gold in a list."""
    if isinstance(cell := as_literal(cell), list | tuple):
        texts = tuple(as_text(each).strip() for each in cell)
        return texts[0] if len(texts) == 1 else texts
    return as_text(cell).strip()


def as_replies(cell: Any) -> list[tuple[str, str | None]]:
    """The text and finish reason of each reply in a cell. A failed request has the finish reason `error`."""
    if not _is_object(cell):
        return [(as_text(cell), None)]
    if isinstance(cell, list | tuple):
        if not any(map(_is_object, cell)):
            if len(cell) == 2 and cell[1] in _FINISH_REASONS and cell[0] not in _FINISH_REASONS:
                return [(as_text(cell[0]), cell[1])]
            return [(as_text(each), None) for each in cell or [None]]
        if all(isinstance(each, list) and dict not in map(type, each) for each in cell):
            return [reply for each in cell for reply in as_replies(each)]
    try:
        return unpack_all(cell)
    except TypeError:
        if isinstance(cell, dict) and cell.get("error"):
            return [("", "error")]
        if isinstance(cell, list) or (isinstance(cell, dict) and _RESPONSE_KEYS.isdisjoint(cell)):
            return [(as_text(cell), None)]  # A structured answer that was stored as an object.
        shape = f"the keys {quoted(cell)}" if isinstance(cell, dict) else f"the type {type(cell).__name__}"
        raise ValueError(f"a response with {shape} is unknown; name its text, as in --column output=a.b") from None


def _is_object(cell: Any) -> bool:
    """Whether a cell is a container or an SDK's object. pandas' times have attributes too."""
    return isinstance(cell, list | tuple | dict) or (
        hasattr(cell, "__dict__") and not isinstance(cell, date | timedelta)
    )


def unwrap(text: str) -> str:
    """A short answer without what it is wrapped in: `(B)`, `B.`, `[No]`, `**No**`, `Answer: B` or `2.0`."""
    text = text.strip()
    while len(text) < 200 and (match := _WRAPPED.fullmatch(text)):
        text = match[match.lastindex or 0].strip()
    return text


def is_bare(text: str) -> bool:
    """Whether a text is short enough to be a label and nothing else."""
    return len(text) <= 60 and text.count(" ") < 6 and "\n" not in text


def quoted(names: Iterable[Any], most: int = 12) -> str:
    """Values for a message: quoted, shortened, and no more than `most` of them."""
    texts = list(map(shown, names))
    return ", ".join(texts[:most]) + (f" and {len(texts) - most} more" if len(texts) > most else "")


def shown(cell: Any) -> str:
    """A value for a message."""
    text = as_text(cell)
    return repr(text if len(text) <= 60 else text[:59] + "…")
