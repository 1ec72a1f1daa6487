"""A task's scores, biases and tests by the annotations, allowing for the replies that have none."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np

from labelparse.analysis.counting.joint_counts import REFERENCE, GroupKey
from labelparse.analysis.groups import Group, Task
from labelparse.analysis.stats.intervals import ENDS, Estimate
from labelparse.analysis.stats.ratings import label_indicators
from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray
from labelparse.analysis.validation.correction import Correction, PartlyAnnotated, corrected_p
from labelparse.analysis.validation.f1_correction import correct_macro_f1, correct_micro_f1
from labelparse.analysis.validation.filled_sample import FilledSample, checksums
from labelparse.replies.annotation import Annotations

Basis = Literal["none", "own rows", "sample", "all"]
"""What is annotated: nothing, some replies that are no known sample, a probability sample, or every reply."""


@dataclass(eq=False)
class Validation:
    """What the annotations say of one task. Replies that no sample represents may hold any answer."""

    task: Task
    annotations: Annotations | None
    sampled: Mapping[Group, tuple[FilledSample, float]]
    """For each group that a sample was drawn from, the largest such sample and the least chance that it gave."""
    _corrections: dict[tuple[Group, str], Correction] = field(default_factory=dict)

    def is_sampled(self, group: Group) -> bool:
        """Whether the sample was drawn from a group's replies, as they are now."""
        return group in self.sampled

    def basis_of(self, groups: Sequence[Group]) -> Basis:
        annotated = sum(group.annotated for group in groups)
        if annotated == sum(len(group.sample) for group in groups):
            return "all"
        if not annotated:
            return "none"
        return "sample" if any(map(self.is_sampled, groups)) else "own rows"

    @cached_property
    def basis(self) -> Basis:
        return self.basis_of(self.task.groups)

    @property
    def measures_bias(self) -> bool:
        """Whether a difference from the reference is a bias, and no mere difference from the default parser."""
        return self.basis in ("sample", "all")

    def corrects(self, *groups: Group) -> bool:
        """Whether the task has annotations, and these groups have replies without one."""
        return self.basis != "none" and self.basis_of(groups) != "all"

    @property
    def has_sheet(self) -> bool:
        """Whether some sample was annotated, of this task's replies or of others."""
        return bool(self.annotations and self.annotations.draws.keys() & self.annotations.filled.keys())

    def samples(self, groups: Iterable[Group]) -> list[FilledSample]:
        return list(dict.fromkeys(self.sampled[group][0] for group in groups if self.is_sampled(group)))

    def rows(self, groups: Iterable[Group]) -> dict[str, bool]:
        """The sampled rows among some groups' replies, and whether each has an annotation."""
        return {
            key: outcome.is_annotated
            for group in filter(self.is_sampled, groups)
            for key, outcome in group.counts.in_sheet
            if key in self.sampled[group][0].place
        }

    def _replies(self, *groups: Group) -> PartlyAnnotated:
        """The replies of some groups, whose outcomes follow one another."""
        samples, rows, start = self.samples(groups), [], 0
        for group in groups:
            for sample in self.samples([group]):
                first = sum(len(earlier.place) for earlier in samples[: samples.index(sample)])
                number = {outcome: start + place for place, outcome in enumerate(group.outcomes)}
                rows += [
                    (number[outcome], first + sample.place[key], copies)
                    for (key, outcome), copies in group.counts.in_sheet.items()
                    if key in sample.place
                ]
            start += len(group.outcomes)
        outcome, place, copies = np.array(sorted(rows), int).reshape(-1, 3).T
        return PartlyAnnotated(
            samples,
            counts=np.concatenate([group.sample.counts for group in groups]),
            is_annotated=np.array([each.is_annotated for group in groups for each in group.outcomes]),
            is_covered=np.array([self.is_sampled(group) for group in groups for _ in group.outcomes]),
            row_outcome=outcome,
            row_place=place,
            row_copies=copies,
            least_chance=min((self.sampled[group][1] for group in groups if self.is_sampled(group)), default=0.0),
            seed=zlib.crc32(ascii(tuple(groups[0].key)).encode()),
        )

    def correction(self, group: Group, metric: str) -> Correction:
        """What annotating the rest of a group would add to its `accuracy`, `f1` or `micro_f1` by the reference."""
        if (group, metric) not in self._corrections:
            sample, default, replies = group.sample, group.columns.index("default"), self._replies(group)
            answers = sample.gold, sample.answers[:, default], sample.answers[:, 0]
            if metric == "f1":
                found = correct_macro_f1(replies, *answers, sample.classes)
            elif metric == "micro_f1" and sample.sets is not None:
                found = correct_micro_f1(replies, *answers, sample.sets)
            else:
                found = replies.share(sample.right[:, default], sample.right[:, 0], sample.gold >= 0)
            self._corrections[group, metric] = found
        return self._corrections[group, metric]

    def shift(self, group: Group) -> float:
        """What to add to a group's primary metric by the reference."""
        return self.correction(group, self.task.primary_metric).value if self.corrects(group) else 0.0

    def correct_scores(self, group: Group, found: dict[str, Estimate]) -> dict[str, Estimate]:
        """A group's scores and `pfr`, with the reference's and each parser's bias from them corrected."""
        if not self.corrects(group):
            return found
        sample, found = group.sample, dict(found)
        if self.task.multiple:  # Macro-F1 of several labels is not corrected, so its interval would claim too much.
            value, low, high = found["f1"]
            found["f1"] = Estimate(value, np.append(np.nan, low[1:]), np.append(np.nan, high[1:]))
        for metric in "accuracy", "micro_f1" if self.task.multiple else "f1":
            if not np.isnan(found[metric].value[0]):
                correction, items = self.correction(group, metric), sample.graded.effective_items
                found[metric] = _correct_reference(found[metric], correction, items)
                found[f"{metric}_bias"] = _correct_biases(found[f"{metric}_bias"], correction, items)
        failed = sample.readings < 0
        correction = self._replies(group).share(failed[:, group.columns.index("default")], failed[:, 0])
        return found | {"pfr": _correct_reference(found["pfr"], correction, sample.effective_items)}

    def disagreement(self, group: Group, among: BoolArray) -> FloatArray:
        """By column, the share of replies that differ from the reference, counting only the outcomes `among`."""
        answers = group.sample.answers
        predicted, actual = (among & (answers != answers[:, [at]]) for at in (group.columns.index("default"), 0))
        found = group.sample.share(actual)
        if self.corrects(group) and (replies := self._replies(group)).has_enough_rows:
            found[1:] += [replies.share(predicted[:, at], actual[:, at]).value for at in range(1, len(found))]
        return found

    def correct_shares(self, group: Group, shares: Estimate, labels: IntArray) -> Estimate:
        """A group's `label_shares`, with the reference's corrected for some labels."""
        if not self.corrects(group):
            return shares
        columns, replies, table = (group.columns.index("default"), 0), self._replies(group), np.array(shares)
        indicators = [label_indicators(group.sample, column, len(self.task.labels)).tocsc() for column in columns]
        for label in labels.tolist():
            predicted, actual = (each[:, [label]].toarray()[:, 0] > 0 for each in indicators)
            correction = replies.share(predicted, actual)
            table[:, 0, label] = correction.apply(table[:, 0, label], group.sample.effective_items).clip(0, 1)
        return Estimate(*table)

    def correct_ratings(self, group: Group, scale: FloatArray, found: dict[str, Estimate]) -> dict[str, Estimate]:
        """A group's `ratings`, with the reference's `mean` and each parser's `shift` from it corrected."""
        if not self.corrects(group):
            return found
        answers, span = group.sample.answers, float(np.ptp(scale))
        correction = self._replies(group).mean(scale, answers[:, group.columns.index("default")], answers[:, 0])
        # An error moves a rating by the whole span at most.
        items = group.sample.effective_items / max(span, 1e-9) ** 2
        return found | {
            "mean": _correct_reference(found["mean"], correction, items, scale.min(), scale.max()),
            "shift": _correct_biases(found["shift"], correction, items, span),
        }

    def correct_test(
        self, first: Group, second: Group, difference: float, p: float, variance: float, items: int
    ) -> tuple[float, float]:
        """A difference of two groups by the reference and its p-value, corrected. See `corrected_p`."""
        if not self.corrects(first, second) or np.isnan(difference):
            return difference, p
        ours, theirs = (self.correction(group, self.task.primary_metric) for group in (first, second))
        gap = difference + ours.value - theirs.value
        if np.isnan(p):
            return gap, p
        ahead, behind = (ours, theirs) if gap > 0 else (theirs, ours)
        stretch = max(1.0, *(len(group.sample.graded.items) / items for group in (first, second)))
        found = corrected_p(ahead, behind, abs(gap), variance, items, stretch)
        return gap, found if abs(gap) > abs(difference) + 1e-12 else max(found, p)

    def corrected(self, group: Group, scores: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        """A group's row of the table `corrected`, given its rows of `scores`."""
        metric = self.task.primary_metric
        correction = self.correction(group, metric)
        low, high = np.add(scores[REFERENCE][metric] - correction.value, correction.ends).clip(0, 1).tolist()
        return {
            "metric": metric,
            "basis": self.basis_of([group]),
            "annotated": sum(self.rows([group]).values()),
            "default": scores["default"][metric],
            **{f"score{end}": scores[REFERENCE][metric + end] for end in ENDS},
            "unread_low": low,
            "unread_high": high,
            "more_to_halve": self._replies(group).rows_to_halve(correction) if high > low + 1e-6 else np.nan,
        }

    @cached_property
    def agreement(self) -> dict[str, dict[str, Any]]:
        """By parser, over all the task's replies: its agreement with the annotations, and its bias in accuracy."""
        if self.basis == "none":
            return {}
        columns, samples = self.task.columns, [group.sample for group in self.task.groups]
        replies, default = self._replies(*self.task.groups), columns.index("default")
        answers = np.concatenate([sample.answers[:, : len(columns)] for sample in samples]).T
        right = np.concatenate([sample.right[:, : len(columns)] for sample in samples]).T
        counts, graded = replies.counts, np.concatenate([sample.gold >= 0 for sample in samples])
        accuracy = replies.share(right[default], right[0], graded)
        is_estimable = replies.has_enough_rows and (replies.is_covered | replies.is_annotated).all()
        found = {}
        for column, parser in enumerate(columns[1:], 1):
            agrees = answers[column] == answers[0]
            correction = replies.share(answers[column] == answers[default], agrees)
            bias = counts @ (right[column].astype(int) - right[0]) / (counts @ graded or np.nan)
            found[parser] = {
                "basis": self.basis,
                "n": int(counts.sum()),
                "annotated": int(counts @ replies.is_annotated),
                "agreed": int(counts @ (replies.is_annotated & agrees)),
                **_with_ends("agreement", counts @ agrees / counts.sum(), correction, least=0),
                **_with_ends("accuracy_bias", bias, -accuracy, least=-1),
                "more_to_halve": replies.rows_to_halve(correction) if self.basis == "sample" else np.nan,
            }
            if self.basis != "all" and not is_estimable:  # Only the bounds are known.
                found[parser] |= {"agreement": np.nan, "accuracy_bias": np.nan}
        return found


def validate(tasks: Sequence[Task], annotations: Annotations | None) -> dict[str, Validation]:
    """Each task's validation, by its name. A sheet knows nothing of `--by`, so the groups that it splits are joined."""
    samples = [FilledSample(draws, annotations.filled) for draws in annotations.samples] if annotations else []
    keys = {group: group.key._replace(by="") for task in tasks for group in task.groups}
    id_sums: Counter[GroupKey] = Counter()
    sizes: Counter[GroupKey] = Counter()
    for group, key in keys.items():
        id_sums[key] += group.counts.id_sum
        sizes[key] += len(group.sample)
    sums, sampled = checksums(id_sums), {}
    for group, key in keys.items():
        if drawn := [(each, each.least_chance(sizes[key])) for each in samples if each.checksums & {*sums[key]}]:
            sampled[group] = max(drawn, key=lambda each: each[1])
    return {task.name: Validation(task, annotations, sampled) for task in tasks}


def _correct_reference(
    estimate: Estimate, correction: Correction, items: float, least: float = 0, most: float = 1
) -> Estimate:
    table = np.array(estimate)
    table[:, 0] = correction.apply(table[:, 0], items).clip(least, most)
    return Estimate(*table)


def _correct_biases(estimate: Estimate, correction: Correction, items: float, most: float = 1) -> Estimate:
    """Each parser's difference from the reference falls by what the reference gains."""
    table = np.array(estimate)
    for column in range(1, table.shape[1]):
        table[:, column] = (-correction).apply(table[:, column], items).clip(-most, most)
    return Estimate(*table)


def _with_ends(statistic: str, value: float, correction: Correction, least: int) -> dict[str, float]:
    found = np.clip(np.add(value, [correction.value, *correction.ends]), least, 1).round(8).tolist()
    return dict(zip((statistic + end for end in ENDS), found, strict=True))
