"""Heat maps of each parser's difference from the reference, and of the models' ranks under it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import accumulate
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from labelparse._util.formatting import signed
from labelparse.analysis.analysis import Analysis
from labelparse.report import names
from labelparse.report.charts.style import left_margin, shade, split_evenly, wrap_name
from labelparse.report.leaderboard import ranks_by_parser

MOST_ROWS = 30


def bias_figures(analysis: Analysis) -> Iterator[Figure]:
    """For each model and parser, the difference from the reference that is furthest from 0 in any condition."""
    parsers, field = analysis.parsers[1:], analysis.task.bias_column
    conditions = defaultdict(list)
    for group in analysis.task.graded:
        row = [analysis.scores[group].get(parser, {}).get(field, np.nan) for parser in parsers]
        conditions[names.short_name(analysis, group.key.model)].append(row)
    title = f"Largest {names.bias_name(analysis)} in {names.metric_name(analysis)}"
    title += f" against {names.reference_name(analysis)}"
    for models in split_evenly(list(conditions), MOST_ROWS):
        values = np.array([_furthest_from_zero(np.array(conditions[model])) for model in models])
        yield _heatmap(title, models, parsers, shade(values), [list(map(signed, row)) for row in values])


def _furthest_from_zero(values: Any) -> Any:
    """For each column. It is NaN only if the whole column is."""
    return values[np.nan_to_num(np.abs(values), nan=-1).argmax(axis=0), np.arange(values.shape[1])]


def rank_figures(analysis: Analysis) -> Iterator[Figure]:
    """As many conditions to a figure as a page holds, with a line between them."""
    title = f"Rank by {names.metric_name(analysis)} (best–worst by the tests): blue is a rise, and red a fall"
    parsers = analysis.shown(analysis.task.columns).values()
    parts = [part for models in ranks_by_parser(analysis) for part in split_evenly(list(models.items()), MOST_ROWS)]
    for some in split_evenly(parts, MOST_ROWS // max(map(len, parts), default=1)):
        rows = {key: ranks for part in some for key, ranks in part}
        rises = np.array([[rank.rise for rank in ranks] for ranks in rows.values()])
        texts = [[rank.text for rank in ranks] for ranks in rows.values()]
        figure = _heatmap(title, [names.group_name(analysis, key) for key in rows], parsers, shade(rises / 2), texts)
        for end in accumulate(map(len, some[:-1])):
            figure.axes[0].axhline(end, color="#555555", linewidth=0.8)
        yield figure


def _heatmap(title: str, rows: list[str], columns: Collection[str], shades: Any, texts: list[list[str]]) -> Figure:
    """Shades run from -1, red, to 1, blue."""
    rows = [wrap_name(row, 70, 2) for row in rows]
    left = left_margin(rows)
    width, height = max(left + 0.85 * len(columns) + 0.2, 7), 1.2 + (0.3 if "\n" in "".join(rows) else 0.24) * len(rows)
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((left / width, 0.25 / height, 1 - (left + 0.2) / width, 1 - 1.2 / height), frame_on=False)
    axes.pcolormesh(np.nan_to_num(shades), cmap="RdBu", vmin=-2, vmax=2, edgecolors="white")
    axes.set_xticks(np.arange(len(columns)) + 0.5, [wrap_name(name, 11, 2) for name in columns])
    axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
    axes.tick_params(length=0, labeltop=True, labelbottom=False)
    axes.invert_yaxis()
    for (row, column), text in np.ndenumerate(np.array(texts)):
        axes.text(column + 0.5, row + 0.5, str(text), ha="center", va="center")
    figure.suptitle(title, y=1 - 0.12 / height)
    return figure
