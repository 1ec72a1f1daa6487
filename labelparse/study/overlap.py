"""Which items also occur in given text files, by runs of 13 words."""

import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ahocorasick_rs import AhoCorasick

from labelparse.replies.tables import opened, read_rows, suffix
from labelparse.study.items import Item

WORDS = 13
_CHUNK = 1 << 20
# In their raw bytes, escapes or packing would hide the words.
_RECORDS = (".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
# Chinese and Japanese have no spaces, so each character counts as a word.
_UNSPACED = re.compile("[\u3040-\u30ff\u3400-\u9fff]")


class _Letters(dict[int, str]):
    """For `str.translate`: letters, their marks and digits in one case and form, and a space for anything else."""

    def __missing__(self, code: int) -> str:
        parts = unicodedata.normalize("NFKD", chr(code)).casefold()
        kept = (part if unicodedata.category(part)[0] in "LMN" else " " for part in parts)
        return self.setdefault(code, _UNSPACED.sub(r" \g<0> ", "".join(kept)))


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
    find = AhoCorasick(owners).find_matches_as_strings
    longest = max(map(len, owners))
    runs = {run for path in files for window in _windows(path, longest) for run in find(window, overlapping=True)}
    found = {owner for run in runs for owner in owners[run]}
    return [item.id for item in items if item.id in found]


def _windows(path: Path, carry: int) -> Iterator[str]:
    """A file's words, one space apart, in pieces that each begin with the last `carry` characters of the one before."""
    window = " "
    for chunk in _chunks(path):
        # The marks keep a space at either end, where there is one.
        window = " ".join(f"^{window[-carry:]}{chunk.translate(_LETTERS)}$".split())[1:-1]
        yield window
    yield window[-carry:] + " "


def _chunks(path: Path) -> Iterator[str]:
    if suffix(path) in _RECORDS:
        yield from (f"{text} " for row in read_rows(path) for text in _texts(row))
        return
    with opened(path, str(path)) as file, io.TextIOWrapper(file, "utf-8-sig") as text:
        yield from iter(lambda: text.read(_CHUNK), "")


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        yield from (text for each in (value.values() if isinstance(value, dict) else value) for text in _texts(each))
