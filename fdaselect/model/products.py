"""Interactions: products of two linear functions, each of one variable's course."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.aliases import Columns, Doubles, Floats
from .sources import MAX_DEPARTURE
from .table import Part
from .terms import Factors
from .training import Training

_MAX_PRODUCTS = 3
_MAX_COMPONENTS = 16  # of one variable: they place a stretch to a sixteenth of a smooth curve
_MAX_COLUMNS = 256  # of all variables: the search costs their square
_CASES_PER_COMPONENT = 15
_LEAST_NOISE = 1e-4  # of the signal: keeps the system well conditioned
_N_ROUNDS = 4  # of the power method, and of alternating least squares


class Products(NamedTuple):
    """`values` (all rows, products) with `weights` (products, outputs), and their `source`."""

    source: Factors
    values: Doubles
    weights: Floats


def fit_products(parts: Sequence[Part], training: Training, residuals: Doubles) -> Products | None:
    """Those that stand out from chance in the centred `residuals` (training rows, outputs)."""
    n_each = min(_MAX_COLUMNS // len(parts), training.n_cases // _CASES_PER_COMPONENT)
    n_each = int(np.clip(n_each, 1, _MAX_COMPONENTS))
    # Once the pair is known, twice as many components cost little.
    scores, widths = _whitened(parts, 2 * n_each)
    coarse = _capped(scores[training.rows, :, :n_each]), np.minimum(widths, n_each)
    # A product has one direction among the outputs, and is sought where most is left.
    left = residuals @ np.linalg.eigh(residuals.T @ residuals)[1][:, -1]
    found = list[tuple[list[int], Doubles]]()
    while len(found) < _MAX_PRODUCTS and (best := _strongest(*coarse, left, training)):
        pair, start = best
        priors = np.array([_prior(parts[k], 2 * n_each) for k in pair])
        own = scores[:, pair][training.rows]
        sides, fitted = _refined(own, np.r_[start, 0 * start], priors, left, training)
        found.append((pair, sides))
        left = left - fitted
    if not found:
        return None
    values = np.transpose([np.einsum("rsc,sc->sr", scores[:, p], s).prod(axis=0) for p, s in found])
    centre, spread = values[training.rows].mean(axis=0), values[training.rows].std(axis=0)
    values = np.clip(values, centre - MAX_DEPARTURE * spread, centre + MAX_DEPARTURE * spread)
    weights = np.linalg.lstsq(training.centred(values[training.rows]), residuals)[0]
    return Products(_as_factors(parts, widths, found), values, weights)


def _whitened(parts: Sequence[Part], n_each: int) -> tuple[Floats, list[int]]:
    """(rows, parts, components) of variance 1, and how many of each part's are not padding."""
    scores = np.zeros((len(parts[0].values), len(parts), n_each), np.float32)
    widths = [min(len(part.families[0].variances), n_each) for part in parts]
    for k, (part, width) in enumerate(zip(parts, widths, strict=True)):
        course = part.families[0]
        scores[:, k, :width] = course.scores[:, :width] / np.sqrt(course.variances[:width])
    return scores, widths


def _capped(scores: Floats) -> Floats:
    """No row's scores are much longer than usual, so that a few odd rows make no product."""
    lengths = np.linalg.norm(scores, axis=2, keepdims=True)
    longest = np.sqrt(np.square(lengths).mean(axis=0)) + 1
    return np.asarray(scores * (longest / np.maximum(lengths, longest)))


def _strongest(
    scores: Floats, widths: Columns, left: Doubles, training: Training
) -> tuple[list[int], Doubles] | None:
    """The pair of parts whose products have the largest singular value, and its right vector.

    For noise, that value seldom passes the bound of Davidson and Szarek (2001).
    """
    _, n_parts, n_each = scores.shape
    flat, weights = scores.reshape(len(scores), -1), left * training.root[:, 0]
    weights = (weights / (np.linalg.norm(weights) or 1)).astype(np.float32)
    sums = ((flat.T * weights) @ flat).reshape(n_parts, n_each, n_parts, n_each)
    first, second = np.triu_indices(n_parts)
    blocks = sums[first, :, second] / np.where(first == second, np.sqrt(2), 1)[:, None, None]
    right = blocks[np.arange(len(blocks)), np.square(blocks).sum(axis=2).argmax(axis=1), :, None]
    for _ in range(_N_ROUNDS):
        right = blocks.mT @ (blocks @ right)
        right /= np.linalg.norm(right, axis=1, keepdims=True) + np.finfo(float).tiny
    bounds = np.sqrt(widths)[first] + np.sqrt(widths)[second] + np.sqrt(2 * np.log(len(first) + 1))
    margins = np.linalg.norm(blocks @ right, axis=(1, 2)) - bounds
    best = margins.argmax()
    return ([first[best], second[best]], right[best, :, 0]) if margins[best] > 0 else None


def _prior(part: Part, n_components: int) -> Doubles:
    """Each whitened component's expected share of a linear function: that of its variance."""
    variances = part.families[0].variances[:n_components].astype(float)
    return np.pad(variances / variances.sum(), (0, n_components - len(variances)), "edge")


def _refined(
    scores: Floats, start: Doubles, priors: Doubles, left: Doubles, training: Training
) -> tuple[Doubles, Doubles]:
    """Each side's weights, from scores (rows, 2, components), and what their product fits."""
    sides, noise_ratio = np.array([start, start]), 1.0
    for side in (0, 1) * _N_ROUNDS:
        sides[1 - side] /= np.linalg.norm(sides[1 - side]) or 1
        other = scores[:, 1 - side] @ sides[1 - side]
        columns = training.centred(scores[:, side] * other[:, None])
        gram = columns.T @ columns + np.diag(noise_ratio / priors[side])
        sides[side] = np.linalg.solve(gram, columns.T @ left)
        fitted = columns @ sides[side]
        noise_ratio = max(np.var(left - fitted) / (np.var(fitted) or 1), _LEAST_NOISE)
    return sides, fitted


def _as_factors(
    parts: Sequence[Part], widths: list[int], found: list[tuple[list[int], Doubles]]
) -> Factors:
    starts = np.cumsum([0, *(part.values.shape[1] for part in parts)])
    loadings, ownership = np.zeros((2, starts[-1], len(found))), np.zeros((len(found), len(parts)))
    for product, (pair, sides) in enumerate(found):
        for side, k in enumerate(pair):
            course, width = parts[k].families[0], widths[k]
            own = sides[side, :width] / np.sqrt(course.variances[:width])
            loadings[side, starts[k] :][course.columns, product] = course.loadings[:, :width] @ own
            ownership[product, k] += 0.5
    used = np.flatnonzero(loadings.any(axis=(0, 2)))
    return Factors(tuple(part.input.name for part in parts), used, loadings[:, used], ownership)
