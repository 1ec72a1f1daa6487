"""What the columns and nested fields of some sample rows hold."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from labelparse.parsing.parser import Parser, explain_pairs
from labelparse.parsing.responses import BLOCKED, CUT_OFF, unpack_all
from labelparse.replies.choices import Choices
from labelparse.replies.columns.roles import Kind, kind_of, words
from labelparse.replies.values import Row, as_literal, as_number, as_text, listed

REPLY_KINDS = ("reply", "prediction", "model")
_DEEPEST = 4
_WIDEST = 60
_ENDINGS = {"stop", "end_turn", "eos", "stop_sequence", *CUT_OFF, *BLOCKED}
_ENVELOPE = {"usage", "usageMetadata", "system_fingerprint", "object", "ResponseMetadata"}
_WRAPPED = re.compile(
    r"""(\*\*?|[`"'])(\w.*)\1|\((\w)\)|\[+([^][,]+)\]+|([A-Z])[.)]|(?i:(?:the )?answer(?: is:?|:)) +(.+?)\.?"""
)
_WHOLE = re.compile(r"(-?\d+)\.0")


def plain(text: str) -> str:
    """A short answer without what it is wrapped in: `(B)`, `B.`, `[No]`, `**No**` or `Answer: B`."""
    text = text.strip()
    while len(text) < 200 and (match := _WRAPPED.fullmatch(text) or _WHOLE.fullmatch(text)):
        text = match[match.lastindex or 0].strip()
    return text


def is_bare(text: str) -> bool:
    """Whether a text is short enough to be a label and nothing else."""
    return len(text) <= 60 and text.count(" ") < 6 and "\n" not in text


def replies_in(cell: Any) -> list[tuple[str, str | None]]:
    """The text and finish reason of each reply in a cell. A failed request has the finish reason `error`."""
    if isinstance(cell, bytes):
        cell = cell.decode()
    if not isinstance(cell, list | tuple | dict) and not hasattr(cell, "__dict__"):
        return [(as_text(cell), None)]
    if isinstance(cell, list | tuple) and not any(
        isinstance(each, dict | list) or hasattr(each, "__dict__") for each in cell
    ):
        if len(cell) == 2 and cell[1] in _ENDINGS and cell[0] not in _ENDINGS:
            return [(as_text(cell[0]), cell[1])]
        return [(as_text(each), None) for each in cell or [None]]
    if isinstance(cell, list) and all(
        isinstance(each, list) and not any(isinstance(x, dict) for x in each) for each in cell
    ):
        return [reply for each in cell for reply in replies_in(each)]
    try:
        return unpack_all(cell)
    except TypeError:
        if isinstance(cell, dict) and cell.get("error"):
            return [("", "error")]
        if not isinstance(cell, list | dict) or (isinstance(cell, dict) and _ENVELOPE & cell.keys()):
            shape = f"the keys {listed(cell)}" if isinstance(cell, dict) else f"the type {type(cell).__name__}"
            raise ValueError(f"a response with {shape} is unknown; name its text, as in --column output=a.b") from None
        return [(as_text(cell), None)]  # A structured answer that was stored as an object.


def read_with(labels: Iterable[str], replies: Sequence[str]) -> list[str | None]:
    """What the default parser takes each reply to say. Labels that cannot be told apart give nothing."""
    try:
        parser = Parser([*{each.casefold(): each for each in labels}.values()])
    except ValueError:
        return [None] * len(replies)
    return list(parser.parse_many([excerpt(reply) for reply in replies]))


def read_each(choices: Sequence[Choices | None], replies: Sequence[str]) -> list[str | None]:
    """`read_with` for replies that each have their own choices."""
    try:
        parsers = [Parser((each.options or each.labels) if each else ["?"]) for each in choices]
    except ValueError:
        return [None] * len(replies)
    return [reading.label for reading in explain_pairs(parsers, [excerpt(reply) for reply in replies])]


def excerpt(reply: str) -> str:
    """A long reply's two ends, which is where its answer is."""
    return reply if len(reply) < 2000 else f"{reply[:500]}\n{reply[-1400:]}"


def share(flags: Iterable[Any]) -> float:
    """The share of some values that are true."""
    counts = Counter(map(bool, flags))
    return counts[True] / (counts.total() or 1)


@dataclass(eq=False)
class SampledField:
    """A column or a nested field, with its cell in each sample row."""

    name: str
    """A column's name, or a JMESPath expression."""
    keys: tuple[str, ...]
    cells: list[Any]
    literal: bool = False
    """The column holds lists or objects that are written as text. `cells` has them decoded."""
    kind: Kind = "unknown"

    @property
    def is_nested(self) -> bool:
        return len(self.keys) > 1

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for key in self.keys for word in words(key))

    @cached_property
    def texts(self) -> list[str]:
        """Each cell's text. Of several replies or labels, the first."""
        return [cell.strip() if type(cell) is str else _first_text(cell) for cell in self.cells]

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, self.texts))

    @cached_property
    def plain(self) -> list[str]:
        return list(map(plain, self.texts))

    @cached_property
    def values(self) -> list[str]:
        """The distinct `plain` texts, commonest first."""
        return [text for text, _ in Counter(filter(None, self.plain)).most_common()]

    @cached_property
    def bare(self) -> bool:
        """Whether it holds labels and no prose."""
        return share(map(is_bare, self.filled)) >= 0.95

    @cached_property
    def numeric(self) -> bool:
        return share(as_number(text) is not None for text in self.plain if text) >= 0.95

    @cached_property
    def boolean(self) -> bool:
        return {text.lower() for text in self.values} <= {"true", "false", "0", "1"}

    @cached_property
    def label_like(self) -> bool:
        """Whether it has a few short values that recur."""
        return self.bare and 1 < len(self.values) <= max(5, 0.6 * len(self.filled))

    def determines(self, other: "SampledField") -> bool:
        """Whether each of its values goes with one value of another field."""
        pairs = {(own, theirs) for own, theirs in zip(self.plain, other.plain, strict=True) if own and theirs}
        return bool(pairs) and len(pairs) == len({own for own, _ in pairs})

    def shares_values(self, other: "SampledField") -> bool:
        """Whether most of its texts are among another field's."""
        values = {value.casefold() for value in other.values}
        return share(text.casefold() in values for text in self.plain if text) >= 0.5

    def agreement(self, answers: Sequence[str | None]) -> float:
        """Among the rows where it and an answer are both filled, the share where they are the same."""
        pairs = zip(self.plain, answers, strict=True)
        return share(own.casefold() == answer.casefold() for own, answer in pairs if own and answer)


def _first_text(cell: Any) -> str:
    try:
        return replies_in(cell)[0][0].strip()
    except ValueError:
        return as_text(cell)


def find_fields(rows: Sequence[Row], names: Iterable[str]) -> list[SampledField]:
    """Every column, and the fields within those that hold objects."""
    found: list[SampledField] = []
    for name in names:
        cells = [row.get(name) for row in rows]
        if not name.strip("-_") and not any(cells):  # A spreadsheet may save thousands of empty columns.
            continue
        decoded = _decoded(cells, "reply" if words(name) == ("content",) else kind_of(name))
        found += _with_inner(SampledField(name, (name,), decoded or cells, bool(decoded)), quoted(name))
    return found


def quoted(key: str) -> str:
    """A key as JMESPath spells it."""
    return key if key.isidentifier() and key.isascii() else json.dumps(key, ensure_ascii=False)


def _decoded(cells: list[Any], kind: Kind) -> list[Any] | None:
    """A column's cells as the lists or objects that they spell, unless it is the model that wrote them so."""
    texts = [cell for cell in cells if cell not in (None, "")]
    if not texts or not all(type(text) is str for text in texts) or share(text[0] in "[{" for text in texts) < 0.9:
        return None
    decoded = list(map(as_literal, cells))
    values = [each for each in decoded if isinstance(each, list | dict)]
    if len(values) < 0.9 * len(texts):
        return None
    if kind not in REPLY_KINDS or all(map(is_response, values)):
        return decoded
    in_python = share(text[1:].lstrip().startswith("'") for text in texts) > 0.5
    if all(isinstance(each, list) for each in values):
        sizes = set(map(len, values))
        return decoded if in_python or (len(sizes) == 1 and sizes != {1} and isinstance(values[0][:1], list)) else None
    # A model may answer in Python's quotes too, so the object must hold a reply under a name of its own.
    inner = {word for each in values[:5] for key in each for word in words(str(key))}
    return decoded if in_python and inner & {"content", "response", "output", "completion", "raw"} else None


def is_response(cell: Any) -> bool:
    """Whether a cell is a provider's response, a conversation or a request's error."""
    if not isinstance(cell, dict | list) or not cell or (isinstance(cell, list) and not isinstance(cell[0], dict)):
        return False
    if isinstance(cell, list) and "role" not in cell[0] and "type" not in cell[0] and "generated_text" not in cell[0]:
        return False
    try:
        unpack_all(cell)
    except (TypeError, ValueError):
        return isinstance(cell, dict) and cell.keys() == {"error"}
    return not isinstance(cell, dict) or not any(kind_of(str(key)) in ("gold", "prediction") for key in cell)


def _with_inner(field: SampledField, expression: str) -> Iterator[SampledField]:
    field.kind = kind_of(*field.keys)
    filled = [cell for cell in field.cells if cell not in (None, "", [], {})]
    if not filled or len(field.keys) > _DEEPEST or share(map(is_response, filled[:20])) > 0.5:
        yield field
        return
    objects: list[Any] = field.cells
    if all(isinstance(cell, list) and isinstance(cell[0], dict) for cell in filled):
        if max(map(len, filled)) == 1:
            expression += "[0]"
        elif not field.is_nested:
            expression += "[]"
        else:
            yield field
            return
        objects = [cell[0] if cell and isinstance(cell, list) else None for cell in field.cells]
    keys = dict.fromkeys(key for cell in objects if isinstance(cell, Mapping) for key in cell if isinstance(key, str))
    inner = [
        each
        for key in (keys if len(keys) <= _WIDEST and share(isinstance(c, Mapping) for c in objects if c) > 0.5 else ())
        for each in _with_inner(
            SampledField(
                f"{expression}.{quoted(key)}",
                (*field.keys, key),
                [cell.get(key) if isinstance(cell, Mapping) else None for cell in objects],
            ),
            f"{expression}.{quoted(key)}",
        )
    ]
    # An object that holds the reply is not the reply, but one such as {"text": ..., "label": ...} is.
    own = [kind_of(each.keys[-1]) for each in inner if each.kind in REPLY_KINDS]
    if inner and (
        field.kind not in REPLY_KINDS
        or {"reply", "model"} & set(own)
        or set(own) == {"unknown"}
        or expression.endswith("[]")
    ):
        field.kind = "other"
    yield field
    yield from (inner if field.kind == "other" else ())
