"""The statistics of one group: each parser's rates and scores, its per-class F1 and its confusion."""

from typing import Any

import numpy as np

from labelparse.analysis.counting.joint_counts import CAUSES
from labelparse.analysis.groups import Group, Task
from labelparse.analysis.stats import metrics
from labelparse.analysis.stats.intervals import bootstrap, rate
from labelparse.analysis.stats.sample import FloatArray, IntArray, Sample

ResultRow = dict[str, Any]
POLICIES = ("dropped", "random", "fixed", "ceiling")


def cause_column(cause: str) -> str:
    """The column of the scores that holds the share of replies that have no label for this cause."""
    return f"pfr_{cause.replace('-', '_')}"


def group_scores(task: Task, group: Group, fallback: str | None = None) -> dict[str, ResultRow]:
    """A row for the reference and for each parser. A value that cannot be given is NaN."""
    sample, graded = group.sample, group.sample.graded
    failed = sample.readings < 0
    said = np.maximum(sample.readings, -1)
    differs = said != said[:, :1]
    found = bootstrap(graded)
    against_reference = {
        **found[f"{task.metric}_bias"].named("bias"),
        **found["accuracy_bias"].named("accuracy_bias"),
        "misread": sample.counts @ (differs & ~failed) / len(sample),
        "disagreement": sample.counts @ differs / len(sample),
    }
    unjudged = np.array([name == "default" and not group.annotated for name in group.columns])
    values_by_name = {
        **rate(sample, failed).named("pfr"),
        **found["accuracy"].named("accuracy"),
        **found["f1"].named("f1"),
        **(found["micro_f1"].named("micro_f1") if task.multiple else {}),
        **{name: np.where(unjudged, np.nan, values) for name, values in against_reference.items()},
        **_by_policy(task, group, fallback),
        "n_dropped": graded.counts @ ~failed,
        **{
            cause_column(cause): sample.counts @ (sample.readings == -1 - place) / len(sample)
            for place, cause in enumerate(CAUSES)
        },
    }
    shared = {
        "n_gold": len(graded),
        "items": len(sample.items),
        "failed": group.counts.failed,
        "read": group.annotated / len(sample),
        "reference_accuracy": found["accuracy"].value[0].item(),
        "reference_f1": found["f1"].value[0].item(),
        **({"reference_micro_f1": found["micro_f1"].value[0].item()} if task.multiple else {}),
        "truncated": group.counts.truncated / group.counts.replies,
    }
    rows = zip(*(values.tolist() for values in values_by_name.values()), strict=True)
    return {
        name: {"n": len(sample), "metric": task.metric, **dict(zip(values_by_name, row, strict=True)), **shared}
        for name, row in zip(group.columns, rows, strict=True)
    }


def _by_policy(task: Task, group: Group, fallback: str | None) -> dict[str, FloatArray]:
    """F1 and accuracy under each other way to treat an abstention. The fixed label is `fallback`, or the first."""
    graded, names = group.sample.graded, ("f1", "accuracy")
    if task.multiple:
        return {f"{name}_{policy}": np.full(len(group.columns), np.nan) for name in names for policy in POLICIES}
    number = {label: place for place, label in enumerate(task.labels)}
    fixed = [fallback if fallback and fallback in each.labels else each.labels[0] for each in group.outcomes]
    totals = metrics.policy_totals(
        graded,
        np.array([max(len(each.targets), 1) / len(each.labels) for each in group.outcomes]),
        np.array([number[label] for label in fixed]),
        np.array([each.is_right(label) for each, label in zip(group.outcomes, fixed, strict=True)]),
    )
    return {
        f"{name}_{policy}": np.where(
            (totals[policy][:, 2].sum(axis=1) > 0) & (name != "f1" or graded.classes > 1),
            metrics.METRICS[name](totals[policy]),
            np.nan,
        )
        for name in names
        for policy in POLICIES
    }


def per_class(totals: FloatArray) -> dict[str, FloatArray]:
    """Support, precision, recall and F1, by column and class. Precision is NaN for a class that is never predicted."""
    hits, predicted, support = np.moveaxis(totals, 1, 0)
    with np.errstate(invalid="ignore"):
        return {
            "support": support.round().astype(int),
            "precision": hits / predicted,
            "recall": hits / support,
            "f1": np.where(support > 0, metrics.class_f1(totals), np.nan),
        }


def confusion(sample: Sample, answers: int) -> tuple[IntArray, IntArray, IntArray, IntArray]:
    """The column, gold, reading and count of each entry that is not 0. The reading `answers` is no label."""
    seen = np.flatnonzero(sample.counts * (sample.gold >= 0))
    said = np.where(sample.readings[seen] < 0, answers, sample.readings[seen])
    shape = said.shape[1], answers, answers + 1
    places = np.ravel_multi_index((np.arange(shape[0]), sample.gold[seen, None], said), shape)
    entries, entry = np.unique(places, return_inverse=True)
    column, gold, reading = np.unravel_index(entries, shape)
    return column, gold, reading, np.bincount(entry.ravel(), sample.counts[seen].repeat(shape[0])).astype(int)
