"""Old import path, to be deleted."""

from labelparse.analysis.comparing.pairs import AHEAD, CLOSE, DEPENDS

__all__ = ["AHEAD", "CLOSE", "DEPENDS"]
