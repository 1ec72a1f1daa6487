"""Step 3: the network's input for each candidate, as a row of indexes into one table of embeddings.

A row has the tokens around the candidate, and then its features. A mention is one token that says only its kind, so
the network does not see what a label is called, unless that is an everyday word such as "no". After the candidates
comes one more row, which stands for giving no label: its window has the reply's last tokens and then its first.
"""

import re
from bisect import bisect
from collections.abc import Mapping
from itertools import accumulate, repeat

from labelparse.parsing.labels import LabelSet
from labelparse.parsing.lexicon import LISTS
from labelparse.parsing.matching import AMBIGUOUS, OFF_LIST
from labelparse.parsing.normalize import LETTERS
from labelparse.parsing.verdict.candidates import finders
from labelparse.parsing.verdict.mentions import KINDS, Mention

BEFORE, AFTER = 13, 8
"""The tokens in a candidate's window."""
_BEFORE_CHARACTERS, _AFTER_CHARACTERS = 76, 48

# A word counts by its first six letters, which stands in for stemming in any language. Korean goes by syllable, and
# other scripts without spaces by character.
_LETTER = f"[a-z{LETTERS}]"
tokenize = re.compile(
    rf" ?+({_LETTER}{{1,6}}+|\d++|\n\n?|[\u1100-\u115f][\u1160-\u11ff]*|[^\s*$`])(?:(?<={_LETTER}){_LETTER}++)?+"
).findall
_MENTION_MARK = "\xad"
"""Holds a mention's place while the text is tokenized. Folded text never has this character, the soft hyphen."""
_OPENING, _CLOSING = " *\"'`([{$_", " *\"'`)]}$_"
_ENDINGS = ".!。)]}*\"'$>`"
NEW_EXAMPLE = re.compile(rf"\n[ #*\[<]{{0,6}}+(?:next |new )?(?:{'|'.join(LISTS['headers'])}) ?\d{{0,3}}\**+[:\]>\n]")

_EVERYDAY = {word: number for number, word in enumerate(LISTS["everyday"], 1)}
_SIGNS = {sign: number for number, sign in enumerate(["", *" \n*\"'()[]{}$:.,-/<>_=?`"], 1)}
ANSWER, UNCLOSED_REASONING, ONLY_REASONING, REASONING_AND_ANSWER, FIELD_VALUE = range(5)
"""Which part of the reply is being read."""
ORDERS = 5
_NEW, _SAME, _NEXT, _SEEN, _OFF_LIST = range(ORDERS)
"""How a mention's label relates to those before it."""

SIZES = {
    "special": 4,
    "mention": ORDERS * len(KINDS),
    "setting": 5 * 2 * 3,  # the part of the reply; several labels or one; class names, keys or options
    "reply": 4 * 2,  # whether it names one label, two, more or all; whether it ends as a sentence does
    "everyday": len(_EVERYDAY) + 1,
    "sign before": len(_SIGNS) + 1,
    "sign after": len(_SIGNS) + 1,
    "context": 3 * 2 * 2,  # new examples before it; one after it; inside quotation marks
}
"""The groups of indexes that are not words. All but the first two are features, in this order."""
*_STARTS, FIRST_WORD = accumulate(SIZES.values(), initial=0)
_, FIRST_MENTION, _SETTING, _REPLY, _WORD, _LEFT, _RIGHT, _CONTEXT = _STARTS
UNKNOWN, _BEGIN, _FINISH, _NO_LABEL = range(4)
WINDOW = BEFORE + 1 + AFTER
WIDTH = WINDOW + len(SIZES) - 2


def encode(
    low: str, mentions: list[Mention], labels: LabelSet, part: int, multiple: bool, words: Mapping[str, int]
) -> list[int]:
    """The rows of a text's candidates and the row for no label, end to end. `words` gives each token's index."""
    ranks = finders(labels.names_index).ranks
    tokens, places, mentioned = _token_indexes(low, mentions, ranks, words)
    setting = _SETTING + 6 * part + 3 * multiple + (2 if labels.texts else len(ranks) == len(labels.names))
    examples = [found.start() for found in NEW_EXAMPLE.finditer(low)] if "\n" in low else []
    named = len(mentioned - {OFF_LIST, AMBIGUOUS})
    spread = 3 if named == len(labels.names) > 2 else (named > 1) + (named > 2)
    reply = _REPLY + 2 * spread + (low[-1:] in _ENDINGS)
    rows: list[int] = []
    previous = quotes = 0
    for place, (start, end, _, _) in zip(places, mentions, strict=True):
        passed = bisect(examples, start)
        quotes += low.count('"', previous, start)
        rows += tokens[place - BEFORE : place + AFTER + 1]
        rows += (
            setting,
            reply,
            _WORD + _EVERYDAY.get(low[start:end], 0),
            _LEFT + _SIGNS.get(low[start - 1 : start], 0),
            _RIGHT + _SIGNS.get(low[end : end + 1], 0),
            _CONTEXT + 4 * min(passed, 2) + 2 * (passed < len(examples)) + quotes % 2,
        )
        previous = end
    rows += [*tokens[-AFTER - BEFORE : -AFTER], _NO_LABEL, *tokens[BEFORE : BEFORE + AFTER]]
    rows += (setting, reply, _NO_LABEL, _NO_LABEL, _NO_LABEL, _CONTEXT + 4 * min(len(examples), 2))
    return rows


def _token_indexes(
    low: str, mentions: list[Mention], ranks: Mapping[int, int], words: Mapping[str, int]
) -> tuple[list[int], list[int], set[int]]:
    """A text's tokens as far as any window reaches, each mention's place among them, and the labels mentioned."""
    texts = tokenize(_MENTION_MARK.join(_gaps(low, mentions)))
    tokens = [*[_BEGIN] * BEFORE, *map(words.get, texts, repeat(UNKNOWN)), *[_FINISH] * AFTER]
    places: list[int] = []
    seen: set[int] = set()
    place = previous_label = -1
    for _, _, label, kind in mentions:
        if label < 0:
            order = _OFF_LIST
        elif label == previous_label:
            order = _SAME
        elif ranks.get(label) == ranks.get(previous_label, -2) + 1:
            order = _NEXT
        else:
            order = _SEEN if label in seen else _NEW
        place = texts.index(_MENTION_MARK, place + 1)
        tokens[BEFORE + place] = FIRST_MENTION + ORDERS * kind + order
        places.append(BEFORE + place)
        seen.add(label)
        previous_label = label
    return tokens, places, seen


def _gaps(low: str, mentions: list[Mention]) -> list[str]:
    """The text before, between and after the mentions, without the middles that no window reaches."""
    gaps, previous = [], 0
    # The brackets and quotes around a mention are features, so that they do not shift the words in its window.
    for start, end, _, _ in mentions:
        gaps.append(low[previous:start].lstrip(_CLOSING if previous else "").rstrip(_OPENING))
        previous = end
    gaps.append(low[previous:].lstrip(_CLOSING if previous else ""))
    reach = _AFTER_CHARACTERS + _BEFORE_CHARACTERS
    return [gap if len(gap) <= reach else f"{gap[:_AFTER_CHARACTERS]} {gap[-_BEFORE_CHARACTERS:]}" for gap in gaps]
