"""The table with one row per flight: target, cluster, scalars and event times."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from ...errors import InputError, listed
from ..base.aliases import Indices
from ..base.log import Log
from ..base.names import ID, UNNAMED, called, find, folded, require
from ..base.options import Options
from ..base.recordings import Recordings
from ..formats.registry import Source, naming, open_source
from ..gridding.kinds import one_spelling
from ..tables.cell_table import CellTable
from ..tables.cells import marks_of
from ..tables.times import Times, ambiguous_dates, read_times
from .matching import IdIndex

_CODE = re.compile(r"\d*[^\W\d]{1,2}\d*|\d+\+|[<>]=?\d+")  # 27L, B2, 3+
_NO_LABEL = ["NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL", "<NA>"]
_TRUTH = {"false": False, "true": True}


class Outcomes:
    """The columns that the options name, by distinct id."""

    def __init__(self, source: Source, target: str | None, options: Options) -> None:
        self.options = options
        wanted = [target, options.cluster, options.event, options.order, *options.scalars]
        hints = [name for name in (*wanted, options.outcomes_id or options.id) if name]
        own = {"sheet": options.outcomes_sheet, "separator": None, "header_row": None}
        with naming(source):
            table = open_source(source, hints, options.model_copy(update=own))
            if not isinstance(table, CellTable):
                raise InputError("The outcomes must be a table with one row per flight.")
            self.table = table
            self.target = target and require("target column", target, table.columns)
            self.cluster = options.cluster and require(
                "cluster column", options.cluster, table.columns
            )
            self.event = options.event and require("event column", options.event, table.columns)
            self.order = options.order and require("order column", options.order, table.columns)
            scalars = [require("scalar column", name, table.columns) for name in options.scalars]
            if roles := {self.target, self.cluster} & set(scalars):
                raise InputError(
                    f"The target and the cluster are never predictors: take {listed(roles)} "
                    "out of --scalars."
                )
            if self.target and self.target == self.cluster:
                raise InputError(f"{self.target!r} cannot be both the target and the cluster.")
            self.scalars = [name for name in scalars if not find(name, options.exclude)]
            self.take_ids(self._id_column())
            self.values = {name: self._read(name) for name in (self.target, *self.scalars) if name}
            self._events = read_times(table, self.event, options) if self.event else None
            if self._events and self._events.swapped is not None:
                raise ambiguous_dates(str(self.event))

    def take_ids(self, name: str | None) -> None:
        self.id_name = name
        self.ids, self.rows = self._distinct_ids()
        self.index = IdIndex(self.ids)

    def events(self, ids: Sequence[str]) -> Times:
        """The event time of each of these flights, NaN if it has none."""
        assert self._events is not None
        times = np.append(self._events.values[self.rows], np.nan)
        return Times(times[self.index.positions(ids)], self._events.kind)

    def match(self, recordings: Recordings) -> None:
        """Leave out the flights that have no outcome, and say which outcomes have no flight."""
        log, ids = recordings.log, [*recordings.ids, *recordings.left_out]
        found = self.index.positions(ids)
        matched = np.count_nonzero(found >= 0)
        if 2 * matched < min(len(ids), len(self.ids)) or not matched:
            raise InputError(
                f"The ids do not match: {matched} of the curves' ids ({listed(ids, 3)}) are "
                f"among those of the outcomes ({listed(self.ids, 3)}). Write them alike, or name "
                "the id columns with --id and --outcomes-id."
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

    def groups(self, ids: Sequence[str]) -> NDArray[Any] | None:
        if not self.cluster:
            return None
        labels = self.table.labels(self.cluster)[self.rows[self.index.positions(ids)]]
        if labels.isna().any():
            raise InputError(
                f"{self.cluster!r} is blank for {listed(np.array(ids)[labels.isna()])}. "
                "Give every flight a cluster; one that stands alone can have its own."
            )
        return np.asarray(_tidy(labels, self.cluster, self.table.log), dtype=object)

    def sequence(self, ids: Sequence[str]) -> NDArray[np.float64 | np.datetime64] | None:
        """The date or the sequence number of each of these flights."""
        if not self.order:
            return None
        times = read_times(self.table, self.order, self.options)
        if times.swapped is not None:
            raise ambiguous_dates(self.order)
        values = np.asarray(times.values[self.rows[self.index.positions(ids)]], float)
        if (blank := np.isnan(values)).any():
            raise InputError(
                f"{self.order!r} holds no date or number for {listed(np.array(ids)[blank])}. "
                "Give every flight its place in the order."
            )
        return np.round(values * 1e6).astype("datetime64[us]") if times.kind == "date" else values

    def _id_column(self) -> str | None:
        table, options = self.table, self.options
        if options.outcomes_id:
            return require("id column", options.outcomes_id, table.columns)
        if given := find(options.id, table.columns):
            return given

        def is_distinct(name: str) -> bool:
            labels = table.labels(name)
            return len(labels.categories) == int(labels.notna().sum()) > 0

        columns = [name for name in table.columns if name not in (self.target, self.event)]
        named = called(ID, columns)
        found = list(filter(is_distinct, named)) or named
        if len(found) > 1:
            raise InputError(
                f"Any of {listed(found)} could be the id. Name one with --outcomes-id."
            )
        leading = [name for name in columns if not name.startswith(UNNAMED)][:1]
        leading = [name for name in leading if not marks_of(name)]  # a time of a wide table
        texts = (name for name in columns if table.numbers(name).mostly_text)
        for name in found or [*leading, *texts, *(n for n in columns if n.startswith(UNNAMED))]:
            values = table.numbers(name).values
            is_measure = (np.nan_to_num(values, posinf=0.5, neginf=0.5) % 1).any()
            if found or (is_distinct(name) and not is_measure and name not in self.scalars):
                return name
        return None

    def _distinct_ids(self) -> tuple[list[str], Indices]:
        """Each id with its first row. Without an id column, rows are counted from 0."""
        table = self.table
        if self.id_name is None:
            rows = np.arange(len(next(iter(table.columns.values()))))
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
                    "Keep one row per flight, or name the right column with --outcomes-id."
                )
        return list(labels.categories[codes[codes >= 0]]), first[codes >= 0]

    def _read(self, name: str) -> pd.Series:
        """Numbers, or labels if the column is text, holds codes such as 27L, or is declared so."""
        numbers, labels = self.table.numbers(name), self.table.labels(name)
        is_whole = not (numbers.values[np.isfinite(numbers.values)] % 1).any()
        is_code = is_whole and (
            (numbers.texts and all(map(_CODE.fullmatch, numbers.texts)))
            or any(re.fullmatch(r"0\d+", label) for label in labels.categories)
        )
        is_boolean = pa.types.is_boolean(self.table.columns[name].type)
        if numbers.mostly_text or is_code or is_boolean or find(name, self.options.discrete):
            labels = labels.remove_categories(labels.categories.intersection(_NO_LABEL))
            labels = _tidy(labels, name, self.table.log)
            if set(map(folded, labels.categories)) == _TRUTH.keys():
                labels = labels.rename_categories(lambda label: _TRUTH[folded(label)])
            return pd.Series(np.asarray(labels, dtype=object), dtype=object)
        if numbers.texts:
            raise InputError(
                f"The column {name!r} holds numbers, but also {listed(numbers.texts, 3)}. Mend or "
                f"empty those cells or, if the values are classes, give --discrete '{name}'."
            )
        values = np.array(numbers.values, float)
        for key, codes in self.options.missing.items():
            if find(key, [name]):
                hits = np.isin(values, codes)
                values[hits] = np.nan
                message = f"Dropout codes in {name!r} were read as missing"
                self.table.log.add("dropped", message, name, count=hits.sum())
        if np.isinf(values).any():
            row = np.isinf(values).argmax() + 1
            raise InputError(f"{name!r} is infinite in row {row} of the values. Mend or empty it.")
        return pd.Series(values)


def _tidy(labels: pd.Categorical, name: str, log: Log) -> pd.Categorical:
    tidy = one_spelling(labels)
    if len(tidy.categories) < len(labels.remove_unused_categories().categories):
        log.add("changed", f"Labels of {name!r} that differ only in letter case were merged", name)
    return tidy
