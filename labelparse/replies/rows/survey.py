"""One pass over all of a source's rows, which keeps a few numbers a reply and a small sample of the texts."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelparse.replies.probe import both_ends
from labelparse.replies.rows.blocks import Block, read_blocks
from labelparse.replies.rows.flatten import COLUMN
from labelparse.replies.rows.layout import Layout, RowRun, RunKey
from labelparse.replies.values import Gold, RawRow, as_gold, as_text

Int64s = NDArray[np.int64]
_MOST_GOLD_VALUES = 2000


class SampledReply(NamedTuple):
    """One reply, for checks that need its text."""

    run: RowRun
    output: str
    gold: Gold
    labels: Any
    options: Any
    predictions: tuple[str, ...]
    row: RawRow
    """Its short cells."""
    where: str


class Survey:
    """What is known of a source after one pass. Each array has an entry for each reply.

    Attributes:
        numbers: The row's number.
        run_ids, gold_ids: Places in `row_runs` and in `golds`.
        items, repeats, questions: Hashes, which are 0 where there is none.
        failed: Whether the request failed.
        has_choices: Whether the row has labels or options of its own.
        sample: Replies that are spread evenly over the source.
        first_of_each_gold: The first two replies of each gold value.
        marked_failed: How many replies are scored although their row says `failed`.
        log_scores: How many replies a log's own parser got right and wrong, by parser, condition and which.
    """

    def __init__(self, layout: Layout, sample_size: int) -> None:
        self.layout, self._sample_size = layout, sample_size
        self.update()

    def update(self) -> None:
        """Read the rows again, after a change to the layout."""
        self.skipped: Counter[str] = Counter()
        self.sample: list[SampledReply] = []
        self.first_of_each_gold: list[SampledReply] = []
        self.log_scores: Counter[tuple[str, str | None, bool]] = Counter()
        self.marked_failed, self.has_targets = 0, False
        self._step, self._size = 1, 0
        run_ids: dict[RowRun, int] = defaultdict(count().__next__)
        gold_ids: dict[Any, int] = defaultdict(count().__next__)
        arrays = [np.zeros((8, 0), np.int64)]
        for block in read_blocks(self.layout, skipped=self.skipped):
            known = len(gold_ids)
            golds = list(map(gold_ids.__getitem__, block.golds))
            arrays.append(_arrays(block, map(run_ids.__getitem__, block.runs), golds))
            for new in range(known, min(len(gold_ids), _MOST_GOLD_VALUES)):
                self.first_of_each_gold += _sampled(block, [at for at, gold in enumerate(golds) if gold == new][:2])
            self._add_to_sample(block)
            self._count_marks(block)
        self.numbers, self.run_ids, self.gold_ids, self.items, self.repeats, self.questions, *flags = np.hstack(arrays)
        self.failed, self.has_choices = (each.astype(bool) for each in flags)
        self.row_runs = list(run_ids)
        self.golds = list(map(as_gold, gold_ids))

    @property
    def has_ids(self) -> bool:
        return bool(self.items.any())

    @property
    def has_several_a_row(self) -> bool:
        return not np.diff(self.numbers).all()

    def runs(self) -> list[RunKey]:
        """The run of each of `row_runs`, as the layout now names it."""
        return list(map(self.layout.run, self.row_runs))

    def gold_hashes(self) -> Int64s:
        """A number for each reply's gold, which is the same in every source."""
        hashes: Int64s = np.array(list(map(hash, self.golds)), np.int64)[self.gold_ids]
        return hashes

    def gold_of_rows(self) -> Int64s:
        """`gold_hashes` with one entry a row, however many replies the row holds."""
        return self.gold_hashes()[np.unique(self.numbers, return_index=True)[1]]

    def gold_counts(self, where: Any = slice(None)) -> Counter[Gold]:
        """How often each gold value occurs among some replies."""
        counts: Counter[Gold] = Counter()
        for place, times in zip(*np.unique(self.gold_ids[where], return_counts=True), strict=True):
            counts[self.golds[place]] += int(times)
        del counts[""]
        return counts

    def _add_to_sample(self, block: Block) -> None:
        """Keep every `_step`th reply. The step grows with the source, and stays odd to see rows that alternate."""
        size = len(block.rows)
        while len(self.sample) + size // self._step > 2 * self._sample_size:
            self.sample, self._step = self.sample[::2], 2 * self._step + 1
        places = range(-self._size % self._step, size, self._step)
        self.sample += _sampled(block, [place for place in places if not block.failed[place]])
        self._size += size

    def _count_marks(self, block: Block) -> None:
        self.has_targets |= any(block.cells("targets"))
        if self.layout.source.run.scores:
            for run, row in zip(block.runs, block.rows, strict=True):
                for parser, is_right in (row.get("correct") or {}).items():
                    self.log_scores.update([(parser, run.run.condition, is_right), (parser, None, is_right)])
        elif "failed" in block.roles:
            marks = zip(block.marked_failed, block.failed, strict=True)
            self.marked_failed += sum(is_marked and not failed for is_marked, failed in marks)


def _arrays(block: Block, run_ids: Iterable[int], gold_ids: Iterable[int]) -> Int64s:
    size, columns = len(block.rows), block.layout.columns

    def array(values: Iterable[int]) -> Int64s:
        return np.fromiter(values, np.int64, size)

    def hashes(texts: Iterable[Hashable]) -> Int64s:
        found = array(map(hash, texts))
        return np.where(found == hash(None), 0, found)

    none = np.zeros(size, np.int64)
    has_choices = none + bool(columns.options and columns.options.columns)
    for role in {"labels", "options"} & block.roles.keys():
        has_choices |= array(map(bool, block.cells(role)))
    return np.array(
        [
            *map(array, (block.numbers, run_ids, gold_ids)),
            hashes(block.items),
            hashes(block.repeats) if any(block.repeats) else none,
            hashes(as_text(row.get(columns.question)) for row in block.rows) if columns.question else none,
            array(block.failed) if any(block.failed) else none,
            has_choices,
        ]
    )


def _sampled(block: Block, places: list[int]) -> Iterator[SampledReply]:
    source, columns = block.layout.source, block.layout.columns
    for place in places:
        one, row = block.take([place]), block.rows[place]
        stored = () if source.tool else columns.predictions.get(row.get(COLUMN, columns.outputs[0]), ())
        yield SampledReply(
            block.runs[place],
            both_ends(block.outputs[place]),
            as_gold(block.golds[place]),
            one.cells("labels")[0],
            one.options[0],
            tuple(as_text(row.get(name)).strip() for name in stored),
            {name: cell for name, cell in row.items() if isinstance(cell, str | int | float) and len(str(cell)) < 80},
            f"{source.name}, row {block.numbers[place]}",
        )
