"""The study file."""

import json
import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, create_model, field_validator, model_validator

from labelparse.experiments import all_designs
from labelparse.experiments.design import Design, RunCount, Section, check_distinct
from labelparse.llm.interface import ModelSpec
from labelparse.parsing.labels import LabelSet
from labelparse.replies.record import errors_from
from labelparse.replies.store import STUDY

_LOCAL_ONLY = {"revision", "dtype", "batch_size", "chat_template", "chat_template_kwargs"}
# `{{word}}` is the text `{word}`, but `\boxed{{label}}` is a label in braces.
_PLACEHOLDER = re.compile(r"\{(\{(?!(?:text|labels?)\})\w+\})\}|\{(\w+)\}")


def fill_template(template: str, values: dict[str, str]) -> str:
    """One pass over the template, so that braces in an item's text stay text."""
    return _PLACEHOLDER.sub(lambda match: match[1] or values[match[2]], template)


class PromptSettings(Section):
    """A prompt is the instruction, the demonstrations and the query, joined by the separator."""

    system: str | None = None
    instruction: str
    demonstration: str = "Text: {text}\nLabel: {label}"
    query: str = "Text: {text}\nLabel:"
    separator: str = "\n\n"

    @model_validator(mode="after")
    def _check_placeholders(self) -> Self:
        for part, needed in {"instruction": set(), "demonstration": {"text", "label"}, "query": {"text"}}.items():
            found = {name for _, name in _PLACEHOLDER.findall(getattr(self, part)) if name}
            if missing := needed - found:
                raise ValueError(f"the {part} needs {{{min(missing)}}}")
            if unknown := found - needed - {"labels"}:
                name = min(unknown)
                advice = "" if name in ("text", "label") else "; to keep it as text, double its braces"
                raise ValueError(f"the {part} cannot hold {{{name}}}{advice}")
        return self


class DataSettings(Section):
    """The table to sample, and the one that demonstrations come from (by default, its rows outside the sample).

    `examples` is a prompt's own demonstrations. `options` names the column, or the columns, of each row's options.
    """

    path: Path
    pool: Path | None = None
    examples: Path | None = None
    text: str = "text"
    label: str = "label"
    options: str | list[str] | None = None
    label_names: dict[str, str] = Field(default_factory=dict)


class DecodingSettings(Section):
    temperature: float = Field(default=0, ge=0)
    max_tokens: StrictInt = Field(default=20, ge=1)


class Study(Section):
    """The settings that every study has. `load_study` adds an optional section for each design."""

    format: Literal[1] = 1
    task: str = Field(min_length=1)
    labels: list[str] | dict[str, str]
    models: list[ModelSpec] = Field(min_length=1)
    shots: list[Annotated[StrictInt, Field(ge=0)]] = Field([0], min_length=1)
    sample: StrictInt | None = Field(None, ge=1)
    seed: StrictInt = 0
    repeats: RunCount = 1
    store_prompts: bool = False
    keep_truncated: bool = False
    data: DataSettings
    prompt: PromptSettings
    decoding: DecodingSettings = DecodingSettings()

    @field_validator("models", mode="before")
    @classmethod
    def _names_as_tables(cls, models: Any) -> Any:
        return [{"name": m} if isinstance(m, str) else m for m in models] if isinstance(models, list) else models

    @field_validator("labels", mode="before")
    @classmethod
    def _check_labels(cls, labels: Any) -> Any:
        if not isinstance(labels, list | dict):
            raise ValueError("give a list of names, or a table of keys and texts")
        if not all(isinstance(each, str) for each in (labels.values() if isinstance(labels, dict) else labels)):
            raise ValueError("write each one in quotes")
        LabelSet(labels)
        return labels

    @model_validator(mode="after")
    def _check_models(self) -> Self:
        check_distinct("models", [model.name for model in self.models])
        for model in self.models:
            given = model.model_fields_set - {"name"}
            if unused := given - _LOCAL_ONLY if model.is_local else given & _LOCAL_ONLY:
                kind = "local" if model.is_local else "hosted"
                raise ValueError(f"models: {model.name} is a {kind} model, which has no {min(unused)}")
            try:
                json.dumps([model.params, model.chat_template_kwargs])
            except TypeError:  # TOML reads a bare 2024-02-01 as a date.
                raise ValueError(f"models: write the dates in the settings of {model.name} in quotes") from None
        return self

    @model_validator(mode="after")
    def _check_data(self) -> Self:
        check_distinct("shots", self.shots)
        if self.data.examples and "shots" in self.model_fields_set:
            raise ValueError("give shots or data.examples, not both")
        if unknown := set(self.data.label_names.values()) - set(self.labels):
            raise ValueError(f"data.label_names: {min(unknown)!r} is not one of the labels")
        if self.data.options and self.options:
            raise ValueError('with data.options, labels are the keys alone, as in ["A", "B", "C", "D"]')
        if isinstance(self.data.options, list) and len(self.data.options) != len(self.labels):
            raise ValueError(f"data.options has {len(self.data.options)} columns for {len(self.labels)} labels")
        return self

    @property
    def options(self) -> dict[str, str] | None:
        return self.labels if isinstance(self.labels, dict) else None

    @property
    def designs(self) -> dict[type[Design], Section]:
        """The designs that the study has, each with its settings."""
        return {design: settings for design in all_designs() if (settings := getattr(self, design.section))}


def load_study(path: Path) -> Study:
    """Read and validate a study file."""
    if not path.is_file():
        hint = f"; try {path / STUDY}" if (path / STUDY).is_file() else ""
        raise ValueError(f"there is no study file {path}{hint}")
    try:
        fields = tomllib.loads(path.read_text("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None
    with errors_from(path):
        return _with_sections(*all_designs()).model_validate(fields)


@cache
def _with_sections(*designs: type[Design]) -> type[Study]:
    sections: dict[str, Any] = {design.section: (design.settings_type | None, None) for design in designs}
    return create_model("Study", __base__=Study, **sections)
