"""Which items also occur in given text files, by runs of 13 words."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import ahocorasick

from labelparse.replies.tables import opened
from labelparse.study.items import Item

WORDS = 13
_CHUNK = 1 << 20
# Chinese and Japanese have no spaces, so each character counts as a word.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


class _Letters(dict[int, str]):
    """For `str.translate`: letters and digits in one case, and a space for anything else."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        folded = f" {character} " if _UNSPACED.match(character) else character.casefold()
        return self.setdefault(code, folded if character.isalnum() else " ")


_LETTERS = _Letters()


def overlapping(items: Sequence[Item], files: Iterable[Path]) -> list[str]:
    """The ids of the items that share 13 words in a row with a file or, if they are shorter, occur in one whole."""
    owners = defaultdict(list)
    for item in items:
        words = item.text.translate(_LETTERS).split()
        for start in range(max(len(words) - WORDS + 1, 1) if words else 0):
            owners[f" {' '.join(words[start : start + WORDS])} "].append(item.id)
    if not owners:
        return []
    automaton = ahocorasick.Automaton()
    for run in owners:
        automaton.add_word(run, run)
    automaton.make_automaton()
    longest = max(map(len, owners))
    runs = {run for path in files for window in _windows(path, longest) for _, run in automaton.iter(window)}
    found = {owner for run in runs for owner in owners[run]}
    return [item.id for item in items if item.id in found]


def _windows(path: Path, carry: int) -> Iterator[str]:
    """A file's words, one space apart, in pieces that each begin with the last `carry` characters of the one before."""
    window = " "
    with opened(path, str(path)) as file, io.TextIOWrapper(file, "utf-8-sig") as text:
        while chunk := text.read(_CHUNK):
            # The marks keep a space at either end, where there is one.
            window = " ".join(f"^{window[-carry:]}{chunk.translate(_LETTERS)}$".split())[1:-1]
            yield window
    yield window[-carry:] + " "
