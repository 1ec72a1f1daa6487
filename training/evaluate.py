"""Scoring a model through the parser's own steps, and the tables that a run prints."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelparse.parsing.labels import LabelSet
from labelparse.parsing.normalize import fold
from labelparse.parsing.parser import MIN_CONFIDENCE
from labelparse.parsing.result import LayerResult
from labelparse.parsing.verdict import reader
from labelparse.parsing.verdict.ensemble import Ensemble
from training.rows import Row


class Prediction(NamedTuple):
    row: Row
    label: str | list[str] | None
    reason: str | None
    confidence: float

    @property
    def is_right(self) -> bool:
        if isinstance(self.label, list) and isinstance(self.row.reading, list):
            return set(self.label) == set(self.row.reading)
        return self.label == self.row.reading or (self.label is None and self.row.implied)

    @property
    def is_wrong(self) -> bool:
        """Whether it gives a label that the reply does not."""
        return self.label is not None and not self.is_right


def predict(rows: Sequence[Row], model: Ensemble, min_confidence: float = MIN_CONFIDENCE) -> list[Prediction]:
    steps = [reader.prepare(fold(row.output), LabelSet(row.labels), None, row.multiple) for row in rows]
    passages = [step for step in steps if isinstance(step, reader.Passage)]
    scored = iter(reader.read(passages, [min_confidence] * len(passages), model, explain=False))
    predictions = []
    for row, step in zip(rows, steps, strict=True):
        result, names = step if isinstance(step, LayerResult) else next(scored), list(row.labels)
        found = result.label
        label = [names[each] for each in found] if isinstance(found, tuple) else None if found is None else names[found]
        predictions.append(Prediction(row, label, result.reason, result.confidence or 0.0))
    return predictions


def calibration_error(predictions: Sequence[Prediction], bins: int = 10) -> float:
    """The expected calibration error, over bins of equal width."""
    gaps: dict[int, float] = defaultdict(float)
    for each in predictions:
        gaps[min(int(each.confidence * bins), bins - 1)] += each.confidence - each.is_right
    return sum(map(abs, gaps.values())) / len(predictions)


def errors_among_least_sure(predictions: Sequence[Prediction], share: float = 0.05) -> float:
    errors = [not each.is_right for each in sorted(predictions, key=lambda each: each.confidence)]
    return sum(errors[: round(share * len(errors))]) / max(sum(errors), 1)


def report(predictions: Sequence[Prediction]) -> str:
    """A table by how the rows were drawn, and the sources that score lowest."""
    by_draw, by_source = defaultdict(list), defaultdict(list)
    for each in predictions:
        by_draw["several labels" if each.row.multiple else each.row.draw or "other"].append(each)
        if each.row.draw == "uniform":
            by_source[each.row.source].append(each.is_right)
    lines = [
        "| Rows | n | Right % | Wrong label % | Calibration error % | Errors in the least sure 5% |",
        "| --- " * 6 + "|",
    ]
    for draw, group in sorted(by_draw.items(), reverse=True):
        right, wrong = np.mean([(each.is_right, each.is_wrong) for each in group], 0)
        figures = f"{100 * right:.2f} | {100 * wrong:.2f} | {100 * calibration_error(group):.2f}"
        lines.append(f"| {draw} | {len(group):,} | {figures} | {errors_among_least_sure(group):.0%} |")
    if lowest := sorted((float(np.mean(rights)), source) for source, rights in by_source.items())[:8]:
        lines.append("\nLowest sources, on uniform rows: " + ", ".join(f"{name} {share:.0%}" for share, name in lowest))
    with_reason = [each for each in predictions if each.row.why and each.label is None and not each.row.multiple]
    if agreed := [each.row.why == ("no-answer" if each.reason == "truncated" else each.reason) for each in with_reason]:
        lines.append(f"Where both give no label, the reason agrees on {np.mean(agreed):.0%} of {len(agreed):,} rows.")
    return "\n".join(lines)


def threshold_report(predictions: Sequence[Prediction]) -> str:
    """From predictions at a `min_confidence` of 0: the uniform rows' scores at each threshold, and the others' cost.

    The cost counts a wrong label as three missed ones.
    """
    lines = ["| min_confidence | Uniform: right % | Wrong label % | Other rows: cost |", "| --- " * 4 + "|"]
    for threshold in np.arange(50, 100, 5) / 100:
        kept = [each if each.confidence >= threshold else each._replace(label=None) for each in predictions]
        uniform = [(each.is_right, each.is_wrong) for each in kept if each.row.draw == "uniform"]
        right, wrong = 100 * np.mean(uniform, 0) if uniform else (np.nan, np.nan)
        cost = sum(3 if each.is_wrong else not each.is_right for each in kept if each.row.draw != "uniform")
        lines.append(f"| {threshold:.2f} | {right:.2f} | {wrong:.2f} | {cost:,} |")
    return "\n".join(lines)
