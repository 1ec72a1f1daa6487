import csv
import io
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command

from labelparse.cli import app, main
from labelparse.cli.bench import Format
from labelparse.replies.store import bundled, read_manifest
from labelparse.report.report import FORMATS
from tests.helpers.made import LABELS, cell, write
from tests.helpers.provider import Provider, reply

SHARED = Path(__file__).parents[3] / "shared"


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "replies.jsonl", cell(40, wordy=0.5, shots=0) + cell(40, right=0.5, shots=1))

    def command(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["labelparse", "bench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        output = capsys.readouterr()
        assert stopped.value.code == status, output.err
        return output

    return command


def by_parser(text):
    return {row["parser"]: row for row in csv.DictReader(io.StringIO(text))}


def test_the_choices_are_the_reports():
    assert tuple(Format) == FORMATS


@pytest.mark.slow
def test_the_bundled_corpus_is_called_model_labelled(run):
    printed = " ".join(run(str(bundled()[-1]), "--full").out.split())
    assert "100% model-labelled" in printed
    assert "annotat" not in printed.lower()


@pytest.mark.slow
def test_with_no_path_it_reads_the_bundled_corpus(run):
    rows = list(csv.DictReader(io.StringIO(run("--format", "csv").out)))
    assert {row["task"] for row in rows} == {read_manifest(folder).task for folder in bundled()}
    assert {"0", "8"} <= {row["shots"] for row in rows if row["task"] == "ag-news"}


@pytest.mark.slow
def test_one_run_writes_the_summary_the_page_and_the_plots(run, tmp_path):
    output = run("replies.jsonl", "--html", "out/report.html", "--plots", "out", "--plot-format", "png")
    assert "Findings" in output.out
    assert {path.name for path in (tmp_path / "out").iterdir()} == {"report.html", "scores.png", "bias.png"}


def test_a_page_beside_the_replies_can_be_written_again_but_no_reply_file_can(run, tmp_path):
    for _ in range(2):
        run(".", "--html", "report.html")
    assert "among the inputs" in run(".", "--html", "replies.jsonl", status=2).err


def test_what_a_users_parser_prints_stays_out_of_the_csv(run, tmp_path):
    (tmp_path / "mine.py").write_text("print('hello')\ndef first(reply, labels):\n    print(reply)\n    return 1 / 0\n")
    output = run("replies.jsonl", "--parser", "mine.py:first", "--format", "csv")
    assert output.out.startswith("task,")
    assert by_parser(output.out)["first"]["pfr_raised"] == "1.0"
    assert "ZeroDivisionError" in output.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--html", "replies.jsonl"], "among the inputs"),
        (["--html", "."], "is a folder"),
        (["--plots", "replies.jsonl"], "is a file"),
        (["--table", "flip"], "no table 'flip'"),
        (["--table", "overview", "--format", "csv"], "markdown or latex"),
        (["--threshold", "strong"], "a name and a number"),
        (["--threshold", "high=1"], "no threshold 'high'"),
        (["--rescore-key-env", "KEY"], "need --rescore"),
        (["--parser", "nowhere.py:f"], "cannot load"),
        (["missing.csv"], "missing.csv"),
    ],
)
def test_bad_options_give_one_message_and_change_nothing(run, tmp_path, arguments, message):
    before = (tmp_path / "replies.jsonl").read_bytes()
    output = run("replies.jsonl", *arguments, status=2)
    assert message in output.err
    assert not output.out
    assert (tmp_path / "replies.jsonl").read_bytes() == before


@pytest.mark.slow
def test_rescoring_adds_two_parsers_and_pays_for_each_reply_once(run, tmp_path, monkeypatch):
    pytest.importorskip("litellm")
    monkeypatch.setenv("LABELPARSE_CACHE", str(tmp_path / "cache"))
    outputs = ["Sports", "Sports", "Something about diplomacy", ""]
    write(tmp_path / "few.jsonl", [{"output": output, "gold": "World"} for output in outputs])
    with Provider(lambda call: reply("World")) as provider:
        options = "--labels", ",".join(LABELS), "--rescore", "openai/m", "--rescore-api-base", provider.url
        document = json.loads(run("few.jsonl", *options, "--format", "json").out)
        again = run("few.jsonl", *options).out
    accuracy = {row["parser"]: row["accuracy"] for row in document["scores"]}
    assert (accuracy["default"], accuracy["default+llm"], accuracy["llm"]) == (0, 0.25, 0.75)
    assert {parser: usage["calls"] for parser, usage in document["usage"].items()} == {"llm": 2, "default+llm": 1}
    assert document["usage"]["llm"]["prompt_tokens"] > 0
    assert len(provider.calls) == 2
    assert "llm takes 2 calls (2 answered from the cache)" in again


def test_a_dry_run_scores_and_writes_nothing(run, tmp_path):
    (tmp_path / "mine.py").write_text("raise SystemExit('loaded')")
    assert "80" in run("replies.jsonl", "--dry-run", "--parser", "mine.py:parse", "--html", "report.html").out
    assert json.loads(run("replies.jsonl", "--dry-run", "--format", "json").out)["rows"] == 80
    assert not (tmp_path / "report.html").exists()


def test_the_terminal_shows_more_or_one_table_on_request(run):
    assert len(run("replies.jsonl", "--full").out) > len(run("replies.jsonl").out)
    assert "worse" in run("replies.jsonl", "--table", "comparisons").out


@pytest.mark.slow
def test_the_page_can_leave_out_the_replies(run, tmp_path):
    for flags in (), ("--no-replies",):
        run("replies.jsonl", "--html", "report.html", *flags)
        assert ("The answer is World" in (tmp_path / "report.html").read_text()) == (not flags)


def test_the_overview_can_be_had_alone(run):
    text = run("replies.jsonl", "--format", "markdown", "--table", "overview").out
    assert [line for line in text.splitlines() if line.startswith("###")] == ["### Overview"]
    assert "| Shots | n | exact | substring | regex | last | fuzzy | default |" in text
    assert "| 0 | 40 | 0.667 (50.0%) |" in text


def test_help_breaks_no_choice(run, monkeypatch):
    monkeypatch.setattr("typer.rich_utils.MAX_WIDTH", 80)
    assert {*Format} <= set(re.findall(r"\w+", run("--help").out))


def test_help_loads_no_heavy_library():
    code = "import sys, labelparse.cli; sys.exit(bool({'numpy', 'pandas', 'matplotlib'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared replies")
@pytest.mark.slow
def test_real_replies_of_many_models(run):
    text = run(SHARED / "replies/bulk/rusentne.jsonl.gz", "--format", "csv").out
    assert len({row["model"] for row in csv.DictReader(io.StringIO(text))}) >= 20


def test_help_shows_no_value_after_a_switch():
    commands = get_command(app).commands.values()
    switches = [option for command in commands for option in command.params if getattr(option, "is_flag", False)]
    assert {option.metavar for option in switches} == {""}
