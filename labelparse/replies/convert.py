"""Turning blocks of rows into replies. What rows have in common is worked out once."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from itertools import repeat
from typing import Any

from labelparse.parsing.labels import LabelSet
from labelparse.replies.annotation import load_annotations, stated_reading
from labelparse.replies.labels.choices import Choices, find_choices
from labelparse.replies.labels.gold import TaskLabels
from labelparse.replies.reply import Reply
from labelparse.replies.rows.blocks import Block
from labelparse.replies.rows.flatten import COLUMN
from labelparse.replies.rows.layout import Layout
from labelparse.replies.values import as_gold, as_literal, as_text, shown


class Converter:
    """Makes replies of one source's rows. `tasks` holds each task's labels; one that it lacks has the user's."""

    def __init__(self, layout: Layout, tasks: Mapping[str, TaskLabels]) -> None:
        self._layout, self._settings = layout, layout.settings
        given = TaskLabels(first=layout.settings.gold_index, multiple=layout.settings.multiple)
        self._task = cache(lambda name: tasks.get(name, given))
        self._unscorable = {name for name, task in tasks.items() if task.unscorable}
        self._annotations = load_annotations(layout.settings.readings)
        self._run = cache(layout.run)
        self._shared_choices = lru_cache(1024)(self._new_choices)
        self._gold = lru_cache(4096)(lambda task, cell, choices: self._task(task).gold(as_gold(cell), choices))
        self._prediction = lru_cache(4096)(lambda task, *arguments: self._task(task).prediction(*arguments))

    def replies(self, block: Block) -> list[Reply]:
        """A block's replies. A cell that cannot be read is an error with its file and row."""
        if self._unscorable:
            block = block.take([at for at, run in enumerate(block.runs) if self._run(run).task not in self._unscorable])
            if not block.rows:
                return []
        tasks, models, shots, conditions = zip(*map(self._run, block.runs), strict=True)
        if any(labels := block.cells("labels")) or any(block.options):
            choices = _for_rows(block, self._choices, tasks, labels, block.options)
        else:
            choices = _for_rows(block, self._shared_choices, tasks)
        golds, targets = zip(*_for_rows(block, self._gold, tasks, block.golds, choices), strict=True)
        multiple = {task: self._task(task).multiple for task in set(tasks)}
        fields: dict[str, Iterable[Any]] = {  # In the order of `Reply`'s, since keywords would cost a third more.
            "output": block.outputs,
            "labels": [each.labels for each in choices],
            "options": [each.options for each in choices],
            "gold": golds,
            "task": tasks,
            "model": models,
            "shots": shots,
            "condition": conditions,
            "repeat": block.repeats,
            "item": block.items,
            "finish_reason": block.finish_reasons,
            "failed": block.failed,
            "columns": block.rows,
            "file": repeat(self._layout.source.name),
            "row": block.numbers,
            "targets": targets,
            "multiple": map(multiple.__getitem__, tasks),
        }
        replies = list(map(Reply, *fields.values()))
        if any(label.endswith(".0") for label in choices[0].labels):
            self._restore_decimals(replies)
        if "reading" in block.roles:
            _for_rows(block, self._add_reading, replies, choices, repeat(block.roles["reading"]))
        if self._layout.columns.predictions:
            _for_rows(block, self._add_predictions, replies, choices)
        if self._annotations:
            for reply, own in zip(replies, choices, strict=True):
                self._annotations.apply(reply, own)
        return replies

    def _choices(self, task: str, labels: Any, options: Any) -> Choices:
        if not options and not isinstance(labels, dict):
            try:
                return self._shared_choices(task, tuple(labels) if type(labels) is list else labels)
            except TypeError:  # A list within the list.
                pass
        return self._new_choices(task, labels, options)

    def _new_choices(self, task: str, labels: Any = None, options: Any = None) -> Choices:
        if choices := find_choices(labels, options, self._settings):
            if not self._settings.labels:
                _check_labels(choices.labels)
            return choices
        if inferred := self._task(task).labels:
            return Choices(inferred, None, self._settings)
        raise ValueError("no labels are known; give them, as in --labels A,B,C")

    def _restore_decimals(self, replies: Sequence[Reply]) -> None:
        """The number 1.0 in a cell is read as `1`, unless the label is `1.0`."""
        for reply in replies:
            cell = reply.columns.get(reply.columns.get(COLUMN, self._layout.columns.outputs[0]))
            if type(cell) in (int, float) and f"{reply.output}.0" in reply.labels:
                reply.output += ".0"

    def _add_reading(self, reply: Reply, choices: Choices, column: str) -> None:
        cell = reply.columns.get(column, "")
        if cell is None:  # In a table or a frame, a missing value is an empty cell. Only JSON can say null.
            reply.read = self._layout.source.format in ("json", "jsonl", "rows", "log")
        elif text := as_text(cell).strip():
            if isinstance(cell, list) and not reply.multiple:
                raise ValueError(
                    f"the reading {shown(text)} is a list; if a reply may give several labels, add --multiple"
                )
            reply.read, reply.reading = True, stated_reading(text, choices, reply.multiple)

    def _add_predictions(self, reply: Reply, choices: Choices) -> None:
        columns, row = self._layout.columns, reply.columns
        names = columns.predictions.get(row.get(COLUMN, columns.outputs[0]), ())
        if self._layout.source.tool or (names == ("extracted",) and isinstance(as_literal(row.get(*names)), dict)):
            self._add_logged(reply, choices, *names)  # A log, which may have been saved as a table.
        elif names:
            answers = [self._prediction(reply.task, as_gold(row.get(name)), choices, True) for name in names]
            # Where each model has its own column of predictions, they are one parser.
            reply.extracted = {"stored": answers[0]} if COLUMN in row else dict(zip(names, answers, strict=True))

    def _add_logged(self, reply: Reply, choices: Choices, column: str) -> None:
        """A tool's answers, by parser. Where it scored them, they are right exactly where it said so."""
        answers, scores = as_literal(reply.columns.get(column)), as_literal(reply.columns.get("correct"))
        if not isinstance(answers, dict):
            answers = {} if answers is None else {column: answers}
        has_logs_gold = not self._layout.columns.gold_file and {"gold", "targets"}.isdisjoint(self._settings.columns)
        extracted = {}
        for name, cell in answers.items():
            answer = self._prediction(reply.task, as_gold(cell), choices, False)
            is_right = answer == reply.gold or answer in reply.targets
            scored_right = scores.get(name) if reply.gold is not None and isinstance(scores, dict) else None
            if scored_right and not answer:
                answer = reply.gold
            elif scored_right is False and is_right:
                answer = None
            elif scored_right and not is_right and has_logs_gold:
                raise ValueError(
                    f"the log scored {shown(answer)} as right, but its gold was read as {shown(reply.gold)}, so the"
                    " log is misread. Name the gold with --column gold=NAME, or ignore the log's own answers with"
                    " --column extracted="
                )
            extracted[name] = answer
        reply.extracted = extracted or None


def _for_rows(block: Block, function: Callable[..., Any], *columns: Iterable[Any]) -> list[Any]:
    """A function of each row's cells, whose errors name the row."""
    results: list[Any] = []
    try:
        results.extend(map(function, *columns))
    except ValueError as cause:
        raise block.layout.error(block.numbers[len(results)], cause) from None
    return results


@lru_cache(maxsize=256)
def _check_labels(labels: tuple[str, ...]) -> None:
    """Blank or colliding labels are refused here, where their row is known."""
    LabelSet(labels)
