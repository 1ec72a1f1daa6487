"""The results of `promptfoo eval --output`, as JSON or JSON Lines."""

import hashlib
import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from labelparse.replies.formats.json import document
from labelparse.replies.logs.shared import extra_columns
from labelparse.replies.values import RawRow, as_text

_FAILED_ASSERTION = 1
_NAMING_GOLD = ("equals", "contains", "icontains", "starts-with")
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")


def is_record(first: RawRow) -> bool:
    return {"provider", "prompt", "vars", "success"} <= first.keys()


def is_document(log: RawRow) -> bool:
    return any(isinstance(first, dict) and is_record(first) for first in _results(log)[:1])


def document_rows(path: Path, _: Iterator[RawRow]) -> Iterator[RawRow]:
    """A row per result in a JSON file."""
    return rows(path, _results(document(path)))


def rows(path: Path, results: Iterable[RawRow]) -> Iterator[RawRow]:
    """A row per result, which is one test of one prompt and provider. Each prompt is a condition."""
    seen: Counter[tuple[str, str, str]] = Counter()
    for result in results:
        response, variables, gold = result.get("response") or {}, result["vars"] or {}, _gold(result)
        model, condition = result["provider"].get("label") or result["provider"]["id"], _prompt_name(result["prompt"])
        # Under --repeat each run of a test has its own `testIdx`, so a test is known by its variables.
        item = hashlib.blake2b(json.dumps([variables, gold], sort_keys=True).encode(), digest_size=8).hexdigest()
        has_error = bool(result.get("error")) and result.get("failureReason") != _FAILED_ASSERTION
        yield {
            "model": model,
            "condition": condition,
            "item": item,
            "repeat": seen[model, condition, item],
            "gold": gold,
            "output": response.get("output"),
            "finish_reason": response.get("finishReason"),
            "failed": has_error and response.get("output") is None,
        } | extra_columns(variables, "vars")
        seen[model, condition, item] += 1


def _results(log: RawRow) -> list[Any]:
    results = log.get("results")
    results = results.get("results") if isinstance(results, dict) else results
    return results if isinstance(results, list) else []


def _gold(result: RawRow) -> str | None:
    """The text that a test's one assertion expects, with the test's variables filled in."""
    assertions = (result.get("testCase") or {}).get("assert") or ()
    expected = [as_text(each.get("value")) for each in assertions if each["type"] in _NAMING_GOLD]
    if len(expected) != 1:
        return None
    return _VARIABLE.sub(lambda match: as_text((result["vars"] or {}).get(match[1])), expected[0])


def _prompt_name(prompt: RawRow) -> str:
    """A prompt's label is often its whole text, so a long one is cut, and a checksum keeps it distinct."""
    label = " ".join((prompt.get("label") or "").split())
    return label if len(label) <= 60 else f"{label[:50]}… {zlib.crc32(label.encode(errors='replace')):08x}"
