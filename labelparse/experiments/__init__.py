"""Prompt studies: a module per design, with its settings, conditions, analysis and wording.

To add a design, write a module whose `DESIGN` is a subclass of `design.Design`, and list it below. gain.py is the
shortest example.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from labelparse.experiments.design import Design

TABLES_BY_MODULE = {
    "gain": ["worth"],
    "many_shot": ["many_shot", "policies", "plateaus"],
    "audit": ["audit"],
    "controls": ["controls", "overlap"],
}
"""Every report needs the tables' names, but only a study's needs the modules, which are slow to import."""


def all_designs() -> "list[type[Design]]":
    return [import_module(f"{__name__}.{module}").DESIGN for module in TABLES_BY_MODULE]
