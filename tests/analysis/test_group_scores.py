from enum import Enum
from typing import Literal

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

from labelparse import Parser, bench
from labelparse.analysis.analysis import AnalysisOptions
from labelparse.analysis.counting.count import count
from labelparse.analysis.counting.parser_set import CountJob
from labelparse.parsing.parser import BUILT_IN
from labelparse.replies import Reply
from labelparse.report.report import Report
from tests.helpers.made import LABELS, cell


def scores(rows, **options):
    return bench(rows, **{"labels": LABELS} | options).scores.set_index("parser")


def macro(gold, said):
    return f1_score(gold, [each or "⊥" for each in said], labels=sorted(set(gold)), average="macro")


def test_every_parser_agrees_with_scikit_learn_on_its_own_readings():
    rng = np.random.default_rng(0)
    shapes = ["{0}", "The answer is {0}.", "Not {1}. The answer is {0}.", "{0}, not {1}", "", "I cannot say."]
    outputs = [rng.choice(shapes).format(*rng.permutation(LABELS)) for _ in range(300)]
    gold = rng.choice(LABELS, 300).tolist()
    found = scores(pd.DataFrame({"output": outputs, "gold": gold}))
    reference = Parser(LABELS).parse_many(outputs)
    assert list(found.index) == list(BUILT_IN)
    for name, layers in BUILT_IN.items():
        said, row = Parser(LABELS, layers=layers).parse_many(outputs), found.loc[name]
        assert row.f1 == pytest.approx(macro(gold, said))
        assert row.pfr == pytest.approx(said.count(None) / 300)
        assert row.signature == Parser(LABELS, layers=layers).signature
        if name != "default":
            assert row.bias == pytest.approx(macro(gold, said) - macro(gold, reference))
            assert row.misread == pytest.approx(
                np.mean([a not in (None, b) for a, b in zip(said, reference, strict=True)])
            )


def test_each_way_to_treat_bottom():
    rows = cell(100, right=0.8, wordy=0.3)
    gold, said = [row["gold"] for row in rows], [row["output"] if row["output"] in LABELS else None for row in rows]
    exact = scores(rows, fallback="Sports").loc["exact"]
    assert exact.n_dropped == 70
    assert exact.f1_dropped == pytest.approx(macro(gold[30:], said[30:]))
    assert exact.f1_fixed == pytest.approx(macro(gold, [each or "Sports" for each in said]))
    assert exact.f1_ceiling == pytest.approx(macro(gold, gold[:30] + said[30:]))
    # Four copies, in which each ⊥ takes each label once.
    assert exact.f1_random == pytest.approx(macro(gold * 4, [each or label for label in LABELS for each in said]))


def test_pfr_is_split_by_reason_and_failed_requests_are_apart():
    rows = [
        *cell(10, blank=0.2),
        {"output": "Let me think about what this article is about, which", "gold": "World", "finish_reason": "length"},
    ]
    report = bench([*rows, {"output": None, "gold": "World", "failed": True}], labels=LABELS)
    default = report.scores.set_index("parser").loc["default"]
    assert (default.n, default.failed) == (11, 1)
    assert (default.pfr, default.pfr_empty, default.pfr_truncated) == pytest.approx((3 / 11, 2 / 11, 1 / 11))
    assert report.failed == 1
    assert report.confusion_matrix()["⊥"].sum() == 3


def test_the_default_has_a_bias_only_against_readings():
    rows = cell(40)
    assert scores(rows).loc["default", ["bias", "bias_low", "misread"]].isna().all()
    rows[0]["reading"], rows[1]["reading"] = None, "Sports"
    default = scores(rows).loc["default"]
    assert (default.read, default.misread, default.accuracy_bias) == pytest.approx((2 / 40, 1 / 40, 1 / 40))


def test_without_gold_there_is_still_pfr_and_disagreement():
    report = bench([{"output": row["output"]} for row in cell(40, wordy=0.25)], labels=LABELS)
    exact = report.scores.set_index("parser").loc["exact"]
    assert (exact.pfr, exact.disagreement) == (0.25, 0.25)
    assert report.scores.f1.isna().all()
    assert "no gold" in report.notes[0]


@pytest.mark.parametrize(("texts", "metric"), [("Paris{}", "accuracy"), ("Paris", "f1"), (None, "accuracy")])
def test_options_are_classes_only_where_their_texts_are_the_same(texts, metric):
    rows = cell(40, right=0.5, labels=["A", "B"])
    for number, row in enumerate(rows):
        row |= {"options": {"A": texts.format(number), "B": "Rome"}} if texts else {"labels": ["A", "B"]}
    found = scores(rows, labels=None)
    assert set(found.metric) == {metric}
    assert set(found.accuracy) == {0.5}


def test_any_of_several_targets_is_right():
    rows = [{"output": output, "gold": ["World", "Sports"]} for output in ("World", "Sports", "Business", "")]
    replies = [Reply(row["output"], tuple(LABELS), gold="World", targets=tuple(row["gold"])) for row in rows]
    found = Report(count(CountJob(), replies), AnalysisOptions())
    default = found.scores.set_index("parser").loc["default"]
    assert (default.metric, default.accuracy, default.accuracy_random) == ("accuracy", 0.5, 0.625)
    assert np.trace(found.confusion_matrix().to_numpy()) == 2


def test_thin_classes_lead_with_accuracy():
    labels = [f"intent {word}{letter}" for word in ("card", "cash", "loan") for letter in "abcdefghijk"]
    report = bench(cell(66, wordy=0.5, labels=labels), labels=labels)
    assert report.scores.f1_low.isna().all()
    assert report.scores.accuracy_low.notna().all()
    assert any("accuracy by up to 0.500" in finding for finding in report.findings)
    assert any("Accuracy leads" in note for note in report.notes)


def test_a_logs_own_answer_is_one_more_parser():
    rows = [row | {"extracted": row["gold"] if number % 2 else ""} for number, row in enumerate(cell(40))]
    found = scores(rows)
    assert len(found) == len(BUILT_IN) + 1
    assert (found.pfr.iloc[-1], found.accuracy_bias.iloc[-1]) == (0.5, -0.5)


def test_a_users_faults_are_counted_and_shown():
    def mine(reply, labels):
        labels.clear()
        return {"World": Enum("Topic", {"W": "World"}).W, "Sports": "sport", "Business": None}[reply]

    report = bench(cell(40), labels=LABELS, parsers=[mine, Parser(LABELS, layers=["regex"]), lambda reply, _: reply])
    found = report.scores.set_index("parser")
    assert found.loc["mine", ["accuracy", "pfr", "pfr_raised", "pfr_not_a_label"]].tolist() == [0.25, 0.75, 0.25, 0.25]
    assert found.accuracy[["Parser", "<lambda>"]].tolist() == [1, 1]
    notes = " ".join(report.notes)
    assert "raised an exception on 10 replies, counted as no label. For example: KeyError: 'Science'" in notes
    assert "not a label on 10 replies, counted as no label. For example: 'sport'" in notes


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parsers": {"exact": lambda reply, labels: None}}, "name of a built-in parser"),
        ({"parsers": lambda reply: None}, "must take two arguments"),
        ({"by": "colour"}, "no column 'colour'"),
        ({"by": "item"}, "over 200 values"),
        ({"by": "task"}, "always reported apart"),
        ({"baseline": 7}, "the baseline '7' is no value of shots"),
        ({"fallback": "Weather"}, "not among the labels"),
        ({"detect": 0}, "must be above 0"),
        ({"workers": 0}, "at least 1"),
    ],
)
def test_bad_questions_are_refused_by_name(options, message):
    with pytest.raises(ValueError, match=message):
        bench(cell(300, shots=0), labels=LABELS, **options)


@pytest.mark.parametrize(
    "labels",
    [Enum("Topic", {label.upper(): label for label in LABELS}), Literal[*LABELS], set(LABELS), np.array(LABELS)],
)
def test_labels_come_in_any_form_that_a_parser_takes(labels):
    default = scores(cell(40, right=0.5), labels=labels, aliases={"World": ["Globe"]}).loc["default"]
    assert default.accuracy == 0.5
    assert default.signature == Parser(labels, aliases={"World": ["Globe"]}).signature
