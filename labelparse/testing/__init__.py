"""Property tests for any parser that is called as `function(reply, labels)` or `function(reply)`.

The Hypothesis strategies are in `labelparse.testing.strategies`, and need the `testing` extra.
"""

from labelparse.testing.generator.cases import Case, sample
from labelparse.testing.generator.data import KINDS, MULTIPLE_KINDS
from labelparse.testing.pass_rates import Results, Row
from labelparse.testing.properties import PROPERTIES, Failure, Violation
from labelparse.testing.runner import assert_parser, check

__all__ = [
    "KINDS",
    "MULTIPLE_KINDS",
    "PROPERTIES",
    "Case",
    "Failure",
    "Results",
    "Row",
    "Violation",
    "assert_parser",
    "check",
    "sample",
]
