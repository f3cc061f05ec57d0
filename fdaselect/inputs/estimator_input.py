"""How estimators check their settings, and that new curves match those seen in `fit`."""

from collections.abc import Iterable, Mapping
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.aliases import Doubles, Seed
from ..core.errors import InputError
from .arrays import USUAL_AXES, plain
from .coerce import as_curves
from .curves import Curve, Curves, CurvesLike
from .fdata import is_fdata

_GRID_TOLERANCE = 0.25  # of a step: rounded times still name the same samples


def check_count(name: str, value: object, *, auto: bool = True, least: int = 1) -> int:
    """A whole number, or 0 for "auto"."""
    if auto and isinstance(value, str) and value == "auto":
        return 0
    if not isinstance(value, Integral) or int(value) < least:
        choice = ' or "auto"' if auto else ""
        raise InputError(f"{name} must be a whole number from {least}{choice}, not {value!r}.")
    return int(value)


def as_seed(random_state: Seed) -> int:
    """One integer from None, an integer, a Generator or a RandomState."""
    if isinstance(random_state, int | np.integer):
        return check_count("The seed", random_state, auto=False, least=0)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return int(np.random.default_rng(random_state).integers(2**31))


class CurveInputMixin:
    """For estimators that take curves. A 2-D table is one variable, a column per time."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags

    def _read(self, X: CurvesLike, *, reset: bool, names: Iterable[str] | None = None) -> Curves:
        """As Curves; after `fit`, the variables `names`, checked against their grids."""
        is_array = issparse(X) or not (isinstance(X, Curves | Mapping) or is_fdata(X))
        if is_array:
            if isinstance(X, pd.DataFrame) and reset:
                as_curves(X)  # Its message says what to do with a long table.
            floats, X = [np.float64, np.float32], plain(X, "X")
            array = validate_data(
                self, X, reset=reset, allow_nd=True, dtype=floats, ensure_all_finite=False
            )
            X = X if isinstance(X, pd.DataFrame) else array
        if not reset:
            return self._read_new(X, self.variables_in_ if names is None else names)
        curves = as_curves(X)
        self._is_table = is_array and array.ndim == 2
        self._branches = curves.branches
        self.variables_in_: list[str] = curves.names
        self.grids_ = {name: curve.times for name, curve in curves.variables.items()}
        return curves

    def _read_new(self, X: CurvesLike, names: Iterable[str]) -> Curves:
        if isinstance(X, np.ndarray) and X.ndim == 3:
            if X.shape[2] != len(self.variables_in_):
                raise InputError(
                    f"X has {X.shape[2]} variables, but fit saw {len(self.variables_in_)}. "
                    "The axes must be in the order (samples, times, variables)."
                )
            curves = Curves(X, axes=USUAL_AXES)
        elif isinstance(X, Curves):
            curves = X
        else:
            # A basis or irregular points have no grid of their own, and take the one of `fit`.
            grids = {name: grid for name, grid in self.grids_.items() if is_fdata(_source(X, name))}
            curves = Curves(X, grids)
        curves = curves.select(names)
        for name in curves.names:
            seen = self.grids_.get(name, np.empty(0))
            now = curves.variables[name].times if name in curves.variables else np.empty(0)
            # Arrays carry no times, so only their length can be checked.
            source = _source(X, name)
            timed = isinstance(source, Curves | Curve) or is_fdata(source)
            if len(now) != len(seen) or (timed and not _same_grid(now, seen)):
                raise InputError(
                    f"{name!r} has {_span(now)}, but fit saw {_span(seen)}. "
                    "Read the new samples with the same window and alignment."
                )
        return curves.on_branches(self._branches)

    def _check_input_features(self, input_features: ArrayLike | None) -> None:
        check_is_fitted(self)
        if input_features is None:
            return
        if not np.array_equal(input_features, getattr(self, "feature_names_in_", input_features)):
            raise InputError("input_features is not equal to feature_names_in_.")
        if np.size(input_features) != getattr(self, "n_features_in_", np.size(input_features)):
            raise InputError("input_features should have length equal to the number of features.")


def _source(X: CurvesLike, name: str) -> object:
    return X.get(name) if isinstance(X, Mapping) else X


def _same_grid(a: Doubles, b: Doubles) -> bool:
    return len(a) < 2 or bool(np.abs(a - b).max() <= _GRID_TOLERANCE * np.diff(b).min())


def _span(times: Doubles) -> str:
    return f"{len(times)} times from {times[0]:g} to {times[-1]:g}" if len(times) else "one value"


def require_target(estimator: object, y: object) -> None:
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None.")
