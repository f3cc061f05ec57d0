"""The additive model of the outcome that the search builds, one interval at a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from .shapes import Floats, Shape

CLIP = 4.0  # standard deviations


def standardised(columns: Any) -> Any:
    centred = columns - columns.mean(axis=0)
    sd = np.sqrt(np.mean(centred * centred, axis=0))
    return centred / np.where(sd > 0, sd, 1)


class Stretch(Protocol):
    @property
    def variable(self) -> str: ...
    @property
    def a(self) -> int: ...
    @property
    def b(self) -> int: ...


@dataclass(frozen=True, eq=False)
class Term:
    """One variable's effect on the cells [a, b)."""

    variable: str
    shape: Shape
    a: int
    b: int
    feature: Floats
    p_value: float = 1.0
    stands_in_for: str = ""

    @property
    def columns(self) -> Floats:
        """The feature, and two more columns that let its link to the outcome bend."""
        line = standardised(self.feature.astype(float))
        clipped = np.clip(line, -CLIP, CLIP)
        return np.column_stack([line, clipped**2, np.tanh(1.5 * clipped)])

    def touches(self, other: Stretch) -> bool:
        return self.variable == other.variable and self.a <= other.b and other.a <= self.b


class Fit:
    """The least-squares fit of `targets` on covariates and terms.

    Attributes:
        basis: Orthonormal columns that span the fit.
        residual: (rows, outputs).
        error: Its sum of squares.
    """

    def __init__(self, targets: Floats, covariates: Floats, terms: Iterable[Term] = ()) -> None:
        self.targets, self.covariates, self.terms = targets, covariates, tuple(terms)
        columns = np.hstack([covariates, *(term.columns for term in self.terms)])
        vectors, sizes, _ = np.linalg.svd(columns, full_matrices=False)
        self.basis: Floats = vectors[:, sizes > 1e-7 * sizes[0]]
        self.residual = self.unexplained(targets)
        self.error = float(np.square(self.residual).sum())

    def unexplained(self, columns: Floats) -> Floats:
        return columns - self.basis @ (self.basis.T @ columns)

    def plus(self, *terms: Term) -> "Fit":
        return Fit(self.targets, self.covariates, (*self.terms, *terms))

    def minus(self, *terms: Term) -> "Fit":
        return Fit(self.targets, self.covariates, (t for t in self.terms if t not in terms))

    def gain(self, term: Term) -> float:
        """How much of the error the term would remove, or does remove."""
        if term in self.terms:
            return self.minus(term).error - self.error
        return self.error - self.plus(term).error
