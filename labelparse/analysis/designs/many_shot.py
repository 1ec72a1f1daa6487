"""Many-shot curves: each point against zero-shot, policy against policy, and where each curve flattens."""

from collections.abc import Iterator
from itertools import combinations
from math import isnan, nan

from labelparse.analysis.designs.experiment import Experiment
from labelparse.analysis.effects import key_row
from labelparse.analysis.figures import Row
from labelparse.analysis.paired import UNDETERMINED


def points(experiment: Experiment) -> Iterator[Row]:
    curves = experiment.designs.many_shot
    return experiment.rows([((each.condition, k), (each.baseline, 0)) for each in curves for k in each.shots])


def policies(experiment: Experiment) -> Iterator[Row]:
    """Each curve against the first, at the same number of demonstrations."""
    curves = experiment.designs.many_shot
    return experiment.rows([((each.condition, k), (curves[0].condition, k)) for each in curves[1:] for k in each.shots])


def plateaus(experiment: Experiment) -> Iterator[Row]:
    """A curve is flat from the fewest shots that no more are shown to beat. Its pairs of points are one family."""
    task = experiment.task
    for model in experiment.models:
        for curve in experiment.designs.many_shot:
            places = [(curve.baseline, 0), *((curve.condition, shots) for shots in curve.shots)]
            effects = experiment.effects(model, [(more, fewer) for fewer, more in combinations(places, 2)])
            if not effects:
                continue
            gains = {
                (more[1], fewer[1]): e.interval(len(task.columns), len(effects)) for (more, fewer), e in effects.items()
            }
            found = [
                _plateau({pair: (low[column], high[column]) for pair, (_, low, high, _) in gains.items()})
                for column in range(len(task.columns))
            ]
            key = key_row(next(iter(effects.values())).cell) | {"shots": None}
            survives = len({each["verdict"] for each in found}) == 1
            for parser, each in zip(task.columns, found, strict=True):
                yield key | {"parser": parser, "metric": task.lead, **each, "survives": survives}


def _plateau(gains: dict[tuple[int, int], tuple[float, float]]) -> Row:
    """`gains` holds an interval for each larger shot count over each smaller."""
    if any(isnan(low) for low, _ in gains.values()):
        return {"flat_from": None, "further_gain": nan, "verdict": UNDETERMINED}
    counts = sorted({shots for pair in gains for shots in pair})
    for shots in counts[:-1]:
        later = [interval for (_, fewer), interval in gains.items() if fewer == shots]
        if all(low <= 0 for low, _ in later):
            most = float(max(high for _, high in later))
            return {"flat_from": shots, "further_gain": most, "verdict": f"no gain shown past {shots:,} shots"}
    return {"flat_from": None, "further_gain": nan, "verdict": f"still rising at {counts[-1]:,} shots"}
