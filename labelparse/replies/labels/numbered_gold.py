"""Gold that is whole numbers: labels themselves, or positions in labels whose order the replies must confirm."""

import math
import shlex
from collections import Counter
from collections.abc import Sequence
from string import ascii_uppercase

from labelparse.replies.labels.choices import Choices, find_choices
from labelparse.replies.labels.gold import TaskLabels
from labelparse.replies.probe import fraction, probe, probe_each
from labelparse.replies.rows.survey import SampledReply
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import as_integer

_NO_YES = [("No", "Yes"), ("False", "True")]
_USUAL_ORDERS: list[tuple[str, ...]] = [*_NO_YES, ("negative", "positive"), ("negative", "neutral", "positive")]


class _Confusion:
    """How often the replies give each position, for each number in gold. Gold's numbers count from `first`."""

    def __init__(self, sample: Sequence[SampledReply], choices: Sequence[Choices]) -> None:
        said = probe_each([each.options or each.labels for each in choices], [reply.output for reply in sample])
        rows = zip((as_integer(reply.gold) for reply in sample), choices, said, strict=True)
        self.counts = Counter(
            (gold, own.labels.index(label)) for gold, own, label in rows if label and gold is not None
        )

    def right(self, first: int) -> int:
        return sum(times for (gold, said), times in self.counts.items() if gold - first == said)

    def beats_chance(self, first: int) -> bool:
        """Whether gold and replies agree 2.5 standard deviations more than they would with the gold shuffled."""
        if (total := self.counts.total()) < 2:
            return False
        golds = Counter(gold - first for gold, _ in self.counts.elements())
        said = Counter(place for _, place in self.counts.elements())
        margins = [(times, said[place]) for place, times in golds.items()]
        mean = sum(a * b for a, b in margins) / total
        variance = (mean**2 + mean * total - sum(a * b * (a + b) for a, b in margins) / total) / (total - 1)
        return variance > 1e-9 and self.right(first) - mean >= 2.5 * math.sqrt(variance)

    def better_order(self, first: int, size: int) -> list[int] | None:
        """An order of the labels that fits the replies clearly better, by matching the commonest pairs first."""
        matched: dict[int, int] = {}
        for (gold, said), _ in self.counts.most_common():
            if said not in matched.values():
                matched.setdefault(gold - first, said)
        unmatched = (place for place in range(size) if place not in matched.values())
        order = [matched[place] if place in matched else next(unmatched) for place in range(size)]
        right = sum(self.counts[place + first, said] for place, said in enumerate(order))
        return order if _clearly_more(right, self.right(first)) else None


def _clearly_more(more: int, fewer: int) -> bool:
    return more - fewer >= 2 * math.sqrt(more + fewer) > 0


def _confusion_with(labels: tuple[str, ...], sample: Sequence[SampledReply]) -> _Confusion:
    return _Confusion(sample, [Choices(labels, None, ReadSettings())] * len(sample))


def place_in_choices(
    task: TaskLabels, numbers: set[int], sample: Sequence[SampledReply], settings: ReadSettings
) -> list[str]:
    """Where the labels are known, decide whether numbers are positions, and from what. Gives warnings.

    If the replies do not settle it, `task` stays as it is, and the first such gold is an error that names the flag.
    """
    numbered = (reply for reply in sample if as_integer(reply.gold) is not None)
    known = [(reply, own) for reply in numbered if (own := find_choices(reply.labels, reply.options, settings))]
    are_labels = [own.numbered(str(reply.gold)) is not None for reply, own in known]
    if all(are_labels):
        return []
    sample, choices = zip(*known, strict=True)
    size, has_options = max(len(own.labels) for own in choices), any(own.options for own in choices)
    starts = (-1,) if min(numbers) == -1 and size == 3 else (0, 1)
    if not (firsts := [first for first in starts if first <= min(numbers) and max(numbers) < first + size]):
        task.by_text = all(own.options and own.named(str(reply.gold)) for reply, own in known)
        return []
    labels = choices[0].labels
    is_given = bool(settings.labels) and not has_options
    if is_given and numbers <= {0, 1} and (no_yes := _no_then_yes(labels)):
        labels, firsts = no_yes, [0]
    confusion = _confusion_with(labels, sample) if is_given else _Confusion(sample, choices)
    first, *others = sorted(firsts, key=confusion.right, reverse=True)
    is_confirmed = has_options or confusion.beats_chance(first)
    if others and not _clearly_more(confusion.right(first), confusion.right(others[0])):
        return []
    if any(are_labels) and not is_confirmed:
        return []
    if is_given and (better := confusion.better_order(first, size)):
        as_given, instead = (shlex.quote(",".join(each)) for each in (labels, [labels[place] for place in better]))
        raise ValueError(
            f"{sample[0].where.rpartition(', row')[0]}: gold is a position, and the replies fit another order of"
            f" the labels better; say which is meant: --labels {instead} --gold-index {first},"
            f" or --labels {as_given} --gold-index {first}"
        )
    if labels == choices[0].labels:
        task.first = first
    else:
        task.renamed |= {f"{number}{end}": label for number, label in enumerate(labels) for end in ("", ".0")}
    mapping = ", ".join(f"{number} as {label}" for number, label in enumerate(labels[:6], first))
    doubt = f"Gold was read as {mapping}, which the replies neither confirm nor refute; --gold-index states it."
    return [] if is_confirmed else [doubt]


def _no_then_yes(labels: tuple[str, ...]) -> tuple[str, ...] | None:
    """1 is yes or true, in whichever order the labels are listed."""
    ordered = tuple(sorted(labels, key=str.casefold))
    return ordered if tuple(map(str.title, ordered)) in _NO_YES else None


def labels_for_numbers(task: TaskLabels, numbers: set[int], sample: Sequence[SampledReply]) -> bool:
    """Where only gold is known, take the numbers as labels, or as positions in a usual order that the replies confirm.

    Gives False if the replies fit neither.
    """
    lowest, size = min(numbers), max(numbers) - min(numbers) + 1
    own = [*sorted(numbers), *([size] if lowest == 0 else [])]  # Replies may count from 1 where gold counts from 0.
    said = probe(map(str, own), [reply.output for reply in sample])
    counts = Counter(filter(None, said))
    most_right = sum(int(label) == as_integer(each.gold) for label, each in zip(said, sample, strict=True) if label)
    orders = [order for order in _USUAL_ORDERS if len(order) == size and (lowest < 1 or size == 3)]
    if lowest >= 0:
        orders.append(tuple(ascii_uppercase[:size]))
    if lowest == 0 and counts["0"] < counts[str(size)]:
        orders.append(tuple(map(str, range(1, size + 1))))
    for order in orders if lowest in (-1, 0, 1) and size <= 26 else ():
        confusion = _confusion_with(order, sample)
        is_used = confusion.counts.total() >= len(sample) / 2 and confusion.right(lowest) > most_right
        is_confirmed = lowest == -1 or confusion.beats_chance(lowest)  # Signs need no confirmation.
        if is_used and is_confirmed and not confusion.better_order(lowest, size):
            most_right = confusion.right(lowest)
            task.labels, task.first, task.source = order, lowest, "the replies, with gold as positions"
    is_shifted = lowest == 0 and not counts["0"] and counts[str(size)] >= 0.1 * len(sample)
    # A number that nearly every reply has, as in "Step 1", is no answer.
    is_constant = len(counts) == 1 and len(sample) >= 10 and fraction(len(reply.output) > 12 for reply in sample) > 0.5
    return task.first is not None or (fraction(said) >= 0.2 and not is_shifted and not is_constant)
