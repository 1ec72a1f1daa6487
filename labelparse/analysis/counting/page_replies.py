"""A bounded sample of replies for the page. It is the same however the input was split between workers."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from labelparse.analysis.counting.joint_counts import GroupKey, KeptReply, Outcome
from labelparse.parsing.result import Reading
from labelparse.replies import Reply

MOST_KEPT = 10_000
LONGEST = 1_500
"""The characters kept of one reply."""
GAP = " […] "


class ReplySampler:
    """Keeps the replies that `prioritised` puts first, of those that it is offered."""

    def __init__(self, most: int = MOST_KEPT) -> None:
        self._most = most
        self._kept: list[KeptReply] = []
        self._cutoffs: dict[tuple[GroupKey, Outcome], int] = {}
        """The order of a reply that was dropped. No later one of the same outcome can be kept."""

    def offer(self, key: GroupKey, outcome: Outcome, reply: Reply, readings: tuple[Reading, ...]) -> None:
        order = (reply.row + 1) * 2654435769 & 0xFFFFFFFF  # Fibonacci hashing spreads the kept rows over the file.
        if order > self._cutoffs.get((key, outcome), order):
            return
        text, readings = excerpted(reply.output, readings)
        identity = f"{key.task} {key.model} {key.shots} {key.condition} {key.by} {reply.item} {reply.repeat}"
        place = order, reply.file, reply.row, identity
        self._kept.append(KeptReply(*place, key, outcome, reply.item, text, reply.finish_reason, readings))
        if len(self._kept) == 2 * self._most:
            ranked = prioritised(self._kept)
            self._cutoffs |= {(each.key, each.outcome): each.order for each in reversed(ranked[self._most :])}
            self._kept = ranked[: self._most]

    @property
    def kept(self) -> list[KeptReply]:
        return prioritised(self._kept)[: self._most]


def prioritised(replies: Iterable[KeptReply]) -> list[KeptReply]:
    """For every group, first one reply for each way in which parsers disagree; then one of each outcome; and so on."""
    seen: dict[tuple[GroupKey, Outcome], int] = {}
    disagreements, by_turn = set(), defaultdict(list)
    for reply in sorted(replies, key=lambda reply: reply[:4]):
        turn = seen[reply.key, reply.outcome] = seen.get((reply.key, reply.outcome), 0) + 1
        if turn == 1 and (disagreement := (reply.key, _disagreement(reply.outcome))) not in disagreements:
            disagreements.add(disagreement)
            turn = 0
        by_turn[turn].append(reply)
    return [reply for turn in sorted(by_turn) for reply in by_turn[turn]]


def _disagreement(outcome: Outcome) -> tuple[object, ...]:
    """Whether the reference is right, and how each parser differs from it."""
    reference, *labels = (None if isinstance(each, int) else each for each in (outcome.reference, *outcome.results))
    ways = ("agrees" if label == reference else "missed" if label is None else "misread" for label in labels)
    return outcome.is_right(outcome.reference), *ways


def excerpted(reply: str, readings: tuple[Reading, ...]) -> tuple[str, tuple[Reading, ...]]:
    """A long reply cut down to the text round its ends and its readings' spans, and the readings of that text."""
    if len(reply) <= LONGEST:
        return reply, readings
    cuts = sorted({0, len(reply), *(end for each in readings if each.span for end in each.span)})
    stretches = [reply[start:end] for start, end in pairwise(cuts)]
    # What the short stretches leave is shared among the long ones.
    room, longest = LONGEST, LONGEST
    for done, length in enumerate(sorted(map(len, stretches))):
        longest = room // (len(stretches) - done)
        if length > longest:
            break
        room -= length
    half = (longest - len(GAP)) // 2
    text, moved = "", {0: 0}
    for stretch, end in zip(stretches, cuts[1:], strict=True):
        text += stretch if len(stretch) <= longest else stretch[:half] + GAP + stretch[-half:]
        moved[end] = len(text)
    return text, tuple(
        each._replace(span=each.span and (moved[each.span[0]], moved[each.span[1]])) for each in readings
    )
