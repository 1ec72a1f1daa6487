"""Many-shot: n demonstrations a class, chosen by each of four policies."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

from labelparse.study.conditions import Chosen, Condition, Demonstrations, Run, digest
from labelparse.study.items import Item
from labelparse.study.sampling import by_class, draw, shuffled
from labelparse.study.sections import ManyShot, Policy
from labelparse.study.similarity import Embeddings, Similarity

REASONING = "reasoning"
"""The condition of the zero-shot prompt that asks for reasons, which also writes the drafts."""


def curve_name(policy: Policy, reasoning: bool) -> str:
    return f"{policy} with {REASONING}" if reasoning else policy


class Selector:
    """Chooses from a `pool` that holds no text twice and none of the sample's."""

    def __init__(
        self, design: ManyShot, labels: Sequence[str], pool: Sequence[Item], embeddings: Embeddings, seed: int
    ) -> None:
        self._design = design
        self._labels = labels
        self._pool = pool
        self._seed = seed
        self._similar = cache(Similarity(embeddings, pool).nearest)
        self._place = cache(draw)
        self._pool_digest = digest(pool)

    def conditions(self, reasoning: bool) -> Iterator[Condition]:
        design = self._design
        self._check_size(reasoning)
        pools = [shuffled(self._pool, draw(self._seed, "selection", seed)) for seed in range(design.seeds)]
        for policy in design.policies:
            for n in sorted(design.per_class):
                runs = list(self._runs(policy, n, pools))
                per_draw = design.orderings if policy.endswith("random") else None
                yield Condition(curve_name(policy, reasoning), n * len(self._labels), runs, reasoning, per_draw)

    def _runs(self, policy: Policy, n: int, pools: list[list[Item]]) -> Iterator[Run]:
        """A run for each seed and ordering. Similarity leaves a seed nothing to choose."""
        label_wise = policy.startswith("label")
        count = n if label_wise else n * len(self._labels)
        orderings = range(self._design.orderings)
        if policy.endswith("similar"):
            for order in (draw(self._seed, "order", 0, ordering) for ordering in orderings):
                yield Chosen(partial(self._nearest, count, label_wise, order), [count, order, self._pool_digest])
            return
        for seed, pool in enumerate(pools):
            taken = [item for group in (by_class(pool).values() if label_wise else [pool]) for item in group[:count]]
            yield from (tuple(shuffled(taken, draw(self._seed, "order", seed, ordering))) for ordering in orderings)

    def _nearest(self, count: int, label_wise: bool, order: int, item: Item) -> Demonstrations:
        return tuple(sorted(self._similar(item, count, label_wise), key=lambda each: self._place(order, each.id)))

    def _check_size(self, reasoning: bool) -> None:
        most, classes = max(self._design.per_class), by_class(self._pool)
        source = "drafts that reason their way to gold" if reasoning else "texts outside the sample"
        advice = "raise many_shot.reasoning.drafts" if reasoning else "give a larger data.pool"
        needs = {"in all": (most * len(self._labels), len(self._pool))}
        if any(policy.startswith("label") for policy in self._design.policies):
            needs |= {f"for {label!r}": (most, len(classes[label])) for label in self._labels}
        for where, (needed, there) in needs.items():
            if there < needed:
                raise ValueError(
                    f"{most:,} a class need {needed:,} {source} {where}, and there are {there:,}:"
                    f" lower many_shot.per_class, or {advice}"
                )
