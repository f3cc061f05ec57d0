"""Tables with one row per sample and one column per time or wavelength."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.errors import InputError, listed, option
from ...core.units import is_unit
from ..base.aliases import Floats
from ..base.defaults import MANY_COLUMNS
from ..base.names import PARAMETER, UNNAMED, find, names_like
from ..base.options import Options
from ..base.recordings import Recordings, block_of_matrices
from ..tables.cell_table import CellTable, note_text, unit_of
from ..tables.quantities import read_quantities
from ..tables.times import Times, ambiguous_dates, read_times
from .value_rows import rows_by_name

_NUMBERED_NAME = re.compile(
    r"(?P<variable>[^\W\d].*?)??[ _=@]?"
    r"(?P<time>[-+]?\d+([.,\uff0e]\d+)?([eE][-+]?\d+)?|(?<!.)\d+[-./:][\d\-./: T]+)"
    r" ?[(\[]?(?P<unit>[^\W\d]*)[)\]]?"
)

TimeColumns = dict[str, dict[str, re.Match[str]]]


def time_columns(table: CellTable, id_name: str | None, numbers_only: bool) -> TimeColumns:
    """By variable, the columns whose names hold a time, such as 850, t12 or IAS_-30."""
    places: TimeColumns = defaultdict(dict)
    for name in table.columns:
        match = _NUMBERED_NAME.fullmatch(name.replace("\u2212", "-"))
        is_place = match and name != id_name and not name.startswith(UNNAMED)
        if match and is_place and (not match["unit"] or is_unit(match["unit"])):
            places[match["variable"] or ""][name] = match
    places = {
        variable: columns
        for variable, columns in places.items()
        if len(columns) > 2 and not (numbers_only and variable)
    }
    return places if "" in places or 2 * sum(map(len, places.values())) > len(table.columns) else {}


def read_wide(
    table: CellTable, id_name: str | None, places: TimeColumns, options: Options
) -> Recordings | None:
    """The recordings, or None if numbered names such as V1 are not times after all."""
    others = [name for name in table.columns if not any(name in each for each in places.values())]
    is_few = "" not in places and min(map(len, places.values())) < MANY_COLUMNS
    if is_few and set(others) - {id_name, table.index}:
        return None  # EGT1 to EGT4 are four engines, not four times.
    id_name = id_name or _leading_id(table, others, options)
    parameter = find(options.parameter, others) or next(iter(names_like(PARAMETER, others)), None)
    parameter = None if parameter == id_name or len(places) > 1 else parameter
    n_rows = table.n_rows
    labels = table.labels(id_name) if id_name else pd.Categorical(np.arange(n_rows).astype(str))
    flights, ids = pd.factorize(np.asarray(labels, dtype=object))
    rows = np.flatnonzero(flights >= 0)
    if len(ids) == len(rows) and not options.parameter:
        parameter = None
    parts = rows_by_name(table.labels(parameter)[rows]) if parameter else {"": np.arange(len(rows))}
    if any(len(np.unique(flights[rows[part]])) < len(part) for part in parts.values()):
        if "" not in places:
            return None
        raise InputError(
            f"A wide table has one row per sample, but ids in {id_name!r} are repeated. "
            f"Name the column that tells the rows apart with {option('id')} or "
            f"{option('parameter')}."
        )

    recordings = Recordings(list(ids), [], "wide table", notes=table.notes, id_name=id_name)
    recordings.time_name, recordings.numbered = options.time or "time", id_name is None
    for variable, columns in places.items():
        times = _times(columns, table, options)
        recordings.time_kind = times.kind
        first_name, first = next(iter(columns.items()))
        recordings.time_unit = first["unit"] if times.kind == "number" else "s"
        # A lone letter, as in t0 or X850, only makes a name of a number.
        name = variable if len(variable) > 1 or (variable and len(places) > 1) else "value"
        if variable:
            detail = f"{first_name!r} to {list(columns)[-1]!r}"
            table.notes.add(
                "changed", "Numbered columns were read as one curve", name, detail=detail
            )
        values, unit = _matrix(table, list(columns), name)
        lost = np.count_nonzero(~np.isnan(values[flights < 0]).all(axis=1))
        table.notes.add("dropped", "Rows without an id were left out", count=int(lost), of="row")
        for label, part in parts.items():
            own, key = rows[part], label or name
            recordings.blocks.append(
                block_of_matrices(flights[own], times.values, {key: values[own]}, key)
            )
            recordings.units[key] = unit or unit_of(table, first_name) * (not first["unit"])
    for name in others:
        if name not in (id_name, parameter, table.index):
            recordings.seen[name] = None
            if not find(name, [*options.scalars, *options.exclude]):
                table.notes.add("dropped", "Columns that name no time were left out", name)
    return recordings


def _leading_id(table: CellTable, others: list[str], options: Options) -> str | None:
    """A column without a name, or a first column of distinct whole numbers."""
    first = next(iter(table.columns))
    if first in others and not find(first, [*options.scalars, *options.exclude]):
        values = table.numbers(first).values
        if np.array_equal(np.unique(np.round(values)), np.sort(values)):
            return first
    unnamed = (name for name in others if name.startswith(UNNAMED))
    return next((name for name in unnamed if pd.Series(table.labels(name)).is_unique), None)


def _times(columns: dict[str, re.Match[str]], table: CellTable, options: Options) -> Times:
    """The times that the names of the columns hold."""
    texts = pa.array([match["time"] for match in columns.values()], pa.string())
    times = read_times(CellTable({"names": texts}, decimal=table.decimal), "names", options)
    if times.swapped is not None:
        raise ambiguous_dates("names")
    values = times.values
    if np.isnan(values).any() or len(np.unique(values)) < len(values):
        raise InputError(f"The columns {listed(columns)} must each name a time of their own.")
    # In IAS-0, IAS-1, IAS-2 the dash only joins.
    joined = all(len(m["variable"] or "") > 1 and m["time"][0] == "-" for m in columns.values())
    return Times(-values) if joined and values[0] > values[-1] else times


def _matrix(table: CellTable, columns: list[str], variable: str) -> tuple[Floats, str]:
    """The values (rows, columns), and the unit that their cells name, if any."""
    numbers = [table.numbers(name) for name in columns]
    unit = ""
    if any(each.texts for each in numbers):  # All cells as one column, to have one unit.
        cells = [
            pa.array(np.asarray(table.labels(n)), pa.string(), from_pandas=True) for n in columns
        ]
        stacked = replace(table, columns={variable: pa.concat_arrays(cells)}, units={})
        quantities = read_quantities(stacked, variable)
        if unit := stacked.units.get(variable, ""):
            numbers = [quantities]
    note_text(table.notes, variable, sum(each.n_texts for each in numbers))
    values = np.concatenate([each.values for each in numbers])
    return np.ascontiguousarray(values.reshape(len(columns), -1).T), unit
