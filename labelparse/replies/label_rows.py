"""Adding a label and a reason to each row. The work goes through any ordered `map`, such as a cluster's."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from labelparse.parsing.parser import BUILT_IN, Parser, explain_pairs
from labelparse.parsing.result import BOTTOM
from labelparse.replies.formats.opening import on_disk
from labelparse.replies.formats.writing import write_rows
from labelparse.replies.read import Partition
from labelparse.replies.reply import Reply, in_batches
from labelparse.replies.rows.flatten import PLACE, shown_row
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import RawRow, as_text, column_key

BATCH_REPLIES = 2000
BATCH_CHARACTERS = 4_000_000
_FAILED = (None, "failed", None, None, None, None, None)
_JSON = ("json", "jsonl", "log")

ReplyToLabel = tuple[tuple[str, ...], Mapping[str, str] | None, bool, str, str | None]
"""A reply's labels, options, whether it may give several, text and finish reason: all that a worker needs of a row."""
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]


class Written(NamedTuple):
    """How many rows were written, and how many were skipped for each reason."""

    rows: int
    skipped: Counter[str]


@dataclass(frozen=True)
class Labeller:
    """How replies are labelled. It is picklable."""

    settings: ReadSettings
    parser: str = "default"
    field: str | None = None
    explain: bool = False
    prefix: str | None = None
    """What the added columns' names begin with. By default nothing, or `parsed_` where a name is taken."""
    min_confidence: float | None = None

    def __post_init__(self) -> None:
        if self.parser not in BUILT_IN:
            raise ValueError(f"--parser is one of {', '.join(BUILT_IN)}, not {self.parser!r}")
        if self.min_confidence is not None and self.parser != "default":
            raise ValueError("--min-confidence needs the default parser, since the others have no confidence")
        if self.settings.readings:
            raise ValueError("--readings is for bench and sheet; parse labels every reply itself")
        if self.settings.labels:  # Labels that collide are refused before any row is written.
            Parser(self.settings.labels, aliases=self.settings.aliases_for(list(self.settings.labels)))

    def label(self, replies: Sequence[ReplyToLabel]) -> list[tuple[Any, ...]]:
        """The added cells of each reply."""

        @cache
        def parser(labels: tuple[str, ...], texts: tuple[str, ...] | None, multiple: bool) -> Parser:
            return Parser(
                dict(zip(labels, texts, strict=True)) if texts else list(labels),
                aliases=self.settings.aliases_for(labels),
                layers=BUILT_IN[self.parser],
                field=self.field,
                min_confidence=self.min_confidence,
                multiple=multiple,
            )

        parsers = [
            parser(labels, tuple(options.values()) if options else None, multiple)
            for labels, options, multiple, _, _ in replies
        ]
        readings = explain_pairs(parsers, [each[3] for each in replies], [each[4] for each in replies])
        if not self.explain:
            return [(r.label, r.reason) for r in readings]
        return [
            (r.label, r.reason, r.layer, r.rule, *(r.span or (None, None)), r.confidence and round(r.confidence, 4))
            for r in readings
        ]

    def columns(self, parts: Sequence[Partition]) -> list[str]:
        """The names of the added columns, which no input has."""
        names = ["label", "reason", *(["layer", "rule", "start", "end", "confidence"] if self.explain else [])]
        taken = {column_key(name) for part in parts for name in part.layout.columns.names}
        for prefix in ("", "parsed_") if self.prefix is None else (self.prefix,):
            if not (clash := [prefix + name for name in names if column_key(prefix + name) in taken]):
                return [prefix + name for name in names]
        raise _taken(clash[0])

    def write(
        self,
        parts: Sequence[Partition],
        path: Path | None,
        format: str,
        *,
        map: Map = map,
        live: bool = False,
        names: Sequence[str] | None = None,
    ) -> Written:
        """Write the partitions' rows in order, as one table. `live` answers each reply before it reads the next."""
        skipped: Counter[str] = Counter()
        sizes: list[int] = []
        names = names or self.columns(parts)
        waiting: deque[tuple[Partition, list[Reply]]] = deque()

        def batches_to_label() -> Iterator[list[ReplyToLabel]]:
            most = 1 if live else BATCH_REPLIES
            for part in parts:
                for batch in in_batches(part.replies(most, skipped), most, BATCH_CHARACTERS):
                    waiting.append((part, batch))
                    yield [(r.labels, r.options, r.multiple, r.output, r.finish_reason) for r in batch]

        def rows() -> Iterator[RawRow]:
            for cells in map(self.label, batches_to_label()):
                part, batch = waiting.popleft()
                yield from _labelled(part, batch, cells, names, format)
                sizes.append(len(batch))

        inputs = [*(on_disk(part.source.path) for part in parts if part.source.path), *self.settings.files]
        uniform = len(parts) == 1 and _is_uniform(parts[0])
        write_rows(rows(), path, format, inputs=inputs, uniform=uniform, live=live)
        return Written(sum(sizes), skipped)

    def write_alone(self, names: Sequence[str], job: tuple[Partition, Path, str]) -> Written:
        """Read, label and write one partition, all where this runs."""
        part, path, format = job
        return self.write([part], path, format, names=names)


def _is_uniform(part: Partition) -> bool:
    """Whether every row has the first's columns. A gold file may add one to some rows, and so may a list of replies."""
    columns = part.layout.columns
    return part.source.format in ("csv", "tsv", "xlsx", "lines", "text") and not (columns.gold_file or columns.literals)


def _labelled(
    part: Partition, batch: Sequence[Reply], cells: Sequence[tuple[Any, ...]], names: Sequence[str], format: str
) -> Iterator[RawRow]:
    layout, from_json = part.layout, part.source.format in _JSON
    is_flat = not (layout.columns.nested or layout.columns.literals or layout.by_column)
    # What the names of files and columns say would be lost in one table.
    named = [
        role
        for role in ("task", "model", "shots", "condition")
        if any(role in each for each in (layout.defaults, *layout.by_column.values()))
    ]
    for reply, added in zip(batch, cells, strict=True):
        row = dict(reply.columns)
        if not is_flat or PLACE in row:
            row = shown_row(row, layout, reply.output)
        for role in named:
            if row.get(role) in (None, ""):
                row[role] = getattr(reply, role)
        # A null reading means no label in JSON, and not annotated in any other format.
        if from_json != (format in _JSON) and row.get("reading", "") is None:
            row["reading"] = BOTTOM if from_json else ""
        if layout.columns.echo and len(added) > 2 and added[4] is not None:  # A span counts from the cell's start.
            echo = len(as_text(row.get(layout.columns.outputs[0], reply.output))) - len(reply.output)
            added = (*added[:4], added[4] + echo, added[5] + echo, *added[6:])
        width = len(row)
        row.update(zip(names, _FAILED if reply.failed else added, strict=False))
        if len(row) != width + len(names):
            raise _taken(next(name for name in names if name in reply.columns))
        yield row


def _taken(name: str) -> ValueError:
    return ValueError(f"the input has a column {name!r} already; name the new ones apart, as in --prefix new_")
