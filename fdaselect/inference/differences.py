"""Each curve's change with the outcome at every time, with a band for all of them at once.

The band is that of the multiplier-t bootstrap with random signs (Telschow and Schwartzman, 2022).
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ..core.aliases import Doubles, Floats
from ..core.linear import NEGLIGIBLE_VARIANCE, orthonormal
from ..design import Design
from ..design.sketch import intraclass_correlation
from ..execution.threads import in_threads
from ..inputs.curves import Curve
from ..stretches.cells import as_cells
from .score_test import studentise
from .sign_flips import MaxT, SignFlips, count_flips
from .whitening import Whiten, count_cases

_MAX_TIMES = 4096
_MAX_CORRELATION = 0.99  # rounding must not pass for precise information within units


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
    """Each curve's slope on each regressor, at equal `known` columns and, `jointly`, other ones.

    The table has a row for each variable, regressor (`outcome_class`) and time, with the `effect`,
    its `se` and its family-wise `p_value`. The reference is that of |effect| / se.
    """
    n_tests = len(regressors) * sum(min(len(c.times), _MAX_TIMES) for c in curves.values())
    flips = SignFlips(design, count_flips(n_tests), rng, by_row=False)
    lines = np.column_stack(list(regressors.values()))

    def estimate(name: str) -> list[tuple[pd.DataFrame, Floats]]:
        cells, edges = as_cells(curves[name].values, _MAX_TIMES)
        starts, ends = curves[name].times[edges[:-1]], curves[name].times[edges[1:] - 1]
        places = {"variable": name, "time": (starts + ends) / 2, "start": starts, "end": ends}
        own = (
            _for_curve(cells, np.c_[known, lines], design) if design.contrast == "mixed" else whiten
        )
        whitened, found = own(cells), []
        for k, label in enumerate(regressors):
            others = np.c_[known, np.delete(lines, k, axis=1)] if jointly else known
            line, basis = own(lines[:, [k]])[:, 0], orthonormal(own(others))
            effect, se, maxima = _regress(whitened, line, basis, flips, count_cases(design))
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


def _for_curve(cells: Doubles, columns: Doubles, design: Design) -> Whiten:
    """Here the curve is what is explained, so its own correlation within units counts."""
    basis = orthonormal(columns)
    correlation = intraclass_correlation(cells - basis @ (basis.T @ cells), design.units)
    return replace(design, correlation=min(correlation, _MAX_CORRELATION)).whiten


def _regress(
    cells: Doubles,
    regressor: Doubles,
    basis: Doubles,
    flips: SignFlips,
    n_cases: int,
) -> tuple[Doubles, Doubles, Floats]:
    """Slopes, standard errors, and the flips' largest squared t at true and equal leverage."""
    sizes = np.maximum(cells.max(axis=0), -cells.min(axis=0))
    line = regressor - basis @ (basis.T @ regressor)
    if (norm := np.linalg.norm(line)) ** 2 <= NEGLIGIBLE_VARIANCE * (regressor @ regressor):
        return 0 * sizes, np.inf + sizes, np.zeros((2, flips.signs.shape[1]))
    line, n_free = line / norm, max(n_cases - basis.shape[1], 2)
    fitted = np.c_[basis, line]
    coefficients = fitted.T @ cells
    scores, residuals = coefficients[-1], fitted @ coefficients
    np.subtract(cells, residuals, out=residuals)
    round_off = np.square(1e-7 * sizes) + np.finfo(float).tiny
    by_model = np.einsum("ij,ij->j", residuals, residuals) / (n_free - 1) + round_off
    residuals /= np.sqrt(by_model)
    by_blocks, maxima = _flip(residuals, line, basis, flips, n_free)
    # Where a few rows have most of the leverage, their signs alone vary too little. So the critical
    # value is at least that for equal leverage.
    even = np.sign(line) / np.sqrt(np.count_nonzero(line))
    # Unless the sandwich is smaller throughout, by more than so few rows can make it by chance.
    ratio = min(by_blocks.mean() + 2 * np.square(line**2).sum(), 1)
    at_least = ratio * _flip(residuals, even, basis, flips, n_free)[1]
    maxima = np.array([maxima, at_least])
    return scores / norm, np.sqrt(by_model * np.maximum(by_blocks, 1)) / norm, maxima


def _flip(
    residuals: Doubles, line: Doubles, basis: Doubles, flips: SignFlips, n_free: int
) -> tuple[Doubles, Floats]:
    """Sandwich variances over those of the model, and each flip's largest squared t."""
    known = np.c_[basis, orthonormal(line[:, None], basis)]
    split = flips.split(line, known)
    blocks = (split.raw @ residuals - split.on_basis @ (known.T @ residuals)).T
    squares = np.square(blocks)
    by_blocks, shares = squares.sum(axis=1), squares.sum(axis=0) / (squares.sum() or 1)
    # What refitting the line to a flip would take out of its sandwich.
    leverages = np.square(flips.split(line, basis[:, :0]).columns).sum(axis=0)
    own_share = float(np.clip(leverages @ (2 * shares - leverages), 1 / n_free, 0.5))
    flipped = np.square(blocks.astype(np.float32) @ flips.signs)
    ratios = studentise(flipped, np.ones(len(blocks)), by_blocks, own_share - 1 / n_free)
    # From the score's form to Student's, as the standard errors have it.
    largest = ratios.max(axis=0)
    return by_blocks, largest * (1 - own_share) / np.maximum(1 - largest / n_free, 1 / n_free**2)
