"""From what the user says about the rows to the rows, outcome and design that are analysed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..core.aliases import Codes, Doubles, Rows
from ..core.errors import InputError, option
from ..core.notes import Note
from ..design import Fingerprint, canonical_order, discover_design
from ..design.outcome import Outcome, check_clusters, check_order, check_outcome
from ..families import Task
from .outcome_outliers import drop_outlying_outcomes

MIN_UNITS_TO_SPLIT = 5  # one for each validation fold
MIN_ROWS = 2 * MIN_UNITS_TO_SPLIT  # so that each fold can hold out two

_SERIAL = (
    "Neighbouring samples, as they were stored, resemble each other in the outcome and in the "
    "curves, as in a series in time. Drift or overlap can then invent findings. Give their order, "
    "a date or a sequence number, with {} and analyse again."
)


@dataclass(frozen=True, eq=False)
class Cases:
    """The rows to analyse, in canonical order, with their outcome.

    Build it with `check`; then call `drop_outliers` if wanted, and `infer_design`.

    Attributes
    ----------
    rows : array of shape (rows,)
        Where each stands in the user's data.
    outcome : Outcome
    fingerprint : Fingerprint
        Of the user's rows, in the user's order.
    notes : tuple of Note
        What was left out or changed, and what calls for caution.
    """

    rows: Rows
    outcome: Outcome
    fingerprint: Fingerprint
    clusters: Rows | None
    order: Doubles | None
    task: Task
    notes: tuple[Note, ...] = ()

    @classmethod
    def check(
        cls,
        fingerprint: Fingerprint,
        y: ArrayLike,
        groups: ArrayLike | None,
        order: ArrayLike | None,
        task: Task,
        censored: ArrayLike | None = None,
    ) -> Cases:
        """Check the outcome, clusters and order, and put the rows in canonical order."""
        n_rows = len(fingerprint.values)
        outcome = check_outcome(y, n_rows, groups, task, censored)
        if n_rows < MIN_ROWS:
            raise InputError(f"Too few rows: {n_rows} samples, and at least {MIN_ROWS} are needed.")
        clusters, times = check_clusters(groups, n_rows), check_order(order, n_rows)
        keys = [outcome.values] if times is None else [outcome.values, times]
        given = cls(np.arange(n_rows), outcome, fingerprint, clusters, times, task)
        return given._take(canonical_order(keys, fingerprint))

    def _take(self, rows: Rows) -> Cases:
        return replace(
            self,
            rows=self.rows[rows],
            outcome=self.outcome.take(rows),
            clusters=None if self.clusters is None else self.clusters[rows],
            order=None if self.order is None else self.order[rows],
        )

    def drop_outliers(self, ids: NDArray[np.object_], get_codes: Callable[[], Codes]) -> Cases:
        """Choose the outcome's scale, and leave out outlying outcomes that nothing predicts.

        `ids` and the coded columns that `get_codes` returns have a row for each of these cases.
        """
        family, design = self.outcome.family.transformed(self.task == "auto"), self.outcome.design
        rows, family, notes = drop_outlying_outcomes(family, design.units, ids, get_codes)
        outcome = Outcome(family.response(), family, design.take(rows))
        return replace(self._take(rows), outcome=outcome, notes=notes)

    def infer_design(self, min_units: int) -> Cases:
        """Infer the study design. Fails if it has fewer than `min_units` independent units."""
        targets = self.outcome.targets
        design = discover_design(
            targets, self.fingerprint.take(self.rows), self.clusters, self.order, self.rows
        )
        if design.n_units < min_units:
            what = "clusters" if design.n_clusters else "different samples"
            raise InputError(
                f"Too few {what}: {design.n_units}, and at least {min_units} are needed, because "
                "the outcome is the same throughout each, so that each counts as one case. Add "
                "data, or use a finer cluster if its members are independent."
            )
        notes = self.notes
        if reading := self.outcome.family.reading():
            notes += (Note("changed", reading),)
        if design.looks_serial:
            notes += (Note("caution", _SERIAL.format(option("order"))),)
        return replace(self, outcome=replace(self.outcome, design=design), notes=notes)
