import subprocess
import sys

import pytest

pytest.importorskip("hypothesis")

from hypothesis import find, given, settings
from hypothesis import strategies as st

from labelparse.testing import Case, Violation
from labelparse.testing.generator.data import ANSWERS, NON_ANSWERS
from labelparse.testing.properties import abstains
from labelparse.testing.strategies import answers, label_sets, non_answers, replies, wrapped

pytestmark = pytest.mark.slow
seeded = settings(derandomize=True, database=None, deadline=None)


@seeded
@given(answers(), non_answers())
def test_answers_have_a_label_and_others_none(answer, other):
    assert answer.expected in answer.labels
    assert other.accepts(None)


@pytest.mark.parametrize("kind", [*ANSWERS, *NON_ANSWERS])
def test_every_kind_can_be_drawn(kind):
    @settings(seeded, max_examples=10)
    @given(replies(kinds=kind))
    def draws(case):
        assert case.kind == kind

    draws()


@seeded
@given(label_sets(sets="classes"), label_sets(sets="options"))
def test_label_sets_are_of_the_sort_asked_for(classes, options):
    assert (type(classes), type(options)) == (list, dict)
    assert len(set(classes)) == len(classes) > 1


@seeded
@given(replies(st.lists(st.text(min_size=1).filter(str.strip), min_size=2, max_size=5, unique_by=str.strip)))
def test_takes_a_strategy_for_any_labels(case):
    assert case.expected is None or case.expected in case.labels


@seeded
@given(wrapped(st.just(Case("My vote: dog", ["cat", "dog"], "dog"))))
def test_wraps_a_case_of_ones_own(case):
    assert "My vote: dog" in case.reply
    assert case.expected == "dog"


@seeded
@given(wrapped(st.just(Case("Who knows?", ["cat", "dog"], None)), layers="run-on"))
def test_no_example_runs_on_after_a_reply_without_an_answer(case):
    assert case.reply == "Who knows?"


@seeded
@given(wrapped(answers(["cat", "dog", "eel"], multiple=True)), non_answers(multiple=True))
def test_several_labels(answer, other):
    assert all(label in answer.reply for label in answer.expected)
    assert answer.accepts(set(answer.expected))
    assert (other.accepts(None), other.accepts([])) == (True, False)


def test_examples_shrink():
    case = find(wrapped(answers(["cat", "dog"])), lambda case: "<think>" in case.reply, settings=seeded)
    assert len(case.reply) < 80


def test_a_property_fails_a_hypothesis_test():
    @seeded
    @given(non_answers(["cat", "dog"]))
    def guesses(case):
        abstains(lambda reply, labels: labels[0], case)

    with pytest.raises(Violation, match="gives 'cat', should give no label"):
        guesses()


def test_without_hypothesis_it_says_what_to_install():
    code = "import sys; sys.modules['hypothesis'] = None; import labelparse.testing.strategies"
    assert (
        'pip install ".[testing]"'
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )
