"""What the report calls models, conditions, metrics and the reference."""

import re
from collections import Counter
from functools import lru_cache

from labelparse._util.formatting import METRIC_NAMES, counted, percent
from labelparse.analysis.analysis import Analysis
from labelparse.analysis.counting.joint_counts import GroupKey

_OWNER = re.compile(r"^(?:[\w.-]+/)+(?=[A-Za-z].*[\d-])")


def short_name(analysis: Analysis, model: str) -> str:
    """A model's name without its provider and owner, unless another model would then have the same name."""
    return _short_names(tuple(group.key.model for group in analysis.task.groups))[model] or "the model"


@lru_cache(maxsize=8)
def _short_names(models: tuple[str, ...]) -> dict[str, str]:
    short = {model: _OWNER.sub("", model) for model in models}
    uses = Counter(short.values())
    return {model: each if uses[each] == 1 else model for model, each in short.items()}


def value_name(analysis: Analysis, field: str, value: str | int | None) -> str:
    """One field of a group's key in words, such as "2 shots"."""
    if field == "shots":
        return counted(value, "shot") if isinstance(value, int) else "no stated shot count"
    if field == "model":
        return str(value) or "the model"
    return f"{analysis.along_name if field == 'by' else field} {value or '(none)'}"


def level_name(analysis: Analysis, key: GroupKey) -> str:
    """A group's value in the column that groups are compared along."""
    return value_name(analysis, analysis.along, getattr(key, analysis.along))


def condition_name(analysis: Analysis, key: GroupKey, without: str = "") -> str:
    """What distinguishes a group from the same model's other groups, apart from the field `without`."""
    fields = [field for field in analysis.varying if field != without]
    if analysis.experiment and not key.condition:  # A study's plain prompt needs no name.
        fields = [field for field in fields if field != "condition"]
    return ", ".join(value_name(analysis, field, getattr(key, field)) for field in fields)


def group_name(analysis: Analysis, key: GroupKey, without: str = "") -> str:
    """A group's model and condition, such as "gpt-4 (2 shots)", apart from the field `without`."""
    condition = condition_name(analysis, key, without)
    if without == "model" or (condition and not key.model):
        return condition or "every model"
    return short_name(analysis, key.model) + (f" ({condition.removeprefix('condition ')})" if condition else "")


def dimension_name(analysis: Analysis) -> str:
    """What the groups are compared along."""
    return "shot count" if analysis.along == "shots" else analysis.along_name


def metric_name(analysis: Analysis, metric: str | None = None) -> str:
    """By default, the name of the task's primary metric."""
    metric = metric or analysis.task.primary_metric
    return "exact match" if metric == "accuracy" and analysis.task.multiple else METRIC_NAMES[metric]


def bias_name(analysis: Analysis) -> str:
    """A difference from the reference is a bias only where annotation shows what the replies say."""
    return "bias" if analysis.validation.measures_bias else "difference"


def annotated_word(analysis: Analysis) -> str:
    """The word for a reply that has an annotation. A model's work is never passed off as a person's."""
    words = {"all": "model-labelled", "some": "annotated or model-labelled", "none": "annotated"}
    return words[analysis.task.model_labelled]


def reference_name(analysis: Analysis) -> str:
    basis, by_model = analysis.validation.basis, analysis.task.model_labelled
    if by_model != "none":
        return f"the {'' if by_model == basis == 'all' else 'partly '}model-labelled reference"
    names = {"none": "the default parser", "all": "the annotations", "sample": "the annotated sample"}
    return names.get(basis, "the reference")


def annotations_name(analysis: Analysis) -> str:
    return "the annotations" if analysis.task.model_labelled == "none" else reference_name(analysis)


def task_size(analysis: Analysis) -> str:
    replies, labels = counted(analysis.total, "reply", "replies"), counted(len(analysis.task.labels), "label")
    return f"{replies}, {labels}, {percent(analysis.task.annotated_share)} {annotated_word(analysis)}"


def default_signature(analysis: Analysis) -> str:
    return analysis.task.groups[0].signature("default")


def provenance(analysis: Analysis, quote: str = "") -> str:
    """What a table or a chart must say of its source once it is copied out of the report."""
    annotated = f"{percent(analysis.task.annotated_share)} of replies are {annotated_word(analysis)}"
    return f"{annotated}. Signature: {quote}{default_signature(analysis)}{quote}"


def capital(text: str) -> str:
    """Unlike `str.capitalize`, this keeps the F of "micro-F1"."""
    return text[:1].upper() + text[1:]
