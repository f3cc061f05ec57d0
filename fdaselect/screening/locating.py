"""Placing a clear departure: the scanned stretches find it, but seldom have its edges.

Every box and ramp near the scanned stretch is fitted by weighted least squares, and the one that
explains most is taken, as in a generalised likelihood ratio test (Willsky and Jones, 1976).
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..core.aliases import Columns, Doubles, Floats, Mask
from .summaries import Singles

_REACH = 3  # widths to either side: the scan may have caught only one end of a swing
_MIN_RAMP = 3  # cells: a shorter ramp is a step that falls within a cell


class Place(NamedTuple):
    """Runs of cells, over which a departure is a ramp or else a box.

    Attributes
    ----------
    sizes : array
        A box's height; of a ramp, half the difference between the means of its halves.
    """

    firsts: Columns
    stops: Columns
    is_ramp: Mask
    sizes: Floats


def locate(
    departures: Singles, spreads: Singles, scanned: tuple[Columns, Columns], is_local: Mask
) -> Place:
    """Place each sample's departure near its `scanned` run of cells.

    `departures` are (cells, samples), and `spreads` (cells, 1). One that `is_local` stands out
    from the sample's own level, which is then fitted too. Any other is a box on the usual curve.
    """
    shapes, firsts, stops, is_ramp = _templates(len(departures))
    reach = _REACH * (scanned[1] - scanned[0])
    low, high = scanned[0] - reach, scanned[1] + reach
    cells = np.arange(len(departures))[:, None]
    is_used = (low <= cells) & (cells < high) & ~np.isnan(departures + spreads)
    values, weights = np.where(is_used, departures, 0.0), np.where(is_used, spreads**-2.0, 0.0)
    values, weights = values.astype(float), weights / np.maximum(weights.max(axis=0), 1e-30)
    # One more cell at 0 draws the own level to the usual one, so a wide offset stays a box.
    total = np.where(is_local, weights.sum(axis=0) + 1, np.inf)
    sums = shapes @ weights
    products = shapes @ (weights * values) - sums * ((weights * values).sum(axis=0) / total)
    squares = np.maximum(shapes**2 @ weights - sums**2 / total, 1e-12)
    is_allowed = (low <= firsts[:, None]) & (stops[:, None] <= high)
    is_allowed &= is_local | ~is_ramp[:, None]
    best = np.where(is_allowed, products**2 / squares, -1).argmax(axis=0)
    at = best, np.arange(len(best))
    return Place(firsts[best], stops[best], is_ramp[best], products[at] / squares[at])


@lru_cache(maxsize=16)
def _templates(n_cells: int) -> tuple[Doubles, Columns, Columns, Mask]:
    """(templates, cells) of size 1, the shortest first; their runs, and which are ramps."""
    cells, found = np.arange(n_cells), []
    for width in range(1, n_cells + 1):
        for first in range(n_cells - width + 1):
            is_inside = (first <= cells) & (cells < first + width)
            found.append((is_inside * 1.0, first, first + width, False))
            if width >= _MIN_RAMP:
                drift = 4 * np.clip((cells + 0.5 - first) / width, 0, 1)
                # A swing about the level, and a drift after which the level stays changed.
                for ramp in (np.where(is_inside, drift - 2, 0), drift):
                    found.append((ramp, first, first + width, True))
    shapes, firsts, stops, is_ramp = map(np.array, zip(*found, strict=True))
    return shapes, firsts, stops, is_ramp
