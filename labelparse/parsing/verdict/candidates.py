"""Step 2: every mention that might give the answer. It is generous, since the model weighs each."""

from functools import lru_cache

from labelparse.parsing.labels import LabelSet, Names
from labelparse.parsing.verdict.abbreviations import abbreviations
from labelparse.parsing.verdict.class_names import NameFinder
from labelparse.parsing.verdict.keys import KeyFinder, keys_of
from labelparse.parsing.verdict.mentions import (
    KEY_RUN,
    NO_OPTION,
    NUMBER_WORD,
    ORDINAL,
    RECASED_KEY,
    STEM,
    VALUE,
    VARIANT,
    Mention,
    without_overlaps,
)
from labelparse.parsing.verdict.near import near_matches, overlaps
from labelparse.parsing.verdict.option_texts import no_option_label, with_texts

REACH = 20_000
"""Of a longer reply, this many characters are searched at each end."""
FIRST, LAST = 10, 22
"""Of more mentions, this many count at each end."""
_JOINTS = ("/", "&", "-", "and", "or")
_WEAK = (STEM, RECASED_KEY, KEY_RUN, NUMBER_WORD, ORDINAL, VALUE)


class Finders:
    """What is built once for a set of names."""

    def __init__(self, names: Names) -> None:
        keys, bare_keys = keys_of(names.names)
        self.keys = KeyFinder(keys)
        self.names = NameFinder(names, keys, bare_keys)
        in_order = sorted(keys, key=lambda key: (0, key.lower()) if key.isalpha() else (1, float(key)))
        self.ranks = {keys[key]: rank for rank, key in enumerate(in_order)}
        """The place of each label that has a key. Class names have no order."""


finders = lru_cache(maxsize=256)(Finders)


def find_candidates(text: str, low: str, labels: LabelSet) -> list[Mention]:
    """The mentions in a text, in order."""
    if len(text) > 2 * REACH:
        shift = len(text) - REACH
        tail = find_candidates(text[shift:], low[shift:], labels)
        found = find_candidates(text[:REACH], low[:REACH], labels)
        found += [(start + shift, end + shift, label, kind) for start, end, label, kind in tail]
    else:
        found = _exact(text, low, labels)
        del found[FIRST:-LAST]
        is_unnamed = all(
            label < 0 or kind in _WEAK or low[start : end + 1] == "a " for start, end, label, kind in found
        )
        if near := near_matches(low, labels, found, everywhere=is_unnamed):
            found = without_overlaps(found + near)
        elif is_unnamed:
            found = without_overlaps(found + overlaps(low, labels) + abbreviations(text, labels.texts or labels.names))
    del found[FIRST:-LAST]
    return found


def _exact(text: str, low: str, labels: LabelSet) -> list[Mention]:
    finder = finders(labels.names_index)
    found = finder.keys.find(text) + finder.names.find(low)
    for place, (start, end, _, kind) in enumerate(found):
        if kind == NO_OPTION:
            found[place] = start, end, no_option_label(labels.texts or labels.names), kind
    return _with_parts_joined(
        low, without_overlaps(with_texts(text, low, found, labels.texts) if labels.texts else found)
    )


def _with_parts_joined(low: str, found: list[Mention]) -> list[Mention]:
    """Two spellings of one label side by side, such as "Science/Tech", as one mention."""
    joined = found[:1]
    for mention in found[1:]:
        start, end, label, kind = joined[-1]
        if mention[2] == label and VARIANT in (kind, mention[3]) and low[end : mention[0]].strip() in _JOINTS:
            joined[-1] = start, mention[1], label, VARIANT
        else:
            joined.append(mention)
    return joined
