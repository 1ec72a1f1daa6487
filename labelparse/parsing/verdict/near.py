"""Step 2, for near matches: phrases that are not a label's spelling but may stand for it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from rapidfuzz import fuzz, process

from labelparse.parsing.labels import LabelSet, Names
from labelparse.parsing.near_spellings import FILLERS, NEGATIONS, nearest
from labelparse.parsing.normalize import has_unspaced, in_word, spaced
from labelparse.parsing.result import Span
from labelparse.parsing.spellings import unaccented, uncamelled, words
from labelparse.parsing.verdict.mentions import (
    EDGE,
    KEY,
    KEY_AND_OTHER_TEXT,
    KEY_AND_OTHER_WORD,
    KEY_AND_TEXT,
    NEAR,
    OVERLAP,
    Mention,
    edges,
)
from labelparse.parsing.verdict.option_texts import plain_text, plain_texts

# Options' texts have commas and brackets of their own.
_CLASS_PHRASE = re.compile(r"""(?:[^\n:;!?。"*.,()\[\]]++|\.(?=\w)|(?<=\w)\()++""")
_OPTION_PHRASE = re.compile(r"""(?:[^\n:;!?。"*.]++|\.(?=\w))++""")
_LINK = re.compile(r" (?:is|as|be) |\\boxed\{|<\w+>|= ")
_TRIMMED = re.compile(r"(?:[\s'`$>_#]|- )*+((?:[^<]|<(?!/))*[^\s'`$_<])")
_CUE_LENGTH = 25
_LIKE = 65
"""The least similarity, out of 100, between a phrase and an option's text for the two to be compared word by word."""
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"[^ ]*[^ \d][^ ]*")


def near_matches(low: str, labels: LabelSet, exact: list[Mention], everywhere: bool) -> list[Mention]:
    """The phrases at a reply's start and end that nearly spell a label, or are an option's value.

    Unless `everywhere`, only short lines are searched that have no mention, or one that a word may turn into another.
    """
    options = plain_texts(labels.texts) if labels.texts else None
    longest = 12 + 3 * (max(map(len, options)) if options else labels.names_index.longest) // 2
    is_nested = not options and bool(labels.names_index.index.qualifiers)
    found = []
    for since, until in edges(low) if everywhere else _short_lines(low, longest + _CUE_LENGTH):
        on_line = [mention for mention in exact if mention[0] < until and since < mention[1]]
        if on_line and not (everywhere or is_nested):
            continue
        for start, end in _phrases(low, since, until, _OPTION_PHRASE if options else _CLASS_PHRASE, longest):
            inside = [mention for mention in on_line if mention[0] < end and start < mention[1]]
            # A phrase is worth comparing where it has no mention, or is longer than the one that it has.
            if len(inside) > 1 or any(a < start or end < b or (a, b) == (start, end) for a, b, _, _ in inside):
                continue
            if inside and inside[0][3] in (KEY, KEY_AND_TEXT, KEY_AND_OTHER_TEXT, KEY_AND_OTHER_WORD):
                continue  # The text beside a key has been weighed with it.
            phrase = low[start:end]
            label = _option(phrase, options, labels) if options else _class(phrase, labels.names_index)
            if label is not None and not (inside and inside[0][2] == label):
                found.append((start, end, label, NEAR))
    return found


def _short_lines(low: str, longest: int) -> Iterator[Span]:
    for start, until in edges(low, EDGE // 2 + longest):
        for line in low[start:until].split("\n"):
            if 0 < len(line) <= longest:
                yield start, start + len(line)
            start += len(line) + 1


def _phrases(low: str, since: int, until: int, pattern: re.Pattern[str], longest: int) -> Iterator[Span]:
    """The short spans between punctuation, and the end of each after a word such as "is"."""
    for phrase in pattern.finditer(low, since, until):
        start, end = phrase.span()
        if (start == since and in_word(low[start - 1 : start])) or in_word(low[end : end + 1]):
            continue  # The edge cuts it.
        links = _LINK.finditer(low, max(start, end - longest - 8), end)
        for begin in (start, *(link.end() for link in links)):
            if end - begin <= longest and (said := _TRIMMED.match(low, begin, end)):
                yield said.span(1)


def _class(phrase: str, names: Names) -> int | None:
    """The label that a phrase nearly spells, with the same signs."""
    label = None if phrase.isascii() else names.index.spellings.get(words(unaccented(phrase)))
    if label is None:
        label = _nearest_class(phrase, names)
    return label if label is not None and label >= 0 and names.index.has_signs_of(label, phrase) else None


def _nearest_class(phrase: str, names: Names) -> int | None:
    starts = _word_starts(names)
    if phrase[:2] not in starts and phrase[phrase.find(" ") + 1 :][:2] not in starts:
        return None
    said = words(phrase)
    label = names.index.spelled(phrase) if not said.isdigit() else None
    if label is None and len(said) > 2 and (not names.keys or names.aliases):
        label = nearest(said, names.index, is_option=False)
    return label


@lru_cache(maxsize=256)
def _word_starts(names: Names) -> set[str]:
    """How a word of any spelling may start, even with two letters swapped. Most phrases have no such word."""
    forms = [*names.index.spellings, *(form for form, label in names.index.stand_ins.items() if label >= 0)]
    return {start for word in " ".join(forms).split() for start in (word[:2], word[:3:2])}


def _option(phrase: str, options: list[str], labels: LabelSet) -> int | None:
    # Indexing the options takes longer than all the rest, so it waits for a phrase that is like one.
    if len(phrase) < 40 and _DIGIT.search(phrase) and any(map(_DIGIT.search, options)):
        label = labels.text_index.spelled(phrase if "{" in phrase else phrase.rstrip("}"))
        if label is not None:
            return label if label >= 0 else None
    if len(phrase) > 2 and process.extractOne(phrase, options, scorer=fuzz.token_sort_ratio, score_cutoff=_LIKE):
        label = nearest(words(phrase), labels.text_index, is_option=True)
        # Formulas with the same letters and digits differ by their signs.
        return label if label is None or "\\" not in options[label] else None
    return None


def overlaps(low: str, labels: LabelSet) -> list[Mention]:
    """The sentences at a reply's start and end that have most of the words of one label, and more than of any other."""
    wanted = _stems_of(labels.texts or labels.names)
    if not labels.texts and not any(len(stems) > 1 and all(map(low.__contains__, stems)) for stems in wanted):
        return []
    found = []
    for edge in edges(low):
        for sentence in _OPTION_PHRASE.finditer(low, *edge):
            places = _stems(sentence[0])
            shares = [len(stems & places.keys()) / len(stems) if stems else 0 for stems in wanted]
            best, second = sorted([*shares, 0], reverse=True)[:2]
            # A class name with a word missing is an invented name.
            if best < (0.5 if labels.texts else 1) or best - second < 0.1:
                continue
            label = shares.index(best)
            spans = sorted(places[stem] for stem in wanted[label] & places.keys())
            start, end = sentence.start() + spans[0][0], sentence.start() + spans[-1][1]
            if (labels.texts or len(spans) > 1) and NEGATIONS & _stems(low[start:end]).keys() == NEGATIONS & wanted[
                label
            ]:
                found.append((start, end, label, OVERLAP))
    return found


@lru_cache(maxsize=256)
def _stems_of(texts: tuple[str, ...]) -> list[set[str]]:
    return [set(_stems(plain_text(uncamelled(text)))) for text in texts]


def _stems(low: str) -> dict[str, Span]:
    """The start of each word that carries meaning, with its place. A script without spaces goes by pairs of signs."""
    if has_unspaced(low):
        return {low[at : at + 2]: (at, at + 2) for at in range(len(low) - 1)}
    found = (word for word in _WORD.finditer(spaced(low)) if word[0] not in FILLERS)
    return {word[0][:5].removesuffix("s") if word[0].isalpha() else word[0]: word.span() for word in found}
