"""The progress bar of `bench`, with the time that is left."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from labelparse.analysis.tally import Watcher
from labelparse.replies import Partition
from labelparse.replies.formats.shares import BLOCK, Share

T = TypeVar("T")
PATIENCE = 1.0
"""Seconds before the rows are counted, which a short run is spared."""


class _Counter(Share):
    """A share that takes no row, and counts those that it passes over without decoding them."""

    rows = 0
    stopped = False

    def take(self, rows: Iterable[T], block: int = BLOCK) -> Iterator[T]:
        # A reader that hands over whole blocks of rows says so by a smaller `block`.
        self.rows += sum(1 for _ in takewhile(lambda _: not self.stopped, rows)) * BLOCK // block
        return iter(())


@contextmanager
def progress_bar(console: Console) -> Iterator[Watcher]:
    """No file states its number of replies, so a thread counts them while the work goes on."""
    columns = TextColumn("Parsing"), BarColumn(), TextColumn("{task.completed:,} replies"), TimeRemainingColumn()
    bar = Progress(*columns, TextColumn("left"), console=console, transient=True, redirect_stdout=False)
    task, counter, parts = bar.add_task("", total=None), _Counter(), list[Partition]()

    def count() -> None:
        with suppress(ValueError, OSError):  # The work itself will meet the fault, and name it.
            for part in (part for part in parts if not part.share.place and not counter.stopped):
                list(part.source.rows(counter))
            bar.update(task, total=counter.rows)

    timer = threading.Timer(PATIENCE, count)
    timer.daemon = True

    def begin(found: Sequence[Partition]) -> None:
        parts.extend(found)
        timer.start()

    try:
        with bar:
            yield Watcher(begin, lambda done: bar.advance(task, done))
    finally:
        timer.cancel()
        counter.stopped = True
