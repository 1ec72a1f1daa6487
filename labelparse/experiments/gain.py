"""The design `[worth]`: what the examples gain over the same prompt without them, and what they cost."""

from collections import defaultdict
from collections.abc import Iterator
from math import isnan, nan
from statistics import fmean
from typing import Any

from pydantic import Field, StrictInt

from labelparse._util.formatting import counted, decimal, dollars, signed, whole
from labelparse.analysis.group_scores import ResultRow
from labelparse.experiments.chart_types import Forest
from labelparse.experiments.design import Design, Section, Setup
from labelparse.experiments.design_table import (
    INTERVAL_CAPTION,
    RUNS_CAPTION,
    SPREAD_COLUMN,
    VERDICT_COLUMNS,
    DesignTable,
    DesignView,
    parser_dependence,
)
from labelparse.experiments.effects import Contrast
from labelparse.replies.record import Stored


class WorthSettings(Section):
    """`calls` is the volume to cost. `price`, in US dollars a million prompt tokens, overrides the models' own."""

    calls: StrictInt = Field(1_000_000, ge=1)
    price: float | None = Field(None, ge=0)


class WorthEntry(Stored):
    shots: list[int]
    calls: int
    price: float | None = None


class WorthTable(DesignTable):
    name = entry_key = "worth"
    entry_type = WorthEntry

    def contrasts(self) -> list[Contrast]:
        return [(("", shots), ("", 0)) for shots in self.entry.shots]

    def compute(self) -> Iterator[ResultRow]:
        lengths = defaultdict(list)
        for record in self.experiment.records():
            if record.prompt_tokens is not None and not (record.condition or record.case):
                lengths[record.model, record.shots].append(record.prompt_tokens)
        tokens = {key: fmean(each) for key, each in lengths.items()}
        for row in super().compute():
            model, calls = row["model"], self.entry.calls
            extra = tokens.get((model, row["shots"]), nan) - tokens.get((model, 0), nan)
            price = self.experiment.prices.get(model, nan) if self.entry.price is None else self.entry.price
            yield row | {"extra_tokens": extra, "calls": calls, "cost": extra * calls * price / 1e6}

    def findings(self) -> Iterator[str]:
        for result in self.results:
            row = result[0]
            moves = counted(row["shots"], "example moves", "examples move")
            sentence = f"On {self.model_name(row)}, {moves} {self.change(row)}. {parser_dependence(result)}"
            if not isnan(row["extra_tokens"]):
                cost = "" if isnan(row["cost"]) else f", or {dollars(row['cost'])} for {row['calls']:,} calls"
                sentence += f" That takes {whole(row['extra_tokens'])} tokens a call{cost}."
            yield sentence

    def views(self) -> Iterator[DesignView]:
        caption = f"The gain over the same prompt without examples. {INTERVAL_CAPTION} {RUNS_CAPTION}"
        scores = ("score", self.metric.capitalize(), decimal), ("difference", "Gain", signed)
        spreads = SPREAD_COLUMN, ("baseline_spread", "Spread without", decimal)
        yield self.view("What the examples are worth", caption, *scores, *spreads, *VERDICT_COLUMNS)
        caption = "Prompt tokens at the full price, before any discount for a cached prompt."
        costs = ("extra_tokens", "Extra tokens a call", whole), ("cost", f"For {self.entry.calls:,} calls", dollars)
        yield self.view("What the examples cost", caption, *costs)

    def chart(self) -> Forest:
        return self.difference_forest(f"Gain in {self.metric} over no examples")


class Worth(Design):
    section = "worth"
    settings_type = WorthSettings
    tables = (WorthTable,)
    needs_zero_shot = True

    def __init__(self, settings: WorthSettings, setup: Setup) -> None:
        if not setup.few_shot:
            raise ValueError("worth needs examples: set shots, or data.examples")
        self._entry = WorthEntry(shots=[each.shots for each in setup.few_shot], **dict(settings))

    def manifest_entries(self, asked: frozenset[str]) -> dict[str, Any]:
        return {"worth": self._entry.model_dump()}


DESIGN = Worth
