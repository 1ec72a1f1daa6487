"""Step 3: the trained networks, which share a vocabulary, and scoring a batch of replies with them."""

import zlib
from collections.abc import Sequence
from functools import cached_property
from io import BytesIO
from itertools import chain
from pathlib import Path

import numpy as np

from labelparse.parsing.verdict.choice import Outputs
from labelparse.parsing.verdict.features import FIRST_WORD, WIDTH
from labelparse.parsing.verdict.network import Network, adjacency

WEIGHTS = Path(__file__).with_name("weights.npz")
_REPLIES_AT_ONCE = 64
"""More would not fit the processor's cache."""


class Ensemble:
    """The networks of an `.npz` file that `training/` wrote. Most replies need only the first."""

    def __init__(self, path: Path) -> None:
        self._content = path.read_bytes()
        self.digest = f"{zlib.crc32(self._content):08x}"
        with np.load(BytesIO(self._content)) as stored:
            self._size = int(stored["size"])
            vocabulary = stored["vocabulary"].tobytes().decode().split(" ")
        self.words = {word: index for index, word in enumerate(vocabulary, FIRST_WORD)}
        self._first = self._load(0)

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

    @cached_property
    def _others(self) -> list[Network]:
        return [self._load(number) for number in range(1, self._size)]

    def _load(self, number: int) -> Network:
        with np.load(BytesIO(self._content)) as stored:
            embeddings = stored[f"{number}.embeddings"].astype(np.float32)
            layers = [
                (
                    stored[f"{number}.weight{layer}"].astype(np.float32) * scale,
                    stored[f"{number}.bias{layer}"].astype(np.float32) * scale,
                )
                for layer, scale in enumerate(stored[f"{number}.scales"])
            ]
        return Network(embeddings, layers)
