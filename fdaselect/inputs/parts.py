"""The variables in whatever a script holds them in, each with the times and ids that it carries."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.aliases import Doubles, Floats
from ..core.errors import InputError, listed
from .arrays import Axes, as_floats, in_usual_order, plain, refuse_if_transposed
from .fdata import is_fdata, on_grid, variable_names
from .ids import IdSource, index_of, rows_by_id, source_of
from .scalars import typed

if TYPE_CHECKING:
    from skfda.representation import FData

Times: TypeAlias = Mapping[str, ArrayLike] | ArrayLike | None


@dataclass(frozen=True, eq=False)
class Part:
    """A curve (samples, times) or a scalar, and what it says of its own axes."""

    values: Floats | pd.Series
    times: Doubles | None = None
    index: pd.Index | None = None
    time_name: str | None = None

    @property
    def is_curve(self) -> bool:
        return self.values.ndim == 2


def split_variables(
    data: ArrayLike | pd.DataFrame | FData,
    times: Times,
    names: Sequence[str] | None,
    axes: Axes | None,
) -> dict[str, Part]:
    """The variables of one array, wide DataFrame or scikit-fda object."""
    if isinstance(data, pd.DataFrame) and axes is None:
        (name,) = _checked_names(names, 1, data.shape)
        return {name: as_part(name, data, times)}
    if is_fdata(data):
        own = variable_names(data)
        names = _checked_names(own if names is None else names, len(own), (len(own),))
        return dict(zip(names, _fdata_parts(data, _grid_of(names[0], times)), strict=True))
    array = as_floats(data, "the curves")
    if array.ndim not in (2, 3):
        raise InputError(f"Expected an array (samples, times, variables), got {array.shape}.")
    array = np.atleast_3d(array if axes is None else in_usual_order(array, axes))
    if axes is None and names is None and times is None:
        refuse_if_transposed(array)
    if not (times is None or isinstance(times, Mapping)) and np.size(times) != array.shape[1]:
        raise _wrong_order(array.shape, f"{np.size(times)} times")
    names = _checked_names(names, array.shape[2], array.shape)
    return {name: as_part(name, array[:, :, k], times) for k, name in enumerate(names)}


def as_part(name: str, given: ArrayLike | pd.DataFrame | FData, times: Times) -> Part:
    """One entry of a mapping from names to curves and scalars."""
    grid = _grid_of(name, times)
    if is_fdata(given):
        part, *others = _fdata_parts(given, grid)
        if others:
            raise InputError(
                f"{name!r} holds {1 + len(others)} variables. Give each under its own name."
            )
        return part
    if isinstance(given, pd.DataFrame):
        return _from_wide_frame(name, given, grid)
    index = index_of(given)
    values: Any = plain(given, repr(name))
    if np.ndim(values) == 1:
        return Part(typed(pd.Series(values, name=name).reset_index(drop=True)), index=index)
    if np.ndim(values) != 2:
        raise InputError(
            f"{name!r} has shape {np.shape(values)}; give (samples, times), or a scalar's "
            "(samples,)."
        )
    return Part(as_floats(values, repr(name)), grid, index)


def in_one_order(
    parts: Mapping[str, Part], ids: Iterable[object] | None
) -> tuple[dict[str, Part], NDArray[np.object_], IdSource]:
    """The parts with their rows matched by id, the ids, and where those came from.

    Unless ids are given, the first curve that has an index sets the order.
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


def _own_ids(parts: Sequence[Part]) -> tuple[Iterable[object], IdSource]:
    leading = [part for part in parts if part.is_curve] or parts
    if indexes := [part.index for part in leading if part.index is not None]:
        index = min(indexes, key=lambda each: source_of(each) == "row numbers")
        return index, source_of(index)
    for part in parts:
        if part.index is not None and source_of(part.index) == "index":
            return part.index, "scalar"
    return range(len(leading[0].values)), "none"


def _grid_of(name: str, times: Times) -> Doubles | None:
    grid = times.get(name) if isinstance(times, Mapping) else times
    return None if grid is None else np.asarray(grid, dtype=float)


def _checked_names(names: Sequence[str] | None, count: int, shape: tuple[int, ...]) -> list[str]:
    names = [f"x{k}" for k in range(count)] if names is None else [str(name) for name in names]
    if len(names) != count:
        raise _wrong_order(shape, f"{len(names)} names")
    if repeated := [name for name, uses in Counter(names).items() if uses > 1]:
        raise InputError(f"Give each variable its own name: {listed(repeated)} is repeated.")
    return names


def _wrong_order(shape: tuple[int, ...], found: str) -> InputError:
    return InputError(
        f"The array has shape {shape}, but there are {found}. Its axes must be in the order "
        "(samples, times, variables), or be named with `axes`."
    )


def _from_wide_frame(name: str, frame: pd.DataFrame, times: Doubles | None) -> Part:
    if not all(pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes):
        raise InputError(
            "A DataFrame given as curves needs one row per sample and one column of numbers per "
            "time. Pass a long table, or one with ids, through `read_curves` first."
        )
    if times is None and source_of(frame.columns) == "index":
        labels = pd.to_numeric(frame.columns.to_series(), errors="coerce").to_numpy(float)
        times = labels if (np.diff(labels) > 0).all() and np.isfinite(labels).all() else None
    is_complex = any(kind.kind == "c" for kind in frame.dtypes)
    values = frame.to_numpy(complex if is_complex else float, na_value=np.nan)
    return Part(as_floats(values, repr(name)), times, frame.index)


def _fdata_parts(data: FData, times: Doubles | None) -> list[Part]:
    values, times = on_grid(data, times)
    values = as_floats(values, f"the {type(data).__name__}")
    index, time_name = index_of(data), data.argument_names[0]
    return [Part(values[:, :, k], times, index, time_name) for k in range(values.shape[2])]
