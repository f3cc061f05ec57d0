"""The selection, the test and the scales."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from ..record import ALL_VARIABLES, Record
from ..roles import forced, found_variables, not_assessable
from ..wording import band_name, is_vibration, number, periods, verdicts
from .phrases import beyond, capitalised, counted, names_of, percent, sample_size

_MAX_SENTENCES = 5
_STABLE_FREQUENCY = 0.8


def of_variables(result: Record) -> Iterator[str]:
    if "selected" in result.variables and result.cv_score is not None:
        yield from _selection(result)
    if "p_fdr" in result.variables:
        yield from _test(result)


def _selection(result: Record) -> Iterator[str]:
    selected, n_all = result.selected, len(result.variables)
    if not selected:
        yield (
            f"No variable is selected for {result.target}: no set of the "
            f"{counted(n_all, 'variable')} predicted it clearly better than guessing."
        )
        if not (found_variables(result) or not_assessable(result)):
            yield (
                "Either these variables say nothing about the outcome, or the effect is too weak "
                f"to show in {sample_size(result)}."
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
    significant, table = result.significant, result.variables
    rate = f"at a false discovery rate of {percent(result.alpha)}"
    # Results without a record of their work counted shadows, so their p-values have a floor.
    if result.work.empty and result.alpha < (planned := result.settings.get("alpha", 0)):
        yield (
            f"The test was sized for alpha = {planned:g}, so its p-values may be too coarse to "
            f"reach {result.alpha:g}. Analyse again at that alpha before ruling a variable out."
        )
    if not significant:
        yield capitalised(
            f"{beyond(result)}no variable is significant for {result.target} {rate}: none beat "
            f"shuffled copies of itself clearly enough in {sample_size(result)} "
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
    confirmed = {*significant, *result.drivers, *forced(result)}
    if unconfirmed := [name for name in result.selected if name not in confirmed]:
        yield f"Selected but not significant, so less certain: {names_of(unconfirmed)}."


def scales(result: Record) -> Iterator[str]:
    levels = result.levels
    if levels.empty:
        yield "Scales were not compared: no variable has wavelet levels."
        return
    passed = verdicts(levels, result.alpha)
    levels = levels.assign(leading=passed["selected"])[passed["significant"]]
    if levels.empty:
        yield f"No scale is significant for {result.target} at the {percent(result.alpha)} level."
        return
    if (levels["variable"] != ALL_VARIABLES).any():
        levels = levels[levels["variable"] != ALL_VARIABLES]
    variables_by_bands: dict[str, list[str]] = {}
    for name, rows in levels.groupby("variable", sort=False):
        leading = rows[rows["leading"]] if rows["leading"].any() else rows
        bands = names_of([_band(result.time_unit, *band) for band in _merged_bands(leading)])
        variables_by_bands.setdefault(bands, []).append(str(name))
    unit = "" if result.time_unit else f" (in units of {result.time_name})"
    for bands, names in list(variables_by_bands.items())[:_MAX_SENTENCES]:
        where = "Across all variables" if names == [ALL_VARIABLES] else f"In {names_of(names)}"
        yield f"{where}, the changes that matter most have periods of {bands}{unit}."


def _band(unit: str, shortest: float, longest: float) -> str:
    hertz = (
        f" ({band_name(unit, 1 / longest, 1 / shortest)})" if is_vibration(unit, longest) else ""
    )
    return periods(unit, shortest, longest) + hertz


def _merged_bands(levels: pd.DataFrame) -> list[tuple[float, float]]:
    bands: list[tuple[float, float]] = []
    for shortest, longest in sorted(levels[["period_min", "period_max"]].to_numpy(float).tolist()):
        if bands and shortest <= bands[-1][1] * 1.001:
            bands[-1] = (bands[-1][0], max(longest, bands[-1][1]))
        else:
            bands.append((shortest, longest))
    return bands


def twins(result: Record) -> Iterator[str]:
    found = set(found_variables(result))
    pairs = result.twins[["first", "second"]].to_numpy()
    relevant = [f"{first} with {second}" for first, second in pairs if found & {first, second}]
    if relevant:
        yield f"Twins are nearly copies, so one can replace the other: {names_of(relevant)}."
