"""A scikit-learn selector of whole variables."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .analysis import analyze
from .coerce import is_fdata
from .curves import Curves
from .errors import InputError, unknown
from .estimator_input import CurveInputMixin, check_count, require_target
from .features.transformers import CurveFeatures
from .outcome import Task
from .selection.elimination import Scale

_STEP_OF = {"selected": "variables", "significant": "test"}


class FunctionalSelector(CurveInputMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Takes curves, and gives back the selected variables in the form in which they came.

    Args:
        features: As in `analyze`.
        criterion: "selected" keeps a smallest set that predicts well. "significant" keeps all
            that carry information, at a false discovery rate of `alpha`.
        min_variables: Keep at least so many, by rank, for a next step that needs input.
        keep: Variables that are always kept.
        alpha: As in `analyze`.
        scale: As in `analyze`.
        task: As in `analyze`.
        n_jobs: Threads; -1 for all cores. The result does not depend on it.
        random_state: The seed.

    Attributes:
        result_: The `Result` of the analysis.
        table_: Its table of variables, indexed by name.
        selected_: The names of the kept variables, scalars and bundles, rank 1 first.

    Examples:
        >>> import fdaselect as fs
        >>> data = fs.simulate.planted_interval("level", n_samples=100)
        >>> FunctionalSelector().fit(data.curves, data.y).transform(data.curves[:5])
        Curves(5 samples of 'signal')
    """

    # Clusters that are passed along must not be lost on the way.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def __init__(
        self,
        features: CurveFeatures | None = None,
        *,
        criterion: Literal["selected", "significant"] = "selected",
        min_variables: int = 0,
        keep: Iterable[str] = (),
        alpha: float = 0.05,
        scale: Scale = "raw",
        task: Task = "auto",
        n_jobs: int | None = -1,
        random_state: Any = 0,
    ) -> None:
        self.features = features
        self.criterion = criterion
        self.min_variables = min_variables
        self.keep = keep
        self.alpha = alpha
        self.scale = scale
        self.task = task
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Select among the variables of `X`. `groups` gives each sample's cluster."""
        if self.criterion not in _STEP_OF:
            raise unknown("criterion", self.criterion, _STEP_OF)
        n_least = check_count("min_variables", self.min_variables, auto=False, least=0)
        require_target(self, y)
        curves = self._read(X, reset=True)
        passed_on = ("features", "keep", "alpha", "scale", "task", "n_jobs", "random_state")
        settings = {name: getattr(self, name) for name in passed_on}
        self.result_ = analyze(
            curves, y, steps=[_STEP_OF[self.criterion]], groups=groups, **settings
        )
        self.table_ = self.result_.variables.set_index("variable")
        chosen = {*getattr(self.result_, self.criterion), *self.result_.settings["keep"]}
        others = [name for name in self.table_.index if name not in chosen]
        chosen.update(others[: max(n_least - len(chosen), 0)])
        self.selected_ = [name for name in self.table_.index if name in chosen]
        members = [each for name in chosen for each in curves.bundles.get(name, [name])]
        self.support_ = np.isin(self.variables_in_, members)
        return self

    def get_support(self, indices: bool = False) -> NDArray[Any]:
        """Which of the variables seen in `fit` are kept, as a mask or as positions."""
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_

    def transform(self, X: Any) -> Any:
        """The kept variables. FDataBasis and FDataIrregular come back as an FDataGrid."""
        names = [self.variables_in_[k] for k in self.get_support(indices=True)]
        if not names:
            message = "No variable was selected. Set min_variables=1 to keep the best one anyway."
            if isinstance(X, Curves | Mapping) or is_fdata(X):
                raise InputError(message)
            warnings.warn(message, stacklevel=2)
        curves = self._read(X, reset=False, names=names or None)
        if isinstance(X, Curves):
            return X.select(name for name in X.names if name in names)
        if isinstance(X, Mapping):
            return {name: part for name, part in X.items() if str(name) in names}
        values = np.stack([curve.values for curve in curves.variables.values()], axis=2)
        if is_fdata(X):
            return _as_grid(X, values, self.grids_[names[0]], names)
        if not self._is_table:
            return values[:, :, : len(names)]
        columns = slice(None if names else 0)
        named = isinstance(X, pd.DataFrame) and hasattr(self, "feature_names_in_")
        return X.iloc[:, columns] if named else values[:, columns, 0]

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The kept variables; for a 2-D table, which is one variable, its columns."""
        self._check_input_features(input_features)
        if not self._is_table:
            return np.array(self.variables_in_, object)[self.support_]
        plain = [f"x{j}" for j in range(self.n_features_in_)]
        names = (
            getattr(self, "feature_names_in_", plain) if input_features is None else input_features
        )
        return np.array(names, object)[: None if self.support_.any() else 0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _as_grid(source: Any, values: Any, times: Any, names: list[str]) -> Any:
    from skfda import FDataGrid

    kept = ("domain_range", "sample_names", "dataset_name", "argument_names")
    return FDataGrid(
        values, times, coordinate_names=names, **{key: getattr(source, key) for key in kept}
    )
