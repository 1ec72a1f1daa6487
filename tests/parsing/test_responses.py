"""Responses as dicts, in each provider's format. `integrations/test_clients.py` builds them with the libraries."""

from dataclasses import make_dataclass
from decimal import Decimal
from types import SimpleNamespace

import numpy
import pandas
import pytest

from labelparse import Parser
from labelparse.parsing.responses import unpack, unpack_all

PARSER = Parser(["World", "Sports", "Business"])
THOUGHT = "The answer is World."
ARGUMENTS = {"label": "Sports"}
JSON = '{"label": "Sports"}'
USER = {"role": "user", "content": "World, Sports or Business?"}


def said(content, **more):
    return {"role": "assistant", "content": content, **more}


def chat(message, finish="stop"):
    return {"choices": [{"message": message, "finish_reason": finish}]}


def gemini(parts, finish="STOP"):
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": finish}]}


def bedrock(blocks, finish="end_turn"):
    return {"output": {"message": said(blocks)}, "stopReason": finish}


def vllm(*texts, finish="stop"):
    outputs = [{"index": 0, "text": text, "finish_reason": finish, "stop_reason": 2} for text in texts]
    return {"request_id": "0", "prompt": THOUGHT, "outputs": outputs, "finished": True}


def langchain(content, **metadata):
    return {"type": "ai", "content": content, "response_metadata": metadata, "tool_calls": []}


@pytest.mark.parametrize(
    "response",
    [
        chat(said(None, tool_calls=[{"type": "function", "function": {"name": "f", "arguments": JSON}}])),
        chat(said(None, tool_calls=[{"type": "custom", "custom": {"name": "f", "input": JSON}}])),
        chat(said(None, function_call={"name": "f", "arguments": JSON})),
        {"output": [{"type": "reasoning", "summary": []}, {"type": "function_call", "arguments": JSON}]},
        said([{"type": "thinking", "thinking": THOUGHT}, {"type": "tool_use", "name": "f", "input": ARGUMENTS}]),
        said([{"type": "server_tool_use", "input": {"query": "World"}}, {"type": "tool_use", "input": ARGUMENTS}]),
        gemini([{"text": THOUGHT, "thought": True}, {"functionCall": {"name": "f", "args": ARGUMENTS}}]),
        bedrock([{"toolUse": {"toolUseId": "1", "name": "f", "input": ARGUMENTS}}], "tool_use"),
        {"message": said("", tool_calls=[{"function": {"name": "f", "arguments": ARGUMENTS}}]), "done": True},
        langchain([{"type": "tool_use", "input": ARGUMENTS}]) | {"tool_calls": [{"name": "f", "args": ARGUMENTS}]},
        [USER, said("", tool_calls=[{"function": {"arguments": ARGUMENTS}}]), {"role": "tool", "content": "World"}],
    ],
)
def test_a_tool_call_gives_its_arguments(response):
    assert unpack(response)[0] == JSON
    assert PARSER(response) == "Sports"


@pytest.mark.parametrize("missing", [None, float("nan"), numpy.float32("nan"), Decimal("nan"), pandas.NA, pandas.NaT])
def test_a_missing_value_is_an_empty_reply(missing):
    assert unpack(missing) == ("", None)


@pytest.mark.parametrize(
    "response",
    [
        said([{"type": "text", "text": "Checking"}, {"type": "server_tool_use"}, {"type": "text", "text": "Sports"}]),
        {"output": [said([{"type": "output_text", "text": text}], type="message") for text in ("Checking", "Sports")]},
    ],
)
def test_texts_on_either_side_of_another_block_are_not_run_together(response):
    assert unpack(response)[0] == "Checking\n\nSports"


def test_arguments_follow_the_text_and_keep_their_letters():
    response = said([{"type": "text", "text": "Filing it."}, {"type": "tool_use", "input": {"label": "体育"}}])
    assert unpack(response)[0] == 'Filing it.\n\n{"label": "体育"}'


@pytest.mark.parametrize(
    "response",
    [
        gemini([{"text": THOUGHT, "thought": True}, {"text": "Spo"}, {"text": "rts"}]),
        bedrock([{"reasoningContent": {"reasoningText": {"text": THOUGHT}}}, {"text": "Sports"}]),
        bedrock([{"citationsContent": {"content": [{"text": "Sports"}], "citations": []}}]),
        {"generation": "Sports", "stop_reason": "stop"},
        {"model": "m", "message": said("Sports", thinking=THOUGHT), "done": True, "done_reason": "stop"},
        {"model": "m", "response": "Sports", "thinking": THOUGHT, "done": True},
        vllm("Sports"),
        [vllm("Sports")],
        SimpleNamespace(outputs=[make_dataclass("Output", ["text", "finish_reason"], slots=True)("Sports", "stop")]),
        [{"generated_text": "Sports"}],
        [{"input_text": THOUGHT, "generated_text": THOUGHT + "Sports"}],
        [{"generated_text": [USER, said("World"), USER, said("Sports")]}],
        [USER, said("World"), USER, said("Sports")],
        numpy.array([USER, said("Sports")]),
        {"messages": [{"type": "human", "content": "World?"}, langchain("Sports")]},
        {"type": "ai", "data": langchain("Sports")},
        [{"type": "thinking", "thinking": THOUGHT}, {"type": "text", "text": "Sports"}],
        [{"type": "reasoning", "summary": []}, said([{"type": "output_text", "text": "Sports"}], type="message")],
        [{"type": "reasoning", "summary": []}, said("Sports")],
        {"content": "Sports"},
    ],
)
def test_only_the_reply_is_read(response):
    assert unpack(response)[0] == "Sports"


@pytest.mark.parametrize(
    ("response", "reason"),
    [
        (gemini([{"text": THOUGHT, "thought": True}], "MAX_TOKENS"), "truncated"),
        ({"candidates": [{"content": {"role": "model"}, "finishReason": "MAX_TOKENS"}]}, "truncated"),
        ({"candidates": [{"content": {}, "finishReason": "MAX_TOKENS"}]}, "truncated"),
        ({"candidates": [{"finishReason": "SAFETY"}]}, "refusal"),
        ({"promptFeedback": {"blockReason": "OTHER"}}, "refusal"),
        (bedrock([], "max_tokens"), "truncated"),
        (bedrock([], "guardrail_intervened"), "refusal"),
        ({"response": "", "done": True, "done_reason": "length"}, "truncated"),
        (vllm("", finish="length"), "truncated"),
        (vllm("", finish="abort"), "truncated"),
        (chat(said(None, refusal="I cannot help.")), "refusal"),
        (chat(said(None)), "empty"),
        ({"choices": []}, "empty"),
        (langchain("", stopReason="max_tokens"), "truncated"),
        (langchain("", done_reason="length"), "truncated"),
        (langchain("", finish_reason="MAX_TOKENS"), "truncated"),
        (langchain("", incomplete_details={"reason": "max_output_tokens"}), "truncated"),
        (langchain("", prompt_feedback={"block_reason": "SAFETY"}), "refusal"),
    ],
)
def test_the_finish_reason_says_why_there_is_no_label(response, reason):
    assert PARSER.explain(response)[:2] == (None, reason)


@pytest.mark.parametrize(
    "response",
    [
        object(),
        b"Sports",
        [],
        {},
        ["Sports"],
        ARGUMENTS,
        {"text": "Spain win the World Cup", "label": "Sports"},
        {"response": "Sports", "why": "World"},
        {"choices": ["World", "Sports"]},
        {"candidates": [{"label": "Sports"}]},
        {"output": ["Sports"]},
        {"output": [], "label": "Sports"},
        {"message": "Rate limit", "code": 429},
        {"error": {"message": "Rate limit"}},
        {"type": "error", "error": {"type": "overloaded_error"}},
        {"choices": [{"delta": {"content": "Sports"}, "finish_reason": "stop"}]},
        {"answer": "Sports", "finish_reason": "stop"},
        {"role": "assistant", "value": "Sports"},
        said({"label": "Sports"}),
        said([{"label": "Sports"}]),
        [{"label": "Sports", "score": 0.9}],
        [{"type": "Sports", "score": 0.9}],
    ],
)
def test_an_unknown_shape_is_an_error(response):
    with pytest.raises(TypeError, match="must be text"):
        PARSER(response)


@pytest.mark.parametrize("response", [USER, [USER, said("World"), USER], [{"type": "reasoning"}, USER]])
def test_a_prompt_is_not_a_reply(response):
    with pytest.raises(ValueError, match="has the role 'user'"):
        PARSER(response)


@pytest.mark.parametrize("response", [vllm("World", "Sports"), [{"generated_text": t} for t in ("World", "Sports")]])
def test_several_samples(response):
    assert [text for text, _ in unpack_all(response)] == ["World", "Sports"]
    with pytest.raises(ValueError, match="2 choices"):
        PARSER(response)
