"""Numbers and bands of periods, in the user's units."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from ..core.aliases import Doubles
from ..core.units import is_time_unit, seconds_in


def number(value: float, digits: int = 3) -> str:
    """A few significant digits, with an exponent only for extreme sizes."""
    if value == 0 or not 1e-4 <= abs(value) < 1e9:
        return f"{value + 0.0:.{digits}g}"
    return decimal(value, max(0, digits - 1 - math.floor(math.log10(abs(value)))))


def with_digits(estimate: Doubles) -> list[str]:
    """A value and its bounds in rising order, with the digits that the interval supports."""
    values = np.r_[estimate[0], np.sort(estimate[1:])]
    scale = min(np.abs(values).max() / 10, (values[2] - values[1]) / 2)
    if not 1e-6 < scale < 1e6:
        return [number(each) for each in values]
    decimals = -math.floor(math.log10(scale))
    return [f"{round(each, decimals) + 0.0:,.{max(decimals, 0)}f}" for each in values]


def decimal(value: float, decimals: int) -> str:
    """Rounded, without trailing zeros."""
    return exact(round(value, decimals))


def exact(value: float) -> str:
    """The shortest text that reads back as the same number, without an exponent."""
    return np.format_float_positional(value + 0.0, trim="-")


def periods(unit: str, shortest: float, longest: float) -> str:
    """Such as "8 to 16 s" or "over 64 s"."""
    upper = "" if math.isinf(longest) else f" to {number(longest)}"
    return f"{'' if upper else 'over '}{number(shortest)}{upper} {unit}".rstrip()


def band_name(unit: str, low: float, high: float) -> str:
    """A band of frequencies, such as "1312 to 1375 Hz" or "0.2 to 0.25 cycles per nm"."""
    in_hertz = is_vibration(unit, 1.0)
    per = "Hz" if in_hertz else f"cycles per {unit or 'unit of the axis'}"
    seconds = seconds_in(unit) if in_hertz else 1.0
    return f"{number(low / seconds)} to {number(high / seconds)} {per}"


def is_vibration(unit: str, period: float) -> bool:
    """Whether a period is a second at most, and so is better known by its frequency."""
    return is_time_unit(unit) and period * seconds_in(unit) <= 1


def passed_steps(table: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Whether each row is `selected` and `significant`; neither where its step did not run."""
    measures = table.reindex(columns=["selected", "p_fdr"])
    return pd.DataFrame(
        {"selected": measures["selected"].eq(True), "significant": measures["p_fdr"] <= alpha}
    )
