"""The sections of a study file that each ask for one design."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictInt, model_validator

MOST_RUNS = 1000

Count = Annotated[StrictInt, Field(ge=1, le=MOST_RUNS)]
Policy = Literal["label-random", "cross-random", "label-similar", "cross-similar"]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def listed_once(field: str, values: list[Any]) -> None:
    if repeated := [value for value in values if values.count(value) > 1]:
        raise ValueError(f"{field}: {repeated[0]} is listed twice")


class Worth(Section):
    """`calls` is the volume to cost. `price`, in US dollars a million prompt tokens, overrides the models' own."""

    calls: StrictInt = Field(1_000_000, ge=1)
    price: float | None = Field(None, ge=0)


class Reasoning(Section):
    """`model` answers `drafts` of the pool's items with `query`, and those that it gets right are demonstrations."""

    model: str
    query: str
    instruction: str | None = None
    drafts: StrictInt = Field(ge=1)
    max_tokens: StrictInt = Field(256, ge=1)


class ManyShot(Section):
    per_class: list[Annotated[StrictInt, Field(ge=1)]] = Field(min_length=1)
    policies: list[Policy] = Field(["label-random"], min_length=1)
    seeds: Count = 3
    orderings: Count = 1
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    reasoning: Reasoning | None = None

    @model_validator(mode="after")
    def _check_repeats(self) -> Self:
        listed_once("per_class", self.per_class)
        listed_once("policies", self.policies)
        return self

    @property
    def uses_similarity(self) -> bool:
        return any(policy.endswith("similar") for policy in self.policies)


class Audit(Section):
    """An example is pruned where its benefit is shown to lie below `margin`. More than `cap` of them are warned of."""

    candidates: Path | None = None
    pairs: bool = False
    margin: float = Field(0.02, gt=0, lt=1)
    cap: StrictInt = Field(8, ge=1)


class Controls(Section):
    """How many shuffled orders and draws of random labels to try, and the text files to look for items in."""

    orders: StrictInt = Field(0, ge=0, le=MOST_RUNS)
    random_labels: StrictInt = Field(0, ge=0, le=MOST_RUNS)
    overlap: list[Path] = Field(default_factory=list)

    @model_validator(mode="after")
    def _check_any(self) -> Self:
        if not (self.orders or self.random_labels or self.overlap):
            raise ValueError("set orders, random_labels or overlap")
        return self
