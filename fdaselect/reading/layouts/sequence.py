"""Put each flight's rows in order of time, without mixing rows that do not belong together.

Where the times of a flight step back, one of four things has happened:

- midnight has passed, and a day is added;
- the rows are merely out of order, and sorting them leaves no seam;
- the clock was set, and time follows the order of the rows;
- two flights have one id, and the log is split or the table refused.
"""

from itertools import pairwise

import numpy as np
import pandas as pd

from ...core.units import DAY, HOUR, seconds_in
from ..base.aliases import Floats, Indices
from ..base.defaults import SEAM_SECONDS
from ..base.recordings import Block, ClockOffset, Recordings, usual_step
from .mixed_rows import LEAP, differ_from_next, refuse_mixed_rows, several_flights
from .splitting import Splitting, longest_pause, split_logs

_SHUFFLED = 0.25  # of the steps go back: half do in shuffled rows, and hardly any in a log
_CLASHES = 0.2  # of a flight's rows share a time: a coarse clock gives a few percent
_SEAM = (0.7, LEAP)  # usual steps where sorted runs meet: 0.5 if they overlap, many if apart


def put_in_order(
    block: Block, recordings: Recordings, zones: Floats | None, splitting: Splitting | None = None
) -> None:
    """Sort a block whose rows are as in the file. With `zones`, its times become UTC."""
    if (block.flights[1:] < block.flights[:-1]).any():
        rows = np.argsort(block.flights, kind="stable")
        block.keep(rows)
        zones = None if zones is None else zones[rows]
    if zones is not None:
        block.times = block.times - zones
    corrections: Floats = np.zeros(len(block.times))
    steps = np.diff(block.times)[block.same_flight()]
    n_back = np.count_nonzero(steps < 0)
    is_log = bool(n_back <= _SHUFFLED * np.count_nonzero(steps))
    if n_back and is_log:
        _pass_midnight(block, recordings)
    has_breaks = splitting and (
        n_back or steps.max(initial=0) > longest_pause(recordings, splitting)
    )
    if splitting and has_breaks and is_log and split_logs(block, recordings, splitting, _restarts):
        block.times = block.times if zones is None else block.times + zones
        put_in_order(block, recordings, zones)
        return
    if n_back and is_log:
        corrections = _clock_corrections(block, recordings)
        block.times = block.times + corrections
    if zones is not None or corrections.any():
        _record_clock_offsets(
            block, recordings, (0 if zones is None else zones) - corrections, zones is not None
        )
    if n_back:
        sort_rows(block, recordings, is_log)


def sort_rows(block: Block, recordings: Recordings, is_log: bool = False) -> None:
    """Sort, and let no rows from different places in the source share a time unchecked."""
    if not is_log:
        _pass_midnight_in_any_order(block, recordings)
    back = np.append(False, np.diff(block.times) < 0) & np.append(False, block.same_flight())
    runs = np.cumsum(back)
    rows = np.lexsort((block.times, block.flights))
    if np.array_equal(rows, np.arange(len(rows))):
        return
    block.keep(rows)
    apart = block.repeats() & (np.abs(np.diff(rows)) > 1)
    if not apart.any():
        return
    clashes = apart & differ_from_next(block)
    n_rows = np.bincount(block.flights)
    n_clashes = np.bincount(block.flights[1:][clashes], minlength=len(n_rows))
    if (crowded := n_clashes > _CLASHES * n_rows).any():
        refuse_mixed_rows(block)
        raise several_flights(recordings, int(crowded.argmax()), "are repeated with other values")
    if is_log and clashes.any():
        lengths = np.bincount(runs)[runs[rows]]
        moments = np.cumsum(np.append(0, ~block.repeats()))
        # Of the rows at one time, those of the longest run stay; of equal runs, the first.
        merits = pd.Series(lengths * len(rows) - runs[rows])
        is_best = (merits == merits.groupby(moments).transform("max")).to_numpy()
        strays = np.flatnonzero(~is_best & np.isin(moments, moments[1:][clashes]))
        message = "Rows out of place that repeat a time were left out"
        ids = recordings.named(block.flights[strays])
        recordings.notes.add("dropped", message, count=len(strays), of="row", ids=ids)
        block.keep(np.delete(np.arange(len(rows)), strays))


def _pass_midnight(block: Block, recordings: Recordings) -> None:
    """Add a day wherever the times of a flight, in the order of its rows, pass midnight."""
    day, steps = DAY * recordings.second, np.diff(block.times)
    wraps = block.same_flight() & (steps < -day / 2) & (steps > -day)
    if recordings.time_kind != "clock":
        # Numbers, or a clock under the date of departure, go on from where they stopped.
        wraps &= steps + day <= max(SEAM_SECONDS * recordings.second, 2 * float(np.median(steps)))
    if recordings.time_kind == "number":
        wraps &= (block.times[:-1] <= day) & (block.times[1:] >= 0)
    if wraps.any():
        days = np.cumsum(np.append(0, wraps))
        _add_days(block, recordings, days - days[block.bounds(len(recordings.ids))[block.flights]])


def _pass_midnight_in_any_order(block: Block, recordings: Recordings) -> None:
    """Put the small hours of a flight after its evening."""
    day = DAY * recordings.second
    if np.ptp(block.times) <= day / 2:
        return
    rows = np.lexsort((block.times, block.flights))
    flights, times = block.flights[rows], block.times[rows]
    days = np.zeros(len(rows), int)
    for row in np.flatnonzero((np.diff(flights) == 0) & (np.diff(times) > day / 2)):
        first, end = np.searchsorted(flights, [flights[row], flights[row] + 1])
        seam = times[first] + day - times[end - 1]
        if recordings.time_kind == "clock" or 0 < seam <= SEAM_SECONDS * recordings.second:
            days[rows[first : row + 1]] = 1
    if days.any():
        _add_days(block, recordings, days)


def _add_days(block: Block, recordings: Recordings, days: Indices) -> None:
    block.times = block.times + days * (DAY / seconds_in(recordings.time_unit))
    if recordings.time_kind == "number":
        recordings.turns_at_midnight = True
        message = "Times that start again at midnight were counted on"
        recordings.notes.add("changed", message, ids=recordings.named(block.flights[days > 0]))


def _clock_corrections(block: Block, recordings: Recordings) -> Floats:
    """What to add to each time so that it runs on where the clock was set back."""
    corrections = np.zeros(len(block.times))
    bounds = block.bounds(len(recordings.ids))
    for flight in np.unique(block.flights[1:][block.same_flight() & (np.diff(block.times) < 0)]):
        rows = slice(bounds[flight], bounds[flight + 1])
        times = block.times[rows]
        if not len(starts := _lasting_steps_back(times)):
            continue
        usual, own = usual_step(times), block.part(rows)
        if _are_pieces_of_one(own, starts, usual):
            continue
        lost = times[starts - 1] + usual - times[starts]
        if not _clock_was_set(recordings, times, lost, usual):
            refuse_mixed_rows(own)
            fault = f"step back by {lost[0] - usual:g} after {starts[0]} rows"
            raise several_flights(recordings, flight, fault)
        lengths = np.diff(starts, prepend=0, append=len(times))
        shifts = np.cumsum(np.append(0, lost))
        corrections[rows] = np.repeat(shifts - shifts[lengths.argmax()], lengths)
        message = "Where the clock steps back, time was counted on in the order of the rows"
        recordings.notes.add("caution", message, ids=[recordings.ids[flight]])
    return corrections


def _restarts(log: Block, recordings: Recordings, splitting: Splitting) -> list[int] | None:
    """The rows at which the clock starts again for another flight; None if it was only set."""
    times = log.times
    if not len(starts := _lasting_steps_back(times)):
        return []
    usual = usual_step(times)
    if _clock_was_set(recordings, times, times[starts - 1] + usual - times[starts], usual):
        return None
    if not splitting.is_sure:
        ordered = log.part(slice(None))
        if _are_pieces_of_one(ordered, starts, usual):
            return []
        refuse_mixed_rows(ordered)
    return list(starts)


def _lasting_steps_back(times: Floats) -> Indices:
    """The rows from which the clock goes on from an earlier time, unlike after one wrong stamp."""
    starts = np.flatnonzero(np.diff(times) < 0) + 1
    starts = starts[(starts >= 2) & (starts + 2 < len(times))]
    lasts = (times[starts + 1] <= times[starts - 2]) & (times[starts + 2] > times[starts])
    return np.asarray(starts[lasts])


def _are_pieces_of_one(flight: Block, starts: Indices, usual: float) -> bool:
    """Whether the runs fit into each other, repeat each other, or hold different parameters."""
    edges = [0, *starts, len(flight.times)]
    filled = [
        {name for name, values in flight.columns.items() if not pd.isna(values[a:b]).all()}
        for a, b in pairwise(edges)
    ]
    if all(before.isdisjoint(after) for before, after in pairwise(filled)):
        return True
    rows = np.argsort(flight.times, kind="stable")
    runs = np.searchsorted(starts, rows, side="right")
    flight.keep(rows)
    steps, seams = np.diff(flight.times), np.diff(runs) != 0
    if (ties := seams & (steps == 0)).any():
        return not (ties & differ_from_next(flight)).any()
    is_even = steps.min() >= _SEAM[0] * np.quantile(steps, 0.9) and np.ptp(steps) < usual
    return bool(is_even or _SEAM[0] <= steps[seams].mean() / usual <= _SEAM[1])


def _clock_was_set(recordings: Recordings, times: Floats, lost: Floats, usual: float) -> bool:
    """Whether steps back in time mean that the clock was set, and not that another flight began.

    That is so if summer time ended, or if a log of one flight runs mostly outside the time that it
    repeats.
    """
    if recordings.time_kind == "number":
        return False
    if (np.abs(lost - HOUR) <= 2 * usual).all():
        return True
    ordered = np.sort(times)
    crowded = np.count_nonzero(np.diff(ordered) < _SEAM[0] * usual) - np.sum(np.diff(times) == 0)
    return recordings.id_name is None and bool(crowded <= _CLASHES * len(times))


def _record_clock_offsets(
    block: Block, recordings: Recordings, offsets: Floats, zoned: bool
) -> None:
    """Remember what each flight's clock showed, so that events can be placed on its times."""
    changes = np.append(True, ~block.same_flight() | (np.diff(offsets) != 0))
    starts = np.flatnonzero(changes)
    firsts, lasts = (each.reduceat(block.times, starts) for each in (np.minimum, np.maximum))
    for row, first, last in zip(starts, firsts, lasts, strict=True):
        settings = recordings.clocks.setdefault(recordings.ids[block.flights[row]], [])
        settings.append(ClockOffset(first, last, offsets[row], zoned))
