import pickle

import pytest

from labelparse import bench
from labelparse.replies.store import read_records
from labelparse.study.collect import Collector
from tests.helpers.effects import by, covers, known, run, study

TOP = "shots = [4]\nrepeats = 3"


@pytest.mark.slow
def test_the_gain_its_spread_and_its_cost_are_recovered(tmp_path, monkeypatch):
    models = known(monkeypatch, lambda asked: 0.8 if asked.shown else 0.6)
    report = run(tmp_path, "[worth]\ncalls = 2000", top=TOP)
    (row,) = by(report.worth).itertuples()
    assert covers(row, 0.2)
    assert (row.verdict, row.survives, row.runs, row.n) == ("better", True, 3, 300)
    assert 0 < row.spread == pytest.approx(row.run_max - row.run_min)
    assert (row.extra_tokens, row.cost) == (28, pytest.approx(28 * 2000 / 100))
    assert len(models["mock/a"].asked) == 2 * 3 * 300  # A repeat is sent, though its prompt is the same.
    assert "Every parser agrees. That takes 28 tokens a call, or $560.00 for 2,000 calls." in report.findings[0]


@pytest.mark.slow
def test_no_gain_is_found_where_there_is_none(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.7, noise=1)
    assert set(run(tmp_path, "[worth]", top=TOP).worth.verdict) == {"no difference shown"}


@pytest.mark.slow
def test_runs_that_agree_do_not_narrow_the_interval(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.72 if asked.shown else 0.7, noise=0)
    (tmp_path / "once").mkdir()
    once = by(run(tmp_path / "once", "[worth]", top="shots = [4]").worth).iloc[0]
    thrice = by(run(tmp_path, "[worth]", top=TOP).worth).iloc[0]
    assert (thrice.spread, once.isna().spread) == (0, True)
    assert thrice.difference_low == pytest.approx(once.difference_low, abs=0.002)


def test_a_gain_in_form_alone_is_the_parsers_share(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.7, lambda asked: "{}" if asked.shown else "The answer is {}.")
    report = run(tmp_path, "[worth]\nprice = 2", top=TOP)
    rows = by(report.worth, "exact").iloc[0], by(report.worth).iloc[0]
    assert [(row.verdict, row.survives) for row in rows] == [("better", False), ("no difference shown", False)]
    assert rows[0].parser_share == pytest.approx(0.7, abs=0.06)
    assert rows[1].cost == 56
    assert pickle.loads(pickle.dumps(report)).findings == report.findings
    assert "depends on the parser: better by exact" in report.findings[0]


def test_repeats_may_be_added(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.7)
    Collector(study(tmp_path, "[worth]", top="shots = [4]", sample=20)).run()
    assert Collector(study(tmp_path, "[worth]", top=TOP, sample=20)).run() == (80, 40, [])
    assert {record.repeat for record in read_records(tmp_path / "news")} == {0, 1, 2}


def test_models_may_be_in_several_folders_but_two_studies_are_not_mixed(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.7)
    for name, change in {"a": ("mock/a", "mock/a"), "b": ("mock/a", "mock/b"), "c": ("Pick", "Take")}.items():
        Collector(study(tmp_path, "[worth]", change, top="shots = [4]", sample=20), tmp_path / name).run()
    assert list(by(bench([tmp_path / "a", tmp_path / "b"]).worth).model) == ["mock/a", "mock/b"]
    with pytest.raises(ValueError, match="not one study"):
        bench([tmp_path / "b", tmp_path / "c"])


def test_a_study_that_is_half_collected_says_so(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.7)
    run(tmp_path, "[worth]", top="shots = [4]", sample=20)
    replies = tmp_path / "news" / "replies.jsonl"
    replies.write_text("".join(line for line in replies.read_text().splitlines(True) if '"shots":4' in line))
    report = bench(tmp_path / "news")
    assert report.worth.empty
    assert "1 prompt has no reply yet from mock/a" in report.notes[0]


def test_a_model_that_was_never_run_is_named(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.7)
    path = study(tmp_path, "[worth]", ('"mock/a"', '"mock/a", "mock/b"'), top="shots = [4]", sample=20)
    Collector(path, models=["mock/a"]).run()
    assert "2 prompts have no reply yet from mock/b" in bench(tmp_path / "news").notes[0]
