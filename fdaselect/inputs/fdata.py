"""scikit-fda's objects as values on a grid."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ..core.aliases import Doubles, Floats
from ..core.errors import InputError
from .arrays import comes_from

if TYPE_CHECKING:
    from skfda.representation import FData

_MIN_BASIS_POINTS = 256  # where the doubling of the grid starts
_MAX_BASIS_VALUES = 200_000_000  # terms times points: 1.6 GB
_BASIS_TOLERANCE = 0.05  # the error of straight lines between points; about 10 points to a cycle
_LEAST_FOLLOWED = 0.25  # of the samples; as few as an analysis uses at the end of a curve
_MAX_IRREGULAR_POINTS = 1024  # as fine as the budget of wavelet columns can use


def is_fdata(data: object) -> bool:
    return comes_from("skfda", data)


def has_grid(data: FData) -> bool:
    return hasattr(data, "data_matrix")


def has_names(data: FData) -> bool:
    return any(data.coordinate_names)


def variable_names(data: FData) -> list[str]:
    """The names of the object's coordinates, with x0, x1, ... for those that have none."""
    return [name or f"x{k}" for k, name in enumerate(data.coordinate_names)]


def on_grid(data: FData, times: ArrayLike | None = None) -> tuple[Floats, Doubles]:
    """Evaluate an object as values (samples, times, variables), and return its times too.

    `times` is used only for a basis or for irregular points, which have no grid.
    """
    if data.dim_domain != 1:
        raise InputError(f"Curves have one axis; this {type(data).__name__} has {data.dim_domain}.")
    if has_grid(data):
        return data.data_matrix, np.asarray(data.grid_points[0], float)
    is_irregular = hasattr(data, "start_indices")
    if times is None:
        times = _typical_grid(data) if is_irregular else _resolving_grid(data)
    times = np.asarray(times, float)
    return (_interpolated(data, times) if is_irregular else data(times)), times


def as_grid(data: FData, times: Doubles, name: str) -> FData:
    """Evaluate a basis or irregular points at the times of a model, as an `FDataGrid`.

    A basis must span them. Irregular points need only reach into them, as they did in `fit`.
    """
    from skfda import FDataGrid

    is_irregular = hasattr(data, "start_indices")
    ends = data.points if is_irregular else data.domain_range[0]
    start, end, slack = np.min(ends), np.max(ends), np.diff(times).min(initial=np.inf) / 2
    first, last = (times[-1], times[0]) if is_irregular else (times[0], times[-1])
    if start > first + slack or end < last - slack:
        raise InputError(
            f"{name!r} runs from {start:g} to {end:g}, which does not cover the times that fit "
            f"saw, from {times[0]:g} to {times[-1]:g}. Give the new samples on the same axis."
        )
    kept = ("sample_names", "argument_names", "coordinate_names")
    return FDataGrid(*on_grid(data, times), **{key: getattr(data, key) for key in kept})


def _resolving_grid(data: FData) -> Doubles:
    """An even grid that is fine enough for every function of the basis."""
    n_points, (start, end) = _MIN_BASIS_POINTS, map(float, data.domain_range[0])
    while 2 * n_points * data.n_basis * data.dim_codomain <= _MAX_BASIS_VALUES:
        if n_points >= data.n_basis / data.dim_codomain:
            terms = data.basis(np.linspace(start, end, 2 * n_points - 1))
            error = terms[:, 1::2] - (terms[:, :-1:2] + terms[:, 2::2]) / 2
            size = np.linalg.norm(terms[:, ::2], axis=(1, 2))
            if (np.linalg.norm(error, axis=(1, 2)) < _BASIS_TOLERANCE * size).all():
                return np.linspace(start, end, n_points)
        n_points *= 2
    raise InputError(
        f"This basis of {data.n_basis} functions needs a grid of over {n_points // 2} points. "
        "Choose the grid yourself with `to_grid`."
    )


def _typical_grid(data: FData) -> Doubles:
    """The points that samples share, or else an even grid that suits the visits.

    It spans the times at which enough samples are under observation, so that a few long records
    do not stretch it. Its step is the lower quartile of the gaps between a sample's points, so
    that few visits fall between the same two times.
    """
    times = np.unique(data.points).astype(float)
    visits = [np.unique(at) for at in np.split(data.points[:, 0], data.start_indices[1:])]
    followed = [at for at in visits if len(at) > 1]
    if len(times) <= 2 * np.median([len(at) for at in visits]) or not followed:
        return times
    firsts, lasts = (np.sort([at[end] for at in followed]) for end in (0, -1))
    n_followed = np.searchsorted(firsts, times, "right") - np.searchsorted(lasts, times, "left")
    start, end = times[n_followed >= _LEAST_FOLLOWED * n_followed.max()][[0, -1]]
    step = np.quantile(np.concatenate([np.diff(at) for at in followed]), 0.25)
    n_points = round((end - start) / step) + 1
    return np.linspace(start, end, min(max(n_points, 2), _MAX_IRREGULAR_POINTS))


def _interpolated(data: FData, times: Doubles) -> Doubles:
    """Interpolate irregular points linearly at `times`; NaN beyond a sample's own points."""
    points = np.split(data.points[:, 0], data.start_indices[1:])
    values = np.split(data.values, data.start_indices[1:])
    grid = np.full(
        (len(points), len(times), data.dim_codomain), np.nan, np.result_type(data.values, float)
    )
    for row, (at, measured) in enumerate(zip(points, values, strict=True)):
        for k in range(data.dim_codomain):
            known = np.argsort(at)
            known = known[~np.isnan(measured[known, k])]
            if len(known):
                grid[row, :, k] = np.interp(times, at[known], measured[known, k], np.nan, np.nan)
    return grid
