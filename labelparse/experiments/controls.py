"""The design `[controls]`: the demonstrations in other orders and with random labels, and items that have leaked."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import Field, StrictInt

from labelparse.experiments.chart_types import Forest
from labelparse.experiments.design import MOST_RUNS, Condition, Design, Section, Setup
from labelparse.experiments.design_table import DesignTable, DesignView, parser_dependence
from labelparse.experiments.effects import Contrast
from labelparse.experiments.overlap import OverlapEntry, OverlapTable, overlapping
from labelparse.experiments.sampling import Item, draw, seeded_order
from labelparse.replies.record import Stored

SHUFFLED, RANDOM_LABELS = "shuffled order", "random labels"


class ControlSettings(Section):
    """How many shuffled orders and draws of random labels to try, and the text files to look for items in."""

    orders: StrictInt = Field(0, ge=0, le=MOST_RUNS)
    random_labels: StrictInt = Field(0, ge=0, le=MOST_RUNS)
    overlap: list[Path] = Field(default_factory=list)


class ControlsEntry(Stored):
    conditions: list[str]
    shots: list[int]


class ControlsTable(DesignTable):
    name = entry_key = "controls"
    entry_type = ControlsEntry

    def contrasts(self) -> list[Contrast]:
        every = ((name, shots) for shots in self.entry.shots for name in self.entry.conditions)
        return [((name, shots), ("", shots)) for name, shots in every if (name, shots) != (SHUFFLED, 1)]

    def findings(self) -> Iterator[str]:
        for result in self.results:
            row = result[0]
            moves = f"the control ({self.row_name(row)}) moves {self.change(row)}"
            yield f"On {self.model_name(row)}, {moves}. {parser_dependence(result)}"

    def views(self) -> Iterator[DesignView]:
        yield self.difference_view("Controls", "Each control against the plain prompt.")

    def chart(self) -> Forest:
        return self.difference_forest(f"{self.metric.capitalize()} against the plain prompt")


class Controls(Design):
    section = "controls"
    settings_type = ControlSettings
    tables = ControlsTable, OverlapTable

    def __init__(self, settings: ControlSettings, setup: Setup) -> None:
        self._settings = settings
        self._setup = setup
        self._overlap = cache(self._find_overlap)  # The files may be large, and `prune` collects many times.
        self.conditions = [control for plain in setup.few_shot for control in self._controls(plain)]
        self.inputs = [setup.data_folder / path for path in settings.overlap]
        if (settings.orders or settings.random_labels) and not setup.few_shot:
            raise ValueError("controls needs examples: set shots, or data.examples")
        if not (settings.orders or settings.random_labels or settings.overlap):
            raise ValueError("controls: set orders, random_labels or overlap")
        for path in self.inputs:
            if not path.is_file():
                raise ValueError(f"controls.overlap: there is no file {path}")

    def _controls(self, plain: Condition) -> Iterator[Condition]:
        settings, seed, shown = self._settings, self._setup.seed, plain.demonstrations
        if settings.orders and plain.shots > 1:
            orders = [tuple(seeded_order(shown, draw(seed, "order", run))) for run in range(settings.orders)]
            yield Condition(SHUFFLED, plain.shots, orders, per_draw=1)
        if settings.random_labels:
            seeds = [draw(seed, "label", run) for run in range(settings.random_labels)]
            relabelled = [tuple(self._relabelled(item, each) for item in shown) for each in seeds]
            yield Condition(RANDOM_LABELS, plain.shots, relabelled, per_draw=1)

    def _relabelled(self, item: Item, seed: int) -> Item:
        """Every label is as likely, the right one included, so that the label says nothing of the text."""
        labels = [key for key, _ in item.options] or self._setup.labels
        return item._replace(label=labels[draw(seed, item.id) % len(labels)])

    def manifest_entries(self, asked: frozenset[str]) -> dict[str, Any]:
        entries = {}
        if names := list(dict.fromkeys(condition.name for condition in self.conditions)):
            shots = [plain.shots for plain in self._setup.few_shot]
            entries["controls"] = ControlsEntry(conditions=names, shots=shots).model_dump()
        if self.inputs:
            entries["overlap"] = self._overlap(asked).model_dump()
        return entries

    def _find_overlap(self, asked: frozenset[str]) -> OverlapEntry:
        items = [item for item in self._setup.data if item.id in asked]
        return OverlapEntry(files=[path.name for path in self.inputs], items=overlapping(items, self.inputs))


DESIGN = Controls
