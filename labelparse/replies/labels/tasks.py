"""What the surveys saw of each task, and whether it has labels at all."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from labelparse.replies.labels.gold import TaskLabels
from labelparse.replies.rows.survey import SampledReply, Survey
from labelparse.replies.runs.task_column import gold_type
from labelparse.replies.values import Gold, as_number

_SAMPLE_SIZE = 200
_MOST_ITEMS = 5000
_LONGEST_SCALE = 11


class UnscorableError(ValueError):
    """A task has no usable labels. Beside tasks that do, it is skipped."""


@dataclass
class SurveyedTask:
    """One task's gold and sample replies, from all sources."""

    where: str
    golds: Counter[Gold] = field(default_factory=Counter)
    lacks_choices: bool = False
    """Some rows have no labels or options of their own."""
    unlisted_golds: Counter[Gold] = field(default_factory=Counter)
    """The gold of those rows."""
    item_golds: dict[object, Gold] = field(default_factory=dict)
    """The same for each of their first items, however many runs answer it."""
    sample: list[SampledReply] = field(default_factory=list)
    first_of_each_gold: list[SampledReply] = field(default_factory=list)
    has_targets: bool = False
    listed_labels: tuple[str, tuple[str, ...]] | None = None
    known_classes: set[str] | None = None
    """The gold values of all tasks that plainly have labels, if any has."""


def surveyed_tasks(surveys: Sequence[Survey]) -> dict[str, SurveyedTask]:
    """The tasks by name."""
    tasks: dict[str, SurveyedTask] = {}
    for survey in surveys:
        names = {run: survey.layout.run(run).task for run in survey.row_runs}
        for name in dict.fromkeys(names.values()):
            where = survey.layout.source.name + (f", task {name!r}" if name else "")
            task = tasks.setdefault(name, SurveyedTask(where))
            within = np.array([each == name for each in names.values()])[survey.run_ids]
            unlisted = np.flatnonzero(within & ~survey.has_choices)
            task.golds += survey.gold_counts(within)
            task.lacks_choices |= len(unlisted) > 0
            task.unlisted_golds += survey.gold_counts(unlisted)
            for place in unlisted[: _MOST_ITEMS if len(task.item_golds) < _MOST_ITEMS else 0].tolist():
                gold = survey.golds[survey.gold_ids[place]]
                task.item_golds[survey.items[place] or survey.numbers[place], gold] = gold
            task.has_targets |= survey.has_targets
            task.listed_labels = task.listed_labels or survey.layout.columns.listed_labels
        for reply in survey.sample:
            tasks[names[reply.run]].sample.append(reply)
        for reply in survey.first_of_each_gold:
            tasks[names[reply.run]].first_of_each_gold.append(reply)
    classes = [each for task in tasks.values() if (each := _plain_classes(task)) is not None]
    known_classes = set[str]().union(*classes) if classes else None
    for task in tasks.values():
        task.known_classes = known_classes
        task.sample = task.sample[:: len(task.sample) // _SAMPLE_SIZE | 1] or task.first_of_each_gold
    return tasks


def open_answers(answers: Counter[str], task: SurveyedTask) -> list[str]:
    """Those of a task's answers that show it to ask open questions, if it does. `answers` counts each item once.

    The fraction of items whose answer occurs once estimates the chance that a new item's answer is none of these
    (Good-Turing). A small sample of a few classes looks the same, so it counts only beside tasks that have labels.
    """
    known = task.known_classes
    own = [text for text in answers if text not in (known or ()) and gold_type(text) in ("number", "text")]
    numbers = {number for text in own if (number := as_number(text)) is not None}
    if len(numbers) > _LONGEST_SCALE:  # Numbers that stand for classes are whole, and fill most of their range.
        is_dense = len(numbers) >= 0.8 * (max(numbers) - min(numbers))
        if not is_dense or not all(number.is_integer() for number in numbers):
            return own
    if len(own) < 2 or (len(answers) <= 20 and known is None):
        return []
    rare = [text for text in own if answers[text] == 1]
    is_open = len(own) > 0.75 * len(task.item_golds) or len(rare) >= max(2, 0.25 * answers.total())
    return rare or own if is_open else []


def _plain_classes(task: SurveyedTask) -> set[str] | None:
    """A task's gold values, if it plainly has labels: its rows list them, or they recur over many items."""
    answers = TaskLabels().count(Counter(task.item_golds.values()))
    recur = len(task.item_golds) >= max(20, 2 * len(answers)) and not open_answers(answers, task)
    return set(answers) if recur or not task.lacks_choices else None
