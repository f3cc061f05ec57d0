"""How estimators check their settings, and that new curves match those seen in `fit`."""

from collections.abc import Iterable, Mapping
from numbers import Integral

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.aliases import Floats, Seed
from ..core.errors import InputError
from .arrays import checked_array
from .coerce import as_curves
from .containers import is_labelled
from .curves import Curves, CurvesLike
from .matching import InputSchema


def check_count(name: str, value: object, *, auto: bool = True, least: int = 1) -> int:
    """Check that a setting is a whole number from `least`. With `auto`, "auto" gives 0."""
    if auto and isinstance(value, str) and value == "auto":
        return 0
    if not isinstance(value, Integral) or int(value) < least:
        choice = ' or "auto"' if auto else ""
        raise InputError(f"{name} must be a whole number from {least}{choice}, not {value!r}.")
    return int(value)


def as_seed(random_state: Seed) -> int:
    """Turn a `random_state` (None, an integer, a Generator or a RandomState) into one integer."""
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

    def _read(self, X: CurvesLike, *outcomes: object) -> Curves:
        """Read the curves of `fit`, and remember their form. See `as_curves` for `outcomes`."""
        for stale in ("feature_names_in_", "n_features_in_"):
            vars(self).pop(stale, None)
        if isinstance(X, pd.DataFrame):
            # Its message says what to do with a long table.
            curves = as_curves(X)
            self._validated(X, reset=True)
        else:
            X = self._validated(X, reset=True) if _is_array(X) else X
            curves = as_curves(X, *outcomes)
        self._is_table = _is_array(X) and np.ndim(X) == 2  # type: ignore[arg-type]
        self._expected = InputSchema.of(curves)
        self.variables_in_: list[str] = curves.names
        self.grids_ = dict(self._expected.grids)
        return curves

    def _read_new(self, X: CurvesLike, names: Iterable[str] | None = None) -> Curves:
        """Read the variables `names` of new samples, or all, onto the grids of `fit`."""
        return self._expected.match(self._checked_new(X), names or self.variables_in_)

    def _checked_new(self, X: CurvesLike) -> CurvesLike:
        """Let scikit-learn check arrays, and tables whose labels are not positions on an axis."""
        layout = self._expected.layout
        has_axis = layout and any(each.source != "none" for _, each in layout.curves)
        if isinstance(X, pd.DataFrame):
            if self._is_table and not has_axis:
                self._validated(X, reset=False)
            return X
        return self._validated(X, reset=False) if _is_array(X) else X

    def _validated(self, X: CurvesLike, *, reset: bool) -> Floats:
        floats = [np.float64, np.float32]
        array: Floats = validate_data(
            self,
            checked_array(X, "X"),
            reset=reset,
            allow_nd=True,
            dtype=floats,
            ensure_all_finite=False,
        )
        return array

    def _check_input_features(self, input_features: ArrayLike | None) -> None:
        check_is_fitted(self)
        if input_features is None:
            return
        if not np.array_equal(input_features, getattr(self, "feature_names_in_", input_features)):
            raise InputError("input_features is not equal to feature_names_in_.")
        if np.size(input_features) != getattr(self, "n_features_in_", np.size(input_features)):
            raise InputError("input_features should have length equal to the number of features.")


def _is_array(X: CurvesLike) -> bool:
    return issparse(X) or not (isinstance(X, Curves | Mapping) or is_labelled(X))


def require_target(estimator: object, y: object) -> None:
    """Refuse a missing `y`, in the words that scikit-learn's checks look for."""
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None.")
