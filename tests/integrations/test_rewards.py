import pickle

import numpy
import pytest

from labelparse.integrations.rewards import LabelReward, compute_score, compute_score_batch

LABELS = ["World", "Sports", "Business"]
VERBOSE = "Not Business; I would file it under sports."


def test_plain_and_conversational_completions():
    completions = [VERBOSE, [{"role": "assistant", "content": "Sports"}], "World", "I cannot tell."]
    logged = {}
    columns = {"prompts": ["?"] * 4, "label": ["Sports"] * 4, "log_metric": logged.__setitem__}
    assert LabelReward(LABELS)(completions=completions, **columns) == [1, 1, 0, 0]
    assert logged == {"labelparse/no_label": 0.25}
    graded = pickle.loads(pickle.dumps(LabelReward(LABELS, wrong=-1, no_label=-0.5)))
    assert graded(completions=completions, **columns) == [1, 1, -1, -0.5]


@pytest.mark.parametrize(
    "reply",
    [
        "World or Sports",
        "It could be World, or it could be Sports.",
        "The answer is either World or Sports.",
        "World, Sports, Business",
        "".join(f"Therefore, the final answer is {label}.\n\n" for label in LABELS),
        "Answer: World\nWait, I misread it.\nAnswer: Sports",
        "- World\n- Sports\n- Business",
        '{"label": ["World", "Sports", "Business"]}',
        'The text says "Answer: Sports", but I cannot tell what it is about.',
    ],
)
def test_hedging_listing_and_quoting_earn_nothing_whatever_the_gold_label(reply):
    assert LabelReward(LABELS)([reply] * 3, label=LABELS) == [0, 0, 0]


def test_a_draft_in_the_reasoning_costs_nothing():
    reply = "<think>\nAnswer: World\nNo, it is about a match.\n</think>\nAnswer: Sports"
    assert LabelReward(LABELS)([reply], label=["Sports"]) == [1]


def test_the_exact_layer_alone_requires_a_bare_label():
    assert LabelReward(LABELS, layers=["exact"])(["Sports", VERBOSE], label=["Sports"] * 2) == [1, 0]


@pytest.mark.parametrize("gold", ["Sports", "sports", 1, numpy.int64(1), ["World", "Sports"]])
def test_ways_to_write_the_gold_label(gold):
    assert LabelReward(LABELS, gold="answer")(["Sports", "Business"], answer=[gold] * 2) == [1, 0]


def test_an_integer_is_a_label_where_the_labels_are_numbers():
    assert LabelReward(["1", "2", "3"])(["1", "2"], label=[1, 1]) == [1, 0]
    assert LabelReward([True, False])(["True", "False"], label=[1, 1]) == [1, 0]


def test_each_prompt_has_its_own_options_and_other_tasks_get_none():
    options = [["Paris", "Rome"], None, ["Rome", "Oslo"]]
    assert LabelReward(choices="options")(["Rome"] * 3, options=options, label=["B", None, 1]) == [1, None, 0]


@pytest.mark.parametrize("gold", [["A", "C"], "AC", "C, A", [0, 2], [1, 0, 1, 0], numpy.array(["C", "A"])])
def test_several_labels_earn_only_for_the_whole_set(gold):
    replies = ["A and C", "A", "A, B, C, D", "[]"]
    assert LabelReward(list("ABCD"), multiple=True)(replies, label=[gold] * 4) == [1, 0, 0, 0]


def test_the_empty_set_is_an_answer_and_no_answer_is_not():
    assert LabelReward(LABELS, multiple=True)(["[]", ""], label=[[], []]) == [1, 0]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"answer": ["World"]}, "no column 'label'; the reward was given: answer"),
        ({"label": ["Politics"]}, "'Politics' is not among"),
        ({"label": [3]}, "3 is not among"),
        ({"label": [-1]}, "-1 is not among"),
        ({"label": [[]]}, "is empty"),
        ({"label": [[0, 0, 1]]}, "positions or a flag"),
    ],
)
def test_a_bad_gold_label_is_an_error_even_for_a_reply_without_a_label(columns, message):
    with pytest.raises(ValueError, match=message):
        LabelReward(LABELS)([""], **columns)


def test_two_integers_for_two_labels_are_ambiguous():
    with pytest.raises(ValueError, match="positions or a flag"):
        LabelReward(["joy", "fear"], multiple=True)(["joy"], label=[[0, 1]])


def test_verl_calls_by_keyword():
    call = {"data_source": "news", "solution_str": VERBOSE, "ground_truth": "Sports", "extra_info": None}
    added = {"reward_router_address": "host:1", "reward_model_tokenizer": None}
    assert compute_score(**call, **added, labels=LABELS) == {"score": 1, "acc": 1, "no_label": 0}
    with pytest.raises(TypeError, match="min_confidense"):
        compute_score(**call, labels=LABELS, min_confidense=0.5)


def test_verl_in_batches_with_options_from_parquet():
    scores = compute_score_batch(
        data_sources=numpy.array(["quiz"] * 2),
        solution_strs=["Rome", "Hm."],
        ground_truths=["B", "B"],
        extra_infos=numpy.array([{"options": numpy.array(["Paris", "Rome"])}] * 2),
        choices="options",
    )
    assert scores == [{"score": 1, "acc": 1, "no_label": 0}, {"score": 0, "acc": 0, "no_label": 1}]


@pytest.mark.slow
def test_grpo_trains_on_the_reward(tmp_path):
    trl = pytest.importorskip("trl")
    from datasets import Dataset
    from transformers import AutoModelForCausalLM, AutoTokenizer

    name = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = AutoModelForCausalLM.from_pretrained(name, dtype="float32").requires_grad_(False)
    weight = model.model.norm.weight.requires_grad_()  # Training one small layer is enough, and quick.
    before = weight.detach().clone()
    prompt = [{"role": "user", "content": "Is ice hot? Say yes or no."}]
    data = Dataset.from_dict({"prompt": [prompt] * 3, "label": ["no"] * 3})
    sizes = {"max_steps": 3, "per_device_train_batch_size": 4, "num_generations": 4, "max_completion_length": 3}
    cheap = {"use_cpu": True, "bf16": False, "gradient_checkpointing": False, "save_strategy": "no"}
    config = trl.GRPOConfig(tmp_path, learning_rate=1e-2, logging_steps=1, report_to="none", **sizes, **cheap)
    tokenizer = AutoTokenizer.from_pretrained(name)
    trainer = trl.GRPOTrainer(model, LabelReward(["yes", "no"]), config, data, processing_class=tokenizer)
    trainer.train()
    steps = trainer.state.log_history[:3]
    assert 0 < sum(step["rewards/LabelReward/mean"] for step in steps) < 3
    assert all(0 <= step["labelparse/no_label"] <= 1 - step["rewards/LabelReward/mean"] for step in steps)
    assert not weight.detach().equal(before)
