"""An effect that is one fixed waveform, which simple shapes can only break into fragments."""

from dataclasses import replace
from math import log

import numpy as np
from scipy.linalg import solve_triangular

from .channels import Channels
from .model import Fit, Term
from .shapes import WAVEFORM, Floats

_CASES_PER_CELL = 10
_MAX_ERROR_LEFT = 0.75
_RIDGE = 1e-6


def join_fragments(
    channels: Channels, fit: Fit, terms: list[Term], n_cases: int, least_gain: float
) -> Fit:
    """Put a free weight for each cell of one stretch in place of some of a variable's `terms`.

    Only if that is clearly the better model, by the Bayesian information criterion for `n_cases`
    independent cases and by the error that it leaves, which must fall by `least_gain` or more.
    """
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

    weights = np.linalg.lstsq(cells[:, a:b], others.residual)[0]
    feature = channels.data["values"][:, a:b] @ np.linalg.svd(weights, full_matrices=False)[0][:, 0]
    whole = replace(seed, shape=WAVEFORM, a=a, b=b, feature=feature)
    fragments = list(filter(whole.touches, terms))
    if len(fragments) < 2:
        return fit
    joined = fit.minus(*fragments).plus(replace(whole, p_value=min(t.p_value for t in fragments)))
    share_left = min(np.exp(-price * (b - a)), _MAX_ERROR_LEFT)
    return joined if joined.error < min(fit.error * share_left, fit.error - least_gain) else fit


def _best_length(cells: Floats, residual: Floats, price: float) -> int:
    """How many of the first cells are worth their price."""
    gram = cells.T @ cells
    gram += (_RIDGE * np.trace(gram) / len(gram) + 1e-300) * np.eye(len(gram))
    steps = solve_triangular(np.linalg.cholesky(gram), cells.T @ residual, lower=True)
    left = 1 - np.cumsum(np.square(steps).sum(axis=1)) / np.square(residual).sum()
    return 1 + int(np.argmin(np.log(np.maximum(left, 1e-6)) + price * np.arange(len(left))))
