"""Each task's labels: the user's, its rows' own, or its gold values. Gold is then checked against them."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Sequence

from rapidfuzz.distance import OSA

from labelparse.parsing.spellings import literal
from labelparse.replies.labels.choices import Choices, find_choices
from labelparse.replies.labels.from_gold import labels_from_gold
from labelparse.replies.labels.gold import TaskLabels
from labelparse.replies.labels.numbered_gold import place_in_choices
from labelparse.replies.labels.tasks import SurveyedTask, UnscorableError, surveyed_tasks
from labelparse.replies.probe import fraction, probe_each
from labelparse.replies.rows.survey import SampledReply, Survey
from labelparse.replies.runs.file_groups import differ_in_labels
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import Gold, as_integer, as_number, as_text, quoted, shown, unwrap

_MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "null", "nil", "hidden", "tbd", "?", "-", "--"}
_MISSING_IF_RARE = {"none", "unknown", "missing", "unlabeled", "unlabelled"}
_NOT_NUMBER = re.compile(r"[^\d+<>=-]")


def find_labels(
    surveys: Sequence[Survey], settings: ReadSettings, named_after_files: Collection[str], warnings: list[str]
) -> dict[str, TaskLabels]:
    """The labels of each task."""
    tasks = surveyed_tasks(surveys)
    files = [task for name, task in tasks.items() if name in named_after_files]
    found = {}
    for name, task in tasks.items():
        # A small file may lack a label that the files beside it have.
        beside = files if name in named_after_files else []
        pooled = sum((other.unlisted_golds for other in beside if _share_labels(task, other)), Counter[Gold]())
        notes: list[str] = []
        try:
            found[name] = _task_labels(task, pooled | task.unlisted_golds, settings, notes)
            warnings += (f"{name}: {note}" if name and len(tasks) > 1 else note for note in notes)
        except UnscorableError as cause:
            found[name] = TaskLabels(unscorable=f"{task.where}: {cause}")
    reasons = [labels.unscorable for labels in found.values() if labels.unscorable]
    if reasons and len(reasons) == len(found):
        raise ValueError(reasons[0])
    warnings += (f"Skipped: {reason}" for reason in reasons)
    return found


def _share_labels(task: SurveyedTask, other: SurveyedTask) -> bool:
    own, others = task.unlisted_golds, other.unlisted_golds
    return len(own) < 2 or (not own.keys().isdisjoint(others) and not differ_in_labels(own, others))


def _task_labels(
    task: SurveyedTask, label_golds: Counter[Gold], settings: ReadSettings, notes: list[str]
) -> TaskLabels:
    """`label_golds` is the gold that the labels are taken from, if nothing else gives them."""
    has_lists = any(isinstance(gold, tuple) and len(gold) > 1 for gold in task.golds)
    given = find_choices(None, None, settings)
    found = TaskLabels(
        source="--labels" if given else "gold" if task.lacks_choices else "each row",
        first=settings.gold_index,
        multiple=settings.multiple or (has_lists and not task.has_targets),
    )
    mapped = {as_text(old).casefold(): as_text(new) for old, new in settings.gold_map.items()}
    for text in found.count(task.golds + label_golds, given) if mapped else ():
        if (new := mapped.get(text.casefold(), mapped.get(unwrap(text).casefold()))) is not None:
            found.renamed[text] = new
    notes += _drop_strays(found, found.count(task.golds, given), task, given)
    values = found.count(task.golds, given)
    distinct = {(reply.where, reply.output): reply for reply in task.sample + task.first_of_each_gold[:40]}
    sample = [reply._replace(gold=found.renamed.get(str(reply.gold), reply.gold)) for reply in distinct.values()]

    if not given and task.lacks_choices:
        if found.first is not None:
            raise ValueError(f"{task.where}: --gold-index needs the labels in order, as in --labels A,B,C")
        notes += labels_from_gold(found, found.count(label_golds, given), task, sample)
    elif values and None not in (numbers := set(map(as_integer, values))):
        if found.first is None:
            notes += place_in_choices(found, {number or 0 for number in numbers}, sample, settings)
    else:  # Where other gold is an option's text, so is a number.
        numbered = [reply for reply in sample if as_number(reply.gold) is not None]
        found.by_text = bool(numbered) and all(map(_is_option_text, numbered))
        if given:
            _check_given(found, values, given, task)
    if found.source == "each row" and not found.multiple:
        notes += _check_row_labels(sample[:: len(sample) // 40 | 1])
    _check_gold(found, task, settings)
    return found


def _own_choices(reply: SampledReply) -> Choices | None:
    return find_choices(reply.labels, reply.options, ReadSettings())


def _is_option_text(reply: SampledReply) -> bool:
    choices = _own_choices(reply)
    return bool(choices and choices.options and reply.gold in choices.options.values())


def _drop_strays(found: TaskLabels, values: Counter[str], task: SurveyedTask, given: Choices | None) -> list[str]:
    """A missing value such as `NA`, or a rare misspelling, is no class, unless it is a label. Gives warnings."""
    total, notes = values.total(), []
    can_misspell = not given and task.lacks_choices and len(values) <= 1000
    common = [(text, times) for text, times in values.most_common(200) if times >= 5 and can_misspell]
    for text, times in values.items():
        is_rare = times <= max(1, 0.02 * total) and total >= 10
        meant = [other for other, more in common if is_rare and more >= 5 * times and _is_misspelling(text, other)]
        is_missing = text.casefold() in _MISSING or (text.casefold() in _MISSING_IF_RARE and is_rare)
        if (meant or is_missing) and not (given.named(text) if given else _is_in_use(text, task)):
            found.renamed[text] = ""
            cause = f"looks like a misspelling of {shown(meant[0])}" if meant else "is taken for a missing value"
            fix = f"--gold-map {shlex.quote(text + '=LABEL')} renames it" if meant else "--labels can make it a class"
            replies_have = "its one reply has" if times == 1 else f"its {times:,} replies have"
            notes.append(f"Gold {shown(text)} {cause}, so {replies_have} no gold; {fix}.")
    return notes


def _is_misspelling(text: str, other: str) -> bool:
    """`Sprots` is one of `Sports`, but `class 2` is none of `class 1`, nor `invalid` of `valid`."""
    text, other = text.casefold(), other.casefold()
    is_near = len(text) > 3 and OSA.distance(text, other) <= (2 if len(text) > 8 else 1)
    if not is_near or text.endswith(other) or other.endswith(text):
        return False
    return _NOT_NUMBER.sub("", text) == _NOT_NUMBER.sub("", other) and literal(unwrap(text)) != literal(unwrap(other))


def _is_in_use(text: str, task: SurveyedTask) -> bool:
    """Whether a reply says a gold value, or its row has it among its own labels."""
    said = re.compile(rf"(?i)(?<!\w){re.escape(text)}(?!\w)" if len(text) > 2 else rf"(?i)\A\W*{re.escape(text)}\W*\Z")
    own = (_own_choices(reply) for reply in task.first_of_each_gold if reply.gold == text)
    is_said = any(said.search(reply.output) for reply in (*task.sample, *task.first_of_each_gold))
    return is_said or any(choices and choices.named(text) for choices in own)


def _check_given(found: TaskLabels, values: Counter[str], given: Choices, task: SurveyedTask) -> None:
    """Gold of true and false fits yes and no. A task none of whose gold is among the labels is another kind of task."""
    if (yes := given.named("yes")) and (no := given.named("no")) and len(given.labels) == 2:
        booleans = {"true": yes, "false": no}
        found.renamed |= {text: booleans[text.casefold()] for text in values if text.casefold() in booleans}
    texts = list(values)[:200]
    if texts and task.lacks_choices and not any(text in found.renamed or given.named(unwrap(text)) for text in texts):
        pairs = ",".join(f"{text}=LABEL" for text in texts[:3])
        raise UnscorableError(
            f"gold {shown(texts[0])} is none of the labels {quoted(given.labels)}, nor is any other;"
            f" to rename gold, add --gold-map {shlex.quote(pairs[:200])}"
        )


def _check_row_labels(sample: list[SampledReply]) -> list[str]:
    """A warning if the replies do not use their rows' own labels."""
    known = [(choices.options or choices.labels, reply.output) for reply in sample if (choices := _own_choices(reply))]
    if len(known) < 20 or fraction(probe_each(*zip(*known, strict=True))) >= 0.1:
        return []
    return [
        f"Hardly any reply gives one of its row's labels, such as {quoted(known[0][0], 4)};"
        " if the prompt named them otherwise, add --labels."
    ]


def _check_gold(found: TaskLabels, task: SurveyedTask, settings: ReadSettings) -> None:
    """Meet a fault in gold before the work is done, where a sampled row shows it."""
    inferred = Choices(found.labels, None, settings) if found.labels else None
    replies = task.first_of_each_gold
    for reply in replies:
        try:
            if choices := find_choices(reply.labels, reply.options, settings) or inferred:
                found.gold(reply.gold, choices)
        except ValueError as cause:
            # More numbers than there are labels are another kind of task's gold, such as counts.
            is_other_kind = settings.labels and settings.gold_index is None and len(task.golds) > len(settings.labels)
            if is_other_kind and reply is replies[0] and all(as_number(gold) is not None for gold in task.golds):
                raise UnscorableError(f"{cause} ({reply.where})") from None
            raise ValueError(f"{reply.where}: {cause}") from None
