"""The generator's templates and word lists."""

import tomllib
from importlib.resources import files
from typing import Any, Literal, NamedTuple


class ReplyKind(NamedTuple):
    """A kind of reply, as kinds.toml or multiple.toml describes it."""

    about: str
    reading: Literal["x", "x-or-none", "none", "not-x", "any", "picks"]
    templates: list[str]
    layers: tuple[str, ...] = ()
    some_layers: tuple[str, ...] = ()
    picks: tuple[int, ...] = (0,)


def _load(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


KINDS = {name: ReplyKind(**fields) for name, fields in _load("kinds").items()}
MULTIPLE_KINDS = {name: ReplyKind(**fields) for name, fields in _load("multiple").items()}
ALL_KINDS = KINDS | MULTIPLE_KINDS
POOLS: dict[str, list[str]] = _load("phrases") | {name: kind.templates for name, kind in ALL_KINDS.items()}
WORDS = _load("words")
LABEL_SETS = _load("label_sets")

ANSWERS = tuple(name for name, kind in KINDS.items() if kind.reading in ("x", "x-or-none"))
NON_ANSWERS = tuple(name for name, kind in KINDS.items() if kind.reading in ("none", "not-x"))
MULTIPLE_ANSWERS = tuple(name for name, kind in MULTIPLE_KINDS.items() if kind.reading == "picks")
MULTIPLE_NON_ANSWERS = tuple(name for name, kind in MULTIPLE_KINDS.items() if kind.reading == "none")
