"""Interactions: two stretches, or a stretch and a scalar, that matter through their product."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ..core.aliases import Columns, Doubles, Mask
from ..core.linear import standardised
from ..inputs.curves import Curve
from ..inputs.scalars import as_columns
from ..stretches.locator import locate
from ..stretches.summaries import LEVEL, dyadic_grid
from .candidates import CandidateBatch, Candidates, unit_columns
from .terms import SummaryForm, Term, Terms
from .working_model import WorkingModel

_N_FINEST = 8  # a factor spans at least this part of a curve; the pairs grow with its square
_MAX_PAIRS = 6000  # cost about as much as all the single candidates of a small study


def interaction_factors(name: str, curve: Curve | pd.Series) -> list[Term]:
    """A variable's possible factors: a curve's means on a coarse grid, or a scalar's columns."""
    if not isinstance(curve, Curve):
        columns = as_columns(curve)
        # Of two categories, the first's indicator only mirrors the second's.
        used = [1] if columns.shape[1] == 2 else range(columns.shape[1])
        return [Term((name,), columns[:, k], column=k) for k in used]
    edges = dyadic_grid(len(curve.times), max(len(curve.times) // _N_FINEST, 1))
    stretches = zip(LEVEL.over(curve, *edges).T, *(each.tolist() for each in edges), strict=True)
    return [
        Term((name,), each, form=SummaryForm(LEVEL), start=a, stop=b) for each, a, b in stretches
    ]


@dataclass(frozen=True, eq=False)
class Pairs:
    """Candidate interactions: the products of the `factors` at the positions `sides` (2, pairs)."""

    factors: Sequence[Term]
    sides: Columns
    candidates: Candidates

    def between(self, variables: tuple[str, ...]) -> Mask:
        """A mask of the pairs whose factors belong to these two variables, in this order."""
        names = np.array([factor.variable for factor in self.factors])[self.sides]
        return np.asarray((np.array(variables) == names.T).all(axis=1))

    def term(self, at: int, curves: Mapping[str, Curve], model: WorkingModel) -> Term:
        """The term for the pair at position `at`, each stretch located in turn given the other."""
        sides = [self.factors[k] for k in self.sides[:, at]]
        target = model.response_for(Term.product(*sides).feature)
        for turn in (0, 1, 0, 1):
            side, partner = sides[turn], sides[1 - turn]
            if side.is_stretch and side.form == SummaryForm(LEVEL):
                curve = curves[side.variable]
                limits = 0, len(curve.times)
                if partner.variable == side.variable:
                    is_first = side.start < partner.start
                    limits = (0, partner.start) if is_first else (partner.stop, limits[1])
                products = partial(_products, curve, standardised(partner.feature))
                start, stop, *_ = locate(products, target, (side.start, side.stop), limits)
                feature = LEVEL.of(curve, start, stop)
                sides[turn] = replace(side, feature=feature, start=start, stop=stop)
        return Term.product(*sides)


def _products(curve: Curve, partner: Doubles, starts: Columns, stops: Columns) -> Doubles:
    """The curve's standardised mean on each stretch, times the other factor."""
    return standardised(LEVEL.over(curve, starts, stops)) * partner[:, None]


def screen_pairs(factors: Terms, model: WorkingModel) -> Pairs | None:
    """Build the candidate interactions of these factors and the model's terms, if there are any.

    If the pairs are too many, one side must be a term, a scalar, or a factor whose square goes with
    the squared residuals, as that of a true interaction does. Flipping signs leaves squared
    residuals as they are, so this screening does not bias the test.
    """
    known = [term for term in model.terms if term.form and not term.form.folded]
    terms = [*known, *factors]
    if len(terms) < 2:
        return None
    values = standardised(np.column_stack([term.feature for term in terms]))
    sizes = sum(standardised(np.square(each.residuals).sum(axis=1)) for each in model.scores)
    hints = sizes @ standardised(np.square(values)) / np.sqrt(len(values))
    # The hints are z-scores. Terms and scalars start where a stretch would stand out.
    hints += 3 * np.array([term in known or not term.is_stretch for term in terms])
    order, n_first = np.argsort(-hints, kind="stable"), _MAX_PAIRS // len(terms) + 1
    n_first = len(terms) if len(terms) ** 2 <= 2 * _MAX_PAIRS else n_first
    first, second = order[np.array(np.triu_indices(n_first, 1, len(terms)))]
    names = np.unique([term.variable for term in terms], return_inverse=True)[1]
    starts, stops = np.array([(term.start, term.stop) for term in terms]).T
    # Stretches that meet make a square, which is a single stretch's business.
    apart = (starts[first] > stops[second]) | (starts[second] > stops[first])
    if not (sides := np.array([first, second])[:, apart | (names[first] != names[second])]).size:
        return None
    single = np.ascontiguousarray(values.T, np.float32)
    features = unit_columns([(single[sides[0]] * single[sides[1]]).T], model.baseline.whiten)
    # Every variable has the same weight, however many its factors.
    weights = 1 / np.bincount(names)[names]
    by_first_side = np.split(weights[sides].prod(axis=0), np.flatnonzero(np.diff(sides[0])) + 1)
    batches = [CandidateBatch(prior, None) for prior in by_first_side]
    return Pairs(terms, sides, Candidates(features, batches))


def max_product_r2(factors: Terms, feature: Doubles) -> float:
    """The largest squared correlation, roughly, of `feature` with a product of two factors."""
    values = standardised(
        np.array([each.feature for each in factors], np.float32).T.reshape(len(feature), -1)
    )
    products = (values.T * standardised(feature).astype(np.float32)) @ values
    norms = np.square(values.T) @ np.square(values) + 1
    return float((np.square(products) / norms).max(initial=0) / len(feature))
