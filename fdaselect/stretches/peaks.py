"""Where a peak that all samples share starts and ends."""

import numpy as np

from ..core.aliases import Floats

_FOOT = 0.05  # a peak is taken to end where it has fallen to this share of its height


def find_peak(values: Floats, near: tuple[int, int]) -> tuple[int, int] | None:
    """The samples [start, stop) of a peak of the mean curve that overlaps `near`, or None.

    The peak's prominence must exceed two standard deviations of the rows (rows, times) about that
    mean.
    """
    mean = values.mean(axis=0, dtype=float)
    spread, width = np.sqrt(values.var(axis=0, dtype=float).mean()), near[1] - near[0]
    first = max(near[0] - width, 0)
    top = first + int(mean[first : near[1] + width].argmax())
    sides = [mean[top::-1], mean[top:]]
    # Each side ends before the curve rises above the top again.
    sides = [side[: np.r_[side > side[0], True].argmax()] for side in sides]
    base = max(side.min() for side in sides)
    if mean[top] - base <= 2 * spread:
        return None
    before, after = (int((side <= base + _FOOT * (mean[top] - base)).argmax()) for side in sides)
    start, stop = top - before, top + after + 1
    return (start, stop) if start < near[1] and near[0] < stop else None
