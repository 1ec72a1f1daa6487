"""The interface that local and hosted models share."""

import string
from collections.abc import Generator, Sequence
from typing import Any, Literal, NamedTuple, Protocol, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from labelparse.llm.credentials import check_no_keys
from labelparse.parsing.verdict import regions

LOCAL = "local/"
PRICES = ("input_cost_per_token", "output_cost_per_token")
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)


class ModelError(OSError):
    """A model cannot be used, or did not answer."""


class ModelSpec(BaseModel):
    """A model, as `local/<hub name or folder>` or as litellm names it, and how to run it."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)

    name: str = Field(min_length=1)
    context: int | None = Field(None, ge=1)
    revision: str | None = None
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    batch_size: int | None = Field(None, ge=1)
    chat_template: bool = True
    chat_template_kwargs: dict[str, Any] = {}
    api_base: str | None = None
    api_key_env: str | None = None
    headers_env: dict[str, str] = {}
    pool_revisions: bool = False
    params: dict[str, Any] = {}
    concurrency: int = Field(8, ge=1, le=1024)
    timeout: float = Field(60, gt=0)
    attempts: int = Field(6, ge=1)

    @model_validator(mode="after")
    def _check_params(self) -> Self:
        if self.limit_setting and not str(self.params[self.limit_setting]).isdigit():
            raise ValueError(f"params.{self.limit_setting} must be a whole number")
        check_no_keys(self.api_base, self.api_key_env, self.params, self.headers_env)
        return self

    @property
    def is_local(self) -> bool:
        return self.name.startswith(LOCAL)

    def identity(self) -> dict[str, Any]:
        """The settings that decide the model's replies."""
        if self.is_local:
            return self.model_dump(include={"chat_template", "chat_template_kwargs"}, exclude_defaults=True)
        params = {name: value for name, value in self.params.items() if name not in PRICES}
        return {"api_base": self.api_base, "params": params}

    @property
    def limit_setting(self) -> str | None:
        """The one of `params` that overrides a request's `max_tokens`."""
        return next((name for name in ("max_completion_tokens", "max_tokens") if name in self.params), None)

    def max_tokens(self, requested: int) -> int:
        return int(self.params[self.limit_setting]) if self.limit_setting else requested


class Request(NamedTuple):
    """A prompt and its decoding. Requests with one `group` start alike, which a local model makes use of.

    A `temperature` of None is 0 where the model allows that, and otherwise the model's own.
    """

    prompt: str
    max_tokens: int
    temperature: float | None = 0
    seed: int = 0
    system: str | None = None
    group: str = ""

    @property
    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.prompt}]


class Completion(NamedTuple):
    """A raw reply, or the `error` of a request that kept failing. `cost` is in US dollars, where known."""

    output: str | None = None
    revision: str | None = None
    reasoning: str | None = None
    finish_reason: str | None = None
    native_finish_reason: str | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None
    error: str | None = None

    @property
    def ran_out_before_answering(self) -> bool:
        """Whether the token limit ended the reply while it held nothing but reasoning, shown or hidden."""
        return self.finish_reason == "length" and not without_reasoning(self.output or "")


def find_regions(text: str) -> regions.Regions:
    """A text's answer and reasoning block, as the parser finds them."""
    # Lowering only ASCII keeps every position, and the tags are ASCII.
    return regions.split(text, text.translate(_ASCII_LOWER))


def without_reasoning(reply: str) -> str:
    """The text outside a reasoning block, which may never be closed."""
    return find_regions(reply).answer.strip()


class Model(Protocol):
    @property
    def context(self) -> int | None:
        """The most tokens that the model holds, or None where that is not known."""

    @property
    def may_reason(self) -> bool | None:
        """Whether the model may reason before it answers, or None where that is not known."""

    def identity(self) -> dict[str, Any]:
        """What decides this model's replies besides the request and `ModelSpec.identity`."""

    def count_tokens(self, requests: Sequence[Request]) -> list[int]:
        """Each prompt's length, without running the model. Raises ValueError for one past a known context."""

    def price(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        """The cost of one call in US dollars, or None where it is not known."""

    def complete(self, requests: Sequence[Request]) -> Generator[dict[int, Completion], None, None]:
        """Completions by their request's index, as they become ready. Closing the generator stops the work."""


def check_fit(name: str, context: int | None, request: Request, needed: int) -> None:
    """Refuse a request that needs more tokens than a model holds."""
    if context and needed > context:
        raise ValueError(f"{name} holds {context:,} tokens, but a prompt ({request.group}) needs {needed:,}")
