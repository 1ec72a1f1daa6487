"""The parsers that a run compares, each reading the same replies."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from labelparse._util.loading import load_function
from labelparse.analysis.counting.joint_counts import MODEL_ALONE, MODEL_LAST, OfferedLabels
from labelparse.analysis.counting.user_parsers import _TAKEN, Function, _origin
from labelparse.parsing.parser import BUILT_IN, Parser, explain_pairs
from labelparse.parsing.result import BOTTOM, Reading
from labelparse.replies import ReadSettings, Reply
from labelparse.replies.values import as_text

if TYPE_CHECKING:
    from labelparse.llm import Rescorer


@dataclass(frozen=True)
class CountJob:
    """What to count. It is sent to every worker."""

    settings: ReadSettings = field(default_factory=ReadSettings)
    functions: Mapping[str, Function] = field(default_factory=dict)
    by: str | None = None
    """A column, other than those that make a group, whose values are groups of their own."""
    rescore: "Rescorer | None" = None
    keep_replies: bool = True
    """Whether a sample of the replies is kept for the page."""

    def __post_init__(self) -> None:
        for name, function in self.functions.items():
            if name in _TAKEN:
                raise ValueError(f"{name!r} is the name of a built-in parser; give yours another")
            if isinstance(function, Parser):
                continue
            loaded = _load(function)
            try:
                inspect.signature(loaded).bind("reply", ["label"])
            except TypeError:
                raise ValueError(f"parser {name} must take two arguments: the reply and the labels") from None
            if inspect.iscoroutinefunction(loaded):
                raise ValueError(f"parser {name} is async; wrap it in a function that returns the label")


class ChoiceParsers:
    """The built-in parsers, and those that ask a model, for one set of labels or options."""

    def __init__(self, panel: "ParserSet", choices: OfferedLabels, multiple: bool) -> None:
        names, texts = self.choices = choices
        self.multiple = multiple
        self.labels = list(names) if texts is None else dict(zip(names, texts, strict=True))
        self._functions = panel.job.functions
        aliases = panel.job.settings.aliases_for(names)
        self.parsers = {
            name: Parser(self.labels, aliases=aliases, layers=layers, multiple=multiple)
            for name, layers in BUILT_IN.items()
        }
        if multiple and panel.rescorers:
            raise ValueError("--rescore asks a model for one label, so it cannot read replies that give several")
        for name, rescorer in panel.rescorers.items():
            layers = () if name == MODEL_ALONE else None
            self.parsers[name] = Parser(self.labels, aliases=aliases, layers=layers, rescore=rescorer)

    @cached_property
    def signatures(self) -> dict[str, str]:
        every = self.parsers | dict(self._functions)
        return {name: each.signature if isinstance(each, Parser) else _origin(each) for name, each in every.items()}

    def call(self, function: Callable[..., Any], reply: str) -> Reading:
        """What a user's function says. A fault is no label, with its cause as the layer and its detail as the rule."""
        try:
            return self.checked(function(reply, self.labels.copy()))
        except (Exception, SystemExit) as error:
            return Reading(None, "no-answer", "raised", f"{type(error).__name__}: {error}"[:80])

    def checked(self, value: Any) -> Reading:
        """A user's parser's answer, with its labels by name."""
        said = value if isinstance(value, Reading) else Reading(value)
        value = said.label
        if value is None or value == BOTTOM:
            return Reading(None, said.reason or "no-answer")
        values = value if self.multiple and isinstance(value, list | tuple | set | frozenset) else [value]
        names = {self._name(each) for each in values}
        if None in names:
            return Reading(None, "off-list", "not-a-label", repr(value)[:80])
        label = tuple(name for name in self.labels if name in names) if self.multiple else names.pop()
        return Reading(label, None, None, said.rule, said.span, confidence=said.confidence)

    def _name(self, value: Any) -> str | None:
        spellings = (value.value, value.name) if isinstance(value, Enum) else (value,)
        return next((text for each in spellings for text in (str(each), as_text(each)) if text in self.labels), None)


class ParserSet:
    """Every parser of a job. `names` lists them."""

    def __init__(self, job: CountJob) -> None:
        self.job = job
        # Each copy adds up its own calls.
        self.rescorers = {name: copy(job.rescore) for name in (MODEL_ALONE, MODEL_LAST)} if job.rescore else {}
        self.names = (*BUILT_IN, *self.rescorers, *job.functions)
        self._functions = [_load(function) for function in job.functions.values()]
        self._question = lru_cache(maxsize=1024)(lambda choices, multiple: ChoiceParsers(self, choices, multiple))

    def question(self, reply: Reply) -> ChoiceParsers:
        return self._question((reply.labels, tuple(reply.options.values()) if reply.options else None), reply.multiple)

    def read(self, replies: Sequence[Reply], questions: Sequence[ChoiceParsers] = ()) -> list[tuple[Reading, ...]]:
        """For each reply, each parser's reading. Batches of hundreds are fastest, and duplicates are read once."""
        questions = questions or list(map(self.question, replies))
        keys = [(each, reply.output, reply.finish_reason) for each, reply in zip(questions, replies, strict=True)]
        if not keys:
            return []
        distinct = dict.fromkeys(keys)
        asked, texts, finish_reasons = zip(*distinct, strict=True)
        if self.rescorers:  # Asked together, however many sets of options there are. The parsers find the answers kept.
            indicator_matrix = (each.parsers["default"].label_set for each in asked)
            self.rescorers[MODEL_ALONE].read_each(zip(texts, indicator_matrix, strict=True))
        columns = [
            explain_pairs([each.parsers[name] for each in asked], texts, finish_reasons)
            for name in (*BUILT_IN, *self.rescorers)
        ]
        for function in self._functions:
            if isinstance(function, Parser):
                readings = explain_pairs([function] * len(texts), texts, finish_reasons)
                columns.append(list(map(ChoiceParsers.checked, asked, readings)))
            else:
                columns.append([each.call(function, text) for each, text in zip(asked, texts, strict=True)])
        found = dict(zip(distinct, zip(*columns, strict=True), strict=True))
        return [found[key] for key in keys]


def _load(function: Function) -> Callable[..., Any]:
    return load_function(function) if isinstance(function, str) else function
