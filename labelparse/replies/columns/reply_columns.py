"""Choosing the fields that hold raw replies. There are several where each model, prompt or sample has a column."""

from collections.abc import Sequence
from itertools import combinations

from labelparse.replies.columns.fields import SampledField, ambiguous, is_response, jmespath_key, prefer
from labelparse.replies.columns.free_fields import FreeFields
from labelparse.replies.columns.gold_columns import named_golds
from labelparse.replies.columns.roles import (
    DERIVED,
    GENERIC_WORDS,
    REORDERED,
    REPLY_KINDS,
    ROLE_WORDS,
    flag,
    names_model,
    usual_columns,
)
from labelparse.replies.probe import fraction, probe
from labelparse.replies.values import NoRepliesError, as_replies, column_key, quoted

_OR_SEVERAL = ", or give several to score each as a run"

Fields = list[SampledField]


def choose_replies(table: FreeFields, gold: SampledField | None) -> Fields:
    """The fields that hold replies. `gold` is the field that the user named, if any."""
    golds = [gold] if gold else named_golds(table)
    _set_aside_candidates(table, golds)
    named = table.of_kind(*REPLY_KINDS)
    plausible = [field for field in named if not _is_metric(table, field, golds)]
    plausible += [field for field in table.of_kind("answer") if _is_models_answer(table, field, golds, plausible)]
    golds = [field for field in golds if field not in plausible]
    if not plausible:
        return _by_contents(table, golds)
    if prose := _prose_behind(table, [field for field in plausible if field.bare and field.kind == "prediction"]):
        return prose
    likely = _likeliest(table, plausible, golds)
    chosen = [field for field in likely if not field.bare] or _among_bare(table, likely, golds)
    for field in dict.fromkeys([*plausible, *named]):
        if field not in chosen and (field in plausible or len(field.values) == 1) and _is_sibling(field, chosen, golds):
            chosen.append(field)
    if golds and table.scoring:
        chosen = _of_one_question(table, chosen, gold)
    chosen = _one_or_runs(table, sorted(chosen, key=table.filled.index))
    if golds and table.scoring:
        _check_one_order(table, chosen[0])
        _check_not_worked_solution(table, chosen, plausible, golds)
    return chosen


def _set_aside_candidates(table: FreeFields, golds: Fields) -> None:
    """Beside a judgment that gives the labels, `response_a` and `response_b` are what the judge was shown."""
    prose = [field for field in table.of_kind(*REPLY_KINDS) if not field.bare]
    judges = [field for field in prose if field.words & {"judge", "judgment", "judgement", "verdict"}]
    shown = [field for field in prose if field not in judges]
    if _are_candidates(shown) and any(judge.gives(table.likely_labels(golds)) >= 0.8 for judge in judges):
        for field in shown:
            field.kind = "other"


def _of_one_question(table: FreeFields, fields: Fields, gold: SampledField | None) -> Fields:
    """Where replies have a gold each, as `pred_topic` has `true_topic`, those of the gold that the user named."""
    golds = [gold, *named_golds(table)] if gold else named_golds(table)
    own = {}
    for field in fields:
        if fitting := [each for each in golds if each not in fields and each.words - ROLE_WORDS <= field.words]:
            own[field] = max(fitting, key=lambda each: len(each.words - ROLE_WORDS))
    if len({tuple(each.answers) for each in own.values()}) < 2:
        return fields
    if not gold:
        raise ambiguous(table.file, "gold", list(dict.fromkeys(own.values())), ", each of which has its own replies")
    return prefer(fields, lambda field: own.get(field) is gold)


def _check_not_worked_solution(table: FreeFields, chosen: Fields, plausible: Fields, golds: Fields) -> None:
    """A `response` that is never wrong, beside a prediction that often is, may be the data set's own."""
    output = chosen[0]
    for gold in golds if len(chosen) == 1 and not output.bare and len(output.filled) >= 30 else ():
        stored = [field for field in plausible if field.bare and _has_gold_values(field, [gold])]
        if rivals := [field for field in stored if field.categorical and gold.agreement(field.answers) < 0.9]:
            said = probe(gold.values, output.texts)
            if fraction(said) >= 0.9 and gold.agreement(said) == 1:
                raise ambiguous(table.file, "output", [output, *rivals], "; the first always gives the gold")


def _is_sibling(field: SampledField, chosen: Fields, golds: Fields) -> bool:
    """One model's replies may be bare, or give no label, and it is a run all the same."""
    if field.kind != chosen[0].kind or not field.run_words or not chosen[0].run_words:
        return False
    # `predicted_role` beside `predicted_letter` has classes of its own.
    is_other_question = field.categorical and golds and not any(field.among(gold.values) for gold in golds)
    return _are_runs([field, *chosen]) and (_has_model_name(field) or not is_other_question)


def _is_metric(table: FreeFields, field: SampledField, golds: Fields) -> bool:
    """Whether a bare field with a name such as `score`, `result` or `gpt4` holds something other than answers."""
    if field.kind == "model" and field.numeric:
        return not _has_gold_values(field, golds)
    if not field.bare or field.kind == "reply" or field.words & {"pred", "prediction", "predicted", "answer", "label"}:
        return False
    if field.kind == "model" and not golds:  # The gold's name may say nothing, as `sentiment` beside `gpt4` does.
        golds = [each for each in table.of_kind("unknown") if each.categorical and not each.boolean]
        return not _has_gold_values(field, golds) and field.gives(table.likely_labels([])) < 0.5
    # A table without gold is more often a summary, and a data set may have a `grade` of its own.
    is_doubtful = not golds or not field.words.isdisjoint({"grade", "score", "rating"})
    return is_doubtful and not _has_gold_values(field, golds) and field.gives(table.likely_labels(golds)) < 0.5


def _has_gold_values(field: SampledField, golds: Fields) -> bool:
    return any(field.among(gold.values) > 0.8 for gold in golds)


def _is_models_answer(table: FreeFields, field: SampledField, golds: Fields, named: Fields) -> bool:
    """Whether a field with a name such as `answer` holds replies, and not the gold."""
    other_golds = [gold for gold in golds if gold is not field]
    if field.words == {"correct"} or any(not other.bare or other.kind == "reply" for other in named):
        return False
    if not field.bare:  # Alone, or short and beside options, it is more likely a data set's own answer.
        has_options = any(other.words & {"option", "choice"} for other in table.all)
        is_option = has_options and fraction(len(text) < 150 for text in field.filled) > 0.9
        return bool(named or table.has_gold_file or (other_golds and not is_option))
    if named or "label" in field.words:
        return False
    numbered = [other for other in table.of_kind("answer") if any(map(str.isdigit, other.words))]
    differs = any(0 < gold.agreement(field.answers) < 1 for gold in other_golds if gold not in numbered)
    return table.has_gold_file or differs or (len(numbered) > 2 and field in numbered)


def _likeliest(table: FreeFields, fields: Fields, golds: Fields) -> Fields:
    """Leave out cleaned copies, probabilities, copies of the gold and texts that give no label, if others remain."""
    fields = prefer(fields, lambda field: not field.words & DERIVED)
    fields = prefer(fields, lambda field: not field.numeric or field.categorical or _has_gold_values(field, golds))
    if not _are_runs(fields):
        fields = prefer(fields, lambda each: len(each.filled) < 10 or all(each.answers != g.answers for g in golds))
    label_sets = {tuple(table.likely_labels(some)) for some in (golds, *([gold] for gold in golds))} - {()}
    if len(fields) == 1 or not label_sets:
        return fields
    answering = prefer(fields, lambda field: any(_gives_labels(field, labels, fields) for labels in label_sets))
    silent = [field for field in fields if field not in answering and field.kind == "reply" and not field.bare]
    # A reply such as "The answer is B" is short, but it is no stored prediction.
    stored = [each for each in answering if each.kind != "reply" or max(map(each.among, label_sets)) > 0.5]
    if silent and all(field.bare and field in stored for field in answering) and not _are_runs(fields):
        raise ambiguous(table.file, "output", [*silent, *answering])
    return answering


def _gives_labels(field: SampledField, labels: Sequence[str], beside: Fields) -> bool:
    """A text that a judge was shown may give labels by chance, but then they differ from the stored verdict."""
    said = probe(labels, field.texts)
    given = fraction(label for label, text in zip(said, field.texts, strict=True) if text)
    verdicts = [other for other in beside if other.bare and other.kind == "prediction" and not other.numeric]
    if field.bare or given >= 0.6 or not verdicts:
        return given >= 0.1
    return given >= 0.1 and any(verdict.agreement(said) >= 0.75 for verdict in verdicts)


def _among_bare(table: FreeFields, fields: Fields, golds: Fields) -> Fields:
    """Bare labels are the reply only where no prose beside them says the same."""
    stored = [field for field in fields if field.kind == "prediction"]
    if replies := [field for field in fields if field.kind == "reply"]:
        # Without gold, two columns that disagree may be the gold and the reply.
        rivals = [each for each in stored if not golds and not each.numeric and usual_columns("output", [each.name])]
        return replies + [each for each in rivals if each.agreement(probe(each.values, replies[0].texts)) < 0.7]
    stored = stored or [field for field in fields if field.kind == "answer"]
    return _prose_behind(table, stored) or prefer(fields, lambda field: field.kind != "answer")


def _prose_behind(table: FreeFields, stored: Fields) -> Fields:
    """The text that a stored prediction was parsed from, such as a judge's `feedback`, if no named reply can be."""
    if len({tuple(field.answers) for field in stored}) != 1 or not stored[0].categorical:
        return []
    for prose in (field for field in table.of_kind("unknown", "reasoning") if not field.bare):
        said = probe(stored[0].values, prose.texts)
        if fraction(said) >= (0.9 if prose.kind == "reasoning" else 0.6) and stored[0].agreement(said) >= 0.9:
            named = (field for field in table.of_kind(*REPLY_KINDS) if field.kind == "reply" or not field.bare)
            return [] if any(field.gives(stored[0].values) >= 0.3 for field in named) else [prose]
    return []


def _by_contents(table: FreeFields, golds: Fields) -> Fields:
    """Replies under a name that says nothing: a conversation, or a field whose texts give the labels."""
    if empty := [field for field in table.all if not field.filled and usual_columns("output", [field.name])]:
        return empty[:1]
    unknown = [field for field in table.of_kind("unknown") if not field.numeric]
    found = [field for field in unknown if fraction(map(is_response, field.cells)) > 0.5]
    if not (labels := table.likely_labels(golds)):  # The gold's name may say nothing either.
        labels = [value for field in unknown if field.categorical for value in field.values if len(value) > 2]
        unknown = [field for field in unknown if not field.bare]
    found = found or [field for field in unknown if field not in golds and field.gives(labels) >= 0.5]
    # A name for each gold value, such as `sentiment` beside `label`, is part of the data set.
    if all(golds and field.bare and field.determines(golds[0]) and "model" not in field.words for field in found):
        names = quoted((field.name for field in table.all if not field.is_nested), 20)
        raise NoRepliesError(
            f"{table.file} has no column of replies among {names}; name it, as in --column output=NAME"
        )
    found = prefer(found, lambda field: not field.bare)
    if len(found) > 1 and not all("model" in field.words for field in found):
        raise ambiguous(table.file, "output", found, _OR_SEVERAL)
    names = quoted(field.name for field in found)
    table.warnings.append(f"The reply was taken to be {names} from its contents, not its name.")
    return found


def _one_or_runs(table: FreeFields, fields: Fields) -> Fields:
    """Several fields are all scored only if their names show them to be runs."""
    if not _are_runs(fields):
        fields = prefer(fields, lambda field: field.words & {"raw", "full"})
        fields = prefer(fields, lambda field: column_key(field.name) == "output")
        fields = prefer(fields, lambda field: field.kind != "model")
        if len({tuple(field.texts) for field in fields}) == 1:
            return fields[:1]
    if len(fields) > 1 and (reordered := [field for field in fields if REORDERED.search(field.name)]):
        advice = "; where the options change places, each order needs its own gold"
        raise ambiguous(table.file, "output", reordered if len(reordered) > 1 else fields, advice)
    if _are_candidates(fields):  # In a folder, this is the file of items.
        raise NoRepliesError(str(ambiguous(table.file, "output", fields, _OR_SEVERAL)))
    if not _are_runs(fields):
        raise ambiguous(table.file, "output", fields, _OR_SEVERAL)
    return fields


def _are_runs(fields: Fields) -> bool:
    """Whether fields are named alike but for a model, a prompt or a number, as `gpt4_answer` and `llama_answer` are."""
    are_alike = all(map(_has_model_name, fields)) or len({field.words & GENERIC_WORDS for field in fields}) == 1
    return are_alike and len({field.run_words for field in fields}) == len(fields)


def _are_candidates(fields: Sequence[SampledField]) -> bool:
    """Whether two fields are named like `response_a` and `response_b`, which are usually what a judge was shown."""
    is_pair = len(fields) == 2 and not any(map(_has_model_name, fields))
    return is_pair and all(len(word) == 1 for word in fields[0].words ^ fields[1].words)


def _has_model_name(field: SampledField) -> bool:
    return names_model("/".join(field.keys))


def _check_one_order(table: FreeFields, output: SampledField) -> None:
    """Two replies about two candidates are usually a judge's, one for each order."""
    column = next(field for field in table.all if field.keys == output.keys[:1])
    if fraction(isinstance(cell, list) and len(cell) == 2 for cell in column.cells) <= 0.9:
        return
    has_two = "[]" in output.name or (output is column and len(as_replies(column.cells[0])) == 2)
    prose = [field for field in table.filled if not field.bare and not field.is_nested]
    if has_two and any(map(_are_candidates, combinations(prose, 2))):
        first = output.name.replace("[]", "[0]") if output.is_nested else f"{jmespath_key(output.name)}[0]"
        raise ValueError(
            f"{table.file}: each row has two replies about two candidates. If they changed places, each order needs"
            f" its own gold, and {flag('output', first)} scores the first; if not, add {flag('output', output.name)}"
        )
