"""Numbers and curves in the compact forms that the page's script reads."""

import math
import string
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ...core.aliases import Doubles, Floats

DIGITS = string.ascii_letters + string.digits + "-_"
"""Two of these hold a value to a 4,000th of its curve's range. JSON and HTML escape none."""

_MISSING_CODE = len(DIGITS) ** 2 - 1
_MAX_DECIMALS = 20  # the most that all browsers format


def encode(curves: Floats) -> list[tuple[float, float, str]]:
    """For each row: its lowest and its highest value, and the values between them as text."""
    curves = np.where(np.isfinite(curves), curves, np.nan).astype(float)
    low, high = (np.nan_to_num(each.reduce(curves, axis=1)) for each in (np.fmin, np.fmax))
    fractions = (curves - low[:, None]) / np.where(high > low, high - low, 1)[:, None]
    codes = np.nan_to_num(np.rint(fractions * (_MISSING_CODE - 1)), nan=_MISSING_CODE).astype(int)
    digits = np.frombuffer(DIGITS.encode(), np.uint8)[np.stack(np.divmod(codes, len(DIGITS)), 2)]
    texts = [row.tobytes().decode() for row in digits]
    return list(zip(shortest(low), shortest(high), texts, strict=True))


def thin(curves: Floats, max_points: int) -> Floats:
    """The lowest and the highest value of each of some equal bins, so that no spike is lost."""
    if curves.shape[1] <= max_points:
        return curves
    n_bins = max_points // 2
    starts = np.arange(n_bins) * curves.shape[1] // n_bins
    low, high = (each.reduceat(curves, starts, axis=1) for each in (np.fmin, np.fmax))
    falls = curves[:, starts] > curves[:, np.r_[starts[1:], 0] - 1]
    in_order = np.stack([np.where(falls, high, low), np.where(falls, low, high)], axis=2)
    return in_order.reshape(len(curves), 2 * len(starts))


def thin_times(times: Doubles, max_points: int) -> list[float]:
    """Where the values of `thin` are drawn: at the first and the last time of each bin."""
    return shortest(thin(times[None], max_points)[0], 12)


def shortest(values: ArrayLike, digits: int = 7) -> list[Any]:
    """With so many significant digits, and None for what JSON cannot hold."""
    numbers = np.asarray(values, float).tolist()
    return [float(f"{each:.{digits}g}") if math.isfinite(each) else None for each in numbers]


def decimals_for(values: ArrayLike) -> int:
    """The decimals that show three digits of the values' spread; none for whole numbers."""
    numbers = np.asarray(values, float)
    numbers = numbers[np.isfinite(numbers)]
    if (numbers == np.rint(numbers)).all():
        return 0
    spread = np.ptp(np.quantile(numbers, [0.05, 0.95])) or np.abs(numbers).max()
    return int(np.clip(2 - math.floor(math.log10(spread)), 0, _MAX_DECIMALS))


def rounded(values: ArrayLike, decimals: int) -> list[Any]:
    """With None for what JSON cannot hold."""
    numbers = np.asarray(values, float).tolist()
    return [round(each, decimals or None) if math.isfinite(each) else None for each in numbers]


def as_labels(values: ArrayLike | pd.Series) -> dict[str, list[Any]]:
    """The distinct `labels`, and as `values` each one's position among them, or None."""
    codes, labels = pd.factorize(np.asarray(values, object))
    return {
        "values": [code if code >= 0 else None for code in codes.tolist()],
        "labels": [str(label) for label in labels],
    }
