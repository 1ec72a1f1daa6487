"""A prompt condition, and the demonstrations that each of its runs shows."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from labelparse.study.items import Item

Demonstrations = tuple[Item, ...]


@dataclass(frozen=True)
class Chosen:
    """Demonstrations that are chosen for each item. `recipe` is everything that decides them."""

    choose: Callable[[Item], Demonstrations]
    recipe: Sequence[object]


Run = Demonstrations | Chosen


class Condition(NamedTuple):
    """One way of prompting for every item. The plain prompt's has no name.

    Its `runs` differ in the draw, the order or the labels of the demonstrations, and are stored as repeats.
    Where chance chose them for all items at once, each `per_draw` runs in a row share a draw.
    """

    name: str
    shots: int
    runs: Sequence[Run]
    reasoning: bool = False
    per_draw: int | None = None

    @property
    def demonstrations(self) -> Demonstrations:
        """Those of the first run, unless they differ from item to item."""
        return () if isinstance(self.runs[0], Chosen) else self.runs[0]


def fixed(name: str, demonstrations: Sequence[Item]) -> Condition:
    return Condition(name, len(demonstrations), [tuple(demonstrations)])


def digest(value: object) -> str:
    """Tells values apart, in every release."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
