"""From replies to statistics: joint counts, metrics, intervals and comparisons."""

from labelparse.analysis.comparing.regimes import Thresholds
from labelparse.analysis.scoring import Score, score

__all__ = ["Score", "Thresholds", "score"]
