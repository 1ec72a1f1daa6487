"""What validation needs to have counted in each group. Like the other counts, it adds up across workers."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from labelparse.parsing.result import Reading
from labelparse.replies.annotation import ID_PREFIX
from labelparse.replies.reply import Answer, Reply

LONGEST_ALIAS = 60

RunKey = tuple[Any, ...]
"""A task, model, shot count and condition: the replies that one score is made from."""


class OffListAnswer(NamedTuple):
    text: str
    gold: Answer | None
    annotation: Answer | None
    is_annotated: bool


@dataclass
class Evidence:
    """A group's replies that a sheet lists, a checksum of all its replies, and its answers that are no label."""

    listed: Counter[tuple[str, Any]] = field(default_factory=Counter)
    """By reply id and outcome."""
    annotations: dict[str, Mapping[int, Answer | None]] = field(default_factory=dict)
    """By reply id, and then by sheet."""
    id_sum: int = 0
    off_list: Counter[OffListAnswer] = field(default_factory=Counter)

    def count(self, reply: Reply, outcome: Any, reading: Reading) -> None:
        """Count a reply, given what the default parser made of it."""
        if reply.sheet_id:
            self.id_sum += id_number(reply.sheet_id)
            if reply.annotations is not None:
                self.listed[reply.sheet_id, outcome] += 1
                self.annotations[reply.sheet_id] = reply.annotations
        if reading.reason == "off-list":
            text = reply.output[slice(*reading.span)] if reading.span else reply.output
            if len(text) <= LONGEST_ALIAS and (text := " ".join(text.split())):
                self.off_list[OffListAnswer(text, reply.gold, reply.reading, reply.read)] += 1

    def add(self, other: "Evidence") -> None:
        self.listed += other.listed
        self.annotations |= other.annotations
        self.id_sum += other.id_sum
        self.off_list += other.off_list


def id_number(key: str) -> int:
    return int(key.removeprefix(ID_PREFIX), 16)


def checksums(id_sums: Mapping[RunKey, int]) -> dict[RunKey, list[str]]:
    """For each group, a checksum of the replies of the whole run, of its task, of its model and of itself.

    A sample speaks only for the replies that it was drawn from, so its rows record these. They depend on the replies'
    texts and labels alone: names, gold, row order and the parser may all change.
    """
    depths = 0, 1, 2, 4
    members = defaultdict(list)
    for group, total in id_sums.items():
        for depth in depths:
            members[group[:depth]].append(total)
    digests = {
        part: hashlib.blake2b(repr(sorted(totals)).encode(), digest_size=5).hexdigest()
        for part, totals in members.items()
    }
    return {group: list(dict.fromkeys(digests[group[:depth]] for depth in depths)) for group in id_sums}
