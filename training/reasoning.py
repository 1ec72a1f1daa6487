"""Rows from chains of thought that were written for training, cut off as a token budget would cut them."""

from collections.abc import Iterator
from random import Random

from training.rows import DATA, Row, records

_OPENINGS = ("<think>\n", "<think>\n", "<think>", "")
_SHORTEST = 120


def cut_reasoning(random: Random, cuts: int) -> Iterator[Row]:
    """Each chain of thought, cut `cuts` times before the sentence that commits to a label, and half as often after."""
    for record in records(DATA / "reasoning.jsonl"):
        text, labels, (start, end) = record["output"], record["labels"], record["commits"]
        for _ in range(cuts):
            # Half of the cuts fall in the last third, where the reasoning already leans one way.
            length = random.randint(random.choice((min(_SHORTEST, start), 2 * start // 3)), start)
            yield Row(random.choice(_OPENINGS) + text[:length], labels, None, "no-answer")
        for _ in range(cuts // 2):
            yield Row(random.choice(_OPENINGS) + text[: random.randint(end, len(text))], labels, record["reading"])
