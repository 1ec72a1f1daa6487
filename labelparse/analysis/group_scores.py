"""The table `scores` for one group: each parser's failure rate, scores and bias."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from labelparse.analysis.counting.joint_counts import CAUSES
from labelparse.analysis.groups import Group, Task
from labelparse.analysis.stats.intervals import bootstrap, rate
from labelparse.analysis.stats.metrics import METRICS, policy_totals
from labelparse.analysis.stats.sample import FloatArray
from labelparse.analysis.validation.estimates import Validation

ResultRow = dict[str, Any]
POLICIES = ("dropped", "random", "fixed", "ceiling")


def as_rows(columns: Mapping[str, Any], key: ResultRow | None = None) -> Iterator[ResultRow]:
    """Rows of plain values from lists or arrays of one length. Each row begins with `key`."""
    lists = (each.ravel().tolist() if isinstance(each, np.ndarray) else each for each in columns.values())
    return ((key or {}) | dict(zip(columns, values, strict=True)) for values in zip(*lists, strict=True))


def cause_column(cause: str) -> str:
    """The column of the scores that holds the share of replies that have no label for this cause."""
    return f"pfr_{cause.replace('-', '_')}"


def group_scores(validation: Validation, group: Group, fallback: str | None) -> dict[str, ResultRow]:
    """A row for the reference and for each parser. A value that cannot be given is NaN."""
    task, sample, graded = validation.task, group.sample, group.sample.graded
    failed = sample.readings < 0
    found = validation.correct_scores(group, bootstrap(graded) | {"pfr": rate(sample, failed)})
    against_reference = {
        **found[f"{task.metric}_bias"].as_columns("bias"),
        **found["accuracy_bias"].as_columns("accuracy_bias"),
        "misread": validation.disagreement(group, among=~failed),
        "disagreement": validation.disagreement(group, among=np.ones_like(failed)),
    }
    # With nothing annotated, the default parser is the reference, so its differences are unknown and not 0.
    unknown = np.array([name == "default" and not group.annotated for name in group.columns])
    metrics = ["accuracy", "f1", "micro_f1"] if task.multiple else ["accuracy", "f1"]
    by_parser = {
        **{column: values for name in ("pfr", *metrics) for column, values in found[name].as_columns(name).items()},
        **{name: np.where(unknown, np.nan, values) for name, values in against_reference.items()},
        **_by_policy(task, group, fallback),
        "n_dropped": graded.counts @ ~failed,
        **{cause_column(cause): sample.share(sample.readings == -1 - place) for place, cause in enumerate(CAUSES)},
    }
    shared = {
        "n_gold": len(graded),
        "items": len(sample.items),
        "failed": group.counts.failed,
        "read": group.annotated / len(sample),
        **{f"reference_{name}": found[name].value[0].item() for name in metrics},
        "truncated": group.counts.truncated / group.counts.replies,
        "reference_basis": validation.basis_of([group]),
    }
    rows = as_rows(by_parser, {"n": len(sample), "metric": task.metric})
    return {name: row | shared for name, row in zip(group.columns, rows, strict=True)}


def _by_policy(task: Task, group: Group, fallback: str | None) -> dict[str, FloatArray]:
    """F1 and accuracy under each other way to treat an abstention. The fixed label is `fallback`, or the first."""
    graded, names = group.sample.graded, ("f1", "accuracy")
    if task.multiple:
        return {f"{name}_{policy}": np.full(len(group.columns), np.nan) for name in names for policy in POLICIES}
    number = {label: place for place, label in enumerate(task.labels)}
    fixed = [fallback if fallback and fallback in each.labels else each.labels[0] for each in group.outcomes]
    totals = policy_totals(
        graded,
        chance=np.array([max(len(each.targets), 1) / len(each.labels) for each in group.outcomes]),
        fallback=np.array([number[label] for label in fixed]),
        fallback_right=np.array([each.is_right(label) for each, label in zip(group.outcomes, fixed, strict=True)]),
    )
    found = {}
    for name in names:
        for policy in POLICIES:
            is_defined = (totals[policy][:, 2].sum(axis=1) > 0) & (name != "f1" or graded.classes > 1)
            found[f"{name}_{policy}"] = np.where(is_defined, METRICS[name](totals[policy]), np.nan)
    return found
