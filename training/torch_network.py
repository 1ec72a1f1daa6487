"""The network of `labelparse.parsing.verdict.network` in torch, and writing its weights for NumPy."""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from labelparse.parsing.verdict.choice import FIRST_REASON, MEMBER, PREDICTED_REASONS, SCORE
from labelparse.parsing.verdict.features import FIRST_MENTION, FIRST_WORD, ORDERS, SIZES, WINDOW
from labelparse.parsing.verdict.network import CEILING, KERNEL, NEAREST, RELATIONS, ROUNDS, STEPS, ZONES, relations
from training.examples import Example

EMBEDDING, CHANNELS, HIDDEN, MESSAGE = 24, 48, 64, 16
DROPOUT = 0.1
UNIT = 64
"""The whole number that stands for 1 in an embedding or an activation."""
_TOP, _WIDEST = CEILING / UNIT, 127 / UNIT


class Batch(NamedTuple):
    """Examples with their rows end to end."""

    inputs: Tensor
    reply: Tensor
    """The example that each row belongs to."""
    label: Tensor
    """A number for each pair of example and label."""
    is_right: Tensor
    last: Tensor
    """Each example's row for no label."""
    senders: Tensor
    receivers: Tensor
    """For each message, the row that gets it times RELATIONS, plus the relation."""
    reason: Tensor
    multiple: Tensor


@cache
def _messages(labels: tuple[int, ...]) -> tuple[NDArray[np.int64], ...]:
    """The senders and receivers among rows with these labels, and the first row of each row's label."""
    own = np.array(labels)
    is_same = own[:, None] == own
    receivers, senders = np.where(is_same[:, None], *relations(len(own))).reshape(-1, len(own)).nonzero()
    return senders, receivers, is_same.argmax(1)


def batch_of(examples: Sequence[Example]) -> Batch:
    sizes = np.array([len(example.labels) for example in examples])
    starts = np.cumsum(sizes) - sizes
    senders, receivers, firsts = zip(*(_messages(tuple(example.labels.tolist())) for example in examples), strict=True)
    shifts = starts.repeat([len(each) for each in senders])
    arrays = (
        np.concatenate([example.inputs for example in examples]).astype(np.int64),
        np.arange(len(examples)).repeat(sizes),
        np.concatenate(firsts) + starts.repeat(sizes),
        np.concatenate([example.is_right for example in examples]),
        starts + sizes - 1,
        np.concatenate(senders) + shifts,
        np.concatenate(receivers) + RELATIONS * shifts,
        np.array([example.reason for example in examples]),
        np.array([example.multiple for example in examples]),
    )
    return Batch(*map(torch.from_numpy, arrays))


def _shared_parts() -> Tensor:
    """What each index that is not a word is made of. A mention has a part that all share, its order and its kind."""
    parts = np.eye(FIRST_WORD, dtype=np.float32)
    for index in range(FIRST_MENTION, FIRST_MENTION + SIZES["mention"]):
        kind, order = divmod(index - FIRST_MENTION, ORDERS)
        parts[index, index] = 0
        parts[index, FIRST_MENTION + np.array([0, 1 + order, 1 + ORDERS + kind])] = 1, 0.6, 0.4
    return torch.from_numpy(parts)


class TorchNetwork(nn.Module):
    """An embedding is a part of its own plus a shared one: for a word, a projection of its pretrained vector."""

    def __init__(self, pretrained: Tensor) -> None:
        super().__init__()
        self.pretrained, self.parts = pretrained, _shared_parts()
        self.of_pretrained = nn.Linear(pretrained.shape[1], EMBEDDING, bias=False)
        self.of_parts = nn.Parameter(0.3 * torch.randn(FIRST_WORD, EMBEDDING))
        self.own = nn.Parameter(0.05 * torch.randn(FIRST_WORD + len(pretrained), EMBEDDING))
        self.convolution = nn.Conv2d(EMBEDDING, CHANNELS, (1, KERNEL))
        self.first = nn.Linear(len(NEAREST) * EMBEDDING + ZONES * CHANNELS, HIDDEN)
        self.rounds = nn.ModuleList(nn.Linear(HIDDEN + RELATIONS * MESSAGE, HIDDEN) for _ in range(ROUNDS))
        self.head = nn.Linear(HIDDEN, FIRST_REASON + len(PREDICTED_REASONS))

    def embeddings(self) -> Tensor:
        shared = torch.cat([self.parts @ self.of_parts, self.of_pretrained(self.pretrained)])
        return (shared + self.own).clamp(-_WIDEST, _WIDEST)

    def forward(self, batch: Batch) -> Tensor:
        count = len(batch.inputs)
        embeddings = self.embeddings()
        windows = embeddings.index_select(0, batch.inputs[:, :WINDOW].flatten()).view(1, count, WINDOW, EMBEDDING)
        nearest = embeddings.index_select(0, batch.inputs[:, NEAREST].flatten()).view(count, -1)
        with torch.autocast("cpu", enabled=self.training):
            # As one image whose lines are the windows, which torch convolves fastest.
            zones = functional.max_pool2d(self.convolution(windows.permute(0, 3, 1, 2)), (1, STEPS // ZONES))
            pooled = functional.hardtanh(zones.permute(0, 2, 3, 1).reshape(count, -1), 0, _TOP)
            hidden = self._activated(self.first(torch.cat([nearest.to(pooled.dtype), pooled], 1))).float()
        for layer in self.rounds:
            sent = hidden[:, :MESSAGE].index_select(0, batch.senders)
            messages = sent.new_zeros(count * RELATIONS, MESSAGE).index_add(0, batch.receivers, sent)
            hidden = self._activated(layer(torch.cat([hidden, messages.clamp(max=_TOP).view(count, -1)], 1)))
        outputs: Tensor = self.head(hidden)
        return outputs

    def _activated(self, sums: Tensor) -> Tensor:
        return functional.dropout(functional.hardtanh(sums, 0, _TOP), DROPOUT, self.training)


def losses(outputs: Tensor, batch: Batch) -> Tensor:
    """Each example's loss. All the candidates of the right label count together, so no span has to be marked."""
    count = len(batch.last)
    scores = outputs[:, SCORE]
    one = _log_sum(scores, batch.reply, count) - _log_sum(scores.masked_fill(~batch.is_right, -1e4), batch.reply, count)
    members = outputs[:, MEMBER]
    by_label = members.scatter_reduce(0, batch.label, members, "amax")
    is_first = batch.label == torch.arange(len(members))
    each = functional.binary_cross_entropy_with_logits(by_label, batch.is_right.float(), reduction="none")
    # A reply with no answer says nothing of its labels.
    is_last = torch.zeros_like(is_first).index_fill(0, batch.last, True)
    counts = is_last | (is_first & ~batch.is_right[batch.last][batch.reply])
    several = one.new_zeros(count).index_add(0, batch.reply, each * counts)
    reason = functional.cross_entropy(outputs[batch.last, FIRST_REASON:], batch.reason, reduction="none")
    return torch.where(batch.multiple, several, one) + 0.3 * reason


def _log_sum(scores: Tensor, reply: Tensor, count: int) -> Tensor:
    top = scores.new_zeros(count).scatter_reduce(0, reply, scores.detach(), "amax", include_self=False)
    return top + scores.new_zeros(count).index_add(0, reply, (scores - top[reply]).exp()).log()


def save(networks: Sequence[TorchNetwork], words: list[str], path: Path) -> None:
    """Write an ensemble and its vocabulary."""
    arrays = {
        f"{number}.{name}": array for number, each in enumerate(networks) for name, array in _quantized(each).items()
    }
    np.savez_compressed(
        path, size=len(networks), vocabulary=np.frombuffer(" ".join(words).encode(), np.uint8), **arrays
    )


def _quantized(network: TorchNetwork) -> dict[str, Any]:
    """The weights as integers, and for each layer the power of two that they are multiples of."""
    arrays: dict[str, Any] = {"embeddings": np.rint(network.embeddings().detach().numpy() * UNIT).astype(np.int8)}
    scales = []
    for number, layer in enumerate([network.convolution, network.first, *network.rounds, network.head]):
        assert isinstance(layer, nn.Linear | nn.Conv2d)
        assert layer.bias is not None
        unit = 1 if layer is network.head else UNIT
        bias = layer.bias.detach().numpy() * unit
        weight = layer.weight.detach().numpy().T.reshape(-1, len(bias)) * unit / UNIT
        # The finest steps at which no sum can pass 2**24 of them, where float32 stops being exact.
        largest = (CEILING * np.abs(weight).sum(0) + np.abs(bias)).max()
        scales.append(2.0 ** math.ceil(math.log2(max(largest / (0.95 * 2**24), np.abs(weight).max() / 1023))))
        arrays[f"weight{number}"] = np.ascontiguousarray(np.rint(weight / scales[-1]), np.int16)
        arrays[f"bias{number}"] = np.rint(bias / scales[-1]).astype(np.int32)
    return arrays | {"scales": np.array(scales, np.float32)}
