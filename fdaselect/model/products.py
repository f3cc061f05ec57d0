"""Interactions: products of two linear functions, each of one variable's principal components."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.aliases import Columns, Doubles, Floats
from .sources import MAX_DEPARTURE
from .table import InputTable, column_starts
from .terms import LinearProducts
from .weighted_rows import WeightedRows

_MAX_PRODUCTS = 3  # bounds the time; the search ends sooner when no pair passes its bound
_MAX_COMPONENTS = 16  # of one variable: they place a stretch to a sixteenth of a smooth curve
_MAX_COLUMNS = 256  # components of all variables together: the search costs their square
_CASES_PER_COMPONENT = 15  # as in the rule of thumb for a regression's terms (Harrell, 2015)
_LEAST_NOISE = 1e-4  # of the signal's variance: keeps the system well conditioned
_N_ITERATIONS = 4  # of the power method, and of the alternating least squares that refine it


class ProductFit(NamedTuple):
    """Fitted products: the `source` that computes them, their `values` and their `weights`.

    The values have the shape (all rows, products), and the weights (products, outputs).
    """

    source: LinearProducts
    values: Doubles
    weights: Floats


def fit_products(
    tables: Sequence[InputTable], training: WeightedRows, residuals: Doubles
) -> ProductFit | None:
    """Find and fit the products that explain more of the `residuals` than chance would.

    The residuals (training rows, outputs) are centred. Products are added one at a time, and the
    two sides may be of one variable. Returns None if there is none.
    """
    n_each = min(_MAX_COLUMNS // len(tables), training.n_effective // _CASES_PER_COMPONENT)
    n_each = int(np.clip(n_each, 1, _MAX_COMPONENTS))
    # Once the pair is known, twice as many components cost little.
    scores, widths = _whitened_scores(tables, 2 * n_each)
    coarse = _cap_row_norms(scores[training.rows, :, :n_each]), np.minimum(widths, n_each)
    # A product has one direction among the outputs, and is sought where most is left.
    residual = residuals @ np.linalg.eigh(residuals.T @ residuals)[1][:, -1]
    found = list[tuple[list[int], Doubles]]()
    while len(found) < _MAX_PRODUCTS and (best := _strongest_pair(*coarse, residual, training)):
        pair, start = best
        priors = np.array([_prior_variances(tables[k], 2 * n_each) for k in pair])
        own = scores[:, pair][training.rows]
        sides, fitted = _fit_pair(own, np.r_[start, 0 * start], priors, residual, training)
        if np.var(fitted) <= np.finfo(np.float32).eps * np.var(residual):
            break  # The ridge has shrunk it to nothing, which no weight can be fitted to.
        found.append((pair, sides))
        residual = residual - fitted
    if not found:
        return None
    values = np.transpose([np.einsum("rsc,sc->sr", scores[:, p], s).prod(axis=0) for p, s in found])
    centre, spread = values[training.rows].mean(axis=0), values[training.rows].std(axis=0)
    values = np.clip(values, centre - MAX_DEPARTURE * spread, centre + MAX_DEPARTURE * spread)
    weights = np.linalg.lstsq(training.centred(values[training.rows]), residuals)[0]
    return ProductFit(_as_linear_products(tables, widths, found), values, weights)


def _whitened_scores(tables: Sequence[InputTable], n_each: int) -> tuple[Floats, list[int]]:
    """The first `n_each` principal components of each table's first block, scaled to variance 1.

    Returns the scores (rows, tables, components), padded with zeros, and each table's number of
    real components.
    """
    scores = np.zeros((len(tables[0].values), len(tables), n_each), np.float32)
    widths = [min(len(table.blocks[0].variances), n_each) for table in tables]
    for k, (table, width) in enumerate(zip(tables, widths, strict=True)):
        block = table.blocks[0]
        scores[:, k, :width] = block.scores[:, :width] / np.sqrt(block.variances[:width])
    return scores, widths


def _cap_row_norms(scores: Floats) -> Floats:
    """Shrink rows whose scores have an unusual norm, so that outliers make no product."""
    lengths = np.linalg.norm(scores, axis=2, keepdims=True)
    longest = np.sqrt(np.square(lengths).mean(axis=0)) + 1
    return np.asarray(scores * (longest / np.maximum(lengths, longest)))


def _strongest_pair(
    scores: Floats, widths: Columns, residual: Doubles, training: WeightedRows
) -> tuple[list[int], Doubles] | None:
    """The pair of tables whose interaction with the residual stands out most; None if none does.

    A pair's statistic is the largest singular value of the residual's covariances with the products
    of their components. For noise it seldom passes the bound of Davidson and Szarek (2001), here
    widened for the number of pairs. The right singular vector is returned with the pair.
    """
    _, n_parts, n_each = scores.shape
    flat, weights = scores.reshape(len(scores), -1), residual * training.root_weights[:, 0]
    weights = (weights / (np.linalg.norm(weights) or 1)).astype(np.float32)
    sums = ((flat.T * weights) @ flat).reshape(n_parts, n_each, n_parts, n_each)
    first, second = np.triu_indices(n_parts)
    blocks = sums[first, :, second] / np.where(first == second, np.sqrt(2), 1)[:, None, None]
    right = blocks[np.arange(len(blocks)), np.square(blocks).sum(axis=2).argmax(axis=1), :, None]
    for _ in range(_N_ITERATIONS):
        right = blocks.mT @ (blocks @ right)
        right /= np.linalg.norm(right, axis=1, keepdims=True) + np.finfo(float).tiny
    bounds = np.sqrt(widths)[first] + np.sqrt(widths)[second] + np.sqrt(2 * np.log(len(first) + 1))
    margins = np.linalg.norm(blocks @ right, axis=(1, 2)) - bounds
    best = margins.argmax()
    return ([first[best], second[best]], right[best, :, 0]) if margins[best] > 0 else None


def _prior_variances(table: InputTable, n_components: int) -> Doubles:
    """The prior variance of each whitened component's weight: its share of the curve's variance."""
    variances = table.blocks[0].variances[:n_components].astype(float)
    return np.pad(variances / variances.sum(), (0, n_components - len(variances)), "edge")


def _fit_pair(
    scores: Floats, start: Doubles, priors: Doubles, residual: Doubles, training: WeightedRows
) -> tuple[Doubles, Doubles]:
    """Fit one product to the residual by alternating ridge regressions, from the weights `start`.

    `scores` has the shape (rows, 2, components). Returns the weights of both sides, and the fitted
    values.
    """
    sides, noise_ratio = np.array([start, start]), 1.0
    for side in (0, 1) * _N_ITERATIONS:
        sides[1 - side] /= np.linalg.norm(sides[1 - side]) or 1
        other = scores[:, 1 - side] @ sides[1 - side]
        columns = training.centred(scores[:, side] * other[:, None])
        gram = columns.T @ columns + np.diag(noise_ratio / priors[side])
        sides[side] = np.linalg.solve(gram, columns.T @ residual)
        fitted = columns @ sides[side]
        noise_ratio = max(np.var(residual - fitted) / (np.var(fitted) or 1), _LEAST_NOISE)
    return sides, fitted


def _as_linear_products(
    tables: Sequence[InputTable], widths: list[int], found: list[tuple[list[int], Doubles]]
) -> LinearProducts:
    """Rewrite the `found` products, each a pair and its weights, in the tables' own columns."""
    starts = column_starts(tables)
    loadings, ownership = np.zeros((2, starts[-1], len(found))), np.zeros((len(found), len(tables)))
    for product, (pair, sides) in enumerate(found):
        for side, k in enumerate(pair):
            block, width = tables[k].blocks[0], widths[k]
            own = sides[side, :width] / np.sqrt(block.variances[:width])
            loadings[side, starts[k] :][block.columns, product] = block.loadings[:, :width] @ own
            ownership[product, k] += 0.5
    used = np.flatnonzero(loadings.any(axis=(0, 2)))
    return LinearProducts(
        tuple(table.input.name for table in tables), used, loadings[:, used], ownership
    )
