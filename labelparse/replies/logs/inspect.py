"""Inspect's logs: a zip archive named `.eval`, or one JSON file."""

import json
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from labelparse.parsing.options import default_keys
from labelparse.replies.formats.json import document
from labelparse.replies.formats.opening import suffix
from labelparse.replies.logs.shared import SECRET, LogError, RunInfo, extra_columns, reported, run_settings
from labelparse.replies.values import RawRow, as_integer, as_text, column_key

_SHOTS = {"fewshot", "fewshots", "numfewshot", "shots", "nshot", "nshots", "numshots"}
# These scorers compare the whole reply with the target, so their `answer` is nothing that they extracted.
_COMPARING = re.compile(r"(match|includes|exact|f1|model_graded_\w+)\d*")
_EXTRACTING = re.compile(r"(choice|pattern|answer)\d*")


def is_document(log: RawRow) -> bool:
    return isinstance(log.get("eval"), dict) and bool(log.keys() & {"version", "status", "plan", "samples"})


def rows(path: Path, _: Iterator[RawRow]) -> Iterator[RawRow]:
    """A row per sample and epoch, whether or not the run finished."""
    with _opened(path) as (header, samples):
        spec, steps = header["eval"], (header.get("plan") or {}).get("steps", ())
        run = {"task": spec["task"], "model": spec["model"]} | _shots_and_condition(spec)
        multiple = any(step.get("params", {}).get("multiple_correct") for step in steps)
        first = list(islice(samples, 20))
        scorers = {
            name: None
            for sample in first
            for name, score in (sample.get("scores") or {}).items()
            if _EXTRACTING.fullmatch(name) or (score.get("answer") is not None and not _COMPARING.fullmatch(name))
        }
        for sample in chain(first, samples):
            yield run | _row(sample, list(scorers), multiple) | extra_columns(sample.get("metadata"), "metadata")


def run_info(path: Path) -> RunInfo:
    """The solver and the model's arguments, each scorer's accuracy, and the id that a retry shares."""
    with _opened(path) as (header, _):
        spec, plan = header["eval"], header.get("plan") or {}
    solver = "+".join(step["solver"] for step in plan.get("steps", ()))
    settings = {"solver": solver, "version": spec.get("task_version")}
    for arguments in (*map(spec.get, ("model_args", "solver_args", "model_generate_config")), plan.get("config")):
        settings |= arguments or {}
    scores = {
        (f"inspect:{score['name']}", None): score["metrics"]["accuracy"]["value"]
        for score in (header.get("results") or {}).get("scores", ())
        if "accuracy" in score["metrics"] and score.get("reducer") in (None, "mean")
    }
    order = header.get("status") == "success", as_text(spec.get("created"))
    return RunInfo(run_settings(settings), reported(scores), as_text(spec.get("task_id")), order)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[RawRow, Iterator[RawRow]]]:
    """A log's header and its samples."""
    if suffix(path) != ".eval":
        yield document(path), iter(document(path).get("samples") or ())
        return
    if sys.version_info >= (3, 14):
        import zipfile

        from compression.zstd import ZstdError
    else:
        from backports.zstd import ZstdError, zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            names = dict.fromkeys(archive.namelist())  # A retried sample is written again under its name.
            header = json.loads(archive.read("header.json" if "header.json" in names else "_journal/start.json"))
            yield header, (json.loads(archive.read(name)) for name in names if re.fullmatch(r"samples/.+\.json", name))
    except (zipfile.BadZipFile, ZstdError, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise ValueError(f"{path} is not a readable Inspect log: {error}") from None


def _row(sample: RawRow, scorers: list[str], multiple: bool) -> RawRow:
    output = sample.get("output") or {}
    choice = (output.get("choices") or [{}])[0]
    text = output.get("completion") or _text(choice.get("message", {}).get("content"))
    options, target = sample.get("choices"), sample.get("target")
    scores = {f"inspect:{name}": (sample.get("scores") or {}).get(name) or {} for name in scorers}
    answers = {name: score.get("answer") for name, score in scores.items()}
    if multiple and options:
        target, answers = _keys(target), {name: _keys(answer) or None for name, answer in answers.items()}
    if options and (shuffled := _shuffled_options(sample)):
        # The log has the choices, the target and even the reply as if nothing had been shuffled.
        keys = default_keys(len(options))
        moved = {key: keys[shuffled.index(option)] for key, option in zip(keys, options, strict=True)}
        text, options, target = _sent_reply(sample, text), shuffled, _moved(target, moved)
        answers = {name: _moved(answer, moved) for name, answer in answers.items()}
    return {
        "item": sample["id"],
        "repeat": sample.get("epoch"),
        "options": options,
        "gold" if multiple else "targets": target,
        "output": text,
        "finish_reason": choice.get("stop_reason"),
        "failed": not choice and bool(sample.get("error") or output.get("error")),
        "extracted": answers,
        "correct": {name: s["value"] == "C" for name, s in scores.items() if s.get("value") in ("C", "I", "N")},
    }


def _keys(answer: str | list[str] | None) -> list[str]:
    """The keys in a target such as `AB`, `A, B` or `["A", "B"]`."""
    return re.findall(r"\d+|[A-Za-z]", " ".join(answer) if isinstance(answer, list) else answer or "")


def _moved(answer: Any, moved: dict[str, str]) -> Any:
    return [moved.get(key, key) for key in answer] if isinstance(answer, list) else moved.get(answer, answer)


def _shuffled_options(sample: RawRow) -> list[str] | None:
    """The choices as the model saw them, if the solver shuffled them. The scorer's explanation lists them."""
    explanations = (as_text(score.get("explanation")) for score in (sample.get("scores") or {}).values())
    if not (listing := next((each for each in explanations if each.startswith("Choices were shuffled")), None)):
        return None
    left, shuffled = sorted(sample["choices"], key=len, reverse=True), []
    for key in default_keys(len(left)):
        if (option := next((each for each in left if f"\n{key}) {each}\n" in listing), None)) is None:
            raise LogError(f"the order of sample {sample['id']}'s shuffled choices is not in the log")
        left.remove(option)
        shuffled.append(option)
    return shuffled


def _sent_reply(sample: RawRow, stored: str) -> str:
    """The reply as the model sent it, which only the event of the call keeps once Inspect has unshuffled it."""
    calls = [event for event in sample.get("events") or () if event.get("event") == "model" and not event.get("role")]
    if not calls:
        raise LogError(f"sample {sample['id']} has shuffled choices, and no event that holds the model's own reply")
    text = _text(calls[-1]["output"]["choices"][0]["message"]["content"])
    attached = sample.get("attachments") or {}
    return re.sub(r"attachment://(\w+)", lambda match: attached.get(match[1], stored), text)


def _text(content: str | list[RawRow] | None) -> str:
    """A message's text, joined as Inspect joins it. Older logs have no `completion`."""
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if part.get("type") == "text")
    return content or ""


def _shots_and_condition(spec: RawRow) -> RawRow:
    """The shots, and the other arguments that the task was given, which keep its runs apart."""
    arguments = spec.get("task_args") or {}
    shots = [as_integer(value) for name, value in arguments.items() if column_key(name) in _SHOTS]
    passed = [
        f"{name}={as_text(value)}"
        for name, value in sorted((spec.get("task_args_passed") or {}).items())
        if not SECRET.search(name) and not isinstance(value, dict)
        if column_key(name) not in _SHOTS or as_integer(value) is None
    ]
    return {"shots": next(iter(shots), None), "condition": ",".join(passed)}
