"""Step 3: the trained networks, which share a vocabulary, and scoring a batch of replies with them."""

import zlib
from collections.abc import Mapping, Sequence
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from labelparse.parsing.verdict.choice import Outputs
from labelparse.parsing.verdict.features import FIRST_WORD, WIDTH
from labelparse.parsing.verdict.network import Float32s, Network, adjacency

WEIGHTS = Path(__file__).with_name("weights.npz")
_REPLIES_AT_ONCE = 64
"""More would not fit the processor's cache."""


class Ensemble:
    """The networks of an `.npz` file that `training/` wrote. Most replies need only the first."""

    def __init__(self, path: Path) -> None:
        content = path.read_bytes()
        self.digest = f"{zlib.crc32(content):08x}"
        with np.load(BytesIO(content)) as stored:
            vocabulary = stored["vocabulary"].tobytes().decode().split(" ")
            self._first, *self._others = (_network(stored, number) for number in range(stored["size"]))
        self.words = {word: index for index, word in enumerate(vocabulary, FIRST_WORD)}

    def score(self, rows: Sequence[list[int]], labels: Sequence[list[int]], first: bool = True) -> list[list[Outputs]]:
        """For each reply, the outputs of the first network, or else of each of the others.

        `rows` has each reply's rows end to end, and `labels` the label of each row.
        """
        outputs: list[list[Outputs]] = [[] for _ in rows]
        by_length = sorted(range(len(rows)), key=lambda reply: len(rows[reply]))
        for start in range(0, len(rows), _REPLIES_AT_ONCE):
            replies = by_length[start : start + _REPLIES_AT_ONCE]
            inputs = np.fromiter(chain.from_iterable([rows[reply] for reply in replies]), np.intp).reshape(-1, WIDTH)
            runs = adjacency([labels[reply] for reply in replies])
            for network in [self._first] if first else self._others:
                scores, first_row = network(inputs, runs).tolist(), 0
                for reply in replies:
                    outputs[reply].append(scores[first_row : first_row + len(labels[reply])])
                    first_row += len(labels[reply])
        return outputs


def _network(stored: Mapping[str, Any], number: int) -> Network:
    def floats(name: str) -> Float32s:
        return np.asarray(stored[f"{number}.{name}"], np.float32)

    scales = enumerate(floats("scales"))
    layers = [(floats(f"weight{layer}") * scale, floats(f"bias{layer}") * scale) for layer, scale in scales]
    return Network(floats("embeddings"), layers)
