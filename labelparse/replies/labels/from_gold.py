"""Labels from a task's gold values, checked against what the replies say."""

import re
import shlex
from collections import Counter
from string import ascii_uppercase

from labelparse.parsing.labels import LabelSet
from labelparse.parsing.spellings import literal
from labelparse.replies.labels.choices import Choices, find_choices
from labelparse.replies.labels.gold import TaskLabels, split_gold
from labelparse.replies.labels.numbered_gold import labels_for_numbers
from labelparse.replies.labels.tasks import SurveyedTask, UnscorableError, open_answers
from labelparse.replies.probe import fraction, probe, probe_each
from labelparse.replies.rows.survey import SampledReply
from labelparse.replies.runs.task_column import gold_type, mixes_types
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import as_integer, as_number, is_bare, quoted, shown, unwrap

MOST_LABELS = 1000
_GIVE_LABELS = "give the labels, as in --labels A,B,C"
_OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
_YES_OR_NO = re.compile(r"(?i)\W*(?:answer\W+)?(?:yes|no)[*_]*(?:[.,:!\n]|$)")
_KEY_AND_TEXT = re.compile(r"\(?([A-J])[.):] .+", re.DOTALL)


def labels_from_gold(
    found: TaskLabels, values: Counter[str], task: SurveyedTask, sample: list[SampledReply]
) -> list[str]:
    """Set the labels of `found`, and any renaming of gold that they need. Gives warnings."""
    if not values:
        stored = sorted({unwrap(text) for reply in sample for text in reply.predictions if text})
        guess = shlex.quote(",".join(stored)) if 1 < len(stored) <= 12 else "A,B,C"
        raise UnscorableError(
            f"no labels are known; give them, as in --labels {guess}, or name the gold with --column gold=NAME"
        )
    if task.listed_labels and set(map(unwrap, values)) <= set(task.listed_labels[1]):
        found.labels, found.source = task.listed_labels[1], f"the list in {shown(task.listed_labels[0])}"
        return []
    if all(map(_KEY_AND_TEXT.fullmatch, values)):  # `B. Paris`
        found.renamed |= {text: text.lstrip("(")[0] for text in values}
        values = Counter(map(found.renamed.__getitem__, values.elements()))
    found.labels = _label_set(values, found.multiple)
    if answers := open_answers(found.count(Counter(task.item_golds.values())), task):
        raise UnscorableError(
            f"gold such as {quoted(answers, 3)} seems to answer open questions, since its values are quantities or"
            f" often occur once; if it holds labels, {_GIVE_LABELS}"
        )
    numbers = {number for label in found.labels if (number := as_integer(label)) is not None}
    if len(numbers) < len(found.labels):
        return [] if found.multiple else _check_replies(found, found.labels, values, sample)
    if not labels_for_numbers(found, numbers, sample):
        raise UnscorableError(
            f"gold holds numbers and the replies do not, or count differently; {_GIVE_LABELS} in the numbers' order"
        )
    return []


def _distinct(values: Counter[str]) -> list[str]:
    """Gold values as labels: each in its commonest spelling, in order, with any that the others imply."""
    spellings: dict[str, str] = {}
    for text in sorted(values, key=lambda text: (-values[text], len(text), text)):
        spellings.setdefault(literal(unwrap(text.rstrip(".")) or text), unwrap(text) or text)
    labels = sorted(spellings.values(), key=str.casefold)
    if all(as_number(label) is not None for label in labels):
        if None not in map(as_integer, labels):
            return sorted(labels, key=float)
        by_value = {float(label): label if "." in label else str(float(label)) for label in labels}
        return [by_value[number] for number in sorted(by_value)]
    if len(labels) == 1 and (opposite := _OPPOSITES.get(labels[0].casefold())):
        style = str.upper if labels[0].isupper() else str.title if labels[0].istitle() else str.lower
        return sorted([labels[0], style(opposite)], key=str.casefold)
    if len(labels) > 1 and set(labels) <= set(ascii_uppercase[: min(10, len(labels) + 2)]):
        return list(ascii_uppercase[: ascii_uppercase.index(labels[-1]) + 1])
    return labels


def _label_set(values: Counter[str], multiple: bool) -> tuple[str, ...]:
    """The labels in some gold, if they can be those of one task."""
    labels = _distinct(values)
    if len(labels) > MOST_LABELS:
        raise UnscorableError(f"gold has over {MOST_LABELS:,} values; if it holds labels, {_GIVE_LABELS}")
    if len(labels) == 1:
        raise UnscorableError(f"gold is always {quoted(labels)}, which leaves the other labels unknown; {_GIVE_LABELS}")
    if mixes_types(values):
        raise UnscorableError(
            f"gold mixes kinds of answer, {quoted(labels)}; name the tasks' column with --column task=NAME,"
            f" or {_GIVE_LABELS}"
        )
    for label in () if multiple else labels:
        if len(parts := split_gold(label)) > 1 and fraction(part in labels for part in parts) >= 0.5:
            raise UnscorableError(
                f"gold {shown(label)} may be several labels; if so add --multiple, and if not, {_GIVE_LABELS}"
            )
    try:
        return LabelSet(labels).names
    except ValueError as cause:
        raise UnscorableError(f"gold does not give a label set, since {cause}; {_GIVE_LABELS}") from None


def _check_replies(
    found: TaskLabels, labels: tuple[str, ...], values: Counter[str], sample: list[SampledReply]
) -> list[str]:
    """Gold may have other words than the replies use, or only some of their labels. Gives warnings."""
    outputs, named = [reply.output for reply in sample], Choices(labels, None, ReadSettings())
    choices = (find_choices(None, reply.options, ReadSettings(labels)) or named for reply in sample)
    said = probe_each([each.options or each.labels for each in choices], outputs)
    if {*map(str.casefold, labels)} == {"true", "false"} and fraction(said) < fraction(probe(("No", "Yes"), outputs)):
        found.renamed |= {text: "Yes" if named.named(text) == named.named("true") else "No" for text in values}
        found.labels, found.source = ("No", "Yes"), "the replies, with gold as true and false"
        return []
    unread = (text.strip() for text, label in zip(outputs, said, strict=True) if not label and text.strip())
    others = Counter(unwrap(text).rstrip(".") for text in unread if is_bare(text) and text.split()[0] not in labels)
    predictions = (unwrap(text) for reply in sample for text in reply.predictions[:1] if text)
    stored_others = Counter(text for text in predictions if not named.named(text))
    if len(sample) >= 20:
        _check_words(labels, outputs, said, others or stored_others)

    notes = []
    counts = Counter({unwrap(text): times for text, times in values.items()})
    rare = [label for label in labels if 0 < counts[label] <= 2 and label not in said and len(label) > 1]
    if rare and 2 * len(rare) <= len(labels) and all(counts[label] >= 20 for label in labels if label not in rare):
        fix = f"--gold-map {shlex.quote(rare[0] + '=')}"
        notes.append(f"Gold is hardly ever {quoted(rare, 4)}; if that is no class, add {fix}")
    for texts in (stored_others, others):
        usual = [text for text, times in texts.most_common() if times > 1]
        if usual and sum(texts[text] for text in usual) >= 0.1 * len(sample):
            cause = f"often give {quoted(usual, 4)}, which gold never is"
            if len(usual) >= 5 and len(labels) >= 8:
                raise UnscorableError(f"replies {cause}, so gold may lack some labels; {_GIVE_LABELS}")
            notes += [f"Replies {cause}; add --labels if any is a label."] if texts is others else []
    return notes


def _check_words(labels: tuple[str, ...], outputs: list[str], said: list[str | None], others: Counter[str]) -> None:
    """Refuse labels that the replies do not use. `others` counts the short answers that they give instead."""
    if fraction(said) < 0.1 and len(set(outputs)) > 1:
        usual = [text for text, _ in others.most_common(len(labels))]
        unlike = f", unlike {quoted(usual, 4)}" if usual else ""
        raise UnscorableError(
            f"gold is {quoted(labels, 4)}, which the replies hardly ever give{unlike}. If gold does hold the labels,"
            f" add --labels {shlex.quote(','.join(labels)) if len(labels) <= 12 else 'A,B,C'}; if it has other names"
            f" for them, --gold-map {shlex.quote(labels[0] + '=LABEL,...')};"
            " if gold is another column, --column gold=NAME"
        )
    if fraction(map(_YES_OR_NO.match, outputs)) > 0.8 and "yes or no" not in map(gold_type, labels):
        raise UnscorableError(
            f"gold is {quoted(labels, 4)}, but the replies answer yes or no. Add --labels Yes,No with"
            " --column gold=NAME or --gold-map; or, if gold does hold the labels, give them as --labels"
        )
