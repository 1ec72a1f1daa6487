"""What the fields of some sample rows hold. A field is a column, or a value nested within one."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, lru_cache
from typing import Any

from labelparse.parsing.responses import unpack_all
from labelparse.replies.columns.roles import (
    GENERIC_WORDS,
    REPLY_KINDS,
    ROLES,
    Kind,
    flag,
    kind_of,
    name_words,
    usual_columns,
)
from labelparse.replies.probe import fraction, probe
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import (
    RawRow,
    as_literal,
    as_number,
    as_replies,
    as_text,
    column_named,
    is_bare,
    shown,
    unwrap,
)

LIST_PATH = re.compile(r'(\w+|"(?:[^"\\]|\\.)+")\[\*?\]\.')
"""The start of a JMESPath expression that leads into each object of a column's list, as in `samples[].text`."""
_MOST_DEPTH = 4
_MOST_KEYS = 60


@dataclass(eq=False)
class SampledField:
    """A field, with its cell in each sample row."""

    name: str
    """A column's name, or a JMESPath expression."""
    keys: tuple[str, ...]
    cells: list[Any]
    kind: Kind = "other"
    literal: bool = False
    """The column holds lists or objects that are written as text. `cells` has them decoded."""

    @property
    def is_nested(self) -> bool:
        return len(self.keys) > 1

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(word for key in self.keys for word in name_words(key))

    @cached_property
    def run_words(self) -> tuple[str, ...]:
        """The words of its name that may tell its run: `gpt` and `4` in `gpt4_raw_answer`."""
        return tuple(word for key in self.keys for word in name_words(key) if word not in GENERIC_WORDS)

    @cached_property
    def texts(self) -> list[str]:
        """Each cell's text. Of several replies or labels, the first."""
        return [_first_text(cell).strip() for cell in self.cells]

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(None, self.texts))

    @cached_property
    def answers(self) -> list[str]:
        """Each text without brackets or quotes round it."""
        return list(map(unwrap, self.texts))

    @cached_property
    def values(self) -> list[str]:
        """The distinct answers, commonest first."""
        return [text for text, _ in Counter(filter(None, self.answers)).most_common()]

    @cached_property
    def bare(self) -> bool:
        """Whether it holds short answers and no prose."""
        return fraction(map(is_bare, self.filled)) >= 0.95

    @cached_property
    def numeric(self) -> bool:
        return fraction(as_number(text) is not None for text in self.answers if text) >= 0.95

    @property
    def boolean(self) -> bool:
        return {text.lower() for text in self.values} <= {"true", "false", "0", "1"}

    @property
    def categorical(self) -> bool:
        """Whether it has a few short values that recur."""
        return self.bare and 1 < len(self.values) <= max(5, 0.6 * len(self.filled))

    @property
    def has_lists(self) -> bool:
        return any(isinstance(cell, list) and len(cell) > 1 for cell in self.cells)

    def among(self, values: Iterable[object]) -> float:
        """The fraction of its answers that are among some values, in any letter case."""
        known = {str(value).casefold() for value in values}
        return fraction(text.casefold() in known for text in self.answers if text)

    def gives(self, labels: Sequence[str]) -> float:
        """The fraction of its texts in which the default parser finds one of the labels."""
        return fraction(probe(labels, self.filled[:60])) if labels else 0.0

    def agreement(self, answers: Sequence[str | None]) -> float:
        """Among the rows where both are filled, the fraction where its answer is the given one."""
        pairs = zip(self.answers, answers, strict=True)
        return fraction(own.casefold() == other.casefold() for own, other in pairs if own and other)

    def determines(self, other: "SampledField") -> bool:
        """Whether each of its values goes with one value of another field."""
        pairs = {pair for pair in zip(self.answers, other.answers, strict=True) if all(pair)}
        return 0 < len(pairs) == len(dict(pairs))


class TableSample:
    """Some rows of the files that have the same columns."""

    def __init__(self, file: str, rows: Sequence[RawRow], names: Iterable[str], origins: Sequence[int] = ()) -> None:
        self.file, self.rows = file, rows
        self.origins = origins or [0] * len(rows)
        """Which of the files each row is from."""
        self.fields = [field for name in names for field in _column_fields(name, [row.get(name) for row in rows])]

    def named(self, wanted: str) -> list[SampledField]:
        """The fields that a user means by a name, by a name with `*` in it, or by a JMESPath expression."""
        fields = {field.name: field for field in self.fields}
        if wanted in fields:
            return [fields[wanted]]
        if "*" in wanted and (matches := [field for field in self.fields if fnmatchcase(field.name, wanted)]):
            return matches
        if "*" not in wanted and (name := column_named(wanted, fields)):
            return [fields[name]]
        roots = [field.name for field in self.fields if not field.is_nested and jmespath_key(field.name) in wanted]
        cells = [nested_value({name: as_literal(row.get(name)) for name in roots}, wanted) for row in self.rows]
        if not roots or all(cell is None for cell in cells):
            return []
        self.fields.append(SampledField(wanted, (roots[0], wanted), cells))
        return self.fields[-1:]

    def chosen(self, settings: ReadSettings) -> dict[str, list[SampledField]]:
        """The fields that the user named and that these rows have, by role."""
        found = {role: [field for name in settings.chosen(role) for field in self.named(name)] for role in ROLES}
        return {role: list(dict.fromkeys(fields)) for role, fields in found.items() if fields}

    def usual(self, role: str, taken: Collection[SampledField] = ()) -> list[SampledField]:
        """The fields that have a role's likeliest usual name. A column comes before a nested field."""
        free = [field for field in self.fields if field not in taken]
        groups = [[field for field in free if not field.is_nested]]
        if role not in ("error", "failed", "reading", "condition", "labels"):
            groups.append([field for field in free if field.is_nested and field.filled])
        for fields in groups:
            if names := usual_columns(role, (field.keys[-1] for field in fields)):
                return [field for field in fields if field.keys[-1] in names]
        return []


def prefer(fields: list[SampledField], test: Callable[[SampledField], object]) -> list[SampledField]:
    """The fields that pass a test, or all of them if none does."""
    return list(filter(test, fields)) or fields


def ambiguous(file: str, role: str, fields: Sequence[SampledField], advice: str = "") -> ValueError:
    """The error for fields that would give different scores, with the flag for each."""
    names = " and ".join(shown(field.name) for field in fields[:6])
    flags = " or ".join(flag(role, field.name) for field in fields[:6])
    return ValueError(f"{file}: {names} could each be the {role} column; choose with {flags}{advice}")


def jmespath_key(key: str) -> str:
    """A key as JMESPath spells it."""
    return key if key.isidentifier() and key.isascii() else json.dumps(key, ensure_ascii=False)


def nested_value(row: RawRow, path: str) -> Any:
    """The value of a JMESPath expression, or None if it is no expression. `samples[].text` is the first sample's."""
    expression = _compiled(path)
    return None if expression is None else expression.search(row)


@lru_cache(maxsize=1024)
def _compiled(path: str) -> Any:
    import jmespath

    try:
        return jmespath.compile(LIST_PATH.sub(r"\1[0].", path, 1) if LIST_PATH.match(path) else path)
    except jmespath.exceptions.JMESPathError:
        return None


def is_response(cell: Any) -> bool:
    """Whether a cell is a provider's response, a conversation or a request's error."""
    first = cell[0] if cell and isinstance(cell, list) else cell
    if not isinstance(first, dict) or (first is not cell and not first.keys() & {"role", "type", "generated_text"}):
        return False
    try:
        unpack_all(cell)
    except (TypeError, ValueError):
        return first is cell and first.keys() == {"error"}
    return first is not cell or not any(kind_of(str(key)) in ("gold", "prediction") for key in first)


def _first_text(cell: Any) -> str:
    try:
        return cell if type(cell) is str else as_replies(cell)[0][0]
    except ValueError:
        return as_text(cell)


def _column_fields(name: str, cells: list[Any]) -> Iterable[SampledField]:
    if not name.strip("-_") and not any(cells):  # A spreadsheet may save thousands of empty columns.
        return ()
    decoded = _decoded(cells, kind_of(name) in REPLY_KINDS or name_words(name) == ("content",))
    return _with_nested(SampledField(name, (name,), decoded or cells, kind_of(name), bool(decoded)))


def _decoded(cells: list[Any], may_be_reply: bool) -> list[Any] | None:
    """A column's texts as the lists or objects that they spell, unless it is the model that wrote them so."""
    texts = [cell for cell in cells if cell not in (None, "")]
    if set(map(type, texts)) != {str} or fraction(text[0] in "[{" for text in texts) < 0.9:
        return None
    decoded = list(map(as_literal, cells))
    values = [each for each in decoded if isinstance(each, list | dict)]
    if len(values) < 0.9 * len(texts):
        return None
    if not may_be_reply or all(map(is_response, values)):
        return decoded
    in_python = fraction(text[1:].lstrip().startswith("'") for text in texts) > 0.5
    if all(isinstance(each, list) for each in values):  # Samples of a reply are as many in every row.
        sizes = set(map(len, values))
        return decoded if in_python or (len(sizes) == 1 and sizes != {1}) else None
    # A model may answer in Python's quotes too, so the object must hold a reply under a name of its own.
    inner = {word for each in values[:5] for key in each for word in name_words(str(key))}
    return decoded if in_python and inner & {"content", "response", "output", "completion", "raw"} else None


def _with_nested(field: SampledField) -> list[SampledField]:
    """A field and those within it. A structured answer, such as `{"text": ..., "label": ...}`, stays whole."""
    nested = [each for child in _children(field) for each in _with_nested(child)]
    kinds = {kind_of(each.keys[-1]) for each in nested if each.kind in REPLY_KINDS}
    holds_replies = kinds & {"reply", "model"} or kinds == {"unknown"} or any("[]" in each.name for each in nested)
    if not nested or (field.kind in REPLY_KINDS and not holds_replies):
        return [field]
    field.kind = "other"
    return [field, *nested]


def _children(field: SampledField) -> Iterator[SampledField]:
    """A field for each key of the objects, or lists of objects, that a field holds."""
    filled = [cell for cell in field.cells if cell]
    if not filled or len(field.keys) > _MOST_DEPTH or fraction(map(is_response, filled[:20])) > 0.5:
        return
    path, objects = field.name if field.is_nested else jmespath_key(field.name), field.cells
    if all(isinstance(cell, list) and isinstance(cell[0], dict) for cell in filled):
        has_several = max(map(len, filled)) > 1
        if has_several and field.is_nested:
            return
        path += "[]" if has_several else "[0]"
        objects = [cell[0] if cell else None for cell in objects]
    if fraction(isinstance(cell, Mapping) for cell in objects if cell) <= 0.5:
        return
    objects = [cell if isinstance(cell, Mapping) else {} for cell in objects]
    keys = dict.fromkeys(key for cell in objects for key in cell if isinstance(key, str))
    for key in keys if len(keys) <= _MOST_KEYS else ():
        cells = [cell.get(key) for cell in objects]
        yield SampledField(f"{path}.{jmespath_key(key)}", (*field.keys, key), cells, kind_of(*field.keys, key))
