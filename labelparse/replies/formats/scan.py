"""What the readers of all formats share: a file's tables, and one pass over one of them."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")


class FileTable(NamedTuple):
    """One of a file's tables. Only those of a JSON document have more than `keys`."""

    keys: tuple[str, ...] = ()
    """The name of a worksheet or of a database's table, or the keys that lead to the rows in JSON."""
    rows: Sequence[Any] = ()
    constants: Mapping[str, Any] = {}
    """The model, task and shots that the document states beside the rows."""
    summaries: int = 0
    """How many members among the rows are no rows, such as a final accuracy."""
    single_object: bool = False
    """The document is a single object, which may be one reply or a run's settings."""


class Shard(NamedTuple):
    """Every `of`-th row of a file. Unlike a range of bytes, this works within gzip and quoted line breaks."""

    place: int = 0
    of: int = 1

    def take(self, rows: Iterable[T]) -> Iterator[T]:
        """This shard's rows. Readers call it before they decode rows, so that skipping the others costs little."""
        return islice(rows, self.place, None, self.of)


WHOLE = Shard()


@dataclass(frozen=True)
class Scan:
    """One pass over a table."""

    name: str
    """What messages call the file."""
    expect: Collection[str] = ()
    """Column names that mark the header, which may be below a title."""
    encoding: str | None = None
    labels: Collection[str] = ()
    """The user's labels, if known. A row whose reply is one of them is never taken for a total."""
    table: tuple[str, ...] = ()
    """The `keys` of the table to read."""
    shard: Shard = WHOLE
    skipped: Counter[str] = field(default_factory=Counter)
    """The reader counts here, by reason, the rows that hold no data."""
