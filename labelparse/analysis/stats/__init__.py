"""Metrics, intervals and tests on arrays. Nothing here knows of replies, parsers or tasks."""
