"""Step 2, for letters and numbers: where they stand as tokens of their own."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_uppercase

from labelparse.parsing.lexicon import LISTS
from labelparse.parsing.matching import OFF_LIST
from labelparse.parsing.normalize import LETTERS, fold
from labelparse.parsing.verdict.mentions import KEY, KEY_RUN, NUMBER, RECASED_KEY, SCALED_NUMBER, Mention, edges

_KEY = r"([A-Za-z]|[-+]?\d+(?:\.\d+)?)"
_BARE = re.compile(rf"[(\[]*{_KEY}[)\].]*")
# "Response A", "Output (b)", "LABEL_1"; "4 stars", "2_full_refusal", "B. granite"
_WITH_WORDS = re.compile(rf"[^\W\d_]{{3,}}(?:[ _-]\(?|(?=\d)){_KEY}\)?|\(?{_KEY}(?:[.):]|(?<=\d)[ _]) ?[^\W\d].*")
_ALNUM = f"[0-9A-Za-z{LETTERS}]"
# The checks on what comes before stand after the first character, so that `re` can skip ahead to one.
_NUMBER = re.compile(
    rf"([-.\d](?<!{_ALNUM}.)(?<![.^/].)(?<![^\W_]_.)(?<!\d[,:].)(?<![)}}]-)(?:(?<=\d)|(?=\d))\d*+(?:\.\d++)?+)"
    r"( ?(?:/|out of) ?(\d++))?+(?![A-Za-z%^]|[.,:]\d)"
)
# What makes a letter part of a word in another script, of an abbreviation or of a formula.
_JOINED_BEFORE = re.compile(
    rf"(?<=[{LETTERS}\\°^])|(?<={_ALNUM}['_])|(?<=[a-z]\.)[a-z]|(?<=(?:vec|hat|rac)\{{)|(?<=[}}_^]\{{)"
)
_JOINED_AFTER = re.compile(
    rf"[{LETTERS}]|\}}?[_^][\w{{\\](?<!__)|(?<=[a-zI])['-][a-z]|\.[A-Za-z]\b| ?= ?[^A-Z ]|\+\+|#(?![a-z])"
    # Before another word, a letter that is itself a word is a key only in a few phrases.
    rf"|(?<=[I{''.join(LISTS['letter-words'])}])(?<!option .)(?<!answer .)"
    rf" (?!(?:{'|'.join(LISTS['after-key'])})\b)[*\"']*{_ALNUM}"
)
_CLOSES_KEY = re.compile(r"""[).:\]*"'<。]|\s*$|\n""")
# An "A" that opens a sentence, before a word that cannot follow a key.
_ARTICLE = re.compile(
    rf"""(?:^|(?<=[\n"])|(?<=[.:!?-] ))A (?!(?:{"|".join(LISTS["after-key"])}|[a-z]+(?:s|ly))\b)[a-z]{{2}}"""
)
_OPENS_KEY = ("ption ", "nswer ", "nswer is ", "nswer: ", "hoice ")
_LOOK_ALIKES = dict(zip("АВСЕ", "ABCE", strict=True))  # Cyrillic


def keys_of(names: Sequence[str]) -> tuple[dict[str, int], set[int]]:
    """The letter or number of each label that has one, and the labels that are nothing else."""
    bare = {found[1]: index for index, name in enumerate(names) if (found := _BARE.fullmatch(fold(name).strip()))}
    matches = ((_WITH_WORDS.fullmatch(fold(name).strip()), index) for index, name in enumerate(names))
    pairs = [(found[1] or found[2], index) for found, index in matches if found]
    # One such label among many is a name like any other: "Vitamin C".
    is_pattern = 2 * len(pairs) >= max(len(names), 3) and len(dict(pairs)) == len(pairs)
    return (dict(pairs) if is_pattern else {}) | bare, set(bare.values())


def _letter_pattern(letters: str) -> re.Pattern[str]:
    """One of the letters, or a run of them, that is no part of an English word."""
    run = f"[{letters}]*+" if letters.isupper() else rf"(?:[{letters}]++(?![ :]\s*\S))?"
    return re.compile(rf"[{letters}](?<![0-9A-Za-z].){run}(?![0-9A-Za-z])")


def _is_set_off(letter: re.Match[str]) -> bool:
    """Whether a letter is marked as a key by what follows it, or by a word such as "option"."""
    text = letter.string
    return bool(_CLOSES_KEY.match(text, letter.end())) or text.endswith(_OPENS_KEY, 0, letter.start())


class KeyFinder:
    """Finds one label set's letters and numbers."""

    def __init__(self, keys: dict[str, int]) -> None:
        self.numbers = {float(key): index for key, index in keys.items() if not key.isalpha()}
        self._top = max(self.numbers, default=None)
        listed = "".join(key for key in keys if key.isalpha())
        self.letters = {key.upper(): index for key, index in keys.items() if key.isalpha()}
        if len(listed) > 1 and ascii_uppercase.startswith("".join(sorted(self.letters))):
            for beyond in ascii_uppercase[len(listed) : 8][:1]:  # A model may choose an option that is not there.
                self.letters[beyond] = OFF_LIST
                listed += beyond if listed.isupper() else beyond.lower()
        self._listed = listed and _letter_pattern(listed)
        look_alikes = "".join(other for other, letter in _LOOK_ALIKES.items() if letter in listed)
        self._recased = listed and _letter_pattern(listed.swapcase() + look_alikes)
        self.letters |= {other: self.letters[_LOOK_ALIKES[other]] for other in look_alikes}

    def find(self, text: str) -> list[Mention]:
        """The keys in a text, not in order."""
        found: list[Mention] = []
        if self._listed and self._recased:
            found += self._letters(text, self._listed.finditer(text), KEY)
            # In the middle of a reply the other case is mostly variables, unless the whole reply has been lowered.
            if text.islower():
                found += self._letters(text, self._recased.finditer(text), RECASED_KEY)
            else:
                for span in edges(text):
                    found += self._letters(text, filter(_is_set_off, self._recased.finditer(text, *span)), RECASED_KEY)
        if self.numbers:
            found += self._numbers(text)
        return found

    def _letters(self, text: str, matches: Iterator[re.Match[str]], kind: int) -> Iterator[Mention]:
        for match in matches:
            start, end = match.span()
            run = match[0].upper()
            if _JOINED_BEFORE.match(text, start) or _JOINED_AFTER.match(text, end):
                continue
            if run == "A" and _ARTICLE.match(text, start):
                continue
            if len(run) == 1:
                yield start, end, self.letters[run], kind
            elif list(run) == sorted(set(run)) and (kind == KEY or len(text) < 20):
                yield from ((at, at + 1, self.letters[letter], KEY_RUN) for at, letter in enumerate(run, start))

    def _numbers(self, text: str) -> Iterator[Mention]:
        for match in _NUMBER.finditer(text):
            if match[1].count(".") > 1 or (index := self.numbers.get(float(match[1]))) is None:
                continue
            if not match[2]:
                yield *match.span(), index, NUMBER
            elif float(match[3]) == self._top:
                yield *match.span(), index, SCALED_NUMBER
