"""A source's replies in blocks, with a list for each role. Every row goes through this twice, so it works by column."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice, repeat
from operator import itemgetter
from typing import Any

from labelparse.parsing.parser import MAX_LENGTH
from labelparse.replies.columns.named_columns import NAMED_ROLES
from labelparse.replies.columns.roles import usual_columns
from labelparse.replies.formats.scan import WHOLE, Shard
from labelparse.replies.rows.flatten import COLUMN, PART, PLACE, flat_rows, unpacked
from labelparse.replies.rows.layout import Layout, RowRun, RunKey
from labelparse.replies.values import RawRow, as_gold, as_id, as_integer, as_text, is_bare, shown

BLOCK_ROWS = 250
_BLOCK_CHARACTERS = 500_000
_LATE_ROLES = {"gold", "item", *NAMED_ROLES} - {"shots", "condition"}
_SHOTS = re.compile(r"[-_ ]?shots?$")
_ERROR_TEXT = re.compile(r"(?i)\s*$|\W*(?:\w+ ){0,2}\w*(?:error|exception|fail|timed? ?out|rate.?limit)")
_API_FAULT = r"rate.?limit|timed? ?out|quota|connection|overloaded|max retries|(?:code|status)\W{1,3}[45]\d\d\b"
# "Error: the verb is missing" is a reply.
_API_ERROR = re.compile(rf"(?i)[\[<]?(api[ _]?|request |http ?)?(error|exception)\b.{{0,200}}?({_API_FAULT})")
_NO_ERROR = {"", "false", "0", "none", "null", "nan", "{}", "[]"}


@dataclass(frozen=True)
class Block:
    """Some replies. A row that holds several is here once for each."""

    layout: Layout
    roles: Mapping[str, str]
    numbers: Sequence[int]
    rows: Sequence[RawRow]
    outputs: Sequence[str]
    response_reasons: Sequence[str | None]
    """The finish reason within each cell that holds a provider's response."""

    def take(self, places: Sequence[int]) -> "Block":
        """Some of the replies."""
        lists: Any = (self.numbers, self.rows, self.outputs, self.response_reasons)
        return Block(self.layout, self.roles, *([each[place] for place in places] for each in lists))

    def cells(self, role: str) -> list[Any]:
        """The cells of a role, which are None where it has no column."""
        return _column(self.rows, self.roles.get(role))

    @cached_property
    def runs(self) -> list[RowRun]:
        columns = self.layout.columns
        names = [*map(self.roles.get, RunKey._fields), COLUMN if len(columns.outputs) > 1 else None, self.layout.by]
        names += columns.conditions
        present = list(filter(None, names))

        def run_of(cells: tuple[Any, ...]) -> RowRun:
            row = dict(zip(present, cells, strict=True))
            try:
                return _row_run(columns.conditions, *(as_text(row[name]) if name else "" for name in names))
            except ValueError as cause:
                raise self.layout.error(self.numbers[keys.index(cells)], cause) from None

        keys = list(zip(*(_column(self.rows, name) for name in present), strict=True)) or [()] * len(self.rows)
        return _map_distinct(run_of, keys)

    @cached_property
    def items(self) -> Sequence[str | None]:
        layout, columns = self.layout, self.layout.columns
        if "item" in self.roles:
            cells = self.cells("item")
            items = list(map(_digest, cells)) if self.roles["item"] == columns.question else _ids(cells)
        elif layout.row_ids is not None or PART in self.rows[0]:
            items = [f"{layout.row_ids or 'row '}{layout.same_item.get(number, number)}" for number in self.numbers]
        else:
            return [None] * len(self.rows)
        for name in (*columns.ids, *([PART] if columns.list_path else ())):
            parts = _ids(_column(self.rows, name))
            items = [f"{item}/{part}" if item and part else item for item, part in zip(items, parts, strict=True)]
        return items if all(items) else [item or None for item in items]

    @cached_property
    def repeats(self) -> Sequence[str]:
        layout = self.layout
        parts = [[layout.defaults["repeat"]] * len(self.rows)] if "repeat" in layout.defaults else []
        if "repeat" in self.roles:
            parts.append(_map_distinct(as_id, self.cells("repeat")))
        if any(map(dict.__contains__, self.rows, repeat(PLACE))):
            parts.append(_ids(_column(self.rows, PLACE)))
        if layout.by_column:
            parts.append([layout.by_column[row[COLUMN]].get("repeat", "") for row in self.rows])
        if layout.repeat_of_row:
            parts.append([as_id(layout.repeat_of_row.get(number)) for number in self.numbers])
        if len(parts) < 2:
            return parts[0] if parts else [""] * len(self.rows)
        return ["/".join(filter(None, each)) for each in zip(*parts, strict=True)]

    @cached_property
    def golds(self) -> list[Any]:
        """Each reply's gold, or its targets where any of several is right, in a form that can be hashed."""
        cells = self.cells("gold")
        if "targets" in self.roles:
            pairs = zip(cells, self.cells("targets"), strict=True)
            cells = [gold if targets is None else targets for gold, targets in pairs]
        return cells if set(map(type, cells)) <= {str, int, type(None)} else list(map(as_gold, cells))

    @cached_property
    def options(self) -> list[Any]:
        """Each reply's options, as a cell of a column `options` would hold them."""
        fields, cells = self.layout.columns.options, self.cells("options")
        return list(map(fields.of, self.rows, cells)) if fields else cells

    @cached_property
    def finish_reasons(self) -> Sequence[str | None]:
        if "finish_reason" not in self.roles:
            return self.response_reasons
        stated = _map_distinct(lambda cell: as_text(cell).strip(), self.cells("finish_reason"))
        return [own or other for own, other in zip(stated, self.response_reasons, strict=True)]

    @cached_property
    def marked_failed(self) -> list[bool]:
        return _map_distinct(lambda cell: as_text(cell).strip().lower() in ("true", "1", "yes"), self.cells("failed"))

    @cached_property
    def failed(self) -> list[bool]:
        """Which replies are failed requests."""
        is_log, errors = bool(self.layout.source.tool), self.cells("error")
        failed = [False] * len(self.rows) if is_log else _are_api_errors(self.outputs)
        if not any(self.cells("failed")) and not any(errors) and "error" not in self.finish_reasons:
            return failed
        # In a table, `failed` beside a reply usually says that the reply was wrong.
        is_trusted = is_log or self.layout.settings.chosen("failed")
        for place, text in enumerate(self.outputs):
            if self.marked_failed[place] and (is_trusted or _ERROR_TEXT.match(text)):
                failed[place] = True
            elif not text:
                has_error = as_text(errors[place]).strip().lower() not in _NO_ERROR
                failed[place] = has_error or self.finish_reasons[place] == "error"
            elif errors[place] and is_bare(text):  # It may be a script's stand-in, such as `unknown`.
                failed[place] |= bool(re.search(_API_FAULT, as_text(errors[place]).lower()))
        return failed


def read_blocks(
    layout: Layout, shard: Shard = WHOLE, skipped: Counter[str] | None = None, most: int = BLOCK_ROWS
) -> Iterator[Block]:
    """The replies of one shard. Blocks are shorter where replies are long."""
    columns, rows = layout.columns, layout.source.rows(shard, skipped)
    if layout.replaced_rows:
        rows = (each for each in rows if each[0] not in layout.replaced_rows)
    if columns.gold_file or columns.nested or columns.literals or len(columns.outputs) > 1:
        rows = flat_rows(layout, rows)
    roles, known, size = dict(columns.roles), {*columns.names, *columns.nested}, min(most, 16)
    while numbered := list(islice(rows, size)):
        numbers, some = zip(*numbered, strict=True)
        if not layout.source.tool and (new := set().union(*some) - known):  # A key may first occur far down a file.
            known |= new
            free = sorted(name for name in new if not name.startswith("\0"))
            open_roles = _LATE_ROLES - roles.keys() - layout.settings.columns.keys()
            roles = roles | {role: name for role in open_roles for name in usual_columns(role, free)[:1]}
        block = _block(layout, roles, numbers, some)
        lengths = list(map(len, block.outputs))
        if (longest := max(lengths)) > MAX_LENGTH:
            cause = f"the reply has {longest:,} characters, and the limit is {MAX_LENGTH:,}"
            raise layout.error(block.numbers[lengths.index(longest)], cause)
        size = max(1, min(most, _BLOCK_CHARACTERS * len(numbered) // (1 + sum(lengths))))
        yield block


def _block(layout: Layout, roles: Mapping[str, str], numbers: Sequence[int], rows: Sequence[RawRow]) -> Block:
    columns = layout.columns
    outputs: Sequence[Any] = [row[row[COLUMN]] for row in rows] if layout.by_column else _column(rows, *columns.outputs)
    reasons: Sequence[str | None] = [None] * len(rows)
    if set(map(type, outputs)) != {str}:
        replies: list[Any] = []
        for number, row in zip(numbers, rows, strict=True):
            try:
                replies += ((number, *reply) for reply in unpacked(columns, roles, row))
            except ValueError as cause:
                raise layout.error(number, cause) from None
        numbers, rows, outputs, reasons = zip(*replies, strict=True)
    if columns.echo:
        prompts = (as_text(cell).strip() for cell in _column(rows, columns.echo))
        outputs = [text.lstrip().removeprefix(prompt) for text, prompt in zip(outputs, prompts, strict=True)]
    return Block(layout, roles, numbers, rows, outputs, reasons)


def _column(rows: Sequence[RawRow], name: str | None) -> list[Any]:
    return [None] * len(rows) if name is None else list(map(dict.get, rows, repeat(name)))


def _map_distinct(function: Callable[[Any], Any], cells: list[Any]) -> list[Any]:
    """A function of each cell, called once for each distinct value unless some are lists or objects."""
    try:
        results = {cell: function(cell) for cell in dict.fromkeys(cells)}
    except TypeError:
        return list(map(function, cells))
    return list(map(results.__getitem__, cells))


def _ids(cells: list[Any]) -> list[str]:
    """`as_id` of each cell, without a call in Python for each."""
    types = set(map(type, cells))
    if types == {str}:
        return list(map(str.removesuffix, map(str.strip, cells), repeat(".0")))
    return list(map(str if types == {int} else as_id, cells))


def _digest(question: Any) -> str:
    text = as_text(question)
    return text and hashlib.blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()


def _are_api_errors(outputs: Sequence[str]) -> list[bool]:
    """Which texts are what a script stored in place of a reply. One search rules out most blocks."""
    starts = "".join(map(itemgetter(slice(16)), outputs)).lower()
    if "error" not in starts and "except" not in starts:
        return [False] * len(outputs)
    return list(map(bool, map(_API_ERROR.match, outputs)))


@lru_cache(maxsize=1 << 16)
def _row_run(conditions: tuple[str, ...], *texts: str) -> RowRun:
    task, model, shots, condition, _, by, *values = map(str.strip, texts)
    count = as_integer(_SHOTS.sub("", shots.lower()).replace("zero", "0").replace("one", "1"))
    if shots and (count is None or count < 0):
        raise ValueError(f"shots is {shown(shots)}, not a whole number; for a name, use --column condition=NAME")
    return RowRun(RunKey(task, model, count, condition), texts[4], by, dict(zip(conditions, values, strict=True)))
