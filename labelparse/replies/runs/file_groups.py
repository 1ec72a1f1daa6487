"""Which files are parts of one table, and which tables have the same items."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from statistics import median

import numpy as np

from labelparse.replies.rows.layout import Layout, RunKey
from labelparse.replies.rows.survey import Int64s, Survey
from labelparse.replies.runs.items import gold_sequence
from labelparse.replies.runs.run_names import RunName, take_pairs, take_repeats, take_shots
from labelparse.replies.values import Gold, as_text

MOST_COMPARED = 200


@dataclass(eq=False)
class NamedTable:
    """The files that are parts of one table, and their path below the folder that all files share."""

    surveys: list[Survey]
    name: RunName

    @property
    def layout(self) -> Layout:
        """The first part's, which has the same defaults as the others'."""
        return self.surveys[0].layout

    @cached_property
    def golds(self) -> Counter[Gold]:
        return sum((survey.gold_counts() for survey in self.surveys), Counter())

    @cached_property
    def items(self) -> tuple[Int64s, Int64s]:
        """The distinct ids, sorted, and the gold of each."""
        ids, first = np.unique(np.concatenate([survey.items for survey in self.surveys]), return_index=True)
        golds = np.concatenate([survey.gold_hashes() for survey in self.surveys])[first]
        return ids[ids != 0], golds[ids != 0]

    @cached_property
    def first_golds(self) -> Int64s:
        """The gold of the first rows, which is all that shows two tables without ids to have the same items."""
        return self.surveys[0].gold_of_rows()[:200]

    def runs(self) -> set[tuple[RunKey, str]]:
        """Its runs, each with its value in the column that runs are compared along."""
        return {(survey.layout.run(run), run.by) for survey in self.surveys for run in survey.row_runs}

    def lacks(self, role: str) -> bool:
        return all(getattr(run, role) in ("", None) for run, _ in self.runs())

    def give(self, role: str, value: object) -> None:
        """Set a role for the rows that state none."""
        if value not in ("", None) and not self.layout.settings.has_no(role):
            for survey in self.surveys:
                survey.layout.defaults[role] = value


def named_tables(files: Sequence[Survey]) -> list[NamedTable]:
    """The tables that some files make, with the roles that their names plainly state."""
    by_item = _tables_of_one_item(files)
    names = _relative_names([file.layout.source.parts[: -1 if file in by_item else None] for file in files])
    for name in names:
        take_pairs(name)
    take_shots(names)
    take_repeats(names)
    alike: dict[tuple[object, ...], list[NamedTable]] = defaultdict(list)
    for survey, name in zip(files, names, strict=True):
        table, source = NamedTable([survey], name), survey.layout.source
        for role in name.roles.keys() - table.layout.defaults.keys():
            table.give(role, name.roles[role])
        from_path = [value for column, value in source.columns.items() if not (source.single_object and column == "id")]
        alike[name.unnumbered(), *sorted(table.layout.defaults.items()), *from_path].append(table)
    tables = []
    for parts in alike.values():
        if len(parts) > 1 and (_are_items(parts, by_item) or _are_parts(parts)):
            parts = [NamedTable([part.surveys[0] for part in parts], RunName(parts[0].name.unnumbered()))]
        tables += parts
    return tables


def _tables_of_one_item(files: Sequence[Survey]) -> set[Survey]:
    """Many tiny tables side by side, with different gold, are named after an item or a document and not a run."""
    beside = defaultdict(list)
    for file in files:
        beside[file.layout.source.parts[:-1]].append(file)
    found = set()
    for group in beside.values():
        are_tiny = len(group) >= 10 and median(len(file.numbers) for file in group) < 10
        if (
            are_tiny
            and not group[0].layout.source.single_object
            and len({file.gold_of_rows().tobytes() for file in group}) > 1
        ):
            found.update(group)
    return found


def _are_items(files: list[NamedTable], by_item: set[Survey]) -> bool:
    is_item = all(file.surveys[0] in by_item or file.layout.source.single_object for file in files)
    return is_item and len({file.name.text for file in files}) == 1


def _relative_names(every: list[tuple[str, ...]]) -> list[RunName]:
    # A folder such as `model=gpt-4o` has given a column already.
    paths = [[*(part for part in folders if not re.fullmatch(r"\w+=[^=]*", part)), last] for *folders, last in every]
    folders = zip(*(path[:-1] for path in paths), strict=False)
    start = len(list(takewhile(lambda names: len(set(names)) == 1, folders)))
    return [RunName("/".join(path[start:])) for path in paths]


def _are_parts(files: list[NamedTable]) -> bool:
    """Whether files whose names differ only in numbers are parts of one table, and not one run each."""
    is_numbered = all(file.name.is_part for file in files)
    sequences = {gold_sequence(file.surveys[0]) for file in files}
    has_other_gold = len(sequences) > 1 or None in sequences
    if not all(file.surveys[0].has_ids for file in files):
        return is_numbered and has_other_gold
    ids = np.concatenate([file.items[0] for file in files])
    return len(np.unique(ids)) >= 0.9 * len(ids) and (is_numbered or has_other_gold)


def task_groups(tables: list[NamedTable], by_items: bool) -> list[list[NamedTable]]:
    """The tables of each task. Other labels or other gold make another task and, `by_items`, so do other items."""
    groups: list[list[NamedTable]] = []
    known: dict[bytes, list[NamedTable]] = {}  # Most tables have the very same items as an earlier one.
    for table in tables:
        key = table.items[0][:200].tobytes() + table.first_golds.tobytes()
        alike = (group for group in groups[:MOST_COMPARED] if _are_one_task(table, group[0], by_items))
        if (group := known.get(key) or next(alike, None)) is None:
            groups.append(group := [])
        known.setdefault(key, group).append(table)
    return groups


def _are_one_task(one: NamedTable, other: NamedTable, by_items: bool) -> bool:
    has_gold = one.golds and other.golds
    (few, few_golds), (many, many_golds) = sorted((one.items, other.items), key=lambda items: len(items[0]))
    if len(few):
        places = np.searchsorted(many, few[:500]).clip(max=len(many) - 1)
        is_shared = many[places] == few[:500]
        if is_shared.mean() >= 0.5:
            return not has_gold or np.mean(many_golds[places][is_shared] == few_golds[:500][is_shared]) >= 0.9
    else:
        size = min(len(one.first_golds), len(other.first_golds))
        if not has_gold or np.mean(one.first_golds[:size] == other.first_golds[:size]) >= 0.9:
            return True
    return not by_items and not differ_in_labels(one.golds, other.golds)


def differ_in_labels(one: Counter[Gold], other: Counter[Gold]) -> bool:
    """Whether two samples of gold cannot be of one label set: they share no label, or one lacks a common label."""
    if len(one) < 2 or len(other) < 2 or min(one.total(), other.total()) < 4:
        return False
    first, second = (Counter({as_text(gold).casefold(): n for gold, n in each.items()}) for each in (one, other))
    if max(len(each) / each.total() for each in (first, second)) > 0.5:  # Texts that do not recur are no label set.
        return False
    return first.keys().isdisjoint(second) or any(
        times >= 4 and times / has.total() * lacks.total() >= 8 and label not in lacks
        for has, lacks in ((first, second), (second, first))
        for label, times in has.items()
    )
