"""What a parameter, or the value of an expression, is."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ...core.units import Conversion, unit_key
from .aliases import Floats

Kind = Literal["continuous", "discrete", "angle"]

_DIGITS = 12  # that a conversion keeps, so that 30.48 m is 100 ft and not a little more


@dataclass(frozen=True)
class ValueType:
    """A unit and a kind.

    Attributes:
        turn: For an angle, a full turn in its unit; otherwise 0.
        is_signed: Whether an angle runs from minus half a turn, and not from 0.
        is_ratio: Whether it is known to have no unit, as a condition or a cosine.
        states: The codes and labels of a discrete that is recorded as numbers.
    """

    unit: str = ""
    kind: Kind = "continuous"
    turn: float = 0.0
    is_signed: bool = False
    is_ratio: bool = False
    is_text: bool = False
    states: tuple[tuple[float, str], ...] = ()

    @property
    def lowest(self) -> float:
        """Where the range of an angle begins."""
        return -self.turn / 2 if self.is_signed else 0.0

    def is_like(self, other: ValueType) -> bool:
        """Whether they are equal but for the spelling of the unit."""
        is_same_unit = unit_key(self.unit) == unit_key(other.unit)
        return is_same_unit and self == replace(other, unit=self.unit)


def converted(values: Floats, conversion: Conversion) -> Floats:
    """Values in double precision, in another unit."""
    exact = values * conversion.scale + conversion.offset
    size = np.abs(exact) + abs(conversion.offset)
    powers = np.floor(np.log10(np.where(np.isfinite(size) & (size > 0), size, 1.0)))
    scales = 10.0 ** np.clip(_DIGITS - 1 - powers, 0, 22)  # Doubles hold these powers exactly.
    return np.asarray(np.round(exact * scales) / scales)
