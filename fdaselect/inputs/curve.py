"""One variable in all samples, held in memory or as a view of some rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.aliases import Doubles, Floats, Rows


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
        """An ordinary curve that holds these rows."""
        return Curve(self.values, self.times, self.unit)

    def placeholder(self) -> Curve:
        """A curve of this shape that takes no memory, for checks that read no value."""
        shape = len(self.source if self.rows is None else self.rows), len(self.times)
        return Curve(np.broadcast_to(0.0, shape), self.times, self.unit)
