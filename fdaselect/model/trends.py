"""A few columns for a forest that sees bends and interactions in slow changes."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag, eigh

from ..core.aliases import Doubles, Floats
from .table import Part
from .terms import Factors

_N_COMPONENTS = 8
_MAX_ROWS, _N_TIMES = 250, 16  # give a correlation to 0.02
_FLOOR = 1e-8  # of a curve's variance: single precision leaves that much noise in any mixture


def trend_factors(parts: Sequence[Part]) -> Factors:
    """Each scalar, each curve's mean, slope and end, and the mixtures with the least noise."""
    widths = [len(part.trend) for part in parts]
    starts = np.cumsum([0, *(part.values.shape[1] for part in parts)])
    columns = np.concatenate(
        [start + part.trend for start, part in zip(starts, parts, strict=False)]
    )
    owners = np.repeat(np.eye(len(parts)), widths, axis=0)
    loadings = np.eye(len(columns))
    curves = [k for k, part in enumerate(parts) if part.curve is not None and widths[k] == 2]
    for k in curves:
        # The fitted line's last value. The slope is scaled by the spread of an even grid.
        end = np.zeros((len(columns), 1))
        end[owners[:, k] > 0, 0] = parts[k].input.scale[parts[k].trend] * [1, np.sqrt(3)]
        loadings = np.hstack([loadings, end / np.linalg.norm(end)])
    if len(curves) > 1:
        found = _with_diagonals(_least_noisy([parts[k] for k in curves])[:, :_N_COMPONENTS])
        mixtures = np.zeros((len(columns), found.shape[1]))
        mixtures[owners[:, curves].any(axis=1)] = found
        loadings = np.hstack([loadings, mixtures])
    shares = np.abs(loadings).T @ owners
    names = tuple(part.input.name for part in parts)
    return Factors(names, columns, loadings[None], shares / shares.sum(axis=1, keepdims=True))


def _steps(curve: Floats) -> Doubles:
    """Some changes from one value to the next, at the same places in every curve."""
    some, times = curve[:: 1 + len(curve) // _MAX_ROWS], np.arange(_N_TIMES) * (curve.shape[1] - 1)
    return np.subtract(
        some[:, times // _N_TIMES + 1], some[:, times // _N_TIMES], dtype=float
    ).ravel()


def _least_noisy(parts: Sequence[Part]) -> Doubles:
    """Minimum noise fraction components (Green, Berman, Switzer and Craig, 1988), the best first.

    The noise is what changes from step to step, so that which the curves share there, such as a
    regime or a gust, cancels.
    """
    trends = np.hstack([part.values[:, part.trend] for part in parts], dtype=float)
    steps = np.array([_steps(part.curve) for part in parts if part.curve is not None])
    # In the units of the standardised means, and then of the slopes.
    scales = np.array([part.input.scale[part.trend] for part in parts]).T
    noise = block_diag(*((steps / s[:, None]) @ (steps / s[:, None]).T for s in scales))
    order = np.arange(trends.shape[1]).reshape(2, -1).T.ravel()
    noise = noise[np.ix_(order, order)] / steps.shape[1]
    noise += _FLOOR * np.diag(1 + np.diag(noise))
    vectors = eigh(trends.T @ trends, noise)[1][:, ::-1]
    return np.asarray(vectors / np.maximum((trends @ vectors).std(axis=0), _FLOOR))


def _with_diagonals(components: Doubles) -> Doubles:
    """And the sums and differences of the better half, since trees cut only along their columns."""
    first, second = (components[:, at] for at in np.triu_indices(components.shape[1] // 2, 1))
    return np.hstack([components, first + second, first - second])
