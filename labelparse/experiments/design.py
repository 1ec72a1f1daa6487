"""What a design adds to a study: a section of the study file, prompt conditions, and entries in the manifest."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, StrictInt

from labelparse.experiments.design_table import DesignTable
from labelparse.experiments.sampling import Item, PromptExample
from labelparse.replies.record import Record

MOST_RUNS = 1000

RunCount = Annotated[StrictInt, Field(ge=1, le=MOST_RUNS)]
Demonstrations = tuple[Item, ...]


class Section(BaseModel):
    """A table of the study file."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class PerItem(NamedTuple):
    """Demonstrations that are chosen for each item. `recipe` is everything that decides them."""

    choose: Callable[[Item], Demonstrations]
    recipe: Sequence[object]


class Condition(NamedTuple):
    """One way of prompting for every item. The plain prompt's has no name.

    Its `runs` differ in the draw, the order or the labels of the demonstrations, and are stored as repeats. Where
    the demonstrations are random, each `per_draw` runs in a row share a draw. `templates` and `max_tokens` replace
    the study's.
    """

    name: str
    shots: int
    runs: Sequence[Demonstrations | PerItem]
    per_draw: int | None = None
    templates: Mapping[str, str] = {}
    max_tokens: int | None = None

    @property
    def demonstrations(self) -> Demonstrations:
        """Those of the first run, unless they differ from item to item."""
        return () if isinstance(self.runs[0], PerItem) else self.runs[0]


class Setup(NamedTuple):
    """What a design is given of its study."""

    labels: list[str]
    options: dict[str, str] | None
    models: list[str]
    seed: int
    data_folder: Path
    data: list[Item]
    """Every row of the data."""
    sample: list[Item]
    pool_table: list[Item]
    """Every row of the table that demonstrations come from."""
    pool: list[Item]
    """Its distinct texts outside the sample, in the order that demonstrations are taken."""
    examples: list[PromptExample]
    candidates: list[PromptExample]
    few_shot: list[Condition]
    """The plain prompt at each shot count above 0."""
    stored: Mapping[str, Any]
    """The designs' entries in the manifest of an earlier run."""


class Drafting(NamedTuple):
    """Replies that `model` writes before all others. `keep` judges each once, and `use` is given them all."""

    model: str
    condition: Condition
    items: list[Item]
    keep: Callable[[Record], bool]
    use: Callable[[Iterable[Record]], None]


class Design(ABC):
    """One design of one study. A subclass sets those of these attributes that it needs."""

    section: ClassVar[str]
    """Its key in the study file."""
    settings_type: ClassVar[type[Section]]
    tables: ClassVar[Sequence[type[DesignTable]]]
    needs_zero_shot: ClassVar[bool] = False
    has_long_prompts: ClassVar[bool] = False

    conditions: Sequence[Condition] = ()
    cases: Sequence[tuple[Condition, Item]] = ()
    """Requests about items outside the sample, which are in no score."""
    fixed_settings: Mapping[str, Any] = {}
    """Those that may not change once a folder has replies."""
    inputs: Sequence[Path] = ()
    drafting: Drafting | None = None

    @abstractmethod
    def __init__(self, settings: Any, setup: Setup) -> None:
        """Raises ValueError if the study cannot have this design."""

    @abstractmethod
    def manifest_entries(self, asked: frozenset[str]) -> dict[str, Any]:
        """What the manifest stores for the design's tables. `asked` has the ids of all the folder's items."""

    @staticmethod
    def candidates_file(settings: Any) -> Path | None:
        """A file of further examples. It is read first, so that their texts stay out of the sample."""
        return None


def fixed_condition(name: str, demonstrations: Sequence[Item]) -> Condition:
    return Condition(name, len(demonstrations), [tuple(demonstrations)])


def check_distinct(field: str, values: list[Any]) -> None:
    if repeated := [value for value in values if values.count(value) > 1]:
        raise ValueError(f"{field}: {repeated[0]} is listed twice")


def digest(value: object) -> str:
    """A short hash. Manifests store it, so it must be the same in every release."""
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
