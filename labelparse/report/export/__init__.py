"""The report as files for other programs and for a paper."""
