"""The design `[audit]`: the prompt without each example or pair and with each candidate, and which to keep."""

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from operator import itemgetter
from pathlib import Path
from statistics import fmean
from typing import Any, Literal

from pydantic import Field, StrictInt

from labelparse._util.formatting import decimal, listed, signed
from labelparse.analysis.group_scores import ResultRow
from labelparse.experiments.chart_types import Forest
from labelparse.experiments.design import Condition, Design, Section, Setup, check_distinct, digest, fixed_condition
from labelparse.experiments.design_table import (
    INTERVAL_CAPTION,
    SPREAD_COLUMN,
    VERDICT_COLUMNS,
    DesignTable,
    DesignView,
    parser_agreement,
)
from labelparse.experiments.effects import Contrast, EffectInterval, PromptKey
from labelparse.experiments.sampling import Item, PromptExample, text_key
from labelparse.parsing.parser import Parser
from labelparse.replies.record import Stored, errors_from
from labelparse.replies.values import as_id, as_text, column_key, shown

MOST_TRIALS = 2000
JOIN = " + "
"""Joins the ids of examples that are left out together."""
KEEP, PRUNE, UNDETERMINED = "keep", "prune", "undetermined"
HELPS_MODEL, HELPS_PARSER, HELPS_PARSER_AT_LEAST = "the model", "only the parser", "the parser at least"
NEEDED, NOT_NEEDED, FAILS, NOT_ASKED = "needs it", "passes without it", "fails either way", "not asked"
# A mistyped number, or a name such as `test #47`, is no text to ask about.
_ITEM_NUMBER = re.compile(r"(\w+ )?\S*\d\S*")

TrialKind = Literal["example", "pair", "candidate", "pruned"]


class AuditSettings(Section):
    """An example is pruned where its benefit is shown to lie below `margin`. More than `cap` of them get a warning."""

    candidates: Path | None = None
    pairs: bool = False
    margin: float = Field(0.02, gt=0, lt=1)
    cap: StrictInt = Field(8, ge=1)


class Provenance(Stored):
    """Why an example is there. Its motivating `case` is asked as `item`. It was first validated on `model`."""

    id: str
    case: str = ""
    item: str | None = None
    model: str = ""
    added: str = ""


class AuditTrial(Stored):
    """The prompt with some examples left out or, for a candidate, with one added.

    It is compared with the whole prompt, or with that of the trial that it comes `after`.
    """

    kind: TrialKind
    examples: list[str]
    condition: str
    shots: int
    after: "AuditTrial | None" = None


class AuditEntry(Stored):
    examples: list[Provenance]
    candidates: list[Provenance]
    trials: list[AuditTrial]
    margin: float
    cap: int


class AuditTable(DesignTable):
    """`difference` is the benefit: the score with the examples of a trial, less the score without them."""

    name = entry_key = "audit"
    entry_type = AuditEntry
    subject = "Example"

    def contrasts(self) -> list[Contrast]:
        return list(map(self._contrast, self.entry.trials))

    def _contrast(self, trial: AuditTrial) -> Contrast:
        changed = trial.condition, trial.shots
        whole = (trial.after.condition, trial.after.shots) if trial.after else ("", len(self.entry.examples))
        return (changed, whole) if trial.kind == "candidate" else (whole, changed)

    def compute(self) -> Iterator[ResultRow]:
        """All trials on all models are one family, since any harm among them fails a build.

        Pruned sets are chosen from those results, and are a family of their own.
        """
        trials = self.entry.trials
        effects = {model: self.effects.between(model, self.contrasts()) for model in self.effects.models}
        pruned = sum(trial.kind == "pruned" for trial in trials)
        for trial in trials:
            contrast = self._contrast(trial)
            family = len(effects) * (pruned if trial.kind == "pruned" else len(trials) - pruned)
            found: list[ResultRow] = []
            for model in (model for model in effects if contrast in effects[model]):
                rows = list(effects[model][contrast].rows(family, self._verdict))
                columns = self._trial_columns(trial, model) | {"helps": _helps(rows)}
                columns["current"] = model in self.experiment.current_models
                found += [row | columns | {"harm": row["difference_high"] < 0} for row in rows]
            flips = _sign_flips(found)
            yield from (row | {"flips": flips[row["parser"]]} for row in found)

    def _verdict(self, benefit: EffectInterval) -> str:
        """A benefit that is shown is kept, however small."""
        return KEEP if benefit.low > 0 else PRUNE if benefit.high < self.entry.margin else UNDETERMINED

    def _trial_columns(self, trial: AuditTrial, model: str) -> ResultRow:
        name, every = JOIN.join(trial.examples), self.entry.examples + self.entry.candidates
        source = next((each for each in every if each.id == name and trial.kind != "pruned"), None)
        return {
            "condition": trial.condition,
            "shots": trial.shots,
            "kind": trial.kind,
            "example": name,
            "after": JOIN.join(trial.after.examples) if trial.after else "",
            "margin": self.entry.margin,
            "case": source and source.case,
            "validated_on": source and source.model,
            "added": source and source.added,
            "case_result": source and source.item and self._case_result(model, trial, source.item),
        }

    def _case_result(self, model: str, trial: AuditTrial, item: str) -> str:
        """A case passes where most of its repeats are right."""
        with_it, without = (self._case_replies.get((model, prompt, item)) for prompt in self._contrast(trial))
        if not (with_it and without):
            return NOT_ASKED
        return NOT_NEEDED if fmean(without) > 0.5 else NEEDED if fmean(with_it) > 0.5 else FAILS

    @cached_property
    def _case_replies(self) -> dict[tuple[str, PromptKey, str], list[bool]]:
        """Whether each reply to a motivating case is right, as the default parser reads it."""
        manifest, right = self.experiment.manifest, defaultdict(list)
        for record in self.experiment.records():
            if record.case and record.error is None:
                parser = Parser(record.options or manifest.options or manifest.labels)
                label = parser.explain(record.output, record.finish_reason).label
                right[record.model, (record.condition, record.shots), record.item].append(label == record.gold)
        return right

    def harms(self) -> list[str]:
        """The examples, and pairs of them, that are shown to lower the score of a model that the study still has."""
        rows = [row for row, *_ in self.results if row["harm"] and row["current"]]
        alone = {(row["model"], row["example"]) for row in rows if row["kind"] == "example"}
        harmful = (row for row in rows if row["kind"] == "example" or _only_as_a_pair(row, alone))
        return [f"{row['example']} on {self.model_name(row)}" for row in harmful]

    def findings(self) -> Iterator[str]:
        singles = [result for result in self.results if result[0]["kind"] == "example"]
        for model in dict.fromkeys(result[0]["model"] for result in singles):
            results = [result for result in singles if result[0]["model"] == model]
            verdicts = (
                f"{verdict}: {listed(names, most=8)}"
                for verdict in (KEEP, PRUNE, UNDETERMINED)
                if (names := [row["example"] for row, *_ in results if row["verdict"] == verdict])
            )
            yield f"Audit of {self.model_name(results[0][0])}: {'; '.join(verdicts)}. {parser_agreement(results)}"
        yield from (f"{title}: {listed(names, most=8)}." for title, names in self._notable().items() if names)

    def _notable(self) -> dict[str, list[str]]:
        """The examples that a reader should look at, by the reason."""
        rows = [result[0] for result in self.results]
        kept = {(row["model"], row["example"]) for row in rows if row["verdict"] == KEEP}

        def named(test: Callable[[ResultRow], bool], *kinds: str) -> list[str]:
            return [f"{row['example']} on {self.model_name(row)}" for row in rows if row["kind"] in kinds and test(row)]

        def flipping(how: str) -> list[str]:
            return list(
                dict.fromkeys(row["example"] for row in rows if row["kind"] == "example" and row["flips"] == how)
            )

        return {
            "Shown to do harm": self.harms(),
            "Helps only the parser": named(lambda row: row["helps"] == HELPS_PARSER, "example", "candidate"),
            "Shown to help as a pair, though neither is alone": named(
                lambda row: row["verdict"] == KEEP and _only_as_a_pair(row, kept), "pair"
            ),
            "Worth adding": named(lambda row: row["verdict"] == KEEP, "candidate"),
            "Not worth adding": named(lambda row: row["verdict"] == PRUNE, "candidate"),
            "Helps one model and harms another": flipping("shown"),
            "Changes sign between models, though only one sign is shown": flipping("in sign"),
            "The motivating case passes without it": named(lambda row: row["case_result"] == NOT_NEEDED, "example"),
        }

    def notes(self) -> Iterator[str]:
        if (count := len(self.entry.examples)) > self.entry.cap:
            yield f"The prompt has {count:,} examples, which is past the cap of {self.entry.cap:,}."

    def row_name(self, row: ResultRow) -> str:
        prefix = {"candidate": "add ", "pruned": "pruned together: "}.get(row["kind"], "")
        return f"{prefix}{row['example']}" + (f", after {row['after']}" if row["after"] else "")

    def views(self) -> Iterator[DesignView]:
        caption = (
            f"Benefit is the {self.metric} with the examples less that without them. Keep: a benefit"
            f" is shown. Prune: it is shown to lie below {self.entry.margin:g}. Detects: the smallest change that these"
            f" items show with 80% power. {INTERVAL_CAPTION}"
        )
        verdict, others = VERDICT_COLUMNS
        numbers = ("difference", "Benefit", signed), SPREAD_COLUMN, ("detectable", "Detects", decimal)
        audit = self.view("Example audit", caption, *numbers, verdict, ("helps", "Helps"), others)
        audit.rows.sort(key=itemgetter("model"))
        for row in audit.rows:
            row["helps"] = "" if row["helps"] == HELPS_MODEL else row["helps"]  # "Keep" says as much.
        yield audit
        history = ("validated_on", "Validated on"), ("added", "Added"), ("case", "Case"), ("case_result", "The case")
        cases = self.view(
            "Motivating cases", "Whether the case that an example was added for still needs it.", *history
        )
        yield cases._replace(rows=[row for row in audit.rows if row["case"]])

    def chart(self) -> Forest:
        title = f"Benefit in {self.metric}: keep right of 0, prune left of the dashed margin"
        return self.difference_forest(title, self.entry.margin)


def _helps(result: list[ResultRow]) -> str:
    """A benefit that some parser shows and the reference rules out lies in the form of the replies alone."""
    reference, *parsers = (row["verdict"] for row in result)
    if reference == KEEP:
        return HELPS_MODEL
    return "" if KEEP not in parsers else HELPS_PARSER if reference == PRUNE else HELPS_PARSER_AT_LEAST


def _sign_flips(rows: list[ResultRow]) -> dict[str, str]:
    """By parser, whether the models give both signs: `shown` if both are significant, and `in sign` if one is."""
    flips = {}
    for parser in {row["parser"] for row in rows}:
        own = [row for row in rows if row["parser"] == parser]
        significant = any(row["verdict"] == KEEP for row in own) + any(row["harm"] for row in own)
        both_signs = any(row["difference"] > 1e-9 for row in own) and any(row["difference"] < -1e-9 for row in own)
        flips[parser] = ("", "in sign", "shown")[significant] if both_signs else ""
    return flips


def _only_as_a_pair(row: ResultRow, alone: Container[tuple[str, str]]) -> bool:
    """Whether a row is about a pair, neither of whose examples is in `alone` for its model."""
    return row["kind"] == "pair" and not any((row["model"], each) in alone for each in row["example"].split(JOIN))


class Audit(Design):
    section = "audit"
    settings_type = AuditSettings
    tables = (AuditTable,)

    def __init__(self, settings: AuditSettings, setup: Setup) -> None:
        if not setup.examples:
            raise ValueError("audit needs data.examples, the file of examples to audit")
        self._setup = setup
        names, candidates = ([each.item.id for each in file] for file in (setup.examples, setup.candidates))
        check_distinct("the ids of the examples and candidates", names + candidates)
        count = len(names) + len(candidates) + settings.pairs * len(names) * (len(names) - 1) // 2
        if count > MOST_TRIALS:
            raise ValueError(f"the audit would try {count:,} prompts, and the limit is {MOST_TRIALS:,}")
        self.conditions: list[Condition] = []
        self.cases: list[tuple[Condition, Item]] = []
        trials = [self._trial("example", [name]) for name in names]
        trials += [self._trial("pair", pair) for pair in combinations(names, 2)] if settings.pairs else []
        trials += [self._trial("candidate", [name]) for name in candidates]
        self._entry = AuditEntry(
            examples=list(map(self._provenance, setup.examples)),
            candidates=list(map(self._provenance, setup.candidates)),
            trials=trials,
            margin=settings.margin,
            cap=settings.cap,
        )
        if setup.stored.get("audit"):
            with errors_from("the manifest's audit"):
                self._keep_pruned(AuditEntry.model_validate(setup.stored["audit"]))

    @staticmethod
    def candidates_file(settings: AuditSettings) -> Path | None:
        return settings.candidates

    def manifest_entries(self, asked: frozenset[str]) -> dict[str, Any]:
        return {"audit": self._entry.model_dump()}

    def add_pruned(self, examples: Sequence[str], gone: Sequence[str]) -> None:
        """Add the trial that leaves out these examples together, after those that are `gone`."""
        if (trial := self._trial("pruned", examples, gone)) not in self._entry.trials:
            self._entry.trials.append(trial)

    def _keep_pruned(self, stored: AuditEntry) -> None:
        """A pruned set that was run stays part of the audit for as long as the examples are the same."""
        same = [each.id for each in stored.examples] == [each.id for each in self._entry.examples]
        for trial in stored.trials:
            if same and trial.kind == "pruned":
                self.add_pruned(trial.examples, trial.after.examples if trial.after else ())

    def _trial(self, kind: TrialKind, changed: Sequence[str], gone: Sequence[str] = ()) -> AuditTrial:
        """A trial, whose condition joins the design's."""
        condition = self._condition([*changed, *gone])
        if all(each.name != condition.name for each in self.conditions):
            self.conditions.append(condition)
        after = self._trial(kind, gone) if gone else None
        return AuditTrial(
            kind=kind, examples=list(changed), condition=condition.name, shots=condition.shots, after=after
        )

    def _condition(self, changed: Sequence[str]) -> Condition:
        """The prompt without the examples, or with the candidate, whose ids are `changed`."""
        examples = [each.item for each in self._setup.examples]
        added = [each.item for each in self._setup.candidates if each.item.id in changed]
        left_out = JOIN.join(item.id for item in examples if item.id in changed)
        name = f"without {left_out}" if left_out else f"with {changed[0]}"
        return fixed_condition(name, [item for item in examples if item.id not in changed] + added)

    def _provenance(self, example: PromptExample) -> Provenance:
        """An example's optional columns. Its motivating case joins the design's, with and without the example."""
        name, row = example.item.id, {column_key(column): value for column, value in example.row.items()}
        if JOIN in name:
            raise ValueError(f"{example.file}: the id {shown(name)} holds {JOIN!r}, which joins the ids of a pair")
        added = as_text(row.get("added")).strip().removesuffix(" 00:00:00")
        found = Provenance(id=name, case=as_id(row.get("case")), model=as_text(row.get("model")).strip(), added=added)
        if found.case:
            case = self._case(found.case, example)
            found.item = case.id
            self.cases += [(self._setup.few_shot[0], case), (self._condition([name]), case)]
        return found

    def _case(self, written: str, example: PromptExample) -> Item:
        """An item of the data by its number or its text, or else a text of its own, which has the example's label."""
        item = example.item if text_key(written) == text_key(example.item.text) else self._data.get(text_key(written))
        if item is None and (example.item.options or _ITEM_NUMBER.fullmatch(written)):
            raise ValueError(
                f"{example.file}: the case of example {shown(example.item.id)} is {shown(written)},"
                " but the data has no item of that number or text"
            )
        item = item or example.item._replace(text=written)
        return item._replace(id=f"case {digest(item[1:])}")

    @cached_property
    def _data(self) -> dict[str, Item]:
        """The data's items by text and by number."""
        data = self._setup.data
        return {text_key(item.text): item for item in reversed(data)} | {item.id: item for item in data}


DESIGN = Audit
