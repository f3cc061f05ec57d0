"""Where windows and intervals begin and end on a drawn axis."""

from __future__ import annotations

import numpy as np
import pandas as pd


def half_step(windows: pd.DataFrame) -> float:
    """Half the gap between neighbouring windows.

    `start` and `end` are the times of samples, so windows meet only when widened by this much.
    """
    start, end = windows.sort_values("start")[["start", "end"]].to_numpy(float).T
    gaps = start[1:] - end[:-1]
    return max(float(gaps.min()), 0.0) / 2 if len(gaps) else 0.0


def widened(table: pd.DataFrame, by: float) -> list[tuple[float, float]]:
    """The (left, right) edges of the rows of a table with `start` and `end`."""
    edges = table[["start", "end"]].to_numpy(float) + np.array([-by, by])
    return [(left, right) for left, right in edges]
