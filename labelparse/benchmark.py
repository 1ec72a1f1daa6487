"""`bench`: from replies to a report."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn

from labelparse._util.files import StrPath
from labelparse._util.parallel import Advance, connect, default_workers, in_processes
from labelparse.analysis.analysis import AnalysisOptions
from labelparse.analysis.comparing.regimes import Thresholds
from labelparse.analysis.counting.count import add_up, count
from labelparse.analysis.counting.joint_counts import Counts
from labelparse.analysis.counting.parser_set import CountJob
from labelparse.analysis.counting.user_parsers import UserParser, name_parsers
from labelparse.analysis.stats.ratings import numeric_scale
from labelparse.parsing.labels import LabelSet
from labelparse.replies import Description, Input, ReadSettings, read_input
from labelparse.replies.annotation import load_annotations
from labelparse.replies.labels.labels_file import read_labels
from labelparse.report.report import Report

if TYPE_CHECKING:
    from labelparse.llm import Rescorer

MIN_PARALLEL_BYTES = 8_000_000
"""The size of input below which starting processes takes longer than it saves."""


def bench(
    replies: Any = None,
    *,
    labels: Any = None,
    aliases: Mapping[Any, Any] | None = None,
    labels_file: StrPath | None = None,
    multiple: bool = False,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    pattern: str | None = None,
    encoding: str | None = None,
    gold_index: int | None = None,
    gold_file: StrPath | None = None,
    gold_map: Mapping[str, str] | None = None,
    duplicates: str | None = None,
    readings: StrPath | Sequence[StrPath] | None = None,
    parsers: Mapping[str, UserParser] | Iterable[UserParser] | UserParser = (),
    rescore: "Rescorer | str | None" = None,
    by: str | None = None,
    baseline: object = None,
    detect: float = 0.04,
    fallback: str | None = None,
    thresholds: Thresholds | None = None,
    ordered: bool | None = None,
    win: str | Sequence[str] = (),
    tie: str | Sequence[str] = (),
    vote: bool = False,
    keep_replies: bool = True,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
) -> Report:
    """Read replies with every parser, and report how much their scores depend on it.

    Args:
        replies: A DataFrame, a list of dicts, a file or folder, or a list of those. By default the bundled corpus.
        labels: The labels, in any form that `Parser` takes. By default each row's own, or else the gold values.
        aliases: More spellings for some labels, such as `{"World": ["International"]}`.
        labels_file: A file of labels and their aliases, in place of those two.
        multiple: Whether a reply may give several labels. Gold that is a list implies it.
        columns: Which column has each role, such as `{"output": "text", "gold": "topic"}`.
        pattern: Columns from the files' paths, such as `"{model}/{task}_{shots}shot.json"`.
        encoding: How text files are encoded. By default UTF-8.
        gold_index: Where gold is a position in the labels, the first label's number: 0 or 1.
        gold_file: A table of gold labels, joined to the replies by id.
        gold_map: Gold values to rename, such as `{"pos": "positive"}`. An empty name means no gold.
        duplicates: Whether several rows for one item are `"repeats"`, or only the `"first"` or `"last"` counts.
        readings: A sheet from `labelparse sheet` that you have filled in, or a list of them. It corrects the scores.
        parsers: Your own parsers to compare: each a `Parser`, a function called as `function(reply, labels)`, or such
            a function's name as `"module:function"`. A mapping gives them names.
        rescore: A language model's name or a `Rescorer`. It adds the parsers `llm`, which asks the model about every
            reply, and `default+llm`, which asks only where the default parser abstains.
        by: The column whose values are compared. By default `shots` or, if that does not vary, `condition`.
        baseline: The value of that column to compare with. By default the lowest number or the first name.
        detect: The difference in score for which `n_needed` gives the number of items.
        fallback: The label that an abstention counts as in `f1_fixed` and `accuracy_fixed`. By default the first.
        thresholds: The limits by which a few-shot curve is classified in the table `regimes`.
        ordered: Whether `labels` are ratings from lowest to highest. By default three or more numbers are.
        win: The label or labels that count as a win. It adds the table `win_rates`.
        tie: The label or labels that count as half a win.
        vote: Whether to score each item's majority over its repeats.
        keep_replies: Whether to keep a sample of the replies for the HTML page.
        workers: How many processes share the input. By default a large input gets one for each core, up to 8, unless
            `rescore` or a parser object is given.
        scheduler: The address of a Dask scheduler, whose workers then parse the replies.
        progress: Whether a terminal shows a progress bar, on standard error.

    Returns:
        The report, whose tables are DataFrames.

    Raises:
        ValueError: The input or an argument is bad or ambiguous. The message names the cause.

    Example:
        ```python
        report = bench("replies.csv", labels=["positive", "negative"], parsers={"mine": my_parser})
        print(report)
        report.scores.to_csv("scores.csv")
        ```
    """
    if workers is not None and workers < 1:
        raise ValueError(f"the number of workers must be at least 1, not {workers}")
    if isinstance(rescore, str):
        from labelparse.llm import Rescorer

        rescore = Rescorer(rescore)
    if labels is None and labels_file:
        labels, in_file = read_labels(Path(labels_file), encoding)
        aliases = {**in_file, **(aliases or {})}
    labels, aliases = _by_name(labels, aliases)
    settings = ReadSettings(
        labels=labels,
        aliases=aliases,
        labels_file=Path(labels_file) if labels_file else None,
        multiple=multiple,
        columns=columns or {},
        pattern=pattern,
        encoding=encoding,
        gold_index=gold_index,
        gold_file=Path(gold_file) if gold_file else None,
        gold_map=gold_map or {},
        duplicates=duplicates or ("repeats" if vote else None),
        readings=readings,
    )
    options = AnalysisOptions(
        by=by,
        baseline=None if baseline is None else str(baseline),
        detect=detect,
        fallback=None if fallback is None else str(fallback),
        thresholds=thresholds or Thresholds(),
        ordered=ordered,
        win=_label_names(win),
        tie=_label_names(tie),
        vote=vote,
        annotations=load_annotations(settings.readings),
    )
    job = CountJob(settings, name_parsers(parsers), options.own_column, rescore, keep_replies)
    replies = _sources(replies)
    found = read_input(replies, settings, by=options.own_column)
    with _progress_bar(found.description.scored + found.description.failed, progress) as advance:
        counts = _count_all(found, job, workers, scheduler, advance)
    if ordered and labels is None:
        _check_order(counts)
    return Report(counts, options, input_paths(replies, settings), found.description)


def dry_run(replies: Any, settings: ReadSettings, by: str | None, vote: bool) -> Description:
    """How `bench` would understand an input."""
    settings = replace(settings, duplicates=settings.duplicates or ("repeats" if vote else None))
    return read_input(_sources(replies), settings, by=AnalysisOptions(by).own_column).description


def _by_name(labels: Any, aliases: Any) -> tuple[Any, Any]:
    """Labels in any form that `Parser` takes, such as an Enum, are known in the report by their names."""
    is_text = isinstance(labels, list | tuple | str) and all(type(label) is str for label in labels)
    if labels is None or is_text or isinstance(labels, Mapping):
        return labels, aliases or {}
    known = LabelSet(labels, aliases)
    return known.names, known.aliases


def _label_names(labels: Any) -> tuple[str, ...]:
    return tuple(map(str, labels if isinstance(labels, list | tuple | set) else [labels]))


def _check_order(counts: Counts) -> None:
    """Labels that were taken from gold are in no meaningful order, unless they are numbers."""
    if any(numeric_scale(group.first.choices[0]) is None for group in counts.groups.values() if group.first):
        raise ValueError("--ordered needs the labels from lowest to highest, as in --labels bad,fair,good")


def _count_all(found: Input, job: CountJob, workers: int | None, scheduler: str | None, advance: Advance) -> Counts:
    """Count every reply: here, on this machine's cores or on a Dask cluster."""
    if scheduler is not None:
        with connect(scheduler) as cluster:
            return add_up(cluster.map(partial(count, job), found.partitions(cluster.workers)), advance)
    whole = found.partitions()
    if workers is None:
        # A model is loaded once, and a function object may hold state that another process would not share.
        alone = job.rescore is not None or not all(isinstance(each, str) for each in job.user_parsers.values())
        workers = 1 if alone or sum(part.size for part in whole) < MIN_PARALLEL_BYTES else default_workers()
    parts = found.partitions(workers) if workers > 1 else whole
    if min(workers, len(parts)) == 1:
        return count(job, chain.from_iterable(parts), advance)
    return add_up(in_processes(partial(count, job), parts, min(workers, len(parts)), advance))


@contextmanager
def _progress_bar(replies: int, wanted: bool) -> Iterator[Advance]:
    console = Console(stderr=True)
    columns = TextColumn("Parsing"), BarColumn(), TextColumn("{task.completed:,} replies"), TimeRemainingColumn()
    shown = wanted and console.is_terminal
    bar = Progress(*columns, TextColumn("left"), console=console, transient=True, redirect_stdout=False)
    with bar if shown else nullcontext():
        yield partial(bar.advance, bar.add_task("", total=replies))


def _sources(replies: Any) -> Any:
    if replies is None:
        from labelparse.replies.store import bundled

        return bundled()
    return list(replies) if isinstance(replies, Iterator) else replies


def input_paths(sources: Any, settings: ReadSettings) -> list[Path]:
    """The files and folders that a run reads, which none of its outputs may replace."""
    sources = _sources(sources)
    every = [*(sources if isinstance(sources, list | tuple) else [sources]), *settings.files]
    return [Path(each) for each in every if isinstance(each, str | os.PathLike)]
