"""The parsers that a user adds to a run: naming, loading and calling them."""

import inspect
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from enum import Enum
from pathlib import Path
from typing import Any

from labelparse._util.loading import load_function
from labelparse.analysis.counting.joint_counts import MODEL_ALONE, MODEL_LAST, REFERENCE
from labelparse.parsing.parser import BUILT_IN, Parser
from labelparse.parsing.result import BOTTOM, Reading
from labelparse.replies.values import as_text

RESERVED_NAMES = (*BUILT_IN, REFERENCE, MODEL_ALONE, MODEL_LAST)

UserParser = Callable[..., Any] | str
"""A `Parser`, a function of a reply and its labels, or `module:function`, which each worker loads for itself."""


def name_parsers(parsers: Mapping[str, UserParser] | Iterable[UserParser] | UserParser) -> dict[str, UserParser]:
    """A user's parsers by name: the function's own, or its place too where that would not tell it from another."""
    if isinstance(parsers, Mapping):
        return {name: _with_absolute_path(each) for name, each in parsers.items()}
    every = [parsers] if isinstance(parsers, str) or callable(parsers) else list(dict.fromkeys(parsers))
    names = [_origin(each).rpartition(":")[2].rpartition("<locals>.")[2] for each in every]
    uses = Counter([*RESERVED_NAMES, *names])
    return {
        name if uses[name] == 1 else each if isinstance(each, str) else f"{name}-{number}": _with_absolute_path(each)
        for number, (name, each) in enumerate(zip(names, every, strict=True), 1)
    }


def _with_absolute_path(parser: UserParser) -> UserParser:
    """A worker may run in another folder."""
    return str(Path.cwd() / parser) if isinstance(parser, str) and ".py:" in parser else parser


def _origin(parser: UserParser) -> str:
    if isinstance(parser, str):
        return Path(parser).name
    return f"{getattr(parser, '__module__', '')}:{getattr(parser, '__qualname__', type(parser).__name__)}"


def signature_of(parser: UserParser) -> str:
    return parser.signature if isinstance(parser, Parser) else _origin(parser)


def load_parser(name: str, parser: UserParser) -> Callable[..., Any]:
    """The parser as something to call. It is refused if it could not read any reply."""
    if name in RESERVED_NAMES:
        raise ValueError(f"{name!r} is the name of a built-in parser; give yours another")
    if isinstance(parser, Parser):
        return parser
    loaded = load_function(parser) if isinstance(parser, str) else parser
    try:
        inspect.signature(loaded).bind("reply", ["label"])
    except TypeError:
        raise ValueError(f"parser {name} must take two arguments: the reply and the labels") from None
    if inspect.iscoroutinefunction(loaded):
        raise ValueError(f"parser {name} is async; wrap it in a function that returns the label")
    return loaded


def call_parser(
    function: Callable[..., Any], reply: str, labels: list[str] | dict[str, str], multiple: bool
) -> Reading:
    """What a user's function says. A fault is no label, with its cause as the layer and its detail as the rule."""
    try:
        return as_reading(function(reply, labels.copy()), labels, multiple)
    except (Exception, SystemExit) as error:
        return Reading(None, "no-answer", "raised", f"{type(error).__name__}: {error}"[:80])


def as_reading(answer: Any, labels: Collection[str], multiple: bool) -> Reading:
    """A user's parser's answer, with its labels by name."""
    said = answer if isinstance(answer, Reading) else Reading(answer)
    if said.label is None or said.label == BOTTOM:
        return Reading(None, said.reason or "no-answer")
    values = said.label if multiple and isinstance(said.label, list | tuple | set | frozenset) else [said.label]
    names = {_label_name(each, labels) for each in values}
    if None in names:
        return Reading(None, "off-list", "not-a-label", repr(said.label)[:80])
    label = tuple(name for name in labels if name in names) if multiple else names.pop()
    return Reading(label, None, None, said.rule, said.span, confidence=said.confidence)


def _label_name(value: Any, labels: Collection[str]) -> str | None:
    spellings = (value.value, value.name) if isinstance(value, Enum) else (value,)
    return next((text for each in spellings for text in (str(each), as_text(each)) if text in labels), None)
