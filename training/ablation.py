"""What each feature is worth: the loss on held-out replies when it is hidden from a trained network."""

from collections.abc import Sequence

import torch
from torch import Tensor

from labelparse.parsing.verdict.features import AFTER, BEFORE, SIZES, UNKNOWN
from training.examples import Example
from training.torch_network import TorchNetwork, batch_of, losses

PLACES = {
    "nothing": [],
    "the words over 8 before": list(range(BEFORE - 8)),
    "the words over 4 after": list(range(BEFORE + 5, BEFORE + AFTER + 1)),
    # The first two groups of indexes are tokens, and the third says what is asked.
    **{name: [place] for place, name in enumerate(list(SIZES)[3:], BEFORE + AFTER + 2)},
}


def ablation_losses(network: TorchNetwork, examples: Sequence[Example], indexes: Tensor) -> Tensor:
    """The summed loss with each entry of PLACES hidden in turn."""
    batch = batch_of(examples)
    inputs = indexes[batch.inputs]
    with torch.no_grad():
        hidden = (inputs.index_fill(1, torch.tensor(places, dtype=torch.long), UNKNOWN) for places in PLACES.values())
        return torch.stack([losses(network(batch._replace(inputs=each)), batch).sum() for each in hidden])


def ablation_report(totals: Tensor) -> str:
    rises = (f"{name} {total / totals[0] - 1:+.1%}" for name, total in list(zip(PLACES, totals, strict=True))[1:])
    return f"Held-out loss with one input hidden: {', '.join(rises)}."
