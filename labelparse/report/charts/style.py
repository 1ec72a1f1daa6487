"""What all charts share: their style, each parser's colour and marker, and names that fit."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from math import ceil, isnan
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.lines import Line2D

from labelparse.report.safe_text import one_line

WIDTH = 11.0
"""In inches, like every length in the charts."""
MOST_PANELS = 5
MOST_DOT_ROWS = 20
# Okabe and Ito's colours, which people with any kind of colour vision can tell apart.
_COLOURS = ["#d55e00", "#e69f00", "#56b4e9", "#cc79a7", "#009e73", "#0072b2", "#8c6d31", "#7b3294", "#808080"]
_MARKERS = "s^v<>oDPX*"
_FALLBACK_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "Microsoft YaHei", "Arial Unicode MS")
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#888888",
    "axes.titlesize": 9,
    "axes.titley": 1.0,
    "grid.color": "#e6e6e6",
    "svg.fonttype": "none",
    "svg.hashsalt": "labelparse",
    "pdf.fonttype": 42,
}


def chart_style() -> AbstractContextManager[None]:
    """Our own style, whatever the user's settings, which might hand names to TeX."""
    installed = {font.name for font in fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _FALLBACK_FONTS if name in installed), "sans-serif"]
    defaults = {name: value for name, value in matplotlib.rcParamsDefault.copy().items() if name != "backend"}
    return matplotlib.rc_context(defaults | _STYLE | {"font.family": fonts})


def split_evenly(things: list[Any], most: int) -> list[list[Any]]:
    """As few parts of at most `most` things as possible, all of about one size."""
    size = ceil(len(things) / ceil(len(things) / most)) if things else 1
    return [things[start : start + size] for start in range(0, len(things), size)]


def wrap_name(text: str, width: int, lines: int = 3) -> str:
    """A name on a few short lines, broken after an organisation. One that is longer still loses its middle."""
    text, half = one_line(text), width * max(lines - 1, 1) // 2 - (lines == 1)
    if len(text) > width * lines:
        text = f"{text[:half]}…{text[-half:]}"
    owner, slash, rest = text.rpartition("/")
    return f"{fill(owner + slash, width)}\n{fill(rest, width)}" if slash and len(text) > width else fill(text, width)


def left_margin(names: Iterable[str]) -> float:
    """The room that the names of rows take."""
    return 0.3 + 0.075 * max(len(line) for name in names for line in name.split("\n"))


def _parser_style(column: int) -> dict[str, Any]:
    """Column 0 is the reference."""
    if not column:
        return {"color": "#111111", "marker": "o", "markersize": 6, "markerfacecolor": "none", "zorder": 3}
    return {"color": _COLOURS[(column - 1) % 9], "marker": _MARKERS[(column - 1) % 10], "markersize": 3.5}


def add_legend(figure: Figure, parsers: Mapping[int, str]) -> None:
    handles = [Line2D([], [], linewidth=1, **_parser_style(column)) for column in parsers]
    # A legend leaves out labels that start with an underscore, and a user's function may.
    labels = [f" {wrap_name(name, 18, 2)}" for name in parsers.values()]
    spacing: dict[str, Any] = {"ncols": len(parsers), "columnspacing": 1, "handlelength": 1, "frameon": False}
    # Anchored, or it would move up into a title that is added above the figure.
    figure.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, 1), **spacing)


def add_row_lines(axes: Axes, rows: int) -> None:
    """A light line above each row of dots."""
    axes.hlines(np.arange(rows) - 0.5, *axes.get_xlim(), colors="#e6e6e6", linewidths=0.8, zorder=0)


def plot_estimates(
    axes: Axes, places: Sequence[int], ends: Mapping[int, Sequence[Sequence[float]]], room: float, joined: bool
) -> None:
    """Each parser's values with their intervals, side by side within `room` of each place.

    `ends` holds the values, lows and highs by the parser's column. They are `joined` as curves, or else rows of dots.
    """
    bars, colours = [], []
    for turn, (column, (value, low, high)) in enumerate(ends.items()):
        at, style = np.array(places) + (turn - (len(ends) - 1) / 2) * room / len(ends), _parser_style(column)
        axes.plot(*((at, value) if joined else (value, at)), linewidth=1 if joined else 0, clip_on=False, **style)
        for place, *bar in zip(at, low, high, strict=True):
            if not isnan(bar[0]):
                bars.append([(place, end) if joined else (end, place) for end in bar])
                colours.append(style["color"])
    axes.add_collection(LineCollection(bars, colors=colours, linewidths=0.8, alpha=0.55), autolim=False)


def shade(difference: Any) -> Any:
    """How deep a difference is coloured, from -1 to 1. The root keeps a small one visible beside a large one."""
    return np.sign(difference) * np.sqrt(np.minimum(np.abs(difference) / 0.5, 1))
