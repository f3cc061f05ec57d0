"""One effect in the model of the outcome."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..core.aliases import Columns, Doubles
from ..core.linear import spline_columns, standardised
from ..design import Design
from ..inputs.curves import Curve
from ..stretches.summaries import LEVEL, SLOPE, Summary
from ..stretches.waveforms import Waveform

_FOLDED_SHARE = 0.1  # of a summary's prior


class Form(NamedTuple):
    """A summary; `folded` if both its extremes act alike, `within` if taken within clusters."""

    summary: Summary
    folded: bool = False
    within: bool = False

    @property
    def prior(self) -> float:
        return self.summary.prior * (_FOLDED_SHARE if self.folded else 1)

    def tested(self, curve: Curve, design: Design, starts: Columns, stops: Columns) -> Doubles:
        """(rows, stretches)."""
        return self.of(self.summary.over(curve, starts, stops), design)

    def of(self, values: Doubles, design: Design) -> Doubles:
        values = design.within(values) if self.within else values
        return np.abs(values - values.mean(axis=0)) if self.folded else values


@dataclass(frozen=True, eq=False)
class Term:
    """A stretch of a curve, another column of it, a scalar, or the product of two `sides`.

    Attributes
    ----------
    variables : tuple of str
    feature : array of shape (rows,)
        The number that was tested.
    further : array of shape (rows, columns) or None
        What else the model holds for it: a matched filter, cosines, or a category's indicators.
    form : Form or None
        How `feature` sums up the samples [start, stop).
    waveform : Waveform or None
    slope_error : float
        See `Location`.
    column : int
        Of a category that is one side of a pair, which indicator.
    """

    variables: tuple[str, ...]
    feature: Doubles
    further: Doubles | None = None
    form: Form | None = None
    start: int = 0
    stop: int = 0
    waveform: Waveform | None = None
    slope_error: float = 0.0
    column: int = 0
    sides: tuple[Term, ...] = ()
    _splines: dict[int, Doubles] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def on(cls, name: str, curve: Curve, design: Design, form: Form, start: int, stop: int) -> Term:
        feature = form.tested(curve, design, np.array([start]), np.array([stop]))[:, 0]
        return cls((name,), feature, form=form, start=start, stop=stop)

    @classmethod
    def product(cls, first: Term, second: Term) -> Term:
        feature = standardised(first.feature) * standardised(second.feature)
        return cls((*first.variables, *second.variables), feature, sides=(first, second))

    @property
    def variable(self) -> str:
        return self.variables[0]

    @property
    def is_stretch(self) -> bool:
        return self.stop > self.start

    @property
    def is_linear(self) -> bool:
        """Whether it is no extreme, size or fold of a curve's values."""
        return not self.form or (self.form.summary in (LEVEL, SLOPE) and not self.form.folded)

    def touches(self, other: Term) -> bool:
        are_stretches = self.is_stretch and other.is_stretch and self.variable == other.variable
        return are_stretches and self.start <= other.stop and other.start <= self.stop

    def columns(self, n_spline: int) -> Doubles:
        """A natural spline in the feature, and the further columns."""
        if n_spline not in self._splines:
            spline = spline_columns(self.feature, 1 if self.sides else n_spline)
            further = [] if self.further is None else [standardised(self.further)]
            self._splines[n_spline] = np.hstack([spline, *further])
        return self._splines[n_spline]


Terms = Sequence[Term]


def variables_of(terms: Terms) -> list[str]:
    return sorted({name for term in terms for name in term.variables})


def apart_from(terms: Terms, name: str) -> list[Term]:
    return [term for term in terms if name not in term.variables]


def without(terms: Terms, *dropped: Term) -> list[Term]:
    return [term for term in terms if term not in dropped]
