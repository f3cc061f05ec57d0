"""The outcome and the clusters, checked and numbered."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .errors import InputError, listed, unknown

Task = Literal["auto", "regression", "classification"]

MAX_CLASSES = 100
_MAX_GUESSED_CLASSES = 10
_MIN_GUESSED_CLASS_SIZE = 5
_MAJORITY_RATIOS = (4, 2)  # common rows per rare one, while those are few and once they are many
_MAJORITY_ROWS = (60, 1000)


@dataclass(frozen=True, eq=False)
class Outcome:
    """What is predicted.

    Attributes:
        values: Numbers, or each row's position in `classes`.
        classes: The labels in order; empty for regression.
        clusters: Numbered from 0. Without clusters, each row is its own.
        balanced: Whether every class counts equally, however few its rows.
    """

    values: NDArray[np.float64]
    classes: tuple[Any, ...]
    clusters: NDArray[np.intp]
    balanced: bool = True

    def __len__(self) -> int:
        return len(self.values)

    @property
    def task(self) -> str:
        return "classification" if self.classes else "regression"

    @property
    def n_clusters(self) -> int:
        return int(self.clusters.max()) + 1

    @property
    def clustered(self) -> bool:
        return self.n_clusters < len(self)

    @cached_property
    def strata(self) -> NDArray[np.intp]:
        """Each row's class; 0 throughout for regression."""
        return self.values.astype(np.intp) if self.classes else np.zeros(len(self), np.intp)

    @cached_property
    def targets(self) -> NDArray[np.float64]:
        """(rows, outputs): the values, or an indicator of each class."""
        return np.eye(len(self.classes))[self.strata] if self.classes else self.values[:, None]

    @cached_property
    def weights(self) -> NDArray[np.float64]:
        """Each row's weight in a mean loss."""
        return 1 / self.counts()[self.strata] if self.balanced else np.ones(len(self))

    def guess(self, rows: NDArray[np.intp]) -> NDArray[np.float64]:
        """The best prediction from these rows without any predictor."""
        return np.asarray(np.average(self.targets[rows], axis=0, weights=self.take(rows).weights))

    def accuracy(self, probabilities: NDArray[np.float64]) -> float:
        """The weighted share of rows whose class is the likeliest; a tie is shared."""
        tied = probabilities == probabilities.max(axis=1, keepdims=True)
        right = (tied * self.targets).sum(axis=1) / tied.sum(axis=1)
        return float(np.average(right, weights=self.weights))

    def counts(self, rows: Any = slice(None)) -> NDArray[np.intp]:
        return np.bincount(self.strata[rows], minlength=max(len(self.classes), 1))

    def quota(self, rows: Any, max_rows: int | None) -> NDArray[np.intp]:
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

    def thin(
        self, rows: NDArray[np.intp], max_rows: int, rng: np.random.Generator
    ) -> NDArray[np.intp]:
        """At most about `max_rows` of the rows, sparing the rare classes."""
        if len(rows) <= max_rows:
            return rows
        counts = self.counts(rows)
        caps = np.arange(1, max_rows + 1)
        cap = caps[np.minimum(counts[:, None], caps).sum(axis=0) <= max_rows].max(initial=1)
        strata = self.strata[rows]
        taken = [rng.permutation(rows[strata == k])[:cap] for k in range(len(counts))]
        return np.sort(np.concatenate(taken))

    def take(self, rows: NDArray[np.intp]) -> Outcome:
        clusters = pd.factorize(self.clusters[rows])[0]
        return replace(self, values=self.values[rows], clusters=clusters)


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
    clusters = np.arange(n_rows)
    if groups is not None:
        clusters = pd.factorize(_one_per_row(groups, n_rows, "the cluster"))[0]
    if task == "regression" or (task == "auto" and numeric and not _looks_like_classes(target)):
        try:
            return Outcome(target.to_numpy(float), (), clusters)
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
    return Outcome(labels.astype(float), tuple(names), clusters)


def _one_per_row(values: Any, n_rows: int, what: str) -> pd.Series:
    if not isinstance(values, pd.Series | pd.Categorical):
        values = np.asarray(values)
        values = values[:, 0] if values.shape[1:] == (1,) else values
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
    counts = target.value_counts()
    return len(counts) == 2 or bool(
        len(counts) <= _MAX_GUESSED_CLASSES
        and counts.min() >= _MIN_GUESSED_CLASS_SIZE
        and (counts.index.to_numpy(float) % 1 == 0).all()
    )
