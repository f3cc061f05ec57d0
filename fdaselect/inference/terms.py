"""A term: one effect in the regression of the outcome."""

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

_FOLDED_SHARE = 0.1  # the prior weight of a folded summary, relative to the plain one


class SummaryForm(NamedTuple):
    """A summary, and how it is transformed before it is tested.

    If `within`, it is centred in each cluster. If `folded`, it is the absolute distance from its
    mean, for an outcome that rises at both extremes.
    """

    summary: Summary
    folded: bool = False
    within: bool = False

    @property
    def prior(self) -> float:
        """This form's weight in a scan."""
        return self.summary.prior * (_FOLDED_SHARE if self.folded else 1)

    def over(self, curve: Curve, design: Design, starts: Columns, stops: Columns) -> Doubles:
        """The transformed summary (rows, stretches) of each stretch [start, stop)."""
        return self.transform(self.summary.over(curve, starts, stops), design)

    def transform(self, values: Doubles, design: Design) -> Doubles:
        """Centre and fold plain summaries (rows, stretches), as this form says."""
        values = design.within(values) if self.within else values
        return np.abs(values - values.mean(axis=0)) if self.folded else values


@dataclass(frozen=True, eq=False)
class Term:
    """A summary of a stretch, another column of a curve, a scalar, or the product of two terms.

    Attributes
    ----------
    variables : tuple of str
        Its variable, or the two of a product.
    feature : array of shape (rows,)
        The number that was tested.
    further : array of shape (rows, columns) or None
        What else the model holds for it: a matched filter, cosines, or a category's indicators.
    form : SummaryForm or None
        How `feature` sums up the samples [start, stop).
    waveform : Waveform or None
        The smooth weights, if the effect is spread along the stretch.
    slope_error : float
        The relative standard error of its slope that comes from not knowing the edges.
    column : int
        For a category that is a factor of a product, which of its indicators.
    sides : tuple of Term
        The two factors of a product; otherwise empty.
    """

    variables: tuple[str, ...]
    feature: Doubles
    further: Doubles | None = None
    form: SummaryForm | None = None
    start: int = 0
    stop: int = 0
    waveform: Waveform | None = None
    slope_error: float = 0.0
    column: int = 0
    sides: tuple[Term, ...] = ()
    _splines: dict[int, Doubles] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of_stretch(
        cls, name: str, curve: Curve, design: Design, form: SummaryForm, start: int, stop: int
    ) -> Term:
        """The term for one form of summary on the samples [start, stop) of a curve."""
        feature = form.over(curve, design, np.array([start]), np.array([stop]))[:, 0]
        return cls((name,), feature, form=form, start=start, stop=stop)

    @classmethod
    def product(cls, first: Term, second: Term) -> Term:
        """The interaction of two terms: the product of their standardised features."""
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
        """False for a summary that is not linear in the curve's values, such as a peak."""
        return not self.form or (self.form.summary in (LEVEL, SLOPE) and not self.form.folded)

    def touches(self, other: Term) -> bool:
        """Whether both are stretches of one curve, which overlap or adjoin."""
        are_stretches = self.is_stretch and other.is_stretch and self.variable == other.variable
        return are_stretches and self.start <= other.stop and other.start <= self.stop

    def columns(self, n_spline: int) -> Doubles:
        """Its columns in a regression: a natural spline in the feature, and any `further` ones."""
        if n_spline not in self._splines:
            spline = spline_columns(self.feature, 1 if self.sides else n_spline)
            further = [] if self.further is None else [standardised(self.further)]
            self._splines[n_spline] = np.hstack([spline, *further])
        return self._splines[n_spline]


Terms = Sequence[Term]


def variables_of(terms: Terms) -> list[str]:
    """The sorted names of the variables that these terms involve."""
    return sorted({name for term in terms for name in term.variables})


def terms_without_variable(terms: Terms, name: str) -> list[Term]:
    """The terms that do not involve the variable `name`, alone or in a product."""
    return [term for term in terms if name not in term.variables]


def terms_without(terms: Terms, *dropped: Term) -> list[Term]:
    """The terms other than those `dropped`."""
    return [term for term in terms if term not in dropped]
