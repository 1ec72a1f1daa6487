"""The label that a reply commits to: regions, then mentions, then evidence, then a choice."""

import re
from bisect import bisect_right
from operator import attrgetter

from labelparse.index import OUTSIDE, SHARED, Mention
from labelparse.labels import LabelSet
from labelparse.layers.finding import Finding
from labelparse.layers.verdict import mentions, regions
from labelparse.layers.verdict.choice import choose
from labelparse.layers.verdict.evidence import Evidence, weigh
from labelparse.layers.verdict.lists import with_lists
from labelparse.layers.verdict.rules import (
    CONCLUDED,
    DESCRIBED,
    LEADING,
    NOTHING,
    OPENING,
    SAID,
    STATED,
    TURNED,
    WOULD_BE,
)
from labelparse.layers.verdict.structured import TIED, answer_field, unescaped
from labelparse.layers.verdict.unnamed import reopened, standing, weigh_unnamed
from labelparse.lexicon import LISTS
from labelparse.text import finder

_start = attrgetter("start")
_refusals = finder(LISTS["refusals"])
_compound_goes_on = re.compile(r"(?:/| & )\w").match
_goes_on = re.compile(r"[.!?\n]\s*+\w++\W++\w").search


def verdict(text: str, labels: LabelSet, field: str | None, earlier: Finding | None) -> Finding:
    """The label that the reply commits to, or why there is none."""
    low = text.lower()
    if not regions.has_parts(low):
        return _finding(_part(text, low, labels, field), low, False)
    outside, block, unclosed = regions.without_reasoning(low)
    best: Evidence | None = None
    for region in reversed(outside):
        for turn, (start, end) in enumerate(regions.turns(text, low, *region, labels)):
            found = _within(text, low, start, end, labels, field)
            if found and (not best or (found.strength >= best.strength and found.strength)):
                best = found
                # A name that comes again is what the reply is about, not an answer off the list.
                named = found.label == OUTSIDE and found.strength == SAID
                is_subject = named and low.find(low[found.start : found.end], end) > 0
                brief = not turn and found.label != SHARED and end - start < 400 and not is_subject
                if found.strength >= (SAID if brief else OPENING):
                    return _finding(best, low, unclosed)  # the first answer stands, whatever runs on
    if block and not best:
        found = _within(text, low, *block, labels, field)
        if found and found.strength >= CONCLUDED and not _goes_on(low, found.end, block[1]):
            best = found
    return _finding(best, low, unclosed)


def _within(text: str, low: str, start: int, end: int, labels: LabelSet, field: str | None) -> Evidence | None:
    best = _part(text[start:end], low[start:end], labels, field)
    if best:
        best.start, best.end = best.start + start, best.end + start
    return best


def _part(text: str, low: str, labels: LabelSet, field: str | None) -> Evidence | None:
    if (field or "<" in low or '":' in low or "':" in low or '" :' in low) and (
        span := answer_field(text, low, labels, field)
    ):
        if span == TIED:
            return Evidence(0, len(low), SHARED, STATED, "field")
        if value := unescaped(text[span[0] : span[1]]).strip():
            index = labels.lookup(value) if len(value) < 400 else None
            if index is None:
                best = _prose(value, value.lower(), labels)
                index = best.label if best and (best.strength >= SAID or best.label == SHARED) else OUTSIDE
            return Evidence(*span, index, STATED, "field")
    return _prose(text, low, labels)


def _named(
    text: str, low: str, labels: LabelSet, found: list[Mention], since: int
) -> tuple[Evidence | None, list[Evidence]]:
    """Weigh the mentions that may give the strongest evidence first, and stop once the rest cannot outrank it."""
    found = mentions.joined(low, found, labels)
    rivals = [each for each in found if found[0][2] != each[2] > SHARED]
    # An answer that is stated last outranks all that comes before it.
    if found and found[-1][2] >= 0 and (found[-1][0] > since + 40 if since else rivals):
        last = weigh(text, low, labels, found[-1])
        best = (
            choose(text, low, labels, [last])
            if last.strength >= CONCLUDED and last.rule != "alone" and last.facts & (WOULD_BE | TURNED) != WOULD_BE
            else None
        )
        if best and best.strength == STATED:
            return best, [last]
    if since:
        return _named(text, low, labels, mentions.of_names(text, low, labels), 0)
    # One that opens the reply can be outranked only by another label.
    if len(found) > len(rivals) + 1 and found[0][0] < 400:
        weighed = [weigh(text, low, labels, each) for each in (found[0], *rivals)]
        best = choose(text, low, labels, weighed)
        if best and best.strength >= LEADING and best.start <= found[0][0] and not reopened(low, best.end):
            return best, weighed
    weighed = [weigh(text, low, labels, each) for each in found]
    return choose(text, low, labels, weighed), weighed


def _prose(text: str, low: str, labels: LabelSet) -> Evidence | None:
    since = low.find(" ", -250) + 1 if len(low) > 600 else 0
    found = mentions.of_names(text, low, labels, since)
    if len(found) == 1 and not since:
        weighed = [weigh(text, low, labels, found[0])]
        best = choose(text, low, labels, weighed)
    else:
        best, weighed = _named(text, low, labels, found, since)
    # Options' texts, where no key is said to be the answer.
    unsure = not best or best.strength < SAID
    if (
        unsure
        and (labels.texts or (labels.shared.keys and labels.shared.aliases))
        and (texts := mentions.of_texts(text, low, labels, weighed))
    ):
        weighed = [key for key in weighed if not any(start <= key.start < end for start, end, _ in texts)]
        weighed += [weigh(text, low, labels, mention) for mention in mentions.joined(low, texts, labels)]
        best = choose(text, low, labels, sorted(weighed, key=_start))
    # Answers that name no label.
    if not best or best.strength < LEADING or reopened(low, best.end):
        named = [each for each in weighed if each.rule != "everyday" and not _compound_goes_on(low, each.end)]
        if unnamed := weigh_unnamed(low, labels, named, best):
            # What merely stands where an answer would is no evidence, but it may be a misspelt label.
            if any(each.strength for each in unnamed):
                best = choose(text, low, labels, sorted(weighed + unnamed, key=_start))
            best = best or unnamed[0]
    if labels.texts and best and best.label >= 0 and best.end - best.start == len(labels.names[best.label]):
        index = mentions.against_text(text, low, labels.texts, best.end, best.label)
        if index != best.label:
            return Evidence(best.start, best.end, index, STATED, "against-text")
    return best


def _refuses(low: str) -> bool:
    """Whether a reply declines in its own words, and not in a quotation."""
    return any(not low.count('"', 0, start) % 2 for _, start, _ in _refusals(low))


def _finding(best: Evidence | None, low: str, unclosed: bool) -> Finding:
    if best and best.label >= 0 and (best.strength >= SAID or best.rule == "aside"):
        return tuple.__new__(Finding, (best.label, None, best.rule, (best.start, best.end), True))
    index, strength, rule = (best.label, best.strength, best.rule) if best else (OUTSIDE, NOTHING, "")
    span = (best.start, best.end) if best else None
    if strength < OPENING and _refuses(low if len(low) < 500 else low[:300] + low[-200:]):
        return Finding(None, "refusal", "refusal")
    if index >= 0:
        return Finding(index, None, rule, span)
    if index == SHARED and (strength >= SAID or rule not in ("rivals", "echoed")):
        return Finding(None, "ambiguous", rule, span)
    if index == OUTSIDE and (strength > DESCRIBED or rule == "unlisted") and not (unclosed and not strength):
        # It may be a misspelt label, unless it is a label that the reply undoes.
        return Finding(None, "off-list", rule, span, final=rule in ("partial", "against-text"))
    if unclosed:
        return Finding(None, "truncated", "open-reasoning")
    return Finding(
        None, "no-answer", rule if rule == "echoed" else "no-commitment", span if rule == "loose" else None, final=False
    )


def passed_over(text: str, labels: LabelSet) -> list[tuple[int, int, int, str]]:
    """Each mention of a label, and what its place or the words around it make of it."""
    low = text.lower()
    found = mentions.of_names(text, low, labels)
    if not found:
        return []
    weighed = with_lists(low, [weigh(text, low, labels, run) for run in mentions.joined(low, found, labels)])
    outside, passed = regions.without_reasoning(low)[0], []
    for start, end, index in found:
        run = weighed[bisect_right(weighed, start, key=_start) - 1]
        rule = "joined" if run.label == SHARED and run.strength and run.rule not in ("listed", "echoed") else run.rule
        passed.append((start, end, index, rule if any(a <= start < b for a, b in outside) else "reasoning"))
    return [each for each in passed if each[2] >= 0]


def standing_answer(text: str, labels: LabelSet, field: str | None) -> tuple[int, int] | None:
    """The span that stands as the answer, whatever it says: a field's value, what follows a cue, or the opening."""
    low = text.lower()
    return answer_field(text, low, labels, field) or next(iter(standing(low)), None)
