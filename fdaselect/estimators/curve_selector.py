"""A scikit-learn selector of whole variables."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, ClassVar, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..analysis import analyze
from ..core.aliases import Columns, Doubles, Floats, Mask, Seed
from ..core.errors import InputError, unknown
from ..families import Task
from ..features.transformers import CurveFeatures
from ..inputs.arrays import as_floats
from ..inputs.containers import is_labelled, select_variables_of
from ..inputs.curves import Curves, CurvesLike
from ..inputs.estimator_input import CurveInputMixin, check_count, require_target
from ..inputs.fdata import is_fdata
from ..inputs.ids import align_to_ids
from ..inputs.weights import refuses_sample_weight
from ..selection.elimination import ImportanceScale
from .default_features import DefaultFeaturesMixin

if TYPE_CHECKING:
    from skfda.representation import FData, FDataGrid

_STEP_OF = {"selected": "variables", "significant": "test"}


class _TableOutput(CurveInputMixin, TransformerMixin):  # type: ignore[misc]
    """scikit-learn wraps this `transform` in the DataFrame that `set_output` asks for."""

    def transform(self, X: CurvesLike) -> CurvesLike:
        kept: CurvesLike = self._kept_part(X)
        return kept


class _CurveOutput:
    """Gives curves back as they came. It is no transformer, so scikit-learn does not wrap it."""

    _is_table: bool
    _kept_part: Callable[[CurvesLike], CurvesLike]

    def transform(self, X: CurvesLike) -> CurvesLike:
        """Keep the selected variables.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            Matched to those of `fit` by name and by position on the axis.

        Returns
        -------
        The same type as X
            FDataBasis and FDataIrregular come back as an FDataGrid. `set_output` applies only
            to a 2-D table.
        """
        check_is_fitted(self)
        return _TableOutput.transform(self, X) if self._is_table else self._kept_part(X)  # type: ignore[arg-type]

    def fit_transform(
        self, X: CurvesLike, y: ArrayLike | None = None, **fit_params: ArrayLike | None
    ) -> CurvesLike:
        """`fit`, and then `transform` the same curves.

        Parameters
        ----------
        X, y, **fit_params
            As for `fit`.

        Returns
        -------
        curves
            The selected variables, in the form of `X`.
        """
        self.fit(X, y, **fit_params)  # type: ignore[attr-defined]
        return self.transform(X)


class FunctionalSelector(DefaultFeaturesMixin, _CurveOutput, _TableOutput, BaseEstimator):  # type: ignore[misc]
    """Takes curves, and gives back the selected variables in the form in which they came.

    Parameters
    ----------
    features : WaveletFeatures or BasisFeatures, optional
        What turns curves into columns; `WaveletFeatures()` by default.
    criterion : {"selected", "significant"}, default="selected"
        "selected" keeps a smallest set that predicts well. "significant" keeps all that carry
        information, at a false discovery rate of `alpha`.
    min_variables : int, default=0
        Keep at least so many, by rank, for a next step that needs input.
    keep : iterable of str, default=()
        Variables that are always kept.
    alpha : float, default=0.05
        The level of the test, at most 0.2.
    scale : {"raw", "rescaled"}, default="raw"
        Whether a variable's importance, or that per column, drives the elimination.
    task : {"auto", "regression", "classification"}, default="auto"
        As in `analyze`.
    n_jobs : int or None, default=-1
        Threads; -1 for all cores. The result does not depend on it.
    random_state : int, Generator, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    result_ : Result
        The analysis behind the selection.
    table_ : DataFrame
        Its table of variables, indexed by name.
    selected_ : list of str
        The kept variables, scalars and bundles, rank 1 first.
    variables_in_ : list of str
        The variables and scalars seen in `fit`.
    support_ : ndarray of bool, of shape (variables,)
        Which of those are kept.

    References
    ----------
    Gregorutti, Michel and Saint-Pierre (2015). Grouped variable importance with random forests
    and application to multiple functional data analysis.

    Examples
    --------
    >>> import fdaselect as fs
    >>> data = fs.simulate.planted_interval("level", n_samples=100)
    >>> FunctionalSelector().fit(data.curves, data.y).transform(data.curves[:5])
    Curves(5 samples of 'signal')
    """

    # Clusters that are passed along must not be lost on the way.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True, "order": True}

    def __init__(
        self,
        features: CurveFeatures | None = None,
        *,
        criterion: Literal["selected", "significant"] = "selected",
        min_variables: int = 0,
        keep: Iterable[str] = (),
        alpha: float = 0.05,
        scale: ImportanceScale = "raw",
        task: Task = "auto",
        n_jobs: int | None = -1,
        random_state: Seed = 0,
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

    @refuses_sample_weight
    def fit(
        self,
        X: CurvesLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        order: ArrayLike | None = None,
    ) -> Self:
        """Select among the variables of `X`.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            A 2-D table is one variable, with a column per time.
        y : array of shape (samples,)
            Numbers or classes. A Series whose index holds the curves' ids is matched by id.
        groups : array of shape (samples,), optional
            Each sample's cluster, matched in the same way.
        order : array of shape (samples,), optional
            Each sample's date or sequence number, as in `analyze`.

        Returns
        -------
        self
        """
        if self.criterion not in _STEP_OF:
            raise unknown("criterion", self.criterion, _STEP_OF)
        n_least = check_count("min_variables", self.min_variables, auto=False, least=0)
        require_target(self, y)
        curves = self._read(X, y, groups, order)
        self._columns = X.columns if isinstance(X, pd.DataFrame) else None
        y = align_to_ids(y, curves, "the target")
        groups = align_to_ids(groups, curves, "the clusters")
        order = align_to_ids(order, curves, "the order")
        passed_on = ("features", "keep", "alpha", "scale", "task", "n_jobs", "random_state")
        settings = {name: getattr(self, name) for name in passed_on}
        self.result_ = analyze(
            curves, y, steps=[_STEP_OF[self.criterion]], groups=groups, order=order, **settings
        )
        self.table_ = self.result_.variables.set_index("variable")
        chosen = {*getattr(self.result_, self.criterion), *self.result_.settings["keep"]}
        others = [name for name in self.table_.index if name not in chosen]
        chosen.update(others[: max(n_least - len(chosen), 0)])
        self.selected_ = [name for name in self.table_.index if name in chosen]
        self.support_: Mask = np.isin(self.variables_in_, curves.members_of(chosen))
        return self

    def get_support(self, indices: bool = False) -> Mask | Columns:
        """Say which of the variables seen in `fit` are kept.

        Parameters
        ----------
        indices : bool, default=False
            Whether to give positions in place of a mask.

        Returns
        -------
        ndarray
            A mask of shape (variables,), or the positions.
        """
        check_is_fitted(self)
        return np.flatnonzero(self.support_) if indices else self.support_

    def _kept_part(self, X: CurvesLike) -> CurvesLike:
        """The selected variables of `X`, in the type that `X` has."""
        names = [self.variables_in_[k] for k in self.get_support(indices=True)]
        if not names:
            message = "No variable was selected. Set min_variables=1 to keep the best one anyway."
            if isinstance(X, Curves | Mapping) or is_labelled(X):
                raise InputError(message)
            warnings.warn(message, stacklevel=2)
        curves = self._read_new(X, names)
        if is_fdata(X):
            values = np.stack([curve.values for curve in curves.variables.values()], axis=2)
            return _as_grid(X, values, self.grids_[names[0]], names)
        if isinstance(X, Curves) or is_labelled(X):
            given = X if isinstance(X, Curves) else Curves(X)
            # Variables without names of their own have been given those of `fit`.
            pairs = zip(given.names, self._expected.read(X).names, strict=True)
            own = [name for name, in_fit in pairs if in_fit in names]
            return X.select(own) if isinstance(X, Curves) else select_variables_of(X, own)
        if isinstance(X, Mapping):
            # The entry that set the order of the samples may be among those that go.
            kept = (name for name in X if str(name) in names)
            return {name: align_to_ids(X[name], curves, repr(name)) for name in kept}
        if isinstance(X, pd.DataFrame) and (self._columns is not None or not self._is_table):
            return self._as_in_fit(X, curves).iloc[:, : None if names else 0]
        array = as_floats(X, "X")
        if array.ndim == 2:
            return array[:, : None if names else 0]
        places = np.flatnonzero(np.isin(self._expected.read(X).names, names))
        return array.take(places, (self._expected.axes_of(array.shape) or ()).index("variables"))

    def _as_in_fit(self, X: pd.DataFrame, curves: Curves) -> pd.DataFrame:
        """The table with the columns of `fit`, which `get_feature_names_out` promises."""
        if self._columns is None or self._columns.equals(X.columns):
            return X
        ((name, columns),) = curves.layout.curves
        values = curves.values_of(name)
        return pd.DataFrame(columns.as_given(values), X.index, self._columns)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """The kept variables; for a 2-D table, which is one variable, its columns.

        Parameters
        ----------
        input_features : array of str, optional
            The names seen in `fit`, which are checked.

        Returns
        -------
        ndarray of str
        """
        self._check_input_features(input_features)
        if not self._is_table:
            return np.array(self.variables_in_, object)[self.support_]
        plain = [f"x{j}" for j in range(self.n_features_in_)]
        names = (
            getattr(self, "feature_names_in_", plain) if input_features is None else input_features
        )
        return np.array(names, object)[: None if self.support_.any() else 0]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def _as_grid(source: FData, values: Floats, times: Doubles, names: list[str]) -> FDataGrid:
    from skfda import FDataGrid

    kept = ("domain_range", "sample_names", "dataset_name", "argument_names")
    return FDataGrid(
        values, times, coordinate_names=names, **{key: getattr(source, key) for key in kept}
    )
