"""The result of a benchmark run, in each of its forms."""

import io
import re
from collections.abc import Sequence
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console
from rich.text import Text

from labelparse._util.files import StrPath, atomic_write
from labelparse.analysis.analysis import AnalysisOptions, analyse
from labelparse.analysis.counting.joint_counts import Counts
from labelparse.parsing.result import BOTTOM
from labelparse.report import designs
from labelparse.report.export.alias_file import alias_file
from labelparse.report.export.data import as_csv, as_json
from labelparse.report.export.paper import as_latex, as_markdown
from labelparse.report.prose.methods import methods_paragraph
from labelparse.report.prose.summary import Summary
from labelparse.report.tables.catalog import KEY_COLUMNS, OVERVIEW, TABLES, table_rows
from labelparse.report.terminal.full import full_report, one_table
from labelparse.report.terminal.short import short_report

if TYPE_CHECKING:
    import pandas as pd

    from labelparse.replies import Description

_EXPORTS = {"csv": as_csv, "json": as_json, "markdown": as_markdown, "latex": as_latex}
FORMATS = ("table", *_EXPORTS)
NOTEBOOK_BYTES = 1_000_000
"""The most that replies add to a notebook, which stores its outputs."""


def protected(inputs: Sequence[StrPath], output: StrPath) -> list[StrPath]:
    """The inputs that `output` may not replace. A page or chart in a folder of replies is no input, so it may be."""
    is_ours = Path(output).suffix.lower() in (".html", ".htm", ".pdf", ".png")
    return [each for each in inputs if not (is_ours and Path(each).is_dir())]


def check_output(format: str, table: str | None) -> None:
    """Refuse an unknown format or table, and a format that cannot hold the table."""
    if format not in FORMATS:
        raise ValueError(f"there is no format {format!r}; the formats are {', '.join(FORMATS)}")
    if table and table not in (known := (OVERVIEW, *TABLES)):
        raise ValueError(f"there is no table {table!r}; the tables are {', '.join(known)}")
    if table == OVERVIEW and format in ("csv", "json"):
        raise ValueError("the overview is for the terminal, markdown or latex; the table scores holds its data")


class Report:
    """How much the scores depend on the parser. Each part is computed when it is first asked for.

    Each table is a DataFrame attribute: `scores`, `per_class`, `confusion`, `pairs`, `ranks`, `comparisons`, `flips`,
    and the others that the manual's page on the report lists. A table that does not apply is empty.
    """

    def __init__(
        self,
        counts: Counts,
        options: AnalysisOptions,
        inputs: Sequence[StrPath] = (),
        description: "Description | None" = None,
    ) -> None:
        self._analyses = analyse(counts, options)
        self._inputs = inputs
        self.input = description
        """How the input was understood, and what became of each row."""
        self.failed = sum(group.failed for group in counts.groups.values())
        """The number of requests that failed, which are in no score."""
        self.usage = counts.usage
        """The calls, tokens and cost of each parser that asks a model."""
        self._summary = Summary(self._analyses, description, self.usage, self.failed)

    def __getattr__(self, table: str) -> "pd.DataFrame":
        if table not in TABLES:
            raise AttributeError(f"a Report has no attribute or table {table!r}", name=table, obj=self)
        import pandas as pd

        rows = table_rows(table, *self._analyses)
        frame = pd.DataFrame(rows, columns=None if rows else KEY_COLUMNS)
        vars(self)[table] = frame = frame.astype({"shots": "Int64"} if "shots" in frame else {})
        return frame

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *TABLES})

    @property
    def findings(self) -> list[str]:
        """The results in plain sentences, the most important first."""
        return self._summary.findings

    @property
    def notes(self) -> list[str]:
        """What is missing from the numbers, and why."""
        return self._summary.notes

    @property
    def methods(self) -> str:
        """A paragraph for a paper on how the replies were parsed and checked, one for each task."""
        return "\n\n".join(map(methods_paragraph, self._analyses))

    @property
    def aliases(self) -> str:
        """The text of a TOML labels file whose aliases would read the commonest off-list answers, task by task."""
        return "\n".join(filter(None, map(alias_file, self._analyses)))

    @cached_property
    def harmful(self) -> list[str]:
        """The audited examples that are shown to do harm, each with the model that it harms."""
        return [each for analysis in self._analyses for each in designs.harmful(analysis)]

    def confusion_matrix(self, parser: str = "default", **where: Any) -> "pd.DataFrame":
        """One task's confusion matrix: a row for each gold label, and a column for each answer, and last for no label.

        Args:
            parser: The parser whose answers are counted.
            **where: Which replies to count, such as `task="trec"` or `shots=0`. By default all.
        """
        rows, wanted = self.confusion, where | {"parser": parser}
        for column, value in wanted.items():
            rows = rows[rows[column] == value] if column in rows else rows[:0]
        tasks = [each.task for each in self._analyses if each.task.name in set(rows["task"])]
        if len(tasks) != 1:
            raise ValueError("name a task, as in task=..." if tasks else f"no reply with gold matches {wanted}")
        matrix = rows.pivot_table("count", "gold", "reading", aggfunc="sum", fill_value=0)
        if tasks[0].multiple:  # Its rows and columns are whole sets of labels.
            return matrix
        return matrix.reindex(index=tasks[0].labels, columns=[*tasks[0].labels, BOTTOM], fill_value=0)

    def summary(self, console: Console, full: bool = False, table: str | None = None) -> Text:
        """As `render` with the format `table`, but in colour and fitted to a Rich console."""
        if table:
            return one_table(self._summary, table, console)
        return (full_report if full else short_report)(self._summary, console)

    def render(self, format: str = "table", table: str | None = None, full: bool = False) -> str:
        """The report as text.

        Args:
            format: `table` (as in a terminal), `csv`, `json`, `markdown` or `latex`.
            table: Only this table. CSV holds `scores` by default.
            full: With the format `table`, every model's numbers under every parser.
        """
        check_output(format, table)
        if format == "table":
            return self.summary(Console(file=io.StringIO(), width=80, height=24), full, table).plain + "\n"
        return _EXPORTS[format](self._summary, table)

    def to_html(self, path: StrPath | None = None, replies: bool = True) -> str:
        """One self-contained page.

        Args:
            path: A file to write the page to.
            replies: Whether the page holds a sample of the replies.
        """
        from labelparse.report.html.page import report_page

        html = report_page(self._summary) if replies else report_page(self._summary, reply_bytes=0)
        if path is not None:
            with atomic_write(path, inputs=protected(self._inputs, path)) as file:
                file.write(html)
        return html

    def save_plots(self, folder: StrPath, format: str = "pdf") -> list[Path]:
        """Write each task's charts into `folder` as `pdf` or `png` files, and give their paths."""
        from labelparse.report.charts.render import render_charts

        if format not in ("pdf", "png"):
            raise ValueError(f"plots are written as pdf or png, not {format!r}")
        stems = [re.sub(r"\W+", "-", each.task.name).strip("-").lower()[:50] for each in self._analyses]
        paths = []
        for number, (stem, analysis) in enumerate(zip(stems, self._analyses, strict=True), 1):
            prefix = f"{number}-" if stems.count(stem) > 1 else ""
            for name, content in render_charts(analysis, format).items():
                paths.append(Path(folder, f"{prefix}{stem}-{name}.{format}".lstrip("-")))
                with atomic_write(paths[-1], "wb", inputs=protected(self._inputs, paths[-1])) as file:
                    file.write(content)
        return paths

    def __repr__(self) -> str:
        return self.render().rstrip()

    def _repr_html_(self) -> str:
        from labelparse.report.html.page import report_page

        # A frame keeps the page's style and script out of the notebook's.
        frame = (
            'sandbox="allow-scripts allow-downloads" allow="clipboard-write" style="width:100%;height:720px;border:0"'
        )
        return f'<iframe {frame} srcdoc="{escape(report_page(self._summary, NOTEBOOK_BYTES))}"></iframe>'
