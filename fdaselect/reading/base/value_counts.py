"""What a parameter's values show of its kind.

The counts are taken from whole recordings, before the window is cut, and add up over files. So the
kind of a parameter does not depend on the window.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.spelling import bare
from ...inputs.angles import HIGHEST_TURNS, LOWEST_TURNS, full_turn_of, is_direction, wraps_around
from .aliases import Floats, Indices

MAX_STATES = 12
"""Flap settings and autopilot modes have fewer; a coarse sensor soon has more."""

_SMOOTH = 0.06  # turns: without a unit, only steps this small across the seam show an angle
_N_PROBES = 32  # values, which nearly always show that a continuous parameter has many states


@dataclass
class ValueCounts:
    """Counts over a parameter's values.

    Attributes:
        states: How often each value occurs, or None if there are too many for a discrete.
        changes: Steps within a flight from one value to another.
        outside: Values that no angle has; `low`, `high` and the jumps are of the others.
        jumps: Steps of over half a turn.
        crossings: The jumps that would be ordinary steps on a circle.
    """

    n_values: int = 0
    states: Counter[float] | None = None
    changes: int = 0
    outside: int = 0
    low: float = np.inf
    high: float = -np.inf
    longest_step: float = 0.0
    jumps: int = 0
    crossings: int = 0

    def add(self, other: ValueCounts) -> None:
        """Add the counts of another file."""
        if other.n_values == 0:
            return
        if self.n_values == 0:
            self.states = Counter()
        if self.states is not None:
            self.states = (
                None if other.states is None else _states_if_few(self.states + other.states)
            )
        self.n_values += other.n_values
        self.changes += other.changes
        self.outside += other.outside
        if other.outside == other.n_values:
            return
        self.low, self.high = min(self.low, other.low), max(self.high, other.high)
        self.longest_step = max(self.longest_step, other.longest_step)
        self.jumps += other.jumps
        self.crossings += other.crossings


def count_values(
    columns: Mapping[str, Floats | pd.Categorical], flights: Indices, units: Mapping[str, str]
) -> dict[str, ValueCounts]:
    """The counts of each column. A few of its rows show most columns to be continuous."""
    numbers = {name: v for name, v in columns.items() if isinstance(v, np.ndarray)}
    value_counts = {
        n: _of_text(v, flights) for n, v in columns.items() if isinstance(v, pd.Categorical)
    }
    if not (numbers and len(flights)):
        return value_counts | dict.fromkeys(numbers, ValueCounts())
    stride = len(flights) // _N_PROBES + 1
    probes = np.sort([values[::stride] for values in numbers.values()], axis=1)
    are_varied = (probes[:, 1:] > probes[:, :-1]).sum(axis=1) > MAX_STATES
    turns = [full_turn_of(unit) if (unit := units.get(name)) else 360.0 for name in numbers]
    circles = np.array(turns, float)[:, None]
    off_circle = ((probes <= LOWEST_TURNS * circles) | (probes >= HIGHEST_TURNS * circles)).sum(
        axis=1
    ) > 1
    ordinary = ValueCounts(len(flights), outside=len(flights))
    verdicts = zip(numbers, turns, are_varied.tolist(), off_circle.tolist(), strict=True)
    for name, turn, is_varied, is_off in verdicts:
        if is_varied and (is_off or turn is None):
            value_counts[name] = ordinary
        else:
            value_counts[name] = _of_numbers(
                numbers[name], flights, name, units.get(name, ""), is_varied
            )
    return value_counts


def _of_text(labels: pd.Categorical, flights: Indices) -> ValueCounts:
    known = labels.codes >= 0
    codes = labels.codes[known]
    return ValueCounts(len(codes), changes=_count_changes(codes, flights[known]))


def _count_changes(values: Floats | Indices, flights: Indices) -> int:
    """How often the value differs from that in the row before, within a flight."""
    return int(np.count_nonzero((values[1:] != values[:-1]) & (flights[1:] == flights[:-1])))


def _of_numbers(
    values: Floats, flights: Indices, name: str, unit: str, is_varied: bool
) -> ValueCounts:
    """Count the states of a column, and how it behaves on a circle."""
    if not (known := np.isfinite(values)).all():
        values, flights = values[known], flights[known]
    value_counts = ValueCounts(len(values))
    if not is_varied and len(states := pd.unique(values)) <= MAX_STATES + 1:
        counts = {float(state): int(np.count_nonzero(values == state)) for state in states}
        value_counts.states = Counter(counts)
        value_counts.changes = _count_changes(values, flights)
    if len(values) and (turn := full_turn_of(unit) if unit else 360.0):
        _count_on_circle(value_counts, values, flights, turn, name, unit)
    return value_counts


def _states_if_few(states: Counter[float]) -> Counter[float] | None:
    """The `states`, or None if they are too many for a discrete. One extra may be a stray cell."""
    return states if len(states) <= MAX_STATES + 1 else None


def _count_on_circle(
    value_counts: ValueCounts, values: Floats, flights: Indices, turn: float, name: str, unit: str
) -> None:
    """Record the range of the values, and their jumps by about a full turn."""
    low, high = float(values.min()), float(values.max())
    if low <= LOWEST_TURNS * turn or high >= HIGHEST_TURNS * turn:
        inside = (values > LOWEST_TURNS * turn) & (values < HIGHEST_TURNS * turn)
        values, flights = values[inside], flights[inside]
        value_counts.outside = len(inside) - len(values)
        low, high = float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))
    value_counts.low, value_counts.high = low, high
    if not is_direction(bare(name)) and high - low <= turn / 2:
        return
    steps = np.abs(np.diff(values)[flights[1:] == flights[:-1]])
    value_counts.longest_step = float(steps.max(initial=0))
    jumps = steps[steps > turn / 2] / turn
    value_counts.jumps = len(jumps)
    if len(jumps) and wraps_around(values, flights.astype(np.intp), turn):
        is_smooth = max(np.median(steps) / turn, abs(1 - np.median(jumps))) < _SMOOTH
        value_counts.crossings = len(jumps) if unit or is_smooth else 0
