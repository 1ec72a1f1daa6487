"""From a gold cell, or a stored prediction, to a label."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from labelparse.replies.labels.choices import Choices
from labelparse.replies.reply import Answer
from labelparse.replies.values import Gold, as_collection, as_integer, as_number, as_text, quoted, shown, unwrap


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
    unscorable: str | None = None
    """Why the task is skipped."""

    def gold(self, value: Gold, choices: Choices) -> tuple[Answer | None, tuple[str, ...]]:
        """A reply's gold, and its targets where any of several is right."""
        if value == "":
            return None, ()
        texts = self._texts(value, choices)
        found = tuple(dict.fromkeys(filter(None, (self._label(text, choices) for text in texts))))
        if self.multiple:
            return (tuple(label for label in choices.labels if label in found) if found or not texts else None), ()
        return next(iter(found), None), found if len(found) > 1 else ()

    def prediction(self, value: Gold, choices: Choices, positions: bool) -> Answer | None:
        """The answer in a stored prediction. `positions` says that its numbers are positions, as the gold's are."""
        found = [self._predicted(text, choices, positions) for text in self._texts(value, choices)]
        if None in found or value == "":
            return None
        if self.multiple:
            return tuple(label for label in choices.labels if label in found)
        return found[0] if len(found) == 1 else None

    def count(self, golds: Counter[Gold], choices: Choices | None = None) -> Counter[str]:
        """How often some gold names each single label, once it is renamed."""
        counts: Counter[str] = Counter()
        for gold, times in golds.items():
            for text in self._texts(gold, choices):
                counts[self.renamed.get(text, text)] += times
        del counts[""]
        return counts

    def _texts(self, value: Gold, choices: Choices | None) -> tuple[str, ...]:
        """The text of each label in a cell."""
        if isinstance(value, tuple):
            return value
        return split_gold(value, choices) if self.multiple else (value,)

    def _label(self, text: str, choices: Choices) -> str | None:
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
        # Read as a built-in alias or as an option's text, a position would silently be the wrong label.
        is_spelled = self.by_text or as_number(text) is None
        if label := (choices.named(text) or choices.named(unwrap(text))) if is_spelled else choices.numbered(text):
            return label
        if number is None:
            advice = f"to rename it, add --gold-map {shown(text + '=LABEL')}, with no LABEL if it means no gold"
        else:
            advice = "if it is a position, add --gold-index 0 or --gold-index 1"
        raise ValueError(f"gold {shown(text)} is none of the labels {quoted(labels)}; {advice}")

    def _predicted(self, text: str, choices: Choices, positions: bool) -> str | None:
        is_position = positions and as_integer(text) is not None and text not in choices.labels
        with suppress(ValueError):
            if (is_position or text in self.renamed) and (label := self._label(text, choices)):
                return label
        return choices.named(text) or choices.named(unwrap(text)) if text else None


def split_gold(text: str, choices: Choices | None = None) -> tuple[str, ...]:
    """The labels in a cell that may hold several, such as `joy, fear` or `ACD`."""
    if choices and text in choices.labels:
        return (text,)
    letters = list(text.replace(" ", ""))
    is_ordered = bool(choices) or letters == sorted(set(letters))
    if text.isupper() and is_ordered and set(letters) <= set(choices.labels if choices else "ABCDEFGHIJ"):
        return tuple(letters)
    parts = as_collection(text) or ()
    return tuple(as_text(part) for part in parts if not isinstance(parts, Mapping) or parts[part])
