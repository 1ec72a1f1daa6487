"""The tables by name. Each is a value of `--table`, a part of the JSON report and an attribute of `Report`."""

from functools import partial
from weakref import WeakKeyDictionary

from labelparse.analysis import result_tables
from labelparse.analysis.analysis import Analysis
from labelparse.analysis.counting.joint_counts import GroupKey
from labelparse.analysis.group_scores import ResultRow
from labelparse.report import designs
from labelparse.report.tables.text_table import TextTable
from labelparse.report.tables.views import VIEWS, overview

TABLES = (*result_tables.TABLES, *designs.TABLES)
JUDGE_TABLES = ("win_rates", "ratings", "votes")
VALIDATION_TABLES = ("validation", "corrected", "annotators", "off_list")
OVERVIEW = "overview"
"""A short form of `scores`, which exists only as text."""
KEY_COLUMNS = ("task", "model", "shots", "condition")

_computed: WeakKeyDictionary[Analysis, dict[str, list[ResultRow]]] = WeakKeyDictionary()


def table_rows(table: str, *analyses: Analysis) -> list[ResultRow]:
    """A table's plain values, which are computed once for each task. There are none where it does not apply."""
    for analysis in analyses:
        if table not in (known := _computed.setdefault(analysis, {})):
            rows = result_tables.TABLES.get(table) or partial(designs.design_rows, table=table)
            known[table] = list(rows(analysis))
    return [row for analysis in analyses for row in _computed[analysis][table]]


def text_tables(analysis: Analysis, *tables: str) -> list[TextTable]:
    """Some tables of one task, formatted for reading. One table of values may take several of text, or none."""
    found = []
    for table in tables:
        if table == OVERVIEW:
            found += overview(analysis)
        elif table in designs.TABLES:
            found += designs.design_view(analysis, table)
        elif rows := table_rows(table, analysis):
            found += VIEWS[table](analysis, rows)
    return found


def leading_tables(analysis: Analysis) -> list[str]:
    """The tables that answer a special kind of task, and so come before the usual ones."""
    return [*designs.TABLES, *JUDGE_TABLES, *([] if analysis.task.graded else ["distributions"])]


def group_key(analysis: Analysis, row: ResultRow) -> GroupKey:
    """The key of the group that a row is about."""
    by = row.get(result_tables.by_column(analysis), "")
    return GroupKey(analysis.task.name, row.get("model", ""), row.get("shots"), row.get("condition", ""), by)
