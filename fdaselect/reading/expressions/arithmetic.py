"""The functions that work value by value.

A condition is 1 where it holds, 0 where it does not, and NaN where that is unknown.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
import pandas as pd

from ..base.aliases import Floats
from ..base.names import label_key
from ..tables.cells import to_number

Numbers: TypeAlias = Floats | float
Text: TypeAlias = pd.Categorical | str
Value: TypeAlias = Numbers | Text

_EARTH_RADIUS = 6_371_008.8  # m: the mean radius of the WGS 84 ellipsoid


def angle_difference(difference: Numbers, turn: float = 360.0) -> Numbers:
    """A difference of angles, from minus half a turn up to half a turn."""
    return (difference + turn / 2) % turn - turn / 2


def wrapped(angle: Numbers, lowest: float, turn: float) -> Numbers:
    """Angles in the range from `lowest`; those that lie in it keep their very digits."""
    is_inside = (angle >= lowest) & (angle <= lowest + turn)
    return np.where(is_inside, angle, (angle - lowest) % turn + lowest)


def comparing(compare: np.ufunc) -> Callable[[Numbers, Numbers], Numbers]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, compare(a, b))


def truth(value: Numbers) -> Numbers:
    """1 for any number but 0; NaN stays."""
    return np.abs(np.sign(value))


def logical_and(a: Numbers, b: Numbers) -> Numbers:
    """`and` in Kleene's three-valued logic: 0 on one side settles it, even beside NaN."""
    return np.where((a == 0) | (b == 0), 0.0, truth(a) * truth(b))


def logical_or(a: Numbers, b: Numbers) -> Numbers:
    """`or` in Kleene's three-valued logic."""
    return np.where(np.fmax(truth(a), truth(b)) == 1, 1.0, a + b)


def choice(condition: Numbers, a: Numbers, b: Numbers) -> Numbers:
    return np.where(np.isnan(condition), np.nan, np.where(condition != 0, a, b))


def within(x: Numbers, low: Numbers, high: Numbers) -> Numbers:
    return np.where((x >= low) & (x <= high), x, np.nan)


def is_blank(x: Value) -> Numbers:
    return np.asarray(pd.isna(np.asarray(x)), float)


def great_circle(lat_1: Numbers, lon_1: Numbers, lat_2: Numbers, lon_2: Numbers) -> Numbers:
    """Metres between two positions in degrees, by the haversine formula."""
    north, east = np.radians(lat_2 - lat_1), np.radians(lon_2 - lon_1)
    cosines = np.cos(np.radians(lat_1)) * np.cos(np.radians(lat_2))
    haversine = np.sin(north / 2) ** 2 + cosines * np.sin(east / 2) ** 2
    return np.asarray(2 * _EARTH_RADIUS * np.arcsin(np.sqrt(np.clip(haversine, 0, 1))))


def equal(left: Value, right: Value) -> Numbers:
    """The operator `=`, for numbers and labels.

    Labels are equal in any letter case, and to the numbers that they spell, as 09 to 9.
    """
    codes: dict[float | str, int] = {}
    are_texts = isinstance(left, Text) and isinstance(right, Text)

    def as_number(label: str) -> float:
        key = label_value(label)
        if are_texts:
            return codes.setdefault(key, len(codes))
        return np.inf if isinstance(key, str) else key

    def as_numbers(value: Value) -> Numbers:
        if isinstance(value, pd.Categorical):
            return np.take(np.array([*map(as_number, value.categories), np.nan]), value.codes)
        return as_number(value) if isinstance(value, str) else value

    return comparing(np.equal)(as_numbers(left), as_numbers(right))


def label_value(label: object) -> float | str:
    """A key for comparing labels: the number that one spells, or else its `label_key`."""
    number = to_number(str(label))
    return label_key(str(label)) if number is None or np.isnan(number) else number
