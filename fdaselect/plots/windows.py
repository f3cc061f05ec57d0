"""Where windows and intervals begin and end on a drawn axis."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import PathCollection
from matplotlib.path import Path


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


def bars(
    edges: Sequence[tuple[float, float]], bottom: float, height: float, **look: Any
) -> PathCollection:
    """Rectangles as a single path, which stays quick and small where there are thousands."""
    corners = np.empty((len(edges), 4, 2))
    corners[..., 0] = np.reshape(edges, (-1, 2))[:, [0, 1, 1, 0]]
    corners[..., 1] = bottom + height * np.array([0, 0, 1, 1])
    return PathCollection([Path.make_compound_path_from_polys(corners)], **look)
