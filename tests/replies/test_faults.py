"""Inputs that are easy to misread, and the right result for each."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from labelparse import bench
from labelparse.cli import app
from labelparse.cli.reading_flags import with_read_settings
from labelparse.replies import ReadSettings, read_input
from tests.helpers.saved import accuracies, fields, read, save

FAULTS = Path(__file__).parent / "data" / "faults"
NEWS, MOCK = ("news", "org/m", 0), ("news", "mockllm/model")

SCORES = {
    "lm-eval-two-runs": {(*NEWS, "revision=step1"): (20, 0), (*NEWS, "revision=step2"): (20, 1)},
    "inspect-reasoning-effort": {(*MOCK, "reasoning_effort=low"): (20, 0.5), (*MOCK, "reasoning_effort=high"): (20, 1)},
    "inspect-retry": {("retried", "mockllm/model"): (20, 0.5)},
    "batch-files-two-models": {("gpt4",): (20, 1), ("llama",): (20, 0)},
    "prompt-version-column.jsonl": {("prompt_version=1",): (20, 0), ("prompt_version=2",): (20, 1)},
    "shots-in-file-names": {(model, shots): (20, 0.5 + shots / 10) for model in ("small", "large") for shots in (0, 5)},
    "shots-in-file-names-with-model": {("small", 0): (20, 0.5), ("small", 5): (20, 1)},
    "tasks-as-files": {("news", "small"): (20, 1), ("reviews", "small"): (20, 0.5)},
    "prediction-beside-raw-reply.csv": {(): (20, 1)},
    "alpaca-output-is-the-key.csv": {(): (20, 0)},
    "failed-means-wrong.jsonl": {(): (20, 0.5)},
    "stray-na-gold.csv": {(): (100, 1)},
    "typo-in-gold.csv": {(): (100, 1)},
    "responses-in-csv-cells.csv": {(): (20, 1)},
    "lists-in-csv-cells.csv": {(): (60, 0.833)},
    "error-object-as-reply.jsonl": {(): (20, 1)},
    "stray-quotes.tsv": {(): (5, 1)},
    "column-per-model.csv": {("good_model",): (20, 1), ("bad_model",): (20, 0)},
    "nested-id.jsonl": {("small",): (20, 0.5), ("large",): (20, 1)},
    "replies-by-id": {(): (20, 1)},
    "tool-calls.jsonl": {(): (20, 1)},
    "list-gold.jsonl": {(): (20, 1)},
    "lm-eval-numeric-choices": {("stars", "org/m", 0): (20, 1)},
    "lm-eval-jinja-choices": {("jinja", "org/m", 0): (21, 1)},
    "lm-eval-jinja-text-choices": {("choicelist", "org/m", 0): (21, 1)},
    "lm-eval-several-targets": {("multi", "org/m", 0): (20, 1)},
    "lm-eval-arc-numeric-keys": {("arc", "org/m", 0): (20, 1)},
    "lm-eval-perplexity-task": {NEWS: (20, 1)},
    "inspect-several-targets": {MOCK: (10, 0.5)},
    "inspect-shuffled-choices": {("trees", "mockllm/model"): (12, 1)},
    "opencompass-judge-files": {("gpqa", "m"): (40, 0.75)},
    "opencompass-replicas": {("gpqa", "m"): (160, 0.75)},
    "helm-splits": {("org/m", 5, "split=test"): (8, 1), ("org/m", 5, "split=valid"): (2, 0)},
}


@pytest.mark.parametrize("name", SCORES)
def test_each_run_has_its_score(name):
    assert accuracies(FAULTS / name) == SCORES[name]


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("tasks-as-files", {2}),
        ("stray-na-gold.csv", {2}),
        ("typo-in-gold.csv", {2}),
        ("inspect-several-targets", {2}),
        ("list-gold.jsonl", {3}),
    ],
)
def test_nothing_becomes_a_class_that_is_none(name, counts):
    assert {len(reply.labels) for reply in read(FAULTS / name)} == counts


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("stray-na-gold.csv", "'NA'"),
        ("typo-in-gold.csv", "'Sprots'"),
        ("failed-means-wrong.jsonl", "--column failed=failed"),
        ("inspect-retry", "replaced by its retry"),
        ("lm-eval-perplexity-task", "samples_wiki"),
    ],
)
def test_what_is_left_out_is_named(name, words):
    (warning,) = read_input(FAULTS / name).description.warnings
    assert words in warning


@pytest.mark.parametrize(
    ("name", "parser", "accuracy"),
    [("prediction-beside-raw-reply.csv", "pred", 0.5), ("opencompass-replicas", "opencompass", 0.75)],
)
def test_a_stored_prediction_is_one_more_parser(name, parser, accuracy):
    replies = read(FAULTS / name)
    assert sum(reply.extracted[parser] == reply.gold for reply in replies) / len(replies) == accuracy


@pytest.mark.parametrize(
    ("name", "settings", "items"),
    [
        ("opencompass-replicas", {}, 40),
        ("lists-in-csv-cells.csv", {}, 20),
        ("nested-id.jsonl", {"columns": {"item": "meta.id"}}, 20),
        ("column-per-model.csv", {"columns": {"output": ["good_model", "bad_model"]}}, 20),
        ("column-per-model.csv", {"columns": {"output": "*_model"}}, 20),
        ("replies-by-id/replies.json", {"labels": ["World", "Sports"]}, 20),
    ],
)
def test_replies_know_their_item(name, settings, items):
    found = set(fields(read(FAULTS / name, **settings), "item"))
    assert (len(found), None in found) == (items, False)


def test_an_error_in_place_of_a_reply_is_a_failed_request():
    description = read_input(FAULTS / "error-object-as-reply.jsonl").description
    assert (description.scored, description.failed) == (20, 4)


def test_the_numbers_of_steps_are_no_answers():
    with pytest.raises(ValueError, match="gold holds numbers and the replies do not"):
        read(FAULTS / "integer-gold-step-replies.jsonl")
    assert accuracies(FAULTS / "integer-gold-step-replies.jsonl", labels=["World", "Sports"]) == {(): (20, 1)}


@pytest.mark.slow
def test_without_ids_the_report_says_that_nothing_was_paired():
    assert any("ids" in note for note in bench(FAULTS / "flips-without-ids.csv", by="model", progress=False).notes)


@pytest.mark.parametrize(
    ("name", "labels", "results", "note"),
    [
        ("last-row-average.csv", "Good,Average,Poor", ["Good", "Poor", "Average"], ""),
        ("empty-reply-dropped.csv", "Good,Poor", ["Good", "Poor"], "Skipped 1 row: an empty row\n"),
        ("gemini-batch.jsonl", "World,Sports,Business", ["Sports", "Sports", "Sports", "truncated", "Sports"], ""),
        ("bedrock-batch.jsonl", "World,Sports", ["Sports", "Sports"], ""),
        ("vllm-batch-error.jsonl", "World,Sports", ["Sports", "failed"], ""),
    ],
)
def test_each_row_is_labelled(name, labels, results, note):
    done = CliRunner().invoke(app, ["parse", str(FAULTS / name), "--labels", labels, "--format", "jsonl"])
    rows = map(json.loads, done.stdout.splitlines())
    assert ([row["label"] or row["reason"] for row in rows], done.stderr) == (results, note)


def edited(tmp_path, name, file, old, new):
    folder = shutil.copytree(FAULTS / name, tmp_path / name)
    path = next(folder.rglob(file))
    assert old in path.read_text()
    save(path, path.read_text().replace(old, new))
    return folder


def test_a_logs_own_score_is_checked(tmp_path):
    folder = edited(
        tmp_path, "lm-eval-jinja-choices", "results_*", '"exact_match,none": 1.0', '"exact_match,none": 0.5'
    )
    (warning,) = read_input(folder).description.warnings
    assert "reports 0.500 for lm-eval, but its rows as read here give 1.000" in warning


def test_an_answer_that_the_tool_scored_right_must_be_the_gold(tmp_path):
    folder = edited(tmp_path, "lm-eval-numeric-choices", "samples_*", '"target": "0"', '"target": "1"')
    with pytest.raises(ValueError, match="scored '1' as right, but its gold was read as '2'"):
        read(folder)
    assert len(read(folder, columns={"extracted": ""})) == 20


def test_a_runs_secrets_are_no_part_of_its_name(tmp_path):
    folder = edited(tmp_path, "lm-eval-two-runs", "results_*", "pretrained=org/m,", "pretrained=org/m,api_key=sk-1,")
    assert "sk-1" not in json.dumps(read_input(folder).description.as_dict())


@pytest.mark.parametrize("name", ["prediction-beside-raw-reply.csv", "shots-in-file-names", "replies-by-id"])
def test_the_flags_of_a_dry_run_state_the_same_reading(name):
    inferred, stated = read_input(FAULTS / name).description, []

    def command(*, settings: ReadSettings):
        stated.append(read_input(FAULTS / name, settings).description)

    tool = typer.Typer()
    tool.command()(with_read_settings(command))
    CliRunner().invoke(tool, shlex.split(" ".join(inferred.flags)), catch_exceptions=False)
    assert (stated[0].runs, stated[0].samples) == (inferred.runs, inferred.samples)
