"""Interpolating curves from one grid of times onto another."""

import numpy as np

from ..core.aliases import Doubles, Floats
from ..core.errors import InputError

_ROUNDING = 0.25  # of a step: rounded times still name the same samples
_EXACT = 1e-6  # of a step: round-off, which must not spread a missing value to its neighbours
_MAX_BRIDGED = 4  # steps; a line across more would erase the model's two finest levels


def is_same_grid(times: Doubles, grid: Doubles) -> bool:
    """Whether two grids are equal but for rounding."""
    if len(times) != len(grid):
        return False
    return len(grid) < 2 or bool(np.abs(times - grid).max() <= _ROUNDING * np.diff(grid).min())


def interpolate_to_grid(values: Floats, times: Doubles, grid: Doubles, name: str) -> Floats:
    """Interpolate values (samples, times) linearly at `grid`; wide gaps and ends are refused."""
    steps = np.gradient(grid) if len(grid) > 1 else np.zeros(1)
    if times[0] > grid[0] + _ROUNDING * steps[0] or times[-1] < grid[-1] - _ROUNDING * steps[-1]:
        raise InputError(
            f"{name!r} has {describe_times(times)}, which do not cover those that fit saw: "
            f"{describe_times(grid)}. Read the new samples with the same window and alignment."
        )
    places = np.interp(grid, times, np.arange(len(times)))
    places = np.where(np.abs(places - places.round()) < _EXACT, places.round(), places)
    before, after = np.floor(places).astype(int), np.ceil(places).astype(int)
    distance = np.minimum(grid - times[before], times[after] - grid)
    is_bridged = times[after] - times[before] > (_MAX_BRIDGED + _EXACT) * steps
    if (unknown := is_bridged & (distance > _ROUNDING * steps)).any():
        k = unknown.argmax()
        raise InputError(
            f"{name!r} has nothing between {times[before[k]]:g} and {times[after[k]]:g}, where fit "
            f"saw a value every {steps[k]:g}. Give the new samples at that rate, or fit on theirs."
        )
    share = (places - before).astype(values.dtype)
    return np.asarray(values[:, before] + share * (values[:, after] - values[:, before]))


def describe_times(times: Doubles) -> str:
    """Words for a grid in a message, such as "64 times from 0 to 63"."""
    return f"{len(times)} times from {times[0]:g} to {times[-1]:g}" if len(times) else "one value"
