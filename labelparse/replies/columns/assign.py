"""Giving a table's fields their roles. Names suggest, and a sample of the rows decides."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from labelparse.replies.columns.fields import LIST_PATH, SampledField, TableSample
from labelparse.replies.columns.free_fields import FreeFields, correct_kinds
from labelparse.replies.columns.gold_columns import choose_gold, has_copied_reasoning, may_be_parsed
from labelparse.replies.columns.named_columns import named_roles
from labelparse.replies.columns.option_columns import (
    OptionFields,
    column_keys,
    labels_in_prompts,
    list_keys,
    names_an_option,
    option_columns,
    option_list,
    prompt_with_options,
)
from labelparse.replies.columns.other_answers import check_unscored, choose_predictions
from labelparse.replies.columns.reply_columns import choose_replies
from labelparse.replies.columns.roles import REORDERED, ROLES, flag, is_setting, usual_columns
from labelparse.replies.probe import fraction
from labelparse.replies.settings import ReadSettings


@dataclass
class Columns:
    """The fields that hold each role. A field is a column's name or, if it is among `nested`, a JMESPath expression."""

    outputs: tuple[str, ...]
    """The reply. There are several where each model, prompt or sample has a column."""
    roles: dict[str, str]
    predictions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The stored predictions that belong to each output."""
    conditions: tuple[str, ...] = ()
    """Further fields that tell one run from another."""
    ids: tuple[str, ...] = ()
    """Further fields that tell one item from another."""
    options: OptionFields | None = None
    echo: str | None = None
    """The field that the replies begin with, as a base model's decoded text begins with its prompt."""
    question: str | None = None
    """Where there are no ids, a field whose text may show that rows are of one item."""
    listed_labels: tuple[str, tuple[str, ...]] | None = None
    """A field whose text lists the labels, and those labels."""
    label_lists: bool = False
    """A list in the reply's cell is one answer of several labels, and not several replies."""
    doubtful_gold: bool = False
    """The gold may be a parse of the replies, so a gold file beside them comes first."""
    gold_file: tuple[Path, str] | None = None
    """A table of items, and the field of ids by which it is joined."""
    names: frozenset[str] = frozenset()
    """All columns of the first rows."""
    nested: dict[str, str] = field(default_factory=dict)
    """The nested fields in use, each with its keys written as a path."""
    literals: tuple[str, ...] = ()
    """The columns in use whose text is a list or an object."""
    warnings: tuple[str, ...] = ()

    def by_role(self) -> dict[str, tuple[str, ...]]:
        """All the fields of each role that has any."""
        found = {"output": self.outputs} | {role: (name,) for role, name in self.roles.items()}
        further = {
            "extracted": tuple(dict.fromkeys(name for names in self.predictions.values() for name in names)),
            "item": self.ids,
            "condition": self.conditions,
            "options": self.options.columns if self.options else (),
        }
        return found | {role: found.get(role, ()) + names for role, names in further.items() if names}

    def used(self) -> set[str]:
        """The fields that have a role."""
        return {name for names in self.by_role().values() for name in names}

    @property
    def list_path(self) -> str | None:
        """Where a column's list has an object for each reply, the start of the expressions that lead into it."""
        match = LIST_PATH.match(self.outputs[0]) if self.outputs[0] in self.nested else None
        return match[0] if match else None


def find_columns(sample: TableSample, settings: ReadSettings, joined: Collection[str], scoring: bool) -> Columns:
    """Decide every role. `joined` names the columns that a gold file added. Labelling needs fewer than `scoring`."""
    correct_kinds(sample)
    roles = named_roles(sample, settings, scoring)
    taken = {each.keys for fields in roles.values() for each in fields}
    free = [each for each in sample.fields if each.keys not in taken and each.keys[:-1] not in taken]
    separate = {} if "options" in roles or settings.has_no("options") else option_columns(free)
    if len(roles.get("options", ())) > 1 and settings.chosen("options"):
        separate = {str(number): each for number, each in enumerate(roles.pop("options"), 1)}

    table = FreeFields(sample.file, [each for each in free if each not in separate.values()], settings, joined, scoring)
    gold = next(iter(roles.get("gold") or roles.get("targets") or ()), None)
    outputs = roles.pop("output", None) or choose_replies(table, gold)
    columns = Columns(_names(outputs), {})
    if not gold and not settings.has_no("gold"):
        gold, columns.doubtful_gold = _inferred_gold(table, outputs, has_options="options" in roles or bool(separate))
        roles |= {"gold": [gold]} if gold else {}
    chosen_predictions = roles.pop("extracted", [])
    if scoring:
        predictions = choose_predictions(table, outputs, gold, chosen_predictions)
        columns.predictions = {output.name: _names(fields) for output, fields in predictions.items() if fields}
        if gold and {"output", "extracted"}.isdisjoint(settings.columns):
            check_unscored(table, outputs, gold, {gold, *outputs}.union(*predictions.values()))
    if settings.multiple or ("gold" in roles and roles["gold"][0].has_lists):
        columns.label_lists = outputs[0].bare and not any("," in text for text in outputs[0].texts)

    rest = [each for each in free if each not in outputs and each.filled]
    _add_options(columns, separate, roles, outputs[0], rest, settings)
    columns.echo = next((each.name for each in rest if _is_echoed(each, outputs[0])), None)
    if scoring:
        _add_runs_and_items(columns, roles, rest, settings)
    columns.roles = {role: fields[0].name for role, fields in roles.items()}
    columns.warnings = tuple(table.warnings)
    return _with_nesting(columns, sample)


def log_columns(sample: TableSample, settings: ReadSettings, joined: Collection[str]) -> Columns:
    """A log's columns are named after their roles. Those of a gold file fill the roles that the log lacks."""
    own = {each.name for each in sample.fields}.difference(joined)
    chosen = {role: _names(fields) for role, fields in sample.chosen(settings).items()}
    roles = {role: role for role in ROLES if not settings.has_no(role)}
    for role in set(ROLES) - own - {"output", "extracted"}:
        if names := usual_columns(role, joined):
            roles[role] = names[0]
    roles |= {role: fields[0] for role, fields in chosen.items()}
    if "gold" in chosen:
        roles.pop("targets", None)
    output = roles.pop("output")
    columns = Columns((output,), roles, conditions=chosen.get("condition", ())[1:], ids=chosen.get("item", ())[1:])
    if "extracted" in roles:
        columns.predictions = {output: (roles.pop("extracted"),)}
    return _with_nesting(columns, sample)


def _names(fields: list[SampledField]) -> tuple[str, ...]:
    return tuple(each.name for each in fields)


def _inferred_gold(
    table: FreeFields, outputs: list[SampledField], has_options: bool
) -> tuple[SampledField | None, bool]:
    """The gold, and whether it may only be a parse of the replies."""
    gold = choose_gold(table, outputs, has_options)
    if not gold or not table.scoring or not may_be_parsed(gold, outputs[0]):
        return gold, False
    table.warnings.append(
        f"No sampled reply differs from {gold.name!r}, so it may be parsed from them. Give the gold with"
        f" --gold-file or --column gold=NAME, or confirm it with {flag('gold', gold.name)}."
    )
    return None if has_copied_reasoning(table, outputs[0]) else gold, True


def _add_options(
    columns: Columns,
    separate: dict[str, SampledField],
    roles: dict[str, list[SampledField]],
    output: SampledField,
    rest: list[SampledField],
    settings: ReadSettings,
) -> None:
    """Work out the options' keys or, where no field holds the options or the labels, look for them in the prompt."""
    gold, labels = next(iter(roles.get("gold", ())), None), list(map(str, settings.labels or ()))
    guide = None if "options" in settings.columns else gold  # Gold shows which options are meant, unless the user has.
    if guide and REORDERED.search(guide.name):  # `shuffled_answer` names one of the `shuffled_options`.
        shuffled = option_list([each for each in rest if REORDERED.search(each.name)])
        roles |= {"options": [shuffled]} if shuffled else {}
    if separate and (not guide or names_an_option(guide, separate)):
        columns.options = OptionFields(_names([*separate.values()]), column_keys(separate, output, labels))
    elif "options" in roles:
        if not labels and "labels" not in roles and (keys := list_keys(roles["options"][0], output, gold)):
            columns.options = OptionFields(keys=keys)
    elif guide and "labels" not in roles:
        prompts = [each for each in rest if each.kind in ("input", "unknown") and not each.bare]
        if prompt := prompt_with_options(prompts, guide):
            columns.options = OptionFields(prompt=prompt)
        columns.listed_labels = None if labels else labels_in_prompts(prompts, guide)


def _add_runs_and_items(
    columns: Columns, roles: dict[str, list[SampledField]], rest: list[SampledField], settings: ReadSettings
) -> None:
    """Note the further fields that may tell runs or items apart."""
    if "condition" in settings.columns:
        columns.conditions = _names(roles.get("condition", [])[1:])
    else:
        columns.conditions = _names([each for each in rest if is_setting(each.keys[-1]) and each.bare])
    if "item" in roles:
        columns.ids = _names(roles["item"][1:])
    elif not settings.has_no("item"):
        columns.question = _question(rest)


def _is_echoed(prompt: SampledField, output: SampledField) -> bool:
    pairs = zip(prompt.texts, output.texts, strict=True)
    is_prompt = prompt.kind == "input" and not prompt.is_nested and not prompt.bare
    return is_prompt and fraction(start and text.startswith(start) for start, text in pairs if text) >= 0.9


def _question(fields: list[SampledField]) -> str | None:
    """The input that differs most from row to row. Of a question and a prompt that holds it, the question."""
    columns = [each for each in fields if not each.is_nested]
    inputs = [each for each in columns if each.kind == "input" or each.words == {"text"}]
    inputs = inputs or [each for each in columns if each.kind == "unknown" and not each.bare]
    return max(inputs, key=lambda each: (len(set(each.texts)), -len(each.filled[0]))).name if inputs else None


def _with_nesting(columns: Columns, sample: TableSample) -> Columns:
    """Note which of the fields in use have to be decoded or looked up in each row."""
    used = {*columns.used(), columns.options and columns.options.prompt}
    fields = [each for each in sample.fields if each.name in used]
    columns.nested = {each.name: "/".join(each.keys) for each in fields if each.is_nested}
    roots = dict.fromkeys(each.keys[0] for each in fields if each.is_nested or each.literal)
    columns.literals = tuple(name for name in roots if any(type(row.get(name)) is str for row in sample.rows))
    return columns
