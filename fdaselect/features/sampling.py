"""Resampling one variable to the even grid on which it is transformed, and back."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..core.aliases import Columns, Doubles, Floats, Mask
from ..inputs.curves import Curve

_EVEN_WITHIN = 0.25  # of a step: times that were only rounded still lie on their grid
_GAP_RATIO = 4  # one step this much longer than those beside it is a gap, not a change of rate
_LASTING_STEPS = 4  # a rate counts if it lasts this long; two close samples are jitter
# An even grid has at most 8 times the recorded points, or 4,096. This bounds the work of, say, a
# log-spaced grid.
_MAX_GROWTH, _ALWAYS_ALLOWED = 8, 4096
_MIN_KNOTS = 8  # fewer changes can be evenly spaced by accident
_FIRST_LOOK_ROWS = 50  # most variables show in a few rows that they are at their own rate
_ROUND_OFF_UNITS = 4  # a second difference adds up the rounding of four values


@dataclass(frozen=True, eq=False)
class EvenGrid:
    """An even grid of points, `step` apart but for a first or last one and across a long gap.

    Attributes
    ----------
    recorded : ndarray of shape (times,)
        The curve's own times.
    places : ndarray of shape (points,)
        Where each point lies among the recorded samples; a fraction is between two.
    step : float
        In the units of the times.
    """

    recorded: Doubles
    places: Doubles
    step: float

    @classmethod
    def of(cls, curve: Curve, *, at_native_rate: bool) -> EvenGrid:
        """Choose the even grid for a curve.

        With `at_native_rate`, it leaves out samples that only repeat or interpolate others, as when
        a slow sensor is logged at a faster rate.
        """
        if not is_even(curve.times):
            return cls(curve.times, *_even_places(curve.times))
        every, places = 1, np.arange(len(curve.times))
        if at_native_rate:
            every, places = native_samples(curve.values)
        return cls(curve.times, places.astype(float), curve.step * every)

    def take(self, values: Floats) -> Floats:
        """Resample curves (samples, times) to the points, by interpolating or averaging."""
        before = self.places.astype(np.intp)
        if not (share := self.places - before).any():
            return values if np.array_equal(before, self._sample_numbers) else values[:, before]
        after = np.minimum(before + 1, len(self.recorded) - 1)
        points = values[:, before] * (1 - share) + values[:, after] * share
        # Where samples are denser than points, each is averaged in and none skipped.
        on_grid = np.interp(self._sample_numbers, self.places, np.arange(len(self.places)))
        nearest = on_grid.round().astype(int)
        point, first, count = np.unique(nearest, return_index=True, return_counts=True)
        means = np.add.reduceat(values, first, axis=1, dtype=float) / count
        points[:, point[count > 1]] = means[:, count > 1]
        return points

    def restore(self, points: Doubles) -> Doubles:
        """Interpolate curves (samples, points) back to the recorded times."""
        if np.array_equal(self.places, self._sample_numbers):
            return points
        return np.array([np.interp(self._sample_numbers, self.places, row) for row in points])

    def time_of(self, points: Doubles) -> Doubles:
        """The times of positions on the grid, which may lie between two points."""
        places = np.interp(points, np.arange(len(self.places)), self.places)
        return np.interp(places, self._sample_numbers, self.recorded)

    def covered(self, first: Columns, last: Columns) -> tuple[Columns, Columns]:
        """The first and last recorded sample of each run of points, up to the next point.

        A run that holds none gives a last sample before its first.
        """
        starts = np.ceil(np.append(self.places, len(self.recorded))).astype(np.intp)
        return starts[first], starts[last + 1] - 1

    @property
    def _sample_numbers(self) -> Columns:
        return np.arange(len(self.recorded))


def is_even(times: Doubles) -> bool:
    """Whether the times are evenly spaced, but for rounding."""
    even = np.linspace(times[0], times[-1], len(times))
    return len(times) < 3 or bool(np.abs(times - even).max() <= _EVEN_WITHIN * (even[1] - even[0]))


def steps_without_gaps(times: Doubles) -> Doubles:
    """The steps between times, with each gap cut down to the longer step beside it."""
    steps = np.diff(times)
    padded = np.pad(steps, 1, mode="reflect")
    beside = np.maximum(padded[:-2], padded[2:])
    return np.where(steps > _GAP_RATIO * beside, beside, steps)


def _even_places(times: Doubles) -> tuple[Doubles, float]:
    """The `places` and `step` of an even grid for uneven times, at their finest lasting rate.

    A gap gets at most as many points as there are samples.
    """
    steps = np.diff(times)
    gaps = steps > steps_without_gaps(times)
    step = sliding_window_view(steps, min(_LASTING_STEPS, len(steps))).mean(axis=1).min()
    limit = max(_MAX_GROWTH * len(times), _ALWAYS_ALLOWED)
    step = max(step, steps[~gaps].sum() / limit)
    # Whole steps across a gap, so that the samples after it are met and not interpolated.
    across = np.clip(np.round(steps / step), 1, min(len(times), limit // max(gaps.sum(), 1)))
    positions = np.append(0, np.cumsum(np.where(gaps, across, steps / step)))
    points = np.linspace(0, positions[-1], round(positions[-1]) + 1)
    # Rounded, so that a point on a sample is not a hair before or after it.
    places = np.interp(points, positions, np.arange(len(times))).round(6)
    return places, float(step * points[1])


def native_samples(values: Floats) -> tuple[int, Columns]:
    """Detect a curve that was held or linearly interpolated from a slower rate.

    Returns the step, in samples, between its original values, and their positions.
    """
    n_times = values.shape[1]
    for rows in (values[:: 1 + len(values) // _FIRST_LOOK_ROWS], values):
        tolerance = _ROUND_OFF_UNITS * np.finfo(values.dtype).eps * np.abs(rows).max()
        changes = np.abs(np.diff(rows)) > tolerance
        step, phase = _hold_length(rows, changes), 0
        if step == 1:
            step, phase = _knot_lattice(np.abs(np.diff(rows, 2)) > tolerance)
        if step == 1:
            return 1, np.arange(n_times)
    places = np.union1d([0], np.arange(phase, n_times, step))
    # A window that ends between two updates can hold one more value.
    return step, np.append(places, n_times - 1) if changes[:, places[-1] :].any() else places


def _knot_lattice(is_knot: Mask) -> tuple[int, int]:
    """The largest step, and the phase, of an even lattice that holds every knot of every row.

    A knot is a sample at which a curve jumps or bends. Column k of `is_knot` is for sample k + 1.
    """
    knots = 1 + np.flatnonzero(is_knot.any(axis=0))
    if len(knots) < _MIN_KNOTS:
        return 1, 0
    step = int(np.gcd.reduce(np.diff(knots)))
    return step, int(knots[0] % step)


def _hold_length(rows: Floats, changes: Mask) -> int:
    """For how many samples each value is repeated; 1 if it is not.

    `changes` marks where the next value differs. Rows that were cut at an event may each change at
    a phase of their own.
    """
    if (step := _knot_lattice(changes)[0]) > 1:
        return step
    row, at = np.nonzero(changes)
    step = int(np.gcd.reduce(np.diff(at)[np.diff(row) == 0]))
    if step < 2:
        return 1
    # In a pulse or a square wave, the phase is all there is to know.
    n_levels = 1 + np.count_nonzero(np.diff(np.sort(rows)), axis=1)
    return step if np.median(n_levels) >= _MIN_KNOTS else 1
