"""Another monotone quantity, such as height, in place of time."""

import numpy as np
import pandas as pd

from ...core.errors import InputError, option
from ..base.aliases import Floats, Indices
from ..base.names import find
from ..base.recordings import Recordings


def change_axis(
    recordings: Recordings, axis: str, window: tuple[float, float] | None, ends_at_zero: bool
) -> None:
    """Place each sample of a flight's last pass through the window at its value of `axis`."""
    n_flights = len(recordings.ids)
    name = find(axis, recordings.parameters)
    if name is None:
        recordings.leave_out(np.ones(n_flights, bool), f"without {axis!r}")
        return
    source = recordings.parameters[name]
    values = source.columns.pop(name)
    if isinstance(values, pd.Categorical):
        raise InputError(f"{option('axis')} needs numbers, but {name!r} holds text.")
    usable = np.isfinite(values) & ((source.times <= 0) | (not ends_at_zero))
    passes = []
    for rows in source.by_flight(n_flights):
        times, places = source.times[rows][usable[rows]], values[rows][usable[rows]].astype(float)
        chosen = _last_pass(places, window or (-np.inf, np.inf))
        passes.append((times[chosen], places[chosen]))

    directions = np.array([np.sign(p[-1] - p[0]) if len(p) else 0 for _, p in passes])
    for block in recordings.blocks:
        new = np.full(len(block.times), np.nan)
        for rows, (times, places) in zip(block.by_flight(n_flights), passes, strict=True):
            if len(times):
                new[rows] = _advancing(np.interp(block.times[rows], times, places, np.nan, np.nan))
        block.times = new
        block.keep(~np.isnan(new))
        block.sort()
    for sign, verb in ((1, "rises"), (-1, "falls")):
        recordings.notes.add(
            "changed",
            f"The axis is {name!r}, on the last pass in which it {verb}; samples outside that "
            "pass, and those where it pauses or turns back, were left out",
            name,
            ids=recordings.named(directions == sign),
        )
    recordings.net_falls = -int(directions.sum())
    recordings.time_name, recordings.time_unit = name, recordings.units.get(name, "")
    recordings.leave_out(directions == 0, f"in which {name!r} does not pass through the window")


def _last_pass(places: Floats, window: tuple[float, float]) -> Indices:
    """The rows from the last visit to one end of the window to the arrival at the other."""
    low = max(window[0], places.min(initial=np.inf))
    high = min(window[1], places.max(initial=-np.inf))
    if low >= high:
        return np.arange(0)
    visits = np.flatnonzero((places <= low) | (places >= high))
    change = np.flatnonzero(np.diff(places[visits] >= high))[-1]
    return np.arange(visits[change], visits[change + 1] + 1)


def _advancing(places: Floats) -> Floats:
    """The positions that advance beyond all earlier ones (a running extreme); NaN for others."""
    known = places[~np.isnan(places)]
    progress = places if len(known) and known[-1] > known[0] else -places
    reached = np.fmax.accumulate(np.append(-np.inf, progress[:-1]))
    return np.where(progress > reached, places, np.nan)
