"""The charts that a design can ask for. The report draws them."""

from typing import NamedTuple

from labelparse.analysis.group_scores import ResultRow


class ForestLine(NamedTuple):
    """`rows` has a row for each parser, whose `field` is marked with its interval."""

    name: str
    model: str
    rows: list[ResultRow]
    field: str


class Forest(NamedTuple):
    """A forest plot, with a vertical line at each of `rules`."""

    title: str
    lines: list[ForestLine]
    rules: list[float]


class ShotCurves(NamedTuple):
    """A plot of score against shots, for each model and condition. A point has a row for each parser."""

    points: list[list[ResultRow]]
