"""Parameters that record the same quantity as another, such as two altimeters."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from .base.aliases import Floats, Indices
from .base.defaults import LEAST_CASES
from .base.recordings import Block, Recordings

# Correlations from which two parameters count as one quantity. Noise weighs most in the steps
# from row to row; levels are alike more easily, also between a cause and its effect.
_SAME_STEPS, _SAME_LEVELS = 0.9, 0.95
_LEAST_ROWS = 30  # Independent normal steps then reach 0.9 once in 1e11 times (t test).
# Enough flights for this many rows, which give r = 0.9 a standard error of 0.0013; at least 40.
_ROWS_JUDGED, _FLIGHTS_JUDGED = 20_000, 4 * LEAST_CASES


class _Samples(NamedTuple):
    flights: Indices
    times: Floats
    values: Floats


def second_sensors(recordings: Recordings, sources: Collection[str]) -> dict[str, list[str]]:
    """By recorded parameter, those of the `sources` that it is another record of."""
    n_rows = max(len(block.times) for block in recordings.blocks)
    n_flights = len(recordings.ids)
    n_judged = min(n_flights, max(_FLIGHTS_JUDGED, n_flights * _ROWS_JUDGED // max(n_rows, 1)))
    is_judged = np.zeros(n_flights, bool)
    is_judged[np.linspace(0, n_flights - 1, n_judged).astype(int)] = True
    samples = {
        name: each
        for block in recordings.blocks
        for name, each in _samples_of(block, np.flatnonzero(is_judged[block.flights]))
        if name not in recordings.expressions.derivations
    }
    found = {
        name: [s for s in sources if s in samples and s != name and _are_alike(samples[s], other)]
        for name, other in samples.items()
    }
    return {name: alike for name, alike in found.items() if alike}


def _samples_of(block: Block, rows: Indices) -> Iterator[tuple[str, _Samples]]:
    """Each numeric parameter's finite values in these rows."""
    flights, times = block.flights[rows], block.times[rows]
    for name, column in block.columns.items():
        if isinstance(column, np.ndarray):
            values = column[rows].astype(float)
            if (known := np.isfinite(values)).all():
                yield name, _Samples(flights, times, values)
            else:
                yield name, _Samples(flights[known], times[known], values[known])


def _are_alike(first: _Samples, second: _Samples) -> bool:
    """Whether two parameters correlate like two sensors of one quantity.

    Tried are their first differences, their departures from the mean curve, and those less each
    flight's offset. A close cause passes too: no statistic tells "x causes y, with little noise"
    from "x measures y, with little noise".
    """
    slow, fast = sorted((first, second), key=lambda each: len(each.times))
    if len(slow.times) <= _LEAST_ROWS:
        return False
    flights, times, pair = _paired(slow, fast)
    if len(times) <= _LEAST_ROWS:
        return False
    is_same, ranges = flights[1:] == flights[:-1], np.ptp(pair, axis=1)
    if _correlation(np.compress(is_same, np.diff(pair), axis=1), ranges) >= _SAME_STEPS:
        return True
    if (n_flights := len(flights) - np.count_nonzero(is_same)) < LEAST_CASES:
        return False
    # What all flights do alike, such as descending, makes any two parameters correlate.
    step = np.ptp(times) * n_flights / len(times) or 1.0
    levels = _centred(pair, np.round((times - times.min()) / step).astype(int))
    return any(_correlation(x, ranges) >= _SAME_LEVELS for x in (levels, _centred(levels, flights)))


def _paired(slow: _Samples, fast: _Samples) -> tuple[Indices, Floats, Floats]:
    """The values (2, rows) at those times of the slower parameter that the other one spans."""
    if slow.times is fast.times:
        return slow.flights, slow.times, np.array([slow.values, fast.values])
    start = min(slow.times.min(), fast.times.min())
    span = 2 * (max(slow.times.max(), fast.times.max()) - start) + 1
    wanted, known = (each.times - start + each.flights * span for each in (slow, fast))
    before = (known.searchsorted(wanted, "right") - 1).clip(0)
    after = known.searchsorted(wanted).clip(max=len(known) - 1)
    inside = (fast.flights[before] == slow.flights) & (fast.flights[after] == slow.flights)
    pair = np.array([slow.values, np.interp(wanted, known, fast.values)])
    return slow.flights[inside], slow.times[inside], pair[:, inside]


def _centred(pair: Floats, groups: Indices) -> Floats:
    counts = np.bincount(groups).clip(1)
    return np.array([each - (np.bincount(groups, each) / counts)[groups] for each in pair])


def _correlation(pair: Floats, ranges: Floats) -> float:
    """The absolute Pearson correlation; 0 if either varies by no more than rounding."""
    if not (pair.size and ranges.all()):
        return 0.0
    centred = pair - pair.mean(axis=1, keepdims=True)
    sizes = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    if (sizes <= 1e-6 * ranges * np.sqrt(pair.shape[1])).any():
        return 0.0
    return abs(float(centred[0] @ centred[1] / sizes.prod()))
