"""The design `[many_shot]`: n demonstrations a class by each selection policy, and where the curves plateau."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import combinations, groupby, product
from math import isnan, nan
from typing import Annotated, Any, Literal

from pydantic import Field, StrictInt

from labelparse._util.formatting import signed
from labelparse.analysis.group_scores import ResultRow
from labelparse.analysis.stats.significance import BETTER, UNDETERMINED, WORSE
from labelparse.experiments.chart_types import ShotCurves
from labelparse.experiments.design import (
    Condition,
    Demonstrations,
    Design,
    Drafting,
    PerItem,
    RunCount,
    Section,
    Setup,
    check_distinct,
    digest,
)
from labelparse.experiments.design_table import (
    VERDICT_COLUMNS,
    DesignTable,
    DesignView,
    parser_agreement,
    parser_dependence,
)
from labelparse.experiments.effects import Contrast, EffectInterval
from labelparse.experiments.sampling import Item, by_class, draw, seeded_order
from labelparse.experiments.similarity import Similarity
from labelparse.parsing.parser import Parser
from labelparse.replies.record import Record, Stored

REASONING = "reasoning"
"""The condition of the zero-shot prompt that asks for reasons, which also writes the drafts."""
MIN_REASONING_LENGTH = 20
"""The characters that a draft must have besides its answer."""

Policy = Literal["label-random", "cross-random", "label-similar", "cross-similar"]


class ReasoningSettings(Section):
    """`model` answers `drafts` of the pool's items with `query`, and those that it gets right are demonstrations."""

    model: str
    query: str
    instruction: str | None = None
    drafts: StrictInt = Field(ge=1)
    max_tokens: StrictInt = Field(256, ge=1)


class ManyShotSettings(Section):
    per_class: list[Annotated[StrictInt, Field(ge=1)]] = Field(min_length=1)
    policies: list[Policy] = Field(["label-random"], min_length=1)
    seeds: RunCount = 3
    orderings: RunCount = 1
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"
    reasoning: ReasoningSettings | None = None


class Curve(Stored):
    """One selection policy at each of `shots`. `baseline` is the condition that has its zero-shot prompt."""

    condition: str
    baseline: str
    shots: list[int]


class _CurveTable(DesignTable):
    entry_key = "many_shot"
    entry_type = list[Curve]

    def results_by_model(self) -> list[list[list[ResultRow]]]:
        return [list(results) for _, results in groupby(self.results, lambda result: result[0]["model"])]


class ManyShotTable(_CurveTable):
    name = "many_shot"

    def contrasts(self) -> list[Contrast]:
        return [((curve.condition, shots), (curve.baseline, 0)) for curve in self.entry for shots in curve.shots]

    def findings(self) -> Iterator[str]:
        for results in self.results_by_model():
            best = max(results, key=lambda result: result[0]["score"])
            moves = f"the best prompt ({self.row_name(best[0])}) moves {self.change(best[0])} from zero-shot"
            yield f"On {self.model_name(best[0])}, {moves}. {parser_dependence(best)}"

    def views(self) -> Iterator[DesignView]:
        yield self.difference_view("Many-shot", "Each number of demonstrations against none.")

    def chart(self) -> ShotCurves:
        return ShotCurves(self.results)


class PoliciesTable(_CurveTable):
    name = "policies"

    def contrasts(self) -> list[Contrast]:
        first, *others = self.entry
        return [((curve.condition, shots), (first.condition, shots)) for curve in others for shots in curve.shots]

    def findings(self) -> Iterator[str]:
        for results in self.results_by_model():
            widest = max(results, key=lambda result: abs(result[0]["difference"]))
            row = widest[0]
            policy = f"the policy that differs most from {row['baseline']} ({self.row_name(row)})"
            yield f"On {self.model_name(row)}, {policy} moves {self.change(row)}. {parser_dependence(widest)}"

    def views(self) -> Iterator[DesignView]:
        caption = f"Each policy against {self.entry[0].condition}, at the same shots."
        yield self.difference_view("Selection policies", caption)


class PlateausTable(_CurveTable):
    name = "plateaus"
    subject = "Policy"

    def compute(self) -> Iterator[ResultRow]:
        """Each shot count is tested against each smaller one. The tests of one curve are one family."""
        for model in self.effects.models:
            for curve in self.entry:
                prompts = [(curve.baseline, 0), *((curve.condition, shots) for shots in curve.shots)]
                effects = self.effects.between(model, [(more, fewer) for fewer, more in combinations(prompts, 2)])
                if not effects:
                    continue
                gains = {(more[1], fewer[1]): each.intervals(len(effects)) for (more, fewer), each in effects.items()}
                key = next(iter(effects.values())).group.key.row | {"shots": None}
                for column, parser in enumerate(self.task.columns):
                    plateau = _plateau({pair: intervals[column] for pair, intervals in gains.items()})
                    yield key | {"parser": parser, "metric": self.task.primary_metric, **plateau}

    def row_name(self, row: ResultRow) -> str:
        return str(row["condition"])

    def findings(self) -> Iterator[str]:
        for results in self.results_by_model():
            shapes = []
            for row, *_ in results:  # With few items a curve looks flat early, so the bound is part of the finding.
                bound = "" if isnan(row["further_gain"]) else f" (at most {signed(row['further_gain'])})"
                shapes.append(f"{row['condition']}, {row['verdict']}{bound}")
            yield f"The curves of {self.model_name(results[0][0])}: {'; '.join(shapes)}. {parser_agreement(results)}"

    def views(self) -> Iterator[DesignView]:
        caption = (
            "The smallest shot count that no larger one significantly beats, and the most that more may still add."
        )
        verdict, others = VERDICT_COLUMNS
        further = "further_gain", "Further gain, at most", signed
        yield self.view("Where the curves flatten", caption, verdict, further, others)


def _plateau(gains: dict[tuple[int, int], EffectInterval]) -> ResultRow:
    """The smallest shot count that no larger one significantly beats. `gains` is by the larger and the smaller."""
    if any(gain.direction == UNDETERMINED for gain in gains.values()):
        return {"flat_from": None, "further_gain": nan, "verdict": UNDETERMINED}
    counts = sorted({shots for pair in gains for shots in pair})
    for shots in counts[:-1]:
        later = [gain for (_, fewer), gain in gains.items() if fewer == shots]
        if BETTER not in (directions := {gain.direction for gain in later}):
            verdict = f"{'falls' if WORSE in directions else 'no gain shown'} past {shots:,} shots"
            return {"flat_from": shots, "further_gain": max(gain.high for gain in later), "verdict": verdict}
    return {"flat_from": None, "further_gain": nan, "verdict": f"still rising at {counts[-1]:,} shots"}


class _Selector:
    """The selection policies over one `pool`."""

    def __init__(self, settings: ManyShotSettings, setup: Setup, pool: Sequence[Item]) -> None:
        self._settings = settings
        self._setup = setup
        self._pool_digest = digest(pool)
        self._pools = [seeded_order(pool, draw(setup.seed, "selection", seed)) for seed in range(settings.seeds)]
        self._nearest = cache(Similarity(settings.embedder, setup.pool_table, pool, setup.sample).nearest)
        self._rank = cache(draw)

    def conditions(self, zero_shot: Condition) -> Iterator[Condition]:
        """The `zero_shot` prompt with demonstrations, by each policy and at each count."""
        for policy, n in product(self._settings.policies, sorted(self._settings.per_class)):
            shots, label_wise = n * len(self._setup.labels), policy.startswith("label")
            is_random = policy.endswith("random")
            runs = (self._random_runs if is_random else self._similar_runs)(n if label_wise else shots, label_wise)
            name, per_draw = _curve_name(policy, zero_shot.name), self._settings.orderings if is_random else None
            yield zero_shot._replace(name=name, shots=shots, runs=list(runs), per_draw=per_draw)

    def _random_runs(self, count: int, label_wise: bool) -> Iterator[Demonstrations | PerItem]:
        for seed, pool in enumerate(self._pools):
            taken = [item for group in (by_class(pool).values() if label_wise else [pool]) for item in group[:count]]
            for ordering in range(self._settings.orderings):
                yield tuple(seeded_order(taken, draw(self._setup.seed, "order", seed, ordering)))

    def _similar_runs(self, count: int, label_wise: bool) -> Iterator[Demonstrations | PerItem]:
        """Similarity leaves a seed nothing to choose, so the runs differ only in their order."""
        for ordering in range(self._settings.orderings):
            order = draw(self._setup.seed, "order", 0, ordering)
            yield PerItem(partial(self._similar, count, label_wise, order), [count, order, self._pool_digest])

    def _similar(self, count: int, label_wise: bool, order: int, item: Item) -> Demonstrations:
        return tuple(sorted(self._nearest(item, count, label_wise), key=lambda each: self._rank(order, each.id)))


class ManyShot(Design):
    section = "many_shot"
    settings_type = ManyShotSettings
    tables = ManyShotTable, PoliciesTable, PlateausTable
    needs_zero_shot = has_long_prompts = True

    def __init__(self, settings: ManyShotSettings, setup: Setup) -> None:
        check_distinct("many_shot.per_class", settings.per_class)
        check_distinct("many_shot.policies", settings.policies)
        self._settings = settings
        self._setup = setup
        self._check_size(setup.pool, "texts outside the sample", "give a larger data.pool")
        self._without_reasoning = list(_Selector(settings, setup, setup.pool).conditions(Condition("", 0, [()])))
        self.conditions = self._without_reasoning
        self.fixed_settings = {}
        if any(policy.endswith("similar") for policy in settings.policies):
            self.fixed_settings["embedder"] = settings.embedder
        if settings.reasoning:
            self.fixed_settings |= {f"reasoning.{key}": value for key, value in settings.reasoning if key != "drafts"}
            self.drafting = self._drafting(settings.reasoning)

    def manifest_entries(self, asked: frozenset[str]) -> dict[str, Any]:
        shots = [n * len(self._setup.labels) for n in sorted(self._settings.per_class)]
        curves = [
            Curve(condition=_curve_name(policy, baseline), baseline=baseline, shots=shots).model_dump()
            for baseline in (["", REASONING] if self.drafting else [""])
            for policy in self._settings.policies
        ]
        return {"many_shot": curves}

    def _check_size(self, pool: Sequence[Item], source: str, advice: str) -> None:
        most, classes, labels = max(self._settings.per_class), by_class(pool), self._setup.labels
        needs = {"in all": (most * len(labels), len(pool))}
        if any(policy.startswith("label") for policy in self._settings.policies):
            needs |= {f"for {label!r}": (most, len(classes[label])) for label in labels}
        for where, (needed, there) in needs.items():
            if there < needed:
                raise ValueError(
                    f"{most:,} a class need {needed:,} {source} {where}, and there are {there:,}:"
                    f" lower many_shot.per_class, or {advice}"
                )

    def _drafting(self, reasoning: ReasoningSettings) -> Drafting:
        """A demonstration with reasoning is the query and, in place of its label, a whole reply."""
        if reasoning.model not in self._setup.models:
            raise ValueError(f"many_shot.reasoning.model: {reasoning.model} is not among the study's models")
        templates = reasoning.model_dump(include={"instruction", "query"}, exclude_none=True)
        templates["demonstration"] = reasoning.query + "\n{label}"
        zero_shot = Condition(REASONING, 0, [()], templates=templates, max_tokens=reasoning.max_tokens)
        items = self._setup.pool[: reasoning.drafts]

        def use(drafts: Iterable[Record]) -> None:
            kept = {draft.item: (draft.output or "").strip() for draft in drafts if draft.kept}
            pool = [item._replace(reasoning=kept[item.id]) for item in items if item.id in kept]
            self._check_size(pool, "drafts that reason their way to gold", "raise many_shot.reasoning.drafts")
            curves = _Selector(self._settings, self._setup, pool).conditions(zero_shot)
            self.conditions = [*self._without_reasoning, zero_shot, *curves]

        return Drafting(reasoning.model, zero_shot, items, self._reasons_to_gold, use)

    def _reasons_to_gold(self, draft: Record) -> bool:
        """A truncated draft would teach a model to break off too, and a bare answer to give no reasons."""
        options = draft.options or self._setup.options
        label = Parser(options or self._setup.labels)(draft.output)
        answer = len(draft.gold) + len((options or {}).get(draft.gold, ""))
        reasons = len((draft.output or "").strip()) - answer
        return draft.finish_reason != "length" and label == draft.gold and reasons >= MIN_REASONING_LENGTH


def _curve_name(policy: Policy, baseline: str) -> str:
    return f"{policy} with {baseline}" if baseline else policy


DESIGN = ManyShot
