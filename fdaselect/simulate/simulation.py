"""Simulated data together with its truth."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import NDArray

from ..curves import Curves


@dataclass(frozen=True, eq=False)
class Simulation:
    """Simulated curves, their outcome, and what was planted.

    Attributes:
        curves: The predictors.
        y: The outcome.
        groups: The cluster of each sample, if there are any.
        causes: The variables that carry the outcome.
        intervals: Where they do, as (variable, start, end) with both ends included.
        levels: The wavelet levels at which they do.
    """

    curves: Curves
    y: pd.Series
    groups: NDArray[Any] | None = None
    causes: tuple[str, ...] = ()
    intervals: tuple[tuple[str, float, float], ...] = ()
    levels: tuple[str, ...] = ()
