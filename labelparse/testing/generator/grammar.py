"""Filling in the templates of data/kinds.toml for one label set."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from labelparse.testing.generator.data import POOLS
from labelparse.testing.generator.forms import LABEL_FORMS, PICKS_FORMS, SET_FORMS
from labelparse.testing.generator.sampler import Pick, pick_each
from labelparse.testing.generator.vocabulary import LabelText, Vocabulary, lower_words

SLOT = re.compile(r"«([\w-]+)(?:\.(\w+))?»")
_ROLES = ("x", "y")


class _Needs(NamedTuple):
    """What a template asks of a label set."""

    own_words: str
    label_forms: dict[str, frozenset[str]]
    set_forms: list[str]
    pools: list[str]


@cache
def _needs(template: str) -> _Needs:
    slots = SLOT.findall(template)
    by_role = {role: frozenset(form for name, form in slots if name == role) for role in _ROLES}
    return _Needs(
        SLOT.sub(" ", template),
        {role: forms for role, forms in by_role.items() if forms},
        [form for name, form in slots if name == "set"],
        [name for name, _ in slots if name in POOLS],
    )


class Grammar:
    """The templates and spellings that suit one label set, worked out on first use."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.spellings = cache(self._spellings)
        self.labels_having = cache(self._labels_having)
        self.templates = cache(self._templates)

    def _spellings(self, form: str, label: LabelText | None = None) -> list[str]:
        return list(SET_FORMS[form](self.vocabulary) if label is None else LABEL_FORMS[form](self.vocabulary, label))

    def _labels_having(self, forms: frozenset[str]) -> list[LabelText]:
        return [label for label in self.vocabulary.labels if all(self.spellings(form, label) for form in forms)]

    def _templates(self, pool: str) -> list[str]:
        return [template for template in POOLS[pool] if self._suits(_needs(template))]

    def _suits(self, needs: _Needs) -> bool:
        return (
            all(map(self.labels_having, needs.label_forms.values()))
            and all(map(self.spellings, needs.set_forms))
            and not self.vocabulary.is_named_in(needs.own_words)
            and all(map(self.templates, needs.pools))
        )


grammar_of = lru_cache(maxsize=256)(Grammar)


def _pick_roles(count: int) -> list[str]:
    """The roles of the selected labels. Templates name only the first."""
    return ["x", *map(str, range(1, count))][:count]


class ReplyWriter:
    """Writes one reply. `roles` holds its answer, x, and the other label that it names, y, once they are drawn."""

    def __init__(self, pick: Pick, vocabulary: Vocabulary, picks: Sequence[LabelText] = ()) -> None:
        self.pick = pick
        self.vocabulary = vocabulary
        self.grammar = grammar_of(vocabulary)
        self.picks = list(picks)
        self.roles = dict(zip(_pick_roles(len(picks)), picks, strict=True))

    def select(self, count: int) -> bool:
        """Choose `count` labels for the reply to select, leaving at least one out. Whether there are enough."""
        labels = self.vocabulary.labels
        roles, self.roles = _pick_roles(count), {}
        if count >= len(labels) or not all(self._assign(role, frozenset(["selectable"])) for role in roles):
            return False
        self.picks = [self.roles[role] for role in roles]
        if self.pick((True, True, False)):
            self.picks.sort(key=labels.index)
        return True

    def write(self, pool: str, reply: str = "") -> str | None:
        """Fill in a template of `pool`, or return None if none suits. `reply` goes in a layer's «reply» slot."""
        for template in pick_each(self.pick, self.grammar.templates(pool)):
            before = dict(self.roles)
            if (text := self._fill(template, reply)) is not None:
                return text
            self.roles = before
        return None

    def surround(self, reply: str, layer: str, *, has_answer: bool) -> str:
        """Put a layer around a reply. One without an answer gets nothing that could be read as its answer."""
        return self.write(f"{layer}-around-{'answer' if has_answer else 'any'}", reply) or reply

    def _fill(self, template: str, reply: str) -> str | None:
        if not all(self._assign(role, forms) for role, forms in _needs(template).label_forms.items()):
            return None
        pieces, end = [], 0
        for slot in SLOT.finditer(template):
            name, form = slot.groups("")
            if name == "reply":
                text: str | None = reply
            elif name in POOLS:
                text = self.write(name, reply)
            elif name == "picks":
                spellings = list(PICKS_FORMS[form](self.vocabulary, self.picks))
                text = self.pick(spellings) if spellings else None
            else:
                text = self.pick(self.grammar.spellings(form, self.roles.get(name)))
            if text is None:
                return None
            pieces += [template[end : slot.start()], text]
            end = slot.end()
        return "".join(pieces) + template[end:]

    def _assign(self, role: str, forms: frozenset[str]) -> bool:
        """Draw a label for the role unless it has one. Whether that label can be written in all the `forms`."""
        if role in self.roles:
            return all(self.grammar.spellings(form, self.roles[role]) for form in forms)
        for label in pick_each(self.pick, self.grammar.labels_having(forms)):
            if all(self._can_pair(label, other) for other in self.roles.values()):
                self.roles[role] = label
                return True
        return False

    def _can_pair(self, one: LabelText, other: LabelText) -> bool:
        """Whether the two differ, and naming both does not name a third, such as `Arts and Crafts`."""
        both = {*lower_words(one.name), *lower_words(other.name)}
        return one != other and (len(both) < 2 or self.vocabulary.labels_with(both) <= {one, other})
