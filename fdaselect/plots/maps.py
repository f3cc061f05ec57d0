"""Importance as a picture: the axis of the curves against variables or levels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.patheffects import withStroke

from ..results import Result
from ..results.wording import periods
from . import style
from .windows import half_step, widened


def time_map(result: Result, *, top: int | None = style.MAX_ROWS, ax: Axes | None = None) -> Axes:
    """The importance of each variable's windows, with the detected intervals outlined.

    Variables with an interval come first, then those with the most important window. An
    interval that only stands in for another variable's is dashed.
    """
    if result.time_importance.empty:
        return style.nothing_to_draw(ax, "intervals")
    windows = dict(iter(result.time_importance.groupby("variable", sort=False)))
    intervals = result.intervals
    peaks = result.time_importance.groupby("variable")[["importance"]].max()
    peaks["detected"] = intervals.groupby("variable")["importance"].max()
    names = style.first_rows(
        peaks.sort_values(["detected", "importance"], ascending=False), top
    ).index

    ax = style.axes_for(ax, len(names))
    # With nothing detected the shading is probably noise, which full colour would overstate.
    _paint(ax, [windows[name] for name in names], strength=1.0 if len(intervals) else 0.3)
    outlines, dashes = [], []
    for row, name in enumerate(names):
        own = intervals[intervals["variable"] == name]
        outlines += [
            _rectangle(*edges, row, height=0.8) for edges in widened(own, half_step(windows[name]))
        ]
        dashes += ["--" if other else "-" for other in own["stands_in_for"].fillna("")]
    drawn = PolyCollection(outlines, facecolors="none", edgecolors=style.RED, linewidths=1.6)
    drawn.set(linestyle=dashes or "-")
    # The white rim keeps an outline visible on dark cells, in grey print too.
    drawn.set(path_effects=[withStroke(linewidth=3.2, foreground="white")], clip_on=False, zorder=3)
    ax.add_collection(drawn, autolim=False)
    style.label_rows(ax, names)
    title = "Detected intervals, outlined" if len(intervals) else "No interval detected"
    style.label(ax, title + style.share_shown(len(names), len(peaks)), x=style.axis_label(result))
    return ax


def level_time(result: Result, variable: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The importance of one variable by band of periods and stretch of the axis."""
    if result.level_time.empty:
        return style.nothing_to_draw(ax, "levels")
    variable, cells = style.rows_of(result.level_time, variable)
    levels = [level for _, level in cells.groupby(["period_max", "period_min"])]
    ax = style.axes_for(ax, len(levels))
    _paint(ax, levels)
    bands = (
        periods(result.time_unit, *level[["period_min", "period_max"]].iloc[0]) for level in levels
    )
    style.label_rows(ax, bands)
    title = f"Scale and position in {style.shortened(variable)}"
    style.label(ax, title, x=style.axis_label(result), y="Period")
    return ax


def _paint(ax: Axes, rows: Sequence[pd.DataFrame], strength: float = 1.0) -> None:
    """One row of cells per table of windows. An importance below zero is noise, drawn as zero."""
    cells = [
        _rectangle(left, right, row, height=0.92)
        for row, windows in enumerate(rows)
        for left, right in widened(windows, half_step(windows))
    ]
    values = np.concatenate([windows["importance"].to_numpy(float) for windows in rows])
    scale = Normalize(0, float(np.abs(np.nan_to_num(values)).max()) / strength or 1.0)
    picture = PolyCollection(cells, array=values, cmap="Blues", norm=scale, antialiased=False)
    ax.add_collection(picture)
    ax.margins(x=0)
    ax.autoscale_view()
    bar = ax.figure.colorbar(picture, ax=ax, fraction=0.04, pad=0.02)
    bar.set_label("Importance", fontsize=9)
    bar.ax.tick_params(labelsize=style.SMALL_FONT)


def _rectangle(left: float, right: float, row: int, height: float) -> list[tuple[float, float]]:
    low, high = row - height / 2, row + height / 2
    return [(left, low), (right, low), (right, high), (left, high)]
