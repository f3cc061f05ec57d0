"""Placing a peak, a trough or a range, which no running sum gives."""

import numpy as np

from .channels import Channels
from .model import Fit, Term
from .shapes import Edges, Shape

_N_SWEEPS = 2
_MAX_EDGES = 64  # tried for one end at a time
_MIN_NEW_SHARE = 1e-4  # of a feature's variance; less is rounding, not news


def locate_extreme(channels: Channels, fit: Fit, start: Term, shape: Shape) -> Term:
    """Each edge in turn moves to its median by likelihood, while the other stays."""
    a, b = start.a, max(start.b, start.a + shape.min_width)
    a, b = min(a, channels.n_cells - shape.min_width), min(b, channels.n_cells)
    for sweep in range(_N_SWEEPS):
        # The first sweep reaches far in long steps, and the last is exact.
        reach = max(b - a, 4) if sweep == 0 else _MAX_EDGES // 8
        moves = np.arange(-reach, reach + 1, -(-2 * reach // _MAX_EDGES))
        ends = np.unique(np.clip(b + moves, a + shape.min_width, channels.n_cells))
        b = int(ends[_likely(channels, fit, shape, np.full_like(ends, a), ends)])
        starts = np.unique(np.clip(a + moves, 0, b - shape.min_width))
        a = int(starts[_likely(channels, fit, shape, starts, np.full_like(starts, b))])
    return Term.on(channels, start.variable, shape, a, b)


def _likely(channels: Channels, fit: Fit, shape: Shape, a: Edges, b: Edges) -> int:
    features = channels.features(shape, a, b).astype(float)
    new = fit.unexplained(features)
    norms = np.square(new).sum(axis=0) + _MIN_NEW_SHARE * np.square(features).sum(axis=0) + 1e-300
    shares = np.square(fit.residual.T @ new).sum(axis=0) / norms / (fit.error + 1e-300)
    log_weights = -fit.n_free * fit.residual.shape[1] / 2 * np.log1p(-np.minimum(shares, 1 - 1e-7))
    weights = np.cumsum(np.exp(log_weights - log_weights.max()))
    return int(np.searchsorted(weights, weights[-1] / 2))
