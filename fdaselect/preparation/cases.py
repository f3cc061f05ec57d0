"""From what the user says about the rows to the rows, outcome and design that are analysed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.aliases import Codes, Doubles, Rows
from ..core.errors import InputError, option
from ..core.notes import Note
from ..design import Sketch, canonical_order, discover_design
from ..design.outcome import Outcome, check_clusters, check_order, check_outcome
from ..families import Task
from .wild_outcomes import without_wild_outcomes

MIN_ROWS = 10
MIN_UNITS_TO_SPLIT = 5  # one for each validation fold

_SERIAL = (
    "Neighbouring samples, as they were stored, resemble each other in the outcome and in the "
    "curves, as in a series in time. Drift or overlap can then invent findings. Give their order, "
    "a date or a sequence number, with {} and analyse again."
)


@dataclass(frozen=True, eq=False)
class Cases:
    """The rows in an order that their contents decide, so that the stored one decides nothing.

    Attributes
    ----------
    rows : array of shape (rows,)
        Where each stands in the user's data.
    outcome : Outcome
    sketch : Sketch
        Of the user's rows, in the user's order.
    notes : tuple of Note
        What `tamed` and `designed` did and saw.
    """

    rows: Rows
    outcome: Outcome
    sketch: Sketch
    clusters: Rows | None
    order: Doubles | None
    task: Task
    notes: tuple[Note, ...] = ()

    @classmethod
    def check(
        cls,
        sketch: Sketch,
        y: ArrayLike,
        groups: ArrayLike | None,
        order: ArrayLike | None,
        task: Task,
        censored: ArrayLike | None = None,
    ) -> Cases:
        n_rows = len(sketch.values)
        outcome = check_outcome(y, n_rows, groups, task, censored)
        if n_rows < MIN_ROWS:
            raise InputError(f"Too few rows: {n_rows} samples, and at least {MIN_ROWS} are needed.")
        clusters, times = check_clusters(groups, n_rows), check_order(order, n_rows)
        keys = [outcome.values] if times is None else [outcome.values, times]
        given = cls(np.arange(n_rows), outcome, sketch, clusters, times, task)
        return given._take(canonical_order(keys, sketch))

    def _take(self, rows: Rows) -> Cases:
        return replace(
            self,
            rows=self.rows[rows],
            outcome=self.outcome.take(rows),
            clusters=None if self.clusters is None else self.clusters[rows],
            order=None if self.order is None else self.order[rows],
        )

    def tamed(self, ids: NDArray[np.object_], get_codes: Callable[[], Codes]) -> Cases:
        """On a suitable scale, and without wild outcomes. `ids` and `get_codes()` are by row."""
        family, design = self.outcome.family.transformed(self.task == "auto"), self.outcome.design
        rows, family, notes = without_wild_outcomes(family, design.units, ids, get_codes)
        outcome = Outcome(family.response(), family, design.take(rows))
        return replace(self._take(rows), outcome=outcome, notes=notes)

    def designed(self, min_units: int) -> Cases:
        """With the outcome's design, which must have so many independent units."""
        targets = self.outcome.targets
        design = discover_design(
            targets, self.sketch.take(self.rows), self.clusters, self.order, self.rows
        )
        if design.n_units < min_units:
            what = "clusters" if design.n_clusters else "different samples"
            raise InputError(
                f"Too few {what}: {design.n_units}, and at least {min_units} are needed, because "
                "the outcome is the same throughout each, so that each counts as one case. Add "
                "data, or use a finer cluster if its members are independent."
            )
        notes = (
            *self.notes,
            *(Note("changed", text) for text in [self.outcome.family.reading()] if text),
            *[Note("caution", _SERIAL.format(option("order")))] * design.looks_serial,
        )
        return replace(self, outcome=replace(self.outcome, design=design), notes=notes)
