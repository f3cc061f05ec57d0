"""The shadowVIMP figure: each group's importance beside that of its shuffled copy."""

from __future__ import annotations

from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from numpy.typing import NDArray

from ..core.errors import InputError
from ..results import Result, palette
from . import style

_P_COLUMNS = ["p_fwer", "p_fdr", "p_value"]
_LOOKS: dict[str, dict[str, Any]] = {
    "family-wise (Holm)": {"facecolor": palette.BLUE},
    "false discovery rate": {"facecolor": palette.SKY, "hatch": "////"},
    "unadjusted only": {"facecolor": palette.ORANGE, "hatch": "...."},
    "none": {"facecolor": palette.PAPER},
}
_SHADOW_LOOK: dict[str, Any] = {"facecolor": palette.PALE, "edgecolor": palette.GREY}


class FittedShadowTest(Protocol):
    """What the figure reads from a fitted `ShadowVIMP`."""

    alpha: float
    table_: pd.DataFrame
    history_: pd.DataFrame


def shadows(
    result: Result | FittedShadowTest, *, top: int | None = style.MAX_ROWS, ax: Axes | None = None
) -> Axes:
    """Box plots of z over the iterations, coloured by the strictest level passed.

    Beneath each box is its shadow's. Boxes span the quartiles, and whiskers 5% to 95%, of the
    last stage that the group reached.

    Parameters
    ----------
    result : Result or ShadowVIMP
        A result with the step `test`, or a fitted `ShadowVIMP`.
    top : int or None, default=25
        How many groups to draw, the most significant first. None draws all.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if isinstance(result, Result):
        table, history = result.variables.set_index("variable"), result.history
    elif hasattr(result, "history_"):
        table, history = result.table_, result.history_
    else:
        raise InputError("Give a Result, or a ShadowVIMP on which `fit` has been called.")
    if history.empty:
        return style.nothing_to_draw(ax, "test")
    stages = history.groupby("group", observed=True)["stage"].transform("max")
    last_stage = history[history["stage"] == stages].groupby("group", observed=True)
    ranking = last_stage[["original"]].median()
    passes = (table.loc[ranking.index, _P_COLUMNS] <= result.alpha).assign(none=True)
    ranking["strictest"] = passes.to_numpy().argmax(axis=1)
    ranking = ranking.sort_values(["strictest", "original"], ascending=[True, False])
    shown = style.first_rows(ranking, top)

    ax = style.axes_for(ax, len(shown))
    ax.axvline(0, color=palette.PALE, linewidth=0.8, zorder=0)
    quantiles = last_stage[["original", "shadow"]].quantile(np.array([0.05, 0.25, 0.5, 0.75, 0.95]))
    original, shadow = (quantiles[z].unstack().loc[shown.index].to_numpy() for z in quantiles)
    rows = np.arange(len(shown))
    entries: dict[str, Artist] = {}
    for level, (name, look) in enumerate(_LOOKS.items()):
        here = shown["strictest"].to_numpy() == level
        _boxes(ax, rows[here] - 0.14, original[here], 0.5, edgecolor=palette.INK, **look)
        entries[name] = Patch(edgecolor=palette.INK, **look)
    _boxes(ax, rows + 0.29, shadow, 0.22, **_SHADOW_LOOK)
    entries["its shadow"] = Patch(**_SHADOW_LOOK)
    ax.use_sticky_edges = False
    style.label_rows(ax, shown.index)
    title = "Against shadows" + style.share_shown(len(shown), len(ranking))
    style.label(ax, title, x="Importance z over the iterations")
    style.add_legend(ax, entries, f"Strictest level passed at {result.alpha:g}")
    return ax


def _boxes(
    ax: Axes, rows: NDArray[Any], quantiles: NDArray[Any], height: float, **look: Any
) -> None:
    low, first, median, third, high = quantiles.T
    line = {"color": look["edgecolor"], "linewidth": 0.7}
    ax.hlines(rows, low, high, zorder=1, **line)
    ax.barh(rows, third - first, height, left=first, linewidth=0.6, zorder=2, **look)
    ax.vlines(median, rows - height / 2, rows + height / 2, zorder=3, **line)
