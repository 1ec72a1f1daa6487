"""The four regimes of "When Does Few-Shot Prompting Help?", told apart by a rule, and what each recommends."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from labelparse.analysis.stats.significance import BETTER, UNDETERMINED, WORSE

_OTHER = "Try another prompt or model."
_FAILS = f"The model fails at this task, or this parser cannot read it: look at its replies. {_OTHER}"


@dataclass(frozen=True)
class Thresholds:
    """The limits by which a curve of score against shot count is given a regime.

    The defaults fit the curves on AG News in "When Does Few-Shot Prompting Help?". Other tasks need their own.

    Attributes:
        strong: A zero-shot score from here up is strong.
        weak: A zero-shot score below this is weak.
        large: A change of this size is large.
        noise: A step of up to this size does not break a curve's shape.
    """

    strong: float = 0.84
    weak: float = 0.70
    large: float = 0.10
    noise: float = 0.04

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not 0 <= value <= 1:
                raise ValueError(f"the threshold {name} must lie between 0 and 1, not {value}")
        if self.weak > self.strong:
            raise ValueError(f"the threshold weak ({self.weak}) must not exceed strong ({self.strong})")


class Regime(NamedTuple):
    name: str
    why: str
    recommendation: str


def classify_curve(
    curve: Mapping[int, float], conclusions: Mapping[int, str], limits: Thresholds, chance: float = 0
) -> Regime:
    """The regime of a score by shot count, given each shot count's test against zero-shot and the score of guessing."""
    if 0 not in curve:
        return Regime(UNDETERMINED, "no zero-shot replies", "Measure 0, 1, 2 and 3 shots.")
    zero = curve[0]
    tested = sorted(shots for shots, conclusion in conclusions.items() if conclusion != UNDETERMINED)
    better = [shots for shots in tested if conclusions[shots] == BETTER]
    worse = [shots for shots in tested if conclusions[shots] == WORSE]
    if len(curve) > 1 and max(curve.values()) <= chance + limits.noise:
        return Regime(UNDETERMINED, "no shot count does clearly better than guessing", _FAILS)
    if len(tested) < 2:
        return Regime(UNDETERMINED, "fewer than two shot counts could be tested", _protocol(zero, limits))
    scores = [zero, *(curve[shots] for shots in tested)]
    if zero < limits.weak and (gains := [shots for shots in better if curve[shots] - zero >= limits.large]):
        advice = f"Use demonstrations: the gain starts at k = {gains[0]}. Check any larger k before you rely on it."
        return Regime("format-dependent", "a weak zero-shot score and a large, significant gain", advice)
    if zero <= chance + limits.noise and not better:
        return Regime(UNDETERMINED, "zero-shot is near chance, and no shot count is shown to beat it", _FAILS)
    if worse and not better and max(scores) <= zero + limits.noise:
        if zero >= limits.strong and _is_u(scores, limits):
            why = "a strong zero-shot score, a significant fall and a large recovery"
            return Regime("U-shaped", why, "Use zero-shot; few demonstrations hurt most.")
        advice = "Use zero-shot." if zero >= limits.weak else f"Demonstrations hurt, and zero-shot is weak. {_OTHER}"
        return Regime("zero-shot specialist", "a significant loss and no gain", advice)
    if zero >= limits.strong and not worse and max(abs(score - zero) for score in scores) < limits.large:
        why = "a strong zero-shot score and no large change"
        return Regime("calibrated", why, "Use zero-shot, unless a small gain is worth longer prompts.")
    return _no_regime(curve, better, worse, limits)


def _no_regime(curve: Mapping[int, float], better: list[int], worse: list[int], limits: Thresholds) -> Regime:
    if better:
        best = max(better, key=lambda shots: curve[shots])
        why = "a significant gain, but not a large one from a weak start"
        return Regime(UNDETERMINED, why, f"Use k = {best}, which beats zero-shot here.")
    if worse:
        why = "a significant loss, and a gain that is not significant"
        advice = "Use zero-shot, which no shot count is shown to beat."
    else:
        why, advice = "no shot count differs significantly from zero-shot", "Use zero-shot, or measure more items."
    if curve[0] < limits.weak:
        advice = f"Zero-shot is weak, and no shot count is shown to beat it. {_OTHER}"
    return Regime(UNDETERMINED, why, advice)


def _is_u(scores: list[float], limits: Thresholds) -> bool:
    trough = scores.index(min(scores))
    steps = [after - before for before, after in pairwise(scores)]
    falls = all(step <= limits.noise for step in steps[:trough])
    rises = all(step >= -limits.noise for step in steps[trough:])
    return falls and rises and scores[-1] - scores[trough] >= limits.large


def _protocol(zero: float, limits: Thresholds) -> str:
    """The paper's advice from the zero-shot score alone."""
    if zero >= limits.strong:
        return "Zero-shot is strong, so avoid few-shot; confirm at 0, 1, 2 and 3 shots."
    if zero < limits.weak:
        return "Zero-shot is weak, so try 1 or 2 demonstrations; confirm at 0, 1, 2 and 3 shots."
    return "Measure 0, 1, 2 and 3 shots."
