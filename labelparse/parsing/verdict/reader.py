"""Taking replies through the four steps. Steps 1 and 2 go a reply at a time, and the model scores a batch."""

import re
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from labelparse.parsing.cues import answer_spans
from labelparse.parsing.labels import LabelSet
from labelparse.parsing.matching import AMBIGUOUS, OFF_LIST
from labelparse.parsing.near_spellings import NEGATIONS
from labelparse.parsing.result import LayerResult, Span
from labelparse.parsing.verdict import choice, features, regions
from labelparse.parsing.verdict.candidates import find_candidates
from labelparse.parsing.verdict.mentions import NAME, VARIANT, Mention
from labelparse.parsing.verdict.structured import answer_slot

if TYPE_CHECKING:
    from labelparse.parsing.verdict.ensemble import Ensemble

NO_LABEL = -3
"""In place of a label's index: the last row of each reply."""
SURE = 0.98
"""The probability at which the first network's reading stands alone. It reaches this on nine replies in ten."""
_SCORE = re.compile(r"""[*"']{0,3} ?[:=(|-][* ]{0,3}(\d*\.?\d+) ?%?(?=[*)]*+ ?(?:[,;|\n}]|\.?$))""")
_SENTENCE_END = re.compile(r"\n|[.。!?] ")
_SENTENCE_CONTINUES = re.compile(r"(?:</\w+>|[}$]*+)(?:, [A-Za-z]| [a-z])")
_SLOT_MARKUP = re.compile(r"</?\w+>|\\boxed|[`${}]")
_MARKUP = " \n*_`\"'.!。()[]"


class Passage(NamedTuple):
    """The part of a reply that the model is to read."""

    low: str
    mentions: list[Mention]
    labels: LabelSet
    multiple: bool
    part: int
    """Which part it is, as `features` numbers them."""
    start: int
    is_cut_off: bool = False
    """Whether the reply ends inside a reasoning block."""
    slot: Span | None = None
    """Where a field's value is. Its text has been unescaped, so places in it are not places in the reply."""


def prepare(text: str, labels: LabelSet, field: str | None, multiple: bool) -> LayerResult | Passage:
    """Settle a plain reply, or else find what the model is to read."""
    answer, reasoning, is_unclosed = regions.split(text, text.lower())
    body = answer.strip()
    start = answer.find(body[:1])
    if len(body) < 80 and (label := _bare_label(body, labels)) is not None:
        return _settled((label,), "spelling", (start, start + len(body)), multiple)
    if slot := answer_slot(body, labels, field, multiple):
        span = (start + slot.span[0], start + slot.span[1])
        rivals = _labels_beside(body, slot.structure, labels) - {*(slot.labels or ()), OFF_LIST}
        if not rivals and slot.labels is not None:
            return _settled(slot.labels, slot.rule, span, multiple)
        if not rivals:
            return _passage(slot.value, 0, labels, multiple, features.FIELD_VALUE)._replace(slot=span)
    passage = _passage(body, start, labels, multiple, features.ANSWER, is_unclosed)
    if reasoning and not passage.mentions:
        if is_unclosed or not body:
            part, end = features.UNCLOSED_REASONING if is_unclosed else features.ONLY_REASONING, reasoning[1]
        else:
            part, end = features.REASONING_AND_ANSWER, max(reasoning[1], start + len(body))
        return _passage(text[reasoning[0] : end], reasoning[0], labels, multiple, part, is_unclosed)
    if not multiple and (scored := _highest_scored(passage)):
        return _settled(tuple(scored), "scores", (start, start + len(body)), multiple)
    return passage


@cache
def shipped_model() -> "Ensemble":
    """The networks in the package. They need NumPy, so they are loaded only when a reply needs them."""
    from labelparse.parsing.verdict.ensemble import WEIGHTS, Ensemble

    return Ensemble(WEIGHTS)


def read(
    passages: Sequence[Passage], min_confidences: Sequence[float], model: "Ensemble", explain: bool
) -> list[LayerResult]:
    """Score passages in one batch: with the first network, and with all of them where that one is not sure."""
    rows = [features.encode(p.low, p.mentions, p.labels, p.part, p.multiple, model.words) for p in passages]
    labels = list(map(row_labels, passages))
    predictions = list(map(_predict, passages, model.score(rows, labels)))
    if unsure := [place for place, prediction in enumerate(predictions) if prediction.probability < SURE]:
        others = model.score([rows[place] for place in unsure], [labels[place] for place in unsure], first=False)
        for place, outputs in zip(unsure, others, strict=True):
            predictions[place] = _predict(passages[place], [*predictions[place].outputs, *outputs])
    return [
        _in_reply(choice.result(passage.mentions, prediction, min_confidence, explain), passage)
        for passage, prediction, min_confidence in zip(passages, predictions, min_confidences, strict=True)
    ]


def _predict(passage: Passage, outputs: list[choice.Outputs]) -> choice.Prediction:
    return (choice.several_labels if passage.multiple else choice.one_label)(passage.mentions, outputs)


def row_labels(passage: Passage) -> list[int]:
    """The label of each of the model's rows."""
    return [*(label for _, _, label, _ in passage.mentions), NO_LABEL]


def _passage(text: str, start: int, labels: LabelSet, multiple: bool, part: int, is_cut_off: bool = False) -> Passage:
    body = text.strip()
    low = body.lower()
    mentions = find_candidates(body, low, labels)
    return Passage(low, mentions, labels, multiple, part, start + text.find(body[:1]), is_cut_off)


def _labels_beside(body: str, structure: Span, labels: LabelSet) -> set[int]:
    """The labels earlier in a slot's sentence or anywhere after it, which may be a second choice or a correction."""
    start, end = structure
    lead = _SENTENCE_END.split(body[max(start - 80, 0) : start])[-1]
    if lead.count('"') % 2 or not NEGATIONS.isdisjoint(lead.lower().split()) or _SENTENCE_CONTINUES.match(body, end):
        return {AMBIGUOUS}  # The slot is quoted, denied, or in the middle of a sentence.
    around = _SLOT_MARKUP.sub("", f"{lead}\n{body[end:]}").strip()
    return {label for _, _, label, _ in find_candidates(around, around.lower(), labels)} if around else set()


def _bare_label(body: str, labels: LabelSet) -> int | None:
    """The label that a reply is, apart from markup and a full stop."""
    lowered = labels.names_index.lowered
    label = lowered.get(body.lower())
    return label if label is not None or body.startswith(".") else lowered.get(body.lstrip("#>").strip(_MARKUP).lower())


def _highest_scored(passage: Passage) -> set[int]:
    """The labels with the highest number, if a reply only gives class names a number each."""
    scores = {}
    for _, end, label, kind in passage.mentions:
        if kind not in (NAME, VARIANT) or label in scores or not (score := _SCORE.match(passage.low, end)):
            return set()
        scores[label] = float(score[1])
    return {label for label, score in scores.items() if score == max(scores.values())} if len(scores) > 1 else set()


def _settled(found: tuple[int, ...], rule: str, span: Span, multiple: bool) -> LayerResult:
    if AMBIGUOUS in found or (len(found) > 1 and not multiple):
        return LayerResult(None, "ambiguous", rule, span, choice.MOST_CONFIDENT)
    return LayerResult(found if multiple else found[0], None, rule, span, choice.MOST_CONFIDENT)


def _in_reply(result: LayerResult, passage: Passage) -> LayerResult:
    """A result with its spans in the whole reply, and with what code knows of the reason for no label."""
    if passage.slot:
        reason = "off-list" if result.reason == "no-answer" and passage.low else result.reason
        candidates = tuple(each._replace(span=passage.slot) for each in result.candidates)
        return result._replace(reason=reason, span=passage.slot, candidates=candidates)
    if passage.is_cut_off and result.reason not in (None, "unsure"):
        result = result._replace(reason="truncated", rule="open-reasoning")
    if result.reason == "off-list" and not result.span:
        result = result._replace(span=next(answer_spans(passage.low), None))
    if shift := passage.start:
        candidates = tuple(c._replace(span=(c.span[0] + shift, c.span[1] + shift)) for c in result.candidates)
        span = result.span and (result.span[0] + shift, result.span[1] + shift)
        result = result._replace(span=span, candidates=candidates)
    return result
