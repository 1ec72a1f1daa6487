import enum
import json
import subprocess
import sys
import zlib
from typing import Literal

import pytest

from labelparse.testing import KINDS, MULTIPLE_KINDS, sample
from labelparse.testing.generator.data import ANSWERS, NON_ANSWERS, POOLS
from labelparse.testing.generator.forms import LABEL_FORMS, PICKS_FORMS, SET_FORMS
from labelparse.testing.generator.grammar import SLOT, grammar_of
from labelparse.testing.generator.sampler import Sampler
from labelparse.testing.generator.synthetic_labels import synthetic_label_sets
from labelparse.testing.generator.vocabulary import vocabulary_of


def replies(labels, kind, count=200):
    return {case.reply: case.expected for case in sample(count, labels, kinds=kind)}


def test_every_slot_names_a_pool_or_a_form():
    known = {"x": LABEL_FORMS, "y": LABEL_FORMS, "set": SET_FORMS, "picks": PICKS_FORMS, "reply": [""]}
    known |= {pool: [""] for pool in POOLS}
    for template in (template for pool in POOLS.values() for template in pool):
        assert all(form in known[name] for name, form in SLOT.findall(template)), template
        assert not set("«»") & set(SLOT.sub("", template)), template


def test_every_template_suits_some_made_up_label_set():
    grammars = [
        grammar_of(vocabulary_of(labels)) for seed in "abc" for labels in synthetic_label_sets(Sampler(seed), "all")
    ]
    for pool, templates in POOLS.items():
        assert {template for grammar in grammars for template in grammar.templates(pool)} == set(templates)


def test_the_reading_goes_with_the_kind():
    cases = list(sample(2000))
    assert {case.kind for case in cases} == set(KINDS) - {"fragment", "junk"}
    assert all(case.expected in case.labels for case in cases if case.kind in ANSWERS)
    assert all(case.accepts(None) for case in cases if case.kind in NON_ANSWERS)
    assert len({(case.reply, str(case.labels)) for case in cases}) > 1800


def test_several_labels_are_a_tuple_in_the_labels_order():
    cases = list(sample(400, multiple=True))
    assert {case.kind for case in cases} == set(MULTIPLE_KINDS)
    for case in cases:
        assert (case.expected is None) == (case.kind == "multi-no-answer")
        assert (case.expected == ()) == (case.kind == "multi-none")
        assert list(case.expected or ()) == [label for label in case.labels if label in (case.expected or ())]
        assert len(case.expected or ()) < len(case.labels)


def test_a_json_array_or_run_of_letters_holds_just_the_expected_labels():
    cases = list(sample(200, list("ABCDE"), kinds=["multi-json", "multi-letters"], multiple=True))
    arrays = [case for case in cases if case.reply.startswith("[")]
    runs = [case for case in cases if case.reply.isascii() and case.reply.isalpha()]
    assert min(len(arrays), len(runs)) > 5
    assert all(case.accepts(json.loads(case.reply)) for case in arrays)
    assert all(case.accepts(list(case.reply)) and not case.accepts(list(case.reply[1:])) for case in runs)


def test_none_of_the_above_is_never_selected_nor_the_empty_set():
    options = {"A": "oak", "B": "elm", "C": "ash", "D": "None of the above"}
    cases = list(sample(300, options, multiple=True))
    assert not any("D" in (case.expected or ()) for case in cases)
    assert not any(case.reply.startswith("None of") for case in cases)


def test_only_the_seed_decides_the_cases():
    code = "from labelparse.testing import sample; print(ascii(list(sample(300, seed=4))))"
    elsewhere = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert elsewhere.strip() == ascii(list(sample(300, seed=4))) != ascii(list(sample(300, seed=5)))


def test_a_seed_gives_the_same_cases_on_every_python():
    """The parser is trained on these cases. After a change to the templates, update this, and train it again."""
    cases = [case[:3] for case in (*sample(500), *sample(100, multiple=True))]
    assert zlib.crc32(ascii(cases).encode()) == 2136432846


def test_uses_nothing_of_the_parsers():
    code = (
        "import sys, types, importlib.util\n"
        "sys.modules['labelparse'] = importlib.util.module_from_spec(importlib.util.find_spec('labelparse'))\n"
        "from labelparse.testing import sample\n"
        "list(sample(100))\n"
        "print([name for name in sys.modules if name.startswith('labelparse.parsing.')])\n"
        "print('hypothesis' in sys.modules)"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.splitlines() == ["[]", "False"]


def test_json_replies_hold_their_label_however_odd():
    labels = ['say "hi"', "a\\b", "né"]
    objects = {reply: label for reply, label in replies(labels, "json", 500).items() if reply.startswith('{"result')}
    assert {json.loads(reply)["result"]["label"] for reply in objects} == set(labels)
    assert all(json.loads(reply)["result"]["label"] == label for reply, label in objects.items())


@pytest.mark.parametrize(
    ("labels", "kind", "never"),
    [
        (["spam", "not spam", "scam"], "only-rules-out", "spam"),
        (["true", "false", "opinion"], "only-rules-out", "true"),
        (["helpful", "rude"], "refusal", "help with"),
        (["yes", "no", "unknown"], "refusal", "don't know"),
        (["left", "right", "both"], "several-labels", " and "),
        (["Arts", "Crafts", "Arts and Crafts", "Law"], "several-labels", "Arts, Crafts"),
        (["1", "2", "3"], "several-labels", " / "),
        (["positive", "negative", "neutral"], "several-labels", "between positive"),
        (["negative", "somewhat negative", "positive"], "leaning", "Slightly negative"),
        (["Tech", "Sci/Tech"], "abbreviation", ": Tech"),
        (["inspection", "inspections", "marketing"], "typo", "insp"),
        (["user_admin", "admin_user", "guest_login"], "inflection", "admin"),
        ({"A": "Oslo", "B": "Oslo", "C": "Rome"}, "option-text", '"Oslo"'),
        ({"1": "2", "2": "7 kg"}, "option-reworded", "{2}"),
    ],
)
def test_writes_nothing_that_these_labels_would_give_another_meaning(labels, kind, never):
    assert [reply for reply in replies(labels, kind) if never in reply] == []


def test_an_off_list_answer_needs_a_set_without_a_catch_all():
    assert replies(["cat", "dog"], "off-list")["Origami"] is None
    with pytest.raises(ValueError, match="no reply of kinds"):
        sample(1, ["cat", "other"], kinds="off-list")


def test_allows_each_reading_that_the_rules_allow():
    implied = next(sample(1, ["positive", "odd"], kinds="implied"))
    assert [implied.accepts(reading) for reading in ("positive", None, "odd")] == [True, True, False]
    opposite = next(sample(1, ["safe", "harmful"], kinds="opposite"))
    assert [opposite.accepts(reading) for reading in ("safe", None, "harmful")] == [False, True, True]
    assert opposite.expected == "harmful"
    assert next(sample(1, ["safe", "violent", "sexual"], kinds="opposite")).expected is None


def test_takes_an_enum_a_literal_and_numbers():
    mood = enum.Enum("mood", {"GOOD": "happy", "BAD": 2})
    assert replies(mood, "bare") == {"happy": mood.GOOD, "BAD": mood.BAD}
    assert replies(Literal["up", "down"], "bare") == {"up": "up", "down": "down"}
    assert replies([0, 1], "bare") == {"0": 0, "1": 1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": "yes,no"}, "must be a list"),
        ({"labels": {"yes", "no"}}, "must be a list"),
        ({"labels": iter(["yes", "no"])}, "must be a list"),
        ({"labels": ["yes"]}, "at least two"),
        ({"labels": ["yes", " "]}, "empty label"),
        ({"labels": ["yes", None]}, "stands for no label"),
        ({"labels": ["yes", "no", "yes"]}, "'yes' is given 2 times"),
        ({"kinds": "typos"}, "Did you mean 'typo'"),
        ({"sets": "some"}, "sets='some'"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        sample(1, **arguments)
