from collections import Counter

import pytest

from labelparse.analysis.counting.joint_counts import Counts, FirstReply, GroupKey, OffListAnswer, Outcome
from labelparse.analysis.groups import arrange_tasks
from labelparse.analysis.validation.aliases import off_list_answers

LABELS = ("supported_cards_and_currencies", "card_not_working", "irrelevant question", "international transfer")


def suggested(answer, gold):
    counts = Counts()
    group = counts.groups[GroupKey("", "", None, "")]
    group.first = FirstReply("", 1, (LABELS, None), {})
    group.items[Outcome(LABELS, gold, False, 0, ("default",), (0,))] += ["1", "2"]
    group.off_list = Counter({OffListAnswer(answer, gold, None, False): 2})
    (row,) = off_list_answers(*arrange_tasks(counts))
    return row["label"]


@pytest.mark.parametrize(
    ("answer", "opposite"),
    [
        ("unsupported_cards_and_currencies", LABELS[0]),
        ("non-supported cards and currencies", LABELS[0]),
        ("card working", LABELS[1]),
        ("relevant questions", LABELS[2]),
        ("no international transfer", LABELS[3]),
    ],
)
def test_a_labels_opposite_is_no_alias_by_its_spelling_or_by_gold(answer, opposite):
    assert suggested(answer, opposite) is None


@pytest.mark.parametrize(("answer", "label"), [("cards not working", LABELS[1]), ("internal transfers", LABELS[3])])
def test_a_like_spelling_is_suggested(answer, label):
    assert suggested(answer, None) == label
