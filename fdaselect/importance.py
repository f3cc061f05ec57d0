"""Grouped permutation importance for any table."""

from dataclasses import dataclass, replace
from math import sqrt
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.utils.validation import check_array

from .estimator_input import as_seed, check_count
from .forest import grow_forest
from .outcome import Outcome, Task, check_outcome
from .selection.elimination import importance_table
from .selection.learners import ModelLearner, count_tried
from .selection.resampling import MIN_CLUSTERS_TO_SPLIT, Split, check_size
from .table import FeatureGroups, as_table, column_names, resolve_groups

_RARE_SHARE = 0.5  # of an even share
_N_MODEL_FOLDS = 5


@dataclass(frozen=True, eq=False)
class GroupImportance:
    """What `group_importance` measured.

    Attributes:
        table: By group: `importance`, the mean rise in loss when the group is permuted;
            `rescaled`, that per column; and `z`, that over its standard error across trees.
        oob_error: Mean squared error, or the share misclassified, on rows a model did not see.
        balanced: Whether each class counted equally in both.
    """

    table: pd.DataFrame
    oob_error: float
    balanced: bool

    def _repr_html_(self) -> str:
        return f"<p>Out-of-bag error {self.oob_error:.4g}</p>{self.table.to_html(max_rows=60)}"


def group_importance(
    X: Any,
    y: ArrayLike,
    feature_groups: FeatureGroups = None,
    *,
    groups: ArrayLike | None = None,
    n_trees: int = 500,
    max_features: int | float | str | None = "auto",
    max_samples: int | None = None,
    task: Task = "auto",
    balanced: bool | None = None,
    estimator: Any = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> GroupImportance:
    """Grow a random forest, and permute each group of columns in its out-of-bag rows.

    Args:
        X: An array or DataFrame. Text columns are categories; NaN ranks below every number.
        y: Numbers or classes.
        feature_groups: `{name: positions or names of columns}`; groups may overlap. By default
            each column is a group.
        groups: Each row's cluster. A cluster is in a tree's sample, or out of it, as a whole.
        n_trees: Trees to grow.
        max_features: Columns tried per split: a count, a share, "sqrt" or None for all. "auto" is
            a third for regression and the square root for classification.
        max_samples: If given, a tree is grown on a random subsample of so many rows.
        task: "auto" takes text, two values, and up to ten whole numbers as classes.
        balanced: Whether each class counts equally in the loss, with common classes thinned. By
            default, if some class has less than half of an even share.
        estimator: A scikit-learn model to use instead, with five folds in place of out-of-bag
            rows. Its importance for classes is the rise in the Brier score.
        n_jobs: Threads; -1 for all cores. The result does not depend on it.
        random_state: The seed.

    Examples:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(200, 4))
        >>> found = group_importance(X, X[:, 0] + X[:, 1], {"used": [0, 1], "noise": [2, 3]})
        >>> found.table["importance"].idxmax()
        'used'
    """
    seed = np.random.SeedSequence(as_seed(random_state))
    if estimator is None:
        table = as_table(X, feature_groups, disjoint=False)
        named, (n_rows, n_columns) = table.groups, table.coded.codes.shape
    else:
        X = X if isinstance(X, pd.DataFrame) else check_array(X, ensure_all_finite=False)
        n_rows, n_columns = X.shape
        named = resolve_groups(feature_groups, column_names(X, n_columns), disjoint=False)
    outcome = check_outcome(y, n_rows, groups, task_of(estimator, task))
    check_size(outcome, MIN_CLUSTERS_TO_SPLIT)
    if balanced is None:
        balanced = outcome.counts().min() < _RARE_SHARE * outcome.counts().mean()
    outcome = replace(outcome, balanced=bool(balanced and outcome.classes))
    columns, members = np.arange(n_columns), list(named.values())
    if estimator is None:
        auto = int(sqrt(n_columns)) if outcome.classes else n_columns // 3
        fitted = grow_forest(
            table.coded,
            outcome,
            columns,
            members,
            n_trees=check_count("n_trees", n_trees, auto=False),
            n_tried=count_tried(max_features, n_columns, auto),
            seed=seed,
            max_rows=max_samples and check_count("max_samples", max_samples, auto=False, least=5),
            n_jobs=n_jobs,
        )
    else:
        learner = ModelLearner(estimator, X, outcome, _N_MODEL_FOLDS)
        fitted = learner.permute(columns, members, Split.whole(n_rows), seed)
    measures = importance_table(named, fitted.importance, members).assign(z=fitted.z)
    return GroupImportance(measures, _error(outcome, fitted.prediction), outcome.balanced)


def task_of(estimator: Any, task: Task) -> Task:
    """A scikit-learn model settles the task."""
    if estimator is None:
        return task
    return "classification" if is_classifier(estimator) else "regression"


def _error(outcome: Outcome, prediction: Any) -> float:
    rows = np.flatnonzero(~np.isnan(prediction[:, 0]))
    outcome, prediction = outcome.take(rows), prediction[rows]
    if outcome.classes:
        return 1 - outcome.accuracy(prediction)
    return float(np.mean(np.square(prediction[:, 0] - outcome.values)))
