"""Which label a whole short text spells."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TypeVar

from labelparse.parsing.lexicon import LISTS, words_in
from labelparse.parsing.normalize import fold
from labelparse.parsing.spellings import derived, formula, literal, quantity, shortened, stand_ins, words

OFF_LIST = -1
"""In place of a label's index: an answer that is not in the set."""
AMBIGUOUS = -2
"""In place of a label's index: words that fit two labels."""

_Key = TypeVar("_Key")
_OUTSIDERS = dict.fromkeys(map(words, LISTS["outsiders"]), OFF_LIST)
_JOINING = frozenset(words_in("prep", "the"))
_THINGS = frozenset(words_in("thing"))
_NEGATIVE = re.compile(r"[$*( ]*-\$?\d")
_NUMBER = re.compile(r"""[\s$*"'`(\[]*+([-+]?(?:\d++(?:\.\d++)?|\.\d++))[\s$*"'`)\].]*+""")
# Signs that change a label's meaning: C++, HER2-, A>B. In folded text an accent follows its letter.
_SIGN = re.compile(r"(?<=[\w\u0300-\u036f])(?:[+#]++|-(?=\W*+$)| ?+[<>=]++(?= ?\w))")


def signs(text: str) -> str:
    """The signs in a text that belong to its meaning, unlike punctuation and markup."""
    return "".join(_SIGN.findall(text)).replace(" ", "")


def owners(pairs: Iterable[tuple[_Key, int]]) -> dict[_Key, int]:
    """The index that each spelling is paired with, or AMBIGUOUS where it is paired with two."""
    found: dict[_Key, int] = {}
    for spelling, index in pairs:
        if found.setdefault(spelling, index) != index:
            found[spelling] = AMBIGUOUS
    return found


class SpellingIndex:
    """The spellings of some names. A given one wins over a derived one, which is unused if it fits two names."""

    def __init__(self, names: Sequence[str], aliases: Iterable[tuple[str, int]], derive: bool = True) -> None:
        self.names = names
        self.given = [(name, index) for index, name in enumerate(names) if name.strip()] + list(aliases)
        forms = [(words(name), index) for name, index in self.given]
        given = owners(forms)
        if derive:
            others = owners((form, index) for index, name in enumerate(names) for form in derived(name))
        else:
            others = owners((other, index) for form, index in forms for other in shortened(form))
        self.spellings = {form: index for form, index in others.items() if form and index != AMBIGUOUS} | given
        """By their words alone."""
        symbolic = []
        for (form, index), (name, _) in zip(forms, self.given, strict=True):
            if given[form] == AMBIGUOUS or _NEGATIVE.match(name) or not form[:1].isalnum():
                symbolic.append((literal(name).strip("$ ") or literal(name), index))
                self.spellings.pop(form, None)
        self.symbolic = owners(symbolic)
        """Spellings that only their symbols tell apart, such as "C++" and "C#", or "-1" and "1"."""

    @cached_property
    def sorted_words(self) -> dict[str, str]:
        """Each spelling with its words in alphabetical order, in which form their order does not count."""
        return {form: " ".join(sorted(form.split())) for form in self.spellings}

    def spelled(self, text: str) -> int | None:
        """The index that a whole short text spells, which may be OFF_LIST or AMBIGUOUS."""
        if self.symbolic and (index := self.symbolic.get(literal(text).strip("$*\"'`.。[] "))) is not None:
            return index
        if _NEGATIVE.match(text) or (index := self._by_words(words(text))) is None:
            return None
        return index if index < 0 or self.has_signs_of(index, text) else OFF_LIST

    def has_signs_of(self, index: int, text: str) -> bool:
        """Whether a text has the same signs as a label or one of its aliases."""
        return (signs(fold(text)), index) in self._signs

    @cached_property
    def _signs(self) -> set[tuple[str, int]]:
        return {(signs(fold(name)), index) for name, index in self.given}

    def _by_words(self, form: str) -> int | None:
        return self.spellings.get(form)


class ClassIndex(SpellingIndex):
    """Class names, or the keys of options."""

    @cached_property
    def values(self) -> dict[float, int]:
        """The labels that are numbers, by value."""
        numbers = ((_NUMBER.fullmatch(fold(name)), index) for index, name in enumerate(self.names))
        return owners((float(number[1]), index) for number, index in numbers if number)

    @cached_property
    def qualifiers(self) -> set[str]:
        """The words that make one label into another, as "strongly" does `positive`."""
        parts = (words(name).partition(" ") for name, _ in self.given)
        return {first for first, _, rest in parts if len(first) > 3 and rest in self.spellings}

    @cached_property
    def stand_ins(self) -> dict[str, int]:
        """Spellings that name a label, or a usual answer off the list, only where they stand alone."""
        return _OUTSIDERS | owners(stand_ins(self.names))

    def spelled(self, text: str) -> int | None:
        if self.values and (number := _NUMBER.fullmatch(text)) and self.values.get(float(number[1])) != AMBIGUOUS:
            return self.values.get(float(number[1]))
        return super().spelled(text)

    def _by_words(self, form: str) -> int | None:
        said = form.split()
        # "hate speech" for `hatespeech`, and "pants on fire" for `pants-fire`
        for each in (form, "".join(said), " ".join([word for word in said if word not in _JOINING])):
            if each in self.spellings and (each == form or not each.isdigit()):
                return self.spellings[each]
        is_counted = len(said) == 2 and said[1] in _THINGS and form not in self.stand_ins  # "four stars"
        return self.stand_ins.get(said[0] if is_counted else form)


class OptionIndex(SpellingIndex):
    """Options' texts, of which two may be the same."""

    def __init__(self, texts: Sequence[str], aliases: Iterable[tuple[str, int]]) -> None:
        # Texts that are all a word or two are class names by another name.
        are_names = all(
            text.replace(" ", "", 1).replace("-", "").replace("/", "").isalpha() and text[:4].lower() != "the "
            for text in texts
        )
        super().__init__(texts, aliases, derive=are_names)

    @cached_property
    def _quantities(self) -> list[tuple[float, str, int]]:
        return [(*found, index) for name, index in self.given if (found := quantity(name))]

    @cached_property
    def _formulas(self) -> dict[str, int]:
        return owners((formula(name), index) for name, index in self.given)

    def spelled(self, text: str) -> int | None:
        if said := quantity(text):
            value, unit = said
            fits = [i for its, own, i in self._quantities if its == value and (own == unit or not (own and unit))]
            if len(fits) == 1:
                return fits[0]
        if (index := super().spelled(text)) in (None, OFF_LIST) and not text.isalpha():
            return self._formulas.get(formula(text))  # the same formula, set another way
        return index
