"""A scorer and a PFR metric for Inspect, which finds them by entry point as `labelparse/label` and `labelparse/pfr`."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from labelparse._util.extras import needs_extra
from labelparse.integrations.questions import gold_positions, is_right, label_positions
from labelparse.parsing.options import default_keys
from labelparse.parsing.parser import Parser

with needs_extra("inspect"):
    from inspect_ai.model import ModelOutput
    from inspect_ai.scorer import (
        CORRECT,
        INCORRECT,
        NOANSWER,
        Metric,
        SampleScore,
        Score,
        Scorer,
        Target,
        accuracy,
        metric,
        scorer,
        stderr,
    )
    from inspect_ai.solver import TaskState

# From the templates of Inspect's `multiple_choice`. A saved log keeps that setting nowhere else that a scorer sees.
_ASKS_FOR_SEVERAL = "'ANSWER: $LETTERS'"
_INSPECT_REASONS = {"empty": "no_response", "refusal": "refusal"}


@metric(scores="unreduced")
def pfr() -> Metric:
    """The share of replies, over all epochs, in which `label` found no label."""

    def compute(scores: list[SampleScore]) -> float:
        return sum(entry.score.value == NOANSWER for entry in scores) / len(scores) if scores else 0.0

    return compute


@scorer(metrics=[accuracy(), stderr(), pfr()])
def label(
    labels: Any = None,
    aliases: dict[str, list[str]] | None = None,
    layers: list[str] | None = None,
    field: str | None = None,
    min_confidence: float | None = None,
    multiple: bool | None = None,
) -> Scorer:
    """Scores the label that a reply commits to. No label is `NOANSWER`, which accuracy counts as wrong.

    `aliases`, `layers`, `field` and `min_confidence` are passed to `Parser`.

    Args:
        labels: Class names or `{key: text}` options. By default each sample's `choices` are the options.
        multiple: If true, the reply must select exactly the sample's targets. If false, it selects one label, and any
            of the targets is right. By default it is true for the prompts of `multiple_choice(multiple_correct=True)`.
    """
    make_parser = partial(Parser, aliases=aliases, layers=layers, field=field, min_confidence=min_confidence)
    if labels is not None:
        make_parser(labels)  # Bad settings fail now, before any model is called.

    async def score(state: TaskState, target: Target) -> Score:
        if labels is None and not state.choices:
            raise ValueError(f"sample {state.sample_id} has no choices, so the scorer needs labels")
        prompt = "\n".join(["", *(message.text for message in state.messages if message.role == "user"), ""])
        several = _ASKS_FOR_SEVERAL in prompt if multiple is None else multiple
        texts = [choice.value for choice in sorted(state.choices, key=lambda choice: choice.original_position)]
        keys = default_keys(len(texts))
        parser = make_parser(dict(zip(keys, texts, strict=True)) if labels is None else labels, multiple=several)
        try:
            gold = gold_positions(parser, target[0] if len(target) == 1 else list(target))
        except ValueError as error:
            raise ValueError(f"sample {state.sample_id}: {error}") from None
        order = list(range(len(parser.label_set.names)))
        if labels is None:
            order = _order_shown(keys, texts, prompt)
            parser = make_parser(dict(zip(keys, (texts[index] for index in order), strict=True)), multiple=several)
        return _score(parser, _response(state.output), gold, order)

    return score


def _response(output: ModelOutput) -> dict[str, Any]:
    """The model's output as a chat message, with its tool calls and its finish reason."""
    message: dict[str, Any] = {"role": "assistant", "content": output.completion}
    if output.choices:
        message["tool_calls"] = [{"arguments": call.arguments} for call in output.message.tool_calls or ()]
        message["stop_reason"] = output.stop_reason
    return message


def _score(parser: Parser, response: dict[str, Any], gold: set[int], order: list[int]) -> Score:
    """`order` gives the position that each of the parser's labels has in the sample, and so in `gold`."""
    reading = parser.explain(response)
    details = {name: getattr(reading, name) for name in ("reason", "confidence", "layer", "rule")}
    details["parser"] = parser.signature
    if reading.reason:
        reason = _INSPECT_REASONS.get(reading.reason, "invalid_response_format")
        return Score(value=NOANSWER, explanation=str(reading), reason=reason, metadata=details)
    selected = sorted(order[position] for position in label_positions(parser, reading.label))
    value = CORRECT if is_right(selected, gold, parser.multiple) else INCORRECT
    answer = ", ".join(parser.label_set.names[position] for position in selected)
    return Score(value=value, answer=answer, explanation=str(reading), metadata=details)


def _order_shown(keys: Sequence[str], texts: list[str], prompt: str) -> list[int]:
    """The sample's choices in the order that the prompt lists them, which is what the reply's letters refer to.

    `multiple_choice(shuffle=True)` changes that order, and a saved log keeps it nowhere but in the prompt.
    """
    if not all(f"\n{key}) {text}\n" in prompt for key, text in zip(keys, texts, strict=True)):
        order: list[int] = []
        for key in keys:
            order += [i for i, text in enumerate(texts) if i not in order and f"\n{key}) {text}\n" in prompt][:1]
        if len(order) == len(keys):
            return order
    return list(range(len(keys)))
