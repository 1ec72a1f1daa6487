"""Batched generation with transformers, with the prompts' shared prefix computed once."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from labelparse._util.extras import needs_extra
from labelparse.llm.interface import Request

with needs_extra("local"):
    import torch
    from transformers import DynamicCache, GenerationConfig, LogitsProcessorList

Tokens = list[int]

# A batch of long prompts has fewer rows, so that it holds at most these many tokens, and bytes of keys and values.
BATCH_TOKENS = 32_768
BATCH_BYTES = 2 << 30
# Architectures in which tokens meet only through causal attention, so that masked padding may follow the prefix.
_PLAIN_ATTENTION = {"gpt2", "granite", "llama", "mistral", "qwen2", "qwen3", "smollm3"}
_PAD = -1


@dataclass
class Generation:
    """A request on its way to a reply, whose last token is the one that stopped it."""

    index: int
    request: Request
    prompt: Tokens
    reply: Tokens = field(default_factory=list)

    def __post_init__(self) -> None:
        # With a generator of its own, a reply does not depend on which requests share its batch.
        self.generator = torch.Generator().manual_seed(self.request.seed) if self.request.temperature else None


class Decoder:
    """`model.generate` on padded batches."""

    def __init__(self, model: Any, stops: Tokens, batch_size: int) -> None:
        self.model = model
        self.stops = stops
        self.batch_size = batch_size
        self.batch_tokens = min(BATCH_TOKENS, BATCH_BYTES // _token_bytes(model))
        self.caches_prefix = _can_cache_prefix(model.config)
        # A checkpoint's own sampling and penalties would make "temperature 0" mean something else for each model.
        own = model.generation_config
        model.generation_config = GenerationConfig(
            do_sample=False,
            use_cache=True,
            eos_token_id=stops or None,
            pad_token_id=stops[0] if stops else 0,
            bos_token_id=own.bos_token_id,
            decoder_start_token_id=own.decoder_start_token_id,
        )

    def generate(self, rows: Sequence[Generation]) -> Iterator[list[Generation]]:
        """Fill in each row's reply, and yield the rows a batch at a time."""
        prefix, cache = self._prefill(rows)
        batch: list[Generation] = []
        for row in sorted(rows, key=lambda row: len(row.prompt)):  # Similar lengths waste the least on padding.
            size = min(self.batch_size, self.batch_tokens // (len(row.prompt) + row.request.max_tokens))
            if batch and len(batch) >= size:
                yield self._finish(batch, prefix, cache)
                batch = []
            batch.append(row)
        yield self._finish(batch, prefix, cache)

    def _prefill(self, rows: Sequence[Generation]) -> tuple[Tokens, Any]:
        """The tokens that all prompts start with, and their KV cache."""
        # Each prompt keeps its last token, whose scores start the reply.
        columns = zip(*(row.prompt[:-1] for row in rows), strict=False)
        prefix = [tokens[0] for tokens in takewhile(lambda tokens: len(set(tokens)) == 1, columns)]
        if not (self.caches_prefix and prefix and len(rows) > 1):
            return [], None
        cache = DynamicCache(config=self.model.config)
        with torch.no_grad():
            self.model.base_model(torch.tensor([prefix], device=self.model.device), cache=cache, use_cache=True)
        return prefix, cache

    def _finish(self, batch: list[Generation], prefix: Tokens, cache: Any) -> list[Generation]:
        seq2seq, longest = self.model.config.is_encoder_decoder, len(batch[-1].prompt)
        padded = []
        for row in batch:
            start = len(row.prompt) if seq2seq else len(prefix)
            padded.append(row.prompt[:start] + [_PAD] * (longest - len(row.prompt)) + row.prompt[start:])
        ids = torch.tensor(padded, device=self.model.device)
        if prefix:
            cache = deepcopy(cache)
            cache.batch_repeat_interleave(len(batch))
        generated = self.model.generate(
            input_ids=ids.clamp(min=0),
            attention_mask=(ids != _PAD).long(),
            max_new_tokens=max(row.request.max_tokens for row in batch),
            logits_processor=LogitsProcessorList([lambda _, scores: _perturb(scores, batch)]),
            **({"cache": cache} if prefix else {}),
        )
        for row, tokens in zip(batch, generated[:, 1 if seq2seq else longest :].tolist(), strict=True):
            for token in tokens[: row.request.max_tokens]:
                row.reply.append(token)
                if token in self.stops:
                    break
        return batch


def _can_cache_prefix(config: Any) -> bool:
    # These two kinds of rotary position change with the length of the input.
    rope = (getattr(config, "rope_parameters", None) or {}).get("rope_type")
    windowed = getattr(config, "sliding_window", None)
    return config.model_type in _PLAIN_ATTENTION and not windowed and rope not in ("dynamic", "longrope")


def _token_bytes(model: Any) -> int:
    """About what one token's keys and values take in all layers."""
    config = model.config.get_text_config()
    heads = getattr(config, "num_attention_heads", 1)
    width = getattr(config, "head_dim", None) or getattr(config, "hidden_size", heads) // heads
    key_heads = getattr(config, "num_key_value_heads", None) or heads
    return int(2 * getattr(config, "num_hidden_layers", 1) * key_heads * width * model.dtype.itemsize)


def _perturb(scores: torch.Tensor, rows: Sequence[Generation]) -> torch.Tensor:
    """Make each row's highest score a draw at its temperature (the Gumbel-max trick)."""
    for position, row in enumerate(rows):
        if row.request.temperature:
            noise = torch.empty(scores.shape[1]).exponential_(generator=row.generator).log()
            scores[position] -= row.request.temperature * noise.to(scores.device)
    return scores
