"""From a table to recordings: a long table, one flight, or one row per value."""

import numpy as np
import pandas as pd

from ...core.errors import InputError, listed, option
from ...core.units import seconds_in
from ..base.aliases import Floats
from ..base.names import ID, TIME, UNNAMED, find, names_like
from ..base.options import Options
from ..base.recordings import DATES, Block, Recordings, Values
from ..tables.cell_table import CellTable, note_text, unit_of
from ..tables.quantities import read_quantities
from ..tables.times import Times
from .clock import take_times, time_column
from .identity import FileOrigin, id_column, take_flights, take_label
from .mixed_rows import refuse_mixed_rows, refuse_two_flights
from .sequence import put_in_order
from .splitting import PIECE, Splitting
from .value_rows import parameter_and_value, split_by_parameter, take_value_rows
from .wide import read_wide, time_columns


def read_layout(table: CellTable, origin: FileOrigin, options: Options) -> Recordings:
    """Find a table's layout, id and time, and give its flights with their rows in order."""
    _check_unusable(table, options)
    time = time_column(table, options)
    id_name = id_column(table, time, origin, options)
    if origin.role == "file" and not find(options.time, table.columns):
        wide = time_columns(table, id_name, numbers_only=time is not None)
        if wide and (recordings := read_wide(table, id_name, wide, options)):
            return recordings
    if time is None and options.time:
        table.require("time column", options.time)
    if time is None and not options.step:
        raise InputError(
            f"Name its time column with {option('time')}; its columns are "
            f"{listed(table.columns)}. If it has none, give the time from row to row with "
            f"{option('step')}."
        )
    ids, flights = take_flights(table, id_name, origin)
    if time is None:
        counts = pd.Series(flights).groupby(flights).cumcount().to_numpy(float)
        times = Times(counts * (options.step or 0), unit=options.time_unit or "")
    else:
        times = take_times(table, time, flights, options)
    recordings = Recordings(ids, [], "long table" if id_name else "one flight", notes=table.notes)
    recordings.id_name, recordings.time_name = id_name, time or "time"
    recordings.time_kind, recordings.in_hhmmss = times.kind, times.unit == "hhmmss"
    recordings.time_unit = times.unit if times.kind == "number" else "s"
    recordings.seen = dict.fromkeys(table.unusable)
    if id_name is None:
        recordings.label = take_label(table, times.values, origin)
    recordings.fields = table.fields
    dates = table.labels(table.date) if table.date and table.date in table.columns else None
    for name in {table.time, *table.other_clocks} & table.columns.keys():
        del table.columns[str(name)]
        recordings.seen[str(name)] = None

    pair = parameter_and_value(table, options)
    columns = (
        take_value_rows(table, *pair) if pair else _take_parameters(table, recordings, options)
    )
    if dates is not None:
        columns[DATES] = dates
    block = Block(flights, times.values, columns)
    zones = _drop_unplaced_rows(block, times.zones, recordings)
    if pair:
        for part, rows in split_by_parameter(block, table, recordings):
            put_in_order(part, recordings, None if zones is None else zones[rows])
            recordings.blocks.append(part)
    else:
        put_in_order(block, recordings, zones, _splitting(table, recordings, origin, options))
        refuse_mixed_rows(block)
        refuse_two_flights(block, recordings, bool(options.event))
        recordings.blocks = [block]
    return recordings


def _splitting(
    table: CellTable, recordings: Recordings, origin: FileOrigin, options: Options
) -> Splitting | None:
    """The rule by which a log is split into flights, or None if it stays whole.

    Unasked, only a log without ids is split, and only if the outcomes do not know it as one.
    """
    if options.split:
        is_seconds = recordings.time_kind != "number" or not options.time_unit
        scale = seconds_in(options.time_unit or "") / seconds_in(recordings.time_unit)
        return Splitting(options.split * (1 if is_seconds else scale), is_sure=True)
    outcomes = origin.outcomes
    is_matched = outcomes.column is not None and not outcomes.has_any([f"{origin.name}{PIECE}1"])
    if recordings.id_name or is_matched or options.is_version_1:
        return None
    keeps_clock = recordings.time_kind == "number" and options.window and not options.align
    return Splitting(np.inf if keeps_clock else None, is_sure=table.time is not None)


def _check_unusable(table: CellTable, options: Options) -> None:
    """Refuse a column of lists or with a repeated name if it is needed; otherwise note it."""
    named = [options.id, options.time, options.parameter, options.value, *options.only]
    for name, fault in table.unusable.items():
        is_needed = any(find(each, [name]) for each in named)
        is_needed |= bool(names_like(ID, [name]) and not options.id)
        is_needed |= bool(names_like(TIME, [name]) and not options.time)
        is_curve = fault.holds_numbers and not options.only
        if (is_needed or is_curve) and not any(find(each, [name]) for each in options.exclude):
            raise InputError(fault.message)
        table.notes.add("dropped", "Columns of lists, or with a repeated name, were left out", name)


def _take_parameters(
    table: CellTable, recordings: Recordings, options: Options
) -> dict[str, Values]:
    """Move the remaining columns out of the table, each as numbers or as labels."""
    columns: dict[str, Values] = {}
    plain = table.plain_numbers(table.columns)
    coded = {find(name, table.columns) for name in options.codes}
    # A model of version 1 knows cells with units as labels.
    read = CellTable.numbers if options.is_version_1 else read_quantities
    for name in list(table.columns):
        if name.startswith(UNNAMED):
            if name != table.index:
                table.notes.add("dropped", "A column without a name was left out")
        elif name in coded:
            columns[name] = table.labels(name)
        elif name in plain:
            columns[name] = plain[name]
        elif (numbers := read(table, name)).mostly_text:
            columns[name] = table.labels(name)
        else:
            columns[name] = numbers.values
            note_text(table.notes, name, numbers.n_texts)
        recordings.units[name] = unit_of(table, name)
        del table.columns[name]  # so that a large table is not held twice
    return columns


def _drop_unplaced_rows(
    block: Block, zones: Floats | None, recordings: Recordings
) -> Floats | None:
    """Drop the rows without an id or a time, in place. Returns the zones of those that stay."""
    unplaced = (block.flights < 0) | np.isnan(block.times)
    if not unplaced.any():
        return zones
    held = np.zeros(unplaced.sum(), bool)
    for values in block.columns.values():
        held |= ~pd.isna(values[unplaced])
    message = "Rows without an id or a readable time were left out"
    recordings.notes.add("dropped", message, count=held.sum(), of="row")
    block.keep(~unplaced)
    return None if zones is None else zones[~unplaced]
