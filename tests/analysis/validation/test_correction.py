"""The sample and the corrected statistics, on arrays. bench/validation.py measures coverage on many more cases."""

import numpy as np
import pytest
from sklearn.metrics import f1_score

from labelparse.analysis.validation import stratified
from labelparse.analysis.validation.correction import PartlyAnnotated
from labelparse.analysis.validation.f1_correction import correct_macro_f1
from labelparse.analysis.validation.filled_sample import FilledSample, last_row
from labelparse.replies.annotation import Draw


def ids_for(n):
    return np.random.default_rng(0).integers(2**63, size=n).astype(np.uint64)


def drawn(ids, seed, size, groups=None, strata=None, most=None, others=None):
    groups, strata = (np.zeros(len(ids), int) if each is None else each for each in (groups, strata))
    ranking = stratified.rank_replies(ids, groups, strata, np.bincount(groups), seed)
    return stratified.choose_rows(ranking, np.ones(len(ranking.ids), bool), size, most, others)


def partly_annotated(n, seed, size=100, strata=None):
    """`n` distinct replies, each an outcome of its own, of which a sample is read."""
    ids = ids_for(n)
    sample, thresholds = drawn(ids, seed, size, strata=strata)
    rows = zip(sample.ids.tolist(), sample.weight, thresholds, strict=True)
    draws = {key: Draw("", seed, number, weight, end, "") for number, (key, weight, end) in enumerate(rows, 1)}
    annotated = FilledSample(draws, draws)
    is_annotated, every = np.isin(ids, sample.ids), np.ones(n, bool)
    listed = np.flatnonzero(is_annotated)
    places = np.array([annotated.place[key] for key in ids[listed].tolist()])
    return PartlyAnnotated(
        [annotated], every * 1, is_annotated, every, listed, places, np.ones(size), annotated.least_chance(n), seed
    )


@pytest.mark.parametrize("limits", [{}, {"most": 2}, {"most": 12, "others": 8}, {"others": 15}])
def test_the_recorded_chances_are_the_true_ones(limits):
    """Weighing each row by 1 / chance gives every kind of reply its true number, on average."""
    distinct = ids_for(120)
    ids = np.concatenate([distinct, np.repeat(distinct[:10], 2), np.repeat(distinct[10], 30)])
    groups, strata = np.isin(ids, distinct[100:]) * 1, np.isin(ids, distinct[60:90]) * stratified.UNSURE
    kinds = [distinct[:10], distinct[10:11], distinct[11:60], distinct[60:90], distinct[100:]]
    totals = []
    for seed in range(200):
        sample, thresholds = drawn(ids, seed, 20, groups, strata, **limits)
        weights = 1 / np.minimum(1, sample.weight * thresholds[-1])
        totals.append([weights @ np.isin(sample.ids, kind) for kind in kinds])
    assert np.mean(totals, axis=0) == pytest.approx(list(map(len, kinds)), rel=0.35 if "most" in limits else 0.1)


def test_each_model_gets_as_many_rows_whatever_its_size():
    groups = np.repeat(range(4), [200, 200, 1000, 5000])
    for seed in range(5):
        assert np.abs(np.bincount(drawn(ids_for(len(groups)), seed, 100, groups)[0].group) - 25).max() <= 1


def test_a_longer_sample_begins_with_the_shorter():
    strata = np.arange(500) % 4
    short, long = (drawn(ids_for(500), 3, size, strata=strata) for size in (30, 90))
    assert short[0].ids.tolist() == long[0].ids[:30].tolist()
    assert short[1] == pytest.approx(long[1][:30])


@pytest.mark.parametrize(
    ("filled", "end"), [("", 0), ("....", 0), ("xxx.....", 3), ("xx.xxxxx", 8), ("x" * 10 + "." * 30 + "x", 10)]
)
def test_where_a_partly_filled_sample_ends(filled, end):
    assert last_row({number: mark == "x" for number, mark in enumerate(filled, 1)}) == end


def test_a_sample_without_errors_gives_the_rule_of_three():
    every = np.ones(20_000, bool)
    correction = partly_annotated(len(every), 0).share(every, every, every)
    assert correction.value == 0
    assert correction.ends == pytest.approx((-0.03, 0), abs=0.004)


@pytest.mark.slow
@pytest.mark.parametrize("rate", [0.01, 0.035, 0.2])
def test_intervals_hold_errors_that_the_parser_is_sure_of(rate):
    n, every = 1000, np.ones(1000, bool)
    parsed = np.arange(n) >= 0.2 * n
    truth = parsed & (np.arange(n) < n - rate * n)
    held = []
    for seed in range(200):
        replies = partly_annotated(n, seed, strata=(np.arange(n) < 100) * stratified.UNSURE)
        seen = np.where(replies.is_annotated, truth, parsed)
        low, high = seen.mean() + np.array(replies.share(parsed, seen, every).ends)
        held.append(low - 1e-9 <= truth.mean() <= high + 1e-9)
    assert np.mean(held) >= 0.93


@pytest.mark.parametrize("classes", [3, 50])
def test_f1_is_recovered_where_the_parser_reads_nothing(classes):
    rng = np.random.default_rng(1)
    gold = np.arange(3000) % classes
    truth = np.where(rng.random(3000) < 0.75, gold, rng.integers(classes, size=3000))
    parsed, replies = np.full(3000, -1), partly_annotated(3000, 0, size=400)
    seen = np.where(replies.is_annotated, truth, parsed)
    start, expected = (f1_score(gold, each, labels=range(classes), average="macro") for each in (seen, truth))
    correction = correct_macro_f1(replies, gold, parsed, seen, classes)
    low, high = start + np.array(correction.ends)
    assert start + correction.value == pytest.approx(expected, abs=0.04)
    assert expected - 0.1 < low < expected < high < expected + 0.1


@pytest.mark.slow
def test_ppi_python_gives_the_same_estimate_and_interval():
    ppi = pytest.importorskip("ppi_py")
    rng, n = np.random.default_rng(2), 200_000
    parsed = rng.random(n) < 0.7
    truth = parsed ^ (rng.random(n) < 0.15)
    replies = partly_annotated(n, 0, size=1000)
    read, every = replies.is_annotated, np.ones(n, bool)
    seen = np.where(read, truth, parsed)
    correction = replies.share(parsed, seen, every)
    # With a yes-or-no prediction, weighing it by the best factor is the same as our estimating each side apart.
    data = truth[read] * 1.0, parsed[read] * 1.0, parsed[~read] * 1.0
    assert seen.mean() + correction.value == pytest.approx(ppi.ppi_mean_pointestimate(*data).item(), abs=0.001)
    theirs = np.ravel(ppi.ppi_mean_ci(*data, alpha=0.05))
    assert seen.mean() + np.array(correction.ends) == pytest.approx(theirs, abs=0.003)

    # Without an error in the sample, theirs shrinks to the sampling error of the unread predictions.
    theirs = np.ravel(ppi.ppi_mean_ci(parsed[read] * 1.0, *data[1:], alpha=0.05, lam=1))
    few = partly_annotated(n, 0, size=100)
    assert np.ptp(theirs) < 0.005 < 0.05 < np.ptp(few.share(parsed, parsed, every).ends)
