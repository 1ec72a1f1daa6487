"""How often intervals cover the true value, and tests err, by simulation. Run as `python -m bench.coverage [PART]`.

Each trial draws a new model (a recall for each class, a few classes that it confuses it with, some abstentions) and
a strict parser that loses a share of each class's replies, then one sample of their replies.
"""

import argparse
from collections.abc import Callable, Iterable, Sequence
from itertools import product

import numpy as np
from scipy import stats

from bench.coverage_comparisons import PAIR_CASES, annotator_trial, flip_trial, pair_trial
from labelparse.analysis.stats import metrics
from labelparse.analysis.stats.all_pairs import paired_tests
from labelparse.analysis.stats.intervals import Estimate, bootstrap, class_size, has_small_classes
from labelparse.analysis.stats.ratings import label_shares, ratings
from labelparse.analysis.stats.sample import Sample, indicator_matrix
from labelparse.analysis.stats.significance import permutation_test, score_moments, unpaired_test
from labelparse.analysis.votes import vote_statistics

# Labels, items, and the exponent of Zipf's law for class sizes: 0 is balanced.
DESIGNS = [(2, 30, 0), (4, 20, 0), (4, 200, 0), (6, 200, 1.7), (27, 400, 0), (27, 1500, 1), (77, 200, 0), (77, 1000, 0)]
ACCURACIES = (0.3, 0.7, 0.95)
EFFECT_DESIGNS = [(2, 30, 0), (4, 200, 0), (4, 1000, 0), (6, 200, 1.7), (27, 400, 0), (77, 200, 0)]
CHANGES = (0.02, 0.2, 1)


def population(rng: np.random.Generator, labels: int, skew: float, accuracy: float) -> tuple[Sample, np.ndarray]:
    """Every outcome once, and its probability. Column 0 is the reference and column 1 the strict parser."""
    recall = rng.beta(6 * accuracy, 6 * (1 - accuracy), labels).clip(0.01, 0.999)
    lost = rng.uniform(0, 0.5, labels)
    rows = []
    for gold in range(labels):
        rivals = (gold + 1 + rng.choice(labels - 1, min(3, labels - 1), replace=False)) % labels
        errors = (1 - recall[gold]) * np.append(0.8 * rng.dirichlet(np.ones(len(rivals))), 0.2)
        for said, chance in zip([gold, *rivals, -1], np.append(recall[gold], errors) / (gold + 1) ** skew, strict=True):
            rows += [(gold, said, said, chance * (1 - lost[gold])), (gold, said, -1, chance * lost[gold])]
    table, every = np.array(rows), np.arange(len(rows))
    outcomes = Sample(table[:, 0].astype(int), table[:, 1:3].astype(int), every, every, labels)
    return outcomes, table[:, 3] / table[:, 3].sum()


def trial(rng: np.random.Generator, labels: int, n: int, skew: float, accuracy: float, resamples: int) -> list[float]:
    """Whether each interval covered the truth: plain percentile F1, then our F1, F1 bias and accuracy. NaN if none."""
    outcomes, chances = population(rng, labels, skew, accuracy)
    truth = (chances @ outcomes.tallies * 1e6).reshape(2, 3, labels)
    f1 = metrics.f1(truth)
    sample = Sample(outcomes.gold, outcomes.readings, rng.choice(len(chances), n, p=chances), np.arange(n), labels)
    found = bootstrap(sample, resamples, seed=rng.integers(2**32))

    weights = rng.multinomial(n, sample.weights / n, resamples)
    plain = metrics.f1((sample.tallies.T[: 3 * labels] @ weights.T).reshape(1, 3, labels, -1))
    intervals = [
        (f1[0], *np.quantile(plain, [0.025, 0.975])),
        (f1[0], found["f1"].low[0], found["f1"].high[0]),
        (f1[1] - f1[0], found["f1_bias"].low[1], found["f1_bias"].high[1]),
        (metrics.accuracy(truth)[0], found["accuracy"].low[0], found["accuracy"].high[0]),
    ]
    return [np.nan if np.isnan(low) else float(low <= value <= high) for value, low, high in intervals]


def effect_trial(rng: np.random.Generator, labels: int, n: int, skew: float, change: float, resamples: int) -> bool:
    """Whether an effect's interval covered the truth, where a second prompt draws a share `change` of replies anew.

    Half of the trials draw them from the same model, so that there is no true difference.
    """
    first = population(rng, labels, skew, 0.6)
    second = population(rng, labels, skew, 0.8) if rng.random() < 0.5 else first
    golds = [np.eye(labels)[outcomes.gold].T * chances for outcomes, chances in (first, second)]
    outcome = rng.choice(len(first[1]), n, p=first[1])
    given = golds[1].cumsum(axis=1)[first[0].gold[outcome]]
    anew = (given < rng.random((n, 1)) * given[:, -1:]).sum(axis=1) + len(first[1])
    gold, readings = (
        np.concatenate([getattr(side[0], part) for side in (first, second)]) for part in ("gold", "readings")
    )
    changed = np.where(rng.random(n) < change, anew, outcome)
    here, there = (Sample(gold, readings, each, np.arange(n), labels) for each in (changed, outcome))
    metric = metrics.accuracy if has_small_classes(there) else metrics.f1
    here, there = (each.right_or_wrong if has_small_classes(each) else each.without_reasons for each in (here, there))
    before, other = ((chances @ outcomes.tallies * 1e6).reshape(2, 3, labels) for outcomes, chances in (first, second))
    truth = (metric((1 - change) * before + change * other) - metric(before))[0]
    test = permutation_test(here, there, metric, [0], resamples, rng.integers(2**32))
    half_width, _ = test.half_width(n, float(np.prod(class_size(there))), family=1)
    return bool(abs(test.difference[0] - truth) <= half_width[0])


def covers(estimate: Estimate, truth: float, column: int | tuple[int, int] = 0) -> float:
    low, high = estimate.low[column], estimate.high[column]
    return np.nan if np.isnan(low) else float(low - 1e-9 <= truth <= high + 1e-9)


def from_rows(
    gold: np.ndarray, readings: np.ndarray, classes: int, item: np.ndarray | None = None, sets=None
) -> Sample:
    table, outcome = np.unique(np.column_stack([gold, readings]), axis=0, return_inverse=True)
    item = np.arange(len(gold)) if item is None else item
    return Sample(table[:, 0], table[:, 1:], outcome.ravel(), item, classes, sets)


def repeats_trial(
    rng: np.random.Generator, n: int, repeats: Sequence[int], agreement: float, accuracy: float, resamples: int
) -> list[float]:
    """Accuracy, F1, their biases and a mean rating, where an item has any of these numbers of replies.

    The higher `agreement`, the more alike they are. The strict parser loses every reply to a tenth of the items.
    """
    item = np.arange(n).repeat(rng.choice(repeats, n))
    chance = rng.beta(*np.array([accuracy, 1 - accuracy]) * (1 / agreement - 1), n)[item]
    gold, lost = rng.integers(4, size=n)[item], (rng.random(n) < 0.1)[item]
    said = np.where(rng.random(len(item)) < chance, gold, (gold + rng.integers(1, 4, len(item))) % 4)
    sample = from_rows(gold, np.column_stack([said, np.where(lost, -1, said)]), 4, item)
    seed = rng.integers(2**32)
    found = bootstrap(sample, resamples, seed) | ratings(sample, np.arange(4.0), False, resamples, seed)
    return [
        covers(found["accuracy"], accuracy),
        covers(found["f1"], accuracy),
        covers(found["accuracy_bias"], -0.1 * accuracy, 1),
        covers(found["f1_bias"], (1.8 / 1.9 - 1) * accuracy, 1),
        covers(found["mean"], 1.5),
    ]


def several_trial(rng: np.random.Generator, labels: int, n: int, noise: float, resamples: int) -> list[float]:
    """Several labels a reply: micro-F1, its bias, macro-F1 and exact match. The strict parser loses some replies."""
    member = (np.arange(2**labels)[:, None] >> np.arange(labels)) & 1

    def chances(rates: np.ndarray) -> np.ndarray:
        return np.where(member, rates, 1 - rates).prod(axis=1)

    gold, error, lost = np.array(list(product(range(2**labels), range(2**labels), (0, 1)))).T
    share_lost = rng.choice([0.01, 0.1, 0.4])
    joint = chances(rng.uniform(0.15, 0.5, labels))[gold] * chances(rng.uniform(0, 2 * noise, labels))[error]
    joint *= np.where(lost, share_lost, 1 - share_lost)
    readings = np.column_stack([gold ^ error, np.where(lost, -1, gold ^ error)])
    sets, every = indicator_matrix(map(np.flatnonzero, member), labels), np.arange(len(gold))
    truth = (joint @ Sample(gold, readings, every, every, labels, sets).tallies * 1e6).reshape(2, 3, labels)
    drawn = rng.choice(len(joint), n, p=joint)
    found = bootstrap(from_rows(gold[drawn], readings[drawn], labels, sets=sets), resamples, rng.integers(2**32))
    micro = metrics.micro_f1(truth)
    return [
        covers(found["micro_f1"], micro[0]),
        covers(found["micro_f1_bias"], micro[1] - micro[0], 1),
        covers(found["f1"], metrics.f1(truth)[0]),
        covers(found["accuracy"], joint[error == 0].sum()),
    ]


def rating_trial(rng: np.random.Generator, points: int, n: int, noise: float, resamples: int) -> list[float]:
    """Mean, shift, MAE, kappa, Spearman and a label's share. A few ratings are wild, and a parser misreads a few."""
    steps = np.arange(points)
    near = stats.norm.pdf(steps, steps[:, None], noise * points)
    wild, misread = rng.choice([0, 0.01, 0.05]), rng.choice([0.005, 0.03, 0.2])
    judged = rng.dirichlet(np.full(points, 3))[:, None] * (
        (1 - wild) * near / near.sum(axis=1)[:, None] + wild / points
    )
    gold, said, wrong = np.array(list(product(steps, steps, (0, 1)))).T
    joint = judged[gold, said] * np.where(wrong, misread, 1 - misread)
    readings = np.column_stack([said, np.where(wrong, points - 1, said)])  # As in "4 out of 5" read as 5.

    ranks = [(margin.cumsum() - margin / 2) for margin in (judged.sum(axis=1), judged.sum(axis=0))]
    covariance = np.cov(ranks[0][gold], ranks[1][said], aweights=joint)
    squared = (steps - steps[:, None]) ** 2
    kappa = 1 - (judged * squared).sum() / (judged.sum(axis=1) @ squared @ judged.sum(axis=0))
    drawn = rng.choice(len(joint), n, p=joint)
    sample = from_rows(gold[drawn], readings[drawn], points)
    found, shares = (
        ratings(sample, steps.astype(float), True, resamples, rng.integers(2**32)),
        label_shares(sample, points),
    )
    return [
        covers(found["mean"], joint @ said),
        covers(found["shift"], joint @ (readings[:, 1] - said), 1),
        covers(found["mae"], joint @ np.abs(gold - said)),
        covers(found["kappa"], kappa),
        covers(found["spearman"], covariance[0, 1] / np.sqrt(np.diag(covariance).prod())),
        covers(shares, joint[said == 0].sum(), (0, 0)),
    ]


def win_trial(rng: np.random.Generator, n: int, wins: float, lost: float, resamples: int) -> list[float]:
    """A judge's win rate, with some ties, and its shift by a parser that finds no label in a share of the wins."""
    scale, chances = np.array([1, 0.5, 0]), np.array([wins, 0.2 * (1 - wins), 0.8 * (1 - wins)])
    said = rng.choice(3, n, p=chances)
    readings = np.column_stack([said, np.where((said == 0) & (rng.random(n) < lost), -1, said)])
    found = ratings(from_rows(np.full(n, -1), readings, 3), scale, False, resamples, rng.integers(2**32))
    kept = chances * [1 - lost, 1, 1]
    return [covers(found["mean"], chances @ scale), covers(found["shift"], (kept / kept.sum() - chances) @ scale, 1)]


def vote_trial(rng: np.random.Generator, samples: int, n: int, agreement: float, resamples: int) -> list[float]:
    """The gain from a vote between two labels. The higher `agreement`, the more alike an item's samples are."""
    a, b = np.array([0.7, 0.3]) * (1 / agreement - 1)
    right = rng.random((n, samples)) < rng.beta(a, b, (n, 1))
    single = from_rows(np.ones(right.size, int), right.ravel(), 2, np.arange(n).repeat(samples))
    found = vote_statistics(single, from_rows(np.ones(n, int), right.mean(axis=1) > 0.5, 2))
    truth = stats.betabinom.sf(samples // 2, samples, a, b) - 0.7
    return [covers(Estimate(found["gain"], found["gain_low"], found["gain_high"]), truth)]


def false_positives(rng: np.random.Generator, labels: int, n: int, skew: float, trials: int) -> list[float]:
    """How often p is under 0.05 and 0.001 for two models of one true score: paired, unpaired, and with sizes 1 to 5.

    Of 40 models, half err in one way and half in another, and abstain as often as makes their true scores equal.
    """
    found = []
    for number in range(max(trials // 20, 1)):
        kinds = [population(rng, labels, skew, ACCURACIES[number % 3]) for _ in range(2)]
        weights = 1 / np.arange(1, labels + 1) ** skew
        gold = rng.choice(labels, n, p=weights / weights.sum())
        metric = metrics.accuracy if has_small_classes(from_rows(gold, gold, labels)) else metrics.f1
        truths = [(chances @ outcomes.tallies * 1e6).reshape(2, 3, labels)[:1] for outcomes, chances in kinds]
        kept = np.linspace(1, 0, 20_001)
        curves = [metric(each[..., None] * np.array([kept, kept, 1 + 0 * kept])[:, None])[0] for each in truths]
        target = min(curve[0] for curve in curves)

        def model(number: int, gold: np.ndarray = gold, kinds=kinds, curves=curves, target=target, kept=kept) -> Sample:
            outcomes, chances = kinds[number % 2]
            given = (np.eye(labels)[outcomes.gold].T * chances).cumsum(axis=1)[gold]
            said = outcomes.readings[(given < rng.random((len(gold), 1)) * given[:, -1:]).sum(axis=1), 0]
            answers = rng.random(len(gold)) < kept[np.abs(curves[number % 2] - target).argmin()]
            return from_rows(gold, np.where(answers, said, -1), labels)

        models = [model(each) for each in range(40)]
        larger = [model(each, rng.choice(labels, 5 * n, p=weights / weights.sum())) for each in range(40)]
        first, second = np.triu_indices(40, 1)
        small, large = (
            np.stack([score_moments(each, metric, 1) for each in side], axis=1) for side in (models, larger)
        )
        p_values = [paired_tests(models, metric, 1)[1][1]]
        p_values += [unpaired_test(small[:, first], other[:, second])[1] for other in (small, large)]
        found.append([(p < level).mean() for p in p_values for level in (0.05, 0.001)])
    return np.mean(found, axis=0).tolist()


def show(header: str, rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {header} |\n|" + " ---: |" * (header.count("|") + 1))
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def rates(covered: Iterable[Sequence[float]]) -> list[str]:
    """Each interval's coverage where it was given."""
    given = (column[~np.isnan(column)] for column in np.array(list(covered), float).T)
    return [f"{each.mean():.0%}" if len(each) >= 50 else "–" for each in given]


def main() -> None:
    parts = [
        "scores",
        "repeats",
        "effects",
        "several",
        "ratings",
        "judges",
        "votes",
        "tests",
        "pairs",
        "flips",
        "annotators",
    ]
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("part", nargs="?", choices=parts)
    arguments.add_argument("--trials", type=int, default=600)
    arguments.add_argument("--resamples", type=int, default=500)
    options = arguments.parse_args()
    for part in [options.part] if options.part else parts:
        simulate(part, options.trials, options.resamples)


def simulate(part: str, trials: int, resamples: int) -> None:
    rng, every = np.random.default_rng(0), range(trials)

    def sizes(labels: int, n: int, skew: float) -> list[object]:
        return [labels, f"Zipf {skew}" if skew else "equal", f"{n:,}"]

    def grid(trial: Callable[..., list[float]], *levels: Sequence[float]) -> Iterable[list[object]]:
        return ([*each, *rates(trial(rng, *each, resamples) for _ in every)] for each in product(*levels))

    if part == "scores":
        rows = (
            [*sizes(*each), *rates(trial(rng, *each, ACCURACIES[i % 3], resamples) for i in every)] for each in DESIGNS
        )
        show("Labels | Class sizes | n | Plain percentile F1 | F1 | F1 bias | Accuracy", rows)
    elif part == "effects":
        rows = (
            [*sizes(*each), *rates([effect_trial(rng, *each, change, resamples) for change in CHANGES] for _ in every)]
            for each in EFFECT_DESIGNS
        )
        show("Labels | Class sizes | n | " + " | ".join(f"{change:.0%} change" for change in CHANGES), rows)
    elif part == "repeats":
        rows = grid(repeats_trial, [40, 200], [(5,), (1, 1, 1, 20)], [0.5, 0.9], [0.9])
        show("n | Replies | Agreement | True accuracy | Accuracy | F1 | Accuracy bias | F1 bias | Mean", rows)
    elif part == "several":
        show(
            "Labels | n | Noise | Micro-F1 | Bias | Macro-F1 | Exact match",
            grid(several_trial, [5], [30, 200], [0.005, 0.05, 0.3]),
        )
    elif part == "ratings":
        rows = grid(rating_trial, [5, 10], [30, 200], [0.03, 0.3])
        show("Points | n | Noise | Mean | Shift | MAE | Kappa | Spearman | Share", rows)
    elif part == "judges":
        show("n | Wins | Lost | Win rate | Shift", grid(win_trial, [30, 200], [0.5, 0.9, 0.99], [0.01, 0.3]))
    elif part == "pairs":
        rows = (
            [name, n, *rates(pair_trial(rng, n, resamples, **case) for _ in every)]
            for (name, case), n in product(PAIR_CASES.items(), [100, 600])
        )
        show("Errors | n | No lead by default | By the reference | Against a baseline | Ranks", rows)
    elif part == "flips":
        rows = grid(flip_trial, [300], [0.05, 0.5, 0.8], [0, 0.4])
        show("n | Lost | Lead | No flip of ranks | No flip against a baseline | Not ahead under every parser", rows)
    elif part == "annotators":
        show("n | Disagreement | Agreement", grid(annotator_trial, [30, 100], [0.0017, 0.005, 0.01, 0.05, 0.15]))
    elif part == "votes":
        show("Samples | n | Agreement | Gain", grid(vote_trial, [5], [30, 200], [0.1, 0.9]))
    else:
        rows = ([*sizes(*each), *(f"{rate:.2%}" for rate in false_positives(rng, *each, trials))] for each in DESIGNS)
        tests = "Paired", "Unpaired", "Unpaired, 1 to 5"
        show("Labels | Class sizes | n | " + " | ".join(f"{test} at 5% | at 0.1%" for test in tests), rows)


if __name__ == "__main__":
    main()
