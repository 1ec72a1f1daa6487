"""Loading a user's own parser from its name on the command line."""

import importlib
import sys
from collections.abc import Callable
from functools import cache
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any


def load_function(name: str) -> Callable[..., Any]:
    """The callable that `module:function` or `file.py:function` names. `function` may be dotted.

    A module is looked for in the current folder too, and a file can import its neighbours, as with `python`.
    """
    source, _, attribute = name.rpartition(":")
    if not source or not attribute:
        raise ValueError(f"{name!r} names no function: write module:function or file.py:function")
    try:
        module = _run_file(Path(source).resolve()) if source.endswith(".py") else _import(source)
    except Exception as error:
        raise ValueError(f"cannot load {source}: {type(error).__name__}: {error}") from error
    try:
        function: Callable[..., Any] = attrgetter(attribute)(module)
    except AttributeError:
        raise ValueError(f"{source} has no function named {attribute!r}") from None
    if not callable(function):
        raise ValueError(f"{name} is not a function: its type is {type(function).__name__}")
    return function


def _import(module: str) -> ModuleType:
    _search_in(Path.cwd())
    return importlib.import_module(module)


@cache
def _run_file(path: Path) -> ModuleType:
    code = compile(path.read_bytes(), path, "exec", dont_inherit=True)
    _search_in(path.parent)
    # Not the bare stem, or a user's json.py would replace the real one. Dataclasses look their module up by name.
    module = ModuleType(f"_labelparse_user_{len(sys.modules)}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    exec(code, vars(module))
    return module


def _search_in(folder: Path) -> None:
    # Last, so that the user's files never hide a library that labelparse imports later.
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
