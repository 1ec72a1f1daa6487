"""The example audit: each example's benefit on each model, and what to do about it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from labelparse.analysis.cells import Cell, Task
from labelparse.analysis.designs.experiment import Experiment, Place
from labelparse.analysis.effects import Effect, effect_rows
from labelparse.analysis.figures import Row
from labelparse.analysis.paired import UNDETERMINED

if TYPE_CHECKING:
    from labelparse.replies.designs import Provenance, Trial

KEEP, PRUNE = "keep", "prune"
MODEL, PARSER_ALONE, PARSER_AT_LEAST = "the model", "only the parser", "the parser at least"
NEEDED, NOT_NEEDED, FAILS, NOT_ASKED = "needs it", "passes without it", "fails either way", "not asked"


def rows(experiment: Experiment) -> Iterator[Row]:
    """`difference` is the benefit: the score with the examples of a trial, less the score without them.

    All trials on all models are one family, since any harm among them fails a build. Pruned sets are chosen from
    those results, and are a family of their own.
    """
    if not (audit := experiment.designs.audit):
        return
    contrasts = [_contrast(trial, len(audit.examples)) for trial in audit.trials]
    effects = {model: experiment.effects(model, contrasts) for model in experiment.models}
    provenance = {each.id: each for each in (*audit.examples, *audit.candidates)}
    for trial, contrast in zip(audit.trials, contrasts, strict=True):
        family = len(effects) * sum((each.kind == "pruned") == (trial.kind == "pruned") for each in audit.trials)
        source = provenance[trial.examples[0]] if trial.kind in ("example", "candidate") else None
        found = [
            row
            for each in effects.values()
            if contrast in each
            for row in _trial_rows(experiment.task, trial, source, each[contrast], family, audit.margin)
        ]
        flips = _flips(found)
        yield from (row | {"flips": flips[row["parser"]]} for row in found)


def _contrast(trial: "Trial", examples: int) -> tuple[Place, Place]:
    changed, whole = (trial.condition, trial.shots), ("", examples)
    return (changed, whole) if trial.kind == "candidate" else (whole, changed)


def _verdict(margin: float, low: float, high: float) -> str:
    """A benefit that is shown is kept, however small."""
    return KEEP if low > 0 else PRUNE if high < margin else UNDETERMINED


def _trial_rows(
    task: Task, trial: "Trial", source: "Provenance | None", effect: Effect, family: int, margin: float
) -> Iterator[Row]:
    found = list(effect_rows(task, effect, family, partial(_verdict, margin)))
    about = {"kind": trial.kind, "example": trial.name, "margin": margin, "helps": _helps(found)}
    about |= {"case": source and source.item, "validated_on": source and source.model, "added": source and source.added}
    for row in found:
        row["harm"] = row["difference_high"] < 0
    about["survives"] = len({(row["verdict"], row["harm"]) for row in found}) == 1
    for column, row in enumerate(found):
        case = _case(task, effect, source.item, column) if source and source.item else None
        place = {"condition": trial.condition, "shots": trial.shots}
        yield row | place | about | {"case_result": case}


def _helps(rows: list[Row]) -> str:
    """A benefit that some parser shows and the reference rules out lies in the form of the replies alone."""
    reference, *parsers = (row["verdict"] for row in rows)
    if reference == KEEP:
        return MODEL
    return "" if KEEP not in parsers else PARSER_ALONE if reference == PRUNE else PARSER_AT_LEAST


def _case(task: Task, effect: Effect, item: str, column: int) -> str:
    with_it, without = (_passes(cell, task.items.get(item), column) for cell in (effect.cell, effect.baseline))
    if with_it is None or without is None:
        return NOT_ASKED
    return NOT_NEEDED if without else NEEDED if with_it else FAILS


def _passes(cell: Cell, item: int | None, column: int) -> bool | None:
    """Whether most of an item's replies are right."""
    sample = cell.sample
    right = sample.right[sample.outcome[sample.item == item], column]
    return bool(right.mean() > 0.5) if len(right) else None


def _flips(rows: list[Row]) -> dict[str, str]:
    """By parser, whether the benefit has both signs among the models: `shown` if both are shown, and `in sign` if one is."""
    by_parser = defaultdict(list)
    for row in rows:
        by_parser[row["parser"]].append(row)
    found = {}
    for parser, own in by_parser.items():
        shown = any(row["verdict"] == KEEP for row in own) + any(row["harm"] for row in own)
        signs = any(row["difference"] > 1e-9 for row in own) and any(row["difference"] < -1e-9 for row in own)
        found[parser] = ("", "in sign", "shown")[shown] if signs else ""
    return found
