"""The results of batch APIs: OpenAI's, which vLLM also writes, Anthropic's, Gemini's and Bedrock's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from labelparse.parsing.responses import unpack_all
from labelparse.replies.logs.shared import LogError
from labelparse.replies.values import RawRow, as_integer

_GEMINI = {"key", "request", "response", "error", "status", "processed_time"}


def is_record(first: RawRow) -> bool:
    response, result = first.get("response", ""), first.get("result")
    if "custom_id" in first:
        is_openai = isinstance(response, dict) and {"body", "status_code"} & response.keys()
        is_anthropic = isinstance(result, dict) and {"type", "message"} & result.keys()
        return bool(is_openai or is_anthropic or (response is None and first.get("error")))
    if first.keys() <= _GEMINI and {"key", "request"} & first.keys():
        error = first.get("error") or first.get("status")
        return isinstance(response, dict) or isinstance(error, dict) or "processed_time" in first
    return "modelInput" in first and bool({"modelOutput", "error"} & first.keys())


def rows(path: Path, lines: Iterator[RawRow]) -> Iterator[RawRow]:
    """A row per reply or failed request. A failure names no model, so it takes that of its neighbours."""
    model = None
    waiting: list[RawRow] = []
    for line in lines:
        waiting += _rows(line)
        model = waiting[-1].get("model") or model
        if model or not waiting[-1].get("failed"):
            yield from (row | {"model": row.get("model") or model} for row in waiting)
            waiting.clear()
    yield from waiting


def _rows(line: RawRow) -> list[RawRow]:
    item = next((line[key] for key in ("custom_id", "key", "recordId") if key in line), None)
    body, error = _body_and_error(line)
    if not body:  # Only the kind of error is kept: its message may quote a key.
        return [{"item": item, "output": None, "failed": True, "error": _kind(error)}]
    answers = _answers(body)
    return [
        {"model": body.get("model") or body.get("modelVersion"), "item": item, "output": text, "finish_reason": reason}
        | ({"repeat": repeat} if len(answers) > 1 else {})
        for repeat, (text, reason) in enumerate(answers)
    ]


def _answers(body: RawRow) -> list[tuple[str, str | None]]:
    """The text and the finish reason of each sample in a response. There is at least one."""
    if body.get("results"):  # Amazon's Titan
        return [(each["outputText"], each.get("completionReason")) for each in body["results"]]
    try:
        return unpack_all(body)
    except ValueError as error:
        raise LogError(error) from None


def _body_and_error(line: RawRow) -> tuple[Any, Any]:
    if "result" in line:  # Anthropic
        result = line["result"]
        return result.get("message"), result.get("error") or {"type": result["type"]}
    if "custom_id" not in line:  # Gemini and Bedrock
        error = line.get("error") or line.get("status")
        return None if error else line.get("modelOutput") or line.get("response"), error
    response = line["response"] or {}
    error = line.get("error") or (response.get("body") or {}).get("error")
    status = as_integer(response.get("status_code", 200))
    return None if error or status != 200 else response["body"], error or {"code": f"status {status}"}


def _kind(error: Any) -> str:
    while isinstance(error, dict) and isinstance(error.get("error"), dict):
        error = error["error"]
    kinds = (error.get(key) for key in ("code", "type", "errorCode")) if isinstance(error, dict) else ()
    return str(next(filter(None, kinds), "error"))
