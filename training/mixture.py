"""The training set: real, written, generated and augmented rows, and how often each is drawn."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from training.augment import Augmenter, plain_sentences
from training.examples import Example, Tokens, example_of, mentions_of
from training.reasoning import cut_reasoning
from training.rows import OWN, WRITTEN, Row, written_rows
from training.splice import Splicer
from training.templates import from_property_tests, from_templates

SHARES = {
    "read": 0.17,
    "read, augmented": 0.11,
    "labelled by 0.3.0": 0.13,
    "labelled by 0.3.0, augmented": 0.05,
    "written": 0.10,
    "written, augmented": 0.09,
    "spliced": 0.09,
    "reasoning": 0.04,
    "templates": 0.07,
    "plain": 0.09,
    "several": 0.06,
}
"""Each part's share of the examples that are drawn."""
UNCHANGED = ("read", "labelled by 0.3.0", "written", "plain")
"""The parts whose words may enter the vocabulary. The others mix one source's text into another's."""
GENERATED = 70_000
MADE_UP_ABSTENTION = 0.3
"""Made-up replies with no label are drawn this much less, or the model abstains on wording that it has not seen."""
LARGE_SOURCE = 150
"""Past this many rows, a source counts by the square root of its size."""


class Item(NamedTuple):
    part: str
    row: Row
    example: Example


def build(
    read: Sequence[Row], labelled: Sequence[Row], plain: Sequence[Row], tokens: Tokens, generated: int, seed: int
) -> list[Item]:
    """Every example that the rows give, with `generated` more from templates. `plain` ones must all be read right."""
    items = []
    for part, rows in _parts(read, labelled, plain, generated, seed):
        examples = ((row, example_of(row, tokens)) for row in rows)
        items += [
            Item("several" if row.multiple and part != "plain" else part, row, example)
            for row, example in examples
            if example
        ]
    return items


def _parts(
    read: Sequence[Row], labelled: Sequence[Row], plain: Sequence[Row], generated: int, seed: int
) -> Iterator[tuple[str, Iterable[Row]]]:
    random = Random(seed)
    written = [row for name in WRITTEN for row in written_rows(name)]
    # Padding reaches every fold, so none comes from the sources whose uniform rows are reported.
    sentences = plain_sentences([row for row in (*read, *written) if not row.draw])
    augmenter = Augmenter(random, sentences)
    yield "read", read
    yield "read, augmented", (new for row in read for new in augmenter.variants(row, 2, is_own=False))
    yield "labelled by 0.3.0", labelled
    yield "labelled by 0.3.0, augmented", (new for row in labelled for new in augmenter.variants(row, 1, is_own=False))
    yield "written", written
    yield "written, augmented", (new for row in written for new in augmenter.variants(row, 4, is_own=True))
    splicer = Splicer(random, sentences, written)
    yield "spliced", (new for row in (*read, *written) for new in splicer.variants(row, 1 if row.reading else 2))
    yield "reasoning", cut_reasoning(random, 16)
    yield "templates", from_templates(3 * generated // 7, random, sentences)
    yield "plain", [*plain, *written_rows("plain"), *from_property_tests(4 * generated // 7, seed + 1)]
    # A reply that commits to one label does so where several are allowed, too.
    singles = [row for row in (*read, *written) if isinstance(row.reading, str) and not row.implied]
    yield "several", (replace(row, reading=[str(row.reading)], multiple=True, draw="single") for row in singles[::6])
    unanswered = (row for row in (*read, *written) if row.why in ("no-answer", "refusal") and not mentions_of(row))
    yield "several", (replace(row, multiple=True, draw="single") for row in unanswered if "<" not in row.output)


def weights(items: Sequence[Item]) -> list[float]:
    """How often each item is drawn: by its part's share, with large sources and made-up abstentions drawn less."""
    sizes = Counter((item.part, item.row.source) for item in items)
    raw = []
    for part, row, _ in items:
        if row.source == OWN:
            weight = 1.0
        elif row.multiple and row.draw != "single":
            weight = 3.0  # Real replies with several labels are few.
        else:
            weight = min(1, (LARGE_SOURCE / sizes[part, row.source]) ** 0.5)
        raw.append(
            weight * (MADE_UP_ABSTENTION if row.reading is None and part not in ("read", "plain", "reasoning") else 1)
        )
    totals = dict.fromkeys(SHARES, 0.0)
    for item, weight in zip(items, raw, strict=True):
        totals[item.part] += weight
    return [SHARES[item.part] * weight / totals[item.part] for item, weight in zip(items, raw, strict=True)]
