"""How well the model predicts, and why it predicts what it does for one sample."""

from __future__ import annotations

import textwrap
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from ..core.aliases import Doubles
from ..core.errors import InputError
from ..families import FAMILIES
from ..inputs.curves import CurvesLike
from ..results import Result, palette
from ..results.answer.outcome import class_name
from ..results.answer.phrases import capitalised, score_name, score_share
from ..results.units import target_unit
from ..results.wording import number
from . import style

_FAINTEST = 0.1  # of the largest share: a paler shade cannot be seen
_MAX_COUNTED_CLASSES = 12  # beyond, the counts no longer fit their cells


def held_out(result: Result, *, ax: Axes | None = None) -> Axes:
    """Held-out predictions against the observed outcome; for classes, the confusion table.

    Parameters
    ----------
    result : Result
        With the step `variables`.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if result.held_out.empty:
        return style.nothing_to_draw(ax, "variables")
    ax, unit = style.axes_for(ax), target_unit(result) if result.confusion.empty else ""
    entries: dict[str, Artist] = {}
    if result.confusion.empty:
        observed, predicted = result.held_out[["observed", "predicted"]].to_numpy(float).T
        later = np.asarray(result.held_out.get("censored", np.zeros(len(observed))), bool)
        look: dict[str, Any] = {"s": 9, "alpha": 0.6, "linewidths": 0}
        seen = ax.scatter(predicted[~later], observed[~later], color=palette.BLUE, **look)
        if later.any():
            bound = ax.scatter(predicted[later], observed[later], c=palette.RED, marker="^", **look)
            entries = {"event": seen, "no event yet": bound}
        ends = [min(observed.min(), predicted.min()), max(observed.max(), predicted.max())]
        ax.plot(ends, ends, color=palette.GREY, linestyle=":")
    else:
        _draw_confusion(ax, result)
    x, y = (style.with_unit(word, unit) for word in ("Predicted", "Observed"))
    title = f"Predictions of {style.shortened(result.target)}"
    if result.cv_score is not None:
        score, chance = score_share(result.cv_score), score_share(result.chance_score)
        title += f"\n{capitalised(score_name(result))} {score}, guessing {chance}"
    style.label(ax, title, x=x, y=y)
    if entries:
        style.add_legend(ax, entries)
    return ax


def _draw_confusion(ax: Axes, result: Result) -> None:
    labels = [class_name(result, label) for label in result.confusion["observed"].unique()]
    counts = result.confusion["count"].to_numpy().reshape(len(labels), -1)
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    places = np.arange(len(labels))
    # Never the full colour, so that the counts can be read on it.
    ax.pcolormesh(places, places, shares, cmap=style.SHADES, vmin=0, vmax=2)
    ax.yaxis.set_inverted(True)
    if len(labels) > _MAX_COUNTED_CLASSES:
        return
    totals = counts.sum(axis=1)
    style.label_rows(ax, (f"{name} ({n:,})" for name, n in zip(labels, totals, strict=True)))
    width = max(1, int(0.7 * style.letters_across(ax) / len(labels)))
    headings = [textwrap.fill(style.shortened(label, 3 * width + 2), width) for label in labels]
    ax.set_xticks(places, headings, **style.PLAIN)
    for (row, column), count in np.ndenumerate(counts):
        ax.text(column, row, f"{count:,}", ha="center", va="center", size=style.SMALL_FONT)


def horizon(result: Result, *, ax: Axes | None = None) -> Axes:
    """The held-out score from only what was known up to each time or height.

    Parameters
    ----------
    result : Result
        With the step `horizon`.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    if result.horizon.empty:
        return style.nothing_to_draw(ax, "horizon")
    times, score, se = result.horizon[["time", "score", "se"]].to_numpy(float).T
    ax = style.axes_for(ax)
    entries: dict[str, Artist] = {
        "known so far": ax.plot(times, score, "o-", color=palette.BLUE, markersize=3.5)[0],
        "± 1 standard error": ax.fill_between(
            times, score - se, score + se, color=palette.SKY, alpha=0.35, linewidth=0
        ),
    }
    if result.scalar_score is not None:
        entries["without any curve"] = ax.axhline(
            result.scalar_score, color=palette.RED, linestyle="--"
        )
    entries["guessing"] = ax.axhline(result.chance_score, color=palette.GREY, linestyle=":")
    ax.set_ylim(top=1.02)
    title = f"How early {style.shortened(result.target)} can be predicted"
    style.label_along(ax, result, title, y=f"Cross-validated {score_name(result)}")
    style.add_legend(ax, entries)
    return ax


def sample_over_fleet(
    result: Result, sample: CurvesLike, variable: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """One sample's curve over the quantiles of the training samples, with its share.

    Stretches are shaded by how much they raise or lower the prediction.

    Parameters
    ----------
    result : Result
        With a model.
    sample : Curves, or anything that `Curves` takes
        One sample, such as `curves[7]`.
    variable : str, optional
        One of the selected curves. By default the one that moves the prediction most.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    table = result.require_model().beside_fleet(sample)
    if table.empty:
        raise InputError("No curve was selected, so there is none to draw. Use `result.explain`.")
    shares = result.explain(sample).iloc[0][table["group"]].to_numpy(float)
    table = table.assign(share=shares, size=abs(shares))
    variable, rows = style.rows_of(table.sort_values("size", ascending=False), variable)
    rows = rows.sort_values("time")
    ax, times = style.axes_for(ax), rows["time"]
    entries: dict[str, Artist] = {
        name: ax.fill_between(times, rows[low], rows[high], color=palette.SKY, alpha=alpha, lw=0)
        for name, low, high, alpha in (
            ("5% to 95%", "q05", "q95", 0.2),
            ("quartiles", "q25", "q75", 0.45),
        )
    }
    entries["median"] = ax.plot(times, rows["q50"], color=palette.BLUE, linestyle="--")[0]
    entries["this sample"] = ax.plot(times, rows["value"], color=palette.RED, linewidth=1.8)[0]
    stretches = result.require_model().explain_by_time(sample, None, variable)
    entries |= _shade(ax, stretches[stretches["variable"] == variable], times.to_numpy())
    share = float(rows["share"].iloc[0])
    metric = FAMILIES[result.family].metric
    name = style.shortened(rows["group"].iloc[0])
    size = f"{number(abs(share))} {target_unit(result) if metric.has_unit else ''}"
    title = (
        f"{name} {'raises' if share > 0 else 'lowers'} the {metric.explained} by {size}".rstrip()
    )
    style.label_along(ax, result, title, y=style.value_label(result, variable))
    style.add_legend(ax, entries)
    return ax


def _shade(ax: Axes, stretches: pd.DataFrame, times: Doubles) -> dict[str, Artist]:
    """Shade each stretch by its share, and return the darkest of either sign for the legend."""
    halfway = np.r_[times[0], (times[1:] + times[:-1]) / 2, times[-1]]
    edges = halfway[[*np.searchsorted(times, stretches["start"]), -1]]
    shares, entries = stretches["share"].to_numpy(), dict[str, Artist]()
    is_faint = np.abs(shares) <= _FAINTEST * np.abs(shares).max()
    for k in np.argsort(np.abs(shares))[is_faint.sum() :]:
        word, colour = ("raises it", palette.RED) if shares[k] > 0 else ("lowers it", palette.GREY)
        alpha = 0.35 * abs(shares[k]) / np.abs(shares).max()
        entries[word] = ax.axvspan(
            edges[k], edges[k + 1], color=colour, alpha=alpha, lw=0, zorder=0
        )
    return entries
