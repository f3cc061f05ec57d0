"""Curves from the other forms in which scripts hold them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .curves import Curves
from .errors import InputError

_BASIS_POINTS = 256
_MAX_GRID_POINTS = 1024


def is_fdata(data: Any) -> bool:
    """Told by the class, because importing scikit-fda takes seconds."""
    return any(kind.__module__.startswith("skfda.") for kind in type(data).__mro__)


def as_curves(data: Any) -> Curves:
    """Curves from Curves, scikit-fda objects, a mapping, an array, or a wide DataFrame."""
    if isinstance(data, Curves):
        return data
    if is_fdata(data):
        return _from_fdata(data)
    if isinstance(data, pd.DataFrame):
        return _from_wide_frame(data)
    if isinstance(data, Mapping):
        return Curves({name: _one_variable(name, part) for name, part in data.items()})
    return Curves(data)


def _one_variable(name: str, part: Any) -> Any:
    if not (is_fdata(part) or isinstance(part, pd.DataFrame)):
        return part
    curves = list(as_curves(part).variables.values())
    if len(curves) != 1:
        raise InputError(f"{name!r} holds {len(curves)} variables. Give each under its own name.")
    return curves[0]


def _from_wide_frame(frame: pd.DataFrame) -> Curves:
    if not all(pd.api.types.is_numeric_dtype(kind) for kind in frame.dtypes):
        raise InputError(
            "A DataFrame given as curves needs one row per sample and one column of numbers per "
            "time. Pass a long table, or one with ids, through `read_curves` first."
        )
    labels = pd.to_numeric(frame.columns.to_series(), errors="coerce").to_numpy(float)
    times = labels if (np.diff(labels) > 0).all() and np.isfinite(labels).all() else None
    return Curves(frame.to_numpy(float, na_value=np.nan), times, ids=frame.index)


def _from_fdata(data: Any) -> Curves:
    if data.dim_domain != 1:
        raise InputError(f"Curves have one axis; this {type(data).__name__} has {data.dim_domain}.")
    if hasattr(data, "start_indices"):
        times, values = _interpolate_irregular(data)
    else:
        if not hasattr(data, "data_matrix"):
            start, end = data.domain_range[0]
            data = data.to_grid(np.linspace(start, end, _BASIS_POINTS))
        times, values = data.grid_points[0], data.data_matrix
    names = [name or f"x{k}" for k, name in enumerate(data.coordinate_names)]
    ids = None if None in data.sample_names else data.sample_names
    return Curves(values, times, names=names, ids=ids, time_name=data.argument_names[0] or "time")


def _interpolate_irregular(data: Any) -> tuple[Any, Any]:
    """On an even grid as dense as a typical sample. Nothing is extrapolated."""
    points = np.split(data.points[:, 0], data.start_indices[1:])
    values = np.split(data.values, data.start_indices[1:])
    times = np.unique(data.points)
    typical = int(np.median([len(each) for each in points]))
    if len(times) > 2 * typical:
        times = np.linspace(times[0], times[-1], min(max(typical, 2), _MAX_GRID_POINTS))
    grid = np.full((len(points), len(times), data.dim_codomain), np.nan)
    for row, (at, measured) in enumerate(zip(points, values, strict=True)):
        for k in range(data.dim_codomain):
            known = np.argsort(at)
            known = known[~np.isnan(measured[known, k])]
            if len(known):
                grid[row, :, k] = np.interp(times, at[known], measured[known, k], np.nan, np.nan)
    return times, grid
