"""Charts of each parser's score and PFR: curves along the conditions, or dots where there is only one.

Margins are set by hand, as matplotlib's layout engines draw each figure twice.
"""

from collections.abc import Iterator
from math import ceil, isnan

import numpy as np
from matplotlib.figure import Figure

from labelparse.analysis.analysis import Analysis
from labelparse.analysis.groups import Group
from labelparse.analysis.stats.intervals import ENDS
from labelparse.report.charts import style
from labelparse.report.charts.style import WIDTH, wrap_name
from labelparse.report.names import capital, group_name, metric_name

MOST_SERIES_ON_PAGE = 20
"""The page draws no more models than this, as each chart takes a tenth of a second or more."""


def score_figures(analysis: Analysis, for_page: bool) -> Iterator[Figure]:
    most = MOST_SERIES_ON_PAGE if for_page else None
    if _has_curves(analysis):
        return (_curves(analysis, some) for some in style.split_evenly(analysis.series[:most], style.MOST_PANELS))
    return (_dots(analysis, some) for some in style.split_evenly(analysis.task.groups[:most], style.MOST_DOT_ROWS))


def is_cut_on_page(analysis: Analysis) -> bool:
    return len(analysis.series if _has_curves(analysis) else analysis.task.groups) > MOST_SERIES_ON_PAGE


def _has_curves(analysis: Analysis) -> bool:
    return len(analysis.levels) > 1 and analysis.along != "model"


def _measures(analysis: Analysis) -> dict[str, str]:
    """The fields of the scores that are drawn, and their titles."""
    score = {analysis.task.primary_metric: capital(metric_name(analysis))} if analysis.task.graded else {}
    return score | {"pfr": "PFR"}


def _estimates(analysis: Analysis, groups: list[Group], measure: str) -> dict[int, list[list[float]]]:
    """By the column of each parser, the groups' values and the two ends of their intervals."""
    return {
        column: [[analysis.scores[group].get(name, {}).get(measure + end, np.nan) for group in groups] for end in ENDS]
        for column, name in analysis.shown(analysis.parsers).items()
    }


def _ticks(analysis: Analysis, measure: str) -> list[float]:
    """Round numbers that span every interval of a task, so that all its panels share one scale."""
    rows = [row for scores in analysis.scores.values() for row in scores.values()]
    values = [value for row in rows for end in ENDS if not isnan(value := row[measure + end])]
    low, high = min(values), max(values)
    step = next(each for each in (0.01, 0.02, 0.05, 0.1, 0.2, 0.25) if high - low <= 4 * each)
    last = max(ceil(round(high / step, 6)), 1)
    return [round(step * number, 2) for number in range(min(int(low / step), last - 1), last + 1)]


def _curves(analysis: Analysis, series: list[list[Group]]) -> Figure:
    """A column of panels for each model."""
    measures, levels = _measures(analysis), analysis.levels
    names = [wrap_name("(none)" if level in (None, "") else str(level), 16, 2) for level in levels]
    upright = sum(len(name) + 1 for name in names) > 110 / len(series)
    title_width = 135 // max(len(series), 2)
    titles = [wrap_name(group_name(analysis, groups[0].key, analysis.along), title_width) for groups in series]
    top = 0.65 + 0.15 * max(title.count("\n") for title in titles)
    bottom = 0.6 + upright * 0.07 * min(max(map(len, names)), 16)
    width, height = min(WIDTH, 5.5 + 2.5 * len(series)), top + bottom + 2.1 * len(measures)
    figure = Figure(figsize=(width, height))
    margins = {"left": 0.6 / width, "right": 0.99, "top": 1 - top / height, "bottom": bottom / height}
    grid = figure.add_gridspec(len(measures), len(series), wspace=0.08, hspace=0.15, **margins)
    for row, (measure, title) in enumerate(measures.items()):
        ticks = _ticks(analysis, measure)
        for column, groups in enumerate(series):
            axes = figure.add_subplot(grid[row, column], xlim=(-0.5, len(levels) - 0.5), ylim=(ticks[0], ticks[-1]))
            # The parsers are set apart within a fifth of an inch, so that none hides another.
            room = min(0.5, 0.2 * len(levels) / (axes.bbox.width / figure.dpi))
            places = [levels.index(analysis.level(group)) for group in groups]
            style.plot_estimates(axes, places, _estimates(analysis, groups, measure), room, joined=True)
            axes.hlines(ticks[1:], -0.5, len(levels) - 0.5, colors="#e6e6e6", linewidths=0.8, zorder=0)
            axes.set(xticks=[], yticks=[] if column else ticks, ylabel="" if column else title)
            axes.set_title("" if row else titles[column])
            if row == len(measures) - 1:
                axes.set_xticks(range(len(levels)), names, rotation=90 if upright else 0)
                spacing = " (evenly spaced)" if analysis.along == "shots" else ""
                axes.set_xlabel(wrap_name(analysis.along_name, 26, 2) + spacing)
    style.add_legend(figure, analysis.shown(analysis.parsers))
    return figure


def _dots(analysis: Analysis, groups: list[Group]) -> Figure:
    """A row for each model, and a panel for each measure."""
    measures, places, is_tall = _measures(analysis), range(len(groups)), len(groups) > 5
    names = [wrap_name(group_name(analysis, group.key), 34) for group in groups]
    left, height = style.left_margin(names), 1.3 + max(0.08 * len(analysis.parsers) * len(groups), 1.2)
    figure = Figure(figsize=(WIDTH, height))
    margins = {"left": left / WIDTH, "right": 0.98, "top": 1 - 0.85 / height, "bottom": 0.45 / height}
    grid = figure.add_gridspec(1, len(measures), wspace=0.12, **margins)
    for column, (measure, title) in enumerate(measures.items()):
        ticks = _ticks(analysis, measure)
        axes = figure.add_subplot(
            grid[column], xlim=(ticks[0], ticks[-1]), ylim=(len(groups) - 0.5, -0.5), xticks=ticks
        )
        axes.set_title(title, pad=20 if is_tall else 6)
        style.plot_estimates(axes, places, _estimates(analysis, groups, measure), room=0.8, joined=False)
        style.add_row_lines(axes, len(groups))
        axes.set_yticks(*([], []) if column else (places, names))
        axes.tick_params(labeltop=is_tall)
        axes.grid(axis="x")
    style.add_legend(figure, analysis.shown(analysis.parsers))
    return figure
