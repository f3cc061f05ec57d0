"""Each figure in words: a caption on how to read it, and what it shows for who cannot see it."""

from __future__ import annotations

from collections.abc import Callable

import pandas as pd

from ..families import FAMILIES
from ..families.number import Number
from ..results import Result
from ..results.answer.differences import contrast_words
from ..results.answer.outcome import class_name
from ..results.answer.phrases import counted, names_of, percent, score_name, score_text
from ..results.axis import moment, span
from ..results.effects import effects_of, leading_effects
from ..results.roles import adjusted_for
from ..results.size_texts import size_texts
from ..results.units import unit_of
from ..results.wording import number
from .contents import Entry

Description = tuple[str, str]
"""A caption, and a text alternative."""


def describe_figure(result: Result, entry: Entry) -> Description:
    return _DESCRIBERS[entry.plot](result, *entry.arguments)


def _sizes(result: Result) -> Description:
    texts = (
        (each.variable, size_texts(result, each))
        for each in leading_effects(result)
        if each.is_sized
    )
    rows = (f"{name}, {each.compared}: {each.size} ({each.interval})" for name, each in texts)
    return (
        f"Each bar compares {result.words.samples} that differ as stated, and are alike in the "
        "other findings. Lines and brackets give 95% intervals.",
        f"Bars of the change in {result.target}. {'; '.join(rows)}.",
    )


def _outcome_curves(result: Result, variable: str) -> Description:
    own = result.profiles[result.profiles["variable"] == variable]
    medians = own.groupby("time")["median"]
    spread = (medians.max() - medians.min()).fillna(0)
    time = spread.index.to_numpy(float)[spread.argmax()]
    values = [
        f"{_amount(result, variable, median)} for {class_name(result, str(outcome))}"
        for outcome, median in own.loc[own["time"] == time, ["outcome", "median"]].to_numpy()
    ]
    known = adjusted_for(result)
    allowed_for = f"Only {names_of(known)} is" if known else "No other variable is"
    caption = f"Medians by outcome; any band holds the middle half. {allowed_for} allowed for."
    if own["outcome"].nunique() < len(result.class_counts):
        caption += (
            f" A class is left out if it is so small as to show single {result.words.samples}."
        )
    return (
        caption,
        f"The median of {variable} along {result.time_name}, by {result.target}. The lines are "
        f"farthest apart at {moment(result, time)}: {names_of(values)}.",
    )


def _differences(result: Result, variable: str, label: str | None = None) -> Description:
    regions = result.regions
    own = regions[regions["variable"] == variable].sort_values("p_value", kind="stable")
    if label is None and len(own):
        label = own["outcome_class"].iloc[0]
    own = own[own["outcome_class"] == label].sort_values("start", ascending=not result.axis_falls)
    places = [
        f"{_amount(result, variable, abs(effect))} {'higher' if effect > 0 else 'lower'} "
        f"({span(result, start, end)})"
        for start, end, effect in own[["start", "end", "effect"]].to_numpy(float)
    ]
    shown = "The band holds zero throughout"
    if label is not None and places:
        shown = f"It is {names_of(places)} {contrast_words(result, label)}"
    return (
        f"The curve by itself. It differs where the {percent(1 - result.alpha)} band, which holds "
        "for all times and curves at once, leaves zero.",
        f"How {variable} differs with {result.target} along {result.time_name}. {shown}.",
    )


def _coefficients(result: Result, variable: str) -> Description:
    own = result.coefficients[result.coefficients["variable"] == variable]
    time, effect = own[["time", "effect"]].to_numpy(float)[own["effect"].abs().argmax()]
    return (
        "What each moment adds, with the other moments and findings equal. The curve is smoothed, "
        "so its band can miss a sharp detail.",
        f"The change in {result.target} with {variable} at each time. It is farthest from zero at "
        f"{moment(result, time)}, where it is {'positive' if effect > 0 else 'negative'}.",
    )


def _dependence(result: Result, variable: str, which: int) -> Description:
    effect = [each for each in effects_of(result) if each.variable == variable and len(each.bins)][
        which
    ]
    first, last = (
        f"{number(outcome)} at {number(value)} {effect.unit}".rstrip()
        for value, outcome in effect.bins[["value", "outcome"]].to_numpy(float)[[0, -1]]
    )
    is_adjusted = FAMILIES[result.family].amounts_and_exposures is Number.amounts_and_exposures
    return (
        f"Each point is an equal share of the {result.words.samples}, with a 95% band. "
        + ("The other findings are held equal." if is_adjusted else "Nothing else is allowed for."),
        f"{result.target} against {variable}. The line runs from {first} to {last}.",
    )


def _held_out(result: Result) -> Description:
    caption = f"Each {result.words.sample} as predicted by a model that had not seen it."
    if result.confusion.empty:
        score = "" if result.cv_score is None else score_text(result.cv_score)
        return (
            f"{caption} Exact predictions lie on the dotted line.",
            f"Observed against predicted {result.target}, for "
            f"{result.words.n_samples(len(result.held_out))}. The {score_name(result)} is {score}.",
        )
    table = result.confusion
    totals = table.groupby("observed", sort=False)["count"].sum()
    right = table.loc[table["observed"] == table["predicted"], ["observed", "count"]].to_numpy()
    shares = [f"{n:,} of {totals[label]:,} for {class_name(result, label)}" for label, n in right]
    return (
        f"{caption} The diagonal counts the right predictions.",
        f"Counts by observed and predicted class. Right are {names_of(shares)}.",
    )


def _horizon(result: Result) -> Description:
    first, last = (
        f"{score_text(score)} at {moment(result, time)}"
        for time, score in result.horizon[["time", "score"]].to_numpy(float)[[0, -1]]
    )
    return (
        "How well the outcome is predicted from only what was known up to each point.",
        f"The {score_name(result)} runs from {first} to {last}.",
    )


def _time_map(result: Result) -> Description:
    places = [
        f"{name} ({span(result, start, end)})"
        for name, start, end in result.intervals[["variable", "start", "end"]].to_numpy()
    ]
    outlined = f"Outlined: {names_of(places)}" if places else "No interval is outlined"
    return (
        "Stronger colour marks windows that matter more to the forest; by itself it may be noise. "
        "A dashed outline repeats another variable's interval.",
        f"The importance of each curve along {result.time_name}. {outlined}.",
    )


def _importance(result: Result) -> Description:
    return (
        "How much the forest's error rises when one variable is shuffled. Variables that say the "
        "same share their importance.",
        f"Bars of importance. The longest: {_largest(result.variables, 'variable', 'importance')}.",
    )


def _level_importance(result: Result, variable: str) -> Description:
    own = result.levels[result.levels["variable"] == variable]
    return (
        "Fast changes are at the top, and the slow course at the bottom.",
        f"Bars of importance by band of periods. The longest: {_largest(own, 'band', 'rescaled')}.",
    )


def _error_curve(result: Result) -> Description:
    curve = result.error_curve
    size, error = curve[["n_groups", "error"]].to_numpy(float)[curve["error"].argmin()]
    return (
        "The smallest set that predicts about as well as the best is selected. None is, unless "
        "the best clearly beats guessing (0 variables).",
        f"Validation error against the number of variables. It is lowest, {number(error)}, with "
        f"{counted(int(size), 'variable')}; the selected set has {len(result.selected)}.",
    )


def _shadows(result: Result) -> Description:
    significant = names_of(result.significant or ["none"])
    return (
        "A variable is significant when its importance clearly exceeds that of its shadow, a "
        "shuffled copy. Boxes span the quartiles, and whiskers 5% to 95%.",
        f"Boxes of each variable's importance and its shadow's. Significant: {significant}.",
    )


def _amount(result: Result, variable: str, value: float) -> str:
    return f"{number(value)} {unit_of(result, variable)}".rstrip()


def _largest(table: pd.DataFrame, names: str, values: str) -> str:
    rows = table.sort_values(values, ascending=False)[[names, values]].head(3).to_numpy()
    return names_of([f"{name} ({number(value)})" for name, value in rows])


_DESCRIBERS: dict[str, Callable[..., Description]] = {
    "sizes": _sizes,
    "outcome_curves": _outcome_curves,
    "differences": _differences,
    "coefficients": _coefficients,
    "dependence": _dependence,
    "held_out": _held_out,
    "horizon": _horizon,
    "time_map": _time_map,
    "importance": _importance,
    "level_importance": _level_importance,
    "error_curve": _error_curve,
    "shadows": _shadows,
}
