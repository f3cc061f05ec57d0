"""Importance as a picture: the axis of the curves against variables or levels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..results import Result, palette
from ..results.wording import number, periods
from . import style
from .windows import bars, half_step, widened

_STRONGEST = 0.8  # the opacity of the most important cell: an outline still shows on it


def time_map(result: Result, *, top: int | None = style.MAX_ROWS, ax: Axes | None = None) -> Axes:
    """The importance of each variable's windows, with intervals outlined and regions underlined.

    Variables with an interval come first, then those with the most important window. An
    interval that only stands in for another variable's is dashed.

    Parameters
    ----------
    result : Result
        With the step `intervals`.
    top : int or None, default=25
        How many variables to draw. None draws all.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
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
    strength = _STRONGEST if len(intervals) else _STRONGEST / 3
    entries = _paint(ax, result, [windows[name] for name in names], strength)
    outlines, dashes, regions = [], [], result.regions
    for row, name in enumerate(names):
        if related := widened(regions[regions["variable"] == name], half_step(windows[name])):
            underlines = bars(related, row + 0.35, 0.14, color=palette.GREEN, linewidth=0)
            ax.add_collection(underlines, autolim=False)
        own = intervals[intervals["variable"] == name]
        outlines += [
            _rectangle(*edges, row, height=0.8) for edges in widened(own, half_step(windows[name]))
        ]
        dashes += ["--" if other else "-" for other in own["stands_in_for"].fillna("")]
    drawn = PolyCollection(outlines, facecolors="none", edgecolors=palette.RED, linewidths=1.6)
    drawn.set(linestyle=dashes or "-", clip_on=False, zorder=3)
    ax.add_collection(drawn, autolim=False)
    style.label_rows(ax, names)
    if outlines:
        entries["detected interval"] = Patch(fill=False, edgecolor=palette.RED, linewidth=1.6)
    if regions["variable"].isin(names).any():
        entries["region that differs"] = Line2D([], [], color=palette.GREEN, linewidth=3)
    title = "Where the curves matter" if len(intervals) else "No interval detected"
    title += style.beyond(result) + style.share_shown(len(names), len(peaks))
    style.label_along(ax, result, title)
    style.add_legend(ax, entries)
    return ax


def level_time(result: Result, variable: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The importance of one variable by band of periods and stretch of the axis.

    Parameters
    ----------
    result : Result
        With the step `levels`.
    variable : str, optional
        By default the first that the result has these details for.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if result.level_time.empty:
        return style.nothing_to_draw(ax, "levels")
    variable, cells = style.rows_of(result.level_time, variable)
    levels = [level for _, level in cells.groupby(["period_max", "period_min"])]
    ax = style.axes_for(ax, len(levels))
    entries = _paint(ax, result, levels, _STRONGEST)
    bands = (
        periods(result.time_unit, *level[["period_min", "period_max"]].iloc[0]) for level in levels
    )
    style.label_rows(ax, bands)
    title = f"Scale and position in {style.shortened(variable)}"
    style.label_along(ax, result, title, y="Period")
    style.add_legend(ax, entries)
    return ax


def _paint(
    ax: Axes, result: Result, rows: Sequence[pd.DataFrame], strength: float
) -> dict[str, Artist]:
    """One row of cells per table of windows, and the legend's entry for the darkest.

    An importance below zero is noise, and is drawn as zero.
    """
    cells = [
        _rectangle(left, right, row, height=0.92)
        for row, windows in enumerate(rows)
        for left, right in widened(windows, half_step(windows))
    ]
    values = np.concatenate([windows["importance"].to_numpy(float) for windows in rows])
    highest = float(np.abs(np.nan_to_num(values)).max())
    scale = Normalize(0, highest / strength or 1.0)
    ax.add_collection(PolyCollection(cells, array=values, cmap=style.SHADES, norm=scale, lw=0))
    ax.margins(x=0)
    ax.autoscale_view()
    name = f"importance, up to {number(highest)}{style.error_unit(result)}"
    return {name: Patch(facecolor=style.SHADES(strength))}


def _rectangle(left: float, right: float, row: float, height: float) -> list[tuple[float, float]]:
    low, high = row - height / 2, row + height / 2
    return [(left, low), (right, low), (right, high), (left, high)]
