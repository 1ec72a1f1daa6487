"""The report's tables, as rows of values and as text."""
