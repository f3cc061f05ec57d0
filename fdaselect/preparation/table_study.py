"""A user's table, outcome and clusters, made ready for the forest or for a model."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier

from ..core.aliases import Columns, Floats
from ..core.errors import listed
from ..core.notes import Note
from ..design import Fingerprint
from ..design.outcome import Outcome
from ..families import Task
from ..forest import CodedColumns
from ..inputs.ids import align_to_rows
from ..inputs.scalars import kind_of
from .cases import Cases
from .gap_test import GapTest
from .gaps import balance_if_related
from .table import FeatureGroups, as_table, code_frame


@dataclass(frozen=True, eq=False)
class TableStudy:
    """A table's rows in canonical order: as given (`X`), coded, and with their outcome."""

    X: pd.DataFrame | Floats
    coded: CodedColumns
    feature_groups: dict[Hashable, Columns]
    outcome: Outcome
    notes: tuple[Note, ...]

    def adjusted_values(self) -> pd.DataFrame | Floats:
        """`X` with the design's nuisance regressed out of its complete numeric columns."""
        design = self.outcome.design
        if design.nuisance is None:
            return self.X
        frame = pd.DataFrame(self.X).copy()
        for j in range(frame.shape[1]):
            if kind_of(column := frame.iloc[:, j]) == "number" and not column.hasnans:
                frame.isetitem(j, design.adjust(column.to_numpy(float)[:, None])[:, 0])
        return frame if isinstance(self.X, pd.DataFrame) else frame.to_numpy()

    def with_balanced_gaps(self, rng: np.random.Generator) -> "TableStudy":
        """Blank more cells of each group whose gaps go with the outcome, until they no longer do.

        A forest can split on NaN, and would otherwise credit a column for where it is missing.
        """
        missing = np.asarray(pd.isna(self.X))
        if not missing.any():
            return self
        test, hidden, names = GapTest(self.outcome, rng), missing.copy(), []
        for name, columns in self.feature_groups.items():
            gaps = balance_if_related(missing[:, columns], self.outcome, test, rng)
            if gaps is not None:
                hidden[:, columns] |= gaps
                names.append(name)
        if not names:
            return self
        is_frame = isinstance(self.X, pd.DataFrame)
        X = pd.DataFrame(self.X).mask(hidden) if is_frame else np.where(hidden, np.nan, self.X)
        message = (
            f"The gaps of {listed(names)} may go with the outcome, so rows with other outcomes "
            "got the same gaps. To use a gap as a predictor, give it as a column of its own."
        )
        note = Note("changed", message, variables=tuple(map(str, names)))
        coded = code_frame(pd.DataFrame(X))
        return replace(self, X=X, coded=coded, notes=(*self.notes, note))


def prepare_table(
    X: pd.DataFrame | Floats,
    y: ArrayLike,
    feature_groups: FeatureGroups,
    groups: ArrayLike | None,
    order: ArrayLike | None,
    task: Task,
    *,
    min_units: int,
    disjoint: bool = True,
    drop_outliers: bool = True,
) -> TableStudy:
    """Check a table with its outcome, and infer the design.

    With `drop_outliers`, the outcome is transformed and its outliers are left out as in `analyze`.
    With `disjoint`, no column may be in two groups.
    """
    table = as_table(X, feature_groups, disjoint=disjoint)
    codes = table.coded.codes
    cases = given = Cases.check(
        Fingerprint.of_table(codes),
        align_to_rows(y, X, "the target"),
        align_to_rows(groups, X, "the clusters"),
        align_to_rows(order, X, "the order"),
        task,
    )
    if drop_outliers:
        labels = X.index if isinstance(X, pd.DataFrame) else np.arange(len(X))
        ids = np.array([str(label) for label in labels[given.rows]], object)
        cases = given.drop_outliers(ids, lambda: codes[given.rows])
    cases = cases.infer_design(min_units)
    rows = X.iloc[cases.rows] if isinstance(X, pd.DataFrame) else X[cases.rows]
    coded = CodedColumns(codes[cases.rows], table.coded.categorical)
    return TableStudy(rows, coded, table.groups, cases.outcome, cases.notes)


def task_of(estimator: BaseEstimator | None, task: Task) -> Task:
    """The task that a scikit-learn `estimator` implies; without one, `task` itself."""
    if estimator is None:
        return task
    return "classification" if is_classifier(estimator) else "regression"
