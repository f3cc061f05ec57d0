"""Line plots of one variable along its axis."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..results import Result, palette
from ..results.answer.outcome import class_name
from . import style
from .windows import bars, half_step, widened

_COLOURS = (
    palette.BLUE,
    palette.GREY,
    palette.RED,
    palette.GREEN,
    palette.PINK,
    palette.ORANGE,
    palette.SKY,
)
_DASHES = ("--", ":", "-", "-.")
_MAX_BANDS = 4
_QUARTILES = ("lower", "median", "upper")
_VISIBLE_GAP = 0.12


def outcome_curves(
    result: Result,
    variable: str | None = None,
    *,
    centred: bool | None = None,
    with_importance: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """One variable's median and quartiles by outcome, which show the direction of its effect.

    Intervals are shaded, regions are bars along the lower edge, and the importance of each window
    is drawn beneath, in the lower part of the space of `ax`.

    Parameters
    ----------
    result : Result
        With the step `intervals`.
    variable : str, optional
        By default the first that the result has these details for.
    centred : bool, optional
        Whether to subtract the course that all outcomes share. By default it is subtracted when
        it would hide their differences, as a descent does for altitude.
    with_importance : bool, default=True
        Whether to draw the importance of the windows beneath.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if result.profiles.empty:
        return style.nothing_to_draw(ax, "intervals")
    variable, profiles = style.rows_of(result.profiles, variable)
    values = style.value_label(result, variable)
    if _shared_course_dominates(profiles) if centred is None else centred:
        shared = profiles.groupby("time")["median"].transform("mean")
        profiles = profiles.assign(**{name: profiles[name] - shared for name in _QUARTILES})
        values += "\nminus shared course"
    by_outcome = profiles.groupby("outcome", sort=False, observed=True)
    # Two classes take the two ends of the scale from blue to red.
    looks = zip(cycle(_COLOURS), cycle(_DASHES))
    if by_outcome.ngroups == 2:
        looks = zip(_COLOURS[::2], _DASHES[::2], strict=False)

    ax = style.axes_for(ax)
    entries: dict[str, Artist] = {}
    colours = {}
    for (outcome, profile), (colour, dashes) in zip(by_outcome, looks, strict=False):
        entries[class_name(result, str(outcome))] = _line(ax, profile, "median", colour, dashes)
        colours[str(outcome)] = colour
        if by_outcome.ngroups <= _MAX_BANDS:
            _quartiles(ax, profile, colour)
    entries |= _shade_intervals(ax, result, variable)
    entries |= _mark_regions(ax, result, variable, colours)
    title = f"{style.shortened(variable)} by outcome{style.beyond(result)}"
    style.label_along(ax, result, title, y=values)
    style.add_legend(ax, entries, "" if result.class_counts else style.target_label(result))
    windows = _windows(result, variable)
    if with_importance and len(windows):
        _importance_beneath(ax, result, variable, windows)
    return ax


def time_curve(result: Result, variable: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The curve of Gregorutti, Michel and Saint-Pierre, with quartiles over repeats.

    It is the rescaled importance of all coefficients whose support meets each time.

    Parameters
    ----------
    result : Result
        With the step `intervals`.
    variable : str, optional
        By default the first that the result has these details for.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if result.time_curve.empty:
        return style.nothing_to_draw(ax, "intervals")
    variable, curve = style.rows_of(result.time_curve, variable)
    ax = style.axes_for(ax)
    ax.axhline(0, color=palette.PALE, linewidth=0.8)
    entries = {
        "mean": _line(ax, curve, "importance", palette.BLUE),
        "quartiles": _quartiles(ax, curve, palette.BLUE),
        **_shade_intervals(ax, result, variable),
    }
    title = f"Importance along {style.shortened(variable)}"
    style.label_along(ax, result, title, f"Importance per coefficient{style.error_unit(result)}")
    style.add_legend(ax, entries)
    return ax


def denoised(result: Result, variable: str | None = None, *, ax: Axes | None = None) -> Axes:
    """A typical curve of one variable, before and after wavelet thresholding.

    It is mixed from all samples, so that it shows none of them.

    Parameters
    ----------
    result : Result
        With wavelet features.
    variable : str, optional
        By default the first that the result has these details for.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if result.denoised.empty:
        return style.nothing_to_draw(ax, "levels")
    variable, curve = style.rows_of(result.denoised, variable)
    ax = style.axes_for(ax)
    entries = {
        "typical": _line(ax, curve, "raw", palette.PALE, width=3.0),
        "thresholded": _line(ax, curve, "thresholded", palette.BLUE, width=1.1),
    }
    title = f"A typical curve of {style.shortened(variable)}"
    style.label_along(ax, result, title, y=style.value_label(result, variable))
    style.add_legend(ax, entries)
    return ax


def _shared_course_dominates(profiles: pd.DataFrame) -> bool:
    medians = profiles.groupby("time")["median"]
    # Not the widest gap: one that lasts a single sample on a steep edge cannot be seen.
    gap = (medians.max() - medians.min()).quantile(0.95)
    return bool(gap < _VISIBLE_GAP * (medians.mean().max() - medians.mean().min()))


def _importance_beneath(ax: Axes, result: Result, variable: str, windows: pd.DataFrame) -> None:
    beneath = style.axes_for(_split_off_lower_part(ax))
    left, right = np.transpose(widened(windows, half_step(windows)))
    heights = windows["importance"].to_numpy(float)
    outline = np.column_stack([left, right]).ravel()
    beneath.fill_between(outline, heights.repeat(2), color=palette.GREY, linewidth=0, zorder=2)
    beneath.margins(x=0)
    _shade_intervals(beneath, result, variable)
    beneath.locator_params(axis="y", nbins=2)
    beneath.yaxis.set_major_formatter("{x:g}")
    style.label_along(beneath, result, y=f"Importance\n{style.error_unit(result).strip()}")
    ax.set_xlabel("")
    ax.tick_params(labelbottom=False)


def _split_off_lower_part(ax: Axes) -> Axes:
    cell = ax.get_subplotspec()
    if cell is None:
        # Axes placed by hand have no grid cell to divide.
        left, bottom, width, height = ax.get_position().bounds
        ax.set_position((left, bottom + 0.3 * height, width, 0.7 * height))
        return ax.figure.add_axes((left, bottom, width, 0.25 * height), sharex=ax)
    parts = cell.subgridspec(2, 1, height_ratios=[3, 1], hspace=0.08)
    ax.set_subplotspec(parts[0])
    return ax.figure.add_subplot(parts[1], sharex=ax)


def _windows(result: Result, variable: str) -> pd.DataFrame:
    windows = result.time_importance
    return windows[windows["variable"] == variable].sort_values("start")


def _shade_intervals(ax: Axes, result: Result, variable: str) -> dict[str, Artist]:
    """Shade the variable's intervals, and return their legend entry if there are any."""
    intervals = result.intervals[result.intervals["variable"] == variable]
    spans = [
        ax.axvspan(left, right, facecolor=palette.HIGHLIGHT, edgecolor=palette.ORANGE, zorder=0)
        for left, right in widened(intervals, half_step(_windows(result, variable)))
    ]
    return {"detected interval": spans[0]} if spans else {}


def _mark_regions(
    ax: Axes, result: Result, variable: str, colours: Mapping[str, str]
) -> dict[str, Artist]:
    """Bars beneath the curves. Of more than two classes, each has a row in its own colour."""
    regions, step = result.regions, half_step(_windows(result, variable))
    by_class = regions[regions["variable"] == variable].groupby("outcome_class", sort=False)
    if not by_class.ngroups:
        return {}
    low, high = ax.get_ylim()
    height = (high - low) * min(0.04, 0.2 / by_class.ngroups)
    for row, (label, own) in enumerate(by_class):
        colour = colours.get(str(label), palette.GREEN) if len(colours) > 2 else palette.GREEN
        bottom = low - (row + 1) * height
        drawn = bars(widened(own, step), bottom, 0.8 * height, color=colour, linewidth=0.4)
        ax.add_collection(drawn)
    ax.set_ylim(low - (by_class.ngroups + 0.3) * height, high)
    per_class = len(result.class_counts) > 2
    name = "where a class differs" if per_class else "region that differs"
    return {name: Line2D([], [], color=palette.INK if per_class else palette.GREEN, linewidth=4)}


def _line(
    ax: Axes, table: pd.DataFrame, column: str, colour: str, dashes: str = "-", width: float = 1.6
) -> Artist:
    ax.margins(x=0)
    return ax.plot(table["time"], table[column], color=colour, linestyle=dashes, linewidth=width)[0]


def _quartiles(ax: Axes, table: pd.DataFrame, colour: str) -> Artist:
    time, lower, upper = table[["time", "lower", "upper"]].to_numpy(float).T
    return ax.fill_between(time, lower, upper, color=colour, alpha=0.15, linewidth=0)
