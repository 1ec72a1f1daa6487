"""The parser: a cascade of layers over one label set."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any, Protocol

from labelparse.parsing.baselines import exact, last, regex, substring
from labelparse.parsing.fuzzy import fuzzy
from labelparse.parsing.inputs import as_list, shaped_like
from labelparse.parsing.labels import Aliases, LabelSet
from labelparse.parsing.lexicon import DIGEST
from labelparse.parsing.normalize import fold, raw_spans
from labelparse.parsing.responses import BLOCKED, CUT_OFF, unpack
from labelparse.parsing.result import LayerResult, Reading
from labelparse.parsing.verdict import reader
from labelparse.parsing.verdict.reader import Passage, shipped_model
from labelparse.version import __version__

MAX_LENGTH = 10_000_000
"""The most characters that a reply may have."""
MIN_CONFIDENCE = 0.75
"""The default. If a wrong label costs as much as three missed ones, a label is worth giving from this probability."""
BATCH_SIZE = 512

Layer = Callable[[str, LabelSet, str | None, bool], LayerResult | Passage | None]
"""Takes the folded reply, the labels, the answer's field and `multiple`. None passes the reply to the next layer."""
LAYERS: dict[str, Layer] = {layer.__name__: layer for layer in (exact, substring, regex, last, fuzzy)}
LAYERS["verdict"] = reader.prepare
DEFAULT = ("exact", "verdict")
BUILT_IN = {name: (name,) for name in ("exact", "substring", "regex", "last", "fuzzy")} | {"default": DEFAULT}
"""The parsers that `bench` compares, and their layers."""

_Decision = tuple[str | None, LayerResult]
"""The layer that decided, if any did, and its result."""
_EMPTY = LayerResult(None, "empty", "blank", None, 1.0)
_NO_OPINION = LayerResult(None, "no-answer", "no-opinion")


class Rescore(Protocol):
    """What reads the replies on which the layers abstain, such as `labelparse.llm.Rescorer`."""

    @property
    def signature(self) -> str: ...

    def read_many(self, replies: Sequence[str], label_set: LabelSet, /) -> list[int | None]: ...


class Parser:
    """Reads replies as one of `labels`, or abstains by giving None. It is immutable, picklable and thread-safe.

    Args:
        labels: Class names, `{key: text}` options, an Enum or a Literal.
        aliases: More spellings for some labels, such as `{"World": ["International"]}`.
        layers: Which of `exact`, `verdict`, `substring`, `regex`, `last` and `fuzzy` to ask, in order. By default the
            first two.
        field: The JSON key, tag or line heading that holds the answer.
        rescore: A model to ask about the non-empty replies on which the layers abstain.
        min_confidence: A label with a lower confidence is not given, and the reason is `unsure`. By default 0.75.
        multiple: Read several labels a reply, as a tuple in the labels' order. `()` means that none applies.
    """

    __slots__ = ("_bare", "_field", "_labels", "_layers", "_min_confidence", "_multiple", "_rescore")

    def __init__(
        self,
        labels: Any,
        *,
        aliases: Aliases | None = None,
        layers: Iterable[str] | None = None,
        field: str | None = None,
        rescore: Rescore | None = None,
        min_confidence: float | None = None,
        multiple: bool = False,
    ) -> None:
        self._labels = LabelSet(labels, aliases)
        self._layers = DEFAULT if layers is None else _checked(layers, rescore)
        if min_confidence is not None and not 0 <= min_confidence <= 1:
            raise ValueError(f"min_confidence must lie between 0 and 1, not {min_confidence!r}")
        if min_confidence and "verdict" not in self._layers:
            raise ValueError("min_confidence needs the layer 'verdict', since the baselines have no confidence")
        if multiple and rescore:
            raise ValueError("a re-scoring model gives one label a reply, so it cannot be used with multiple=True")
        self._field = field
        self._rescore = rescore
        self._min_confidence = MIN_CONFIDENCE if min_confidence is None else min_confidence
        self._multiple = bool(multiple)
        # What `exact` says of the commonest replies, looked up at once.
        self._bare = self._labels.names_index.bare if self._layers[:1] == ("exact",) and not multiple else {}

    @property
    def label_set(self) -> LabelSet:
        """The labels, with their names and spellings."""
        return self._labels

    @property
    def multiple(self) -> bool:
        """Whether a reply may have several labels."""
        return self._multiple

    @property
    def signature(self) -> str:
        """Names all that a reading depends on: the version, layers, settings, labels in order, lexicon and weights."""
        labels, is_trained = self._labels, "verdict" in self._layers
        digest = zlib.crc32(ascii((labels.names, labels.texts, labels.names_index.aliases)).encode())
        parts = {
            "labelparse": __version__,
            "layers": "+".join(self._layers),
            "field": self._field,
            "multiple": self._multiple and "yes",
            "min_confidence": is_trained and f"{self._min_confidence:g}",
            "rescore": self._rescore and self._rescore.signature,
            "labels": f"{len(labels.names)}#{digest:08x}",
            "lexicon": DIGEST,
            "weights": is_trained and shipped_model().digest,
        }
        return "|".join(f"{name}:{value}" for name, value in parts.items() if value)

    def __repr__(self) -> str:
        return f"<Parser {self.signature}>"

    def __call__(self, reply: Any) -> Any:
        """The label that a reply gives, or None. A reply is text, None or a model's response."""
        if type(reply) is str and len(reply) < 64 and reply in self._bare:
            return self._labels.values[self._bare[reply]]
        return self._label(_decide([self], [unpack(reply)[0]], False)[0][1])

    def parse_many(self, replies: Iterable[Any]) -> Any:
        """The label of each reply, as a list, or as a Series with the same index if given a pandas Series."""
        texts = [reply if type(reply) is str else unpack(reply)[0] for reply in as_list(replies)]
        distinct = list(dict.fromkeys(texts))
        decisions = _decide([self] * len(distinct), distinct, False)
        labels = {text: self._label(result) for text, (_, result) in zip(distinct, decisions, strict=True)}
        return shaped_like(replies, [labels[text] for text in texts])

    def explain(self, reply: Any, finish_reason: str | None = None) -> Reading:
        """The label or the reason for none, with the confidence, the deciding words and the other candidates.

        Args:
            reply: Text, None or a model's response.
            finish_reason: Why the model stopped, if the reply does not say. `length` tells a cut-off reply apart.
        """
        return explain_pairs([self], [reply], [finish_reason], candidates=True)[0]

    def explain_many(
        self, replies: Iterable[Any], finish_reasons: Iterable[str | None] | None = None, *, candidates: bool = True
    ) -> list[Reading]:
        """`explain` for each reply, in batches. Leaving out the candidates saves time."""
        every = as_list(replies)
        reasons = None if finish_reasons is None else as_list(finish_reasons)
        return explain_pairs([self] * len(every), every, reasons, candidates)

    def _ask(self, raw: str, layers: tuple[str, ...]) -> tuple[str | None, LayerResult | Passage]:
        """The first of some layers that has an opinion, and what it says."""
        if len(raw) > MAX_LENGTH:
            raise ValueError(f"the reply has {len(raw):,} characters, and the limit is {MAX_LENGTH:,}")
        text = fold(raw)
        if not text or text.isspace():
            return None, _EMPTY
        for name in layers:
            if found := LAYERS[name](text, self._labels, self._field, self._multiple):
                if isinstance(found, Passage) or found.reason or (found.confidence or 1) >= self._min_confidence:
                    return name, found
                return name, found._replace(label=None, reason="unsure", confidence=0.0)
        return None, _NO_OPINION

    def _label(self, result: LayerResult) -> Any:
        label, values = result.label, self._labels.values
        if isinstance(label, tuple):
            return tuple(values[index] for index in label)
        return None if label is None else values[label]

    def _reading(self, raw: str, finish_reason: str | None, layer: str | None, result: LayerResult) -> Reading:
        _, reason, rule, span, confidence, candidates = result
        # A few words that are no label, or a list of labels, may be the start of an answer.
        if finish_reason and (reason in ("no-answer", "empty") or (reason != "refusal" and rule == "no-commitment")):
            finish = str(finish_reason).lower()
            reason = "truncated" if finish in CUT_OFF else "refusal" if finish in BLOCKED else reason
        if candidates:
            spans = raw_spans(raw, [each.span for each in candidates])
            values = self._labels.values
            candidates = tuple(
                c._replace(label=values[c.label], span=at) for c, at in zip(candidates, spans, strict=True)
            )
        if span and not raw.isascii():
            span = raw_spans(raw, [span])[0]
        return Reading(self._label(result), reason, layer, layer and rule, span, candidates, confidence)


def explain_pairs(
    parsers: Sequence[Parser],
    replies: Sequence[Any],
    finish_reasons: Sequence[str | None] | None = None,
    candidates: bool = False,
) -> list[Reading]:
    """Explain each reply with its own parser, in batches. This suits questions that each have their own options."""
    if finish_reasons is not None and len(finish_reasons) != len(replies):
        raise ValueError(f"there are {len(replies)} replies but {len(finish_reasons)} finish reasons")
    unpacked = list(map(unpack, replies))
    decisions = _decide(parsers, [text for text, _ in unpacked], candidates)
    given = repeat(None) if finish_reasons is None else finish_reasons
    return [
        parser._reading(text, reason if isinstance(reason, str) else own_reason, *decision)
        for parser, (text, own_reason), reason, decision in zip(parsers, unpacked, given, decisions, strict=False)
    ]


def _decide(parsers: Sequence[Parser], replies: Sequence[str], candidates: bool) -> list[_Decision]:
    """The layer that decides each reply, and its result. Every way to call a parser comes through here."""
    decisions: list[_Decision] = []
    waiting: dict[int, Passage] = {}
    for place, (parser, reply) in enumerate(zip(parsers, replies, strict=True)):
        layer, found = parser._ask(reply, parser._layers)
        if isinstance(found, Passage):
            waiting[place], found = found, _NO_OPINION
        decisions.append((layer, found))
        if waiting and (len(waiting) == BATCH_SIZE or place == len(replies) - 1):
            least = [parsers[each]._min_confidence for each in waiting]
            results = reader.read(list(waiting.values()), least, shipped_model(), candidates)
            for each, result in zip(waiting, results, strict=True):
                decisions[each] = _after_verdict(parsers[each], replies[each], result)
            waiting = {}
    _rescore(parsers, replies, decisions)
    return decisions


def _after_verdict(parser: Parser, reply: str, result: LayerResult) -> _Decision:
    """The model's result, unless it finds no answer and a later layer does."""
    if result.reason == "no-answer" and parser._layers[-1] != "verdict":
        layer, found = parser._ask(reply, parser._layers[parser._layers.index("verdict") + 1 :])
        if layer and isinstance(found, LayerResult):
            return (layer, found)
    return ("verdict", result)


def _rescore(parsers: Sequence[Parser], replies: Sequence[str], decisions: list[_Decision]) -> None:
    """Ask each parser's re-scoring model, if it has one, about the replies that have no label."""
    asked: dict[Parser, list[int]] = {}
    for place, parser in enumerate(parsers):
        if parser._rescore and decisions[place][1].reason not in (None, "empty"):
            asked.setdefault(parser, []).append(place)
    for parser, places in asked.items():
        assert parser._rescore is not None
        answers = parser._rescore.read_many([replies[place] for place in places], parser._labels)
        for place, index in zip(places, answers, strict=True):
            if index is not None:
                decisions[place] = ("rescore", LayerResult(index, None, "model"))


def _checked(layers: Iterable[str], rescore: Rescore | None) -> tuple[str, ...]:
    names = (layers,) if isinstance(layers, str) else tuple(layers)
    for name in names:
        if name not in LAYERS:
            raise ValueError(f"there is no layer {name!r}; the layers are {', '.join(LAYERS)}")
    if not names and not rescore:
        raise ValueError("a parser needs at least one layer, or a model to re-score with")
    return names


def parse(
    reply: Any,
    labels: Any,
    *,
    aliases: Aliases | None = None,
    layers: Iterable[str] | None = None,
    field: str | None = None,
    rescore: Rescore | None = None,
    min_confidence: float | None = None,
    multiple: bool = False,
) -> Any:
    """The label that a reply gives, or None if it gives none. For many replies, `Parser.parse_many` is faster.

    Args:
        reply: Text, None or a model's response.
        labels: Class names, `{key: text}` options, an Enum or a Literal.
        aliases: More spellings for some labels, such as `{"World": ["International"]}`.
        layers: Which layers to ask, in order. By default `exact`, then `verdict`.
        field: The JSON key, tag or line heading that holds the answer.
        rescore: A model to ask if the layers abstain.
        min_confidence: A label with a lower confidence is not given. By default 0.75.
        multiple: Read several labels, as a tuple in the labels' order. `()` means that none applies.
    """
    settings: dict[str, Any] = {"field": field, "rescore": rescore, "min_confidence": min_confidence}
    return Parser(labels, aliases=aliases, layers=layers, multiple=multiple, **settings)(reply)
