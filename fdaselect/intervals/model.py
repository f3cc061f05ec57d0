"""The additive model of the outcome that the search builds, one term at a time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..core.aliases import Doubles
from ..core.linear import orthonormal, spline_columns
from .baseline import Baseline, Block
from .channels import Channels
from .shapes import Shape

_LINE_SHARE = 0.3  # of a term's gain; a U-shaped effect leaves less to a straight line


@dataclass(frozen=True, eq=False)
class Term:
    """One variable's effect on the cells [a, b), through one number per row."""

    variable: str
    shape: Shape
    a: int
    b: int
    feature: Doubles
    _splines: dict[int, Doubles] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def on(cls, channels: Channels, variable: str, shape: Shape, a: int, b: int) -> Term:
        return cls(variable, shape, a, b, channels.features(shape, a, b)[:, 0].astype(float))

    def spline(self, n_columns: int) -> Doubles:
        if n_columns not in self._splines:
            self._splines[n_columns] = spline_columns(self.feature, n_columns)
        return self._splines[n_columns]

    def touches(self, other: Term) -> bool:
        return self.variable == other.variable and self.a <= other.b and other.a <= self.b


class Fit:
    """The least-squares fit of the outcome on a baseline and a spline in each term.

    `start` is a fit of the same baseline and the first few terms, whose basis need only grow.

    Attributes
    ----------
    basis : array of shape (rows, columns)
        Orthonormal columns that span the fit. Like `residual`, it is whitened by the design.
    residual : array of shape (rows, outputs)
    error : float
        The residual's sum of squares.
    """

    def __init__(
        self, baseline: Baseline, terms: Iterable[Term] = (), start: Fit | None = None
    ) -> None:
        self.baseline, self.terms, self.whiten = baseline, tuple(terms), baseline.design.whiten
        known = start.basis if start else baseline.basis
        new = self.terms[len(start.terms) if start else 0 :]
        self.basis: Doubles = np.hstack(
            [known, orthonormal(self.whiten(self._columns(new)), known)]
        )
        self.residual = self.unexplained(baseline.targets)
        self.error = float(np.square(self.residual).sum())
        self._gains: dict[Term, float] = {}

    def _columns(self, terms: Iterable[Term]) -> Doubles:
        splines = (term.spline(self.baseline.n_spline_columns) for term in terms)
        return np.hstack([self.baseline.targets[:, :0], *splines])

    @property
    def term_columns(self) -> Doubles:
        return self._columns(self.terms)

    @cached_property
    def n_free(self) -> int:
        return max(self.baseline.n_cases - self.basis.shape[1], 1)

    def unexplained(self, columns: Doubles) -> Doubles:
        columns = self.whiten(columns)
        return np.asarray(columns - self.basis @ (self.basis.T @ columns))

    def plus(self, *terms: Term) -> Fit:
        return Fit(self.baseline, (*self.terms, *terms), self)

    def beside(self, *blocks: Block) -> Fit:
        return Fit(self.baseline.plus(blocks), self.terms)

    def as_baseline(self) -> Baseline:
        """With a block for each term."""
        n_columns = self.baseline.n_spline_columns
        blocks = (Block((t.variable,), t.spline(n_columns)) for t in self.terms)
        return self.baseline.plus(blocks)

    def minus(self, *terms: Term) -> Fit:
        return Fit(self.baseline, (term for term in self.terms if term not in terms))

    def without(self, variable: str) -> Fit:
        own = [term for term in self.terms if term.variable == variable]
        return self.minus(*own) if own else self

    def gain(self, term: Term) -> float:
        """How much of the error the term would remove, or does remove."""
        if term not in self._gains:
            other = self.minus(term) if term in self.terms else self.plus(term)
            self._gains[term] = abs(self.error - other.error)
        return self._gains[term]

    def slopes(self, feature: Doubles) -> Doubles:
        """By output, the signed root of the error that a straight line in `feature` removes."""
        line = self.unexplained(feature[:, None].astype(float))[:, 0]
        return np.asarray(line @ self.residual / (np.linalg.norm(line) + 1e-300))

    def is_straight(self, term: Term) -> bool:
        """Whether the outcome mostly rises or falls with a term that is not yet in the fit."""
        slopes = self.slopes(term.feature)
        return bool(slopes @ slopes >= _LINE_SHARE * self.gain(term) / len(slopes))
