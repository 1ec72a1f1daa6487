from enum import Enum
from math import isnan

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, confusion_matrix, f1_score

from labelparse.analysis import score
from labelparse.parsing.result import Reading


@pytest.mark.parametrize("n", [1, 2, 3, 5, 10, 40])
@pytest.mark.filterwarnings("ignore:A single label")
def test_agrees_with_scikit_learn(n):
    rng = np.random.default_rng(n)
    gold = rng.choice([*"abcd"], n).tolist()
    said = [gold[0], *rng.choice([*"abcde", None], n - 1)]
    filled, present = [each or "⊥" for each in said], sorted(set(gold))
    found = score(gold, said)
    assert found.f1 == pytest.approx(f1_score(gold, filled, labels=present, average="macro", zero_division=0))
    assert found.accuracy == pytest.approx(accuracy_score(gold, filled))
    assert found.pfr == pytest.approx(said.count(None) / len(said))
    by_class = f1_score(gold, filled, labels=present, average=None, zero_division=0)
    assert found.per_class.f1[present].tolist() == pytest.approx(by_class.tolist())
    assert (found.confusion.to_numpy() == confusion_matrix(gold, filled, labels=[*found.labels, "⊥"])[:-1]).all()


class Mood(Enum):
    UP = "up"
    DOWN = "down"


@pytest.mark.parametrize(
    ("gold", "said"),
    [
        (["up", "down", "up"], [Mood.UP, Mood.DOWN, None]),
        (["UP", "DOWN", "UP"], [Mood.UP, Mood.DOWN, None]),
        (pd.Series(["up", "down", "up"]), pd.Series(["up", "down", None], dtype="string")),
        (pd.Series(["up", "down", "up"], dtype="category"), pd.array(["up", "down", None])),
        (np.array([1, 0, 1]), pd.Series([1.0, 0.0, np.nan])),
        ([1, 0, 1], iter(["1", "0", "⊥"])),
        ([True, False, True], [np.True_, np.False_, None]),
        ([True, False, True], ["True", "False", None]),
        ([1, 0, 1], [True, False, None]),
        (["None", "NA", "None"], [Reading("None"), Reading("NA"), Reading(None, "empty")]),
    ],
)
def test_takes_labels_in_any_container(gold, said):
    found = score(gold, said)
    assert (found.n, found.accuracy, found.pfr) == pytest.approx((3, 2 / 3, 1 / 3))


@pytest.mark.parametrize(
    ("gold", "said", "message"),
    [
        (["a"], ["a", "b"], "1 gold labels and 2 predictions"),
        ([], [], "nothing to score"),
        (["a", None], ["a", "a"], "gold has no value at position 1"),
        (["world", "sports"], ["World", "sports"], "spell them alike"),
        ([0, 1], ["World", "Sports"], "share no label"),
        ("ab", ["a", "b"], "must be a list"),
        ([["a"], ["b"]], ["a", "b"], "give a list, or None"),
        (["a", "b"], [("a",), ("b",)], "one label for each reply"),
        (["a", ["b"]], ["a", "b"], "one label for each reply"),
        ([[1, 0, 1], [0, 1, 0]], [[1, 0, 1], [0, 0, 1]], "lists of 0 and 1"),
        ([["a", "b"]], [["A"]], "spell them alike"),
        (pd.Series(["a", "b"]), pd.Series(["b", "a"], index=[1, 0]), "different orders"),
    ],
)
def test_refuses_what_would_give_a_wrong_score(gold, said, message):
    with pytest.raises(ValueError, match=message):
        score(gold, said)


def test_items_in_another_order_than_gold_are_refused():
    gold = pd.Series(["a", "b", "a"])
    with pytest.raises(ValueError, match="gold and items have the same index in different orders"):
        score(gold, gold, items=pd.Series([2, 1, 1], index=[2, 1, 0]))


def test_row_order_does_not_move_the_intervals():
    rng = np.random.default_rng(0)
    gold, said, order = rng.integers(4, size=200), rng.integers(4, size=200), rng.permutation(200)
    assert score(gold, said) == score(gold[order], said[order])


def test_copies_of_an_item_do_not_narrow_the_intervals():
    gold, said = ["a", "b"] * 30, ["a", "b", "b", "b", None] * 12
    once, repeated = score(gold, said), score(gold * 5, said * 5, items=list(range(60)) * 5)
    for end in ("f1_low", "f1_high", "accuracy_low", "pfr_high"):
        assert getattr(repeated, end) == pytest.approx(getattr(once, end), abs=1e-4)


def test_thin_classes_get_no_f1_interval():
    gold = [number % 77 for number in range(200)]
    found = score(gold, gold[:150] + [None] * 50)
    assert isnan(found.f1_low)
    assert found.accuracy_low < 0.75 < found.accuracy_high
    assert "too few items per class" in str(found)
