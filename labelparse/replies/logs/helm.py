"""HELM's `scenario_state.json`."""

import re
from collections.abc import Iterator
from pathlib import Path

from labelparse.replies.formats.json import document, read_beside
from labelparse.replies.logs.shared import LIKELIHOODS, LogError, RunInfo, reported, run_settings
from labelparse.replies.values import NoRepliesError, RawRow, as_text

_NOT_TASK = ("model=", "model_deployment=", "max_train_instances=")


def is_document(log: RawRow) -> bool:
    return "request_states" in log or log.keys() == {"adapter_spec"}


def without_side_files(entries: list[Path]) -> list[Path]:
    """Of a run's many JSON files, only one holds the replies."""
    return [entry for entry in entries if entry.name.removesuffix(".gz") == "scenario_state.json"] or entries


def rows(path: Path, _: Iterator[RawRow]) -> Iterator[RawRow]:
    """A row per request."""
    spec, states = document(path)["adapter_spec"], document(path)["request_states"]
    if re.search("separate|language_modeling", spec["method"]):
        raise NoRepliesError(LIKELIHOODS)
    # HELM drops demonstrations from a prompt that is too long, and that is no other condition.
    shots = max((state.get("num_train_instances", 0) for state in states), default=0)
    run = {"task": _task(path), "model": spec["model"], "shots": shots}
    several_splits = len({state["instance"].get("split") for state in states}) > 1  # HELM reports each apart.
    for state in states:
        condition = {"split": state["instance"].get("split")} if several_splits else {}
        condition |= state["instance"].get("perturbation") or {}
        named = ",".join(f"{name}={as_text(value)}" for name, value in condition.items())
        yield run | {"condition": named} | _row(state, spec)


def run_info(path: Path) -> RunInfo:
    """The adapter's settings, and the exact match on each split from the `stats.json` beside the log."""
    stats = [
        each
        for each in read_beside(path.with_name("stats.json"))
        if each["name"]["name"] == "exact_match" and each["name"].keys() <= {"name", "split"} and "mean" in each
    ]
    scores = {("helm", f"split={each['name'].get('split')}" if len(stats) > 1 else ""): each["mean"] for each in stats}
    return RunInfo(run_settings(document(path)["adapter_spec"]), reported(scores))


def _row(state: RawRow, spec: RawRow) -> RawRow:
    """The likeliest completion, which is the one that HELM scores."""
    instance, result, options = state["instance"], state.get("result") or {}, state.get("output_mapping")
    completion = max(result.get("completions") or [{}], key=lambda each: each.get("logprob", 0))
    references = instance["references"]
    if options:
        options = dict(sorted(options.items(), key=lambda option: (len(option[0]), option[0])))
    names = options or [each["output"]["text"] for each in references]
    gold = [name for name, each in zip(names, references, strict=False) if "correct" in each["tags"]]
    row = {
        "item": instance.get("id"),
        "repeat": state.get("train_trial_index"),
        "options": options,
        "gold" if spec.get("multi_label") else "targets": gold,
        "output": completion.get("text", ""),
        "finish_reason": (completion.get("finish_reason") or {}).get("reason"),
        "failed": not result.get("success") and not completion,
        "split": instance.get("split"),
    }
    if options and "chain_of_thought" not in spec["method"]:
        answer = _mapped(row["output"].strip(), options, spec.get("output_mapping_pattern"))
        row |= {"extracted": {"helm": answer}, "correct": {"helm": answer in gold}}
    return row


def _mapped(text: str, options: dict[str, str], pattern: str | None) -> str | None:
    """The key that HELM looks up in the log's `output_mapping`."""
    if pattern:
        try:
            match = re.search(pattern, text)
        except re.error as error:
            raise LogError(f"output_mapping_pattern: {error}") from None
        text = match[1 if match.groups() else 0] if match else ""
    return text if text in options else None


def _task(path: Path) -> str:
    """The run's name, such as `mmlu:subject=anatomy`, less the model and the shots. Its folder has that name too."""
    folder = path.parent.name if ":" in path.parent.name else ""
    scenario, _, arguments = read_beside(path.with_name("run_spec.json")).get("name", folder).partition(":")
    kept = ",".join(each for each in arguments.split(",") if not each.startswith(_NOT_TASK))
    return f"{scenario}:{kept}".rstrip(":")
