"""The data in the page, from which its script shows confusion and the replies behind each number."""

import json
import os
from pathlib import Path
from typing import Any

from labelparse._util.formatting import percent
from labelparse.analysis.analysis import Analysis
from labelparse.analysis.counting.joint_counts import CAUSES, GroupKey, KeptReply, Outcome, ParseResult, answer_name
from labelparse.parsing.parser import BUILT_IN
from labelparse.report.export.latex import ESCAPES
from labelparse.report.glossary import REASONS
from labelparse.report.names import annotations_name, group_name
from labelparse.report.safe_text import visible

REPLY_BYTES = 6_000_000
COUNT_BYTES = 2_000_000
"""The most that the sample of replies and the counts of outcomes add to a page."""


def page_data(analyses: list[Analysis], reply_bytes: int) -> list[dict[str, Any]]:
    """Each task's data. What a small task leaves of the bytes goes to the larger ones."""
    tasks = [_TaskData(analysis) for analysis in analyses]
    count_bytes = COUNT_BYTES
    for done, task in enumerate(sorted(tasks, key=lambda each: len(each.analysis.replies))):
        reply_bytes -= task.add_replies(reply_bytes // (len(tasks) - done))
        count_bytes -= task.add_counts(count_bytes // (len(tasks) - done))
    return [task.as_dict() for task in tasks]


def as_script(tasks: list[dict[str, Any]]) -> str:
    reasons = [REASONS.get(cause, cause) for cause in CAUSES]
    return _json({"tasks": tasks, "reasons": reasons, "latex": ESCAPES})


def _json(value: Any) -> str:
    """JSON that cannot end the element that holds it."""
    return visible(json.dumps(value, ensure_ascii=False, separators=(",", ":"))).replace("<", r"\u003c")


def _size(value: Any) -> int:
    return len(_json(value).encode()) + 1


class _TaskData:
    """Labels, files and groups (a model in one condition) are numbered. templates/replies.js reads the rows."""

    def __init__(self, analysis: Analysis) -> None:
        self.analysis = analysis
        self.labels = {} if analysis.task.multiple else {label: n for n, label in enumerate(analysis.task.labels)}
        self.numbers = {group.key: number for number, group in enumerate(analysis.task.groups)}
        self.files: dict[str, int] = {}
        self.replies: list[list[Any]] = []
        self.counts: list[list[Any]] | None = None

    def add_replies(self, room: int) -> int:
        """The sample is in order of priority, so keep its start. Gives the bytes used."""
        used = 0
        for reply in self.analysis.replies:
            row = self._reply(reply)
            size = _size(row) + (0 if reply.file in self.files else _size(reply.file))
            if used + size > room:
                break
            used += size
            self.files.setdefault(reply.file, len(self.files))
            self.replies.append(row)
        return used

    def add_counts(self, room: int) -> int:
        """How many replies have each combination of gold and answers: all of them, or none if they do not fit."""
        rows, used = [], 0
        for group in self.analysis.task.groups:
            for outcome, count in zip(group.outcomes, group.sample.counts.tolist(), strict=True):
                rows.append([*self._outcome(group.key, outcome), count])
                if (used := used + _size(rows[-1])) > room:
                    return 0
        self.counts = rows
        return used

    def _answer(self, result: ParseResult) -> int:
        """A label's number, or a negative number for each reason that there is no label."""
        return -1 - result if isinstance(result, int) else self.labels.setdefault(answer_name(result), len(self.labels))

    def _outcome(self, key: GroupKey, outcome: Outcome) -> list[Any]:
        """The group, gold and each parser's answer. Where any of several labels is right, gold is a list."""
        columns = self.analysis.task.groups[self.numbers[key]].columns
        results = dict(zip(columns, outcome.results_of(columns), strict=True))
        answers = [self._answer(results[name]) if name in results else None for name in self.analysis.parsers]
        golds = [] if outcome.gold is None else outcome.targets or [outcome.gold]
        return [self.numbers[key], list(map(self._answer, golds)), answers]

    def _reply(self, reply: KeptReply) -> list[Any]:
        spans: dict[tuple[int, int], list[int]] = {}
        rules = {}
        for name, reading in zip(reply.outcome.parsers, reply.readings, strict=False):
            place, span = self.analysis.parsers.index(name), reading.span
            if span and span[0] < span[1]:
                spans.setdefault(span, []).append(place)
            if name not in BUILT_IN or name == "default":
                sure = None if reading.confidence is None else f"confidence {reading.confidence:.2f}"
                rules[place] = ", ".join(filter(None, [reading.rule, sure]))
        note = {"annotated": int(reply.outcome.is_annotated), "rules": rules, "finish": reply.finish_reason}
        return [
            *self._outcome(reply.key, reply.outcome),
            self.files.get(reply.file, len(self.files)),
            reply.row,
            reply.item,
            reply.text,
            [[*span, places] for span, places in spans.items()],
            {key: value for key, value in note.items() if value},
        ]

    def as_dict(self) -> dict[str, Any]:
        analysis, task, total = self.analysis, self.analysis.task, self.analysis.total
        first_parser = next((each for each in task.own_parsers if each in task.columns), "default")
        share = f"This page holds all {total:,} replies."
        if len(self.replies) < total:
            share = (
                f"This page holds {len(self.replies):,} of {total:,} replies ({percent(len(self.replies) / total)}),"
                " chosen to show every kind of outcome, so rare kinds are over-represented."
            )
        return {
            "name": task.name,
            "labels": list(self.labels),
            "classes": task.metric == "f1",
            "annotated": bool(task.annotated_share),
            "reference": annotations_name(analysis),
            "parsers": analysis.parsers,
            "firstParser": analysis.parsers.index(first_parser),
            "groups": [group_name(analysis, key) for key in self.numbers],
            "files": [file.removeprefix(f"{Path.cwd()}{os.sep}") for file in self.files],
            "share": share if self.replies else "This page holds no replies.",
            "counts": self.counts,
            "replies": self.replies,
        }
