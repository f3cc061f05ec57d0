"""scikit-learn transformers from curves to columns."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from ..curves import Curve, Curves
from ..errors import InputError, unknown
from ..estimator_input import CurveInputMixin, check_count
from . import grouping
from .bases import Basis, BasisProjection
from .cleaning import drop_unusable, fill_gaps, median_curve, refuse_infinities
from .filterbank import Recipe
from .projection import Projection
from .thresholding import WaveletProjection

_CELL_BUDGET = 30_000_000
_BUDGET_RANGE = (256, 2048)


class CurveFeatures(CurveInputMixin, TransformerMixin, BaseEstimator, ABC):  # type: ignore[misc]
    """What the transformers share. Numeric scalars pass through; text becomes indicators.

    Attributes:
        table_: One row per output column: its variable, group (bundle or variable), name, kind,
            level, band of periods, and the start, end and centre of its support.
        notes_: What was left out.
    """

    @abstractmethod
    def projection(self, curve: Curve, n_curves: int) -> Projection:
        """The candidate columns of one complete variable among `n_curves` in all."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn which columns to keep. The outcome is not used."""
        curves = drop_unusable(self._read(X, reset=True))
        self._fitted: dict[str, tuple[Projection, NDArray[np.bool_]]] = {}
        self._fillers: dict[str, Any] = {}
        self._categories: dict[str, list[str]] = {}
        tables = {}
        for name, curve in curves.variables.items():
            self._fillers[name] = median_curve(curve.values)
            curve = replace(curve, values=fill_gaps(curve.values, self._fillers[name]))
            projection = self.projection(curve, len(curves) * len(curves.variables))
            kept = projection.learn(curve.values, np.ones((1, len(curves)), bool))[1][0]
            self._fitted[name], tables[name] = (projection, kept), projection.table[kept]
        for name in curves.scalars.columns:
            scalar, labels = curves.scalars[name], [""]
            if pd.api.types.is_numeric_dtype(scalar):
                self._fillers[name] = scalar.astype(float).median()
            else:
                labels = self._categories[name] = sorted(scalar.dropna().astype(str).unique())
            tables[name] = pd.DataFrame({"name": labels, "kind": "scalar", "level": ""})
        self.table_ = grouping.label_columns(tables, curves.bundles)
        self.notes_ = curves.notes
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        """The kept columns. Missing values are filled from the median curve seen in `fit`."""
        check_is_fitted(self)
        curves = self._complete(X)
        blocks: list[NDArray[Any]] = [
            projection.project(curves.variables[name].values)[:, kept]
            for name, (projection, kept) in self._fitted.items()
        ]
        for name in curves.scalars.columns:
            scalar = curves.scalars[name]
            if name in self._categories:
                blocks.append(scalar.astype(str).to_numpy()[:, None] == self._categories[name])
            else:
                blocks.append(scalar.astype(float).fillna(self._fillers[name]).to_numpy()[:, None])
        return np.hstack(blocks, dtype=np.float64)

    def _complete(self, X: Any) -> Curves:
        curves = self._read(X, reset=False, names=self.table_["variable"].unique())
        refuse_infinities(curves)
        filled = {
            name: replace(curve, values=fill_gaps(curve.values, self._fillers[name]))
            for name, curve in curves.variables.items()
        }
        return curves.with_data(
            {name: filled.get(name, curves.part(name)) for name in curves.names}
        )

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Such as `airspeed__d3_5`: the variable, then the kind, level and position."""
        self._check_input_features(input_features)
        pairs = zip(self.table_["variable"], self.table_["name"], strict=True)
        return np.array(
            [f"{variable}__{name}" if name else variable for variable, name in pairs], object
        )

    def feature_groups(
        self,
        by: str = "variable",
        *,
        variable: str | None = None,
        times: Sequence[float | tuple[float, float]] | None = None,
    ) -> dict[Any, list[int]]:
        """Groups of output columns, for `group_importance`, `GroupRFE` and `ShadowVIMP`.

        Args:
            by: "variable": a group per variable, scalar or bundle. "level": a group per level,
                "d1" (finest) to "smooth"; approximations finer than "smooth" are in no group.
                "time": the columns whose support meets a time; these groups overlap.
            variable: For "level" and "time", the one variable to group. By default levels run
                across variables, and time groups are named `(variable, time)`.
            times: For "time", the times or `(start, end)` stretches. By default fifty times.
        """
        check_is_fitted(self)
        groups: dict[Any, Any]
        known = [*self._fitted, *self.table_["group"].unique()] if by == "level" else self._fitted
        if variable is not None and variable not in known:
            raise unknown("curve", variable, known)
        if by == "variable":
            groups = grouping.by_variable(self.table_)
        elif by == "level":
            groups = grouping.by_level(self.table_, None if variable is None else [variable])
        elif by == "time":
            groups = {}
            for name in self._fitted if variable is None else [variable]:
                at = grouping.support_times(self.grids_[name]).tolist() if times is None else times
                stretches = [each if isinstance(each, tuple) else (each, each) for each in at]
                keys = at if variable else [(name, each) for each in at]
                groups |= zip(keys, grouping.by_time(self.table_, name, stretches), strict=True)
        else:
            raise unknown("grouping", by, ["variable", "level", "time"])
        if not (groups := {key: found.tolist() for key, found in groups.items() if len(found)}):
            raise InputError(f"These features have no column to group by {by}.")
        return groups


class WaveletFeatures(CurveFeatures):
    """Wavelet coefficients of each variable, at its own rate, with joint hard thresholding.

    Args:
        wavelet: An orthogonal wavelet of PyWavelets.
        recipe: "default" mirrors the ends of a curve, and adds the approximations of every level
            and the local energy of the details. "paper" is the periodic transform to full depth.
        max_coefficients: The default recipe's budget of columns per variable; the finest bands
            are the first to go. "auto" gives from 2,048 on small data to 256 on the largest.

    Examples:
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
        max_coefficients: int | str = "auto",
    ) -> None:
        self.wavelet = wavelet
        self.recipe = recipe
        self.max_coefficients = max_coefficients

    def projection(self, curve: Curve, n_curves: int) -> WaveletProjection:
        budget = check_count("max_coefficients", self.max_coefficients)
        budget = budget or int(np.clip(_CELL_BUDGET // n_curves, *_BUDGET_RANGE))
        return WaveletProjection(curve, self.wavelet, self.recipe, budget)

    def denoise(self, X: Any) -> Curves:
        """The curves rebuilt from the coefficients that passed the threshold in `fit`."""
        check_is_fitted(self)
        curves = self._complete(X)
        data = {name: curves.part(name) for name in curves.names}
        for name, (projection, _) in self._fitted.items():
            assert isinstance(projection, WaveletProjection)
            data[name] = replace(data[name], values=projection.denoise(data[name].values))
        return curves.with_data(data)


class BasisFeatures(CurveFeatures):
    """Functional principal components or B-spline coefficients, in place of wavelets.

    They serve to select and test variables; they have no levels.

    Args:
        basis: "fpca" or "bspline".
        n_components: Columns per variable. A curve with no more samples is used as it is.
    """

    def __init__(self, basis: Basis = "fpca", *, n_components: int = 12) -> None:
        self.basis = basis
        self.n_components = n_components

    def projection(self, curve: Curve, n_curves: int) -> BasisProjection:
        size = check_count("n_components", self.n_components, auto=False)
        return BasisProjection(curve, self.basis, size)
