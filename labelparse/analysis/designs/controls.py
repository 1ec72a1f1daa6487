"""Shuffled orders and random labels, each against the plain prompt."""

from collections.abc import Iterator

from labelparse.analysis.designs.experiment import Experiment
from labelparse.analysis.figures import Row


def rows(experiment: Experiment) -> Iterator[Row]:
    if design := experiment.designs.controls:
        yield from experiment.rows([((name, k), ("", k)) for k in design.shots for name in design.conditions])
