"""What is known of each sample besides its curves: measures, outcomes, and what its log says."""

from __future__ import annotations

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.errors import InputError, listed, option, unknown
from ...core.spelling import folded
from ...core.units import DAY
from ..base.aliases import Floats
from ..base.names import DATE, UNNAMED, find, names_like
from ..base.options import Options
from ..base.recordings import LogMetadata, Recordings
from ..base.value_types import ValueType
from ..expressions.arithmetic import Value, truth
from ..expressions.checks import check_label, label_tests, one_value_of, require_names
from ..expressions.compiler import Compiler
from ..expressions.formulas import Formulas
from ..expressions.functions import FUNCTIONS
from ..expressions.syntax import SyntaxNode
from ..expressions.terms import TypedTerm, numbers
from ..log_metadata import VARIES
from ..tables.cell_table import as_text
from ..tables.times import as_datetimes
from .table import Outcomes
from .values import YES_NO

LOG_DATE = "date"


class Metadata:
    """Columns by name, for the samples that the recordings hold at the moment.

    A measure comes before a column of the outcomes, that before a subfolder, and that before the
    date and the other entries of the log.
    """

    def __init__(
        self,
        recordings: Recordings,
        outcomes: Outcomes | None,
        formulas: Formulas,
        options: Options,
    ) -> None:
        self.recordings, self.outcomes, self.formulas = recordings, outcomes, formulas
        self.levels = options.subfolders if any(f.folders for f in recordings.logs.values()) else ()
        self.units = options.units
        self.columns = outcomes.used if outcomes else []
        entries = {name: None for metadata in recordings.logs.values() for name in metadata.fields}
        for metadata in recordings.logs.values():
            for name in (name for name, value in metadata.fields.items() if value == VARIES):
                entries.pop(name, None)
        self.is_dated = any(not np.isnan(metadata.date) for metadata in recordings.logs.values())
        self.entries = [
            name for name in entries if not (self.is_dated and names_like(DATE, [name]))
        ]
        self.entries += [LOG_DATE] * self.is_dated

    @property
    def id_name(self) -> str | None:
        """The name of the id column of the curves, or else of the outcomes."""
        names = self.recordings.id_name, self.outcomes.id_name if self.outcomes else None
        return next((name for name in names if name and not name.startswith(UNNAMED)), None)

    def find(self, name: str | None) -> str | None:
        kinds = (self.formulas.measures, self.columns, self.levels, self.entries)
        found = next(filter(None, (find(name, each) for each in kinds)), None)
        return found or (LOG_DATE if name and self.is_dated and names_like(DATE, [name]) else None)

    def is_log_date(self, name: str | None) -> bool:
        return name == LOG_DATE and self.is_dated and not self._is_measure_or_column(LOG_DATE)

    def is_known_for_all(self, name: str) -> bool:
        """Whether no sample lacks a value.

        A column of the outcomes always counts as complete, since its blanks are refused elsewhere.
        """
        return name in self.columns or bool(self.column(name).notna().all())

    def _is_measure_or_column(self, name: str) -> bool:
        """Whether the name is a measure, a column of the outcomes or a level of subfolders."""
        return any(name in each for each in (self.formulas.measures, self.columns, self.levels))

    def _logs(self) -> list[LogMetadata]:
        """The metadata of each sample's log."""
        recordings, unknown = self.recordings, LogMetadata()
        return [
            recordings.logs.get(recordings.sample(each).log, unknown) for each in recordings.ids
        ]

    def dates(self) -> Floats:
        """The moment of each sample, in seconds since 1970; NaN where its log has no date."""
        recordings = self.recordings
        # The events of a log follow each other, whatever the unit and the origin of its times.
        numbers = np.array([recordings.sample(each).number for each in recordings.ids])
        return np.asarray([metadata.date for metadata in self._logs()] + numbers * 1e-3)

    def require(self, what: str, name: str) -> str:
        """As `find`, but an unknown name is an error that says what could be meant."""
        if found := self.find(name):
            return found
        if find(name, self.recordings.seen):
            raise InputError(
                f"The {what} {name!r} is a curve. Make one value of it with {option('measure')}. "
                f"{one_value_of(name)}"
            )
        if names_like(DATE, [name]) and not self.outcomes:
            raise InputError(
                f"The {what} is {name!r}, but the logs give no date, or one such as 03/04/2024 "
                f"that needs {option('date_order')}."
            )
        others = (
            [*self.outcomes.table.columns, *self.outcomes.table.unusable] if self.outcomes else []
        )
        if not (known := [*self.formulas.measures, *others, *self.levels, *self.entries]):
            raise InputError(
                f"The {what} {name!r} has no source. Give a table of {option('outcomes')}, or "
                f"define it with {option('measure')}."
            )
        raise unknown(f"{what} column" if self.outcomes else what, name, dict.fromkeys(known))

    def column(self, name: str) -> pd.Series:
        """Numbers, labels, or True and False; NaN where a sample has none."""
        recordings = self.recordings
        samples = list(map(recordings.sample, recordings.ids))
        values: pd.Series
        if name in self.formulas.measures:
            values = pd.Series([each.measures[name] for each in samples], dtype=object)
            if self.formulas.is_condition(self.formulas.measures[name]):
                values = values.map({0.0: False, 1.0: True})
            elif states := dict(self._type(name).states):
                values = values.map(lambda code: states.get(code, f"{code:g}"), na_action="ignore")
        elif self.outcomes and name in self.columns:
            values = self.outcomes.column(name, self.outcomes.rows_of(recordings))
        elif name in self.levels:
            level = self.levels.index(name)
            values = pd.Series([metadata.folders[level] for metadata in self._logs()], dtype=object)
        elif self.is_log_date(name):
            values = pd.Series([(metadata.date + metadata.zone) / DAY for metadata in self._logs()])
        else:
            values = self._log_field(name)
        return values.rename(name).infer_objects()

    def _log_field(self, name: str) -> pd.Series:
        """A field of the logs' metadata for each sample: numbers if all are, but 007 is a label."""
        cells = [metadata.fields.get(name, np.nan) for metadata in self._logs()]
        values = pd.Series(cells, dtype=object)
        is_padded = any(isinstance(cell, str) and re.match(r"0\d", cell) for cell in cells)
        as_numbers = pd.to_numeric(values, errors="coerce")
        if is_padded or (as_numbers.isna() & values.notna()).any():
            return values.map(as_text, na_action="ignore")
        return as_numbers.astype(float)

    def _type(self, name: str) -> ValueType:
        if name in self.formulas.measures:
            return self.recordings.expressions.measure_types.get(name, ValueType())
        return ValueType(self.unit(name))

    def unit(self, name: str) -> str:
        """A column's unit: from its formula, the outcomes or the options; "" if it has none."""
        if name in self.formulas.measures:
            return self._type(name).unit
        if self.outcomes and name in self.columns:
            return self.outcomes.units.get(name, "")
        if given := find(name, self.units):
            return self.units[given].removesuffix("!")
        return "d" if self.is_log_date(name) else ""

    def measures(self) -> pd.DataFrame:
        """By id: the flight and the time of each event, the subfolders, and the measures."""
        samples = list(map(self.recordings.sample, self.recordings.ids))
        table: dict[str, object] = {}
        if any(each.number for each in samples):
            table = {"log": [s.log for s in samples], "event_time": [s.moment for s in samples]}
        table |= {name: self.column(name) for name in [*self.levels, *self.formulas.measures]}
        index = pd.RangeIndex(len(samples))
        return pd.DataFrame(table, index).set_axis(pd.Index(self.recordings.ids, name="id"))

    def logs(self) -> pd.DataFrame:
        """By log, its date by its own clock, and its other entries."""
        logs = self.recordings.logs
        table = pd.DataFrame(index=pd.Index(logs, name="log"))
        for name in self.entries:
            if name == LOG_DATE and self.is_dated:
                table[name] = as_datetimes(np.array([f.date + f.zone for f in logs.values()]))
            else:
                table[name] = pd.Series([f.fields.get(name) for f in logs.values()], table.index)
        return table

    def groups(self, cluster: str | None) -> NDArray[np.object_] | None:
        """The clusters that were named or else, where a flight has several samples, the flights."""
        recordings = self.recordings
        if cluster is None:
            logs = [recordings.sample(each).log for each in recordings.ids]
            return np.array(logs, object) if 1 < len(set(logs)) < len(logs) else None
        if self.outcomes and cluster == self.outcomes.cluster:
            labels = self.outcomes.clusters(self.outcomes.rows_of(recordings))
        elif self.is_log_date(cluster):
            days = pd.to_datetime(np.floor(self.column(cluster)), unit="D")
            labels = pd.Series(days).dt.strftime("%Y-%m-%d").to_numpy(object)
        else:
            labels = self.column(cluster).to_numpy(object)
        if (blank := pd.isna(labels)).any():
            raise InputError(
                f"{cluster!r} is blank for {listed(recordings.named(blank))}. "
                "Give every flight a cluster; one that stands alone can have its own."
            )
        return labels

    def sequence(self, order: str) -> NDArray[np.float64 | np.datetime64]:
        """The date or the sequence number of each sample."""
        values: NDArray[np.float64 | np.datetime64]
        if self.outcomes and order == self.outcomes.order:
            values = self.outcomes.moments(self.outcomes.rows_of(self.recordings))
        elif self.is_log_date(order):
            values = as_datetimes(self.dates())
        else:
            values = pd.to_numeric(self.column(order), errors="coerce").to_numpy(float)
        if (blank := np.isnan(values)).any():
            raise InputError(
                f"{order!r} holds no date or number for {listed(self.recordings.named(blank))}. "
                "Give every flight its place in the order; "
                f"for 03/04/2024, give {option('date_order')}."
            )
        return values

    def censored(self, name: str) -> pd.Series:
        """True where the event had not come, False where it had, and NaN where that is unknown."""
        if (found := self.find(name)) is None and self.formulas.censoring:
            return pd.Series(self.truth_of(self.formulas.censoring)).map({0.0: False, 1.0: True})
        values = self.column(found or self.require("censoring", name))
        answers = values.map(lambda cell: YES_NO.get(folded(as_text(cell))), na_action="ignore")
        if (odd := values[values.notna() & answers.isna()]).size:
            raise InputError(
                f"{option('censored')} needs yes and no, true and false, or 1 and 0, but {name!r} "
                f"holds {listed(map(as_text, odd.unique()), 3)}. Give a condition, such as "
                f"{option('censored', f'{name} = {as_text(odd.iloc[0])}')}."
            )
        return answers.map({"no": False, "yes": True})

    def check_condition(self, condition: SyntaxNode) -> None:
        """Check that a condition's names are columns, and its labels among those that they hold."""
        others = self.outcomes.table.columns if self.outcomes else ()
        known = dict.fromkeys([*self.formulas.measures, *others, *self.levels, *self.entries])
        require_names(condition, "measure or column of the outcomes", known)
        for subject, word in label_tests(condition, known):
            if subject.kind == "name" and (name := self.find(subject.word)):
                cells = self.column(name).dropna()
                labels = {cell for cell in cells if isinstance(cell, str)}
                labels |= {label for _, label in self._type(name).states}
                if len(cells):
                    check_label(word, name, labels, self.recordings.notes)

    def truth_of(self, condition: SyntaxNode, unknown: Collection[str] = ()) -> Floats:
        """For each sample 1, 0 or NaN. The columns named as `unknown` count as missing."""

        def resolve(name: SyntaxNode, *_: bool) -> TypedTerm | None:
            if (found := self.find(name.word)) is None:
                return None
            if found in unknown:
                return TypedTerm(name, "constant", ValueType())
            return TypedTerm(name, "measure", self._type(found), found)

        recordings = self.recordings
        term = Compiler(resolve, FUNCTIONS, "", recordings.notes).term(condition, along=False)
        return np.broadcast_to(truth(numbers(term, self)), len(recordings.ids))

    def keep_where(self, condition: SyntaxNode, outcome: Collection[str] | None) -> None:
        """Leave out the samples that do not meet the condition.

        When scoring, `outcome` names the target and the columns that go with it. A flight is scored
        whatever those are, and so also where the condition is unknown.
        """
        recordings, why = self.recordings, f"for which {option('where')} is unknown"
        if outcome is None:
            self.check_condition(condition)
        met = self.truth_of(condition, outcome or ())
        if outcome is not None:
            in_full = self.truth_of(condition)
            message = f"Flights that miss {option('where')} only by their outcome were kept"
            recordings.notes.add(
                "changed", message, ids=recordings.named((in_full == 0) & (met != 0))
            )
            recordings.notes.add(
                "caution", f"Flights {why} were kept", ids=recordings.named(np.isnan(in_full))
            )
        recordings.leave_out(met == 0, f"that do not meet {condition.place.text!r}")
        if outcome is None:
            recordings.leave_out(np.isnan(met[met != 0]), why)

    def value(self, term: TypedTerm) -> Value:
        """A column as an operand of `where` or `censored`."""
        name = str(term.value)
        if self._type(name).states:
            samples = map(self.recordings.sample, self.recordings.ids)
            return np.array([each.measures[name] for each in samples], float)
        column = self.column(name)
        if any(isinstance(each, str) for each in column):
            return pd.Categorical(column)
        return column.to_numpy(float, na_value=np.nan)
