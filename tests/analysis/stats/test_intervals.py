import numpy as np
import pytest
from scipy import stats

from labelparse.analysis.stats.intervals import bootstrap, rate, wilson
from tests.helpers.made import guesses, macro_f1, sample


@pytest.mark.parametrize(("failures", "n"), [(0, 10), (4, 10), (10, 10), (39, 200), (4, 5000)])
def test_wilson_agrees_with_scipy(failures, n):
    made = sample(np.zeros(n, int), -(np.arange(n) < failures).astype(int))
    found = rate(made, made.readings < 0)
    expected = stats.binomtest(failures, n).proportion_ci(method="wilson")
    assert (found.low[0], found.high[0]) == pytest.approx(tuple(expected), abs=1e-9)


@pytest.mark.parametrize(("events", "n"), [(1, 5000), (3, 10)])
def test_up_to_three_events_get_the_exact_end(events, n):
    exact, plain = (stats.binomtest(events, n).proportion_ci(method=each) for each in ("exact", "wilson"))
    assert wilson(np.array(events / n), n)[1:] == pytest.approx((exact.low, plain.high))
    assert wilson(np.array(1 - events / n), n)[1:] == pytest.approx((1 - plain.high, 1 - exact.low))


@pytest.mark.parametrize("n", [30, 200])
def test_a_share_is_covered_however_rare(n):
    events, truth = np.arange(n + 1)[:, None], np.geomspace(0.01 / n, 0.5, 500)
    _, low, high = wilson(events / n, n)
    assert (stats.binom.pmf(events, n, truth) * ((low <= truth) & (truth <= high))).sum(axis=0).min() > 0.92


@pytest.mark.parametrize("repeats", [[5], [1, 1, 1, 20]])
def test_a_share_is_covered_where_a_few_items_hold_most_errors(repeats):
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        items = np.arange(30).repeat(rng.choice(repeats, 30))
        failed = rng.random(len(items)) < rng.beta(0.05, 0.95, 30)[items]
        made = sample(np.zeros_like(items), -failed.astype(int), items=items)
        _, low, high = rate(made, made.readings < 0)
        covered.append(low[0] <= 0.05 <= high[0])
    assert np.mean(covered) >= 0.94


def test_f1_and_paired_bias_agree_with_scipy():
    rng = np.random.default_rng(1)
    gold = rng.integers(4, size=400)
    reference = guesses(rng, gold, 0.7)
    strict = np.where(rng.random(400) < 0.2, -1, reference)
    found = bootstrap(sample(gold, reference, strict))

    def statistics(gold, reference, strict, axis):
        return np.array([macro_f1(gold, reference), macro_f1(gold, strict) - macro_f1(gold, reference)])

    low, high = stats.bootstrap(
        (gold, reference, strict), statistics, paired=True, method="percentile"
    ).confidence_interval
    assert [found["f1"].low[0], found["f1_bias"].low[1]] == pytest.approx(low, abs=0.006)
    assert [found["f1"].high[0], found["f1_bias"].high[1]] == pytest.approx(high, abs=0.006)


def test_a_perfect_score_is_not_certain():
    gold = np.arange(40) % 4
    found = bootstrap(sample(gold, gold, gold))
    assert 0.85 < found["f1"].low[0] < 0.95
    assert found["f1_bias"].low[1] < 0 < found["f1_bias"].high[1]


@pytest.mark.slow
@pytest.mark.parametrize(("labels", "n"), [(4, 200), (27, 400), (77, 1000)])
def test_intervals_cover_the_truth(labels, n):
    rng, covered = np.random.default_rng(2), []
    # `guesses` is right 70% of the time, and otherwise gives each label, or none, equally often.
    truth = 2 * (0.7 + 0.3 / (labels + 1)) / (2 - 0.3 / (labels + 1))
    for seed in range(150):
        gold = rng.integers(labels, size=n)
        _, low, high = bootstrap(sample(gold, guesses(rng, gold, 0.7, labels), classes=labels), 300, seed)["f1"]
        covered.append(low[0] <= truth <= high[0])
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize("n", [5, 8, 12, 200])
def test_a_handful_of_differences_is_never_significant(n):
    gold = np.arange(n) % 2
    for lost in range(1, 6):
        found = bootstrap(sample(gold, gold, np.where(np.arange(n) < lost, -1, gold)))
        assert min(found["accuracy_bias"].high[1], found["f1_bias"].high[1]) >= 0
