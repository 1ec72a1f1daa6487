"""The parts of bench/coverage.py that simulate whole tasks: pairs of models, flips and pairs of annotators."""

from collections.abc import Mapping

import numpy as np

from labelparse.analysis.comparing.against_baseline import compare_with_baseline
from labelparse.analysis.comparing.flips import helps_flips, rank_flips
from labelparse.analysis.comparing.pairs import AHEAD, compare_pairs
from labelparse.analysis.counting.joint_counts import NO_ANSWER, Counts, FirstReply, GroupKey, Outcome
from labelparse.analysis.groups import arrange_tasks
from labelparse.analysis.validation.annotators import agreement_and_kappa
from labelparse.analysis.validation.estimates import Validation
from labelparse.analysis.validation.filled_sample import FilledSample
from labelparse.analysis.validation.stratified import UNSURE, choose_rows, rank_replies
from labelparse.replies.annotation import Draw

LABELS = ("north", "south", "east", "west")
NAMES = np.array([*LABELS, NO_ANSWER], object)


def answers(rng: np.random.Generator, gold: np.ndarray, accuracy: float) -> np.ndarray:
    return np.where(rng.random(len(gold)) < accuracy, gold, (gold + rng.integers(1, 4, len(gold))) % 4)


def validation_of(
    gold: np.ndarray,
    models: list[Mapping[str, np.ndarray]],
    truths: list[np.ndarray] | None = None,
    sample: FilledSample | None = None,
) -> Validation:
    """A task from each model's answers by parser. The reply of model `m` to item `i` has the id `m-i`."""
    counts = Counts()
    for number, parsed in enumerate(models):
        group = counts.groups[GroupKey("", str(number), None, "")]
        group.first = FirstReply("", number, (LABELS, None), {})
        for item, results in enumerate(zip(*(NAMES[each] for each in parsed.values()), strict=True)):
            is_annotated = sample is not None and f"{number}-{item}" in sample.place
            reference = NAMES[truths[number][item]] if is_annotated else results[0]
            outcome = Outcome(LABELS, LABELS[gold[item]], is_annotated, reference, tuple(parsed), results)
            group.items[outcome].append(str(item))
            if is_annotated:
                group.in_sheet[f"{number}-{item}", outcome] += 1
    (task,) = arrange_tasks(counts)
    sampled = {group: (sample, sample.least_chance(len(group.sample))) for group in task.groups} if sample else {}
    return Validation(task, None, sampled)


def filled_sheet(rng: np.random.Generator, unsure: list[np.ndarray]) -> FilledSample:
    """A sample of 100 as `labelparse sheet` draws it, given the replies of each model that the parser is unsure of."""
    sizes = np.array(list(map(len, unsure)))
    ids = rng.integers(2**63, size=sizes.sum()).astype(np.uint64)
    names = dict(zip(ids.tolist(), (f"{m}-{i}" for m, size in enumerate(sizes) for i in range(size)), strict=True))
    ranking = rank_replies(ids, np.arange(len(sizes)).repeat(sizes), np.concatenate(unsure) * UNSURE, sizes, 0)
    drawn, thresholds = choose_rows(ranking, np.ones(len(ids), bool), 100, None, None)
    rows = enumerate(zip(drawn.ids.tolist(), drawn.weight, thresholds, strict=True), 1)
    draws = {names[key]: Draw("", 0, place, weight, end, "") for place, (key, weight, end) in rows}
    return FilledSample(draws, draws)


PAIR_CASES = {
    "No errors": {},
    "One model gains 3%": {"gain": 0.03},
    "One model gains 12%": {"gain": 0.12},
    "One gains 5%, another loses 5%": {"gain": 0.05, "loss": 0.05},
    "One loses 30%, all unsure": {"loss": 0.3, "is_unsure": True},
    "One loses 20%, all on the half of its items that the other has": {"loss": 0.2, "overlap": 0.5},
    "Five models: one gains 12%, another loses 12%": {"gain": 0.12, "loss": 0.12, "models": 5},
}


def pair_trial(rng, n, resamples, gain=0.0, loss=0.0, is_unsure=False, overlap=1.0, models=2) -> list[float]:
    """Models of one true score, whose replies the parser misreads, and a truthful sample of 100.

    Whether the default parser shows no lead, whether the reference shows none by the test of two models and by that
    of a baseline, and whether the reference's ranges hold every model's true rank, which is a tie for first.
    """
    gold = rng.integers(4, size=n)
    truths = [answers(rng, gold, 0.7) for _ in range(models)]
    truths[0] = truths[0][: int(n * overlap)]
    parsed = [each.copy() for each in truths]
    ours = gold[: len(truths[0])]
    parsed[0] = np.where(rng.random(len(ours)) < gain / 0.3, ours, parsed[0])
    parsed[1][(rng.random(n) < loss / 0.7) & (truths[1] == gold) & (np.arange(n) < len(ours))] = -1
    unsure = [(rng.random(len(a)) < 0.05) | (is_unsure & (a != b)) for a, b in zip(parsed, truths, strict=True)]
    validation = validation_of(gold, [{"default": each} for each in parsed], truths, filled_sheet(rng, unsure))
    groups = validation.task.groups
    pairs, tests = (
        compare_pairs(validation, groups),
        compare_with_baseline(validation, groups, groups[0], 0.04, resamples),
    )
    best, worst = pairs.rank_ranges
    return [
        not pairs.signs[:, 1].any(),
        not pairs.signs[:, 0].any(),
        all(each.p_holm[0] >= 0.05 for each in tests),
        (best[:, 0] == 1).all() and (worst[:, 0] == models).all(),
    ]


def flip_trial(rng: np.random.Generator, n: int, lost: float, lead: float, resamples: int) -> list[float]:
    """Two models that no parser truly orders in the opposite way to another.

    Five parsers score them alike, each losing its own random share of the replies, which is the least lucky case: every
    one is a further chance of a false sign. By the sixth, the first model truly leads by `lead`. Whether no flip is
    significant, by the test of two models and by that of a baseline, and whether neither is ahead under every parser.
    """
    gold = rng.integers(4, size=n)
    models = []
    for extra_loss in 0, lead / 0.7:
        said = answers(rng, gold, 0.7)
        shares = {"default": lost, **{f"parser {each}": lost for each in range(4)}, "strict": extra_loss}
        models.append({name: np.where(rng.random(n) < share, -1, said) for name, share in shares.items()})
    validation = validation_of(gold, models)
    task = validation.task
    pairs, tests = (
        compare_pairs(validation, task.groups),
        compare_with_baseline(validation, task.groups, task.groups[0], 0.04, resamples),
    )
    return [
        not any(flip.significant for flip in rank_flips(task, pairs)),
        not any(flip.significant for flip in helps_flips(task, tests)),
        pairs.conclusions(list(range(1, len(task.columns)))) != [AHEAD],
    ]


def annotator_trial(rng: np.random.Generator, n: int, disagreement: float, resamples: int) -> list[float]:
    """Whether the interval holds two annotators' agreement, where they differ only on the doubtful fifth of a sheet."""
    first = rng.integers(4, size=n)
    differs = (np.arange(n) < n / 5) & (rng.random(n) < 5 * disagreement)
    row = agreement_and_kappa(first.tolist(), ((first + differs) % 4).tolist())
    return [row["agreement_low"] <= 1 - disagreement <= row["agreement_high"]]
