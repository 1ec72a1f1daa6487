"""A sheet's probability sample as far as it was filled: each row's chance, and which replies it was drawn from."""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property

import numpy as np

from labelparse.analysis.counting.joint_counts import GroupKey
from labelparse.analysis.stats.intervals import SEED
from labelparse.analysis.stats.sample import FloatArray
from labelparse.replies.annotation import Draw

DRAWS = 4000
"""The size of the bootstrap."""
FEWEST_ROWS = 5
"""With fewer sampled rows, one error would move a statistic by a quarter or more, so only its interval is corrected."""


class FilledSample:
    """The rows of a sheet up to `last_row`, with their chances and their resampled weights."""

    def __init__(self, draws: Mapping[str, Draw], filled: Collection[str]) -> None:
        end = last_row({draw.number: key in filled for key, draw in draws.items()})
        keys = sorted((key for key, draw in draws.items() if draw.number <= end), key=lambda key: draws[key].number)
        self.place = {key: place for place, key in enumerate(keys)}
        """Each row's position, by its reply id."""
        self.checksums = {each for key in keys for each in draws[key].checksums.split(".")}
        self.deleted = max(end - len(keys), 0)
        """Rows that are missing from the sheet, which are taken to have been dropped at random."""
        self._kept = len(keys) / (len(keys) + self.deleted) if keys else 1.0
        self._threshold = draws[keys[-1]].threshold if keys else 0.0
        self.chance = self._kept * np.minimum(1, self._threshold * np.array([draws[key].weight for key in keys]))
        self._seed = zlib.crc32(repr(keys).encode())
        self._strata = defaultdict(list)
        for key, place in self.place.items():
            self._strata[draws[key].checksums, draws[key].weight].append(place)

    def least_chance(self, replies: int) -> float:
        """The chance of the least likely reply in a group of this size."""
        return self._kept * min(1.0, self._threshold / replies)

    @cached_property
    def resampled(self) -> FloatArray:
        """By row and draw, how many other replies a row represents, with Horvitz and Thompson's mean and variance."""
        chance = self.chance[:, None]
        gamma = np.random.default_rng([SEED, self._seed]).standard_gamma(1 - chance, (len(chance), DRAWS))
        for rows in self._strata.values():  # A stratum's number of rows is fixed, and only their answers vary.
            if (total := (1 - chance[rows]).sum()) >= FEWEST_ROWS and not self.deleted:
                gamma[rows] *= total / gamma[rows].sum(axis=0)
        return np.asarray(gamma / chance, np.float32)


def last_row(is_filled: Mapping[int, bool]) -> int:
    """The number of the row at which a partly filled sample ends, given whether each row is filled.

    A blank row before the end was skipped, and may hold any answer, which costs about as much width as a third of
    the allowance for unseen errors. The end is where the two together cost least a row.
    """
    numbers = sorted(is_filled)
    blank = np.cumsum([not is_filled[number] for number in numbers])
    costs = {number: (blank[at] + 3) / (at + 1) for at, number in enumerate(numbers) if is_filled[number]}
    return min(costs, key=costs.__getitem__, default=0)


def checksums(id_sums: Mapping[GroupKey, int]) -> dict[GroupKey, list[str]]:
    """For each group, a checksum of the replies of the whole run, of its task, of its model and of itself.

    A sample represents only the replies that it was drawn from, so its rows record these. They depend on the replies'
    texts and labels alone: names, gold, row order and the parser may all change.
    """
    depths = 0, 1, 2, 4
    members = defaultdict(list)
    for key, total in id_sums.items():
        for depth in depths:
            members[key[:depth]].append(total)
    digests = {
        part: hashlib.blake2b(repr(sorted(totals)).encode(), digest_size=5).hexdigest()
        for part, totals in members.items()
    }
    return {key: list(dict.fromkeys(digests[key[:depth]] for depth in depths)) for key in id_sums}
