"""A table of items, whose gold and other columns are joined to replies by id."""

from collections import defaultdict
from collections.abc import Collection
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path

from labelparse.replies.columns.fields import TableSample, ambiguous, nested_value
from labelparse.replies.columns.named_columns import id_field
from labelparse.replies.columns.roles import usual_columns, usual_names
from labelparse.replies.formats.opening import file_version, suffix
from labelparse.replies.formats.table_files import all_rows
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import NoRepliesError, RawRow, as_id, as_text, column_named, quoted, shown


class GoldFile:
    """The items by id. Their gold is joined as the column `gold`."""

    def __init__(self, path: Path, settings: ReadSettings) -> None:
        self.path = path
        self._rows = rows = _all_rows(path, settings)
        self.sample = TableSample(str(path), rows[:100], dict.fromkeys(chain.from_iterable(rows[:100])))
        self.names = [each.name for each in self.sample.fields if not each.is_nested]
        chosen = self.sample.chosen(settings)
        named = [each for each in self.sample.fields if each.kind in ("gold", "answer") and each.filled]
        golds = chosen.get("gold") or self.sample.usual("gold") or [each for each in named if each.bare]
        # A batch's `custom_id` is the id of a request, and the table may give each request's item beside it.
        request = self.sample.named("custom_id")
        ids = chosen.get("item") or id_field(self.sample, {}, [*request, *golds])
        for role, found in (("gold", golds), ("item", request or ids)):
            if not found:
                raise NoRepliesError(
                    f"{path} has no {role} column among {quoted(self.names)}; name it, as in --column {role}=NAME"
                )
        if not all(golds[0].determines(each) or each.determines(golds[0]) for each in golds[1:]):
            raise ambiguous(str(path), "gold", golds)
        self.gold = min(golds, key=lambda each: (not each.categorical, each.numeric))
        self._key = (request or ids)[0].name
        self._item = ids[0] if request and ids else None
        self._task = next(iter(usual_columns("task", self.names)), "task")
        self._indexes: dict[str, dict[str, list[RawRow]]] = {}

    def join(self, row: RawRow, key: str, task: str | None) -> RawRow:
        """A reply's row with its item's columns. Where tasks share ids, the reply's task tells which is meant."""
        item, items = as_id(_cell(row, key)), self._index(key)
        found = items.get(item, [])
        if len(found) > 1 and (own := as_text(row.get(task or "task")).strip()):
            found = [each for each in found if as_text(each.get(self._task)).strip() in (own, "")]
        if not found:
            raise ValueError(f"{self.path} has no id {shown(item)}; its ids are {quoted(islice(items, 4), 3)}")
        gold = _cell(found[0], self.gold.name)
        if any(_cell(each, self.gold.name) != gold for each in found[1:]):
            raise ValueError(f"{self.path} has the id {shown(item)} more than once, with different gold")
        joined = row | {name: cell for name, cell in found[0].items() if row.get(name) in (None, "")} | {"gold": gold}
        return joined | {"custom_id": item, "item": _cell(found[0], self._item.name)} if self._item else joined

    def has(self, rows: Collection[RawRow], key: str) -> bool:
        """Whether it has the item of each of some rows."""
        return all(as_id(_cell(row, key)) in self._index(key) for row in rows)

    def _index(self, key: str) -> dict[str, list[RawRow]]:
        """The rows by the column that is named as the replies' ids are, or else by their own ids."""
        if key not in self._indexes:
            name = (key != "item" and not self._item and column_named(key, self.names)) or self._key
            self._indexes[key] = defaultdict(list)
            for row in self._rows:
                self._indexes[key][as_id(_cell(row, name))].append(row)
        return self._indexes[key]


def _cell(row: RawRow, name: str) -> object:
    return row[name] if name in row else nested_value(row, name)


def _all_rows(path: Path, settings: ReadSettings) -> list[RawRow]:
    rows = all_rows(path, usual_names("gold", settings.chosen("gold")), settings.encoding)
    if suffix(path) == ".json":  # An object of texts by id is read as replies.
        rows = [{"id": row["id"], "gold": row["output"]} if row.keys() == {"id", "output"} else row for row in rows]
    if not rows:
        raise NoRepliesError(f"{path} has no rows")
    return rows


def load_gold(path: Path, settings: ReadSettings) -> GoldFile:
    """A gold file. A process loads each saved version of it once."""
    chosen = tuple((role, tuple(settings.chosen(role))) for role in ("gold", "item"))
    return _load(path, chosen, settings.encoding, *file_version(path))


@lru_cache(maxsize=8)
def _load(path: Path, chosen: tuple[tuple[str, tuple[str, ...]], ...], encoding: str | None, *version: int) -> GoldFile:
    return GoldFile(path, ReadSettings(columns=dict(chosen), encoding=encoding))
