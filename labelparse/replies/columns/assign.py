"""Which field of a table is the reply, which the gold, and so on. Names suggest, and a sample of rows decides."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from string import ascii_lowercase
from typing import Any

from labelparse.parsing.result import REASONS
from labelparse.replies.columns.fields import SampledField, find_fields, quoted, share
from labelparse.replies.columns.option_columns import (
    fit_gold,
    labels_in_prompts,
    option_columns,
    option_keys,
    option_list,
    prompt_with_options,
)
from labelparse.replies.columns.reply_columns import REORDERED, Chooser, ask
from labelparse.replies.columns.roles import ROLES, SPEAKER, flag, is_setting, usual_columns, words
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import Row, as_collection, as_literal, as_number, as_text, column_key, column_named

_SAMPLES = re.compile(r'(\w+|"(?:[^"\\]|\\.)+")\[\*?\]\.')
_SMALL_KEY = re.compile("[a-j]")
_BY_NAME = (
    "model",
    "shots",
    "task",
    "condition",
    "repeat",
    "labels",
    "options",
    "finish_reason",
    "reading",
    "failed",
    "error",
)
_NOT_FOR_LABELLING = ("shots", "condition", "reading")


@dataclass
class Columns:
    """The fields that hold each role. A field is a column's name or, if it is among `nested`, a JMESPath expression."""

    outputs: tuple[str, ...]
    """The reply. There are several where each model, prompt or sample has a column."""
    roles: dict[str, str] = field(default_factory=dict)
    predictions: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The stored predictions that belong to each output."""
    conditions: tuple[str, ...] = ()
    """Further fields that tell one run from another."""
    ids: tuple[str, ...] = ()
    """Further fields that tell one item from another."""
    options: dict[str, str] = field(default_factory=dict)
    """The column of each option, by key."""
    option_keys: tuple[str, ...] | None = None
    """The keys of a list of options, if they are not letters."""
    prompt: str | None = None
    """The field whose text lists the options."""
    echo: str | None = None
    """The field that the replies begin with, as a base model's decoded text begins with its prompt."""
    question: str | None = None
    """Where there are no ids, a field whose text may show that rows are of one item."""
    listed_labels: tuple[str, tuple[str, ...]] | None = None
    """A field whose text lists the labels, and those labels."""
    doubtful_gold: bool = False
    """The gold may be a parse of the replies, so that a gold file beside them comes first."""
    nested: tuple[str, ...] = ()
    literals: tuple[str, ...] = ()
    """The columns whose text is a list or an object."""
    label_lists: bool = False
    """A list in the reply's cell is one answer of several labels, and not several replies."""
    titles: dict[str, str] = field(default_factory=dict)
    """Of several outputs, the text that names each one's run."""
    warnings: tuple[str, ...] = ()

    @property
    def samples(self) -> str | None:
        """The start of the expressions that lead into a list which has an object for each reply."""
        match = _SAMPLES.match(self.outputs[0]) if self.outputs[0] in self.nested else None
        return match[0] if match else None


@lru_cache(maxsize=256)
def expression(text: str) -> Any:
    """A compiled JMESPath expression, or None if the text is none."""
    import jmespath

    try:
        return jmespath.compile(text)
    except jmespath.exceptions.JMESPathError:
        return None


class TableSample:
    """Some rows of the files that have the same columns."""

    def __init__(self, file: str, rows: Sequence[Row], names: Iterable[str], origins: Sequence[int] = ()) -> None:
        self.file, self.rows = file, rows
        self.origins = origins or [0] * len(rows)
        """Which file each row is from."""
        self.fields = find_fields(rows, names)

    def named(self, wanted: str) -> list[SampledField]:
        """The fields that a user means by a name, by a name with `*` in it, or by a JMESPath expression."""
        fields = {each.name: each for each in self.fields}
        if wanted in fields:
            return [fields[wanted]]
        if "*" in wanted and (matches := [each for name, each in fields.items() if fnmatchcase(name, wanted)]):
            return matches
        if "*" not in wanted and (name := column_named(wanted, fields)):
            return [fields[name]]
        if not (compiled := expression(_SAMPLES.sub(r"\1[0].", wanted, 1) if _SAMPLES.match(wanted) else wanted)):
            return []
        roots = [each for each in self.fields if not each.is_nested and quoted(each.name) in wanted]
        cells = [compiled.search({each.name: as_literal(row.get(each.name)) for each in roots}) for row in self.rows]
        if not roots or all(cell is None for cell in cells):
            return []
        self.fields.append(SampledField(wanted, (roots[0].name, wanted), cells, kind="other"))
        return self.fields[-1:]

    def chosen(self, settings: ReadSettings) -> dict[str, list[SampledField]]:
        """Those of the user's choices that these rows have, by role."""
        found = {role: [each for name in settings.chosen(role) for each in self.named(name)] for role in ROLES}
        return {role: list(dict.fromkeys(fields)) for role, fields in found.items() if fields}

    def usual(self, role: str, taken: Collection[SampledField] = ()) -> list[SampledField]:
        """The fields that have a role's likeliest usual name. A column comes before a nested field."""
        free = [each for each in self.fields if each not in taken]
        columns = {each.name: each for each in free if not each.is_nested}
        if names := usual_columns(role, columns):
            return [columns[name] for name in names]
        nested = [each for each in free if each.is_nested and each.filled]
        if role in ("error", "failed", "reading", "condition", "labels"):
            return []
        names = usual_columns(role, (each.keys[-1] for each in nested))
        return [each for each in nested if each.keys[-1] in names]


def find_item(
    sample: TableSample, roles: Mapping[str, SampledField], taken: Collection[SampledField]
) -> SampledField | None:
    """The id: a field with a usual name, or else one such as `probe_index` that no two rows of a run share."""
    if usual := [each for each in sample.usual("item", taken) if each.filled and "[]" not in each.name]:
        best = max(usual, key=lambda each: len(set(each.texts)))
        if not best.is_nested:
            return best
    run = [roles[role].texts for role in ("task", "model", "shots", "condition", "repeat") if role in roles]
    for each in sample.fields:
        is_full = (
            each.kind == "id" and each not in taken and len(each.filled) == len(each.texts) and "[]" not in each.name
        )
        if is_full and len(set(zip(sample.origins, each.texts, *run, strict=True))) == len(each.texts):
            return each
    return None


def find_columns(
    sample: TableSample, settings: ReadSettings, joined: Collection[str] = (), scoring: bool = True
) -> Columns:
    """Decide every role. `joined` names the columns that a gold file gave. Labelling, unlike `scoring`, needs few."""
    chosen = sample.chosen(settings)
    taken = {each for fields in chosen.values() for each in fields}
    roles = {role: fields[0] for role, fields in chosen.items() if role not in ("output", "extracted")}
    _mark_special_columns(sample)
    for role in _BY_NAME:
        if role in roles or settings.has_no(role) or (role in _NOT_FOR_LABELLING and not scoring):
            continue
        found = [each for each in sample.usual(role, taken) if _fits(role, each)] or _by_words(role, sample, taken)
        if len({tuple(each.texts) for each in found}) > 1 and not found[0].is_nested and scoring:
            raise ask(sample.file, role, found)
        if found and (len(found) == 1 or not found[0].is_nested):
            roles[role] = found[0]
            taken.update(found)
    if "item" not in roles and not settings.has_no("item") and (item := find_item(sample, roles, taken)):
        roles["item"] = item
        taken.add(item)

    free = [
        each for each in sample.fields if each not in taken and not any(map(taken.__contains__, _parents(each, sample)))
    ]
    separate = _option_columns(chosen.get("options", []), free, roles, settings)
    chooser = Chooser(sample.file, [each for each in free if each not in separate.values()], settings, joined, scoring)
    gold = roles.get("gold") or roles.get("targets")
    outputs = chosen.get("output") or chooser.outputs(gold)
    if (
        gold is None
        and not settings.has_no("gold")
        and (gold := chooser.gold(outputs, "options" in roles or bool(separate)))
    ):
        roles["gold"] = gold
    is_reordered = gold and REORDERED.search(gold.name) and "options" not in settings.columns
    if is_reordered and (reordered := option_list([each for each in free if REORDERED.search(each.name)])):
        roles["options"] = reordered
    doubtful = bool(gold and scoring and "gold" not in chosen and chooser.is_never_contradicted(gold, outputs[0]))
    if gold and doubtful:
        chooser.warnings.append(
            f"No sampled reply differs from {gold.name!r}, so it may be parsed from them. Give the gold with"
            f" --gold-file or --column gold=NAME, or confirm it with {flag('gold', gold.name)}."
        )
        if "gold" in roles and chooser.is_taken_apart(outputs[0]):
            del roles["gold"]
            gold = None
    if separate and "options" not in chosen and gold and not fit_gold(separate, gold):
        separate = {}
    stored = (
        {}
        if settings.has_no("extracted") or not scoring
        else chooser.predictions(outputs, gold, chosen.get("extracted"))
    )

    columns = Columns(
        tuple(each.name for each in outputs),
        {role: each.name for role, each in roles.items()},
        {output.name: tuple(each.name for each in fields) for output, fields in stored.items() if fields},
        tuple(each.name for each in chosen.get("condition", [])[1:]),
        tuple(each.name for each in chosen.get("item", [])[1:]),
        doubtful_gold=doubtful,
        titles={each.name: "/".join(each.keys) for each in outputs},
        warnings=tuple(chooser.warnings),
    )
    gold_lists = "gold" in roles and any(isinstance(cell, list) and len(cell) > 1 for cell in roles["gold"].cells)
    columns.label_lists = (
        (settings.multiple or gold_lists) and outputs[0].bare and not any("," in t for t in outputs[0].texts)
    )
    if scoring and "condition" not in settings.columns:
        columns.conditions = tuple(each.name for each in free if is_setting(each.keys[-1]) and each.bare)
    _find_options(columns, separate, roles, outputs[0], [each for each in free if each not in outputs], settings)
    columns.echo = next((each.name for each in free if each not in outputs and _is_echoed(each, outputs[0])), None)
    if scoring and "item" not in roles and not settings.has_no("item"):
        texts = [each for each in free if each not in outputs and not each.is_nested and each.filled]
        inputs = [each for each in texts if each.kind == "input" or each.words == {"text"}]
        texts = inputs or [each for each in texts if each.kind == "unknown" and not each.bare]
        columns.question = (
            max(texts, key=lambda each: (len(set(each.texts)), -len(each.filled[0]))).name if texts else None
        )
    _note_nested(columns, sample)
    return columns


def log_columns(sample: TableSample, settings: ReadSettings, joined: Mapping[str, str]) -> Columns:
    """A log's columns are named after their roles. `joined` has the roles that a gold file gave."""
    chosen = {role: [each.name for each in fields] for role, fields in sample.chosen(settings).items()}
    roles = {role: role for role in ROLES if not settings.has_no(role)} | dict(joined)
    roles |= {role: names[0] for role, names in chosen.items()}
    outputs = (roles.pop("output"),)
    columns = Columns(outputs, roles, {outputs[0]: (roles.pop("extracted"),)} if "extracted" in roles else {})
    columns.conditions, columns.ids = (tuple(chosen.get(role, ())[1:]) for role in ("condition", "item"))
    if "gold" in chosen or "gold" in joined:
        roles.pop("targets", None)
    _note_nested(columns, sample)
    return columns


def _is_echoed(prompt: SampledField, output: SampledField) -> bool:
    pairs = zip(prompt.texts, output.texts, strict=True)
    is_prompt = prompt.kind == "input" and not prompt.is_nested and not prompt.bare
    return is_prompt and share(bool(start) and text.startswith(start) for start, text in pairs if text) >= 0.9


def _parents(each: SampledField, sample: TableSample) -> list[SampledField]:
    return [other for other in sample.fields if other.keys == each.keys[:-1]] if each.is_nested else []


def _mark_special_columns(sample: TableSample) -> None:
    for each in sample.fields:
        key = column_key(each.name)
        # In Hugging Face data sets, `labels` holds each row's gold.
        if key == "labels" and not any(len(as_collection(cell) or ()) == 1 for cell in each.cells):
            each.kind = "other"
        # An `answer_id` that never recurs is no option's.
        if key == "answerid" and len(each.values) == len(each.filled) > 10:
            each.kind = "other"
        # What `labelparse parse` wrote would score 100% as gold.
        if key in ("label", "parsedlabel") and all(_is_parsed(row, each.name) for row in sample.rows):
            each.kind = "other"
    if not any(each.kind in ("gold", "answer") for each in sample.fields):
        _mark_namesakes(sample)


def _mark_namesakes(sample: TableSample) -> None:
    """Beside `llm_topic` or `predicted_topic`, a `topic` that has the same values, and at times another, is gold."""
    unknown = {each.words: each for each in sample.fields if each.kind == "unknown"}
    for each in sample.fields:
        twin = unknown.get(each.words - SPEAKER - {"pred", "predicted"})
        is_alike = twin and twin is not each and twin.label_like and each.bare and each.shares_values(twin)
        if twin and is_alike and each.agreement(twin.plain) < 1:
            each.kind, twin.kind = "prediction", "answer"


def _is_parsed(row: Row, name: str) -> bool:
    reason_name = name[: -len("label")] + "reason"
    reason = as_text(row.get(reason_name))
    return reason_name in row and (not reason if as_text(row.get(name)) else reason in (*REASONS, "failed"))


def _fits(role: str, each: SampledField) -> bool:
    """Whether a field's contents could be those of the role that its name suggests."""
    first = next((cell for cell in each.cells if cell), None)
    if role in ("task", "model"):
        is_unique = len(set(each.texts)) == len(each.texts) > 20
        is_prose = share(len(text) > 150 or "\n" in text for text in each.filled) >= 0.5
        return not is_unique and not is_prose and not isinstance(first, dict)
    if role == "shots":  # It may hold the demonstrations themselves.
        return not isinstance(first, list | dict) and (each.bare or first is None)
    if role == "labels":
        return each.kind != "answer" or column_key(each.name) != "labels"
    if role == "options" and isinstance(first, list):  # A response's `choices` are replies.
        return not (isinstance(first[0], dict) and {"message", "finish_reason"} & first[0].keys())
    return role != "options" or not each.numeric


def _by_words(role: str, sample: TableSample, taken: Collection[SampledField]) -> list[SampledField]:
    """A field with an unusual name, such as `model_basename` or `endings`, if it is the only one."""
    free = [each for each in sample.fields if each not in taken and each.filled]
    if role == "options":
        return [found] if (found := option_list(free)) else []
    if role != "model":
        return []
    endings = {"model", "engine", "llm", "name", "basename", "id", "key", "path", "version", "used"}
    named = [
        each for each in free if (own := words(each.keys[-1])) and own[-1] in endings and {"model", "engine"} & set(own)
    ]
    fitting = [each for each in named if _fits(role, each) and not each.numeric and len(each.values) <= 20]
    # A column such as `good_model` may hold a model's replies, and a model's name has a digit or stays the same.
    fitting = [each for each in fitting if len(each.values) == 1 or any(map(str.isdigit, "".join(each.values)))]
    return fitting if len(fitting) == 1 else []


def _option_columns(
    chosen: list[SampledField], free: list[SampledField], roles: dict[str, SampledField], settings: ReadSettings
) -> dict[str, SampledField]:
    if len(chosen) > 1:
        del roles["options"]
        return {str(place): each for place, each in enumerate(chosen, 1)}
    return {} if "options" in roles or settings.has_no("options") else option_columns(free)


def _find_options(
    columns: Columns,
    separate: dict[str, SampledField],
    roles: dict[str, SampledField],
    output: SampledField,
    free: list[SampledField],
    settings: ReadSettings,
) -> None:
    gold, listing = roles.get("gold"), roles.get("options")
    columns.options = {key: each.name for key, each in separate.items()}
    # Replies that are numbers may be the options' texts, and then say nothing of their keys.
    if separate and not settings.labels and not any(each.numeric for each in separate.values()):
        columns.option_keys = option_keys(len(separate), list(separate), output.texts)
    elif listing and gold and gold.numeric and not settings.labels and "labels" not in roles:
        lists = [cell for cell in listing.cells if isinstance(cell, list)]
        if lists and share(as_number(text) is not None for text in listing.filled) < 0.3:
            columns.option_keys = option_keys(max(map(len, lists)), (), output.texts)
    elif listing and not settings.labels and share(map(_SMALL_KEY.fullmatch, output.plain)) > 0.8:
        columns.option_keys = tuple(ascii_lowercase)
    elif gold and not separate and not listing and "labels" not in roles and not settings.has_no("options"):
        prompt = prompt_with_options(free, gold)
        columns.prompt = prompt.name if prompt else None
        columns.listed_labels = None if settings.labels else labels_in_prompts(free, gold)


def _note_nested(columns: Columns, sample: TableSample) -> None:
    used = {*columns.outputs, *columns.roles.values(), *columns.conditions, *columns.ids, *columns.options.values()}
    used |= {columns.prompt or "", *(name for names in columns.predictions.values() for name in names)}
    fields = [each for each in sample.fields if each.name in used]
    columns.nested = tuple(each.name for each in fields if each.is_nested)
    roots = [each.keys[0] for each in fields if each.is_nested or each.literal]
    is_text = {each.name for each in sample.fields if any(type(row.get(each.name)) is str for row in sample.rows)}
    columns.literals = tuple(dict.fromkeys(root for root in roots if root in is_text))
