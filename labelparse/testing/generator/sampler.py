"""The generator's source of randomness: a function that picks from a sequence whose simplest choice is first."""

from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Protocol, TypeVar

T = TypeVar("T")

# Identifies a draw: the number of choices, and how many draws with that number came before it.
DrawKey = tuple[int, int]


class Pick(Protocol):
    def __call__(self, choices: Sequence[T], /) -> T: ...


class Sampler:
    """A seeded, uniform sampler that gives the same draws on every machine and Python version.

    Draws are independent of each other, so shrinking can force those in `simplified` to the first choice without
    changing the rest. With a `turn`, the first draw is round-robin.
    """

    def __init__(self, seed: str, simplified: frozenset[DrawKey] = frozenset(), turn: int | None = None) -> None:
        self.seed = seed
        self.simplified = simplified
        self.turn = turn
        self.draws: list[DrawKey] = []
        self._seen: Counter[int] = Counter()

    def __call__(self, choices: Sequence[T], /) -> T:
        size = len(choices)
        draw = (size, self._seen[size])
        self._seen[size] += 1
        if size == 1 or draw in self.simplified:
            return choices[0]
        self.draws.append(draw)
        if self.turn is not None and len(self.draws) == 1:
            return choices[self.turn % size]
        return choices[int.from_bytes(blake2b(f"{self.seed}{draw}".encode(), digest_size=8).digest()) % size]


def pick_each(pick: Pick, choices: Sequence[T]) -> Iterator[T]:
    """Yield the choices in a random order, drawing only as far as the caller reads."""
    left = list(choices)
    while left:
        yield left.pop(pick(range(len(left))))
