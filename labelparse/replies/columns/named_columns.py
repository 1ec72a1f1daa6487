"""The roles that a field's name settles, such as the id, the model and the shots."""

from collections.abc import Collection, Mapping

from labelparse.replies.columns.fields import SampledField, TableSample, ambiguous
from labelparse.replies.columns.option_columns import option_list
from labelparse.replies.columns.roles import name_words
from labelparse.replies.probe import fraction
from labelparse.replies.settings import ReadSettings

RUN_ROLES = ("task", "model", "shots", "condition", "repeat")
NAMED_ROLES = (*RUN_ROLES, "labels", "options", "finish_reason", "reading", "failed", "error")
_MODEL_ENDINGS = {"model", "engine", "llm", "name", "basename", "id", "key", "path", "version", "used"}


def named_roles(sample: TableSample, settings: ReadSettings, scoring: bool) -> dict[str, list[SampledField]]:
    """The fields that the user named, and those found by their names. Several of the latter hold the same values."""
    roles = sample.chosen(settings)
    for role in (*NAMED_ROLES, "item"):
        if role in roles or settings.has_no(role):
            continue
        taken = {field for fields in roles.values() for field in fields}
        found = id_field(sample, roles, taken) if role == "item" else _fields_for(role, sample, taken)
        if scoring and len({tuple(field.texts) for field in found}) > 1:
            raise ambiguous(sample.file, role, found)
        if found:
            roles[role] = found
    return roles


def id_field(
    sample: TableSample, roles: Mapping[str, list[SampledField]], taken: Collection[SampledField]
) -> list[SampledField]:
    """The id, if any: a column with a usual name, or a field such as `probe_index` that no two rows of a run share."""
    if usual := [field for field in sample.usual("item", taken) if field.filled and not field.is_nested]:
        return [max(usual, key=lambda field: len(set(field.texts)))]
    run = [sample.origins, *(roles[role][0].texts for role in RUN_ROLES if role in roles)]
    for field in sample.fields:
        is_id = field.kind == "id" and field not in taken and all(field.texts) and "[]" not in field.name
        if is_id and len(set(zip(field.texts, *run, strict=True))) == len(field.texts):
            return [field]
    return []


def _fields_for(role: str, sample: TableSample, taken: Collection[SampledField]) -> list[SampledField]:
    if usual := [field for field in sample.usual(role, taken) if _fits(role, field)]:
        return [] if len(usual) > 1 and usual[0].is_nested else usual
    free = [field for field in sample.fields if field not in taken and field.filled]
    if role == "options" and (options := option_list(free)):
        return [options]
    models = list(filter(_holds_model_names, free)) if role == "model" else []
    return models if len(models) == 1 else []


def _fits(role: str, field: SampledField) -> bool:
    """Whether a field's contents could be those of the role that its name suggests."""
    first = next(filter(None, field.cells), None)
    if role in ("task", "model"):
        is_unique = len(set(field.texts)) == len(field.texts) > 20
        is_prose = fraction(len(text) > 150 or "\n" in text for text in field.filled) >= 0.5
        return not is_unique and not is_prose and not isinstance(first, dict)
    if role == "shots":  # It may hold the demonstrations themselves.
        return first is None or (field.bare and not isinstance(first, list | dict))
    if role == "labels":
        return field.kind != "answer" or field.words != {"label"}
    if role == "options" and isinstance(first, list):  # A response's `choices` are replies.
        return not (isinstance(first[0], dict) and {"message", "finish_reason"} & first[0].keys())
    return role != "options" or not field.numeric


def _holds_model_names(field: SampledField) -> bool:
    """`model_basename` does, but `good_model` may hold replies. A model's name has a digit or stays the same."""
    words = name_words(field.keys[-1])
    if not {"model", "engine"} & set(words) or words[-1] not in _MODEL_ENDINGS:
        return False
    has_digit = any(map(str.isdigit, "".join(field.values)))
    return _fits("model", field) and not field.numeric and len(field.values) <= (20 if has_digit else 1)
