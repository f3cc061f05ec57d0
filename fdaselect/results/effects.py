"""Intervals and scalars as one list of effects, which sentences, tables and plots share."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..core.aliases import Doubles
from ..families import FAMILIES
from ..families.wording import EffectWords
from ..stretches.summaries import SUMMARIES
from .record import Record
from .roles import adjusted_for, found_variables, row_of
from .units import unit_of
from .wording import decimal

_DIFFERENCES = ["difference", "difference_low", "difference_high"]
_SIZES = ["effect", "effect_low", "effect_high"]
_MAX_LOG_RATIO = 30  # keeps a ratio finite, and on an axis
_MAX_WHOLE_STEPS = 50  # across the usual values; with more, one unit is too little to speak of


@dataclass(frozen=True, eq=False)
class Effect:
    """An interval, a scalar or one category of it. A slope is taken along the flight.

    Attributes
    ----------
    kind : str
        That of the interval, "scalar" or "category".
    sizes : tuple of float
        The effect of one `unit` and its 95% interval, as changes or log ratios; NaN if unknown.
    difference : tuple of float
        The summary's own change with the outcome, and its 95% interval.
    bins : DataFrame
        Its rows of `Result.dependence`.
    """

    variable: str
    kind: str
    unit: str
    sizes: tuple[float, ...]
    bins: pd.DataFrame
    outcome_class: str
    direction: int
    start: float = math.nan
    end: float = math.nan
    p_value: float = math.nan
    stands_in_for: str = ""
    with_variable: str = ""
    category: str = ""
    reference: str = ""
    difference: tuple[float, ...] = (math.nan,) * 3

    @property
    def is_interval(self) -> bool:
        return self.kind not in ("scalar", "category")

    @property
    def has_size(self) -> bool:
        """Whether the size and its bounds are finite."""
        return bool(np.isfinite(self.sizes).all())

    @property
    def is_clear(self) -> bool:
        """Whether its 95% interval has one sign."""
        return self.has_size and self.sizes[1] * self.sizes[2] > 0

    @property
    def is_rough(self) -> bool:
        """Whether half of the size lies within its 95% interval."""
        return self.sizes[1] <= self.sizes[0] / 2 <= self.sizes[2]

    @property
    def is_sized(self) -> bool:
        """Whether the answer states its size.

        A detected interval keeps its size even if, allowing for the search, that may be zero.
        """
        return self.is_clear or (self.is_interval and self.has_size)

    @property
    def has_usual(self) -> bool:
        return len(self.bins) > 1

    @property
    def is_flag(self) -> bool:
        """Whether it is a scalar that is either 0 or 1."""
        return self.kind == "scalar" and self.bins["value"].tolist() == [0, 1]

    @cached_property
    def usual(self) -> tuple[float, float]:
        """A typical low and a typical high value: near the 20th and the 80th percentile.

        Without `has_usual`, as for a category, 0 and 1.
        """
        if not self.has_usual:
            return 0.0, 1.0
        values = np.sort(self.bins["value"].to_numpy(float))
        outer = (len(values) - 1) // 4  # bins on each side lie beyond them
        return float(values[outer]), float(values[-1 - outer])

    @property
    def usual_text(self) -> list[str]:
        """The `usual` values as text, rounded to two digits of their difference."""
        decimals = 1 - math.floor(math.log10(self.spread or 1))
        return [decimal(each, max(decimals, 0)) for each in self.usual]

    @property
    def spread(self) -> float:
        return self.usual[1] - self.usual[0]

    @property
    def magnitude(self) -> float:
        """The size over the usual values, without its sign; 0 if it has none."""
        return abs(self.sizes[0]) * self.spread if self.has_size else 0.0

    @property
    def step(self) -> float:
        """One unit or, if that is out of all proportion to the usual values, a power of ten."""
        width = self.spread
        if not width or 0.99 <= width <= _MAX_WHOLE_STEPS:
            return 1.0
        return float(10.0 ** math.floor(math.log10(width / 2)))


def are_ratios(result: Record) -> bool:
    return FAMILIES[result.family].effect_scale != "difference"


def words_of(result: Record, outcome_class: str) -> EffectWords:
    return FAMILIES[result.family].words_for(outcome_class)


def effects_of(result: Record) -> list[Effect]:
    """The detected intervals, the most important first, and then all scalars."""
    intervals = (_of_interval(result, row) for row in result.intervals.to_dict("records"))
    scalars = (_of_scalar(result, row) for row in result.scalar_effects.to_dict("records"))
    return [*intervals, *scalars]


def leading_effects(result: Record) -> list[Effect]:
    """The effects that the answer states: the drivers' or, without that step, all clear ones.

    Those of the variable that explains most come first, and of one variable the largest.
    """
    known, drivers, judged = adjusted_for(result), result.drivers, set(result.variables["variable"])
    found = found_variables(result)

    def leads(effect: Effect) -> bool:
        row = row_of(result, effect.variable)
        is_judged = "p_driver" in result.variables and row in judged
        if row in known or (is_judged and row not in drivers):
            return False
        is_clear = effect.is_interval or (effect.is_clear and effect.variable in found)
        return (is_clear and not effect.stands_in_for) or effect.variable in drivers

    effects = list(filter(leads, effects_of(result)))
    shares = result.variables.set_index("variable").get("share", pd.Series()).dropna()
    names = list(dict.fromkeys(each.variable for each in effects))
    names.sort(key=lambda name: -shares.get(row_of(result, name), 0))
    return sorted(largest_first(effects), key=lambda each: names.index(each.variable))


def largest_first(effects: Iterable[Effect]) -> list[Effect]:
    """Sort effects by falling magnitude, the clear ones before the others."""
    return sorted(effects, key=lambda each: (not each.is_clear, -each.magnitude))


def changes(result: Record, effect: Effect, step: float) -> Doubles:
    """The outcome's change, or its ratio, for a step in the summary; and its 95% interval."""
    sizes: Doubles = step * np.array(effect.sizes)
    return np.exp(sizes.clip(-_MAX_LOG_RATIO, _MAX_LOG_RATIO)) if are_ratios(result) else sizes


def typical_change(result: Record, effect: Effect) -> Doubles:
    """`changes` from a typical low to a typical high value: the size that the answer states."""
    return changes(result, effect, effect.spread)


def supported_rule(result: Record) -> pd.DataFrame:
    """The rule if its scalar was found, or its stretch meets an interval or a region."""
    for name, start, end in result.rule[["variable", "start", "end"]].to_numpy():
        met = (
            (table["variable"] == name) & (table["start"] <= end) & (table["end"] >= start)
            for table in (result.intervals, result.regions)
        )
        if name in found_variables(result) if pd.isna(start) else any(each.any() for each in met):
            return result.rule
    return result.rule.iloc[:0]


def _of_interval(result: Record, row: Mapping[Any, Any]) -> Effect:
    """The `Effect` for a row of `Result.intervals`."""
    name, bins = row["variable"], result.dependence
    is_own = (
        (bins["variable"] == name) & (bins["start"] == row["start"]) & (bins["end"] == row["end"])
    )
    effect = Effect(
        name,
        row["kind"],
        _unit_of_summary(result, name, row["kind"]),
        _sizes(result, row),
        bins[is_own],
        row["outcome_class"],
        row["direction"],
        start=row["start"],
        end=row["end"],
        p_value=row["p_value"],
        stands_in_for=row["stands_in_for"] or "",
        with_variable=row.get("with_variable", ""),
        difference=tuple(row.get(each, math.nan) for each in _DIFFERENCES),
    )
    return _reversed(effect) if effect.kind in ("slope", "timing") and result.axis_falls else effect


def _unit_of_summary(result: Record, name: str, kind: str) -> str:
    unit, axis = unit_of(result, name), result.time_unit or f"unit of {result.time_name}"
    template = SUMMARIES[kind].unit if kind in SUMMARIES else "{curve}"
    return template.format(curve=unit, axis=axis).removeprefix("²").strip()


def _of_scalar(result: Record, row: Mapping[Any, Any]) -> Effect:
    name, sizes = row["variable"], _sizes(result, row)
    return Effect(
        name,
        "category" if row["category"] else "scalar",
        unit_of(result, name),
        sizes,
        result.dependence[result.dependence["variable"] == name],
        row["outcome_class"],
        (sizes[0] > 0) - (sizes[0] < 0),
        category=row["category"],
        reference=row["reference"],
    )


def _sizes(result: Record, row: Mapping[Any, Any]) -> tuple[float, ...]:
    sizes = np.array([row.get(name) for name in _SIZES], float)
    if are_ratios(result):
        with np.errstate(divide="ignore"):
            sizes = np.log(sizes) / row.get("effect_per", 1.0)
    return tuple(sizes.tolist())


def _reversed(effect: Effect) -> Effect:
    """The effect with its summary's sign reversed, for flights that run down the axis."""
    sizes, difference = (
        tuple(-each[k] for k in (0, 2, 1)) for each in (effect.sizes, effect.difference)
    )
    bins = effect.bins.assign(value=-effect.bins["value"]).iloc[::-1]
    return replace(
        effect, sizes=sizes, difference=difference, direction=-effect.direction, bins=bins
    )
