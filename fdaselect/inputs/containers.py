"""Splitting arrays, DataFrames and labelled objects into variables, with their times and ids."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.aliases import Doubles
from ..core.errors import InputError
from .arrays import (
    Axes,
    as_floats,
    checked_array,
    in_usual_order,
    refuse_if_transposed,
    refuse_repeated,
)
from .axis_labels import AxisLabels, as_text, name_and_unit, read_axis
from .curve import Curve
from .epochs import epochs_subset, is_mne, read_epochs
from .fdata import has_names, is_fdata, on_grid, variable_names
from .ids import IdSource, id_source_of, index_of, rows_by_id
from .raw_variable import ParsedInput, RawVariable
from .scalars import with_inferred_dtype
from .xarrays import is_dataset, is_xarray, read_scalar, read_xarray, xarray_subset

if TYPE_CHECKING:
    from skfda.representation import FData

TimesLike: TypeAlias = Mapping[str, ArrayLike] | ArrayLike | None

_KEY_COLUMNS = ("id", "t", "time", "timestamp")  # label a long table's rows, and never a time


def is_labelled(data: object) -> bool:
    """Whether it is an object of xarray, MNE or scikit-fda, which name their own axes."""
    return is_xarray(data) or is_mne(data) or is_fdata(data)


def select_variables_of(data: Any, names: Collection[str]) -> Any:
    """A copy of an object of xarray or MNE, with only these variables."""
    return xarray_subset(data, names) if is_xarray(data) else epochs_subset(data, names)


def split_variables(
    data: ArrayLike | pd.DataFrame | FData,
    times: TimesLike,
    names: Sequence[str] | None,
    axes: Axes | None,
) -> ParsedInput:
    """Split one array, wide DataFrame or labelled object into its variables."""
    if isinstance(data, pd.DataFrame):
        (name,) = _checked_names(names, 1, data.shape)
        in_usual_order(np.empty((0, 0)), axes or ("samples", "times"))
        frame = data.T if axes and axes[0] == "times" else data
        return ParsedInput({name: parse_variable(name, frame, times)}, names is not None, axes)
    if is_fdata(data):
        own = variable_names(data)
        is_named = names is not None or has_names(data)
        names = _checked_names(own if names is None else names, len(own), (len(own),))
        parts = _parse_fdata(data, _grid_of(names[0], times))
        return ParsedInput(dict(zip(names, parts, strict=True)), is_named)
    if is_labelled(data):
        found = read_xarray(data, axes) if is_xarray(data) else read_epochs(data)
        is_named, count = found.is_named or names is not None, len(found.parts)
        names = _checked_names(list(found.parts) if names is None else names, count, (count,))
        pairs = zip(names, found.parts.values(), strict=True)
        renamed = {name: _with_times(part, _grid_of(name, times)) for name, part in pairs}
        return replace(found, parts=renamed, is_named=is_named)
    array = as_floats(data, "the curves")
    if array.ndim not in (2, 3):
        raise InputError(f"Expected an array (samples, times, variables), got {array.shape}.")
    array = np.atleast_3d(array if axes is None else in_usual_order(array, axes))
    if axes is None and names is None and times is None:
        refuse_if_transposed(array)
    if not (times is None or isinstance(times, Mapping)) and np.size(times) != array.shape[1]:
        raise _wrong_order(array.shape, f"{np.size(times)} times")
    own = _checked_names(names, array.shape[2], array.shape)
    columns = {name: parse_variable(name, array[:, :, k], times) for k, name in enumerate(own)}
    return ParsedInput(columns, names is not None, None if axes is None else tuple(axes))


def parse_variable(
    name: str, given: Curve | ArrayLike | pd.DataFrame | FData, times: TimesLike
) -> RawVariable:
    """Read one entry of a mapping from names to curves and scalars."""
    if isinstance(given, Curve):
        if np.ndim(given.values) != 2:
            raise InputError(f"The values of the Curve {name!r} need the shape (samples, times).")
        axis = AxisLabels(np.asarray(given.times, float), "given")
        return RawVariable(as_floats(given.values, repr(name)), axis)
    grid = _grid_of(name, times)
    if is_xarray(given) and not is_dataset(given) and np.ndim(given) == 1:
        return read_scalar(given)
    if is_labelled(given):
        part, *others = split_variables(given, grid, None, None).parts.values()
        if others:
            raise InputError(
                f"{name!r} holds {1 + len(others)} variables. Give each under its own name."
            )
        return part
    if isinstance(given, pd.DataFrame):
        return _from_wide_frame(name, given, grid)
    index = index_of(given)
    values: Any = checked_array(given, repr(name))
    if np.ndim(values) == 1:
        return RawVariable(
            with_inferred_dtype(pd.Series(values, name=name).reset_index(drop=True)), index=index
        )
    if np.ndim(values) != 2:
        raise InputError(
            f"{name!r} has shape {np.shape(values)}; give (samples, times), or a scalar's "
            "(samples,)."
        )
    return _with_times(RawVariable(as_floats(values, repr(name)), index=index), grid)


def align_by_id(
    parts: Mapping[str, RawVariable], ids: Iterable[object] | None
) -> tuple[dict[str, RawVariable], NDArray[np.object_], IdSource]:
    """Put all variables' rows in one order, by their ids.

    Unless `ids` are given, the first curve that has an index sets the order. Returns the variables,
    the ids, and where those came from.
    """
    if not parts:
        raise InputError("There is no variable to work on.")
    source: IdSource = "given"
    if ids is None:
        ids, source = _own_ids(list(parts.values()))
    labels = [str(each) for each in ids]
    ordered = dict(parts)
    for name, part in parts.items():
        rows = None if part.index is None else rows_by_id(part.index, labels, source, repr(name))
        if rows is not None:
            values = part.values.take(rows, axis=0)
            values = values.reset_index(drop=True) if isinstance(values, pd.Series) else values
            ordered[name] = replace(part, values=values)
    lengths = {len(part.values): name for name, part in ordered.items()}
    if len(lengths) > 1:
        found = ", ".join(f"{name!r} has {length}" for length, name in lengths.items())
        raise InputError(f"Every variable needs one row per sample, but {found}.")
    if len(labels) not in lengths:
        raise InputError(f"There are {len(labels)} ids for {next(iter(lengths))} samples.")
    return ordered, np.array(labels, object), source


def _own_ids(parts: Sequence[RawVariable]) -> tuple[Iterable[object], IdSource]:
    """The ids that the variables bring, a curve's before a scalar's, and where they came from."""
    leading = [part for part in parts if part.is_curve] or parts
    if indexes := [part.index for part in leading if part.index is not None]:
        index = min(indexes, key=lambda each: id_source_of(each) == "row numbers")
        return index, id_source_of(index)
    for part in parts:
        if part.index is not None and id_source_of(part.index) == "index":
            return part.index, "scalar"
    return range(len(leading[0].values)), "none"


def _with_times(part: RawVariable, times: Doubles | None) -> RawVariable:
    """Replace a curve's own times, column for column, by those that the user gives."""
    if times is None or not part.is_curve:
        return part
    own = part.axis if np.array_equal(times, part.axis.times) else AxisLabels()  # type: ignore[arg-type]
    return replace(part, axis=replace(own, times=times, source="given", labels=part.axis.labels))


def _grid_of(name: str, times: TimesLike) -> Doubles | None:
    """The times that the user gave for this variable, if any."""
    grid = times.get(name) if isinstance(times, Mapping) else times
    return None if grid is None else np.asarray(grid, dtype=float)


def _checked_names(names: Sequence[str] | None, count: int, shape: tuple[int, ...]) -> list[str]:
    """Check that there are `count` different names; by default x0, x1, ..."""
    names = [f"x{k}" for k in range(count)] if names is None else [str(name) for name in names]
    if len(names) != count:
        raise _wrong_order(shape, f"{len(names)} names")
    refuse_repeated(names)
    return names


def _wrong_order(shape: tuple[int, ...], found: str) -> InputError:
    return InputError(
        f"The array has shape {shape}, but there are {found}. Its axes must be in the order "
        "(samples, times, variables), or be named with `axes`."
    )


def _from_wide_frame(name: str, frame: pd.DataFrame, times: Doubles | None) -> RawVariable:
    """Read a DataFrame (samples, times) as one curve. Its column labels give the times."""
    has_keys = any(str(label).casefold() in _KEY_COLUMNS for label in frame.columns)
    if has_keys or not all(pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes):
        raise InputError(
            "A DataFrame given as curves needs one row per sample and one column of numbers per "
            "time. Pass a long table, or one with ids, through `read_curves` first."
        )
    if id_source_of(frame.columns) == "row numbers":
        axis = AxisLabels(source="column numbers")
    elif times is None:
        axis = read_axis(frame.columns, repr(name))
    else:
        axis = AxisLabels(labels=as_text(frame.columns))
    is_complex = any(kind.kind == "c" for kind in frame.dtypes)
    values = frame.to_numpy(complex if is_complex else float, na_value=np.nan)
    return _with_times(RawVariable(as_floats(values, repr(name)), axis, frame.index), times)


def _parse_fdata(data: FData, times: Doubles | None) -> list[RawVariable]:
    """Evaluate an object of scikit-fda on a grid, as one curve for each coordinate."""
    values, times = on_grid(data, times)
    values = as_floats(values, f"the {type(data).__name__}")
    name, unit = name_and_unit(data.argument_names[0] or "")
    axis, index = AxisLabels(times, "given", name, unit), index_of(data)
    return [RawVariable(values[:, :, k], axis, index) for k in range(values.shape[2])]
