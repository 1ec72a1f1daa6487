"""What a study folder stores of its designs: which conditions belong to each, and what to judge them by."""

from typing import Literal

from pydantic import Field

from labelparse.replies.stored import Stored

SHUFFLED, RANDOM_LABELS = "shuffled order", "random labels"
"""The conditions of the two controls."""
JOIN = " + "
"""Stands between the ids of examples that are left out together."""


class Worth(Stored):
    """The plain prompt at each of `shots`, against none. `price` is in US dollars a million prompt tokens."""

    shots: list[int]
    calls: int
    price: float | None = None


class Curve(Stored):
    """One selection policy at each of `shots`. `baseline` is the condition that has its zero-shot prompt."""

    condition: str
    baseline: str
    shots: list[int]


class Provenance(Stored):
    """Why an example is there. Its motivating `case` is asked as `item`. It was first validated on `model`."""

    id: str
    case: str = ""
    item: str | None = None
    model: str = ""
    added: str = ""


class Trial(Stored):
    """The audited prompt with some examples left out or, for a candidate, with one added.

    It is compared with the whole prompt, or with that of the trial that it comes `after`.
    """

    kind: Literal["example", "pair", "candidate", "pruned"]
    examples: list[str]
    condition: str
    shots: int
    after: "Trial | None" = None

    @property
    def name(self) -> str:
        return JOIN.join(self.examples)


class Audit(Stored):
    examples: list[Provenance]
    candidates: list[Provenance]
    trials: list[Trial]
    margin: float
    cap: int


class Controls(Stored):
    """The control `conditions` at each of `shots`, against the plain prompt."""

    conditions: list[str]
    shots: list[int]


class Overlap(Stored):
    """The items that share a run of words with one of the files."""

    files: list[str]
    items: list[str]


class Designs(Stored):
    models: list[str] = Field(default_factory=list)
    worth: Worth | None = None
    many_shot: list[Curve] = Field(default_factory=list)
    audit: Audit | None = None
    controls: Controls | None = None
    overlap: Overlap | None = None
