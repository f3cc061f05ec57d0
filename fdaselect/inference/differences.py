"""Function-on-scalar regression: each curve's change with the outcome, at every time.

The simultaneous band is that of the multiplier-t bootstrap with random signs (Telschow and
Schwartzman, 2022).
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ..core.aliases import Doubles, Floats
from ..core.linear import NEGLIGIBLE_VARIANCE, orthonormal, project_out
from ..design import Design
from ..design.dependence import intraclass_correlation
from ..design.structure import MAX_CORRELATION
from ..execution.threads import in_threads
from ..inputs.curves import Curve
from ..stretches.bins import bin_means
from .score_test import studentise
from .sign_flips import MaxT, SignFlips, count_flips
from .whitening import Whiten, count_cases

# Longer curves are averaged in bins, which bounds the cost and the table's length.
_MAX_TIMES = 4096


def estimate_differences(
    curves: Mapping[str, Curve],
    regressors: Mapping[str, Doubles],
    known: Doubles,
    design: Design,
    whiten: Whiten,
    rng: np.random.Generator,
    n_jobs: int | None = 1,
    *,
    jointly: bool = False,
) -> tuple[pd.DataFrame, MaxT]:
    """Regress each curve, at each time, on each regressor.

    Slopes are adjusted for the `known` columns and, if `jointly`, for the other regressors. Returns
    a table with a row for each variable, regressor (`outcome_class`) and time, which has the
    `effect`, its `se` and its family-wise `p_value`; and the null distribution of the largest
    |effect| / se.
    """
    n_tests = len(regressors) * sum(min(len(c.times), _MAX_TIMES) for c in curves.values())
    flips = SignFlips(design, count_flips(n_tests), rng, by_row=False)
    lines = np.column_stack(list(regressors.values()))

    def estimate(name: str) -> list[tuple[pd.DataFrame, Floats]]:
        bins, edges = bin_means(curves[name].values, _MAX_TIMES)
        starts, ends = curves[name].times[edges[:-1]], curves[name].times[edges[1:] - 1]
        places = {"variable": name, "time": (starts + ends) / 2, "start": starts, "end": ends}
        own = (
            _curve_whitening(bins, np.c_[known, lines], design)
            if design.contrast == "mixed"
            else whiten
        )
        whitened, found = own(bins), []
        for k, label in enumerate(regressors):
            others = np.c_[known, np.delete(lines, k, axis=1)] if jointly else known
            line, basis = own(lines[:, [k]])[:, 0], orthonormal(own(others))
            effect, se, maxima = _regress_bins(whitened, line, basis, flips, count_cases(design))
            table = pd.DataFrame(places | {"effect": effect, "se": se, "outcome_class": label})
            found.append((table, maxima))
        return found

    parts = [part for each in in_threads(estimate, sorted(curves), n_jobs) for part in each]
    maxima = np.sort(np.max([each for _, each in parts], axis=0)).max(axis=0)
    squared = MaxT.of_maxima(maxima, flips.smallest_p)
    reference = MaxT(np.sqrt(squared.critical), squared.p_values)
    table = pd.concat([each for each, _ in parts], ignore_index=True)
    table["p_value"] = reference.p_value(np.abs(table["effect"] / table["se"]).to_numpy())
    return table, reference


def _curve_whitening(bins: Doubles, columns: Doubles, design: Design) -> Whiten:
    """Whiten by the curve's own intraclass correlation, since here it is the response."""
    basis = orthonormal(columns)
    correlation = intraclass_correlation(project_out(bins, basis), design.units)
    return replace(design, correlation=min(correlation, MAX_CORRELATION)).whiten


def _regress_bins(
    bins: Doubles,
    regressor: Doubles,
    basis: Doubles,
    flips: SignFlips,
    n_cases: int,
) -> tuple[Doubles, Doubles, Floats]:
    """Regress each of the `bins` (rows, bins) on `regressor`, given the orthonormal `basis`.

    Returns the slopes, their standard errors, and each flip's largest squared t (2, flips): with
    the rows' true leverages, and with equal ones.
    """
    sizes = np.maximum(bins.max(axis=0), -bins.min(axis=0))
    line = project_out(regressor, basis)
    if (norm := np.linalg.norm(line)) ** 2 <= NEGLIGIBLE_VARIANCE * (regressor @ regressor):
        return 0 * sizes, np.inf + sizes, np.zeros((2, flips.signs.shape[1]))
    line, dof = line / norm, max(n_cases - basis.shape[1], 2)
    fitted = np.c_[basis, line]
    coefficients = fitted.T @ bins
    scores, residuals = coefficients[-1], fitted @ coefficients
    np.subtract(bins, residuals, out=residuals)
    round_off = np.square(1e-7 * sizes) + np.finfo(float).tiny
    model_variance = np.einsum("ij,ij->j", residuals, residuals) / (dof - 1) + round_off
    residuals /= np.sqrt(model_variance)
    sandwich_variance, maxima = _flipped_maxima(residuals, line, basis, flips, dof)
    # Where a few rows have most of the leverage, their signs alone vary too little. So the critical
    # value is at least that for equal leverage.
    even = np.sign(line) / np.sqrt(np.count_nonzero(line))
    # Unless the sandwich is smaller throughout, by more than so few rows can make it by chance.
    ratio = min(sandwich_variance.mean() + 2 * np.square(line**2).sum(), 1)
    at_least = ratio * _flipped_maxima(residuals, even, basis, flips, dof)[1]
    maxima = np.array([maxima, at_least])
    return scores / norm, np.sqrt(model_variance * np.maximum(sandwich_variance, 1)) / norm, maxima


def _flipped_maxima(
    residuals: Doubles, line: Doubles, basis: Doubles, flips: SignFlips, dof: int
) -> tuple[Doubles, Floats]:
    """Each bin's sandwich variance over its model variance, and each flip's largest squared t."""
    known = np.c_[basis, orthonormal(line[:, None], basis)]
    split = flips.split(line, known)
    blocks = (split.raw @ residuals - split.on_basis @ (known.T @ residuals)).T
    squares = np.square(blocks)
    sandwich_variance, shares = squares.sum(axis=1), squares.sum(axis=0) / (squares.sum() or 1)
    # What refitting the line to a flip would take out of its sandwich.
    leverages = np.square(flips.split(line, basis[:, :0]).columns).sum(axis=0)
    own_share = float(np.clip(leverages @ (2 * shares - leverages), 1 / dof, 0.5))
    flipped = np.square(blocks.astype(np.float32) @ flips.signs)
    ratios = studentise(flipped, np.ones(len(blocks)), sandwich_variance, own_share - 1 / dof)
    # From the score's form to Student's, as the standard errors have it.
    largest = ratios.max(axis=0)
    return sandwich_variance, largest * (1 - own_share) / np.maximum(1 - largest / dof, 1 / dof**2)
