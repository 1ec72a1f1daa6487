"""The Rescorer against a scripted provider, and against a real local model."""

import asyncio
import pickle
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import copy

import pytest

from labelparse import Parser
from labelparse.llm import ModelError, Rescorer, Usage
from labelparse.llm import rescorer as module
from labelparse.llm.backends import open_model
from labelparse.llm.cache import FILE
from labelparse.parsing.labels import LabelSet
from tests.helpers.provider import Provider, after, anthropic_reply, error, needs_litellm, reply

pytestmark = [needs_litellm, pytest.mark.slow]

LABELS = ["World", "Sports", "Business"]
SET = LabelSet(LABELS)
ANSWERS = {"It is about a football match.": "Sports", "It rained.": "none", "Hm.": "I would say Sports"}
FOOTBALL, RAIN, HM = ANSWERS


def quoted(call):
    return re.search("<reply>(.*)</reply>", call.prompt, re.DOTALL)[1]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LABELPARSE_CACHE", str(tmp_path))
    return tmp_path / FILE


@pytest.fixture
def provider():
    with Provider(lambda call: reply(ANSWERS.get(quoted(call), "World"))) as provider:
        yield provider


def test_only_distinct_non_empty_replies_left_unread_are_asked(provider):
    rescorer = Rescorer("openai/gpt-4o-mini", provider.url)
    replies = ["Business", FOOTBALL, "", None, " \n", RAIN, HM, FOOTBALL]
    assert Parser(LABELS, rescore=rescorer).parse_many(replies) == ["Business", "Sports", *[None] * 5, "Sports"]
    assert sorted(map(quoted, provider.calls)) == sorted(ANSWERS)
    assert rescorer.usage == Usage(3, 0, 1, 30, 6, pytest.approx(30 * 0.15e-6 + 6 * 0.6e-6))


def test_one_reply_at_a_time_reads_the_same(provider):
    parser = Parser(LABELS, rescore=Rescorer("openai/m", provider.url))
    assert [parser(FOOTBALL), parser.explain(FOOTBALL).label, parser(RAIN)] == ["Sports", "Sports", None]
    assert len(provider.calls) == 2


def test_usage_adds_up_and_an_unknown_price_stays_unknown(provider):
    rescorer = Rescorer("openai/m", provider.url)
    rescorer.read_many([RAIN], SET)
    assert rescorer.usage + Usage(1, 1, 1, 1, 1, 0.5) == Usage(2, 1, 1, 11, 3, None)


def test_copies_count_apart_and_open_the_model_once(provider, monkeypatch):
    opened = []
    monkeypatch.setattr(module, "open_model", lambda spec: opened.append(spec) or open_model(spec))
    original = Rescorer("openai/m", provider.url)
    assert [copy(original).read_many([text], SET) for text in (FOOTBALL, RAIN)] == [[1], [None]]
    assert (len(opened), original.usage.calls) == (1, 0)


def test_calls_are_concurrent_also_across_label_sets():
    with Provider(lambda call: after(0.3, reply("B"))) as provider:
        pairs = [(RAIN, LabelSet({"A": "Paris", "B": f"City {number}"})) for number in range(8)]
        assert Rescorer("openai/m", provider.url, concurrency=4).read_each(pairs) == [1] * 8
    assert (len(provider.calls), provider.peak) == (8, 4)


def test_inside_a_running_event_loop(provider):
    async def read():
        return Parser(LABELS, rescore=Rescorer("openai/m", provider.url)).parse_many([FOOTBALL, RAIN])

    assert asyncio.run(read()) == ["Sports", None]


def test_from_many_threads(provider):
    rescorer = Rescorer("openai/m", provider.url)
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda number: rescorer.read_many([f"Reply {number}"], SET), range(24))) == [[0]] * 24
    assert rescorer.usage.calls == 24


def test_the_cache_is_by_model_settings_labels_and_reply(provider, cache):
    def calls(model="openai/m", labels=LABELS, text=FOOTBALL, **settings):
        before = len(provider.calls)
        Rescorer(model, provider.url, **settings).read_many([text], LabelSet(labels))
        return len(provider.calls) - before

    assert [calls(), calls(), calls(concurrency=2)] == [1, 0, 0]
    assert [calls("openai/other"), calls(labels=LABELS[::-1]), calls(text=RAIN), calls(params={"top_p": 1})] == [1] * 4
    assert calls(cache=False) == 1
    assert b"football" not in cache.read_bytes()


def test_a_pickled_parser_reads_from_the_cache_in_another_process(provider):
    parser = Parser(LABELS, rescore=Rescorer("openai/m", provider.url))
    parser(FOOTBALL)
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer)(sys.argv[1]), 'litellm' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, FOOTBALL], input=pickle.dumps(parser), capture_output=True)
    assert done.stdout.split() == [b"Sports", b"False"], done.stderr
    assert len(provider.calls) == 1


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (error(500), "It went wrong"),
        (reply(None, "content_filter"), "blocked"),
        (reply(None, "length", reasoning_content="Let me see"), "raise max_tokens"),
        (reply("<think>Let me see", "length"), "raise max_tokens"),
    ],
)
def test_a_failed_call_is_an_error_and_the_other_answers_are_kept(action, message):
    with Provider(lambda call: action if quoted(call) == RAIN and call.attempt == 1 else reply("World")) as provider:
        with pytest.raises(ModelError, match=f"1 of 2 replies.*{message}"):
            Parser(LABELS, rescore=Rescorer("openai/m", provider.url, attempts=1, max_tokens=9)).parse_many(
                [RAIN, FOOTBALL]
            )
        again = Rescorer("openai/m", provider.url, max_tokens=9)
        assert again.read_many([RAIN, FOOTBALL], SET) == [0, 0]
    assert (len(provider.calls), again.usage.calls, again.usage.cached) == (3, 2, 1)


@pytest.mark.parametrize("name", ["openai/gpt-4o-mini", "openai/o3", "openai/gpt-5", "anthropic/claude-opus-4-7"])
def test_temperature_is_0_only_where_litellm_allows_it(name):
    with Provider(lambda call: (anthropic_reply if "anthropic" in name else reply)("World")) as provider:
        assert Rescorer(name, provider.url).read_many([RAIN], SET) == [0]
    assert [call.body.get("temperature") for call in provider.calls] == [0 if "4o" in name else None]


def test_a_server_that_refuses_the_temperature_is_asked_without():
    refusal = error(400, "`temperature` is deprecated for this model.")
    with Provider(lambda call: refusal if "temperature" in call.body else reply("World")) as provider:
        assert Rescorer("openai/m", provider.url, concurrency=1).read_many([RAIN, FOOTBALL], SET) == [0, 0]
        assert len(provider.calls) == 3
        with pytest.raises(ModelError, match="does not take a setting"):
            Rescorer("openai/m", provider.url, params={"temperature": 0}).read_many([RAIN], SET)


def test_a_model_that_reasons_past_the_default_limit_gets_more_room():
    with Provider(lambda call: reply("World") if call.body["max_tokens"] > 2000 else reply("", "length")) as provider:
        assert [Rescorer("openai/m", provider.url).read_many([RAIN], SET) for _ in range(2)] == [[0], [0]]
    assert len(provider.calls) == 2


def test_params_from_a_command_line():
    given = ["reasoning_effort=low", "max_tokens=4000", 'extra_body={"top_k": 1}']
    assert module.parse_params(given) == {"reasoning_effort": "low", "max_tokens": 4000, "extra_body": {"top_k": 1}}
    with pytest.raises(ValueError, match="NAME=VALUE"):
        module.parse_params(["low"])


def test_a_damaged_cache_is_named(provider, cache):
    cache.write_text("not a database, and long enough to be taken for one" * 9)
    with pytest.raises(OSError, match=f"cannot use the cache .*{FILE}"):
        Rescorer("openai/m", provider.url).read_many([RAIN], SET)
    assert not provider.calls


def test_the_signature_follows_what_decides_a_reading():
    same = [Rescorer("openai/m"), Rescorer("openai/m", concurrency=2, cache=False)]
    others = [Rescorer("openai/n"), Rescorer("openai/m", max_chars=9), Rescorer("openai/m", params={"top_p": 1})]
    assert len({rescorer.signature for rescorer in same + others}) == 4
    assert same[0].signature in Parser(LABELS, rescore=same[0]).signature


@pytest.mark.parametrize("settings", [{"max_chars": 0}, {"concurency": 2}, {"api_key": "sk-0123456789"}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))) as raised:
        Rescorer("openai/m", **settings)
    assert "sk-0123456789" not in str(raised.value)


def test_a_local_models_params_join_its_template_switches():
    rescorer = Rescorer("local/m", params={"enable_thinking": False}, chat_template_kwargs={"tools": []})
    assert rescorer.spec.chat_template_kwargs == {"enable_thinking": False, "tools": []}


def test_a_local_model():
    pytest.importorskip("transformers")
    first, second = (Rescorer("local/HuggingFaceTB/SmolLM2-135M-Instruct") for _ in range(2))
    readings = first.read_many([FOOTBALL, RAIN], SET)
    assert second.read_many([FOOTBALL, RAIN], SET) == readings
    assert (first.usage.cached, second.usage.cached, second.usage.cost) == (0, 2, 0)
    assert first.usage.prompt_tokens == second.usage.prompt_tokens > 2 * 100
