"""Intervals and scalars as one list of effects, which sentences, tables and plots share."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ..families import FAMILIES
from ..families.wording import EffectWords
from ..stretches.summaries import SUMMARIES
from .record import Record
from .roles import adjusted_for
from .units import unit_of

_DIFFERENCES = ["difference", "difference_low", "difference_high"]
_SIZES = ["effect", "effect_low", "effect_high"]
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
        return bool(np.isfinite(self.sizes).all())

    @property
    def is_clear(self) -> bool:
        """Whether its 95% interval has one sign."""
        return self.has_size and self.sizes[1] * self.sizes[2] > 0

    @property
    def is_sized(self) -> bool:
        """A detected interval keeps its size even if, allowing for the search, that may be zero."""
        return self.is_clear or (self.is_interval and self.has_size)

    @property
    def usual(self) -> tuple[float, float]:
        """A low and a high value that are both common; 0 and 1 for a category."""
        if self.bins.empty:
            return 0.0, 1.0
        values = self.bins["value"]
        return values.quantile(0.25, "lower"), values.quantile(0.75, "higher")

    @property
    def step(self) -> float:
        """One unit or, if that is out of all proportion to the usual values, a power of ten."""
        width = self.usual[1] - self.usual[0]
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
    """Those that the answer states: of the drivers or, without that step, all that are clear."""
    effects = [each for each in effects_of(result) if each.variable not in adjusted_for(result)]
    if "p_driver" not in result.variables:
        clear = (each for each in effects if each.is_interval or each.is_clear)
        return [each for each in clear if not each.stands_in_for]
    drivers, judged = result.drivers, set(result.variables["variable"])
    # The members of a bundle have no verdict of their own.
    of_members = [
        each
        for each in effects
        if each.variable not in judged
        and (each.is_interval or each.is_clear)
        and not each.stands_in_for
    ]
    return [each for name in drivers for each in effects if each.variable == name] + of_members


def _of_interval(result: Record, row: Mapping[Any, Any]) -> Effect:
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
    """Along the flight, where that runs down the axis."""
    sizes, difference = (
        tuple(-each[k] for k in (0, 2, 1)) for each in (effect.sizes, effect.difference)
    )
    bins = effect.bins.assign(value=-effect.bins["value"]).iloc[::-1]
    return replace(
        effect, sizes=sizes, difference=difference, direction=-effect.direction, bins=bins
    )
