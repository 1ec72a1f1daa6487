"""Keeping users' and models' text from being run by a spreadsheet or a terminal."""

import re

# A number, or a sign alone, is no formula.
_FORMULA = re.compile(r"[\t\r]|\s*(?![+-][\d.]{0,40}(?:e[+-]?\d+)?\Z)[=+\-@]")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def escape_formula(text: str) -> str:
    """Text for a CSV cell, behind an apostrophe where a spreadsheet would run it as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def printable(text: str) -> str:
    """Text for a terminal, with the characters that would control it written as escapes."""
    return _CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
