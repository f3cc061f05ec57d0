"""Reading positions, a name and a unit from an axis's labels, such as a DataFrame's columns."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..core.aliases import Doubles
from ..core.errors import InputError, listed
from ..core.spelling import BRACKETS
from ..core.units import conversion, seconds_in
from .layout import TimeSource

# Such as "4000", "4000,5 nm", "900 (nm)", "X4000" or "t=-5".
_POSITION = (
    r"^\s*(?P<prefix>[^\W\d_]*)[ _=:]*"
    r"(?P<number>[-+]?(?:\d+[.,]?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    r"[ _(\[]*(?P<unit>(?:[^\W\d_]|[%°/]).*?)?[)\]]?\s*$"
)
_ISO_DATE = r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?"
_CLOCK = r"\d\d?:\d\d:\d\d(\.\d+)?"
_THOUSANDS = re.compile(r"[-+]?(\d{1,3},\d{3}(\.\d+)?|\d{1,3}(\.\d+)?)")
_MOSTLY = 0.75  # of the labels are positions: the others are then strays, not names like them


@dataclass(frozen=True, eq=False)
class AxisLabels:
    """What is known of a curve's columns, in the order in which they were given."""

    times: Doubles | None = None
    source: TimeSource = "none"
    name: str = ""
    unit: str = ""
    labels: tuple[str, ...] = ()


def read_axis(index: pd.Index, what: str, unit: str = "") -> AxisLabels:
    """Read numbers, durations, dates and text such as "4000 nm". Other labels are only names."""
    if isinstance(index, pd.MultiIndex):
        index = _varying_level(index, what)
    name, bracketed = name_and_unit("" if index.name is None else str(index.name))
    unit = unit or bracketed
    index = pd.Index(index.to_list())
    if index.empty:
        return AxisLabels()
    axis = _parse_labels(index, what)
    if axis.times is not None and not np.isfinite(axis.times).all():
        raise InputError(f"A column of {what} has a missing or infinite label. Drop or name it.")
    if len(twice := index[pd.Index(index if axis.times is None else axis.times).duplicated()]):
        raise InputError(
            f"The columns of {what} repeat {listed(twice.unique(), 3)}. Give each variable its "
            "own DataFrame in a dict, or give the positions with Curves(data, times=...)."
        )
    axis = replace(axis, name=axis.name or name, unit=axis.unit or unit, labels=as_text(index))
    counts = np.array_equal(index.astype(str), np.arange(len(index)).astype(str))
    return replace(axis, source="column numbers") if counts and not (name or unit) else axis


def name_and_unit(text: str) -> tuple[str, str]:
    """Split an axis's title, such as "wavelength (nm)", into its name and its unit."""
    bracketed = BRACKETS.search(text)
    return (text[: bracketed.start()], bracketed[1]) if bracketed else (text, "")


def as_text(index: pd.Index) -> tuple[str, ...]:
    return tuple(map(str, index))


def _varying_level(index: pd.MultiIndex, what: str) -> pd.Index:
    """The one level of a MultiIndex that varies, as after `pivot` or `unstack`."""
    levels = [index.get_level_values(k) for k in range(index.nlevels)]
    varying = [level for level in levels if level.nunique() > 1] or levels[-1:]
    if varying[1:]:
        raise InputError(
            f"The columns of {what} have {len(varying)} levels, and a DataFrame is one variable. "
            "Give each under its own name: {name: frame[name] for name in frame.columns.levels[0]}."
        )
    return varying[0]


def _parse_labels(index: pd.Index, what: str) -> AxisLabels:
    """Read positions from labels of any type: dates, durations, intervals, numbers or text."""
    labels = pd.Series(as_text(index), dtype=object)
    if index.dtype.kind == "O" and labels.str.fullmatch(_ISO_DATE).all():
        index = pd.DatetimeIndex(pd.to_datetime(labels, format="ISO8601", errors="coerce"))
    elif labels.str.fullmatch(_CLOCK).all():
        index = pd.TimedeltaIndex(pd.to_timedelta(labels))
    elif isinstance(index, pd.IntervalIndex):
        index = index.mid
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    if isinstance(index, pd.DatetimeIndex):
        first = str(index.min()).removesuffix(" 00:00:00")
        return replace(_durations(index - index.min()), name=f"time since {first}")
    if isinstance(index, pd.TimedeltaIndex):
        return _durations(index)
    if index.dtype.kind in "iuf":
        return AxisLabels(index.to_numpy(float), "labels")
    return _from_text(labels, what)


def _durations(index: pd.TimedeltaIndex) -> AxisLabels:
    """Durations as numbers, in the largest unit of which all are whole, or else in seconds."""
    seconds = np.asarray(index / pd.Timedelta(seconds=1), float)
    unit = next((u for u in ("d", "h", "min") if not (seconds % seconds_in(u)).any()), "s")
    return AxisLabels(seconds / seconds_in(unit), "labels", unit=unit)


def _from_text(labels: pd.Series, what: str) -> AxisLabels:
    """Read positions from text such as "4000 nm". Labels such as "x1" only count, and have none."""
    found = labels.str.replace("\N{MINUS SIGN}", "-").str.extract(_POSITION)
    prefixes, units = found["prefix"].fillna(""), found["unit"].fillna("")
    is_position = found["number"].notna()
    if not is_position.any():
        return AxisLabels()
    prefix, unit = prefixes[is_position].mode()[0], units[is_position].mode()[0]
    changes = {each: conversion(each, unit) for each in units.unique()}
    is_position &= (prefixes == prefix) & units.map(lambda each: changes[each] is not None)
    if is_position.mean() < _MOSTLY:
        return AxisLabels()
    if not is_position.all():
        raise InputError(
            f"The columns of {what} are positions on an axis, but for "
            f"{listed(labels[~is_position], 3)}. Drop those, or give them beside the curve in a "
            "dict."
        )
    text = found["number"]
    # The hyphen in "band-5" is no sign.
    if prefix not in ("", "t", "T") and labels.str.startswith(f"{prefix}-").all():
        text = text.str.removeprefix("-")
    # "1,000" after "999" has a thousands separator; any other comma is a decimal one.
    grouped = text.map(_THOUSANDS.fullmatch).notna().all() and not text.str.contains("^-?0,").any()
    numbers = text.str.replace(",", "" if grouped else ".").to_numpy(float)
    numbers = numbers * [change.scale if (change := changes[each]) else 1 for each in units]
    is_counter = numbers.min() in (0, 1) and (np.diff(np.sort(numbers)) == 1).all()
    if prefix and not unit and is_counter:
        return AxisLabels()
    return AxisLabels(numbers, "labels", unit=unit)
