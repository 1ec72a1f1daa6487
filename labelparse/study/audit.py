"""The example audit: the prompt without each example or pair, and with each candidate."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

from labelparse.replies import designs
from labelparse.study.conditions import Condition, fixed
from labelparse.study.examples import Example
from labelparse.study.sections import Audit, listed_once

MOST_TRIALS = 2000


def audited(
    audit: Audit, examples: list[Example], candidates: list[Example], pruned: Sequence[Sequence[str]]
) -> tuple[designs.Audit, list[Condition]]:
    """The audit's trials and their conditions. `pruned` holds sets of examples to leave out together."""
    names = [example.item.id for example in examples]
    listed_once("the ids of the examples and candidates", names + [each.item.id for each in candidates])
    count = len(names) + len(candidates) + audit.pairs * len(names) * (len(names) - 1) // 2
    if count > MOST_TRIALS:
        raise ValueError(f"the audit would try {count:,} prompts, and the limit is {MOST_TRIALS:,}")
    trials, conditions = [], {}
    for kind, changed in _changes(names, candidates, audit.pairs, pruned):
        if kind == "candidate":
            name = f"with {changed[0]}"
            shown = [each.item for each in examples] + [each.item for each in candidates if each.item.id in changed]
        else:
            name = f"without {designs.JOIN.join(changed)}"
            shown = [each.item for each in examples if each.item.id not in changed]
        conditions[name, len(shown)] = fixed(name, shown)
        trials.append(designs.Trial(kind=kind, examples=list(changed), condition=name, shots=len(shown)))
    stored = designs.Audit(
        examples=[each.provenance for each in examples],
        candidates=[each.provenance for each in candidates],
        trials=trials,
        margin=audit.margin,
        cap=audit.cap,
    )
    return stored, list(conditions.values())


def _changes(
    names: list[str], candidates: list[Example], pairs: bool, pruned: Sequence[Sequence[str]]
) -> Iterator[tuple[Any, Sequence[str]]]:
    yield from (("example", [name]) for name in names)
    yield from (("pair", pair) for pair in combinations(names, 2) if pairs)
    yield from (("candidate", [each.item.id]) for each in candidates)
    yield from (("pruned", each) for each in dict.fromkeys(map(tuple, pruned)))
