"""What the examples are worth: the gain over the same prompt without them, and what they cost."""

from collections.abc import Iterator
from math import nan

from labelparse.analysis.designs.experiment import Experiment
from labelparse.analysis.figures import Row


def rows(experiment: Experiment) -> Iterator[Row]:
    if not (design := experiment.designs.worth):
        return
    for row in experiment.rows([(("", shots), ("", 0)) for shots in design.shots]):
        with_them, without = (experiment.prompt_tokens.get((row["model"], "", k), nan) for k in (row["shots"], 0))
        price = experiment.prices.get(row["model"], nan) if design.price is None else design.price
        extra = with_them - without
        yield row | {"extra_tokens": extra, "calls": design.calls, "cost": extra * design.calls * price / 1e6}
