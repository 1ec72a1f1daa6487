"""Numbers and lists as people read them."""

from collections.abc import Iterable
from math import isnan

BLANK = "–"
METRIC_NAMES = {"f1": "F1", "accuracy": "accuracy", "micro_f1": "micro-F1"}


def decimal(value: float) -> str:
    """Three decimals. Like the other formats, it writes NaN as a dash."""
    return BLANK if isnan(value) else f"{value:z.3f}"


def signed(value: float) -> str:
    return decimal(value) if isnan(value) or abs(value) < 0.0005 else f"{value:+.3f}"


def percent(value: float) -> str:
    """A share, which reads 0% or 100% only if it is exactly that."""
    if isnan(value):
        return BLANK
    if value in (0, 1):
        return f"{value:.0%}"
    return "<0.1%" if value < 0.0005 else ">99.9%" if value >= 0.9995 else f"{value:.1%}"


def p_value(value: float) -> str:
    return BLANK if isnan(value) else "<0.0001" if value < 0.00009 else f"{value:.4f}"


def whole(value: float) -> str:
    return BLANK if isnan(value) else f"{value:,.0f}"


def dollars(value: float) -> str:
    return BLANK if isnan(value) else f"${value:,.{4 if 0 < abs(value) < 0.1 else 2}f}"


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Iterable[str], most: int = 5) -> str:
    """`a, b and c`, or past `most` names, `a, b and 7 more`."""
    every = list(names)
    *first, last = every if len(every) <= most else [*every[: most - 1], f"{len(every) - most + 1} more"]
    return f"{', '.join(first)} and {last}" if first else last
