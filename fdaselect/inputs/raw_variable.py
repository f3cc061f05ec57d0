"""One variable as it was given, before it is joined to the others."""

from __future__ import annotations

from dataclasses import dataclass, field

import pandas as pd

from ..core.aliases import Floats
from ..core.notes import Note
from .arrays import Axes
from .axis_labels import AxisLabels


@dataclass(frozen=True, eq=False)
class RawVariable:
    """A curve (samples, times) or a scalar, with whatever labels its axes came with."""

    values: Floats | pd.Series
    axis: AxisLabels = field(default_factory=AxisLabels)
    index: pd.Index | None = None
    unit: str = ""

    @property
    def is_curve(self) -> bool:
        return self.values.ndim == 2


@dataclass(frozen=True, eq=False)
class ParsedInput:
    """The variables of one object, whether it names them, and the order of its axes."""

    parts: dict[str, RawVariable]
    is_named: bool = True
    axes: Axes | None = None
    notes: tuple[Note, ...] = ()
