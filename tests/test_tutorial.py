"""The tutorial and the page on validation, followed as they are printed."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd
import pytest

from labelparse import bench
from labelparse.replies import partitions
from tests.helpers.annotated import rows_of, run

ROOT = Path(__file__).parents[1]
DOCS = ROOT / "docs"
TUTORIAL = (DOCS / "tutorial.md").read_text("utf-8")


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def follow(text):
    """What each of a page's commands prints."""
    lines = (shlex.split(line, comments=True) for block in blocks(text, "sh") for line in block.splitlines())
    return [" ".join(run(*words[1:]).output.split()) for words in lines]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    for name in "replies.csv", "review.jsonl":
        shutil.copy(DOCS / name, tmp_path)
    (tmp_path / "mine.py").write_text(blocks(TUTORIAL, "python")[0])
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)


def test_the_downloads_are_the_corpus_and_its_annotations():
    corpus = [reply for part in partitions(ROOT / "corpus" / "ag-news-explain") for reply in part]
    frame = pd.read_csv("replies.csv")
    assert frame[["output", "gold"]].to_numpy().tolist() == [[reply.output, reply.gold] for reply in corpus]
    readings = {reply.output: reply.reading or "⊥" for reply in corpus}
    rows = rows_of(Path("review.jsonl"))
    assert [row["reading"] for row in rows] == [readings[row["reply"]] for row in rows]


@pytest.mark.slow
def test_the_commands_lead_to_the_paragraph_shown():
    def numbers(text):
        return [float(each) for each in re.findall(r"0\.\d{3}", text.partition("Corrected F1 is")[2])[:6]]

    printed = follow(TUTORIAL)
    assert Path("review.html").exists()
    assert "for first_word" in printed[-2]
    assert len(numbers(TUTORIAL)) == 6
    assert numbers(printed[-2]) == pytest.approx(numbers(TUTORIAL), abs=0.03)


def test_the_corrected_scores_hold_those_of_the_whole_annotation():
    names = {}
    exec(blocks(TUTORIAL, "python")[1], names)
    rows = names["report"].corrected
    truth = bench(ROOT / "corpus" / "ag-news-explain").scores.query("parser == 'default'")["reference_f1"].to_numpy()
    assert ((rows["unread_low"] <= truth) & (truth <= rows["unread_high"])).tolist() == [True, True]


@pytest.mark.slow
def test_the_commands_on_validation():
    printed = follow((DOCS / "validation.md").read_text("utf-8"))
    assert "annotated already" in printed[-1]
    assert Path("more.html").exists()
