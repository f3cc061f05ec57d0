"""An effect that is one fixed waveform, which simple shapes can only break into fragments."""

from dataclasses import replace
from math import log

import numpy as np
from scipy.linalg import solve_triangular

from ..core.aliases import Doubles
from .channels import Channels
from .model import Fit, Term
from .shapes import WAVEFORM

_CASES_PER_CELL = 10
_SHAPE_PARAMETERS = 3  # two edges and a size
_RIDGE = 1e-6
_N_FOLDS = 5


def join_fragments(channels: Channels, fit: Fit, variable: str, least_gain: float) -> Fit:
    """Put a free weight for each cell of one stretch in place of some of a variable's terms.

    Only if that is the better model by the Bayesian information criterion.
    """
    terms, n_cases = [t for t in fit.terms if t.variable == variable], fit.baseline.n_cases
    if len(terms) < 2:
        return fit
    widest, seed = n_cases // _CASES_PER_CELL, max(terms, key=fit.gain)
    price = log(n_cases) / n_cases  # of one cell, in log error
    a, b = seed.a, seed.b
    if b - a >= widest:
        return fit
    others = fit.minus(*terms)
    cells = others.unexplained(channels.data["values"].astype(float))
    for _ in range(3):
        b = a + _best_length(cells[:, a : a + widest], others.residual, price)
        a = b - _best_length(cells[:, max(b - widest, 0) : b][:, ::-1], others.residual, price)

    weights = _weights(cells[:, a:b], others.residual)
    whole = replace(
        seed, shape=WAVEFORM, a=a, b=b, feature=channels.data["values"][:, a:b] @ weights
    )
    fragments = list(filter(whole.touches, terms))
    if len(fragments) < 2:
        return fit
    joined = fit.minus(*fragments).plus(whole)
    extra = (b - a) - _SHAPE_PARAMETERS * len(fragments)
    gain = log((fit.error + 1e-300) / fit.n_free) - log((joined.error + 1e-300) / joined.n_free)
    # On large data any misfit is worth its price, but simple shapes say more to a reader.
    matters = extra <= _SHAPE_PARAMETERS or joined.error < fit.error - least_gain
    return joined if matters and gain > price * extra else fit


def held_out_feature(channels: Channels, others: Fit, term: Term) -> Doubles:
    """The term's feature; for a waveform, each row's with weights from the other folds' units."""
    if term.shape is not WAVEFORM:
        return term.feature
    values = channels.data["values"][:, term.a : term.b].astype(float)
    cells, folds = others.unexplained(values), others.baseline.design.units % _N_FOLDS
    feature, usual = np.empty(len(values)), _weights(cells, others.residual)
    for fold in range(_N_FOLDS):
        weights = _weights(cells[folds != fold], others.residual[folds != fold])
        feature[folds == fold] = values[folds == fold] @ weights * np.sign(weights @ usual)
    return feature


def _weights(cells: Doubles, residual: Doubles) -> Doubles:
    """The direction, of length 1, in which the cells predict the outputs best."""
    weights = np.linalg.lstsq(cells, residual)[0]
    return np.asarray(np.linalg.svd(weights, full_matrices=False)[0][:, 0])


def _best_length(cells: Doubles, residual: Doubles, price: float) -> int:
    """How many of the first cells are worth their price."""
    gram = cells.T @ cells
    gram += (_RIDGE * np.trace(gram) / len(gram) + 1e-300) * np.eye(len(gram))
    steps = solve_triangular(np.linalg.cholesky(gram), cells.T @ residual, lower=True)
    left = 1 - np.cumsum(np.square(steps).sum(axis=1)) / np.square(residual).sum()
    return 1 + int(np.argmin(np.log(np.maximum(left, 1e-6)) + price * np.arange(len(left))))
