"""What a study folder stores: its manifest, a record per request, and reference readings.

Every later release must open these files. Fields may be added with a default; any other change raises `FORMAT`.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, ValidationError

FORMAT = 1
_MESSAGES = {"extra_forbidden": "there is no such setting", "model_type": "Input should be a table"}


class Stored(BaseModel):
    """Fields that a later release wrote are kept as they are."""

    model_config = ConfigDict(extra="allow")


class Key(NamedTuple):
    """What identifies a request within a study."""

    model: str
    condition: str
    shots: int
    repeat: int
    item: str


class Record(Stored):
    """One request and its untouched reply. A request that failed has an `error` and no reply."""

    model: str
    revision: str | None = None
    condition: str = ""
    shots: int
    repeat: int = 0
    item: str
    gold: str
    options: dict[str, str] | None = None
    output: str | None = None
    reasoning: str | None = None
    finish_reason: str | None = None
    native_finish_reason: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None
    error: str | None = None
    prompt: str | None = None
    copied: bool | None = None
    """The reply is that of an identical request under another condition, and cost nothing here."""
    case: bool | None = None
    """It answers an example's motivating case, which is no part of the sample."""
    kept: bool | None = None
    """Of a draft with reasoning: whether it may be a demonstration. Stored, so that no later parser changes prompts."""

    @property
    def key(self) -> Key:
        return Key(self.model, self.condition, self.shots, self.repeat, self.item)

    def line(self) -> str:
        """The record as a line of JSON. A null `output` is written out, since the provider sent it."""
        fields = self.model_dump(exclude_defaults=True)
        if self.error is None:
            fields["output"] = self.output
        return json.dumps(fields, separators=(",", ":")) + "\n"


class StoredCondition(Stored):
    """One prompt condition: its first run's demonstrations by id, and the labels that no run shows.

    `runs` holds a digest of each repeat's demonstrations. Those that are chosen for each item are not listed.
    Where they are drawn at random, each `per_draw` repeats in a row share a draw.
    """

    condition: str = ""
    shots: int
    demonstrations: list[str]
    unseen: list[str]
    runs: list[str] = Field(default_factory=list)
    per_draw: int | None = None


class Manifest(Stored):
    """What a folder's replies were collected under. `settings` and each model's entry may not change on resume."""

    format: int
    task: str
    labels: list[str]
    options: dict[str, str] | None = None
    settings: dict[str, Any]
    conditions: list[StoredCondition]
    models: dict[str, dict[str, Any]] = Field(default_factory=dict)
    prices: dict[str, float] = Field(default_factory=dict)
    """By model, in US dollars a million prompt tokens."""
    designs: dict[str, Any] | None = None
    """In a prompt study, the `models` that the study file names, and the entries that its designs define."""

    @property
    def design_entries(self) -> dict[str, Any]:
        return {key: entry for key, entry in (self.designs or {}).items() if entry and key != "models"}


class ReferenceReading(Stored):
    """What one distinct reply says under one label set. A `reading` of None is no label, and `why` gives its kind."""

    output: str
    labels: list[str]
    options: dict[str, str] | None = None
    reading: str | None
    why: str | None = None
    read_by: str | None = None
    agreed: bool | None = None


@contextmanager
def errors_from(source: object) -> Iterator[None]:
    """Put `source` before a ValueError's message. A field's value is left out, since it may be long or secret."""
    try:
        yield
    except ValidationError as error:
        faults = []
        for each in error.errors():
            message = _MESSAGES.get(each["type"], each["msg"].removeprefix("Value error, "))
            if each["type"] == "int_type" and isinstance(each["input"], str):
                message += ", without quotes"
            faults.append(f"{'.'.join(map(str, each['loc']))}: {message}" if each["loc"] else message)
        raise ValueError(f"{source}: {'; '.join(faults)}") from None
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
