"""Naming the task, model, shots and condition of files that do not state them.

Two files are never scored as one unless they are parts of one table. Their items and gold say which are the same task,
and what is left of their names says the rest.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from labelparse.replies.labels.gold import Gold
from labelparse.replies.rows.layout import Layout, RunKey
from labelparse.replies.rows.survey import Int64s, Survey
from labelparse.replies.runs.run_names import PROMPT_WORDS, SPLITS, RunName, are_prompts, tokens_of
from labelparse.replies.values import as_text

_MOST_COMPARED = 200


def differ_in_labels(one: Counter[Gold], other: Counter[Gold]) -> bool:
    """Whether two samples of gold cannot be of one label set: they share no label, or one lacks a common label."""
    if len(one) < 2 or len(other) < 2 or min(one.total(), other.total()) < 4:
        return False
    first, second = (Counter({as_text(k).casefold(): n for k, n in each.items()}) for each in (one, other))
    if max(len(each) / each.total() for each in (first, second)) > 0.5:  # Texts that do not recur are no label set.
        return False
    return first.keys().isdisjoint(second) or any(
        times >= 4 and times / a.total() * b.total() >= 8 and label not in b
        for a, b in ((first, second), (second, first))
        for label, times in a.items()
    )


@dataclass(eq=False)
class _Table:
    """The parts of one table."""

    surveys: list[Survey]
    name: RunName

    @property
    def layouts(self) -> list[Layout]:
        return [survey.layout for survey in self.surveys]

    @cached_property
    def golds(self) -> Counter[Gold]:
        return sum((survey.gold_counts() for survey in self.surveys), Counter())

    @cached_property
    def items(self) -> tuple[Int64s, Int64s]:
        """The distinct ids, sorted, and the gold of each."""
        ids = np.concatenate([survey.items for survey in self.surveys])
        distinct, first = np.unique(ids, return_index=True)
        golds = np.concatenate([survey.gold_hashes() for survey in self.surveys])[first]
        return distinct[distinct != 0], golds[distinct != 0]

    @cached_property
    def first_golds(self) -> Int64s:
        """The gold of the first rows, which is all that shows two tables without ids to have the same items."""
        return self.surveys[0].gold_hashes()[np.unique(self.surveys[0].numbers, return_index=True)[1][:200]]

    def runs(self) -> set[RunKey]:
        return {survey.layout.run(stated) for survey in self.surveys for stated in survey.stated}

    def keys(self, more: object) -> set[tuple[object, ...]]:
        """What keeps its replies apart from others', with one more thing that does."""
        values = {value for survey in self.surveys for value in survey.by_values} or {""}
        return {(run, value, more) for run in self.runs() for value in values}

    def lacks(self, role: str) -> bool:
        return all(getattr(run, role) in ("", None) for run in self.runs())

    def give(self, role: str, value: object) -> None:
        for layout in self.layouts:
            if value not in ("", None) and not layout.settings.has_no(role):
                layout.defaults.setdefault(role, value)

    def shared_items(self, other: "_Table") -> tuple[float, float]:
        """The share of the smaller table's items that both have, and the share of those whose gold differs."""
        (few, few_golds), (many, many_golds) = sorted((self.items, other.items), key=lambda each: len(each[0]))
        places = np.searchsorted(many, few[:500]).clip(max=len(many) - 1)
        found = many[places] == few[:500]
        differs = many_golds[places][found] != few_golds[:500][found]
        return found.mean(), differs.mean() if found.any() and self.golds and other.golds else 0.0

    def is_other_task(self, other: "_Table", weakly: bool) -> bool:
        """Whether the labels differ or the same ids have other gold; `weakly`, also whether the items are others."""
        if len(self.items[0]) and len(other.items[0]):
            shared, differs = self.shared_items(other)
            if shared >= 0.5:
                return differs > 0.1
            return weakly or differ_in_labels(self.golds, other.golds)
        size = min(len(self.first_golds), len(other.first_golds))
        if not self.golds or not other.golds or np.mean(self.first_golds[:size] == other.first_golds[:size]) >= 0.9:
            return False
        return weakly or differ_in_labels(self.golds, other.golds)


def name_runs(surveys: Sequence[Survey]) -> list[str]:
    """Fill in each layout's `defaults` and `row_ids`. Gives the tasks that were named after files."""
    _drop_constant_settings(surveys)
    files = [survey for survey in surveys if survey.layout.source.parts]
    tasks: list[str] = []
    if files:
        tables = _tables(files)
        tasks = _name_tasks(tables)
        if not files[0].layout.settings.has_no("model"):
            _name_models(tables)
            _name_conditions(tables)
    _number_rows(surveys)
    return tasks


def _drop_constant_settings(surveys: Sequence[Survey]) -> None:
    """A column such as `temperature` is part of the condition only where it varies within a run."""
    values = defaultdict(set)
    for survey in surveys:
        for stated in survey.stated:
            for name, value in stated.settings:
                values[stated.run, stated.run.model or survey, name].add(value)
    varied = {name for (*_, name), seen in values.items() if len(seen) > 1}
    for layout in (survey.layout for survey in surveys if not survey.layout.settings.chosen("condition")):
        layout.columns.conditions = tuple(name for name in layout.columns.conditions if name in varied)


def _tables(files: Sequence[Survey]) -> list[_Table]:
    # A folder such as `model=gpt-4o` has given a column already.
    every = (survey.layout.source.parts for survey in files)
    paths = [[*(part for part in folders if not re.fullmatch(r"\w+=[^=]*", part)), last] for *folders, last in every]
    start = min(len(os.path.commonprefix(paths)), *(len(path) - 1 for path in paths))  # noqa: RUF071 (lists of names)
    names = [RunName("/".join(path[start:])) for path in paths]
    for name in names:
        name.take_pairs()
    if all(name.shots is not None for name in names):
        for name in names:
            name.take_shots()
    if len({name.repeat for name in names}) > 1 and all(name.repeat for name in names):
        for name in names:
            name.take_repeat()
    alike: dict[tuple[object, ...], list[_Table]] = defaultdict(list)
    for survey, name in zip(files, names, strict=True):
        table = _Table([survey], name)
        for role, value in name.found.items():
            table.give(role, value)
        alike[name.unnumbered(), *sorted(survey.layout.defaults.items()), *_path_columns(survey)].append(table)
    tables = []
    for parts in alike.values():
        if len(parts) > 1 and _are_parts(parts):
            parts = [_Table([each.surveys[0] for each in parts], RunName(parts[0].name.unnumbered()))]
        tables += parts
    return tables


def _path_columns(survey: Survey) -> list[str]:
    source = survey.layout.source
    return [value for name, value in source.columns.items() if not (source.lone and name == "id")]


def _are_parts(tables: list[_Table]) -> bool:
    """Whether files whose names differ only in numbers are parts of one table, and not one run each."""
    surveys = [table.surveys[0] for table in tables]
    if len({table.name.text for table in tables}) == 1 and surveys[0].layout.source.lone:
        return True
    is_numbered = all(table.name.is_part for table in tables)
    if all(survey.has_ids for survey in surveys):
        ids = np.concatenate([table.items[0] for table in tables])
        if len(np.unique(ids)) < 0.9 * len(ids):
            return False
    elif not is_numbered:
        return False
    orders = {_gold_order(survey) for survey in surveys}
    return len(orders) > 1 or None in orders or (is_numbered and surveys[0].has_ids)


def _gold_order(survey: Survey) -> bytes | None:
    """The gold row by row, where it is long and mixed enough to show that two files have the same items."""
    numbers, first = np.unique(survey.numbers, return_index=True)
    golds = survey.gold_hashes()[first]
    return numbers.tobytes() + golds.tobytes() if np.count_nonzero(np.diff(golds)) >= 10 else None


def _name_tasks(tables: list[_Table]) -> list[str]:
    tables = [table for table in tables if table.lacks("task") and not table.layouts[0].settings.has_no("task")]
    if len(tables) < 2:
        return []
    groups = _grouped(tables, weakly=True)
    has_models = all(table.name.model or not table.lacks("model") for table in tables)
    runs = Counter(key for group in groups for key in {key for table in group for key in table.keys(table.name.model)})
    # Other items alone make a task only where one model has both, and the names are not more likely models'.
    if max(runs.values()) == 1 or tables[0].layouts[0].source.tool or (not has_models and max(map(len, groups)) == 1):
        groups = _grouped(tables, weakly=False)
    stated = {token for table in tables for token in _stated_tokens(table)}
    common = set.intersection(*(table.name.tokens() for table in tables)) | stated | SPLITS
    shared = [set.intersection(*(table.name.tokens() for table in group)) for group in groups]
    # A word that comes and goes within one task names a model or a prompt.
    common |= {
        token
        for group, own in zip(groups, shared, strict=True)
        for table in group
        for token in table.name.tokens() - own
    }
    names = []
    for group, tokens in zip(groups, shared, strict=True):
        own = tokens - common
        own = {
            token for token in own if not PROMPT_WORDS.fullmatch(token) and not (token.isdigit() and len(group) == 1)
        }
        names.append(group[0].name.keeping(own) if len(groups) > 1 else "")
    # Different label sets are different tasks even where only a model's name tells the files apart.
    for (one, first), (other, second) in combinations(enumerate(names[:_MOST_COMPARED]), 2):
        if first == second and differ_in_labels(groups[one][0].golds, groups[other][0].golds):
            names[one], names[other] = groups[one][0].name.text, groups[other][0].name.text
    named = {table: name for group, name in zip(groups, names, strict=True) for table in group}
    # Where some tasks are named by one folder or key, so are those whose gold happens to be alike.
    places = {_place_of(name, table) for table, name in named.items() if name}
    place = places.pop() if len(places) == 1 and "" in names else None
    for table, name in named.items():
        named[table] = name or ("".join(table.name.text.split("/")[place:][:1]) if place else "")
        table.give("task", named[table])
    return list(dict.fromkeys(named.values()))


def _place_of(segment: str, table: _Table) -> int | None:
    """Which part of a table's path a text is, counted back from the end."""
    segments = table.name.text.split("/")
    return segments.index(segment) - len(segments) if segment in segments else None


def _grouped(tables: list[_Table], weakly: bool) -> list[list[_Table]]:
    """The tables of each task. Most are found by having the very same items, which keeps many files quick."""
    groups: list[list[_Table]] = []
    known: dict[bytes, list[_Table]] = {}
    for table in tables:
        same = table.items[0][:200].tobytes() + table.first_golds.tobytes()
        alike = (group for group in groups[:_MOST_COMPARED] if not table.is_other_task(group[0], weakly))
        if (group := known.get(same) or next(alike, None)) is None:
            groups.append(group := [])
        known.setdefault(same, group).append(table)
    return groups


def _stated_tokens(table: _Table) -> set[str]:
    """The words of a name that its runs' task and model, or `--pattern`, have used up."""
    values = {value for run in table.runs() for value in (run.task, run.model)}
    values |= {
        value for name, value in table.layouts[0].source.columns.items() if name in RunKey._fields or name == "repeat"
    }
    values |= {value for survey in table.surveys if len(survey.by_values) == 1 for value in survey.by_values}
    return {token for value in values for token in tokens_of(value)}


def _own_tokens(tables: Sequence[_Table]) -> dict[_Table, set[str]]:
    """The words that are left to tell each table from the others."""
    left = {table: table.name.tokens() - _stated_tokens(table) for table in tables}
    common = set.intersection(*(table.name.tokens() for table in tables))
    return {table: tokens - common for table, tokens in left.items()}


def _name_models(tables: list[_Table]) -> None:
    own = _own_tokens(tables)
    unnamed = [table for table in tables if table.lacks("model")]
    if len(tables) == 1 and "shots" not in tables[0].name.found:  # One file's name may be anything.
        return
    if all(table.name.model for table in unnamed):
        extras = {
            table: {token for token in own[table] if not token.isdigit() and not PROMPT_WORDS.fullmatch(token)}
            for table in unnamed
        }
        # `llama-3-tuned` beside `gpt-4` is one model's name, but beside `llama-3-plain` it is a condition.
        is_whole = len({(table.name.model, frozenset(own[table])) for table in unnamed}) == len(
            {t.name.model for t in unnamed}
        )
        for table in unnamed:
            table.give("model", table.name.keeping(extras[table] if is_whole else (), model=True))
    elif len(tables) > 1 and (
        any(table.name.model for table in unnamed) or not _only_prompts([own[table] for table in unnamed])
    ):
        for table in unnamed:
            if own[table] or table.name.model:
                segments = "/".join(each for each in table.name.text.split("/") if tokens_of(each) & own[table])
                kept = tokens_of(segments) - _stated_tokens(table) - (SPLITS & own[table])
                table.give("model", table.name.keeping(kept, model=True))


def _only_prompts(names: list[set[str]]) -> bool:
    """Whether names say how one model was prompted: no other word goes with several prompts, as a model's would."""
    others = Counter(
        token for tokens in names for token in tokens if not PROMPT_WORDS.fullmatch(token) and token not in SPLITS
    )
    return are_prompts(names) and max(others.values(), default=0) < 2


def _name_conditions(tables: list[_Table]) -> None:
    """Where tables would still share a run, tell them apart by their logs' settings or by the rest of their names."""
    sharing = _sharing_runs(tables)
    differing = {
        name
        for group in sharing
        for name in set().union(*(table.layouts[0].source.run.settings for table in group))
        if len({table.layouts[0].source.run.settings.get(name) for table in group}) > 1
    }
    for table in {table for group in sharing for table in group}:
        settings = table.layouts[0].source.run.settings
        table.give("condition", ",".join(f"{name}={settings[name]}" for name in sorted(differing & settings.keys())))
    for whole in (False, True):
        sharing = [group for group in _sharing_runs(tables) if not _fill_one_run(group)]
        involved = {table for group in sharing for table in group}
        # Tables of one kind are all named alike, so that their conditions can be compared across models.
        named = [
            table
            for table in tables
            if table in involved or (involved and not whole and not table.layouts[0].source.tool)
        ]
        for table, tokens in _own_tokens(named).items() if named else ():
            unused = not tokens_of(table.name.model) <= _stated_tokens(table) and len({t.name.model for t in named}) > 1
            text = table.layouts[0].source.name if whole else table.name.keeping(tokens, model=unused)
            for layout in table.layouts:
                if not layout.settings.has_no("condition"):
                    layout.defaults["condition"] = ",".join(filter(None, [layout.defaults.get("condition"), text]))


def _sharing_runs(tables: list[_Table]) -> list[list[_Table]]:
    by_run = defaultdict(list)
    for table in tables:
        for key in table.keys(table.layouts[0].defaults.get("repeat")):
            by_run[key].append(table)
    return [group for group in by_run.values() if len(group) > 1]


def _fill_one_run(tables: list[_Table]) -> bool:
    """Whether logs, or tables that state their task, hold different replies of the same run."""
    surveys = [survey for table in tables for survey in table.surveys]
    columns = [(survey.layout.source.tool, survey.layout.columns.roles) for survey in surveys]
    if not all(survey.has_ids for survey in surveys) or not all(
        tool or {"task", "repeat"} & roles.keys() for tool, roles in columns
    ):
        return False
    keys = [np.unique((survey.items * 31 + survey.repeats)[~survey.failed]) for survey in surveys]
    return len(np.unique(np.concatenate(keys))) == sum(map(len, keys))


def _number_rows(surveys: Sequence[Survey]) -> None:
    """Without ids, a row's number is its item: across files whose gold lines up, and among the replies of one row."""
    unnamed = [survey for survey in surveys if not survey.has_ids and not survey.layout.settings.has_no("item")]
    groups = defaultdict(list)
    for place, survey in enumerate(unnamed):
        run = min(map(survey.layout.run, survey.stated), key=str, default=RunKey())
        groups[run.task, _gold_order(survey) or place].append(survey)
    for place, group in enumerate(groups.values(), 1):
        if len(group) > 1 or group[0].layout.same_item or len(np.unique(group[0].numbers)) < len(group[0].numbers):
            for survey in group:
                survey.layout.row_ids = "row " if len(groups) == 1 else f"table {place} row "
