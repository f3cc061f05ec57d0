"""The few columns of the trend forest, which finds bends and interactions in slow changes."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag, eigh

from ..core.aliases import Doubles, Floats
from .table import InputTable, column_starts
from .terms import LinearProducts

_N_COMPONENTS = 8  # with their sums and differences, 20 columns for the forest
# 250 samples at 16 times are 4,000 differences, which give a correlation to 1 / sqrt(4000) = 0.016.
_MAX_ROWS, _N_TIMES = 250, 16
_FLOOR = 1e-8  # of a curve's variance: single precision leaves that much noise in any mixture


def trend_features(tables: Sequence[InputTable]) -> LinearProducts:
    """The source of the trend forest's columns.

    They are each scalar; each curve's mean, slope and fitted last value; and the least noisy
    mixtures of the curves' means and slopes.
    """
    widths = [len(table.trend) for table in tables]
    starts = column_starts(tables)
    columns = np.concatenate(
        [start + table.trend for start, table in zip(starts, tables, strict=False)]
    )
    owners = np.repeat(np.eye(len(tables)), widths, axis=0)
    loadings = np.eye(len(columns))
    curves = [k for k, table in enumerate(tables) if table.curve is not None and widths[k] == 2]
    for k in curves:
        # The fitted line's last value. The slope is scaled by the spread of an even grid.
        end = np.zeros((len(columns), 1))
        end[owners[:, k] > 0, 0] = tables[k].input.scale[tables[k].trend] * [1, np.sqrt(3)]
        loadings = np.hstack([loadings, end / np.linalg.norm(end)])
    if len(curves) > 1:
        components = _with_sums_and_differences(
            _minimum_noise_components([tables[k] for k in curves])[:, :_N_COMPONENTS]
        )
        mixtures = np.zeros((len(columns), components.shape[1]))
        mixtures[owners[:, curves].any(axis=1)] = components
        loadings = np.hstack([loadings, mixtures])
    shares = np.abs(loadings).T @ owners
    names = tuple(table.input.name for table in tables)
    return LinearProducts(
        names, columns, loadings[None], shares / shares.sum(axis=1, keepdims=True)
    )


def _sampled_differences(curve: Floats) -> Doubles:
    """A flat sample of first differences, taken at the same rows and times in every curve."""
    some, times = curve[:: 1 + len(curve) // _MAX_ROWS], np.arange(_N_TIMES) * (curve.shape[1] - 1)
    return np.subtract(
        some[:, times // _N_TIMES + 1], some[:, times // _N_TIMES], dtype=float
    ).ravel()


def _minimum_noise_components(tables: Sequence[InputTable]) -> Doubles:
    """Loadings of the mixtures of the curves' means and slopes with the least noise, best first.

    This is the minimum noise fraction transform (Green, Berman, Switzer and Craig, 1988). The noise
    is estimated from first differences, so fast changes that the curves share, such as a regime or
    a gust, cancel in the mixtures.
    """
    trends = np.hstack([table.values[:, table.trend] for table in tables], dtype=float)
    differences = np.array(
        [_sampled_differences(table.curve) for table in tables if table.curve is not None]
    )
    # In the units of the standardised means, and then of the slopes.
    scales = np.array([table.input.scale[table.trend] for table in tables]).T
    noise = block_diag(*((differences / s[:, None]) @ (differences / s[:, None]).T for s in scales))
    order = np.arange(trends.shape[1]).reshape(2, -1).T.ravel()
    noise = noise[np.ix_(order, order)] / differences.shape[1]
    noise += _FLOOR * np.diag(1 + np.diag(noise))
    vectors = eigh(trends.T @ trends, noise)[1][:, ::-1]
    return np.asarray(vectors / np.maximum((trends @ vectors).std(axis=0), _FLOOR))


def _with_sums_and_differences(components: Doubles) -> Doubles:
    """Add the pairwise sums and differences of the first half, since trees cannot cut obliquely."""
    first, second = (components[:, at] for at in np.triu_indices(components.shape[1] // 2, 1))
    return np.hstack([components, first + second, first - second])
