"""Which flight each row of a table belongs to."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from ...core.errors import InputError, listed, option
from ..base.aliases import Floats, Indices
from ..base.id_index import IdIndex
from ..base.names import DATE, ID, PARAMETER, UNNAMED, find, names_like, natural_key
from ..base.options import Options
from ..tables.cell_table import CellTable
from .mixed_rows import LEAP

# What Spark, Dask and Arrow call the pieces of one table.
_PIECE = re.compile(r"(.*/)?(part|chunk)[-_.]\d.*|(.*/)?[0-9a-f]{32}-\d+|.*=.*")


FileRole = Literal["file", "folder", "piece"]


class IdsInColumn(Exception):
    """The files of a folder are not one flight each, but pieces of a table with an id column."""


@dataclass(frozen=True)
class OutcomeIds:
    """The name of the id column of the outcomes, and its ids."""

    column: str | None = None
    index: IdIndex = field(default_factory=lambda: IdIndex([]))

    def has_any(self, ids: Sequence[str]) -> bool:
        return bool((self.index.positions(ids) >= 0).any())


@dataclass(frozen=True)
class FileOrigin:
    """What is known of a table besides its cells.

    Attributes:
        name: The id, if the table is one flight.
        role: A file on its own, a flight in a folder, or a piece of a table spread over a folder.
        folders: The names of the subfolders that it lies in.
        is_prefix: Whether the name goes before the ids of an id column.
    """

    name: str
    role: FileRole
    outcomes: OutcomeIds
    folders: tuple[str, ...] = ()
    is_prefix: bool = False


def id_column(
    table: CellTable, time: str | None, origin: FileOrigin, options: Options
) -> str | None:
    """The column of flight ids; None if the table is one flight."""
    columns = [name for name in table.columns if name != time]
    if options.id:
        if origin.role == "file":
            return table.require("id column", options.id)
        return find(options.id, columns)
    found = _usual_id_columns(columns, origin)
    if origin.role == "folder":
        if found and _PIECE.fullmatch(origin.name) and not origin.outcomes.has_any([origin.name]):
            raise IdsInColumn
        return None
    if len(found) > 1:
        raise InputError(f"Any of {listed(found)} could be the id. Name one with {option('id')}.")
    first = next(iter(table.columns))
    has_role = first == time or first == find(options.parameter, columns)
    if found or has_role or names_like(DATE, [first]) or names_like(PARAMETER, [first]):
        return found[0] if found else None
    is_named_index = first == table.index and not first.startswith(UNNAMED)
    return first if is_named_index or table.numbers(first).mostly_text else None


def take_flights(
    table: CellTable, id_name: str | None, origin: FileOrigin
) -> tuple[list[str], Indices]:
    """Remove the id column, and return the sorted ids and each row's position among them, or -1."""
    if id_name is None:
        return [origin.name], np.zeros(table.n_rows, np.int32)
    labels = table.labels(id_name)
    del table.columns[id_name]
    ids = sorted(labels.categories, key=natural_key)
    flights = labels.reorder_categories(pd.Index(ids, dtype=object)).codes.astype(np.int32)
    if not ids:
        raise InputError(f"The id column {id_name!r} is empty. Name another with {option('id')}.")
    written_once = np.count_nonzero(flights >= 0) == len(ids) and 2 * len(ids) < len(flights)
    if written_once and flights[0] >= 0:
        table.notes.add("filled", "Each id was written once, and was taken for the rows below it")
        flights = flights[np.maximum.accumulate(np.arange(len(flights)) * (flights >= 0))]
    return [f"{origin.name}/{each}" for each in ids] if origin.is_prefix else ids, flights


def take_label(table: CellTable, times: Floats, origin: FileOrigin) -> str | None:
    """In a table taken for one flight, remove the id columns that never change, and give the label.

    Raises `IdsInColumn` if, in a folder, such a column and not the file's name is the id.
    """
    columns = _usual_id_columns(list(table.columns), origin)
    is_open = origin.role == "folder" and not origin.outcomes.has_any([origin.name])
    label = None
    for name in dict.fromkeys([*columns, *names_like(ID, table.columns)]):
        labels = table.labels(name)
        is_single = len(labels.categories) == 1
        if is_open and name in columns:
            is_known = name == find(origin.outcomes.column, columns) and origin.outcomes.has_any(
                list(labels.categories)
            )
            if is_known or _separates_flights(labels.codes, times):
                raise IdsInColumn
            label = labels.categories[0] if is_single and len(columns) == 1 else None
        if is_single:
            del table.columns[name]
    return label


def _usual_id_columns(columns: list[str], origin: FileOrigin) -> list[str]:
    shared = find(origin.outcomes.column, columns)
    return [shared] if shared and not shared.startswith(UNNAMED) else names_like(ID, columns)


def _separates_flights(codes: Indices, times: Floats) -> bool:
    """Whether time stands still, turns back or leaps at most changes of the label."""
    steps, changes = np.diff(times), (np.diff(codes) != 0) & (codes[1:] >= 0) & (codes[:-1] >= 0)
    if not changes.any() or 2 * len(np.unique(codes)) > len(codes):  # a counter of rows
        return False
    onward = steps[(steps > 0) & ~changes]
    pause = LEAP * float(np.median(onward)) if len(onward) else 0
    return bool(((steps[changes] <= 0) | (steps[changes] > pause)).mean() > 0.5)
