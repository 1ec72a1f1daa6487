"""Each condition against the baseline, such as each shot count against zero-shot."""

from typing import NamedTuple

import numpy as np

from labelparse.analysis.groups import Group
from labelparse.analysis.stats.intervals import RESAMPLES
from labelparse.analysis.stats.metrics import METRICS
from labelparse.analysis.stats.sample import FloatArray, shared_items
from labelparse.analysis.stats.significance import (
    MIN_SHARED,
    NOT_TESTED,
    PAIRED,
    UNPAIRED,
    conclude,
    holm,
    items_needed,
    permutation_test,
    score_moments,
    unpaired_test,
)
from labelparse.analysis.validation.estimates import Validation


class Comparison(NamedTuple):
    """One group against its baseline. The arrays go by the task's columns, and are NaN where undetermined."""

    group: Group
    baseline: Group | None
    test: str
    n: int
    """The items that both sides have or, for an unpaired test, those of the smaller side."""
    difference: FloatArray
    p: FloatArray
    p_holm: FloatArray
    cohens_d: FloatArray
    n_needed: FloatArray

    def conclusion(self, column: int) -> str:
        return conclude(self.difference[column], self.p_holm[column])


def compare_with_baseline(
    validation: Validation, groups: list[Group], baseline: Group | None, detect: float, resamples: int = RESAMPLES
) -> list[Comparison]:
    """Test the other `groups` against `baseline`. They are one family for Holm's correction, parser by parser."""
    found = [_compare(validation, group, baseline, detect, resamples) for group in groups if group is not baseline]
    tested = [each for each in found if each.test != NOT_TESTED]
    p_holm = iter(holm(np.array([each.p for each in tested])))
    return [each if each.test == NOT_TESTED else each._replace(p_holm=next(p_holm)) for each in found]


def _compare(validation: Validation, group: Group, baseline: Group | None, detect: float, resamples: int) -> Comparison:
    task = validation.task
    columns, metric = len(task.columns), METRICS[task.primary_metric]
    blank: FloatArray = np.full(columns, np.nan)
    untested = Comparison(group, baseline, NOT_TESTED, 0, blank, blank, blank, blank, blank)
    if baseline is None:
        return untested
    here, there = task.scored(group), task.scored(baseline)
    smaller, larger = sorted([len(here.items), len(there.items)])
    if (shared := len(shared_items(here, there))) >= MIN_SHARED:
        test, n, items = PAIRED, shared, shared
        difference, p, cohens_d, item_variance = permutation_test(here, there, metric, range(columns), resamples)
        variance: FloatArray = item_variance / n
    elif smaller >= MIN_SHARED:
        test, n, items, cohens_d = UNPAIRED, smaller, larger, blank
        difference, p, variance = unpaired_test(*(score_moments(side, metric, columns) for side in (here, there)))
        item_variance = 2 * variance / (1 / smaller + 1 / larger)
    else:
        return untested._replace(n=shared)
    difference[0], p[0] = validation.correct_test(group, baseline, difference[0], p[0], variance[0], items)
    return Comparison(group, baseline, test, n, difference, p, blank, cohens_d, items_needed(item_variance, detect))
