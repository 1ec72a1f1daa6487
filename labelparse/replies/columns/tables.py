"""The columns of every table that was found. Tables that have the same columns are decided together."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from itertools import chain
from pathlib import Path

from labelparse.replies.columns.assign import Columns, find_columns, log_columns
from labelparse.replies.columns.fields import TableSample
from labelparse.replies.columns.gold_file import load_gold
from labelparse.replies.columns.named_columns import id_field
from labelparse.replies.columns.roles import kind_of, usual_columns
from labelparse.replies.discover import Found
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import NoRepliesError, quoted

_SAMPLE_ROWS = 200


def columns_of_tables(
    tables: Sequence[Found], settings: ReadSettings, scoring: bool
) -> tuple[list[tuple[Found, Columns]], list[str]]:
    """The tables of replies with their columns, and why each other table is skipped."""
    groups: dict[tuple[str, frozenset[str]], list[int]] = defaultdict(list)
    refused: dict[int, str] = {}
    for place, table in enumerate(tables):
        if _is_gold_by_id(table):
            refused[place] = f"{table.source.name} is named like a file of gold"
        else:
            groups[table.source.tool, frozenset(table.names)].append(place)
    samples = [_sample([tables[place] for place in group]) for group in groups.values()]
    _check_chosen(samples, settings)
    decided: dict[int, Columns] = {}
    for group, sample in zip(groups.values(), samples, strict=True):
        try:
            columns = _decide(tables[group[0]], sample, settings, scoring, settings.gold_file)
            decided |= {place: deepcopy(columns) for place in group}
        except NoRepliesError as error:
            refused |= {place: str(error).replace(sample.file, tables[place].source.name) for place in group}

    # A table without replies may have the gold of those that lack it.
    others = [path for place in refused if (path := tables[place].source.path)]
    for place, table in enumerate(tables) if scoring and others and not settings.has_no("gold") else ():
        if _lacks_gold(table, decided.get(place)) and (path := _gold_file_for(table, settings, others)):
            with suppress(NoRepliesError):  # Some replies are known for what they are only beside their gold.
                decided[place] = _decide(table, _sample([table]), settings, scoring, path)

    gold_files = {columns.gold_file[0] for columns in decided.values() if columns.gold_file}
    skipped = [place for place in refused if place not in decided and tables[place].source.path not in gold_files]
    read = {tables[place].given for place in decided}
    for place in skipped:
        if not decided or (tables[place].given and tables[place].given not in read):
            raise NoRepliesError(refused[place])
    return [(tables[place], decided[place]) for place in sorted(decided)], [refused[place] for place in skipped]


def _is_gold_by_id(table: Found) -> bool:
    """An object of texts by id looks like replies, unless its file has a name such as `ground_truth.json`."""
    return set(table.names) == {"id", "output"} and not table.given and kind_of(table.source.parts[-1]) == "gold"


def _sample(tables: Sequence[Found]) -> TableSample:
    """An odd step sees all of the rows that take turns, such as two models'."""
    rows = [(row, place) for place, table in enumerate(tables) for row in table.sample]
    picked, origins = zip(*rows[:: len(rows) // _SAMPLE_ROWS | 1], strict=True)
    return TableSample(tables[0].source.name, picked, tables[0].names, origins)


def _check_chosen(samples: list[TableSample], settings: ReadSettings) -> None:
    """A column that the user named must be in some table."""
    if settings.gold_file:
        samples = [*samples, load_gold(settings.gold_file, settings).sample]
    for role in settings.columns:
        for wanted in settings.chosen(role):
            if not any(sample.named(wanted) for sample in samples):
                names = dict.fromkeys(field.name for sample in samples for field in sample.fields)
                raise ValueError(f"--column {role}={wanted}: there is no such column among {quoted(names, 30)}")


def _decide(
    table: Found, sample: TableSample, settings: ReadSettings, scoring: bool, gold_file: Path | None
) -> Columns:
    join = None
    if gold_file:
        join = gold_file, _join_key(table, sample, settings)
        sample = _joined_sample(table, sample, settings, *join)
        settings = replace(settings, columns={**settings.columns, "gold": "gold"})
    joined = [name for name in dict.fromkeys(field.keys[0] for field in sample.fields) if name not in table.names]
    if table.source.tool:
        columns = log_columns(sample, settings, joined)
    else:
        columns = find_columns(sample, settings, joined, scoring)
    columns.gold_file, columns.names = join, frozenset([*table.names, *joined])
    if join and "item" in columns.names and "custom_id" in sample.rows[0]:
        columns.roles["item"] = "item"
    if not scoring:
        columns.predictions = {}
        for role in ("shots", "condition", "reading", *(("gold", "targets") if settings.labels else ())):
            columns.roles.pop(role, None)
    return columns


def _join_key(table: Found, sample: TableSample, settings: ReadSettings) -> str:
    if ids := sample.chosen(settings).get("item") or id_field(sample, {}, ()):
        return ids[0].name
    raise (ValueError if usual_columns("output", table.names) else NoRepliesError)(
        f"{table.source.name} has no ids to join gold by among {quoted(table.names)};"
        " name their column, as in --column item=NAME"
    )


def _joined_sample(table: Found, sample: TableSample, settings: ReadSettings, path: Path, key: str) -> TableSample:
    gold, task = load_gold(path, settings), next(iter(usual_columns("task", table.names)), None)
    rows = list(sample.rows)
    for place, row in enumerate(rows):
        with suppress(ValueError):  # The error names the row once it is read.
            rows[place] = gold.join(row, key, task)
    return TableSample(sample.file, rows, dict.fromkeys(chain(table.names, ["gold"], *rows)), sample.origins)


def _lacks_gold(table: Found, columns: Columns | None) -> bool:
    if columns is None:  # Beside a model's name, an `answer` is the model's.
        has_gold = _is_gold_by_id(table) or any(kind_of(name) in ("gold", "answer") for name in table.names)
        return not has_gold or bool(usual_columns("model", table.names))
    roles = columns.names if table.source.tool else columns.roles
    return columns.doubtful_gold or {"gold", "targets"}.isdisjoint(roles)


def _gold_file_for(table: Found, settings: ReadSettings, paths: Sequence[Path]) -> Path | None:
    """The one of some files that has gold for a table's ids."""
    try:
        key = _join_key(table, _sample([table]), settings)
    except ValueError:
        return None
    fitting = []
    for path in dict.fromkeys(paths):
        with suppress(ValueError):
            if path != table.source.path and load_gold(path, settings).has(table.sample, key):
                fitting.append(path)
    own_name = "/".join(table.source.parts[-3:]).casefold()
    fitting = [path for path in fitting if path.stem.casefold() in own_name] or fitting
    if len(fitting) > 1:
        flags = " or ".join(f"--gold-file {path}" for path in fitting[:4])
        raise ValueError(
            f"{table.source.name} has no gold, and several files have gold for its ids; choose with {flags}"
        )
    return next(iter(fitting), None)
