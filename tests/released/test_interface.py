"""A program that follows the manual of 0.3.0 keeps working: its import paths, arguments, flags and columns."""

import csv
import inspect
import json
import pkgutil
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

from labelparse import bench
from labelparse.cli import app

RELEASE = Path(__file__).parent / "0.3.0"
INTERFACE = tomllib.loads((RELEASE / "interface.toml").read_text("utf-8"))
EXTRAS = {"inspect": "inspect_ai", "langchain": "langchain_core", "strategies": "hypothesis"}


def with_library(path):
    """The path, and the library of the extra that it needs."""
    library = EXTRAS.get(path.partition(":")[0].rpartition(".")[2])
    return pytest.param(path, library, marks=[pytest.mark.slow] if library else [], id=path)


@pytest.mark.parametrize(("path", "library"), [with_library(path) for path in INTERFACE["arguments"]])
def test_an_import_path_leads_to_something_with_the_same_arguments(path, library):
    if library:
        pytest.importorskip(library)
    found = pkgutil.resolve_name(path)
    if arguments := INTERFACE["arguments"][path]:
        assert set(arguments) <= set(inspect.signature(found).parameters)


@pytest.mark.parametrize("command", INTERFACE["flags"])
def test_a_command_keeps_its_flags(command):
    flags = {flag for option in get_command(app).commands[command].params for flag in option.opts}
    assert set(INTERFACE["flags"][command]) <= flags


@pytest.fixture(scope="module")
def reports():
    """A study with every design, and two models whose ranks `exact` reverses. Between them they fill every table."""
    gold = ["World", "Sports"] * 10
    verbose = [{"model": "verbose", "item": n, "gold": each, "output": f"It is {each}."} for n, each in enumerate(gold)]
    return bench(RELEASE / "designs"), bench(verbose + [row | {"model": "terse", "output": "World"} for row in verbose])


@pytest.mark.parametrize("table", INTERFACE["columns"])
def test_a_table_keeps_its_columns(reports, table):
    report = max(reports, key=lambda report: len(getattr(report, table)))
    columns = set(INTERFACE["columns"][table])
    assert columns <= set(getattr(report, table).columns)
    assert columns <= set(next(csv.reader(report.render("csv", table).splitlines())))
    assert columns <= set(json.loads(report.render("json"))[table][0])


def test_the_json_report_keeps_its_keys(reports):
    document = json.loads(reports[0].render("json"))
    assert {"format", "version", "findings", "notes", "failed", "usage", "tasks"} <= set(document)
