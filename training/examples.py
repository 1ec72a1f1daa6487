"""Rows as arrays for the network, by way of the parser's own first steps."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelparse.parsing.labels import LabelSet
from labelparse.parsing.normalize import fold
from labelparse.parsing.verdict import features, reader
from labelparse.parsing.verdict.choice import PREDICTED_REASONS
from labelparse.parsing.verdict.mentions import Mention
from training.rows import OWN, Row

NO_REASON = -100
"""Where the reason for no label is not known. Cross-entropy ignores this value."""


class Tokens(dict[str, int]):
    """Gives each token an index when it is first met. Each run then keeps those that its vocabulary has."""

    def get(self, token: str, default: object = None) -> int:
        return self.setdefault(token, features.FIRST_WORD + len(self))


class Example(NamedTuple):
    """A reply's candidates, and last its row for no label."""

    inputs: NDArray[np.int32]
    labels: NDArray[np.int32]
    is_right: NDArray[np.bool_]
    reason: int
    multiple: bool
    is_real: bool


def passage_of(row: Row) -> reader.Passage | None:
    """What the model would read of a row, or None if code settles it."""
    text = fold(row.output)
    found = reader.prepare(text, LabelSet(row.labels), None, row.multiple) if text.strip() else None
    return found if isinstance(found, reader.Passage) else None


def mentions_of(row: Row) -> list[Mention]:
    """The mentions in a plain reply, with their places in its folded text."""
    passage = passage_of(row)
    if not passage or passage.part != features.ANSWER:
        return []
    return [(start + passage.start, end + passage.start, label, kind) for start, end, label, kind in passage.mentions]


def example_of(row: Row, tokens: Tokens) -> Example | None:
    """A row as an example, or None if the model does not read it, or no candidate has its label."""
    if not (passage := passage_of(row)):
        return None
    readings = [] if row.reading is None else row.reading if isinstance(row.reading, list) else [row.reading]
    wanted = {passage.labels.values.index(label) for label in readings}
    labels = reader.row_labels(passage)
    if not wanted <= set(labels) and not row.implied:
        return None
    if row.multiple:
        is_right = [label in wanted for label in labels[:-1]] + [row.reading is None]
    else:
        is_right = [label in wanted or (label < 0 and (row.implied or not wanted)) for label in labels]
    why = "no-answer" if row.why == "truncated" else row.why
    reason = PREDICTED_REASONS.index(why) if row.reading is None and why in PREDICTED_REASONS else NO_REASON
    inputs = features.encode(passage.low, passage.mentions, passage.labels, passage.part, row.multiple, tokens)
    matrix = np.array(inputs, np.int32).reshape(-1, features.WIDTH)
    return Example(matrix, np.array(labels, np.int32), np.array(is_right), reason, row.multiple, row.source != OWN)


def vocabulary(examples: Iterable[tuple[str, Example]], tokens: Tokens, own: str, least: int = 3) -> list[str]:
    """The tokens in the windows of at least three groups of sources, or of two of the project's own replies."""
    by_group: dict[str, list[NDArray[np.int32]]] = {}
    for group, example in examples:
        by_group.setdefault(group, []).append(np.unique(example.inputs))
    size = features.FIRST_WORD + len(tokens)
    counts = {group: np.bincount(np.concatenate(found), minlength=size) for group, found in by_group.items()}
    is_own = counts.pop(own, np.zeros(size)) >= 2
    is_common = sum((count > 0 for count in counts.values()), np.zeros(size)) >= least
    return sorted(token for token, index in tokens.items() if is_own[index] or is_common[index])
