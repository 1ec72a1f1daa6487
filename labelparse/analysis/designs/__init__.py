"""The tables of a prompt study. Each has a row for the reference and for every parser, in that order."""

from collections.abc import Callable, Iterable

from labelparse.analysis.designs import audit, controls, many_shot, overlap, worth
from labelparse.analysis.designs.experiment import Experiment
from labelparse.analysis.figures import Row

TABLES: dict[str, Callable[[Experiment], Iterable[Row]]] = {
    "worth": worth.rows,
    "many_shot": many_shot.points,
    "policies": many_shot.policies,
    "plateaus": many_shot.plateaus,
    "audit": audit.rows,
    "controls": controls.rows,
    "overlap": overlap.rows,
}
