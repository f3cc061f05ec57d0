"""Aligned curves: what the readers give and every analysis takes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.aliases import Doubles, Floats, Rows
from ..core.errors import InputError, listed, unknown
from ..core.notes import Note
from ..core.units import conversion
from .angles import Branch, turn_of, without_jumps, wraps
from .arrays import Axes, as_floats
from .axis_labels import AxisLabels
from .containers import Times, as_part, in_one_order, split_variables
from .layout import AxisLayout, Layout
from .part import Contents, Part
from .xarrays import is_dataset

if TYPE_CHECKING:
    from skfda.representation import FData

Variable: TypeAlias = "Curve | ArrayLike | pd.Series | pd.DataFrame | FData"
CurvesLike: TypeAlias = "Curves | Mapping[str, Variable] | ArrayLike | pd.DataFrame | FData"

_MAX_COPIED_VALUES = 2**26  # a quarter to a half of a gigabyte; see `Curves.reordered`


@dataclass(frozen=True, eq=False)
class Curve:
    """One variable in all samples, on a time grid of its own.

    Attributes
    ----------
    values : ndarray of shape (samples, times)
        NaN marks a missing value.
    times : ndarray of shape (times,)
        Increasing, in the user's units. They need not be evenly spaced.
    unit : str
        The unit of the values, for labels.

    Examples
    --------
    >>> Curve(np.zeros((30, 3)), np.array([0.0, 0.5, 1.0]), "kt").step
    0.5
    """

    values: Floats
    times: Doubles
    unit: str = ""

    @property
    def step(self) -> float:
        """The usual distance between two times."""
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 1.0

    def between(self, start: int, stop: int) -> Floats:
        """Give the values at some neighbouring times.

        Parameters
        ----------
        start, stop : int
            Positions in `times`; `stop` is not included.

        Returns
        -------
        ndarray of shape (samples, stop - start)
        """
        return self.values[:, start:stop]


class CurveView(Curve):
    """Some `rows` of an array. They are copied out each time that `values` is read, not kept."""

    source: Floats
    rows: Rows | None

    def __init__(
        self, values: Floats, times: Doubles, unit: str = "", rows: Rows | None = None
    ) -> None:
        vars(self).update(source=values, times=times, unit=unit, rows=rows)

    @property
    def values(self) -> Floats:
        return self.source if self.rows is None else self.source[self.rows]

    def between(self, start: int, stop: int) -> Floats:
        return self.source[slice(None) if self.rows is None else self.rows, start:stop]

    @classmethod
    def of(cls, curve: Curve, rows: Rows) -> CurveView:
        """The given rows of a curve, which may be a view itself."""
        if isinstance(curve, CurveView) and curve.rows is not None:
            return cls(curve.source, curve.times, curve.unit, curve.rows[rows])
        return cls(curve.values, curve.times, curve.unit, rows)

    def copy(self) -> Curve:
        return Curve(self.values, self.times, self.unit)

    def placeholder(self) -> Curve:
        """A curve of this shape that takes no memory, for checks that read no value."""
        shape = len(self.source if self.rows is None else self.rows), len(self.times)
        return Curve(np.broadcast_to(0.0, shape), self.times, self.unit)


class Curves:
    """Variables recorded on the same samples, each at its own rate, with scalars beside them.

    Parameters
    ----------
    data : array, DataFrame, mapping, or an object of xarray, MNE or scikit-fda
        An array (samples, times, variables); an array or DataFrame (samples, times) for one
        variable; or a mapping from names to curves of one variable, `Curve`s and scalars
        (samples,). Scalars may be numbers, dates or text. Masked values are missing. Series,
        DataFrames and labelled objects in a mapping are matched by id. A DataFrame's columns, a
        `DataArray`, a `Dataset` and `Epochs` bring their own names, times, units and ids.
    times : array or mapping of arrays, optional
        One grid for all variables, or a grid per name. By default the data's own; failing that,
        the longest variable has the times 0, 1, 2, ... and the others cover the same stretch.
        Times that do not increase are sorted, with their values.
    names : sequence of str, optional
        The variables of an array. By default x0, x1, ...
    axes : sequence of str, optional
        The order of an array's axes, such as `("samples", "variables", "times")` for data from
        aeon, sktime or MNE. Without it, an array that looks like theirs is refused, and the
        dimensions of a `DataArray` are told by their names and coordinates.
    ids : iterable, optional
        A name for each sample. By default the index of the first curve that has one.
    units : mapping of str, optional
        The unit of each variable and scalar. A variable in degrees or radians is an angle if it
        wraps round, or is named as a direction and lies on both sides of the seam.
    angles : iterable of str, optional
        Exactly which variables are angles, in place of that rule; in degrees unless the unit is
        radians. Angles are unwrapped. A `Curve` is left as it is unless it is named here.
    time_name : str, optional
        What the axis measures. By default the data's own word, or "time".
    time_unit : str, optional
        The unit of the axis. By default the data's own, if it has one.
    time_zero : str, default=""
        What happens where the axis is 0, such as "touchdown", for sentences and labels.
    axis_falls : bool, optional
        Whether the samples were taken along a falling axis, such as the height of an approach.
        The times still increase, but "earlier", "rises" and "falls" then follow the flight.
        By default, whether the times were given in falling order.
    bundles : mapping of sequences of str, optional
        Variables that are selected together, such as `{"N1": ["N1_1", "N1_2"]}`.
    notes : iterable of Note, optional
        What was done to the data on the way here.

    Attributes
    ----------
    variables : dict of Curve
        The curves, by name.
    scalars : DataFrame of shape (samples, scalars)
    units : dict of str
        The unit of each curve and scalar that has one.
    ids : ndarray of str, of shape (samples,)
        "0", "1", ... if the data has none.
    bundles : dict of tuples of str
    notes : tuple of Note
    reading_plan : dict or None
        If a reader gave the curves: how it read them, as JSON values. Pass it as `plan` to read
        other flights alike.
    bridged : dict of boolean arrays of shape (samples, times)
        For each curve in which a reader filled short gaps, the values that fill them.
    order : ndarray of shape (samples,), or None
        The dates of the logs, if a reader found the outcome to drift with them. `analyze` takes
        them unless it is given another order.
    lookahead : dict of integer arrays of shape (samples, times)
        For each curve that a reader interpolated, how many steps after a value the last recorded
        sample behind it lies.

    Examples
    --------
    >>> import numpy as np
    >>> curves = Curves({"speed": np.ones((3, 8)), "runway": ["09", "27", "09"]})
    >>> curves.names, len(curves[:2])
    (['speed', 'runway'], 2)
    >>> Curves(np.ones((60, 2, 101)), axes=("samples", "variables", "times"))
    Curves(60 samples of 'x0', 'x1')
    """

    def __init__(
        self,
        data: Mapping[str, Variable] | ArrayLike | pd.DataFrame | FData,
        times: Times = None,
        *,
        names: Sequence[str] | None = None,
        axes: Axes | None = None,
        ids: Iterable[object] | None = None,
        units: Mapping[str, str] | None = None,
        angles: Iterable[str] | None = None,
        time_name: str | None = None,
        time_unit: str = "",
        time_zero: str = "",
        axis_falls: bool | None = None,
        bundles: Mapping[str, Sequence[str]] | None = None,
        notes: Iterable[Note] = (),
    ) -> None:
        own_units = {}
        if isinstance(data, Mapping) and not is_dataset(data):
            found = Contents({str(n): _as_part(str(n), each, times) for n, each in data.items()})
            own_units = {str(name): c.unit for name, c in data.items() if isinstance(c, Curve)}
        else:
            found = split_variables(data, times, names, axes)
        left_out = {name for note in found.notes for name in note.variables}
        parts = {name: part for name, part in found.parts.items() if name not in left_out}
        parts, self.ids, self.id_source = in_one_order(parts, ids)
        parts, self.time_unit = _in_one_unit(parts, time_unit)
        units = {name: part.unit for name, part in parts.items()} | {**(units or {}), **own_units}
        self.variables, columns = _on_grids(parts, units, time_name)
        self.units = {name: units[name] for name in parts if units.get(name)}
        scalars = {name: part.values for name, part in parts.items() if not part.is_curve}
        self.scalars = pd.DataFrame(scalars, index=pd.RangeIndex(len(self.ids)))
        own_time_names = (part.axis.name for part in parts.values() if part.axis.name)
        self.time_name, self.time_zero = time_name or next(own_time_names, "time"), time_zero
        falls = [each.falls for each in columns.values()]
        self.axis_falls = bool(falls and all(falls) if axis_falls is None else axis_falls)
        self.layout = Layout(
            tuple(name for name, part in found.parts.items() if part.is_curve),
            found.is_named,
            found.axes,
            tuple(columns.items()),
            self.time_name,
            self.time_unit,
            self.axis_falls,
            tuple(self.units.items()),
        )
        self.bundles = {name: tuple(members) for name, members in (bundles or {}).items()}
        _check_bundles(self.bundles, self.names)
        self.notes = (*notes, *found.notes)
        self.reading_plan: dict[str, object] | None = None
        self.bridged: dict[str, NDArray[np.bool_]] = {}
        self.lookahead: dict[str, NDArray[np.integer[Any]]] = {}
        self.order: NDArray[Any] | None = None
        self.branches: dict[str, Branch] = {}
        if angles is None:
            unread = [(name, c) for name, c in self.variables.items() if name not in own_units]
            angles = [name for name, curve in unread if wraps(curve.values, name, curve.unit)]
        self._unwrap([angles] if isinstance(angles, str) else angles)

    def _unwrap(self, angles: Iterable[str]) -> None:
        for name in angles:
            if name not in self.variables:
                raise unknown("angle", name, self.variables)
            curve = self.variables[name]
            turn = turn_of(curve.unit) or 360.0
            values, self.branches[name] = without_jumps(curve.values, curve.times, turn)
            self.variables[name] = replace(curve, values=values)
        if names := list(self.branches):
            message = f"These angles were unwrapped, so that none jumps: {', '.join(names)}."
            self.notes += (Note("changed", message, variables=tuple(names)),)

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

    def __getitem__(self, rows: ArrayLike | slice | tuple[object, ...]) -> Curves:
        """The given samples: positions, a slice or a mask."""
        at: Any = rows[0] if isinstance(rows, tuple) else rows
        at = at if isinstance(at, slice) else np.atleast_1d(at)
        views = {name: CurveView.of(curve, at) for name, curve in self.variables.items()}
        return self._with_rows(at, {name: view.copy() for name, view in views.items()})

    def reordered(self, rows: Rows) -> Curves:
        """Give these samples for reading only, without holding a large fleet in memory twice.

        Parameters
        ----------
        rows : array of int
            The samples' positions.

        Returns
        -------
        Curves
            Equal to `self[rows]`. If it is large, each curve is copied out whenever it is read.
        """
        if len(rows) * sum(len(c.times) for c in self.variables.values()) <= _MAX_COPIED_VALUES:
            return self[rows]
        return self._with_rows(rows, {n: CurveView.of(c, rows) for n, c in self.variables.items()})

    def _with_rows(self, at: Rows, curves: Mapping[str, Curve]) -> Curves:
        """The samples `at`, whose curves have been taken already."""
        scalars = {name: self.scalars[name].iloc[at] for name in self.scalars.columns}
        chosen = self.with_data({**curves, **scalars}, ids=self.ids[at])
        chosen.bridged = {name: each[at] for name, each in self.bridged.items()}
        chosen.lookahead = {name: each[at] for name, each in self.lookahead.items()}
        chosen.order = None if self.order is None else self.order[at]
        return chosen

    def select(self, names: Iterable[str]) -> Curves:
        """Keep some of the variables.

        Parameters
        ----------
        names : iterable of str
            Variables, scalars and bundles.

        Returns
        -------
        Curves
            With the same samples, axis and notes.
        """
        return self.with_data({name: self.part(name) for name in self.members_of(names)})

    def members_of(self, names: Iterable[str]) -> list[str]:
        """Replace each bundle by its variables and scalars.

        Parameters
        ----------
        names : iterable of str
            Variables, scalars and bundles.

        Returns
        -------
        list of str
        """
        return [member for name in names for member in self.bundles.get(name, [name])]

    def group_of(self, name: str) -> str:
        """Give the name under which a variable is selected.

        Parameters
        ----------
        name : str
            A variable or a scalar.

        Returns
        -------
        str
            Its bundle's name, or its own.
        """
        if name not in self.bundles:
            self.part(name)
        return next((bundle for bundle, each in self.bundles.items() if name in each), name)

    def part(self, name: str) -> Any:
        """Give one variable or scalar.

        Parameters
        ----------
        name : str
            A variable or a scalar.

        Returns
        -------
        Curve or Series
            A variable's `Curve`, or a scalar's Series.
        """
        if name in self.variables:
            return self.variables[name]
        if name not in self.scalars:
            raise unknown("variable", name, [*self.names, *self.bundles])
        return self.scalars[name]

    def values_of(self, name: str) -> NDArray[Any]:
        """Give the values of one variable or scalar.

        Parameters
        ----------
        name : str
            A variable or a scalar.

        Returns
        -------
        ndarray of shape (samples, times) or (samples,)
        """
        part = self.part(name)
        return np.asarray(part.values if isinstance(part, Curve) else part.to_numpy())

    def with_data(
        self,
        data: Mapping[str, Variable],
        *,
        ids: Iterable[object] | None = None,
        notes: Iterable[Note] = (),
    ) -> Curves:
        """Put other data on this axis, with these bundles and notes.

        Parameters
        ----------
        data : mapping
            Variables and scalars by name, as for `Curves`; they are taken row for row.
        ids : iterable, optional
            The ids, if the samples are others.
        notes : iterable of Note
            To add to these notes.

        Returns
        -------
        Curves
        """
        bundles = {name: [m for m in each if m in data] for name, each in self.bundles.items()}
        views = {
            name: each
            for name, each in data.items()
            if isinstance(each, CurveView) and each.rows is not None
        }
        plain = {
            name: each.reset_index(drop=True) if isinstance(each, pd.Series) else each
            for name, each in data.items()
        }
        curves = Curves(
            plain | {name: view.placeholder() for name, view in views.items()},
            ids=self.ids if ids is None else ids,
            units={name: unit for name, unit in self.units.items() if name in self.scalars},
            time_name=self.time_name,
            time_unit=self.time_unit,
            time_zero=self.time_zero,
            axis_falls=self.axis_falls,
            bundles={name: members for name, members in bundles.items() if members},
            notes=(*self.notes, *notes),
        )
        kept = {
            name: columns
            for name, columns in self.layout.curves
            if name in curves.variables
            and np.array_equal(curves.variables[name].times, self.variables[name].times)
        }
        columns = tuple((dict(curves.layout.curves) | kept).items())
        curves.layout = replace(self.layout, curves=columns, units=tuple(curves.units.items()))
        curves.id_source, curves.reading_plan = self.id_source, self.reading_plan
        curves.branches = {name: each for name, each in self.branches.items() if name in data}
        shapes = {name: c.values.shape for name, c in curves.variables.items() if ids is None}
        curves.order = self.order if ids is None else None
        curves.bridged = {n: v for n, v in self.bridged.items() if v.shape == shapes.get(n)}
        curves.lookahead = {n: v for n, v in self.lookahead.items() if v.shape == shapes.get(n)}
        curves.variables |= views
        return curves

    def on_branches(self, branches: Mapping[str, Branch]) -> Curves:
        """Unwrap angles as other curves did, so that 1° is not 361° in one of them.

        Parameters
        ----------
        branches : mapping
            The `branches` of the other curves.

        Returns
        -------
        Curves
        """
        data = {name: self.part(name) for name in self.names}
        for name in self.variables.keys() & branches.keys():
            values, _ = without_jumps(data[name].values, data[name].times, *branches[name])
            data[name] = replace(data[name], values=values)
        curves = self.with_data(data)
        curves.branches |= {name: each for name, each in branches.items() if name in data}
        return curves

    def __repr__(self) -> str:
        return f"Curves({len(self)} samples of {listed(self.names)})"


def _as_part(name: str, given: Variable, times: Times) -> Part:
    if isinstance(given, Curve):
        if np.ndim(given.values) != 2:
            raise InputError(f"The values of the Curve {name!r} need the shape (samples, times).")
        axis = AxisLabels(np.asarray(given.times, float), "given")
        return Part(as_floats(given.values, repr(name)), axis)
    return as_part(name, given, times)


def _in_one_unit(parts: Mapping[str, Part], stated: str) -> tuple[dict[str, Part], str]:
    """The parts with their times in the stated unit, or in the first that one of them has."""
    unit = stated or next((part.axis.unit for part in parts.values() if part.axis.unit), "")
    converted = dict(parts)
    for name, part in parts.items():
        if part.axis.unit not in ("", unit) and part.axis.times is not None:
            if (change := conversion(part.axis.unit, unit)) is None:
                raise InputError(
                    f"The axis of {name!r} is labelled in {part.axis.unit}, which cannot be "
                    f"converted to {unit}. Give its positions in {unit} with `times`."
                )
            times = part.axis.times * change.scale + change.offset
            converted[name] = replace(part, axis=replace(part.axis, times=times))
    return converted, unit


def _on_grids(
    parts: Mapping[str, Part], units: Mapping[str, str], time_name: str | None
) -> tuple[dict[str, Curve], dict[str, AxisLayout]]:
    arrays = {name: np.asarray(part.values) for name, part in parts.items() if part.is_curve}
    longest = max((values.shape[1] for values in arrays.values()), default=0)
    curves, layouts = {}, {}
    for name, values in arrays.items():
        axis, length = parts[name].axis, values.shape[1]
        times = np.arange(length) * (longest / max(length, 1)) if axis.times is None else axis.times
        if times.shape != (length,) or not length:
            raise InputError(
                f"{name!r} has shape {values.shape} and {times.size} times. "
                "Its axes must be in the order (samples, times)."
            )
        order, labels = None, axis.labels
        if not (np.diff(times) > 0).all():
            order = np.argsort(times)
            values, times = values[:, order], times[order]
            labels = labels and tuple(labels[k] for k in order)
        if not (np.isfinite(times).all() and (np.diff(times) > 0).all()):
            raise InputError(f"The times of {name!r} must be finite, and none may be repeated.")
        curves[name] = Curve(values, times, units.get(name, ""))
        layouts[name] = AxisLayout(axis.source, labels, order, time_name or axis.name or "time")
    return curves, layouts


def _check_bundles(bundles: Mapping[str, Sequence[str]], names: Sequence[str]) -> None:
    members = Counter(member for each in bundles.values() for member in each)
    for member, count in members.items():
        if member not in names:
            raise unknown("bundled variable", member, names)
        if count > 1:
            raise InputError(f"{member!r} is in more than one bundle; keep it in one.")
    if taken := [name for name in bundles if name in names and name not in bundles[name]]:
        raise InputError(f"Rename the bundle {listed(taken)}: a variable has that name.")
