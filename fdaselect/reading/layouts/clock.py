"""The time of each row of a table."""

import numpy as np
import pandas as pd

from ...core.errors import InputError, listed, option
from ...core.units import DAY, is_time_unit, unit_key
from ..base.aliases import Floats, Indices
from ..base.names import DATE, TIME, UTC_OFFSET, find, names_like
from ..base.options import Options
from ..tables.cell_table import CellTable, NoRows
from ..tables.times import (
    Times,
    ambiguous_dates,
    from_hhmmss,
    from_spreadsheet_days,
    is_in_utc,
    read_times,
    zones_of,
)

_SPREADSHEET_STEP = 0.0008  # days, or 69 s; no recorder that counts seconds samples this fast


def time_column(table: CellTable, options: Options) -> str | None:
    """The column that is given as the time, or the only one that is named like one."""
    if options.time:
        return find(options.time, table.columns)
    if table.time in table.columns:
        return table.time
    columns = [name for name in table.columns if name != find(options.id, table.columns)]
    found = names_like(TIME, columns) or names_like(DATE, columns)
    found = [name for name in found if name != "T"] or found  # beside a time, T is temperature
    if len(found) > 1:
        raise InputError(
            f"Any of {listed(found)} could be the time. Name one with {option('time')}."
        )
    return found[0] if found else None


def take_times(table: CellTable, name: str, flights: Indices, options: Options) -> Times:
    """Read the time column, with the date and the UTC offset beside it, and remove them."""
    times = read_times(table, name, options)
    del table.columns[name]
    if np.isnan(times.values).all():
        raise NoRows(f"The column {name!r} holds no time. Name another with {option('time')}.")
    if times.kind == "number":
        times = _decode_numbers(times, table, name, flights, options)
    offsets = names_like(UTC_OFFSET, table.columns) if times.kind != "number" else []
    if times.kind == "clock":
        # Beside an offset the date is local, and turns at another moment than UTC does.
        times = _with_date(times, table, flights, options, not (offsets and is_in_utc(name)))
    if offsets:
        zones = zones_of(table.labels(offsets[0]))
        del table.columns[offsets[0]]
        if times.zones is None and not np.isnan(zones).all():
            times = times._replace(zones=zones)
    if times.swapped is not None and (
        options.event
        or not np.allclose(_elapsed(times.values, flights), _elapsed(times.swapped, flights))
    ):
        raise ambiguous_dates(name)
    if times.zones is not None:
        times = times._replace(zones=_zone_of_each_row(times, times.zones, table, flights))
    return times


def _decode_numbers(
    times: Times, table: CellTable, name: str, flights: Indices, options: Options
) -> Times:
    """Numbers as they are, unless their steps show a spreadsheet's days or a clock's digits."""
    given = (options.time_unit or "").removesuffix("!")
    unit = given or times.unit
    declared = unit_key(unit).replace(":", "") == "hhmmss"
    if declared or not unit:
        clock = from_hhmmss(times.values)
        if clock and (declared or _skips_to_each_minute(clock.values, flights)):
            table.notes.add("changed", f"The numbers in {name!r} were read as clock times, HHMMSS")
            return clock._replace(unit="hhmmss")
        if declared:
            raise InputError(f"Not all numbers in {name!r} are clock times such as 103059.")
    may_be_days = not is_time_unit(unit) or unit_key(unit) == "d" or options.is_version_1
    if may_be_days and (dated := from_spreadsheet_days(times.values)):
        # Seconds since midnight lie in the same range, but are not this close together.
        steps = np.diff(np.unique(times.values[~np.isnan(times.values)]))
        if len(steps) and np.median(steps) < _SPREADSHEET_STEP:
            table.notes.add("changed", f"{name!r} was read as a spreadsheet's dates, in seconds")
            return dated
    # The file's own unit stays until the times are in order, and is converted then.
    keeps_own = ":" in unit or (is_time_unit(times.unit) and given == (options.time_unit or ""))
    return times._replace(unit=times.unit if keeps_own else unit)


def _skips_to_each_minute(seconds: Floats, flights: Indices) -> bool:
    """Whether the step from 59 to 100 is, on a clock, as long as the others."""
    if np.nanmax(seconds) - np.nanmin(seconds) > DAY / 2:  # Midnight may lie within a flight.
        seconds = np.where(seconds < DAY / 2, seconds + DAY, seconds)
    rows = np.lexsort((seconds, flights))
    steps = np.diff(seconds[rows])
    counts = (np.diff(flights[rows]) == 0) & (steps > 0)
    turns = np.diff(seconds[rows] // 60) > 0
    if not ((counts & turns).any() and (counts & ~turns).any()):
        return False
    ratio = np.median(steps[counts & turns]) / np.median(steps[counts & ~turns])
    return bool(1 / 3 < ratio < 3.5)  # as far as a clock's jitter and skipped samples go


def _with_date(
    times: Times, table: CellTable, flights: Indices, options: Options, usable: bool
) -> Times:
    """Add the dates of a separate column to clock times, and remove that column."""
    names = names_like(DATE, table.columns)
    if len(names) != 1:
        return times
    days = read_times(table, names[0], options)
    if days.kind == "number" and not (options.is_version_1 or np.isnan(days.values).all()):
        days = from_spreadsheet_days(np.floor(days.values)) or days
    if days.kind != "date":
        return times
    del table.columns[names[0]]
    is_idle = days.swapped is not None and not _elapsed(days.values, flights).any()
    if is_idle:  # The curves do not need it.
        message = f"Dates such as 03/04/2024 were not used, for want of {option('date_order')}"
        table.notes.add("dropped", message, names[0])
    if not usable or is_idle:
        return times
    filled = _from_neighbours(days.values, flights)
    swapped = None if days.swapped is None else _from_neighbours(days.swapped, flights)
    return times._replace(
        values=filled + times.values,
        kind="date",
        swapped=None if swapped is None else swapped + times.values,
    )


def _zone_of_each_row(times: Times, zones: Floats, table: CellTable, flights: Indices) -> Floats:
    plain = np.count_nonzero(np.isnan(zones) & ~np.isnan(times.values))
    message = "Times without a zone were read in the zone of the rows beside them"
    table.notes.add("changed", message, count=plain, of="row")
    return _from_neighbours(zones, flights)


def _from_neighbours(values: Floats, flights: Indices) -> Floats:
    """Blanks filled from the flight's other rows, or else from the rows of the flight before."""
    if not np.isnan(values).any():
        return values
    within = pd.Series(values).groupby(flights).ffill().groupby(flights).bfill()
    return within.ffill().bfill().to_numpy(float)


def _elapsed(values: Floats, flights: Indices) -> Floats:
    """The change since each flight's first row; 0 where unknown."""
    first = pd.Series(values).groupby(flights).transform("first").to_numpy(float)
    return np.asarray(np.nan_to_num(values - first))
