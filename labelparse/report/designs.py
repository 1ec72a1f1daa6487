"""A prompt study's part of the report. What each design finds, and how it words that, is in `experiments`."""

from collections.abc import Iterator
from itertools import starmap
from typing import TYPE_CHECKING

from labelparse._util.formatting import counted, listed
from labelparse.analysis.analysis import Analysis
from labelparse.analysis.group_scores import ResultRow
from labelparse.experiments import TABLES_BY_MODULE, all_designs
from labelparse.report.names import short_name
from labelparse.report.tables.text_table import Column, TextTable, format_table

if TYPE_CHECKING:
    from labelparse.experiments.design_table import DesignTable

TABLES = tuple(name for names in TABLES_BY_MODULE.values() for name in names)


def study_tables(analysis: Analysis) -> "dict[str, DesignTable]":
    """By name, the tables of the designs that a task's study has."""
    if not (experiment := analysis.experiment):
        return {}
    if not experiment.tables:
        from labelparse.experiments.effects import Effects

        effects = Effects(analysis.task, experiment.manifest)
        names = {model: short_name(analysis, model) for model in effects.models}
        kinds = (kind for design in all_designs() for kind in design.tables if kind.entry_key in experiment.designs)
        experiment.tables = {kind.name: kind(experiment, effects, names) for kind in kinds}
    return experiment.tables


def design_rows(analysis: Analysis, table: str) -> list[ResultRow]:
    """One of `TABLES`, which is empty where the study has no such design."""
    found = study_tables(analysis).get(table)
    return [row for result in found.results for row in result] if found else []


def design_view(analysis: Analysis, table: str) -> list[TextTable]:
    found = study_tables(analysis).get(table)
    return [
        text
        for view in (found.views() if found else ())
        for text in format_table(view.title, view.caption, view.rows, *starmap(Column, view.columns))
    ]


def design_findings(analysis: Analysis) -> list[str]:
    return [sentence for table in study_tables(analysis).values() for sentence in table.findings()]


def design_notes(analysis: Analysis) -> Iterator[str]:
    tables = study_tables(analysis).values()
    if missing := {each for table in tables for each in table.unanswered()}:
        models = listed(sorted({model for model, _ in missing}))
        prompts = counted(len({prompt for _, prompt in missing}), "prompt has", "prompts have")
        yield f"{prompts} no reply yet from {models}, so the results are partial. Run labelparse collect again."
    yield from (note for table in tables for note in table.notes())


def harmful(analysis: Analysis) -> list[str]:
    """What a design has shown to lower a model's score."""
    return [each for table in study_tables(analysis).values() for each in table.harms()]
