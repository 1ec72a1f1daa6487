"""From replies to a sheet, and from the filled sheet to what the report says."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, f1_score

from labelparse import bench
from tests.helpers.annotated import LABELS, draw, fill, made_replies, rows_of, run, write


def true_f1(frame, truth):
    return f1_score(frame["gold"], frame["output"].map(truth), average="macro")


def default(table):
    return table[table["parser"] == "default"].iloc[0]


@pytest.fixture(scope="module")
def misread(tmp_path_factory):
    """Replies of which the parser misreads a sixth and is sure of it, and a filled sheet for them."""
    frame, truth = made_replies(600, misread=0.2)
    return frame, truth, fill(draw(tmp_path_factory.mktemp("misread"), frame, "--seed", 2), truth)


def test_the_corrected_score_and_the_bias_hold_the_truth(misread):
    frame, truth, sheet = misread
    report = bench(frame, readings=sheet)
    row, scores, expected = report.corrected.iloc[0], default(report.scores), true_f1(frame, truth)
    assert row["score_low"] < row["unread_low"] < expected < row["unread_high"] < row["score_high"] < scores["f1"]
    assert row["score"] == scores["reference_f1"] == pytest.approx(scores["f1"] - scores["bias"])
    assert 0 < scores["bias_low"] < scores["f1"] - expected < scores["bias_high"]
    agreement = default(report.validation)
    assert agreement["agreement_low"] < np.mean(frame["output"].str.split().str[1] == frame["output"].map(truth))
    assert agreement["agreement"] == pytest.approx(1 - scores["disagreement"])
    for part in scores["signature"], "probability sample of 100 distinct replies", f"{row['score']:.3f}":
        assert part in report.methods
    assert f"] | [{row['unread_low']:.3f}, {row['unread_high']:.3f}] |" in report.render("markdown", "corrected")
    assert report.findings[0].startswith(f"The default parser has its largest bias in F1, {scores['bias']:+.3f} [")


def test_a_sample_without_errors_leaves_room_for_some(tmp_path):
    frame, truth = made_replies(1000)
    scores = default(bench(frame, readings=fill(draw(tmp_path, frame), truth)).scores)
    assert scores["bias"] == pytest.approx(0, abs=1e-6)
    assert -0.04 < scores["bias_low"] < -0.015
    assert 0.015 < scores["bias_high"] < 0.04


@pytest.mark.slow
def test_names_gold_order_and_parsers_may_change_after_sampling(misread):
    frame, _, sheet = misread
    before = default(bench(frame, readings=sheet).validation)
    changed = frame.assign(model="renamed").drop(columns=["gold", "id"])[::-1]
    report = bench(changed, labels=LABELS, readings=sheet, parsers={"mine": lambda reply, labels: "World"})
    assert default(report.validation)["agreement"] == before["agreement"]
    assert report.validation.set_index("parser").loc["mine", "agreement_high"] < 0.5


@pytest.mark.slow
def test_the_estimate_holds_when_the_default_parser_changes(tmp_path):
    frame, truth = made_replies(600)
    frame["output"] = frame["output"].str.replace("World", "Abroad")
    truth = {reply.replace("World", "Abroad"): label for reply, label in truth.items()}
    sheet = fill(draw(tmp_path, frame), truth)
    for aliases in {}, {"World": ["Abroad"]}:
        row = bench(frame, labels=LABELS, aliases=aliases, readings=sheet).corrected.iloc[0]
        assert (row["default"] > 0.7) == bool(aliases)
        assert row["score"] - 0.1 < row["unread_low"] < true_f1(frame, truth) < row["unread_high"] < row["score"] + 0.1


@pytest.mark.slow
def test_a_sample_says_nothing_of_replies_that_came_later(misread, tmp_path):
    frame, truth, sheet = misread
    later, more_truth = made_replies(100, model="new")
    both = pd.concat([frame, later])
    rows = bench(both, readings=sheet).corrected.set_index("model")
    assert rows["basis"].to_dict() == {"m": "sample", "new": "none"}
    assert rows.loc["new", ["unread_low", "unread_high"]].tolist() == pytest.approx([0, 1], abs=0.01)
    assert default(bench(frame[1:], readings=sheet).validation)["basis"] == "own rows"
    extended = fill(draw(tmp_path, both, "--readings", sheet, "--size", 60), truth | more_truth)
    assert set(bench(both, readings=extended).corrected["basis"]) == {"sample"}


@pytest.mark.slow
def test_sheets_that_were_drawn_apart_are_used_together(misread, tmp_path):
    frame, _, sheet = misread
    later, truth = made_replies(300, misread=0.1, model="new")
    other = fill(draw(tmp_path, later, "--size", 50), truth)
    report = bench(pd.concat([frame, later]), readings=[sheet, other])
    apart = [bench(rows, readings=each) for rows, each in [(frame, sheet), (later, other)]]
    assert report.corrected["score"].tolist() == pytest.approx([each.corrected["score"][0] for each in apart])
    agreements = [default(each.validation)["agreement"] for each in apart]
    assert default(report.validation)["agreement"] == pytest.approx(np.average(agreements, weights=[2, 1]), abs=0.002)


def test_skipping_the_hard_replies_hides_no_error(tmp_path):
    frame, truth = made_replies(600, misread=0.15)
    sheet = fill(draw(tmp_path, frame), truth, lambda _, row: truth[row["reply"]] in row["reply"])
    row = bench(frame, readings=sheet).corrected.iloc[0]
    assert row["unread_low"] < true_f1(frame, truth) < row["default"] - 0.08


@pytest.mark.slow
@pytest.mark.parametrize("kept", [slice(40), slice(None, None, 2)], ids=["the first rows", "every other row"])
def test_part_of_a_sheet_gives_a_wider_interval(misread, tmp_path, kept):
    frame, truth, sheet = misread
    whole, part = (
        bench(frame, readings=each).corrected.iloc[0]
        for each in (sheet, write(tmp_path / "part.jsonl", rows_of(sheet)[kept]))
    )
    assert part["unread_low"] < true_f1(frame, truth) < part["unread_high"]
    assert 1.2 < (part["unread_high"] - part["unread_low"]) / (whole["unread_high"] - whole["unread_low"]) < 2.2


def test_a_column_of_readings_counts_only_for_its_own_rows():
    frame, truth = made_replies(200)
    report = bench(frame.assign(reading=frame["output"].map(truth).where(frame["id"] < 150)))
    row = default(report.validation)
    assert np.isnan(row["agreement"])
    assert (row["agreed"], row["agreement_low"], row["agreement_high"]) == (150, 0.75, 1)
    assert default(report.scores)["bias_high"] > 0.18
    assert "says nothing of the other 50" in report.methods


def test_a_models_labels_are_never_called_a_persons(misread):
    frame, truth, sheet = misread
    labelled = frame.assign(reading=frame["output"].map(truth), read_by="model")
    report = bench(labelled)
    for text in report.render(), report.render(full=True), report.render("markdown"), report.methods:
        assert "the model-labelled reference" in " ".join(text.split())
        assert "annotat" not in text.lower()
    assert "partly model-labelled" in bench(labelled, readings=sheet).methods
    assert "model-labelled" not in bench(labelled.drop(columns="read_by")).render(full=True)


def test_the_methods_of_a_vote_count_replies_and_say_that_they_vote():
    rows = [{"item": item, "output": said, "gold": "yes"} for item in range(4) for said in ("yes", "yes", "no")]
    report = bench([*rows, {"item": 4, "output": "Hm.", "gold": "no"}], labels=["yes", "no"], vote=True)
    assert "from 13 replies" in report.methods
    assert "commonest label among its replies" in report.methods
    assert any("no label in 20.0% of majority votes" in finding for finding in report.findings)


def test_with_nothing_annotated_nothing_is_claimed():
    report = bench(made_replies(30)[0])
    assert report.validation.empty
    assert "did not check" in report.methods
    assert "bias" not in str(report).lower()


@pytest.mark.slow
def test_a_gain_that_is_only_misreading_is_no_gain_by_the_reference(tmp_path):
    (zero, truth), (few, more) = made_replies(400, right=0.6), made_replies(400, 0.33, "few", seed=1, right=0.9)
    frame = pd.concat([zero.assign(shots=0), few.assign(shots=4, model="m")])
    sheet = fill(draw(tmp_path, frame, "--seed", 4), truth | more)
    rows = bench(frame, readings=sheet).comparisons.set_index("parser")
    assert rows.loc[["default", "reference"], "verdict"].tolist() == ["better", "no difference shown"]
    assert abs(rows.loc["reference", "difference"]) < 0.12

    honest = {reply: reply.split()[1] for reply in frame["output"]}
    rows = bench(frame, readings=fill(sheet, honest)).comparisons.set_index("parser")
    assert rows.loc["reference", "verdict"] == "better"


def test_two_annotators(misread, tmp_path):
    frame, _, first = misread
    ours = rows_of(first)
    theirs = [row | {"reading": "none"} if place % 20 == 3 else row for place, row in enumerate(ours)]
    second = write(tmp_path / "second.jsonl", theirs)
    report = bench(frame, readings=[first, second])
    row = report.annotators.iloc[0]
    kappa = cohen_kappa_score(*([each["reading"] for each in rows] for rows in (ours, theirs)))
    assert (row["n"], row["agreement"], row["kappa"]) == pytest.approx((100, 0.95, kappa))
    assert row["differing_rows"] == "4 24 44 64 84"
    assert report.corrected.iloc[0]["annotated"] == 95
    assert f"kappa {kappa:.2f}" in report.methods

    settle = draw(tmp_path, frame, "--readings", first, "--readings", second, "--size", 5)
    assert [place for place, row in enumerate(rows_of(settle)) if not row["reading"]] == [3, 23, 43, 63, 83]
    assert bench(frame, readings=[first, settle]).annotators.empty


def test_several_labels_a_reply(tmp_path):
    outputs = [f'{{"labels": ["World", "Sports"], "note": {n}}}' for n in range(300)]
    frame = pd.DataFrame({"output": outputs, "gold": [LABELS[:2]] * 300})
    truth = {text: LABELS[: 1 if n % 4 == 0 else 2] for n, text in enumerate(outputs)}
    sheet = fill(draw(tmp_path, frame, "--labels", ",".join(LABELS)), truth)
    report = bench(frame, labels=LABELS, readings=sheet)
    row, said = report.corrected.iloc[0], [[1, len(labels) > 1] for labels in truth.values()]
    assert (row["metric"], row["default"]) == ("micro_f1", 1)
    assert 0.85 < row["unread_low"] < f1_score(np.ones((300, 2)), said, average="micro") < row["unread_high"] < 0.97
    assert default(report.scores)["accuracy_bias_low"] < 0.25 < default(report.scores)["accuracy_bias_high"]


def test_a_judges_mean_rating_and_shares_are_corrected_without_gold(tmp_path):
    said = np.arange(500) % 5 + 1
    given = np.where((said == 5) & (np.arange(500) < 400), 1, said)
    frame = pd.DataFrame({"output": [f"Rating: {each}\n\nNote n{place}" for place, each in enumerate(said)]})
    truth = dict(zip(frame["output"], map(str, given), strict=True))
    sheet = fill(draw(tmp_path, frame, "--labels", "1,2,3,4,5"), truth)
    report = bench(frame, labels=list("12345"), readings=sheet)
    ratings = report.ratings.set_index("parser")
    assert 1.8 < ratings.loc["reference", "mean_low"] < given.mean() < ratings.loc["reference", "mean_high"] < 3
    assert 0 < ratings.loc["default", "shift_low"] < 3 - given.mean() < ratings.loc["default", "shift_high"]
    shares = report.distributions.query("parser == 'reference'").set_index("label")
    assert shares.loc["5", "share_low"] < 0.04 < shares.loc["5", "share_high"] < 0.2


def test_off_list_answers_come_with_aliases_that_read_them(tmp_path):
    answers = [("Politics", "World")] * 4 + [("Answer: politics", "World"), ("Weather", "Sports"), ("Weather", "World")]
    frame = pd.DataFrame([*answers, *zip(LABELS, LABELS, strict=True)], columns=["output", "gold"])
    report = bench(frame)
    rows = report.off_list[["answer", "count", "label"]].fillna("").to_numpy().tolist()
    assert rows == [["Politics", 5, "World"], ["Weather", 2, ""]]
    (tmp_path / "labels.toml").write_text(report.aliases, "utf-8")
    assert default(bench(frame, labels_file=tmp_path / "labels.toml").scores)["accuracy"] == 0.8


def test_an_annotation_outweighs_gold_as_evidence_for_an_alias():
    frame = pd.DataFrame({"output": ["Politics"] * 3 + ["Markets"] * 2, "gold": "World"})
    report = bench(frame.assign(reading=["none"] * 3 + ["Business"] * 2), labels=LABELS)
    assert report.off_list["label"].fillna("").tolist() == ["", "Business"]


@pytest.mark.slow
def test_the_command_prints_the_result_and_json_holds_it(misread, tmp_path):
    frame, _, sheet = misread
    arguments = "bench", write(tmp_path / "replies.jsonl", frame.to_dict("records")), "--readings", sheet
    assert re.search(r"About [\d,]+ more annotations would halve", " ".join(run(*arguments).stdout.split()))
    assert "probability sample" in json.dumps(json.loads(run(*arguments, "--format", "json").stdout))
