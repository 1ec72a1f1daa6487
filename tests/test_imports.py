import ast
import re
import subprocess
import sys
import tomllib
from collections import Counter
from functools import cache
from graphlib import TopologicalSorter
from importlib.metadata import packages_distributions
from pathlib import Path

import labelparse

ROOT = Path(labelparse.__file__).parent
PARTS = {path.relative_to(ROOT).parts[0].removesuffix(".py") for path in ROOT.rglob("*.py")}
MAY_IMPORT = {
    "_util": set(),
    "llm": set(),
    "replies": set(),
    "study": {"analysis", "benchmark", "experiments", "llm", "replies"},
    "analysis": {"llm", "replies"},
    "report": {"analysis", "experiments", "llm", "replies"},
    "benchmark": {"analysis", "llm", "replies", "report"},
    "experiments": {"analysis", "llm", "replies"},
    "testing": set(),
    "integrations": set(),
    "cli": {"analysis", "benchmark", "experiments", "llm", "replies", "report", "study", "testing"},
    "__init__": {"analysis", "benchmark"},
    "__main__": {"cli"},
}
"""What each part may import, besides the parser and `_util`."""
PARSER = PARTS - MAY_IMPORT.keys()
"""All the rest, so a new part has to be listed before it can import anything but the parser."""
MODULES = {
    ".".join(path.relative_to(ROOT.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in ROOT.rglob("*.py")
}


@cache
def imported(module):
    """Each module that this one imports, at its top or in a function."""
    names = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            inner = (f"{node.module}.{alias.name}" for alias in node.names)
            names |= {name if name in MODULES else node.module for name in inner}
    return names


def imports_between_parts():
    def part(module):
        return [*module.split("."), "__init__"][1]

    pairs = {(part(module), part(target)) for module in MODULES for target in imported(module) & MODULES.keys()}
    return {(source, target) for source, target in pairs if source != target}


def test_the_parser_imports_nothing_else_of_the_project():
    assert {
        (part, target) for part, target in imports_between_parts() if part in PARSER and target not in PARSER
    } == set()


def test_imports_follow_the_flow():
    between = {(part, target) for part, target in imports_between_parts() if part not in PARSER}
    assert {(part, target) for part, target in between if target not in MAY_IMPORT[part] | {"_util"} | PARSER} == set()


def test_there_is_no_circle_of_modules_or_of_parts():
    """`static_order` raises `CycleError` with the circle."""
    graph = {module: imported(module) & MODULES.keys() for module in MODULES}
    assert set(TopologicalSorter(graph).static_order()) == set(MODULES)
    assert set(TopologicalSorter(MAY_IMPORT).static_order()) == set(MAY_IMPORT)


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_text("utf-8")) for path in MODULES.values())
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


def test_every_dependency_is_imported():
    def normalized(name):
        return re.sub(r"[-_.]+", "-", name).lower()

    project = tomllib.loads((ROOT.parent / "pyproject.toml").read_text("utf-8"))["project"]
    required = {normalized(re.match(r"[\w.-]+", each)[0]) for each in project["dependencies"] if ";" not in each}
    packages = {name.partition(".")[0] for module in MODULES for name in imported(module)}
    distributions = packages_distributions()
    assert required - {normalized(name) for package in packages for name in distributions.get(package, ())} == set()


def test_parsing_a_reply_loads_no_heavy_library():
    code = "import sys, labelparse; labelparse.parse('It is a cat.', ['cat', 'dog']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert {"pandas", "scipy", "matplotlib", "torch", "typer"} & set(loaded) == set()
