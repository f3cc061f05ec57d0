"""Which variables an analysis can use."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

MAX_MISSING_SHARE = 0.5


def unusable_reason(values: NDArray[Any]) -> str | None:
    """Why a curve (samples, times) or a scalar (samples,) is left out, or None if it is not.

    The reason completes the sentence "It was left out because ...".
    """
    missing = pd.isna(values)
    share = float(missing.mean())
    if share == 1:
        return "it is empty"
    if share > MAX_MISSING_SHARE:
        return f"{share:.0%} of its values are missing"
    if values.ndim == 1:
        return "it is constant" if len(pd.unique(values[~missing])) == 1 else None
    lowest, highest = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    if (highest > lowest).any():
        return None
    constant = np.nanmin(lowest) == np.nanmax(highest)
    return "it is constant" if constant else "it is the same curve in every sample"
