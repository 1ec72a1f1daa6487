import inspect

import pytest

from labelparse import bench
from labelparse.replies import ReadSettings, partitions
from tests.helpers.made import LABELS, cell, in_parts, write


def test_every_argument_is_spelled_out_and_documented():
    parameters = inspect.signature(bench).parameters
    assert vars(ReadSettings()).keys() <= parameters.keys()
    assert [name for name in parameters if f" {name}: " not in bench.__doc__] == []


def test_a_labels_file_is_read_in_the_given_encoding(tmp_path):
    (tmp_path / "labels.txt").write_text("café\nthé\n", "cp1252")
    report = bench([{"output": "thé", "gold": "thé"}], labels_file=tmp_path / "labels.txt", encoding="cp1252")
    assert set(report.scores.accuracy) == {1}


def test_a_fallback_may_be_a_number_as_the_labels_are():
    report = bench([{"output": "", "gold": 2}, {"output": "1", "gold": 1}], labels=[1, 2], fallback=2)
    assert set(report.scores.accuracy_fixed) == {1}


@pytest.mark.slow
def test_processes_give_the_results_of_one(tmp_path):
    files = in_parts(tmp_path)
    assert bench(files, labels=LABELS, workers=2).render("json") == bench(files, labels=LABELS, workers=1).render(
        "json"
    )


@pytest.mark.slow
def test_workers_that_share_one_file_give_the_same_page(tmp_path):
    rows = [row | {"pad": "x" * 1000} for model in "zya" for row in cell(7001, 0.8, 0.3, model=model)]
    path = write(tmp_path / "big.jsonl", rows)
    assert len(partitions(path, workers=2)) > 1
    same = bench(path, workers=2).to_html() == bench(path, workers=1).to_html()
    assert same


@pytest.mark.slow
def test_a_killed_process_is_an_error_and_never_a_smaller_count(tmp_path):
    (tmp_path / "mine.py").write_text("import os\ndef parse(reply, labels):\n    os._exit(1)\n")
    with pytest.raises(OSError, match="worker process was killed"):
        bench(in_parts(tmp_path), labels=LABELS, parsers=f"{tmp_path}/mine.py:parse", workers=2)
