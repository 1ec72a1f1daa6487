"""Putting the decisions about an input into its description."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from labelparse.replies.columns.named_columns import RUN_ROLES
from labelparse.replies.columns.roles import flag
from labelparse.replies.description import Description, FileGroup
from labelparse.replies.labels.gold import TaskLabels
from labelparse.replies.reply import Reply
from labelparse.replies.rows.layout import Layout, RunKey
from labelparse.replies.rows.survey import Survey
from labelparse.replies.values import as_text, quoted, shown

_MOST_FILE_WARNINGS = 3


def describe_input(
    surveys: Sequence[Survey],
    tasks: Mapping[str, TaskLabels],
    samples: Iterable[Reply],
    duplicates: Counter[str],
    other_files: Sequence[str],
    warnings: Sequence[str],
) -> Description:
    """The description of some surveyed sources. `duplicates` counts the skipped rows that their surveys did not."""
    layouts = [survey.layout for survey in surveys]
    runs: dict[RunKey, Counter[str]] = defaultdict(Counter)
    skipped = sum((survey.skipped for survey in surveys), duplicates)
    for survey in surveys:
        for run, counts in _run_counts(survey, tasks):
            if tasks[run.task].unscorable:
                skipped["a task without usable labels"] += counts["replies"] + counts["failed"]
            else:
                runs[run].update(counts)
    groups = defaultdict(list)
    for layout in layouts:
        groups[layout.source.tool or layout.source.format, tuple(_fields(layout).items())].append(layout.source.name)
    warnings = [*warnings, *_doubts(surveys), *(f"Skipped: {reason}" for reason in other_files[:_MOST_FILE_WARNINGS])]
    if len(other_files) > _MOST_FILE_WARNINGS:
        warnings.append(f"Skipped {len(other_files) - _MOST_FILE_WARNINGS:,} more files, which --dry-run lists.")
    scored = {name: task for name, task in tasks.items() if not task.unscorable}
    return Description(
        groups=tuple(FileGroup(tuple(files), format, dict(fields)) for (format, fields), files in groups.items()),
        scored=sum(counts["replies"] for counts in runs.values()),
        failed=sum(counts["failed"] for counts in runs.values()),
        skipped=dict(skipped),
        warnings=tuple(dict.fromkeys(warnings)),
        other_files=(*other_files, *filter(None, (task.unscorable for task in tasks.values()))),
        runs=tuple(run._asdict() | counts for run, counts in runs.items()),
        tasks=tuple(_task(name, task, layouts[0]) for name, task in scored.items()),
        samples=tuple(map(_sample, samples)),
        flags=(*_column_flags(layouts), *_other_flags(layouts, list(scored.values()))),
    )


def _run_counts(survey: Survey, tasks: Mapping[str, TaskLabels]) -> Iterator[tuple[RunKey, dict[str, int]]]:
    runs = survey.runs()
    dropped = {text for task in {run.task for run in runs} for text, new in tasks[task].renamed.items() if not new}
    has_gold = np.array([gold != "" and gold not in dropped for gold in survey.golds], bool)[survey.gold_ids]
    masks = {"replies": ~survey.failed, "with_gold": has_gold & ~survey.failed, "failed": survey.failed}
    counts = {name: np.bincount(survey.run_ids[mask], minlength=len(runs)) for name, mask in masks.items()}
    for place, run in enumerate(runs):
        yield run, {name: int(each[place]) for name, each in counts.items()}


def _fields(layout: Layout) -> dict[str, str]:
    """Where each role's value comes from."""
    columns, source = layout.columns, layout.source
    fields = {}
    for role, names in columns.by_role().items():
        if not source.tool or names != (role,):
            many = f"{len(names)} columns, {shown(names[0])} to {shown(names[-1])}"
            fields[role] = quoted(names) if len(names) < 3 else many
        elif role in columns.names:
            fields[role] = "the log"
    if columns.gold_file:
        fields["gold"] = f"in {columns.gold_file[0].name}, joined on {shown(columns.gold_file[1])}"
    if columns.echo:
        fields["output"] += f" less the {shown(columns.echo)} that it begins with"
    if columns.options and columns.options.prompt:
        fields["options"] = f"within {shown(columns.options.prompt)}"
    if layout.row_ids is not None:
        fields["item"] = "the row's number"
    for role in RUN_ROLES:
        places = ["the path" if role in source.columns else fields.get(role)]
        if role in layout.defaults:
            is_setting = role in source.defaults or (source.tool and "=" in str(layout.defaults[role]))
            places.append("the run's settings" if is_setting else "the file's name")
        if any(run.get(role) not in ("", None) for run in layout.by_column.values()):
            places.append("the column's name")
        if any(places):
            fields[role] = " and ".join(filter(None, places))
    return fields


def _doubts(surveys: Sequence[Survey]) -> Iterator[str]:
    if marked := [survey for survey in surveys if survey.marked_failed]:
        name = marked[0].layout.columns.roles.get("failed", "failed")
        yield (
            f"{sum(survey.marked_failed for survey in marked):,} rows are marked {shown(name)} but hold a reply, so"
            f" they are scored; to count them as failed requests, add {flag('failed', name)}"
        )
    for survey in surveys:
        layout = survey.layout
        numbered = [output for output, run in layout.by_column.items() if "repeat" in run]
        if numbered and not layout.settings.chosen("output"):
            yield f"Numbered columns such as {shown(numbered[0])} are scored together, as repeats of each item."
        for (parser, condition), reported in layout.source.run.scores.items():
            right, wrong = (survey.log_scores[parser, condition, is_right] for is_right in (True, False))
            if right + wrong and abs((accuracy := right / (right + wrong)) - reported) > 0.001:
                yield (
                    f"{layout.source.name} reports {reported:.3f} for {parser}, but its rows as read here give"
                    f" {accuracy:.3f}. This reading of the log may be wrong, so do not rely on its scores."
                )


def _task(name: str, task: TaskLabels, layout: Layout) -> dict[str, Any]:
    labels = list(task.labels or map(str, layout.settings.labels or ()))
    pairs = [f"{old} is {new}" for old, new in task.renamed.items() if new and not old.endswith(".0")]
    if task.first is not None:
        pairs = [f"{number} is {label}" for number, label in enumerate(labels, task.first)]
        pairs = pairs or [f"is a position from {task.first}"]
    gold = ", ".join(pairs if len(pairs) <= 3 else [*pairs[:3], "…"])
    return {"task": name, "labels": labels, "source": task.source, "multiple": task.multiple, "gold": gold}


def _sample(reply: Reply) -> dict[str, Any]:
    return {
        "where": reply.where,
        "output": reply.output if len(reply.output) <= 120 else f"{reply.output[:60]} … {reply.output[-50:]}",
        "gold": reply.gold,
        "item": reply.item,
        "options": reply.options and as_text(dict(reply.options))[:200],
        "extracted": reply.extracted and dict(reply.extracted),
    }


def _column_flags(layouts: Sequence[Layout]) -> Iterator[str]:
    """Only a role that has the same fields in all files can be stated, unless it takes any number of them."""
    tables = [layout.columns.by_role() for layout in layouts if not layout.source.tool]
    added = {name for layout in layouts for name in layout.source.columns}
    if any(layout.columns.gold_file for layout in layouts):
        added.add("gold")
    for role in ("output", "gold", "item", *RUN_ROLES, "options", "extracted"):
        choices = dict.fromkeys(table[role] for table in tables if role in table)
        if len(choices) == 1 or role in ("output", "extracted"):
            names = dict.fromkeys(name for names in choices for name in names if name not in added)
            yield from (flag(role, name) for name in names)


def _other_flags(layouts: Sequence[Layout], tasks: Sequence[TaskLabels]) -> Iterator[str]:
    if pattern := layouts[0].settings.pattern or _unanimous(map(_pattern, layouts)):
        yield f"--pattern {shlex.quote(pattern)}"
    if gold_file := _unanimous(layout.columns.gold_file and layout.columns.gold_file[0] for layout in layouts):
        yield f"--gold-file {shlex.quote(str(gold_file))}"
    if (labels := _unanimous(task.labels for task in tasks)) and len(labels) <= 20:
        yield "--labels " + shlex.quote(",".join(f'"{label}"' if "," in label else label for label in labels))
    if (first := _unanimous(task.first for task in tasks)) is not None:
        yield f"--gold-index {first}"
    if all(task.multiple for task in tasks):
        yield "--multiple"


def _unanimous(values: Iterable[Any]) -> Any:
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None


def _pattern(layout: Layout) -> str | None:
    """A pattern that gives a file what its name was taken to say, if there is one."""
    text = layout.source.path.as_posix() if layout.source.path else ""
    for role, value in layout.defaults.items():
        if role not in layout.source.defaults:
            before, after = (r"(?<!\d)", "(?i:(?=[-_ ]?shot))") if role == "shots" else (r"(?<![^\W_])", r"(?![^\W_])")
            text, count = re.subn(f"(.*){before}{re.escape(str(value))}{after}", rf"\1{{{role}}}", text, count=1)
            if not count:
                return None
    return text[text.rfind("/", 0, text.find("{")) + 1 :] if "{" in text else None
