"""From a gold cell to a label."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from labelparse.replies.choices import Choices
from labelparse.replies.columns.fields import plain
from labelparse.replies.reply import Answer
from labelparse.replies.values import as_collection, as_integer, as_literal, as_number, as_text, listed, shown

Gold = str | tuple[str, ...]
"""A gold cell's text, or the texts in its list."""


def gold_value(cell: Any) -> Gold:
    """A gold cell as text. Several tools keep a single gold in a list."""
    if isinstance(cell := as_literal(cell), list | tuple):
        texts = tuple(as_text(each).strip() for each in cell)
        return texts[0] if len(texts) == 1 else texts
    return as_text(cell).strip()


@dataclass
class TaskLabels:
    """A task's labels, and how its gold names them."""

    labels: tuple[str, ...] | None = None
    """Those of rows that have none of their own, unless the user gave them."""
    source: str = ""
    renamed: dict[str, str] = field(default_factory=dict)
    """Gold values that stand for another, or for no gold if that is empty."""
    first: int | None = None
    """Gold is a position in the labels, counted from this number."""
    by_text: bool = False
    """Gold that is a number is an option's text."""
    multiple: bool = False
    passed_over: str | None = None
    """Why the task cannot be scored."""

    def gold(self, value: Gold, choices: Choices) -> tuple[Answer | None, tuple[str, ...]]:
        """A reply's gold, and its targets where any of several is right."""
        if value == "":
            return None, ()
        texts = value if isinstance(value, tuple) else split(value, choices) if self.multiple else (value,)
        found = [label for text in texts if (label := self.label(text, choices)) is not None]
        if self.multiple:
            return (tuple(label for label in choices.labels if label in found) if found or not texts else None), ()
        targets = tuple(dict.fromkeys(found))
        return next(iter(targets), None), targets if len(targets) > 1 else ()

    def label(self, text: str, choices: Choices) -> str | None:
        """The label that one gold value names, or None if it stands for no gold."""
        if not (text := self.renamed.get(text, text)):
            return None
        labels, number = choices.labels, as_integer(text)
        if self.first is not None and number is not None:
            if not 0 <= number - self.first < len(labels):
                raise ValueError(f"gold {number} is no position among {len(labels)} labels counted from {self.first}")
            return labels[number - self.first]
        if text in labels:
            return text
        # Read as a built-in alias or as an option's text, a position would be the wrong label without a word.
        is_spelled = self.by_text or as_number(text) is None
        if label := (choices.named(text) or choices.named(plain(text))) if is_spelled else choices.numbered(text):
            return label
        hint = "if it is a position, add --gold-index 0 or --gold-index 1" if number is not None else ""
        hint = hint or f"to rename it, add --gold-map {shown(text + '=LABEL')}, with no LABEL if it means no gold"
        raise ValueError(f"gold {shown(text)} is none of the labels {listed(labels)}; {hint}")

    def prediction(self, value: Gold, choices: Choices, positions: bool) -> Answer | None:
        """The answer in a stored prediction. `positions` says that its numbers are positions, as the gold's are."""
        texts = value if isinstance(value, tuple) else split(value, choices) if self.multiple else (value,)
        found = []
        for text in texts:
            try:
                is_position = positions and as_integer(text) is not None and text not in choices.labels
                label = self.label(text, choices) if is_position or text in self.renamed else None
            except ValueError:
                label = None
            found.append(label or (choices.named(text) or choices.named(plain(text)) if text else None))
        if None in found or value == "":
            return None
        return (
            tuple(label for label in choices.labels if label in found)
            if self.multiple
            else found[0]
            if len(found) == 1
            else None
        )


def split(text: str, choices: Choices | None = None) -> tuple[str, ...]:
    """The labels in a cell that may hold several, such as `joy, fear` or `ACD`."""
    if choices and text in choices.labels:
        return (text,)
    letters = text.replace(" ", "")
    are_keys = (
        set(letters) <= set(choices.labels)
        if choices
        else list(letters) == sorted(set(letters)) and letters[-1:] <= "J"
    )
    if letters.isalpha() and letters.isupper() and are_keys:
        return tuple(letters)
    parts = as_collection(text) or ()
    return tuple(as_text(part) for part in parts if not isinstance(parts, Mapping) or parts[part])
