"""Finding outliers by the gap that parts them from all other values."""

import numpy as np

from .aliases import Doubles


def outlier_threshold(
    distances: Doubles, ratio: float, max_share: float, least: float = 0
) -> float:
    """The largest of the `distances` that is no outlier; infinite if there is no outlier.

    Outliers start at the first sorted distance that is over `ratio` times the one before it, and
    over `least`. They are at most `max_share` of all, or a single one.
    """
    top = np.sort(distances)[-1 - max(int(max_share * len(distances)), 1) :]
    jumps = (top[1:] > np.maximum(ratio * top[:-1], least)) & (top[:-1] > 0)
    return float(top[jumps.argmax()]) if jumps.any() else np.inf
