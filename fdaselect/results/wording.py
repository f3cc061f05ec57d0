"""Numbers, stretches of the axis and bands of periods, in the user's units."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from .record import Record

_TIME_UNITS = {"ms", "s", "sec", "seconds", "min", "minutes", "h", "hours", "d", "days"}
_SECONDS = {"ms": 1e-3, "s": 1.0, "sec": 1.0, "seconds": 1.0}


def number(value: float, digits: int = 3) -> str:
    """A few significant digits, with an exponent only for extreme sizes."""
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value + 0.0:.{digits}g}"
    return _decimal(value, max(0, digits - 1 - math.floor(math.log10(abs(value)))))


def stretch(result: Record, start: float, end: float) -> str:
    """Such as "from 20 to 12 s before time 0" or "for wavelength from 920 to 940 nm"."""
    unit = _unit(result)
    scale = (end - start) or abs(end) or 1.0
    decimals = max(2, 2 - math.floor(math.log10(scale)))
    is_time = result.time_unit in _TIME_UNITS
    if is_time and start < 0 and end <= 0:
        first, last = _decimal(-start, decimals), _decimal(-end, decimals)
        if start == end:
            return f"{first}{unit} before time 0"
        if end == 0:
            return f"in the last {first}{unit} before time 0"
        return f"from {first} to {last}{unit} before time 0"
    first, last = _decimal(start, decimals), _decimal(end, decimals)
    if start == end:
        return f"at {result.time_name} = {first}{unit}"
    return f"{'' if is_time else f'for {result.time_name} '}from {first} to {last}{unit}"


def periods(unit: str, shortest: float, longest: float) -> str:
    """Such as "8 to 16 s" or "over 64 s"."""
    upper = "" if math.isinf(longest) else f" to {number(longest)}"
    return f"{'' if upper else 'over '}{number(shortest)}{upper} {unit}".rstrip()


def band_name(unit: str, low: float, high: float) -> str:
    """A band of frequencies, such as "1312 to 1375 Hz" or "0.2 to 0.25 cycles per nm"."""
    per = "Hz" if unit in _SECONDS else f"cycles per {unit or 'unit of the axis'}"
    seconds = _SECONDS.get(unit, 1.0)
    return f"{number(low / seconds)} to {number(high / seconds)} {per}"


def verdicts(table: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Whether each row is `selected` and `significant`; neither where its step did not run."""
    measures = table.reindex(columns=["selected", "p_fdr"])
    return pd.DataFrame(
        {"selected": measures["selected"].eq(True), "significant": measures["p_fdr"] <= alpha}
    )


def _unit(result: Record) -> str:
    return f" {result.time_unit}" if result.time_unit else ""


def _decimal(value: float, decimals: int) -> str:
    return np.format_float_positional(round(value, decimals) + 0.0, trim="-")
