"""Step 2, for options: where their texts occur, alone or beside a key."""

import re
from collections.abc import Iterator
from functools import lru_cache

from labelparse.parsing.lexicon import LISTS
from labelparse.parsing.matching import AMBIGUOUS, OFF_LIST, owners
from labelparse.parsing.normalize import finder, fold
from labelparse.parsing.spellings import NUMBER_WORDS, shortened
from labelparse.parsing.verdict.class_names import stands_apart
from labelparse.parsing.verdict.mentions import (
    EDGE,
    KEY,
    KEY_AND_OTHER_TEXT,
    KEY_AND_OTHER_WORD,
    KEY_AND_TEXT,
    NAME,
    NUMBER,
    RECASED_KEY,
    TEXT,
    VALUE,
    Mention,
    edges,
)

_AROUND = "([*$\"' \n.。"
_ARTICLE = re.compile(r"(?:the|an?) (?=.{4})")
_TO_TEXT = re.compile(r"""[)\]}*$"']{0,6}+[.:,]?+(?:[(\[)\]}*$"' ~]|\\ |- |\\text\{){0,8}+((?:the|an?) )?""")
_TO_KEY = re.compile(r"""[*$"']{0,3} ?\((?:option |choice )?""")
_LONE_WORD = re.compile(r"[A-Z][a-z]{3,}(?=[*)\"]{0,3}(?:\.?\s*$|\.?\n|\. ))")
_TEXT_END = re.compile(r"""[*$"')}\]]*+ ?(?:$|\n|[.。](?!\d))""")
_IN_FORMULA = re.compile(r"\}? ?[-+*/^=\\] ?[\w(\\]|\)[-+/^=\\]|[(_^\[]|\}\{")
_PLURAL = re.compile(r"(?<=[a-z]{3})(?:e?s|ly)\b")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_PERCENT = re.compile(r" ?%")
_KEYS = (KEY, RECASED_KEY, NUMBER, NAME)
_find_no_option = finder(LISTS["no-option"])


def plain_text(option: str) -> str:
    """An option's text as it is looked for."""
    plain = fold(option).lower().strip(_AROUND)
    return plain[article.end() :] if (article := _ARTICLE.match(plain)) else plain


@lru_cache(maxsize=1024)
def plain_texts(options: tuple[str, ...]) -> list[str]:
    return list(map(plain_text, options))


def with_texts(text: str, low: str, keys: list[Mention], options: tuple[str, ...]) -> list[Mention]:
    """The keys, each taking in an option's text that stands beside it, and the texts that stand alone."""
    plain = plain_texts(options)
    found = [_with_text(text, low, key, plain) if key[3] in _KEYS else key for key in keys if key[2] >= 0]
    labels_at = {start: (end, label) for start, end, label, _ in keys if label >= 0}
    for start, end, label, kind in _texts(low, plain):
        if (gap := _TO_KEY.match(low, end)) and gap.end() in labels_at:  # "granite (B)"
            stop, own = labels_at[gap.end()]
            agrees = own == label or (label == AMBIGUOUS and plain[own] == low[start:end])
            found.append((start, stop, own, KEY_AND_TEXT) if agrees else (start, stop, AMBIGUOUS, KEY_AND_OTHER_TEXT))
        else:
            found.append((start, end, label, kind))
    return found + [key for key in keys if key[2] < 0]  # last, since an option may be "neutral" too


def _texts(low: str, plain: list[str]) -> Iterator[Mention]:
    others = [(other, label) for label, form in enumerate(plain) if len(form) < 30 for other in _other_forms(form)]
    for form, label in (owners(others) | owners(zip(plain, range(len(plain)), strict=True))).items():
        if not form or form not in low:
            continue
        # A small value turns up all through a calculation.
        is_small = len(form) < 6 and (not form.isalpha() or form in NUMBER_WORDS.values())
        for since, until in edges(low, EDGE // 2) if is_small else [(0, len(low))]:
            start = low.find(form, since, until)
            while start >= 0:
                end = plural.end() if (plural := _PLURAL.match(low, start + len(form))) else start + len(form)
                if stands_apart(low, start, end) and not (is_small and _IN_FORMULA.match(low, end)):
                    yield start, end, label, VALUE if is_small else TEXT
                start = low.find(form, end, until)


def _other_forms(plain: str) -> list[str]:
    """Other ways to write a short option: without thousands separators, with "percent" in words, or shortened."""
    if plain[:1].isdigit() and ("," in plain or "%" in plain):
        return [_THOUSANDS.sub("", plain), _PERCENT.sub(" percent", plain)]
    return shortened(plain)


def _with_text(text: str, low: str, key: Mention, plain: list[str]) -> Mention:
    start, end, label, kind = key
    own, gap = plain[label], _TO_TEXT.match(low, end)
    assert gap is not None
    is_article = low[start:end] == "a" and gap[0] == " "  # "A kitchen is bigger."
    for place in (gap.end(), gap.start(1)) if gap[1] else (gap.end(),):
        stop = place + len(own)
        if own and not is_article and low.startswith(own, place) and stands_apart(low, place, stop):
            longer = [other for other in plain if len(other) > len(own) and low.startswith(other, place)]
            if not longer:
                return start, stop, label, KEY_AND_TEXT
    if gap[0].strip(" *") and "," not in gap[0]:
        for other in plain:
            if other and low.startswith(other, gap.end()) and _TEXT_END.match(low, stop := gap.end() + len(other)):
                return start, stop, AMBIGUOUS, KEY_AND_OTHER_TEXT
        if (word := _LONE_WORD.match(text, gap.end())) and own.isascii() and word[0][:3].lower() not in own:
            return start, end, label, KEY_AND_OTHER_WORD
    return start, end, label, KEY if kind == NAME else kind


def no_option_label(texts: tuple[str, ...]) -> int:
    """The label that says that no other is right, or OFF_LIST."""
    fits = [label for label, text in enumerate(plain_texts(texts)) if text == "none" or _find_no_option(text)]
    return fits[0] if len(fits) == 1 else OFF_LIST
