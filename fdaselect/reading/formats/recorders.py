"""Recorders whose logs are ordinary tables, but have several clocks or blanks with a meaning.

A log is told by its column names, so it is still known after a spreadsheet has saved it.
The Garmin G1000 and Avidyne logs need no entry.
"""

import re
from dataclasses import dataclass

import pyarrow as pa

from ..base.names import find, names_like
from ..tables.cell_table import CellTable

_NONE = "(none)"  # sorts before any word, and so becomes 0


@dataclass(frozen=True)
class Recorder:
    """A make of recorder.

    Attributes:
        time: The column that is its time.
        other_clocks: Columns that repeat the time. With `time` they tell the recorder.
        date: The one among them that dates the flight.
        silent: The columns in which a blank means that nothing is active.
        has: A further column, where the names of the clocks are too common to tell by.
    """

    name: str
    time: str
    other_clocks: tuple[str, ...]
    silent: re.Pattern[str] | None = None
    date: str | None = None
    has: str | None = None


_G3X_SILENT = re.compile(r".* (alert|annunciation)|autopilot state|fd \w+ mode")
RECORDERS = (
    Recorder("Garmin G3X", "Time", ("UTC Time",), _G3X_SILENT, has="UTC Offset"),
    Recorder("Garmin G3X, by short names", "Lcl Time", ("UTC Time",), has="UTCOfst"),
    Recorder(
        "Dynon SkyView", "Session Time", ("GPS Date & Time", "System Time"), date="GPS Date & Time"
    ),
)


def recognise_recorder(table: CellTable) -> None:
    """If the columns are those of a known recorder, tell the table what they mean."""
    for recorder in RECORDERS:
        if not find(recorder.has or recorder.time, table.columns):
            continue
        time, *others = (find(n, table.columns) for n in (recorder.time, *recorder.other_clocks))
        if time and all(others):
            table.time, table.other_clocks = time, tuple(filter(None, others))
            table.date = find(recorder.date, table.columns)
            table.units.setdefault(time, "s")
            for name in names_like(recorder.silent, table.columns) if recorder.silent else ():
                table.columns[name] = table.columns[name].cast(pa.string()).fill_null(_NONE)
