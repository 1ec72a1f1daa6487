"""Old import path, to be deleted."""

from labelparse.analysis.result_tables import TABLES, by_column, key_of, leaderboard

__all__ = ["TABLES", "by_column", "key_of", "leaderboard"]
