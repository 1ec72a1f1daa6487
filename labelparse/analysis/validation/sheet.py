"""Making the sheet of replies for a person to annotate."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from labelparse.analysis.counting.count import BATCH_CHARACTERS, DEFAULT_PLACE, id_number
from labelparse.analysis.counting.joint_counts import GroupKey
from labelparse.analysis.counting.parser_set import ParserSet
from labelparse.analysis.stats.intervals import SEED
from labelparse.analysis.stats.sample import FloatArray
from labelparse.analysis.validation.filled_sample import checksums
from labelparse.analysis.validation.stratified import SURE, Ranking, choose_rows, rank_replies, stratum_of
from labelparse.parsing.parser import BUILT_IN
from labelparse.parsing.result import BOTTOM, Reading
from labelparse.replies.annotation import CARRIED, ID, ID_PREFIX, Draw, load_annotations, needs_options, sheet_id
from labelparse.replies.reply import Reply, in_batches
from labelparse.replies.values import RawRow, as_text

SIZE = 100
LONGEST = 20_000
"""The most characters of a reply in a sheet, which is well within what a spreadsheet's cell holds."""


@dataclass(frozen=True)
class Sheet:
    """The rows to annotate, and what they represent."""

    rows: list[RawRow]
    replies: list[Reply]
    """A reply for each row."""
    total: int
    annotated: int
    """Of all the replies, in the sheet or not."""
    groups: int
    """How many scores the sample is shared between."""


def make_sheet(
    replies: Callable[[], Iterable[Reply]],
    parsers: ParserSet,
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
    earlier = load_annotations(parsers.job.settings.readings)
    if seed is None:
        seed = next(iter(earlier.samples[0].values())).seed if earlier and earlier.samples else SEED
    frame = _SamplingFrame(replies(), parsers, earlier.draws if earlier else ())
    ranking = frame.ranking(seed)
    is_new = ~np.isin(ranking.ids, np.array(list(frame.in_earlier), np.uint64))
    sample, thresholds = choose_rows(ranking, is_new, size, most, others)
    sums = checksums(frame.id_sums)
    draws = dict(_draws(sample, thresholds, seed, [sums[key] for key in frame.groups]))

    chosen = dict(zip(sample.ids.tolist(), np.where(sample.stratum > SURE, "doubtful", "sample").tolist(), strict=True))
    chosen |= dict.fromkeys(sorted(frame.in_earlier), CARRIED)
    found = _find(replies(), {f"{ID_PREFIX}{number:016x}": number for number in chosen})
    rows = [_row(*found[number], how, draws.get(number, "")) for number, how in chosen.items()]
    return Sheet(rows, [found[number][0] for number in chosen], frame.sizes.total(), frame.annotated, len(frame.sizes))


class _SamplingFrame:
    """The id, group and stratum of each reply that may be drawn."""

    def __init__(self, replies: Iterable[Reply], parsers: ParserSet, drawn_before: Collection[str]) -> None:
        self.sizes: Counter[GroupKey] = Counter()
        self.id_sums: Counter[GroupKey] = Counter()
        self.annotated = 0
        self.in_earlier: set[int] = set()
        """The ids that an earlier sheet annotates."""
        self._numbers: dict[GroupKey, int] = {}
        self._ids, self._groups, self._strata = array("Q"), array("q"), array("q")
        for batch in in_batches(_answered(replies), 2000, BATCH_CHARACTERS):
            eligible = []
            for reply in batch:
                reply_id = reply.sheet_id or sheet_id(reply)
                key, number = GroupKey(reply.task, reply.model, reply.shots, reply.condition), id_number(reply_id)
                self.sizes[key] += 1
                self.id_sums[key] += number
                self.annotated += reply.read
                if reply.read and reply.annotations:
                    self.in_earlier.add(number)
                group = self._numbers.setdefault(key, len(self._numbers))
                if not reply.read or reply_id in drawn_before:
                    eligible.append(reply)
                    self._ids.append(number)
                    self._groups.append(group)
            self._strata.extend(_stratum(reply, readings) for reply, _, readings in parsers.read(eligible))
        self.groups = sorted(self.sizes, key=self.id_sums.__getitem__)
        """In an order that their content gives, so that the sample does not depend on the order of files and rows."""

    def ranking(self, seed: int) -> Ranking:
        groups = np.argsort([self._numbers[key] for key in self.groups])[np.array(self._groups)]
        sizes = np.array([self.sizes[key] for key in self.groups])
        return rank_replies(np.array(self._ids), groups, np.array(self._strata), sizes, seed)


def _answered(replies: Iterable[Reply]) -> Iterator[Reply]:
    return (reply for reply in replies if not reply.failed)


def _stratum(reply: Reply, readings: Sequence[Reading]) -> int:
    default, labels = readings[DEFAULT_PLACE], [reading.label for reading in readings]
    baselines = () if reply.multiple else labels[: len(BUILT_IN)]
    own = [*labels[len(BUILT_IN) :], *(reply.extracted or {}).values()]
    return stratum_of(default.confidence or 0.0, default.label, baselines, own)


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


def _row(reply: Reply, count: int, chosen: str, sampling: str) -> RawRow:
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
