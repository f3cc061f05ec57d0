"""Aligned curves: what the readers give and every analysis takes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.aliases import Rows
from ..core.errors import listed, unknown
from ..core.notes import Note
from .angles import Branch, full_turn_of, needs_unwrapping, unwrap_curves
from .arrays import Axes
from .assembly import build_curves, check_bundles, to_one_time_unit
from .containers import TimesLike, align_by_id, parse_variable, split_variables
from .curve import Curve, CurveView
from .layout import Layout
from .raw_variable import ParsedInput
from .xarrays import is_dataset

if TYPE_CHECKING:
    from skfda.representation import FData

__all__ = ["Curve", "Curves", "CurvesLike", "Variable"]

Variable: TypeAlias = "Curve | ArrayLike | pd.Series | pd.DataFrame | FData"
CurvesLike: TypeAlias = "Curves | Mapping[str, Variable] | ArrayLike | pd.DataFrame | FData"

# `reordered` copies up to a quarter or a half of a gigabyte, by precision.
_MAX_COPIED_VALUES = 2**26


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
        times: TimesLike = None,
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
            found = ParsedInput(
                {str(n): parse_variable(str(n), each, times) for n, each in data.items()}
            )
            own_units = {str(name): c.unit for name, c in data.items() if isinstance(c, Curve)}
        else:
            found = split_variables(data, times, names, axes)
        left_out = {name for note in found.notes for name in note.variables}
        parts = {name: part for name, part in found.parts.items() if name not in left_out}
        parts, self.ids, self.id_source = align_by_id(parts, ids)
        parts, self.time_unit = to_one_time_unit(parts, time_unit)
        units = {name: part.unit for name, part in parts.items()} | {**(units or {}), **own_units}
        self.variables, columns = build_curves(parts, units, time_name)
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
        check_bundles(self.bundles, self.names)
        self.notes = (*notes, *found.notes)
        self.reading_plan: dict[str, object] | None = None
        self.bridged: dict[str, NDArray[np.bool_]] = {}
        self.lookahead: dict[str, NDArray[np.integer[Any]]] = {}
        self.order: NDArray[Any] | None = None
        self.branches: dict[str, Branch] = {}
        if angles is None:
            unread = [(name, c) for name, c in self.variables.items() if name not in own_units]
            angles = [
                name for name, curve in unread if needs_unwrapping(curve.values, name, curve.unit)
            ]
        self._unwrap([angles] if isinstance(angles, str) else angles)

    def _unwrap(self, angles: Iterable[str]) -> None:
        """Unwrap these variables in place, and note that it was done."""
        for name in angles:
            if name not in self.variables:
                raise unknown("angle", name, self.variables)
            curve = self.variables[name]
            turn = full_turn_of(curve.unit) or 360.0
            values, self.branches[name] = unwrap_curves(curve.values, curve.times, turn)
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
            values, _ = unwrap_curves(data[name].values, data[name].times, *branches[name])
            data[name] = replace(data[name], values=values)
        curves = self.with_data(data)
        curves.branches |= {name: each for name, each in branches.items() if name in data}
        return curves

    def __repr__(self) -> str:
        return f"Curves({len(self)} samples of {listed(self.names)})"
