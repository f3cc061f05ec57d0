"""scikit-learn transformers from curves to columns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..core.aliases import Columns, Doubles
from ..core.errors import InputError, unknown
from ..inputs.curves import Curve, Curves, CurvesLike
from ..inputs.estimator_input import CurveInputMixin, check_count
from ..inputs.scalars import ScalarEncoding
from ..inputs.weights import refuses_sample_weight
from . import grouping
from .bases import Basis, BasisProjection
from .cleaning import drop_unusable, fill_gaps, median_curve, refuse_infinities
from .columns import describe_columns, learn_columns, make_projections
from .filterbank import Recipe
from .projection import Projection
from .wavelets import WaveletProjection

_CELL_BUDGET = 30_000_000  # columns times curves: 30 MB of codes, which a forest reads quickly
_BUDGET_RANGE = (256, 2048)  # columns per variable: the coarse bands at least, and seldom more
_EXTRA_CELLS = 2_000_000  # the same for the model's extra summaries: 8 MB of single floats
_EXTRA_RANGE = (150, 2000)  # the extremes of eighths at least, and at most every summary


class CurveFeatures(CurveInputMixin, TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """What the transformers share.

    A scalar that is a number passes through, a date becomes seconds, an ordered categorical its
    position, and text an indicator of each category.

    Attributes
    ----------
    table_ : DataFrame
        One row per output column: its variable, group (bundle or variable), name, kind, level,
        band of periods, and the start, end and centre of its support.
    notes_ : tuple of Note
        What was left out or changed.
    variables_in_ : list of str
        The variables and scalars seen in `fit`.
    grids_ : dict of ndarray
        The times of each curve, on which new curves are put.
    """

    @abstractmethod
    def projection(self, curve: Curve, n_curves: int) -> Projection:
        """The candidate columns of one complete variable among `n_curves` in all."""

    def max_extra_columns(self, n_curves: int) -> int:
        """How many columns of each variable the model may use beyond those of `projection`."""
        return 0

    @refuses_sample_weight
    def fit(self, X: CurvesLike, y: ArrayLike | None = None) -> Self:
        """Learn which columns to keep.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            A 2-D table is one variable, with a column per time.
        y : array, optional
            Not used.

        Returns
        -------
        self
        """
        curves = drop_unusable(self._read(X))
        self._medians = {name: median_curve(c.values) for name, c in curves.variables.items()}
        filled = self._filled(curves)
        self._fitted = learn_columns(filled, make_projections(filled, self.projection))
        self._encodings = {
            name: ScalarEncoding.learn(curves.scalars[name]) for name in curves.scalars.columns
        }
        labels = {name: encoding.names for name, encoding in self._encodings.items()}
        self.table_ = describe_columns(curves, self._fitted, labels)
        self.notes_ = curves.notes
        return self

    def transform(self, X: CurvesLike) -> Doubles:
        """Compute the kept columns.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            Matched to those of `fit` by name and by position on the axis. Missing values are
            filled from the medians seen there.

        Returns
        -------
        ndarray of shape (samples, columns)
            The columns that `table_` describes.
        """
        check_is_fitted(self)
        curves = self._read_and_fill(X)
        blocks = [
            learned.projection.project(curves.variables[name].values)[:, learned.used]
            for name, learned in self._fitted.items()
        ]
        blocks += [each.encode(curves.scalars[name]) for name, each in self._encodings.items()]
        return np.hstack(blocks)

    def _read_and_fill(self, X: CurvesLike) -> Curves:
        """Match new curves to those of `fit`, and fill their gaps."""
        curves = self._read_new(X, list(self.table_["variable"].unique()))
        refuse_infinities(curves)
        return self._filled(curves)

    def _filled(self, curves: Curves) -> Curves:
        """The curves with their gaps filled from the median curves of `fit`."""
        data = {name: curves.part(name) for name in curves.names}
        for name, curve in curves.variables.items():
            data[name] = replace(curve, values=fill_gaps(curve.values, self._medians[name]))
        return curves.with_data(data)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> NDArray[np.object_]:
        """Name the columns of `transform`.

        Parameters
        ----------
        input_features : array of str, optional
            The names seen in `fit`, which are checked.

        Returns
        -------
        ndarray of shape (columns,)
            Such as `airspeed__d3_5`: the variable, then the kind, level and position.
        """
        self._check_input_features(input_features)
        pairs = zip(self.table_["variable"], self.table_["name"], strict=True)
        return np.array(
            [f"{variable}__{name}" if name else variable for variable, name in pairs], object
        )

    def feature_groups(
        self,
        by: Literal["variable", "level", "time"] = "variable",
        *,
        variable: str | None = None,
        times: Sequence[float | tuple[float, float]] | None = None,
    ) -> dict[Hashable, list[int]]:
        """Groups of output columns, for `group_importance`, `GroupRFE` and `ShadowVIMP`.

        Parameters
        ----------
        by : {"variable", "level", "time"}, default="variable"
            "variable": a group per variable, scalar or bundle. "level": a group per level, "d1"
            (finest) to "smooth"; summaries, and approximations finer than "smooth", are in no
            group. "time": the columns whose support meets a time; these groups overlap.
        variable : str, optional
            For "level" and "time", the one variable to group. By default levels run across
            variables, and time groups are named `(variable, time)`.
        times : sequence of float or of (start, end), optional
            For "time", the times or stretches. By default fifty times.

        Returns
        -------
        dict of lists of int
            The positions of each group's columns in the output of `transform`.
        """
        check_is_fitted(self)
        groups: dict[Hashable, Columns] = {}
        known = [*self._fitted, *self.table_["group"].unique()] if by == "level" else self._fitted
        if variable is not None and variable not in known:
            raise unknown("curve", variable, known)
        if by == "variable":
            groups.update(grouping.by_variable(self.table_).items())
        elif by == "level":
            names = None if variable is None else [variable]
            groups.update(grouping.by_level(self.table_, names).items())
        elif by == "time":
            for name in self._fitted if variable is None else [variable]:
                at = grouping.support_times(self.grids_[name]).tolist() if times is None else times
                stretches = [each if isinstance(each, tuple) else (each, each) for each in at]
                keys = at if variable else [(name, each) for each in at]
                groups |= zip(keys, grouping.by_time(self.table_, name, stretches), strict=True)
        else:
            raise unknown("grouping", by, ["variable", "level", "time"])
        if not (filled := {key: found.tolist() for key, found in groups.items() if len(found)}):
            raise InputError(f"These features have no column to group by {by}.")
        return filled


class WaveletFeatures(CurveFeatures):
    """Wavelet coefficients of each variable, at its own rate, with joint hard thresholding.

    A curve on an uneven grid is first interpolated to an even one, so that periods are right.

    Parameters
    ----------
    wavelet : str, default="db4"
        An orthogonal wavelet of PyWavelets.
    recipe : {"default", "paper"}, default="default"
        "default" mirrors the ends of a curve, and adds the approximations of every level, the
        energy of the details by stretch and by narrow band, and summaries of stretches: peaks,
        troughs, ranges, time above limits, and shapes wherever they occur.
        "paper" is the periodic transform to full depth.
    max_coefficients : int or "auto", default="auto"
        The default recipe's budget of columns per variable; the finest bands are the first to
        go. "auto" gives from 2,048 on small data to 256 on the largest.

    Attributes
    ----------
    table_ : DataFrame
        One row per output column: its variable, group (bundle or variable), name, kind, level,
        band of periods, and the start, end and centre of its support.
    notes_ : tuple of Note
        What was left out or changed.
    variables_in_ : list of str
        The variables and scalars seen in `fit`.
    grids_ : dict of ndarray
        The times of each curve, on which new curves are put.

    References
    ----------
    Gregorutti, Michel and Saint-Pierre (2015). Grouped variable importance with random forests
    and application to multiple functional data analysis.

    Examples
    --------
    >>> import fdaselect as fs
    >>> data = fs.simulate.approaches(60)
    >>> features = fs.WaveletFeatures().fit(data.curves)
    >>> list(features.feature_groups(by="level", variable="airspeed"))
    ['d1', 'd2', 'd3', 'd4', 'd5', 'smooth']
    """

    def __init__(
        self,
        wavelet: str = "db4",
        *,
        recipe: Recipe = "default",
        max_coefficients: int | Literal["auto"] = "auto",
    ) -> None:
        self.wavelet = wavelet
        self.recipe = recipe
        self.max_coefficients = max_coefficients

    def projection(self, curve: Curve, n_curves: int) -> WaveletProjection:
        budget = check_count("max_coefficients", self.max_coefficients)
        budget = budget or int(np.clip(_CELL_BUDGET // n_curves, *_BUDGET_RANGE))
        return WaveletProjection(curve, self.wavelet, self.recipe, budget)

    def max_extra_columns(self, n_curves: int) -> int:
        n_extra = int(np.clip(_EXTRA_CELLS // n_curves, *_EXTRA_RANGE))
        return n_extra if self.max_coefficients == "auto" else 0

    def denoise(self, X: CurvesLike) -> Curves:
        """The curves rebuilt from the coefficients that passed the threshold in `fit`.

        Parameters
        ----------
        X : Curves, or anything that `Curves` takes
            Matched to those of `fit` by name and by position on the axis.

        Returns
        -------
        Curves
            On the same grids, with gaps filled.
        """
        check_is_fitted(self)
        curves = self._read_and_fill(X)
        data = {name: curves.part(name) for name in curves.names}
        for name, learned in self._fitted.items():
            projection = learned.projection
            assert isinstance(projection, WaveletProjection)
            data[name] = replace(data[name], values=projection.denoise(data[name].values))
        return curves.with_data(data)


class BasisFeatures(CurveFeatures):
    """Functional principal components or B-spline coefficients, in place of wavelets.

    They serve to select and test variables; they have no levels.

    Parameters
    ----------
    basis : {"fpca", "bspline"}, default="fpca"
        Principal components, weighted by the trapezoidal rule, or cubic B-splines on evenly
        spaced knots.
    n_components : int, default=12
        Columns per variable. A curve with no more samples is used as it is.

    Attributes
    ----------
    table_ : DataFrame
        One row per output column: its variable, group (bundle or variable), name, kind, level,
        band of periods, and the start, end and centre of its support.
    notes_ : tuple of Note
        What was left out or changed.
    variables_in_ : list of str
        The variables and scalars seen in `fit`.
    grids_ : dict of ndarray
        The times of each curve, on which new curves are put.

    Examples
    --------
    >>> import fdaselect as fs
    >>> data = fs.simulate.planted_interval(n_samples=50, n_noise=1)
    >>> fs.BasisFeatures(n_components=3).fit_transform(data.curves).shape
    (50, 6)
    """

    def __init__(self, basis: Basis = "fpca", *, n_components: int = 12) -> None:
        self.basis = basis
        self.n_components = n_components

    def projection(self, curve: Curve, n_curves: int) -> BasisProjection:
        size = check_count("n_components", self.n_components, auto=False)
        return BasisProjection(curve, self.basis, size)
