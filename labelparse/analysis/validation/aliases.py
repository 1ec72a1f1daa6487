"""The commonest answers that are none of the labels, and the label that each may mean."""

from collections import Counter, defaultdict
from typing import Any

from rapidfuzz import fuzz, process, utils

from labelparse.analysis.counting.joint_counts import OffListAnswer
from labelparse.analysis.groups import Task
from labelparse.parsing.lexicon import LISTS
from labelparse.parsing.near_spellings import NEGATIONS
from labelparse.parsing.parser import Parser
from labelparse.replies.reply import Answer

MOST_LISTED = 20
ALWAYS_LISTED = 5
"""Past this many, an answer that came only once is listed only if it has a likely label."""


def off_list_answers(task: Task) -> list[dict[str, Any]]:
    """The commonest off-list answers, apart from letter case, each with its count, a label and the evidence for it."""
    alike: dict[str, Counter[OffListAnswer]] = defaultdict(Counter)
    for group in task.groups:
        for answer, count in group.counts.off_list.items():
            alike[answer.text.casefold()][answer] += count
    # Among options, one text belongs to another key in each question.
    labels = () if any(group.counts.varied for group in task.groups) else task.labels
    commonest = sorted(alike, key=lambda text: (-alike[text].total(), text))[:MOST_LISTED]
    rows = [_row(alike[text], labels) for text in commonest]
    aliases: dict[str, list[str]] = {}
    for row in rows:
        if (label := row["label"]) is not None:
            extended = aliases | {label: [*aliases.get(label, ()), row["answer"]]}
            if _reads(labels, extended, row["answer"]) == label:
                aliases = extended
            else:
                row |= {"label": None, "evidence": ""}
    return [row for place, row in enumerate(rows) if place < ALWAYS_LISTED or row["count"] > 1 or row["label"]]


def _reads(labels: tuple[str, ...], aliases: dict[str, list[str]], answer: str) -> Any:
    """The label that an answer is read as, unless two labels would share an alias."""
    try:
        return Parser(labels, aliases=aliases)(answer) if answer.isprintable() else None
    except ValueError:
        return None


def _row(answers: Counter[OffListAnswer], labels: tuple[str, ...]) -> dict[str, Any]:
    spellings: Counter[str] = Counter()
    annotated: Counter[Answer | None] = Counter()
    gold: Counter[Answer | None] = Counter()
    for answer, count in sorted(answers.items(), key=str):
        spellings[answer.text] += count
        if answer.is_annotated:
            annotated[answer.annotation] += count
        if answer.gold is not None:
            gold[answer.gold] += count
    text = spellings.most_common(1)[0][0]
    label, evidence = _meaning(text, labels, annotated, gold) if labels else (None, "")
    return {"answer": text, "count": answers.total(), "label": label, "evidence": evidence}


def _meaning(
    text: str, labels: tuple[str, ...], annotated: Counter[Answer | None], gold: Counter[Answer | None]
) -> tuple[str | None, str]:
    """The annotator's label, or else the one label that is spelled much the same, or else the usual gold label."""
    for answer, _ in annotated.most_common(1):
        if answer is None or answer in labels:
            return answer, f"annotated as {'this label' if answer else 'no label'}"
    near = process.extract(text, labels, scorer=fuzz.token_sort_ratio, processor=utils.default_process, limit=2)
    (label, best, _), *others = near
    if best >= 75 and all(score <= best - 10 for _, score, _ in others) and not _are_opposites(text, label):
        return label, "spelled alike"
    for answer, count in gold.most_common(1):
        if (
            isinstance(answer, str)
            and count >= 2
            and 3 * count >= 2 * gold.total()
            and not _are_opposites(text, answer)
        ):
            return answer, f"gold for {count:,} of {gold.total():,}"
    return None, ""


def _are_opposites(answer: str, label: str) -> bool:
    """Whether only one of the two has a negation, as a word or as a prefix to a word of the other."""
    differing = set(utils.default_process(answer).split()) ^ set(utils.default_process(label).split())
    negated = tuple(prefix + word[:4] for word in differing for prefix in LISTS["opposite-prefixes"])
    return any(word in NEGATIONS or word.startswith(negated) for word in differing)
