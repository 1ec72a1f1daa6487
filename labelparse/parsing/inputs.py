"""Columns of replies from pandas, Arrow and Hugging Face datasets, without importing any of them."""

import sys
from collections.abc import Mapping
from numbers import Number
from typing import Any


def as_list(column: Any) -> list[Any]:
    """A column of replies as a list. One reply, or a whole table, is refused."""
    if isinstance(column, str | bytes | Mapping) or hasattr(column, "columns") or hasattr(column, "column_names"):
        raise TypeError(f"expected a list or one column of replies, not a {type(column).__name__}")
    return python_values(column)


def python_values(column: Any) -> list[Any]:
    """The values of a column as Python objects, or the items of any other iterable."""
    for method in ("to_pylist", "tolist"):
        if hasattr(column, method):
            return list(getattr(column, method)())
    return list(column)


def shaped_like(column: Any, labels: list[Any]) -> Any:
    """Labels as a Series with the column's index if it is a Series, and otherwise as they are."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(column, pandas.Series):
        # As objects, so that None stays None and whole numbers stay whole.
        return pandas.Series(labels, index=column.index, name=column.name, dtype=object)
    return labels


def is_missing(value: Any) -> bool:
    """Whether a value is None, a NaN, or pandas' NA or NaT."""
    if isinstance(value, Number):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")
