"""A group's replies as arrays, grouped so that resampling works on counts and not on rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

IntArray = NDArray[np.integer[Any]]
FloatArray = NDArray[np.floating[Any]]
BoolArray = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Sample:
    """Replies with the same gold and the same readings have one *outcome*. Items with the same outcomes are one *kind*.

    Labels are numbered from 0. A negative reading or gold is no label, and a negative item is unnamed, so
    that it matches no item of another sample. A *column* is one parser's readings, or the reference's.
    """

    gold: IntArray  # by outcome
    readings: IntArray  # by outcome and column
    outcome: IntArray  # by reply
    item: IntArray  # by reply
    classes: int  # 1 where labels are no classes, so that only accuracy has a meaning
    sets: "csr_array[Any] | None" = None
    """Where a reply gives several labels, gold and readings number the rows of this table of sets by class.

    Its last row is empty, and stands for no label.
    """
    accepted: BoolArray | None = None
    """By outcome and column, where more labels than `gold` are right: whether the reading is one of them."""

    def __len__(self) -> int:
        return len(self.outcome)

    @cached_property
    def counts(self) -> IntArray:
        """The number of replies of each outcome."""
        return np.bincount(self.outcome, minlength=len(self.gold))

    @cached_property
    def graded(self) -> "Sample":
        """The replies that have gold."""
        keep = self.gold[self.outcome] >= 0
        return self if keep.all() else replace(self, outcome=self.outcome[keep], item=self.item[keep])

    @cached_property
    def pooled(self) -> "Sample":
        """The same replies as only right or wrong, which is all that accuracy needs. Every reply must have gold."""
        return self._merged(np.zeros_like(self.gold), self.right - 1, classes=1, sets=None)

    @cached_property
    def plain(self) -> "Sample":
        """The same replies without their reasons for abstaining, which is all that F1 needs."""
        return self._merged(self.gold, np.maximum(self.readings, -1), self.classes, self.sets)

    def _merged(self, gold: IntArray, readings: IntArray, classes: int, sets: "csr_array[Any] | None") -> "Sample":
        table, merged = np.unique(np.column_stack([gold, readings]), axis=0, return_inverse=True)
        return Sample(table[:, 0], table[:, 1:], merged.ravel()[self.outcome], self.item, classes, sets)

    @cached_property
    def duplicate_columns(self) -> list[int]:
        """For each column, the first that has the same readings. Parsers often agree, and are then resampled once."""
        first: dict[bytes, int] = {}
        return [first.setdefault(column.tobytes(), place) for place, column in enumerate(self.readings.T)]

    def tallies_of(self, columns: IntArray) -> "csr_array[Any]":
        width = 3 * self.classes
        return self.tallies[:, (columns[:, None] * width + np.arange(width)).ravel()]

    @cached_property
    def _grouped(self) -> tuple[IntArray, IntArray, "csr_array[Any]"]:
        order = np.lexsort((self.outcome, self.item))
        outcomes = self.outcome[order]
        items, starts = np.unique(self.item[order], return_index=True)
        if len(items) == len(self):
            members, kind = np.unique(outcomes, return_inverse=True)
            bounds = np.arange(len(members) + 1)
        else:
            listed = outcomes.tolist()
            by_item = [tuple(listed[start:end]) for start, end in pairwise([*starts.tolist(), len(self)])]
            kinds = {repeats: number for number, repeats in enumerate(sorted(set(by_item)))}
            kind = np.array([kinds[repeats] for repeats in by_item])
            members = np.array([outcome for repeats in kinds for outcome in repeats])
            bounds = np.cumsum([0, *map(len, kinds)])
        shape = len(bounds) - 1, len(self.gold)
        return items, kind, csr_array((np.ones(len(members)), members, bounds), shape=shape)

    @property
    def items(self) -> IntArray:
        """The distinct items, sorted."""
        return self._grouped[0]

    @property
    def members(self) -> "csr_array[Any]":
        """By kind and outcome: how many replies one item has."""
        return self._grouped[2]

    @cached_property
    def weights(self) -> IntArray:
        """The number of items of each kind."""
        return np.bincount(self._grouped[1])

    @cached_property
    def repeats(self) -> FloatArray:
        """The number of replies of one item of each kind."""
        return np.asarray(self.members.sum(axis=1))

    def kinds(self, items: IntArray) -> IntArray:
        """The kind of each of `items`, which must be in the sample."""
        return self._grouped[1][np.searchsorted(self.items, items)]

    @cached_property
    def right(self) -> BoolArray:
        """By outcome and column: whether the reading is gold."""
        if self.accepted is not None:
            return self.accepted
        return np.asarray((self.readings == self.gold[:, None]) & (self.readings >= 0))

    @property
    def correctness(self) -> FloatArray:
        """By kind and column: the share of one item's replies that are right."""
        return np.asarray(self.members @ self.right.astype(float) / self.repeats[:, None])

    @cached_property
    def tallies(self) -> "csr_array[Any]":
        """By kind: what one item adds to each column's hits, predictions and gold, class by class.

        A sum of rows, reshaped to (column, 3, class), is all that `metrics` needs.
        """
        said = np.where(self.gold[:, None] >= 0, np.maximum(self.readings, -1), -1)
        by_outcome: csr_array[Any]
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
        tallies: csr_array[Any] = self.members @ by_outcome
        return tallies

    @cached_property
    def totals(self) -> FloatArray:
        """Hits, predictions and gold, by column, then those three, then class."""
        return np.asarray(self.weights @ self.tallies).reshape(-1, 3, self.classes)


def indicator_matrix(sets: Iterable[Sequence[int]], classes: int) -> "csr_array[Any]":
    """The table that `Sample.sets` holds."""
    rows = [*sets, ()]
    members = np.array([label for row in rows for label in row], int)
    return csr_array((np.ones(len(members)), members, np.cumsum([0, *map(len, rows)])), shape=(len(rows), classes))


def shared_items(*samples: Sample) -> IntArray:
    """The named items that every sample has."""
    items = samples[0].items[samples[0].items >= 0]
    for sample in samples[1:]:
        items = np.intersect1d(items, sample.items, assume_unique=True)
    return items
