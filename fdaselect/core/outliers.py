"""Values that lie beyond a gap, far from all the others."""

import numpy as np

from .aliases import Doubles


def last_ordinary(distances: Doubles, ratio: float, max_share: float, least: float = 0) -> float:
    """The distance before the innermost jump by `ratio` to beyond `least`; infinite if none.

    At most `max_share` of the distances may lie beyond the jump, or one of them.
    """
    top = np.sort(distances)[-1 - max(int(max_share * len(distances)), 1) :]
    jumps = (top[1:] > np.maximum(ratio * top[:-1], least)) & (top[:-1] > 0)
    return float(top[jumps.argmax()]) if jumps.any() else np.inf
