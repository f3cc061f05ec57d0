"""The aligned samples of each parameter, before anything is fitted."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ..core.errors import InputError, option
from ..inputs.curves import Curve, Curves
from ..results.palette import BLUE, GREY, RED
from .style import PLAIN, SMALL_FONT, axes_for, set_title, shortened, with_unit

_MOST_PANELS = 200
_MOST_LINES = 300  # of the ordinary samples: more only darken the picture
_MOST_MARKED = 50
_MOST_NAMED = 3
_PANEL = (3.8, 2.4)  # inches


def overlay(curves: Curves, odd: pd.DataFrame, show_ids: bool = False) -> Figure:
    """A panel for each parameter that varies: its samples, their median, and the `odd` ones."""
    names = [name for name, curve in curves.variables.items() if _varies(curve)]
    if not 0 < len(names) <= _MOST_PANELS:
        raise InputError(
            f"A figure takes 1 to {_MOST_PANELS} parameters that vary, not {len(names):,}. Choose "
            f"them with {option('only')}."
        )
    n_columns = min(math.ceil(math.sqrt(len(names))), 5)
    n_rows = math.ceil(len(names) / n_columns)
    size = max(_PANEL[0] * n_columns, 7), _PANEL[1] * n_rows + 0.8
    figure = Figure(figsize=size, layout="constrained")
    for k, name in enumerate(names, 1):
        ax = axes_for(figure.add_subplot(n_rows, n_columns, k))
        _panel(ax, curves, name, odd[odd["parameter"] == name], show_ids)
    zero = f"; 0 is {shortened(curves.time_zero)}" if curves.time_zero else ""
    axis = with_unit(curves.time_name, curves.time_unit) + zero
    figure.supxlabel(axis, fontsize=9, **PLAIN)
    shown = f" ({_MOST_LINES} drawn)" if len(curves) > _MOST_LINES else ""
    title = f"{len(curves):,} samples{shown} in grey, their median in blue, odd ones dashed in red"
    figure.suptitle(title, fontsize=10)
    return figure


def _varies(curve: Curve) -> bool:
    known = curve.values[~np.isnan(curve.values)]
    return bool(len(known) and known.min() < known.max())


def _panel(ax: Axes, curves: Curves, name: str, odd: pd.DataFrame, show_ids: bool) -> None:
    curve = curves.variables[name]
    rows = np.unique(np.linspace(0, len(curves) - 1, _MOST_LINES).astype(int))
    lines = [np.column_stack([curve.times, values]) for values in curve.values[rows]]
    alpha = float(np.clip(3 / math.sqrt(len(rows)), 0.15, 0.9))
    ax.add_collection(LineCollection(lines, colors=GREY, linewidths=0.5, alpha=alpha))
    ax.plot(curve.times, pd.DataFrame(curve.values).median(), color=BLUE, linewidth=1.6)
    marked = odd.head(_MOST_MARKED)
    for k, (flight, time, value) in enumerate(marked[["id", "time", "value"]].to_numpy()):
        values = curve.values[curves.ids == flight][0]
        ax.plot(curve.times, values, color=RED, linewidth=0.9, linestyle="--")
        ax.plot(time, value, "o", color=RED, markersize=3.5)
        if show_ids and k < _MOST_NAMED:
            place = {"xytext": (4, -8 * k), "textcoords": "offset points", "va": "top"}
            text = ax.annotate(shortened(flight, 24), (time, value), **place, **PLAIN)  # type: ignore[arg-type]
            text.set(color=RED, fontsize=SMALL_FONT - 1.5, in_layout=False)
    count = f": {len(odd):,} odd" if len(odd) else ""
    set_title(ax, with_unit(shortened(name, 28), curve.unit) + count)
    ax.xaxis.set_inverted(curves.axis_falls)
