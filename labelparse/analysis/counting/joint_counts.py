"""Joint counts of gold, reference and each parser's reading. They add up across chunks, files and machines."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from labelparse.parsing.result import REASONS, Reading
from labelparse.replies import Answer

if TYPE_CHECKING:
    from labelparse.llm import Usage

REFERENCE = "reference"
"""The column that parsers are measured against: a reply's annotation, or else the default parser's reading."""
MODEL_ALONE, MODEL_LAST = "llm", "default+llm"
CAUSES = (*REASONS, "raised", "not-a-label")
"""Why a reply has no label. The last two are faults of a user's function."""

ParseResult = Answer | int
"""A label's name, a tuple of names or, for no label, the index of its cause in CAUSES."""
NO_ANSWER = CAUSES.index("no-answer")

OfferedLabels = tuple[tuple[str, ...], tuple[str, ...] | None]
"""The labels or keys that a question offers, and the options' texts if it has any."""


class GroupKey(NamedTuple):
    """Names a group: the replies that one score is made from."""

    task: str
    model: str
    shots: int | None
    condition: str
    by: str = ""
    """The value in the user's own column, where groups are compared along one."""

    @property
    def row(self) -> dict[str, Any]:
        """The columns that begin a row of every table."""
        return {name: value for name, value in self._asdict().items() if name != "by"}


class Outcome(NamedTuple):
    """All that the statistics need to know of one reply."""

    labels: tuple[str, ...]
    gold: Answer | None
    is_annotated: bool
    """Whether the reference is an annotation, and not the default parser's result."""
    reference: ParseResult
    parsers: tuple[str, ...]
    results: tuple[ParseResult, ...]
    targets: tuple[str, ...] = ()
    """Empty, unless any of two or more labels is right."""

    def __hash__(self) -> int:
        return hash((self.labels[:16], self.labels[-16:], self[1:]))  # There may be thousands of labels.

    def results_of(self, columns: tuple[str, ...]) -> list[ParseResult]:
        results = dict(zip((REFERENCE, *self.parsers), (self.reference, *self.results), strict=True))
        return [results[name] for name in columns]

    def is_right(self, result: ParseResult) -> bool:
        return result == self.gold or result in self.targets


def answer_name(answer: Answer) -> str:
    """A label, or a set of labels, as tables show it."""
    return answer if isinstance(answer, str) else ", ".join(answer) or "(none)"


class KeptReply(NamedTuple):
    """A reply whose text is kept for the page. The first fields sort replies into a fixed, shuffled order."""

    order: int
    file: str
    row: int
    identity: str
    """Tells apart the replies that share a row."""
    key: GroupKey
    outcome: Outcome
    item: str | None
    text: str
    """The reply, less the middle of any long stretch between spans."""
    finish_reason: str | None
    readings: tuple[Reading, ...]
    """Each parser's, with its span in `text`. Stored predictions, which come last, have none."""


class OffListAnswer(NamedTuple):
    text: str
    gold: Answer | None
    annotation: Answer | None
    is_annotated: bool


class FirstReply(NamedTuple):
    file: str
    row: int
    choices: OfferedLabels
    signatures: dict[str, str]


@dataclass
class GroupCounts:
    """One group's counts, which hold no reply's text."""

    items: defaultdict[Outcome, list[str | None]] = field(default_factory=lambda: defaultdict(list))
    """The item of each reply, by outcome: its length is the joint count, and two groups are joined through it."""
    runs: defaultdict[tuple[str, Outcome], list[str | None]] = field(default_factory=lambda: defaultdict(list))
    """The same by repeat, where replies name one."""
    replies: int = 0
    truncated: int = 0
    """The replies that a token limit cut off."""
    failed: int = 0
    multiple: bool = False
    first: FirstReply | None = None
    varied: bool = False
    """Whether the choices differ from question to question."""
    unseen: frozenset[str] | None = None
    """The labels that no demonstration showed."""
    faults: dict[tuple[str, str], str] = field(default_factory=dict)
    """An exception or stray value of a user's function, by parser and cause."""
    read_by: set[str] = field(default_factory=set)
    """Who made the annotations, as a column `read_by` says. It holds "" for those that do not say."""
    off_list: Counter[OffListAnswer] = field(default_factory=Counter)
    """The short answers that the default parser finds to be none of the labels."""
    in_sheet: Counter[tuple[str, Outcome]] = field(default_factory=Counter)
    """The replies that a sheet lists, by reply id and outcome."""
    annotations: dict[str, Mapping[int, Answer | None]] = field(default_factory=dict)
    """Those replies' annotations, by reply id and then by sheet."""
    id_sum: int = 0
    """The sum of all the replies' ids, where a sheet is given. It shows whether the sheet was drawn from them."""

    def note_choices(self, choices: OfferedLabels) -> None:
        if self.first and choices != self.first.choices and not self.varied:
            (names, texts), (known, others) = choices, self.first.choices
            # The same classes in another order are the same classes.
            self.varied = bool(texts or others) or sorted(names) != sorted(known)

    def note_unseen(self, labels: frozenset[str] | None) -> None:
        if labels is not None:
            self.unseen = labels if self.unseen is None else self.unseen & labels

    def add(self, other: "GroupCounts") -> None:
        """Add later replies. Workers may have taken turns over one file, so within a file the row decides."""
        for outcome, items in other.items.items():
            self.items[outcome] += items
        for run, items in other.runs.items():
            self.runs[run] += items
        if new := other.first:
            self.note_choices(new.choices)
            if self.first is None or (new.file == self.first.file and new.row < self.first.row):
                self.first = new
        self.multiple |= other.multiple
        self.replies += other.replies
        self.truncated += other.truncated
        self.varied |= other.varied
        self.failed += other.failed
        self.read_by |= other.read_by
        self.note_unseen(other.unseen)
        self.faults = other.faults | self.faults
        self.off_list += other.off_list
        self.in_sheet += other.in_sheet
        self.annotations |= other.annotations
        self.id_sum += other.id_sum


@dataclass
class Counts:
    """Every group's counts."""

    groups: defaultdict[GroupKey, GroupCounts] = field(default_factory=lambda: defaultdict(GroupCounts))
    usage: dict[str, "Usage"] = field(default_factory=dict)
    """What re-scoring took, by parser."""
    sources: set[tuple[str, str, str]] = field(default_factory=set)
    """Each task and model, with each file that has replies of theirs."""
    kept: list[KeptReply] = field(default_factory=list)

    def add(self, other: "Counts") -> None:
        for key, group in other.groups.items():
            self.groups[key].add(group)
        self.sources |= other.sources
        self.kept += other.kept
        for parser, usage in other.usage.items():
            self.usage[parser] = self.usage[parser] + usage if parser in self.usage else usage

    def answered(self) -> list[GroupKey]:
        """The groups that have replies, in the order of their first."""
        firsts = {key: group.first for key, group in self.groups.items() if group.first}
        files = {file: place for place, file in enumerate(dict.fromkeys(each.file for each in firsts.values()))}
        return sorted(firsts, key=lambda key: (files[firsts[key].file], firsts[key].row))
