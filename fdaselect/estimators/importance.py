"""Grouped permutation importance for any table."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_array

from ..core.aliases import Doubles, MaxFeatures, Seed, TableLike
from ..design.outcome import Outcome
from ..families import Task
from ..forest import grow_forest
from ..inputs.arrays import checked_array
from ..inputs.estimator_input import as_seed, check_count
from ..inputs.weights import refuses_sample_weight
from ..preparation.cases import MIN_UNITS_TO_SPLIT
from ..preparation.table import FeatureGroups
from ..preparation.table_study import prepare_table, task_of
from ..selection.elimination import importance_table
from ..selection.learners import ForestLearner, count_tried
from ..selection.model_learner import ModelLearner
from ..selection.splits import Split

_RARE_SHARE = 0.5  # classes are balanced by default if one has less than this of an even share
_N_MODEL_FOLDS = 5  # each model then sees four rows in five, a little more than a tree does
_MIN_TREE_ROWS = 5  # a smaller node is never split


@dataclass(frozen=True, eq=False)
class GroupImportance:
    """What `group_importance` measured.

    Attributes
    ----------
    table : DataFrame of shape (groups, 3)
        By group: `importance`, the mean rise in loss when the group is permuted; `rescaled`,
        that per column; and `z`, that over its standard error across trees.
    oob_error : float
        Mean squared error, or the share misclassified, on rows a model did not see.
    balanced : bool
        Whether each class counted equally in both.
    """

    table: pd.DataFrame
    oob_error: float
    balanced: bool

    def _repr_html_(self) -> str:
        return f"<p>Out-of-bag error {self.oob_error:.4g}</p>{self.table.to_html(max_rows=60)}"


@refuses_sample_weight
def group_importance(
    X: TableLike,
    y: ArrayLike,
    feature_groups: FeatureGroups = None,
    *,
    groups: ArrayLike | None = None,
    order: ArrayLike | None = None,
    n_trees: int = 500,
    max_features: MaxFeatures = "auto",
    max_samples: int | None = None,
    task: Task = "auto",
    balanced: bool | None = None,
    estimator: BaseEstimator | None = None,
    n_jobs: int | None = -1,
    random_state: Seed = 0,
) -> GroupImportance:
    """Grow a random forest, and permute each group of columns in its out-of-bag rows.

    Parameters
    ----------
    X : array or DataFrame of shape (rows, columns)
        Text columns are categories. A missing or masked value ranks below every number.
    y : array of shape (rows,)
        Numbers or classes. A Series whose index holds a DataFrame's row labels is matched by them.
    feature_groups : dict or array of shape (columns,), optional
        `{name: positions or names of columns}`, whose groups may overlap, or one label per
        column, with None for a column in no group. By default each column is a group.
    groups : array of shape (rows,), optional
        Each row's cluster. A cluster is in a tree's sample, or out of it, as a whole. Two to
        seven clusters are analysed within clusters.
    order : array of shape (rows,), optional
        Each row's date or sequence number, as in `analyze`.
    n_trees : int, default=500
        Trees to grow.
    max_features : int, float, "sqrt", "auto" or None, default="auto"
        Columns tried per split: a count, a share, their square root, or None for all. "auto" is
        a third for regression and the square root for classification.
    max_samples : int, optional
        If given, a tree is grown on a random subsample of so many rows, at least 5.
    task : {"auto", "regression", "classification"}, default="auto"
        As in `analyze`.
    balanced : bool, optional
        Whether each class counts equally in the loss, with common classes thinned. By default,
        if some class has less than half of an even share.
    estimator : scikit-learn model, optional
        A model to use instead, with five folds in place of out-of-bag rows. Its importance for
        classes is the rise in the Brier score.
    n_jobs : int or None, default=-1
        Threads; -1 for all cores. The result does not depend on it.
    random_state : int, Generator, RandomState or None, default=0
        The seed.

    Returns
    -------
    GroupImportance
        A table by group, and the out-of-bag error.

    References
    ----------
    Gregorutti, Michel and Saint-Pierre (2015). Grouped variable importance with random forests
    and application to multiple functional data analysis.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(200, 4))
    >>> found = group_importance(X, X[:, 0] + X[:, 1], {"used": [0, 1], "noise": [2, 3]})
    >>> found.table["importance"].idxmax()
    'used'
    """
    seed = np.random.SeedSequence(as_seed(random_state))
    if max_samples is not None:
        max_samples = check_count("max_samples", max_samples, auto=False, least=_MIN_TREE_ROWS)
    # The outcome stays as it is, so that importances and errors are in its own units.
    study = prepare_table(
        X
        if isinstance(X, pd.DataFrame)
        else check_array(checked_array(X, "X"), ensure_all_finite=False),
        y,
        feature_groups,
        groups,
        order,
        task_of(estimator, task),
        min_units=MIN_UNITS_TO_SPLIT,
        disjoint=False,
        drop_outliers=False,
    )
    named, (n_rows, n_columns) = study.feature_groups, study.coded.codes.shape
    adjusted = ForestLearner(study.coded, study.outcome).adjusted()
    outcome = adjusted.outcome
    if balanced is None:
        balanced = outcome.counts().min() < _RARE_SHARE * outcome.counts().mean()
    outcome = replace(outcome, balanced=bool(balanced and len(outcome.counts()) > 1))
    columns, members = np.arange(n_columns), list(named.values())
    if estimator is None:
        auto = outcome.family.loss.default_max_features(n_columns)
        fitted = grow_forest(
            adjusted.coded,
            outcome,
            columns,
            members,
            n_trees=check_count("n_trees", n_trees, auto=False),
            n_tried=count_tried(
                n_columns, len(members), auto if max_features == "auto" else max_features
            ),
            seed=seed,
            max_rows=max_samples,
            n_jobs=n_jobs,
        )
    else:
        learner = ModelLearner(estimator, study.adjusted_values(), outcome, _N_MODEL_FOLDS)
        fitted = learner.permute(columns, members, Split.whole(n_rows), seed)
    measures = importance_table(named, fitted.importance, members).assign(z=fitted.z)
    return GroupImportance(measures, _error(outcome, fitted.prediction), outcome.balanced)


def _error(outcome: Outcome, prediction: Doubles) -> float:
    """The mean out-of-bag error, over the rows that have a prediction."""
    rows = np.flatnonzero(~np.isnan(prediction[:, 0]))
    outcome = outcome.take(rows)
    errors = outcome.family.loss.error(prediction[rows], outcome.targets)
    return float(np.average(errors, weights=outcome.weights))
