"""What is known of each sample besides its curves: outcomes, measures and subfolders."""

from __future__ import annotations

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ...core.errors import InputError, listed, option, unknown
from ..base.names import find
from ..base.options import Options
from ..base.recordings import Recordings
from ..expressions.arithmetic import Value, numbers
from ..expressions.formulas import Formulas, one_value_of, require_names
from ..expressions.syntax import Node
from ..tables.cell_table import unit_of
from .table import Outcomes


class Facts:
    """Columns by name, for the samples that the recordings hold at the moment.

    A measure comes before a column of the outcomes, and that before a subfolder.
    """

    def __init__(
        self,
        recordings: Recordings,
        outcomes: Outcomes | None,
        formulas: Formulas,
        options: Options,
    ) -> None:
        self.recordings, self.outcomes, self.formulas = recordings, outcomes, formulas
        self.levels = options.subfolders if recordings.folders else ()
        self.units = options.units
        self.columns = outcomes.used if outcomes else []

    def find(self, name: str | None) -> str | None:
        kinds = (self.formulas.measures, self.columns, self.levels)
        return next(filter(None, (find(name, each) for each in kinds)), None)

    def require(self, what: str, name: str) -> str:
        if found := self.find(name):
            return found
        if find(name, self.recordings.seen):
            raise InputError(
                f"The {what} {name!r} is a curve. Make one value of it with {option('measure')}. "
                f"{one_value_of(name)}"
            )
        if not (self.outcomes or self.formulas.measures):
            raise no_source(what, name)
        raise unknown(what, name, [*self.formulas.measures, *self.columns, *self.levels])

    def column(self, name: str) -> pd.Series:
        """Numbers, labels, or True and False; NaN where a sample has none."""
        recordings = self.recordings
        samples = list(map(recordings.sample, recordings.ids))
        values: pd.Series
        if name in self.formulas.measures:
            values = pd.Series([each.measures[name] for each in samples], dtype=object)
            if self.formulas.is_condition(self.formulas.measures[name]):
                values = values.map({0.0: False, 1.0: True})
        elif self.outcomes and name in self.columns:
            values = self.outcomes.column(name, self.outcomes.rows_of(recordings))
        else:
            level = self.levels.index(name)
            values = pd.Series(
                [recordings.folders[each.log][level] for each in samples], dtype=object
            )
        return values.rename(name).infer_objects()

    def unit(self, name: str) -> str:
        """As the options give it, or the outcomes, in the column's name or in a row of units."""
        if given := find(name, self.units):
            return self.units[given]
        is_column = name in self.columns and name not in self.formulas.measures
        return unit_of(self.outcomes.table, name) if self.outcomes and is_column else ""

    def measures(self) -> pd.DataFrame:
        """By id: the flight and the time of each event, the subfolders, and the measures."""
        samples = list(map(self.recordings.sample, self.recordings.ids))
        table: dict[str, object] = {}
        if any(each.number for each in samples):
            table = {"log": [s.log for s in samples], "event_time": [s.moment for s in samples]}
        table |= {name: self.column(name) for name in [*self.levels, *self.formulas.measures]}
        index = pd.RangeIndex(len(samples))
        return pd.DataFrame(table, index).set_axis(pd.Index(self.recordings.ids, name="id"))

    def groups(self, cluster: str | None) -> NDArray[np.object_] | None:
        """The clusters that were named or else, where a flight has several samples, the flights."""
        recordings = self.recordings
        if cluster is None:
            logs = [recordings.sample(each).log for each in recordings.ids]
            return np.array(logs, object) if 1 < len(set(logs)) < len(logs) else None
        if self.outcomes and cluster == self.outcomes.cluster:
            labels = self.outcomes.clusters(self.outcomes.rows_of(recordings))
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
        else:
            values = pd.to_numeric(self.column(order), errors="coerce").to_numpy(float)
        if (blank := np.isnan(values)).any():
            raise InputError(
                f"{order!r} holds no date or number for {listed(self.recordings.named(blank))}. "
                "Give every flight its place in the order."
            )
        return values

    def keep_where(self, condition: Node, keep_unknown: bool) -> None:
        """Leave out the samples that do not meet the condition."""
        recordings = self.recordings
        if not keep_unknown:
            others = self.outcomes.table.columns if self.outcomes else ()
            known = dict.fromkeys([*self.formulas.measures, *others, *self.levels])
            require_names(condition, "measure or column of the outcomes", known)
        met = np.broadcast_to(numbers(condition, self), len(recordings.ids))
        unknown_ids, why = (
            recordings.named(np.isnan(met)),
            f"for which {option('where')} is unknown",
        )
        recordings.leave_out(met == 0, f"that do not meet {condition.place.text!r}")
        if keep_unknown:
            recordings.log.add("caution", f"Flights {why} were kept", ids=unknown_ids)
        else:
            recordings.leave_out(np.isnan(met[met != 0]), why)

    def value(self, name: Node) -> Value | None:
        if (found := self.find(name.word)) is None:
            return None
        column = self.column(found)
        if any(isinstance(each, str) for each in column):
            return pd.Categorical(column)
        return column.to_numpy(float, na_value=np.nan)

    def call(self, call: Node) -> Value:
        raise call.place.fault(f"This belongs in {option('measure')}.")


def no_source(what: str, name: str) -> InputError:
    return InputError(
        f"The {what} {name!r} has no source. Give a table of {option('outcomes')}, or define it "
        f"with {option('measure')}."
    )
