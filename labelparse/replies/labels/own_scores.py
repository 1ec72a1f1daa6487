"""Checking how a table was read against its own column of right and wrong, such as `is_correct`."""

from collections.abc import Sequence

from labelparse.replies.columns.roles import flag, name_words
from labelparse.replies.labels.choices import Choices, find_choices
from labelparse.replies.labels.gold import TaskLabels
from labelparse.replies.probe import fraction, probe_each
from labelparse.replies.rows.survey import SampledReply, Survey
from labelparse.replies.values import as_text, shown

_SCORE_WORDS = {"correct", "correctness", "match", "acc", "accuracy"}
_RIGHT, _WRONG = {"true", "1", "yes", "correct"}, {"false", "0", "no", "incorrect", ""}
_SAMPLE_SIZE = 60


def check_own_scores(survey: Survey, tasks: dict[str, TaskLabels]) -> list[str]:
    """Replies that a table marks as right must give the gold. Gives a warning if the user named that gold.

    Raises:
        ValueError: Many give another label, so the gold, the reply or the options' order is not the one meant.
    """
    layout, columns = survey.layout, survey.layout.columns
    names = [name for name in sorted(columns.names - columns.used()) if _is_score(name, survey.sample)]
    if layout.source.tool or survey.has_several_a_row or not names:  # Of several replies, it scores a vote.
        return []
    misread = {name: _misread(name, survey, tasks) for name in names}
    name = min(names, key=misread.__getitem__)  # The others may score other answers.
    if misread[name] < 0.25:
        return []
    gold = columns.roles.get("gold", "")
    doubt = (
        f"{layout.source.name}: of the sampled replies that {shown(name)} marks as right, {misread[name]:.0%} give"
        f" another label than the gold, {shown(gold)}. If the options were shuffled, gold must be in the order shown."
    )
    if layout.settings.chosen("gold"):
        return [doubt]
    raise ValueError(
        f"{doubt} Name another with --column gold=NAME or, if the marks are lenient, add {flag('gold', gold)}"
    )


def _is_score(name: str, sample: Sequence[SampledReply]) -> bool:
    words = set(name_words(name)) - {"is", "exact", "answer"}
    marks = {_mark(reply, name) for reply in sample} if words and words <= _SCORE_WORDS else set()
    return bool(marks & _WRONG) and marks <= _RIGHT | _WRONG


def _mark(reply: SampledReply, name: str) -> str:
    return as_text(reply.row.get(name)).lower().removesuffix(".0")


def _misread(name: str, survey: Survey, tasks: dict[str, TaskLabels]) -> float:
    """Of the replies that are marked right and give a label, the fraction whose label is not the gold."""
    settings, marked = survey.layout.settings, [each for each in survey.sample if _mark(each, name) in _RIGHT]
    choices, outputs, golds = [], [], []
    for reply in marked[:: len(marked) // _SAMPLE_SIZE | 1]:
        task = tasks[survey.layout.run(reply.run).task]
        if not task.unscorable and not task.multiple and isinstance(reply.gold, str):
            own = find_choices(reply.labels, reply.options, settings) or Choices(task.labels or (), None, settings)
            choices.append(own.options or own.labels)
            outputs.append(reply.output)
            try:
                golds.append(task.gold(reply.gold, own)[0])
            except ValueError:  # The error names the row once it is read.
                golds.append(None)
    differ = [said != gold for said, gold in zip(probe_each(choices, outputs), golds, strict=True) if said and gold]
    return fraction(differ) if len(differ) >= 10 else 0.0
