"""The validation error that chooses how many variables to keep."""

from __future__ import annotations

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator, ScalarFormatter

from ..families import FAMILIES
from ..results import Result, palette
from ..results.wording import passed_steps
from . import style

_MAX_ON_LINEAR_AXIS = 30


def error_curve(result: Result, variable: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Validation error against the number of variables, with the one-standard-error choice.

    Parameters
    ----------
    result : Result
        With the step `variables`, or `levels` if a variable is named.
    variable : str, optional
        A variable of `result.levels`, to draw the error against the number of its levels.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if (result.error_curve if variable is None else result.level_error_curves).empty:
        return style.nothing_to_draw(ax, "variables" if variable is None else "levels")
    if variable is None:
        curve, table, counted = result.error_curve, result.variables, "variables"
    else:
        curve = style.rows_of(result.level_error_curves, variable)[1]
        table = style.rows_of(result.levels, variable)[1]
        counted = f"levels of {style.shortened(variable)}"
    sizes, error, se = curve.sort_values("n_groups")[["n_groups", "error", "se"]].to_numpy(float).T
    n_selected = int(passed_steps(table, result.alpha)["selected"].sum())
    best = np.argmin(error)

    ax = style.axes_for(ax)
    entries: dict[str, Artist] = {
        "validation error": ax.plot(sizes, error, "o-", color=palette.BLUE, markersize=3.5)[0],
        "± 1 standard error": ax.fill_between(
            sizes, error - se, error + se, color=palette.SKY, alpha=0.35, linewidth=0
        ),
        "lowest + 1 s.e.": ax.axhline(error[best] + se[best], color=palette.GREY, linestyle=":"),
        f"selected: {n_selected}": ax.axvline(n_selected, color=palette.RED, linestyle="--"),
    }
    if sizes[-1] > _MAX_ON_LINEAR_AXIS:
        ax.set_xscale("symlog", linthresh=2, linscale=0.5)
        ticks = [0, *(np.outer(10 ** np.arange(6), [1, 2, 5]).ravel())]
        ax.set_xticks([tick for tick in ticks if tick <= sizes[-1]])
        ax.set_xlim(-0.3, 1.15 * sizes[-1])
        ax.xaxis.set_major_formatter(ScalarFormatter())
        ax.xaxis.set_minor_locator(NullLocator())
    else:
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    # From zero, or a curve that is flat within its noise would look like a trend.
    ax.set_ylim(0, 1.08 * np.nanmax([*error, *(error + se)]) or 1)
    loss = FAMILIES[result.family].loss_name + style.error_unit(result)
    style.label(ax, "Error as the set grows", x=f"Number of {counted}", y=loss)
    style.add_legend(ax, entries)
    return ax
