"""One group's replies as arrays, arranged so that resampling works on counts and not on rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

IntArray = NDArray[np.integer[Any]]
FloatArray = NDArray[np.floating[Any]]
BoolArray = NDArray[np.bool_]
SparseArray: TypeAlias = "csr_array[Any]"


@dataclass(frozen=True, eq=False)
class Sample:
    """Gold, and what each parser read, for a set of replies.

    A *column* is one parser, and column 0 is the reference. Replies with the same gold and the same readings have one
    *outcome*. Items whose replies have the same outcomes have one response *pattern*. Labels are numbered from 0.

    Attributes:
        gold: By outcome. It is negative where there is none.
        readings: By outcome and column. Negative numbers are the different reasons for having no label.
        outcome: By reply.
        item: By reply. A negative item has no id, so it matches no item of another sample.
        classes: The number of labels, or 1 where they are no classes and only accuracy has a meaning.
        sets: Where a reply gives several labels, an `indicator_matrix` whose rows gold and readings refer to.
        accepted: By outcome and column, where more labels than gold are right: whether the reading is one of them.
    """

    gold: IntArray
    readings: IntArray
    outcome: IntArray
    item: IntArray
    classes: int
    sets: "SparseArray | None" = None
    accepted: BoolArray | None = None

    def __len__(self) -> int:
        return len(self.outcome)

    @cached_property
    def counts(self) -> IntArray:
        """The number of replies of each outcome."""
        return np.bincount(self.outcome, minlength=len(self.gold))

    @cached_property
    def answers(self) -> IntArray:
        """The readings, with -1 for no label whatever its reason."""
        return np.maximum(self.readings, -1)

    @cached_property
    def right(self) -> BoolArray:
        """By outcome and column: whether the reading is right."""
        if self.accepted is not None:
            return self.accepted
        return np.asarray((self.readings == self.gold[:, None]) & (self.readings >= 0))

    def share(self, events: BoolArray) -> FloatArray:
        """By column, the share of replies with an event that is given by outcome and column."""
        return np.asarray(self.counts @ events / len(self))

    def items_with(self, events: BoolArray) -> IntArray:
        """By column, the number of items that have at least one such reply."""
        return np.asarray(self.weights @ (self.members @ events.astype(float) > 0))

    @cached_property
    def graded(self) -> "Sample":
        """The replies that have gold."""
        keep = self.gold[self.outcome] >= 0
        return self if keep.all() else replace(self, outcome=self.outcome[keep], item=self.item[keep])

    @cached_property
    def right_or_wrong(self) -> "Sample":
        """The same replies with only the outcomes that accuracy tells apart. Every reply must have gold."""
        return self._merged(np.zeros_like(self.gold), self.right - 1, classes=1, sets=None)

    @cached_property
    def without_reasons(self) -> "Sample":
        """The same replies with only the outcomes that F1 tells apart."""
        return self._merged(self.gold, self.answers, self.classes, self.sets)

    def _merged(self, gold: IntArray, readings: IntArray, classes: int, sets: "SparseArray | None") -> "Sample":
        table, merged = np.unique(np.column_stack([gold, readings]), axis=0, return_inverse=True)
        return Sample(table[:, 0], table[:, 1:], merged.ravel()[self.outcome], self.item, classes, sets)

    @cached_property
    def _patterns(self) -> tuple[IntArray, IntArray, SparseArray]:
        order = np.lexsort((self.outcome, self.item))
        outcomes = self.outcome[order]
        items, starts = np.unique(self.item[order], return_index=True)
        if len(items) == len(self):  # Without repeats, a pattern is one outcome.
            members, pattern = np.unique(outcomes, return_inverse=True)
            bounds = np.arange(len(members) + 1)
        else:
            listed = outcomes.tolist()
            by_item = [tuple(listed[start:end]) for start, end in pairwise([*starts.tolist(), len(self)])]
            numbers = {repeats: number for number, repeats in enumerate(sorted(set(by_item)))}
            pattern = np.array([numbers[repeats] for repeats in by_item])
            members = np.array([outcome for repeats in numbers for outcome in repeats])
            bounds = np.cumsum([0, *map(len, numbers)])
        shape = len(bounds) - 1, len(self.gold)
        return items, pattern, csr_array((np.ones(len(members)), members, bounds), shape=shape)

    @property
    def items(self) -> IntArray:
        """The distinct items, sorted."""
        return self._patterns[0]

    def patterns_of(self, items: IntArray) -> IntArray:
        """The pattern of each of `items`, which must be in the sample."""
        return self._patterns[1][np.searchsorted(self.items, items)]

    @property
    def members(self) -> SparseArray:
        """By pattern and outcome: how many replies one item has."""
        return self._patterns[2]

    @cached_property
    def weights(self) -> IntArray:
        """By pattern, the number of items."""
        return np.bincount(self._patterns[1])

    @cached_property
    def repeats(self) -> FloatArray:
        """By pattern, the number of replies of one item."""
        return np.asarray(self.members.sum(axis=1))

    @property
    def effective_items(self) -> float:
        """Kish's effective number of items, which is lower than their number where some have more replies."""
        return float(len(self) ** 2 / (self.weights @ self.repeats**2))

    @property
    def correctness(self) -> FloatArray:
        """By pattern and column: the share of one item's replies that are right."""
        return np.asarray(self.members @ self.right.astype(float) / self.repeats[:, None])

    @cached_property
    def tallies(self) -> SparseArray:
        """By pattern: what one item adds to `totals`, flattened."""
        said = np.where(self.gold[:, None] >= 0, self.answers, -1)
        by_outcome: SparseArray
        if self.sets is None:
            gold = np.broadcast_to(self.gold[:, None], said.shape)
            label = np.stack([np.where(self.right, gold, -1), said, gold], axis=2).reshape(len(said), -1)
            outcome, slot = np.nonzero(label >= 0)
            place = slot * self.classes + np.minimum(label[outcome, slot], self.classes - 1)
            shape = len(label), label.shape[1] * self.classes
            by_outcome = csr_array((np.ones(len(place)), (outcome, place)), shape=shape)
        else:
            truth, predicted = self.sets[self.gold], (self.sets[column] for column in said.T)
            by_outcome = hstack([part for each in predicted for part in (each * truth, each, truth)], format="csr")
        tallies: SparseArray = self.members @ by_outcome
        return tallies

    def tallies_of(self, columns: IntArray) -> SparseArray:
        """The tallies of only some columns."""
        width = 3 * self.classes
        return self.tallies[:, (columns[:, None] * width + np.arange(width)).ravel()]

    @cached_property
    def totals(self) -> FloatArray:
        """What `metrics` scores: by column, the true positives, the predictions and the gold of each class."""
        return np.asarray(self.weights @ self.tallies).reshape(-1, 3, self.classes)

    def item_totals(self, items: IntArray | None = None) -> FloatArray:
        """The totals of some items, by default all, each of which weighs the same however often it was repeated."""
        weights = self.weights if items is None else np.bincount(self.patterns_of(items), minlength=len(self.weights))
        return np.asarray((weights / self.repeats) @ self.tallies).reshape(-1, 3, self.classes)


def shared_items(*samples: Sample) -> IntArray:
    """The items that have an id and are in every sample."""
    items = samples[0].items[samples[0].items >= 0]
    for sample in samples[1:]:
        items = np.intersect1d(items, sample.items, assume_unique=True)
    return items


def distinct_columns(samples: Sequence[Sample], columns: Iterable[int]) -> tuple[IntArray, IntArray]:
    """The columns whose readings differ in some sample, and each column's place among them.

    Parsers often agree, and their statistics are then computed once.
    """
    first: dict[bytes, int] = {}
    readings = {column: b"".join(sample.readings[:, column].tobytes() for sample in samples) for column in columns}
    return np.unique([first.setdefault(each, column) for column, each in readings.items()], return_inverse=True)


def indicator_matrix(sets: Iterable[Sequence[int]], classes: int) -> SparseArray:
    """By set of labels and class, 1 where the set has the class. A last, empty row stands for no label."""
    rows = [*sets, ()]
    members = np.array([label for row in rows for label in row], int)
    return csr_array((np.ones(len(members)), members, np.cumsum([0, *map(len, rows)])), shape=(len(rows), classes))


def number_sets(answers: Iterable[Any], labels: Mapping[str, int]) -> tuple[dict[Any, int], SparseArray]:
    """A number for each tuple of labels among `answers`, in the labels' order, and the tuples' indicator matrix."""
    members = {each: [labels[label] for label in each] for each in answers if isinstance(each, tuple)}
    numbers = {each: number for number, each in enumerate(sorted(members, key=members.__getitem__))}
    return numbers, indicator_matrix((members[each] for each in numbers), max(len(labels), 2))
