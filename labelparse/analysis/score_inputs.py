"""The arguments of `score`, in whatever containers and types they come, as labels."""

from collections.abc import Collection, Mapping
from enum import Enum
from typing import Any

import numpy as np

from labelparse.analysis.stats.sample import IntArray
from labelparse.parsing.inputs import python_values
from labelparse.parsing.result import BOTTOM, Reading
from labelparse.replies.values import as_text

Answers = dict[Any, tuple[str, ...] | None]
"""For each distinct value, its labels, or None for no label."""


def column_values(values: Any, name: str) -> list[Any]:
    if isinstance(values, str | bytes | dict | set) or getattr(values, "ndim", 1) != 1:
        raise ValueError(f"{name} must be a list or a column, not a {type(values).__name__}")
    return python_values(values)


def is_label_set(value: Any) -> bool:
    return isinstance(value, list | tuple | set | frozenset | np.ndarray) and not isinstance(value, Reading)


def single_answers(values: list[Any], name: str, gold: Collection[str] = ()) -> Answers:
    try:
        distinct = list(dict.fromkeys(values))
    except TypeError:  # A list is not hashable.
        distinct = [[]]
    if any(is_label_set(getattr(value, "label", value)) for value in distinct):
        raise ValueError(f"{name} must hold one label for each reply; for several, make every gold value a list")
    return {value: (text,) if (text := answer_text(value, gold)) else None for value in distinct}


def as_tuples(values: list[Any], name: str) -> list[tuple[Any, ...] | None]:
    values = [value.label if isinstance(value, Reading) else value for value in values]
    if stray := [value for value in values if not is_label_set(value) and answer_text(value)]:
        raise ValueError(f"gold holds lists of labels, and {name} has {stray[0]!r}; give a list, or None for no label")
    return [tuple(value) if is_label_set(value) else None for value in values]


def several_answers(values: list[Any], name: str, gold: Collection[str] = ()) -> Answers:
    """For the values that `as_tuples` gives. An answer's labels are sorted."""
    distinct = dict.fromkeys(values)
    texts = {label: answer_text(label, gold) for label in {label for value in distinct for label in value or ()}}
    if texts.keys() <= {0, 1} and any(value and len(set(value)) < len(value) for value in distinct):
        raise ValueError(f"{name} holds lists of 0 and 1; list the labels that apply instead")
    if not all(texts.values()):
        raise ValueError(f"{name} has a missing value inside a list of labels")
    return {value: value and tuple(sorted({texts[label] for label in value})) for value in distinct}


def labels_in(answers: Answers) -> list[str]:
    return list(dict.fromkeys(label for answer in answers.values() for label in answer or ()))


def numbered(values: list[Any], answers: Answers, numbers: Mapping[Any, int]) -> IntArray:
    """The number of each value's answer, or -1 for no label."""
    codes = {value: -1 if answer is None else numbers[answer] for value, answer in answers.items()}
    return np.fromiter(map(codes.__getitem__, values), int, len(values))


def check_complete(values: list[Any], answers: Answers, name: str) -> None:
    if None in answers.values():
        raise ValueError(f"{name} has no value at position {[answers[value] for value in values].index(None)}")


def answer_text(value: Any, gold: Collection[str] = ()) -> str:
    """A label as text, or "" for none. An Enum member or a bool is spelled as gold has it, if it has."""
    value = value.label if isinstance(value, Reading) else value
    if isinstance(value, Enum):
        text = answer_text(value.value)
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
