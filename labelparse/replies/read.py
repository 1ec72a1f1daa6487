"""From what a user names to replies. Everything is decided once, here, before any reply is scored.

discover ─▶ columns ─▶ survey ─▶ runs ─▶ duplicates ─▶ labels ─▶ description, and partitions that stream replies
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from labelparse._util.files import printable
from labelparse.replies.annotation import load_annotations
from labelparse.replies.columns.assign import Columns, TableSample, find_columns, find_item, log_columns
from labelparse.replies.columns.gold_file import load_gold
from labelparse.replies.columns.roles import ROLES, kind_of, usual_columns
from labelparse.replies.description import Description
from labelparse.replies.discover import Found, discover
from labelparse.replies.formats.scan import WHOLE, Shard
from labelparse.replies.labels.gold import TaskLabels
from labelparse.replies.reply import Reply
from labelparse.replies.rows.convert import converted
from labelparse.replies.rows.layout import BLOCK_ROWS, Layout
from labelparse.replies.runs.run_names import column_runs
from labelparse.replies.settings import ReadSettings
from labelparse.replies.sources import FrameRows, Source, stream_source
from labelparse.replies.values import NoRepliesError, listed

SHARD_BYTES = 4_000_000
"""A source is shared out only in pieces of at least this size."""
MOST_SHARDS = 16
"""Every shard of a file skips the others' rows, so more of them would gain little."""
_SAMPLE_ROWS = 200
_EXAMPLES = 4000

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

    def replies(self, ahead: int = BLOCK_ROWS, passed_over: Counter[str] | None = None) -> Iterator[Reply]:
        """The replies, with at most `ahead` rows read before they are needed."""
        return converted(self.layout, self.tasks, self.layout.blocks(self.shard, passed_over, ahead))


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
    layouts = _layouts(found, settings, scoring, other_files)
    if not scoring and len(layouts) == 1 and _has_choices(layouts[0], found[0]):
        notes = [*layouts[0].columns.warnings, *(f"Passed over: {reason}" for reason in other_files)]
        return Input(Description(warnings=tuple(notes)), [Partition(layouts[0])])
    return _surveyed(layouts, settings, by, scoring, other_files)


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
        try:
            found = [Found(source, tuple(row), [row], source.name) for row in first]
            parts = [Partition(layout) for layout in _layouts(found, settings, False, [])] if found else []
        except NoRepliesError as error:
            raise ValueError(f"{error}; or, if each line is a reply, add --from lines") from None
        yield parts


def _surveyed(
    layouts: list[Layout], settings: ReadSettings, by: str | None, scoring: bool, other_files: list[str]
) -> Input:
    # These need NumPy, which labelling one file does without.
    from labelparse.replies.describe import describe_input
    from labelparse.replies.labels.label_sets import find_labels, has_task_column, task_column
    from labelparse.replies.rows.survey import Survey
    from labelparse.replies.runs.duplicates import resolve_duplicates
    from labelparse.replies.runs.from_files import name_runs
    from labelparse.replies.runs.items import separate_stacked_runs

    def survey(layout: Layout) -> Survey:
        return Survey(layout, by, max(10, min(200, _EXAMPLES // len(layouts))))

    surveys = list(map(survey, layouts))
    if column := next(filter(None, map(task_column, surveys)), None):
        for place, layout in enumerate(layouts):
            if column in layout.names and not has_task_column(layout):
                layout.columns.roles["task"] = column
                surveys[place] = survey(layout)
    notes = []
    for place, layout in enumerate(layouts):
        if surveys[place].repeats_questions and not surveys[place].has_ids:
            layout.columns.roles["item"] = layout.columns.question or ""
            surveys[place] = survey(layout)
        elif scoring and (note := separate_stacked_runs(surveys[place])):
            notes.append(note)
            surveys[place] = survey(layout)
    named_after_files = name_runs(surveys)
    passed_over, warnings = resolve_duplicates(surveys, survey) if scoring else (Counter(), [])
    tasks, label_warnings = find_labels(surveys, settings, named_after_files)
    if not scoring and (reason := next(filter(None, (task.passed_over for task in tasks.values())), None)):
        raise ValueError(reason)
    whole = [
        Partition(each.layout, {task: tasks[task] for task in {each.layout.run(s).task for s in each.stated}})
        for each in surveys
    ]
    whole = [part for part in whole if not all(task.passed_over for task in part.tasks.values())]
    if annotations := load_annotations(settings.readings):
        annotations.check_among(chain.from_iterable(whole))
    samples = list(islice(whole[0].replies(2), 1 if len(whole) > 1 else 2))
    samples += islice(whole[-1].replies(1), len(whole) > 1)
    notes += warnings + label_warnings
    return Input(describe_input(surveys, tasks, samples, passed_over, other_files, notes), whole)


def _has_choices(layout: Layout, found: Found) -> bool:
    roles = [layout.columns.roles.get(role, "") for role in ("labels", "options")]
    return bool(layout.settings.labels or layout.columns.options) or all(
        any(map(row.get, roles)) for row in found.sample
    )


def _layouts(found: Sequence[Found], settings: ReadSettings, scoring: bool, other_files: list[str]) -> list[Layout]:
    """A layout for each table of replies. Tables that have the same columns are decided together."""
    groups: dict[tuple[object, ...], list[Found]] = defaultdict(list)
    for each in found:
        groups[each.source.format == "log", each.source.tool, frozenset(each.names)].append(each)
    layouts: dict[int, Layout] = {}
    without: list[tuple[Found, NoRepliesError]] = []
    samples = [_sample(group) for group in groups.values()]
    _check_chosen(samples, settings)
    for group, sample in zip(groups.values(), samples, strict=True):
        try:
            layouts |= {
                id(each): layout
                for each, layout in zip(
                    group, _decided(group, sample, settings, scoring, settings.gold_file), strict=True
                )
            }
        except NoRepliesError as error:
            without += [
                (each, NoRepliesError(str(error).replace(group[0].source.name, each.source.name))) for each in group
            ]
    tables = [each.source.path for each, _ in without if each.source.path]
    if scoring and tables and not settings.has_no("gold"):
        for each in (each for each in found if _lacks_gold(layouts.get(id(each)), each)):
            sample = _sample([each])
            if path := _gold_file_for(each, sample, settings, tables):
                with suppress(NoRepliesError):  # Some replies are known for what they are only beside their gold.
                    (layouts[id(each)],) = _decided([each], sample, settings, scoring, path)
    read = {each.given for each in found if id(each) in layouts}
    joined = {layout.gold_file[0] for layout in layouts.values() if layout.gold_file}
    for each, reason in without:
        if each.source.path not in joined and id(each) not in layouts:
            if not layouts or (each.given and each.given not in read):
                raise reason
            other_files.append(str(reason))
    return [layouts[id(each)] for each in found if id(each) in layouts]


def _sample(group: Sequence[Found]) -> TableSample:
    rows = [(row, place) for place, each in enumerate(group) for row in each.sample]
    picked, origins = zip(*rows[:: len(rows) // _SAMPLE_ROWS | 1], strict=True)
    return TableSample(group[0].source.name, picked, group[0].names, origins)


def _decided(
    group: Sequence[Found], sample: TableSample, settings: ReadSettings, scoring: bool, gold_file: Path | None
) -> list[Layout]:
    source, names, join = group[0].source, group[0].names, None
    joined: set[str] = set()
    if gold_file:
        gold = load_gold(gold_file, settings)
        key = _id_field(sample, settings)
        if key is None:
            raise (ValueError if usual_columns("output", names) else NoRepliesError)(
                f"{source.name} has no ids to join gold by among {listed(names)};"
                " name their column, as in --column item=NAME"
            )
        join, rows, task = (gold_file, key), [], next(iter(usual_columns("task", names)), None)
        for row in sample.rows:
            with suppress(ValueError):  # The row is named when it is read.
                rows.append(gold.join(row, key, task))
        every = dict.fromkeys(chain(names, ["gold"], *rows))
        joined = every.keys() - set(names)
        sample = (
            TableSample(source.name, rows, every, sample.origins)
            if len(rows) == len(sample.rows)
            else TableSample(source.name, rows or sample.rows, every)
        )
    stated = replace(settings, columns={**settings.columns, "gold": "gold"}) if gold_file else settings
    if source.format == "log":
        added = {role: found[0] for role in ROLES if role not in names and (found := usual_columns(role, joined))}
        columns = log_columns(
            sample, stated, {role: name for role, name in added.items() if role not in ("output", "extracted")}
        )
    else:
        columns = find_columns(sample, stated, joined, scoring)
    if gold_file and "item" in joined | set(names) and "custom_id" in sample.rows[0]:
        columns.roles["item"] = "item"
    if not scoring:
        columns.predictions = {}
        for role in ("shots", "condition", "reading", *(("gold", "targets") if settings.labels else ())):
            columns.roles.pop(role, None)
    return [_layout(each, deepcopy(columns), settings, join, joined) for each in group]


def _layout(
    found: Found, columns: Columns, settings: ReadSettings, join: tuple[Path, str] | None, joined: set[str]
) -> Layout:
    defaults = {role: value for role, value in found.source.defaults.items() if not settings.has_no(role)}
    layout = Layout(found.source, columns, frozenset({*found.names, *joined}), settings, join, defaults)
    if len(columns.outputs) > 1:
        titles = {output: columns.titles.get(output, output) for output in columns.outputs}
        layout.by_column = column_runs(titles, "model" in columns.roles or "model" in defaults)
    return layout


def _lacks_gold(layout: Layout | None, found: Found) -> bool:
    if layout is None:
        return (
            not any(kind_of(name) in ("gold", "answer") for name in found.names)
            or usual_columns("model", found.names) != []
        )
    if layout.source.format == "log":
        return "gold" not in found.names and "targets" not in found.names
    has_gold = {"gold", "targets"} & layout.columns.roles.keys() and not layout.columns.doubtful_gold
    return not layout.gold_file and not has_gold


def _gold_file_for(found: Found, sample: TableSample, settings: ReadSettings, tables: Sequence[Path]) -> Path | None:
    """The one table without replies that has gold for these replies' ids."""
    fitting = []
    key = _id_field(sample, settings)
    for path in dict.fromkeys(tables):
        with suppress(ValueError):
            if key and path != found.source.path and load_gold(path, settings).has(found.sample, key):
                fitting.append(path)
    by_name = [path for path in fitting if path.stem.casefold() in "/".join(found.source.parts[-3:]).casefold()]
    if len(fitting := by_name or fitting) > 1:
        flags = " or ".join(f"--gold-file {path}" for path in fitting[:4])
        raise ValueError(
            f"{found.source.name} has no gold, and several files have gold for its ids; choose with {flags}"
        )
    return next(iter(fitting), None)


def _id_field(sample: TableSample, settings: ReadSettings) -> str | None:
    key = next(iter(sample.chosen(settings).get("item", ())), None) or find_item(sample, {}, ())
    return key.name if key else None


def _check_chosen(samples: list[TableSample], settings: ReadSettings) -> None:
    if settings.gold_file:
        samples = [*samples, load_gold(settings.gold_file, settings).sample]
    for role in settings.columns:
        for wanted in settings.chosen(role):
            if not any(sample.named(wanted) for sample in samples):
                names = dict.fromkeys(each.name for sample in samples for each in sample.fields)
                raise ValueError(f"--column {role}={wanted}: there is no such column among {listed(names, 30)}")


def _absolute(settings: ReadSettings) -> ReadSettings:
    """Paths that workers in other folders can open too."""
    gold = settings.gold_file and Path(settings.gold_file).expanduser().absolute()
    return replace(settings, gold_file=gold, readings=[path.expanduser().absolute() for path in settings.sheets])
