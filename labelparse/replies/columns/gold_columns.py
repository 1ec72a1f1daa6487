"""Choosing the field that holds the right answers."""

from labelparse.replies.columns.fields import SampledField, ambiguous, prefer
from labelparse.replies.columns.free_fields import FreeFields
from labelparse.replies.columns.roles import REORDERED, usual_columns
from labelparse.replies.probe import fraction, probe
from labelparse.replies.values import column_key, shown

_NOT_ALWAYS_GOLD = {"target", "reference"}
"""A `target` may be what a stance is about, and a `reference` what a judge was shown."""


def named_golds(table: FreeFields) -> list[SampledField]:
    """The fields that could be the gold by their names."""
    if exact := [field for field in table.all if column_key(field.name) == "gold"]:
        return exact[:1]
    named = [field for field in table.filled if field.kind in ("gold", "answer")]
    usual = [field for field in named if usual_columns("gold", [field.name])]
    bare = [field for field in named if field.bare and not (usual and field.is_nested and field.kind == "answer")]
    return bare or [field for field in usual if field.kind == "gold" or len(usual) == 1]


def choose_gold(table: FreeFields, outputs: list[SampledField], has_options: bool) -> SampledField | None:
    """The gold, if there is any."""
    named = [field for field in named_golds(table) if field not in outputs]
    unknown = [field for field in table.filled if field.kind == "unknown" and field not in outputs]
    unknown = [field for field in unknown if field.categorical]
    if not named:
        return _by_contents(table, unknown, outputs) if table.scoring or not table.settings.labels else None
    if len(named) > 1:
        return _best_of(table, named, outputs[0], has_options)
    (gold,) = named
    is_doubtful = gold.words <= _NOT_ALWAYS_GOLD and not (gold.numeric or has_options or table.settings.gold_map)
    if is_doubtful and outputs[0].gives(gold.values) < 0.1 and (other := _by_contents(table, unknown, outputs)):
        return other
    if gold.numeric and not table.settings.labels and not has_options:
        # A name for each number, such as `sentiment` beside `label`, is what replies say.
        for field in (field for field in unknown if not field.numeric):
            if field.determines(gold) and gold.determines(field) and outputs[0].gives(field.values) >= 0.5:
                return field
    return gold if usual_columns("gold", gold.keys[-1:]) or _fits_labels(table, gold) else None


def may_be_parsed(gold: SampledField, output: SampledField) -> bool:
    """Whether an `answer` says just what each of many replies does, as a parse of them would."""
    if gold.words != {"answer"} or output.bare or len(gold.filled) < 30:
        return False
    said = probe(gold.values, output.texts)
    return fraction(said) >= 0.8 and gold.agreement(said) == 1


def has_copied_reasoning(table: FreeFields, output: SampledField) -> bool:
    """Whether a part of each reply was copied to a column such as `reasoning`, as its answer then was too."""
    parts = (field for field in table.of_kind("reasoning") if field is not output and not field.bare)
    return any(
        fraction(part in text for part, text in zip(field.texts, output.texts, strict=True) if part) > 0.5
        for field in parts
    )


def _fits_labels(table: FreeFields, gold: SampledField) -> bool:
    known = [*(table.settings.labels or ()), *table.settings.gold_map]
    return not known or gold.numeric or gold.among(known) >= 0.5


def _by_contents(table: FreeFields, fields: list[SampledField], outputs: list[SampledField]) -> SampledField | None:
    """Gold under a name such as `sentiment`: replies give its values, and unlike a parse it contradicts some."""
    found = []
    for field in fields:
        said = probe(field.values, outputs[0].texts) if _fits_labels(table, field) else []
        # Many columns hold small numbers, so `stars` must also agree with the replies far more than by chance.
        is_related = not field.numeric or (len(field.values) > 2 and field.agreement(said) >= 0.55)
        if fraction(said) >= 0.5 and is_related and (len(outputs) > 1 or field.agreement(said) < 0.95):
            found.append(field)
    # Beside each annotator's label, the `majority` is the gold.
    found = prefer(found, lambda field: not field.words & {"annotator", "rater", "coder"})
    if gold := _best_of(table, found, outputs[0], has_options=False) if found else None:
        table.warnings.append(
            f"Gold was taken to be {shown(gold.name)} from its contents, not its name;"
            " if there is none, add --column gold="
        )
    return gold


def _best_of(
    table: FreeFields, fields: list[SampledField], output: SampledField, has_options: bool
) -> SampledField | None:
    """Of several fields, the one whose values the replies use, unless they would give different scores."""
    fields = prefer(fields, lambda field: _fits_labels(table, field))
    fields = prefer(fields, lambda field: set(field.values) & set(table.settings.gold_map))
    if has_options:  # An option's text or position says the same as its letter does.
        fields = prefer(fields, lambda field: field.kind == "gold" or field.categorical)
    said = probe([value for field in fields if field.categorical for value in field.values], output.texts)
    values = {field: set(map(str.casefold, field.values)) for field in fields}
    used = {field: fraction(label and label.casefold() in values[field] for label in said) for field in fields}
    best = max(fields, key=lambda each: (round(used[each], 1), not each.numeric, each.categorical, each.kind == "gold"))
    if all(_are_equivalent(best, field) for field in fields):
        return best
    likely = prefer(fields, lambda field: used[field] >= 0.2 or field.numeric or output.gives(field.values) >= 0.8)
    # Beside `ground_truth`, an `answer` is the model's. A `target_label` may be what an attack aimed at.
    certain = [field for field in likely if field.kind == "gold" and not field.words <= _NOT_ALWAYS_GOLD]
    certain = [field for field in certain if "target" not in field.words or field.words & {"gold", "true"}]
    if any("original" in field.words or REORDERED.search(field.name) for field in likely):
        certain = likely  # The items were changed, and the names do not say which version was asked.
    if len(certain) == 1:
        return certain[0]
    if len(likely) == 1 and likely[0].agreement(said) < 0.95:
        return likely[0]
    if not table.scoring and table.settings.labels:
        return None
    raise ambiguous(table.file, "gold", certain or fields)


def _are_equivalent(one: SampledField, other: SampledField) -> bool:
    """Whether one gold is the other, perhaps under other names or in coarser classes, but not in another order."""
    if set(one.values) == set(other.values) or min(len(one.values), len(other.values)) < 2:
        return one.answers == other.answers
    return one.determines(other) or other.determines(one)
