"""Step 4: the strongest evidence, then position, and otherwise no label."""

import re

from labelparse.index import SHARED
from labelparse.labels import LabelSet
from labelparse.layers.verdict import regions
from labelparse.layers.verdict.evidence import Evidence
from labelparse.layers.verdict.lists import with_lists
from labelparse.layers.verdict.rules import (
    CONCLUDED,
    DESCRIBED,
    HINTED,
    LEADING,
    NOTHING,
    OF_SUBJECT,
    OPENING,
    SAID,
    STATED,
    STRESSED,
    TURNED,
    WOULD_BE,
)

_sentence_end = re.compile(
    r"""[.!?。\n](?:(?<=[.!?])(?<!\W[DMS][rst].)(?<!\.\w.)["')*]* +(?=[*"]*[A-Z])"""
    r"|(?<=。)(?=\w)|(?<=\n)(?<!:\n)\s*+(?=\W{0,9}\w))"
).search
_closes = re.compile(r"\W*$").match
_is_key = re.compile(r"""(?:option|choice|letter) \W{0,3}$|(?:^|\s)(?:[(\[*"]+|\$?\\boxed.*)$""").search
_has_word = re.compile(r"(?<![\\a-z])[^\W_]|=").search
_line_ends = re.compile(r"[\W_]{0,9}(?:\n|$)").match
_key_ends = re.compile(r"(?! ?[\\+*/^-] ?\w)").match
_value_ends = re.compile(r"(?:[^.,\n=+*/^-]|(?<=[a-z])/){0,16}(?:\*\*|[.,。](?!\d)|\n|$)").match
_explains = re.compile(r"""[*"')]*[.。\n]\W*+\w""").match
_number = re.compile(r"(?<![^\W\d])\d(?<![A-Za-z]\d\d)").search


def _in_first_sentence(text: str, start: int) -> bool:
    """A short greeting before it does not count."""
    greeting = max(text.rfind("! ", 0, min(start, 60)) + 2, 12)
    return start < 600 and not _sentence_end(text, min(start, greeting), start + 1)


def _in_last_sentence(text: str, end: int) -> bool:
    return len(text) - end < 400 and not _sentence_end(text, end)


def _is_bare(text: str, low: str, labels: LabelSet, evidence: Evidence) -> bool:
    """Whether a mention is a letter or number that nothing marks as a key. Any working is full of those."""
    start, end, strength = evidence.start, evidence.end, evidence.strength
    if labels.shared.scale and not labels.texts and strength >= SAID:
        return False
    said = text[start:end]
    is_key = said[0] in labels.names and not said[1:2].isalnum()
    if is_key and (len(said) > 2 or (_is_key(low, max(start - 20, 0), start) and _key_ends(low, end))):
        return False
    if is_key and said.isalpha() and text[start - 1] == "\n" and text.startswith((". ", ") "), end):
        return False  # it heads a line, though the words after it are not quite the option's
    return len(said) <= 2 or _number(said) is not None


def _is_the_point(text: str, low: str, labels: LabelSet, evidence: Evidence, finished: bool) -> bool:
    """Whether a bare letter or number is the whole point of its sentence."""
    start, end, strength, rule = evidence.start, evidence.end, evidence.strength, evidence.rule
    ends_line = _line_ends(low, end)
    if strength < (DESCRIBED if finished and _closes(text, end) else SAID) or not (
        ends_line or _value_ends(low, end) or rule in ("affirmed", "subject", "leaning", "compared")
    ):
        return False
    said = text[start:end]
    opens = _in_first_sentence(text, start) and "=" not in text[:start]
    spoken = said in labels.names and said.isalpha() and text[start - 1] in " \n"
    return bool(
        rule == "leaning"
        or (spoken and "=" not in text)
        or (rule != "owned" and (opens or (spoken and "=" not in text[max(start - 3, 0) : start])))
        or (ends_line and not _has_word(low[max(start - 40, 0) : start].rpartition("\n")[2]))
        or (finished and (text[start - 1] == "*" or _in_last_sentence(text, end)))
    )


def _placed(text: str, low: str, labels: LabelSet, evidence: Evidence, weighed: list[Evidence]) -> int:
    """The strength of evidence, given where it stands in the reply."""
    start, end, index, strength, rule = evidence.start, evidence.end, evidence.label, evidence.strength, evidence.rule
    if evidence.facts & (WOULD_BE | TURNED) == WOULD_BE and _follows_rival(evidence, weighed, OPENING):
        return NOTHING  # what it would be in another case
    if strength >= OPENING or rule in ("listed", "echoed"):
        return strength
    finished = regions.finished(text) or (len(text) < 200 and _closes(text, end) is not None)
    if (
        labels.shared.keys
        and _is_bare(text, low, labels, evidence)
        and not _is_the_point(text, low, labels, evidence, finished)
    ):
        return NOTHING
    if strength == CONCLUDED:
        return STATED if finished and rule == "concluded" and _in_last_sentence(text, end) else strength
    if _in_first_sentence(text, start):
        describes = rule in ("predicate", "described", "implied") and strength >= (DESCRIBED if finished else SAID)
        if describes and evidence.facts & OF_SUBJECT and not (len(weighed) > 1 and _turns(text, end, weighed)):
            return OPENING if strength >= SAID and _explains(low, end) else LEADING
        if not (finished or strength > DESCRIBED or rule == "would"):
            return NOTHING
        return NOTHING if rule == "named" and _rejected(weighed, index, 0) else strength
    if finished and strength >= STRESSED and _closes(text, end):
        return CONCLUDED
    if strength < STRESSED and not finished:
        return NOTHING  # cut off while it weighed the labels
    if rule == "would" and _follows_rival(evidence, weighed, HINTED):
        strength = HINTED if len(text) < 200 else NOTHING  # what it would be in another case
    # In the middle of a reply, a hint counts only where it is the text of the one option in play.
    hint = (
        (strength == HINTED or rule in ("implied", "conveyed")) and len(text) > 300 and not _in_last_sentence(text, end)
    )
    if hint and (
        not labels.texts or end - start < 6 or any(other.label != index and other.strength for other in weighed)
    ):
        return NOTHING
    # It is taken back, or only spoken of after it was ruled out.
    return NOTHING if _rejected(weighed, index, 0 if rule == "named" else start) else strength


def _follows_rival(evidence: Evidence, weighed: list[Evidence], strength: int) -> bool:
    earlier = (other for other in weighed if other.start < evidence.start and other.strength >= strength)
    return any(evidence.label != other.label >= 0 for other in earlier)


def _rejected(weighed: list[Evidence], label: int, since: int) -> bool:
    return any(other.rule == "rejected" and other.label == label and other.start >= since for other in weighed)


def _turns(text: str, end: int, weighed: list[Evidence]) -> bool:
    """Whether the same sentence goes on to say as much of a label again."""
    stop = found.start() if (found := _sentence_end(text, end, end + 400)) else end + 400
    return any(end <= other.start < stop and other.strength >= SAID for other in weighed)


def _parallel(low: str, best: Evidence, live: list[Evidence]) -> bool:
    """Whether the same words lead to another label too, as in a walk through them: "It is about A. It is about B."."""
    lead = low[max(best.start - 11, 0) : best.start]
    return lead.count(" ") > 1 and any(
        low.endswith(lead, 0, other.start) and other.label != best.label and other.strength >= DESCRIBED
        for other in live
    )


def choose(text: str, low: str, labels: LabelSet, weighed: list[Evidence]) -> Evidence | None:
    """The evidence that decides, if any does. Its index is SHARED where nothing sets two labels apart."""
    if not weighed:
        return None
    if len(weighed) == 1:
        only = weighed[0]
        if only.strength >= OPENING:
            return only
        strength = only.strength and _placed(text, low, labels, only, weighed)
        return Evidence(only.start, only.end, only.label, strength, only.rule) if strength else None
    weighed = with_lists(low, weighed)
    live = [evidence for evidence in weighed if evidence.strength]
    top, rivals = NOTHING, []
    for evidence in live:
        strength = _placed(text, low, labels, evidence, weighed)
        if strength > top:
            top, rivals = strength, [evidence]
        elif strength == top:
            rivals.append(evidence)
    if not top:
        return None
    if top == HINTED:  # "From 1 to 5 stars, it gets 5 stars"
        rivals = [other for other in rivals if other.label != SHARED or other.rule == "listed"] or rivals
    first, last = rivals[0], rivals[-1]
    # After a list or a walk through the labels, only what follows it can pick one.
    lists = [other for other in live if other.rule == "listed"] if top < STRESSED else []
    if len(lists) > 1 and lists[0].start < last.start and not _sentence_end(text, lists[-1].end, last.start + 1):
        return lists[-1]
    if len(live) > 1 and last.strength < CONCLUDED and _parallel(low, last, live):
        return Evidence(first.start, last.end, SHARED, max(top, SAID), "rivals")
    if top < CONCLUDED and (rival := next((other for other in rivals[::-1] if other.label != last.label), None)):
        # Reasoning ends on its answer, but two claims side by side are no choice.
        apart = _sentence_end(text, rival.end, last.start + 1)
        moved_on = apart and (top > SAID or not _in_first_sentence(text, rival.start))
        turned = last.facts & TURNED
        if top < SAID or last.rule in ("affirmed", "heading", "scored") or not (moved_on or (turned and top > SAID)):
            return Evidence(first.start, last.end, SHARED, top, "rivals")
    return Evidence(last.start, last.end, last.label, top, last.rule)
