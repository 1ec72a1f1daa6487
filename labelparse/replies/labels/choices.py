"""What a reply may choose from: labels, or a question's options."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from labelparse.parsing.labels import LabelSet
from labelparse.parsing.options import default_keys, keyed_texts
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import as_collection, as_number, as_text

_KEYED = re.compile(r"\s*\(?(\w{1,2})(?:\)\s*|[.:]\s+)(.*)", re.DOTALL)
_TEXT = {str}


class Choices:
    """A row's labels or options, which find the label that a cell names."""

    __slots__ = ("_label_set", "_named", "_settings", "labels", "options")

    def __init__(self, labels: tuple[str, ...], options: dict[str, str] | None, settings: ReadSettings) -> None:
        self.labels = labels
        self.options = options
        self._settings = settings
        self._named: dict[str, str | None] = {}
        self._label_set: LabelSet | None = None

    def named(self, text: str) -> str | None:
        """The label that a whole text spells, or None."""
        if text in self._named:
            return self._named[text]
        label = text if text in self.labels else self.numbered(text) or self._spelled(text)
        if len(self._named) < 10_000 and len(text) < 200:
            self._named[text] = label
        return label

    def _spelled(self, text: str) -> str | None:
        if self._label_set is None:
            aliases = self._settings.aliases_for(self.labels)
            self._label_set = LabelSet(self.options or list(self.labels), aliases=aliases)
        index = self._label_set.spelled(text)
        return None if index is None else self.labels[index]

    def numbered(self, text: str) -> str | None:
        """The label that is the same number as a text, as `1.0` is `1`, or that the user gave it as an alias."""
        number = as_number(text)
        spellings = ((label, (label, *self._settings.aliases.get(label, ()))) for label in self.labels)
        return next((label for label, each in spellings if number is not None and number in map(as_number, each)), None)


def find_choices(labels_cell: Any, options_cell: Any, settings: ReadSettings) -> Choices | None:
    """A row's choices. The user's labels come first; a row's options are kept where the labels are their keys."""
    given = settings.labels or as_collection(labels_cell)
    if isinstance(given, Mapping):
        options = _options(given, ())
        return Choices(tuple(options), options, settings)
    labels = _texts(given or ())
    options = _options(listed, labels) if (listed := as_collection(options_cell)) else {}
    if options and (not labels or options.keys() <= set(labels)):
        return Choices(tuple(options), options, settings)
    return Choices(labels, None, settings) if labels else None


def label_text(value: Any) -> str:
    """A label as it was written: 1.0 stays `1.0`, since it may stand beside 0.5."""
    return str(value) if type(value) is float and value == value else as_text(value)


def _texts(values: Any) -> tuple[str, ...]:
    return tuple(values) if set(map(type, values)) == _TEXT else tuple(map(label_text, values))


def _options(listed: Sequence[Any] | Mapping[Any, Any], labels: tuple[str, ...]) -> dict[str, str]:
    if isinstance(listed, Mapping):
        if {*map(type, listed), *map(type, listed.values())} == _TEXT:
            return listed if type(listed) is dict else dict(listed)
        return {as_text(key): as_text(text) for key, text in keyed_texts(listed)}
    if all(isinstance(each, list | tuple) and len(each) == 2 for each in listed):
        return {as_text(key): as_text(text) for key, text in listed}
    if all(isinstance(each, dict) and "text" in each for each in listed):  # CommonsenseQA's own files
        keys = (each.get("label", key) for each, key in zip(listed, default_keys(len(listed)), strict=True))
        return {as_text(key): as_text(each["text"]) for key, each in zip(keys, listed, strict=True)}
    texts = _texts(listed)
    if _KEYED.match(texts[0]) and all(matches := [_KEYED.match(text) for text in texts]):
        own = {match[1]: match[2] for match in matches if match}
        if tuple(key.upper() for key in own) in (default_keys(len(texts)), tuple(map(str, range(1, len(texts) + 1)))):
            return own
    are_keys = len(labels) >= len(texts) and all(len(label) == 1 or label.isdigit() for label in labels)
    return dict(zip(labels if are_keys else default_keys(len(texts)), texts, strict=False))
