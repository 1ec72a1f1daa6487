"""Turning blocks of rows into replies. What rows have in common is worked out once."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, compress, repeat
from typing import Any

from labelparse.parsing.labels import LabelSet
from labelparse.replies.annotation import load_annotations, stated_reading
from labelparse.replies.choices import Choices, find_choices
from labelparse.replies.labels.gold import TaskLabels, gold_value
from labelparse.replies.reply import Answer, Reply
from labelparse.replies.rows.layout import COLUMN, Block, Layout, gold_cells
from labelparse.replies.values import as_literal, as_text, shown

_ABSENT: Any = object()


class Converter:
    """Makes replies of one source's rows. `tasks` holds each task's labels; one that it lacks has the user's."""

    def __init__(self, layout: Layout, tasks: Mapping[str, TaskLabels]) -> None:
        self._layout, self._settings, self._tasks = layout, layout.settings, dict(tasks)
        self._plain = TaskLabels(first=layout.settings.gold_index, multiple=layout.settings.multiple)
        self._passes_over = any(task.passed_over for task in tasks.values())
        self._annotations = load_annotations(layout.settings.readings)
        self._run = lru_cache(maxsize=None)(layout.run)
        self._shared = lru_cache(maxsize=1024)(self._shared_choices)
        self._gold = lru_cache(maxsize=4096)(
            lambda task, cell, choices: self._task(task).gold(gold_value(cell), choices)
        )
        self._prediction = lru_cache(maxsize=4096)(self._predicted)

    def replies(self, block: Block) -> list[Reply]:
        """A block's replies. A cell that cannot be read is an error with its file and row."""
        runs = list(map(self._run, block.stated))
        if self._passes_over:
            kept = [not self._task(run.task).passed_over for run in runs]
            columns: list[Any] = [list(compress(each, kept)) for each in block[1:]]
            block, runs = Block(block.roles, *columns), list(compress(runs, kept))
            if not runs:
                return []
        tasks, models, shots, conditions = zip(*runs, strict=True)
        labels, options = block.cells("labels"), self._layout.options(block)
        if any(labels) or any(options):
            choices = self._each(block, self._choices, labels, options, tasks)
        else:
            choices = self._each(block, self._shared, repeat(None), tasks)
        golds, targets = zip(*self._each(block, self._gold, tasks, gold_cells(block), choices), strict=True)
        multiple = {task: self._task(task).multiple for task in set(tasks)}
        replies = list(
            map(
                Reply,
                block.outputs,
                [each.labels for each in choices],
                [each.options for each in choices],
                golds,
                tasks,
                models,
                shots,
                conditions,
                block.repeats,
                block.items,
                block.finish_reasons,
                repeat(False),
                repeat(None),
                block.failed,
                repeat(None),
                block.rows,
                repeat(self._layout.source.name),
                block.numbers,
                targets,
                map(multiple.__getitem__, tasks),
            )
        )
        if any(label.endswith(".0") for label in choices[0].labels):
            self._restore_decimals(replies)
        if "reading" in block.roles:
            self._each(block, self._read, replies, choices, repeat(block.roles["reading"]))
        if self._layout.columns.predictions:
            self._each(block, self._add_logged if self._layout.source.tool else self._add_stored, replies, choices)
        if self._annotations:
            for reply, own in zip(replies, choices, strict=True):
                self._annotations.apply(reply, own)
        return replies

    def _each(self, block: Block, function: Any, *columns: Any) -> list[Any]:
        """A function of each row's cells."""
        results: list[Any] = []
        try:
            results.extend(map(function, *columns))
        except ValueError as cause:
            raise self._layout.error(block.numbers[len(results)], cause) from None
        return results

    def _task(self, task: str) -> TaskLabels:
        return self._tasks.get(task, self._plain)

    def _choices(self, labels: Any, options: Any, task: str) -> Choices:
        if not options and not isinstance(labels, dict):
            try:
                return self._shared(tuple(labels) if type(labels) is list else labels, task)
            except TypeError:  # A list within the list.
                pass
        return self._found(labels, options, task)

    def _shared_choices(self, labels: Any, task: str) -> Choices:
        return self._found(labels, None, task)

    def _found(self, labels: Any, options: Any, task: str) -> Choices:
        if choices := find_choices(labels, options, self._settings):
            if not self._settings.labels:
                _check_labels(choices.labels)
            return choices
        if inferred := self._task(task).labels:
            return Choices(inferred, None, self._settings)
        raise ValueError("no labels are known; give them, as in --labels A,B,C")

    def _restore_decimals(self, replies: Sequence[Reply]) -> None:
        """The number 1.0 in a cell is read as `1`, unless the label is `1.0`."""
        column = self._layout.columns.outputs[0]
        for reply in replies:
            if (
                type(reply.columns.get(reply.columns.get(COLUMN, column))) in (int, float)
                and f"{reply.output}.0" in reply.labels
            ):
                reply.output += ".0"

    def _read(self, reply: Reply, choices: Choices, column: str) -> None:
        cell = reply.columns.get(column, _ABSENT)
        if cell is None:  # In a table or a frame, a missing value is an empty cell. Only JSON can say null.
            reply.read = self._layout.source.format in ("json", "jsonl", "rows", "log")
        elif cell is not _ABSENT and (text := as_text(cell).strip()):
            if isinstance(cell, list) and not reply.multiple:
                raise ValueError(
                    f"the reading {shown(text)} is a list; if a reply may give several labels, add --multiple"
                )
            reply.read, reply.reading = True, stated_reading(text, choices, reply.multiple)

    def _predicted(self, task: str, value: Any, choices: Choices, positions: bool) -> Answer | None:
        return self._task(task).prediction(value, choices, positions)

    def _add_stored(self, reply: Reply, choices: Choices) -> None:
        columns, row = self._layout.columns, reply.columns
        if COLUMN not in row and isinstance(as_literal(row.get("extracted")), dict):  # A log that was saved as a table.
            self._add_logged(reply, choices)
        elif names := columns.predictions.get(row.get(COLUMN, columns.outputs[0])):
            answers = [self._prediction(reply.task, gold_value(row.get(name)), choices, True) for name in names]
            # Where each model has its own column of predictions, they are one parser.
            reply.extracted = {"stored": answers[0]} if COLUMN in row else dict(zip(names, answers, strict=True))

    def _add_logged(self, reply: Reply, choices: Choices) -> None:
        """A tool's answers. Where it scored them, they are right exactly where it said so."""
        (column, *_), *_ = self._layout.columns.predictions.values()
        answers, verdicts = as_literal(reply.columns.get(column)), as_literal(reply.columns.get("correct"))
        if not isinstance(answers, dict):
            answers = {} if answers is None else {column: answers}
        extracted = {}
        for name, cell in answers.items():
            answer = self._prediction(reply.task, gold_value(cell), choices, False)
            verdict = verdicts.get(name) if reply.gold is not None and isinstance(verdicts, dict) else None
            is_right = answer == reply.gold or answer in reply.targets
            if (
                verdict
                and answer
                and not is_right
                and not {"gold", "targets"} & self._settings.columns.keys()
                and not self._layout.gold_file
            ):
                raise ValueError(
                    f"the log scored {shown(answer)} as right, but its gold was read as {shown(reply.gold)}, so the"
                    " log is misread. Name the gold with --column gold=NAME, or ignore the log's own answers with"
                    " --column extracted="
                )
            extracted[name] = (
                reply.gold if verdict and not answer else None if verdict is False and is_right else answer
            )
        reply.extracted = extracted or None


@lru_cache(maxsize=256)
def _check_labels(labels: tuple[str, ...]) -> None:
    """Blank or colliding labels are refused here, where their row is known."""
    LabelSet(labels)


def converted(layout: Layout, tasks: Mapping[str, TaskLabels], blocks: Iterator[Block]) -> Iterator[Reply]:
    """The replies in some of a layout's blocks."""
    return chain.from_iterable(map(Converter(layout, tasks).replies, blocks))
