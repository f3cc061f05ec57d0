"""The even times on which a parameter is given, at its own rate."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pydantic

from ...core.errors import option
from ..base import limits
from ..base.aliases import Floats, Indices, Mask
from ..base.defaults import SAMPLED_FLIGHTS, STEP_TOLERANCE
from ..base.options import Options
from ..base.recordings import lower_quantile


class Grid(NamedTuple):
    """Evenly spaced times, and their step."""

    times: Floats
    step: float

    def as_json(self) -> dict[str, object]:
        """Its ends and its step, unless those do not give the very same times."""
        ends = float(self.times[0]), float(self.times[-1])
        if self.step > 0 and np.array_equal(_even_grid(ends[0], self.step, ends).times, self.times):
            return {"first": ends[0], "last": ends[1], "step": self.step}
        return {"times": self.times.tolist(), "step": self.step}

    @classmethod
    def of(cls, saved: object) -> Grid:
        if isinstance(saved, Grid):
            return saved
        fields = _Saved.model_validate(saved)
        if fields.times:
            return cls(np.array(fields.times, float), fields.step)
        return _even_grid(fields.first, fields.step, (fields.first, fields.last))


class _Saved(pydantic.BaseModel, extra="forbid", allow_inf_nan=False, defer_build=True):
    step: pydantic.PositiveFloat
    first: float = 0.0
    last: float = 0.0
    times: tuple[float, ...] = ()


def choose_grid(
    times: Floats, bounds: Indices, known: Mask, window: tuple[float, float], options: Options
) -> Grid:
    """The grid for the `known` samples at `times`; flight k has bounds[k] up to bounds[k + 1].

    It is the flights' own where they share one, so that no value is interpolated.
    """
    n_known = np.diff(bounds - np.flatnonzero(~known).searchsorted(bounds))
    flights = np.flatnonzero(n_known > 1)
    flights = flights[:: max(1, len(flights) // SAMPLED_FLIGHTS)]
    clocks = [times[rows][known[rows]] for rows in map(slice, bounds[flights], bounds[flights + 1])]
    if options.step is not None:
        return _even_grid(0.0, options.step, window)
    if not clocks:  # at most one value per flight
        middle = lower_quantile(times[known], 0.5) if known.any() else window[0]
        return Grid(np.array([middle]), window[1] - window[0])

    steps = [np.diff(clock) for clock in clocks]
    medians = [lower_quantile(each, 0.5) for each in steps]
    usual = lower_quantile(np.array(medians), 0.5)
    _check_size(usual, window)
    pooled = np.concatenate([s for s, m in zip(steps, medians, strict=True) if m > 0.8 * usual])
    near = pooled[np.abs(pooled - usual) < 0.45 * usual]
    seen = np.unique(np.concatenate(clocks))
    seen = seen[np.diff(seen, prepend=-np.inf) > usual / 1000]
    strides = np.round(np.diff(seen) / near.mean())
    if len(strides) and strides.all():
        own = float((seen[-1] - seen[0]) / strides.sum())
        grid = _even_grid(float(seen[0]), own, window)
        # Times rounded on export, such as 0.33 and 0.67, stay as they were written.
        places = np.round((seen - grid.times[0]) / own).astype(int).clip(0, len(grid.times) - 1)
        if (np.abs(grid.times[places] - seen) < own / 5).all():
            grid.times[places] = seen
            return grid
    if options.stretches and not options.axis:  # The grid must end on 1.
        return _even_grid(0.0, 1 / round(1 / usual), window)
    return _even_grid(0.0, _round_step(float(near.mean()), float(near.std())), window)


def _round_step(step: float, spread: float) -> float:
    """The roundest step, or rate, that the jitter of the clock allows."""
    for digits in range(1, 7):
        for candidate in (float(f"{step:.{digits}g}"), 1 / float(f"{1 / step:.{digits}g}")):
            if abs(candidate - step) <= max(spread / 2, step * 1e-6):
                return candidate
    return step


def _check_size(step: float, window: tuple[float, float]) -> None:
    limits.check(
        (window[1] - window[0]) / step,
        limits.POINTS_PER_CURVE,
        f"points from {window[0]:g} to {window[1]:g} in steps of {step:g}",
        f"If a timestamp is wrong, mend it; otherwise give a shorter {option('window')} or a "
        f"longer {option('step')}.",
    )


def _even_grid(origin: float, step: float, window: tuple[float, float]) -> Grid:
    _check_size(step, window)
    first, last = ((end - origin) / step for end in window)
    times = origin + step * np.arange(
        np.ceil(first - STEP_TOLERANCE), np.floor(last + STEP_TOLERANCE) + 1
    )
    times = np.round(times, 9 - int(np.floor(np.log10(step)))) + 0.0  # no -0.0, no 0.30000000004
    return Grid(times.clip(*window) if len(times) else np.array([window[0]]), step)
