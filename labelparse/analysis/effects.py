"""What a change of prompt is worth: a paired interval over items, and beside it the spread from run to run."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from labelparse.analysis.cells import Cell, Task
from labelparse.analysis.figures import Row
from labelparse.analysis.intervals import class_size
from labelparse.analysis.metrics import METRICS
from labelparse.analysis.paired import MIN_SHARED, NO_DIFFERENCE, UNDETERMINED, Test, permutation_test, scores_on
from labelparse.analysis.sample import Floats, shared_items

Judge = Callable[[float, float], str]
"""Gives a verdict from the ends of an interval."""


class Effect(NamedTuple):
    """One cell against another, on the `n` items that both have. With too few, there is no test."""

    cell: Cell
    baseline: Cell
    n: int
    test: Test | None
    worth: float
    """How many items the score moves as if it had: for macro-F1, fewer than `n` where some classes are rare."""

    def interval(self, columns: int, family: int) -> Floats:
        """The difference, the ends of its interval and the smallest that can be detected, by column."""
        if self.test is None:
            return np.full((4, columns), np.nan)
        reach, detectable = self.test.reach(self.n, self.worth, family)
        difference = self.test.difference
        return np.array([difference, (difference - reach).clip(-1), (difference + reach).clip(max=1), detectable])


def measure(task: Task, cell: Cell, baseline: Cell) -> Effect:
    here, there = task.scored(cell), task.scored(baseline)
    n = len(shared_items(here, there))
    if n < MIN_SHARED:
        return Effect(cell, baseline, n, None, n)
    test = permutation_test(here, there, METRICS[task.lead], range(len(task.columns)))
    worth = min(float(np.prod(class_size(side))) * n / len(side.items) for side in (here, there))
    return Effect(cell, baseline, n, test, worth)


def direction(low: float, high: float) -> str:
    return UNDETERMINED if np.isnan(low) else "better" if low > 0 else "worse" if high < 0 else NO_DIFFERENCE


def run_scores(task: Task, cell: Cell) -> Floats:
    """The leading figure by run and column. A run that lacks items would vary for that alone, and is left out."""
    most = max(map(len, cell.runs))
    return np.array([METRICS[task.lead](run.totals)[: len(task.columns)] for run in cell.runs if len(run) == most])


def effect_rows(task: Task, effect: Effect, family: int, judge: Judge = direction) -> Iterator[Row]:
    """A row for the reference and for each parser. The interval holds for all of a `family` of effects at once."""
    sides = task.scored(effect.cell), task.scored(effect.baseline)
    items = shared_items(*sides)
    difference, low, high, detectable = effect.interval(len(task.columns), family).tolist()
    runs, baseline_runs = run_scores(task, effect.cell), run_scores(task, effect.baseline)
    figures = {
        "score": scores_on(sides[0], items, METRICS[task.lead]),
        "baseline_score": scores_on(sides[1], items, METRICS[task.lead]),
        "difference": difference,
        "difference_low": low,
        "difference_high": high,
        "p": effect.test.p if effect.test else difference,
        "detectable": detectable,
        "parser_share": np.subtract(difference, difference[0]),
        "run_mean": runs.mean(axis=0),
        "run_min": runs.min(axis=0),
        "run_max": runs.max(axis=0),
        "spread": _spread(runs),
        "baseline_spread": _spread(baseline_runs),
    }
    verdicts = list(map(judge, low, high))
    for column, parser in enumerate(task.columns):
        yield {
            **key_row(effect.cell),
            "parser": parser,
            "baseline": effect.baseline.key.condition,
            "baseline_shots": effect.baseline.key.shots,
            "metric": task.lead,
            "n": effect.n,
            "runs": len(runs),
            **{name: float(values[column]) for name, values in figures.items()},
            "verdict": verdicts[column],
            "survives": len(set(verdicts)) == 1,
        }


def key_row(cell: Cell) -> Row:
    return {name: value for name, value in cell.key._asdict().items() if name != "by"}


def _spread(runs: Floats) -> Floats:
    """The range of the runs' scores. One run has none, which is not a range of 0."""
    return np.ptp(runs, axis=0) if len(runs) > 1 else np.full(runs.shape[1], np.nan)
