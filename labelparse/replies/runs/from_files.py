"""Naming the task, model and condition of files that do not state them.

Two files are never scored as one unless they are parts of one table. Their items and gold say which are the same task,
and what is left of their names says the rest.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import combinations, filterfalse

import numpy as np

from labelparse.replies.columns.named_columns import RUN_ROLES
from labelparse.replies.rows.survey import Survey
from labelparse.replies.runs.file_groups import MOST_COMPARED, NamedTable, differ_in_labels, named_tables, task_groups
from labelparse.replies.runs.run_names import PROMPT_WORD, SPLITS, RunName, are_prompts, tokens_of


def name_runs(surveys: Sequence[Survey]) -> set[str]:
    """Fill in each layout's `defaults`. Gives the tasks that were named after files."""
    _drop_constant_settings(surveys)
    if not (files := [survey for survey in surveys if survey.layout.source.parts]):
        return set()
    tables, settings = named_tables(files), files[0].layout.settings
    names = _task_names([table for table in tables if table.lacks("task") and not settings.has_no("task")])
    for table, name in names.items():
        table.give("task", name)
    if not settings.has_no("model"):
        _name_models(tables)
        _name_conditions(tables)
    return set(names.values())


def _drop_constant_settings(surveys: Sequence[Survey]) -> None:
    """A column such as `temperature` is part of the condition only where it varies within a run."""
    values = defaultdict(set)
    for survey in surveys:
        for row in survey.row_runs:
            for name, value in row.conditions.items():
                values[row.run, row.run.model or survey, name].add(value)
    varied = {name for (*_, name), seen in values.items() if len(seen) > 1}
    for layout in (survey.layout for survey in surveys if not survey.layout.settings.chosen("condition")):
        layout.columns.conditions = tuple(name for name in layout.columns.conditions if name in varied)


def _task_names(tables: list[NamedTable]) -> dict[NamedTable, str]:
    """Each table's task, named by the words that its tables share."""
    if len(tables) < 2:
        return {}
    groups = task_groups(tables, by_items=True)
    if not _items_make_tasks(groups):
        groups = task_groups(tables, by_items=False)
    unusable = SPLITS.union(_common_tokens(tables), *map(_stated_tokens, tables))
    names = []
    for group, tokens in zip(groups, _group_tokens(groups), strict=True):
        names.append(
            group[0].name.keeping({each for each in tokens - unusable if len(group) > 1 or not each.isdigit()})
        )
    # Different label sets are different tasks even where only a model's name tells the files apart.
    for (one, first), (other, second) in combinations(enumerate(names[:MOST_COMPARED]), 2):
        if first == second and differ_in_labels(groups[one][0].golds, groups[other][0].golds):
            names[one], names[other] = groups[one][0].name.text, groups[other][0].name.text
    return _by_segment({table: name for group, name in zip(groups, names, strict=True) for table in group})


def _items_make_tasks(groups: list[list[NamedTable]]) -> bool:
    """Other items alone make a task only where one model has both, and the names are not more likely models'."""
    tables = [table for group in groups for table in group]
    runs = Counter[object]()
    for group in groups:
        runs.update({(table.name.model, run) for table in group for run in table.runs()})
    has_models = all(table.name.model or not table.lacks("model") for table in tables)
    questions = np.concatenate([np.unique(table.surveys[0].questions) for table in tables])
    have_own_questions = questions.all() and len(np.unique(questions)) > 0.9 * len(questions)
    are_not_models = has_models or len(groups) < len(tables) or have_own_questions
    return bool(max(runs.values()) > 1 and not tables[0].layout.source.tool and are_not_models)


def _by_segment(names: dict[NamedTable, str]) -> dict[NamedTable, str]:
    """Where one folder or key names some tasks, it also names those whose gold happens to be alike."""
    segments = {table: table.name.text.split("/")[::-1] for table in names}
    depths = {name: segments[table].index(name) for table, name in names.items() if name in segments[table]}
    if len(set(depths.values())) != 1 or depths.keys() == set(names.values()):
        return names
    depth = min(depths.values())
    has_depth = min(map(len, segments.values())) > max(depth, 1)
    return {table: segments[table][depth] for table in names} if has_depth else names


def _common_tokens(tables: Sequence[NamedTable]) -> set[str]:
    return set.intersection(*(table.name.tokens() for table in tables))


def _group_tokens(groups: list[list[NamedTable]]) -> list[set[str]]:
    """The words that can name each group: all its tables have them, and they come and go within no group."""
    shared = list(map(_common_tokens, groups))
    varying: set[str] = set()
    for group, tokens in zip(groups, shared, strict=True):
        varying.update(*(table.name.tokens() - tokens for table in group))
    return [{token for token in tokens - varying if not PROMPT_WORD.fullmatch(token)} for tokens in shared]


def _stated_tokens(table: NamedTable) -> set[str]:
    """The words that a table's tasks and models, `--pattern` or `--by` have used up."""
    runs = table.runs()
    values = {value for run, _ in runs for value in (run.task, run.model)}
    values |= {value for name, value in table.layout.source.columns.items() if name in RUN_ROLES}
    compared = {value for _, value in runs}
    return tokens_of("/".join(values | compared if len(compared) == 1 else values))


def _own_tokens(tables: Sequence[NamedTable]) -> dict[NamedTable, set[str]]:
    """The words that are left to tell each table from the others."""
    common = _common_tokens(tables) if tables else set()
    return {table: table.name.tokens() - common - _stated_tokens(table) for table in tables}


def _name_models(tables: list[NamedTable]) -> None:
    if len(tables) == 1 and "shots" not in tables[0].name.roles:  # One file's name may be anything.
        return
    own = {table: tokens for table, tokens in _own_tokens(tables).items() if table.lacks("model")}
    by_model = defaultdict(list)
    for table in own:
        by_model[table.name.model].append(table)
    if "" not in by_model:
        # `llama-3-tuned` beside `gpt-4` is one model's name, but beside `llama-3-plain` it is a condition.
        for group, tokens in zip(by_model.values(), _group_tokens([*by_model.values()]), strict=True):
            for table in group:
                table.give("model", table.name.keeping(set(filterfalse(str.isdigit, tokens & own[table])), model=True))
    elif len(by_model) > 1 or not _are_one_models_prompts(list(own.values())):
        # An unknown model is named where the known ones are, or else by each folder and file that differs.
        segments = {table: table.name.text.split("/") for table in own}
        places = {place for table in own for place, text in enumerate(segments[table]) if RunName(text).model}
        for table, tokens in own.items():
            differing = {place: text for place, text in enumerate(segments[table]) if tokens_of(text) & tokens - SPLITS}
            is_placed = table.name.model or places & differing.keys()
            texts = [text for place, text in differing.items() if place in places or not is_placed]
            kept = tokens_of("/".join(texts)) - _stated_tokens(table) - (SPLITS & tokens)
            table.give("model", table.name.keeping(kept, model=True))


def _are_one_models_prompts(names: list[set[str]]) -> bool:
    """Whether names say how one model was prompted: no other word goes with several prompts, as a model's would."""
    others = Counter(token for tokens in names for token in tokens - SPLITS if not PROMPT_WORD.fullmatch(token))
    return are_prompts(names) and max(others.values(), default=0) < 2


def _name_conditions(tables: list[NamedTable]) -> None:
    """Tell apart the tables that still share a run: by their logs' settings, their names, or else their whole paths."""
    groups = [[table.layout.source.run.settings for table in group] for group in _sharing_a_run(tables)]
    differing = {name for group in groups for name in set().union(*group) if len({one.get(name) for one in group}) > 1}
    for table in set().union(*_sharing_a_run(tables)):
        settings = table.layout.source.run.settings
        _add_condition(table, ",".join(f"{name}={settings[name]}" for name in sorted(differing & settings.keys())))
    if colliding := _colliding(tables):
        # All plain tables are named alike, so that their conditions can be compared across models.
        named = [table for table in tables if table in colliding or not table.layout.source.tool]
        models_differ = len({table.name.model for table in named}) > 1
        for table, tokens in _own_tokens(named).items():
            is_unused = not tokens_of(table.name.model) <= _stated_tokens(table)
            _add_condition(table, table.name.keeping(tokens, model=models_differ and is_unused))
        for table in _colliding(tables):
            _add_condition(table, table.layout.source.name)


def _add_condition(table: NamedTable, text: str) -> None:
    table.give("condition", ",".join(filter(None, [table.layout.defaults.get("condition"), text])))


def _sharing_a_run(tables: list[NamedTable]) -> list[list[NamedTable]]:
    by_run = defaultdict(list)
    for table in tables:
        for run in table.runs():
            by_run[run, table.layout.defaults.get("repeat")].append(table)
    return [group for group in by_run.values() if len(group) > 1]


def _colliding(tables: list[NamedTable]) -> set[NamedTable]:
    return {table for group in _sharing_a_run(tables) if not _fill_one_run(group) for table in group}


def _fill_one_run(tables: list[NamedTable]) -> bool:
    """Whether logs, or tables that state their task or repeat, hold different replies of the same run."""
    surveys = [survey for table in tables for survey in table.surveys]
    for survey in surveys:
        is_stated = survey.layout.source.tool or {"task", "repeat"} & survey.layout.columns.roles.keys()
        if not survey.has_ids or not is_stated:
            return False
    keys = [np.unique((survey.items * 31 + survey.repeats)[~survey.failed]) for survey in surveys]
    return len(np.unique(np.concatenate(keys))) == sum(map(len, keys))
