"""Answers beside the reply and the gold. They are stored predictions, or else the user is told of them."""

from collections import Counter
from collections.abc import Collection, Sequence

from labelparse.replies.columns.fields import SampledField, ambiguous, prefer
from labelparse.replies.columns.free_fields import FreeFields
from labelparse.replies.columns.roles import DERIVED, REPLY_KINDS, flag, usual_columns
from labelparse.replies.probe import fraction, probe
from labelparse.replies.values import is_bare, quoted


def choose_predictions(
    table: FreeFields, outputs: list[SampledField], gold: SampledField | None, chosen: list[SampledField]
) -> dict[SampledField, list[SampledField]]:
    """For each output, the fields that hold what someone's parser made of it. The user named those in `chosen`."""
    if chosen or table.settings.has_no("extracted"):
        return {output: [f for f in chosen if len(outputs) == 1 or _belongs(f, output, outputs)] for output in outputs}
    usual = [field for field in table.all if field.kind != "other" and usual_columns("extracted", [field.name])]
    usual = [field for field in usual if not _is_prose(field)]
    bare = [field for field in table.of_kind(*REPLY_KINDS, "answer", "unknown") if field.bare]
    others = [field for field in dict.fromkeys(usual + bare) if field not in outputs and field is not gold]
    found = {}
    for output in outputs:
        own = [field for field in others if _belongs(field, output, outputs)]
        own = [field for field in own if field in usual or _is_parse(table, field, output, gold)]
        # Where a reply answers several questions, each has its own parse.
        found[output] = prefer(own, lambda f: not gold or f.numeric or f in usual or f.among(gold.values) >= 0.5)
    return found


def check_unscored(
    table: FreeFields, outputs: list[SampledField], gold: SampledField, used: Collection[SampledField]
) -> None:
    """No field that answers the same question as the reply, and differently, is left out in silence.

    Raises:
        ValueError: Such a field is named like an answer, and is no less likely to be the reply or the gold.
    """
    if not gold.categorical or gold.boolean:  # Too many other things are 0 or 1.
        return
    labels = table.likely_labels([gold]) or gold.values
    said = [probe(labels, output.texts) for output in outputs[:20]]
    unscored = [
        field
        for field in table.of_kind(*REPLY_KINDS, "answer", "unknown")
        if field not in used and not field.words & (DERIVED - {"clean"})  # It may be the run without an attack.
        if _has_other_answers(field, gold, labels, said if _has_same_shape(field, outputs[0]) else [])
    ]
    rivals = [field for field in unscored if field.kind != "unknown" and (outputs[0].bare or not field.bare)]
    if rivals and outputs[0].kind != "reply":
        raise ambiguous(table.file, "output", [*outputs[:3], *rivals], ", or give several to score each as a run")
    if "gold" not in table.settings.columns and not usual_columns("gold", gold.keys[-1:]):
        # A `vader_label` is named more like gold than `sentiment` is. A parse would fit the replies wholly.
        others = [each for each in table.of_kind("answer", "unknown") if each not in used and each.among(labels) >= 0.8]
        if better := [each for each in others if gold.agreement(said[0]) + 0.1 < each.agreement(said[0]) < 0.95]:
            raise ambiguous(table.file, "gold", [gold, *better])
    if unscored:
        table.warnings.append(
            f"Other answers are not scored: {quoted((field.name for field in unscored), 6)}."
            f" To score them, name them, as in {flag('output', unscored[0].name)}"
        )


def _has_other_answers(
    field: SampledField, gold: SampledField, labels: list[str], replies: list[list[str | None]]
) -> bool:
    """Whether a field gives the labels, and is no recoding of the gold or of what some replies say."""
    may_be_reply = field.kind in REPLY_KINDS or (field.kind == "unknown" and not field.has_lists)
    if not (field.among(labels) >= 0.8 if field.bare else may_be_reply):
        return False
    said = probe(labels, field.texts)
    if field.kind == "unknown" and gold.agreement(said) < 1 / len(labels) + 0.1:  # No better than chance.
        return False
    is_recoding = _follows_from(said, gold.answers) or any(_follows_from(said, other) for other in replies)
    return fraction(said) >= 0.5 and not is_recoding


def _follows_from(said: Sequence[str | None], answers: Sequence[str | None]) -> bool:
    pairs = Counter(pair for pair in zip(answers, said, strict=True) if all(pair))
    commonest = {answer: times for (answer, _), times in reversed(pairs.most_common())}
    return 0 < 0.95 * pairs.total() <= sum(commonest.values())


def _is_prose(field: SampledField) -> bool:
    """An `extracted` column may hold quotations. A log's holds an answer for each parser."""
    return fraction(not is_bare(text) for text in field.filled) > 0.5 and dict not in map(type, field.cells)


def _belongs(field: SampledField, output: SampledField, outputs: list[SampledField]) -> bool:
    """Whether a stored prediction is of this output, and not of another column or of a vote over several samples."""
    return _has_same_shape(field, output) and (len(outputs) == 1 or field.run_words == output.run_words)


def _has_same_shape(field: SampledField, output: SampledField) -> bool:
    return ("[]" in output.name) == ("[]" in field.name) and field.has_lists == output.has_lists


def _is_parse(table: FreeFields, field: SampledField, output: SampledField, gold: SampledField | None) -> bool:
    """Whether a field of bare values is named like a prediction and holds labels, or says what the replies do."""
    labels = [*(table.settings.labels or ()), *(gold.values if gold else ())]
    is_named = field.kind == "prediction"
    if field.boolean and not field.among(labels):  # It says whether the reply was right.
        return False
    if is_named and not field.numeric and (field.among(labels) >= 0.5 or usual_columns("output", [field.name])):
        return True
    is_item_data = gold and (field.kind == "unknown" or field.determines(gold))
    if not is_named and (not field.categorical or field.numeric or is_item_data):
        return False
    said = probe(field.values, output.texts)
    if is_named and gold and gold.numeric and set(field.values) <= {*gold.values, "-1"} and fraction(said) < 0.2:
        return not field.words & {"score", "result", "grade"}  # Positions, like the gold's.
    return fraction(said) >= 0.3 and field.agreement(said) >= (0.7 if is_named else 0.95)
