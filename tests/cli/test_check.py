import pickle
import subprocess
import sys

import pytest

from labelparse.cli import run_command
from labelparse.cli.check import NamedFunction
from labelparse.testing import KINDS, MULTIPLE_KINDS, PROPERTIES


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    (tmp_path / "mine.py").write_text(
        "def exact(reply, labels): return reply if reply in labels else None\n"
        "def text(reply, labels): return next((key for key in labels if labels[key] in reply), None)\n"
        "def every(reply): return [label for label in ('cat', 'dog', 'eel') if label in reply]\n"
    )
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        with pytest.raises(SystemExit) as ended:
            run_command(["check", *arguments])
        return subprocess.CompletedProcess(arguments, ended.value.code, *capsys.readouterr())

    return run


def test_a_one_argument_parser_of_several_labels(run):
    done = run("mine.py:every", "--labels", "cat,dog,eel", "--multiple", "--only", "multi-list", "--cases", "10")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "PASSED: 10 cases with seed 0, none failed.")


def test_a_failing_parser_exits_with_1_and_shows_an_example(run):
    done = run("mine.py:exact", "--labels", "up, down", "--cases", "1", "--full", "--skip", "linear-time")
    assert done.returncode == 1
    assert "labels  ['up', 'down']" in done.stdout
    assert "bare 100.0% 1" in " ".join(done.stdout.split())


def test_passes_on_the_chosen_kinds(run):
    done = run("mine.py:exact", "--only", "bare,empty", "--only", "refusal", "--skip", "empty", "--seed", "7")
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "PASSED: 200 cases with seed 7, none failed.")


def test_options_reach_the_parser_as_a_mapping(run):
    assert (
        run("mine.py:text", "--option", "A=x = 1", "--option", "B=Oslo, Norway", "--only", "option-text").returncode
        == 0
    )


def test_reads_the_labels_from_a_file(run, tmp_path):
    (tmp_path / "options.json").write_text('{"A": "Lima", "B": "Oslo"}')
    assert (
        "labels  {'A': 'Lima', 'B': 'Oslo'}"
        in run("mine.py:exact", "--labels-file", "options.json", "--only", "cue").stdout
    )


def test_lists_what_can_be_chosen(run):
    names = {line.split()[0] for line in run("--list").stdout.splitlines()}
    assert names == {*KINDS, *MULTIPLE_KINDS, *PROPERTIES, "With"} - {"fragment", "junk"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["mine.py:absent"], "no function named 'absent'"),
        (["\x1b[2J.py:exact"], r"cannot load \u001b[2J.py"),
        (["mine.py:exact", "--labels", "up"], "at least two"),
        (["mine.py:exact", "--option", "Paris"], "KEY=TEXT"),
        (["mine.py:exact", "--option", "A=x", "--option", "A=y"], "'A' twice"),
        (["mine.py:exact", "--option", "A=x", "--labels", "A,B"], "only one of"),
    ],
)
def test_bad_input_exits_with_2(run, arguments, message):
    done = run(*arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_parser_in_a_file_can_be_sent_to_a_new_process(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "last.py").write_text("read = lambda reply, labels: labels[-1]")
    assert pickle.loads(pickle.dumps(NamedFunction(f"{tmp_path / 'last.py'}:read")))("", ["a", "b"]) == "b"
