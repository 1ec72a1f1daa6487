"""`score`: the scores of one list of predictions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from math import isnan
from typing import TYPE_CHECKING, Any

import numpy as np

from labelparse.analysis.counting.joint_counts import answer_name
from labelparse.analysis.group_scores import confusion, per_class
from labelparse.analysis.stats.intervals import bootstrap, rate
from labelparse.analysis.stats.ratings import numeric_scale, ratings
from labelparse.analysis.stats.sample import FloatArray, IntArray, Sample, indicator_matrix
from labelparse.parsing.result import BOTTOM, Reading
from labelparse.replies.values import as_text

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Score:
    """Scores with 95% intervals, whose ends are in the fields `..._low` and `..._high`.

    Attributes:
        n: The number of predictions.
        f1: Macro-F1 over the labels in gold. Its ends are NaN where the classes hold too few items.
        accuracy: The share that is right. With several labels a reply, it is exact match.
        pfr: The parse failure rate: the share with no label.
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
            value, low, high = (getattr(self, name + end) for end in ("", "_low", "_high"))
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
        ordered: The labels from lowest to highest, for the metrics of ratings. By default three or more numbers are
            a scale; True or False says whether numbers are.
    """
    _check_alignment(gold, predictions)
    gold, predictions = _listed(gold, "gold"), _listed(predictions, "predictions")
    multiple = bool(gold) and _is_set(gold[0])
    labels: dict[str, int] = {}
    sets: dict[frozenset[int], int] = {}
    number = partial(_numbered_sets, sets=sets) if multiple else _numbered
    truth = number(gold, "gold", labels)
    known = list(labels)
    said = number(predictions, "predictions", labels)
    item = np.arange(len(truth)) if items is None else _numbered(_listed(items, "items"), "items", {})
    for name, values in ("predictions", said), ("items", item):
        if len(values) != len(truth):
            raise ValueError(f"there are {len(truth):,} gold labels and {len(values):,} {name}")
    if not len(truth):
        raise ValueError("there is nothing to score: gold is empty")
    for name, values in ("gold", truth), ("items", item):
        if (values < 0).any():
            raise ValueError(f"{name} has no value at position {values.argmin()}")
    given = set(np.flatnonzero(np.bincount(said + 1)[1:]).tolist())
    if multiple:
        given = {label for each, at in sets.items() if at in given for label in each}
    _check_spelling(known, list(labels)[len(known) :], any(label < len(known) for label in given))

    names, scale = _scale(list(labels), ordered, multiple)
    # Numbered by name, so that the order of the rows does not move the intervals.
    position = {label: at for at, label in enumerate(names)}
    place, answers, classes, table = [position[label] for label in labels], names, max(len(names), 2), None
    if multiple:
        members = [sorted(place[label] for label in each) for each in sets]
        place = np.argsort(sorted(range(len(members)), key=members.__getitem__)).tolist()
        answers = [answer_name(tuple(names[at] for at in each)) for each in sorted(members)]
        table = indicator_matrix(sorted(members), classes)
    renumber, base = np.array([*place, -1]), len(answers) + 1
    joint, outcome = np.unique(renumber[truth] * base + renumber[said] + 1, return_inverse=True)
    sample = Sample(joint // base, joint[:, None] % base - 1, outcome, item, classes, table)

    found = bootstrap(sample) | {"pfr": rate(sample, sample.readings < 0)}
    wanted = ["f1", "accuracy", "pfr", *["micro_f1"] * multiple]
    if scale is not None:
        found |= ratings(sample, scale)
        wanted += "mean", "mae", "kappa", "spearman"
    fields = {end: float(values[0]) for name in wanted for end, values in found[name].named(name).items()}
    return Score(n=len(sample), labels=tuple(names), _sample=sample, _answers=tuple(answers), **fields)


def _scale(
    labels: list[str], ordered: Sequence[Any] | bool | None, multiple: bool
) -> tuple[list[str], FloatArray | None]:
    """The labels in order, and their values if they are a scale."""
    if ordered is False or (ordered is None and multiple):
        return sorted(labels), None
    if multiple:
        raise ValueError("ordered labels need one label for each reply, and gold holds lists")
    if ordered is None or ordered is True:
        numbers = numeric_scale(sorted(labels))
        if ordered and numbers is None:
            raise ValueError("the labels are not numbers, so give their order, as in ordered=['bad', 'fair', 'good']")
        return sorted(labels), numbers if ordered or len(labels) > 2 else None
    names = list(dict.fromkeys(map(_text, _listed(ordered, "ordered"))))
    if missing := [label for label in labels if label not in names]:
        raise ValueError(f"{missing[0]!r} is not among the ordered labels {names}")
    numbers = numeric_scale(names)
    return names, np.arange(1.0, len(names) + 1) if numbers is None else numbers


def _listed(values: Any, name: str) -> list[Any]:
    if isinstance(values, str | bytes | dict | set) or getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} must be a list or a column, not a {type(values).__name__}")
    convert = getattr(values, "to_pylist", None) or getattr(values, "tolist", None)
    return list(convert() if convert else values)


def _is_set(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset | np.ndarray) and not isinstance(value, Reading)


def _numbered(values: list[Any], name: str, numbers: dict[str, int]) -> IntArray:
    """Each value's number in `numbers`, which grows as needed, or -1 for a missing value."""
    try:
        texts = {value: _text(value) for value in dict.fromkeys(values)}
    except TypeError:
        texts = {}
    if values and (not texts or any(_is_set(getattr(value, "label", value)) for value in texts)):
        raise ValueError(f"{name} must hold one label for each reply; for several, make every gold value a list")
    for value, text in texts.items():
        # Spelled as the other side has it, if it has.
        if isinstance(value, Enum) and text not in numbers and value.name in numbers:
            texts[value] = value.name
        elif isinstance(value, bool | np.bool_):
            texts[value] = next((each for each in (str(int(value)), text.lower()) if each in numbers), text)
    codes = {value: numbers.setdefault(text, len(numbers)) if text else -1 for value, text in texts.items()}
    return np.fromiter(map(codes.__getitem__, values), int, len(values))


def _numbered_sets(values: list[Any], name: str, labels: dict[str, int], sets: dict[frozenset[int], int]) -> IntArray:
    """Each list's number in `sets`, or -1 for a missing one. `labels` and `sets` grow as needed."""
    values = [value.label if isinstance(value, Reading) else value for value in values]
    keys = [tuple(value) if _is_set(value) else None for value in values]
    if stray := [value for value, key in zip(values, keys, strict=True) if key is None and _text(value)]:
        raise ValueError(f"gold holds lists of labels, and {name} has {stray[0]!r}; give a list, or None for no label")
    distinct = [key for key in dict.fromkeys(keys) if key is not None]
    members = list(dict.fromkeys(label for key in distinct for label in key))
    if set(members) <= {0, 1} and any(len(set(key)) < len(key) for key in distinct):
        raise ValueError(f"{name} holds lists of 0 and 1; list the labels that apply instead")
    number = dict(zip(members, _numbered(members, name, labels).tolist(), strict=True))
    if -1 in number.values():
        raise ValueError(f"{name} has a missing value inside a list of labels")
    codes = {key: sets.setdefault(frozenset(map(number.__getitem__, key)), len(sets)) for key in distinct}
    return np.array([-1 if key is None else codes[key] for key in keys], int)


def _text(value: Any) -> str:
    value = value.label if isinstance(value, Reading) else value
    value = value.value if isinstance(value, Enum) else value
    if type(value).__name__ == "NAType" or value == BOTTOM:
        return ""
    value = value.item() if isinstance(value, np.generic) else value
    return str(value) if isinstance(value, bool) else as_text(value)


def _check_alignment(gold: Any, predictions: Any) -> None:
    ours, theirs = getattr(gold, "index", None), getattr(predictions, "index", None)
    if ours is None or theirs is None or callable(ours) or callable(theirs):
        return
    if not ours.equals(theirs) and len(ours) == len(theirs) and ours.isin(theirs).all():
        raise ValueError("gold and predictions have the same index in different orders; reindex one by the other")


def _check_spelling(gold: list[str], strays: list[str], any_known: bool) -> None:
    """Refuse predictions that would score 0 only because gold is written another way."""
    folded = {label.strip().casefold(): label for label in gold}
    for stray in strays:
        if (label := folded.get(stray.strip().casefold())) is not None:
            raise ValueError(f"gold has {label!r} where the predictions have {stray!r}; spell them alike")
    if gold and strays and not any_known and (len(gold) > 1 or gold[0].isdigit() != strays[0].isdigit()):
        raise ValueError(f"gold, such as {gold[0]!r}, and the predictions, such as {strays[0]!r}, share no label")
