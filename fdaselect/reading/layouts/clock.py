"""The time of each row of a table."""

import numpy as np
import pandas as pd

from ..base.aliases import Floats, Indices
from ..base.names import DATE, called, find
from ..base.options import Options
from ..base.recordings import Block
from ..tables.cell_table import CellTable, NoRows
from ..tables.times import DAY, Times, ambiguous_dates, from_spreadsheet_days, read_times


def take_times(table: CellTable, name: str, flights: Indices, options: Options) -> Times:
    """Read the time column, with the date and the UTC offset beside it, and remove them."""
    times = read_times(table, name, options)
    del table.columns[name]
    dates = called(DATE, table.columns)
    if times.kind == "clock" and len(dates) == 1:
        days = read_times(table, dates[0], options)
        # Clock times that pass midnight under one date show the date of departure.
        if days.kind == "date" and _elapsed(days.values, flights).any():
            swapped = None if days.swapped is None else days.swapped + times.values
            times = Times(days.values + times.values, "date", swapped)
        if days.kind == "date":
            del table.columns[dates[0]]
    if times.kind != "number" and (offset := find("UTCOfst", table.columns)):
        # A G1000 logs local time, which jumps when the pilot sets another zone.
        hours = CellTable({offset: table.columns.pop(offset)}).labels(offset)
        shifts = np.array([*map(_offset_seconds, hours.categories), np.nan])[hours.codes]
        times = times._replace(values=times.values - _elapsed(shifts, flights))
    if times.swapped is not None and (
        options.event
        or not np.allclose(_elapsed(times.values, flights), _elapsed(times.swapped, flights))
    ):
        raise ambiguous_dates(name)
    if np.isnan(times.values).all():
        raise NoRows(f"The column {name!r} holds no time. Name another with --time.")
    if times.kind == "number" and (dated := from_spreadsheet_days(times.values)):
        # Seconds since midnight lie in the same range, but are not this close together.
        steps = np.diff(np.unique(times.values[~np.isnan(times.values)]))
        if len(steps) and np.median(steps) < 0.0008:
            table.log.add("changed", f"{name!r} was read as a spreadsheet's dates, in seconds")
            return dated
    return times


def pass_midnight(block: Block) -> None:
    """Put the small hours of a flight after its evening."""
    for row in np.flatnonzero(block.same_flight() & (np.diff(block.times) > DAY / 2)):
        block.times[np.searchsorted(block.flights, block.flights[row]) : row + 1] += DAY
    block.sort()


def _elapsed(values: Floats, flights: Indices) -> Floats:
    """The change since each flight's first row; 0 where unknown."""
    first = pd.Series(values).groupby(flights).transform("first").to_numpy(float)
    return np.asarray(np.nan_to_num(values - first))


def _offset_seconds(text: str) -> float:
    hours, _, minutes = text.lstrip("+-").partition(":")
    if not (hours + minutes).isdecimal():
        return np.nan
    return (-1 if text[0] == "-" else 1) * (float(hours or 0) * 3600 + float(minutes[:2] or 0) * 60)
