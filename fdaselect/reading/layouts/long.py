"""From a table to recordings: a long table, one flight, or one row per value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import InputError, listed
from ..base import names
from ..base.aliases import Indices
from ..base.names import UNNAMED, called, find, natural, require
from ..base.options import Options
from ..base.recordings import Block, Recordings, Values
from ..tables.cell_table import CellTable, note_text, unit_of
from ..tables.times import Times
from .clock import pass_midnight, take_times
from .value_rows import parameter_and_value, split_by_parameter, take_value_rows
from .wide import read_wide, time_columns

_MANY_REPEATS = 0.4


@dataclass(frozen=True)
class Origin:
    """What is known of a table besides its cells.

    Attributes:
        stem: The id, if the table is one flight.
        in_folder: Whether it is one of many files.
        outcomes_id: The id column of the outcomes.
    """

    stem: str
    in_folder: bool = False
    outcomes_id: str | None = None


def read_layout(table: CellTable, origin: Origin, options: Options) -> Recordings:
    time = _time_column(table, options)
    id_name = _id_column(table, time, origin, options)
    if not (origin.in_folder or find(options.time, table.columns)):
        wide = time_columns(table, id_name, numbers_only=time is not None)
        if wide and (recordings := read_wide(table, id_name, wide, options)):
            return recordings
    if time is None and options.time:
        require("time column", options.time, table.columns)
    step = options.step or 0.0
    if time is None and not step:
        raise InputError(
            f"Name its time column with --time; its columns are {listed(table.columns)}. "
            "If it has none, give the time from row to row with --step."
        )
    ids, flights = _take_flights(table, id_name, origin)
    if time is None:
        times = Times(pd.Series(flights).groupby(flights).cumcount().to_numpy(float) * step)
    else:
        times = take_times(table, time, flights, options)
    recordings = Recordings(ids, [], "long table" if id_name else "one flight", log=table.log)
    recordings.id_name, recordings.time_name = id_name, time or "time"
    recordings.time_kind = times.kind
    recordings.time_unit = unit_of(table, time or "") if times.kind == "number" else "s"

    pair = parameter_and_value(table, options)
    columns = take_value_rows(table, *pair) if pair else _take_parameters(table, recordings)
    block = Block(flights, times.values, columns)
    _drop_unplaced_rows(block, recordings)
    times_restart = id_name is None and bool((np.diff(block.times) < 0).any())
    block.sort()
    if times.kind == "clock":
        pass_midnight(block)
    if pair:
        split_by_parameter(block, recordings)
    else:
        _check_repeats(block, times_restart and not origin.in_folder)
        recordings.blocks = [block]
    return recordings


def _time_column(table: CellTable, options: Options) -> str | None:
    if options.time:
        return find(options.time, table.columns)
    columns = [name for name in table.columns if name != find(options.id, table.columns)]
    found = called(names.TIME, columns) or called(names.DATE, columns)
    found = [name for name in found if name != "T"] or found  # beside a time, T is temperature
    if len(found) > 1:
        raise InputError(f"Any of {listed(found)} could be the time. Name one with --time.")
    return found[0] if found else None


def _id_column(table: CellTable, time: str | None, origin: Origin, options: Options) -> str | None:
    columns = [name for name in table.columns if name != time]
    if origin.in_folder:
        return find(options.id, columns)
    if options.id:
        return require("id column", options.id, columns)
    shared = find(origin.outcomes_id, columns)
    if shared and not shared.startswith(UNNAMED):
        return shared
    found = called(names.ID, columns)
    if len(found) > 1:
        raise InputError(f"Any of {listed(found)} could be the id. Name one with --id.")
    first = next(iter(table.columns))
    has_role = first == time or first == find(options.parameter, columns)
    if found or has_role or called(names.DATE, [first]) or called(names.PARAMETER, [first]):
        return found[0] if found else None
    return first if table.numbers(first).mostly_text else None


def _take_flights(
    table: CellTable, id_name: str | None, origin: Origin
) -> tuple[list[str], Indices]:
    """The ids in order, and each row's position among them, or -1."""
    if id_name is None:
        # The file's name is the id; a column that repeats it is no parameter.
        for name in {*called(names.ID, table.columns), find(origin.outcomes_id, table.columns)}:
            if name and len(table.labels(name).categories) == 1:
                del table.columns[name]
        n_rows = len(next(iter(table.columns.values())))
        return [origin.stem], np.zeros(n_rows, np.int32)
    labels = table.labels(id_name)
    del table.columns[id_name]
    ids = sorted(labels.categories, key=natural)
    flights = labels.reorder_categories(pd.Index(ids, dtype=object)).codes.astype(np.int32)
    if not ids:
        raise InputError(f"The id column {id_name!r} is empty. Name another with --id.")
    if (
        np.count_nonzero(flights >= 0) == len(ids)
        and flights[0] >= 0
        and 2 * len(ids) < len(flights)
    ):
        table.log.add("filled", "Each id was written once, and was taken for the rows below it")
        flights = flights[np.maximum.accumulate(np.arange(len(flights)) * (flights >= 0))]
    return ids, flights


def _take_parameters(table: CellTable, recordings: Recordings) -> dict[str, Values]:
    columns: dict[str, Values] = {}
    plain = table.plain_numbers(table.columns)
    for name in list(table.columns):
        if name.startswith(UNNAMED):
            table.log.add("dropped", "A column without a name was left out")
        elif name in plain:
            columns[name] = plain[name]
        elif (numbers := table.numbers(name)).mostly_text:
            columns[name] = table.labels(name)
        else:
            columns[name] = numbers.values
            note_text(table.log, name, numbers.n_texts)
        recordings.units[name] = unit_of(table, name)
        del table.columns[name]  # so that a large table is not held twice
    return columns


def _drop_unplaced_rows(block: Block, recordings: Recordings) -> None:
    unplaced = (block.flights < 0) | np.isnan(block.times)
    if not unplaced.any():
        return
    held = np.zeros(unplaced.sum(), bool)
    for values in block.columns.values():
        held |= ~pd.isna(values[unplaced])
    message = "Rows without an id or a readable time were left out"
    recordings.log.add("dropped", message, count=held.sum(), of="row")
    block.keep(~unplaced)


def _check_repeats(block: Block, times_restart: bool) -> None:
    """Refuse to average rows that belong to different flights or parameters."""
    repeats = block.repeats()
    if repeats.sum() <= _MANY_REPEATS * len(repeats):
        return
    for name, values in block.columns.items():
        if isinstance(values, pd.Categorical):
            differ = repeats & (values.codes[1:] != values.codes[:-1])
            if differ.sum() > _MANY_REPEATS * len(repeats):
                raise InputError(
                    f"Rows with the same id and time differ in {name!r}. If it names the flight, "
                    "give it as --id; if it names a parameter, give --parameter and --value."
                )
    if times_restart:
        raise InputError("Its times start again, as for several flights. Name their --id column.")
