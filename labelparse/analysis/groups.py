"""Counts arranged for analysis: tasks, their groups as samples, and the series in which groups are compared."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from string import ascii_uppercase
from typing import Any, Literal, NamedTuple

import numpy as np

from labelparse.analysis.counting.joint_counts import (
    REFERENCE,
    Counts,
    GroupCounts,
    GroupKey,
    Outcome,
    ParseResult,
    answer_name,
)
from labelparse.analysis.counting.user_parsers import RESERVED_NAMES
from labelparse.analysis.stats.intervals import has_small_classes
from labelparse.analysis.stats.sample import IntArray, Sample, SparseArray, number_sets


@dataclass(frozen=True, eq=False)
class Group:
    """The replies behind one score: those of one task, model, shot count and condition."""

    key: GroupKey
    counts: GroupCounts
    columns: tuple[str, ...]
    """The reference, then the parsers."""
    outcomes: list[Outcome]
    sample: Sample
    items: dict[str, int]
    """The number of each item that has an id, which is the same in all of a task's samples."""

    @cached_property
    def annotated(self) -> int:
        """How many replies are annotated."""
        return int(self.sample.counts @ [outcome.is_annotated for outcome in self.outcomes])

    @cached_property
    def runs(self) -> dict[str, Sample]:
        """By repeat, the replies that have gold."""
        whole, found = self.sample, {}
        for repeat in sorted({repeat for repeat, _ in self.counts.runs}):
            outcome, item = _replies([self.counts.runs.get((repeat, each), []) for each in self.outcomes], self.items)
            found[repeat] = replace(whole, outcome=outcome, item=item).graded
        return found or {"": whole.graded}

    @property
    def signatures(self) -> dict[str, str]:
        """Each parser's signature. Where the choices vary, it is that of the first question."""
        return self.counts.first.signatures if self.counts.first else {}

    def signature(self, column: str) -> str:
        return self.signatures.get("default" if column == REFERENCE else column, "the log's own answer")


@dataclass(frozen=True, eq=False)
class Task:
    """The groups that share a task, and so its labels and its metric."""

    name: str
    labels: tuple[str, ...]
    metric: str
    """`f1` for classes, `accuracy` for options, and `micro_f1` for several labels a reply."""
    columns: tuple[str, ...]
    """The columns that every group has. They come first in each."""
    groups: list[Group]
    answers: tuple[str, ...]
    """What the samples' numbers stand for: the labels, or the sets of labels where a reply may give several."""

    @property
    def multiple(self) -> bool:
        return self.metric == "micro_f1"

    @cached_property
    def has_targets(self) -> bool:
        """Whether some item accepts any of two or more labels."""
        return any(group.sample.accepted is not None for group in self.groups)

    @cached_property
    def own_parsers(self) -> list[str]:
        """The user's functions and stored predictions."""
        names = dict.fromkeys(name for group in self.groups for name in group.columns[1:])
        return [name for name in names if name not in RESERVED_NAMES]

    @cached_property
    def graded(self) -> list[Group]:
        """The groups that have gold."""
        return [group for group in self.groups if len(group.sample.graded)]

    @cached_property
    def primary_metric(self) -> str:
        """What ranks and tests use: `metric`, but accuracy where most groups can have no macro-F1 interval."""
        small = self.metric == "f1" and sum(has_small_classes(group.sample.graded) for group in self.graded)
        return "accuracy" if 2 * small > len(self.graded) else self.metric

    @property
    def bias_column(self) -> str:
        """The column of the scores that holds the primary metric's bias."""
        return "bias" if self.primary_metric == self.metric else "accuracy_bias"

    @cached_property
    def annotated_share(self) -> float:
        """The share of the replies that are annotated."""
        return sum(group.annotated for group in self.groups) / sum(len(group.sample) for group in self.groups)

    @cached_property
    def model_labelled(self) -> Literal["all", "some", "none"]:
        """How many of the annotations a model made. Those of replies that are only a label need no reader."""
        readers = {reader for group in self.groups for reader in group.counts.read_by} - {"bare label"}
        return "none" if "model" not in readers else "all" if len(readers) == 1 else "some"

    def scored(self, group: Group) -> Sample:
        """What a group's primary metric is computed from."""
        graded = group.sample.graded
        return graded.right_or_wrong if self.primary_metric == "accuracy" else graded.without_reasons

    def values(self, field: str) -> list[str | int | None]:
        """The values of one part of the groups' keys, in the order in which they are shown."""
        return _ordered([getattr(group.key, field) for group in self.groups], field)


def arrange_tasks(counts: Counts) -> list[Task]:
    """The tasks that have replies, with names in the order that they came and numbers ascending."""
    keys = counts.answered()
    ranks = {
        field: {value: rank for rank, value in enumerate(_ordered([getattr(key, field) for key in keys], field))}
        for field in ("task", "model", "condition", "by", "shots")
    }
    tasks: dict[str, dict[GroupKey, GroupCounts]] = defaultdict(dict)
    for key in sorted(keys, key=lambda key: [rank[getattr(key, field)] for field, rank in ranks.items()]):
        tasks[key.task][key] = counts.groups[key]
    return [_task(name, groups) for name, groups in tasks.items()]


def _ordered(values: Sequence[str | int | None], field: str) -> list[str | int | None]:
    distinct = list(dict.fromkeys(values))
    if field in ("task", "model"):
        return distinct
    try:
        return sorted(distinct, key=lambda value: np.inf if value is None else float(value))
    except ValueError:
        return sorted(distinct, key=bool)  # The unnamed condition is the plain one.


class _Numbering(NamedTuple):
    """How one task's answers and items become the numbers in its samples."""

    answers: dict[Any, int]
    items: dict[str, int]
    classes: int
    sets: "SparseArray | None" = None


def _task(name: str, groups: dict[GroupKey, GroupCounts]) -> Task:
    first_labels, first_texts = next(group.first.choices for group in groups.values() if group.first)
    outcomes = [outcome for group in groups.values() for outcome in group.items]
    offered = [first_labels, *sorted({id(outcome.labels): outcome.labels for outcome in outcomes}.values())]
    labels = {label: number for number, label in enumerate(dict.fromkeys(chain.from_iterable(offered)))}
    ids = {item for group in groups.values() for items in group.items.values() for item in items if item is not None}
    items = {item: number for number, item in enumerate(sorted(ids))}

    if any(group.multiple for group in groups.values()):
        given = {each for outcome in outcomes for each in (outcome.gold, outcome.reference, *outcome.results)}
        answers, sets = number_sets(given, labels)
        metric, numbering = "micro_f1", _Numbering(answers, items, sets.shape[1], sets)
    elif any(group.varied for group in groups.values()) or any(outcome.targets for outcome in outcomes):
        metric, numbering = "accuracy", _Numbering(labels, items, classes=1)
    else:
        # Letters that come without texts are the keys of options which the file does not show.
        are_keys = first_texts is None and [label.upper() for label in labels] == [*ascii_uppercase[: len(labels)]]
        metric, numbering = "accuracy" if are_keys else "f1", _Numbering(labels, items, len(labels))

    columns = (REFERENCE, *common_parsers(outcomes))
    made = [_group(key, counts, columns, numbering) for key, counts in groups.items()]
    return Task(name, tuple(labels), metric, columns, made, tuple(map(answer_name, numbering.answers)))


def common_parsers(outcomes: Iterable[Outcome]) -> tuple[str, ...]:
    """The parsers that every reply has. A stored prediction may be missing from some."""
    first, *others = sorted({outcome.parsers for outcome in outcomes})
    return tuple(name for name in first if all(name in other for other in others))


def _group(key: GroupKey, counts: GroupCounts, task_columns: tuple[str, ...], numbering: _Numbering) -> Group:
    answers, items, classes, sets = numbering
    columns = tuple(dict.fromkeys(task_columns + common_parsers(counts.items)))

    def number(result: ParseResult | None) -> int:
        return -1 if result is None else -1 - result if isinstance(result, int) else answers[result]

    rows = {outcome: [number(outcome.gold), *map(number, outcome.results_of(columns))] for outcome in counts.items}
    # A fixed order gives the same resamples however the replies were ordered or split.
    outcomes = sorted(rows, key=lambda outcome: (rows[outcome], outcome.is_annotated, outcome.labels, outcome.targets))
    table = np.array([rows[outcome] for outcome in outcomes])
    accepted = None
    if any(outcome.targets for outcome in outcomes):
        accepted = np.array([list(map(each.is_right, each.results_of(columns))) for each in outcomes])
    outcome, item = _replies([counts.items[each] for each in outcomes], items)
    sample = Sample(table[:, 0], table[:, 1:], outcome, item, classes, sets, accepted)
    return Group(key, counts, columns, outcomes, sample, items)


def _replies(by_outcome: list[list[str | None]], items: dict[str, int]) -> tuple[IntArray, IntArray]:
    """The number of each reply's outcome, and of its item."""
    names = enumerate(chain.from_iterable(by_outcome), 1)
    outcome = np.repeat(np.arange(len(by_outcome)), list(map(len, by_outcome)))
    return outcome, np.fromiter((-place if name is None else items[name] for place, name in names), int)


def split_into_series(groups: Iterable[Group], along: str) -> list[list[Group]]:
    """Lists of the groups that differ only in the key `along`, such as one model's shot counts."""
    found = defaultdict(list)
    for group in groups:
        found[tuple(value for name, value in group.key._asdict().items() if name != along)].append(group)
    return list(found.values())
