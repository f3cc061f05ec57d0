"""The selection, the test and the scales."""

from __future__ import annotations

import math
from collections.abc import Iterator

import pandas as pd

from ..record import ALL_VARIABLES, Record
from ..roles import forced
from ..wording import band_name, is_vibration, number, passed_steps, periods
from .parts import Sentence
from .phrases import beyond, capitalised, counted, names_of, percent

_STABLE_FREQUENCY = 0.8  # within the 0.6 to 0.9 of stability selection (Meinshausen and Bühlmann)


def selection(result: Record) -> Iterator[Sentence]:
    if "selected" in result.variables and result.cv_score is not None:
        yield from (Sentence(text, "selection") for text in _selection(result))


def test(result: Record) -> Iterator[Sentence]:
    if "p_fdr" in result.variables:
        yield from (Sentence(text, "selection") for text in _test(result))


def _selection(result: Record) -> Iterator[str]:
    """Sentences on which variables elimination selected, and how stable that is."""
    selected, n_all = result.selected, len(result.variables)
    if not selected:
        yield (
            f"No variable is selected for {result.target}: no set of the "
            f"{counted(n_all, 'variable')} predicted it clearly better than guessing."
        )
        return
    verb = "is" if len(selected) == 1 else "are"
    yield (
        f"{len(selected)} of {counted(n_all, 'variable')} {verb} selected to predict "
        f"{result.target}: {names_of(selected)}."
    )
    if kept := [name for name in selected if name in forced(result)]:
        yield f"Kept on request, whatever the data say: {names_of(kept)}."
    if chosen := [name for name in selected if name not in kept]:
        frequency = result.variables.set_index("variable")["frequency"].loc[chosen]
        yield _stability(frequency, is_all=not kept)


def _stability(frequency: pd.Series[float], is_all: bool) -> str:
    unstable = frequency[frequency < _STABLE_FREQUENCY]
    if unstable.empty:
        share = "all" if frequency.min() == 1 else f"at least {frequency.min():.0%}"
        subject = "it" if len(frequency) == 1 else "each of them"
        subject = subject if is_all else names_of(list(frequency.index))
        return f"The choice is stable: {share} of the validation splits selected {subject}."
    shares = names_of([f"{name} in {share:.0%}" for name, share in unstable.items()])
    return (
        f"The choice could differ on other data: the validation splits selected {shares} of cases."
    )


def _test(result: Record) -> Iterator[str]:
    """A sentence on which variables pass the shadow test."""
    significant, table = result.significant, result.variables
    rate = f"at a false discovery rate of {percent(result.alpha)}"
    if not significant:
        yield capitalised(
            f"{beyond(result)}no variable is significant for {result.target} {rate}: none beat "
            f"shuffled copies of itself clearly enough "
            f"(smallest adjusted p = {number(table['p_fdr'].min(), 2)})."
        )
        return
    one = len(significant) == 1
    strict = list(table.loc[table["p_fwer"] <= result.alpha, "variable"])
    if len(strict) == len(significant):
        who = "It also passes" if one else "Each also passes"
    elif strict:
        who = f"Of these, {names_of(strict)} also {'passes' if len(strict) == 1 else 'pass'}"
    else:
        who = "It does not pass" if one else "None passes"
    yield capitalised(
        f"{beyond(result)}{counted(len(significant), 'variable')} {'carries' if one else 'carry'} "
        f"significant information about {result.target} {rate}: {names_of(significant)}. "
        f"{who} the stricter family-wise test."
    )


def scales(result: Record) -> Iterator[Sentence]:
    """Sentences on the periods that matter most in each variable."""
    levels = result.levels
    if levels.empty:
        yield Sentence("Scales were not compared: no variable has wavelet levels.", "scales")
        return
    passed = passed_steps(levels, result.alpha)
    levels = levels.assign(leading=passed["selected"])[passed["significant"]]
    if levels.empty:
        level = percent(result.alpha)
        yield Sentence(
            f"No scale is significant for {result.target} at the {level} level.", "scales"
        )
        return
    if (levels["variable"] != ALL_VARIABLES).any():
        levels = levels[levels["variable"] != ALL_VARIABLES]
    variables_by_bands: dict[str, list[str]] = {}
    for name, rows in levels.groupby("variable", sort=False):
        leading = rows[rows["leading"]] if rows["leading"].any() else rows
        bands = names_of(_band(result.time_unit, *band) for band in _merged_bands(leading))
        variables_by_bands.setdefault(bands, []).append(str(name))
    unit = "" if result.time_unit else f" (in units of {result.time_name})"
    for bands, names in variables_by_bands.items():
        where = "Across all variables" if names == [ALL_VARIABLES] else f"In {names_of(names)}"
        text = f"{where}, the changes that matter most have periods of {bands}{unit}."
        yield Sentence(text, "scales", tuple(name for name in names if name != ALL_VARIABLES))


def _band(unit: str, shortest: float, longest: float) -> str:
    hertz = (
        f" ({band_name(unit, 1 / longest, 1 / shortest)})" if is_vibration(unit, longest) else ""
    )
    return periods(unit, shortest, longest) + hertz


def _merged_bands(levels: pd.DataFrame) -> list[tuple[float, float]]:
    """The levels' ranges of periods, with neighbours joined."""
    bands: list[tuple[float, float]] = []
    for shortest, longest in sorted(levels[["period_min", "period_max"]].to_numpy(float).tolist()):
        if bands and (shortest < bands[-1][1] or math.isclose(shortest, bands[-1][1])):
            bands[-1] = (bands[-1][0], max(longest, bands[-1][1]))
        else:
            bands.append((shortest, longest))
    return bands
