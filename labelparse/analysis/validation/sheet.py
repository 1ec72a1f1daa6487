"""Making the sheet of replies for a person to annotate."""

import hashlib
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from labelparse.analysis.counting.parser_set import ParserSet
from labelparse.analysis.stats.sample import FloatArray
from labelparse.analysis.validation.evidence import RunKey, checksums, id_number
from labelparse.analysis.validation.stratified import SURE, Ranking, choose, rank, stratum
from labelparse.parsing.parser import BUILT_IN
from labelparse.parsing.result import BOTTOM
from labelparse.replies.annotation import CARRIED, ID, ID_PREFIX, Draw, load_annotations, needs_options, sheet_id
from labelparse.replies.reply import Reply, batches
from labelparse.replies.values import Row, as_text

SIZE = 100
SEED = 42
LONGEST = 20_000
"""The most characters of a reply in a sheet, which is well within what a spreadsheet's cell holds."""


@dataclass(frozen=True)
class Sheet:
    """The rows to annotate, and what they stand for."""

    rows: list[Row]
    replies: list[Reply]
    """A reply for each row."""
    total: int
    annotated: int
    """Of all the replies, in the sheet or not."""
    groups: int
    """How many scores the sample is shared between."""


def make_sheet(
    replies: Callable[[], Iterable[Reply]],
    panel: ParserSet,
    *,
    size: int = SIZE,
    most: int | None = None,
    others: int | None = None,
    seed: int | None = None,
) -> Sheet:
    """Draw a sample of the distinct replies, which are streamed twice.

    Annotated replies are left out of the draw, except those that an earlier sheet sampled. With the same seed they
    are drawn again, so the new sample extends the old one, and any that are not still count for their own rows.
    """
    earlier = load_annotations(panel.job.settings.readings)
    drawn_before = earlier.draws if earlier else {}
    if seed is None:
        seed = next(iter(earlier.samples[0].values())).seed if earlier and earlier.samples else SEED
    numbers: dict[RunKey, int] = {}
    id_sums: list[int] = []
    sizes: list[int] = []
    ids, groups, doubts = array("Q"), array("q"), array("q")
    annotated, in_earlier = 0, set()
    for batch in batches(_answered(replies()), 2000, 8_000_000):
        eligible = []
        for reply in batch:
            key = reply.sheet_id or sheet_id(reply)
            group = numbers.setdefault((reply.task, reply.model, reply.shots, reply.condition), len(numbers))
            if group == len(sizes):
                sizes.append(0)
                id_sums.append(0)
            sizes[group] += 1
            id_sums[group] += (number := id_number(key))
            annotated += reply.read
            if reply.read and reply.annotations:
                in_earlier.add(number)
            if not reply.read or key in drawn_before:
                eligible.append(reply)
                ids.append(number)
                groups.append(group)
        doubts.extend(_strata(eligible, panel))

    # Groups are numbered by their content, so that the sample does not depend on the order of files and rows.
    order = sorted(range(len(sizes)), key=id_sums.__getitem__)
    ranking = rank(np.array(ids), np.argsort(order)[np.array(groups)], np.array(doubts), np.array(sizes)[order], seed)
    is_new = ~np.isin(ranking.ids, np.array(list(in_earlier), np.uint64))
    sample, thresholds = choose(ranking, is_new, size, most, others)
    sums = list(checksums(dict(zip(numbers, id_sums, strict=True))).values())
    draws = dict(_draws(sample, thresholds, seed, [sums[group] for group in order]))

    chosen = dict(zip(sample.ids.tolist(), np.where(sample.stratum > SURE, "doubtful", "sample").tolist(), strict=True))
    chosen |= dict.fromkeys(sorted(in_earlier), CARRIED)
    found = _find(replies(), {f"{ID_PREFIX}{number:016x}": number for number in chosen})
    rows = [_row(*found[number], how, draws.get(number, "")) for number, how in chosen.items()]
    return Sheet(rows, [found[number][0] for number in chosen], sum(sizes), annotated, len(sizes))


def _answered(replies: Iterable[Reply]) -> Iterator[Reply]:
    return (reply for reply in replies if not reply.failed)


def _strata(replies: Sequence[Reply], panel: ParserSet) -> Iterator[int]:
    place = panel.names.index("default")
    for reply, readings in zip(replies, panel.read(replies), strict=True):
        labels = [reading.label for reading in readings]
        own = [*labels[len(BUILT_IN) :], *(reply.extracted or {}).values()]
        yield stratum(
            readings[place].confidence or 0.0, labels[place], () if reply.multiple else labels[: len(BUILT_IN)], own
        )


def _draws(sample: Ranking, thresholds: FloatArray, seed: int, sums: Sequence[list[str]]) -> Iterator[tuple[int, str]]:
    name = hashlib.blake2b(sample.ids.tobytes() + repr(sums).encode() + thresholds.tobytes(), digest_size=4).hexdigest()
    rows = zip(sample.ids.tolist(), sample.group, sample.weight, thresholds, strict=True)
    for place, (number, group, weight, threshold) in enumerate(rows, 1):
        if threshold:
            draw = Draw(name, seed, place, float(f"{weight:.6g}"), float(f"{threshold:.6g}"), ".".join(sums[group]))
            yield number, draw.as_text()


def _find(replies: Iterable[Reply], wanted: dict[str, int]) -> dict[int, tuple[Reply, int]]:
    """A reply with each id, and how many there are."""
    found: dict[int, tuple[Reply, int]] = {}
    for reply in _answered(replies):
        if (number := wanted.get(reply.sheet_id or sheet_id(reply))) is not None:
            first, count = found.get(number, (reply, 0))
            found[number] = reply if reply.read and not first.read else first, count + 1
    return found


def _row(reply: Reply, count: int, chosen: str, sampling: str) -> Row:
    """Gold and the parsers' labels are left out, since they would sway the annotator."""
    text, options = reply.output, reply.options if needs_options(reply) else None
    if len(text) > LONGEST:
        text = f"{text[: LONGEST // 2]}\n[{len(text) - LONGEST:,} characters left out]\n{text[-LONGEST // 2 :]}"
    labels = "\n".join(f"{key}: {option}" for key, option in options.items()) if options else " | ".join(reply.labels)
    return {
        "reply": text,
        "reading": "" if chosen != CARRIED else BOTTOM if reply.reading is None else as_text(reply.reading),
        "labels": labels[:LONGEST],
        "count": count,
        "chosen": chosen,
        ID: sheet_id(reply),
        "sampling": sampling,
    }
