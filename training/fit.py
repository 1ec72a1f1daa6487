"""Training the network on weighted examples."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from labelparse.parsing.verdict.features import AFTER, BEFORE, FIRST_WORD, UNKNOWN, WIDTH
from training.examples import Example, Tokens
from training.torch_network import TorchNetwork, batch_of, losses

BATCH_SIZE = 256
LEARNING_RATE = 5e-3
WEIGHT_DECAY = 0.1
WORD_DROPOUT = (0.0, 0.05, 0.1, 0.1, 0.15, 0.2, 0.3)
"""Each example has one of these shares of its words hidden."""
UNKNOWN_LANGUAGE = 0.08
"""This share of real replies has every word hidden. Made-up ones would teach the wrong odds for such a reply."""
WORD_SWAP = 0.07
"""The share of words that are swapped for others, since a known word in a new setting is noise too."""
FEATURE_DROPOUT = 0.1
MISREAD_A_BATCH = 16
MISREAD_LOSS = 0.08

_IS_FEATURE = torch.arange(WIDTH) > BEFORE + AFTER + 1  # all but the first, which says what is asked


def vocabulary_indexes(tokens: Tokens, words: list[str]) -> Tensor:
    """For each index that an example may hold, its index under this vocabulary."""
    indexes = torch.full((FIRST_WORD + len(tokens),), UNKNOWN)
    indexes[:FIRST_WORD] = torch.arange(FIRST_WORD)
    indexes[[tokens[word] for word in words]] = torch.arange(FIRST_WORD, FIRST_WORD + len(words))
    return indexes


def fit(
    examples: Sequence[Example],
    weights: Sequence[float],
    plain: Sequence[Example],
    tokens: Tokens,
    words: list[str],
    pretrained: Tensor,
    steps: int,
    seed: int,
) -> TorchNetwork:
    """Train on examples drawn by their weights, and give the running average of the network's weights.

    From half way on, those of the `plain` examples that are still misread are added to the batches.
    """
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    indexes = vocabulary_indexes(tokens, words)
    is_word = torch.tensor([False] * FIRST_WORD + [word[0].isalpha() for word in words])
    network = TorchNetwork(pretrained)
    average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.97))
    optimizer = torch.optim.AdamW(network.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, LEARNING_RATE, steps, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    drawn = random.choice(len(examples), (steps, BATCH_SIZE), p=np.divide(weights, sum(weights)))
    misread: list[Example] = []
    for step, places in enumerate(drawn):
        if step >= steps // 2 and step % max(steps // 16, 1) == 0:
            misread = misread[-2000:] + _misread(network, plain, indexes)
        extra = [misread[place] for place in random.integers(len(misread), size=MISREAD_A_BATCH)] if misread else []
        chosen = [*extra, *(examples[place] for place in places[len(extra) :])]
        batch = batch_of(chosen)
        is_foreign = (random.random(BATCH_SIZE) < UNKNOWN_LANGUAGE) & [example.is_real for example in chosen]
        hidden_shares = torch.tensor(np.where(is_foreign, 1, random.choice(WORD_DROPOUT, BATCH_SIZE)))
        clean = indexes[batch.inputs]
        noisy = _with_noise(clean, is_word, hidden_shares[batch.reply, None].float())
        inputs = torch.where(batch.reply[:, None] < len(extra), clean, noisy)
        optimizer.zero_grad()
        losses(network(batch._replace(inputs=inputs)), batch).mean().backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        if step % max(steps // 500, 1) == 0 or step == steps - 1:  # So it spans the same share of any run.
            average.update_parameters(network)
    assert isinstance(average.module, TorchNetwork)
    return average.module.eval()


def _misread(network: TorchNetwork, examples: Sequence[Example], indexes: Tensor) -> list[Example]:
    """The examples that the network gets wrong, or right with little margin."""
    found = []
    network.eval()
    with torch.no_grad():
        for start in range(0, len(examples), 2 * BATCH_SIZE):
            batch = batch_of(chunk := examples[start : start + 2 * BATCH_SIZE])
            loss = losses(network(batch._replace(inputs=indexes[batch.inputs])), batch)
            found += [example for example, each in zip(chunk, loss.tolist(), strict=True) if each > MISREAD_LOSS]
    network.train()
    return found


def _with_noise(inputs: Tensor, is_word: Tensor, hidden_shares: Tensor) -> Tensor:
    """Rows with some words swapped or hidden, and some features hidden."""
    are_words, draws = is_word[inputs], torch.rand(inputs.shape)
    is_swapped = are_words & (draws > 1 - WORD_SWAP)
    inputs = inputs.masked_scatter(is_swapped, inputs[is_swapped].roll(97))
    return inputs.masked_fill(draws < torch.where(are_words, hidden_shares, FEATURE_DROPOUT * _IS_FEATURE), UNKNOWN)
