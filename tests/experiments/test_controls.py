import gzip
import json

import pytest

from labelparse import bench
from labelparse.experiments import overlap
from labelparse.experiments.sampling import Item
from labelparse.llm.interface import Completion
from labelparse.replies.store import read_records
from labelparse.study import collect
from labelparse.study.collect import Collector
from tests.helpers.effects import asked, by, covers, gold, known, run, study
from tests.helpers.scripted import Scripted

CONTROLS = "[controls]\norders = 6\nrandom_labels = 3"
WORDS = [f"w{number}" for number in range(30)]


@pytest.mark.slow
def test_a_model_that_learns_from_labels_and_minds_the_order(tmp_path, monkeypatch):
    def accuracy(asked):
        if any(label != gold(text) for text, label in asked.shown):
            return 0.4
        return 0.8 if asked.shown[-1][1] == "Business" else 0.6

    known(monkeypatch, accuracy, noise=0)
    rows = by(run(tmp_path, CONTROLS, top="shots = [6]").controls, index="condition")
    assert covers(rows.loc["random labels"], -0.4)
    assert rows.spread["shuffled order"] == pytest.approx(0.2, abs=0.05)
    assert (list(rows.runs), rows.verdict["random labels"]) == ([6, 3], "worse")
    assert rows.verdict["shuffled order"].startswith("worse")


@pytest.mark.slow
def test_runs_that_lean_to_different_classes_do_not_add_up_to_a_better_one(tmp_path, monkeypatch):
    model = Scripted()
    model.answer = lambda request: Completion(asked(request).shown[-1][1])
    monkeypatch.setattr(collect, "open_model", lambda spec: model)
    (row,) = by(run(tmp_path, "[controls]\norders = 6", top="shots = [1, 6]").controls).itertuples()
    assert row.run_min <= row.score <= row.run_max
    assert (row.shots, row.verdict) == (6, "no difference shown")


def test_a_smaller_sample_leaves_the_stored_items_overlapping(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.6)
    (tmp_path / "web.txt").write_text(" ".join(f"story {number}" for number in range(999)))
    run(tmp_path, '[controls]\noverlap = ["web.txt"]', sample=50)
    assert set(run(tmp_path, '[controls]\noverlap = ["web.txt"]', sample=20).overlap.n_overlap) == {50}


def test_overlap_is_found_in_the_texts_of_json_lines(tmp_path):
    (tmp_path / "chats.jsonl").write_text(json.dumps({"messages": [{"content": "Quiz\nOù est le café?"}], "n": 1}))
    assert overlap.overlapping([Item("1", "Où est le café ?", "World")], [tmp_path / "chats.jsonl"]) == ["1"]


@pytest.mark.slow
def test_a_model_that_ignores_its_demonstrations(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.7, noise=0.5)
    assert set(run(tmp_path, CONTROLS, top="shots = [6]").controls.verdict) == {"no difference shown"}


def test_identical_prompts_are_sent_and_paid_for_once(tmp_path, monkeypatch):
    models = known(monkeypatch, lambda asked: 0.7, noise=1)
    Collector(study(tmp_path, "", top="shots = [2]\nrepeats = 2", sample=5)).run()
    Collector(study(tmp_path, "[controls]\norders = 20", top="shots = [2]\nrepeats = 2", sample=5)).run()
    records = list(read_records(tmp_path / "news"))
    assert len(records) == 21 * 2 * 5
    assert len(models["mock/a"].asked) == 2 * 2 * 5  # Two demonstrations have two orders.
    assert [record.cost for record in records if not record.copied] == [0.5] * 20
    assert not any(record.cost for record in records if record.copied)


@pytest.mark.parametrize(("boost", "verdict"), [(0.4, "better"), (0, "no difference shown")])
@pytest.mark.slow
def test_the_clean_score_leaves_out_what_was_memorised(tmp_path, monkeypatch, boost, verdict):
    known(monkeypatch, lambda asked: 0.6 + boost * (asked.number <= 150))
    (tmp_path / "web.txt").write_text(" ".join(f"See STORY-{number}!" for number in range(151)))
    report = run(tmp_path, '[controls]\noverlap = ["web.txt"]')
    (row,) = by(report.overlap).itertuples()
    assert row.n_overlap == sum(int(record.item) <= 150 for record in read_records(tmp_path / "news"))
    assert row.clean_score_low < 0.6 < row.clean_score_high
    assert row.score - row.clean_score == pytest.approx(boost / 3, abs=0.04)
    assert row.verdict == verdict
    assert f"Items that occur in web.txt: {row.n_overlap} of 300." in report.findings[0]


@pytest.mark.parametrize("text", ["", "Story " + " story ".join(map(str, range(200)))])
def test_no_item_or_every_item_may_overlap(tmp_path, monkeypatch, text):
    known(monkeypatch, lambda asked: 0.6)
    (tmp_path / "web.txt").write_text(text)
    report = run(tmp_path, '[controls]\noverlap = ["web.txt"]', sample=30)
    row = json.loads(report.render("json"))["overlap"][0]
    assert (row["clean_score"], row["verdict"]) == (None if text else row["score"], "undetermined")
    assert "Clean items" in report.to_html()


@pytest.mark.parametrize("chunk", [1, 7, 1 << 20])
@pytest.mark.parametrize(
    ("item", "text", "found"),
    [
        (" ".join(WORDS), "So: " + ",\r\n".join(WORDS[5:18]).upper() + ".", True),
        (" ".join(WORDS), " ".join(WORDS[17:]), True),
        (" ".join(WORDS), " ".join(WORDS[5:17]) + " other " + " ".join(WORDS[17:29]), False),
        ("Who wrote Emma ?", "who  wrote 'Emma'?", True),
        ("Who wrote Emma ?", "who wrote Emmanuelle", False),
        ("Who wrote Emma ?", "who wrote it? Emma", False),
        ("今天的天气非常好我们一起去公园散步吧", "他说天气非常好我们一起去公园散步。", True),
        ("Où est le café ?", "Ou\u0300 est le ｃａｆｅ\u0301", True),
        ("हिन्दी भारत की राजभाषा है " * 2 + "क", "हिन्दी भारत की राजभाषा है " * 2, False),
        ("?!", "?! ?!", False),
    ],
)
def test_overlap_is_thirteen_words_or_a_whole_shorter_item(tmp_path, monkeypatch, chunk, item, text, found):
    monkeypatch.setattr(overlap, "CHUNK_CHARACTERS", chunk)
    (tmp_path / "web.txt.gz").write_bytes(gzip.compress(text.encode("utf-8-sig")))
    assert overlap.overlapping([Item("1", item, "World")], [tmp_path / "web.txt.gz"]) == ["1"] * found


@pytest.mark.parametrize(
    ("sections", "top", "cause"),
    [
        ("[many_shot]\nper_class = [1, 1]", "", "per_class: 1 is listed twice"),
        ("[controls]", "", "set orders, random_labels or overlap"),
        ("[controls]\norders = 2", "", "controls needs examples"),
        ('[controls]\noverlap = ["none.txt"]', "", "there is no file"),
        ("[worth]", "", "worth needs examples"),
        ("[audit]", "shots = [2]", "audit needs data.examples"),
        ('[many_shot]\nper_class = [1]\npolicies = ["nearest"]', "", "many_shot.policies.0: Input should be"),
        ("", "repeats = 1000000", "repeats: Input should be less than or equal to 1000"),
    ],
)
def test_a_design_that_cannot_run_is_named(tmp_path, sections, top, cause):
    with pytest.raises(ValueError, match=cause):
        Collector(study(tmp_path, sections, top=top, sample=5))


def test_one_demonstration_has_no_other_order_to_wait_for(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.7)
    report = run(tmp_path, "[controls]\norders = 2", top="shots = [1, 3]", sample=20)
    assert list(by(report.controls).shots) == [3]
    assert not any("no reply yet" in note for note in report.notes)


def test_a_resumed_folder_and_a_fresh_one_are_one_study(tmp_path, monkeypatch):
    known(monkeypatch, lambda asked: 0.7)
    for name in "a", "a", "b":
        path = study(tmp_path, CONTROLS, ("mock/a", f"mock/{name}"), top="shots = [3]", sample=20)
        Collector(path, tmp_path / name).run()
    assert set(bench([tmp_path / "a", tmp_path / "b"]).controls.model) == {"mock/a", "mock/b"}
