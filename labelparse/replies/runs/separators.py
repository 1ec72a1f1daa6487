"""Finding the columns that tell apart several rows of one item, such as `method` or `seed`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

from labelparse.replies.columns.assign import Columns
from labelparse.replies.columns.roles import flag, is_repeat, kind_of, name_words
from labelparse.replies.rows.blocks import read_blocks
from labelparse.replies.rows.survey import Survey
from labelparse.replies.values import RawRow, as_text

MOST_GROUPS = 500
_MOST_VALUES = 100
_OUTCOMES = {"correct", "acc", "accuracy", "match", "error", "status", "finish"}
_COSTS = {"token", "time", "timestamp", "latency", "cost"}

Place = tuple[Survey, int]
"""A reply, by its place in a survey's arrays."""


class ItemRow(NamedTuple):
    """One of the rows of an item."""

    row: RawRow
    gold: object
    output: str
    item: str | None
    where: str


def rows_at(groups: Sequence[Sequence[Place]]) -> list[list[ItemRow]]:
    """Read the rows of the first of some groups of replies."""
    wanted: dict[Survey, dict[int, list[ItemRow]]] = defaultdict(dict)
    found: list[list[ItemRow]] = []
    for group in groups[:MOST_GROUPS]:
        found.append([])
        for survey, place in group[: 4 * _MOST_VALUES]:
            wanted[survey][place] = found[-1]
    for survey, places in wanted.items():
        replies = ((block, at) for block in read_blocks(survey.layout) for at in range(len(block.rows)))
        for place, (block, at) in zip(range(max(places) + 1), replies, strict=False):
            if place in places:
                where = f"{survey.layout.source.name}, row {block.numbers[at]}"
                places[place].append(
                    ItemRow(block.rows[at], block.golds[at], block.outputs[at], block.items[at], where)
                )
    return found


def run_columns(columns: Columns, groups: list[list[ItemRow]]) -> tuple[str, ...]:
    """The fewest columns in which every two rows of a group differ.

    Raises:
        ValueError: There are several such choices, which would make different runs.
    """
    cells = _setting_like(columns, groups, with_ids=False)
    working = _fewest_columns(cells, groups, range(sum(map(len, groups))))
    # What only one run recorded tells its rows apart too, but is not what names the runs.
    working = [names for names in working if all(all(cells[name]) for name in names)] or working
    if len({_partition(zip(*map(cells.__getitem__, names), strict=True)) for names in working}) > 1:
        first, second = groups[0][:2]
        flags = " or ".join(" ".join(flag("condition", name) for name in names) for names in working[:5])
        raise ValueError(f"{first.where} and {second.where} answer one item; say what tells such rows apart: {flags}")
    # Of columns that split the rows alike, the one with the shortest values makes the best name.
    return min(working, key=lambda names: max(len(cells[name][0]) for name in names), default=())


def id_columns(columns: Columns, groups: list[list[ItemRow]]) -> tuple[str, ...]:
    """The fewest columns in which the rows of a group differ wherever their gold does."""
    cells = _setting_like(columns, groups, with_ids=True)
    working = _fewest_columns(cells, groups, [each.gold for group in groups for each in group])
    return min(working, key=lambda names: sum(len(set(cells[name])) for name in names), default=())


def add_run_columns(columns: Columns, names: tuple[str, ...]) -> None:
    """Make columns part of the condition or, for one such as `seed`, the repeat."""
    for name in names:
        if is_repeat(name) and "repeat" not in columns.roles:
            columns.roles["repeat"] = name
        else:
            columns.conditions += (name,)


def _setting_like(columns: Columns, groups: list[list[ItemRow]], with_ids: bool) -> dict[str, list[str]]:
    """The free columns with a few values that recur from item to item, unlike a time or a text, and their cells."""
    rows = [each.row for group in groups for each in group]
    most = min(_MOST_VALUES, max(2 * max(map(len, groups)), len(rows) // 10), max(2, len(rows) // 2))
    used = columns.used()
    found: dict[str, list[str]] = {}
    for name in dict.fromkeys(name for row in rows[:50] for name in row):
        is_result = kind_of(name) in ("reply", "prediction", "gold", "answer")
        if name in used or name.startswith("\0") or is_result or (_OUTCOMES | _COSTS) & set(name_words(name)):
            continue
        cells = [as_text(row.get(name)) for row in rows]
        if 1 < len(set(cells)) <= (len(rows) if with_ids and kind_of(name) == "id" else most) and len(found) < 20:
            found[name] = cells
    return found


def _fewest_columns(
    cells: dict[str, list[str]], groups: list[list[ItemRow]], targets: Sequence[object]
) -> list[tuple[str, ...]]:
    """Each smallest set of columns that, with a row's group, determines its target."""
    group_ids = [place for place, group in enumerate(groups) for _ in group]

    def determine_target(names: tuple[str, ...]) -> bool:
        keys = zip(group_ids, *map(cells.__getitem__, names), strict=True)
        seen: dict[object, object] = {}
        return all(seen.setdefault(key, target) == target for key, target in zip(keys, targets, strict=True))

    by_size = (list(filter(determine_target, combinations(cells, size))) for size in (1, 2, 3))
    return next(filter(None, by_size), [])


def _partition(values: Iterable[object]) -> tuple[int, ...]:
    """Which of some values are equal, whatever they are."""
    seen: dict[object, int] = {}
    return tuple(seen.setdefault(value, len(seen)) for value in values)
