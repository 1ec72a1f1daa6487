"""Old import path, to be deleted."""

from labelparse.analysis.group_scores import ResultRow, cause_column

__all__ = ["ResultRow", "cause_column"]
