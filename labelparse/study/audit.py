"""The example audit: the prompt without each example or pair, and with each candidate."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from labelparse.replies import designs
from labelparse.study.conditions import Condition, fixed
from labelparse.study.examples import Example
from labelparse.study.sections import Audit, listed_once

MOST_TRIALS = 2000

Pruning = tuple[tuple[str, ...], tuple[str, ...]]
"""Examples to leave out together, and those that have gone before them."""


def audited(
    audit: Audit, examples: list[Example], candidates: list[Example], pruned: Sequence[Pruning]
) -> tuple[designs.Audit, list[Condition]]:
    """The audit's trials and their conditions."""
    names = [example.item.id for example in examples]
    listed_once("the ids of the examples and candidates", names + [each.item.id for each in candidates])
    count = len(names) + len(candidates) + audit.pairs * len(names) * (len(names) - 1) // 2
    if count > MOST_TRIALS:
        raise ValueError(f"the audit would try {count:,} prompts, and the limit is {MOST_TRIALS:,}")
    conditions = {}

    def trial(kind: Any, changed: Sequence[str], gone: Sequence[str] = ()) -> designs.Trial:
        shown = [each.item for each in examples if each.item.id not in (*changed, *gone)]
        shown += [each.item for each in candidates if each.item.id in changed]
        missing = designs.JOIN.join(name for name in names if name in (*changed, *gone))
        name = f"without {missing}" if missing else f"with {changed[0]}"
        conditions[name] = fixed(name, shown)
        after = trial(kind, gone) if gone else None
        return designs.Trial(kind=kind, examples=list(changed), condition=name, shots=len(shown), after=after)

    trials = [trial("example", [name]) for name in names]
    trials += [trial("pair", pair) for pair in combinations(names, 2) if audit.pairs]
    trials += [trial("candidate", [each.item.id]) for each in candidates]
    trials += [trial("pruned", *each) for each in dict.fromkeys(pruned)]
    stored = designs.Audit(
        examples=[each.provenance for each in examples],
        candidates=[each.provenance for each in candidates],
        trials=trials,
        margin=audit.margin,
        cap=audit.cap,
    )
    return stored, list(conditions.values())
