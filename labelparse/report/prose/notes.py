"""Notes on what is missing from the numbers, and why."""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from math import isnan
from typing import TYPE_CHECKING

from labelparse._util.formatting import counted, listed
from labelparse.analysis.analysis import Analysis
from labelparse.analysis.group_scores import cause_column
from labelparse.analysis.stats.significance import NOT_TESTED, UNPAIRED
from labelparse.report.designs import design_notes
from labelparse.report.names import short_name
from labelparse.report.tables.catalog import table_rows

if TYPE_CHECKING:
    from labelparse.llm import Usage


def warnings(analyses: list[Analysis], quotes: bool) -> list[str]:
    """The notes that change how the results should be read. With `quotes`, they may quote a reply."""
    return _merged(analyses, design_notes, _missing_gold, _weak_tests, partial(_parser_faults, quotes=quotes))


def details(analyses: list[Analysis]) -> list[str]:
    return _merged(analyses, _choice_of_metric, _left_out, _classes_without_demonstration)


def _merged(analyses: list[Analysis], *sources: Callable[[Analysis], Iterator[str]]) -> list[str]:
    """Each note once, with the tasks that it is about."""
    tasks: dict[str, list[str]] = {}
    for analysis in analyses:
        for note in (note for source in sources for note in source(analysis)):
            tasks.setdefault(note, []).append(analysis.task.name or "(no task)")
    return [note if len(analyses) == 1 else f"{listed(names)}: {note}" for note, names in tasks.items()]


def _missing_gold(analysis: Analysis) -> Iterator[str]:
    if not analysis.task.graded:
        yield "There is no gold, so there are no scores: only what each parser reads."
    elif without := sum(len(group.sample) - len(group.sample.graded) for group in analysis.task.groups):
        yield f"No gold for {counted(without, 'reply', 'replies')}: counted in the PFR, and in no score."


def _weak_tests(analysis: Analysis) -> Iterator[str]:
    tests = Counter(row["test"] for row in table_rows("pairs", analysis))
    tests.update(each.test for each in analysis.comparisons.values())
    if tests[UNPAIRED]:
        use = counted(tests[UNPAIRED], "comparison uses", "comparisons use")
        yield f"{use} an unpaired test, for lack of shared item ids."
    if tests[NOT_TESTED]:
        yield f"{counted(tests[NOT_TESTED], 'comparison is', 'comparisons are')} not tested: too few replies."


def _parser_faults(analysis: Analysis, quotes: bool) -> Iterator[str]:
    replies: Counter[tuple[str, str]] = Counter()
    examples = {}
    for group, rows in analysis.scores.items():
        for (parser, cause), example in group.counts.faults.items():
            replies[parser, cause] += round(rows[parser][cause_column(cause)] * rows[parser]["n"])
            examples[parser, cause] = f" For example: {example}" if quotes else ""
    for (parser, cause), number in replies.items():
        fault = "raised an exception" if cause == "raised" else "returned a value that is not a label"
        on = counted(number, "reply", "replies")
        yield f"{parser} {fault} on {on}, counted as no label.{examples[parser, cause]}"


def _choice_of_metric(analysis: Analysis) -> Iterator[str]:
    task = analysis.task
    if task.graded and task.has_targets:
        yield "Some items accept any of several labels, so the metric is accuracy."
    elif task.graded and task.metric == "accuracy":
        yield "The labels are keys of options that differ between questions, so the metric is accuracy."
    elif small := sum(isnan(analysis.scores[group]["default"]["f1_low"]) for group in task.graded):
        instead = " Accuracy leads instead." if task.primary_metric == "accuracy" else ""
        yield (
            f"{small:,} of {counted(len(task.graded), 'F1 score')} by each parser have no interval: with so few items"
            f" in a class, it would miss too often.{instead}"
        )


def _left_out(analysis: Analysis) -> Iterator[str]:
    if analysis.comparisons and not analysis.grids:
        yield "The grid of models and conditions has gaps, so the shares of variance are not given."
    if models := dict.fromkeys(short_name(analysis, model) for grid in analysis.grids for model in grid.left_out):
        yield f"The shares of variance leave out each model that lacks a condition: {listed(models)}."
    stored = {name for group in analysis.task.groups for outcome in group.outcomes for name in outcome.parsers}
    if incomplete := sorted(stored - set(analysis.task.columns)):
        yield f"Not every reply has an answer by {listed(incomplete)}, which is scored only where all do."


def _classes_without_demonstration(analysis: Analysis) -> Iterator[str]:
    groups = [group for group in analysis.sweep.groups if group.counts.unseen]
    if shots := sorted({group.key.shots for group in groups if group.key.shots}):
        labels = {label for group in groups if group.key.shots == shots[-1] for label in group.counts.unseen or ()}
        yield (
            f"At k = {listed(map(str, shots), most=8)}, some classes have no demonstration"
            f" (at k = {shots[-1]}: {listed(sorted(labels))})."
        )


def usage_note(parser: str, usage: "Usage") -> str:
    """What a parser that asks a language model has cost."""
    cost = "an unknown cost" if usage.cost is None else f"a cost of ${usage.cost:.4f}"
    return (
        f"{parser} takes {counted(usage.calls, 'call')} ({usage.cached:,} answered from the cache),"
        f" {usage.prompt_tokens:,} prompt and {usage.completion_tokens:,} completion tokens, and {cost}."
        + (f" {usage.invalid:,} of its answers were not a label, and count as failures." if usage.invalid else "")
    )
