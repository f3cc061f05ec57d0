"""Users' arrays as plain numbers, with their axes in the order (samples, times, variables)."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.aliases import Floats
from ..core.errors import InputError, listed

Axes: TypeAlias = Sequence[Literal["samples", "times", "variables"]]
Given = TypeVar("Given")

USUAL_AXES: Axes = ("samples", "times", "variables")

# Studies with this many more variables than times are far rarer than transposed arrays.
_LOPSIDED = 4
_MIN_TIMES_TO_JUDGE = 8  # a few channels can be as alike as neighbouring times are
_CLEARLY_MORE_ALIKE = 0.2  # a difference of correlations well beyond chance in a small array
_SAMPLES_TO_JUDGE = 100  # enough to know a mean correlation, at no noticeable cost


def unmasked(values: Given) -> Given | NDArray[Any]:
    """Replace the masked entries of an array, or of a list of arrays, by missing values."""
    masked = np.ma.isMaskedArray
    if not (masked(values) or (isinstance(values, list | tuple) and any(map(masked, values)))):
        return values
    array = np.ma.array(values)
    if not np.ma.is_masked(array):
        return np.asarray(array)
    kind = array.dtype.kind
    if kind in "mM":
        return np.where(array.mask, np.array("NaT", array.dtype), array.data)
    return np.where(array.mask, np.nan, array.data if kind in "biufc" else array.data.astype("O"))


def checked_array(values: Given, what: str) -> Given | NDArray[Any]:
    """Unmask values, and refuse ragged rows and complex numbers. `what` names them in errors."""
    holds_objects = isinstance(values, np.ndarray | pd.Series) and values.dtype == object
    if isinstance(values, list | tuple) or (holds_objects and getattr(values, "ndim", 0) == 1):
        rows = list(values)  # type: ignore[call-overload]
        shapes = {_shape(row) for row in rows}
        if len(shapes) > 1:
            raise InputError(
                f"The series of {what} are of unequal length: their shapes run from "
                f"{min(shapes)} to {max(shapes)}. Cut or pad them (with NaN) to one length, or "
                "let `read_curves` align them."
            )
        if shapes - {()}:
            return checked_array(np.asarray(unmasked(rows)), what)
    if getattr(getattr(values, "dtype", None), "kind", "") == "c":
        raise complex_refused(what)
    return unmasked(values)


def _shape(row: ArrayLike) -> tuple[int, ...]:
    if isinstance(row, list | tuple) and len(row) and not pd.api.types.is_scalar(row[0]):
        row = checked_array(row, "a sample")
    return () if pd.api.types.is_scalar(row) else np.shape(row)


def complex_refused(what: str) -> InputError:
    """The error for complex numbers in `what`."""
    # scikit-learn's checks look for the first four words.
    return InputError(
        f"Complex data not supported: {what} holds complex numbers. Give the magnitude, or the "
        "real and imaginary parts as two variables."
    )


def as_floats(values: ArrayLike, what: str) -> Floats:
    """A checked array of floats: in single precision if it came so, and otherwise in double."""
    array = np.asarray(checked_array(values, what))
    try:
        return array if array.dtype in (np.float32, np.float64) else array.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"Expected real numbers in {what}: {error}") from error


def in_usual_order(array: Floats, axes: Axes) -> Floats:
    """Transpose an array with these `axes` to (samples, times, variables)."""
    if sorted(axes) != sorted(USUAL_AXES[: array.ndim]):
        raise InputError(
            f"For an array of shape {array.shape}, axes must hold {USUAL_AXES[: array.ndim]}, in "
            f"the array's order; got {axes!r}."
        )
    return array.transpose([list(axes).index(axis) for axis in USUAL_AXES[: array.ndim]])


def refuse_if_transposed(array: Floats) -> None:
    """Refuse what looks like (samples, channels, times), the order of aeon, sktime and MNE."""
    _, n_times, n_variables = array.shape
    if n_variables <= n_times:
        return
    lead = _neighbour_correlation(array, axis=1) - _neighbour_correlation(array, axis=2)
    if n_variables >= _LOPSIDED * n_times:
        transposed = n_times < _MIN_TIMES_TO_JUDGE or lead < _CLEARLY_MORE_ALIKE
    else:
        transposed = lead < -_CLEARLY_MORE_ALIKE
    if transposed:
        raise InputError(
            f"An array is read in the order (samples, times, variables), so this one, of shape "
            f"{array.shape}, would be {n_variables} variables of {n_times} times. It looks like "
            "(samples, channels, times). Say which it is: "
            f'Curves(X, axes=("samples", "variables", "times")) or Curves(X, axes={USUAL_AXES}).'
        )


def _neighbour_correlation(array: Floats, axis: int) -> float:
    """The mean correlation, over samples, between neighbours along an axis."""
    values = np.moveaxis(array[:: 1 + len(array) // _SAMPLES_TO_JUDGE], axis, 1).astype(float)
    if values.shape[1] < 2 or not len(values):
        return 0.0
    known = np.ma.masked_invalid(values)
    scores = ((known - known.mean(axis=0)) / known.std(axis=0)).filled(0.0)
    return float(np.mean(scores[:, 1:] * scores[:, :-1]))


def comes_from(package: str, data: object) -> bool:
    """Whether an object's class is from `package`, which is not imported to find that out."""
    return any(kind.__module__.startswith(f"{package}.") for kind in type(data).__mro__)


def refuse_repeated(names: Sequence[str]) -> None:
    """Refuse variables that share a name."""
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"Give each variable its own name: {listed(repeated)} is repeated.")
