"""Whitening: transforming rows so that least squares on them is generalised least squares."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ..core.aliases import Doubles
from ..design import Design
from ..design.outcome import Outcome

Whiten = Callable[[Doubles], Doubles]

# The lowest order of autoregression that follows a smooth series as well as a rough one.
_N_LAGS = 2


def count_cases(design: Design) -> int:
    """The number of independent observations that whitening leaves, before any fit.

    That is the clusters if the outcome varies only between them, the rows less the clusters in a
    paired study, and otherwise the rows.
    """
    n_rows = len(design.units)
    by_contrast = {"between": design.n_units, "paired": n_rows - design.n_units}
    return n_rows if design.is_series else by_contrast.get(design.contrast, n_rows)


def whitening(outcome: Outcome) -> Whiten:
    """The function that whitens columns (rows, columns) under the outcome's design.

    For a series in time, it is the outcome's autoregressive filter (Cochrane and Orcutt, 1949).
    """
    design = outcome.design
    if not design.is_series or design.sequence is None:
        return design.whiten
    rows = np.lexsort((design.sequence, design.blocks))
    lagged = np.lib.stride_tricks.sliding_window_view(rows, _N_LAGS + 1)
    lagged = lagged[design.blocks[lagged[:, 0]] == design.blocks[lagged[:, -1]]]
    series = design.adjust(outcome.targets)[lagged].transpose(0, 2, 1).reshape(-1, _N_LAGS + 1)
    weights = np.r_[-np.linalg.lstsq(series[:, :-1], series[:, -1])[0], 1]
    # A block's first rows have no past, and are only scaled down to the size of the innovations.
    alone = np.setdiff1d(rows, lagged[:, -1])
    scale = np.linalg.norm(series @ weights) / (np.linalg.norm(series[:, -1]) or 1)
    entries = np.r_[np.tile(weights, len(lagged)), np.full(len(alone), scale)]
    places = np.r_[np.repeat(lagged[:, -1], _N_LAGS + 1), alone], np.r_[lagged.ravel(), alone]
    matrix = sparse.csr_array((entries, places), shape=(len(rows), len(rows)))
    return lambda columns: np.asarray(matrix @ columns)
