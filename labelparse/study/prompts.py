"""A study's prompt templates, and filling them in."""

import re
from typing import Self

from pydantic import model_validator

from labelparse.study.sections import Reasoning, Section

# `{{word}}` is the text `{word}`, but `\boxed{{label}}` is a label in braces.
_PLACEHOLDER = re.compile(r"\{(\{(?!(?:text|labels?)\})\w+\})\}|\{(\w+)\}")


def fill(template: str, values: dict[str, str]) -> str:
    """One pass over the template, so that braces in an item's text stay text."""
    return _PLACEHOLDER.sub(lambda match: match[1] or values[match[2]], template)


class Prompt(Section):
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

    def with_reasoning(self, reasoning: Reasoning) -> Self:
        """The prompt that asks for reasons. A demonstration is the query and, in place of its label, a whole reply."""
        parts = {"query": reasoning.query, "demonstration": reasoning.query + "\n{label}"}
        return self.model_validate(
            dict(self) | parts | reasoning.model_dump(include={"instruction"}, exclude_none=True)
        )
