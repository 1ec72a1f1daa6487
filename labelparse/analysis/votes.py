"""Self-consistency: each item's majority over its repeats, by each parser."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from labelparse.analysis.counting.joint_counts import CAUSES, REFERENCE, Counts, GroupCounts, Outcome, ParseResult
from labelparse.analysis.groups import common_parsers
from labelparse.analysis.stats.intervals import Estimate, Z, rate
from labelparse.analysis.stats.sample import FloatArray, Sample
from labelparse.parsing.voting import vote

_TIE = CAUSES.index("ambiguous")


def majorities(counts: Counts) -> Counts:
    """The counts with one outcome for each item."""
    groups = defaultdict(GroupCounts, {key: _voted(group) for key, group in counts.groups.items()})
    if all(sum(map(len, group.items.values())) == group.replies for group in groups.values()):
        raise ValueError("--vote needs several replies to an item, and every item here has one")
    return replace(counts, groups=groups)


def _voted(group: GroupCounts) -> GroupCounts:
    """Items whose replies have the same outcomes have the same majorities, which are found once."""
    outcomes = list(group.items)
    by_item = defaultdict(list)
    for number, items in enumerate(group.items.values()):
        for item in items:
            by_item[item].append(number)
    if None in by_item:
        raise ValueError("--vote needs to know which item each reply answers; name the column with --column item=NAME")
    alike = defaultdict(list)
    for item, numbers in by_item.items():
        alike[tuple(numbers)].append(item)

    voted = replace(group, items=defaultdict(list), runs=defaultdict(list))
    columns = (REFERENCE, *common_parsers(outcomes)) if outcomes else ()
    results = [outcome.results_of(columns) for outcome in outcomes]
    for repeats, items in alike.items():
        own = [outcomes[number] for number in repeats]
        if len({(each.targets or each.gold, frozenset(each.labels)) for each in own}) > 1:
            raise ValueError(f"the replies to item {items[0]!r} differ in gold or labels, so they cannot vote together")
        reference, *others = map(_majority, zip(*(results[number] for number in repeats), strict=True))
        labels, gold, targets = own[0].labels, own[0].gold, own[0].targets
        if targets:
            gold = next((each for each in targets if each == reference), targets[0])
        is_annotated = all(each.is_annotated for each in own)
        voted.items[Outcome(labels, gold, is_annotated, reference, columns[1:], tuple(others), targets)] += items
    return voted


def _majority(results: Sequence[ParseResult]) -> ParseResult:
    labels = [each for each in results if not isinstance(each, int)]
    if not labels:
        return Counter(sorted(results)).most_common(1)[0][0]
    winner: ParseResult | None = vote(labels)
    return _TIE if winner is None else winner


def vote_statistics(single: Sample, voted: Sample) -> dict[str, FloatArray]:
    """By column: how often the parser changes the majority, and what voting gains over one reply."""
    said, items = voted.answers, len(voted)
    no_label = (items - single.items_with(single.readings >= 0)) / items
    found = {
        "items": np.full(said.shape[1], items),
        "samples": np.full(said.shape[1], len(single) / items),
        **rate(voted, said != said[:, :1]).as_columns("changed"),
        "tied": voted.share(said < 0) - no_label,
        "no_label": no_label,
    }
    before = after = half_width = np.full(said.shape[1], np.nan)
    if n := len(voted.graded):
        each_before, each_after = (
            side.correctness[side.patterns_of(voted.graded.items)] for side in (single.graded, voted.graded)
        )
        before, after = each_before.mean(axis=0), each_after.mean(axis=0)
        # The second term is as in Wilson's interval: that no item changed does not show that none would.
        half_width = Z * np.sqrt((each_after - each_before).var(axis=0) / n + (Z / n) ** 2)
    gain = Estimate(after - before, (after - before - half_width).clip(-1), (after - before + half_width).clip(max=1))
    return found | {"accuracy_single": before, "accuracy_vote": after, **gain.as_columns("gain")}
