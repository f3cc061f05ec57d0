"""Bar charts of variables and levels."""

from __future__ import annotations

from typing import Literal

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from ..core.errors import unknown
from ..results import ALL_VARIABLES, Result
from ..results.roles import forced
from ..results.wording import verdicts
from . import style

Measure = Literal["importance", "rescaled"]

_MEASURE_LABELS = {
    "importance": "Rise in error when shuffled",
    "rescaled": "Rise in error when shuffled, per coefficient",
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
    ax = _bars(ax, result, shown, "variable", "frequency")
    ax.set_xlim(0, 1.45)
    ax.set_xticks([0, 0.25, 0.5, 0.75, 1])
    ax.spines["bottom"].set_bounds(0, 1)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    title = "Selection frequency" + style.share_shown(len(shown), len(ordered))
    style.label(ax, title, x="Share of validation splits that selected the variable")
    return ax


def _measure_bars(
    ax: Axes | None, result: Result, table: pd.DataFrame, names: str, measure: Measure, title: str
) -> Axes:
    if measure not in _MEASURE_LABELS:
        raise unknown("measure", measure, _MEASURE_LABELS)
    ax = _bars(ax, result, table, names, measure)
    lowest, highest = ax.get_xlim()
    ax.set_xlim(lowest, highest + 0.35 * (highest - lowest))
    style.label(ax, title, x=_MEASURE_LABELS[measure] + style.error_unit(result))
    return ax


def _bars(ax: Axes | None, result: Result, table: pd.DataFrame, names: str, values: str) -> Axes:
    """Bars with their verdict written beside them, which shows even where a bar is tiny."""
    ax = style.axes_for(ax, len(table))
    passed = verdicts(table, result.alpha)
    if names == "variable":
        kept = passed["selected"] & table[names].isin(forced(result))
        passed = passed.assign(selected=passed["selected"] & ~kept, kept=kept)
    lengths = table[values].astype(float).fillna(0)
    colours = [
        style.BLUE if selected else style.SKY if significant else style.PALE
        for selected, significant, *_ in passed.to_numpy()
    ]
    ax.barh(range(len(table)), lengths, height=0.7, color=colours)
    ax.axvline(0, color=style.GREY, linewidth=0.8)
    for row, (length, flags) in enumerate(zip(lengths, passed.to_numpy(), strict=True)):
        if flags.any():
            ax.annotate(
                ", ".join(passed.columns[flags]),
                (max(length, 0), row),
                xytext=(4, 0),
                textcoords="offset points",
                va="center",
                fontsize=style.SMALL_FONT,
            )
    ax.spines["left"].set_visible(False)
    style.label_rows(ax, table[names])
    return ax
