"""Step 2, for words: where class names, their other spellings and a few set phrases occur."""

import json
import re

from ahocorasick_rs import AhoCorasick

from labelparse.parsing.labels import Names
from labelparse.parsing.lexicon import LISTS, RESPELLINGS, VARIANTS, words_in
from labelparse.parsing.matching import OFF_LIST, owners, signs
from labelparse.parsing.normalize import fold, has_unspaced, in_word, spaced
from labelparse.parsing.result import Span
from labelparse.parsing.spellings import NUMBER_WORDS, literal, stem, uncamelled, words
from labelparse.parsing.verdict.mentions import (
    NAME,
    NEGATED,
    NO_OPTION,
    NUMBER_WORD,
    OPPOSITE,
    ORDINAL,
    OUTSIDER,
    STEM,
    VARIANT,
    Mention,
)

_CLAUSE_END = re.compile(r"\n|[.,;:!?] ")
# A piece of a longer name or number: the "card" of "lost_card", the "5" of "2.5", "-5", "5/8" or `\sqrt{5}`.
_CARRIES_ON = re.compile(r"_[^\W_]|(?<=\d)[.,/^]\d")
_CARRIED_ON = re.compile(r"(?<=[^\W_]_)|(?=\d)(?:(?<=\d[.,/]|[^\w]-|\}\{)|(?<=\^)|(?<=^-)|(?<=frac\{|sqrt\{))")
_PREFIXES = tuple(f"{word}_" for word in words_in("answer", "topic"))  # "LABEL_negative" is whole
_NEGATION = re.compile(
    rf"(?:\b(?:not|never|cannot|no)|n't)(?: (?:{'|'.join(LISTS['after-negation'])}|(?!only|merely)[a-z]+ly))*[ *\"']+$"
)
_COUNTS_THINGS = re.compile(rf" (?!(?:{'|'.join(LISTS['after-number'])})\b)\w")
_COMPARISON = re.compile(r" ?([<>=]+) ?")
_RESPELLINGS = [(re.compile(pattern), replacement) for pattern, replacement in RESPELLINGS.items()]
_COMBINING = re.compile("[\u0300-\u036f]+$")
_SHORTEST_STEM = _LONGEST_ENDING = 5


def stands_apart(low: str, start: int, end: int) -> bool:
    """Whether a span is no part of a longer word, name or number."""
    if in_word(low[end : end + 1]) and in_word(low[end - 1]):
        return False
    return not (in_word(low[start - 1 : start]) and in_word(low[start])) and not _is_piece(low, start, end)


def _is_piece(low: str, start: int, end: int) -> bool:
    return bool(
        _CARRIES_ON.match(low, end) or (_CARRIED_ON.match(low, start) and not low.endswith(_PREFIXES, 0, start))
    )


class NameFinder:
    """Finds one label set's spellings with an automaton, as quickly for many labels as for few."""

    def __init__(self, names: Names, keys: dict[str, int], bare_keys: set[int]) -> None:
        by_words: dict[str, tuple[int, int]] = {}
        literals: dict[str, tuple[int, int]] = {}
        for form, owner in (_set_phrases(keys) | _spellings(names, bare_keys)).items():
            if has_unspaced(form):
                literals[form] = owner
            else:  # Signs between words become spaces, so "sci / tech" has a wider gap than "sci/tech".
                gaps = (" ", "  ", "   ", "    ") if form.count(" ") == 1 else (" ", "  ")
                by_words |= {f" {form.replace(' ', gap)} ": owner for gap in gaps}
        by_words |= {f" {form}": (label, STEM) for form, label in _stems(names).items() if label >= 0}
        literals |= _literals(names, bare_keys)
        self._words, self._word_owners = AhoCorasick(by_words), list(by_words.values())
        self._symbols, self._symbol_owners = AhoCorasick(literals) if literals else None, list(literals.values())
        self._is_punctuated = any(_CLAUSE_END.search(name) for name, _ in names.index.given)
        self._opposites = _opposites(names)

    def find(self, low: str) -> list[Mention]:
        """The spellings in folded, lower-case text, not in order. They may overlap."""
        plain = f" {spaced(low)} "
        by_span: dict[Span, tuple[int, int]] = {}
        for pattern, start, end in self._words.find_matches_as_indexes(plain, overlapping=True):
            owner = self._word_owners[pattern]
            if owner[1] != STEM:
                by_span[start, end - 2] = owner
            elif (word_end := plain.find(" ", end, end + _LONGEST_ENDING + 1)) >= 0:
                by_span.setdefault((start, word_end - 1), owner)
        found: list[Mention] = []
        for (start, end), (label, kind) in by_span.items():
            if _is_piece(low, start, end) or (kind == NUMBER_WORD and _COUNTS_THINGS.match(low, end)):
                continue
            if self._is_punctuated or not _CLAUSE_END.search(low, start, end):
                is_signed = low.startswith(("+", "#"), end) and not low[end + 1 : end + 2].isalpha()
                found.append((start, end, OFF_LIST if is_signed else label, kind))
        if self._symbols:
            hits = self._symbols.find_matches_as_indexes(low, overlapping=True)
            found += [(a, b, *self._symbol_owners[pattern]) for pattern, a, b in hits if stands_apart(low, a, b)]
        if self._opposites:
            for start, end, label, _ in found[:]:
                if label in self._opposites and (negation := _NEGATION.search(low, max(start - 40, 0), start)):
                    found.append((negation.start(), end, *self._opposites[label]))
        return found


def _set_phrases(keys: dict[str, int]) -> dict[str, tuple[int, int]]:
    """Usual answers off the list, and keys in words."""
    phrases = {words(phrase): (OFF_LIST, OUTSIDER) for phrase in LISTS["outsiders"]}
    phrases |= {words(phrase): (OFF_LIST, NO_OPTION) for phrase in LISTS["no-option"]}
    phrases |= {NUMBER_WORDS[key]: (label, NUMBER_WORD) for key, label in keys.items() if key in NUMBER_WORDS}
    if {"a", "1"} & {key.lower() for key in keys} and "0" not in keys:
        for ordinal, key in zip(LISTS["ordinals"], sorted(keys, key=lambda key: (len(key), key)), strict=False):
            phrases |= {f"{ordinal} {noun}": (keys[key], ORDINAL) for noun in LISTS["ordered"]}
    return phrases


def _spellings(names: Names, bare_keys: set[int]) -> dict[str, tuple[int, int]]:
    """The spellings that are found by their words, whatever signs stand between those."""
    index = names.index
    given = [(name, label) for name, label in index.given if label not in bare_keys or name != names.names[label]]
    whole = [(words(uncamelled(name)), label) for name, label in given]
    loose = owners((other, label) for form, label in whole for other in (*_loose_forms(form), *_respellings(form)))
    forms = {form: label for form, label in loose.items() if label >= 0} | index.spellings
    forms = {form: label for name, label in given for form in VARIANTS.get(words(name), ()) if not signs(form)} | forms
    found = {
        form: (label, VARIANT)
        for form, label in forms.items()
        if label not in bare_keys and index.has_signs_of(label, form)
    }
    for name, label in given:
        if words(name) in index.spellings and not signs(fold(name)):
            written = words(name) if has_unspaced(fold(name)) else spaced(fold(name).lower()).strip()
            found |= dict.fromkeys([words(name), written], (label, NAME))
    return found


def _loose_forms(form: str) -> list[str]:
    """One word as two ("hate speech"), two in the other order ("agree strongly"), or more by their initials."""
    parts = form.split()
    if not form.isascii() or not "".join(parts).isalpha():
        return []
    if len(parts) == 1:
        return [f"{form[:cut]} {form[cut:]}" for cut in range(4, len(form) - 3)]
    if len(parts) == 2:
        return [f"{parts[1]} {parts[0]}"] if min(map(len, parts)) > 3 else []
    initials = "".join(part[0] for part in parts)
    return [] if set(initials[1:]) & set("aeiou") else [initials]  # With a vowel they may be a word.


def _respellings(form: str) -> set[str]:
    """The British spelling of an American one and the reverse, and the feminine of a Romance adjective."""
    return {pattern.sub(replacement, form) for pattern, replacement in _RESPELLINGS if pattern.search(form)}


def _literals(names: Names, bare_keys: set[int]) -> dict[str, tuple[int, int]]:
    """The spellings that are found as they stand, since their signs matter."""
    found = {form: (label, NAME) for form, label in names.index.symbolic.items() if form and label not in bare_keys}
    for name, label in names.index.given:
        for spelling in (literal(name), *VARIANTS.get(words(name), ())):
            if signs(spelling):
                forms = (spelling, _COMPARISON.sub(r"\1", spelling), _COMPARISON.sub(r" \1 ", spelling))
                found |= dict.fromkeys(forms, (label, NAME))
        if not name.isascii():
            found[json.dumps(name).strip('"').lower()] = (label, NAME)  # as in JSON that is cut off
    return found


def _stems(names: Names) -> dict[str, int]:
    """The start of each label that its other inflections share, in any language."""
    pairs = []
    for name, label in names.index.given:
        form = words(uncamelled(name))
        if form.count(" ") < 2 and form[-1:] not in "0123456789" and not has_unspaced(form) and not signs(name):
            starts = (
                (form, stem(form), form.rstrip("aeiof")) if form.isascii() else (form, _COMBINING.sub("", form)[:-2])
            )
            pairs += [(start, label) for start in starts if len(start) >= _SHORTEST_STEM and start[-2] != " "]
    return owners(pairs)


def _opposites(names: Names) -> dict[int, tuple[int, int]]:
    """For `spam` the label `not spam`, and for `valid` the label `invalid`, each with its kind of mention."""
    labels = {words(uncamelled(name)): label for label, name in enumerate(names.names)}
    prefixes = dict.fromkeys(LISTS["opposite-prefixes"], OPPOSITE) | dict.fromkeys(("not ", "non ", "no "), NEGATED)
    pairs = ((label, prefix + form, kind) for form, label in labels.items() for prefix, kind in prefixes.items())
    return {label: (labels[other], kind) for label, other, kind in pairs if other in labels}
