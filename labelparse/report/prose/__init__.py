"""The report in sentences: findings, notes, the methods paragraph and the next step."""
