"""A study's items, and seeded choices among them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple


class Item(NamedTuple):
    """A text and its gold label. `id` is its place among the table's items, from 1, or an example's name."""

    id: str
    text: str
    label: str
    options: tuple[tuple[str, str], ...] = ()
    """The keys and texts of its own options."""
    reasoning: str | None = None
    """A model's reply that ends in the gold label, which a demonstration shows in place of the label."""


class PromptExample(NamedTuple):
    """An item of an examples `file`, with the whole `row` that it was read from."""

    item: Item
    row: dict[str, Any]
    file: Path


def text_key(text: str) -> str:
    """The same for texts that differ only in case and spacing."""
    return " ".join(text.casefold().split())


def draw(seed: int, *names: object) -> int:
    """A 63-bit number fixed by the seed and the names, and the same in every release of Python and its libraries."""
    digest = hashlib.sha256(":".join(map(str, (seed, *names))).encode()).digest()
    return int.from_bytes(digest[:8]) >> 1


def seeded_order(items: Iterable[Item], seed: int) -> list[Item]:
    """The items in an order fixed by the seed. A sample is a prefix of it, so a larger one contains a smaller."""
    return sorted(items, key=lambda item: draw(seed, item.id))


def by_class(items: Iterable[Item]) -> dict[str, list[Item]]:
    classes = defaultdict(list)
    for item in items:
        classes[item.label].append(item)
    return classes


def demonstration_order(pool: Sequence[Item], sample: Iterable[Item], seed: int) -> list[Item]:
    """The pool in the order that demonstrations are taken: a class at a time, in turn, so any first k are balanced.

    A text that is in the sample, or was taken already, is left out. The pool is read from its far end, so that
    a larger sample of the same table keeps its demonstrations.
    """
    taken = {text_key(item.text) for item in sample}
    firsts: dict[str, Item] = {}
    for item in reversed(pool):
        firsts.setdefault(text_key(item.text), item)
    classes = by_class(item for text, item in firsts.items() if text not in taken)
    turns = zip_longest(*(classes[label] for label in sorted(classes, key=lambda label: draw(seed, "class", label))))
    return [item for turn in turns for item in turn if item]
