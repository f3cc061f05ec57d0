"""xarray's `DataArray` and `Dataset`, read through their attributes and never imported."""

from __future__ import annotations

import re
from collections.abc import Collection, Hashable, Sequence
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from ..core.aliases import Rows
from ..core.errors import InputError, listed
from ..core.spelling import bare
from .arrays import USUAL_AXES, Axes, as_floats, comes_from, refuse_if_transposed, refuse_repeated
from .axis_labels import AxisLabels, read_axis
from .raw_variable import ParsedInput, RawVariable
from .scalars import with_inferred_dtype

_WORDS = {
    "samples": "trial|epoch|subject|participant|patient|id|flight|obs|observation|case|instance"
    "|record|recording|run|stride|spectrum|spectra|specimen|row",
    "times": "t|time|timepoint|timestep|latency|lag|wavelength|wavenumber|freq|frequency"
    "|frequencies|frame|percent|phase|depth|height|distance|age",
    "variables": "channel|chan|ch|variable|var|sensor|electrode|parameter|param|feature|signal"
    "|component|muscle|joint|axis|axes",
}


def is_xarray(data: object) -> bool:
    return comes_from("xarray", data)


def is_dataset(data: object) -> bool:
    return is_xarray(data) and hasattr(data, "data_vars")


def as_series(data: Any) -> pd.Series:
    """Convert a `DataArray` of one dimension to a Series, with its ids, name and unit."""
    series = pd.Series(data.to_numpy(), data.indexes.get(data.dims[0]), name=data.name)
    series.attrs["unit"] = _unit_of(data)
    return series


def sample_index(array: Any) -> pd.Index | None:
    """The ids of a `DataArray`, if it has any."""
    index: pd.Index | None = array.indexes.get(_sample_dim(array))
    return index


def take_samples(array: Any, rows: Rows) -> Any:
    """The samples of a `DataArray` at these positions."""
    return array.isel({_sample_dim(array): rows})


def _sample_dim(array: Any) -> Hashable:
    return (
        dimension_roles(array, None).get("samples")
        if array.ndim > 1
        else next(iter(array.dims), None)
    )


def read_xarray(data: Any, axes: Axes | None) -> ParsedInput:
    """Split a `DataArray` or a `Dataset` into its variables."""
    if is_dataset(data):
        return _read_dataset(data, axes)
    roles = dimension_roles(data, axes)
    if axes is None and data.ndim == 3 and _role_support(data, roles) == (0, 0, 0):
        refuse_if_transposed(as_floats(data.transpose(*roles.values()), "the DataArray"))
    is_named = roles["variables"] in data.indexes if "variables" in roles else data.name is not None
    return ParsedInput(_curves_of(data, roles), is_named, _axes_of(data, roles))


def without_outcomes(data: Any, outcomes: Sequence[object]) -> Any:
    """Drop those variables of a `Dataset` that are also given as the outcome or the design."""
    names = [getattr(each, "name", None) for each in outcomes]
    arrays = [each for each in outcomes if isinstance(each, np.ndarray | list)]
    return data.drop_vars(
        [
            key
            for key, held in data.data_vars.items()
            if key in names or any(np.array_equal(held, each) for each in arrays)
        ]
    )


def xarray_subset(data: Any, names: Collection[str]) -> Any:
    """The same kind of object, with only these variables."""
    if not is_dataset(data):
        return _select_channels(data, dimension_roles(data, None), names, "")
    kept = {}
    for key, (array, roles, prefix) in _dataset_variables(data, None).items():
        if "variables" in roles:
            kept[key] = _select_channels(array, roles, names, prefix)
        elif str(key) in names:
            kept[key] = array
    kept = {key: array for key, array in kept.items() if array.size}
    return type(data)(kept, attrs=data.attrs)


def _select_channels(
    array: Any, roles: dict[str, Hashable], names: Collection[str], prefix: str
) -> Any:
    """The array with only the variables whose prefixed name is in `names`."""
    if "variables" not in roles:
        return array
    wanted = [prefix + name in names for name in _names_of(array, roles)]
    return array.isel({roles["variables"]: np.flatnonzero(wanted)})


def dimension_roles(array: Any, axes: Axes | None, samples: Hashable = None) -> dict[str, Hashable]:
    """Decide which dimension holds the "samples", the "times" and the "variables".

    Names decide, then the kinds of the coordinates, and last the usual order.
    """
    dims = list(array.dims)
    if len(dims) not in (2, 3):
        raise InputError(
            f"Curves have the dimensions (samples, times, variables), and these have "
            f"{listed(dims)}. Join several into one with `stack`, or choose with `sel`."
        )
    usual = USUAL_AXES[: len(dims)]
    if axes is not None:
        if sorted(axes) != sorted(usual):
            raise InputError(
                f"For the dimensions {listed(dims)}, axes must hold {usual}, in their order; got "
                f"{axes!r}."
            )
        return dict(zip(axes, dims, strict=True))
    choices = [dict(zip(usual, each, strict=True)) for each in permutations(dims)]
    if samples is not None:
        choices = [each for each in choices if each["samples"] == samples]
    elif len(dims) == 2 and any(_name_suggests("variables", dim) for dim in dims):
        # One sample, such as `array.isel(trial=0)`, unless the other dimension is the samples.
        choices += [dict(zip(USUAL_AXES[1:], each, strict=True)) for each in permutations(dims)]
    return max(choices, key=lambda roles: _role_support(array, roles))


def _role_support(array: Any, roles: dict[str, Hashable]) -> tuple[int, int, int]:
    """How well the dimensions' names and coordinates fit these roles, the strongest sign first."""
    by_name = sum(_name_suggests(role, dim) for role, dim in roles.items())
    # "sample" is a row in statistics, and a moment in signal processing.
    by_weak_name = bare(str(roles.get("samples"))) in ("sample", "samples")
    along = array[roles["times"]]
    is_measured = along.dtype.kind in "fmM" or bool(_unit_of(along))
    return by_name, by_weak_name, is_measured - (along.dtype.kind in "OSUT")


def _name_suggests(role: str, dim: Hashable) -> bool:
    """Whether a dimension's name is a usual word for this role, as "trial" is for the samples."""
    return any(re.fullmatch(f"({_WORDS[role]})s?", word) for word in bare(str(dim)).split()[:1])


def _axes_of(array: Any, roles: dict[str, Hashable]) -> Axes | None:
    """The roles of the array's dimensions, in its own order; None for a single sample."""
    if "samples" not in roles:
        return None
    return tuple(sorted(USUAL_AXES[: array.ndim], key=lambda role: array.dims.index(roles[role])))


def _names_of(array: Any, roles: dict[str, Hashable]) -> list[str]:
    """The names of the array's variables; x0, x1, ... if it has none."""
    if "variables" not in roles:
        return ["x0" if array.name is None else str(array.name)]
    dim = roles["variables"]
    return list(map(str, array.indexes.get(dim, [f"x{k}" for k in range(array.sizes[dim])])))


def _curves_of(array: Any, roles: dict[str, Hashable], prefix: str = "") -> dict[str, RawVariable]:
    """Split a `DataArray` into its curves, by name. `prefix` goes before each name."""
    names = [prefix + name for name in _names_of(array, roles)]
    refuse_repeated(names)
    ordered = array.transpose(*(roles[role] for role in USUAL_AXES if role in roles))
    values = as_floats(ordered.to_numpy(), listed(names, 3))
    values = values.reshape(-1, array.sizes[roles["times"]], len(names))
    axis, index = _axis_of(array, roles["times"]), array.indexes.get(roles.get("samples"))
    own = next((array[key] for key in ("units", "unit") if key in array.coords), _unit_of(array))
    units = np.broadcast_to(own, len(names))
    return {
        n: RawVariable(values[:, :, k], axis, index, str(units[k])) for k, n in enumerate(names)
    }


def _axis_of(array: Any, dim: Hashable) -> AxisLabels:
    """The positions, name and unit of the dimension `dim`, from its coordinate."""
    own = [key for key, each in array.coords.items() if each.dims == (dim,)]
    if not own:
        return AxisLabels(name=str(dim) if _name_suggests("times", dim) else "")
    key = dim if dim in own else next((key for key in own if _name_suggests("times", key)), own[0])
    along = array[key]
    return read_axis(pd.Index(along.to_numpy(), name=key), "the DataArray", _unit_of(along))


def _unit_of(array: Any) -> str:
    return str(array.attrs.get("units") or array.attrs.get("unit") or "")


def _dataset_variables(
    data: Any, axes: Axes | None
) -> dict[Hashable, tuple[Any, dict[str, Hashable], str]]:
    """For each variable of a `Dataset`: its array, its roles, and the prefix of its channels."""
    arrays = dict(data.data_vars)
    curves = [array for array in arrays.values() if array.ndim > 1]
    if not curves:
        raise InputError("No variable of the Dataset has the dimensions (samples, times).")
    widest = max(curves, key=lambda array: array.ndim)
    shared = set.intersection(*(set(array.dims) for array in curves))
    is_told = len(shared) == 1 and axes is None
    samples = shared.pop() if is_told else dimension_roles(widest, axes).get("samples")
    if lacking := [key for key, array in arrays.items() if samples not in array.dims]:
        raise InputError(
            f"{listed(lacking)} of the Dataset has no value for each sample. Remove it with "
            "`drop_vars`, or make it a coordinate with `set_coords`."
        )
    is_alone = sum(array.ndim == 3 for array in curves) == 1
    members = {}
    for key, array in arrays.items():
        own = axes if array.dims == widest.dims else None
        roles = dimension_roles(array, own, samples) if array.ndim > 1 else {}
        members[key] = array, roles, "" if is_alone or array.ndim < 3 else f"{key}_"
    return members


def _read_dataset(data: Any, axes: Axes | None) -> ParsedInput:
    parts: list[tuple[str, RawVariable]] = []
    for key, (array, roles, prefix) in _dataset_variables(data, axes).items():
        parts += (
            _curves_of(array, roles, prefix).items() if roles else [(str(key), read_scalar(array))]
        )
    refuse_repeated([name for name, _ in parts])
    return ParsedInput(dict(parts))


def read_scalar(array: Any) -> RawVariable:
    """Read a `DataArray` of one dimension as a scalar."""
    values = with_inferred_dtype(as_series(array).reset_index(drop=True))
    return RawVariable(values, index=array.indexes.get(array.dims[0]), unit=_unit_of(array))
