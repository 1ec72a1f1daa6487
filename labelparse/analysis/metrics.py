"""Old import path, to be deleted."""

from labelparse.analysis.stats.metrics import METRICS

__all__ = ["METRICS"]
