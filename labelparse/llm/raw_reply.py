"""Recovering a reply as the server sent it. litellm strips reasoning blocks and renames finish reasons."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from labelparse.llm.dispatch import Retry
from labelparse.llm.failures import is_interrupted
from labelparse.llm.interface import Completion

# Where providers give their finish reason, which litellm may keep no trace of. The first is Gemini's blocked prompt.
_FINISH_FIELDS = ("blockReason", "finish_reason", "finishReason", "stop_reason", "stopReason", "done_reason")


def read_completion(response: Any, body: Any, priced: bool) -> Completion | Retry:
    """`body` is the HTTP response from which litellm made `response`."""
    if not response.choices:
        return Retry(Completion(error="the response holds no reply"))
    choice, usage = response.choices[0], getattr(response, "usage", None)
    sent = _body_strings(body)
    output, reasoning = _raw_text(choice.message, [text for _, text in sent])
    counted = usage is not None and bool(usage.prompt_tokens)  # litellm makes up zeros where no usage came.
    native = _native_reason(choice, dict(sent))
    if is_interrupted(choice.finish_reason, native):
        return Retry(Completion(native_finish_reason=native, error=f"the provider broke off ({native})"))
    # For some providers, litellm turns any JSON object, even an error sent with status 200, into such a reply.
    if output is None and choice.finish_reason == "stop" and not (reasoning or counted):
        return Retry(Completion(error="the response holds no reply"))
    return Completion(
        output=output,
        revision=response.model,
        reasoning=reasoning,
        finish_reason=choice.finish_reason,
        native_finish_reason=native,
        prompt_tokens=usage.prompt_tokens if usage and counted else None,
        completion_tokens=usage.completion_tokens if usage and counted else None,
        cost=response._hidden_params.get("response_cost") if counted and priced else None,
    )


def _raw_text(message: Any, sent: list[str]) -> tuple[str | None, str | None]:
    """The reply and its separate reasoning. litellm moves a leading <think> block to the second; this undoes that."""
    content, reasoning = message.content, getattr(message, "reasoning_content", None)
    if reasoning is not None:
        for text in sent:
            if text != content and text[:1] == "<" and f">{reasoning}</" in text and text.endswith(f">{content or ''}"):
                return text, None
    return getattr(message, "refusal", None) if content is None else content, reasoning


def _native_reason(choice: Any, sent: Mapping[str, str]) -> str | None:
    """The provider's own finish reason, where it differs from litellm's."""
    noted = (getattr(choice, "provider_specific_fields", None) or {}).get("native_finish_reason")
    native = next((sent[field] for field in _FINISH_FIELDS if sent.get(field)), noted)
    return None if native == choice.finish_reason else native


def _body_strings(body: Any) -> list[tuple[str, str]]:
    try:
        return list(json_strings(json.loads(body) if isinstance(body, str | bytes) else body))
    except ValueError:
        return []


def json_strings(value: Any, field: str = "") -> Iterator[tuple[str, str]]:
    """Each string within a JSON value, after the name of its field."""
    if isinstance(value, str):
        yield field, value
    elif isinstance(value, Mapping):
        yield from (found for name, each in value.items() for found in json_strings(each, name))
    elif isinstance(value, list):
        yield from (found for each in value for found in json_strings(each, field))
