"""Effects along the axis, with their bands."""

from typing import Any

import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from ..core.errors import unknown
from ..results import Comparison, Result, palette
from ..results.answer.differences import contrast_words, size_of_region
from ..results.answer.phrases import percent
from ..results.axis import span
from ..results.effects import are_ratios
from ..results.record import Record
from ..results.units import target_unit, unit_of
from . import style
from .windows import bars, widened

_MAX_NAMED_REGIONS = 2


def differences(
    result: Result | Comparison,
    variable: str | None = None,
    outcome_class: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A curve's change with the outcome at every time, with its band and its regions.

    Parameters
    ----------
    result : Result or Comparison
        A result needs the step `intervals`.
    variable : str, optional
        A curve. By default the one with the smallest p-value.
    outcome_class : str, optional
        Which class or contrast, if there are several. By default the one with the smallest p-value.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if result.difference_estimates.empty:
        return style.nothing_to_draw(ax, "intervals")
    table = result.differences.assign(p_value=result.difference_estimates["p_value"])
    variable, rows = style.rows_of(table.sort_values("p_value", kind="stable"), variable)
    labels = list(rows["outcome_class"].unique())
    if (label := labels[0] if outcome_class is None else str(outcome_class)) not in labels:
        raise unknown("class for this plot", label, labels)
    ax = style.axes_for(ax)
    entries = _draw(ax, rows[rows["outcome_class"] == label], f"{percent(1 - result.alpha)} band")
    regions = result.regions
    own = regions[(regions["variable"] == variable) & (regions["outcome_class"] == label)]
    entries |= _shade_regions(ax, result, own)
    contrast = style.shortened(contrast_words(result, label), 120)
    title = f"How much higher {style.shortened(variable, 30)} is {contrast}{style.beyond(result)}"
    return _finish(
        ax, result, title, style.with_unit("Difference", unit_of(result, variable)), entries
    )


def coefficients(result: Result, variable: str | None = None, *, ax: Axes | None = None) -> Axes:
    """The outcome's change with a driver's curve at each time, at equal other times and findings.

    Parameters
    ----------
    result : Result
        With the step `intervals`.
    variable : str, optional
        A curve that drives. By default the first.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if result.coefficients.empty:
        return style.nothing_to_draw(ax, "intervals")
    (variable, rows), ax = style.rows_of(result.coefficients, variable), style.axes_for(ax)
    entries = _draw(ax, rows, "95% credible band")
    change = "Log ratio" if are_ratios(result) else target_unit(result) or "Change"
    unit, step = unit_of(result, variable) or "unit", result.time_unit or "unit of the axis"
    label = f"{change} per {unit} and per {step}"
    sizes = style.size_label(result, rows["outcome_class"].iloc[0])
    title = f"{sizes}, by {style.shortened(variable, 30)} at each time"
    return _finish(ax, result, title, label, entries)


def _draw(ax: Axes, rows: pd.DataFrame, band: str) -> dict[str, Artist]:
    time, effect, low, high = (
        rows.sort_values("time")[["time", "effect", "low", "high"]].to_numpy(float).T
    )
    ax.axhline(0, color=palette.GREY, linewidth=0.8)
    ax.margins(x=0)
    return {
        "estimate": ax.plot(time, effect, color=palette.BLUE, linewidth=1.6)[0],
        band: ax.fill_between(time, low, high, color=palette.SKY, alpha=0.35, linewidth=0),
    }


def _shade_regions(ax: Axes, result: Record, regions: pd.DataFrame) -> dict[str, Artist]:
    """Shade the regions, and return their legend entries.

    The legend gives the sizes of the widest, unless these are slopes against a number.
    """
    if regions.empty:
        return {}
    look: dict[str, Any] = {"color": palette.GREEN, "alpha": 0.15}
    shades = bars(widened(regions, 0), 0, 1, transform=ax.get_xaxis_transform(), zorder=0, **look)
    ax.add_collection(shades, autolim=False)
    widths = (regions["end"] - regions["start"]).astype(float)
    widest = regions.loc[widths.nlargest(_MAX_NAMED_REGIONS).index]
    names = [
        f"{size_of_region(result, row)} on average, {span(result, row['start'], row['end'])}"
        for row in widest.to_dict("records")
        if row["outcome_class"]
    ]
    if len(names) < len(regions):
        names.append("other regions" if names else "region that differs")
    return dict.fromkeys(names, Patch(**look))


def _finish(ax: Axes, result: Record, title: str, y: str, entries: dict[str, Artist]) -> Axes:
    style.label_along(ax, result, title, y=y)
    style.add_legend(ax, entries)
    return ax
