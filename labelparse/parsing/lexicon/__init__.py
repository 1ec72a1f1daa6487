"""The word data: a TOML file per language, all in use at once. `en.toml` explains the tables."""

import tomllib
import zlib
from pathlib import Path

from labelparse.parsing.normalize import fold

WORD_CLASSES: dict[str, str] = {}
"""The class of each cue word, such as `answer` for "verdict"."""
LISTS: dict[str, tuple[str, ...]] = {}
ALIASES: dict[str, list[str]] = {}
"""Other spellings of common labels, by the first of them."""
VARIANTS: dict[str, list[str]] = {}
"""More spellings, which only the default parser looks for."""
STAND_INS: dict[str, list[str]] = {}
"""Words that mean a common label only where they stand alone as the answer."""
RESPELLINGS: dict[str, str] = {}
"""Patterns in a label's name, and what may stand in their place."""


def _items(text: str) -> list[str]:
    return [item.strip() for item in fold(text).lower().split(",") if item.strip()]


def words_in(*classes: str) -> list[str]:
    """The cue words of any of the classes."""
    return [word for word, name in WORD_CLASSES.items() if name in classes]


def _load() -> str:
    digest = 0
    for path in sorted(Path(__file__).parent.glob("*.toml")):
        source = path.read_text("utf-8")
        digest = zlib.crc32(source.encode(), digest)
        data = tomllib.loads(source)
        for word_class, words in data.get("words", {}).items():
            WORD_CLASSES.update(dict.fromkeys(fold(words).lower().split(), word_class))
        for kind, items in data.get("lists", {}).items():
            LISTS[kind] = (*LISTS.get(kind, ()), *_items(items))
        for table, key in ((ALIASES, "aliases"), (VARIANTS, "variants"), (STAND_INS, "stand-ins")):
            for label, items in data.get(key, {}).items():
                table.setdefault(label, [label]).extend(_items(items))
        RESPELLINGS.update(data.get("respellings", {}))
    return f"{digest:08x}"


DIGEST = _load()
"""Changes with any word, so that a parser's signature does."""
