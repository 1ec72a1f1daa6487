"""`score`: the scores of one list of predictions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np

from labelparse.analysis import score_inputs as inputs
from labelparse.analysis.counting.joint_counts import answer_name
from labelparse.analysis.stats.intervals import ENDS, bootstrap, rate
from labelparse.analysis.stats.metrics import confusion, per_class
from labelparse.analysis.stats.ratings import numeric_scale, rating_scale, ratings
from labelparse.analysis.stats.sample import FloatArray, IntArray, Sample, number_sets
from labelparse.parsing.result import BOTTOM

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Score:
    """Scores with 95% intervals, whose ends are in the fields `..._low` and `..._high`.

    Attributes:
        n: The number of predictions.
        f1: Macro-F1 over the labels in gold. Its interval is NaN where the classes hold too few items.
        accuracy: The share that is right. With several labels a reply, it is exact match.
        pfr: The parse failure rate: the share with no label.
        labels: The labels in gold and in the predictions.
        micro_f1: Micro-F1 with several labels a reply, and otherwise None.
        mean: The mean predicted rating. Like the next three, it needs ordered labels, and leaves out abstentions.
        mae: The mean absolute error.
        kappa: Quadratic weighted kappa.
        spearman: Spearman's rank correlation.
    """

    n: int
    f1: float
    f1_low: float
    f1_high: float
    accuracy: float
    accuracy_low: float
    accuracy_high: float
    pfr: float
    pfr_low: float
    pfr_high: float
    labels: tuple[str, ...]
    _sample: Sample = field(repr=False, compare=False)
    _answers: tuple[str, ...] = field(repr=False, compare=False)
    micro_f1: float | None = None
    micro_f1_low: float | None = None
    micro_f1_high: float | None = None
    mean: float | None = None
    mean_low: float | None = None
    mean_high: float | None = None
    mae: float | None = None
    mae_low: float | None = None
    mae_high: float | None = None
    kappa: float | None = None
    kappa_low: float | None = None
    kappa_high: float | None = None
    spearman: float | None = None
    spearman_low: float | None = None
    spearman_high: float | None = None

    @property
    def per_class(self) -> "pd.DataFrame":
        """Support, precision, recall and F1 of each label."""
        import pandas as pd

        columns = {name: values[0, : len(self.labels)] for name, values in per_class(self._sample.totals).items()}
        return pd.DataFrame(columns, index=pd.Index(self.labels, name="label"))

    @property
    def confusion(self) -> "pd.DataFrame":
        """Counts with a row for each gold label and a column for each prediction, no label last."""
        import pandas as pd

        _, gold, reading, count = confusion(self._sample, len(self._answers))
        matrix = np.zeros((len(self._answers), len(self._answers) + 1), int)
        matrix[gold, reading] = count
        return pd.DataFrame(matrix, index=pd.Index(self._answers, name="gold"), columns=[*self._answers, BOTTOM])

    def __str__(self) -> str:
        names = {"f1": "F1", "accuracy": "accuracy", "mae": "MAE", "kappa": "kappa", "spearman": "Spearman"}
        if self.micro_f1 is not None:
            names = {"micro_f1": "micro-F1", "f1": "macro-F1", "accuracy": "exact match"}
        parts = []
        for name, shown in names.items():
            value, low, high = (getattr(self, name + end) for end in ENDS)
            if value is not None and not isnan(value):
                ends = "no interval: too few items per class" if isnan(low) else f"{low:.3f}, {high:.3f}"
                parts.append(f"{shown} {value:.3f} [{ends}]")
        return f"{', '.join(parts)}, PFR {self.pfr:.1%} [{self.pfr_low:.1%}, {self.pfr_high:.1%}], n = {self.n:,}"


def score(
    gold: Iterable[Any],
    predictions: Iterable[Any],
    *,
    items: Iterable[Any] | None = None,
    ordered: Sequence[Any] | bool | None = None,
) -> Score:
    """Score `predictions` against `gold`, position by position.

    Labels are compared as text, and an Enum member by its value or name.

    Args:
        gold: A label for each reply or, where a reply may give several, a list, tuple or set of labels.
        predictions: The same, with None or NaN where the parser found no label.
        items: Each reply's item, where an item has several replies, so that its repeats are resampled together.
        ordered: The labels from lowest to highest, for the metrics of ratings. Labels that are three or more numbers
            are ratings by default; False says that they only name classes, and True makes ratings of two numbers.

    Returns:
        F1, accuracy and the parse failure rate with their intervals, per-class scores and the confusion matrix.

    Raises:
        ValueError: The two do not match in length or in how they spell the labels, or gold has a gap.

    Example:
        ```python
        result = score(["cat", "dog", "dog"], parser.parse_many(replies))
        print(result.f1, result.f1_low, result.f1_high)
        ```
    """
    inputs.check_alignment(gold, predictions, "predictions")
    inputs.check_alignment(gold, items, "items")
    gold, predictions = inputs.column_values(gold, "gold"), inputs.column_values(predictions, "predictions")
    item = np.arange(len(gold)) if items is None else _item_numbers(inputs.column_values(items, "items"))
    for name, values in ("predictions", predictions), ("items", item):
        if len(values) != len(gold):
            raise ValueError(f"there are {len(gold):,} gold labels and {len(values):,} {name}")
    if not gold:
        raise ValueError("there is nothing to score: gold is empty")
    if multiple := inputs.is_label_set(gold[0]):
        gold, predictions = inputs.as_tuples(gold, "gold"), inputs.as_tuples(predictions, "predictions")
    answers_of = inputs.several_answers if multiple else inputs.single_answers
    truth = answers_of(gold, "gold")
    said = answers_of(predictions, "predictions", set(inputs.labels_in(truth)))
    inputs.check_complete(gold, truth, "gold")
    inputs.check_spelling(inputs.labels_in(truth), inputs.labels_in(said))

    # Numbered in sorted order, so that the order of the rows does not move the intervals.
    labels, scale = _order_and_scale(sorted({*inputs.labels_in(truth), *inputs.labels_in(said)}), ordered, multiple)
    answers = [*truth.values(), *said.values()] if multiple else [(label,) for label in labels]
    numbers, sets = number_sets(answers, {label: number for number, label in enumerate(labels)})
    base = len(numbers) + 1
    joint = inputs.numbered(gold, truth, numbers) * base + inputs.numbered(predictions, said, numbers) + 1
    joint, outcome = np.unique(joint, return_inverse=True)
    sample = Sample(joint // base, joint[:, None] % base - 1, outcome, item, sets.shape[1], sets if multiple else None)

    found = bootstrap(sample) | {"pfr": rate(sample, sample.readings < 0)}
    wanted = ["f1", "accuracy", "pfr", "micro_f1"] if multiple else ["f1", "accuracy", "pfr"]
    if scale is not None:
        found |= ratings(sample, scale)
        wanted += "mean", "mae", "kappa", "spearman"
    fields = {column: float(each[0]) for name in wanted for column, each in found[name].as_columns(name).items()}
    return Score(
        n=len(sample), labels=tuple(labels), _sample=sample, _answers=tuple(map(answer_name, numbers)), **fields
    )


def _item_numbers(items: list[Any]) -> IntArray:
    ids = inputs.single_answers(items, "items")
    inputs.check_complete(items, ids, "items")
    return inputs.numbered(items, ids, {item: number for number, item in enumerate(ids.values())})


def _order_and_scale(
    labels: list[str], ordered: Sequence[Any] | bool | None, multiple: bool
) -> tuple[list[str], FloatArray | None]:
    """The labels in order, and their values if they are a scale."""
    if ordered is False or (ordered is None and multiple):
        return labels, None
    if multiple:
        raise ValueError("ordered labels need one label for each reply, and gold holds lists")
    if ordered is None or ordered is True:
        if ordered and numeric_scale(labels) is None:
            raise ValueError("the labels are not numbers, so give their order, as in ordered=['bad', 'fair', 'good']")
        return labels, rating_scale(labels, ordered)
    names = list(dict.fromkeys(map(inputs.answer_text, inputs.column_values(ordered, "ordered"))))
    if missing := [label for label in labels if label not in names]:
        raise ValueError(f"{missing[0]!r} is not among the ordered labels {names}")
    return names, rating_scale(names, ordered=True)
