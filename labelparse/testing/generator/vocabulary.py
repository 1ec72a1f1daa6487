"""A label set as the generator sees it: its spellings and its words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from enum import EnumType
from functools import lru_cache
from typing import Any, Literal, NamedTuple, get_args, get_origin

from labelparse.testing.generator.data import WORDS

# A sequence of labels, a {key: text} mapping of options, an Enum or a Literal.
AnyLabels = Any

_WORD = re.compile(r"[^\W_]+")
_CAMEL_CASE_GAP = re.compile(r"(?<=[a-z])(?=[A-Z])")
# Words this long count as the same word when one begins with the other, as `help` and `helpful` do.
_STEM = 4


def cased_words(text: str) -> list[str]:
    """The words of `text` as written, splitting snake_case and CamelCase."""
    return _WORD.findall(_CAMEL_CASE_GAP.sub(" ", text))


@lru_cache(maxsize=4096)
def lower_words(text: str) -> tuple[str, ...]:
    return tuple(word.casefold() for word in cased_words(text))


def normalized(text: str) -> str:
    """The text without case or separators. Signs stay, since they tell `C++` from `C` and `-14` from `14`."""
    return re.sub(r"[\s_]|(?<=\w)-", "", text.casefold())


class LabelText(NamedTuple):
    """A class name, or an option's key with its text."""

    name: str
    text: str = ""

    @property
    def meaning(self) -> str:
        return self.text or self.name


class Vocabulary:
    """The labels' spellings, which decide what a generated reply may say without changing its meaning.

    `lettered` labels are single letters, and `keyed` ones are those or options. A `closed` set has no label, such as
    `other` or `tie`, that an undecided reply could be taken to mean.
    """

    def __init__(self, labels: tuple[LabelText, ...]) -> None:
        self.labels = labels
        self.lettered = all(re.fullmatch("[A-Za-z]", label.name) for label in labels)
        self.keyed = self.lettered or any(label.text for label in labels)
        self.spellings = Counter(form for label in labels for form in set(map(normalized, label)) if form)
        self.closed = not any(set(lower_words(label.meaning)) & set(WORDS["catch_all"]) for label in labels)
        self._distinctive = {word: label for label in labels for word in _distinctive_words(label)}
        self.meanings = [label.meaning.casefold() for label in labels]
        self._with_word: defaultdict[str, set[LabelText]] = defaultdict(set)
        for label in labels:
            for word in lower_words(label.meaning):
                self._with_word[word].add(label)
        self._stems = {word[:end] for word in self._distinctive for end in range(_STEM, len(word))}

    def others(self, label: LabelText) -> list[LabelText]:
        return [other for other in self.labels if other != label]

    def is_named_in(self, text: str, *, apart_from: LabelText | None = None) -> bool:
        """Whether a word of `text` might be taken for a label."""
        for word in lower_words(text):
            if word in self._stems:
                return True
            for start in (word, *(word[:end] for end in range(_STEM, len(word)))):
                if self._distinctive.get(start, apart_from) != apart_from:
                    return True
        return False

    def points_only_to(self, label: LabelText, spelling: str) -> bool:
        """Whether no other label is spelled so, or holds all the words of `spelling`."""
        own = normalized(spelling) in map(normalized, label)
        return self.spellings[normalized(spelling)] == own and self.labels_with(lower_words(spelling)) <= {label}

    def labels_with(self, some_words: Iterable[str]) -> set[LabelText]:
        """The labels whose meaning has all these words."""
        groups = [self._with_word[word] for word in some_words]
        return set.intersection(*groups) if groups else set(self.labels)


def _distinctive_words(label: LabelText) -> Iterable[str]:
    """The words that suggest a label. A single letter or digit does not: `A` and `I` are everywhere."""
    for spelling in label:
        parts = lower_words(spelling)
        if len(parts) == 1:
            yield from (part for part in parts if len(part) > 1 or not part.isascii())
        else:
            yield from (part for part in parts if len(part) >= _STEM and part not in WORDS["small"])


def values_of(labels: AnyLabels) -> list[Any]:
    """What a parser may return for `labels`, apart from None."""
    origin: object = get_origin(labels)
    if origin is Literal:
        return list(get_args(labels))
    if isinstance(labels, str | bytes | set | frozenset) or not isinstance(labels, Iterable) or iter(labels) is labels:
        raise ValueError(f"labels={labels!r} must be a list of labels, a {{key: text}} mapping, an Enum or a Literal")
    return list(labels)


def vocabulary_of(labels: AnyLabels) -> Vocabulary:
    values = values_of(labels)
    texts = [str(text).strip() for text in labels.values()] if isinstance(labels, Mapping) else [""] * len(values)
    if None in values:
        raise ValueError(f"labels={labels!r} holds None, which stands for no label")
    return _vocabulary(tuple(map(LabelText, map(_name, values), texts)))


def _name(value: Any) -> str:
    if isinstance(type(value), EnumType):
        value = value.value if isinstance(value.value, str) else value.name
    return str(value).strip()


@lru_cache(maxsize=256)
def _vocabulary(labels: tuple[LabelText, ...]) -> Vocabulary:
    names = [label.name for label in labels]
    if len(names) < 2:
        raise ValueError(f"labels={names!r} must hold at least two labels")
    if "" in names:
        raise ValueError(f"labels={names!r} holds an empty label")
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise ValueError(f"the label {name!r} is given {count} times")
    return Vocabulary(labels)
