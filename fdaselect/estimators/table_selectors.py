"""scikit-learn selectors for groups of columns of any table."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.aliases import Columns, Floats, Mask, MaxFeatures, Seed, TableLike
from ..core.errors import InputError, unknown
from ..design import MIN_UNITS, state_design
from ..execution.runner import Runner
from ..families import Task
from ..inputs.arrays import checked_array
from ..inputs.estimator_input import as_seed, check_count, require_target
from ..inputs.weights import refuses_sample_weight
from ..preparation.cases import MIN_UNITS_TO_SPLIT
from ..preparation.table import FeatureGroups
from ..preparation.table_study import TableStudy, prepare_table, task_of
from ..selection.elimination import ImportanceScale, eliminate
from ..selection.learners import ForestLearner, Learner
from ..selection.model_learner import ModelLearner
from ..selection.p_values import METHODS, Method
from ..selection.shadow_plan import PAPER_SETTINGS, ShadowSettings
from ..selection.shadows import shadow_test
from ..selection.splits import make_splits

_P_COLUMNS = {"fdr": "p_fdr", "fwer": "p_fwer", "none": "p_value"}


class _GroupSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the columns of the selected groups. Columns in no group are ignored and dropped."""

    # A design that is passed along must not be lost on the way.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True, "order": True}

    feature_groups_: dict[Hashable, Columns]

    def _check_table(self, X: TableLike, y: ArrayLike) -> pd.DataFrame | Floats:
        require_target(self, y)
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, skip_check_array=True)
            return X
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return np.asarray(validate_data(self, checked_array(X, "X"), ensure_all_finite=finite))

    def _record(self, study: TableStudy) -> None:
        self.feature_groups_, self.notes_ = study.feature_groups, study.notes
        self.design_ = state_design(study.outcome.design)

    def _get_support_mask(self) -> Mask:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, bool)
        for name in self.selected_:
            mask[self.feature_groups_[name]] = True
        return mask

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        model = getattr(self, "estimator", None)
        tags.input_tags.allow_nan = model is None or get_tags(model).input_tags.allow_nan
        tags.target_tags.required = True
        return tags


class GroupRFE(_GroupSelector):
    """Recursive elimination of groups of columns, down to a smallest set that predicts well.

    Parameters
    ----------
    feature_groups : dict or array of shape (columns,), optional
        `{name: positions or names of columns}`, disjoint, or one label per column. By default
        each column is a group. Columns in no group are not used.
    estimator : scikit-learn model, optional
        Used in place of the built-in forest. Its importances come from permuting rows held out
        within the training rows.
    keep : iterable, optional
        Groups that are never dropped.
    scale : {"raw", "rescaled"}, default="raw"
        Drop by importance, or by importance per column.
    recursive : bool, default=True
        False ranks the groups once, for comparison.
    step : int or "auto", default="auto"
        Groups dropped per step. "auto" drops together those that are hopeless.
    n_folds : int, default=5
        Validation folds, of whole clusters.
    n_repeats : int or "auto", default="auto"
        How often the folds are drawn. "auto" is 3, and fewer from 1,000 rows.
    n_trees : int or "auto", default="auto"
        Trees per forest. "auto" is from 50 to 200, and three times that on all rows.
    max_features : int, float, "sqrt", "auto" or None, default="auto"
        Columns tried per split, as in `group_importance`. "auto" is the square root for single
        columns, and more for large groups.
    task : {"auto", "regression", "classification"}, default="auto"
        As in `analyze`.
    n_jobs : int or None, default=-1
        Threads; -1 for all cores. The result does not depend on it.
    random_state : int, Generator, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    table_ : DataFrame of shape (groups, 5)
        Rank 1 first: `rank`, `importance` and `rescaled` among all groups, `selected`, and
        `frequency`, the share of splits that selected it.
    selected_ : list
        The names of the selected groups.
    error_curve_ : DataFrame
        Validation `error` and its `se` against `n_groups`.
    cv_score_ : float
        R² or balanced accuracy of the whole procedure, the choice of size included.
    design_ : str
        The study design that was assumed, in plain words.
    notes_ : tuple of Note
        What was done about outliers and gaps, and what calls for caution.

    References
    ----------
    Gregorutti, Michel and Saint-Pierre (2015). Grouped variable importance with random forests
    and application to multiple functional data analysis.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> GroupRFE({"used": [0, 1], "noise": [2, 3]}).fit(X, X[:, 0] + X[:, 1]).selected_
    ['used']
    """

    def __init__(
        self,
        feature_groups: FeatureGroups = None,
        *,
        estimator: BaseEstimator | None = None,
        keep: Iterable[Hashable] = (),
        scale: ImportanceScale = "raw",
        recursive: bool = True,
        step: int | str = "auto",
        n_folds: int = 5,
        n_repeats: int | str = "auto",
        n_trees: int | str = "auto",
        max_features: MaxFeatures = "auto",
        task: Task = "auto",
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ) -> None:
        self.feature_groups = feature_groups
        self.estimator = estimator
        self.keep = keep
        self.scale = scale
        self.recursive = recursive
        self.step = step
        self.n_folds = n_folds
        self.n_repeats = n_repeats
        self.n_trees = n_trees
        self.max_features = max_features
        self.task = task
        self.n_jobs = n_jobs
        self.random_state = random_state

    @refuses_sample_weight
    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        order: ArrayLike | None = None,
    ) -> Self:
        """Select groups of the columns of `X`.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
            Text columns are categories. Where values are missing earns a column no credit.
        y : array of shape (rows,)
            Numbers or classes.
        groups, order : array of shape (rows,), optional
            Each row's cluster, and its date or sequence number, as in `analyze`.

        Returns
        -------
        self
        """
        X, task = self._check_table(X, y), task_of(self.estimator, self.task)
        seed = as_seed(self.random_state)
        study = prepare_table(
            X, y, self.feature_groups, groups, order, task, min_units=MIN_UNITS_TO_SPLIT
        ).with_balanced_gaps(np.random.default_rng(seed))
        outcome, n_trees = study.outcome, check_count("n_trees", self.n_trees)
        learner: Learner
        if self.estimator is None:
            learner = ForestLearner(study.coded, outcome, n_trees, self.max_features).adjusted()
        else:
            learner = ModelLearner(self.estimator, study.adjusted_values(), outcome.adjusted())
        n_folds = check_count("n_folds", self.n_folds, auto=False, least=2)
        n_repeats = check_count("n_repeats", self.n_repeats)
        found = eliminate(
            Runner(learner, self.n_jobs),
            study.feature_groups,
            make_splits(outcome, n_folds, n_repeats, np.random.default_rng(seed)),
            seed=(seed,),
            keep=self.keep,
            scale=self.scale,
            recursive=self.recursive,
            step=check_count("step", self.step),
        )
        self._record(study)
        self.table_ = found.table
        self.error_curve_, self.cv_score_ = found.error_curve, found.cv_score
        self.selected_ = list(found.table.index[found.table["selected"]])
        return self


class ShadowVIMP(_GroupSelector):
    """Tests each group of columns against copies of itself with shuffled rows.

    Parameters
    ----------
    feature_groups : dict or array of shape (columns,), optional
        As in `GroupRFE`.
    alpha : float, default=0.05
        The level. Changing it or `correction` after `fit` needs no refit.
    correction : {"fdr", "fwer", "none"}, default="fdr"
        What `transform` keeps: groups that pass Benjamini-Hochberg, Holm, or no correction.
    recipe : {"default", "paper"}, default="default"
        What "auto" means below. "default" chooses from the data. "paper" follows the R package:
        10,000 deep trees, the square root of the columns, pooled p-values, 30 iterations at 0.30,
        120 at 0.15 and then 1,000, the outcome as it is, and classes neither thinned nor weighted.
    n_trees : int or "auto", default="auto"
        Trees per forest.
    n_iterations : int or "auto", default="auto"
        Iterations of each stage after any pre-selection.
    preselection : sequence of (int, float) or "auto", default="auto"
        `(iterations, level)` for each earlier stage; `()` for none. "auto" drops hopeless groups
        between the rounds.
    method : {"auto", "pooled", "per_group", "leave_one_out", "tail"}, default="auto"
        As in `shadow_p_values`. The default recipe uses "tail". The paper's always pools in
        pre-selection.
    max_features : int, float, "sqrt", "auto" or None, default="auto"
        Columns tried per split, among originals and shadows; see `GroupRFE`.
    task : {"auto", "regression", "classification"}, default="auto"
        As in `analyze`.
    n_jobs : int or None, default=-1
        Threads; -1 for all cores. The result does not depend on it.
    random_state : int, Generator, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    table_ : DataFrame of shape (groups, 4)
        `p_value`, `p_fdr`, `p_fwer`, and the last `stage` that the group was in. One dropped in
        pre-selection has that stage's `p_value`, and 1 for the other two.
    history_ : DataFrame
        z of each group (`original`) and of its `shadow`, by `stage` and `iteration`.
    stages_ : DataFrame
        By stage, the groups, the iterations, the forests in each iteration and the trees in each
        forest. Groups that pass Holm at 0.001 leave the default recipe's later stages.
    design_ : str
        The study design that was assumed, in plain words.
    notes_ : tuple of Note
        What was done about outliers and gaps, and what calls for caution.

    References
    ----------
    Müller and others. shadowVIMP: permutation-based multiple testing-controlled variable selection.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> ShadowVIMP({"used": [0, 1], "noise": [2, 3]}).fit(X, X[:, 0] + X[:, 1]).selected_
    ['used']
    """

    def __init__(
        self,
        feature_groups: FeatureGroups = None,
        *,
        alpha: float = 0.05,
        correction: Literal["fdr", "fwer", "none"] = "fdr",
        recipe: Literal["default", "paper"] = "default",
        n_trees: int | str = "auto",
        n_iterations: int | str = "auto",
        preselection: Sequence[tuple[int, float]] | Literal["auto"] = "auto",
        method: Method | Literal["auto"] = "auto",
        max_features: MaxFeatures = "auto",
        task: Task = "auto",
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ) -> None:
        self.feature_groups = feature_groups
        self.alpha = alpha
        self.correction = correction
        self.recipe = recipe
        self.n_trees = n_trees
        self.n_iterations = n_iterations
        self.preselection = preselection
        self.method = method
        self.max_features = max_features
        self.task = task
        self.n_jobs = n_jobs
        self.random_state = random_state

    @refuses_sample_weight
    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        order: ArrayLike | None = None,
    ) -> Self:
        """Test the groups of the columns of `X`.

        Parameters
        ----------
        X : array or DataFrame of shape (rows, columns)
            Text columns are categories. Where values are missing earns a column no credit.
        y : array of shape (rows,)
            Numbers or classes.
        groups, order : array of shape (rows,), optional
            Each row's cluster, and its date or sequence number, as in `analyze`.

        Returns
        -------
        self
        """
        settings, X = self._settings(), self._check_table(X, y)
        is_default, seed = not settings.plain, as_seed(self.random_state)
        study = prepare_table(
            X,
            y,
            self.feature_groups,
            groups,
            order,
            self.task,
            min_units=MIN_UNITS,
            drop_outliers=is_default,
        ).with_balanced_gaps(np.random.default_rng(seed))
        learner = ForestLearner(study.coded, replace(study.outcome, balanced=is_default)).adjusted()
        runner = Runner(learner, self.n_jobs)
        found = shadow_test(runner, study.feature_groups, settings, (seed,))
        self._record(study)
        self.table_, self.history_, self.stages_ = found.table, found.history, found.stages
        return self

    @property
    def selected_(self) -> list[Hashable]:
        """The groups that pass `alpha` under `correction`."""
        return list(self.table_.index[self.table_[_P_COLUMNS[self.correction]] <= self.alpha])

    def _settings(self) -> ShadowSettings:
        """Check the parameters, and fill in each "auto" from the recipe."""
        choices = {
            "correction": _P_COLUMNS,
            "recipe": ("default", "paper"),
            "method": ("auto", *METHODS),
        }
        for name, known in choices.items():
            if getattr(self, name) not in known:
                raise unknown(name, getattr(self, name), known)
        stages = () if self.preselection == "auto" else self.preselection
        for n_iterations, level in [*stages, (self.n_iterations, self.alpha)]:
            check_count("The number of iterations", n_iterations, least=3)
            if not 0 < level < 1:
                raise InputError(f"A level, such as alpha, must lie between 0 and 1, not {level}.")
        check_count("n_trees", self.n_trees, least=2)
        names = ("alpha", "n_trees", "n_iterations", "preselection", "method", "max_features")
        given = {name: getattr(self, name) for name in names if getattr(self, name) != "auto"}
        return replace(PAPER_SETTINGS if self.recipe == "paper" else ShadowSettings(), **given)
