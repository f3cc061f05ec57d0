"""Matching new samples to those that a model has seen: by name, unit and position on the axis."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..core.aliases import Doubles, Floats
from ..core.errors import InputError, listed
from ..core.spelling import bare
from ..core.units import Conversion, conversion
from .angles import Branch
from .arrays import USUAL_AXES, Axes, as_floats
from .containers import is_labelled
from .curves import Curve, Curves, CurvesLike
from .fdata import as_grid, has_grid, is_fdata
from .layout import AxisLayout, Layout
from .regridding import describe_times, interpolate_to_grid, is_same_grid
from .scalars import kind_of
from .xarrays import is_dataset

Values = TypeVar("Values", bound=Any)

_SAME_WINDOW = "Read the new samples with the same window and alignment."


@dataclass(frozen=True, eq=False)
class InputSchema:
    """The form of the curves that a model was fitted on, to which new ones are matched.

    Attributes
    ----------
    grids : mapping of arrays
        The times of each curve as it was given.
    branches : mapping of Branch
    layout : Layout or None
        None in a model from a release that read no labels, which takes columns in their order.
    """

    grids: Mapping[str, Doubles]
    branches: Mapping[str, Branch]
    layout: Layout | None

    @classmethod
    def of(cls, curves: Curves) -> InputSchema:
        """Remember the form of these curves, but none of their values."""
        grids = {name: curve.times for name, curve in curves.variables.items()}
        return cls(grids, curves.branches, curves.layout)

    def match(
        self, given: CurvesLike, names: Iterable[str], used: Mapping[str, Doubles] | None = None
    ) -> Curves:
        """Read the variables `names` of new samples, in the model's units and on its grids.

        `used` gives each curve's times that are needed, if not all are.
        """
        new, names = self.read(given), list(names)
        if lacking := [name for name in names if name not in new.names]:
            raise InputError(
                f"The model needs {listed(lacking)}, and the new samples have only "
                f"{listed(new.names)}."
            )
        new = new.select(names)
        # Angles lose their jumps before anything is interpolated.
        new = new.with_data({name: self._in_unit(new, name) for name in names})
        new = new.on_branches(self.branches)
        data = {name: new.part(name) for name in names}
        for name in names:
            if (name in self.grids) != (name in new.variables):
                now = new.variables[name].times if name in new.variables else np.empty(0)
                raise self._grid_mismatch(name, now)
            if name in self.grids:
                times = (used or self.grids)[name]
                values = self._values_on_grid(new, name, self._layout_in_fit(name, given), times)
                data[name] = replace(data[name], values=values, times=times)
        matched = new.with_data(data)
        if self.layout:
            matched.time_name, matched.time_unit = self.layout.time_name, self.layout.time_unit
            matched.axis_falls = self.layout.axis_falls
            matched.units |= {name: unit for name, unit in self.layout.units if name in data}
            own = tuple(each for each in self.layout.curves if each[0] in data)
            matched.layout = replace(self.layout, curves=own)
        return matched

    def read(self, given: Any) -> Curves:
        """Read any input as `Curves`. Unnamed variables get the model's names, in order."""
        if isinstance(given, Curves):
            curves = given
        elif isinstance(given, Mapping) and not is_dataset(given):
            data = {str(name): self._on_model_grid(str(name), each) for name, each in given.items()}
            return Curves(data)
        elif is_labelled(given) or isinstance(given, pd.DataFrame):
            is_turned = isinstance(given, pd.DataFrame) and self._axes == ("times", "samples")
            given = self._on_model_grid(next(iter(self.grids), ""), given)
            curves = Curves(given, axes=self._axes if is_turned else None)
        else:
            array = as_floats(given, "the curves")
            curves = Curves(array, axes=self.axes_of(array.shape))
        was_named = self.layout is not None and self.layout.is_named
        if curves.layout.is_named and (was_named or isinstance(given, Curves | Mapping)):
            return curves
        return self._renamed(curves)

    @property
    def _axes(self) -> Axes | None:
        return self.layout.axes if self.layout else None

    @property
    def _name_lists(self) -> list[list[str]]:
        """The possible names of an array's variables: all that `fit` was given, or all it kept."""
        if self.layout is None:
            return []
        return [list(self.layout.names), [name for name, _ in self.layout.curves]]

    def axes_of(self, shape: tuple[int, ...]) -> Axes | None:
        """The axes of a new array: those that it had in `fit`, unless only the usual order fits."""
        if len(shape) not in (2, 3):
            return None
        usual, lengths = USUAL_AXES[: len(shape)], {len(times) for times in self.grids.values()}
        counts = {len(names) for names in self._name_lists}
        orders = [axes for axes in (self._axes, usual) if axes and len(axes) == len(shape)]
        for axes in orders:
            sizes = dict(zip(axes, shape, strict=True))
            if sizes["times"] in lengths and sizes.get("variables", 1) in counts:
                return axes
        return orders[0]

    def _on_model_grid(self, name: str, given: Any) -> Any:
        """Evaluate a basis or irregular points, which have no grid, on the model's."""
        if isinstance(given, pd.DataFrame) and self.layout is None:
            return given.set_axis(pd.RangeIndex(given.shape[1]), axis=1)
        if not is_fdata(given) or has_grid(given) or name not in self.grids:
            return given
        return as_grid(given, self.grids[name], name)

    def _renamed(self, curves: Curves) -> Curves:
        """Name the variables by their order, if the model or the new samples have no names."""
        own = list(curves.layout.names)
        lists = self._name_lists or [[f"x{k}" for k in range(len(own))]]
        names = next((each for each in lists if len(each) == len(own)), None)
        if curves.layout.is_named and set(self.grids) <= set(curves.names):
            return curves
        if names is None and list(curves.variables) != own:
            return curves
        if names is None:
            raise InputError(
                f"The new samples have {len(own)} variables, but fit saw {len(lists[0])}: "
                f"{listed(lists[0])}. Give them by name, or as an array whose axes are in the "
                f"order ({', '.join(self._axes or USUAL_AXES)})."
            )
        to = dict(zip(own, names, strict=True))
        renamed = curves.with_data({to.get(name, name): curves.part(name) for name in curves.names})
        columns = tuple((to.get(name, name), each) for name, each in curves.layout.curves)
        renamed.layout = replace(curves.layout, names=tuple(names), curves=columns)
        return renamed

    def _in_unit(self, new: Curves, name: str) -> Curve | pd.Series:
        """One new variable or scalar, converted to the unit that it had in `fit`."""
        part: Curve | pd.Series = new.part(name)
        unit = dict(self.layout.units if self.layout else ()).get(name, "")
        change = _conversion(new.units.get(name, ""), unit, repr(name))
        if isinstance(part, Curve):
            return Curve(_converted(part.values, change), part.times, unit or part.unit)
        return _converted(part, change) if kind_of(part) == "number" else part

    def _layout_in_fit(self, name: str, given: CurvesLike) -> AxisLayout:
        """How a curve's columns were laid out in `fit`.

        An older model has no layout. Then only the times of `Curves` must match its grid, and only
        if that is more than a default numbering.
        """
        if self.layout:
            return dict(self.layout.curves)[name]
        grid = self.grids[name]
        step = max(grid[-1] / max(len(grid) - 1, 1), 1)
        is_stand_in = np.allclose(grid, step * np.arange(len(grid)))
        return AxisLayout("given" if isinstance(given, Curves) and not is_stand_in else "none")

    def _values_on_grid(self, new: Curves, name: str, seen: AxisLayout, used: Doubles) -> Floats:
        """One new curve at the model's times `used`: by label, in order, or interpolated."""
        curve, now, grid = new.variables[name], dict(new.layout.curves)[name], self.grids[name]
        at_used = slice(None) if len(used) == len(grid) else np.isin(grid, used)
        times = curve.times
        if self.layout and now.source in ("given", "labels") and seen.source != "none":
            times = self._times_in_model_unit(self.layout, new, name)
        if seen.labels and now.labels and now.source != "given" and times is curve.times:
            wanted = np.array(seen.labels)[at_used]
            places = pd.Index(now.labels).get_indexer(pd.Index(wanted))
            if (places >= 0).all() and len(set(seen.labels)) == len(seen.labels):
                return curve.values[:, places]
            if "none" in (seen.source, now.source):
                raise InputError(
                    f"{name!r} lacks the columns {listed(wanted[places < 0], 3)} that fit saw. "
                    "Name them as in fit, or give an array to take them in order."
                )
        if now.source != "none" and seen.source != "none" and is_same_grid(times, grid):
            return curve.values[:, at_used]
        is_numbered = now.source == "column numbers"
        # Beside labels of a model's own, 0, 1, 2, ... may be positions as well as column numbers.
        if is_numbered and now.labels and seen.source == "labels":
            raise self._grid_mismatch(name, times)
        is_in_order = (
            now.source == "none" or is_numbered or (now.source, seen.source) == ("labels", "none")
        )
        if is_in_order and len(times) == len(grid):
            values = now.as_given(curve.values)
            return (values if seen.order is None else values[:, seen.order])[:, at_used]
        if is_same_grid(times, grid):
            return curve.values[:, at_used]
        if is_in_order or (self.layout and seen.source == "none"):
            raise self._grid_mismatch(name, times)
        return interpolate_to_grid(curve.values, times, used, name)

    def _times_in_model_unit(self, layout: Layout, new: Curves, name: str) -> Doubles:
        """A new curve's times in the model's unit. An axis of another quantity is refused."""
        times = new.variables[name].times
        now, seen = dict(new.layout.curves)[name], dict(layout.curves)[name]
        change = _conversion(new.time_unit, layout.time_unit, f"The axis of {name!r}")
        times = _converted(times, change)
        first, second = sorted((bare(now.name), bare(seen.name)), key=len)
        is_other = not (second.startswith(first) or {first, second} & {"t", "time", "times"})
        if is_other and not (now.source == "given" and is_same_grid(times, self.grids[name])):
            raise InputError(
                f"{name!r} runs along {now.name!r}, but fit saw it along "
                f"{seen.name!r}. If the two are the same axis, give it the same name."
            )
        return times

    def _grid_mismatch(self, name: str, times: Doubles) -> InputError:
        seen = self.grids.get(name, np.empty(0))
        return InputError(
            f"{name!r} has {describe_times(times)}, but fit saw {describe_times(seen)}. "
            f"{_SAME_WINDOW}"
        )


def _converted(values: Values, change: Conversion) -> Values:
    """Apply a conversion of units. If it changes nothing, the same object is returned."""
    converted: Values = values if change == Conversion() else values * change.scale + change.offset
    return converted


def _conversion(unit: str, wanted: str, what: str) -> Conversion:
    """The conversion from `unit` to `wanted`. If either is not stated, they are taken as equal."""
    if not (unit and wanted) or unit == wanted:
        return Conversion()
    if (change := conversion(unit, wanted)) is None:
        raise InputError(
            f"{what} is in {unit}, but fit saw it in {wanted}, and the one cannot be converted to "
            f"the other. Give it in {wanted}."
        )
    return change
