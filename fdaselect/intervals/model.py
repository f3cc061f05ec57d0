"""The additive model of the outcome that the search builds, one term at a time."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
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

    @classmethod
    def on(cls, channels: Channels, variable: str, shape: Shape, a: int, b: int) -> Term:
        return cls(variable, shape, a, b, channels.features(shape, a, b)[:, 0].astype(float))

    def touches(self, other: Term) -> bool:
        return self.variable == other.variable and self.a <= other.b and other.a <= self.b


class Fit:
    """The least-squares fit of the outcome on a baseline and a spline in each term.

    Attributes
    ----------
    basis : array of shape (rows, columns)
        Orthonormal columns that span the fit. Like `residual`, it is whitened by the design.
    residual : array of shape (rows, outputs)
    error : float
        The residual's sum of squares.
    """

    def __init__(self, baseline: Baseline, terms: Iterable[Term] = ()) -> None:
        self.baseline, self.terms, self.whiten = baseline, tuple(terms), baseline.design.whiten
        splines = (spline_columns(term.feature, baseline.n_spline_columns) for term in self.terms)
        self.term_columns = np.hstack([baseline.targets[:, :0], *splines])
        added = orthonormal(self.whiten(self.term_columns), beyond=baseline.basis)
        self.basis = np.hstack([baseline.basis, added])
        self.residual = self.unexplained(baseline.targets)
        self.error = float(np.square(self.residual).sum())

    @cached_property
    def n_free(self) -> int:
        return max(self.baseline.n_cases - self.basis.shape[1], 1)

    def unexplained(self, columns: Doubles) -> Doubles:
        columns = self.whiten(columns)
        return np.asarray(columns - self.basis @ (self.basis.T @ columns))

    def plus(self, *terms: Term) -> Fit:
        return Fit(self.baseline, (*self.terms, *terms))

    def beside(self, *blocks: Block) -> Fit:
        return Fit(self.baseline.plus(blocks), self.terms)

    def as_baseline(self) -> Baseline:
        """With a block for each term."""
        n_columns = self.baseline.n_spline_columns
        blocks = (Block((t.variable,), spline_columns(t.feature, n_columns)) for t in self.terms)
        return self.baseline.plus(blocks)

    def minus(self, *terms: Term) -> Fit:
        return Fit(self.baseline, (term for term in self.terms if term not in terms))

    def without(self, variable: str) -> Fit:
        own = [term for term in self.terms if term.variable == variable]
        return self.minus(*own) if own else self

    def gain(self, term: Term) -> float:
        """How much of the error the term would remove, or does remove."""
        if term in self.terms:
            return self.minus(term).error - self.error
        return self.error - self.plus(term).error

    def slopes(self, feature: Doubles) -> Doubles:
        """By output, the signed root of the error that a straight line in `feature` removes."""
        line = self.unexplained(feature[:, None].astype(float))[:, 0]
        return np.asarray(line @ self.residual / (np.linalg.norm(line) + 1e-300))

    def is_straight(self, term: Term) -> bool:
        """Whether the outcome mostly rises or falls with a term that is not yet in the fit."""
        slopes = self.slopes(term.feature)
        return bool(slopes @ slopes >= _LINE_SHARE * self.gain(term) / len(slopes))
