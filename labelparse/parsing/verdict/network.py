"""Step 3: a small network that scores each candidate from its own row and from the other candidates of its reply.

A convolution runs over the window's embeddings, and is max-pooled over five zones. The result goes through a dense
layer together with the nearest tokens and the features. Two rounds of message passing follow: each candidate sums the
others' states by their relation to it (see `relations`), and goes through another dense layer.

Activations are integers, and weights are integer multiples of a power of two. Every sum is then exact in float32, in
whatever order it is added up, so a reply scores the same alone, in any batch and on any number of threads.
"""

from collections.abc import Sequence
from functools import cache
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from labelparse.parsing.verdict.features import BEFORE, WIDTH, WINDOW

Float32s = NDArray[np.float32]
Adjacency = list[tuple[slice, Float32s]]
"""For each run of replies with equally many rows: those rows, and a (reply, row and relation, sender) matrix."""
CEILING = 255
"""The highest activation."""
KERNEL = 3
STEPS = WINDOW - KERNEL + 1
ZONES = 5
NEAREST = np.r_[BEFORE - 3 : BEFORE + 4, WINDOW:WIDTH]
"""The places that the dense layer sees one by one: three tokens on each side, the mention and its features."""
RELATIONS = 7
ROUNDS = 2
_LARGEST_PRODUCT = 500_000
"""A matrix product with more multiplications wakes OpenBLAS's threads, which then spin and double the CPU time."""
_ZERO, _CEILING = np.zeros((), np.float32), np.array(CEILING, np.float32)


@cache
def relations(count: int) -> tuple[Float32s, Float32s]:
    """Which rows send to each row, as (row, relation, sender): where the two have the same label, and where not.

    The relations are: earlier and later rows of the same label; those of other labels; the row before; the row after;
    and the row for no label.
    """
    row, sender = np.indices((count, count))
    is_last = sender == count - 1
    earlier, later, never = sender < row, (sender > row) & ~is_last, sender < 0
    common = [sender == row - 1, (sender == row + 1) & ~is_last, is_last]
    same, different = [earlier, later, never, never, *common], [never, never, earlier, later, *common]
    return np.stack(same, 1).astype(np.float32), np.stack(different, 1).astype(np.float32)


def adjacency(labels: Sequence[list[int]]) -> Adjacency:
    """Which rows exchange messages, given the label of each row of each reply."""
    runs, start = [], 0
    for count, run in groupby(labels, len):
        own = np.array(list(run))
        edges = np.where(own[:, :, None, None] == own[:, None, None, :], *relations(count))
        runs.append((slice(start, start + own.size), edges.reshape(len(own), -1, count)))
        start += own.size
    return runs


class Network:
    """The forward pass in NumPy. `training.torch_network` has the same in torch."""

    def __init__(self, embeddings: Float32s, layers: Sequence[tuple[Float32s, Float32s]]) -> None:
        self._embeddings = embeddings
        (kernel, bias), self._first, *self._rounds, self._head = layers
        self._message_size = (len(self._rounds[0][0]) - len(self._first[1])) // RELATIONS
        # What each token adds to the convolution from each place in the kernel. To look it up is ten times as fast.
        self._convolved = [
            np.rint(_linear(embeddings, weight, bias * (place == 0))).astype(np.int16)
            for place, weight in enumerate(np.split(kernel, KERNEL))
        ]

    def __call__(self, rows: NDArray[np.intp], runs: Adjacency) -> Float32s:
        """The outputs for each row."""
        count, tokens, (left, middle, right) = len(rows), rows.T, self._convolved
        steps = left.take(tokens[:STEPS], 0)
        steps += middle.take(tokens[1 : STEPS + 1], 0)
        steps += right.take(tokens[2 : STEPS + 2], 0)
        zones = np.maximum.reduce(steps.reshape(ZONES, STEPS // ZONES, count, -1), 1)
        pooled = _activated(zones.swapaxes(0, 1).astype(np.float32, "C")).reshape(count, -1)
        nearest = self._embeddings.take(rows.take(NEAREST, 1), 0).reshape(count, -1)
        hidden = _dense((nearest, pooled), *self._first)
        for layer in self._rounds:
            sent = hidden[:, : self._message_size]
            messages = [edges @ sent[span].reshape(len(edges), -1, self._message_size) for span, edges in runs]
            hidden = _dense((hidden, np.minimum(np.concatenate(messages, None), _CEILING).reshape(count, -1)), *layer)
        return _linear(hidden, *self._head)


def _linear(inputs: Float32s, weight: Float32s, bias: Float32s) -> Float32s:
    step = _LARGEST_PRODUCT // weight.size
    if len(inputs) <= step:
        return inputs @ weight + bias
    return np.concatenate([inputs[start : start + step] @ weight for start in range(0, len(inputs), step)]) + bias


def _dense(inputs: tuple[Float32s, Float32s], weight: Float32s, bias: Float32s) -> Float32s:
    return _activated(np.rint(_linear(np.concatenate(inputs, 1), weight, bias)))


def _activated(sums: Float32s) -> Float32s:
    return np.minimum(np.maximum(sums, _ZERO), _CEILING)
