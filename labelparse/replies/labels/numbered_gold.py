"""Gold that is whole numbers: labels themselves, or positions in labels whose order the replies must bear out."""

import math
import shlex
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from string import ascii_uppercase
from typing import NamedTuple

from labelparse.replies.choices import Choices, find_choices
from labelparse.replies.columns.fields import read_each, read_with, share
from labelparse.replies.labels.gold import TaskLabels
from labelparse.replies.rows.survey import Example
from labelparse.replies.settings import ReadSettings
from labelparse.replies.values import as_integer

_USUAL_ORDERS = (("No", "Yes"), ("False", "True"), ("negative", "positive"), ("negative", "neutral", "positive"))


class _Trial(NamedTuple):
    """How often the replies give each position, for each number in gold."""

    counts: Counter[tuple[int, int]]

    def right(self, first: int) -> int:
        return sum(times for (gold, said), times in self.counts.items() if gold - first == said)

    def beats_chance(self, first: int) -> bool:
        """Whether gold and replies agree 2.5 standard deviations more than they would with the gold shuffled."""
        total, golds, said = self.counts.total(), Counter[int](), Counter[int]()
        for (gold, place), times in self.counts.items():
            golds[gold - first] += times
            said[place] += times
        if total < 2:
            return False
        pairs = [(times, said[place]) for place, times in golds.items()]
        mean = sum(a * b for a, b in pairs) / total
        variance = (mean**2 + mean * total - sum(a * b * (a + b) for a, b in pairs) / total) / (total - 1)
        return variance > 1e-9 and self.right(first) - mean >= 2.5 * math.sqrt(variance)

    def better_order(self, first: int, size: int) -> list[int] | None:
        """An order of the labels that the replies bear out clearly better, found by swapping pairs."""
        order = list(range(size))
        used = sorted({gold - first for gold, _ in self.counts} | {said for _, said in self.counts})[:30]
        for one, other in [*combinations(used, 2)] * 3:
            if (
                sum(
                    self.counts[a + first, order[b]] - self.counts[a + first, order[a]]
                    for a, b in ((one, other), (other, one))
                )
                > 0
            ):
                order[one], order[other] = order[other], order[one]
        best = sum(self.counts[place + first, label] for place, label in enumerate(order))
        return order if _clearly_more(best, self.right(first)) else None


def _clearly_more(more: int, fewer: int) -> bool:
    return more - fewer >= 2 * math.sqrt(more + fewer) > 0


def _trial(examples: Sequence[Example], choices: Sequence[Choices]) -> _Trial:
    """Read each example with its own choices."""
    rows = zip(examples, choices, read_each(choices, [each.output for each in examples]), strict=True)
    places = ((as_integer(example.gold), own.labels.index(label)) for example, own, label in rows if label is not None)
    return _Trial(Counter((number, place) for number, place in places if number is not None))


def _named(labels: tuple[str, ...]) -> Choices:
    return Choices(labels, None, ReadSettings())


def place_in_choices(
    task: TaskLabels, numbers: set[int], examples: Sequence[Example], settings: ReadSettings
) -> str | None:
    """Where the labels are known, decide whether numbers are positions, and from what. Gives a warning if need be."""
    pairs = [
        (each, find_choices(each.labels, each.options, settings))
        for each in examples
        if as_integer(each.gold) is not None
    ]
    known = [(example, choices) for example, choices in pairs if choices]
    if not known or all(_is_label(example.gold, choices) for example, choices in known):
        return None
    examples, size = [example for example, _ in known], max(len(choices.labels) for _, choices in known)
    firsts = [first for first in (0, 1, -1) if first <= min(numbers) and max(numbers) < first + size]
    firsts = [first for first in firsts if first != -1 or (min(numbers) == -1 and size == 3)]
    if not firsts:
        if all(choices.options and choices.named(str(example.gold)) for example, choices in known):
            task.by_text = True
        return None
    labels, has_options = known[0][1].labels, any(choices.options for _, choices in known)
    if not has_options and settings.labels and numbers <= {0, 1}:  # 1 is yes, in whichever order the labels are listed.
        usual = [
            [label for word in order for label in labels if label.casefold() == word.casefold()]
            for order in _USUAL_ORDERS[:2]
        ]
        if order := next((each for each in usual if len(each) == len(labels) == 2), None):
            labels, firsts = tuple(order), [0]
    same = not has_options and all(choices.labels == known[0][1].labels for _, choices in known)
    trial = _trial(examples, [_named(labels) if same else choices for _, choices in known])
    firsts.sort(key=trial.right, reverse=True)
    if len(firsts) > 1 and not _clearly_more(trial.right(firsts[0]), trial.right(firsts[1])):
        return None  # Converting a row then asks for --gold-index.
    first = firsts[0]
    if (
        not has_options
        and any(_is_label(example.gold, choices) for example, choices in known)
        and not trial.beats_chance(first)
    ):
        return None
    if same and settings.labels and (better := trial.better_order(first, size)):
        as_given, instead = (shlex.quote(",".join(each)) for each in (labels, [labels[place] for place in better]))
        raise ValueError(
            f"{examples[0].where.rpartition(', row')[0]}: gold is a position, and the replies fit another order of"
            f" the labels better; say which is meant: --labels {instead} --gold-index {first},"
            f" or --labels {as_given} --gold-index {first}"
        )
    if labels == known[0][1].labels:
        task.first = first
    else:
        task.renamed |= {f"{number}{end}": label for number, label in enumerate(labels) for end in ("", ".0")}
    if has_options or trial.beats_chance(first):
        return None
    mapping = ", ".join(f"{number} as {label}" for number, label in enumerate(labels[:6], first))
    return f"Gold was read as {mapping}, which the replies neither confirm nor refute; --gold-index states it."


def _is_label(gold: object, choices: Choices) -> bool:
    return choices.numbered(str(gold)) is not None


def labels_for_numbers(task: TaskLabels, numbers: set[int], examples: Sequence[Example]) -> bool:
    """Where only gold is known, take the numbers as labels, or as positions in a usual order that the replies bear out.

    Gives False if the replies fit neither.
    """
    lowest, size = min(numbers), max(numbers) - min(numbers) + 1
    own = tuple(map(str, sorted(numbers)))
    said = read_with([*own, *([str(max(numbers) + 1)] if lowest == 0 else [])], [each.output for each in examples])
    as_they_are = sum(
        label is not None and int(label) == as_integer(each.gold) for label, each in zip(said, examples, strict=True)
    )
    orders: list[tuple[str, ...]] = []
    if lowest in (-1, 0, 1) and 1 < size <= 26:
        orders = [order for order in _USUAL_ORDERS if len(order) == size and (lowest < 1 or size == 3)]
        orders += [tuple(ascii_uppercase[:size])] * (lowest >= 0)
        orders += [tuple(map(str, range(1, size + 1)))] * (lowest == 0 and said.count("0") < said.count(str(size)))
    trials = {order: _trial(examples, [_named(order)] * len(examples)) for order in orders}
    fitting = [
        order
        for order, trial in trials.items()
        if trial.counts.total() >= len(examples) / 2
        and (lowest == -1 or trial.beats_chance(lowest))  # Signs speak for themselves.
        and not trial.better_order(lowest, size)
        if trial.right(lowest) > as_they_are
    ]
    if fitting:
        task.labels = max(fitting, key=lambda order: trials[order].right(lowest))
        task.first, task.source = lowest, "the replies, with gold as positions"
        return True
    given = Counter(filter(None, said))
    is_shifted = lowest == 0 and not given["0"] and given[str(max(numbers) + 1)] >= 0.1 * len(examples)
    # A number that nearly every reply has, as in "Step 1", is no answer.
    is_constant = len(given) == 1 and len(examples) >= 10 and share(len(each.output) > 12 for each in examples) > 0.5
    return share(said) >= 0.2 and not is_shifted and not is_constant
