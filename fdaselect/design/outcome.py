"""`Outcome`: what is predicted, with the design of its rows; and the checks of the user's input."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core.aliases import Doubles, Rows
from ..core.errors import InputError, listed, option
from ..families import Family, Task, recognise
from ..inputs.scalars import as_numbers, kind_of
from .structure import Design

_MAJORITY_RATIOS = (4, 2)  # common rows per rare one, while those are few and once they are many
_MAJORITY_ROWS = (60, 1000)  # the range within which the first ratio holds


@dataclass(frozen=True, eq=False)
class Outcome:
    """What is predicted.

    Attributes
    ----------
    values : array of shape (rows,)
        What is learnt: the family's response, or what is left of that after an adjustment.
    family : Family
        The outcomes as they were observed, and all that depends on their kind.
    design : Design
        How the rows are related.
    balanced : bool
        Whether every class counts equally, however few its rows.
    """

    values: Doubles
    family: Family
    design: Design
    balanced: bool = True

    def __len__(self) -> int:
        return len(self.values)

    @property
    def classes(self) -> tuple[Hashable, ...]:
        return self.family.classes

    @property
    def chance_score(self) -> float:
        """The `score` of a guess."""
        return self.family.metric.chance(self.family)

    @cached_property
    def strata(self) -> Rows:
        """Each row's class; 0 throughout for regression."""
        return self.family.loss.strata(self.values)

    @cached_property
    def targets(self) -> Doubles:
        """(rows, outputs): the values, or an indicator of each class."""
        return self.family.loss.targets(self.values)

    @cached_property
    def weights(self) -> Doubles:
        """Each row's weight in a mean loss."""
        return 1 / self.counts()[self.strata] if self.balanced else np.ones(len(self))

    def guess(self, rows: Rows) -> Doubles:
        """The best constant prediction (outputs,) from these rows: their weighted mean."""
        return np.asarray(np.average(self.targets[rows], axis=0, weights=self.take(rows).weights))

    def row_scores(self, predicted: Doubles) -> Doubles:
        """Each row's contribution to `score`, which is their weighted mean."""
        return self.family.metric.row_scores(self.family, self.values, predicted)

    def score(self, predicted: Doubles) -> float:
        """The family's metric of predictions (rows, outputs)."""
        return float(np.average(self.row_scores(predicted), weights=self.weights))

    def mean_and_error(self, values: Doubles) -> tuple[Doubles, Doubles]:
        """The weighted mean of each row of `values`, and its cluster-robust standard error."""
        weights = self.weights / self.weights.sum()
        class_means = values @ np.eye(len(self.counts()))[self.strata]
        class_means /= np.maximum(self.counts(), 1)
        deviations = (values - class_means[:, self.strata]) * weights
        by_cluster = np.array([np.bincount(self.design.units, each) for each in deviations])
        n = self.design.n_units
        return values @ weights, np.sqrt(np.square(by_cluster).sum(axis=1) * n / max(n - 1, 1))

    def counts(self, rows: Rows | slice = slice(None)) -> Rows:
        """The number of these rows in each class; for a number, one count of them all."""
        return np.bincount(self.strata[rows], minlength=self.targets.shape[1])

    def quota(self, rows: Rows | slice, max_rows: int | None) -> Rows:
        """How many of these rows of each class a tree draws; common classes are undersampled.

        Beyond a few common rows for each rare one, more add time and hardly any information.
        """
        quota = self.counts(rows)
        if self.balanced:
            rarest = quota[quota > 0].min()
            few, many = _MAJORITY_RATIOS
            quota = np.minimum(quota, max(np.clip(few * rarest, *_MAJORITY_ROWS), many * rarest))
        if max_rows is not None and quota.sum() > max_rows:
            quota = np.ceil(quota * max_rows / quota.sum()).astype(np.intp)
        return quota

    def thin(self, rows: Rows, max_rows: int, rng: np.random.Generator) -> Rows:
        """Subsample `rows` to about `max_rows` at most, taking from the largest classes first."""
        if len(rows) <= max_rows:
            return rows
        counts = self.counts(rows)
        caps = np.arange(1, max_rows + 1)
        cap = caps[np.minimum(counts[:, None], caps).sum(axis=0) <= max_rows].max(initial=1)
        strata = self.strata[rows]
        taken = [rng.permutation(rows[strata == k])[:cap] for k in range(len(counts))]
        return np.sort(np.concatenate(taken))

    def take(self, rows: Rows) -> Outcome:
        """The outcome and design of these rows alone."""
        family, design = self.family.take(rows), self.design.take(rows)
        return replace(self, values=self.values[rows], family=family, design=design)

    def less(self, fitted: Doubles) -> Outcome | None:
        """The outcome's residuals from `fitted` (rows, outputs); None for classes."""
        values = self.family.loss.residuals(self.values, fitted)
        return None if values is None else replace(self, values=values)

    def adjusted(self) -> Outcome:
        """The outcome with the design's nuisance regressed out. Classes stay as they are."""
        return self.less(self.targets - self.design.adjust(self.targets)) or self


def check_outcome(
    y: ArrayLike,
    n_rows: int,
    groups: ArrayLike | None = None,
    task: Task = "auto",
    censored: ArrayLike | None = None,
) -> Outcome:
    """Check `y` and `groups` against `n_rows` rows of predictors, and settle the family."""
    if censored is None and _is_survival_array(y):
        event, time = np.asarray(y).dtype.names or ()
        y, censored = np.asarray(y)[time], ~np.asarray(y)[event]
    target = _one_per_row(y, n_rows, "the target")
    if target.dtype.kind == "f" and np.isinf(target.to_numpy(float)).any():
        raise InputError("The target holds infinite values. Correct them or leave those rows out.")
    if target.nunique() < 2:
        raise InputError(
            f"The target is constant (one class or value, {listed(target[:1])}, in "
            f"{n_rows} sample(s)), so there is nothing to predict. Choose another target, or "
            "compare the mean curve with a reference by `one_sample`."
        )
    clusters = check_clusters(groups, n_rows)
    design = Design.of_units(np.arange(n_rows) if clusters is None else clusters)
    flags = None if censored is None else _one_per_row(censored, n_rows, "the censoring")
    family = recognise(target, task, flags)
    return Outcome(family.response(), family, design)


def _is_survival_array(y: ArrayLike) -> bool:
    """Whether `y` is scikit-survival's structured array of an event flag and a time."""
    fields = y.dtype.fields if isinstance(y, np.ndarray) else None
    return [each[0].kind == "b" for each in (fields or {}).values()] == [True, False]


def check_clusters(groups: ArrayLike | None, n_rows: int) -> Rows | None:
    """Check `groups`, and number the clusters from 0."""
    return None if groups is None else pd.factorize(_one_per_row(groups, n_rows, "the cluster"))[0]


def check_order(order: ArrayLike | None, n_rows: int) -> Doubles | None:
    """Check the dates or sequence numbers, and give them as numbers."""
    if order is None:
        return None
    series = _one_per_row(order, n_rows, "the order")
    if kind_of(series) == "category":
        raise InputError(
            f"The order must be dates or numbers, not text such as {listed(series[:1])}. "
            "Convert it, with `pandas.to_datetime` for example."
        )
    if series.nunique() < 2:
        raise InputError("The order is the same in every sample. Give a finer one, or none.")
    return as_numbers(series)


def _one_per_row(values: ArrayLike, n_rows: int, what: str) -> pd.Series:
    """Check that there is one value for each row, and none missing. `what` names them in errors."""
    if not isinstance(values, pd.Series | pd.Categorical):
        values = np.asarray(values)
        values = values[:, 0] if values.shape[1:] == (1,) else values
        n_columns = len(values.dtype.names or ()) or (values.shape[1] if values.ndim == 2 else 1)
        if values.shape[:1] == (n_rows,) and n_columns > 1:
            raise InputError(
                f"{what.capitalize()} has {n_columns} columns. Give one column at a time: several "
                f"outcomes at once are not supported. For survival, give {option('censored')}."
            )
    if values.shape != (n_rows,):
        raise InputError(
            f"There are {n_rows} samples, but {what} has shape {values.shape}. Give one value per "
            "sample; an array of curves must be in the order (samples, times, variables)."
        )
    series = pd.Series(values).reset_index(drop=True).infer_objects()
    if n_missing := int(series.isna().sum()):
        raise InputError(
            f"In {n_missing} of {n_rows} rows {what} is missing (NaN). Leave those rows out."
        )
    return series
