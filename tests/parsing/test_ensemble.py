import json
import os
import subprocess
import sys

import numpy as np
import pytest

from labelparse import Parser
from labelparse.parsing.parser import explain_pairs
from labelparse.parsing.verdict.ensemble import WEIGHTS
from labelparse.parsing.verdict.network import CEILING
from labelparse.parsing.verdict.reader import shipped_model
from labelparse.testing import sample

NEWS = ["World", "Sports", "Business", "Science/Technology"]


def test_the_weights_are_small_and_hold_no_pickle():
    assert WEIGHTS.stat().st_size <= 2_000_000
    with np.load(WEIGHTS, allow_pickle=False) as stored:
        assert {stored[name].dtype.kind for name in stored.files} <= set("iuf")


def test_no_sum_is_too_large_to_be_exact_in_float32():
    with np.load(WEIGHTS) as stored:
        for network in range(stored["size"]):
            for layer, scale in enumerate(stored[f"{network}.scales"]):
                weight, bias = (np.abs(stored[f"{network}.{name}{layer}"].astype(int)) for name in ("weight", "bias"))
                assert (CEILING * weight.sum(0) + bias).max() < 2**24
                assert np.log2(scale).is_integer()
                if layer == 0:  # The convolution is added up in int16.
                    assert (128 * weight.sum(0) + bias).max() * scale < 2**15


def test_a_reply_reads_the_same_alone_and_in_any_batch():
    cases = list(sample(700, seed=5))
    parsers, replies = [Parser(case.labels) for case in cases], [case.reply for case in cases]
    alone = [parser.explain(reply) for parser, reply in zip(parsers, replies, strict=True)]
    assert explain_pairs(parsers, replies, candidates=True) == alone
    assert explain_pairs(parsers[::-3], replies[::-3], candidates=True) == alone[::-3]


@pytest.mark.slow
def test_a_reply_reads_the_same_on_any_number_of_threads():
    code = (
        "import json, labelparse.testing as t;from labelparse import Parser;L=['up','down','flat'];"
        "print(json.dumps(Parser(L).explain_many([case.reply for case in t.sample(1500, L)])))"
    )
    one, four = (
        subprocess.check_output([sys.executable, "-c", code], env=os.environ | {"OPENBLAS_NUM_THREADS": threads})
        for threads in "14"
    )
    assert json.loads(one) == json.loads(four)


def test_the_signature_names_the_weights():
    assert f"weights:{shipped_model().digest}" in Parser(NEWS).signature
    assert "weights" not in Parser(NEWS, layers=["regex"]).signature


def test_a_label_below_min_confidence_is_unsure():
    readings = Parser(NEWS).explain_many(
        [case.reply for case in sample(300, NEWS, seed=7)] + ["Sports, I guess. World?"]
    )
    assert all(0 <= reading.confidence <= 1 for reading in readings)
    reply = "Perhaps it belongs with Business news, as such things go"
    confidence = Parser(NEWS).explain(reply).confidence
    assert Parser(NEWS, min_confidence=confidence)(reply) == "Business"
    assert Parser(NEWS, min_confidence=confidence + 0.0001).explain(reply)[:2] == (None, "unsure")


def test_min_confidence_changes_no_confidence():
    replies = [case.reply for case in sample(300, NEWS, seed=8)]
    strict, lax = (Parser(NEWS, min_confidence=least).explain_many(replies) for least in (0.995, 0))
    assert [each for each in strict if each.label] == [each for each in lax if each.label and each.confidence >= 0.995]


def test_only_a_bare_label_is_certain():
    parser = Parser(NEWS, min_confidence=1)
    assert parser.parse_many(["Sports", " world\n", "It is Sports.", '{"label": "Sports"}']) == [
        *NEWS[1::-1],
        None,
        None,
    ]


def test_the_probabilities_of_the_label_and_its_rivals_add_up():
    for case in sample(200, NEWS, kinds=["rejected-label", "explanation"]):
        reading = Parser(NEWS).explain(case.reply)
        assert reading.confidence + sum(each.probability for each in reading.candidates) <= 1.001


def test_a_baseline_has_no_confidence():
    assert Parser(NEWS, layers=["regex"]).explain("It is Sports.").confidence is None
