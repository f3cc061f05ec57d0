"""Bar charts of variables and levels."""

from __future__ import annotations

from typing import Literal

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from ..core.errors import unknown
from ..results import ALL_VARIABLES, Result, palette
from ..results.roles import forced
from ..results.wording import passed_steps
from . import style

Measure = Literal["importance", "rescaled"]

_MEASURE_LABELS = {
    "importance": "Rise in error when shuffled",
    "rescaled": "Rise in error when shuffled, per coefficient",
}
_VERDICT_COLOURS = {
    "selected and significant": palette.BLUE,
    "selected": palette.GREEN,
    "significant": palette.SKY,
    "significant and kept": palette.RED,
    "kept": palette.ORANGE,
    "": palette.PALE,
}


def importance(
    result: Result,
    *,
    measure: Measure = "importance",
    top: int | None = style.MAX_ROWS,
    ax: Axes | None = None,
) -> Axes:
    """The importance of the variables, in the order of their rank.

    Parameters
    ----------
    result : Result
        Of any steps.
    measure : {"importance", "rescaled"}, default="importance"
        That of the whole variable, or that per coefficient.
    top : int or None, default=25
        How many variables to draw. None draws all.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if result.variables.empty:
        return style.nothing_to_draw(ax, "variables")
    shown = style.first_rows(result.variables, top)
    title = "Importance" + style.share_shown(len(shown), len(result.variables))
    return _measure_bars(ax, result, shown, "variable", measure, title)


def level_importance(
    result: Result,
    variable: str | None = None,
    *,
    measure: Measure = "rescaled",
    ax: Axes | None = None,
) -> Axes:
    """The importance of each band of periods of one variable.

    Parameters
    ----------
    result : Result
        With the step `levels`.
    variable : str, optional
        A variable of `result.levels`, or "(all)" for all together. By default the first.
    measure : {"importance", "rescaled"}, default="rescaled"
        That of the whole band, or that per coefficient.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if result.levels.empty:
        return style.nothing_to_draw(ax, "levels")
    variable, levels = style.rows_of(result.levels, variable)
    name = "all variables together" if variable == ALL_VARIABLES else style.shortened(variable)
    finest_first = levels.sort_values(["period_max", "period_min"])
    return _measure_bars(ax, result, finest_first, "band", measure, f"Scales of {name}")


def selection_frequency(
    result: Result, *, top: int | None = style.MAX_ROWS, ax: Axes | None = None
) -> Axes:
    """How often the validation splits selected each variable, the most frequent first.

    Parameters
    ----------
    result : Result
        With the step `variables`.
    top : int or None, default=25
        How many variables to draw. None draws all.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if result.variables.empty or "frequency" not in result.variables:
        return style.nothing_to_draw(ax, "variables")
    ordered = result.variables.sort_values("frequency", ascending=False, kind="stable")
    shown = style.first_rows(ordered, top)
    label = "Share of validation splits that selected the variable"
    title = "Selection frequency" + style.share_shown(len(shown), len(ordered))
    ax = _bars(ax, result, shown, "variable", "frequency", title, label)
    ax.set_xlim(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    return ax


def _measure_bars(
    ax: Axes | None, result: Result, table: pd.DataFrame, names: str, measure: Measure, title: str
) -> Axes:
    if measure not in _MEASURE_LABELS:
        raise unknown("measure", measure, _MEASURE_LABELS)
    label = _MEASURE_LABELS[measure] + style.error_unit(result)
    return _bars(ax, result, table, names, measure, title, label)


def _bars(
    ax: Axes | None,
    result: Result,
    table: pd.DataFrame,
    names: str,
    values: str,
    title: str,
    label: str,
) -> Axes:
    """A bar for each row, in the colour of its verdict."""
    passed = passed_steps(table, result.alpha)
    if names == "variable":
        kept = passed["selected"] & table[names].isin(forced(result))
        passed = passed.assign(selected=passed["selected"] & ~kept, kept=kept)
    words = [" and ".join(passed.columns[flags]) for flags in passed.to_numpy()]
    colours = [_VERDICT_COLOURS[each] for each in words]

    ax = style.axes_for(ax, len(table))
    ax.barh(range(len(table)), table[values].astype(float).fillna(0), height=0.7, color=colours)
    ax.axvline(0, color=palette.GREY, linewidth=0.8)
    ax.spines["left"].set_visible(False)
    style.label_rows(ax, table[names])
    style.label(ax, title, x=label)
    if entries := {each: Patch(color=_VERDICT_COLOURS[each]) for each in words if each}:
        style.add_legend(ax, entries)
    return ax
