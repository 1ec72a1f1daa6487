"""The report as CSV or JSON, for other programs."""

import csv
import io
import json
from math import isnan
from typing import Any

from labelparse._util.escaping import escape_formula
from labelparse.analysis.analysis import Analysis
from labelparse.report.export.alias_file import alias_file
from labelparse.report.prose.methods import methods_paragraph
from labelparse.report.prose.summary import Summary
from labelparse.report.safe_text import visible
from labelparse.report.tables.catalog import KEY_COLUMNS, TABLES, table_rows
from labelparse.version import __version__

JSON_FORMAT = 1


def as_csv(summary: Summary, table: str | None) -> str:
    """Every row carries a signature, its parser's or else the default's, and the share of replies annotated."""
    rows = []
    for analysis in summary.analyses:
        task = analysis.task
        for row in table_rows(table or "scores", analysis):
            source = {"read": task.annotated_share, "signature": task.groups[0].signature(row.get("parser", "default"))}
            rows.append(row | {column: value for column, value in source.items() if column not in row})
    # Tasks may differ in their columns, as when only one has several labels a reply.
    header = list(dict.fromkeys(column for row in rows for column in row)) or KEY_COLUMNS
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_csv_value, header))
    writer.writerows([_csv_value(row.get(column)) for column in header] for row in rows)
    return text.getvalue()


def as_json(summary: Summary, table: str | None) -> str:
    document: dict[str, Any] = {
        "format": JSON_FORMAT,
        "version": __version__,
        "input": summary.description and summary.description.as_dict(),
        "findings": summary.findings,
        "notes": summary.notes,
        "failed": summary.failed,
        "usage": {parser: vars(usage) for parser, usage in summary.usage.items()},
        "tasks": list(map(_task, summary.analyses)),
    }
    for name in [table] if table else TABLES:
        rows = table_rows(name, *summary.analyses)
        document[name] = [{column: _plain(value) for column, value in row.items()} for row in rows]
    return json.dumps(document, allow_nan=False) + "\n"


def _task(analysis: Analysis) -> dict[str, Any]:
    return {
        "task": analysis.task.name,
        "labels": analysis.task.labels,
        "metric": analysis.task.metric,
        "read": analysis.task.annotated_share,
        "signatures": analysis.task.groups[0].signatures,
        "methods": methods_paragraph(analysis),
        "aliases": alias_file(analysis),
    }


def _csv_value(value: Any) -> Any:
    return escape_formula(visible(value)) if isinstance(value, str) else _plain(value)


def _plain(value: Any) -> Any:
    """A value for a file: None in place of NaN, and no digits that are only rounding error, nor a negative zero."""
    if isinstance(value, float):
        return None if isnan(value) else float(f"{value:z.12g}")
    return value
