"""Classifying a provider's errors: stop the run, try again, give up on the request, or record a blocked prompt."""

import email.utils
import re
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from labelparse.llm.credentials import redact
from labelparse.llm.dispatch import Retry
from labelparse.llm.interface import Completion, ModelError, ModelSpec

# Past this, waiting in silence would look like a hang.
LONGEST_RETRY_AFTER = 300

_NORMAL_ENDINGS = {
    *("stop", "stop_sequence", "end_turn", "eos", "eos_token", "complete", "completed"),
    *("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"),
    *("tool_calls", "tool_call", "tool_use", "function_call"),
}
_BLOCKED = {"content_filter", "content_policy_violation"}
_NO_KEY = re.compile(r"missing credentials|missing \w+ api key|api_key client option|api key not valid", re.IGNORECASE)
_NO_MODEL = re.compile(
    r"\bmodel\b.{0,120}?(?:not found|not exist|decommissioned|no longer|is not a valid)"
    r"|(?:unknown|invalid|unsupported|not a valid) model|model_not_found|server is pinned to",
    re.IGNORECASE,
)
_BAD_SETTING = re.compile(
    r"(?:unsupported|unknown|unrecognized) (?:parameter|value|request argument|fields)|unexpected fields"
    r"|deprecated for this model|(?:not|no longer) supported (?:for|with|on|by) this model"
    r"|extra inputs are not permitted|cannot both be specified|may only be set to",
    re.IGNORECASE,
)
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance is too low")
_USAGE_LIMIT = re.compile(r"reached your .{0,40}(?:usage|spend(?:ing)?) limit|billing.hard.limit", re.IGNORECASE)
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"')  # Gemini gives its wait in the body.
_LITELLM_PREFIX = re.compile(r"^(?:(?:litellm\.)?\w*(?:Error|Timeout): )+")


def classify_error(error: Exception, spec: ModelSpec, secrets: Iterable[str]) -> Completion | Retry:
    """The outcome of an attempt that raised `error`. Raises ModelError where every other request would fail too."""
    kinds = {kind.__name__ for kind in type(error).__mro__}
    status = getattr(error, "status_code", None)
    body = getattr(error, "body", None)
    body = body if isinstance(body, Mapping) else {}
    code = str(body.get("code") or "")
    # Servers built on FastAPI give their reason as "detail", which litellm leaves out of its message.
    text = f"{error} {body.get('detail') or ''} {code}"
    message = f"{type(error).__name__}: {_one_line(redact(text, secrets))}"

    if "ContentPolicyViolationError" in kinds or code in _BLOCKED:
        return Completion(finish_reason="content_filter", native_finish_reason=code or None)
    if cause := _fatal_cause(kinds, status, text, spec):
        raise ModelError(f"{spec.name}: {cause} ({message})")
    failure = Completion(error=message)
    if "ContextWindowExceededError" in kinds or status == 413:  # Shorter prompts may follow, so this is no outage.
        return failure
    if isinstance(status, int) and 400 <= status < 500 and status not in (408, 409, 425, 429):
        return Retry(failure, final=True)
    wait = _retry_after(error)
    if wait is not None and wait > LONGEST_RETRY_AFTER:
        raise ModelError(f"{spec.name}: the provider asks to wait {wait:,.0f} s. Run again then. ({message})")
    return Retry(failure, wait, throttled=status == 429)


def _fatal_cause(kinds: set[str], status: int | None, text: str, spec: ModelSpec) -> str | None:
    """Why no request to this model can succeed, if an error's class names, HTTP status or text show that."""
    if status == 401 or _NO_KEY.search(text):
        return f"the key is missing or was refused. {_key_advice(spec)}"
    if status == 404 or (status == 400 and _NO_MODEL.search(text)):
        return "the provider has no such model. Check its name and api_base."
    if status == 402 or _NO_CREDIT.search(text):
        return "the account is out of credit."
    if status == 400 and _USAGE_LIMIT.search(text):
        return "the account has reached its usage limit."
    if status == 403 and "flagged" not in text:  # OpenRouter answers 403 for one prompt that its moderation flagged.
        return "the key may not use this model."
    if "UnsupportedParamsError" in kinds or (status == 400 and _BAD_SETTING.search(text)):
        return "the model does not take a setting. Change it in the model's params."
    return "it needs a library that is not installed." if "ImportError" in kinds else None


def refuses_temperature(error: Exception) -> bool:
    return getattr(error, "status_code", None) in (400, 422) and "temperature" in str(error).lower()


def is_interrupted(finish_reason: str | None, native: str | None) -> bool:
    """Whether a reply ended for a reason that is not known to be the model's own, its token limit or a filter.

    litellm calls every reason that it does not know "stop", so the provider's `native` reason decides.
    """
    return finish_reason != "content_filter" and (native or finish_reason or "stop").lower() not in _NORMAL_ENDINGS


def _one_line(text: str) -> str:
    """Short, and safe to print."""
    text = _LITELLM_PREFIX.sub("", text).partition("Traceback (most recent call last)")[0]
    return "".join(char if char.isprintable() else "\ufffd" for char in " ".join(text.split())[:400])


def _key_advice(spec: ModelSpec) -> str:
    if spec.api_key_env:
        return f"Check {spec.api_key_env}."
    if spec.api_base:
        return "With api_base, a key is sent only if api_key_env names its variable."
    return "Set the provider's variable, such as OPENAI_API_KEY, or name another in api_key_env."


def _retry_after(error: Exception) -> float | None:
    """The wait in seconds. Retry-After holds a number or a date."""
    headers: Any = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", {}
    )
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(TypeError, ValueError):
            return max(0, float(headers.get(name)) * unit)
    with suppress(TypeError, ValueError):
        return max(0, email.utils.parsedate_to_datetime(headers.get("retry-after")).timestamp() - time.time())
    delay = _RETRY_DELAY.search(str(error))
    return float(delay[1]) if delay else None
