"""The parsers that a user adds to a run."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from labelparse.analysis.counting.joint_counts import MODEL_ALONE, MODEL_LAST, REFERENCE
from labelparse.parsing.parser import BUILT_IN

_TAKEN = (*BUILT_IN, REFERENCE, MODEL_ALONE, MODEL_LAST)

Function = Callable[..., Any] | str
"""A user's parser, or its name as `module:function`, which each worker loads for itself."""


def name_parsers(functions: Mapping[str, Function] | Iterable[Function] | Function) -> dict[str, Function]:
    """A user's parsers by name: the function's own, or its place too where that would not tell it from another."""
    if isinstance(functions, Mapping):
        return {name: _anywhere(each) for name, each in functions.items()}
    every = [functions] if isinstance(functions, str) or callable(functions) else list(dict.fromkeys(functions))
    names = [_origin(each).rpartition(":")[2].rpartition("<locals>.")[2] for each in every]
    uses = Counter([*_TAKEN, *names])
    return {
        name if uses[name] == 1 else each if isinstance(each, str) else f"{name}-{number}": _anywhere(each)
        for number, (name, each) in enumerate(zip(names, every, strict=True), 1)
    }


def _anywhere(function: Function) -> Function:
    """A function that a worker in another folder can load too."""
    return str(Path.cwd() / function) if isinstance(function, str) and ".py:" in function else function


def _origin(function: Function) -> str:
    if isinstance(function, str):
        return Path(function).name
    return f"{getattr(function, '__module__', '')}:{getattr(function, '__qualname__', type(function).__name__)}"
