"""Put samples on a grid: short gaps are bridged, and long ones stay missing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .cells import Floats
from .grid import Grid
from .recordings import Indices, Mask

MAX_MISSING_SAMPLES = 5

_SAME_TIME = 1e-3  # of a step
_CHUNK = 1 << 16


@dataclass(frozen=True)
class Clock:
    """Distinct times in order; flight k has those from bounds[k] up to bounds[k + 1]."""

    flights: Indices
    times: Floats
    bounds: Indices

    def where(self, known: Mask) -> Clock:
        if known.all():
            return self
        rows = np.flatnonzero(known)
        return Clock(self.flights[rows], self.times[rows], np.searchsorted(rows, self.bounds))


class Places(NamedTuple):
    """For each flight and grid point, the last row up to it, and whether that row is on it."""

    rows: Indices
    hit: Mask


class Resampled(NamedTuple):
    """Values (flights, times), and how many of each flight bridge a gap or lie between samples."""

    values: Floats
    filled: Indices
    moved: Indices


def locate(clock: Clock, grid: Grid) -> Places:
    """The costly search, which all parameters on one clock and grid share."""
    n_flights = len(clock.bounds) - 1
    points = (grid.times - grid.times[0]) / grid.step
    span = points[-1] + 4
    # One axis on which the flights follow each other.
    keys = ((clock.times - grid.times[0]) / grid.step).clip(-1.5, span - 2.5) + clock.flights * span
    targets = (np.arange(n_flights)[:, None] * span + points).ravel()
    rows = np.searchsorted(keys, targets + _SAME_TIME, side="right") - 1
    return Places(rows, np.abs(keys[rows] - targets) <= _SAME_TIME)


def resample(
    values: Floats, known: Clock, places: Places, grid: Grid, hold: bool, max_gap: float | None
) -> Resampled:
    """`values` lie on the clock of `places`; `known` is the part of it where they are not NaN."""
    n_flights, n_points = len(known.bounds) - 1, len(grid.times)
    result = values[places.rows]
    result[~places.hit] = np.nan
    filled, moved = np.zeros((2, n_flights), int)
    counts = np.diff(known.bounds)
    todo = np.flatnonzero(np.isnan(result).reshape(n_flights, n_points) & (counts > 0)[:, None])
    if len(todo):
        is_known = ~np.isnan(values)
        n_known_before = np.concatenate([[0], np.cumsum(is_known)])
        values, times = values[is_known], known.times
        first, last = known.bounds[:-1], known.bounds[1:] - 1
        spacing, longest = _spacing_and_longest_gap(known, grid.step, max_gap)
    for start in range(0, len(todo), _CHUNK):
        cells = todo[start : start + _CHUNK]
        flight, point = np.divmod(cells, n_points)
        after = n_known_before[places.rows[cells] + 1]
        left, right = np.maximum(after - 1, first[flight]), np.minimum(after, last[flight])
        time, left_time = grid.times[point], times[left]
        gap = times[right] - left_time
        edge = left == right
        # At an edge the nearest value is repeated, over half the distance that is bridged.
        to_end = np.where(time < left_time, left_time - grid.times[0], grid.times[-1] - left_time)
        short = np.where(edge, 2 * to_end, gap) <= longest[flight]
        new = values[left].astype(float)
        if not hold:
            new += (values[right] - new) * ((time - left_time) / np.where(edge, np.inf, gap))
        result[cells] = np.where(short, new, np.nan)
        in_gap = np.where(edge, 1.51 * np.abs(time - left_time), gap) > 1.5 * spacing[flight]
        filled += np.bincount(flight[short & in_gap], minlength=n_flights)
        moved += np.bincount(flight[short & ~in_gap], minlength=n_flights)
    return Resampled(result.reshape(n_flights, n_points), filled, moved)


def _spacing_and_longest_gap(
    known: Clock, step: float, max_gap: float | None
) -> tuple[Floats, Floats]:
    """For each flight. One that was recorded more slowly than the grid has no gaps for that."""
    spacing = np.full(len(known.bounds) - 1, step)
    counts = np.diff(known.bounds)
    enough = counts > MAX_MISSING_SAMPLES
    first, last = known.bounds[:-1][enough], known.bounds[1:][enough] - 1
    probes = np.linspace(first, last - 1, 5).astype(int)
    own = np.median(known.times[probes + 1] - known.times[probes], axis=0)
    spacing[enough] = np.maximum(own, step)
    usual = np.maximum((MAX_MISSING_SAMPLES + 1.01) * step, 2.01 * spacing)
    return spacing, usual if max_gap is None else np.maximum(max_gap * 1.001, 1.5 * spacing)
