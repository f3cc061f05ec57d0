"""The model of an analysis, as scikit-learn estimators."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ..analysis.study import fingerprint_of
from ..core.aliases import Doubles, Seed
from ..core.errors import InputError
from ..design.outcome import check_outcome
from ..execution.blas import single_threaded_blas
from ..families import Task
from ..families.links import ClassLink
from ..features.cleaning import drop_unusable
from ..features.transformers import CurveFeatures, WaveletFeatures
from ..inputs.curves import Curves, CurvesLike
from ..inputs.estimator_input import CurveInputMixin, as_seed, require_target
from ..inputs.ids import align_to_ids
from ..inputs.weights import refuses_sample_weight
from ..model.fitting import fit_predictor
from ..model.predictor import Predictor
from ..preparation.cases import MIN_ROWS, Cases
from ..preparation.gaps import complete
from ..results.model import By, is_by_time
from .default_features import DefaultFeaturesMixin

_MIN_UNITS = 2  # one to fit on, and one to hold out


class _FunctionalModel(DefaultFeaturesMixin, CurveInputMixin, BaseEstimator):  # type: ignore[misc]
    _task: ClassVar[Task]
    # Clusters that are passed along must not be lost on the way.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True, "order": True}

    def __init__(
        self,
        features: CurveFeatures | None = None,
        *,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ) -> None:
        self.features = features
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
        """Fit the members on all variables, and weigh them by cross-validation.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            A 2-D table is one variable, with a column per time.
        y : array of shape (samples,)
            A Series whose index holds the curves' ids is matched by id.
        groups : array of shape (samples,), optional
            Each sample's cluster, matched in the same way. The inner folds keep clusters whole.
        order : array of shape (samples,), optional
            Each sample's date or sequence number. The inner folds are then stretches of time.

        Returns
        -------
        self
        """
        require_target(self, y)
        given = self._read(X, y, groups, order)
        y = self._checked(column_or_1d(align_to_ids(y, given, "the target"), warn=True))
        groups = align_to_ids(groups, given, "the clusters")
        order = align_to_ids(order, given, "the order")
        outcome = check_outcome(y, len(given), groups, self._task)
        curves, seed = drop_unusable(given), as_seed(self.random_state)
        usable, rows = curves, np.arange(len(curves))
        with single_threaded_blas():
            # A smaller study shows no design, and an analysis would refuse it.
            if len(curves) >= MIN_ROWS or order is not None:
                cases = Cases.check(fingerprint_of(curves), y, groups, order, self._task)
                rows, outcome = cases.rows, cases.infer_design(_MIN_UNITS).outcome
                curves = curves[rows]
            if outcome.design.n_units < _MIN_UNITS:
                raise InputError("All samples are in one cluster. Leave out `groups`.")
            curves, _ = complete(curves, outcome, np.random.default_rng(seed))
            features = self.features or WaveletFeatures()
            model = fit_predictor(curves, outcome, features, (seed,), self.n_jobs)
            model = model.with_reference(usable, rows, outcome.design)
        self._keep(model.on_grids_of(given))
        self.notes_ = curves.notes
        return self

    def _checked(self, y: NDArray[np.generic]) -> NDArray[np.generic]:
        return y

    def _keep(self, model: Predictor) -> None:
        self.model_ = model

    def _new(self, X: CurvesLike) -> Curves:
        check_is_fitted(self)
        return self._read_new(X, self.model_.variables)

    def _explain(self, X: CurvesLike, outcome_class: Hashable | None, by: By) -> pd.DataFrame:
        curves = self._new(X)
        explain = self.model_.explain_by_time if is_by_time(by) else self.model_.explain
        return explain(curves, outcome_class, n_jobs=self.n_jobs)

    def unfamiliar(self, X: CurvesLike) -> pd.DataFrame:
        """Say which samples are unlike those of `fit`.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            Matched to those of `fit` by name and by position on the axis.

        Returns
        -------
        DataFrame
            A row for each sample, as in `Result.unfamiliar`.
        """
        check_is_fitted(self)
        return self.model_.unfamiliar(self._checked_new(X))


class FunctionalRegressor(RegressorMixin, _FunctionalModel):  # type: ignore[misc]
    """Predicts a number from curves and scalars, with a blend of ridges and forests.

    It is the model that `analyze` keeps, on all variables and on the outcome as it is given.

    Parameters
    ----------
    features : WaveletFeatures or BasisFeatures, optional
        What turns curves into columns; `WaveletFeatures()` by default.
    n_jobs : int or None, default=-1
        Threads; -1 for all cores. The result does not depend on it.
    random_state : int, Generator, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    model_ : object
        The fitted model, as in `Result.model`.
    notes_ : tuple of Note
        What was left out or filled.
    variables_in_ : list of str
        The variables and scalars seen in `fit`.

    Examples
    --------
    >>> import fdaselect as fs
    >>> data = fs.simulate.planted_interval("level", n_samples=200, n_noise=1, noise=0.2)
    >>> model = FunctionalRegressor().fit(data.curves[:150], data.y[:150])
    >>> model.score(data.curves[150:], data.y[150:]) > 0.9
    True
    """

    _task = "regression"

    def predict(self, X: CurvesLike) -> Doubles:
        """Predict a number for each sample.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            Matched to those of `fit` by name and by position on the axis.

        Returns
        -------
        ndarray of shape (samples,)
            In the outcome's units.
        """
        curves = self._new(X)
        return np.asarray(self.model_.predict(curves, self.n_jobs), float)

    def predict_interval(self, X: CurvesLike, level: float = 0.9) -> pd.DataFrame:
        """Give each prediction an interval.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            Matched to those of `fit` by name and by position on the axis.
        level : float, default=0.9
            The share of new outcomes that the intervals should hold.

        Returns
        -------
        DataFrame of shape (samples, 2)
            `lower` and `upper`.
        """
        curves = self._new(X)
        return self.model_.predict_interval(curves, level, self.n_jobs)

    def explain(self, X: CurvesLike, *, by: By = "variable") -> pd.DataFrame:
        """Split each prediction among the variables.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            Matched to those of `fit` by name and by position on the axis.
        by : {"variable", "time"}, default="variable"
            As in `Result.explain`.

        Returns
        -------
        DataFrame
            A row for each sample, which adds up to its prediction, as in `Result.explain`.
        """
        return self._explain(X, None, by)


class FunctionalClassifier(ClassifierMixin, _FunctionalModel):  # type: ignore[misc]
    """Predicts a class from curves and scalars, with a blend of ridges and a forest.

    It is the model that `analyze` keeps, on all variables.

    Parameters
    ----------
    features : WaveletFeatures or BasisFeatures, optional
        What turns curves into columns; `WaveletFeatures()` by default.
    balanced : bool, default=False
        By default, probabilities are calibrated to the classes' shares in `fit`. If True,
        they are those at equal shares, so that rare classes are predicted as in `analyze`.
    n_jobs : int or None, default=-1
        Threads; -1 for all cores. The result does not depend on it.
    random_state : int, Generator, RandomState or None, default=0
        The seed.

    Attributes
    ----------
    classes_ : ndarray of shape (classes,)
        The labels, sorted.
    model_ : object
        The fitted model, as in `Result.model`.
    notes_ : tuple of Note
        What was left out or filled.
    variables_in_ : list of str
        The variables and scalars seen in `fit`.

    Examples
    --------
    >>> import fdaselect as fs
    >>> data = fs.simulate.planted_interval("level", n_samples=200, n_noise=1, noise=0.2)
    >>> model = FunctionalClassifier().fit(data.curves[:150], data.y[:150] > 0)
    >>> model.score(data.curves[150:], data.y[150:] > 0) > 0.8
    True
    """

    _task = "classification"

    def __init__(
        self,
        features: CurveFeatures | None = None,
        *,
        balanced: bool = False,
        n_jobs: int | None = -1,
        random_state: Seed = 0,
    ) -> None:
        super().__init__(features, n_jobs=n_jobs, random_state=random_state)
        self.balanced = balanced

    def _checked(self, y: NDArray[np.generic]) -> NDArray[np.generic]:
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        return y

    def _keep(self, model: Predictor) -> None:
        even = ClassLink(tuple(self.classes_.tolist()), np.zeros(len(self.classes_)))
        self.model_ = replace(model, link=even) if self.balanced else model

    def predict_proba(self, X: CurvesLike) -> Doubles:
        """Predict the probability of each class.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            Matched to those of `fit` by name and by position on the axis.

        Returns
        -------
        ndarray of shape (samples, classes)
            In the order of `classes_`.
        """
        curves = self._new(X)
        return self.model_.predict_proba(curves, self.n_jobs).to_numpy(float, copy=True)

    def predict(self, X: CurvesLike) -> NDArray[np.generic]:
        """Predict the likeliest class of each sample.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            Matched to those of `fit` by name and by position on the axis.

        Returns
        -------
        ndarray of shape (samples,)
            Labels from `classes_`.
        """
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def explain(
        self, X: CurvesLike, outcome_class: Hashable | None = None, *, by: By = "variable"
    ) -> pd.DataFrame:
        """Split a class's probability among the variables.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            Matched to those of `fit` by name and by position on the axis.
        outcome_class : label, optional
            As in `Result.explain`.
        by : {"variable", "time"}, default="variable"
            As in `Result.explain`.

        Returns
        -------
        DataFrame
            A row for each sample, which adds up to that probability.
        """
        return self._explain(X, outcome_class, by)
