"""Old import path, to be deleted."""

from labelparse.analysis.stats.significance import (
    BETTER,
    MIN_SHARED,
    NO_DIFFERENCE,
    NOT_TESTED,
    PAIRED,
    UNDETERMINED,
    UNPAIRED,
    WORSE,
    PairedTest,
    conclude,
    holm,
    permutation_test,
    scores_on,
)

conclusion = conclude
__all__ = [
    "BETTER",
    "MIN_SHARED",
    "NOT_TESTED",
    "NO_DIFFERENCE",
    "PAIRED",
    "UNDETERMINED",
    "UNPAIRED",
    "WORSE",
    "PairedTest",
    "conclusion",
    "holm",
    "permutation_test",
    "scores_on",
]
