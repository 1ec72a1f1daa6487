from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from labelparse import bench
from labelparse.analysis.stats import metrics
from labelparse.analysis.stats.all_pairs import paired_tests
from labelparse.analysis.stats.significance import permutation_test
from tests.helpers.made import LABELS, cell, guesses, sample


def report(*cells):
    return bench([row for rows in cells for row in rows], labels=LABELS)


def test_accuracy_gets_the_exact_sign_test_however_far_in_the_tail():
    rng = np.random.default_rng(0)
    gold = rng.integers(4, size=800)
    said = [guesses(rng, gold, accuracy) for accuracy in (0.3, 0.6, 0.62)]
    _, (_, p, _) = paired_tests([sample(gold, each).right_or_wrong for each in said], metrics.accuracy, 1)
    gains = [(ours == gold).astype(int) - (theirs == gold) for ours, theirs in combinations(said, 2)]
    expected = [stats.binomtest((gain > 0).sum(), (gain != 0).sum()).pvalue for gain in gains]
    assert expected[0] < 1e-15
    assert p[:, 0] == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize("repeats", [1, 3])
def test_f1_is_a_little_more_cautious_than_the_permutation_test_on_each_pairs_own_items(repeats):
    rng = np.random.default_rng(1)
    gold, samples = rng.integers(4, size=300), []
    for start, accuracy in (0, 0.6), (40, 0.65), (0, 0.7), (100, 0.6):
        items = np.arange(start, 300).repeat(repeats)
        samples.append(sample(gold[items], guesses(rng, gold[items], accuracy), items=items, classes=4))
    shared, (difference, p, _) = paired_tests(samples, metrics.f1, 1)
    expected = [permutation_test(*pair, metrics.f1, [0], 4000) for pair in combinations(samples, 2)]
    assert shared.tolist() == [260, 300, 200, 260, 200, 200]
    assert difference[:, 0] == pytest.approx([each.difference[0] for each in expected])
    for ours, theirs in zip(p[:, 0], expected, strict=True):
        assert theirs.p[0] - 0.01 < ours < 1.35 * theirs.p[0] + 0.01


def test_each_pair_of_models_gets_a_conclusion():
    found = report(
        cell(right=0.1, model="bad"),
        cell(right=0.6, model="terse"),
        cell(right=0.61, model="close"),
        cell(right=0.9, wordy=0.9, model="wordy"),
        cell(10, model="few"),
    ).pairs.set_index(["first", "second"])
    assert found.conclusion["terse", "bad"] == "ahead under every parser"
    assert found.conclusion["close", "terse"] == "too close to call"
    assert found.conclusion["few", "bad"] == "not tested"
    wordy = found.loc["wordy", "terse"]
    assert (wordy.conclusion, wordy.behind_by) == ("depends on the parser", "exact")
    assert wordy.difference_min < 0 < wordy.difference <= wordy.difference_max


def test_a_few_annotations_leave_the_parsers_conclusion_as_it_is():
    good, bad = cell(right=0.9, model="good"), cell(right=0.3, model="bad")
    good[0]["reading"] = "World"
    assert report(good, bad).pairs.conclusion.tolist() == ["ahead under every parser"]


def test_a_lead_that_only_the_annotations_show_is_not_too_close_to_call():
    misread = [row | {"reading": row["gold"]} for row in cell(right=0.6, model="misread")]
    plain = [row | {"reading": row["output"]} for row in cell(right=0.6, model="plain")]
    (pair,) = report(plain, misread).pairs.itertuples()
    assert (pair.first, pair.conclusion, pair.ahead_by) == ("misread", "depends on the parser", "reference")


def test_a_lead_of_one_item_is_no_firm_win_and_ties_are_marked():
    failing = [cell(200, right=0, model=f"m{number}") for number in range(3)]
    ranks = report(cell(200, right=0.705, model="a"), cell(200, right=0.7, model="b"), *failing).ranks
    found = ranks[ranks.parser == "default"][["rank", "tied", "best_rank", "worst_rank"]]
    assert found.values.tolist() == [[1, 0, 1, 2], [2, 0, 1, 2], *[[3, 2, 3, 5]] * 3]


def test_a_large_gap_has_a_small_p_even_where_the_other_sign_has_not():
    (flip,) = report(cell(400, 0.705, wordy=0.3, model="a"), cell(400, 0.7, model="b")).flips.itertuples()
    assert flip.below_p_holm < 1e-20
    assert flip.above_p_holm > 0.3


def test_models_without_items_are_compared_unpaired():
    rows = cell(right=0.9, wordy=0.7, model="wordy") + cell(right=0.6, model="terse")
    (flip,) = report([{key: row[key] for key in row.keys() - {"item"}} for row in rows]).flips.itertuples()
    assert (flip.test, flip.significant) == ("unpaired", True)
