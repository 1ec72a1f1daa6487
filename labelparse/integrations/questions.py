"""What the integrations share: a parser for each question's options, and gold labels as other tools write them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from string import ascii_uppercase
from typing import Any

from labelparse.parsing.options import keyed_texts
from labelparse.parsing.parser import Parser

_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


class QuestionParsers:
    """The parser for a question: one for all of them with `labels`, or else one for its own options.

    `choices` names the question's field that holds the options, or a field for each option. A list of options is
    keyed by `keys`. `settings` go to `Parser`.
    """

    def __init__(
        self,
        labels: Any,
        choices: str | Sequence[str] | None,
        keys: Sequence[str] = ascii_uppercase,
        **settings: Any,
    ) -> None:
        if (labels is None) == (choices is None):
            raise ValueError("give either labels, or choices: the field that holds a question's options")
        self.shared = None if labels is None else Parser(labels, **settings)
        self.fields = [choices] if isinstance(choices, str) else list(choices or ())
        self.field_for_each = not isinstance(choices, str)
        self.keys = keys
        self.settings = settings

    def __call__(self, question: Mapping[str, Any]) -> Parser:
        return self.shared or Parser(self._options(question), **self.settings)

    def _options(self, question: Mapping[str, Any]) -> dict[str, str]:
        try:
            values = [question[name] for name in self.fields]
        except KeyError as error:
            raise ValueError(
                f"choices names the field {error}, but a question has only: {', '.join(question)}"
            ) from None
        options = values if self.field_for_each else values[0]
        if isinstance(options, str) or not isinstance(options, Iterable):
            raise ValueError(f"the field {self.fields[0]!r} holds a {type(options).__name__}, not a list of options")
        if not isinstance(options, Mapping):
            texts = list(options)
            if len(texts) > len(self.keys):
                raise ValueError(f"a question has {len(texts)} options, and there are {len(self.keys)} keys: set keys")
            options = dict(zip(self.keys, texts, strict=False))
        return {str(key): str(text) for key, text in keyed_texts(options)}


def label_positions(parser: Parser, reading: Any) -> list[int]:
    """The position in the parser's label set of the label that it gave, or of each of several."""
    return [parser.label_set.values.index(label) for label in (reading if parser.multiple else [reading])]


def gold_positions(parser: Parser, gold: Any) -> set[int]:
    """The gold labels' positions in the parser's label set. Raises `ValueError` for one that is not in it.

    `gold` is a label or a list of them. Unless the labels are numbers, an integer is a position from 0, as a
    `ClassLabel` stores it. With `multiple`, one text may hold several labels: `A, C` or `AC`.
    """
    labels, multiple = parser.label_set, parser.multiple
    if isinstance(gold, Iterable) and not isinstance(gold, str):
        items = list(gold)
        if not items and not multiple:
            raise ValueError("the list of gold labels is empty")
        if _is_multi_hot(items, labels.names, multiple):
            return {position for position, flag in enumerate(items) if flag}
        return {_position(parser, item) for item in items}
    if multiple and isinstance(gold, str) and labels.spelled(gold) is None:
        letters = set(gold) <= {name for name in labels.names if name.isalpha()}
        return {_position(parser, part.strip()) for part in (gold if letters else re.split("[,;|]", gold))}
    return {_position(parser, gold)}


def is_right(selected: Iterable[int], gold: set[int], multiple: bool) -> bool:
    """With `multiple` the whole set must match. Otherwise any of the gold labels is right."""
    return set(selected) == gold if multiple else set(selected) <= gold


def _is_multi_hot(items: list[Any], names: Sequence[str], multiple: bool) -> bool:
    """Whether `items` is a 0 or 1 for each label. Raises where they could as well be positions."""
    if len(items) != len(names) or not all(not isinstance(item, str) and item in (0, 1) for item in items):
        return False
    if not multiple or (len(names) == 2 and items[0] != items[1] and not isinstance(items[0], bool)):
        raise ValueError(f"the gold labels {items} could be positions or a flag for each label: give their names")
    return True


def _position(parser: Parser, gold: Any) -> int:
    labels = parser.label_set
    if gold in labels.values:
        return labels.values.index(gold)
    if isinstance(gold, Integral) and not isinstance(gold, bool) and not any(map(_NUMBER.fullmatch, labels.names)):
        found = int(gold) if 0 <= int(gold) < len(labels.names) else None
    else:
        found = labels.spelled(str(gold))
    if found is None:
        raise ValueError(f"the gold label {gold!r} is not among {list(labels.names)}")
    return found
