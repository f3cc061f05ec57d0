"""A user's table, outcome and clusters, made ready for the forest or for a model."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_classifier

from ..core.aliases import Columns, Floats
from ..core.notes import Note
from ..design import Sketch
from ..design.outcome import Outcome
from ..families import Task
from ..forest import Coded
from ..inputs.ids import align_to_rows
from ..inputs.scalars import kind_of
from .cases import Cases
from .table import FeatureGroups, as_table


@dataclass(frozen=True, eq=False)
class TableStudy:
    """The rows that are analysed, in their canonical order, as they came and coded."""

    X: pd.DataFrame | Floats
    coded: Coded
    feature_groups: dict[Hashable, Columns]
    outcome: Outcome
    notes: tuple[Note, ...]

    def adjusted_values(self) -> pd.DataFrame | Floats:
        """`X` without what the design's nuisance explains of its complete numeric columns."""
        design = self.outcome.design
        if design.nuisance is None:
            return self.X
        frame = pd.DataFrame(self.X).copy()
        for j in range(frame.shape[1]):
            if kind_of(column := frame.iloc[:, j]) == "number" and not column.hasnans:
                frame.isetitem(j, design.adjust(column.to_numpy(float)[:, None])[:, 0])
        return frame if isinstance(self.X, pd.DataFrame) else frame.to_numpy()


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
    tame: bool = True,
) -> TableStudy:
    """With `tame`, wild outcomes are treated as in `analyze`."""
    table = as_table(X, feature_groups, disjoint=disjoint)
    codes = table.coded.codes
    cases = given = Cases.check(
        Sketch.of_table(codes),
        align_to_rows(y, X, "the target"),
        align_to_rows(groups, X, "the clusters"),
        align_to_rows(order, X, "the order"),
        task,
    )
    if tame:
        labels = X.index if isinstance(X, pd.DataFrame) else np.arange(len(X))
        ids = np.array([str(label) for label in labels[given.rows]], object)
        cases = given.tamed(ids, lambda: codes[given.rows])
    cases = cases.designed(min_units)
    rows = X.iloc[cases.rows] if isinstance(X, pd.DataFrame) else X[cases.rows]
    coded = Coded(codes[cases.rows], table.coded.categorical)
    return TableStudy(rows, coded, table.groups, cases.outcome, cases.notes)


def task_of(estimator: BaseEstimator | None, task: Task) -> Task:
    """A scikit-learn model settles the task."""
    if estimator is None:
        return task
    return "classification" if is_classifier(estimator) else "regression"
