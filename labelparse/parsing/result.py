"""The result of reading one reply."""

from typing import Any, Literal, NamedTuple, get_args

Reason = Literal["empty", "no-answer", "ambiguous", "off-list", "refusal", "truncated", "unsure"]
REASONS: tuple[Reason, ...] = get_args(Reason)
BOTTOM = "⊥"

Span = tuple[int, int]


class Candidate(NamedTuple):
    """A mention of a label that was not chosen.

    Attributes:
        label: The label that is mentioned.
        evidence: The kind of mention, such as `name`, `key` or `near`.
        span: Where it is in the raw reply.
        probability: The reader's probability that this mention gives the answer.
    """

    label: Any
    evidence: str
    span: Span
    probability: float = 0.0


class Reading(NamedTuple):
    """A label, or the reason for giving none, and how the parser came to it.

    Attributes:
        label: The label, or None. With `multiple=True`, a tuple of labels or None.
        reason: Why there is no label, or None if there is one: `empty`, `no-answer`, `ambiguous`, `off-list`,
            `refusal`, `truncated` or `unsure`.
        layer: The layer that decided.
        rule: What decided within that layer, such as `json` or the kind of mention.
        span: Where the deciding words are in the raw reply.
        candidates: The mentions of other labels.
        confidence: How likely a careful reader is to agree, be it with a label or with none. It is None where a
            baseline or a re-scoring model decided, since those make no estimate.
    """

    label: Any
    reason: Reason | None = None
    layer: str | None = None
    rule: str | None = None
    span: Span | None = None
    candidates: tuple[Candidate, ...] = ()
    confidence: float | None = None

    def __str__(self) -> str:
        answer = f"{BOTTOM} ({self.reason})" if self.reason else repr(self.label)
        lines = [answer if self.confidence is None else f"{answer}, confidence {self.confidence:.2f}"]
        if self.layer:
            where = f", at {self.span[0]}:{self.span[1]}" if self.span else ""
            lines.append(f"  by layer {self.layer}, rule {self.rule}{where}")
        for label, kind, (start, end), probability in self.candidates:
            lines.append(f"  passed over {label!r} at {start}:{end}: {kind}, probability {probability:.2f}")
        return "\n".join(lines)


class LayerResult(NamedTuple):
    """What one layer makes of a reply. Labels are indexes, and spans lie in the folded reply."""

    label: int | tuple[int, ...] | None
    reason: Reason | None
    rule: str
    span: Span | None = None
    confidence: float | None = None
    candidates: tuple[Candidate, ...] = ()
