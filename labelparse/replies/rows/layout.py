"""A source's rows as blocks of replies, a list for each role. This runs for every row, so it works by columns."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice, repeat
from operator import itemgetter
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple

from labelparse.parsing.parser import MAX_LENGTH
from labelparse.replies.columns.assign import Columns, expression
from labelparse.replies.columns.fields import replies_in
from labelparse.replies.columns.gold_file import load_gold
from labelparse.replies.columns.option_columns import options_in
from labelparse.replies.columns.roles import usual_columns
from labelparse.replies.formats.scan import WHOLE, Shard
from labelparse.replies.labels.gold import gold_value
from labelparse.replies.settings import ReadSettings
from labelparse.replies.sources import Source
from labelparse.replies.values import Numbered, Row, as_id, as_integer, as_literal, as_text, listed, shown

COLUMN = "\0column"
"""Keys that are added to a row begin with a null, which no file's do. This one says which output a reply is from."""
PLACE = "\0place"
"""Which of a row's replies this is."""
_OUTPUT, _PART = "\0output", "\0part"
BLOCK_ROWS = 250
_BLOCK_CHARACTERS = 500_000
_LATE_ROLES = (
    "gold",
    "item",
    "task",
    "model",
    "repeat",
    "labels",
    "options",
    "finish_reason",
    "reading",
    "failed",
    "error",
)
_SHOTS = re.compile(r"[-_ ]?shots?$")
_ERROR_TEXT = re.compile(r"(?i)\W*(?:\w+ ){0,2}\w*(?:error|exception|fail|timed? ?out|rate.?limit)")
# "Error: the verb is missing" is a reply.
_API_ERROR = re.compile(
    r"(?i)[\[<]?(?:api[ _]?|request |http ?)?(?:error|exception)\b.{0,200}?"
    r"(?:rate.?limit|timed? ?out|quota|connection|overloaded|max retries|(?:code|status)\W{1,3}[45]\d\d\b)"
)
_TRUE = {"true", "1", "yes"}
_NO_ERROR = {"", "false", "0", "none", "null", "nan", "{}", "[]"}
_TEXT = {str}


class RunKey(NamedTuple):
    """Replies that are scored together."""

    task: str = ""
    model: str = ""
    shots: int | None = None
    condition: str = ""


@dataclass(frozen=True, eq=False)
class Stated:
    """What a row itself says of its run. Rows that say the same share one, which is quick to look up."""

    run: RunKey
    column: str
    settings: tuple[tuple[str, str], ...]


class Block(NamedTuple):
    """Some replies. A row that holds several stands once for each."""

    roles: Mapping[str, str]
    numbers: Sequence[int]
    rows: Sequence[Row]
    outputs: list[str]
    finish_reasons: Sequence[str | None]
    failed: Sequence[bool]
    stated: Sequence[Stated]
    items: Sequence[str | None]
    repeats: Sequence[str]

    def cells(self, role: str) -> list[Any]:
        """The cells of a role, which are None where it has no column."""
        return _cells(self.rows, self.roles.get(role))


@dataclass
class Layout:
    """How one source is read."""

    source: Source
    columns: Columns
    names: frozenset[str]
    """The columns of the first rows."""
    settings: ReadSettings
    gold_file: tuple[Path, str] | None = None
    """A table of items, and the column of ids by which it is joined."""
    defaults: dict[str, Any] = field(default_factory=dict)
    """The task, model, shots, condition and repeat of rows that state none."""
    by_column: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The same for each of several outputs."""
    row_ids: str | None = None
    """Where there are no ids but rows line up: what stands before a row's number to make its id."""
    same_item: dict[int, int] = field(default_factory=dict)
    """Where rows line up within the source: the number of the first row of each row's item."""
    skipped: frozenset[int] = frozenset()
    """The numbers of rows that another row replaces."""
    repeated: Mapping[int, int] = field(default_factory=dict)
    """For rows that repeat an item without saying so: which repeat each is."""

    def run(self, stated: Stated) -> RunKey:
        """A row's run. Its own columns come first, then its output's name, then its file's."""
        own, settings, named = stated.run, stated.settings, self.by_column.get(stated.column, {})
        given = self.defaults | named
        conditions = [
            own.condition,
            *(f"{name}={value}" for name, value in settings if name in self.columns.conditions),
        ]
        conditions += [self.defaults.get("condition", ""), named.get("condition", "")]
        return RunKey(
            own.task or given.get("task", ""),
            own.model or given.get("model", ""),
            given.get("shots") if own.shots is None else own.shots,
            ",".join(filter(None, conditions)),
        )

    def blocks(
        self, shard: Shard = WHOLE, passed_over: Counter[str] | None = None, most: int = BLOCK_ROWS
    ) -> Iterator[Block]:
        """The replies of one shard. Blocks are shorter where replies are long."""
        rows = self.source.rows(shard, passed_over)
        if self.skipped:
            rows = (each for each in rows if each[0] not in self.skipped)
        columns = self.columns
        if self.gold_file or columns.nested or columns.literals or len(columns.outputs) > 1:
            rows = self._flattened(rows)
        roles, known, size = dict(columns.roles), set(self.names), min(most, 16)
        while pairs := list(islice(rows, size)):
            numbers, cells = zip(*pairs, strict=True)
            if not self.source.tool and (new := set().union(*cells) - known):
                known |= new
                roles = roles | self._late_roles(new, roles)
            block = self._block(roles, numbers, cells)
            size = max(1, min(most, _BLOCK_CHARACTERS * len(pairs) // (1 + sum(map(len, block.outputs)))))
            yield block

    def options(self, block: Block) -> list[Any]:
        """Each reply's options, as a cell of a column `options` would hold them."""
        columns = self.columns
        if columns.prompt:
            return [options_in(as_text(cell)) for cell in _cells(block.rows, columns.prompt)]
        if columns.options:
            keys = columns.option_keys or [*(self.settings.labels or ())] or ascii_uppercase
            keys = keys if all(len(str(key)) < 3 for key in keys) else ascii_uppercase
            texts = zip(*(map(as_text, _cells(block.rows, name)) for name in columns.options.values()), strict=True)
            return [{key: text for key, text in zip(keys, row, strict=False) if text.strip()} for row in texts]
        cells = block.cells("options")
        if columns.option_keys:
            return [
                dict(zip(columns.option_keys, cell, strict=False)) if type(cell) is list else cell for cell in cells
            ]
        return cells

    def error(self, number: int, cause: object) -> ValueError:
        """An error that names its file and row."""
        return ValueError(f"{self.source.name}, row {number}: {cause}")

    def _late_roles(self, names: set[str], roles: Mapping[str, str]) -> dict[str, str]:
        """Roles whose column first occurs far down a file."""
        open_roles = (role for role in _LATE_ROLES if role not in roles and role not in self.settings.columns)
        free = sorted(name for name in names if not name.startswith("\0") and name not in self.columns.nested)
        return {role: found[0] for role in open_roles if (found := usual_columns(role, free))}

    def _flattened(self, rows: Numbered) -> Numbered:
        """Rows with their gold joined, their nested fields as columns, and one of the outputs each."""
        columns, samples = self.columns, self.columns.samples
        gold = self.gold_file and load_gold(self.gold_file[0], self.settings)
        # Where each object in a list of replies has its own gold, they answer different questions.
        place = _PART if samples and columns.roles.get("gold", "").startswith(samples) else PLACE
        listing = samples.rpartition("[")[0] if samples else ""
        searches = {
            name: expression(
                f"{listing}[0].{name.removeprefix(samples)}" if samples and name.startswith(samples) else name
            ).search
            for name in columns.nested
        }
        root = json.loads(listing) if listing.startswith('"') else listing
        for number, row in rows:
            try:
                if gold and self.gold_file:
                    row = gold.join(row, self.gold_file[1], columns.roles.get("task"))
                row = row | {name: as_literal(row[name]) for name in columns.literals if name in row}
                listed_replies = row.get(root) if samples and isinstance(row.get(root), list) else None
                each_reply = [row | {root: [each], place: at} for at, each in enumerate(listed_replies or ())] or [row]
                for each in each_reply:
                    each |= {name: search(each) for name, search in searches.items()}
            except ValueError as cause:
                raise self.error(number, cause) from None
            for each in each_reply:
                if len(columns.outputs) == 1:
                    yield number, each
                else:
                    yield from ((number, each | {COLUMN: name, _OUTPUT: each.get(name)}) for name in columns.outputs)

    def _block(self, roles: Mapping[str, str], numbers: Sequence[int], rows: Sequence[Row]) -> Block:
        name = self.columns.outputs[0] if len(self.columns.outputs) == 1 else _OUTPUT
        outputs = _cells(rows, name)
        finish_reasons: Sequence[str | None] = _mapped(_finish_reason, _cells(rows, roles.get("finish_reason")))
        placed = bool(self.columns.samples)
        if set(map(type, outputs)) != _TEXT:
            numbers, rows, outputs, finish_reasons = self._unpacked(name, roles, numbers, rows, finish_reasons)
            placed = True
        if self.columns.echo:
            prompts = (as_text(cell).strip() for cell in _cells(rows, self.columns.echo))
            outputs = [text.lstrip().removeprefix(prompt) for text, prompt in zip(outputs, prompts, strict=True)]
        if (longest := max(map(len, outputs))) > MAX_LENGTH:
            number = numbers[list(map(len, outputs)).index(longest)]
            raise self.error(number, f"the reply has {longest:,} characters, and the limit is {MAX_LENGTH:,}")
        stated = self._stated(roles, numbers, rows)
        repeats = self._repeats(roles, numbers, rows, placed)
        failed = self._failed(roles, rows, outputs, finish_reasons)
        return Block(
            roles, numbers, rows, outputs, finish_reasons, failed, stated, self._items(roles, numbers, rows), repeats
        )

    def _unpacked(
        self,
        name: str,
        roles: Mapping[str, str],
        numbers: Sequence[int],
        rows: Sequence[Row],
        finish_reasons: Sequence[str | None],
    ) -> Any:
        """The number, row, text and finish reason of each reply in cells that are not plain text."""
        found = []
        for number, row, finish_reason in zip(numbers, rows, finish_reasons, strict=True):
            cell = row.get(name)
            if name not in row and not any(row.get(roles.get(role, "")) for role in ("failed", "error")):
                raise self.error(number, f"it has no {name!r}, only {listed(row)}")
            is_label_list = isinstance(cell, list) and self.columns.label_lists and all(type(x) is str for x in cell)
            try:
                replies = [(as_text(cell), None)] if is_label_list else replies_in(cell)
            except ValueError as cause:
                raise self.error(number, cause) from None
            for place, (text, own_reason) in enumerate(replies):
                within = f"{row[PLACE]}/{place}" if PLACE in row else place
                each = row if len(replies) == 1 else row | {name: text, PLACE: within} | self._nth(row, place)
                found.append((number, each, text, finish_reason or own_reason))
        return map(list, zip(*found, strict=True))

    def _nth(self, row: Row, place: int) -> Row:
        """The stored predictions of one of a row's replies."""
        names = self.columns.predictions.get(row.get(COLUMN, self.columns.outputs[0]), ())
        return {name: next(iter(row[name][place:]), None) for name in names if isinstance(row.get(name), list)}

    def _stated(self, roles: Mapping[str, str], numbers: Sequence[int], rows: Sequence[Row]) -> Sequence[Stated]:
        names = (*(roles.get(role) for role in RunKey._fields), COLUMN if len(self.columns.outputs) > 1 else None)
        extra = self.columns.conditions
        if not any(names) and not extra:
            return [_stated(extra, (None,) * len(names))] * len(rows)
        keys = list(zip(*(_cells(rows, name) for name in (*names, *extra)), strict=True))
        try:
            distinct = set(keys)
        except TypeError:  # A list or an object stands for its text.
            distinct = set(keys := [tuple(map(as_text, key)) for key in keys])
        known = {}
        for key in distinct:
            try:
                known[key] = _stated(extra, key)
            except ValueError as cause:
                raise self.error(numbers[keys.index(key)], cause) from None
        return list(map(known.__getitem__, keys))

    def _items(self, roles: Mapping[str, str], numbers: Sequence[int], rows: Sequence[Row]) -> Sequence[str | None]:
        items: list[Any]
        if "item" in roles and roles["item"] == self.columns.question:
            texts = (as_text(cell).encode(errors="replace") for cell in _cells(rows, roles["item"]))
            items = [hashlib.blake2b(text, digest_size=8).hexdigest() if text else None for text in texts]
        elif "item" in roles:
            items = _ids(_cells(rows, roles["item"]))
        elif self.row_ids is not None or _PART in rows[0]:
            items = [f"{self.row_ids or 'row '}{self.same_item.get(number, number)}" for number in numbers]
        else:
            return [None] * len(rows)
        for name in (*self.columns.ids, *([_PART] if self.columns.samples else ())):
            parts = map(as_id, _cells(rows, name))
            items = [f"{item}/{part}" if item and part else item for item, part in zip(items, parts, strict=True)]
        return items

    def _repeats(
        self, roles: Mapping[str, str], numbers: Sequence[int], rows: Sequence[Row], placed: bool
    ) -> Sequence[str]:
        parts = [_mapped(as_id, _cells(rows, name)) for name in (roles.get("repeat"), placed and PLACE) if name]
        if "repeat" in self.defaults:
            parts.insert(0, [self.defaults["repeat"]] * len(rows))
        if self.by_column:
            parts.append([self.by_column[row[COLUMN]].get("repeat", "") for row in rows])
        if self.repeated:
            parts.append([as_id(self.repeated.get(number)) for number in numbers])
        if len(parts) < 2:
            return parts[0] if parts else [""] * len(rows)
        return ["/".join(filter(None, each)) for each in zip(*parts, strict=True)]

    def _failed(
        self, roles: Mapping[str, str], rows: Sequence[Row], outputs: list[str], reasons: Sequence[str | None]
    ) -> list[bool]:
        marks, errors = (_cells(rows, roles.get(role)) for role in ("failed", "error"))
        messages = [False] * len(rows) if self.source.tool else _error_messages(outputs)
        if not any(marks) and not any(errors) and "error" not in reasons:
            return messages
        # In a table, `failed` beside a reply usually says that the reply was wrong.
        trusted = bool(self.source.tool or self.settings.chosen("failed"))
        return [
            is_message
            or (
                as_text(mark).strip().lower() in _TRUE
                and (trusted or not text.strip() or bool(_ERROR_TEXT.match(text)))
            )
            or (not text and (reason == "error" or as_text(error).strip().lower() not in _NO_ERROR))
            for mark, error, text, reason, is_message in zip(marks, errors, outputs, reasons, messages, strict=True)
        ]


def gold_cells(block: Block) -> list[Any]:
    """Each reply's gold, or its targets where any of several is right, in a form that can be hashed."""
    cells = block.cells("gold")
    if "targets" in block.roles:
        cells = [
            gold if targets is None else targets for targets, gold in zip(block.cells("targets"), cells, strict=True)
        ]
    return cells if set(map(type, cells)) <= {str, int, type(None)} else list(map(gold_value, cells))


def shown_row(row: Row, layout: Layout, text: str) -> Row:
    """A flattened row for `labelparse parse` to write: without added keys, and with only its own reply."""
    columns = layout.columns
    hidden = {*columns.nested, *(columns.outputs if COLUMN in row else ())}
    kept = {name: cell for name, cell in row.items() if name not in hidden and not name.startswith("\0")}
    if COLUMN in row:
        kept |= {"column": row[COLUMN], "reply" if "output" in kept else "output": text}
    return kept | ({"repeat": row[PLACE]} if PLACE in row and "repeat" not in kept else {})


def _cells(rows: Sequence[Row], name: str | None) -> list[Any]:
    return [None] * len(rows) if name is None else list(map(dict.get, rows, repeat(name)))


def _ids(cells: list[Any]) -> list[Any]:
    """`as_id` of each cell, and None for an empty one."""
    kinds = set(map(type, cells))
    if kinds == {int}:
        return list(map(str, cells))
    ids = list(map(str.removesuffix, map(str.strip, cells), repeat(".0")) if kinds == _TEXT else map(as_id, cells))
    return ids if all(ids) else [each or None for each in ids]


def _mapped(function: Any, cells: list[Any]) -> list[Any]:
    """A function of each cell, called once for each distinct value."""
    try:
        results = {cell: function(cell) for cell in set(cells)}
    except TypeError:
        return list(map(function, cells))
    return list(map(results.__getitem__, cells))


def _error_messages(outputs: list[str]) -> list[bool]:
    """Which texts are what a script stored in place of a reply."""
    starts = "".join(map(itemgetter(slice(16)), outputs)).lower()
    if "error" not in starts and "except" not in starts:
        return [False] * len(outputs)
    return list(map(bool, map(_API_ERROR.match, outputs)))


def _finish_reason(cell: Any) -> str | None:
    return as_text(cell).strip() or None


@lru_cache(maxsize=1 << 16)
def _stated(extra: tuple[str, ...], cells: tuple[Any, ...]) -> Stated:
    task, model, shots, condition, _, *settings = (as_text(cell).strip() for cell in cells)
    count = as_integer(_SHOTS.sub("", shots.lower()).replace("zero", "0").replace("one", "1"))
    if shots and (count is None or count < 0):
        raise ValueError(f"shots is {shown(shots)}, not a whole number; for a name, use --column condition=NAME")
    return Stated(RunKey(task, model, count, condition), cells[4] or "", tuple(zip(extra, settings, strict=True)))
