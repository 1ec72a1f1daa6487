"""How often the intervals from an annotated sample hold the truth, and how wide they are.

    python bench/validation.py [--runs 500] [FOLDER_OF_ANNOTATED_REPLIES ...]

Each run draws a sample of 100, annotates it truthfully and hides every other annotation. The intervals are those for
the unannotated replies alone, so the truth is the score with every reply annotated. The report's also allow for the
sampling of items, and are wider. A folder holds JSON Lines with `reading` and `gold`.
"""

import argparse
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from labelparse import Parser
from labelparse.analysis.stats.sample import indicator_matrix
from labelparse.analysis.validation import stratified
from labelparse.analysis.validation.correction import PartlyAnnotated
from labelparse.analysis.validation.f1_correction import correct_macro_f1, correct_micro_f1
from labelparse.analysis.validation.filled_sample import FilledSample
from labelparse.parsing.parser import BUILT_IN, explain_pairs
from labelparse.replies.annotation import Draw


@dataclass
class Population:
    """By reply. A negative label is none. The statistics are those of model 0."""

    ids: np.ndarray
    model: np.ndarray
    stratum: np.ndarray
    gold: np.ndarray
    parsed: np.ndarray
    truth: np.ndarray
    classes: int


def made(n=2000, models=1, shares=(0.25,) * 4, unsure=0.06, wrong_unsure=0.0, wrong_sure=0.0, only=None, copies=1):
    """Models that are right on 80% of the items. A misread reply that is right is read as wrong, or as no label, and
    one that is wrong is read as right. `only` limits the errors, as a function of the model, gold and being right."""
    rng, classes = np.random.default_rng(0), len(shares)
    distinct = n * models
    model, gold = np.arange(distinct) // n, rng.choice(classes, distinct, p=shares)
    other = (gold + rng.integers(1, classes, distinct)) % classes
    truth = np.where(rng.random(distinct) < 0.8, gold, other)
    is_unsure = rng.random(distinct) < unsure
    errs = rng.random(distinct) < np.where(is_unsure, wrong_unsure, wrong_sure)
    errs &= only(model, gold, truth == gold) if only else True
    parsed = np.where(errs, np.where(truth == gold, np.where(rng.random(distinct) < 0.5, other, -1), gold), truth)
    ids = rng.integers(2**63, size=distinct).astype(np.uint64)
    repeats = np.repeat(np.arange(distinct), np.minimum(rng.zipf(2, distinct), copies))
    columns = ids, model, is_unsure * stratified.UNSURE, gold, parsed, truth
    return Population(*(column[repeats] for column in columns), classes)


def real(rows):
    """Annotated replies, read by the default parser, and the answers of `last`. As labels vary, there is no F1."""
    choices = [row["options"] or row["labels"] for row in rows]
    outputs = [row["output"] for row in rows]
    read = {
        name: explain_pairs([Parser(each, layers=layers) for each in choices], outputs)
        for name, layers in BUILT_IN.items()
    }
    default = read.pop("default")
    strata = [
        stratified.stratum_of(reading.confidence, reading.label, [each.label for each in others], ())
        for reading, *others in zip(default, *read.values(), strict=True)
    ]
    number = defaultdict(lambda: len(number) - 1, {None: -1})
    gold, truth = (np.array([number[row[field]] for row in rows]) for field in ("gold", "reading"))
    parsed = np.array([number[reading.label] for reading in default])
    last = np.array([number[reading.label] for reading in read["last"]])
    ids = np.random.default_rng(0).integers(2**63, size=len(rows)).astype(np.uint64)
    return Population(ids, np.zeros(len(rows), int), np.array(strata), gold, parsed, truth, 1), last


def corrections(population, seed, size=100, filled=None, skips=False):
    """By statistic, the correction from one sample and the true one."""
    sizes = np.bincount(population.model)
    ranking = stratified.rank_replies(population.ids, population.model, population.stratum, sizes, seed)
    drawn, thresholds = stratified.choose_rows(ranking, np.ones(len(ranking.ids), bool), size, None, None)
    rows = zip(drawn.ids.tolist(), drawn.weight, thresholds, strict=True)
    draws = {key: Draw("", seed, place, weight, end, "") for place, (key, weight, end) in enumerate(rows, 1)}
    misread = set(population.ids[population.parsed != population.truth].tolist()) if skips else ()
    annotated = [key for key in list(draws)[:filled] if key not in misread]
    sample = FilledSample(draws, set(annotated))

    ours = population.model == 0
    ids, gold, parsed, truth = (
        each[ours] for each in (population.ids, population.gold, population.parsed, population.truth)
    )
    is_annotated = np.isin(ids, np.array(annotated, np.uint64))
    seen = np.where(is_annotated, truth, parsed)
    listed = np.flatnonzero(np.isin(ids, np.array(list(sample.place), np.uint64)))
    keys, first, copies = np.unique(ids[listed], return_index=True, return_counts=True)
    places = np.array([sample.place[key] for key in keys.tolist()], int)
    every = np.ones(len(ids), bool)
    replies = PartlyAnnotated(
        [sample], every * 1, is_annotated, every, listed[first], places, copies, sample.least_chance(sizes[0]), seed
    )

    found = {
        "agreement": (replies.share(every, seen == parsed, every), np.mean(seen == parsed), np.mean(truth == parsed))
    }
    if (graded := gold >= 0).any():
        scores = (np.mean((labels == gold)[graded]) for labels in (seen, truth))
        found["accuracy"] = replies.share(graded & (parsed == gold), graded & (seen == gold), graded), *scores
    if population.classes > 1:
        scores = (macro_f1(gold, labels) for labels in (seen, truth))
        found["f1"] = correct_macro_f1(replies, gold, parsed, seen, population.classes), *scores
        scale = np.arange(population.classes) / (population.classes - 1)
        means = (scale[labels[labels >= 0]].mean() for labels in (seen, truth))
        found["mean"] = replies.mean(scale, parsed, seen), *means
        # For several labels a reply, each answer stands for its own label and the next.
        sets = indicator_matrix(([each, each + 1] for each in range(population.classes)), population.classes + 1)
        scores = (2 * (sets[each] * sets[gold]).sum() / (sets[each].sum() + 2 * len(gold)) for each in (seen, truth))
        found["micro_f1"] = correct_micro_f1(replies, gold, parsed, seen, sets), *scores
    return replies, found


def macro_f1(gold, labels):
    hits, said, support = (
        np.bincount(each, minlength=gold.max() + 1) for each in (gold[labels == gold], labels[labels >= 0], gold)
    )
    return np.mean(2 * hits / (said + support))


def measure(population, runs, **options):
    """By statistic: coverage, mean width and the estimate's mean error."""
    results = defaultdict(list)
    for seed in range(runs):
        for statistic, (correction, start, truth) in corrections(population, seed, **options)[1].items():
            low, high = np.clip(np.add(start, correction.ends), 0, 1)
            results[statistic].append(
                (low - 1e-9 <= truth <= high + 1e-9, high - low, start + correction.value - truth)
            )
    return {statistic: np.mean(each, axis=0) for statistic, each in results.items()}


def show(name, results):
    texts = (
        f"{statistic} {held:6.1%} ±{width / 2:.3f} ({error:+.3f})"
        for statistic, (held, width, error) in results.items()
    )
    print(f"{name:44}", *texts, sep="  ", flush=True)


def uniform(population):
    return replace(population, stratum=np.zeros_like(population.stratum))


def halving(population, runs):
    """The width after as many more rows as the report asks for, as a share of the width before."""
    widths = []
    for seed in range(runs):
        replies, before = corrections(population, seed)
        after = corrections(population, seed, size=100 + int(replies.rows_to_halve(before["accuracy"][0])))[1]
        widths.append([np.ptp(each["accuracy"][0].ends) for each in (before, after)])
    return np.divide(*np.mean(widths, axis=0)[::-1])


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--runs", type=int, default=500)
    arguments.add_argument("folders", type=Path, nargs="*")
    options = arguments.parse_args()
    runs = options.runs

    def right_ones(model, gold, is_right):
        return is_right

    def first_model(model, gold, is_right):
        return is_right & (model == 0)

    def last_class(model, gold, is_right):
        return is_right & (gold == 3)

    mostly_unsure = made(unsure=0.06, wrong_unsure=0.6, wrong_sure=0.004)
    cases = {
        "no errors": made(),
        **{
            f"sure errors on {rate:.0%} of the right replies": made(wrong_sure=rate, only=right_ones)
            for rate in (0.02, 0.04, 0.05, 0.1, 0.3, 0.9)
        },
        "sure errors both ways, 4%": made(wrong_sure=0.04),
        "4% errors, mostly unsure": mostly_unsure,
        **{
            f"one model of ten, {rate:.0%}": made(500, 10, wrong_sure=rate, only=first_model)
            for rate in (0.1, 0.35, 0.6)
        },
        "a rare class wholly misread": made(shares=(0.4, 0.3, 0.27, 0.03), wrong_sure=1, only=last_class),
        "77 classes, 8%": made(shares=np.ones(77) / 77, wrong_sure=0.08, only=right_ones),
        "repeated replies, 5%": made(wrong_sure=0.05, only=right_ones, copies=300),
        "130 replies, 2%": made(130, wrong_sure=0.02),
    }
    print("Coverage, mean half-width and (the estimate's mean error)")
    if not options.folders:
        for name, population in cases.items():
            show(name, measure(population, runs))
        show("mostly unsure, 30 rows filled", measure(mostly_unsure, runs, filled=30))
        show("mostly unsure, every misread row skipped", measure(mostly_unsure, runs, skips=True))
        show("mostly unsure, uniform sample", measure(uniform(mostly_unsure), runs))
        show("no errors, uniform sample", measure(uniform(cases["no errors"]), runs))
        for name in (
            "no errors",
            "4% errors, mostly unsure",
            "sure errors on 30% of the right replies",
            "one model of ten, 10%",
        ):
            print(f"{name}: the rows that should halve the width leave {halving(cases[name], runs // 10):.0%} of it")
    for folder in options.folders:
        rows = [json.loads(line) for path in sorted(folder.glob("*.jsonl")) for line in path.open()]
        population, last = real([row for row in rows if row["gold"] is not None])
        misread = np.mean(population.parsed != population.truth)
        print(f"{folder}: {len(last):,} replies with gold, {misread:.1%} misread")
        show("as one model", measure(population, runs))
        show("uniform sample", measure(uniform(population), runs))
        show("read by `last` after the sample was drawn", measure(replace(population, parsed=last), runs))
        tenth = np.arange(len(last)) * 10 // len(last)
        worst = np.bincount(tenth, population.parsed != population.truth).argmax()
        show("the worst tenth, as one model of ten", measure(replace(population, model=(tenth - worst) % 10), runs))


if __name__ == "__main__":
    main()
