"""Everything that is known about one task, each part computed when it is first asked for."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from labelparse._util.parallel import threaded
from labelparse.analysis.comparing.against_baseline import Comparison, compare_with_baseline
from labelparse.analysis.comparing.flips import Flip, best_flips, helps_flips, rank_flips
from labelparse.analysis.comparing.pairs import Pairs, compare_pairs
from labelparse.analysis.comparing.regimes import Regime, Thresholds, classify_curve
from labelparse.analysis.comparing.sensitivity import Grid, comparable_scores, rankings, variance_grid
from labelparse.analysis.counting.joint_counts import Counts, KeptReply
from labelparse.analysis.experiment import Experiment, find_experiment
from labelparse.analysis.group_scores import ResultRow, group_scores
from labelparse.analysis.groups import Group, Task, arrange_tasks, split_into_series
from labelparse.analysis.stats.ratings import rating_scale
from labelparse.analysis.stats.sample import FloatArray
from labelparse.analysis.validation.estimates import Validation, validate
from labelparse.analysis.votes import majorities
from labelparse.replies.annotation import Annotations
from labelparse.replies.values import column_key, quoted


@dataclass(frozen=True)
class AnalysisOptions:
    """What a user asks of the counts. `labelparse.bench` explains each option."""

    by: str | None = None
    baseline: str | None = None
    detect: float = 0.04
    fallback: str | None = None
    thresholds: Thresholds = field(default_factory=Thresholds)
    ordered: bool | None = None
    win: Sequence[str] = ()
    tie: Sequence[str] = ()
    vote: bool = False
    annotations: Annotations | None = None

    def __post_init__(self) -> None:
        if not 0 < self.detect <= 1:
            raise ValueError(f"the difference to detect must be above 0 and at most 1, not {self.detect}")
        if self.by is not None and column_key(self.by) == "task":
            raise ValueError("tasks have different items and are always reported apart; compare along another column")
        if self.tie and not self.win:
            raise ValueError("--tie needs --win, the label that counts as a win")
        if both := set(self.win) & set(self.tie):
            raise ValueError(f"{min(both)!r} cannot be both a win and a tie")

    @property
    def own_column(self) -> str | None:
        """The column to compare along, unless it is one of those that make a group anyway."""
        return None if self.by is None or column_key(self.by) in ("model", "shots", "condition") else self.by


class Analysis:
    """One task's statistics. A *series* is the groups that differ only `along` one key, such as a model's shot counts.

    In a prompt study the designs say what to compare, and only the groups of the plain prompt make series.
    """

    def __init__(
        self,
        validation: Validation,
        options: AnalysisOptions,
        experiment: Experiment | None,
        before_vote: Task,
        kept: list[KeptReply],
    ) -> None:
        self.validation = validation
        self.task = task = validation.task
        self.before_vote = before_vote
        """The task reply by reply, which is `task` unless that holds majorities."""
        self.replies = [reply for reply in kept if reply.key.task == task.name]
        """A sample of the replies, those that show the most first."""
        self.options = options
        self.experiment = experiment
        plain = [group for group in task.groups if not group.key.condition]
        self.sweep = sweep = replace(task, groups=plain) if experiment and plain and options.by is None else task
        if options.by is None:
            self.along = "condition" if len(sweep.values("shots")) == 1 < len(sweep.values("condition")) else "shots"
        else:
            self.along = "by" if options.own_column else column_key(options.by)
        self.along_name = options.own_column or self.along
        self.levels = sweep.values(self.along)
        """The values along which a series runs."""
        wanted = options.baseline
        matching = [level for level in self.levels if wanted is None or _is_level(wanted, level)]
        self.baseline = wanted if wanted in matching or not matching else matching[0]
        self.varying = [name for name in ("condition", "by", "shots") if len(task.values(name)) > 1]
        self.parsers = list(dict.fromkeys(name for group in task.groups for name in group.columns))
        """The reference, and each parser that any group has."""
        self.series = split_into_series(sweep.groups, self.along)
        self.graded_series = split_into_series(sweep.graded, self.along)

    @property
    def total(self) -> int:
        """The number of replies, before any vote."""
        return sum(len(group.sample) for group in self.before_vote.groups)

    def level(self, group: Group) -> str | int | None:
        value: str | int | None = getattr(group.key, self.along)
        return value

    def shown(self, columns: Sequence[str]) -> dict[int, str]:
        """The columns to show side by side, by place. With nothing annotated, the reference is the default."""
        return {place: name for place, name in enumerate(columns) if place or self.task.annotated_share}

    @property
    def is_worth_study(self) -> bool:
        """Whether `comparisons` tests the same pairs as the table `worth`, which alone then gives the verdict."""
        worth = self.experiment and "worth" in self.experiment.designs
        return self.along == "shots" and self.baseline == 0 and bool(worth)

    @cached_property
    def scale(self) -> FloatArray | None:
        """Each label's value, if the labels are ordered."""
        task = self.task
        if task.multiple or task.has_targets or any(group.counts.varied for group in task.groups):
            return None
        return rating_scale(task.labels, self.options.ordered)

    @cached_property
    def win_values(self) -> FloatArray | None:
        """What each label adds to a win rate."""
        win, tie = self.options.win, self.options.tie
        if self.task.multiple or not set(win) & set(self.task.labels):
            return None
        return np.array([1 if label in win else 0.5 if label in tie else 0.0 for label in self.task.labels], float)

    @cached_property
    def scores(self) -> dict[Group, dict[str, ResultRow]]:
        """By group, and then by parser or `REFERENCE`."""
        found = threaded(lambda group: group_scores(self.validation, group, self.options.fallback), self.task.groups)
        return dict(zip(self.task.groups, found, strict=True))

    @cached_property
    def comparisons(self) -> dict[Group, Comparison]:
        found = threaded(self._compare, self.graded_series if len(self.levels) > 1 else [])
        return {each.group: each for family in found for each in family}

    def _compare(self, groups: list[Group]) -> list[Comparison]:
        baseline = next((group for group in groups if self.level(group) == self.baseline), None)
        return compare_with_baseline(self.validation, groups, baseline, self.options.detect)

    @cached_property
    def grids(self) -> list[Grid]:
        alike = defaultdict(list)
        for group in self.sweep.graded:
            alike[group.key._replace(**{"model": "", self.along: ""})].append(group)  # type: ignore[arg-type]
        found = (variance_grid(self.validation, groups, self.along, self.along_name) for groups in alike.values())
        return [grid for grid in found if grid]

    @cached_property
    def models_by_condition(self) -> list[list[Group]]:
        """For each condition that several models share, their groups."""
        found = [models for models in split_into_series(self.sweep.graded, "model") if len(models) > 1]
        return sorted(found, key=lambda models: self.levels.index(self.level(models[0])))

    @cached_property
    def ranks(self) -> dict[Group, list[dict[str, int]]]:
        """Each group's ranking among the models of its condition, by column."""
        return {group: each for pairs in self.pairs for group, each in rankings(self.validation, pairs).items()}

    @cached_property
    def pairs(self) -> list[Pairs]:
        """For each of `models_by_condition`, every pair of its models."""
        return [compare_pairs(self.validation, models) for models in self.models_by_condition]

    @cached_property
    def flips(self) -> list[Flip]:
        found = [flip for pairs in self.pairs for flip in rank_flips(self.task, pairs)]
        if self.along == "model":
            return found
        found += [
            flip for groups in self.graded_series if len(groups) > 2 for flip in best_flips(self.validation, groups)
        ]
        return found + helps_flips(self.task, self.comparisons.values())

    @cached_property
    def regimes(self) -> dict[Group, dict[str, Regime]]:
        """By the first group of each series along shots, and then by column."""
        if self.along != "shots" or len(self.levels) < 2 or (0 in self.levels and self.baseline != 0):
            return {}
        return {groups[0]: self._regimes(groups) for groups in self.graded_series}

    def _regimes(self, groups: list[Group]) -> dict[str, Regime]:
        scores = zip(groups, comparable_scores(self.validation, groups), strict=True)
        curve = {group.key.shots: row for group, row in scores if group.key.shots is not None}
        tests = {group.key.shots: self.comparisons.get(group) for group in groups}
        return {
            name: classify_curve(
                {shots: row[column] for shots, row in curve.items()},
                {shots: test.conclusion(column) for shots in curve if (test := tests[shots])},
                self.options.thresholds,
                chance=1 / len(groups[0].outcomes[0].labels),
            )
            for column, name in enumerate(self.task.columns)
        }


def _is_level(text: str, level: str | int | None) -> bool:
    try:
        return text.casefold() == str(level).casefold() or float(text) == float(str(level))
    except ValueError:
        return False


def analyse(counts: Counts, options: AnalysisOptions) -> list[Analysis]:
    """An analysis of each task."""
    found, unvoted = [], arrange_tasks(counts)
    tasks = arrange_tasks(majorities(counts)) if options.vote and unvoted else unvoted
    # A sample of replies gives no estimate for their majorities.
    validations = validate(tasks, None if options.vote else options.annotations)
    for task, before_vote in zip(tasks, unvoted, strict=True):
        sources = ((model, file) for name, model, file in counts.sources if name == task.name)
        # Groups that are split by a column of the user's, or that hold majorities, are no longer the study's.
        experiment = None if options.own_column or options.vote else find_experiment(task, sources)
        found.append(Analysis(validations[task.name], options, experiment, before_vote, counts.kept))
    if not found:
        failed = sum(group.failed for group in counts.groups.values())
        raise ValueError(f"there are no replies to score: all {failed:,} requests failed" if failed else "no replies")
    _check_options(options, found)
    return found


def _check_options(options: AnalysisOptions, found: list[Analysis]) -> None:
    """Refuse an option that fits no task."""
    if not any(each.baseline in each.levels for each in found):
        values = ", ".join(map(repr, found[0].levels[:10]))
        raise ValueError(f"the baseline {options.baseline!r} is no value of {found[0].along_name}: it has {values}")
    labels = dict.fromkeys(label for each in found for label in each.task.labels)
    fallback = () if options.fallback is None else (options.fallback,)
    for role, given in ("fallback", fallback), ("win", options.win), ("tie", options.tie):
        if unknown := [label for label in given if label not in labels]:
            raise ValueError(f"the {role} {unknown[0]!r} is not among the labels: {quoted(labels)}")
    if options.ordered and all(each.scale is None for each in found):
        raise ValueError(
            "--ordered needs one label a reply, one gold label an item, and the same labels for every item"
        )
    if options.win and all(each.win_values is None for each in found):
        raise ValueError("--win needs one label a reply")
