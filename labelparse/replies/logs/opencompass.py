"""OpenCompass's `predictions/<model>/<data set>.json`, and the `results/` files that say what it extracted."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from labelparse.replies.formats.json import document, read_beside
from labelparse.replies.formats.opening import base_name
from labelparse.replies.formats.table_files import read_rows
from labelparse.replies.logs.shared import LIKELIHOODS, LONGEST_ANSWER, RunInfo, reported
from labelparse.replies.values import NoRepliesError, RawRow, as_integer, as_text

_AVERAGE = re.compile(r".* \((\d+) runs average\)")


def is_record(first: RawRow) -> bool:
    return "prediction" in first and ("origin_prompt" in first or "in-context examples" in first)


def is_document(results: RawRow) -> bool:
    """Whether a document is a results file that holds the raw replies too."""
    return next((isinstance(detail.get("origin_prediction"), str | list) for _, detail in _details(results)), False)


def without_side_files(entries: list[Path]) -> list[Path]:
    """Leave out a run's configs and summaries, and the results or a judge's verdicts on predictions that it has."""
    names = {entry.name: entry for entry in entries}
    if "predictions" in names and {"configs", "summary"} & names.keys() and any(names["predictions"].glob("*/*.json")):
        return [entry for entry in entries if entry.name in ("predictions", "results")]
    return [entry for entry in entries if entry.parent.parent.name != "results" or not _has_predictions(entry)]


def rows(path: Path, records: Iterator[RawRow]) -> Iterator[RawRow]:
    """A row per prediction, with the extracted answer where the run's results have details."""
    predictions = list(records)
    task, start = _task_and_start(path)
    run = {"task": task, "model": path.parent.name} if path.parent.parent.name == "predictions" else {}
    results = _results(path, task)
    details = dict(_details(results))
    items = _items_per_replica(predictions, results, is_whole=task == base_name(path))
    # OpenCompass leaves out a gold of 0.
    numbered = isinstance(next((row["gold"] for row in predictions if "gold" in row), None), int)
    for place, row in enumerate(predictions):
        if "origin_prompt" not in row:
            raise NoRepliesError(LIKELIHOODS)
        item, repeat = as_text(row.get("idx", row.get("id", place))), None
        if (index := as_integer(item)) is not None:
            repeat, index = divmod(start + index, items) if items else (None, start + index)
            item = str(index)
        several = isinstance(row["prediction"], list) and len(row["prediction"]) > 1
        gold = row.get("gold", 0 if numbered else None)
        answer = {} if several else _answer(details.get(item, {}), repeat or 0)
        yield run | {"item": item, "repeat": repeat, "targets": gold, "output": row["prediction"]} | answer


def document_rows(path: Path, _: Iterator[RawRow]) -> Iterator[RawRow]:
    """A row per detail of a results file."""
    run = {"task": base_name(path), "model": path.parent.name} if path.parent.parent.name == "results" else {}
    for item, detail in _details(document(path)):
        row = {"item": item, "targets": detail["references"], "output": detail["origin_prediction"]}
        yield run | row | _answer(detail, 0)


def run_info(path: Path) -> RunInfo:
    """The accuracy in the run's results, unless this file is one part of the predictions."""
    task, _ = _task_and_start(path)
    results = _results(path, task) if task == base_name(path) else {}
    scores = (value for name, value in results.items() if re.fullmatch(r"accuracy( \(\d+ runs average\))?", name))
    return RunInfo(scores=reported({("opencompass", None): next(scores, None)}, scale=100))


def _has_predictions(results: Path) -> bool:
    folder = results.parent.parent.parent / "predictions" / results.parent.name
    task = re.sub(r"_replica\d+$", "", base_name(results))
    return any((folder / f"{task}{end}").is_file() for end in (".json", "_0.json", ".json.gz", "_0.json.gz"))


def _results(path: Path, task: str) -> Any:
    in_run = path.parent.parent.name in ("predictions", "results")
    return read_beside(path.parent.parent.parent / "results" / path.parent.name / f"{task}.json") if in_run else {}


def _items_per_replica(predictions: list[RawRow], results: RawRow, is_whole: bool) -> int:
    """With `n` replicas the data set is asked n times over. Gives its size, or 0 if it was asked once."""
    replicas = max((int(match[1]) for match in map(_AVERAGE.fullmatch, results) if match), default=1)
    if replicas > 1 and (details := sum(1 for _ in _details(results))):
        return details
    if replicas > 1 and is_whole:
        return len(predictions) // replicas
    # Where no results say so, the same prompts come again.
    prompts = [as_text(row.get("origin_prompt")) for row in predictions]
    size = prompts.index(prompts[0], 1) if prompts and prompts[0] in prompts[1:] else 0
    return size if size > 1 and prompts[size:] == prompts[:-size] else 0


def _details(results: RawRow) -> Iterator[tuple[str, RawRow]]:
    details = results.get("details")
    entries = enumerate(details) if isinstance(details, list) else details.items() if isinstance(details, dict) else ()
    return ((str(item), detail) for item, detail in entries if isinstance(detail, dict))


def _answer(detail: RawRow, replica: int) -> RawRow:
    """What OpenCompass extracted, and whether it scored that as right. Newer details hold a list by replica."""

    def own(value: Any) -> Any:
        by_replica = isinstance(value, list) and ("example_abbr" in detail or len(value) == 1)
        return next(iter(value[replica:]), None) if by_replica else value

    if not detail.keys() & {"predictions", "pred"}:
        return {}
    correct = own(detail.get("correct", detail.get("is_correct")))
    return {
        "extracted": {"opencompass": as_text(own(detail.get("predictions", detail.get("pred"))))[:LONGEST_ANSWER]},
        "correct": {"opencompass": correct} if isinstance(correct, bool) else {},
    }


def _task_and_start(path: Path) -> tuple[str, int]:
    """The data set's name, and the first item's number. A split run has `<name>_0.json` and on, each counted from 0."""
    name = base_name(path)
    part, ending = re.fullmatch(r"(.+)_(\d{1,4})", name), path.name.removeprefix(name)
    if not part or path.with_name(part[1] + ending).exists():
        return name, 0
    earlier = [path.with_name(f"{part[1]}_{number}{ending}") for number in range(int(part[2]))]
    if not all(each.is_file() for each in earlier):
        return name, 0
    return part[1], sum(1 for each in earlier for _ in read_rows(each, ["prediction"]))
