"""Several flights in one log: apart where it pauses, or where its clock starts again."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core.errors import option
from ...core.units import HOUR, is_time_unit, seconds_in
from ..base.aliases import Floats
from ..base.defaults import LEAST_CASES, PAUSE_STEPS
from ..base.recordings import Block, Recordings, time_since, usual_step

_PAUSE_SECONDS = 1200.0  # A recorder that is off this long was switched off, on the ground.
_SLOWEST_STEP = 5.0  # Times of no known unit with longer steps may well be milliseconds.
PIECE = "@"
"""Stands between the id of a log and the number of a flight in it."""


class Splitting(NamedTuple):
    """Where a log is split into flights.

    Attributes:
        pause: The longest within a flight; None for the usual one.
        is_sure: Whether a clock that starts again can mean nothing else.
    """

    pause: float | None
    is_sure: bool


Restarts = Callable[[Block, Recordings, Splitting], list[int] | None]
"""The rows of a log at which another flight begins; None if its clock was only set back."""


def split_logs(
    block: Block, recordings: Recordings, splitting: Splitting, find_restarts: Restarts
) -> bool:
    """Make a flight of each piece of a log, if any has several. Rows stay where they are."""
    ids: list[str] = []
    flights, times, split = np.empty_like(block.flights), block.times.copy(), []
    for log, rows in zip(recordings.ids, block.by_flight(len(recordings.ids)), strict=True):
        own = block.part(rows)
        first = len(ids)
        n_pieces = 0
        restarts = find_restarts(own, recordings, splitting)
        for start, end in pairwise([0, *(restarts or ()), len(own.times)]):
            run = times[rows][start:end]
            onward = np.maximum.accumulate(run) if restarts is None else run
            begins = _after_pauses(onward, recordings, splitting)
            pieces = begins.searchsorted(onward, "right")
            flights[rows][start:end] = first + n_pieces + pieces
            n_pieces += len(begins) + 1
            if recordings.time_kind == "number" and len(begins):  # as if the clock started again
                shifts = np.append(0, begins - run.min())
                run[:] = time_since(run, shifts[pieces])
        ids += [f"{log}{PIECE}{k + 1}" for k in range(n_pieces)] if n_pieces > 1 else [log]
        split += ids[first:] if n_pieces > 1 else []
    if split:
        block.flights, block.times, recordings.ids = flights, times, ids
        message = (
            "Logs were split into flights where they pause or their clock starts again; "
            f"{option('split')} sets the pause"
        )
        recordings.notes.add("changed", message, ids=split)
    return bool(split)


def longest_pause(recordings: Recordings, splitting: Splitting) -> float:
    return splitting.pause or _PAUSE_SECONDS / seconds_in(recordings.time_unit)


def _after_pauses(times: Floats, recordings: Recordings, splitting: Splitting) -> Floats:
    """The times at which the log goes on after a pause."""
    steps = np.diff(ordered := np.sort(times))
    rows = np.flatnonzero(steps > longest_pause(recordings, splitting)) + 1
    if splitting.pause is None and len(rows):
        usual = usual_step(ordered)
        if usual > _SLOWEST_STEP and not is_time_unit(recordings.time_unit):
            return np.empty(0)
        is_summer_time = np.abs(steps[rows - 1] - HOUR) <= 2 * usual
        is_summer_time &= recordings.time_kind != "number"
        lengths = np.diff(rows, prepend=0, append=len(times))
        # A few rows beside a pause were logged before the clock was set.
        is_flanked = (rows >= LEAST_CASES) & (lengths[1:] >= LEAST_CASES)
        rows = rows[(steps[rows - 1] > PAUSE_STEPS * usual) & ~is_summer_time & is_flanked]
    return ordered[rows]
