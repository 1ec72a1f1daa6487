"""Label sets: class names, or options with keys and texts."""

from collections.abc import Iterable, Mapping
from enum import Enum, EnumType
from functools import cached_property, lru_cache
from typing import Any, Literal, get_args, get_origin

from labelparse.parsing.inputs import is_missing
from labelparse.parsing.matching import ClassIndex, OptionIndex
from labelparse.parsing.normalize import fold
from labelparse.parsing.options import keyed_texts
from labelparse.parsing.spellings import literal

Aliases = Mapping[Any, str | Iterable[str]]


class Names:
    """The names of a label set and what follows from them alone. Questions that have the same keys share one."""

    def __init__(self, names: tuple[str, ...], aliases: tuple[tuple[str, int], ...]) -> None:
        if not names:
            raise ValueError("the label set is empty")
        self.names, self.aliases = names, aliases
        owners: dict[str, int] = {}
        for index, name in enumerate(names):
            if not (form := literal(name)):
                raise ValueError(f"label {index + 1} of {len(names)} is blank: {name!r}")
            if (other := owners.setdefault(form, index)) != index:
                raise ValueError(f"the labels {names[other]!r} and {name!r} collide: they are spelled alike")
        for alias, index in aliases:
            if not fold(alias).strip():
                raise ValueError(f"an alias of {names[index]!r} is blank")
            if (other := owners.setdefault(literal(alias), index)) != index:
                raise ValueError(f"the alias {alias!r} fits two labels, {names[other]!r} and {names[index]!r}")
        self.lowered = {fold(name).strip().lower(): index for index, name in enumerate(names)}
        self.longest = max(map(len, self.lowered))
        self.bare = {form: index for index, name in enumerate(names) for form in (name, name.strip().lower())}
        self.keys = all(name.isascii() and name.isdigit() for name in names) or all(
            len(name) == 1 and name.isascii() and name.isalpha() for name in names
        )
        """Whether the names are letters or numbers, which count only where they are used as keys."""

    @cached_property
    def index(self) -> ClassIndex:
        return ClassIndex(self.names, self.aliases)


_names = lru_cache(maxsize=256)(Names)
_text_index = lru_cache(maxsize=256)(OptionIndex)


@lru_cache(maxsize=256)
def _plain_names(values: tuple[Any, ...]) -> Names | None:
    """The names of labels that are all text, which is the usual case and has to be quick."""
    return _names(tuple(map(_name, values)), ()) if all(isinstance(value, str) for value in values) else None


class LabelSet:
    """The labels that a parser may return: names, `{key: text}` options, an Enum or a Literal."""

    names: tuple[str, ...]
    values: tuple[Any, ...]
    """What a parser returns for each name."""
    texts: tuple[str, ...] | None = None
    """The options' texts, or None for class names."""

    def __init__(self, labels: Any, aliases: Aliases | None = None) -> None:
        members: Iterable[tuple[str, int]] = ()
        if isinstance(labels, (dict, Mapping)):
            options = dict(keyed_texts(labels)) if "label" in labels else labels
            self.values, self.texts = tuple(options), tuple(map(str, options.values()))
        elif get_origin(labels) is Literal:
            self.values = get_args(labels)
        elif isinstance(labels, str | bytes) or not isinstance(labels, Iterable):
            raise TypeError(f"labels must be a list, a {{key: text}} mapping, an Enum or a Literal, not {labels!r}")
        else:
            # A set's order changes from run to run, and the order is part of the signature.
            self.values = tuple(sorted(labels, key=str) if isinstance(labels, set | frozenset) else labels)
            if isinstance(labels, EnumType):
                taken = {literal(_name(member)) for member in self.values}
                members = [
                    (m.name, i) for i, m in enumerate(self.values) if m.name[1:] and literal(m.name) not in taken
                ]
        if aliases or members or not (names_index := _plain_names(self.values)):
            self.names = tuple(map(_name, self.values))
            names_index = _names(self.names, (*members, *self._numbered(aliases or {})))
        self.names_index, self.names = names_index, names_index.names

    @property
    def aliases(self) -> dict[str, list[str]]:
        """The given aliases of each name that has any."""
        found: dict[str, list[str]] = {}
        for alias, index in self.names_index.aliases:
            found.setdefault(self.names[index], []).append(alias)
        return found

    def _numbered(self, aliases: Aliases) -> tuple[tuple[str, int], ...]:
        pairs = []
        for label, spellings in aliases.items():
            if _name(label) not in self.names:
                raise ValueError(f"aliases are given for {label!r}, which is not one of the labels {list(self.names)}")
            index = self.names.index(_name(label))
            pairs += [(str(alias), index) for alias in ([spellings] if isinstance(spellings, str) else spellings)]
        return tuple(pairs)

    @property
    def text_index(self) -> OptionIndex:
        """The spellings of the options' texts and of the keys' aliases. Few replies need it."""
        return _text_index(self.texts or (), self.names_index.aliases)

    def lookup(self, text: str) -> int | None:
        """The index that a whole short text spells, which may be OFF_LIST or AMBIGUOUS."""
        if text in self.names_index.bare:
            return self.names_index.bare[text]
        found = self.names_index.index.spelled(text)
        if self.texts and (found is None or found < 0) and (option := self.text_index.spelled(text)) is not None:
            return option
        return found

    def spelled(self, text: str) -> int | None:
        """The index of the label that a whole short text spells, if there is one."""
        found = self.lookup(text)
        return None if found is None or found < 0 else found


def _name(value: Any) -> str:
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else value.name
    if is_missing(value):
        raise ValueError(f"{value!r} cannot be a label, since it stands for no label; write it as text")
    return str(value)
