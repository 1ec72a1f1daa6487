"""Putting the decisions about an input into its description."""

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from labelparse.replies.columns.roles import flag
from labelparse.replies.description import Description, FileGroup
from labelparse.replies.labels.gold import TaskLabels
from labelparse.replies.reply import Reply
from labelparse.replies.rows.layout import Layout, RunKey
from labelparse.replies.rows.survey import Survey
from labelparse.replies.values import as_text, listed, shown

_RUN_ROLES = (*RunKey._fields, "repeat")
_MOST_FILE_WARNINGS = 3


def describe_input(
    surveys: Sequence[Survey],
    tasks: Mapping[str, TaskLabels],
    samples: Iterable[Reply],
    passed_over: Counter[str],
    other_files: Sequence[str],
    warnings: Sequence[str],
) -> Description:
    """The description of some surveyed sources. `passed_over` has the rows that their surveys did not count."""
    runs: dict[RunKey, Counter[str]] = defaultdict(Counter)
    passed_over = sum((survey.passed_over for survey in surveys), passed_over)
    for survey in surveys:
        for run, counts in _run_counts(survey, tasks):
            if tasks[run.task].passed_over:
                passed_over["a task without usable labels"] += counts["replies"] + counts["failed"]
            else:
                runs[run].update(counts)
    groups = defaultdict(list)
    for layout in (survey.layout for survey in surveys):
        groups[layout.source.tool or layout.source.format, tuple(_fields(layout).items())].append(layout.source.name)
    every = [*(each for survey in surveys for each in survey.layout.columns.warnings), *warnings, *_doubts(surveys)]
    every += [f"Passed over: {reason}" for reason in other_files[:_MOST_FILE_WARNINGS]]
    if len(other_files) > _MOST_FILE_WARNINGS:
        every.append(f"Passed over {len(other_files) - _MOST_FILE_WARNINGS:,} more files, which --dry-run lists.")
    scored = {name: task for name, task in tasks.items() if not task.passed_over}
    return Description(
        tuple(FileGroup(tuple(files), key[0], dict(key[1])) for key, files in groups.items()),
        sum(counts["replies"] for counts in runs.values()),
        sum(counts["failed"] for counts in runs.values()),
        dict(passed_over),
        tuple(dict.fromkeys(every)),
        (*other_files, *(task.passed_over for task in tasks.values() if task.passed_over)),
        tuple(run._asdict() | counts for run, counts in runs.items()),
        tuple(_task(name, task, surveys[0].layout) for name, task in scored.items()),
        tuple(map(_sample, samples)),
        tuple(_flags([survey.layout for survey in surveys], list(scored.values()))),
    )


def _run_counts(survey: Survey, tasks: Mapping[str, TaskLabels]) -> Iterator[tuple[RunKey, dict[str, int]]]:
    runs = list(map(survey.layout.run, survey.stated))
    dropped = {text for task in {run.task for run in runs} for text, new in tasks[task].renamed.items() if not new}
    has_gold = np.array([gold != "" and gold not in dropped for gold in survey.golds], bool)[survey.gold_ids]
    masks = {"replies": ~survey.failed, "with_gold": has_gold & ~survey.failed, "failed": survey.failed}
    counts = {name: np.bincount(survey.stated_ids[mask], minlength=len(runs)) for name, mask in masks.items()}
    for place, run in enumerate(runs):
        yield run, {name: int(each[place]) for name, each in counts.items()}


def _fields(layout: Layout) -> dict[str, str]:
    columns, source = layout.columns, layout.source
    stored = list(dict.fromkeys(name for names in columns.predictions.values() for name in names))
    several = {"item": columns.ids, "condition": columns.conditions, "options": tuple(columns.options.values())}
    named = (
        {"output": columns.outputs}
        | {role: (name,) for role, name in columns.roles.items()}
        | {"extracted": tuple(stored)}
    )
    named |= {role: (*named.get(role, ()), *names) for role, names in several.items()}
    fields = {
        role: listed(names) if len(names) < 3 else f"{len(names)} columns, {shown(names[0])} to {shown(names[-1])}"
        for role, names in named.items()
        if names
    }
    if source.tool:
        own = {role: "the log" for role, names in named.items() if names == (role,) and role in layout.names}
        fields = {role: own.get(role, text) for role, text in fields.items() if role in own or named[role] != (role,)}
    if layout.gold_file:
        fields["gold"] = f"in {layout.gold_file[0].name}, joined on {shown(layout.gold_file[1])}"
    if columns.echo:
        fields["output"] += f" less the {shown(columns.echo)} that it begins with"
    if columns.prompt:
        fields["options"] = f"within {shown(columns.prompt)}"
    if layout.row_ids is not None:
        fields["item"] = "the row's number"
    for role in _RUN_ROLES:
        places = ["the path" if role in source.columns else fields.get(role, "")]
        if role in layout.defaults:
            is_stated = role in source.defaults or (
                role == "condition" and "=" in layout.defaults[role] and source.tool
            )
            places.append("the run's settings" if is_stated else "the file's name")
        if any(run.get(role) not in ("", None) for run in layout.by_column.values()):
            places.append("the column's name")
        if text := " and ".join(filter(None, places)):
            fields[role] = text
    return fields


def _doubts(surveys: Sequence[Survey]) -> Iterator[str]:
    if marked := sum(survey.marked_failed for survey in surveys):
        name = next(survey.layout.columns.roles.get("failed", "failed") for survey in surveys if survey.marked_failed)
        yield (
            f"{marked:,} rows are marked {shown(name)} but hold a reply, so they are scored;"
            f" to count them as failed requests, add {flag('failed', name)}"
        )
    for layout in (survey.layout for survey in surveys if not survey.layout.settings.chosen("output")):
        if numbered := [output for output, run in layout.by_column.items() if "repeat" in run]:
            yield f"Numbered columns such as {shown(numbered[0])} are scored together, as repeats of each item."
    for survey in surveys:
        source = survey.layout.source
        tallies: dict[tuple[str, str | None], Any] = defaultdict(lambda: np.zeros(2))
        for (stated, parser), tally in survey.verdicts.items():
            tallies[parser, stated.run.condition] += tally
            tallies[parser, None] += tally
        for (parser, condition), reported in source.run.scores.items():
            right, total = tallies[parser, condition]
            if total and abs(right / total - reported) > 0.001:
                yield (
                    f"{source.name} reports {reported:.3f} for {parser}, but its rows as read here give"
                    f" {right / total:.3f}. This reading of the log may be wrong, so do not rely on its scores."
                )


def _task(name: str, task: TaskLabels, layout: Layout) -> dict[str, Any]:
    labels = list(task.labels or map(str, layout.settings.labels or ()))
    renamed = {old: new for old, new in task.renamed.items() if new and old.removesuffix(".0") == old}
    if task.first is not None:
        renamed = dict(zip(map(str, range(task.first, task.first + len(labels))), labels, strict=True))
    pairs = ", ".join(f"{old} is {new}" for old, new in list(renamed.items())[:3]) + ", …" * (len(renamed) > 3)
    gold = pairs or ("" if task.first is None else f"is a position from {task.first}")
    return {"task": name, "labels": labels, "source": task.source, "multiple": task.multiple, "gold": gold}


def _sample(reply: Reply) -> dict[str, Any]:
    text = reply.output if len(reply.output) <= 120 else f"{reply.output[:60]} … {reply.output[-50:]}"
    return {
        "where": reply.where,
        "output": text,
        "gold": reply.gold,
        "item": reply.item,
        "options": reply.options and as_text(dict(reply.options))[:200],
        "extracted": reply.extracted and dict(reply.extracted),
    }


def _flags(layouts: Sequence[Layout], tasks: Sequence[TaskLabels]) -> Iterator[str]:
    """Only what is the same for all files and tasks can be stated."""
    named: dict[tuple[str, str], None] = {}
    tables = [layout for layout in layouts if not layout.source.tool]
    for role in ("output", "gold", "item", *_RUN_ROLES, "options", "extracted"):
        choices = []
        for columns in (layout.columns for layout in tables):
            more = {
                "output": columns.outputs,
                "item": columns.ids,
                "condition": columns.conditions,
                "options": tuple(columns.options.values()),
                "extracted": tuple(name for names in columns.predictions.values() for name in names),
            }
            choices.append((*filter(None, [columns.roles.get(role)]), *more.get(role, ())))
        if role in ("output", "extracted") or len(set(filter(None, choices))) == 1:
            named |= {(role, name): None for names in choices for name in names}
    from_elsewhere = {
        name for layout in tables for name in (*layout.source.columns, *["gold"] * bool(layout.gold_file))
    }
    yield from (flag(role, name) for role, name in named if name not in from_elsewhere)
    if pattern := layouts[0].settings.pattern or _pattern(layouts):
        yield f"--pattern {shlex.quote(pattern)}"
    if len(gold_files := {layout.gold_file and layout.gold_file[0] for layout in layouts}) == 1 and any(gold_files):
        yield f"--gold-file {shlex.quote(str(gold_files.pop()))}"
    if len(label_sets := {task.labels for task in tasks}) == 1 and (labels := label_sets.pop()) and len(labels) <= 20:
        yield "--labels " + shlex.quote(",".join(f'"{label}"' if "," in label else label for label in labels))
    if len(firsts := {task.first for task in tasks}) == 1 and None not in firsts:
        yield f"--gold-index {firsts.pop()}"
    if all(task.multiple for task in tasks):
        yield "--multiple"


def _pattern(layouts: Sequence[Layout]) -> str | None:
    """A pattern that gives every file what its name was taken to say, if there is one."""
    patterns = set()
    for layout in layouts:
        text = layout.source.path.as_posix() if layout.source.path else ""
        for role, value in layout.defaults.items():
            if role not in layout.source.defaults:
                place = (
                    rf"(?i)(?<!\d){value}(?=[-_ ]?shot)"
                    if role == "shots"
                    else rf"(?<![^\W_]){re.escape(str(value))}(?![^\W_])"
                )
                if not (matches := list(re.finditer(place, text))):
                    return None
                text = f"{text[: matches[-1].start()]}{{{role}}}{text[matches[-1].end() :]}"
        patterns.add(text[text.rfind("/", 0, text.find("{")) + 1 :] if "{" in text else None)
    return patterns.pop() if len(patterns) == 1 else None
