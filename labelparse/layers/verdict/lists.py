"""Step 3, across lines: a list of labels, or a walk through them, chooses none."""

import re
from itertools import pairwise

from labelparse.index import SHARED
from labelparse.layers.verdict.automaton import whole
from labelparse.layers.verdict.evidence import Evidence
from labelparse.layers.verdict.roles import roles
from labelparse.layers.verdict.rules import BEFORE_VERB, HINTED, ITEM, NOTHING, SCORED, STRESSED

_introduces = re.compile(r":\**\s*\n|\n\W{0,9}(?:explanation|reason)").search
_APPROVAL = "it|that? thing|option? be? the? right+ answer|option|pick? wrap|stop|bar*"
_approves = whole(f"!finish* stop|dash|colon|paren|comma|bar wrap* {_APPROVAL}")
_score = re.compile(r"\W{1,6}?([01]\.\d++|\d++(?:\.\d++)?(?= ?%|/10))").match


def _in_one_list(low: str, first: Evidence, second: Evidence, weighed: list[Evidence]) -> bool:
    line_end = low.find("\n", first.end, second.start)
    if line_end < 0 or first.label == second.label:
        return False
    in_step = second.label == first.label + 1 or low[first.end] == low[second.end : second.end + 1] == ":"
    if in_step and not _introduces(low, line_end, second.start):
        return True
    # Out of order, two items are a list if no line comes between them, and no gap before a last one.
    gap = low[line_end : low.rfind("\n", 0, second.start) + 1]
    if len(gap) == 1 or not gap.isspace():
        return len(gap) == 1
    return len(weighed) > 2 and not any(other.label == second.label and other.start < first.start for other in weighed)


def _by_score(low: str, weighed: list[Evidence]) -> list[Evidence]:
    """The evidence, with that of labels that are each given a score replaced by the top one."""
    scored = [(float(found[1]), each) for each in weighed if each.facts & SCORED and (found := _score(low, each.end))]
    if len(scored) < 2 or len({each.label for _, each in scored}) < len(scored):
        return weighed
    most = max(score for score, _ in scored)
    strengths = {each: STRESSED * (score == most) for score, each in scored}
    return [
        Evidence(each.start, each.end, each.label, strengths[each], "scored") if each in strengths else each
        for each in weighed
    ]


def with_lists(low: str, weighed: list[Evidence]) -> list[Evidence]:
    """The evidence, with each item of a list made SHARED, unless its own line approves it."""
    if weighed[0].facts & SCORED or weighed[-1].facts & SCORED:
        weighed = _by_score(low, weighed)
    items = [evidence for evidence in weighed if evidence.facts & (ITEM | BEFORE_VERB) == ITEM]
    if len(items) < 2:
        return weighed
    listed = {item for pair in pairwise(items) if _in_one_list(low, *pair, weighed) for item in pair}
    # What is filled in after a label, as in a form, belongs to that label's line.
    filled = {item.end + 2 for item in listed if low.startswith(": ", item.end)}
    found = []
    for evidence in weighed:
        start, end = evidence.start, evidence.end
        if not evidence.strength or evidence.rule == "affirmed" or not (evidence in listed or start in filled):
            found.append(evidence)
        elif _approves(roles(low[end : end + 300].partition("\n")[0][-60:])):
            found.append(Evidence(start, end, evidence.label, STRESSED, "affirmed"))
        else:
            found += (
                Evidence(start, end, SHARED, HINTED, "listed"),
                Evidence(start, end, evidence.label, NOTHING, "listed"),
            )
    return found
