"""Building a reply together with its reading."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from labelparse.testing.generator.data import ALL_KINDS, ANSWERS, KINDS, MULTIPLE_KINDS, NON_ANSWERS
from labelparse.testing.generator.grammar import ReplyWriter
from labelparse.testing.generator.sampler import Pick, Sampler, pick_each
from labelparse.testing.generator.synthetic_labels import Sets, synthetic_label_sets
from labelparse.testing.generator.vocabulary import AnyLabels, values_of, vocabulary_of

OneOrMore = str | Iterable[str]
COLLECTIONS = (list, tuple, set, frozenset)


class Case(NamedTuple):
    """A reply and its reading, which follows from how the reply was built.

    Attributes:
        reply: The text to parse.
        labels: The label set.
        expected: The label, or None for no label. With `multiple`, a tuple in the labels' order, or None.
        kind: The kind of reply, such as `json`.
        also: Any other readings that are right.
        multiple: Whether the reply may select several labels.
    """

    reply: str
    labels: AnyLabels
    expected: Any
    kind: str = "custom"
    also: tuple[Any, ...] = ()
    multiple: bool = False

    def accepts(self, reading: Any) -> bool:
        """Whether `reading`, a label or None, is right. Several labels may be a list, tuple or set in any order."""
        if self.multiple and isinstance(reading, COLLECTIONS):
            return any(each is not None and set(each) == set(reading) for each in (self.expected, *self.also))
        return reading in (self.expected, *self.also)


def sample(
    count: int,
    labels: AnyLabels = None,
    *,
    kinds: OneOrMore | None = None,
    sets: Sets = "all",
    seed: int = 0,
    multiple: bool = False,
) -> Iterator[Case]:
    """Generate `count` cases, taking the kinds in turn. The same arguments give the same cases.

    Without `labels`, each case has a made-up label set: class names, options, or either, as `sets` says. With
    `multiple`, a reply may select several labels, and the kinds are those of `MULTIPLE_KINDS`.
    """
    chosen = applicable_kinds(kinds, labels, sets, multiple)
    turns = enumerate(itertools.cycle(chosen))
    cases = (build_case(Sampler(f"{seed}/{turn}"), [kind], labels, sets) for turn, kind in turns)
    return itertools.islice(filter(None, cases), count)


def build_case(pick: Pick, kinds: Sequence[str], labels: AnyLabels, sets: Sets) -> Case | None:
    """Build a reply of one of the `kinds`, or return None if none of them applies to the labels."""
    for kind in pick_each(pick, kinds):
        for label_set in synthetic_label_sets(pick, sets) if labels is None else [labels]:
            if case := _build_kind(pick, kind, label_set):
                return case
    return None


def _build_kind(pick: Pick, name: str, labels: AnyLabels) -> Case | None:
    kind, vocabulary = ALL_KINDS[name], vocabulary_of(labels)
    writer = ReplyWriter(pick, vocabulary)
    if kind.reading == "picks" and not any(map(writer.select, pick_each(pick, kind.picks))):
        return None
    if (reply := writer.write(name)) is None:
        return None
    for layer in (*kind.layers, *(layer for layer in kind.some_layers if pick((False, True)))):
        reply = writer.surround(reply, layer, has_answer=name in ANSWERS or bool(writer.picks))
    values = values_of(labels)
    if kind.reading == "none":
        return Case(reply, labels, None, name, multiple=name in MULTIPLE_KINDS)
    if kind.reading == "picks":
        selected = (value for value, label in zip(values, vocabulary.labels, strict=True) if label in writer.picks)
        return Case(reply, labels, tuple(selected), name, multiple=True)
    if kind.reading == "any":
        return Case(reply, labels, None, name, tuple(values))
    answer = values.pop(vocabulary.labels.index(writer.roles["x"]))
    if kind.reading == "not-x":
        # Of two labels, the opposite of one implies the other.
        expected, *also = [*values, None] if len(values) == 1 else [None, *values]
        return Case(reply, labels, expected, name, tuple(also))
    return Case(reply, labels, answer, name, (None,) if kind.reading == "x-or-none" else ())


def add_layers(pick: Pick, case: Case, layers: Iterable[str]) -> Case:
    """Put the `layers` around any case, innermost first. Its reading stays as it is."""
    vocabulary = vocabulary_of(case.labels)
    answers = () if case.expected is None else case.expected if case.multiple else (case.expected,)
    picks = [vocabulary.labels[values_of(case.labels).index(answer)] for answer in answers]
    writer, reply = ReplyWriter(pick, vocabulary, picks), case.reply
    for layer in layers:
        reply = writer.surround(reply, layer, has_answer=bool(answers) and None not in case.also)
    return case._replace(reply=reply)


def applicable_kinds(kinds: OneOrMore | None, labels: AnyLabels, sets: Sets, multiple: bool) -> list[str]:
    """Those of the `kinds`, or of all kinds, that can be written for the labels. Raises if there is none."""
    if kinds is None:
        kinds = MULTIPLE_KINDS if multiple else (*ANSWERS, *NON_ANSWERS)
    asked = known_names("kinds", kinds, MULTIPLE_KINDS if multiple else KINDS)
    found = [kind for kind in asked if build_case(Sampler(""), [kind], labels, sets)]
    if not found:
        raise ValueError(f"no reply of kinds={asked!r} can be written for {sets if labels is None else labels!r}")
    return found


def known_names(argument: str, names: OneOrMore, known: Iterable[str]) -> list[str]:
    """The `names` that were given for an `argument`, as a list. Raises if one of them is not `known`."""
    names, known = [names] if isinstance(names, str) else list(names), list(known)
    for name in names:
        if name not in known:
            close = get_close_matches(str(name), known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"The names are: {', '.join(known)}."
            raise ValueError(f"unknown name {name!r} in `{argument}`. {hint}")
    return names
