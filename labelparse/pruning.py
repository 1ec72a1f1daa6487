"""Pruning an audited prompt: the examples that no model needs, left out together and tested as a set."""

from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

from labelparse.analysis.counts import REFERENCE
from labelparse.analysis.designs.audit import PRUNE
from labelparse.files import refuse_overwriting
from labelparse.llm.model import ModelError
from labelparse.replies.cells import Row, column_key
from labelparse.replies.designs import JOIN
from labelparse.replies.writing import output_format, write_rows
from labelparse.report import bench
from labelparse.report.wording import signed
from labelparse.study.collect import Collector, Outcome
from labelparse.study.examples import Example

_WRITTEN = ("id", "result", "audited")


class Pruned(NamedTuple):
    """The examples by id. Those `put_back` could each go alone, but the set was not shown to do without them."""

    kept: list[str]
    dropped: list[str]
    put_back: list[str]


def prune(collector: Collector, output: Path, run: Callable[[Collector], Outcome] = Collector.run) -> Pruned:
    """Finish a study's audit, and write the examples that are to stay, each with its latest result.

    Examples go where every model's verdict is to prune them, and then only if the prompt without all of them gets
    that verdict too. While it does not, the one with the largest benefit is put back.
    """
    plan = collector.plan
    if not collector.study.audit:
        raise ValueError(f"{collector.study_file} has no [audit] section")
    format = output_format(output, None, "csv")
    inputs = [collector.study_file, *plan.inputs, *collector.files]
    refuse_overwriting(output, inputs)

    def audited() -> list[Row]:
        if errors := run(collector).errors:
            raise ModelError(f"{len(errors):,} requests failed, so nothing was pruned. The first: {errors[0]}")
        table: Any = bench(collector.folder, progress=False).audit
        models = [spec.name for spec in collector.study.models]
        return list(table[(table.parser == REFERENCE) & table.model.isin(models)].to_dict("records"))

    def about(rows: list[Row], kind: str, names: list[str]) -> list[Row]:
        return [row for row in rows if (row["kind"], row["example"]) == (kind, JOIN.join(names))]

    rows = audited()
    results = {example.item.id: about(rows, "example", [example.item.id]) for example in plan.examples}
    dropped = [name for name, own in results.items() if all(row["verdict"] == PRUNE for row in own)]
    put_back = []
    while len(dropped) > 1:
        plan.add_pruned(tuple(dropped))
        if all(row["verdict"] == PRUNE for row in about(audited(), "pruned", dropped)):
            break
        put_back.append(max(dropped, key=lambda name: max(row["difference"] for row in results[name])))
        dropped.remove(put_back[-1])
    kept = [example for example in plan.examples if example.item.id not in dropped]
    write_rows((_row(each, results[each.item.id]) for each in kept), output, format, inputs=inputs, marked=True)
    return Pruned([each.item.id for each in kept], dropped, put_back)


def _row(example: Example, results: list[Row]) -> Row:
    """The example's own row, with an id so that it keeps its name when others go."""
    said = (
        f"{row['model']}: {row['verdict']}, {signed(row['difference'])}"
        f" [{signed(row['difference_low'])}, {signed(row['difference_high'])}]"
        for row in results
    )
    own = {name: cell for name, cell in example.row.items() if column_key(name) not in _WRITTEN}
    return {"id": example.item.id, **own, "result": "; ".join(said), "audited": date.today().isoformat()}
