"""The table with one row per flight: target, cluster, scalars and event times."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.errors import InputError, listed, option, unknown
from ...core.units import Conversion, without_unit
from ..base.aliases import Floats, Indices
from ..base.id_index import IdIndex
from ..base.names import ID, UNNAMED, find, names_like
from ..base.options import Options
from ..base.recordings import Recordings
from ..base.value_types import converted
from ..conversion import unit_conversion
from ..expressions.formulas import Formulas
from ..formats.containers import File, OpenArchives
from ..formats.registry import Source, errors_naming, existing_file, open_source, unarchived
from ..plan import ReadingPlan
from ..tables.cell_table import CellTable, unit_of
from ..tables.cells import decimal_marks
from ..tables.header import TableHints
from ..tables.times import Times, ambiguous_dates, as_datetimes, read_times
from .values import merge_labels, read_values


class Outcomes:
    """The columns that the options name, by distinct id or, with several events, by event.

    Attributes:
        target, cluster, event, order: The column with that role, unless a measure has it.
        used: The columns that have any role.
        units: Those of the columns that were read as values.
        rows: By id, its row; or one for each of its events, in order of time.
    """

    def __init__(
        self, source: Source, options: Options, formulas: Formulas, plan: ReadingPlan | None
    ) -> None:
        self.options, self.formulas, self.plan = options, formulas, plan
        self.rivals: list[str] = []
        self.units: dict[str, str] = {}
        self.by_sample = False
        roles = [options.target, options.cluster, options.event, options.order, *options.scalars]
        roles = [
            name for name in roles if not find(name, [*formulas.measures, *options.subfolders])
        ]
        names = [name for name in (*roles, options.outcomes_id or options.id) if name]
        own = {"sheet": options.outcomes_sheet, "separator": None, "header_row": None, "names": ()}
        file = source if isinstance(source, pd.DataFrame) else _one_file(Path(source))
        with errors_naming(file):
            table = open_source(file, TableHints(options.model_copy(update=own), names, True))
            if not isinstance(table, CellTable):
                raise InputError("The outcomes must be a table with one row per flight.")
            self.table = table
            self.target = self._column("target", options.target)
            self.cluster = self._column("cluster", options.cluster)
            self.event = self._column("event", options.event)
            self.order = self._column("order", options.order)
            others = [*options.adjust_for, options.censored, *formulas.names_in_filters()]
            scalars = [self._column("scalar", name) for name in options.scalars]
            scalars += [self._column("", name) for name in others]
            self.scalars = list(dict.fromkeys(filter(None, scalars)))
            roles = [self.target, self.cluster, self.event, self.order, *self.scalars]
            self.used = list(dict.fromkeys(filter(None, roles)))
            self._times = {
                name: self._read_times(name) for name in (self.event, self.order) if name
            }
            self.take_ids(self._id_column())
            valued = filter(None, (self.target, *self.scalars))
            self.values = {name: self._read_values(name) for name in valued}

    def take_ids(self, name: str | None) -> None:
        self.id_name = name
        self.ids, self.rows = self._distinct_ids()
        self.index = IdIndex(self.ids)

    def events(self, ids: Sequence[str]) -> tuple[list[Times], bool]:
        """The first, second, ... event of these flights, and whether any flight has several."""
        times, rows = self._times[str(self.event)], self._rows_at(self.index.positions(ids))

        def at(rows: Indices) -> Times:
            zones = None if times.zones is None else _taken(times.zones, rows)
            return times._replace(values=_taken(times.values, rows), zones=zones)

        n_events = max(1, int((rows >= 0).any(axis=0).sum()))
        return [at(each) for each in rows.T[:n_events]], self.rows.shape[1] > 1

    def match(self, recordings: Recordings) -> None:
        """Leave out the flights that have no outcome, and say which outcomes have no flight."""
        notes, numbered = recordings.notes, [i for i, s in recordings.samples.items() if s.number]
        self.by_sample = bool((self.index.positions(numbered) >= 0).any())
        keys = self._keys(recordings, recordings.ids)
        ids = list(dict.fromkeys([*keys, *self._keys(recordings, recordings.left_out)]))
        found = self.index.positions(ids)
        matched = np.count_nonzero(found >= 0)
        self._check_guess(recordings, ids, int(matched))
        if (2 * matched < min(len(ids), len(self.ids)) and not self.plan) or not matched:
            raise InputError(
                f"The ids do not match: {matched} of the curves' ids ({listed(ids, 3)}) are "
                f"among those of the outcomes ({listed(self.ids, 3)}). Write them alike, or name "
                f"the id columns with {option('id')} and {option('outcomes_id')}."
            )
        self.positions = dict(zip(ids, found.tolist(), strict=True))
        respelled = [i for i in keys if self.positions[i] >= 0 and i != self.ids[self.positions[i]]]
        message = "Ids were matched despite their letter case, leading zeros or file extension"
        notes.add("changed", message, ids=respelled)
        lacking = self.rows_of(recordings) < 0
        if self.plan:  # New flights can be scored before their outcomes are known.
            notes.add(
                "missing", "Flights have no row in the outcomes", ids=recordings.named(lacking)
            )
            return
        unused = np.setdiff1d(np.arange(len(self.ids)), found)
        notes.add(
            "dropped", "Outcomes without curves were left out", ids=[self.ids[k] for k in unused]
        )
        recordings.leave_out(lacking, "without a row in the outcomes")

    def rows_of(self, recordings: Recordings) -> Indices:
        """The row of each sample, once they are matched, or -1."""
        positions = [self.positions[key] for key in self._keys(recordings, recordings.ids)]
        rows = self._rows_at(np.array(positions, int))
        if rows.shape[1] == 1:
            return rows[:, 0]
        numbers = np.array([recordings.sample(each).number for each in recordings.ids], int)
        return np.asarray(rows[np.arange(len(rows)), numbers - 1])

    def column(self, name: str, rows: Indices) -> pd.Series:
        values = self.values[name] if name in self.values else self._read_values(name)
        return values.reindex(rows).reset_index(drop=True)

    def clusters(self, rows: Indices) -> NDArray[np.object_]:
        labels = self.table.labels(str(self.cluster))[rows]
        return np.asarray(merge_labels(labels, str(self.cluster), self.table.notes), dtype=object)

    def moments(self, rows: Indices) -> NDArray[np.float64 | np.datetime64]:
        """The dates or the sequence numbers in these rows."""
        times = self._times[str(self.order)]
        values = np.asarray(times.in_utc[rows], float)
        return as_datetimes(values) if times.kind == "date" else values

    def _keys(self, recordings: Recordings, ids: list[str]) -> list[str]:
        """What the outcomes call these samples: by their own ids, or by those of their flights."""
        if self.by_sample or not recordings.samples:
            return ids
        return [recordings.sample(each).log for each in ids]

    def _rows_at(self, positions: Indices) -> Indices:
        return np.vstack([self.rows, np.full(self.rows.shape[1], -1)])[positions]

    def _column(self, role: str, name: str | None) -> str | None:
        """The table's column for this role; None if a measure or the logs are to give it."""
        table, measures = self.table, self.formulas.measures
        if name is None:
            return None
        is_here = find(name, [*table.columns, *table.unusable])
        if find(name, measures):
            if is_here:
                message = "A measure was used in place of the column of the outcomes with its name"
                table.notes.add("changed", message, name)
            return None
        if not is_here and role != "event":  # The logs may know it.
            return None
        if not is_here:
            raise unknown(f"{role} column", name, [*table.columns, *table.unusable, *measures])
        return table.require(role, name)

    def _read_values(self, name: str) -> pd.Series:
        """A column as labels, or as numbers in the declared or the planned unit."""
        planned = None
        if self.plan:
            scalars = self.plan.scalars
            scalar = scalars.get(find(name, scalars) or find(without_unit(name), scalars) or "")
            planned = self.plan.outcome if name == self.target else scalar
        values = read_values(self.table, name, self.options, planned.kind if planned else "")
        keys = (key for key in self.options.units if find(key, self.table.columns) == name)
        declared = self.options.units.get(next(keys, ""), "")
        if declared and self.options.is_version_1:
            declared = f"{declared.removesuffix('!')}!"
        units = unit_of(self.table, name), declared, planned.unit if planned else ""
        way, self.units[name] = unit_conversion(self.table.notes, name, *units, "the reading plan")
        if way == Conversion() or values.dtype.kind != "f":
            return values
        return pd.Series(converted(values.to_numpy(), way))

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
        named = names_like(ID, columns) or [
            table.require("", n) for n in names_like(ID, table.unusable)
        ]
        found = list(filter(is_distinct, named)) or named
        if len(found) > 1:
            raise InputError(
                f"Any of {listed(found)} could be the id. Name one with {option('outcomes_id')}."
            )
        if found:
            return found[0]
        if table.index in columns and not str(table.index).startswith(UNNAMED):
            return table.index
        columns = [name for name in columns if not decimal_marks(name)]  # the times of a wide table
        unnamed = [name for name in columns if name.startswith(UNNAMED)]
        leading = [name for name in list(table.columns) if name in columns and name not in unnamed]
        texts = [name for name in columns if table.numbers(name).mostly_text]
        guess = next(filter(could_be_ids, [*leading[:1], *texts, *unnamed]), None)
        if guess is None and self.event:  # A log with several events has several rows.
            guess = next((name for name in leading[:1] if name not in self.used), None)
        self.rivals = [name for name in columns if name != guess and could_be_ids(name)]
        return guess

    def _check_guess(self, recordings: Recordings, ids: Sequence[str], matched: int) -> None:
        """Refuse a guessed id column if another one fits the curves' ids as well."""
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
        """The ids, and their rows (ids, events). Without an id column, rows are counted from 0."""
        table = self.table
        if self.id_name is None:
            rows = np.arange(table.n_rows)
            return [str(row) for row in rows], rows[:, None]
        labels = table.labels(self.id_name)
        keys = pd.DataFrame({"id": labels.codes, "event": 0.0})
        if self.event:
            keys["event"] = self._times[self.event].in_utc
        events = keys.groupby(["id", "event"], dropna=False).ngroup().to_numpy()
        first = np.unique(events, return_index=True)[1]
        for name in self.used:
            cells = table.labels(name).codes
            if name == self.target:
                lost = int(np.count_nonzero((labels.codes < 0) & (cells >= 0)))
                table.notes.add(
                    "dropped", "Outcomes without an id were left out", count=lost, of="row"
                )
            differ = (cells != cells[first[events]]) & (labels.codes >= 0)
            if differ.any() and name != self.event:
                raise InputError(
                    f"The id {labels[differ][0]!r} has several rows that differ in {name!r}. "
                    "Keep one row per flight, name the right column with "
                    f"{option('outcomes_id')}, or give each row its time with {option('event')}."
                )
        first = first[labels.codes[first] >= 0]
        codes, starts, flights = np.unique(
            labels.codes[first], return_index=True, return_inverse=True
        )
        places = np.arange(len(first)) - starts[flights]
        rows = np.full((len(codes), places.max(initial=0) + 1), -1)
        rows[flights, places] = first
        if places.any():
            blank = int(keys["event"].iloc[first].isna().sum())
            table.notes.add(
                "dropped", "Outcomes without an event time were left out", count=blank, of="row"
            )
        return list(labels.categories[codes]), rows


def _taken(values: Floats, rows: Indices) -> Floats:
    return np.where(rows < 0, np.nan, values[rows])


def _one_file(path: Path) -> File:
    files = unarchived(OpenArchives(), existing_file(path))
    if len(files) != 1:
        raise InputError(f"{path}: The outcomes must be one table, not {len(files)} files.")
    return files[0]
