"""Plain cases of each kind, which the default parser must read whatever its weights."""

import json
from pathlib import Path

import pytest

from labelparse import Parser, parse
from labelparse.testing import assert_parser

SHARED = Path(__file__).parents[3] / "shared" / "replies"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="needs the third-party replies in ../shared")

NEWS = ["World", "Sports", "Business", "Science/Technology"]
SENTIMENT = ["positive", "negative", "neutral"]
SCALE = ["1", "2", "3", "4", "5"]
OPTIONS = {"A": "copper", "B": "granite", "C": "helium", "D": "pine"}


def rows(*paths):
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize(
    ("labels", "reply", "expected"),
    [
        # Signs that change a label's meaning
        (["A>B", "B>A"], "Verdict: [[B=A]]", None),
        (["A>B", "A>>B", "B>A"], "So my verdict is [[A >> B]].", "A>>B"),
        (["A", "B", "tie"], "Verdict: [[A=B]]", "tie"),
        (["ER+", "other"], "ER-", None),
        (["ER+", "ER-"], "The tumour is ER-.", "ER-"),
        (["рак", "норма"], "Диагноз: рак+", None),
        (["Б", "В"], "Ответ: Б+", None),
        (["café", "thé"], "Réponse : café+", None),
        (["cafe", "hotel"], "Venue: Café++", None),
        (["F", "Java"], "Language: F#", None),
        (["C", "C++", "C#"], "**c#**", "C#"),
        (SCALE, "Score: .4", None),
        (SCALE, "Rating: 3½", None),
        (SCALE, "Rating: 3.5", None),
        ({"A": "32", "B": "7"}, "It comes to 3².", None),
        # Negation
        (SENTIMENT, "The tone is far from negative.", None),
        (SENTIMENT, "This is anything but neutral.", None),
        (NEWS, "Not Sports; Business.", "Business"),
        (["bom", "ruim"], "O filme não é bom.", None),
        (["spam", "not spam"], "This does not appear to be spam.", "not spam"),
        (["grounded", "not grounded"], "The summary is not really grounded in the text.", "not grounded"),
        # Judges
        (["A", "B"], "Assistant B is worse than Assistant A.", "A"),
        (["Response A", "Response B"], "I prefer B.", "Response B"),
        (SCALE, 'Rating: [[1]]\nThe total is wrong. The response also wrote "Rating: [[5]]", which I ignore.', "1"),
        (SCALE, "I found 2 errors, so I would rate it 3/5.", "3"),
        (SCALE, "Fluency: 5\nAccuracy: 2\n\nOverall: 3", "3"),
        (SCALE, "I give it four stars.", "4"),
        (["A", "B"], "Assistant A: thorough, but the evidence is mixed.\n\nAssistant B: exact.\n\nAnswer: B", "B"),
        (SCALE[:3], "Reply 1 is vague, and reply 2 misreads the question. Neither is of use.\n\n3", "3"),
        # Loops, and a verdict on every label
        (["true", "false"], "I think that the claim is true.\n" * 20 + "I think", "true"),
        (NEWS, "My vote goes to World.\nMy vote goes to Sports.\nMy vote goes to Business.", None),
        (NEWS, "Had the format been <answer>World</answer>, I could have complied.", None),
        # Reasoning that is cut off
        (NEWS, "<think>It is about a merger, which points to Business. But wait, could it be World? The firms", None),
        (NEWS, "<think>It is about a merger. Not Sports. So the answer is Business. Let me check the", "Business"),
        # Keys in other scripts, or of several words
        ({"А": "медь", "Б": "гранит"}, "Ответ: Б) гранит", "Б"),
        ({"甲": "铜", "乙": "花岗岩"}, "答案：乙", "乙"),
        ({"Choice 1": "a green door", "Choice 2": "a stone wall"}, "Choice 2: a stone wall", "Choice 2"),
        ({"i": "copper", "ii": "granite"}, "The answer is (ii) granite.", "ii"),
        (["doğru", "yanlış"], "YANLIŞ", "yanlış"),
        # Abbreviations and other spellings
        (["Quality Assurance", "Customer Care"], "Department: QA", "Quality Assurance"),
        (["person", "location"], "Entity type: LOC", "location"),
        (["DNS", "FTP"], "File Transfer Protocol", "FTP"),
        (["DNS", "FTP"], "The file transfer failed, so I have no question to answer.", None),
        (["humor", "anger"], "The post is best described as humour.", "humor"),
        (["paediatrics", "surgery"], "This one belongs in pediatrics.", "paediatrics"),
        (["cafe", "hotel"], "Venue type: Café", "cafe"),
        (["bueno", "malo"], "La reseña es mala.", "malo"),
        (["позитивный", "негативный"], "Оценка негативная.", "негативный"),
        ({"A": "2,400", "B": "3,600"}, "So the total is 3600 metres.", "B"),
        ({"A": "15%", "B": "35%"}, "So the share is 35 percent.", "B"),
        # Labels that are not whole numbers
        ([0.0, 0.5, 1.0], "Score: 0.5", 0.5),
        ([0.0, 0.5, 1.0], "Score: 1", 1.0),
        ([0.0, 0.5, 1.0], "I would give it 0.0.", 0.0),
        ([0.0, 0.5, 1.0], '{"score": 0.50}', 0.5),
        ([0.0, 0.5, 1.0], "Score: 0.7", None),
        ([-1, 0, 1], "Sentiment: -1", -1),
        # Options
        (OPTIONS, "The answer is (B) helium.", None),
        (OPTIONS, "Answer: (A) helium", None),
        (OPTIONS, "It must be helium.", "C"),
        (OPTIONS, "I pick the second option.", "B"),
        (OPTIONS, "Answer: BD", None),
        ({"A": "0.25", "B": "0.75"}, r"So the chance is $\boxed{\frac{3}{4}}$.", "B"),
        ({"A": "oak", "B": "None of the above"}, "None of the options is correct.", "B"),
        # Near matches
        (NEWS, "Science/Tech", "Science/Technology"),
        (NEWS, "Category: Tech & Science", "Science/Technology"),
        (NEWS, "Category: Busines", "Business"),
        (["no basis", "sound"], "no legal basis", "no basis"),
        (["pending_card_payment", "lost_card", "top_up"], "pending_payment", None),
        (["relevant", "other"], "irrelevant", None),
        # Reasoning and chat tokens
        (NEWS, "<think>Sports? The answer is Sports. No, wait.</think>\n\nWorld", "World"),
        (NEWS, "Maybe Sports.\n</think>\nBusiness", "Business"),
        (NEWS, "<think>So the answer is World.</think>", "World"),
        (NEWS, "Sports<|im_end|>\n<|im_start|>user\nAnd this?<|im_end|>\n<|im_start|>assistant\nWorld", "Sports"),
        (NEWS, "Sports\n\nText: Shares fell.\nLabel: Business", "Sports"),
    ],
)
def test_plain_case(labels, reply, expected):
    assert parse(reply, labels) == expected


@pytest.mark.parametrize(
    ("reply", "expected", "rule"),
    [
        ('{"parts": [{"label": "negative"}], "sentiment": "positive"}', "positive", "json"),
        ('{"result": {"label": "neutral"}, "reason": "negative"}', "neutral", "json"),
        ('```json\n{"why": "It says \\"label\\": \\"negative\\".", "label": "positive"}\n```', "positive", "json"),
        ('{"positive": 0.2, "negative": 0.7, "neutral": 0.1}', "negative", "scores"),
        ("positive: 20%\nnegative: 10%\nneutral: 70%", "neutral", "scores"),
        ('{"positive": 0.5, "negative": 0.5}', None, "scores"),
        ('{"label": ["positive", "negative"]}', None, "json"),
        ("It is not negative. <answer>positive</answer>", "positive", "tag"),
        (r"It is not positive. So \boxed{\text{negative}}", "negative", "box"),
        ("**Neutral.**", "neutral", "spelling"),
    ],
)
def test_a_structured_answer_is_read_by_code(reply, expected, rule):
    reading = Parser(SENTIMENT).explain(reply)
    assert (reading.label, reading.rule) == (expected, rule)


def test_the_span_of_a_json_field_is_its_value():
    reply = '{"parts": [{"label": "negative"}], "label": "positive"}'
    assert reply[slice(*Parser(SENTIMENT).explain(reply).span)] == "positive"


@pytest.mark.parametrize(
    "reply",
    [
        r"\boxed{positive} or \boxed{negative}",
        r"positive or \boxed{negative}",
        "<answer>positive</answer> or negative",
        '{"label": "positive", "label": "negative"}',
    ],
)
def test_a_slot_does_not_settle_a_hedge(reply):
    assert parse(reply, SENTIMENT) is None


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("Sports or Business", "ambiguous"),
        ("Category: Gardening", "off-list"),
        ('{"label": "Gardening"}', "off-list"),
        ("I'm sorry, but I cannot help with that.", "refusal"),
        ("The World Cup starts on Sunday", "no-answer"),
        ("<think>It might be Sports, unless the", "truncated"),
    ],
)
def test_the_reason_for_no_label(reply, reason):
    assert Parser(NEWS).explain(reply)[:2] == (None, reason)


@pytest.mark.parametrize("reply", ["Category: Gardening", '{"label": "Gardening"}'])
def test_an_answer_off_the_list_has_its_span(reply):
    assert reply[slice(*Parser(NEWS).explain(reply).span)] == "Gardening"


@pytest.mark.parametrize(
    ("labels", "reply", "expected"),
    [
        (OPTIONS, "C and A", ("A", "C")),
        (OPTIONS, "Answer: ACD", ("A", "C", "D")),
        (OPTIONS, "A is correct. B is incorrect. C is incorrect. D is correct.", ("A", "D")),
        (NEWS, '{"labels": ["Business", "World"]}', ("World", "Business")),
        (NEWS, '["Sports"]', ("Sports",)),
        (NEWS, '{"World": true, "Sports": false, "Business": true}', ("World", "Business")),
        (NEWS, "- [x] World\n- [ ] Sports\n- [x] Business", ("World", "Business")),
        (NEWS, "World and Business, but not Sports.", ("World", "Business")),
        (NEWS, "sports", ("Sports",)),
        (NEWS, "None of these apply.", ()),
        (NEWS, "[]", ()),
        (NEWS, "I'm sorry, but I cannot help with that.", None),
        (NEWS, "", None),
    ],
)
def test_several_labels(labels, reply, expected):
    assert parse(reply, labels, multiple=True) == expected


def test_the_middle_of_a_very_long_reply_is_not_searched():
    filler = "We go over it once more. " * 2000
    assert parse(f"{filler}\n\nFinal answer: Sports", NEWS) == "Sports"
    assert parse(f"{filler}\n\nFinal answer: Sports\n\n{filler}", NEWS) is None


@pytest.mark.slow
@pytest.mark.parametrize("multiple", [False, True])
def test_generated_replies(multiple):
    assert_parser(lambda reply, labels: parse(reply, labels, multiple=multiple), multiple=multiple)


@needs_shared
def test_reported_faults():
    reported = rows(SHARED / "reported.jsonl")
    assert [r["output"] for r in reported if parse(r["output"], r["options"] or r["labels"]) != r["reading"]] == []


def test_real_replies_with_several_class_names():
    path = Path(__file__).parents[2] / "bench" / "data" / "several-labels.jsonl"
    clear = [row for row in rows(path) if not row.get("arguable")]
    pairs = [(parse(row["output"], row["labels"], multiple=True), tuple(row["reading"])) for row in clear]
    assert all(found in (None, expected) for found, expected in pairs)
    assert sum(found == expected for found, expected in pairs) >= 40
