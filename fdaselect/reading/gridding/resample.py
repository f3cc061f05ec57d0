"""Put samples on a grid: short gaps are bridged, and long ones stay missing."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.aliases import Floats, Indices, Mask
from ..base.defaults import MAX_MISSING_SAMPLES, ONE_LOST, STEP_TOLERANCE
from .grid import Grid

_SAME_TIME = 1e-5  # of a step: over the rounding of doubles in a key of 1e10 steps
_CHUNK = 1 << 16  # holes filled at once, so that an array of doubles (512 kB) stays in cache


@dataclass(frozen=True)
class SampleTimes:
    """Distinct times in order; flight k has those from bounds[k] up to bounds[k + 1]."""

    flights: Indices
    times: Floats
    bounds: Indices


class GridPositions(NamedTuple):
    """Where the points of a grid lie on a clock, flight after flight.

    Attributes:
        rows: The last row up to each point.
        between: The points that lie between that row and the next, with no gap.
        weights: How far each point lies towards the next row; None if none is `between`.
        in_gaps: The points that are neither on a row nor between two close ones.
        lookahead: The steps from a point between two rows to the next, and to the one before.
    """

    rows: Indices
    between: Mask
    weights: Floats | None
    in_gaps: Indices
    lookahead: Indices


class Resampled(NamedTuple):
    """Values of shape (flights, times), and how they came about.

    Attributes:
        bridged: Which of them fill a gap.
        lookahead: For each, how many steps later in the flight the last sample behind it lies.
        moved: For each flight, whether any lie off its clock.
    """

    values: Floats
    bridged: Mask
    lookahead: Indices
    moved: Mask


def locate(clock: SampleTimes, grid: Grid) -> GridPositions:
    """Find each grid point among the clock's times, once for all parameters that share both."""
    n_flights = len(clock.bounds) - 1
    points = (grid.times - grid.times[0]) / grid.step
    span = points[-1] + 8
    # One axis on which the flights follow each other, with a gap between them.
    keys = ((clock.times - grid.times[0]) / grid.step).clip(-2, span - 6) + clock.flights * span
    targets = (np.arange(n_flights)[:, None] * span + points).ravel()
    rows = np.searchsorted(keys, targets + _SAME_TIME, side="right") - 1
    off = np.flatnonzero(np.abs(keys[rows] - targets) > _SAME_TIME)
    left, right = rows[off], (rows[off] + 1) % len(keys)
    close = (right > left) & (left >= 0) & (keys[right] - keys[left] <= ONE_LOST + _SAME_TIME)
    before, after = clock.times[left[close]], clock.times[right[close]]
    times = grid.times[off[close] % len(points)]
    weights, lookahead = np.zeros(len(rows)), np.zeros((2, len(rows)), np.uint8)
    weights[off[close]] = (times - before) / (after - before)
    lookahead[:, off[close]] = _in_steps(after - times, grid), _in_steps(times - before, grid)
    between = np.zeros(len(rows), bool)
    between[off[close]] = True
    return GridPositions(rows, between, weights if close.any() else None, off[~close], lookahead)


def resample(
    values: Floats,
    clock: SampleTimes,
    positions: GridPositions,
    grid: Grid,
    hold: bool,
    max_gap: float | None,
    falls: bool,
) -> Resampled:
    """Interpolate values on a `clock` linearly or, with `hold`, by a zero-order hold.

    If the axis `falls`, the flight runs towards its lower values.
    """
    shape = len(clock.bounds) - 1, len(grid.times)
    result = values.take(positions.rows)
    if positions.weights is not None and not hold:
        rises = values.take(positions.rows + 1, mode="clip") - result
        np.add(result, rises * positions.weights, out=result, where=positions.between)
    result[positions.in_gaps] = np.nan
    n_blanks = np.diff(np.flatnonzero(np.isnan(values)).searchsorted(clock.bounds))
    has_values = np.diff(clock.bounds) > n_blanks
    moved = positions.between.reshape(shape).any(axis=1) & has_values
    lookahead = np.zeros(shape, np.min_scalar_type(shape[1]))
    if positions.weights is not None and (falls or not hold):
        lookahead[:] = positions.lookahead[int(falls)].reshape(shape)
    resampled = Resampled(result.reshape(shape), np.zeros(shape, bool), lookahead, moved)

    holes = np.flatnonzero(np.isnan(resampled.values) & has_values[:, None])
    if len(holes):
        _bridge(resampled, holes, positions.rows[holes], values, clock, grid, hold, max_gap, falls)
    return resampled


def _bridge(
    result: Resampled,
    holes: Indices,
    rows_before: Indices,
    values: Floats,
    clock: SampleTimes,
    grid: Grid,
    hold: bool,
    max_gap: float | None,
    falls: bool,
) -> None:
    """Fill the holes whose neighbours with values are near enough."""
    known = np.flatnonzero(~np.isnan(values))
    bounds, next_rows = known.searchsorted(clock.bounds), known.searchsorted(rows_before, "right")
    first, last = bounds[:-1], bounds[1:] - 1
    longest = longest_bridged_gap(_spacings(clock.times, known, bounds, grid.step), max_gap)
    for start in range(0, len(holes), _CHUNK):
        flight, point = np.divmod(holes[start : start + _CHUNK], len(grid.times))
        after = next_rows[start : start + _CHUNK]
        left = known[np.maximum(after - 1, first[flight])]
        right = known[np.minimum(after, last[flight])]
        time, left_time = grid.times[point], clock.times[left]
        gap, edge = clock.times[right] - left_time, left == right
        # At an edge the nearest value is repeated, over half the distance that is bridged.
        to_end = np.where(time < left_time, left_time - grid.times[0], grid.times[-1] - left_time)
        short = np.where(edge, 2 * to_end, gap) <= np.take(longest, flight)
        new = values[left].astype(float)
        if not hold:
            new += (values[right] - new) * ((time - left_time) / np.where(edge, np.inf, gap))
        result.values[flight, point] = np.where(short, new, np.nan)
        steps = np.where(edge, np.abs(time - left_time), gap) / grid.step
        in_gap = steps > np.where(edge, 1 - _SAME_TIME, ONE_LOST)
        result.bridged[flight, point] = short & in_gap
        ahead = time - left_time if falls else (left_time if hold else clock.times[right]) - time
        result.lookahead[flight, point] = _in_steps(ahead, grid) * short
        result.moved[flight[short & ~in_gap]] = True


def _in_steps(durations: Floats, grid: Grid) -> Floats:
    return np.asarray(np.ceil(durations / grid.step - _SAME_TIME).clip(0, len(grid.times)))


def _spacings(times: Floats, known: Indices, bounds: Indices, step: float) -> Floats:
    """Each flight's usual time between its `known` rows, if that is longer than the grid's step."""
    spacings: Floats = np.full(len(bounds) - 1, step)
    enough = np.diff(bounds) > MAX_MISSING_SAMPLES
    probes = np.linspace(bounds[:-1][enough], bounds[1:][enough] - 2, 5).astype(int)
    own = np.median(times[known[probes + 1]] - times[known[probes]], axis=0)
    spacings[enough] = np.maximum(own, step)
    return spacings


def longest_bridged_gap(step: Floats | float, max_gap: float | None) -> Floats | float:
    """The longest time between two samples, `step` apart as a rule, that is interpolated."""
    if max_gap is None:
        return step * (MAX_MISSING_SAMPLES + 1.01)  # a hundredth of a step for jitter
    return np.maximum(max_gap * (1 + STEP_TOLERANCE), ONE_LOST * step)
