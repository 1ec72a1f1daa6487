"""The text and the finish reason in whatever a model's client returned.

Responses are recognised by their fields, so an object and its dict are read alike and no client is imported.
"""

import json
from collections.abc import Mapping, Sequence
from enum import Enum
from itertools import groupby
from typing import Any

from labelparse.parsing.inputs import is_missing

CUT_OFF = frozenset(
    {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}
    | {"max_messages", "reasoning_deadline_exceeded", "abort", "repetition", "error"}
)
"""Finish reasons, in lower case, for a reply that was stopped before its end."""

BLOCKED = frozenset(
    {"content_filter", "refusal"}  # OpenAI, Anthropic
    | {"safety", "recitation", "blocklist", "prohibited_content", "spii", "image_safety", "model_armor"}  # Gemini
    | {"guardrail_intervened", "content_filtered"}  # Bedrock
)
"""Finish reasons, in lower case, for a reply that the model or a filter refused."""

Unpacked = tuple[str, str | None]
"""A reply's text and its finish reason."""

_FINISH_FIELDS = ("done_reason", "finish_reason", "finishReason", "stopReason", "stop_reason")
_SAMPLE_FIELDS = ("choices", "candidates", "outputs", "generations")  # OpenAI, Gemini, vLLM, LangChain
_TEXT_FIELDS = ("content", "parts", "text", "response", "generation")
_TEXTLESS_FIELDS = ("tool_calls", "function_call", "refusal", "reasoning_content", "reasoning", "thinking")
_RESPONSE_FIELDS = (*_FINISH_FIELDS, "role", "response_metadata", "generation_info", "done", "model")
_MODEL_ROLES = ("assistant", "model", "ai", "AIMessageChunk")
_TOOL_ROLES = ("tool", "function")
_OTHER_ROLES = ("user", "human", "system", "developer")
_TEXT_TYPES = ("text", "output_text")
_CALL_TYPES = ("tool_use", "tool_call", "function_call", "custom_tool_call")
_BLOCK_TYPES = (*_TEXT_TYPES, *_CALL_TYPES, "thinking", "reasoning")
# Gemini's and Bedrock's blocks have no type, and are named by their key.
_BLOCK_KEYS = (
    *("type", "text", "thought", "thoughtSignature", "thought_signature", "functionCall", "function_call"),
    *("inlineData", "inline_data", "executableCode", "executable_code", "codeExecutionResult", "code_execution_result"),
    *("toolUse", "toolResult", "reasoningContent", "guardContent", "image"),
)


def unpack(reply: Any) -> Unpacked:
    """The text of a reply, without its reasoning, and its finish reason in lower case if it has one.

    The arguments of each tool call follow the text, as JSON. A missing value is an empty reply.

    Raises:
        TypeError: It is no known kind of response.
        ValueError: It holds several samples, or is a conversation that does not end with the model's reply.
    """
    samples = unpack_all(reply)
    if len(samples) > 1:
        raise ValueError(f"the response holds {len(samples)} choices; pass each of them on its own")
    return samples[0]


def unpack_all(reply: Any) -> list[Unpacked]:
    """`unpack` for each sample in a response that may hold several. There is always at least one."""
    if isinstance(reply, str):
        return [(reply, None)]
    if is_missing(reply):
        return [("", None)]
    if isinstance(reply, int | float):  # a column of digits or of true and false, as pandas reads it
        return [(str(reply).removesuffix(".0"), None)]
    if type(reply).__module__ == "numpy":
        return unpack_all(reply.tolist())
    return _samples(reply)


def _samples(response: Any) -> list[Unpacked]:
    """Find the samples in a response, a conversation, or a list of responses."""
    if isinstance(response, list | tuple) and response:
        if all(map(_role, response)):
            # Only the last turn is the reply: earlier ones may be demonstrations.
            turns = [message for message in response if _role(message) not in _TOOL_ROLES] or response
            return [_sample(turns[-1])]
        if any(_get(block, "type") in _BLOCK_TYPES for block in response):
            return [_output_items(response, None)]
        return [sample for item in response for sample in _samples(item)]
    if (samples := _get(response, *_SAMPLE_FIELDS)) is not None:
        if not isinstance(samples, list | tuple):
            raise TypeError(f"a response's choices must be a list, not {type(samples).__name__}")
        return _samples(samples) if samples else [("", _finish_reason(response))]
    if _get(response, "prompt_feedback", "promptFeedback") is not None:  # Gemini has no candidate for a blocked prompt.
        return [("", _finish_reason(response))]
    if isinstance(generated := _get(response, "generated_text"), str):  # a transformers pipeline
        return [(generated.removeprefix(_get(response, "input_text") or ""), None)]
    if isinstance(conversation := generated or _get(response, "messages"), list):
        return _samples(conversation)
    return [_sample(response)]


def _sample(sample: Any) -> Unpacked:
    """Find the message in one sample, and read it."""
    _check_role(sample)
    finish_reason = _finish_reason(sample)
    output = _get(sample, "output")
    from_responses_api = isinstance(output, list) and (output or _has(sample, "status"))
    if from_responses_api and all(_get(item, "type") for item in output):
        return _output_items(output, finish_reason)
    # A choice holds a message, as do Bedrock's output, Gemini's candidate and LangChain's `message_to_dict`.
    for message in (_get(sample, "message"), _get(output, "message"), _get(sample, "content"), _get(sample, "data")):
        if message is not None and not isinstance(message, str | list | tuple):
            text, own_reason = _sample(message) if message != {} else ("", None)
            return text, own_reason if own_reason == "refusal" else finish_reason or own_reason
    if not _is_message(sample):
        raise _unknown(sample)
    return _message(sample, finish_reason)


def _output_items(items: Sequence[Any], finish_reason: str | None) -> Unpacked:
    """Read a message's content, or the output of OpenAI's Responses API, which has messages among its blocks."""
    blocks: list[Any] = []
    for item in items:
        _check_role(item)
        if _role(item) or _get(item, "type") == "message":
            blocks += [{"type": "message"}, *_content_blocks(item)]  # The first keeps two messages' texts apart.
        else:
            blocks.append(item)
    return _message({"content": blocks}, finish_reason)


def _check_role(message: Any) -> None:
    if _role(message) not in (None, *_MODEL_ROLES):
        raise ValueError(f"expected the model's reply, but the message has the role {_role(message)!r}")


def _is_message(item: Any) -> bool:
    """Whether it is a message, as opposed to an error or a structured answer that has a key such as `text`."""
    fields = set(item) if isinstance(item, Mapping) else None
    if _role(item) and any(_has(item, name) for name in _TEXTLESS_FIELDS):
        return True
    if any(_has(item, name) for name in _TEXT_FIELDS):
        alone = fields in ({"content"}, {"parts"}, {"text"})
        return alone or bool(_role(item)) or any(_has(item, name) for name in _RESPONSE_FIELDS)
    # Gemini leaves the content out of a candidate that was blocked, or cut off while thinking.
    return fields == {"role"} or _has(item, "finishReason") or _finish_reason(item) in CUT_OFF | BLOCKED


def _message(message: Any, finish_reason: str | None) -> Unpacked:
    blocks = _content_blocks(message)
    calls = [*(_get(message, "tool_calls") or ()), *(_get(message, "invalid_tool_calls") or ())]
    # LangChain lists a call in the content as well, so the blocks count only where nothing else is listed.
    calls = calls or [call for block in [message, *blocks] if (call := _tool_call(block))]
    # Adjacent text blocks are pieces of one text. Any other block, such as a web search, ends a paragraph.
    paragraphs = ["".join(run) for _, run in groupby(map(_block_text, blocks), key=bool)]
    text = "\n\n".join(filter(None, [*paragraphs, *map(_arguments, calls)]))
    refused = _get(message, "refusal") or _get(_get(message, "additional_kwargs"), "refusal")
    return text, "refusal" if refused or any(_get(block, "type") == "refusal" for block in blocks) else finish_reason


def _content_blocks(message: Any) -> Sequence[Any]:
    content = _get(message, *_TEXT_FIELDS) or ""
    if not isinstance(content, str | list | tuple):
        raise _unknown(content)
    return [content] if isinstance(content, str) else content


def _block_text(block: Any) -> str:
    """The text of a content block, which is empty for reasoning, images and the like."""
    if isinstance(block, str):
        return block
    if cited := _get(block, "citationsContent"):
        return "".join(map(_block_text, _get(cited, "content") or ()))
    if not any(_has(block, name) for name in _BLOCK_KEYS):
        raise _unknown(block)
    if _get(block, "thought") or _get(block, "type") not in (None, *_TEXT_TYPES):
        return ""
    return str(_get(block, "text") or "")


def _tool_call(block: Any) -> Any:
    if _get(block, "type") in _CALL_TYPES:
        return block
    return _get(block, "function_call", "functionCall", "toolUse")


def _arguments(call: Any) -> str:
    arguments = _get(_get(call, "function", "custom") or call, "arguments", "args", "input") or ""
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _finish_reason(item: Any) -> str | None:
    # LangChain passes on each provider's own fields, under one of these.
    for holder in (item, _get(item, "response_metadata"), _get(item, "generation_info")):
        if holder is None:
            continue
        if _get(_get(holder, "prompt_feedback", "promptFeedback"), "block_reason", "blockReason"):
            return "content_filter"
        if _get(holder, "status") in ("failed", "cancelled"):
            return "error"
        reason = _get(_get(holder, "incomplete_details"), "reason") or _get(holder, *_FINISH_FIELDS)
        if isinstance(reason, str | Enum):
            return (reason.name if isinstance(reason, Enum) else reason).lower()
    return None


def _role(item: Any) -> str | None:
    if isinstance(role := _get(item, "role"), str):
        return role
    kind = _get(item, "type")  # LangChain's name for the role
    is_role = kind in (*_MODEL_ROLES, *_TOOL_ROLES, *_OTHER_ROLES) and (_has(item, "content") or _has(item, "data"))
    return str(kind) if is_role else None


def _unknown(item: Any) -> TypeError:
    fields = f" with the keys {', '.join(map(str, list(item)[:8]))}" if isinstance(item, Mapping) and item else ""
    return TypeError(f"a reply must be text, None or a model's response, not {type(item).__name__}{fields}")


def _get(item: Any, *names: str) -> Any:
    """The first of these keys or attributes that is not None."""
    if item is not None and (fields := _fields(item)):
        for name in names:
            if (value := fields.get(name)) is not None:
                return value
    return None


def _has(item: Any, name: str) -> bool:
    return name in _fields(item)


def _fields(item: Any) -> Mapping[str, Any]:
    """A mapping's items, or an object's attributes. Asking pydantic for an attribute that is absent is slow."""
    if isinstance(item, (dict, Mapping)):
        return item
    if isinstance(item, (str, list)):
        return {}
    fields: dict[str, Any] = getattr(item, "__dict__", {})
    if extra := getattr(item, "__pydantic_extra__", None):
        return {**fields, **extra}
    return fields or {name: getattr(item, name) for name in dir(item) if not name.startswith("_")}  # as with slots
