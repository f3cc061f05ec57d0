"""How curves were laid out when they were given, so that later input is read alike."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from ..core.aliases import Floats, Rows
from .arrays import Axes

TimeSource: TypeAlias = Literal["given", "labels", "column numbers", "none"]
"""Where a curve's times came from: the user, a reader or scikit-fda; the labels of a DataFrame,
xarray or MNE object; labels that only count from 0; or nowhere."""


@dataclass(frozen=True, eq=False)
class AxisLayout:
    """How the columns of one curve were labelled and ordered.

    Attributes
    ----------
    source : {"given", "labels", "column numbers", "none"}
    labels : tuple of str
        The columns' labels as text, in the order of the times, if they had any.
    order : array of shape (times,), or None
        The column that held each time, if the times did not increase.
    name : str
        What the axis measures.
    """

    source: TimeSource = "given"
    labels: tuple[str, ...] = ()
    order: Rows | None = None
    name: str = "time"

    def as_given(self, values: Floats) -> Floats:
        """Values (samples, times), with their columns back in the order in which they came."""
        return values if self.order is None else values[:, np.argsort(self.order)]

    @property
    def falls(self) -> bool:
        """Whether the times were given in falling order."""
        return self.order is not None and bool((self.order[1:] < self.order[:-1]).all())


@dataclass(frozen=True, eq=False)
class Layout:
    """The form of the data behind some curves. It holds no value of any sample.

    Attributes
    ----------
    names : tuple of str
        The curves that were given, in their order, with those that were dropped since.
    is_named : bool
        False if the names are the stand-ins x0, x1, ...
    axes : tuple of str, or None
        The order of the array's axes, if that was stated or labelled.
    curves : tuple of (name, AxisLayout)
        The curves that are left.
    time_name, time_unit, axis_falls, units
        As in `Curves`.
    """

    names: tuple[str, ...]
    is_named: bool
    axes: Axes | None
    curves: tuple[tuple[str, AxisLayout], ...]
    time_name: str
    time_unit: str
    axis_falls: bool
    units: tuple[tuple[str, str], ...]
