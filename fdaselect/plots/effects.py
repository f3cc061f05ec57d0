"""How much each finding moves the outcome, and along which curve."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from ..core.errors import InputError, unknown
from ..results import Result
from ..results.axis import is_after_zero, span, zero_name
from ..results.effects import Effect, are_ratios, effects_of, leading_effects, words_of
from ..results.wording import number
from ..stretches.summaries import SUMMARIES
from . import style

_MAX_SIZES = 6
_MAX_LOG_RATIO = 30


def sizes(result: Result, *, top: int | None = _MAX_SIZES, ax: Axes | None = None) -> Axes:
    """The effect of each finding as it goes from a low to a high value, with its 95% interval.

    Both values are common ones, so that effects in different units can be compared. A ratio is
    that of one step, as in the sentences.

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
    steps = np.array([each.step if is_ratio else np.ptp(each.usual) for each in shown])
    changes = steps[:, None] * np.array([each.sizes for each in shown])
    if is_ratio:
        changes = np.exp(changes.clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO))
    (size, low, high), rows = changes.T, np.arange(len(shown))

    ax = style.axes_for(ax, 2 * len(shown))
    ax.axvline(int(is_ratio), color=style.GREY, linewidth=0.8)
    ax.hlines(rows, low, high, color=style.BLUE, linewidth=2.2, zorder=4)
    ax.plot(size, rows, "o", color=style.BLUE, markersize=6, zorder=4)
    for row, effect in enumerate(shown):
        ax.text(
            *(0, row - 0.2, _change(result, effect, len({e.outcome_class for e in shown}) > 1)),
            transform=ax.get_yaxis_transform(),
            fontsize=style.SMALL_FONT,
            bbox={"facecolor": "white", "linewidth": 0, "pad": 1},
            **style.PLAIN,
        )
    ax.set(yticks=[], ylim=(len(shown) - 0.6, -0.7))
    ax.spines["left"].set_visible(False)
    classes = {each.outcome_class for each in shown}
    change = _axis_label(result, words_of(result, shown[0].outcome_class).size_axis, "")
    change += f" of the class {shown[0].outcome_class}" * (len(classes) == 1 and all(classes))
    if is_ratio:
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(
            LogLocator(subs=(1, 2, 5) if high.max() < 30 else (1,), numticks=6)
        )
        ax.xaxis.set_minor_locator(NullLocator())
        ax.xaxis.set_major_formatter("{x:g}")
    title = "Sizes of the effects" + style.share_shown(len(shown), len(effects))
    style.label(ax, title, x=change)
    return ax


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
    label = _axis_label(result, words.level_axis, effect.outcome_class)
    if words.is_share:
        lower, upper = lower.clip(0, 1), upper.clip(0, 1)
        ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    ax.fill_between(value, lower, upper, color=style.SKY, alpha=0.35, linewidth=0)
    ax.plot(value, outcome, "o-", color=style.BLUE, markersize=4)
    summary = f"{_noun(effect)} {style.shortened(variable)}".strip()
    x = f"{summary} ({effect.unit})" if effect.unit else summary
    style.label(ax, _name(result, effect, style.shortened(variable)), x=x, y=label)
    return ax


def _axis_label(result: Result, template: str, outcome_class: str) -> str:
    target, outcome_class = style.shortened(result.target), style.shortened(outcome_class)
    return template.format(
        label=style.target_label(result), target=target, outcome_class=outcome_class
    )


def _noun(effect: Effect) -> str:
    return SUMMARIES[effect.kind].noun.removesuffix(" value") if effect.is_interval else ""


def _name(result: Result, effect: Effect, name: str) -> str:
    if not effect.is_interval:
        return name
    late = f" (after {zero_name(result)})" if is_after_zero(result, effect.end) else ""
    return f"{name}, {span(result, effect.start, effect.end)}{late}"


def _change(result: Result, effect: Effect, with_class: bool) -> str:
    name = _name(result, effect, style.shortened(effect.variable, 26))
    of_class = f" ({style.shortened(effect.outcome_class, 16)})" if with_class else ""
    if effect.category:
        low, high = (style.shortened(each, 16) for each in (effect.reference, effect.category))
        return f"{name}: {low} → {high}{of_class}"
    summary = _noun(effect)
    if are_ratios(result):
        return f"{name}: {f'{summary} +{number(effect.step)} {effect.unit}'.strip()}{of_class}"
    digits = 2 + max(1, int(np.log10(np.abs(effect.usual).max() / (np.ptp(effect.usual) or 1) + 1)))
    low, high = (number(each, digits) for each in effect.usual)
    return f"{name}: {f'{summary} {low} → {high} {effect.unit}'.strip()}{of_class}"
