"""The `samples_<task>_<date>.jsonl` files that lm-evaluation-harness writes under `--log_samples`."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from labelparse.parsing.options import default_keys, keyed_texts
from labelparse.replies.formats.json import read_beside
from labelparse.replies.formats.opening import base_name, suffix
from labelparse.replies.logs.shared import LIKELIHOODS, LONGEST_ANSWER, RunInfo, extra_columns, reported, run_settings
from labelparse.replies.values import NoRepliesError, RawRow, as_integer, as_literal, as_text

_DATE = r"(?P<date>\d{4}-\d\d-\d\dT[\d.-]+)"
_LETTER = re.compile(r"\s*\(?[A-Z]\)?\s*")
_LIKELIHOOD_METRICS = {"word_perplexity", "byte_perplexity", "bits_per_byte", "perplexity"}


def is_record(first: RawRow) -> bool:
    return {"doc_id", "resps"} <= first.keys()


def without_side_files(entries: list[Path]) -> list[Path]:
    """Leave out `results_<date>.json`."""
    has_samples = any(entry.name.startswith("samples_") for entry in entries)
    return [entry for entry in entries if not (has_samples and re.fullmatch(rf".+_{_DATE}\.json(\.gz)?", entry.name))]


def rows(path: Path, samples: Iterator[RawRow]) -> Iterator[RawRow]:
    """A row per reply. The log repeats every document for each filter; here a filter is one extracted answer."""
    task, results = _results(path)
    config = results.get("configs", {}).get(task, {})
    # The harness names the folder after the model, with `__` for `/`.
    folder = path.parent.name.replace("__", "/") if task and "__" in path.parent.name else None
    run = {"task": task, "model": results.get("model_name") or folder, "shots": results.get("n-shot", {}).get(task)}
    generates = config.get("output_type", "generate_until") == "generate_until"
    by_item: dict[Any, list[RawRow]] = {}
    for sample in samples:
        item, replies = sample["doc_id"], sample["resps"][0]
        if not generates or _LIKELIHOOD_METRICS & sample.keys() or not isinstance(replies[0], str):
            raise NoRepliesError(LIKELIHOODS)
        if item not in by_item:
            row = run | {"item": item} | _gold_and_labels(sample, config) | extra_columns(sample.get("doc"), "doc")
            by_item[item] = [
                row | {"repeat": repeat, "output": reply, "extracted": {}, "correct": {}}
                for repeat, reply in enumerate(replies)
            ]
        _add_filter(sample, by_item[item])
    return chain.from_iterable(by_item.values())


def run_info(path: Path) -> RunInfo:
    """The model's arguments, and each filter's exact match."""
    task, results = _results(path)
    config = results.get("config", {})
    settings = {"chat_template": bool(results.get("chat_template")), "seed": config.get("fewshot_seed")}
    for arguments in (config.get("model_args"), config.get("gen_kwargs")):
        pairs = (each.partition("=") for each in arguments.split(",")) if isinstance(arguments, str) else ()
        settings |= arguments if isinstance(arguments, dict) else {name.strip(): value for name, _, value in pairs}
    scores = {
        (_parser_name(name.removeprefix("exact_match,")), None): value
        for name, value in results.get("results", {}).get(task, {}).items()
        if name.startswith("exact_match,")
    }
    return RunInfo(run_settings(settings), reported(scores))


def _add_filter(sample: RawRow, replies: list[RawRow]) -> None:
    """Add one filter's answers to a document's replies. A filter that votes over repeats has read no single reply."""
    name, filtered = _parser_name(sample.get("filter", "none")), sample["filtered_resps"][0]
    answers = list(map(as_text, filtered if isinstance(filtered, list) else [filtered]))
    if len(answers) != len(replies):
        return
    for row, answer in zip(replies, answers, strict=True):
        row["extracted"][name] = answer if len(answer) <= LONGEST_ANSWER else None
        if len(replies) == 1 and sample.get("exact_match") in (0, 1):
            row["correct"][name] = bool(sample["exact_match"])


def _parser_name(filter_name: str) -> str:
    return "lm-eval" if filter_name == "none" else f"lm-eval:{filter_name}"


def _results(path: Path) -> tuple[str | None, RawRow]:
    """The task in a file's name, and the results that were written beside it."""
    if not (name := re.fullmatch(rf"samples_(?P<task>.+)_{_DATE}", base_name(path))):
        return None, {}
    beside = (read_beside(each) for each in path.parent.glob(f"*_{name['date']}.json*") if suffix(each) == ".json")
    return name["task"], next((each for each in beside if "configs" in each), {})


def _gold_and_labels(sample: RawRow, config: RawRow) -> RawRow:
    doc, target = sample.get("doc") or {}, as_text(sample.get("target"))
    choices = _choices(config.get("doc_to_choice"), doc)
    if config.get("doc_to_choice") is not None and (index := as_integer(target)) is not None:
        # With choices, the harness takes a number for a position, even where the choices are numbers.
        if choices is None:
            raise NoRepliesError(
                "has targets that are positions in choices which come from code and are not in the log"
            )
        target = as_text(choices[index])
    if target.startswith(("['", '["')) and isinstance(several := as_literal(target), list):
        return {"targets": several} | ({"labels": choices} if choices else {})
    options = doc.get("choices") or doc.get("options")
    if _LETTER.fullmatch(target) and isinstance(options, list | dict):
        key = target.strip().strip("()")
        if isinstance(options, dict) and key not in dict(pairs := keyed_texts(options)):  # ARC has some keys 1 to 4.
            options = dict(zip(default_keys(len(pairs)), (text for _, text in pairs), strict=True))
        return {"gold": key, "options": options}
    if choices is None and isinstance(options, list) and target in options:
        choices = options
    return {"gold": target} | ({"labels": choices} if choices else {})


def _choices(stated: Any, doc: RawRow) -> list[Any] | None:
    """`doc_to_choice` as a list, a field's name, or a template that is a field or a list of fields."""
    if isinstance(stated, dict):
        return list(stated.values())
    if not isinstance(stated, str):
        return stated if isinstance(stated, list) else None
    if not (inner := re.fullmatch(r"\s*\{\{(.+)\}\}\s*|([\w.]+)", stated, re.DOTALL)):
        return None
    text = (inner[1] or inner[2]).strip()
    if isinstance(constant := as_literal(text), list):
        return constant
    found = [_looked_up(each.strip(), doc) for each in text.strip("[]" if text[0] == "[" else "").split(",")]
    choices = found if text[0] == "[" else as_literal(found[0])
    return choices if isinstance(choices, list) and None not in choices else None


def _looked_up(name: str, doc: Any) -> Any:
    """The value of `choices.text` or `choices['text']`. A template from a log is never run."""
    for key in re.findall(r"\w+", name) if re.fullmatch(r"[\w.\[\]'\"]+", name) else [""]:
        doc = doc.get(key) if isinstance(doc, dict) else None
    return doc
