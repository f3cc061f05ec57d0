"""How estimators check their settings, and that new curves match those seen in `fit`."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.utils.validation import check_is_fitted, validate_data

from .coerce import as_curves, is_fdata
from .curves import Curves
from .errors import InputError


def check_count(name: str, value: Any, *, auto: bool = True, least: int = 1) -> int:
    """A whole number, or 0 for "auto"."""
    if auto and isinstance(value, str) and value == "auto":
        return 0
    if not isinstance(value, Integral) or int(value) < least:
        choice = ' or "auto"' if auto else ""
        raise InputError(f"{name} must be a whole number from {least}{choice}, not {value!r}.")
    return int(value)


def as_seed(random_state: Any) -> int:
    """One integer from None, an integer, a Generator or a RandomState."""
    if isinstance(random_state, Integral):
        return check_count("The seed", random_state, auto=False, least=0)
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31))
    return int(np.random.default_rng(random_state).integers(2**31))


class CurveInputMixin:
    """For estimators that take curves. A 2-D table is one variable, a column per time."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags

    def _read(self, X: Any, *, reset: bool, names: Iterable[str] | None = None) -> Curves:
        """As Curves; after `fit`, the variables `names`, checked against their grids."""
        is_array = issparse(X) or not (isinstance(X, Curves | Mapping) or is_fdata(X))
        if is_array:
            floats = [np.float64, np.float32]
            if isinstance(X, pd.DataFrame) and reset:
                as_curves(X)  # Its message says what to do with a long table.
            array = validate_data(
                self, X, reset=reset, allow_nd=True, dtype=floats, ensure_all_finite=False
            )
            X = X if isinstance(X, pd.DataFrame) else array
            if not reset and array.ndim == 3 and array.shape[2] != len(self.variables_in_):
                raise InputError(
                    f"X has {array.shape[2]} variables, but fit saw {len(self.variables_in_)}. "
                    "The axes must be in the order (samples, times, variables)."
                )
        curves = as_curves(X)
        if reset:
            self._is_table = is_array and np.ndim(X) == 2
            self.variables_in_: list[str] = curves.names
            self.grids_ = {name: curve.times for name, curve in curves.variables.items()}
            return curves
        curves = curves.select(self.variables_in_ if names is None else names)
        for name in curves.names:
            seen = self.grids_.get(name, np.empty(0))
            now = curves.variables[name].times if name in curves.variables else np.empty(0)
            # Arrays carry no times, so only their length can be checked.
            timed = isinstance(X, Curves) or is_fdata(X)
            if len(now) != len(seen) or (timed and not _same_grid(now, seen)):
                raise InputError(
                    f"{name!r} has {_span(now)}, but fit saw {_span(seen)}. "
                    "Read the new samples with the same window and alignment."
                )
        return curves

    def _check_input_features(self, input_features: Any) -> None:
        check_is_fitted(self)
        if input_features is None:
            return
        if not np.array_equal(input_features, getattr(self, "feature_names_in_", input_features)):
            raise InputError("input_features is not equal to feature_names_in_.")
        if len(input_features) != getattr(self, "n_features_in_", len(input_features)):
            raise InputError("input_features should have length equal to the number of features.")


def _same_grid(a: Any, b: Any) -> bool:
    return len(a) < 2 or bool(np.abs(a - b).max() <= 0.25 * np.diff(b).min())


def _span(times: Any) -> str:
    return f"{len(times)} times from {times[0]:g} to {times[-1]:g}" if len(times) else "one value"


def require_target(estimator: Any, y: Any) -> None:
    if y is None:
        name = type(estimator).__name__
        raise InputError(f"{name} requires y to be passed, but the target y is None.")
