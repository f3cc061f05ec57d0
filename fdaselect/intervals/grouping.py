"""From the terms of a fit to the intervals that are reported."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri

from .channels import Channels
from .model import Fit, Term
from .shapes import MARKS

_WIDENING_SHARE = 0.25  # of the main term's gain; a lesser term only mends its shape
_RELATED = 0.01  # unadjusted, since the search has already singled the stretch out


@dataclass(frozen=True, eq=False)
class Interval:
    """Terms of one variable that touch, the main one first, and the cells [a, b) they claim."""

    terms: tuple[Term, ...]
    a: int
    b: int

    @classmethod
    def of(cls, term: Term) -> Interval:
        return cls((term,), term.a, term.b)

    @property
    def main(self) -> Term:
        return self.terms[0]

    @property
    def stretch(self) -> tuple[str, int, int]:
        return self.main.variable, self.a, self.b

    def touches(self, term: Term) -> bool:
        return replace(self.main, a=self.a, b=self.b).touches(term)


def group_terms(fit: Fit, channels_of: Callable[[str], Channels]) -> list[Interval]:
    """Terms that touch are one interval. A suppressor stays in the fit and claims no cells."""
    intervals: list[Interval] = []
    for name in sorted({term.variable for term in fit.terms}):
        alone = fit.without(name)
        own = sorted((t for t in fit.terms if t.variable == name), key=alone.gain, reverse=True)
        for term in own:
            related = term is own[0] or _is_related(term, fit, alone, channels_of(name))
            touched = [each for each in intervals if each.touches(term)]
            if not touched:
                intervals += [Interval.of(term)] * related
                continue
            widens = related and fit.gain(term) >= _WIDENING_SHARE * fit.gain(touched[0].main)
            joined = touched if widens else touched[:1]
            spans = [(each.a, each.b) for each in joined] + [(term.a, term.b)] * widens
            terms = (*(t for each in joined for t in each.terms), term)
            intervals = [each for each in intervals if each not in joined]
            intervals.append(Interval(terms, min(spans)[0], max(b for _, b in spans)))
    return intervals


def _is_related(term: Term, fit: Fit, alone: Fit, channels: Channels) -> bool:
    """Whether the stretch itself goes with the outcome, as it does in the fit.

    One that does not is a suppressor: it only cancels noise that it shares with another stretch.
    """
    others, n_outputs = fit.minus(term), fit.residual.shape[1]
    per_case = alone.error / alone.n_free / n_outputs
    if not others.is_straight(term):
        n_columns = fit.baseline.n_spline_columns * n_outputs
        return bool(alone.gain(term) > chdtri(n_columns, _RELATED) * per_case)
    feature = term.feature
    if term.shape in MARKS:  # Whitening would mix in the neighbouring cells.
        plain = replace(term.shape, channel="values")
        feature = channels.features(plain, term.a, term.b)[:, 0].astype(float)
    direction = others.slopes(term.feature)
    along = alone.slopes(feature) @ direction / np.linalg.norm(direction)
    return bool(along > np.sqrt(chdtri(1, 2 * _RELATED) * per_case))
