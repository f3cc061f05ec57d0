"""The model of what is known, which a test takes out of the outcome and of its candidates."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.linalg import eigh

from ..core.aliases import Doubles, Rows
from ..core.linear import NEGLIGIBLE_VARIANCE, orthonormal, spline_columns, standardised
from ..design import Design
from ..design.outcome import Outcome
from ..families.family import Family, Score
from ..inputs.curves import Curve
from ..stretches.cells import as_cells
from ..stretches.locator import Target
from .terms import Term
from .whitening import Whiten, count_cases, whitening

_N_CELLS = 64  # of a curve, for its principal components
_MAX_CONTROLS = 200
_MAX_FACTORS = 6  # the products grow with the square of this
_LEAST_WEIGHT = 0.1  # of the mean, so that one surprise cannot place an edge
_LEAST_NEW = 1e-6  # of a column's variance


@dataclass(frozen=True, eq=False)
class Baseline:
    """The outcome, and by variable the `known` columns (rows, columns) that every model holds."""

    outcome: Outcome
    known: Mapping[str, Doubles]

    @property
    def design(self) -> Design:
        return self.outcome.design

    @cached_property
    def whiten(self) -> Whiten:
        return whitening(self.outcome)

    @cached_property
    def n_spline(self) -> int:
        """Columns of a term. More cases show finer bends, at the usual rate for cubic splines."""
        n_cases = min(count_cases(self.design), self.outcome.family.n_informative)
        return max(int(n_cases**0.25), 1)

    @cached_property
    def columns(self) -> Doubles:
        """A constant, the design's trends and levels, and the known columns."""
        nuisance = [] if self.design.nuisance is None else [self.design.nuisance.toarray()]
        return np.hstack([np.ones((len(self.outcome), 1)), *nuisance, *self.known.values()])

    @cached_property
    def empty(self) -> Model:
        return Model(self, ())

    def take(self, rows: Rows) -> Baseline:
        return Baseline(self.outcome.take(rows), {n: each[rows] for n, each in self.known.items()})

    def without(self, name: str) -> Baseline:
        others = {other: each for other, each in self.known.items() if other != name}
        return Baseline(self.outcome, others) if name in self.known else self

    def for_regression(self, columns: Doubles) -> Doubles:
        """Centred; in a paired study, within each unit."""
        if self.design.contrast == "paired":
            columns = self.outcome.family.within(
                self.design.within(columns), self.design.sizes[self.design.units]
            )
        return np.asarray(columns - columns.mean(axis=0))


class Model:
    """The family's regression of the outcome on a baseline and some terms.

    Attributes
    ----------
    basis : array of shape (rows, columns)
        Orthonormal columns that span it, whitened.
    n_free : int
        The degrees of freedom that it leaves.
    """

    def __init__(self, baseline: Baseline, terms: Sequence[Term]) -> None:
        self.baseline, self.terms = baseline, tuple(terms)
        parts = (term.columns(baseline.n_spline) for term in terms)
        self.columns: Doubles = np.hstack([baseline.columns, *parts])
        self.basis = orthonormal(baseline.whiten(self.columns))
        self._products = _products(self.terms, len(self.columns))
        if self._products.shape[1]:
            self._add_products()
        self.n_free = max(count_cases(baseline.design) - self.basis.shape[1], 1)

    def _add_products(self) -> None:
        """Those that the Bayesian information criterion wants, one at a time."""
        n_cases, main = count_cases(self.baseline.design), self.baseline.empty.scores[0]
        left, residuals = (
            self.beyond(self.baseline.whiten(self._products)),
            self.beyond(main.residuals),
        )
        while self.basis.shape[1] < n_cases // 2:
            norms = np.square(left).sum(axis=0) + _LEAST_NEW * len(left)
            gains = np.square(residuals.T @ left).sum(axis=0) / norms
            if gains.max() * (n_cases - self.basis.shape[1]) <= np.log(n_cases) * _squares(
                residuals
            ):
                break
            new = orthonormal(left[:, [best := gains.argmax()]])
            self.basis, self.columns = (
                np.c_[self.basis, new],
                np.c_[self.columns, self._products[:, best]],
            )
            left, residuals = (each - new @ (new.T @ each) for each in (left, residuals))

    @cached_property
    def scores(self) -> list[Score]:
        """The family's residuals, whitened and beyond the basis."""
        found = self.baseline.outcome.family.scores(
            self._for_fit(self.columns), self.baseline.whiten
        )
        return [each._replace(residuals=self.beyond(each.residuals)) for each in found]

    @cached_property
    def error(self) -> float:
        """The share of the empty model's residuals that is left, by which models are compared."""
        return sum(
            each.prior * _squares(self.beyond(each.residuals)) / (_squares(each.residuals) or 1)
            for each in self.baseline.empty.scores
        )

    def beyond(self, whitened: Doubles) -> Doubles:
        return np.asarray(whitened - self.basis @ (self.basis.T @ whitened))

    def target(self, feature: Doubles, *, linearise: bool = False) -> Target:
        """The one combination of the residuals that `feature` tells most of.

        With `linearise`, the working response of the fit with that feature, if the score is its.
        """
        column, found = self.on(feature).residual, []
        for each in self.scores:
            products = each.residuals.T @ column
            sign = np.sign(products) if len(products) == 1 else 1
            residual = each.residuals @ (sign * products / (np.linalg.norm(products) or 1))
            target = Target(residual, self.basis, self.baseline.whiten, self.n_free)
            found.append((target.regress(feature[:, None])[1][0] - each.n_free / 2, each, target))
        _, score, target = max(found, key=lambda each: each[0])
        family = self.baseline.outcome.family
        if linearise and score.is_of_fit:
            return self.working_response(family, feature[:, None])
        return target

    def working_response(self, family: Family, further: Doubles) -> Target:
        """That of the fit with `further` columns, on the scale of the link.

        Least squares on it are one step of Fisher scoring (McCullagh and Nelder, 1989).
        """
        baseline, columns = self.baseline, self._for_fit(np.c_[self.columns, further])
        fit = family.fit(columns, baseline.whiten)
        weights = np.ones(len(columns)) if fit.weights is None else fit.weights
        roots = np.sqrt(np.maximum(weights, _LEAST_WEIGHT * weights.mean()))[:, None]

        def whiten(values: Doubles) -> Doubles:
            return baseline.whiten(roots * baseline.for_regression(values))

        # Least squares leave their residuals whitened.
        left = (
            np.c_[fit.residuals] if fit.weights is None else whiten(np.c_[fit.residuals] / roots**2)
        )
        working = (whiten(np.c_[columns @ fit.coefficients]) + left)[:, 0]
        basis = orthonormal(np.c_[whiten(self.columns), baseline.whiten(roots)])
        # The dispersion is at least the family's, though nearly separated classes leave less.
        pearson = np.inf if fit.weights is None else np.square(left).sum()
        n_free = int(min(self.n_free, pearson + 2))
        return Target(working - basis @ (basis.T @ working), basis, whiten, n_free)

    def _for_fit(self, columns: Doubles) -> Doubles:
        return np.asarray(
            orthonormal(self.baseline.for_regression(columns)) * np.sqrt(len(columns))
        )

    def gain(self, columns: Doubles) -> float:
        """About the rise in log likelihood that these columns would bring."""
        new, main = orthonormal(self.baseline.whiten(columns), self.basis), self.scores[0]
        share = _squares(new.T @ main.residuals) / (_squares(main.residuals) or 1)
        return float(-self.n_free * main.n_free / 2 * np.log1p(-min(share, 1 - 1e-12)))

    def on(self, column: Doubles) -> Target:
        """With a column in the place of the outcome."""
        residual = self.beyond(self.baseline.whiten(standardised(column)[:, None]))[:, 0]
        return Target(residual, self.basis, self.baseline.whiten, self.n_free)

    def controls(self, components: Iterable[Doubles], further: Sequence[Doubles]) -> Doubles:
        """Orthonormal columns beyond the basis, which may hold what the terms fit badly.

        They are the terms' products, `further` columns, finer splines, and the `components` of
        curves, as room allows.
        """
        n_spline, empty = 2 * self.baseline.n_spline + 1, self.columns[:, :0]
        splines = (spline_columns(term.feature, n_spline) for term in self.terms if not term.sides)
        first, parts = np.hstack([self._products, *further, *splines]), [empty, *components]
        # The curves' components take turns, so that each gets its largest in.
        ranks = np.concatenate([np.arange(part.shape[1]) for part in parts])
        columns = np.c_[first, np.hstack(parts)[:, np.argsort(ranks, kind="stable")]]
        whitened = self.baseline.whiten(standardised(columns[:, : 2 * _MAX_CONTROLS]))
        found, n_found = np.empty((min(self.n_free // 2, _MAX_CONTROLS), len(columns))), 0
        for column in self.beyond(whitened).T:
            if n_found < len(found):
                left = column - found[:n_found] @ column @ found[:n_found]
                if left @ left > _LEAST_NEW * len(column):
                    found[n_found], n_found = left / np.linalg.norm(left), n_found + 1
        return found[:n_found].T


def _products(terms: Sequence[Term], n_rows: int) -> Doubles:
    """Of any two of the first terms, and of each with the square of the other."""
    sides = [side for term in terms for side in term.sides or [term]][:_MAX_FACTORS]
    pairs = list(combinations((standardised(side.feature) for side in sides), 2))
    columns = [*(a * b for a, b in pairs), *(a * b * c for a, b in pairs for c in (a, b))]
    return standardised(np.column_stack([np.empty((n_rows, 0)), *columns]))


def curve_components(curves: Mapping[str, Curve], name: str) -> list[Doubles]:
    """Principal components of a curve, for smooth weights of any shape, and of its squares."""
    values = curves[name].values
    centred = values - values.mean(axis=0, dtype=float)
    return [principal_components(as_cells(each, _N_CELLS)[0]) for each in (centred, centred**2)]


def principal_components(values: Doubles) -> Doubles:
    """(rows, components), the largest first."""
    centred = values - values.mean(axis=0)
    variances, loadings = eigh(centred.T @ centred)
    return np.asarray(
        centred @ loadings[:, variances > NEGLIGIBLE_VARIANCE * variances[-1]][:, ::-1]
    )


def _squares(values: Doubles) -> float:
    return float(np.square(values).sum())
