"""New rows that join one reply's body to another's verdict, so that a plain verdict counts whatever comes with it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from labelparse.parsing.normalize import fold
from labelparse.parsing.verdict.features import NEW_EXAMPLE
from labelparse.parsing.verdict.mentions import KEY, NAME, NUMBER
from training.examples import mentions_of
from training.rows import Row
from training.templates import Writer

LONGEST_VERDICT = 90


class Verdict(NamedTuple):
    """The line of a reply that gives its answer, without the label."""

    before: str
    after: str
    kind: int
    """Whether the label was a key, a number or a name."""
    is_first: bool
    """Whether it opens the reply. Otherwise it ends it."""


class Splicer:
    """Real replies are joined only to the project's own, so that a row has one source for the cross-validation."""

    def __init__(self, random: Random, sentences: Sequence[str], own: Sequence[Row]) -> None:
        self.random, self.sentences = random, sentences
        self.bodies: dict[int, list[Row]] = defaultdict(list)
        self.verdicts: dict[int, list[Verdict]] = defaultdict(list)
        for row in own:
            if _is_body(row):
                self.bodies[_label_kind(row)].append(row)
            if verdict := _verdict_of(row):
                self.verdicts[verdict.kind].append(verdict)

    def variants(self, row: Row, count: int) -> Iterator[Row]:
        """The row's body with `count` other verdicts, and the row's verdict on another body or on every label."""
        if _is_body(row):
            yield from (self._with_any_verdict(row) for _ in range(count))
        if (verdict := _verdict_of(row)) and self.bodies[verdict.kind]:
            yield replace(self._with(self.random.choice(self.bodies[verdict.kind]), verdict), source=row.source)
        if verdict and len(row.labels) > 2 and self.random.random() < 0.5:
            yield self._for_each_label(row, verdict)

    def _for_each_label(self, row: Row, verdict: Verdict) -> Row:
        """The same verdict on three labels or more in turn, which commits to none."""
        labels = list(row.labels)[: self.random.randint(3, 6)]
        if self.random.random() < 0.3:
            self.random.shuffle(labels)
        gap = self.random.choice(("\n", "\n\n", " " if verdict.after.endswith(".") else "\n"))
        output = gap.join(f"{verdict.before}{label}{verdict.after}" for label in labels)
        return replace(row, output=output, reading=None, why="ambiguous")

    def _with_any_verdict(self, row: Row) -> Row:
        draw = self.random.random()
        if draw < 0.3 and (verdicts := self.verdicts[_label_kind(row)]):
            return self._with(row, self.random.choice(verdicts))
        # A last, explicit verdict outweighs whatever the reasoning before it leaned to.
        overrules = draw > 0.7 and _reasons_first(row)
        label = self.random.choice(list(row.labels)) if overrules else self._answer(row)
        writer = Writer(self.random, self.sentences, row.labels, label)
        if overrules:
            return self._joined(row, writer.fill("‹«aside» «sentence»\n\n¦¦›«last-verdict»"), label, is_first=False)
        return self._joined(row, writer.fill("«any-verdict»"), label, is_first=self.random.random() < 0.35)

    def _with(self, row: Row, verdict: Verdict) -> Row:
        label = self._answer(row)
        return self._joined(row, f"{verdict.before}{label}{verdict.after}", label, verdict.is_first)

    def _answer(self, row: Row) -> str:
        """The reply's own answer, or any label if it has none."""
        return row.reading if isinstance(row.reading, str) else self.random.choice(list(row.labels))

    def _joined(self, row: Row, line: str, label: str, is_first: bool) -> Row:
        gap, body = self.random.choice(("\n", "\n\n", "\n\n")), row.output.strip()
        # A hedge or an answer off the list would undo a verdict that came before it.
        opens = is_first and (row.reading or row.why == "no-answer")
        return replace(row, output=f"{line}{gap}{body}" if opens else f"{body}{gap}{line}", reading=label, why=None)


def _label_kind(row: Row) -> int:
    longest = max(row.labels, key=len)
    return NUMBER if longest.isdigit() else KEY if len(longest) == 1 else NAME


def _is_body(row: Row) -> bool:
    """Whether a reply is prose that mentions labels, and is no refusal."""
    is_prose = len(row.output) > 60 and "<" not in row.output and not row.output.lstrip().startswith(("{", "`"))
    return is_prose and not (row.multiple or row.implied or row.why == "refusal") and bool(mentions_of(row))


def _reasons_first(row: Row) -> bool:
    """Whether a reply is long, does not open with a label, and does not run on into another example."""
    return len(row.output) > 300 and mentions_of(row)[0][0] > 60 and not NEW_EXAMPLE.search(row.output.lower())


def _verdict_of(row: Row) -> Verdict | None:
    """A reply's short first or last line, if it has the only mention of the answer and no other mention."""
    if not isinstance(row.reading, str) or row.implied:
        return None
    mentions, text = mentions_of(row), fold(row.output)
    own = [mention for mention in mentions if mention[2] == list(row.labels).index(row.reading)]
    if len(own) != 1 or own[0][3] != _label_kind(row):
        return None
    start, end, _, kind = own[0]
    earlier, _, before = text[:start].rpartition("\n")
    after, _, later = text[end:].partition("\n")
    on_line = [mention for mention in mentions if start - len(before) <= mention[0] < end + len(after)]
    if len(on_line) > 1 or not 0 < len(before + after) <= LONGEST_VERDICT or (earlier.strip() and later.strip()):
        return None
    return Verdict(before, after, kind, bool(later.strip()))
