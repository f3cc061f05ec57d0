"""Tables of id, time, parameter and value."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.errors import InputError, listed, option
from ...core.units import Conversion, conversion, unit_in
from ..base import names
from ..base.aliases import Indices
from ..base.names import names_like
from ..base.options import Options
from ..base.recordings import Block, Recordings, Values
from ..base.value_types import converted
from ..tables.cell_table import CellTable, note_text
from ..tables.cells import as_decimals
from ..tables.quantities import read_quantities

_TYPO_RATIO = 4  # A spelling this many times rarer than another is a slip of the same name.


def parameter_and_value(table: CellTable, options: Options) -> tuple[str, str] | None:
    """The columns of names and of values, if the table has one row per value."""

    def column(what: str, given: str | None, usual: re.Pattern[str]) -> str | None:
        found = [table.require(what, given)] if given else names_like(usual, table.columns)
        return found[0] if len(found) == 1 else None

    parameter = column("parameter column", options.parameter, names.PARAMETER)
    value = column("value column", options.value, names.VALUE)
    if not (options.parameter or options.value):
        is_pair = parameter and value and table.numbers(parameter).mostly_text
        return (parameter, value) if parameter and value and is_pair else None
    if not parameter or not value or parameter == value:
        raise InputError(
            f"For one row per value, name two columns with {option('parameter')} and "
            f"{option('value')}."
        )
    return parameter, value


def take_value_rows(table: CellTable, parameter: str, value: str) -> dict[str, Values]:
    """Empty a table with a row for each value, and return its columns by role.

    The values are given both as numbers and as labels if some are text.
    """
    numbers = table.numbers(value)
    columns: dict[str, Values] = {"parameter": table.labels(parameter), "number": numbers.values}
    if numbers.n_texts:
        columns["label"] = labels = table.labels(value)
        columns["text"] = labels.set_categories(pd.Index(numbers.texts, dtype=object))
    units = names_like(names.UNIT_COLUMN, table.columns)[:1]
    if units:
        columns["unit"] = table.labels(units[0])
    for name in table.columns:
        if name not in (parameter, value, table.index, *units):
            table.notes.add(
                "dropped", "Columns beside the parameter and its value were left out", name
            )
    table.columns.clear()
    return columns


def split_by_parameter(
    block: Block, table: CellTable, recordings: Recordings
) -> Iterator[tuple[Block, Indices]]:
    """A block for each parameter, and the rows that it was taken from."""
    recordings.layout = "one row per value"
    notes, columns = recordings.notes, block.columns
    unnamed = int(pd.isna(columns["parameter"]).sum())
    notes.add("dropped", "Rows without a parameter were left out", count=unnamed, of="row")
    for name, rows in rows_by_name(columns["parameter"]).items():
        values = columns["number"][rows]
        n_texts = int(pd.notna(columns["text"][rows]).sum()) if "text" in columns else 0
        unit_of_cells = ""
        if n_texts:
            cells = pa.array(np.asarray(columns["label"][rows]), pa.string(), from_pandas=True)
            own = replace(table, columns={name: cells}, units={})
            quantities = read_quantities(own, name)
            if unit_of_cells := own.units.get(name, ""):
                values, n_texts = quantities.values, quantities.n_texts
        if n_texts > pd.notna(values).sum():
            values = pd.Categorical(columns["label"][rows]).remove_unused_categories()
        else:
            note_text(notes, name, n_texts)
        units = (
            rows_by_name(columns["unit"][rows]) if "unit" in columns and not unit_of_cells else {}
        )
        unit = max(units, key=lambda each: len(units[each]), default=unit_of_cells or unit_in(name))
        for other, places in units.items():
            if (way := conversion(other, unit)) is None:
                raise InputError(f"{name!r} is given in {listed(units)}. Convert it to one unit.")
            if way != Conversion() and isinstance(values, np.ndarray):
                values = as_decimals(values).copy()
                values[places] = converted(values[places], way)
                notes.add("changed", "Values were converted", name, detail=f"{other} to {unit}")
        recordings.units[name] = unit
        yield Block(block.flights[rows], block.times[rows], {name: values}, name), rows


def rows_by_name(labels: Values) -> dict[str, Indices]:
    """Where each label stands. A rare other spelling is a slip; common ones, as p and P, differ."""
    series = pd.Series(labels)
    rows = {str(k): np.asarray(v) for k, v in series.groupby(series, observed=True).indices.items()}
    spellings: dict[str, str] = {}
    for name in sorted(rows, key=lambda name: -len(rows[name])):
        usual = spellings.setdefault(names.label_key(name), name)
        if _TYPO_RATIO * len(rows[name]) < len(rows[usual]):
            rows[usual] = np.union1d(rows[usual], rows.pop(name))
    return rows
