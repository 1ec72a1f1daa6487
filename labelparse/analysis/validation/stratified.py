"""Drawing a stratified probability sample of the distinct replies.

This is priority sampling, after Duffield, Lund and Thorup. Each distinct reply has a weight and a uniform random
number, and they are drawn in the order of number / weight. So the first k are a sample for every k, and a longer
sample with the same seed begins with the shorter one.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelparse.analysis.stats.sample import BoolArray, FloatArray, IntArray
from labelparse.replies.reply import Answer

OVERSAMPLING = np.array([1.0, 1.5, 3.0, 3.0, 4.0])
"""How much likelier a reply is to be drawn, by stratum. The best rate grows as the root of a stratum's error rate."""
SURE, DISPUTED, OWN_DIFFERS, UNSURE, VERY_UNSURE = range(5)
MOST_EXTRA = 0.15
"""The most that one stratum's oversampling adds to a group's weight, since the sure replies pay for it in rows."""
_GOLDEN_RATIO = (5**0.5 - 1) / 2

Ids = NDArray[np.uint64]


def stratum_of(
    confidence: float, default: Answer | None, baselines: Collection[object], own: Collection[object]
) -> int:
    """How doubtful a reply is, by the default parser's confidence and by the other parsers' answers.

    The baselines abstain on much that is plain, so only their labels count. Any difference from a user's own does.
    """
    if confidence < 0.7:
        return VERY_UNSURE
    if confidence < 0.95:
        return UNSURE
    if any(answer != default for answer in own):
        return OWN_DIFFERS
    return DISPUTED if default is None or any(answer not in (default, None) for answer in baselines) else SURE


class Ranking(NamedTuple):
    """Distinct replies in the order of drawing."""

    ids: Ids
    group: IntArray
    """The group of which the reply is the largest share."""
    stratum: IntArray
    oversampling: FloatArray
    weight: FloatArray
    priority: FloatArray

    def take(self, places: IntArray) -> "Ranking":
        return Ranking(*(values[places] for values in self))  # type: ignore[arg-type]


def rank_replies(ids: Ids, group: IntArray, strata: IntArray, sizes: IntArray, seed: int) -> Ranking:
    """Rank replies, given each one's id, group and stratum, and the groups' sizes.

    A distinct reply weighs the sum of its shares of the groups, times its stratum's oversampling. So frequent replies
    come first, and every model gets as many rows, however many replies it has.
    """
    distinct, which, count = np.unique(ids, return_inverse=True, return_counts=True)
    pairs, copies = np.unique(which * len(sizes) + group, return_counts=True)
    pair_reply, pair_group = np.divmod(pairs, len(sizes))
    share = copies / sizes[pair_group]
    largest = np.lexsort((-share, pair_reply))
    home = pair_group[largest][np.searchsorted(pair_reply, np.arange(len(distinct)))]
    doubt = np.zeros(len(distinct), int)
    np.maximum.at(doubt, which, strata)
    part = home * len(OVERSAMPLING) + doubt
    oversampling = np.minimum(OVERSAMPLING[doubt], 1 + MOST_EXTRA * np.bincount(home)[home] / np.bincount(part)[part])
    weight = np.bincount(pair_reply, share, len(distinct)) * oversampling
    # Replies that occur once, twice, three times or more often are strata apart too.
    priority = _stratified_uniform(distinct, part * 4 + np.minimum(count, 4) - 1, seed) / weight
    return Ranking(distinct, home, doubt, oversampling, weight, priority).take(np.argsort(priority, kind="stable"))


def _stratified_uniform(ids: Ids, strata: IntArray, seed: int) -> FloatArray:
    """A uniform number for each id, evenly spaced within each stratum, so that each gets its due number of rows.

    An id's place in its stratum comes from a hash, so samples overlap even after the parser or the replies change.
    """
    rng = np.random.default_rng(seed % 2**64)
    hashes = (ids ^ rng.integers(2**64, dtype=np.uint64)) * (rng.integers(2**64, dtype=np.uint64) | np.uint64(1))
    order = np.lexsort((hashes, strata))
    place = np.empty(len(ids), int)
    place[order] = np.arange(len(ids)) - np.searchsorted(strata[order], strata[order])
    offset = 1 - (rng.random() + strata * _GOLDEN_RATIO) % 1
    return np.asarray((place + offset) / np.bincount(strata)[strata])


def choose_rows(
    ranking: Ranking, is_new: BoolArray, size: int, most: int | None, others: int | None
) -> tuple[Ranking, FloatArray]:
    """The sample and each row's threshold, which is 0 where the limits leave some replies no chance.

    It holds `size` new replies, or the limits say how many: `most` doubtful ones and `others` sure ones.
    """
    doubtful = ranking.stratum > SURE

    def next_priority(among: BoolArray, wanted: int) -> float:
        return float(np.append(ranking.priority[among & is_new][wanted : wanted + 1], np.inf)[0])

    doubtful_end = sure_end = next_priority(np.ones_like(is_new), size)
    if others is not None:
        sure_end = next_priority(~doubtful, others)
        if most is not None:
            doubtful_end = next_priority(doubtful, most)
        elif others and sure_end < np.inf:
            doubtful_end = sure_end
        else:
            doubtful_end = next_priority(doubtful, size)
    elif most is not None and (end := next_priority(doubtful, most)) < doubtful_end:
        doubtful_end, sure_end = end, next_priority(~doubtful, max(size - most, 0))
    ends = np.where(doubtful, doubtful_end, sure_end)
    drawn = ranking.priority < ends
    if not drawn.any():
        return ranking.take(np.flatnonzero(drawn)), np.zeros(0)

    # Different ends are the same as different weights. A part that is taken whole gets a chance of 1 throughout.
    for part in doubtful, ~doubtful:
        ends[part & np.isinf(ends)] = 1 / ranking.weight[part].min(initial=np.inf)
    # The estimate relies on every weight being at least the reply's share of its group.
    least = (ends * ranking.oversampling).min()
    scaled = ranking._replace(weight=ranking.weight * ends / least, priority=ranking.priority / ends * least)
    sample = scaled.take(np.flatnonzero(drawn)[np.argsort(scaled.priority[drawn], kind="stable")])
    if any(limit == 0 and not drawn[part].all() for limit, part in ((most, doubtful), (others, ~doubtful))):
        return sample, np.zeros(len(sample.ids))
    return sample, np.append(sample.priority[1:], np.inf if drawn.all() else least)
