"""How data sets and evaluation tools write a question's options."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from string import ascii_uppercase
from typing import Any

from labelparse.parsing.inputs import python_values


@lru_cache(maxsize=64)
def default_keys(count: int) -> tuple[str, ...]:
    """A to Z, and then numbers from 1, as Inspect has them."""
    return (*ascii_uppercase[:count], *map(str, range(1, count - 25)))


def keyed_texts(options: Mapping[Any, Any]) -> list[tuple[Any, Any]]:
    """Each key with its text. ARC, OpenBookQA and CommonsenseQA keep keys and texts in two lists."""
    pairs: Iterable[tuple[Any, Any]] = options.items()
    if _is_list(options.get("label")) and _is_list(options.get("text")):
        pairs = zip(python_values(options["label"]), python_values(options["text"]), strict=False)
    # A table gives every row every key that any row has.
    return [(key, text) for key, text in pairs if text is not None]


def _is_list(value: Any) -> bool:
    """Whether a value is a list or an array, as which pandas reads a list from Parquet."""
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
