"""What a design adds to a report: tables of comparisons under every parser, with their sentences and charts."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import product
from math import isnan
from typing import Any, ClassVar, NamedTuple

from pydantic import TypeAdapter

from labelparse._util.formatting import METRIC_NAMES, counted, decimal, listed, signed
from labelparse.analysis.experiment import Experiment
from labelparse.analysis.group_scores import ResultRow
from labelparse.analysis.stats.significance import BETTER, UNDETERMINED, WORSE
from labelparse.experiments.chart_types import Forest, ForestLine, ShotCurves
from labelparse.experiments.effects import Contrast, Effects, PromptKey
from labelparse.replies.record import errors_from

ViewColumn = tuple[str, str] | tuple[str, str, Callable[[float], str]]
"""A row's field, its title and, for a number, how it is written."""

SPREAD_COLUMN = "spread", "Spread", decimal
VERDICT_COLUMNS = ("verdict", "Verdict"), ("others", "By other parsers")
INTERVAL_CAPTION = "Brackets hold paired 95% intervals over items, corrected for the number of comparisons."
RUNS_CAPTION = "Spread is the range of the score from run to run."


class DesignView(NamedTuple):
    """A table as it is shown to a reader."""

    title: str
    caption: str
    rows: list[ResultRow]
    columns: Sequence[ViewColumn]


class DesignTable:
    """A table that is made from the manifest's entry `entry_key`, and is empty in a study that lacks it.

    A subclass gives its `contrasts`, or else overrides `compute`, and words the results in `findings` and `views`.
    A *result* is the rows of one comparison: the reference's, and then each parser's.
    """

    name: ClassVar[str]
    entry_key: ClassVar[str]
    entry_type: ClassVar[Any]
    subject: ClassVar[str] = "Prompt"
    """The title of the column that has each row's `row_name`."""

    def __init__(self, experiment: Experiment, effects: Effects, short_names: Mapping[str, str]) -> None:
        self.experiment = experiment
        self.effects = effects
        self.task = effects.task
        self.metric = METRIC_NAMES[self.task.primary_metric]
        self._short_names = short_names
        with errors_from(f"the manifest of {experiment.folders[0]}, designs.{self.entry_key}"):
            self.entry = TypeAdapter(self.entry_type).validate_python(experiment.designs[self.entry_key])

    def contrasts(self) -> list[Contrast]:
        return []

    def compute(self) -> Iterable[ResultRow]:
        return self.effects.rows(self.contrasts())

    def findings(self) -> Iterable[str]:
        return ()

    def notes(self) -> Iterable[str]:
        return ()

    def harms(self) -> Iterable[str]:
        """What makes `bench` exit with status 1."""
        return ()

    def views(self) -> Iterable[DesignView]:
        return ()

    def chart(self) -> Forest | ShotCurves | None:
        return None

    @cached_property
    def results(self) -> list[list[ResultRow]]:
        """A verdict `survives` where the reference and every parser reach it."""
        rows, size = list(self.compute()), len(self.task.columns)
        results = [rows[start : start + size] for start in range(0, len(rows), size)]
        return [[row | {"survives": not _dissenters(result)} for row in result] for result in results]

    def unanswered(self) -> set[tuple[str, PromptKey]]:
        """The study's current models, each with a prompt that the table needs and that it has no reply to."""
        prompts = {prompt for contrast in self.contrasts() for prompt in contrast}
        return set(product(self.experiment.current_models, prompts)) - self.effects.groups.keys()

    def row_name(self, row: ResultRow) -> str:
        return ", ".join(filter(None, [row["condition"], counted(row["shots"], "shot")]))

    def model_name(self, row: ResultRow) -> str:
        return self._short_names[row["model"]]

    def change(self, row: ResultRow) -> str:
        """A difference in words, to follow "moves"."""
        if row["verdict"] == UNDETERMINED:
            return f"{self.metric} by an amount that {counted(row['n'], 'item')} cannot determine"
        details = [f"{signed(row['difference_low'])} to {signed(row['difference_high'])}"]
        if not isnan(row["spread"]):
            details.append(f"{decimal(row['spread'])} from run to run")
        if row["verdict"] not in (BETTER, WORSE):
            details.append(row["verdict"])
        return f"{self.metric} by {signed(row['difference'])} ({'; '.join(details)})"

    def view(self, title: str, caption: str, *columns: ViewColumn) -> DesignView:
        """The reference's rows, each with its model, its name and `columns`."""
        rows = []
        for result in self.results:
            row = result[0]
            names = {"model": self.model_name(row), "about": self.row_name(row)}
            rows.append(row | names | {"verdict": _verdict(row), "others": _other_verdicts(result)})
        return DesignView(title, caption, rows, [("model", "Model"), ("about", self.subject), *columns])

    def difference_view(self, title: str, caption: str) -> DesignView:
        numbers = ("score", self.metric.capitalize(), decimal), ("difference", "Difference", signed), SPREAD_COLUMN
        return self.view(title, f"{caption} {INTERVAL_CAPTION} {RUNS_CAPTION}", *numbers, *VERDICT_COLUMNS)

    def difference_forest(self, title: str, *rules: float) -> Forest:
        lines = [
            ForestLine(self.row_name(each[0]), self.model_name(each[0]), each, "difference") for each in self.results
        ]
        return Forest(title, lines, [0, *rules])


def parser_dependence(result: list[ResultRow]) -> str:
    """A sentence on whether one verdict holds under every parser."""
    others = _other_verdicts(result)
    return f"That depends on the parser: {others}." if others else "Every parser agrees."


def parser_agreement(results: list[list[ResultRow]]) -> str:
    """A sentence on how many of several verdicts hold under every parser."""
    differing = {row["parser"] for result in results for row in _dissenters(result)}
    if not differing:
        return "Every parser agrees."
    parsers = listed((row["parser"] for row in results[0] if row["parser"] in differing), most=8)
    changed = sum(not result[0]["survives"] for result in results)
    return f"By {parsers}, {changed:,} of {counted(len(results), 'verdict')} would change."


def _verdict(row: ResultRow) -> str:
    return f"{row['verdict']} (harmful)" if row.get("harm") else str(row["verdict"])


def _dissenters(result: list[ResultRow]) -> list[ResultRow]:
    return [row for row in result if _verdict(row) != _verdict(result[0])]


def _other_verdicts(result: list[ResultRow]) -> str:
    parsers = defaultdict(list)
    for row in _dissenters(result):
        parsers[_verdict(row)].append(row["parser"])
    return "; ".join(f"{verdict} by {listed(names, most=8)}" for verdict, names in parsers.items())
