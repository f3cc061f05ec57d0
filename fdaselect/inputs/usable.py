"""Which variables an analysis can use."""

from enum import Enum
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.aliases import Mask

MAX_MISSING_SHARE = 0.5  # beyond it, a variable would be more filler than record
# A curve's ends are cut where fewer samples than this reach; the second if need be.
_OBSERVED_SHARES = (0.25, 1 - MAX_MISSING_SHARE)


class Flaw(Enum):
    """Why a variable is left out: the words for one variable, and for several."""

    EMPTY = ("it is empty", "they are empty")
    SPARSE = ("over half of its values are missing", "over half of their values are missing")
    CONSTANT = ("it is constant", "they are constant")
    SAME = ("it is the same curve in every sample", "each is the same curve in every sample")


def is_flag(values: NDArray[Any]) -> bool:
    """Whether a scalar is 1 or blank, as in a column of ticks. Blank then means no."""
    if values.ndim != 1:
        return False
    missing = pd.isna(values)
    return bool(missing.any()) and pd.unique(values[~missing]).tolist() == [1]


def observed_span(missing: Mask) -> slice:
    """The slice of times that is left when a curve's mostly missing ends are cut off.

    `missing` has the shape (samples, times).
    """
    present = missing[~missing.all(axis=1)]
    for least in _OBSERVED_SHARES if present.any() else ():
        times = np.flatnonzero(present.mean(axis=0) <= 1 - least)
        if len(times) > 1 and present[:, times[0] : times[-1] + 1].mean() <= MAX_MISSING_SHARE:
            return slice(times[0], times[-1] + 1)
    return slice(None)


def flaw_of(values: NDArray[Any]) -> Flaw | None:
    """The reason why a curve (samples, times) or a scalar (samples,) is unusable, or None."""
    missing = pd.isna(values)
    if missing.all():
        return Flaw.EMPTY
    if is_flag(values):
        return None
    if values.ndim == 2 and missing.any():
        span = observed_span(missing)
        values, missing = values[:, span], missing[:, span]
    if missing.mean() > MAX_MISSING_SHARE:
        return Flaw.SPARSE
    if values.ndim == 1:
        return Flaw.CONSTANT if len(pd.unique(values[~missing])) == 1 else None
    lowest, highest = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    if (highest > lowest).any():
        return None
    return Flaw.CONSTANT if np.nanmin(lowest) == np.nanmax(highest) else Flaw.SAME


def unusable_reason(values: NDArray[Any]) -> str | None:
    """The end of the sentence "It was left out because ...", or None for a usable variable."""
    flaw = flaw_of(values)
    if flaw is Flaw.SPARSE:
        return f"{pd.isna(values).mean():.0%} of its values are missing"
    return None if flaw is None else flaw.value[0]
