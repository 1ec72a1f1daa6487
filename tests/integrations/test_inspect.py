"""The scorer, run by Inspect. Its mock model replays the replies written here."""

import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path
from random import Random

import pytest

pytest.importorskip("inspect_ai")

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import choice, exact
from inspect_ai.solver import generate, multiple_choice

from labelparse.integrations.inspect import label

pytestmark = pytest.mark.slow

LABELS = ["World", "Sports", "Business"]
NEWS = [
    Sample("Not Business; I would file it under sports.", target="sports"),
    Sample("**World**", target=["Business", "World"]),
    Sample("Business", target="World"),
    Sample("Let me think about whether", target="World"),
]


def evaluate(folder, samples, scorer, answer=lambda prompt: prompt, solver=None, **options):
    def output(messages, *_):
        text = answer(messages[-1].text)
        made = ModelOutput.from_content("mockllm", text, "max_tokens" if text.endswith("whether") else "stop")
        made.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)  # Or Inspect fetches a tokenizer.
        return made

    task = inspect_ai.Task(samples, solver=solver or generate(), scorer=scorer)
    model = get_model("mockllm/model", custom_outputs=output)
    return inspect_ai.eval(task, model, log_dir=str(folder), display="none", **options)[0]


def accuracy_and_pfr(log):
    metrics = {name: metric.value for score in log.results.scores for name, metric in score.metrics.items()}
    return metrics["accuracy"], metrics["pfr"]


def test_labels(tmp_path):
    log = evaluate(tmp_path, NEWS, label(LABELS))
    scores = [sample.scores["label"] for sample in log.samples]
    assert accuracy_and_pfr(log) == (0.5, 0.25)
    assert [(s.value, s.answer) for s in scores] == [("C", "Sports"), ("C", "World"), ("I", "Business"), ("N", None)]
    assert scores[3].metadata["reason"] == "truncated"


def test_each_sample_has_its_own_choices(tmp_path):
    samples = [Sample("Q", choices=choices, target="B") for choices in (["Paris", "Rome"], ["Rome", "Oslo", "Bern"])]
    log = evaluate(tmp_path, samples, label(), lambda _: "I think it is Rome.", multiple_choice())
    assert [sample.scores["label"].answer for sample in log.samples] == ["B", "A"]
    assert accuracy_and_pfr(log) == (0.5, 0)


@pytest.mark.parametrize("wording", ["ANSWER: {}", "I would pick ({})."])  # Inspect rewrites the first, not the second.
def test_shuffled_choices_live_and_in_a_saved_log(tmp_path, wording):
    def answer(prompt):
        return wording.format(prompt[prompt.index(") Rome") - 1])

    samples = [Sample("Q", choices=["Paris", "Rome", "Oslo", "Bern"], target="B") for _ in range(6)]
    log = evaluate(tmp_path, samples, [label(), choice()], answer, multiple_choice(shuffle=Random(0)))
    again = inspect_ai.score(read_eval_log(log.location), label(), action="overwrite", display="none")
    assert [sample.scores["label"].value for sample in log.samples + again.samples] == ["C"] * 12


def test_several_labels_must_all_match_where_otherwise_any_target_is_right(tmp_path):
    samples = [Sample(reply, target=["World", "Business"]) for reply in ("Business and World", "World", "")]
    log = evaluate(tmp_path, samples, [label(LABELS, multiple=True), label(LABELS)])
    several, single = ([sample.scores[name] for sample in log.samples] for name in ("label", "label1"))
    assert [(each.value, each.answer) for each in several] == [("C", "World, Business"), ("I", "World"), ("N", None)]
    assert [each.value for each in single] == ["N", "C", "N"]


@pytest.mark.parametrize("target", [["B", "D"], "BD"])
def test_a_question_that_asks_for_several_shuffled_options(tmp_path, target):
    def answer(prompt):
        return "I would pick " + " and ".join(prompt[prompt.index(f") {city}") - 1] for city in ("Rome", "Bern")) + "."

    samples = [Sample("Q", choices=["Paris", "Rome", "Oslo", "Bern"], target=target) for _ in range(3)]
    log = evaluate(tmp_path, samples, label(), answer, multiple_choice(multiple_correct=True, shuffle=Random(0)))
    assert {(sample.scores["label"].value, sample.scores["label"].answer) for sample in log.samples} == {("C", "B, D")}


@pytest.mark.parametrize("text", ["", "Let me file this."])
def test_an_answer_in_a_tool_call(tmp_path, text):
    output = ModelOutput.for_tool_call("mockllm", "classify", {"label": "Sports"}, content=text)
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)
    task = inspect_ai.Task([Sample("Q", target="Sports")], solver=generate(tool_calls="none"), scorer=label(LABELS))
    model = get_model("mockllm/model", custom_outputs=[output])
    assert accuracy_and_pfr(inspect_ai.eval(task, model, log_dir=str(tmp_path), display="none")[0]) == (1, 0)


def test_pfr_counts_every_epoch(tmp_path):
    replies = iter(["World", "", "World", "World"])
    log = evaluate(tmp_path, [Sample("Q", target="World")], label(LABELS), lambda _: next(replies), epochs=4)
    assert accuracy_and_pfr(log) == (0.75, 0.25)


@pytest.mark.parametrize(("labels", "message"), [(None, "needs labels"), (LABELS, "is not among")])
def test_mistakes_are_errors_and_not_wrong_answers(tmp_path, labels, message):
    log = evaluate(tmp_path, [Sample("World", target="Politics")], label(labels))
    assert log.status == "error"
    assert message in log.error.message


@pytest.mark.skipif(not entry_points(group="inspect_ai", name="labelparse"), reason="needs labelparse installed")
def test_the_command_line_finds_the_scorer_and_scores_a_saved_log(tmp_path):
    log = evaluate(tmp_path, NEWS, exact())
    command = [Path(sys.executable).with_name("inspect"), "score", log.location, "--scorer", "labelparse/label"]
    command += ["-S", f"labels={','.join(LABELS)}", "--action", "append", "--overwrite", "--display", "plain"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "pfr" in done.stdout
    assert accuracy_and_pfr(read_eval_log(log.location)) == (0.5, 0.25)
