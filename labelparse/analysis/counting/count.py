"""Reading a stream of replies with every parser, and counting what comes out."""

import gc
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from labelparse._util.parallel import Advance
from labelparse.analysis.counting.joint_counts import (
    CAUSES,
    NO_ANSWER,
    REFERENCE,
    Counts,
    FirstReply,
    GroupCounts,
    GroupKey,
    OffListAnswer,
    Outcome,
    ParseResult,
)
from labelparse.analysis.counting.page_replies import MOST_KEPT, ReplySampler, prioritised
from labelparse.analysis.counting.parser_set import CountJob, ParserSet
from labelparse.parsing.parser import BUILT_IN
from labelparse.parsing.responses import CUT_OFF
from labelparse.parsing.result import Reading
from labelparse.replies import Answer, Reply
from labelparse.replies.annotation import ID_PREFIX
from labelparse.replies.reply import in_batches
from labelparse.replies.values import as_collection, as_text

BATCH_REPLIES = 512
BATCH_CHARACTERS = 8_000_000
MAX_VALUES = 200
"""Of the column that groups are compared along."""
LONGEST_ALIAS = 60
DEFAULT_PLACE = list(BUILT_IN).index("default")
"""The default parser's place among a reply's readings."""
_CAUSE = {cause: place for place, cause in enumerate(CAUSES)}


@contextmanager
def _rare_garbage_collection() -> Iterator[None]:
    """Counting makes a great many small tuples and no cycles, and looking for cycles would take a fifth of its time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


@_rare_garbage_collection()
def count(job: CountJob, replies: Iterable[Reply], advance: Advance | None = None) -> Counts:
    """Count a stream, a batch at a time. `advance` is called with the size of each batch that is done."""
    counts, parsers, sampler = Counts(), ParserSet(job), ReplySampler()
    for batch in in_batches(replies, BATCH_REPLIES, BATCH_CHARACTERS):
        for reply in batch:
            if reply.failed:
                counts.groups[_key(reply, job.by)].failed += 1
        for reply, question, readings in parsers.read([reply for reply in batch if not reply.failed]):
            key = _key(reply, job.by)
            group = counts.groups[key]
            if group.first is None:
                group.first = FirstReply(reply.file, reply.row, question.choices, question.signatures)
                group.multiple = reply.multiple
            group.note_choices(question.choices)
            outcome = _outcome(reply, parsers.names, readings)
            _count_reply(group, reply, outcome, readings)
            _count_for_validation(group, reply, outcome, readings[DEFAULT_PLACE])
            if job.keep_replies:
                sampler.offer(key, outcome, reply, readings)
        counts.sources |= {(reply.task, reply.model, reply.file) for reply in batch}
        if job.by and len({key.by for key in counts.groups}) > MAX_VALUES:
            raise ValueError(f"column {job.by!r} has over {MAX_VALUES} values, which is too many to compare")
        if advance:
            advance(len(batch))
    counts.usage = {name: rescorer.usage for name, rescorer in parsers.rescorers.items()}
    counts.kept = sampler.kept
    return counts


def add_up(parts: Iterable[Counts], advance: Advance | None = None) -> Counts:
    """The counts that `count` would give for all the parts' replies in one stream."""
    total = Counts()
    for counts in parts:
        total.add(counts)
        if len(total.kept) > 2 * MOST_KEPT:
            total.kept = prioritised(total.kept)[:MOST_KEPT]
        if advance:
            advance(sum(group.replies + group.failed for group in counts.groups.values()))
    total.kept = prioritised(total.kept)[:MOST_KEPT]
    return total


def _key(reply: Reply, by: str | None) -> GroupKey:
    value = "" if by is None else reply.column(by)
    if value is None:
        raise ValueError(f"{reply.where} has no column {by!r} to compare along")
    return GroupKey(reply.task, reply.model, reply.shots, reply.condition, value)


def _outcome(reply: Reply, parsers: tuple[str, ...], readings: tuple[Reading, ...]) -> Outcome:
    results = [r.label if r.reason is None else _CAUSE.get(r.layer or "", _CAUSE[r.reason]) for r in readings]
    if reply.extracted:
        parsers += tuple(f"log:{name}" if name in (REFERENCE, *parsers) else name for name in reply.extracted)
        results += map(_as_result, reply.extracted.values())
    reference = _as_result(reply.reading) if reply.read else results[DEFAULT_PLACE]
    # Where several labels are right, the confusion counts the reply under the one that it gave.
    gold = reference if reference in reply.targets else reply.gold
    return Outcome(reply.labels, gold, reply.read, reference, parsers, tuple(results), reply.targets)


def _as_result(answer: Answer | None) -> ParseResult:
    return NO_ANSWER if answer is None else answer


def _count_reply(group: GroupCounts, reply: Reply, outcome: Outcome, readings: tuple[Reading, ...]) -> None:
    items = group.items[outcome]
    if not items:
        for name, reading in zip(outcome.parsers, readings, strict=False):
            if reading.layer in CAUSES:
                group.faults.setdefault((name, reading.layer), reading.rule or "")
    items.append(reply.item and sys.intern(reply.item))
    group.replies += 1
    if reply.finish_reason and reply.finish_reason.lower() in CUT_OFF:
        group.truncated += 1
    if reply.repeat:
        group.runs[reply.repeat, outcome].append(items[-1])
    if reply.shots and group.unseen != frozenset():
        group.note_unseen(frozenset(map(str, as_collection(reply.columns.get("unseen")) or ())))


def _count_for_validation(group: GroupCounts, reply: Reply, outcome: Outcome, default: Reading) -> None:
    if reply.read:  # A sheet's annotation takes the place of the row's own.
        group.read_by.add("" if reply.annotations else as_text(reply.columns.get("read_by")).strip().lower())
    if reply.sheet_id:
        group.id_sum += id_number(reply.sheet_id)
        if reply.annotations is not None:
            group.in_sheet[reply.sheet_id, outcome] += 1
            group.annotations[reply.sheet_id] = reply.annotations
    if default.reason == "off-list":
        text = reply.output[slice(*default.span)] if default.span else reply.output
        if len(text) <= LONGEST_ALIAS and (text := " ".join(text.split())):
            group.off_list[OffListAnswer(text, reply.gold, reply.reading, reply.read)] += 1


def id_number(sheet_id: str) -> int:
    """The hash in a reply's id."""
    return int(sheet_id.removeprefix(ID_PREFIX), 16)
