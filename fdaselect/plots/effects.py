"""How much each finding moves the outcome, and along which curve."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from ..core.aliases import Doubles
from ..core.errors import InputError, unknown
from ..results import Result, palette
from ..results.axis import is_after_zero, span, zero_name
from ..results.effects import (
    Effect,
    are_ratios,
    effects_of,
    leading_effects,
    typical_change,
    words_of,
)
from ..results.size_texts import size_texts, summary_noun
from . import style

_MAX_SIZES = 6


def sizes(result: Result, *, top: int | None = _MAX_SIZES, ax: Axes | None = None) -> Axes:
    """The effect of each finding as it goes from a low to a high value, with its 95% interval.

    Both values are common ones, so that effects in different units can be compared.

    Parameters
    ----------
    result : Result
        With the step `intervals`. If the step `drivers` ran too, only the drivers are drawn.
    top : int or None, default=6
        How many effects to draw. None draws all.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    effects = [each for each in leading_effects(result) if each.is_sized]
    if not effects:
        return style.nothing_to_draw(ax, "intervals")
    shown, is_ratio = effects[: style.checked_top(top)], are_ratios(result)
    ax = style.axes_for(ax, 4 * len(shown))
    size, low, high = np.array([typical_change(result, each) for each in shown]).T
    rows, no_effect = _label_sizes(ax, result, shown), int(is_ratio)
    colours = [palette.SKY if each.is_clear else palette.PALE for each in shown]
    ax.barh(rows, size - no_effect, height=0.8, left=no_effect, color=colours)
    ax.hlines(rows, low, high, color=palette.INK, linewidth=1.2)
    ax.vlines(np.full(len(rows), no_effect), rows - 0.55, rows + 0.55, color=palette.GREY, lw=0.8)
    ax.set(yticks=[], ylim=(rows[-1] + 1, 0))
    ax.spines["left"].set_visible(False)
    classes = {each.outcome_class for each in shown}
    change = style.size_label(result, shown[0].outcome_class if len(classes) == 1 else "")
    if is_ratio:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if high.max() / min(low.min(), 1) < 100 else (1,), numticks=6)
        )
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter("{x:g}")
    title = "How much each finding matters" + style.share_shown(len(shown), len(effects))
    style.label(ax, title, x=change)
    return ax


def _label_sizes(ax: Axes, result: Result, effects: Sequence[Effect]) -> Doubles:
    """Write each effect above its bar, and return where the bars go. A line of text is 1 high."""
    look = {"transform": ax.get_yaxis_transform(), "va": "top", **style.PLAIN}
    letters, line, rows = style.letters_across(ax), 0.0, []
    for effect in effects:
        texts = size_texts(result, effect)
        size = f"{texts.size} ({texts.interval})"
        name = style.shortened(effect.variable, letters)
        ax.text(0, line, name, size=style.LABEL_FONT, weight="bold", label=effect.variable, **look)
        line += len(name) + len(size) > letters
        ax.text(1, line, style.printable(size), size=style.LABEL_FONT, ha="right", **look)
        detail = ", ".join(filter(None, [_stretch(result, effect), texts.compared]))
        for text in style.wrapped(
            detail, letters * style.LABEL_FONT / style.SMALL_FONT
        ).splitlines():
            line += 1
            ax.text(0, line, text, size=style.SMALL_FONT, **look)
        rows.append(line + 1.5)
        line += 2.6
    return np.array(rows)


def dependence(
    result: Result, variable: str | None = None, which: int = 0, *, ax: Axes | None = None
) -> Axes:
    """The outcome against one interval's summary or one scalar, in bins, with a 95% band.

    A number is shown at equal values of the other findings; a class as its plain share, a count
    as its mean, and a time to an event as the events over those expected.

    Parameters
    ----------
    result : Result
        With the step `intervals`.
    variable : str, optional
        A scalar, or a curve that has an interval. By default the first of the answer.
    which : int, default=0
        Which of the curve's intervals, from the most important.
    ax : Axes, optional
        Where to draw.

    Returns
    -------
    Axes
    """
    effects = [each for each in effects_of(result) if len(each.bins)]
    if not effects:
        return style.nothing_to_draw(ax, "intervals")
    if variable is None:
        variable = next(
            each for each in [*leading_effects(result), *effects] if len(each.bins)
        ).variable
    if not (own := [each for each in effects if each.variable == variable]):
        names = dict.fromkeys(each.variable for each in effects)
        raise unknown("variable for this plot", variable, names)
    if not 0 <= which < len(own):
        raise InputError(f"which must be from 0 to {len(own) - 1} for {variable!r}, not {which}.")
    effect = own[which]
    value, outcome, lower, upper = (
        effect.bins[["value", "outcome", "lower", "upper"]].to_numpy(float).T
    )

    ax, words = style.axes_for(ax), words_of(result, effect.outcome_class)
    label = style.outcome_label(result, words.level_axis, effect.outcome_class)
    if words.is_share:
        lower, upper = lower.clip(0, 1), upper.clip(0, 1)
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.fill_between(value, lower, upper, color=palette.SKY, alpha=0.35, linewidth=0)
    ax.plot(value, outcome, "o-", color=palette.BLUE, markersize=4)
    summary = f"{summary_noun(effect)} {style.shortened(variable)}".strip()
    x = f"{summary} ({effect.unit})" if effect.unit else summary
    title = ", ".join(filter(None, [style.shortened(variable), _stretch(result, effect)]))
    style.label(ax, title, x=x, y=label)
    return ax


def _stretch(result: Result, effect: Effect) -> str:
    if not effect.is_interval:
        return ""
    late = f" (after {zero_name(result)})" if is_after_zero(result, effect.end) else ""
    axis = "" if result.time_unit else f"{style.shortened(result.time_name)} "
    return axis + span(result, effect.start, effect.end) + late
