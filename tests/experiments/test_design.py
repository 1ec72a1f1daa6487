"""A design is one module, listed once."""

import sys
from types import SimpleNamespace

import pytest

from labelparse import experiments
from labelparse.experiments.design import Design, Section, fixed_condition
from labelparse.experiments.design_table import DesignTable
from labelparse.study.collect import Collector
from tests.helpers.effects import known, run, study


class ReversedSettings(Section):
    name: str


class ReversedTable(DesignTable):
    name = entry_key = "reversed"
    entry_type = list[tuple[str, int]]

    def contrasts(self):
        return [(prompt, ("", prompt[1])) for prompt in self.entry]

    def findings(self):
        return [f"{self.row_name(row)}: {row['verdict']}" for row, *_ in self.results]


class Reversed(Design):
    section = "reversed"
    settings_type = ReversedSettings
    tables = (ReversedTable,)

    def __init__(self, settings, setup):
        self.conditions = [fixed_condition(settings.name, each.demonstrations[::-1]) for each in setup.few_shot]

    def manifest_entries(self, asked):
        return {"reversed": [(each.name, each.shots) for each in self.conditions]}


def test_a_new_design_is_validated_collected_and_reported(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "labelparse.experiments.reversed", SimpleNamespace(DESIGN=Reversed))
    monkeypatch.setitem(experiments.TABLES_BY_MODULE, "reversed", ["reversed"])
    known(monkeypatch, lambda asked: 0.9 if asked.shown[0][1] == "World" else 0.3)
    with pytest.raises(ValueError, match=r"reversed\.name: Field required"):
        Collector(study(tmp_path, "[reversed]"))
    report = run(tmp_path, '[reversed]\nname = "backwards"', top="shots = [3]", sample=60)
    assert "backwards, 3 shots: worse" in report.findings


def test_each_module_has_the_tables_that_are_listed_for_it():
    tables = [[table.name for table in design.tables] for design in experiments.all_designs()]
    assert tables == list(experiments.TABLES_BY_MODULE.values())
