"""One pass over all of a source's rows, which keeps a few numbers a reply and a small sample of the texts."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelparse.replies.columns.fields import excerpt
from labelparse.replies.labels.gold import Gold, gold_value
from labelparse.replies.rows.layout import COLUMN, Block, Layout, RunKey, Stated, gold_cells
from labelparse.replies.values import as_text, column_named

Int64s = NDArray[np.int64]
_MOST_GOLD_EXAMPLES = 2000


class Example(NamedTuple):
    """One reply, for checks that need its text."""

    stated: Stated
    output: str
    gold: Gold
    labels: Any
    options: Any
    predictions: tuple[str, ...]
    row: dict[str, Any]
    """Its short cells."""
    where: str


class _Numbering(defaultdict[Any, int]):
    """Numbers values from 0 as they are first seen."""

    def __init__(self) -> None:
        super().__init__(count().__next__)

    def of(self, values: Sequence[Hashable]) -> Int64s:
        return np.fromiter(map(self.__getitem__, values), np.int64, len(values))


class Survey:
    """What is known of a source after one pass. Each array has an entry for each reply."""

    def __init__(self, layout: Layout, by: str | None, most_examples: int) -> None:
        self.layout = layout
        self.passed_over: Counter[str] = Counter()
        self.examples: list[Example] = []
        """Spread evenly over the source."""
        self.by_gold: list[Example] = []
        """The first replies of each gold value."""
        self.verdicts: dict[tuple[Stated, str], list[int]] = defaultdict(lambda: [0, 0])
        """How many replies a log's own parser got right, and of how many."""
        self.marked_failed = 0
        """Replies that are scored although their row says `failed`."""
        self.any_target = False
        self.by_values: set[str] = set()
        """The values in the column along which runs are to be compared."""
        self._questions: list[Int64s] = []
        self._stated, self._golds, self._step, self._seen = _Numbering(), _Numbering(), 1, 0
        self._by = None if by is None or by in RunKey._fields else column_named(by, layout.names) or by
        layout.columns.conditions = tuple(name for name in layout.columns.conditions if name != self._by)
        blocks = [self._arrays(block, most_examples) for block in layout.blocks(passed_over=self.passed_over)]
        arrays = np.concatenate(blocks or [np.zeros((7, 0), np.int64)], axis=1)
        self.numbers, self.stated_ids, self.gold_ids, self.items, self.repeats, failed, own = arrays
        self.failed, self.has_choices = failed > 0, own > 0
        self.stated: list[Stated] = list(self._stated)
        self.golds: list[Gold] = list(map(gold_value, self._golds))

    @property
    def has_ids(self) -> bool:
        return bool(self.items.any())

    @property
    def repeats_questions(self) -> bool:
        """Whether nearly every row's question is asked again in another row."""
        if not self._questions or len(np.unique(self.numbers)) < len(self.numbers):
            return False
        counts = np.unique(np.concatenate(self._questions), return_counts=True)[1]
        return len(counts) >= 10 and bool(counts[counts > 1].sum() >= 0.9 * counts.sum())

    def gold_hashes(self) -> Int64s:
        """A number for each reply's gold, which is the same in every source."""
        hashes: Int64s = np.array([hash(gold) for gold in self.golds], np.int64)[self.gold_ids]
        return hashes

    def gold_counts(self, where: Any = slice(None)) -> Counter[Gold]:
        """How often each gold value occurs among some replies."""
        counts: Counter[Gold] = Counter()
        for place, times in zip(*np.unique(self.gold_ids[where], return_counts=True), strict=True):
            counts[self.golds[place]] += int(times)
        del counts[""]
        return counts

    def _arrays(self, block: Block, most_examples: int) -> Int64s:
        size, known = len(block.rows), len(self._golds)
        golds = gold_cells(block)
        gold_ids = self._golds.of(golds)
        own = np.full(size, bool(self.layout.columns.options))
        for role in {"labels", "options"} & block.roles.keys():
            own |= np.fromiter(map(bool, block.cells(role)), bool, size)
        repeats: Sequence[Hashable] = block.repeats
        if self._by:  # Replies in different cells of a comparison are no duplicates.
            values = [as_text(row.get(self._by)) for row in block.rows]
            self.by_values.update(values)
            repeats = list(zip(repeats, values, strict=True))
        items = np.zeros(size, np.int64)
        if any(block.items):
            items = _hashes(block.items, size)
            items[items == hash(None)] = 0

        while size // self._step > 2 * most_examples:
            self.examples, self._step = self.examples[::2], 2 * self._step + 1
        places = [place for place in range(-self._seen % self._step, size, self._step) if not block.failed[place]]
        self.examples += self._examples(block, golds, places) if places else ()
        if len(self.examples) > 2 * most_examples:
            self.examples, self._step = self.examples[::2], 2 * self._step + 1
        self._seen += size
        for new in range(known, min(len(self._golds), _MOST_GOLD_EXAMPLES)):
            self.by_gold += self._examples(block, golds, np.flatnonzero(gold_ids == new)[:2].tolist())
        self._note_marks(block)
        if question := self.layout.columns.question:
            self._questions.append(_hashes((as_text(row.get(question)) for row in block.rows), size))
        numbers, failed = (np.fromiter(each, np.int64, size) for each in (block.numbers, block.failed))
        return np.array([numbers, self._stated.of(block.stated), gold_ids, items, _hashes(repeats, size), failed, own])

    def _examples(self, block: Block, golds: list[Any], places: list[int]) -> Iterator[Example]:
        some = block._replace(rows=[block.rows[place] for place in places])
        columns = self.layout.columns
        rows = zip(places, some.rows, some.cells("labels"), self.layout.options(some), strict=True)
        for place, row, labels, options in rows:
            names = () if self.layout.source.tool else columns.predictions.get(row.get(COLUMN, columns.outputs[0]), ())
            short = {name: cell for name, cell in row.items() if isinstance(cell, str | int) and len(str(cell)) < 80}
            stored = tuple(as_text(row.get(name)).strip() for name in names)
            yield Example(
                block.stated[place],
                excerpt(block.outputs[place]),
                gold_value(golds[place]),
                labels,
                options,
                stored,
                short,
                f"{self.layout.source.name}, row {block.numbers[place]}",
            )

    def _note_marks(self, block: Block) -> None:
        self.any_target |= any(block.cells("targets")) if "targets" in block.roles else False
        if not self.layout.source.tool:
            if "failed" in block.roles:
                marks = (as_text(cell).strip().lower() in ("true", "1", "yes") for cell in block.cells("failed"))
                self.marked_failed += sum(mark and not failed for mark, failed in zip(marks, block.failed, strict=True))
        elif self.layout.source.run.scores:
            for stated, row in zip(block.stated, block.rows, strict=True):
                for parser, right in (row.get("correct") or {}).items():
                    tally = self.verdicts[stated, parser]
                    tally[:] = tally[0] + right, tally[1] + 1


def _hashes(values: Iterable[Hashable], size: int) -> Int64s:
    return np.fromiter(map(hash, values), np.int64, size)
