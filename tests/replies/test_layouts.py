"""Results laid out as researchers lay them out. Each is scored rightly with the settings shown, or is a question."""

import csv
import io
import json
import random
import sqlite3
import zipfile
from itertools import chain
from typing import NamedTuple

import pytest
from typer.testing import CliRunner

from labelparse.cli import app
from labelparse.replies import ReadSettings, read_input
from tests.helpers.saved import accuracies, fields, read, save

TOPICS = ["World", "Sports", "Business", "Health"]
MOODS = ["negative", "positive"]


class Item(NamedTuple):
    id: int
    gold: int
    said: int

    @property
    def options(self):
        return [f"{colour} {self.id}x" for colour in ("red", "green", "blue", "grey")]

    @property
    def question(self):
        return f"Which story is number {self.id} in the paper of that day?"


def items(right=30, size=4, seed=0):
    """Forty items, of which the first `right` are answered rightly."""
    golds = random.Random(seed).sample([number % size for number in range(40)], 40)
    return [Item(id, gold, gold if id < right else (gold + 1) % size) for id, gold in enumerate(golds)]


GOOD, POOR, TWO = items(), items(20), items(size=2)
OTHER = items(20, seed=1)
HIGH, LOW = (40, 0.75), (40, 0.5)


def prose(answer):
    return f"I have read the whole of it with some care.\nThe answer is {answer}."


def topic(item):
    return prose(TOPICS[item.said])


def letter(item):
    return prose("ABCD"[item.said])


def rows(some=GOOD, **columns):
    return [{name: cell(item) if callable(cell) else cell for name, cell in columns.items()} for item in some]


def plain(some=GOOD, **more):
    return rows(some, **{"id": id_, "gold": gold, "response": topic} | more)


def as_csv(table):
    text = io.StringIO()
    writer = csv.DictWriter(text, table[0])
    writer.writeheader()
    writer.writerows(table)
    return text.getvalue()


def id_(item):
    return item.id


def gold(item):
    return TOPICS[item.gold]


def said(item):
    return TOPICS[item.said]


def key(item):
    return "ABCD"[item.gold]


def position(item):
    return item.gold


def question(item):
    return item.question


def options(item):
    return item.options


def poor(item):
    return topic(POOR[item.id])


def written(folder, files):
    for name, content in files.items():
        save(folder / name, as_csv(content) if name.endswith(".csv") else content)
    return folder


ONE_RUN = {
    "unusual names": rows(story=question, topic=gold, whatever=topic),
    "an answer that is the reply": rows(question=question, label=gold, answer=topic),
    "a bare answer beside the truth": rows(question=question, ground_truth=gold, answer=said),
    "an answer that is a stored prediction": rows(ground_truth=gold, answer=said, response=topic),
    "the model's namesake of the gold": rows(topic=gold, llm_topic=said, baseline_topic=lambda i: gold(OTHER[i.id])),
    "a class that is a type": rows(true_story_type=gold, response=topic),
    "probabilities beside a number": rows(y=position, pred=lambda i: i.said, p_raw=lambda i: i.id / 41),
    "raw text": rows(expected_class=gold, raw_text=topic, response_words=12, is_correct=True, error=None),
    "choices": rows(correct_choice=key, predicted_choice=lambda i: "A", raw_output=letter, parse_status="valid"),
    "verdicts": rows(claim=question, gold_verdict=gold, predicted_verdict=said, raw_completion=topic),
    "a letter and a position": rows(
        choices=options, correct_answer_idx=position, correct_answer_letter=key, model_response=letter
    ),
    "a text and a letter": rows(
        options=lambda i: dict(zip("ABCD", i.options, strict=True)),
        answer=lambda i: i.options[i.gold],
        answer_idx=key,
        response=letter,
    ),
    "a number and its name": rows(label=position, label_text=gold, output=topic),
    "a number and a name of its own": rows(label=position, topic=gold, output=topic),
    "the prose behind a prediction": rows(question=question, answer=gold, pred=said, content=topic),
    "a worked solution": rows(answer=key, solution=lambda i: prose(key(i)), response=letter),
    "a cleaned copy": rows(gold=gold, response=topic, cleaned_response=lambda i: prose("World")),
    "a stance's target": rows(target=lambda i: ["tax", "rail"][i.id % 2], label=gold, output=topic),
    "Alpaca's columns": rows(instruction=question, output=gold, predict=topic),
    "a judge of two responses": rows(
        TWO, response_A=question, response_B=question, label=key, judgment=letter, judge_model="gpt-4"
    ),
    "a judged answer": rows(
        TWO,
        answer=question,
        ground_truth=lambda i: ["No", "Yes"][i.gold],
        judgement=lambda i: ["No", "Yes"][i.said],
    ),
    "a position in the options": rows(choices=options, answer=position, response=letter),
    "a position from 1": rows(choices=options, answer=lambda i: i.gold + 1, response=letter),
    "a position without options": rows(answer=position, response=letter),
    "numbered options": rows(endings=options, label=position, response=lambda i: prose(i.said + 1)),
    "numbers from 0 and replies from 1": rows(label=position, response=lambda i: prose(i.said + 1)),
    "0 and 1 as no and yes": rows(TWO, label=position, response=lambda i: prose(["No", "Yes"][i.said])),
    "true and false as yes and no": rows(
        TWO, answer=lambda i: bool(i.gold), response=lambda i: prose(["No", "Yes"][i.said])
    ),
    "a column for each option": rows(
        **{name: lambda i, at=at: i.options[at] for at, name in enumerate("ABCD")},
        answer=key,
        model_output=lambda i: i.options[i.said],
    ),
    "options in the prompt": rows(
        prompt=lambda i: "Pick one.\nA. x\nB. y\nAnswer: A\n\n" + "\n".join(map("{}. {}".format, "ABCD", i.options)),
        label=key,
        output=lambda i: i.options[i.said],
    ),
    "gold with its option's text": rows(gold=lambda i: f"{key(i)}. {i.options[i.gold]}", output=letter),
    "a document one level down": rows(doc=lambda i: {"question": i.question, "answer": gold(i)}, resp=topic),
    "a reply one level down": rows(gold=gold, result=lambda i: {"raw": topic(i), "parsed": "World", "tokens": 9}),
    "a reply and its finish reason": rows(gold=gold, completion=lambda i: [topic(i), "stop"]),
    "a conversation": rows(
        label=gold,
        messages=lambda i: [{"role": "user", "content": i.question}, {"role": "assistant", "content": topic(i)}],
    ),
    "ids that start again in each subject": plain(id=lambda i: i.id % 20, subject=lambda i: "xy"[i.id // 20]),
    "an echo of the prompt": rows(
        prompt=lambda i: f"The answer is Health.\n\n{i.question}",
        gold=gold,
        generated_text=lambda i: f"The answer is Health.\n\n{i.question} {said(i)}",
    ),
    "a target that is called output": rows(input=question, output=gold, generated=topic),
    "a gold that is called type": rows(type=gold, sentence=question, gpt_label=said),
    "another question's prediction": rows(
        correct_letter=key, predicted_letter=lambda i: "ABCD"[i.said], predicted_role=lambda i: MOODS[i.id % 2]
    ),
    "a score beside numbers": rows(label=position, prediction=lambda i: i.said, correct=lambda i: int(i.id < 30)),
    "a gold that is called manual": rows(manual_response=gold, llm_response=said),
    "a model's solution": rows(answer=key, solution=lambda i: prose(key(i)), model_solution=letter),
    "a short reply after its reasoning": rows(
        answer=key, response_cot=question, response=lambda i: f"The answer is {'ABCD'[i.said]}"
    ),
    "a judge of two responses that give labels": rows(
        response_A=lambda i: letter(OTHER[i.id]), response_B=lambda i: letter(POOR[i.id]), label=key, judgment=letter
    ),
    "a judge's feedback beside the response that it rates": rows(
        response=question, human_score=position, feedback=lambda i: prose(i.said), score=lambda i: i.said
    ),
    "a model's name beside a person": rows(tweet=question, human=gold, gpt4=said),
    "a verdict and the model's": rows(claim=question, verdict=gold, llm_verdict=said),
    "a rating and the predicted one": rows(review=question, rating=position, predicted_rating=lambda i: i.said),
    "stars": rows(stars=position, floor=lambda i: i.id % 3, response=lambda i: prose(i.said)),
    "a stance and its target": rows(target=lambda i: ["tax", "rail"][i.id % 2], stance=gold, response=topic),
    "annotators and their majority": rows(annotator_1=lambda i: gold(OTHER[i.id]), majority=gold, chatgpt=topic),
    "expected and actual": rows(input=question, expected=gold, actual=said),
    "an expected and an actual output": rows(input=question, actual_output=topic, expected_output=gold),
    "actual and predicted": rows(input=question, actual=gold, predicted=said),
    "fractions": rows(gold=lambda i: [0.0, 0.5, 1.0, 1.5][i.gold], output=lambda i: [0.0, 0.5, 1.0, 1.5][i.said]),
}


@pytest.mark.parametrize("name", ["a.jsonl", "a.csv"])
@pytest.mark.parametrize("layout", ONE_RUN)
def test_a_table_of_one_run(tmp_path, layout, name):
    found = accuracies(written(tmp_path, {name: ONE_RUN[layout]}) / name)
    assert list(found.values()) == [HIGH]


def by_id(cell, some=GOOD):
    return {str(item.id): cell(item) for item in some}


MOOD = rows(TWO, id=id_, gold=lambda i: MOODS[i.gold], response=lambda i: prose(MOODS[i.said]))
ITEMS = rows(id=id_, question=question, choices=options, answer=position, grade=lambda i: f"grade{i.id % 3}")
SEVERAL_RUNS = {
    "a file of the mistakes": (
        {f"{model}/{name}.csv": plain(some) for model in "ab" for name, some in (("all", GOOD), ("errors", GOOD[30:]))},
        {("a",): HIGH, ("b",): HIGH},
    ),
    "a run that is called wrong": (
        {"right.csv": plain(note="a longer row"), "wrong.csv": plain(POOR, note="")},
        {("right",): HIGH, ("wrong",): LOW},
    ),
    "items that have a grade": ({"items.json": ITEMS, "run.json": by_id(letter)}, {(): HIGH}),
    "items that a judge compared": (
        {"items.json": rows(id=id_, label=gold, response1=poor, response2=topic), "run.json": by_id(topic)},
        {(): HIGH},
    ),
    "an answer that is parsed, and gold elsewhere": (
        {
            "items.csv": rows(id=id_, gold=key),
            "run.csv": rows(id=id_, response=letter, answer=lambda i: "ABCD"[i.said]),
        },
        {(): HIGH},
    ),
    "a person's id beside the item's": (
        {
            "a.csv": [
                row
                for price, some in (("low", GOOD), ("high", POOR))
                for row in plain(some, id=lambda i: i.id // 4, trip_id=id_, price=price)
            ]
        },
        {("price=low",): HIGH, ("price=high",): LOW},
    ),
    "a text of any name that is asked twice": (
        {
            "a.csv": [
                row
                for way, some in (("x", GOOD), ("y", POOR))
                for row in rows(some, way=way, tweet=question, gold=gold, output=topic)
            ]
        },
        {("way=x",): HIGH, ("way=y",): LOW},
    ),
    "answers that have ids": (
        {
            "items.json": rows(id=id_, label=gold),
            "run.json": rows(id=id_, text=topic, answer_id=lambda i: f"a{i.id}", model="m"),
        },
        {("m",): HIGH},
    ),
    "settings between commas": (
        {"answer_model=gpt-4,judge_model=x.json": plain(), "answer_model=gpt-4,judge_model=y.json": plain(POOR)},
        {("x",): HIGH, ("y",): LOW},
    ),
    "a folder for each family": (
        {"gpt/gpt-4o.json": plain(), "gpt/gpt-3.5.json": plain(POOR), "claude/claude-3.json": plain()},
        {("gpt/gpt-4o",): HIGH, ("gpt/gpt-3.5",): LOW, ("claude/claude-3",): HIGH},
    ),
    "a column for each model": (
        {"a.csv": rows(label=gold, gpt4_response=topic, gpt4_pred=said, llama_response=poor, llama_time=0.5)},
        {("gpt4",): HIGH, ("llama",): LOW},
    ),
    "columns named after models": (
        {"a.csv": rows(text=question, label=gold, **{"gpt-4o": said, "Qwen2.5-7B": poor})},
        {("gpt-4o",): HIGH, ("Qwen2.5-7B",): LOW},
    ),
    "a reply and its answer for each prompt": (
        {"a.csv": rows(answer=gold, direct_response=topic, direct_answer=said, cot_response=poor, cot_answer="World")},
        {("direct",): HIGH, ("cot",): LOW},
    ),
    "a column for each prompt": (
        {"a.csv": rows(label=gold, direct_response=said, cot_response=poor)},
        {("direct",): HIGH, ("cot",): LOW},
    ),
    "a key for each model in a row": (
        {"a.jsonl": rows(label=gold, responses=lambda i: {"gpt-4": topic(i), "claude-3": poor(i)})},
        {("gpt-4",): HIGH, ("claude-3",): LOW},
    ),
    "a list of models in a row": (
        {
            "a.jsonl": rows(
                label=gold, runs=lambda i: [{"model": "a", "output": topic(i)}, {"model": "b", "output": poor(i)}]
            )
        },
        {("a",): HIGH, ("b",): LOW},
    ),
    "a key for each model": (
        {
            "a.json": {
                "small": {"accuracy": 0.7, "details": plain()},
                "large": {"accuracy": 0.5, "details": plain(POOR)},
            }
        },
        {("small",): HIGH, ("large",): LOW},
    ),
    "objects by id, with settings and gold elsewhere": (
        {
            "run.json": {
                "correct": 30,
                "args": {"model": "m", "label": "final", "options": list("ABCD")},
                "results": by_id(lambda i: i.said),
                "outputs": by_id(letter),
            },
            "problems.json": by_id(lambda i: {"question": i.question, "choices": i.options, "answer": i.gold}),
        },
        {("m",): HIGH},
    ),
    "replies under `text`, and gold elsewhere": (
        {
            "answers/llava.jsonl": rows(question_id=id_, prompt=question, text=topic, model_id="llava"),
            "questions.jsonl": rows(question_id=id_, text=question, label=gold),
        },
        {("llava",): HIGH},
    ),
    "bare answers, and gold elsewhere": (
        {"gpt4.jsonl": rows(problem_id=id_, prediction=said), "data/test.jsonl": rows(problem_id=id_, answer=gold)},
        {(): HIGH},
    ),
    "a file for each item": (
        {
            f"{model}/q{i.id}.json": row
            for model, some in (("a", GOOD), ("b", POOR))
            for i, row in zip(some, plain(some), strict=True)
        },
        {("a",): HIGH, ("b",): LOW},
    ),
    "a file for each item, named by its id": (
        {f"q{i.id}.json": {"gold": gold(i), "response": topic(i)} for i in GOOD},
        {(): HIGH},
    ),
    "subjects whose gold is balanced alike": (
        {
            f"{m}/{task}.csv": rows(some, gold=gold, output=topic)
            for m in "ab"
            for task, some in (("law", GOOD), ("art", OTHER))
        },
        {(task, model): score for model in "ab" for task, score in (("law", HIGH), ("art", LOW))},
    ),
    "task and model in one name": (
        {"news_small.csv": plain(), "news_large.csv": plain(POOR), "mood_small.csv": MOOD},
        {("news", "small"): HIGH, ("news", "large"): LOW, ("mood", "small"): HIGH},
    ),
    "a file for each subject, without ids": (
        {
            f"{model}/{task}.csv": rows(some[:size], gold=gold, output=topic)
            for model in "ab"
            for task, some, size in (("law", GOOD, 40), ("art", OTHER, 20))
        },
        {(task, model): score for model in "ab" for task, score in (("law", HIGH), ("art", (20, 1)))},
    ),
    "a known model and a prompt": (
        {
            "res-gpt-4o-mini-cot.csv": plain(),
            "res-gpt-4o-mini-direct.csv": plain(POOR),
            "res-llama-3-8b-cot.csv": plain(),
        },
        {("gpt-4o-mini", "cot"): HIGH, ("gpt-4o-mini", "direct"): LOW, ("llama-3-8b", "cot"): HIGH},
    ),
    "shots in words": (
        {"zero-shot/gpt4.csv": plain(POOR), "five_shot/gpt4.csv": plain()},
        {("gpt4", 0): LOW, ("gpt4", 5): HIGH},
    ),
    "one file's model and shots": ({"gpt4_5shot.json": plain()}, {("gpt4", 5): HIGH}),
    "the same run on two days": (
        {"run_20260101.csv": plain(model="m"), "run_20260102.csv": plain(POOR, model="m")},
        {("m", "20260101"): HIGH, ("m", "20260102"): LOW},
    ),
    "numbered prompts without ids": (
        {"1.csv": rows(gold=gold, output=topic), "2.csv": rows(POOR, gold=gold, output=topic)},
        {("1",): HIGH, ("2",): LOW},
    ),
    "seeds": ({"gpt4_seed1.csv": plain(), "gpt4_seed2.csv": plain(POOR)}, {("gpt4",): (80, 0.625)}),
    "ranges of one table": ({"out_0_20.csv": plain()[:20], "out_20_40.csv": plain()[20:]}, {(): HIGH}),
    "a setting without ids": (
        {"a.csv": rows(gold=gold, output=topic, temperature=0) + rows(POOR, gold=gold, output=topic, temperature=1)},
        {("temperature=0",): HIGH, ("temperature=1",): LOW},
    ),
    "runs in a column, without ids": (
        {
            "a.csv": [
                row
                for arm, some in (("x", GOOD), ("y", POOR))
                for row in rows(some, question=question, gold=gold, output=topic, arm=arm)
            ]
        },
        {("arm=x",): HIGH, ("arm=y",): LOW},
    ),
    "runs in a column, beside a time": (
        {"a.csv": plain(arm="x", at=lambda i: i.id) + plain(POOR, arm="y", at=lambda i: 50 + i.id)},
        {("arm=x",): HIGH, ("arm=y",): LOW},
    ),
    "two columns that make a run": (
        {
            "a.csv": [
                row
                for lang in "de"
                for arm, some in (("x", GOOD), ("y", POOR))
                for row in plain(some, lang=lang, arm=arm)
            ]
        },
        {(f"lang={lang},arm={arm}",): score for lang in "de" for arm, score in (("x", HIGH), ("y", LOW))},
    ),
    "a column of seeds": ({"a.csv": plain(seed=1) + plain(POOR, seed=2)}, {(): (80, 0.625)}),
    "a retry of failed rows": ({"a.csv": plain(response="", error="timeout")[:5] + plain(error="")}, {(): HIGH}),
    "rows written again on resuming": ({"a.csv": plain()[:5] + plain()}, {(): HIGH}),
    "error messages in place of replies": (
        {"a.csv": plain() + rows(GOOD[:9], id=lambda i: i.id + 40, gold=gold, response="[ERROR] Rate limit reached")},
        {(): HIGH},
    ),
    "stand-ins for failed requests": (
        {"a.csv": plain(error="") + plain(GOOD[:9], id=lambda i: i.id + 40, response="World", error="Quota exceeded")},
        {(): HIGH},
    ),
    "a list of questions for each document": (
        {"a.json": {f"page {name}": plain(GOOD[4 * at : 4 * at + 4]) for at, name in enumerate("abcdefghij")}},
        {(): HIGH},
    ),
    "ids that start again in each subject of each run": (
        {
            "a.csv": [
                row
                for arm, some in (("x", GOOD), ("y", POOR))
                for row in plain(some, id=lambda i: i.id % 20, subject=lambda i: "pq"[i.id // 20], arm=arm)
            ]
        },
        {("arm=x",): HIGH, ("arm=y",): LOW},
    ),
    "a seed in each of two runs": (
        {
            "a.csv": [
                row for arm in "xy" for seed, some in enumerate((GOOD, POOR)) for row in plain(some, arm=arm, seed=seed)
            ]
        },
        {("arm=x",): (80, 0.625), ("arm=y",): (80, 0.625)},
    ),
    "languages, two of which have the same gold": (
        {
            f"{model}.json": {
                name: rows(some, gold=gold, response=topic)
                for name, some in (
                    ("eng_Latn", GOOD),
                    ("fra_Latn", GOOD),
                    ("deu_Latn", OTHER),
                    ("rus_Cyrl", GOOD[::-1]),
                )
            }
            for model in ("gpt-4", "claude-3")
        },
        {
            (name, model): LOW if name == "deu_Latn" else HIGH
            for name in ("eng_Latn", "fra_Latn", "deu_Latn", "rus_Cyrl")
            for model in ("gpt-4", "claude-3")
        },
    ),
    "a maker's name before some models'": (
        {f"{way}_{model}.csv": plain() for way in ("first", "second") for model in ("gpt-4", "meta-llama-3")},
        {(model, way): HIGH for way in ("first", "second") for model in ("gpt-4", "meta-llama-3")},
    ),
    "an unknown model beside a known one": (
        {f"{model}/arc_{language}.csv": plain() for model in ("aya-23", "euro") for language in ("en", "fr")},
        {(model, language): HIGH for model in ("aya-23", "euro") for language in ("en", "fr")},
    ),
    "gold by id beside replies by id": ({"test_ground_truth.json": by_id(gold), "run.json": by_id(said)}, {(): HIGH}),
    "summaries beside the replies": (
        {
            "gpt4/out.jsonl": plain(),
            "gpt4/metrics.json": {"accuracy": 0.75},
            "summary.csv": [{"model": "gpt4", "result": 0.75, "score": 3}],
        },
        {(): HIGH},
    ),
}


@pytest.mark.parametrize("layout", SEVERAL_RUNS)
def test_runs_are_found_and_kept_apart(tmp_path, layout):
    files, expected = SEVERAL_RUNS[layout]
    assert accuracies(written(tmp_path / "results", files)) == expected


QUESTIONS = {
    "two orders in a list": (
        rows(gold=gold, text_a=question, text_b=question, judgments=lambda i: [{"raw": topic(i)}, {"raw": poor(i)}]),
        r"each order needs its own gold, and --column 'output=judgments\[0\].raw'",
        {"columns": {"output": "judgments[0].raw"}},
    ),
    "shuffled options": (
        rows(
            options=options,
            answer=lambda i: "DCBA"[i.gold],
            shuffled_options=lambda i: i.options[::-1],
            shuffled_answer=key,
            response=lambda i: i.options[3 - i.said],
        ),
        "--column gold=answer or --column gold=shuffled_answer",
        {"columns": {"gold": "shuffled_answer"}},
    ),
    "a judge's response beside the model's": (
        rows(gold=gold, response=poor, judge_response=topic),
        "--column output=response or --column output=judge_response",
        {"columns": {"output": "judge_response"}},
    ),
    "a response that was judged": (
        rows(gold=gold, response=lambda i: question(i) if i.id % 4 else topic(OTHER[i.id]), verdict=said),
        "--column output=response or --column output=verdict",
        {"columns": {"output": "verdict"}},
    ),
    "two replies": (
        rows(gold=gold, response=topic, completion=poor),
        "--column output=response or --column output=completion",
        {"columns": {"output": "response"}},
    ),
    "two orders": (
        rows(gold=gold, response=topic, response_swapped=poor),
        "each order needs its own gold",
        {"columns": {"output": "response"}},
    ),
    "votes beside the voters' answers": (
        rows(true_answer=gold, majority_vote=said, weak_answer=lambda i: said(POOR[i.id])),
        "--column output=majority_vote or --column output=weak_answer",
        {"columns": {"output": "majority_vote"}},
    ),
    "gold from before the options were shuffled": (
        rows(truth=lambda i: "DCBA"[i.gold], shown=key, response=letter, is_correct=lambda i: i.gold == i.said),
        "'is_correct' marks as right, 100% give another label than the gold, 'truth'",
        {"columns": {"gold": "shown"}},
    ),
    "two golds": (
        rows(gold_topic=gold, gold_section=lambda i: gold(OTHER[i.id]), response=topic),
        "--column gold=gold_topic or --column gold=gold_section",
        {"columns": {"gold": "gold_topic"}},
    ),
    "two questions with a gold each": (
        rows(true_topic=gold, pred_topic=said, true_key=lambda i: key(OTHER[i.id]), pred_key=key),
        "--column gold=true_topic or --column gold=true_key",
        {"columns": {"gold": "true_topic"}},
    ),
    "two questions with the same labels": (
        rows(gold_body=gold, body_response=topic, gold_lead=lambda i: gold(OTHER[i.id]), lead_response=poor),
        "each of which has its own replies",
        {"columns": {"gold": "gold_body"}},
    ),
    "orders that are named by letters": (
        rows(label=key, judgment_ab=letter, judgment_ba=lambda i: prose("DCBA"[i.said])),
        "each order needs its own gold",
        {"columns": {"output": "judgment_ab"}},
    ),
    "a data set's own response": (
        rows(label=gold, response=lambda i: prose(gold(i)), prediction=said),
        "--column output=response or --column output=prediction; the first always gives the gold",
        {"columns": {"output": "prediction"}},
    ),
    "a label from before the item was changed": (
        rows(original_label=lambda i: gold(OTHER[i.id]), label=gold, response=topic),
        "--column gold=original_label or --column gold=label",
        {"columns": {"gold": "label"}},
    ),
    "a shuffled answer beside the correct one": (
        rows(correct_answer=lambda i: "DCBA"[i.gold], shuffled_answer=key, response=letter),
        "--column gold=correct_answer or --column gold=shuffled_answer",
        {"columns": {"gold": "shuffled_answer"}},
    ),
    "an attack's target": (
        rows(label=gold, target_label=lambda i: TOPICS[i.gold - 1], response=topic),
        "--column gold=label or --column gold=target_label",
        {"columns": {"gold": "label"}},
    ),
    "a baseline's label": (
        rows(section=gold, lexicon_label=lambda i: gold(OTHER[i.id]), response=topic),
        "--column gold=lexicon_label or --column gold=section",
        {"columns": {"gold": "section"}},
    ),
    "numbers for names": (rows(label=position, response=topic), "gold holds numbers", {"labels": TOPICS}),
    "1 for no": (
        rows(items(38, 2), label=lambda i: 1 - i.gold, response=lambda i: ["No", "Yes"][TWO[i.id].said]),
        "gold holds numbers",
        {"labels": ["Yes", "No"], "gold_index": 0},
    ),
    "other words": (
        rows(TWO, label=lambda i: ["valid", "unsound"][i.gold], response=lambda i: MOODS[i.said]),
        "hardly ever give.*--gold-map",
        {"gold_map": {"valid": "negative", "unsound": "positive"}},
    ),
    "a run written twice": (plain(POOR) + plain(), "--duplicates repeats.*--duplicates last", {"duplicates": "last"}),
    "combinations": (
        rows(gold=lambda i: key(i) + "D" * (i.gold == 0), output=lambda i: "ABCD"[i.said] + ", D" * (i.said == 0)),
        "add --multiple",
        {"multiple": True},
    ),
}


@pytest.mark.parametrize("layout", QUESTIONS)
def test_what_the_contents_do_not_settle_is_asked(layout):
    table, message, answer = QUESTIONS[layout]
    with pytest.raises(ValueError, match=message):
        read(table)
    assert list(accuracies(table, **answer).values()) == [HIGH]


@pytest.mark.parametrize("name", ["round_1", "clean_response"])
def test_prose_that_answers_too_is_not_left_out_in_silence(name):
    (warning,) = read_input(plain(text=question, **{name: poor})).description.warnings
    assert warning.startswith(f"Other answers are not scored: '{name}'.")


def test_labels_in_an_order_that_the_replies_refute():
    with pytest.raises(ValueError, match="--labels World,Sports,Business,Health --gold-index 0, or --labels Sports,"):
        read(rows(items(38), label=position, response=topic), labels=["Sports", "World", "Health", "Business"])


def test_one_is_yes_in_whichever_order_the_labels_are_given():
    table = rows(TWO, label=position, response=lambda i: ["No", "Yes"][i.said])
    assert accuracies(table, labels=["Yes", "No"]) == {(): HIGH}


def test_a_judges_run_needs_no_gold():
    table = rows(
        question=question,
        judgment=lambda i: f"Fair enough, on the whole.\nRating: {i.said + 1}",
        score=lambda i: i.said + 1,
    )
    with pytest.raises(ValueError, match="--labels 1,2,3,4"):
        read(table)
    reply = read(table, labels=list("1234"))[0]
    assert (reply.gold, reply.extracted) == (None, {"score": str(GOOD[0].said + 1)})


def test_samples_in_a_row_are_repeats_of_its_item_with_their_own_predictions():
    samples = rows(
        gold=gold, vote="World", samples=lambda i: [{"response": topic(i), "pred": said(i)}, {"response": None}]
    )
    first, second = read(samples)[:2]
    assert (first.item, first.repeat, first.extracted) == (second.item, "0", {"samples[].pred": said(GOOD[0])})
    assert (second.output, second.repeat, second.extracted) == ("", "1", {"samples[].pred": None})


def test_files_whose_gold_lines_up_are_paired_by_row(tmp_path):
    tables = {"a.csv": GOOD, "b.csv": POOR, "c.csv": GOOD[::-1]}
    replies = read(written(tmp_path, {name: rows(some, gold=gold, output=topic) for name, some in tables.items()}))
    assert fields(replies[:40], "item") == fields(replies[40:80], "item")
    assert set(fields(replies[80:], "item")) == {None}


def test_any_of_several_targets_is_not_several_labels():
    table = [{"output": "a", "right": ["a", "b"]}, {"output": "b", "right": ["b"]}]
    any_of, all_of = (read(table, columns={role: "right"}) for role in ("targets", "gold"))
    assert fields(any_of, "gold", "targets", "multiple") == [("a", ("a", "b"), False), ("b", (), False)]
    assert fields(all_of, "gold", "targets", "multiple") == [(("a", "b"), (), True), (("b",), (), True)]


@pytest.mark.parametrize("column", ["temperature", "arm"])
@pytest.mark.parametrize("apart", [False, True])
def test_the_column_to_compare_along_is_no_condition(tmp_path, column, apart):
    tables = {f"{name}.csv": plain(model="m", **{column: value}) for value, name in enumerate(["first", "second"])}
    found = read_input(written(tmp_path, tables) if apart else [*chain(*tables.values())], by=column).description
    assert ([(run["task"], run["condition"], run["replies"]) for run in found.runs], found.warnings) == (
        [("", "", 80)],
        (),
    )


def test_models_that_were_asked_other_items_share_a_task(tmp_path):
    files = {"x.csv": plain(model="a"), "y.csv": plain(model="b", id=lambda i: f"request {i.id}")}
    assert accuracies(written(tmp_path, files)) == {("a",): HIGH, ("b",): HIGH}


def test_a_pattern_gives_columns_and_skips_other_files(tmp_path):
    files = {"m_1/news_0shot.json": plain(POOR), "m_1/news_5shot.json": plain(), "m_1/notes.json": plain()}
    found = accuracies(written(tmp_path, files), pattern="{model}/{task}_{shots}shot.json")
    assert found == {("news", "m_1", 0): LOW, ("news", "m_1", 5): HIGH}
    with pytest.raises(ValueError, match=r"fits .* in two ways"):
        read(save(tmp_path / "x" / "a_b_c.json", plain()), pattern="{model}_{task}.json")


def test_a_zip_archive_is_a_folder(tmp_path):
    with zipfile.ZipFile(tmp_path / "runs.zip", "w") as archive:
        archive.writestr("runs/small.json", json.dumps(plain()))
        archive.writestr("runs/large.csv", as_csv(plain(POOR)))
        archive.writestr("__MACOSX/runs/._small.json", "\0")
    assert accuracies(tmp_path / "runs.zip") == {("small",): HIGH, ("large",): LOW}


def test_a_database_is_only_read(tmp_path):
    database = sqlite3.connect(tmp_path / "a b?.db")
    database.executescript(
        'CREATE TABLE "the ""replies""" (gold, output); CREATE TABLE meta (k); INSERT INTO meta VALUES (1)'
    )
    database.executemany('INSERT INTO "the ""replies""" VALUES (?, ?)', [(gold(item), topic(item)) for item in GOOD])
    database.commit()
    database.close()
    before = (tmp_path / "a b?.db").read_bytes()
    assert accuracies(tmp_path / "a b?.db") == {(): HIGH}
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize("name", ["a.csv", "a.json", "a.jsonl"])
def test_another_encoding(tmp_path, name, encoding):
    table = [{"gold": word, "output": word} for word in ("café", "thé")]
    lines = [json.dumps(row, ensure_ascii=False) for row in table]
    text = {"a.csv": as_csv(table), "a.json": f"[{','.join(lines)}]", "a.jsonl": "\n".join(lines)}[name]
    path = save(tmp_path / name, text.encode(encoding))
    with pytest.raises(ValueError, match="--encoding"):
        read(path)
    assert fields(read(path, encoding=encoding), "output") == ["café", "thé"]


def test_every_row_is_accounted_for(tmp_path):
    text = (
        as_csv(plain(error="")[:20]) + ",,,\r\n" + as_csv(plain(error="")[20:]) + "40,World,,timeout\r\nTotal,,,40\r\n"
    )
    found = read_input(save(tmp_path / "a.csv", text))
    description = found.description
    assert (description.rows, description.scored, description.failed) == (44, 40, 1)
    assert description.skipped == {"an empty row": 1, "a repeated header": 1, "a total": 1}
    assert sum(1 for part in found.partitions() for _ in part) == 41
    assert json.loads(json.dumps(description.as_dict()))["rows"] == 44


def test_gold_that_no_reply_contradicts_may_be_their_parse():
    table = rows(answer=said, response=topic)
    assert "may be parsed from them" in "".join(read_input(table).description.warnings)
    taken_apart = rows(answer=said, reasoning=question, response=lambda i: f"{question(i)} {topic(i)}")
    assert fields(read(taken_apart, labels=TOPICS), "gold") == [None] * 40
    assert not read_input(rows(answer=gold, response=topic)).description.warnings


def test_each_question_in_a_reply_has_its_own_gold_and_parse():
    def mood(item):
        return MOODS[OTHER[item.id].gold % 2]

    table = rows(true_type=gold, pred_type=said, true_mood=mood, pred_mood=mood)
    table = [row | {"output": f"Type: {row['pred_type']}\nMood: {row['pred_mood']}"} for row in table]
    with pytest.raises(ValueError, match="--column gold=true_type or --column gold=true_mood"):
        read(table)
    assert read(table, columns={"gold": "true_type"})[0].extracted == {"pred_type": said(GOOD[0])}


def test_open_questions_are_a_task_of_their_own():
    table = rows(kind="choice", gold=key, response=letter)
    table += [{"kind": "open", "gold": text, "response": "7"} for text in ("1.5", "12", "a lever", "yes", "no")]
    assert accuracies(table) == {("choice",): HIGH}


def test_options_are_keyed_in_the_replies_case():
    table = rows(choices=options, answer=lambda i: key(i).lower(), output=lambda i: "abcd"[i.said])
    assert set(fields(read(table), "labels")) == {tuple("abcd")}


@pytest.mark.parametrize("take_turns", [False, True])
def test_runs_without_ids_are_told_by_their_gold(take_turns):
    runs = [rows(some, method=name, gold=gold, response=topic) for name, some in (("one", GOOD), ("two", POOR))]
    table = list(chain(*zip(*runs, strict=True)) if take_turns else chain(*runs))
    assert accuracies(table) == {("method=one",): HIGH, ("method=two",): LOW}
    assert len(set(fields(read(table), "item", "gold"))) == len(set(fields(read(table), "item"))) == 40


def test_gold_that_goes_round_its_labels_makes_no_runs():
    table = [{"part": n // 40, "gold": TOPICS[n % 4], "response": TOPICS[n % 4]} for n in range(80)]
    assert accuracies(table) == {(): (80, 1.0)}


@pytest.mark.parametrize(
    "answers",
    [
        ["1.5", "12", "a lever"],
        [str(7 * n % 91) for n in range(39)],
        ["yes", "no", "yes", "no", "Bob", "Tuesday", "no", "yes"],
        ["1.2", *(str(n % 17) for n in range(39))],
    ],
)
def test_open_questions_are_skipped(answers):
    table = rows(task="choice", id=id_, gold=key, response=letter)
    table += [{"task": "open", "id": n, "gold": text, "response": text} for n, text in enumerate(answers)]
    table = [row | {"model": model} for model in "xy" for row in table]
    assert accuracies(table) == {("choice", "x"): HIGH, ("choice", "y"): HIGH}


def test_rows_without_options_are_a_task_of_their_own():
    table = rows(form="choice", choices=options, answer=key, response=letter, true_false=lambda i: i.gold == i.said)
    table += [table[0] | {"form": "free", "choices": None, "answer": str(9 * n)} for n in range(15)]
    assert accuracies([row | {"meta": {"task": "algebra"}} for row in table]) == {("choice",): HIGH}


def test_a_field_of_one_run_does_not_name_the_runs():
    table = plain(arm="one") + plain(POOR, arm="two", overridden=lambda i: i.id % 2 == 0)
    assert accuracies(table) == {("arm=one",): HIGH, ("arm=two",): LOW}


def test_runs_whose_ids_only_count_the_rows_are_told_by_their_gold():
    table = plain(method="one") + plain(POOR, method="two", id=lambda i: 40 + i.id)
    assert accuracies(table) == {("method=one",): HIGH, ("method=two",): LOW}


def test_a_number_among_option_texts_is_a_text():
    table = rows(choices=options, answer=lambda i: i.options[i.gold], response=letter)
    table += [{"choices": ["3", "2", "1", "90"], "answer": text, "response": "A"} for text in ("1", "3", "90")]
    assert fields(read(table), "gold")[40:] == ["C", "A", "D"]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([str(5 * (n % 22)) for n in range(200)], "open questions"),
        ([f"the city of {a}{b}" for a in ("Lo", "Pari", "Ro", "Mi", "Be") for b in "lmnrstvz"], "open questions"),
        (["yes", "no"] * 10 + ["lung", "liver", "brain", "kidney", "chest"] * 4, "mixes kinds"),
    ],
)
def test_open_answers_are_no_labels_however_often_they_recur(answers, message):
    table = [{"model": m, "id": n, "gold": text, "response": text} for m in "xyz" for n, text in enumerate(answers)]
    with pytest.raises(ValueError, match=message):
        read(table)
    assert len(read(table, labels=sorted(set(answers)))) == len(table)


def test_many_numbered_classes_are_labels():
    assert len(read([{"gold": n % 20, "response": n % 20} for n in range(100)])[0].labels) == 20


@pytest.mark.parametrize(
    "other", [{"baseline": lambda i: said(POOR[i.id])}, {"samples": lambda i: [said(i), said(POOR[i.id])]}]
)
def test_answers_that_are_not_scored_are_named(other):
    (warning,) = read_input(plain(**other)).description.warnings
    assert f"--column output={next(iter(other))}" in warning


def test_columns_that_repeat_the_gold_or_the_reply_are_not_named():
    table = rows(gold=key, response=letter, copy=key, again=lambda i: "abcd"[i.said], group=lambda i: "ab"[i.id % 2])
    assert read_input(table).description.warnings == ()


def test_gold_that_the_user_names_against_the_tables_marks_gives_a_warning():
    table = rows(truth=lambda i: "DCBA"[i.gold], response=letter, correct=lambda i: int(i.gold == i.said))
    (warning,) = read_input(table, ReadSettings(columns={"gold": "truth"})).description.warnings
    assert "'correct' marks as right" in warning


def test_quotations_that_are_called_extracted_are_no_prediction():
    assert read(plain(extracted=question))[0].extracted is None


def test_bytes_are_text():
    assert accuracies(rows(gold=lambda i: gold(i).encode(), response=lambda i: topic(i).encode())) == {(): HIGH}


def test_parse_keeps_a_list_in_a_cell_as_it_was_written(tmp_path):
    text = as_csv(rows(GOOD[:2], options=["red", "blue"], meta=lambda i: {"id": i.id, "x": None}, response="A"))
    done = CliRunner().invoke(app, ["parse", str(save(tmp_path / "a.csv", text))])
    assert done.stdout.splitlines()[1] == "\"['red', 'blue']\",\"{'id': 0, 'x': None}\",A,A,"


def test_options_in_columns_that_the_user_names():
    table = rows(TWO, first=lambda i: i.options[0], second=lambda i: i.options[1], gold=key, response=letter)
    reply = read(table, columns={"options": ["first", "second"]})[0]
    assert reply.options == {"A": "red 0x", "B": "green 0x"}


def test_shuffled_gold_names_one_of_the_shuffled_options():
    table = QUESTIONS["shuffled options"][0]
    assert read(table, columns={"gold": "shuffled_answer"})[0].options["A"] == "grey 0x"


def test_columns_that_would_make_different_runs_are_a_question():
    table = [
        row | {"side": "pq"[(row["id"] + (row["arm"] == "x")) % 2]} for row in plain(arm="x") + plain(POOR, arm="y")
    ]
    with pytest.raises(ValueError, match="--column condition=arm or --column condition=side"):
        read(table)
    assert accuracies(table, columns={"condition": "arm"}) == {("x",): HIGH, ("y",): LOW}


def test_two_files_that_have_gold_for_the_ids_are_a_question(tmp_path):
    files = {"v1.csv": rows(id=id_, gold=gold), "v2.csv": rows(OTHER, id=id_, gold=gold), "run.json": by_id(topic)}
    with pytest.raises(ValueError, match=r"--gold-file .*v1.csv or --gold-file .*v2.csv"):
        read(written(tmp_path, files))
    assert accuracies(tmp_path / "run.json", gold_file=tmp_path / "v1.csv") == {(): HIGH}


def test_a_field_may_occur_twice_in_a_pattern(tmp_path):
    files = {"runs/a/a_news.json": plain(), "runs/b/b_news.json": plain(POOR), "runs/b/a_news.json": plain()}
    found = accuracies(written(tmp_path, files), pattern="runs/**/{model}/{model}_*.json")
    assert found == {("a",): HIGH, ("b",): LOW}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"labels": "A,B"}, "not the string"),
        ({"columns": {"output": ""}}, "needs a column's name"),
        ({"columns": {"gold": ["a", "b"]}}, "is given twice"),
        ({"duplicates": "all"}, "one of repeats, first, last"),
        ({"encoding": "rot13"}, "is unknown"),
        ({"pattern": "*.json"}, "needs a field"),
        ({"pattern": "{1}.json"}, "cannot be a column's name"),
    ],
)
def test_a_bad_setting_is_refused(tmp_path, settings, message):
    with pytest.raises(ValueError, match=message):
        read(save(tmp_path / "a.json", plain()), **settings)


@pytest.mark.parametrize(("ending", "role"), [(" And why?", "task"), ("", "model")])
def test_files_without_ids_are_tasks_if_they_have_other_questions(tmp_path, ending, role):
    files = {
        "x.csv": rows(question=question, gold=gold, output=topic),
        "y.csv": rows(GOOD[::-1], question=lambda i: i.question + ending, gold=gold, output=topic),
    }
    assert set(fields(read(written(tmp_path, files)), role)) == {"x", "y"}
