"""Comparisons between groups: which model or condition is better, and whether the parser changes that."""
