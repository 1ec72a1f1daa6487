"""Old import path, to be deleted."""

from labelparse.analysis.stats.intervals import ALPHA, ENDS, Z, bootstrap, class_size, wilson

__all__ = ["ALPHA", "ENDS", "Z", "bootstrap", "class_size", "wilson"]
