"""What is predicted, checked and numbered, with the design of its rows."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core.aliases import Doubles, Rows
from ..core.errors import InputError, listed, unknown
from ..inputs.scalars import as_numbers, kind_of
from .structure import Design

Task = Literal["auto", "regression", "classification"]

MAX_CLASSES = 100  # more are nearly always a number that was read as text
_MAX_GUESSED_CLASSES = 10  # more whole numbers are a count or a score
MIN_CLASS_ROWS = 5  # one for each validation fold
_MAJORITY_RATIOS = (4, 2)  # common rows per rare one, while those are few and once they are many
_MAJORITY_ROWS = (60, 1000)  # the range within which the first ratio holds


@dataclass(frozen=True, eq=False)
class Outcome:
    """What is predicted.

    Attributes
    ----------
    values : array of shape (rows,)
        Numbers, or each row's position in `classes`.
    classes : tuple
        The labels in order; empty for regression.
    design : Design
        How the rows are related.
    balanced : bool
        Whether every class counts equally, however few its rows.
    """

    values: Doubles
    classes: tuple[Hashable, ...]
    design: Design
    balanced: bool = True

    def __len__(self) -> int:
        return len(self.values)

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"

    @property
    def chance_score(self) -> float:
        """The `score` of a guess."""
        return 1 / len(self.classes) if self.classes else 0.0

    @cached_property
    def strata(self) -> Rows:
        """Each row's class; 0 throughout for regression."""
        return self.values.astype(np.intp) if self.classes else np.zeros(len(self), np.intp)

    @cached_property
    def targets(self) -> Doubles:
        """(rows, outputs): the values, or an indicator of each class."""
        return np.eye(len(self.classes))[self.strata] if self.classes else self.values[:, None]

    @cached_property
    def weights(self) -> Doubles:
        """Each row's weight in a mean loss."""
        return 1 / self.counts()[self.strata] if self.balanced else np.ones(len(self))

    def guess(self, rows: Rows) -> Doubles:
        """The best prediction from these rows without any predictor."""
        return np.asarray(np.average(self.targets[rows], axis=0, weights=self.take(rows).weights))

    def row_scores(self, predicted: Doubles) -> Doubles:
        """Each row's part in `score`: its class is the likeliest, or its error is small."""
        if not self.classes:
            # Linearised in both sums of squares, so that the mean has the standard error of R².
            errors = np.square(predicted[:, 0] - self.values) / self.values.var()
            spreads = np.square(self.values - self.values.mean()) / self.values.var()
            return np.asarray(1 - errors + errors.mean() * (spreads - 1))
        tied = predicted == predicted.max(axis=1, keepdims=True)
        return np.asarray((tied * self.targets).sum(axis=1) / tied.sum(axis=1))

    def score(self, predicted: Doubles) -> float:
        """R², or the weighted accuracy of probabilities, in which a tie is shared."""
        return float(np.average(self.row_scores(predicted), weights=self.weights))

    def mean_and_error(self, values: Doubles) -> tuple[Doubles, Doubles]:
        """Weighted means of (series, rows), with standard errors that count clusters."""
        weights = self.weights / self.weights.sum()
        class_means = values @ np.eye(len(self.counts()))[self.strata]
        class_means /= np.maximum(self.counts(), 1)
        deviations = (values - class_means[:, self.strata]) * weights
        by_cluster = np.array([np.bincount(self.design.units, each) for each in deviations])
        n = self.design.n_units
        return values @ weights, np.sqrt(np.square(by_cluster).sum(axis=1) * n / max(n - 1, 1))

    def counts(self, rows: Rows | slice = slice(None)) -> Rows:
        return np.bincount(self.strata[rows], minlength=max(len(self.classes), 1))

    def quota(self, rows: Rows | slice, max_rows: int | None) -> Rows:
        """How many of these rows of each class to use at once.

        Common rows beyond a few per rare event add time and hardly any information.
        """
        quota = self.counts(rows)
        if self.classes and self.balanced:
            rarest = quota[quota > 0].min()
            few, many = _MAJORITY_RATIOS
            quota = np.minimum(quota, max(np.clip(few * rarest, *_MAJORITY_ROWS), many * rarest))
        if max_rows is not None and quota.sum() > max_rows:
            quota = np.ceil(quota * max_rows / quota.sum()).astype(np.intp)
        return quota

    def thin(self, rows: Rows, max_rows: int, rng: np.random.Generator) -> Rows:
        """At most about `max_rows` of the rows, sparing the rare classes."""
        if len(rows) <= max_rows:
            return rows
        counts = self.counts(rows)
        caps = np.arange(1, max_rows + 1)
        cap = caps[np.minimum(counts[:, None], caps).sum(axis=0) <= max_rows].max(initial=1)
        strata = self.strata[rows]
        taken = [rng.permutation(rows[strata == k])[:cap] for k in range(len(counts))]
        return np.sort(np.concatenate(taken))

    def take(self, rows: Rows) -> Outcome:
        return replace(self, values=self.values[rows], design=self.design.take(rows))

    def adjusted(self) -> Outcome:
        """A numeric outcome without what the design's nuisance explains; classes as they are."""
        if self.classes:
            return self
        return replace(self, values=self.design.adjust(self.targets)[:, 0])

    def without_empty_classes(self) -> Outcome:
        if not self.classes:
            return self
        present, values = np.unique(self.strata, return_inverse=True)
        classes = tuple(self.classes[k] for k in present)
        return replace(self, values=values.astype(float), classes=classes)


def check_outcome(
    y: ArrayLike, n_rows: int, groups: ArrayLike | None = None, task: Task = "auto"
) -> Outcome:
    """Check `y` and `groups` against `n_rows` rows of predictors, and settle the task."""
    if task not in ("auto", "regression", "classification"):
        raise unknown("task", task, ["auto", "regression", "classification"])
    target = _one_per_row(y, n_rows, "the target")
    numeric = pd.api.types.is_numeric_dtype(target) and not pd.api.types.is_bool_dtype(target)
    if numeric and np.isinf(target.to_numpy(float)).any():
        raise InputError("The target holds infinite values. Correct them or leave those rows out.")
    if target.nunique() < 2:
        raise InputError(
            f"The target is constant (one class or value, {listed(target[:1])}, in "
            f"{n_rows} sample(s)), so there is nothing to predict. Choose another target."
        )
    clusters = check_clusters(groups, n_rows)
    design = Design.of_units(np.arange(n_rows) if clusters is None else clusters)
    if task == "regression" or (task == "auto" and numeric and not _looks_like_classes(target)):
        try:
            return Outcome(target.to_numpy(float), (), design)
        except (TypeError, ValueError) as error:
            raise InputError("Regression needs a target of numbers, not text.") from error
    labels, classes = pd.factorize(target, sort=True)
    if len(classes) > min(MAX_CLASSES, max(n_rows // 2, 2)):
        raise InputError(
            f"The target has {len(classes)} classes in {n_rows} rows ({listed(classes, 3)}). "
            "If it is meant to be a number, correct the values that are text; "
            "otherwise merge classes."
        )
    names = (int(c) if isinstance(c, float) and c.is_integer() else c for c in classes.tolist())
    return Outcome(labels.astype(float), tuple(names), design)


def check_clusters(groups: ArrayLike | None, n_rows: int) -> Rows | None:
    return None if groups is None else pd.factorize(_one_per_row(groups, n_rows, "the cluster"))[0]


def check_order(order: ArrayLike | None, n_rows: int) -> Doubles | None:
    """Dates or sequence numbers, as numbers."""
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
    if not isinstance(values, pd.Series | pd.Categorical):
        values = np.asarray(values)
        values = values[:, 0] if values.shape[1:] == (1,) else values
        n_columns = len(values.dtype.names or ()) or (values.shape[1] if values.ndim == 2 else 1)
        if values.shape[:1] == (n_rows,) and n_columns > 1:
            raise InputError(
                f"{what.capitalize()} has {n_columns} columns. Give one column at a time: several "
                "outcomes at once, and survival times with censoring, are not supported."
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


def _looks_like_classes(target: pd.Series) -> bool:
    """Two values, or a few whole numbers. Rare ones next to the others are the tail of a count."""
    counts = target.value_counts()
    values, is_rare = counts.index.to_numpy(float), counts.to_numpy() < MIN_CLASS_ROWS
    if len(counts) > _MAX_GUESSED_CLASSES or (values % 1).any() or (~is_rare).sum() < 2:
        return len(counts) == 2
    common = np.sort(values[~is_rare])
    beyond = np.maximum(common[0] - values[is_rare], values[is_rare] - common[-1])
    return bool((beyond > np.diff(common).max()).all())
