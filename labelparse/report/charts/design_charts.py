"""Drawing the charts that prompt designs ask for: forest plots, and curves of score against shots."""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from matplotlib.figure import Figure

from labelparse._util.formatting import METRIC_NAMES
from labelparse.analysis.analysis import Analysis
from labelparse.analysis.group_scores import ResultRow
from labelparse.analysis.stats.intervals import ENDS
from labelparse.experiments.chart_types import Forest
from labelparse.report.charts.style import (
    MOST_DOT_ROWS,
    MOST_PANELS,
    WIDTH,
    add_legend,
    add_row_lines,
    left_margin,
    plot_estimates,
    split_evenly,
    wrap_name,
)
from labelparse.report.designs import study_tables
from labelparse.report.names import short_name


def design_figures(analysis: Analysis) -> Iterator[tuple[str, list[Figure]]]:
    """By table, the figures that show it."""
    for name, table in study_tables(analysis).items():
        if table.results and (chart := table.chart()):
            figures = _forests(analysis, chart) if isinstance(chart, Forest) else _curves(analysis, chart.points)
            yield name, list(figures)


def _forests(analysis: Analysis, chart: Forest) -> Iterator[Figure]:
    """The lines, a few to a figure, on one scale."""
    ends = [row[line.field + end] for line in chart.lines for row in line.rows for end in ENDS]
    ends = [end for end in (*ends, *chart.rules) if not np.isnan(end)] or [0]
    for lines in split_evenly(chart.lines, MOST_DOT_ROWS):
        yield _forest(analysis, chart._replace(lines=lines), (min(ends) - 0.02, max(ends) + 0.02))


def _forest(analysis: Analysis, chart: Forest, limits: tuple[float, float]) -> Figure:
    lines = chart.lines
    names = [f"{wrap_name(line.name, 36, 2)}\n{wrap_name(line.model, 36, 1)}" for line in lines]
    columns = analysis.shown(analysis.task.columns)
    left = left_margin(names)
    height = 1.2 + 0.075 * len(columns) * len(lines)
    figure = Figure(figsize=(WIDTH, height))
    box = left / WIDTH, 0.45 / height, 0.98 - left / WIDTH, 1 - 1.2 / height
    axes = figure.add_axes(box, xlim=limits, ylim=(len(lines) - 0.5, -0.5), title=chart.title)
    ends = {column: [[line.rows[column][line.field + end] for line in lines] for end in ENDS] for column in columns}
    plot_estimates(axes, range(len(lines)), ends, room=0.8, joined=False)
    add_row_lines(axes, len(lines))
    for rule, style in zip(chart.rules, ("-", "--"), strict=False):
        axes.axvline(rule, color="#555555", linewidth=0.8, linestyle=style, zorder=1)
    axes.set_yticks(range(len(lines)), names)
    add_legend(figure, columns)
    return figure


def _curves(analysis: Analysis, points: list[list[ResultRow]]) -> Iterator[Figure]:
    """Each model's curves, a few to a figure, on one scale."""
    top = max(max(row["run_max"], row["baseline_score"]) for point in points for row in point)
    for _, own in groupby(points, lambda point: point[0]["model"]):
        curves = [list(curve) for _, curve in groupby(own, lambda point: point[0]["condition"])]
        yield from (_panels(analysis, some, top) for some in split_evenly(curves, MOST_PANELS - 1))


def _panels(analysis: Analysis, curves: list[list[list[ResultRow]]], top: float) -> Figure:
    """A panel for each curve, which starts at zero-shot."""
    columns, width = analysis.shown(analysis.task.columns), min(WIDTH, 5.5 + 2.5 * len(curves))
    figure = Figure(figsize=(width, 3.6))
    margins = {"left": 0.65 / width, "right": 0.99, "top": 0.78, "bottom": 0.14, "wspace": 0.08}
    panels = figure.subplots(1, len(curves), sharey=True, squeeze=False, gridspec_kw=margins)[0]
    for axes, curve in zip(panels, curves, strict=True):
        first, places = curve[0][0], range(len(curve) + 1)
        ends = {column: _runs([point[column] for point in curve]) for column in columns}
        plot_estimates(axes, places, ends, room=0.25, joined=True)
        axes.set_xticks(places, ["0", *(f"{point[0]['shots']:,}" for point in curve)])
        axes.set_title(f"{wrap_name(short_name(analysis, first['model']), 36, 1)}\n{first['condition']}")
        axes.set(xlim=(-0.3, len(curve) + 0.3), xlabel="shots (evenly spaced)")
        axes.grid(axis="y")
    panels[0].set_ylabel(f"{METRIC_NAMES[analysis.task.primary_metric].capitalize()}: mean and range of runs")
    panels[0].set_ylim(0, np.clip(1.08 * top, 0.05, 1))
    add_legend(figure, columns)
    return figure


def _runs(rows: Sequence[ResultRow]) -> list[list[float]]:
    """One parser's mean, lowest and highest run at zero-shot and at each point of a curve."""
    return [[rows[0]["baseline_score"], *(row[part] for row in rows)] for part in ("score", "run_min", "run_max")]
