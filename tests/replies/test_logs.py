import json
import pickle
import zipfile
from pathlib import Path

import pytest

from labelparse.replies import ReadSettings, partitions
from tests.helpers.saved import SHARED, fields, read, save

LM_EVAL = Path(__file__).parent / "data" / "lm_eval"
NEWS = ["World", "Sports"]


def lm_eval(task):
    return read(next(LM_EVAL.glob(f"*/samples_{task}_*")))


def test_lm_eval_has_a_reply_per_document_and_an_answer_per_filter():
    replies = lm_eval("my_topic")
    assert set(fields(replies, "task", "model", "shots")) == {("my_topic", "HuggingFaceTB/SmolLM2-135M-Instruct", 1)}
    assert fields(replies, "item", "gold") == [("0", "Sports"), ("1", "Business"), ("2", "Sports"), ("3", "Business")]
    assert replies[0].output == " Business"
    assert replies[0].extracted == {"lm-eval:strict": None, "lm-eval:flexible": "Business"}
    assert replies[0].column("topic") == "Sports"


@pytest.mark.parametrize(
    ("task", "name", "parser"),
    [
        ("my_topic", "flexible", "lm-eval:flexible"),
        ("my_topic", "strict", "lm-eval:strict"),
        ("my_index", "none", "lm-eval"),
    ],
)
def test_lm_evals_own_answers_score_what_it_reported(task, name, parser):
    reported = json.loads(next(LM_EVAL.glob("*/results_*")).read_text())["results"][task][f"exact_match,{name}"]
    assert sum(reply.extracted[parser] == reply.gold for reply in lm_eval(task)) / 4 == reported


def test_lm_eval_with_an_index_as_the_target():
    assert fields(lm_eval("my_index")[:2], "gold") == ["Sports", "Business"]


def test_lm_eval_with_options_and_repeats():
    replies = lm_eval("my_quiz")
    assert fields(replies, "item", "repeat", "gold") == [
        ("0", "0", "B"),
        ("0", "1", "B"),
        ("1", "0", "A"),
        ("1", "1", "A"),
    ]
    assert replies[0].options == {"A": "Stone", "B": "Apple", "C": "Iron"}


def test_lm_evals_likelihoods_are_no_replies(caplog):
    with pytest.raises(ValueError, match="holds likelihoods"):
        lm_eval("my_ll")
    assert set(fields(read(LM_EVAL), "task")) == {"my_index", "my_quiz", "my_topic"}
    assert ["my_ll" in message for message in caplog.messages] == [True]


@pytest.mark.slow
@pytest.mark.parametrize("format", ["eval", "json"])
def test_a_log_that_inspect_writes(tmp_path, monkeypatch, format):
    inspect_ai = pytest.importorskip("inspect_ai")
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.scorer import choice, includes
    from inspect_ai.solver import multiple_choice

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / ".data"))
    outputs = [ModelOutput.from_content("mock", text) for text in ("ANSWER: B", "Iron. " * 50)]
    for output in outputs:
        output.usage = ModelUsage()
    samples = [Sample("Which?", choices=["Iron", "Apple"], target=target, metadata={"level": 3}) for target in "BAA"]
    task = inspect_ai.Task(samples, solver=multiple_choice(), scorer=[choice(), includes()], name="quiz")
    options = {"log_dir": str(tmp_path), "log_format": format, "max_samples": 1, "fail_on_error": False}
    inspect_ai.eval(task, model=get_model("mockllm/model", custom_outputs=outputs), display="none", **options)

    replies = read(tmp_path)
    assert fields(replies, "output", "gold", "failed", "extracted") == [
        ("ANSWER: B", "B", False, {"inspect:choice": "B"}),
        ("Iron. " * 50, "A", False, {"inspect:choice": None}),
        ("", "A", True, {"inspect:choice": None}),
    ]
    assert (replies[0].task, replies[0].model, replies[0].column("level")) == ("quiz", "mockllm/model", "3")


def test_an_unfinished_inspect_log_from_before_completion_was_stored(tmp_path):
    arguments = {"fewshot": 5, "cot": True, "api_key": "sk-1"}
    spec = {"task": "t", "model": "m", "task_args": arguments, "task_args_passed": arguments}
    content = [{"type": "reasoning", "reasoning": "Sports?"}, {"type": "text", "text": "World"}]
    choice = {"message": {"content": content}, "stop_reason": "max_tokens"}
    with zipfile.ZipFile(tmp_path / "a.eval", "w") as archive:
        archive.writestr("_journal/start.json", json.dumps({"eval": spec}))
        sample = {"id": "q", "epoch": 1, "target": ["World"], "output": {"choices": [choice]}}
        archive.writestr("samples/q_epoch_1.json", json.dumps(sample))
    assert fields(read(tmp_path, labels=NEWS), "output", "gold", "shots", "condition", "finish_reason") == [
        ("World", "World", 5, "cot=true", "max_tokens")
    ]


def helm_state(text, shots):
    references = [{"output": {"text": "Paris"}, "tags": []}, {"output": {"text": "Rome"}, "tags": ["correct"]}]
    completions = [{"text": "A", "logprob": -2}, {"text": text, "logprob": -1, "finish_reason": {"reason": "length"}}]
    return {
        "instance": {"id": text, "references": references},
        "output_mapping": {"B": "Rome", "A": "Paris"},
        "result": {"success": True, "completions": completions},
        "num_train_instances": shots,
    }


def test_a_helm_run(tmp_path, caplog):
    spec = {"method": "multiple_choice_joint", "model": "org/m"}
    states = [helm_state(" B", 5), helm_state("B. Rome", 4)]
    save(tmp_path / "run" / "scenario_state.json", {"adapter_spec": spec, "request_states": states})
    save(tmp_path / "run" / "run_spec.json", {"name": "mmlu:subject=maps,model=org_m"})
    replies = read(tmp_path)
    assert set(fields(replies, "task", "model", "shots", "gold", "finish_reason")) == {
        ("mmlu:subject=maps", "org/m", 5, "B", "length")
    }
    assert fields(replies, "output", "extracted") == [(" B", {"helm": "B"}), ("B. Rome", {"helm": None})]
    assert not caplog.messages


def test_a_damaged_log_names_its_tool(tmp_path):
    path = save(tmp_path / "a.json", {"adapter_spec": {"method": "generation", "model": "m"}, "request_states": [{}]})
    with pytest.raises(ValueError, match="not a log as HELM writes them: 'instance' is missing"):
        read(path)


def test_an_opencompass_run_that_was_split(tmp_path):
    details = {"type": "GEN"}
    for number, (reply, gold, answer) in enumerate([("It is B", "B", "B"), ("Hmm", "A", "")]):
        prediction = {"origin_prompt": "?", "prediction": reply, "gold": gold}
        save(tmp_path / "predictions" / "m" / f"quiz_{number}.json", {"0": prediction})
        details[str(number)] = {"prompt": "?", "origin_prediction": reply, "predictions": answer, "references": gold}
    results = save(tmp_path / "results" / "m" / "quiz.json", {"accuracy": 50.0, "details": details})
    for source in (tmp_path, results):
        assert fields(read(source), "task", "model", "item", "output", "gold", "extracted") == [
            ("quiz", "m", "0", "It is B", "B", {"opencompass": "B"}),
            ("quiz", "m", "1", "Hmm", "A", {"opencompass": None}),
        ]


def test_opencompass_leaves_out_a_gold_of_zero(tmp_path):
    row = {"origin_prompt": "?", "prediction": "x"}
    path = save(tmp_path / "a.json", {"0": row, "1": row | {"gold": 1}})
    assert fields(read(path, labels=NEWS, gold_index=0), "gold") == NEWS


OPENAI = [
    {"custom_id": "c", "response": None, "error": {"code": "batch_expired", "message": "sk-1"}},
    {"custom_id": "d", "response": {"status_code": 400, "body": {"error": {"message": "sk-1"}}}, "error": None},
    {
        "custom_id": "b",
        "response": {
            "status_code": 200,
            "body": {"model": "m", "choices": [{"message": {"content": "Sports"}, "finish_reason": "stop"}]},
        },
    },
    {
        "custom_id": "a",
        "response": {
            "status_code": 200,
            "body": {
                "model": "m",
                "output": [{"type": "message", "content": [{"type": "output_text", "text": "Wor"}]}],
            },
        },
    },
]
ANTHROPIC = [
    {"custom_id": "c", "result": {"type": "expired"}},
    {"custom_id": "d", "result": {"type": "errored", "error": {"error": {"type": "api_error", "message": "sk-1"}}}},
    *(
        {"custom_id": item, "result": {"type": "succeeded", "message": {"model": "m", "content": content}}}
        for item, content in (
            ("b", [{"type": "thinking", "thinking": "World?"}, {"type": "text", "text": "Sports"}]),
            ("a", [{"type": "text", "text": "Wor"}]),
        )
    ),
]


@pytest.mark.parametrize("results", [OPENAI, ANTHROPIC])
def test_batch_results_with_gold_joined_by_id(tmp_path, results):
    gold = save(
        tmp_path / "gold.csv", "custom_id,id,shots,label\na,1,0,World\nb,2,4,Sports\nc,3,0,World\nd,4,0,World\n"
    )
    save(tmp_path / "out.jsonl", results)
    replies = read(tmp_path, gold_file=gold)
    assert fields(replies, "item", "model", "shots", "output", "gold", "failed") == [
        ("3", "m", 0, "", "World", True),
        ("4", "m", 0, "", "World", True),
        ("2", "m", 4, "Sports", "Sports", False),
        ("1", "m", 0, "Wor", "World", False),
    ]
    assert "sk-1" not in repr(replies)


@pytest.mark.skipif(not SHARED.is_dir(), reason="needs the shared logs")
@pytest.mark.parametrize(
    ("name", "count", "model", "parser"),
    [
        ("lm_eval_samples.jsonl", 10, "", "lm-eval"),
        ("inspect_log.json", 5, "anthropic/claude-sonnet-4-0", "inspect:choice"),
        ("inspect_log.eval", 1, "openai/gpt-4o", "inspect:choice"),
        ("helm_scenario_state.json", 10, "openai/gpt2", "helm"),
        ("opencompass_predictions.json", 105, "", None),
        ("openai_batch_output.jsonl", None, "gpt-4o-mini-2024-07-18", None),
        ("anthropic_batch_results.jsonl", None, "claude-3-opus-20240229", None),
    ],
)
def test_real_logs(name, count, model, parser):
    path = SHARED / "formats" / name
    replies = read(path, labels=None if count else NEWS)
    assert len(replies) == (count or len(path.read_bytes().splitlines()))
    assert all(r.output and r.model == model and bool(r.gold) == bool(count) for r in replies)
    assert {next(iter(reply.extracted or [None])) for reply in replies} == {parser}


def test_opencompass_predictions_under_names(tmp_path):
    path = save(tmp_path / "a.json", {"q1": {"origin_prompt": "?", "prediction": "World"}})
    assert fields(read(path, labels=NEWS), "item", "output") == [("q1", "World")]


@pytest.mark.parametrize("header", [b'{"eval": "\xb5"}', b"[" * 100_000], ids=["bytes", "depth"])
def test_a_damaged_member_of_an_inspect_log(tmp_path, header):
    with zipfile.ZipFile(tmp_path / "a.eval", "w") as archive:
        archive.writestr("header.json", header)
    with pytest.raises(ValueError, match=r"a\.eval is not a readable Inspect log"):
        read(tmp_path / "a.eval")


def test_a_batch_result_whose_choices_are_no_replies(tmp_path):
    path = save(tmp_path / "a.jsonl", [{"custom_id": "1", "response": {"body": {"choices": ["a", "b"]}}}])
    with pytest.raises(ValueError, match=r"a\.jsonl is not a log as a batch API writes them"):
        read(path, labels=NEWS)


GEMINI = {"candidates": [{"content": {"role": "model", "parts": [{"text": "Sports"}]}}], "modelVersion": "m"}


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("a.jsonl", [{"key": "1", "error": {"code": 400, "message": "sk-1"}}, {"key": "2", "response": GEMINI}]),
        (
            "predictions.jsonl",
            [
                {"request": {}, "status": "Bad Request: sk-1", "processed_time": "", "response": {}},
                {"request": {}, "status": "", "processed_time": "", "response": GEMINI},
            ],
        ),
        (
            "a.jsonl.out",
            [
                {"recordId": "1", "modelInput": {}, "error": {"errorCode": 400, "errorMessage": "sk-1"}},
                {"recordId": "2", "modelInput": {}, "modelOutput": {"results": [{"outputText": "Sports"}]}},
            ],
        ),
    ],
    ids=["Gemini", "Vertex AI", "Bedrock"],
)
def test_a_batch_that_begins_with_a_failure(tmp_path, name, lines):
    save(tmp_path / name, lines)
    replies = read(tmp_path, labels=NEWS)
    assert fields(replies, "output", "failed") == [("", True), ("Sports", False)]
    assert "sk-1" not in repr(replies)


def test_the_batches_of_one_model_are_one_run(tmp_path):
    for name, results in (("batch_ab_output.jsonl", OPENAI[2:3]), ("batch_cd_output.jsonl", OPENAI[3:])):
        save(tmp_path / name, results)
    assert set(fields(read(tmp_path, labels=NEWS), "task", "model", "condition")) == {("", "m", "")}


def test_inspects_shuffled_choices_with_a_reply_that_it_rewrote(tmp_path):
    explanation = "Choices were shuffled before generating a response:\n\nA) elm\nB) oak\nShuffled answer:\nANSWER: B"
    call = {"event": "model", "output": {"choices": [{"message": {"content": "attachment://ab12"}}]}}
    sample = {
        "id": 1,
        "choices": ["oak", "elm"],
        "target": "A",
        "output": {"completion": "ANSWER: A"},
        "events": [call],
    }
    sample |= {"attachments": {"ab12": "An oak.\nANSWER: B"}}
    sample |= {"scores": {"choice": {"value": "C", "answer": "A", "explanation": explanation}}}
    path = save(tmp_path / "a.json", {"version": 2, "eval": {"task": "t", "model": "m"}, "samples": [sample]})
    assert fields(read(path), "output", "options", "gold", "extracted") == [
        ("An oak.\nANSWER: B", {"A": "elm", "B": "oak"}, "B", {"inspect:choice": "B"})
    ]


@pytest.mark.slow
def test_lightevals_details(tmp_path):
    pa, pq = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    doc = {"query": "Which?\nA. oak\nB. elm\nAnswer:", "choices": [" A", " B"], "gold_index": 1, "id": "7"}
    folder = tmp_path / "details" / "org" / "m" / "2027-01-02T10-00-00.000001"
    folder.mkdir(parents=True)
    for task, response in (("trees|5", {"text": [" B"], "logprobs": []}), ("ll|0", {"text": [], "logprobs": [-1.0]})):
        table = pa.Table.from_pylist([{"doc": doc, "metric": {"em": 1}, "model_response": response}])
        pq.write_table(table, folder / f"details_{task}_{folder.name}.parquet")
    assert fields(read(tmp_path), "task", "model", "shots", "item", "output", "gold", "options") == [
        ("trees", "org/m", 5, "7", " B", "B", {"A": "oak", "B": "elm"})
    ]


def test_promptfoos_results(tmp_path):
    def result(story, assertion, **outcome):
        test = {"vars": {"story": story, "topic": "World"}, "testCase": {"assert": [assertion]}, "success": False}
        return test | {"provider": {"id": "openai:m"}, "prompt": {"label": "Topic of {{story}}?"}} | outcome

    results = [
        result(
            "a goal",
            {"type": "icontains", "value": "Sports"},
            response={"output": "World"},
            error="No",
            failureReason=1,
        ),
        result("a treaty", {"type": "equals", "value": "{{ topic }}"}, error="Rate limit", failureReason=2),
    ]
    for path in (
        save(tmp_path / "a.json", {"results": {"version": 3, "results": results}}),
        save(tmp_path / "a.jsonl", results),
    ):
        replies = read(path)
        assert fields(replies, "output", "gold", "failed") == [("World", "Sports", False), ("", "World", True)]
        assert set(fields(replies, "model", "condition")) == {("openai:m", "Topic of {{story}}?")}


def test_a_batch_result_whose_message_is_not_the_models(tmp_path):
    body = {"choices": [{"message": {"role": "user", "content": "World"}}]}
    with pytest.raises(ValueError, match=r"a\.jsonl is not a log as a batch API writes them: .*'user'"):
        read(save(tmp_path / "a.jsonl", [{"custom_id": "1", "response": {"body": body}}]), labels=NEWS)


@pytest.mark.parametrize(("accuracy", "warns"), [(None, False), ("N/A", False), ("1.0", False), ("0.25", True)])
def test_a_reported_score_that_is_no_number(tmp_path, caplog, accuracy, warns):
    sample = {"id": 1, "choices": ["oak", "elm"], "target": "A", "output": {"completion": "A"}}
    sample |= {"scores": {"choice": {"value": "C", "answer": "A"}}}
    results = {"scores": [{"name": "choice", "metrics": {"accuracy": {"value": accuracy}}}]}
    log = {"eval": {"task": "t", "model": "m"}, "samples": [sample], "results": results}
    assert fields(read(save(tmp_path / "a.json", log)), "gold") == ["A"]
    assert bool(caplog.messages) == warns


@pytest.mark.parametrize("run", ["lm_eval", "faults/helm-splits", "faults/opencompass-replicas"])
def test_a_run_whose_files_were_all_gzipped(tmp_path, run):
    folder = LM_EVAL.parent / run
    for path in folder.rglob("*.json*"):
        save(tmp_path / f"{path.relative_to(folder)}.gz", path.read_bytes())
    names = "task", "model", "shots", "item", "repeat", "output", "gold", "extracted"
    assert fields(read(tmp_path), *names) == fields(read(folder), *names)


def test_a_log_can_be_sent_to_a_worker(tmp_path):
    parts = partitions(save(tmp_path / "a.jsonl", OPENAI), ReadSettings(NEWS))
    assert fields(pickle.loads(pickle.dumps(parts))[0], "item") == list("cdba")
