"""What a log knows of each flight besides its curves: its date, its header, its subfolders."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from ..core.errors import InputError
from ..core.units import seconds_in
from .base.aliases import Floats
from .base.defaults import UNIX_TIMES
from .base.names import DATE, find, names_like
from .base.options import Options
from .base.recordings import DATES, Block, Recordings
from .layouts.identity import FileOrigin
from .tables.cell_table import CellTable
from .tables.cells import as_decimals
from .tables.times import from_spreadsheet_days, read_times

_TAIL = re.compile(r"(aircraft )?(ident|registration|reg|tail ?(mark|number|no\.?)?)")
_FILE = "file"

VARIES = np.inf
"""Stands for the value of a column that changes within a flight, and so is no metadata."""


def collect_metadata(
    recordings: Recordings, origin: FileOrigin, roles: Sequence[str], options: Options
) -> None:
    """Record each flight's folders, date and header fields in `recordings`.

    `roles` names the columns that are wanted as metadata, if they never change.
    """
    fields, folders = dict(recordings.fields), origin.folders
    if find(_FILE, roles):
        fields[_FILE] = origin.name
    if tails := names_like(_TAIL, fields):
        fields.setdefault("tail", fields[tails[0]])
    dates = _dates(recordings, options)
    parameters = recordings.parameters
    names = {found for name in roles if (found := find(name, parameters))}
    columns = {name: _one_value_each(parameters[name], name, recordings) for name in names}
    if not (folders or fields or columns) and np.isnan(dates).all():
        return
    for k, flight in enumerate(recordings.ids):
        metadata = recordings.metadata_of(flight)
        metadata.folders, metadata.date = folders, float(dates[k])
        metadata.fields = {**fields, **{name: values[k] for name, values in columns.items()}}
        if (settings := recordings.clocks.get(flight)) and settings[0].zoned:
            metadata.zone = settings[0].offset


def _dates(recordings: Recordings, options: Options) -> Floats:
    """The start of each flight, from the first of these that gives it."""
    first = recordings.spans()[0] * seconds_in(recordings.time_unit)
    parameters = recordings.parameters
    columns = [DATES] if DATES in parameters else names_like(DATE, parameters)[:1]
    texts = [text for name in columns for text in _first_texts(parameters[name], name, recordings)]
    if DATES in parameters:
        del parameters[DATES].columns[DATES]
    low, high = UNIX_TIMES
    if recordings.time_kind == "date" or recordings.start or ((first > low) & (first < high)).all():
        return recordings.start + first
    if not any(texts) and (entries := names_like(DATE, recordings.fields)):
        texts = [recordings.fields[entries[0]]] * len(first)
    if any(texts):
        try:
            times = read_times(CellTable({"date": pa.array(texts, pa.string())}), "date", options)
        except InputError:
            pass  # It is some other text, which stays what it is.
        else:
            times = (times.kind == "number" and from_spreadsheet_days(times.values)) or times
            if times.kind == "date" and times.swapped is None:
                return times.values
    return np.full(len(first), np.nan)


def _first_texts(block: Block, name: str, recordings: Recordings) -> list[str | None]:
    """Of each flight, the first label that has a figure in it."""
    if not isinstance(labels := block.columns[name], pd.Categorical):
        return []
    has_figure = np.array([*(any(map(str.isdigit, each)) for each in labels.categories), False])
    rows = np.flatnonzero(has_figure[labels.codes])
    flights, firsts = np.unique(block.flights[rows], return_index=True)
    found = dict(zip(flights.tolist(), labels[rows[firsts]], strict=True))
    return [found.get(k) for k in range(len(recordings.ids))]


def _one_value_each(block: Block, name: str, recordings: Recordings) -> list[float | str]:
    column = block.columns[name]
    column = as_decimals(column) if isinstance(column, np.ndarray) else column
    groups = pd.Series(column).groupby(block.flights)
    values = groups.first().astype(object).mask(groups.nunique() > 1, VARIES)
    return values.reindex(range(len(recordings.ids))).tolist()
