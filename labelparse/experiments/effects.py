"""The effect of a change of prompt: a paired interval over items, and beside it the spread from run to run."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from labelparse._util.parallel import threaded
from labelparse.analysis.group_scores import ResultRow
from labelparse.analysis.groups import Group, Task
from labelparse.analysis.stats.intervals import ALPHA, class_size
from labelparse.analysis.stats.metrics import METRICS
from labelparse.analysis.stats.sample import BoolArray, FloatArray, Sample, shared_items
from labelparse.analysis.stats.significance import (
    BETTER,
    MIN_SHARED,
    NO_DIFFERENCE,
    UNDETERMINED,
    WORSE,
    PairedTest,
    permutation_test,
)
from labelparse.replies.record import Manifest

PromptKey = tuple[str, int]
"""A condition's name and shot count."""
Contrast = tuple[PromptKey, PromptKey]
"""A prompt and its baseline."""


class EffectInterval(NamedTuple):
    """One parser's result. It is `steady` unless other draws of the demonstrations could well reverse it."""

    difference: float
    low: float
    high: float
    detectable: float
    steady: bool

    @property
    def direction(self) -> str:
        if np.isnan(self.low):
            return UNDETERMINED
        if self.low <= 0 <= self.high:
            return NO_DIFFERENCE
        return (BETTER if self.low > 0 else WORSE) + ("" if self.steady else " in these draws")


class Effect:
    """One condition against another, on the `n` items that all their runs have.

    A side's score is the mean of its runs' scores. The F1 of their pooled replies would be higher than any of them
    where each run leans to another class.
    """

    def __init__(self, task: Task, group: Group, baseline: Group, per_draw: Iterable[int | None]) -> None:
        self.task = task
        self.group, self.baseline = group, baseline
        self._per_draw = list(per_draw)
        """For each side whose demonstrations are random, how many repeats in a row share a draw."""
        runs = _whole_runs(group), _whole_runs(baseline)
        items = shared_items(*(run for side in runs for run in side.values()))
        self.n = len(items)
        metric, columns = METRICS[task.primary_metric], len(task.columns)
        self._runs = [
            {repeat: metric(run.item_totals(items))[:columns] for repeat, run in side.items()} for side in runs
        ]
        self.scores, self.baseline_scores = (np.array(list(side.values())) for side in self._runs)
        """By run and column."""
        self._test: PairedTest | None = None
        if self.n >= MIN_SHARED:
            samples = task.scored(self.group), task.scored(self.baseline)
            self._test = permutation_test(*samples, metric, range(columns))
            # Macro-F1 moves as if there were fewer items, where some classes are rare.
            self._n_eff = min(float(np.prod(class_size(each))) * self.n / len(each.items) for each in samples)

    def intervals(self, family: int) -> list[EffectInterval]:
        """By column, with intervals that hold for all of a `family` of effects at once."""
        if self._test is None:
            return [EffectInterval(np.nan, np.nan, np.nan, np.nan, False)] * len(self.task.columns)
        half_width, detectable = self._test.half_width(self.n, self._n_eff, family)
        low, high = (self._difference - half_width).clip(-1), (self._difference + half_width).clip(max=1)
        parts = self._difference, low, high, detectable, self._steady
        return list(map(EffectInterval._make, zip(*(part.tolist() for part in parts), strict=True)))

    def rows(
        self, family: int, verdict: Callable[[EffectInterval], str] = attrgetter("direction")
    ) -> Iterator[ResultRow]:
        """A row for the reference and for each parser."""
        intervals = self.intervals(family)
        for column, (parser, interval) in enumerate(zip(self.task.columns, intervals, strict=True)):
            runs, baseline_runs = self.scores[:, column], self.baseline_scores[:, column]
            yield self.group.key.row | {
                "parser": parser,
                "baseline": self.baseline.key.condition,
                "baseline_shots": self.baseline.key.shots,
                "metric": self.task.primary_metric,
                "n": self.n,
                "score": float(runs.mean()),
                "baseline_score": float(baseline_runs.mean()),
                "difference": interval.difference,
                "difference_low": interval.low,
                "difference_high": interval.high,
                "detectable": interval.detectable,
                "parser_share": interval.difference - intervals[0].difference,
                "runs": len(runs),
                "run_min": float(runs.min()),
                "run_max": float(runs.max()),
                "spread": _spread(runs),
                "baseline_spread": _spread(baseline_runs),
                "verdict": verdict(interval),
            }

    @cached_property
    def _difference(self) -> FloatArray:
        return np.asarray(self.scores.mean(axis=0) - self.baseline_scores.mean(axis=0))

    @cached_property
    def _steady(self) -> BoolArray:
        """Welch's t-test over the draws. A prompt that was not drawn adds no variance, and one draw shows none."""
        drawn = [_draws(runs, size) for runs, size in zip(self._runs, self._per_draw, strict=True) if size]
        if not drawn or min(map(len, drawn)) < 2:
            return np.full(len(self.task.columns), not drawn)
        from scipy.special import stdtrit  # Slow to import, and few reports need it.

        variances = [each.var(axis=0, ddof=1) / len(each) + 1e-18 for each in drawn]
        freedom = sum(variances) ** 2 / sum(v**2 / (len(each) - 1) for v, each in zip(variances, drawn, strict=True))
        return np.asarray(np.abs(self._difference) > stdtrit(freedom, 1 - ALPHA / 2) * np.sqrt(sum(variances)))


class Effects:
    """The effects between the conditions of one study. Each is tested once, though several tables may show it."""

    def __init__(self, task: Task, manifest: Manifest) -> None:
        self.task = task
        self.models = list(dict.fromkeys(group.key.model for group in task.graded))
        self.groups = {(group.key.model, (group.key.condition, group.key.shots)): group for group in task.graded}
        self._per_draw = {(each.condition, each.shots): each.per_draw for each in manifest.conditions}
        self._effects: dict[tuple[str, Contrast], Effect] = {}

    def between(self, model: str, contrasts: Iterable[Contrast]) -> dict[Contrast, Effect]:
        """Each prompt against its baseline, where the model has replies to both."""
        answered = [each for each in dict.fromkeys(contrasts) if all((model, key) in self.groups for key in each)]
        return dict(zip(answered, threaded(partial(self._effect, model), answered), strict=True))

    def rows(self, contrasts: list[Contrast]) -> Iterator[ResultRow]:
        """The contrasts under every model and parser. Those of one model are corrected as one family."""
        for model in self.models:
            effects = self.between(model, contrasts).values()
            for effect in effects:
                yield from effect.rows(len(effects))

    def _effect(self, model: str, contrast: Contrast) -> Effect:
        if (model, contrast) not in self._effects:
            group, baseline = (self.groups[model, key] for key in contrast)
            self._effects[model, contrast] = Effect(self.task, group, baseline, map(self._per_draw.get, contrast))
        return self._effects[model, contrast]


def _whole_runs(group: Group) -> dict[str, Sample]:
    """All but the runs that have half the replies or fewer, which would leave few items to compare."""
    most = max(map(len, group.runs.values()))
    return {repeat: run for repeat, run in group.runs.items() if 2 * len(run) > most}


def _draws(runs: dict[str, FloatArray], per_draw: int) -> FloatArray:
    """The mean score of each draw's runs."""
    draws = defaultdict(list)
    for repeat, scores in runs.items():
        draws[int(repeat or 0) // per_draw].append(scores)
    return np.array([np.mean(each, axis=0) for each in draws.values()])


def _spread(runs: FloatArray) -> float:
    """The range of the runs' scores. One run has none, which is not a range of 0."""
    return float(np.ptp(runs)) if len(runs) > 1 else np.nan
