"""The table with one row per flight: target, cluster, scalars and event times."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.errors import InputError, listed, option
from ..base.aliases import Floats, Indices
from ..base.names import ID, UNNAMED, called, find
from ..base.options import Options
from ..base.recordings import Recordings
from ..formats.containers import File
from ..formats.registry import Source, files_at, naming, open_source
from ..tables.cell_table import CellTable
from ..tables.cells import marks_of
from ..tables.header import Wanted
from ..tables.times import Times, ambiguous_dates, read_times
from .matching import IdIndex
from .values import read_values, tidy


class Outcomes:
    """The columns that the options name, by distinct id."""

    def __init__(self, source: Source, target: str | None, options: Options) -> None:
        self.options = options
        self.rivals: list[str] = []
        roles = [target, options.cluster, options.event, options.order, *options.scalars]
        names = [name for name in (*roles, options.outcomes_id or options.id) if name]
        own = {"sheet": options.outcomes_sheet, "separator": None, "header_row": None, "names": ()}
        file = source if isinstance(source, pd.DataFrame) else _one_file(Path(source))
        with naming(file):
            table = open_source(file, Wanted(options.model_copy(update=own), names, True))
            if not isinstance(table, CellTable):
                raise InputError("The outcomes must be a table with one row per flight.")
            self.table = table
            self.target = target and table.require("target column", target)
            self.cluster = options.cluster and table.require("cluster column", options.cluster)
            self.event = options.event and table.require("event column", options.event)
            self.order = options.order and table.require("order column", options.order)
            scalars = [table.require("scalar column", name) for name in options.scalars]
            if clash := {self.target, self.cluster} & set(scalars):
                raise InputError(
                    f"The target and the cluster are never predictors: take {listed(clash)} "
                    f"out of {option('scalars')}."
                )
            if self.target and self.target == self.cluster:
                raise InputError(f"{self.target!r} cannot be both the target and the cluster.")
            self.scalars = [name for name in scalars if not find(name, options.exclude)]
            self.take_ids(self._id_column())
            used = filter(None, (self.target, *self.scalars))
            self.values = {name: read_values(table, name, options) for name in used}
            self._times = {
                name: self._read_times(name) for name in (self.event, self.order) if name
            }

    def take_ids(self, name: str | None) -> None:
        self.id_name = name
        self.ids, self.rows = self._distinct_ids()
        self.index = IdIndex(self.ids)

    def has_any(self, ids: Sequence[str]) -> bool:
        return bool((self.index.positions(ids) >= 0).any())

    def events(self, ids: Sequence[str]) -> Times:
        """The event time of each of these flights, NaN if it has none."""
        times, positions = self._times[str(self.event)], self.index.positions(ids)

        def of_flights(values: Floats) -> Floats:
            return np.where(positions < 0, np.nan, values[self.rows[positions]])

        zones = None if times.zones is None else of_flights(times.zones)
        return times._replace(values=of_flights(times.values), zones=zones)

    def match(self, recordings: Recordings) -> None:
        """Leave out the flights that have no outcome, and say which outcomes have no flight."""
        log, ids = recordings.log, [*recordings.ids, *recordings.left_out]
        found = self.index.positions(ids)
        matched = np.count_nonzero(found >= 0)
        self._check_guess(recordings, ids, int(matched))
        if 2 * matched < min(len(ids), len(self.ids)) or not matched:
            raise InputError(
                f"The ids do not match: {matched} of the curves' ids ({listed(ids, 3)}) are "
                f"among those of the outcomes ({listed(self.ids, 3)}). Write them alike, or name "
                f"the id columns with {option('id')} and {option('outcomes_id')}."
            )
        positions = found[: len(recordings.ids)]
        respelled = [
            i for i, k in zip(recordings.ids, positions, strict=True) if k >= 0 and i != self.ids[k]
        ]
        message = "Ids were matched despite their letter case, leading zeros or file extension"
        log.add("changed", message, ids=respelled)
        unused = np.setdiff1d(np.arange(len(self.ids)), found)
        log.add(
            "dropped", "Outcomes without curves were left out", ids=[self.ids[k] for k in unused]
        )
        recordings.leave_out(positions < 0, "without a row in the outcomes")
        if self.target:
            blank = self.column(self.target, recordings.ids).isna().to_numpy()
            if len(blank) and blank.all():
                raise InputError(f"The target {self.target!r} is blank for every flight.")
            recordings.leave_out(blank, f"with a blank {self.target!r}")

    def column(self, name: str, ids: Sequence[str]) -> pd.Series:
        rows = self.rows[self.index.positions(ids)]
        return self.values[name].iloc[rows].reset_index(drop=True).rename(name).infer_objects()

    def groups(self, ids: Sequence[str]) -> NDArray[np.object_] | None:
        if not self.cluster:
            return None
        labels = self.table.labels(self.cluster)[self.rows[self.index.positions(ids)]]
        if labels.isna().any():
            raise InputError(
                f"{self.cluster!r} is blank for {listed(np.array(ids)[labels.isna()])}. "
                "Give every flight a cluster; one that stands alone can have its own."
            )
        return np.asarray(tidy(labels, self.cluster, self.table.log), dtype=object)

    def sequence(self, ids: Sequence[str]) -> NDArray[np.float64 | np.datetime64] | None:
        """The date or the sequence number of each of these flights."""
        if not self.order:
            return None
        times = self._times[self.order]
        moments = times.values - (0 if times.zones is None else np.nan_to_num(times.zones))
        values = np.asarray(moments[self.rows[self.index.positions(ids)]], float)
        if (blank := np.isnan(values)).any():
            raise InputError(
                f"{self.order!r} holds no date or number for {listed(np.array(ids)[blank])}. "
                "Give every flight its place in the order."
            )
        return np.round(values * 1e6).astype("datetime64[us]") if times.kind == "date" else values

    def _read_times(self, name: str) -> Times:
        times = read_times(self.table, name, self.options)
        if times.swapped is not None:
            raise ambiguous_dates(name)
        return times

    def _id_column(self) -> str | None:
        """The column that is named so, or else the index, or else the first that could be ids."""
        table, options = self.table, self.options
        if options.outcomes_id:
            return table.require("id column", options.outcomes_id)
        if find(options.id, [*table.columns, *table.unusable]):
            return table.require("id column", str(options.id))

        def is_distinct(name: str) -> bool:
            labels = table.labels(name)
            return len(labels.categories) == int(labels.notna().sum()) > 0

        def could_be_ids(name: str) -> bool:
            values = table.numbers(name).values
            is_measure = (np.nan_to_num(values, posinf=0.5, neginf=0.5) % 1).any()
            return is_distinct(name) and not is_measure and name not in self.scalars

        columns = [name for name in table.columns if name not in (self.target, self.event)]
        named = called(ID, columns) or [table.require("", n) for n in called(ID, table.unusable)]
        found = list(filter(is_distinct, named)) or named
        if len(found) > 1:
            raise InputError(
                f"Any of {listed(found)} could be the id. Name one with {option('outcomes_id')}."
            )
        if found:
            return found[0]
        if table.index in columns and not str(table.index).startswith(UNNAMED):
            return table.index
        columns = [name for name in columns if not marks_of(name)]  # the times of a wide table
        unnamed = [name for name in columns if name.startswith(UNNAMED)]
        leading = [name for name in list(table.columns) if name in columns and name not in unnamed]
        texts = [name for name in columns if table.numbers(name).mostly_text]
        guess = next(filter(could_be_ids, [*leading[:1], *texts, *unnamed]), None)
        self.rivals = [name for name in columns if name != guess and could_be_ids(name)]
        return guess

    def _check_guess(self, recordings: Recordings, ids: Sequence[str], matched: int) -> None:
        """An id column that was only guessed must be the only one that fits the curves."""
        if find(recordings.id_name, [str(self.id_name)]):
            return
        for name in self.rivals:
            labels, own = self.table.labels(name), self.table.labels(str(self.id_name))
            fits = np.count_nonzero(IdIndex(list(labels.categories)).positions(ids) >= 0)
            if fits >= max(matched, 1) and list(labels) != list(own):
                raise InputError(
                    f"Either {self.id_name!r} or {name!r} could be the id of the outcomes. "
                    f"Name one with {option('outcomes_id')}."
                )

    def _distinct_ids(self) -> tuple[list[str], Indices]:
        """Each id with its first row. Without an id column, rows are counted from 0."""
        table = self.table
        if self.id_name is None:
            rows = np.arange(table.n_rows)
            return [str(row) for row in rows], rows
        labels = table.labels(self.id_name)
        codes, first = np.unique(labels.codes, return_index=True)
        first_of_row = first[np.searchsorted(codes, labels.codes)]
        for name in filter(
            None, (self.target, self.cluster, self.event, self.order, *self.scalars)
        ):
            cells = table.labels(name).codes
            if name == self.target:
                lost = int(np.count_nonzero((labels.codes < 0) & (cells >= 0)))
                table.log.add(
                    "dropped", "Outcomes without an id were left out", count=lost, of="row"
                )
            if (differ := (cells != cells[first_of_row]) & (labels.codes >= 0)).any():
                raise InputError(
                    f"The id {labels[differ][0]!r} has several rows that differ in {name!r}. "
                    "Keep one row per flight, or name the right column with "
                    f"{option('outcomes_id')}."
                )
        return list(labels.categories[codes[codes >= 0]]), first[codes >= 0]


def _one_file(path: Path) -> File:
    files = files_at(path)
    if len(files) != 1:
        raise InputError(f"{path}: The outcomes must be one table, not {len(files)} files.")
    return files[0]
