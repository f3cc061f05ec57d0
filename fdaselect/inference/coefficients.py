"""The outcome's change with a curve at each time: scalar-on-function regression.

The coefficient curve is a Gaussian process, with or without the located stretches on top of it.
These models are averaged by their marginal likelihood (Rasmussen and Williams, 2006, chapter 5).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..core.aliases import Columns, Doubles
from ..core.linear import NEGLIGIBLE_VARIANCE
from ..inputs.curves import Curve
from ..stretches.cells import as_cells
from ..stretches.locator import Target
from ..stretches.summaries import Summary
from .terms import Terms

_MAX_CELLS = 256
_N_DRAWS = 1000
_LENGTHS = 2.0 ** np.arange(-6, 1)  # of the kernels, as shares of the curve
_SIGNALS = 10.0 ** np.arange(-1, 9, 0.5)  # the prior variance of the whole fit, over the noise's
_MOVES = (-8, -5, -3, -2, -1, 1, 2, 3, 5, 8)  # of one edge at a time


def coefficient_curve(
    curve: Curve, terms: Terms, target: Target, rng: np.random.Generator
) -> pd.DataFrame:
    """The `effect` per unit of the curve and of the axis, with a 95% band for all times at once."""
    cells, edges = as_cells(curve.values, _MAX_CELLS)
    times = np.add.reduceat(curve.times, edges[:-1]) / np.diff(edges)
    adjusted = target.residualised(cells)
    data = _Data(adjusted.T @ adjusted, target.residual @ adjusted, target)
    shapes = np.add.reduceat(_shapes(curve, terms), edges[:-1], axis=1)
    models = [
        _Model(data, root, own)
        for root in _kernel_roots(times)
        for own in [shapes[:1, :, :0], *[shapes] * bool(shapes.size)]
    ]
    weights = softmax([np.logaddexp.reduce(each.log_evidence, axis=None) for each in models])
    counts = zip(models, rng.multinomial(_N_DRAWS, weights), strict=True)
    widths = np.add.reduceat(np.gradient(curve.times) if len(times) > 1 else [1.0], edges[:-1])
    draws = np.vstack([model.draw(n, rng) for model, n in counts if n]) / widths
    effect, spread = draws.mean(axis=0), draws.std(axis=0) + np.finfo(float).tiny
    margin = spread * np.quantile((np.abs(draws - effect) / spread).max(axis=1), 0.95)
    return pd.DataFrame(
        {"time": times, "effect": effect, "low": effect - margin, "high": effect + margin}
    )


def _kernel_roots(times: Doubles) -> Iterator[Doubles]:
    """Factors (cells, rank) of rough (exponential) and of smooth (Gaussian) covariances."""
    for length in _LENGTHS * (np.ptp(times) or 1):
        distances = np.abs(times[:, None] - times) / length
        for kernel in (np.exp(-distances / 4), np.exp(-(distances**2))):
            variances, vectors = np.linalg.eigh(kernel)
            kept = variances > NEGLIGIBLE_VARIANCE * variances[-1]
            yield vectors[:, kept] * np.sqrt(variances[kept])


def _shapes(curve: Curve, terms: Terms) -> Doubles:
    """(variants, times, stretches): the linear stretches' weights, each edge moved in turn."""
    linear = [(t.form.summary, t.start, t.stop) for t in terms if t.form and t.is_linear]
    edges = np.array([each[1:] for each in linear], np.intp).reshape(-1, 2)
    variants = [edges]
    for place in np.ndindex(edges.shape):
        for move in _MOVES:
            moved = edges.copy()
            moved[place] += move * max(int(np.ptp(edges[place[0]])) // max(_MOVES) // 4, 1)
            is_valid = 0 <= moved[place] <= len(curve.times) and np.diff(moved[place[0]]) > 1
            variants += [moved] * bool(is_valid)
    shapes = np.zeros((len(variants), len(curve.times), len(linear)))
    for own, variant in zip(shapes, variants, strict=True):
        for k, (summary, *_) in enumerate(linear):
            own[slice(*variant[k]), k] = _weights(summary, curve.times, variant[k])
    return shapes


def _weights(summary: Summary, times: Doubles, edges: Columns) -> Doubles:
    """A linear summary's weights follow from its values on the unit impulses."""
    own = times[slice(*edges)]
    return summary.of(Curve(np.eye(len(own)), own), 0, len(own))


@dataclass(frozen=True, eq=False)
class _Data:
    gram: Doubles
    products: Doubles
    target: Target


class _Model:
    """One kernel and some variants of shapes (variants, cells, stretches), at each prior variance.

    Attributes
    ----------
    log_evidence : array of shape (variances, variants)
    """

    def __init__(self, data: _Data, root: Doubles, shapes: Doubles) -> None:
        strengths, vectors = np.linalg.eigh(root.T @ data.gram @ root)
        self._basis, self._shapes = root @ vectors, shapes
        variances = _SIGNALS[:, None] / (strengths.sum() or 1)
        self._posterior = variances / (1 + variances * np.maximum(strengths, 0))
        self._scores, self._overlaps = (
            data.products @ self._basis,
            self._basis.T @ data.gram @ shapes,
        )
        # The shapes' sizes by generalised least squares, with the process as part of the noise.
        shrunk = self._posterior[:, None, :, None] * self._overlaps
        own = shapes.mT @ data.gram @ shapes
        precision = (
            own * (1 + NEGLIGIBLE_VARIANCE * np.eye(shapes.shape[2])) - self._overlaps.mT @ shrunk
        )
        products = data.products @ shapes - self._scores @ shrunk
        self._covariance = np.linalg.pinv(precision, hermitian=True)
        self._sizes = (self._covariance @ products[..., None])[..., 0]
        total, n_free = data.target.residual @ data.target.residual, data.target.n_free
        left = (
            total - (self._posterior @ self._scores**2)[:, None] - (products * self._sizes).sum(2)
        )
        self._noise = np.maximum(left, 1e-12 * total) / n_free
        # Each stretch pays for its size, as in the BIC, and for its place among all stretches.
        price = shapes.shape[2] * (np.log(n_free) / 2 + np.log(len(root) ** 2 / 2))
        complexity = np.log(variances / self._posterior).sum(axis=1, keepdims=True) / 2
        self.log_evidence = -n_free / 2 * np.log(self._noise) - complexity - price

    def draw(self, n: int, rng: np.random.Generator) -> Doubles:
        """(draws, cells) from the posterior."""
        chosen = rng.choice(self._noise.size, n, p=softmax(self.log_evidence.ravel()))
        at = variance, variant = np.unravel_index(chosen, self._noise.shape)
        scale, posterior = np.sqrt(self._noise[at])[:, None], self._posterior[variance]
        values, vectors = np.linalg.eigh(self._covariance[at])
        noise = np.sqrt(np.maximum(values, 0)) * rng.standard_normal(values.shape)
        sizes = (self._sizes[at] + scale * (vectors @ noise[..., None])[..., 0])[..., None]
        process = posterior * (self._scores - (self._overlaps[variant] @ sizes)[..., 0])
        process += scale * np.sqrt(posterior) * rng.standard_normal(process.shape)
        return np.asarray(process @ self._basis.T + (self._shapes[variant] @ sizes)[..., 0])
