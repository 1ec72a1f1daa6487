"""A task's scores, biases and comparisons by the annotations, allowing for the replies left unread."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from scipy.special import ndtr

from labelparse.analysis.counting.joint_counts import REFERENCE
from labelparse.analysis.groups import Group, Task
from labelparse.analysis.stats.intervals import ALPHA, SEED, Estimate, Z
from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray
from labelparse.analysis.validation.correction import DRAWS, AnnotatedSample, Correction, Unread
from labelparse.analysis.validation.evidence import RunKey, checksums
from labelparse.replies.annotation import Annotations

Basis = Literal["none", "own rows", "sample", "all"]
"""What is annotated: nothing, some replies that are no known sample, a probability sample, or every reply."""

_NORMAL = np.random.default_rng(SEED).standard_normal(DRAWS)


@dataclass(eq=False)
class Validation:
    """What the annotations say of one task. Unread replies outside the sample's reach may hold any answer."""

    task: Task
    annotations: Annotations | None
    sampled: Mapping[RunKey, tuple[AnnotatedSample, int]]
    """For each group that a sample was drawn from, the largest such sample and the group's number of replies."""
    _corrections: dict[tuple[Group, str], Correction] = field(default_factory=dict)

    def is_sampled(self, group: Group) -> bool:
        """Whether the sample was drawn from a group's replies, as they are now."""
        return group.key[:4] in self.sampled

    def basis_of(self, groups: Sequence[Group]) -> Basis:
        read = sum(group.annotated for group in groups)
        if read == sum(len(group.sample) for group in groups):
            return "all"
        if not read:
            return "none"
        return "sample" if any(map(self.is_sampled, groups)) else "own rows"

    @cached_property
    def basis(self) -> Basis:
        return self.basis_of(self.task.groups)

    @property
    def measures_bias(self) -> bool:
        """Whether a difference from the reference is a bias, and no mere difference from the default parser."""
        return self.basis in ("sample", "all")

    @property
    def corrects(self) -> bool:
        return self.basis in ("sample", "own rows")

    @property
    def has_sheet(self) -> bool:
        """Whether some sample was annotated, of this task's replies or of others."""
        return bool(self.annotations and self.annotations.draws.keys() & self.annotations.filled.keys())

    def samples(self, groups: Iterable[Group]) -> list[AnnotatedSample]:
        return list(dict.fromkeys(self.sampled[group.key[:4]][0] for group in groups if self.is_sampled(group)))

    def rows(self, groups: Iterable[Group]) -> dict[str, bool]:
        """The sampled rows among some groups' replies, and whether each has an annotation."""
        return {
            key: outcome.is_annotated
            for group in groups
            for sample in self.samples([group])
            for key, outcome in group.counts.evidence.listed
            if key in sample.place
        }

    def _unread(self, groups: Sequence[Group]) -> Unread:
        samples, rows, chances, start = self.samples(groups), [], [], 0
        for group in groups:
            if self.is_sampled(group):
                sample, size = self.sampled[group.key[:4]]
                chances.append(sample.least_chance(size))
                first = sum(len(earlier.place) for earlier in samples[: samples.index(sample)])
                number = {outcome: start + place for place, outcome in enumerate(group.outcomes)}
                rows += [
                    (number[outcome], first + sample.place[key], copies)
                    for (key, outcome), copies in group.counts.evidence.listed.items()
                    if key in sample.place
                ]
            start += len(group.outcomes)
        outcome, place, copies = np.array(sorted(rows), int).reshape(-1, 3).T
        return Unread(
            samples,
            counts=np.concatenate([group.sample.counts for group in groups]),
            is_read=np.array([each.is_annotated for group in groups for each in group.outcomes]),
            is_covered=np.repeat(list(map(self.is_sampled, groups)), [len(group.outcomes) for group in groups]),
            row_outcome=outcome,
            row_place=place,
            row_copies=copies,
            least_chance=min(chances, default=0.0),
            seed=zlib.crc32(ascii(groups[0].key).encode()),
        )

    def correction(self, group: Group, metric: str) -> Correction:
        """What annotating the rest of a group would add to its `accuracy`, `f1` or `micro_f1` by the reference."""
        if (group, metric) not in self._corrections:
            sample, default, unread = group.sample, group.columns.index("default"), self._unread([group])
            answers = sample.gold, sample.readings[:, default], sample.readings[:, 0]
            if metric == "f1":
                found = unread.macro_f1(*answers, sample.classes)
            elif metric == "micro_f1" and sample.sets is not None:
                found = unread.micro_f1(sample.sets, *answers)
            else:
                found = unread.share(sample.right[:, default], sample.right[:, 0], sample.gold >= 0)
            self._corrections[group, metric] = found
        return self._corrections[group, metric]

    def shift(self, group: Group) -> float:
        """What to add to a group's leading score by the reference."""
        return (
            self.correction(group, self.task.primary_metric).value
            if self.corrects and len(group.sample.graded)
            else 0.0
        )

    def correct_scores(self, group: Group, rows: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        """A group's rows of scores, by parser, with every statistic that rests on the reference corrected."""
        basis = self.basis_of([group])
        rows = {name: row | {"reference_basis": basis} for name, row in rows.items()}
        if not self.corrects or basis == "all":
            return rows
        reference, items = rows[REFERENCE], len(group.sample.graded.items)
        if self.task.multiple:  # Macro-F1 of several labels is not corrected, so its interval would claim too much.
            reference |= {"f1_low": np.nan, "f1_high": np.nan}
        for metric in "accuracy", "micro_f1" if self.task.multiple else "f1":
            if np.isnan(reference[metric]):
                continue
            correction = self.correction(group, metric)
            reference |= _corrected(reference, metric, correction, items, least=0)
            biases = ["accuracy_bias"] * (metric == "accuracy") + ["bias"] * (metric == self.task.metric)
            for name, row in rows.items():
                row[f"reference_{metric}"] = reference[metric]
                for bias in biases if name != REFERENCE else ():
                    row |= _corrected(row, bias, -correction, items, least=-1)

        unread, answers = self._unread([group]), _answers([group], group.columns)
        actual, predicted, every = answers[REFERENCE], answers["default"], np.ones(len(group.outcomes), bool)
        failures = unread.share(predicted < 0, actual < 0, every)
        reference |= _corrected(reference, "pfr", failures, len(group.sample.items), least=0)
        for name in group.columns[1:] if unread.has_enough_rows else ():
            for statistic, counted in ("disagreement", every), ("misread", answers[name] >= 0):
                differs = (counted & (answers[name] != each) for each in (predicted, actual))
                rows[name][statistic] += unread.share(next(differs), next(differs), every).value
        return rows

    def correct_shares(self, group: Group, found: dict[str, FloatArray]) -> dict[str, FloatArray]:
        """A group's distribution of labels, by column and label, with the reference's shares corrected."""
        if not self.corrects or self.basis_of([group]) == "all":
            return found
        unread, answers, sets = self._unread([group]), _answers([group], (REFERENCE, "default")), group.sample.sets
        every, labels = np.ones(len(group.outcomes), bool), len(self.task.labels)

        def gives(said: IntArray, label: int) -> BoolArray:
            if sets is None or label == labels:
                return np.asarray(said == (-1 if label == labels else label))
            return np.asarray(sets[said][:, [label]].toarray()[:, 0] > 0)

        for label in np.flatnonzero(found["count"].any(axis=0)).tolist():
            correction = unread.share(gives(answers["default"], label), gives(answers[REFERENCE], label), every)
            row = {name: values[0, label] for name, values in found.items()}
            for name, value in _corrected(row, "share", correction, len(group.sample.items), least=0).items():
                found[name][0, label] = value
        found["share_labelled"][0, :-1] = found["share"][0, :-1] / (1 - found["share"][0, -1] or np.nan)
        return found | {"shift": found["share"] - found["share"][0]}

    def correct_mean(self, group: Group, scale: FloatArray, found: dict[str, Estimate]) -> dict[str, Estimate]:
        """A group's ratings, by column, with the reference's `mean` and each parser's `shift` from it corrected."""
        if not self.corrects or self.basis_of([group]) == "all":
            return found
        answers, span = _answers([group], (REFERENCE, "default")), float(np.ptp(scale))
        correction = self._unread([group]).mean(scale, answers["default"], answers[REFERENCE])
        items = len(group.sample.items) / max(span, 1e-9) ** 2  # An error moves a rating by the whole span at most.
        for column in range(len(group.columns)):
            name, change, limits = ("shift", -correction, (-span, span)) if column else ("mean", correction, scale)
            row = {key: values[column] for key, values in found[name].named(name).items()}
            corrected = _corrected(row, name, change, items, min(limits), max(limits))
            for values, value in zip(found[name], corrected.values(), strict=True):
                values[column] = value
        return found

    def compare(
        self, first: Group, second: Group, difference: float, p: float, variance: float, items: int
    ) -> tuple[float, float]:
        """A difference of two groups by the reference, and its p-value, once the unread replies are allowed for.

        `variance` is the difference's, from the sampling of the `items` that it was measured on.
        """
        if not self.corrects or self.basis_of([first, second]) == "all" or np.isnan(difference):
            return difference, p
        ours, theirs = (self.correction(group, self.task.primary_metric) for group in (first, second))
        corrected = difference + ours.value - theirs.value
        if np.isnan(p):
            return corrected, p
        # Draws of the gap, at the end that is nearer to 0. A group's errors may all lie among the items compared.
        ahead, behind = (ours, theirs) if corrected > 0 else (theirs, ours)
        stretch = max(1.0, *(len(group.sample.graded.items) / items for group in (first, second)))
        spread = np.sqrt(variance + (_item_variance(ours) + _item_variance(theirs)) / items)
        unread = stretch * (ahead.low - ahead.value - behind.high + behind.value)
        found = _two_sided(abs(corrected) + unread, spread)
        return corrected, found if abs(corrected) > abs(difference) + 1e-12 else max(found, p)

    def corrected(self, group: Group, scores: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        """A group's leading score by the annotations, given its rows from `correct_scores`."""
        lead, correction = self.task.primary_metric, self.correction(group, self.task.primary_metric)
        score = scores[REFERENCE][lead]
        start = score - correction.value
        low, high = np.clip(np.add(start, correction.ends), 0, 1).tolist()
        return {
            "metric": lead,
            "basis": self.basis_of([group]),
            "annotated": sum(self.rows([group]).values()),
            "default": scores["default"][lead],
            **{f"score{end}": scores[REFERENCE][lead + end] for end in ("", "_low", "_high")},
            "unread_low": low,
            "unread_high": high,
            "more_to_halve": self._unread([group]).rows_to_halve(correction) if high > low + 1e-6 else np.nan,
        }

    @cached_property
    def agreement(self) -> dict[str, dict[str, Any]]:
        """By parser, over all the task's replies: its agreement with the annotations, and its bias in accuracy."""
        if self.basis == "none":
            return {}
        groups = self.task.groups
        unread, answers = self._unread(groups), _answers(groups, self.task.columns)
        right = {name: _right(groups, name) for name in self.task.columns}
        counts, graded = unread.counts, np.concatenate([group.sample.gold >= 0 for group in groups])
        accuracy = unread.share(right["default"], right[REFERENCE], graded)
        found = {}
        for name in self.task.columns[1:]:
            agrees = answers[name] == answers[REFERENCE]
            correction = unread.share(answers[name] == answers["default"], agrees, np.ones_like(agrees))
            bias = counts @ (right[name].astype(int) - right[REFERENCE]) / (counts @ graded or np.nan)
            values = _with_ends("agreement", counts @ agrees / counts.sum(), correction, least=0)
            values |= _with_ends("accuracy_bias", bias, -accuracy, least=-1)
            if self.basis != "all" and not (
                unread.has_enough_rows and (unread.is_covered | unread.is_read).all()
            ):  # Only the bounds are known.
                values |= {"agreement": np.nan, "accuracy_bias": np.nan}
            found[name] = {
                "basis": self.basis,
                "n": int(counts.sum()),
                "annotated": int(counts @ unread.is_read),
                "agreed": int(counts @ (unread.is_read & agrees)),
                **values,
                "more_to_halve": unread.rows_to_halve(correction) if self.basis == "sample" else np.nan,
            }
        return found


def validate(tasks: Iterable[Task], annotations: Annotations | None) -> dict[str, Validation]:
    """Each task's validation, by its name."""
    samples = [AnnotatedSample(draws, annotations.filled) for draws in annotations.samples] if annotations else []
    tasks = list(tasks)
    id_sums: Counter[RunKey] = Counter()
    sizes: Counter[RunKey] = Counter()
    for group in (group for task in tasks for group in task.groups):
        id_sums[group.key[:4]] += group.counts.evidence.id_sum
        sizes[group.key[:4]] += len(group.sample)
    sampled = {}
    for key, found in checksums(id_sums).items():
        if drawn := [sample for sample in samples if not sample.checksums.isdisjoint(found)]:
            sampled[key] = max(drawn, key=lambda sample: sample.least_chance(sizes[key])), sizes[key]
    return {task.name: Validation(task, annotations, sampled) for task in tasks}


def _answers(groups: Sequence[Group], columns: Iterable[str]) -> dict[str, IntArray]:
    """Each column's answers by outcome, with -1 for no label, whatever its reason."""
    return {
        name: np.concatenate([group.sample.readings[:, group.columns.index(name)] for group in groups]).clip(-1)
        for name in columns
    }


def _right(groups: Sequence[Group], column: str) -> BoolArray:
    return np.concatenate([group.sample.right[:, group.columns.index(column)] for group in groups])


def _with_ends(statistic: str, value: float, correction: Correction, least: int) -> dict[str, float]:
    found = np.clip(np.add(value, [correction.value, *correction.ends]), least, 1).round(8).tolist()
    return dict(zip((statistic, f"{statistic}_low", f"{statistic}_high"), found, strict=True))


def _item_variance(correction: Correction) -> float:
    """The variance between items that the errors add, and that resampling the parser's answers cannot show."""
    return max(correction.changed * (1 - correction.changed), 0.0)


def _corrected(
    row: Mapping[str, Any], statistic: str, correction: Correction, items: float, least: float, most: float = 1
) -> dict[str, float]:
    """A statistic with an interval for both the sampling of items, which `row` has, and the unread replies."""
    value = row[statistic]
    below, above = (
        np.sqrt(((row[f"{statistic}_{end}"] - value) / Z) ** 2 + _item_variance(correction) / items)
        for end in ("low", "high")
    )
    low, high = correction.ends
    both = correction._replace(low=correction.low + below * _NORMAL, high=correction.high + above * _NORMAL).ends
    found = value + np.array([correction.value, np.minimum(both[0], low), np.maximum(both[1], high)])
    return dict(
        zip((statistic, f"{statistic}_low", f"{statistic}_high"), np.clip(found, least, most).tolist(), strict=True)
    )


def _two_sided(gap: FloatArray, spread: float) -> float:
    """The p-value of a positive gap, from its draws and a normal error.

    Beyond the reach of the draws the tail is taken to fall exponentially, which is no faster than it does.
    """
    far, near = np.quantile(gap + spread * _NORMAL, [ALPHA / 10, ALPHA])
    if far > 0:
        return float(ALPHA / 5 * 10 ** (-far / max(near - far, 1e-3)))
    return min(1.0, 2 * float(ndtr(-gap / max(spread, 1e-9)).mean()))
