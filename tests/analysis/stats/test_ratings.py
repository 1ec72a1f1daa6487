import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import cohen_kappa_score, mean_absolute_error

from labelparse import bench, score
from labelparse.analysis.stats.ratings import ratings
from tests.helpers.made import sample

WORDS = ["poor", "fair", "good"]


def judged(n=200, points=10, seed=0):
    rng = np.random.default_rng(seed)
    gold = rng.integers(1, points + 1, n)
    return gold, np.clip(gold + rng.integers(-2, 4, n), 1, points)


def test_ratings_agree_with_scikit_learn_and_scipy_and_leave_out_abstentions():
    gold, said = judged()
    found = score([*gold, 1, 2], [*said, None, None])
    assert found.mae == pytest.approx(mean_absolute_error(gold, said))
    assert found.kappa == pytest.approx(cohen_kappa_score(gold, said, weights="quadratic"))
    assert found.spearman == pytest.approx(stats.spearmanr(gold, said).statistic)
    assert (found.mean, found.pfr) == pytest.approx((said.mean(), 2 / 202))
    assert found.kappa_low < found.kappa < found.kappa_high
    assert f"MAE {found.mae:.3f}" in str(found)


def test_a_point_that_nobody_uses_is_still_on_the_scale():
    gold, said = [1, 2, 4, 5], [2, 2, 5, 5]
    assert score(gold, said).kappa == pytest.approx(
        cohen_kappa_score(gold, said, labels=range(1, 6), weights="quadratic")
    )


def test_words_are_a_scale_only_in_an_order_that_is_given():
    gold, said = ([WORDS[each - 1] for each in side] for side in judged(points=3))
    assert score(gold, said).mae is None
    assert score(gold, said, ordered=WORDS).kappa == pytest.approx(score(*judged(points=3)).kappa)
    assert score(*judged(), ordered=False).mae is None
    for ordered, message in (True, "give their order"), (WORDS[:2], "'good' is not among"):
        with pytest.raises(ValueError, match=message):
            score(gold, said, ordered=ordered)


def test_perfect_agreement_is_not_certain_and_a_constant_has_no_correlation():
    gold, _ = judged(50)
    assert score(gold, gold).mae_high > 0
    assert score(gold, gold).kappa_low < 1
    assert np.isnan(score(gold, [3] * 50).spearman)


def test_bench_shows_how_far_the_parser_moves_the_mean_rating():
    rows = [{"output": f"{rating}", "gold": rating} for rating in (1, 2, 3, 4, 5)] * 8
    parsers = {"lenient": lambda reply, labels: min(int(reply) + 1, 5), "never": lambda reply, labels: None}
    found = bench(rows, parsers=parsers).ratings.set_index("parser")
    assert found.loc["lenient", ["mean", "shift", "mae"]].tolist() == pytest.approx([3.8, 0.8, 0.8])
    assert 0.5 < found.shift_low["lenient"] < 0.8 < found.shift_high["lenient"]
    assert found.n["never"] == 0
    assert found.loc["never", ["mean", "mean_low", "mae", "kappa"]].isna().all()
    assert bench(rows, ordered=False).ratings.empty


def test_bench_takes_the_order_of_words_from_the_labels_and_never_from_gold():
    rows = [{"output": said, "gold": gold} for said, gold in (("good", "poor"), ("fair", "fair"), ("good", "good"))]
    assert bench(rows, labels=WORDS, ordered=True).ratings.mae[0] == pytest.approx(2 / 3)
    with pytest.raises(ValueError, match="from lowest to highest"):
        bench(rows, ordered=True)


def test_without_gold_there_are_distributions_and_win_rates():
    outputs = ["left"] * 10 + ["right"] * 10 + ["tie"] * 10 + ["The answer is left."] * 10
    found = bench([{"output": each} for each in outputs], labels=["left", "right", "tie"], win="left", tie="tie")
    shares = found.distributions.set_index(["parser", "label"])
    assert shares.loc[("exact", "left"), ["count", "share", "share_labelled", "shift"]].tolist() == pytest.approx(
        [10, 0.25, 1 / 3, -0.25]
    )
    expected = stats.binomtest(10, 40).proportion_ci(method="wilson")
    assert shares.loc[("exact", "⊥"), ["share_low", "share_high"]].tolist() == pytest.approx(list(expected))
    rates = found.win_rates.set_index("parser")
    assert rates.loc["exact", ["n", "win_rate", "shift"]].tolist() == pytest.approx([30, 0.5, -0.125])
    assert rates.win_rate["default"] == pytest.approx(0.625)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"win": "best"}, "not among the labels"),
        ({"tie": "fair"}, "needs --win"),
        ({"win": "good", "tie": "good"}, "both"),
    ],
)
def test_a_win_must_be_a_label(options, message):
    with pytest.raises(ValueError, match=message):
        bench([{"output": "good"}], labels=WORDS, **options)


@pytest.mark.slow
def test_the_error_is_covered_where_most_samples_hold_no_wild_rating():
    rng, covered = np.random.default_rng(0), []
    for seed in range(150):
        gold = rng.choice([0, 4], 60)
        _, low, high = ratings(
            sample(gold, np.where(rng.random(60) < 0.01, 4 - gold, gold)), np.arange(5.0), True, 400, seed
        )["mae"]
        covered.append(low[0] <= 0.04 <= high[0])
    assert np.mean(covered) >= 0.93
