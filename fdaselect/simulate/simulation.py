"""Simulated data together with its truth."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..inputs.curves import Curves


@dataclass(frozen=True, eq=False)
class Simulation:
    """Simulated curves, their outcome, and what was planted.

    Attributes
    ----------
    curves : Curves
        The predictors.
    y : Series of shape (samples,)
        The outcome.
    groups : ndarray of shape (samples,), or None
        The cluster of each sample, if there are any.
    causes : tuple of str
        The variables that carry the outcome.
    intervals : tuple of (variable, start, end)
        Where they do, with both ends included.
    levels : tuple of str
        The wavelet levels at which they do.
    """

    curves: Curves
    y: pd.Series
    groups: NDArray[np.str_] | None = None
    causes: tuple[str, ...] = ()
    intervals: tuple[tuple[str, float, float], ...] = ()
    levels: tuple[str, ...] = ()
