"""A bounded sample of replies for the page. It is the same however the input was split between workers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from labelparse.analysis.counting.joint_counts import GroupKey, KeptReply, Outcome
from labelparse.parsing.result import Reading, Span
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

    def offer(self, key: GroupKey, outcome: Outcome, reply: Reply, readings: Sequence[Reading]) -> None:
        order = (reply.row + 1) * 2654435769 & 0xFFFFFFFF  # Fibonacci hashing spreads the kept rows over the file.
        if order > self._cutoffs.get((key, outcome), order):
            return
        text, spans = excerpt(reply.output, [each.span for each in readings])
        details = tuple((each.rule, span, each.confidence) for each, span in zip(readings, spans, strict=True))
        place = order, reply.file, reply.row, f"{key} {reply.item} {reply.repeat}"
        self._kept.append(KeptReply(*place, key, outcome, reply.item, text, reply.finish_reason, details))
        if len(self._kept) == 2 * self._most:
            ranked = prioritised(self._kept)
            self._cutoffs |= {(each.key, each.outcome): each.order for each in reversed(ranked[self._most :])}
            self._kept = ranked[: self._most]

    @property
    def kept(self) -> list[KeptReply]:
        return prioritised(self._kept)[: self._most]


def prioritised(replies: Iterable[KeptReply]) -> list[KeptReply]:
    """First a reply for every group's kind of disagreement, right and wrong; then one of each outcome; and so on."""
    seen: Counter[tuple[GroupKey, Outcome]] = Counter()
    kinds, ranked = set(), []
    for reply in sorted(replies, key=lambda reply: reply[:4]):
        outcome = reply.outcome
        seen[reply.key, outcome] += 1
        turn = seen[reply.key, outcome]
        if turn == 1 and (kind := (reply.key, outcome.shape, outcome.is_right(outcome.reference))) not in kinds:
            kinds.add(kind)
            turn = 0
        ranked.append((turn, reply))
    return [reply for _, reply in sorted(ranked, key=lambda each: each[0])]


def excerpt(reply: str, spans: Sequence[Span | None]) -> tuple[str, Sequence[Span | None]]:
    """A long reply cut down to the text round its ends and its spans, and where the spans then lie."""
    if len(reply) <= LONGEST:
        return reply, spans
    cuts = sorted({0, len(reply), *(end for span in spans if span for end in span)})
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
    return text, [span and (moved[span[0]], moved[span[1]]) for span in spans]
