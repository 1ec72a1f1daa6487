"""Each condition against the baseline, such as each shot count against zero-shot."""

from typing import NamedTuple

import numpy as np

from labelparse.analysis.groups import Group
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

    @property  # OLD NAME
    def cell(self) -> Group:  # OLD NAME
        return self.group  # OLD NAME

    def conclusion(self, column: int) -> str:
        return conclude(self.difference[column], self.p_holm[column])


def compare_with_baseline(
    validation: Validation, groups: list[Group], baseline: Group | None, detect: float
) -> list[Comparison]:
    """Test the other `groups` against `baseline`. They are one family for Holm's correction, parser by parser."""
    found = [_against(validation, group, baseline, detect) for group in groups if group is not baseline]
    tested = [place for place, each in enumerate(found) if each.test != NOT_TESTED]
    if tested:
        for place, corrected in zip(tested, holm(np.array([found[place].p for place in tested])), strict=True):
            found[place] = found[place]._replace(p_holm=corrected)
    return found


def _against(validation: Validation, group: Group, baseline: Group | None, detect: float) -> Comparison:
    task = validation.task
    columns, metric = len(task.columns), METRICS[task.primary_metric]
    blank = np.full(columns, np.nan)
    cohens_d: FloatArray = blank
    if baseline is None:
        return Comparison(group, baseline, NOT_TESTED, 0, blank, blank, blank, blank, blank)
    here, there = task.scored(group), task.scored(baseline)
    smaller, larger = sorted([len(here.items), len(there.items)])
    if (shared := len(shared_items(here, there))) >= MIN_SHARED:
        test, n, items = PAIRED, shared, shared
        difference, p, cohens_d, item_variance = permutation_test(here, there, metric, range(columns))
        variance: FloatArray = item_variance / n
    elif smaller >= MIN_SHARED:
        test, n, items = UNPAIRED, smaller, larger
        difference, p, variance = unpaired_test(
            score_moments(here, metric, columns), score_moments(there, metric, columns)
        )
        item_variance = 2 * variance / (1 / smaller + 1 / larger)
    else:
        return Comparison(group, baseline, NOT_TESTED, shared, blank, blank, blank, blank, blank)
    difference[0], p[0] = validation.correct_test(group, baseline, difference[0], p[0], variance[0], items)
    return Comparison(group, baseline, test, n, difference, p, blank, cohens_d, items_needed(item_variance, detect))
