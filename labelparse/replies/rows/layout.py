"""All that has been decided about how one table is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from labelparse.replies.columns.assign import Columns
from labelparse.replies.settings import ReadSettings
from labelparse.replies.sources import Source


class RunKey(NamedTuple):
    """Replies that are scored together."""

    task: str = ""
    model: str = ""
    shots: int | None = None
    condition: str = ""


@dataclass(frozen=True, eq=False)
class RowRun:
    """What a row itself says of its run. Rows that say the same share one object, which is quick to look up."""

    run: RunKey
    output: str
    """Which of several outputs the reply is from."""
    by: str
    """The value in the column that runs are compared along."""
    conditions: Mapping[str, str]
    """The values in `Columns.conditions`."""


@dataclass
class Layout:
    """How one source is read. The steps in `runs` fill in the fields after `by`."""

    source: Source
    columns: Columns
    settings: ReadSettings
    by: str | None = None
    """A column that runs are compared along. It keeps replies apart without being a condition."""
    defaults: dict[str, Any] = field(default_factory=dict)
    """The task, model, shots, condition and repeat of rows that state none."""
    by_column: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The same for each of several outputs."""
    row_ids: str | None = None
    """Where there are no ids but rows line up: what stands before a row's number to make its id."""
    same_item: dict[int, int] = field(default_factory=dict)
    """Where rows line up within the source: the number of the first row of each row's item."""
    replaced_rows: set[int] = field(default_factory=set)
    """The numbers of the rows that another row replaces."""
    repeat_of_row: dict[int, int] = field(default_factory=dict)
    """For rows that repeat an item without saying so: which repeat each is."""

    def run(self, row: RowRun) -> RunKey:
        """A row's run. Its own columns come first, then its output's name, then its file's."""
        own, named = row.run, self.by_column.get(row.output, {})
        given = self.defaults | named
        conditions = [
            own.condition,
            *(f"{name}={value}" for name, value in row.conditions.items() if name in self.columns.conditions),
            self.defaults.get("condition"),
            named.get("condition"),
        ]
        return RunKey(
            own.task or given.get("task", ""),
            own.model or given.get("model", ""),
            given.get("shots") if own.shots is None else own.shots,
            ",".join(filter(None, conditions)),
        )

    def error(self, number: int, cause: object) -> ValueError:
        """An error that names its file and row."""
        return ValueError(f"{self.source.name}, row {number}: {cause}")
