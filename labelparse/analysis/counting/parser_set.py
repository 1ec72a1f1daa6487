"""The parsers that a run compares, each reading the same replies."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from labelparse.analysis.counting.joint_counts import MODEL_ALONE, MODEL_LAST, OfferedLabels
from labelparse.analysis.counting.user_parsers import UserParser, as_reading, call_parser, load_parser, signature_of
from labelparse.parsing.parser import BUILT_IN, Parser, explain_pairs
from labelparse.parsing.result import Reading
from labelparse.replies import ReadSettings, Reply

if TYPE_CHECKING:
    from labelparse.llm import Rescorer


@dataclass(frozen=True)
class CountJob:
    """What to count. It is sent to every worker."""

    settings: ReadSettings = field(default_factory=ReadSettings)
    user_parsers: Mapping[str, UserParser] = field(default_factory=dict)
    by: str | None = None
    """A column of the user's own, whose values split the groups further."""
    rescore: "Rescorer | None" = None
    keep_replies: bool = True
    """Whether a sample of the replies is kept for the page."""

    def __post_init__(self) -> None:
        for name, parser in self.user_parsers.items():  # A bad parser is refused before any file is read.
            load_parser(name, parser)


class ChoiceParsers:
    """The built-in parsers, and those that ask a model, for one set of labels or options."""

    def __init__(self, owner: "ParserSet", choices: OfferedLabels, multiple: bool) -> None:
        if multiple and owner.rescorers:
            raise ValueError("--rescore asks a model for one label, so it cannot read replies that give several")
        names, texts = self.choices = choices
        self.multiple = multiple
        self.labels = list(names) if texts is None else dict(zip(names, texts, strict=True))
        self._user_parsers = owner.job.user_parsers
        aliases = owner.job.settings.aliases_for(names)
        self.parsers = {
            name: Parser(self.labels, aliases=aliases, layers=layers, multiple=multiple)
            for name, layers in BUILT_IN.items()
        }
        for name, rescorer in owner.rescorers.items():
            layers = () if name == MODEL_ALONE else None
            self.parsers[name] = Parser(self.labels, aliases=aliases, layers=layers, rescore=rescorer)

    @cached_property
    def signatures(self) -> dict[str, str]:
        return {name: signature_of(each) for name, each in {**self.parsers, **self._user_parsers}.items()}


class ParserSet:
    """Every parser of a job. `names` lists them."""

    def __init__(self, job: CountJob) -> None:
        self.job = job
        # Each copy adds up its own calls.
        self.rescorers = {name: copy(job.rescore) for name in (MODEL_ALONE, MODEL_LAST)} if job.rescore else {}
        self.names = (*BUILT_IN, *self.rescorers, *job.user_parsers)
        self._user_parsers = [load_parser(name, parser) for name, parser in job.user_parsers.items()]
        self._for_choices = lru_cache(maxsize=1024)(lambda choices, multiple: ChoiceParsers(self, choices, multiple))

    def read(self, replies: Sequence[Reply]) -> Iterator[tuple[Reply, ChoiceParsers, tuple[Reading, ...]]]:
        """Each reply, the parsers for its question, and every parser's reading. Batches of hundreds are fastest."""
        questions = [
            self._for_choices((reply.labels, tuple(reply.options.values()) if reply.options else None), reply.multiple)
            for reply in replies
        ]
        keys = [(each, reply.output, reply.finish_reason) for each, reply in zip(questions, replies, strict=True)]
        distinct = dict.fromkeys(keys)
        columns = self._columns(*zip(*distinct, strict=True)) if distinct else []
        readings = dict(zip(distinct, zip(*columns, strict=True), strict=True))
        return zip(replies, questions, map(readings.__getitem__, keys), strict=True)

    def _columns(
        self, questions: Sequence[ChoiceParsers], texts: Sequence[str], finish_reasons: Sequence[str | None]
    ) -> list[list[Reading]]:
        if self.rescorers:  # One batch for all sets of options. The parsers then find the answers in the cache.
            label_sets = (each.parsers["default"].label_set for each in questions)
            self.rescorers[MODEL_ALONE].read_each(zip(texts, label_sets, strict=True))
        columns = [
            explain_pairs([each.parsers[name] for each in questions], texts, finish_reasons)
            for name in (*BUILT_IN, *self.rescorers)
        ]
        for parser in self._user_parsers:
            if isinstance(parser, Parser):
                answers = zip(explain_pairs([parser] * len(texts), texts, finish_reasons), questions, strict=True)
                columns.append([as_reading(answer, each.labels, each.multiple) for answer, each in answers])
            else:
                asked = zip(texts, questions, strict=True)
                columns.append([call_parser(parser, text, each.labels, each.multiple) for text, each in asked])
        return columns
