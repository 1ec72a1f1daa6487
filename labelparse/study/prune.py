"""Pruning an audited prompt: the examples that no model needs, left out together and tested as a set."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from labelparse._util.formatting import signed
from labelparse.analysis.counting.joint_counts import REFERENCE
from labelparse.benchmark import bench
from labelparse.experiments.audit import JOIN, PRUNE, Audit
from labelparse.experiments.sampling import PromptExample
from labelparse.llm.interface import ModelError
from labelparse.replies.formats.writing import output_format, write_rows
from labelparse.replies.store import DRAFTS, MANIFEST, READINGS, REPLIES, STUDY
from labelparse.replies.values import RawRow, column_key
from labelparse.study.collect import Collector, CollectSummary

_WRITTEN = ("id", "result", "audited")


class Pruned(NamedTuple):
    """The examples by id. The last two lists name those that are kept although their own verdict is `prune`."""

    kept: list[str]
    dropped: list[str]
    for_parsers: list[str]
    """Those that some parser needs."""
    put_back: list[str]
    """Those that the pruned prompt was not shown to do without."""


def prune(collector: Collector, output: Path, run: Callable[[Collector], CollectSummary] = Collector.run) -> Pruned:
    """Finish a study's audit, and write the examples that are to stay, each with its latest result.

    Examples go where every model can do without them, and then only if it can do without all of them together. While
    it cannot, the one with the largest benefit is put back. The harmful ones go first, and the rest are tested
    against what is left, or the gain from losing the first would hide the loss of the others.
    """
    audit = next((design for design in collector.plan.designs if isinstance(design, Audit)), None)
    if audit is None:
        raise ValueError(f"{collector.study_file} has no [audit] section")
    format, examples = output_format(output, None, "csv"), collector.plan.examples
    _check_output(output, collector)

    def run_audit() -> list[RawRow]:
        if errors := run(collector).errors:
            raise ModelError(f"{len(errors):,} requests failed, so nothing was pruned. The first: {errors[0]}")
        table: Any = bench(collector.folder, progress=False).audit
        return list(table[(table.parser == REFERENCE) & table.current].to_dict("records"))

    def can_go_together(names: list[str], gone: list[str]) -> bool:
        audit.add_pruned(names, gone)
        return _can_go(_trial_rows(run_audit(), "pruned", names, gone))

    rows = run_audit()
    results = {example.item.id: _trial_rows(rows, "example", [example.item.id], []) for example in examples}
    unneeded = [name for name, own in results.items() if _can_go(own)]
    harmful = [name for name in unneeded if any(row["harm"] for row in results[name])]
    dropped: list[str] = []
    for names in harmful, [name for name in unneeded if name not in harmful]:
        while names and len(names + dropped) > 1 and not can_go_together(names, dropped):
            names.remove(max(names, key=lambda name: max(row["difference"] for row in results[name])))
        dropped += names
    kept = [example for example in examples if example.item.id not in dropped]
    write_rows((_row(each, results[each.item.id]) for each in kept), output, format, marked=True)
    prunable = [name for name, own in results.items() if all(row["verdict"] == PRUNE for row in own)]
    for_parsers = [name for name in prunable if name not in unneeded]
    put_back = [name for name in unneeded if name not in dropped]
    return Pruned([each.item.id for each in kept], dropped, for_parsers, put_back)


def _check_output(output: Path, collector: Collector) -> None:
    """Refuse an input before any call is paid for. The folder's files count, though they may not be written yet."""
    if output.is_dir():
        raise ValueError(f"{output} is a folder; --output takes the name of a file")
    stored = (collector.folder / name for name in (STUDY, MANIFEST, REPLIES, DRAFTS, READINGS))
    if output.resolve() in {path.resolve() for path in (collector.study_file, *collector.plan.inputs, *stored)}:
        raise ValueError(f"{output} is among the inputs; write to another file")


def _trial_rows(rows: list[RawRow], kind: str, names: list[str], gone: list[str]) -> list[RawRow]:
    wanted = kind, JOIN.join(names), JOIN.join(gone)
    return [row for row in rows if (row["kind"], row["example"], row["after"]) == wanted]


def _can_go(rows: list[RawRow]) -> bool:
    """No parser may need them either, since the one in production may be like any of them."""
    return all(row["verdict"] == PRUNE and not row["helps"] for row in rows)


def _row(example: PromptExample, results: list[RawRow]) -> RawRow:
    """The example's own row, with an id so that it keeps its name when others go."""
    verdicts = (
        f"{row['model']}: {row['verdict']}, {signed(row['difference'])}"
        f" [{signed(row['difference_low'])}, {signed(row['difference_high'])}]"
        for row in results
    )
    own = {name: value for name, value in example.row.items() if column_key(name) not in _WRITTEN}
    return {"id": example.item.id, **own, "result": "; ".join(verdicts), "audited": date.today().isoformat()}
