"""scikit-learn selectors for groups of columns of any table."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from .errors import InputError, unknown
from .estimator_input import as_seed, check_count, require_target
from .importance import task_of
from .outcome import Task, check_outcome
from .runner import Runner
from .selection.elimination import Scale, eliminate
from .selection.learners import ForestLearner, Learner, ModelLearner
from .selection.p_values import METHODS, Method
from .selection.resampling import (
    MIN_CLUSTERS_TO_SPLIT,
    MIN_CLUSTERS_TO_TEST,
    check_size,
    make_splits,
)
from .selection.shadow_stage import ShadowSettings
from .selection.shadows import PAPER_SETTINGS, shadow_test
from .table import FeatureGroups, as_table, column_names, resolve_groups

_P_COLUMNS = {"fdr": "p_fdr", "fwer": "p_fwer", "none": "p_value"}


class _GroupSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the columns of the selected groups. Columns in no group are ignored and dropped."""

    # Clusters that are passed along must not be lost on the way.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    feature_groups_: dict[Hashable, NDArray[np.intp]]

    def _check_table(self, X: Any, y: Any) -> Any:
        require_target(self, y)
        if isinstance(X, pd.DataFrame):
            return validate_data(self, X, skip_check_array=True)
        finite = "allow-nan" if get_tags(self).input_tags.allow_nan else True
        return validate_data(self, X, ensure_all_finite=finite)

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        mask = np.zeros(self.n_features_in_, bool)
        for name in self.selected_:
            mask[self.feature_groups_[name]] = True
        return mask

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        model = getattr(self, "estimator", None)
        tags.input_tags.allow_nan = model is None or get_tags(model).input_tags.allow_nan
        tags.target_tags.required = True
        return tags


class GroupRFE(_GroupSelector):
    """Recursive elimination of groups of columns, down to a smallest set that predicts well.

    Args:
        feature_groups: `{name: positions or names of columns}`, disjoint. By default each column
            is a group. Columns in no group are not used.
        estimator: A scikit-learn model to use in place of the built-in forest. Its importances
            come from permuting rows held out within the training rows.
        keep: Groups that are never dropped.
        scale: Drop by "raw" importance, or by importance per column ("rescaled").
        recursive: False ranks the groups once, for comparison.
        step: Groups dropped per step. "auto" drops together those that are hopeless.
        n_folds: Validation folds, of whole clusters.
        n_repeats: How often the folds are drawn. "auto" is 3, and fewer from 1,000 rows.
        n_trees: Trees per forest. "auto" is from 50 to 200, and three times that on all rows.
        max_features: Columns tried per split, as in `group_importance`. "auto" is a third,
            falling to a tenth on wide tables.
        task: As in `group_importance`.
        n_jobs: Threads; -1 for all cores. The result does not depend on it.
        random_state: The seed.

    Attributes:
        table_: By group, rank 1 first: `rank`, `importance` and `rescaled` among all groups,
            `selected`, and `frequency`, the share of splits that selected it.
        selected_: The names of the selected groups.
        error_curve_: Validation `error` and its `se` against `n_groups`.
        cv_score_: R² or balanced accuracy of the whole procedure, the choice of size included.

    Examples:
        >>> import numpy as np
        >>> X = np.random.default_rng(0).normal(size=(100, 4))
        >>> GroupRFE({"used": [0, 1], "noise": [2, 3]}).fit(X, X[:, 0] + X[:, 1]).selected_
        ['used']
    """

    def __init__(
        self,
        feature_groups: FeatureGroups = None,
        *,
        estimator: Any = None,
        keep: Iterable[Hashable] = (),
        scale: Scale = "raw",
        recursive: bool = True,
        step: int | str = "auto",
        n_folds: int = 5,
        n_repeats: int | str = "auto",
        n_trees: int | str = "auto",
        max_features: int | float | str | None = "auto",
        task: Task = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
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

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Select groups of `X`. `groups` gives each row's cluster."""
        X = self._check_table(X, y)
        outcome = check_outcome(y, len(X), groups, task_of(self.estimator, self.task))
        check_size(outcome, MIN_CLUSTERS_TO_SPLIT)
        learner: Learner
        if self.estimator is None:
            table = as_table(X, self.feature_groups, disjoint=True)
            n_trees = check_count("n_trees", self.n_trees)
            learner, named = (
                ForestLearner(table.coded, outcome, n_trees, self.max_features),
                table.groups,
            )
        else:
            learner = ModelLearner(self.estimator, X, outcome)
            named = resolve_groups(self.feature_groups, column_names(X, X.shape[1]), disjoint=True)
        seed = as_seed(self.random_state)
        n_folds = check_count("n_folds", self.n_folds, auto=False, least=2)
        n_repeats = check_count("n_repeats", self.n_repeats)
        found = eliminate(
            Runner(learner, self.n_jobs),
            named,
            make_splits(outcome, n_folds, n_repeats, np.random.default_rng(seed)),
            seed=(seed,),
            keep=self.keep,
            scale=self.scale,
            recursive=self.recursive,
            step=check_count("step", self.step),
        )
        self.feature_groups_, self.table_ = named, found.table
        self.error_curve_, self.cv_score_ = found.error_curve, found.cv_score
        self.selected_ = list(found.table.index[found.table["selected"]])
        return self


class ShadowVIMP(_GroupSelector):
    """Tests each group of columns against copies of itself with shuffled rows.

    Args:
        feature_groups: As in `GroupRFE`.
        alpha: The level. Changing it or `correction` after `fit` needs no refit.
        correction: What `transform` keeps: groups that pass "fdr" (Benjamini-Hochberg), "fwer"
            (Holm) or "none".
        recipe: What "auto" means below. "default" chooses from the data. "paper" is 10,000 trees,
            the square root of the columns, pooled p-values, and 30 iterations at 0.30, 120 at
            0.15 and then 1,000.
        n_trees: Trees per forest.
        n_iterations: Iterations of the last stage.
        preselection: `(iterations, level)` for each earlier stage; `()` for none.
        method: As in `shadow_p_values`. The default recipe uses "leave_one_out".
        max_features: Columns tried per split, among originals and shadows.
        task: As in `group_importance`.
        n_jobs: Threads; -1 for all cores. The result does not depend on it.
        random_state: The seed.

    Attributes:
        table_: By group: `p_value`, `p_fdr`, `p_fwer`, and the last `stage` it was in. A group
            dropped in pre-selection has that stage's `p_value`, and 1 for the other two.
        history_: z of each group (`original`) and of its `shadow`, by `stage` and `iteration`.
        stages_: The number of groups, trees and iterations of each stage.

    Examples:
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
        max_features: int | float | str | None = "auto",
        task: Task = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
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

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Test the groups of `X`. `groups` gives each row's cluster."""
        settings = self._settings()
        X = self._check_table(X, y)
        outcome = check_outcome(y, len(X), groups, self.task)
        check_size(outcome, MIN_CLUSTERS_TO_TEST)
        table = as_table(X, self.feature_groups, disjoint=True)
        runner = Runner(ForestLearner(table.coded, outcome), self.n_jobs)
        found = shadow_test(runner, table.groups, settings, (as_seed(self.random_state),))
        self.feature_groups_ = table.groups
        self.table_, self.history_, self.stages_ = found.table, found.history, found.stages
        return self

    @property
    def selected_(self) -> list[Hashable]:
        """The groups that pass `alpha` under `correction`."""
        return list(self.table_.index[self.table_[_P_COLUMNS[self.correction]] <= self.alpha])

    def _settings(self) -> ShadowSettings:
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
