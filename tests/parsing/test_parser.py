import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from typing import Literal

import numpy as np
import pandas as pd
import pytest

from labelparse import Parser, parse
from labelparse.parsing.parser import BUILT_IN, MAX_LENGTH

NEWS = ["World", "Sports", "Business", "Science/Technology"]
SETS = [NEWS, {"A": "x", "B": "$-1$", "C": ""}, ["1", "2"], ["是", "否"], ["+", "-"], {"i": "one", "ii": "two"}]
PIECES = [*"AB12 \n\"'{}[]<>:.,*\\$é是ﷺİ\u200b\ud800", "<think>", "</think>", "Sports", "answer is ", "or", '"label": ']


class Mood(Enum):
    GLAD = "happy"
    SAD = "unhappy"


@pytest.mark.parametrize(
    ("labels", "reply", "expected"),
    [
        (Mood, "I would say happy.", Mood.GLAD),
        (Mood, "Label: GLAD", Mood.GLAD),
        (Literal["yes", "no"], "No.", "no"),
        ([0, 1], "Answer: 0", 0),
        ([True, False], "It is false.", False),
        ({1: "Oslo", 2: "Rome"}, "Rome", 2),
        ({"up", "down"}, "Down.", "down"),
        (iter(["up", "down"]), "Up.", "up"),
    ],
)
def test_returns_the_label_as_it_was_given(labels, reply, expected):
    label = parse(reply, labels)
    assert (label, type(label)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("labels", "settings", "message"),
    [
        ([], {}, "empty"),
        (["not_spam", "Not Spam"], {}, "'not_spam' and 'Not Spam' collide"),
        (["a", " "], {}, "blank"),
        (["a", None], {}, "None cannot be a label"),
        (NEWS, {"aliases": {"World": ["news"], "Sports": ["News"]}}, "'News' fits two labels, 'World' and 'Sports'"),
        (NEWS, {"aliases": {"World": ["sports"]}}, "fits two labels"),
        (NEWS, {"aliases": {"Art": ["x"]}}, "'Art', which is not one of"),
        (NEWS, {"layers": ["guess"]}, "no layer 'guess'"),
        (NEWS, {"min_confidence": 90}, "between 0 and 1, not 90"),
        (NEWS, {"min_confidence": 0.9, "layers": ["regex"]}, "needs the layer 'verdict'"),
        (NEWS, {"multiple": True, "rescore": object()}, "cannot be used with multiple"),
        (NEWS, {"layers": []}, "at least one layer"),
    ],
)
def test_bad_settings_are_named(labels, settings, message):
    with pytest.raises(ValueError, match=message):
        Parser(labels, **settings)


def test_a_string_is_no_label_set_and_no_column():
    with pytest.raises(TypeError, match="labels must be"):
        Parser("yes,no")
    with pytest.raises(TypeError, match="not a str"):
        Parser(NEWS).parse_many("Sports")


def test_aliases_and_field():
    assert parse("I'd say it is international.", NEWS, aliases={"World": ["International"]}) == "World"
    assert parse("I pick the gas.", {"A": "iron", "B": "neon"}, aliases={"B": "the gas"}) == "B"
    for reply in ('{"label": "World", "desk": "Sports"}', "<desk>Sports</desk> World", "Desk: Sports\nLabel: World"):
        assert parse(reply, NEWS, field="desk") == "Sports"


def test_a_derived_spelling_of_two_labels_serves_neither():
    labels = ["Arts & Science", "Science/Technology"]
    assert [parse(reply, labels) for reply in ("Science", "Arts")] == [None, "Arts & Science"]


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA, "", "\u200b "])
def test_missing_replies_are_empty(missing):
    assert Parser(NEWS).explain(missing)[:2] == (None, "empty")


def test_the_length_limit():
    assert parse(" " * (MAX_LENGTH - 6) + "Sports", NEWS) == "Sports"
    with pytest.raises(ValueError, match="limit is 10,000,000"):
        parse(" " * (MAX_LENGTH + 1), NEWS)


def test_an_explanation_indexes_the_raw_reply():
    reply = "ﬁne…\u200b Not Business; I’d file it under ｓｃｉ/tech."
    reading = Parser(NEWS).explain(reply)
    assert reply[slice(*reading.span)] == "ｓｃｉ/tech"
    assert [(c.label, c.evidence, reply[slice(*c.span)]) for c in reading.candidates] == [
        ("Business", "name", "Business")
    ]
    assert "rule variant" in str(reading)
    assert "passed over 'Business'" in str(reading)


def test_the_finish_reason_tells_truncated_from_no_answer():
    response = {"choices": [{"message": {"content": "Let me think about"}, "finish_reason": "length"}]}
    parser = Parser(NEWS)
    readings = parser.explain_many([response, "Let me think about", "Sports, as it"], [None, "stop", "length"])
    assert [reading.reason for reading in readings] == ["truncated", "no-answer", None]


def test_columns():
    labels = Parser(NEWS).parse_many(pd.Series(["Sports.", None], index=[7, 3]))
    assert labels.to_dict() == {7: "Sports", 3: None}


@pytest.mark.slow
def test_an_arrow_column():
    pa = pytest.importorskip("pyarrow")
    assert Parser(NEWS).parse_many(pa.chunked_array([["World"], [None]])) == ["World", None]


def test_the_signature_names_what_a_reading_depends_on():
    parsers = [
        Parser(NEWS),
        Parser(NEWS[::-1]),
        Parser(NEWS, layers=["exact"]),
        Parser(NEWS, field="desk"),
        Parser(NEWS, multiple=True),
        Parser(NEWS, min_confidence=0.9),
        Parser(NEWS, aliases={"World": ["Globe"]}),
    ]
    assert len({parser.signature for parser in parsers}) == len(parsers)
    assert Parser(tuple(NEWS)).signature == parsers[0].signature


def test_a_parser_is_immutable_picklable_and_thread_safe():
    parser = Parser(NEWS, aliases={"World": ["Globe"]})
    replies = ["It is Globe.", "Sprots", "Nothing"] * 50
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(parser, replies)) == ["World", "Sports", None] * 50
    assert pickle.loads(pickle.dumps(parser)).parse_many(replies[:3]) == ["World", "Sports", None]
    for name in ("label_set", "signature", "multiple"):
        assert getattr(parser, name) is not None
        with pytest.raises(AttributeError):
            setattr(parser, name, None)


def test_importing_loads_no_heavy_library():
    code = "import sys, labelparse; labelparse.parse('It is up.', ['up', 'down']); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "pandas", "pydantic", "rich", "torch", "typer"} & set(loaded)


@pytest.mark.parametrize("multiple", [False, True])
@pytest.mark.parametrize("labels", SETS, ids=str)
def test_any_text_is_read_alike_by_every_call(labels, multiple):
    rng = random.Random(0)
    replies = ["".join(rng.choices(PIECES, k=rng.randrange(25))) for _ in range(60)]
    for layers in BUILT_IN.values():
        parser = Parser(labels, layers=layers, multiple=multiple)
        for reply, label in zip(replies, parser.parse_many(replies), strict=True):
            reading = parser.explain(reply)
            assert parser(reply) == label == reading.label
            assert label is None if reading.reason else set(label if multiple else [label]) <= set(labels)
            assert reading.span is None or 0 <= reading.span[0] <= reading.span[1] <= len(reply)


def test_a_later_layer_reads_what_verdict_finds_no_answer_in():
    reply = "The World Cup starts on Sunday"
    assert Parser(NEWS, layers=["exact", "verdict", "regex"]).explain(reply)[:3] == ("World", None, "regex")
    assert Parser(NEWS, layers=["exact", "verdict", "fuzzy"]).explain(reply)[:3] == (None, "no-answer", "verdict")


def test_a_response_whose_choices_are_no_list_is_named():
    with pytest.raises(TypeError, match="choices must be a list, not dict"):
        parse({"choices": {"a": 1}}, NEWS)


def test_a_parser_that_has_read_can_still_be_pickled():
    parser = Parser({"A": "copper", "B": "pine"})
    assert parser("It must be pine.") == pickle.loads(pickle.dumps(parser))("It must be pine.") == "B"


def test_half_a_surrogate_pair_in_a_label_is_ignored():
    assert parse("None of the options fits.", {"A": "oak", "B": "None of\ud800 the above"}) == "B"


def test_a_key_without_a_text_may_have_an_alias_of_several_words():
    assert parse("It is bad, very bad.", ["1", "2"], aliases={"1": "bad, very bad"}) == "1"


def test_a_misspelt_qualifier_is_part_of_its_label():
    assert parse("Answer: strognly agree", ["strongly agree", "agree"]) == "strongly agree"


@pytest.mark.parametrize("alias", [" ", "\u200b", "\ud800"])
def test_an_alias_with_nothing_visible_is_refused(alias):
    with pytest.raises(ValueError, match="an alias of 'up' is blank"):
        Parser(["up", "down"], aliases={"up": alias}, layers=["regex"])


def test_an_empty_span_at_the_end_stays_within_the_reply():
    reply = "</answer>é<answer>"
    assert Parser({"A": "x", "B": "."}, layers=["fuzzy"]).explain(reply).span == (len(reply), len(reply))


@pytest.mark.parametrize("column", [list, np.array])
def test_options_may_come_as_lists_of_keys_and_texts_as_in_arc(column):
    assert parse("It must be Rome.", {"text": column(["Paris", "Rome"]), "label": column(["A", "B"])}) == "B"


@pytest.mark.parametrize("missing", [None, float("nan"), pd.NA])
def test_a_missing_value_is_no_label(missing):
    with pytest.raises(ValueError, match="cannot be a label"):
        Parser(["up", missing])


@pytest.mark.parametrize("alias", ["_", "_ _", "__"])
def test_an_alias_of_only_separators_does_no_harm(alias):
    assert parse("The answer is up.", ["up", "down"], aliases={"down": alias}) == "up"
