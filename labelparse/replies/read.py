"""From what a user names to replies. Everything is decided once, here, before any reply is scored.

1. `discover` finds the tables in the paths, frames and lists.
2. `columns` decides from a sample of rows which field is the reply, which the gold, and so on.
3. `rows` surveys every row, as its table's `Layout` says.
4. `runs` names the runs and items that the rows do not state, and settles duplicates.
5. `labels` decides each task's labels, and how its gold names them.
6. `describe` records all this, and each `Partition` then streams its replies through `convert`.

A step that cannot decide between readings with different scores raises `ValueError` with the flags for each.
"""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from labelparse._util.escaping import printable
from labelparse.replies.annotation import load_annotations
from labelparse.replies.columns.assign import Columns
from labelparse.replies.columns.tables import columns_of_tables
from labelparse.replies.convert import Converter
from labelparse.replies.description import Description
from labelparse.replies.discover import Found, discover
from labelparse.replies.formats.scan import WHOLE, Shard
from labelparse.replies.labels.gold import TaskLabels
from labelparse.replies.reply import Reply
from labelparse.replies.rows.blocks import BLOCK_ROWS, read_blocks
from labelparse.replies.rows.layout import Layout, RunKey
from labelparse.replies.runs.run_names import column_runs
from labelparse.replies.settings import ReadSettings
from labelparse.replies.sources import FrameRows, Source, stream_source
from labelparse.replies.values import NoRepliesError, column_named

SHARD_BYTES = 4_000_000
"""A source is shared out only in pieces of at least this size."""
MOST_SHARDS = 16
"""Every shard of a file skips the others' rows, so more of them would gain little."""
_SAMPLED_REPLIES = 4000
_MOST_CHECKED = 20

_log = logging.getLogger("labelparse")


@dataclass(frozen=True)
class Partition:
    """Some of a source's replies. It is small and picklable, and each iteration streams them afresh."""

    layout: Layout
    tasks: Mapping[str, TaskLabels] = field(default_factory=dict)
    shard: Shard = WHOLE

    @property
    def source(self) -> Source:
        return self.layout.source

    @property
    def size(self) -> int:
        """Roughly how many bytes of rows the partition holds, to judge whether processes are worth starting."""
        return self.source.size // self.shard.of

    def __iter__(self) -> Iterator[Reply]:
        return self.replies()

    def replies(self, ahead: int = BLOCK_ROWS, skipped: Counter[str] | None = None) -> Iterator[Reply]:
        """The replies, with at most `ahead` rows read before they are needed."""
        blocks = read_blocks(self.layout, self.shard, skipped, ahead)
        return chain.from_iterable(map(Converter(self.layout, self.tasks).replies, blocks))


@dataclass(frozen=True)
class Input:
    """Replies, with one decision on how they are read."""

    description: Description
    _whole: Sequence[Partition]

    def partitions(self, workers: int = 1) -> list[Partition]:
        """The replies in pieces. A big file is shared out between `workers`."""
        total, parts = sum(part.size for part in self._whole), []
        for whole in self._whole:
            source = whole.source
            count = min(workers, MOST_SHARDS, whole.size // SHARD_BYTES, -(-2 * workers * whole.size // (total + 1)))
            if count < 2 or source.format in ("log", "rows", "xlsx", "text"):
                parts.append(whole)
            elif isinstance(source.read, FrameRows):
                pieces = (replace(source, read=piece, size=source.size // count) for piece in source.read.pieces(count))
                parts += [replace(whole, layout=replace(whole.layout, source=piece)) for piece in pieces]
            else:
                count = min(count, 4) if source.format == "json" else count  # Each worker loads the whole document.
                parts += [replace(whole, shard=Shard(place, count)) for place in range(count)]
        return parts


def read_input(
    sources: Any,
    settings: ReadSettings | None = None,
    *,
    by: str | None = None,
    format: str | None = None,
    scoring: bool = True,
) -> Input:
    """Work out how a path, a DataFrame or a list of those is read.

    Args:
        sources: What holds the replies.
        settings: What the user has said of them.
        by: A column that will keep runs apart.
        format: The files' format, whatever their names say.
        scoring: False where every row only gets a label, so that gold and duplicates do not matter.

    Raises:
        ValueError: Two readings of the input would give different scores. It gives the flags for each.
    """
    settings = _absolute(settings or ReadSettings())
    found, other_files = discover(sources, settings, format)
    tables, other_tables = columns_of_tables(found, settings, scoring)
    layouts = [_layout(table.source, columns, settings, by) for table, columns in tables]
    other_files += other_tables
    if not scoring and len(tables) == 1 and (settings.labels or _has_choices(*tables[0])):  # Nothing is left to decide.
        warnings = (*layouts[0].columns.warnings, *(f"Skipped: {reason}" for reason in other_files))
        return Input(Description(warnings=warnings), [Partition(layouts[0])])
    return _surveyed(layouts, settings, scoring, other_files)


def partitions(sources: Any, settings: ReadSettings | None = None, *, workers: int = 1) -> list[Partition]:
    """The partitions of `read_input`, whose warnings are logged."""
    return logged(read_input(sources, settings)).partitions(workers)


def logged(read: Input) -> Input:
    """An input, once its warnings are logged."""
    for warning in read.description.warnings:
        _log.warning("%s", printable(warning))
    return read


@contextmanager
def streamed(stream: IO[bytes], settings: ReadSettings, format: str | None = None) -> Iterator[list[Partition]]:
    """The replies in a stream, to be read once and labelled: one partition, or none if it is empty."""
    with stream_source(stream, settings, format) as (source, first):
        found = [Found(source, tuple(row), [row], source.name) for row in first]
        try:
            tables = columns_of_tables(found, settings, scoring=False)[0] if found else []
        except NoRepliesError as error:
            raise ValueError(f"{error}; or, if each line is a reply, add --from lines") from None
        yield [Partition(_layout(source, columns, settings)) for _, columns in tables]


def _surveyed(layouts: list[Layout], settings: ReadSettings, scoring: bool, other_files: list[str]) -> Input:
    """Steps 3 to 6. They need NumPy, which labelling one file does without."""
    from labelparse.replies.describe import describe_input
    from labelparse.replies.labels.label_sets import find_labels
    from labelparse.replies.labels.own_scores import check_own_scores
    from labelparse.replies.rows.survey import Survey
    from labelparse.replies.runs.duplicates import resolve_duplicates
    from labelparse.replies.runs.from_files import name_runs
    from labelparse.replies.runs.items import pair_by_gold, pair_by_question, pair_by_row
    from labelparse.replies.runs.task_column import split_mixed_tasks

    surveys = [Survey(layout, max(10, min(200, _SAMPLED_REPLIES // len(layouts)))) for layout in layouts]
    warnings = [warning for layout in layouts for warning in layout.columns.warnings]
    split_mixed_tasks(surveys)
    for survey in surveys:
        if scoring and not pair_by_question(survey):
            warnings += pair_by_gold(survey)
    named_after_files = name_runs(surveys)
    pair_by_row(surveys)
    duplicates = resolve_duplicates(surveys, warnings) if scoring else Counter()
    tasks = find_labels(surveys, settings, named_after_files, warnings)
    if not scoring and (reason := next(filter(None, (task.unscorable for task in tasks.values())), None)):
        raise ValueError(reason)
    for survey in surveys[:: len(surveys) // _MOST_CHECKED + 1] if scoring else ():
        warnings += check_own_scores(survey, tasks)

    parts = [Partition(survey.layout, {run.task: tasks[run.task] for run in survey.runs()}) for survey in surveys]
    parts = [part for part in parts if not all(task.unscorable for task in part.tasks.values())]
    if annotations := load_annotations(settings.readings):
        annotations.check_among(chain.from_iterable(parts))
    ends = parts if len(parts) == 1 else (parts[0], parts[-1])
    samples = [reply for part in ends for reply in islice(part.replies(2), 2 // len(ends))]
    return Input(describe_input(surveys, tasks, samples, duplicates, other_files, warnings), parts)


def _layout(source: Source, columns: Columns, settings: ReadSettings, by: str | None = None) -> Layout:
    defaults = {role: value for role, value in source.defaults.items() if not settings.has_no(role)}
    layout = Layout(source, columns, settings, defaults=defaults)
    if by and by not in RunKey._fields:
        layout.by = column_named(by, columns.names) or by
        columns.conditions = tuple(name for name in columns.conditions if name != layout.by)
    if len(columns.outputs) > 1:
        titles = {output: columns.nested.get(output, output) for output in columns.outputs}
        layout.by_column = column_runs(titles, has_model="model" in columns.roles or "model" in defaults)
    return layout


def _has_choices(table: Found, columns: Columns) -> bool:
    """Whether each sampled row has its own labels or options."""
    names = [columns.roles[role] for role in ("labels", "options") if role in columns.roles]
    return bool(columns.options and columns.options.columns) or all(any(map(row.get, names)) for row in table.sample)


def _absolute(settings: ReadSettings) -> ReadSettings:
    """Paths that workers in other folders can open too."""
    gold = settings.gold_file and Path(settings.gold_file).expanduser().absolute()
    return replace(settings, gold_file=gold, readings=[path.expanduser().absolute() for path in settings.sheets])
