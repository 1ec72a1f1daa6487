"""How well two people's sheets agree."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import nan
from typing import Any

import numpy as np

from labelparse.analysis.groups import Task
from labelparse.analysis.stats.intervals import wilson
from labelparse.replies.annotation import Annotations


def annotator_agreement(task: Task, annotations: Annotations | None) -> Iterator[dict[str, Any]]:
    """For each pair of sheets, agreement and Cohen's kappa on the distinct replies that both have filled.

    No label is one more category, and so is each set of several labels. Rows copied from an earlier sheet are left out.
    """
    if annotations is None:
        return
    answers = {key: each for group in task.groups for key, each in group.counts.annotations.items()}
    for first, second in combinations(range(len(annotations.paths)), 2):
        pairs = {
            rows[first].number: (answers[key][first], answers[key][second])
            for key, rows in annotations.filled.items()
            if key in answers and all(sheet in rows and not rows[sheet].carried for sheet in (first, second))
        }
        if pairs:
            paths = annotations.paths[first], annotations.paths[second]
            names = [path.name if paths[0].name != paths[1].name else str(path) for path in paths]
            differing = sorted(number for number, (ours, theirs) in pairs.items() if ours != theirs)
            found = agreement_and_kappa(*zip(*pairs.values(), strict=True))
            yield {"first": names[0], "second": names[1], **found, "differing_rows": " ".join(map(str, differing))}


def agreement_and_kappa(first: Sequence[object], second: Sequence[object]) -> dict[str, float]:
    n, agreed = len(first), sum(ours == theirs for ours, theirs in zip(first, second, strict=True))
    ours, theirs = Counter(first), Counter(second)
    by_chance = sum(ours[answer] * theirs[answer] for answer in ours) / n**2
    interval = {name: float(each) for name, each in wilson(np.array(agreed / n), n).as_columns("agreement").items()}
    return {"n": n, **interval, "kappa": (agreed / n - by_chance) / (1 - by_chance) if by_chance < 1 else nan}
