import numpy as np
import pytest
from scipy import stats

from labelparse.analysis.stats import metrics
from labelparse.analysis.stats.significance import holm, items_needed, permutation_test, score_moments, unpaired_test
from tests.helpers.made import guesses, macro_f1, sample


def pair(rng, n, accuracies=(0.7, 0.6)):
    gold = rng.integers(4, size=n)
    return gold, *(guesses(rng, gold, accuracy) for accuracy in accuracies)


def run(gold, here, there, metric=metrics.f1, **options):
    return permutation_test(sample(gold, here, classes=4), sample(gold, there, classes=4), metric, [0], **options)


def test_f1_agrees_with_scipy():
    gold, here, there = pair(np.random.default_rng(4), 150)
    expected = stats.permutation_test(
        (here, there), lambda a, b, axis: macro_f1(gold, a) - macro_f1(gold, b), permutation_type="samples"
    )
    found = run(gold, here, there)
    assert found.difference[0] == pytest.approx(expected.statistic)
    assert 0.01 < expected.pvalue < 0.9
    assert found.p[0] == pytest.approx(expected.pvalue, abs=0.04)


@pytest.mark.parametrize("n", [60, 5000])
def test_accuracy_agrees_with_the_exact_sign_test_and_the_paired_t(n):
    gold, here, there = pair(np.random.default_rng(5), n, (0.7, 0.69))
    gain = (here == gold).astype(int) - (there == gold)
    found = run(gold, here, there, metrics.accuracy)
    assert found.p[0] == pytest.approx(stats.binomtest((gain > 0).sum(), (gain != 0).sum()).pvalue, abs=0.02)
    assert found.cohens_d[0] == pytest.approx(stats.ttest_1samp(gain, 0).statistic / np.sqrt(n))


def test_p_runs_from_one_in_r_plus_one_to_one():
    gold = np.arange(100) % 4
    assert run(gold, gold, gold).p[0] == 1
    apart = run(gold, gold, (gold + 1) % 4, metrics.accuracy)
    assert apart.p[0] == 1 / 10_001


@pytest.mark.slow
def test_false_positives_stay_at_five_percent_with_repeats():
    rng = np.random.default_rng(6)
    found = []
    for seed in range(300):
        gold, here, there = (np.tile(values, 3) for values in pair(rng, 60, (0.6, 0.6)))
        sides = (sample(gold, said, items=np.tile(np.arange(60), 3), classes=4) for said in (here, there))
        found.append(permutation_test(*sides, metrics.f1, [0], 199, seed).p[0] <= 0.05)
    assert 0.02 <= np.mean(found) <= 0.08


@pytest.mark.slow
def test_the_needed_n_gives_eighty_percent_power():
    rng = np.random.default_rng(7)
    large = run(*pair(rng, 20_000), resamples=2000)
    n = int(items_needed(large.variance, large.difference[0])[0])
    detected = [run(*pair(rng, n), resamples=199, seed=seed).p[0] <= 0.05 for seed in range(200)]
    assert 0.72 <= np.mean(detected) <= 0.88


def test_only_shared_items_are_compared():
    gold = np.arange(60) % 4
    here = sample(gold, np.where(np.arange(60) < 20, -1, gold))
    there = sample(gold[20:], gold[20:], items=np.arange(20, 60))
    assert permutation_test(here, there, metrics.f1, [0]).difference[0] == 0


@pytest.mark.parametrize(("ours", "theirs"), [((60, 100), (45, 100)), ((20, 20), (900, 1000)), ((0, 50), (0, 50))])
def test_unpaired_accuracy_is_the_corrected_chi_squared_test(ours, theirs):
    sides = (sample(np.zeros(n, int), np.where(np.arange(n) < right, 0, -1)) for right, n in (ours, theirs))
    _, p, _ = unpaired_test(*(score_moments(side, metrics.accuracy, 1) for side in sides))
    table = [[right, n - right] for right, n in (ours, theirs)]
    assert p[0] == pytest.approx(stats.chi2_contingency(table).pvalue if ours[0] else 1)


@pytest.mark.parametrize("metric", metrics.METRICS.values())
def test_gradients_are_the_slopes_of_the_metrics(metric):
    totals, step = np.random.default_rng(0).uniform(5, 20, (2, 1, 3, 4))
    slope = (metric(totals + 1e-7 * step) - metric(totals)) / 1e-7
    assert (metrics.gradient(metric, totals) * step).sum() == pytest.approx(slope[0], rel=1e-4)


def test_holm():
    p = np.array([0.01, 0.04, 0.03, 0.005])
    assert holm(p).tolist() == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm(np.append([np.nan] * 26, p)).tolist() == pytest.approx(
        [np.nan] * 26 + [0.29, 1, 0.84, 0.15], nan_ok=True
    )
