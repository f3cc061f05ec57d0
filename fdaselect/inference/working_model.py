"""The working model: the regression on what is known so far, given which candidates are tested."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from ..core.aliases import Doubles, Rows
from ..core.linear import (
    orthonormal,
    principal_components,
    project_out,
    spline_columns,
    standardised,
)
from ..design import Design
from ..design.outcome import Outcome
from ..families.family import Family, ScoreResiduals
from ..inputs.curves import Curve
from ..stretches.bins import bin_means
from ..stretches.locator import WorkingResponse
from .terms import Term
from .whitening import Whiten, count_cases, whitening

_N_BINS = 64  # of a curve, for the principal components that serve as controls
_MAX_CONTROLS = 200  # bounds the cost of a scan, which multiplies each control with each candidate
_MAX_FACTORS = 6  # terms whose products are considered; those grow with the square of this
_MIN_WEIGHT = 0.1  # relative to the mean weight, so that one badly fitted row cannot place an edge
_MIN_NEW_VARIANCE = 1e-6  # a column that keeps less of its variance is collinear with the others


@dataclass(frozen=True, eq=False)
class Baseline:
    """The outcome, and the covariates that every model holds.

    `known` has the columns (rows, columns) of each variable in `adjust_for`.
    """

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
        """The columns of a term's spline: the fourth root of the number of cases."""
        n_cases = min(count_cases(self.design), self.outcome.family.effective_size)
        return max(int(n_cases**0.25), 1)

    @cached_property
    def columns(self) -> Doubles:
        """A constant, the design's nuisance columns, and the covariates."""
        nuisance = [] if self.design.nuisance is None else [self.design.nuisance.toarray()]
        return np.hstack([np.ones((len(self.outcome), 1)), *nuisance, *self.known.values()])

    @cached_property
    def null_model(self) -> WorkingModel:
        """The working model without any term."""
        return WorkingModel(self, ())

    def take(self, rows: Rows) -> Baseline:
        """The same for these rows."""
        return Baseline(self.outcome.take(rows), {n: each[rows] for n, each in self.known.items()})

    def without(self, name: str) -> Baseline:
        """The same without the covariate `name`, if it is one."""
        others = {other: each for other, each in self.known.items() if other != name}
        return Baseline(self.outcome, others) if name in self.known else self

    def centred(self, columns: Doubles) -> Doubles:
        """Centre columns for the family's regression; in a paired study, within each unit."""
        if self.design.contrast == "paired":
            columns = self.outcome.family.scale_within_units(
                self.design.within(columns), self.design.sizes[self.design.units]
            )
        return np.asarray(columns - columns.mean(axis=0))


class WorkingModel:
    """The regression of the outcome on a baseline and some terms.

    Attributes
    ----------
    columns : array of shape (rows, columns)
        The design matrix.
    basis : array of shape (rows, columns)
        An orthonormal basis of the whitened design matrix.
    dof : int
        The residual degrees of freedom.
    """

    def __init__(self, baseline: Baseline, terms: Sequence[Term]) -> None:
        self.baseline, self.terms = baseline, tuple(terms)
        parts = (term.columns(baseline.n_spline) for term in terms)
        self.columns: Doubles = np.hstack([baseline.columns, *parts])
        self.basis = orthonormal(baseline.whiten(self.columns))
        self._products = _products(self.terms, len(self.columns))
        if self._products.shape[1]:
            self._add_products()
        self.dof = max(count_cases(baseline.design) - self.basis.shape[1], 1)

    def _add_products(self) -> None:
        """Add products of the terms one at a time, for as long as the BIC improves."""
        n_cases, main = count_cases(self.baseline.design), self.baseline.null_model.scores[0]
        left = self.residualise(self.baseline.whiten(self._products))
        residuals = self.residualise(main.residuals)
        while self.basis.shape[1] < n_cases // 2:
            norms = np.square(left).sum(axis=0) + _MIN_NEW_VARIANCE * len(left)
            gains = np.square(residuals.T @ left).sum(axis=0) / norms
            penalty = np.log(n_cases) * _sum_of_squares(residuals)
            if gains.max() * (n_cases - self.basis.shape[1]) <= penalty:
                break
            new = orthonormal(left[:, [best := gains.argmax()]])
            self.basis = np.c_[self.basis, new]
            self.columns = np.c_[self.columns, self._products[:, best]]
            left, residuals = (project_out(each, new) for each in (left, residuals))

    @cached_property
    def scores(self) -> list[ScoreResiduals]:
        """The family's score residuals under this model, whitened and residualised."""
        found = self.baseline.outcome.family.scores(
            self._fitting_basis(self.columns), self.baseline.whiten
        )
        return [each._replace(residuals=self.residualise(each.residuals)) for each in found]

    @cached_property
    def unexplained(self) -> float:
        """The share of the null model's residual sum of squares that is left: 1 - R²."""
        return sum(
            each.prior
            * _sum_of_squares(self.residualise(each.residuals))
            / (_sum_of_squares(each.residuals) or 1)
            for each in self.baseline.null_model.scores
        )

    def residualise(self, whitened: Doubles) -> Doubles:
        """Project the model's columns out of columns that are whitened already."""
        return project_out(whitened, self.basis)

    def response_for(self, feature: Doubles, *, linearise: bool = False) -> WorkingResponse:
        """The single residual against which to locate a term like `feature`.

        An outcome with several classes has several residuals. This is the combination of them that
        `feature` explains best. With `linearise`, and if that residual comes from the family's own
        fit, it is the working response of the fit that includes `feature`.
        """
        column, found = self.on(feature).residual, []
        for each in self.scores:
            products = each.residuals.T @ column
            sign = np.sign(products) if len(products) == 1 else 1
            residual = each.residuals @ (sign * products / (np.linalg.norm(products) or 1))
            target = WorkingResponse(residual, self.basis, self.baseline.whiten, self.dof)
            found.append((target.regress(feature[:, None])[1][0] - each.dof / 2, each, target))
        _, score, target = max(found, key=lambda each: each[0])
        family = self.baseline.outcome.family
        if linearise and score.is_of_fit:
            return self.working_response(family, feature[:, None])
        return target

    def working_response(self, family: Family, further: Doubles) -> WorkingResponse:
        """The working response of this model with `further` columns, on the scale of the link.

        Least squares on it are one step of Fisher scoring (McCullagh and Nelder, 1989).
        """
        baseline, columns = self.baseline, self._fitting_basis(np.c_[self.columns, further])
        fit = family.fit(columns, baseline.whiten)
        weights = np.ones(len(columns)) if fit.weights is None else fit.weights
        roots = np.sqrt(np.maximum(weights, _MIN_WEIGHT * weights.mean()))[:, None]

        def whiten(values: Doubles) -> Doubles:
            return baseline.whiten(roots * baseline.centred(values))

        # Least squares leave their residuals whitened.
        left = (
            np.c_[fit.residuals] if fit.weights is None else whiten(np.c_[fit.residuals] / roots**2)
        )
        working = (whiten(np.c_[columns @ fit.coefficients]) + left)[:, 0]
        basis = orthonormal(np.c_[whiten(self.columns), baseline.whiten(roots)])
        # The dispersion is at least the family's, though nearly separated classes leave less.
        pearson = np.inf if fit.weights is None else np.square(left).sum()
        dof = int(min(self.dof, pearson + 2))
        return WorkingResponse(project_out(working, basis), basis, whiten, dof)

    def _fitting_basis(self, columns: Doubles) -> Doubles:
        """Uncorrelated columns of variance 1 that span these, as `Family.fit` needs."""
        return np.asarray(orthonormal(self.baseline.centred(columns)) * np.sqrt(len(columns)))

    def log_likelihood_gain(self, columns: Doubles) -> float:
        """The approximate rise in log likelihood from adding these columns."""
        new, main = orthonormal(self.baseline.whiten(columns), self.basis), self.scores[0]
        share = _sum_of_squares(new.T @ main.residuals) / (_sum_of_squares(main.residuals) or 1)
        return float(-self.dof * main.dof / 2 * np.log1p(-min(share, 1 - 1e-12)))

    def on(self, column: Doubles) -> WorkingResponse:
        """Residualise `column`, so that it can be regressed on others in the outcome's place."""
        residual = self.residualise(self.baseline.whiten(standardised(column)[:, None]))[:, 0]
        return WorkingResponse(residual, self.basis, self.baseline.whiten, self.dof)

    def controls(self, components: Iterable[Doubles], further: Sequence[Doubles]) -> Doubles:
        """Orthonormal control columns, which can absorb what the model's terms fit badly.

        In order, and as far as the degrees of freedom allow: the terms' products, the `further`
        columns, finer splines of the terms, and the principal `components` of curves. All are
        orthogonal to the model.
        """
        n_spline, empty = 2 * self.baseline.n_spline + 1, self.columns[:, :0]
        splines = (spline_columns(term.feature, n_spline) for term in self.terms if not term.sides)
        first, parts = np.hstack([self._products, *further, *splines]), [empty, *components]
        # The curves' components take turns, so that each gets its largest in.
        ranks = np.concatenate([np.arange(part.shape[1]) for part in parts])
        columns = np.c_[first, np.hstack(parts)[:, np.argsort(ranks, kind="stable")]]
        whitened = self.baseline.whiten(standardised(columns[:, : 2 * _MAX_CONTROLS]))
        found, n_found = np.empty((min(self.dof // 2, _MAX_CONTROLS), len(columns))), 0
        for column in self.residualise(whitened).T:
            if n_found < len(found):
                left = column - found[:n_found] @ column @ found[:n_found]
                if left @ left > _MIN_NEW_VARIANCE * len(column):
                    found[n_found], n_found = left / np.linalg.norm(left), n_found + 1
        return found[:n_found].T


def _products(terms: Sequence[Term], n_rows: int) -> Doubles:
    """For each two of the first terms a and b, the standardised columns ab, a²b and ab²."""
    sides = [side for term in terms for side in term.sides or [term]][:_MAX_FACTORS]
    pairs = list(combinations((standardised(side.feature) for side in sides), 2))
    columns = [*(a * b for a, b in pairs), *(a * b * c for a, b in pairs for c in (a, b))]
    return standardised(np.column_stack([np.empty((n_rows, 0)), *columns]))


def curve_components(curves: Mapping[str, Curve], name: str) -> list[Doubles]:
    """The principal component scores of a centred curve, and those of its square."""
    values = curves[name].values
    centred = values - values.mean(axis=0, dtype=float)
    return [principal_components(bin_means(each, _N_BINS)[0]) for each in (centred, centred**2)]


def _sum_of_squares(values: Doubles) -> float:
    return float(np.square(values).sum())
