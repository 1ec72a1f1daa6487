"""The arguments of `score`, in whatever containers and types they come, as labels."""

from collections.abc import Collection, Mapping
from enum import Enum
from typing import Any, NamedTuple

import numpy as np

from labelparse.analysis.stats.sample import IntArray
from labelparse.parsing.result import BOTTOM, Reading
from labelparse.replies.values import as_text


class EncodedAnswers(NamedTuple):
    """Gold or predictions."""

    distinct: list[tuple[str, ...] | None]
    """Each answer's labels, or None for no label."""
    codes: IntArray
    """Each reply's place in `distinct`."""

    @property
    def labels(self) -> list[str]:
        return list(dict.fromkeys(label for answer in self.distinct for label in answer or ()))

    def numbered(self, numbers: Mapping[Any, int]) -> IntArray:
        """The number of each reply's answer, or -1 for no label."""
        return np.array([-1 if answer is None else numbers[answer] for answer in self.distinct], int)[self.codes]

    def check_complete(self, name: str) -> None:
        if None in self.distinct:
            raise ValueError(f"{name} has no value at position {(self.codes == self.distinct.index(None)).argmax()}")


def as_list(values: Any, name: str) -> list[Any]:
    if isinstance(values, str | bytes | dict | set) or getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} must be a list or a column, not a {type(values).__name__}")
    convert = getattr(values, "to_pylist", None) or getattr(values, "tolist", None)
    return list(convert() if convert else values)


def is_label_set(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset | np.ndarray) and not isinstance(value, Reading)


def encode_labels(values: list[Any], name: str, gold: Collection[str] = ()) -> EncodedAnswers:
    """Values that are one label each."""
    try:
        distinct, codes = _factorize(values)
    except TypeError:  # A list is not hashable.
        distinct, codes = [[]], np.zeros(0, int)
    if any(is_label_set(getattr(value, "label", value)) for value in distinct):
        raise ValueError(f"{name} must hold one label for each reply; for several, make every gold value a list")
    texts = (label_text(value, gold) for value in distinct)
    return EncodedAnswers([(text,) if text else None for text in texts], codes)


def encode_label_sets(values: list[Any], name: str, gold: Collection[str] = ()) -> EncodedAnswers:
    """Values that are a list of labels each. The labels of an answer are sorted."""
    values = [value.label if isinstance(value, Reading) else value for value in values]
    keys = [tuple(value) if is_label_set(value) else None for value in values]
    if stray := [value for value, key in zip(values, keys, strict=True) if key is None and label_text(value)]:
        raise ValueError(f"gold holds lists of labels, and {name} has {stray[0]!r}; give a list, or None for no label")
    distinct, codes = _factorize(keys)
    texts = {label: label_text(label, gold) for label in {label for key in distinct for label in key or ()}}
    if texts.keys() <= {0, 1} and any(key and len(set(key)) < len(key) for key in distinct):
        raise ValueError(f"{name} holds lists of 0 and 1; list the labels that apply instead")
    if not all(texts.values()):
        raise ValueError(f"{name} has a missing value inside a list of labels")
    return EncodedAnswers([key and tuple(sorted({texts[label] for label in key})) for key in distinct], codes)


def _factorize(values: list[Any]) -> tuple[list[Any], IntArray]:
    numbers = {value: number for number, value in enumerate(dict.fromkeys(values))}
    return list(numbers), np.fromiter(map(numbers.__getitem__, values), int, len(values))


def label_text(value: Any, gold: Collection[str] = ()) -> str:
    """A label as text, or "" for none. An Enum member or a bool is spelled as gold has it, if it has."""
    value = value.label if isinstance(value, Reading) else value
    if isinstance(value, Enum):
        text = label_text(value.value)
        return value.name if text not in gold and value.name in gold else text
    if type(value).__name__ == "NAType" or value == BOTTOM:
        return ""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool):
        return next((text for text in (str(int(value)), str(value).lower()) if text in gold), str(value))
    return as_text(value)


def check_alignment(gold: Any, other: Any, name: str) -> None:
    """Refuse two pandas columns that would be compared by position, where their user expects the index to count."""
    ours, theirs = getattr(gold, "index", None), getattr(other, "index", None)
    if ours is None or theirs is None or callable(ours) or callable(theirs):
        return
    if not ours.equals(theirs) and len(ours) == len(theirs) and ours.isin(theirs).all():
        raise ValueError(f"gold and {name} have the same index in different orders; reindex one by the other")


def check_spelling(gold: list[str], predicted: list[str]) -> None:
    """Refuse predictions that would score 0 only because gold is written another way."""
    known, folded = set(gold), {label.strip().casefold(): label for label in gold}
    strays = [label for label in predicted if label not in known]
    for stray in strays:
        if (label := folded.get(stray.strip().casefold())) is not None:
            raise ValueError(f"gold has {label!r} where the predictions have {stray!r}; spell them alike")
    if gold and strays and strays == predicted and (len(gold) > 1 or gold[0].isdigit() != strays[0].isdigit()):
        raise ValueError(f"gold, such as {gold[0]!r}, and the predictions, such as {strays[0]!r}, share no label")
