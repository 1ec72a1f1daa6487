"""Finding the column that keeps apart several tasks in one table, where none is named like a task."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from labelparse.replies.columns.roles import kind_of
from labelparse.replies.probe import fraction
from labelparse.replies.rows.layout import Layout
from labelparse.replies.rows.survey import SampledReply, Survey
from labelparse.replies.values import Gold, as_number, as_text, unwrap


def split_mixed_tasks(surveys: Sequence[Survey]) -> None:
    """Where a table mixes kinds of gold, or rows with and without options, make the column that says which the task."""
    open_surveys = [survey for survey in surveys if not _has_task(survey.layout)]
    if name := next(filter(None, map(_task_column, open_surveys)), None):
        for survey in open_surveys:
            if name in survey.layout.columns.names:
                survey.layout.columns.roles["task"] = name
                survey.update()


def gold_type(gold: Gold) -> str:
    """`number`, `yes or no`, `letter` or `text`."""
    text = unwrap(as_text(gold)).casefold()
    if as_number(text) is not None:
        return "number"
    return "yes or no" if text in ("yes", "no", "true", "false") else "letter" if len(text) == 1 else "text"


def mixes_types(golds: Mapping[Any, int]) -> bool:
    """Whether counted gold has several values each of two types, or is often yes or no and else one of many texts."""
    types = Counter(map(gold_type, {unwrap(as_text(gold)).casefold() for gold in golds}))
    if types["yes or no"] > 1 and types["text"] >= 5:
        yes_or_no = sum(times for gold, times in golds.items() if gold_type(gold) == "yes or no")
        if yes_or_no >= 0.3 * sum(golds.values()):
            return True
    return sum(count > 1 for name, count in types.items() if name != "text") > 1


def _has_task(layout: Layout) -> bool:
    """Whether the user or a column names the task. A `task` among a data set's metadata may only be a topic."""
    name = layout.columns.roles.get("task")
    return "task" in layout.settings.columns or (name is not None and name not in layout.columns.nested)


def _task_column(survey: Survey) -> str | None:
    columns = survey.layout.columns
    replies = [reply for reply in (*survey.sample, *survey.first_of_each_gold) if reply.gold]
    names = [name for reply in replies[:1] for name in reply.row if name not in columns.used()]
    for name in () if columns.options and columns.options.prompt else names:
        pairs = {(reply.row.get(name), bool(reply.options)) for reply in replies}
        if len(pairs) == len(dict(pairs)) == len({has_options for _, has_options in pairs}) == 2:
            return name
    if "task" in columns.roles or not mixes_types(survey.gold_counts()):
        return None
    fitting = [name for name in names if kind_of(name) in ("unknown", "other") and _splits_types(name, replies, survey)]
    return min(fitting, key=lambda name: len({reply.row.get(name) for reply in replies}), default=None)


def _splits_types(name: str, replies: list[SampledReply], survey: Survey) -> bool:
    """Whether most of a column's values have several gold values of one type. Open questions have any type."""
    golds = defaultdict(set)
    for reply in replies:
        golds[reply.row.get(name)].add(reply.gold)
    if len(golds) > 50 or fraction(len(values) > 1 for values in golds.values()) <= 0.5:
        return False
    has_one_type = {cell: len(set(map(gold_type, values))) == 1 for cell, values in golds.items()}
    return fraction(has_one_type[reply.row.get(name)] for reply in survey.sample if reply.gold) >= 0.8
