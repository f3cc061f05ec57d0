"""Aligned curves: what the readers give and every analysis takes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .errors import InputError, listed, unknown
from .notes import Note


@dataclass(frozen=True, eq=False)
class Curve:
    """One variable in all samples, on a time grid of its own.

    Attributes:
        values: Shape (samples, times). NaN marks a missing value.
        times: Increasing, in the user's units.
        unit: The unit of the values, for labels.
    """

    values: NDArray[np.floating[Any]]
    times: NDArray[np.float64]
    unit: str = ""

    @property
    def step(self) -> float:
        """The usual distance between two times."""
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 1.0


class Curves:
    """Variables recorded on the same samples, each at its own rate, with scalars beside them.

    Args:
        data: An array (samples, times, variables), an array (samples, times) for one variable,
            or a mapping from names to `Curve`s, arrays (samples, times) and scalars (samples,).
            Scalars may be numbers or text.
        times: One grid for all variables, or a grid per name. By default the longest variable
            has the times 0, 1, 2, ... and the others cover the same stretch at their own rate.
        names: The variables of an array. By default x0, x1, ...
        ids: A name for each sample.
        units: The unit of each variable.
        time_name: What the axis measures.
        time_unit: Its unit.
        bundles: Variables that are selected together, such as `{"N1": ["N1_1", "N1_2"]}`.
        notes: What was done to the data on the way here.

    Examples:
        >>> import numpy as np
        >>> curves = Curves({"speed": np.ones((3, 8)), "runway": ["09", "27", "09"]})
        >>> curves.names, len(curves[:2])
        (['speed', 'runway'], 2)
    """

    def __init__(
        self,
        data: Mapping[str, Any] | ArrayLike,
        times: Mapping[str, ArrayLike] | ArrayLike | None = None,
        *,
        names: Sequence[str] | None = None,
        ids: Iterable[object] | None = None,
        units: Mapping[str, str] | None = None,
        time_name: str = "time",
        time_unit: str = "",
        bundles: Mapping[str, Sequence[str]] | None = None,
        notes: Iterable[Note] = (),
    ) -> None:
        named = data if isinstance(data, Mapping) else _name_array(data, names, times)
        parts = {str(name): _as_part(str(name), part) for name, part in named.items()}
        n_samples = _common_length(parts)
        longest = max((p.shape[1] for p in parts.values() if np.ndim(p) == 2), default=0)
        self.variables: dict[str, Curve] = {}
        scalars = {}
        for name, part in parts.items():
            if isinstance(part, pd.Series):
                scalars[name] = part
                continue
            if not isinstance(part, Curve):
                grid = times.get(name) if isinstance(times, Mapping) else times
                if grid is None:
                    grid = np.arange(part.shape[1]) * (longest / max(part.shape[1], 1))
                part = Curve(part, np.asarray(grid, dtype=float), (units or {}).get(name, ""))
            _check_grid(name, part)
            self.variables[name] = part
        self.scalars = pd.DataFrame(scalars, index=pd.RangeIndex(n_samples))
        self.ids = np.array([str(i) for i in (range(n_samples) if ids is None else ids)], object)
        if len(self.ids) != n_samples:
            raise InputError(f"There are {len(self.ids)} ids for {n_samples} samples.")
        self.time_name, self.time_unit = time_name, time_unit
        self.bundles = {name: tuple(members) for name, members in (bundles or {}).items()}
        _check_bundles(self.bundles, self.names)
        self.notes = tuple(notes)

    @property
    def names(self) -> list[str]:
        """The curves' names, then the scalars'."""
        return [*self.variables, *self.scalars.columns]

    @property
    def shape(self) -> tuple[int]:
        """(samples,), which lets scikit-learn split curves by row."""
        return (len(self),)

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rows: Any) -> Curves:
        """The given samples: positions, a slice or a mask."""
        rows = rows[0] if isinstance(rows, tuple) else rows
        rows = rows if isinstance(rows, slice) else np.atleast_1d(rows)
        data: dict[str, Any] = {
            name: replace(curve, values=curve.values[rows])
            for name, curve in self.variables.items()
        }
        data |= {name: self.scalars[name].iloc[rows] for name in self.scalars.columns}
        return self.with_data(data, ids=self.ids[rows])

    def select(self, names: Iterable[str]) -> Curves:
        """The given variables, scalars and bundles."""
        members = (member for name in names for member in self.bundles.get(name, [name]))
        return self.with_data({name: self.part(name) for name in members})

    def part(self, name: str) -> Any:
        """A variable's `Curve`, or a scalar's Series."""
        if name in self.variables:
            return self.variables[name]
        if name not in self.scalars:
            raise unknown("variable", name, self.names)
        return self.scalars[name]

    def values_of(self, name: str) -> NDArray[Any]:
        """A variable's values (samples, times), or a scalar's (samples,)."""
        part = self.part(name)
        return np.asarray(part.values if isinstance(part, Curve) else part.to_numpy())

    def with_data(
        self,
        data: Mapping[str, Any],
        *,
        ids: Iterable[object] | None = None,
        notes: Iterable[Note] = (),
    ) -> Curves:
        """Other data with this axis, these bundles, and these notes followed by `notes`."""
        bundles = {name: [m for m in each if m in data] for name, each in self.bundles.items()}
        return Curves(
            data,
            ids=self.ids if ids is None else ids,
            time_name=self.time_name,
            time_unit=self.time_unit,
            bundles={name: members for name, members in bundles.items() if members},
            notes=(*self.notes, *notes),
        )

    def __repr__(self) -> str:
        return f"Curves({len(self)} samples of {listed(self.names)})"


def _name_array(data: ArrayLike, names: Sequence[str] | None, times: Any) -> dict[str, Any]:
    array = np.asarray(data)
    if array.ndim not in (2, 3):
        raise InputError(f"Expected an array (samples, times, variables), got {array.shape}.")
    array = np.atleast_3d(array)
    names = [f"x{k}" for k in range(array.shape[2])] if names is None else list(names)
    one_grid = times is not None and not isinstance(times, Mapping)
    expected = (len(times) if one_grid else array.shape[1], len(names))
    if array.shape[1:] != expected:
        raise InputError(
            f"The array has shape {array.shape}, but there are {expected[0]} times and "
            f"{expected[1]} names. Its axes must be in the order (samples, times, variables)."
        )
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Give each variable its own name: {listed(repeated)} is repeated.")
    return {name: array[:, :, k] for k, name in enumerate(names)}


def _as_part(name: str, part: Any) -> Any:
    """A Curve, a float array (samples, times), or a Series for a scalar."""
    if isinstance(part, Curve):
        return part
    try:
        if np.ndim(part) == 1:
            return pd.Series(part).reset_index(drop=True).infer_objects()
        values = np.asarray(part)
        values = values if values.dtype in (np.float32, np.float64) else values.astype(float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name!r} must hold numbers, as many for each sample. "
            "`read_curves` aligns recordings of unequal length."
        ) from error
    if values.ndim != 2:
        raise InputError(
            f"{name!r} has shape {values.shape}; give (samples, times), or a scalar's (samples,)."
        )
    return values


def _common_length(parts: Mapping[str, Any]) -> int:
    lengths = {len(p.values if isinstance(p, Curve) else p): name for name, p in parts.items()}
    if not lengths:
        raise InputError("There is no variable to work on.")
    if len(lengths) > 1:
        found = ", ".join(f"{name!r} has {length}" for length, name in lengths.items())
        raise InputError(f"Every variable needs one row per sample, but {found}.")
    return next(iter(lengths))


def _check_grid(name: str, curve: Curve) -> None:
    if curve.times.shape != curve.values.shape[1:] or not len(curve.times):
        raise InputError(
            f"{name!r} has shape {curve.values.shape} and {curve.times.size} times. "
            "Its axes must be in the order (samples, times)."
        )
    if not (np.isfinite(curve.times).all() and (np.diff(curve.times) > 0).all()):
        raise InputError(f"The times of {name!r} must be finite and increasing.")


def _check_bundles(bundles: Mapping[str, Sequence[str]], names: Sequence[str]) -> None:
    members = Counter(member for each in bundles.values() for member in each)
    for member, count in members.items():
        if member not in names:
            raise unknown("bundled variable", member, names)
        if count > 1:
            raise InputError(f"{member!r} is in more than one bundle; keep it in one.")
    if taken := [name for name in bundles if name in names and name not in bundles[name]]:
        raise InputError(f"Rename the bundle {listed(taken)}: a variable has that name.")
