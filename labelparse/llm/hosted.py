"""Any provider or OpenAI-compatible server, through litellm."""

import asyncio
import os
import re
import warnings
from collections.abc import Generator, Mapping, Sequence
from contextvars import ContextVar
from copy import deepcopy
from functools import cache, cached_property, partial
from typing import Any

from labelparse._util.extras import needs_extra
from labelparse.llm.credentials import from_environment, split_headers
from labelparse.llm.dispatch import Retry, dispatch
from labelparse.llm.failures import classify_error, refuses_temperature
from labelparse.llm.interface import PRICES, Completion, ModelError, ModelSpec, Request, check_fit
from labelparse.llm.raw_reply import json_strings, read_completion

# Left alone, litellm downloads its price list and other tables, and loads whatever .env file lies above it.
_ENVIRONMENT = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
# Arguments of litellm that `params` may not set, and what to use instead.
_RESERVED = {
    "model": "name",
    "api_base": "api_base",
    "base_url": "api_base",
    "timeout": "timeout",
    "num_retries": "attempts",
    "max_retries": "attempts",
    "messages": None,
    "stream": None,
    "n": None,
}
# What a chat format adds to the text of each message, and once to start the reply.
_FRAME_TOKENS = 4
# No token reaches past a line break that is followed by text.
_LINE_END = re.compile(r"\n(?=\S)")
# Receives the HTTP body of the response to the current task's request.
_seen: ContextVar[dict[str, Any]] = ContextVar("seen")


@cache
def _litellm() -> Any:
    """litellm takes seconds to import, so a run that is served from a cache does without it."""
    for name, value in _ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    with needs_extra("llm"):
        import litellm
    litellm.suppress_debug_info = True  # Or it prints advice to standard output with every error.
    litellm.disable_hf_tokenizer_download = True
    # A run that stops cancels its requests, some of them before litellm has begun them.
    warnings.filterwarnings("ignore", r"coroutine '\w+\.(acompletion|async_completion)\w*' was never awaited")
    return litellm


class HostedModel:
    """A model as litellm names it, such as `openai/gpt-4o-mini`. Only `complete` uses the network."""

    def __init__(self, spec: ModelSpec) -> None:
        for name in sorted(spec.params.keys() & _RESERVED.keys()):
            instead = f": use the model's {_RESERVED[name]}" if _RESERVED[name] else ""
            raise ValueError(f"{spec.name}: params cannot set {name}{instead}")
        self.spec = spec
        self._slots = asyncio.Semaphore(spec.concurrency)  # The bound holds across callers on several threads.
        self._takes_temperature = True

    def identity(self) -> dict[str, Any]:
        """A provider gives its model's revision only with each reply."""
        return {}

    @property
    def may_reason(self) -> bool | None:
        """By litellm's list, where a self-hosted open model may be listed under another provider."""
        params = self.spec.params
        switches = params.get("extra_body", {}).get("chat_template_kwargs", {})
        if params.get("reasoning_effort") in ("none", "disable") or switches.get("enable_thinking") is False:
            return False
        name = self.spec.name.rpartition("/")[2].casefold()
        same_name = [each for key, each in _litellm().model_cost.items() if key.rpartition("/")[2].casefold() == name]
        entries = [own] if (own := self._listing()) else same_name
        return any(entry.get("supports_reasoning") for entry in entries) if entries else None

    @cached_property
    def context(self) -> int | None:
        """A server of the user's own may hold less than the listed model of the same name."""
        return self.spec.context or (None if self.spec.api_base else self._listing().get("max_input_tokens"))

    def count_tokens(self, requests: Sequence[Request]) -> list[int]:
        """Estimates, by the one tokenizer that litellm ships. A provider's own would have to be downloaded."""
        self._provider()
        encode = _litellm().encoding.encode
        # Prompts repeat their demonstrations, so each distinct line is encoded once.
        count = cache(lambda line, end="\n": len(encode(line + end, disallowed_special=())))
        counts = []
        for request in requests:
            texts = (_LINE_END.split(message["content"]) for message in request.messages)
            tokens = (sum(map(count, lines)) + count(last, "") + _FRAME_TOKENS for *lines, last in texts)
            counts.append(sum(tokens) + _FRAME_TOKENS)
            # The listed limit is the prompt's alone.
            reply = self.spec.max_tokens(request.max_tokens) if self.spec.context else 0
            check_fit(self.spec.name, self.context, request, counts[-1] + reply)
        return counts

    def price(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        rates = [{**self._listing(), **self.spec.params}.get(name) for name in PRICES]
        if rates[0] is None or rates[1] is None:
            return None
        return float(prompt_tokens * rates[0] + completion_tokens * rates[1])

    def complete(self, requests: Sequence[Request]) -> Generator[dict[int, Completion], None, None]:
        spec = self.spec
        self._provider()
        try:
            key = spec.api_key_env and from_environment(spec.api_key_env, "api_key_env")
            headers = {name: from_environment(each, f"headers_env.{name}") for name, each in spec.headers_env.items()}
        except ValueError as error:
            raise ModelError(f"{spec.name}: {error}") from None
        # Given no key, litellm would send OPENAI_API_KEY to any server.
        key = key or ("no-key" if spec.api_base else None)
        yield from dispatch(partial(self._attempt, key, headers), requests, spec.concurrency, spec.attempts)

    @cached_property
    def _priced(self) -> bool:
        return self.spec.api_base is None or self.price(1, 1) is not None

    @cached_property
    def _recording_client(self) -> Any:
        """For the one route on which litellm passes the response's body to no logger."""
        from litellm.llms.custom_httpx.http_handler import AsyncHTTPHandler

        async def record(response: Any) -> None:
            _seen.get()["body"] = await response.aread()

        return AsyncHTTPHandler(event_hooks={"response": [record]})

    def _provider(self) -> str:
        # Not `get_llm_provider` for a name with a prefix: for some providers it starts a log-in.
        litellm, (prefix, slash, _) = _litellm(), self.spec.name.partition("/")
        if slash and prefix in litellm.provider_list:
            return prefix
        try:
            return str(litellm.get_llm_provider(self.spec.name)[1])
        except litellm.BadRequestError:
            raise ModelError(
                f"{self.spec.name} names no provider. Write provider/model as in openai/gpt-4o-mini, openai/<name> "
                "with api_base for your own server, or local/<name> for a model from the Hugging Face hub"
            ) from None

    def _listing(self) -> Mapping[str, Any]:
        """The model's entry in litellm's price list. Its `get_model_info` would ask some providers' servers."""
        prices, provider = _litellm().model_cost, self._provider()
        bare = self.spec.name.removeprefix(f"{provider}/")
        for entry in (prices.get(f"{provider}/{bare}"), prices.get(bare)):
            if entry and entry.get("litellm_provider", "").startswith(provider):
                return dict(entry)
        return {}

    def _arguments(self, request: Request, headers: dict[str, str]) -> dict[str, Any]:
        """Those of litellm's arguments that `params` may override."""
        spec = self.spec
        arguments: dict[str, Any] = {} if spec.limit_setting else {"max_tokens": request.max_tokens}
        if request.temperature is not None or self._takes_temperature:
            arguments["temperature"] = request.temperature or 0
        arguments |= deepcopy(spec.params)  # litellm edits what it is given.
        if headers:
            arguments["extra_headers"] = arguments.get("extra_headers", {}) | headers
        if not self._priced:
            # With no price, or one of 0, litellm searches its price list again and again. This cost is not kept.
            arguments |= dict.fromkeys(PRICES, 1e-9)
        if spec.name.startswith("ollama/"):
            arguments["client"] = self._recording_client
        return arguments

    async def _attempt(self, key: str | None, headers: dict[str, str], request: Request) -> Completion | Retry:
        spec, arguments = self.spec, self._arguments(request, headers)
        tries_zero = request.temperature is None and self._takes_temperature and "temperature" not in spec.params
        seen: dict[str, Any] = {}
        _seen.set(seen)
        try:
            # litellm's own time-out is per read, and a server that trickles bytes never trips it.
            async with self._slots, asyncio.timeout(spec.timeout):
                response = await _litellm().acompletion(
                    model=spec.name,
                    messages=request.messages,
                    api_base=spec.api_base,
                    api_key=key,
                    timeout=spec.timeout + 1,
                    max_retries=0,
                    logger_fn=lambda call: seen.update(body=call.get("original_response")),
                    **arguments,
                )
        except TimeoutError:
            return Retry(Completion(error=f"no answer within {spec.timeout:g} s"))
        except Exception as error:  # For a broken body, litellm raises whatever its parsing did.
            failure = error
        else:
            return read_completion(response, seen.get("body"), self._priced)
        # Outside the handler, so that no traceback carries the provider's unmasked words.
        if tries_zero and refuses_temperature(failure):
            self._takes_temperature = False
            return await self._attempt(key, headers, request)
        in_params = (text for _, text in json_strings(split_headers(spec.params)[1]))
        return classify_error(failure, spec, [key or "", *headers.values(), *in_params])
