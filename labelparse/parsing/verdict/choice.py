"""Step 4: from the networks' outputs to a label, or to a reason for giving none."""

from collections.abc import Sequence
from math import exp, prod
from typing import NamedTuple

from labelparse.parsing.matching import AMBIGUOUS
from labelparse.parsing.result import Candidate, LayerResult, Reason
from labelparse.parsing.verdict.mentions import KINDS, Mention

SCORE, MEMBER, FIRST_REASON = range(3)
"""A row's outputs: its score as the one answer; the log-odds that its label is among several; and a score for each
reason. On the row for no label, MEMBER is the log-odds that the reply gives no answer at all."""
PREDICTED_REASONS: tuple[Reason, ...] = ("no-answer", "ambiguous", "off-list", "refusal")
MOST_CONFIDENT = 0.999
"""No more is claimed of any reply that is not just a label, since careful readers agree no better."""

Outputs = list[list[float]]
"""One network's outputs for each row of a reply."""


class Prediction(NamedTuple):
    """The likeliest reading of a reply, by one network or by the mean of several networks' probabilities."""

    label: int | tuple[int, ...] | None
    probability: float
    no_label: float
    """The probability that the reply gives no label."""
    by_row: list[float]
    """The probability that each row gives the answer."""
    outputs: Sequence[Outputs]


def one_label(mentions: list[Mention], outputs: Sequence[Outputs]) -> Prediction:
    """A softmax over the rows, summed by label."""
    by_row = _mean([_softmax(each) for each in outputs])
    shares: dict[int, float] = {}
    for (_, _, label, _), probability in zip(mentions, by_row, strict=False):
        if label >= 0:
            shares[label] = shares.get(label, 0.0) + probability
    winner = max(shares, key=shares.__getitem__, default=None)
    no_label = 1 - sum(shares.values())
    if winner is None or shares[winner] <= no_label:
        return Prediction(None, no_label, no_label, by_row, outputs)
    return Prediction(winner, shares[winner], no_label, by_row, outputs)


def several_labels(mentions: list[Mention], outputs: Sequence[Outputs]) -> Prediction:
    """Each label by its likeliest mention. The probability is that of the whole set."""
    by_network = [[1 / (1 + exp(min(-row[MEMBER], 50))) for row in each] for each in outputs]
    by_row = _mean(by_network)
    if (no_label := by_row[-1]) >= 0.5:
        return Prediction(None, no_label, no_label, by_row, outputs)
    rows_of: dict[int, list[int]] = {}
    for row, (_, _, label, _) in enumerate(mentions):
        if label >= 0:
            rows_of.setdefault(label, []).append(row)
    by_label = _mean([[max(each[row] for row in rows) for rows in rows_of.values()] for each in by_network])
    chosen = tuple(sorted(label for label, probability in zip(rows_of, by_label, strict=True) if probability > 0.5))
    probability = (1 - no_label) * prod(max(each, 1 - each) for each in by_label)
    return Prediction(chosen, probability, no_label, by_row, outputs)


def result(mentions: list[Mention], prediction: Prediction, min_confidence: float, explain: bool) -> LayerResult:
    """The predicted label with the words that give it, or the reason for no label. `explain` adds the candidates."""
    label, probability, no_label, by_row, _ = prediction
    if label is None:
        return _no_label(mentions, prediction, _candidates(mentions, by_row, ()) if explain else ())
    if isinstance(label, tuple):
        spans = [_likeliest(mentions, by_row, each)[:2] for each in label]
        rule, span, chosen = "several", (min(spans)[0], max(spans)[1]) if spans else None, label
    else:
        start, end, _, kind = _likeliest(mentions, by_row, label)
        rule, span, chosen = KINDS[kind], (start, end), (label,)
    if (confidence := _rounded(probability)) < min_confidence:
        candidates = _candidates(mentions, by_row, ()) if explain else ()
        return LayerResult(None, "unsure", rule, span, _rounded(no_label), candidates)
    return LayerResult(label, None, rule, span, confidence, _candidates(mentions, by_row, chosen) if explain else ())


def _no_label(mentions: list[Mention], prediction: Prediction, candidates: tuple[Candidate, ...]) -> LayerResult:
    """An answer off the list if one outscores the row for no label, and otherwise the reason that this row gives."""
    by_row, confidence = prediction.by_row, _rounded(prediction.no_label)
    others = [pair for pair in zip(by_row, mentions, strict=False) if pair[1][2] < 0]
    if others and max(others)[0] > by_row[-1]:
        start, end, label, kind = max(others)[1]
        reason: Reason = "ambiguous" if label == AMBIGUOUS else "off-list"
        return LayerResult(None, reason, KINDS[kind], (start, end), confidence, candidates)
    scores = _mean([each[-1][FIRST_REASON:] for each in prediction.outputs])
    reason = PREDICTED_REASONS[scores.index(max(scores))]
    return LayerResult(None, reason, "no-commitment", None, confidence, candidates)


def _likeliest(mentions: list[Mention], by_row: list[float], label: int) -> Mention:
    return max([pair for pair in zip(by_row, mentions, strict=False) if pair[1][2] == label])[1]


def _candidates(mentions: list[Mention], by_row: list[float], chosen: tuple[int, ...]) -> tuple[Candidate, ...]:
    return tuple(
        Candidate(label, KINDS[kind], (start, end), round(probability, 4))
        for (start, end, label, kind), probability in zip(mentions, by_row, strict=False)
        if label >= 0 and label not in chosen
    )


def _softmax(outputs: Outputs) -> list[float]:
    top = max(outputs)[SCORE]
    weights = [exp(row[SCORE] - top) for row in outputs]
    total = sum(weights)
    return [weight / total for weight in weights]


def _mean(lists: list[list[float]]) -> list[float]:
    return lists[0] if len(lists) == 1 else [sum(column) / len(lists) for column in zip(*lists, strict=True)]


def _rounded(probability: float) -> float:
    return min(max(round(probability, 4), 0.0), MOST_CONFIDENT)
