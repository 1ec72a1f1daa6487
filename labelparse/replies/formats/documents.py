"""Where the rows are in a JSON document: in arrays, or in objects of rows by id or of columns, at any depth."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from labelparse.replies.columns.roles import KNOWN, kind_of, usual_columns
from labelparse.replies.formats.scan import FileTable
from labelparse.replies.values import RawRow, column_key

_DEEPEST = 6
_MOST_COLUMNS = 200
_FEW = 8
"""More members than this that look alike are items, and not a run's sections or a data set's splits."""
_REPLY_KINDS = ("reply", "prediction")
_GOLD_KINDS = ("gold", "answer")
_NUMBERED = re.compile(r".*\d")


def find_tables(document: Any, expect: Collection[str], name: str) -> list[FileTable]:
    """The tables in a document. `expect` names columns that mark a row, and `name` is for messages."""
    wanted = frozenset(map(column_key, expect))
    if not isinstance(document, dict):
        rows = document if isinstance(document, list) else [document]
        if rows and all(isinstance(each, list) and all(isinstance(row, dict) for row in each) for each in rows):
            rows = list(chain.from_iterable(rows))
        return [FileTable((), rows)]
    try:
        tables = list(_tables(document, (), {}, wanted))
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from None
    return tables or [FileTable((), [document] if document else [], single_object=True)]


def run_constants(members: RawRow) -> RawRow:
    """The model, task and shots that an object states, itself or in an object such as `metadata`."""
    found: RawRow = {}
    inner = (each for each in islice(members.values(), 50) if isinstance(each, dict) and len(each) < _MOST_COLUMNS)
    for holder in (members, *inner):
        for role in ("model", "task", "shots"):
            for name in usual_columns(role, islice(holder, _MOST_COLUMNS)):
                if type(holder[name]) is (int if role == "shots" else str):
                    found.setdefault(role, holder[name])
    return found


def _tables(members: RawRow, keys: tuple[str, ...], constants: RawRow, wanted: frozenset[str]) -> Iterator[FileTable]:
    """The object at `keys` as a table of columns or of rows by id, or else the tables within it."""
    if len(keys) > _DEEPEST:
        return
    if rows := _by_column(members, wanted):
        yield FileTable(keys, rows, constants | run_constants({k: v for k, v in members.items() if _is_scalar(v)}))
    elif rows := _by_id(members, wanted):
        yield FileTable(keys, rows, constants, len(members) - len(rows))
    elif keys or not _is_one_item(members, wanted):
        constants = constants | run_constants(members)
        inner: list[FileTable] = []
        for key, value in members.items():
            if isinstance(value, dict):
                inner += _tables(value, (*keys, key), constants, wanted)
            elif isinstance(value, list) and value and isinstance(value[0], dict):
                inner.append(FileTable((*keys, key), value, constants))
        if len(inner) > _FEW and len(inner) ** 2 > 4 * sum(len(table.rows) for table in inner):
            # So many short tables are a few replies each, under their items' ids.
            rows = [{"id": each.keys[len(keys)]} | row for each in inner for row in each.rows if isinstance(row, dict)]
            yield FileTable(keys, rows, constants)
        else:
            yield from inner


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _holds_replies(name: str, wanted: frozenset[str]) -> bool:
    return column_key(name) in wanted or kind_of(name) in _REPLY_KINDS


def _is_one_item(members: RawRow, wanted: frozenset[str]) -> bool:
    """Whether an object is one row, and not a run that contains its rows."""
    if any(isinstance(each, list) and len(each) > 1 and isinstance(each[0], dict) for each in members.values()):
        return False
    return _is_row(members, wanted) and _has_no_table(members, most=30)


def _is_row(value: Any, wanted: frozenset[str]) -> bool:
    """Whether an object has a single reply or a single gold answer."""
    return isinstance(value, dict) and any(
        (isinstance(cell, str) and _holds_replies(name, wanted))
        or (_is_scalar(cell) and (column_key(name) in wanted or kind_of(name) in _GOLD_KINDS))
        for name, cell in islice(value.items(), _MOST_COLUMNS)
    )


def _by_id(members: RawRow, wanted: frozenset[str]) -> list[RawRow]:
    """The rows of an object whose keys are ids."""
    objects = {key: value for key, value in members.items() if isinstance(value, dict)}
    if not objects:
        ids = len(members) > 1 and _are_ids(members) and all(isinstance(each, str | None) for each in members.values())
        return [{"id": key, "output": text} for key, text in members.items()] if ids else []
    # A summary among the rows has few of the keys that most objects have.
    shape = Counter(map(frozenset, islice(objects.values(), 100))).most_common(1)[0][0]
    rows = {key: value for key, value in objects.items() if 2 * len(shape & value.keys()) >= len(shape)}
    first = next(iter(rows.values()))
    are_rows = _is_row(first, wanted) or (len(rows) > _FEW and _are_ids(rows) and _has_no_table(first))
    # Beside a single row there may be no more than a summary: `metadata` beside `results` is no row.
    if not are_rows or (len(rows) == 1 and sum(not _is_scalar(each) for each in members.values()) > 1):
        return []
    kept = (key for key, value in objects.items() if key in rows or _is_row(value, wanted) or "error" in value)
    return [{"id": key} | objects[key] for key in kept]


def _are_ids(keys: Iterable[str]) -> bool:
    """Whether nearly all of some keys hold a digit, as ids do and the names of columns seldom do."""
    first = list(islice(keys, 100))
    return sum(bool(_NUMBERED.match(key)) and column_key(key) not in KNOWN for key in first) >= 0.9 * len(first)


def _has_no_table(members: RawRow, most: int = 20) -> bool:
    return all(_is_scalar(each) or len(each) < most for each in members.values())


def _by_column(members: RawRow, wanted: frozenset[str]) -> list[RawRow]:
    """The rows of an object of columns, each a list or an object by id, as pandas writes them."""
    if members.keys() - {"index"} == {"columns", "data"} and isinstance(members["data"], list):
        names = list(map(str, members["columns"])) if isinstance(members["columns"], list) else []
        return [dict(zip(names, cells, strict=False)) for cells in members["data"] if isinstance(cells, list)]
    if len(members) > _MOST_COLUMNS or _is_row(members, wanted):
        return []
    columns = {name: cells for name, cells in members.items() if cells and not _is_scalar(cells) and _is_column(cells)}
    named = [name for name in columns if _holds_replies(name, wanted) or kind_of(name) in _GOLD_KINDS]
    if not named and not (columns and len(columns) == len(members) and (len(columns) > 1 or not wanted)):
        return []
    first = max((columns[name] for name in named or columns), key=len)
    if isinstance(first, list):
        alike = {name: cells for name, cells in members.items() if isinstance(cells, list) and len(cells) == len(first)}
        short = next((name for name in named if name not in alike and _holds_replies(name, wanted)), None)
        if short is not None:
            raise ValueError(f"{short!r} is shorter than {next(iter(alike))!r}, so their rows cannot be lined up")
        return [dict(zip(alike, cells, strict=True)) for cells in zip(*alike.values(), strict=True)]
    by_id = {name: cells for name, cells in columns.items() if isinstance(cells, dict) and cells.keys() & first.keys()}
    return [{"id": key} | {name: cells.get(key) for name, cells in by_id.items()} for key in first]


def _is_column(cells: list[Any] | RawRow) -> bool:
    """Whether a list or an object holds values, and neither rows nor named fields."""
    values = islice(cells.values() if isinstance(cells, dict) else cells, 20)
    if any(
        isinstance(each, dict) or (isinstance(each, list) and each and isinstance(each[0], dict)) for each in values
    ):
        return False
    return isinstance(cells, list) or _are_ids(cells) or len(cells) >= 30
