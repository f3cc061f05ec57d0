"""The outcome's change with a curve at each time: scalar-on-function regression.

The coefficient curve is either a Gaussian process (Rasmussen and Williams, 2006, chapter 5) or a
sum of a few steps (Grollemund and others, 2019). The models are averaged by marginal likelihood.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
from scipy.special import gammaln, logsumexp, softmax

from ..core.aliases import Columns, Doubles
from ..core.linear import NEGLIGIBLE_VARIANCE
from ..inputs.curves import Curve
from ..stretches.cells import as_cells
from ..stretches.locator import Target

_MAX_CELLS = 128
_MAX_STEPS = 4
_N_DRAWS = 1000
_DRAWS_PER_SWEEP = 10
_LENGTHS = 2.0 ** np.arange(-6, 1)  # of the kernels, as shares of the curve
_SIGNALS = 10.0 ** np.arange(-1, 9, 0.5)  # the prior variance of the whole fit, over the noise's


def coefficient_curve(curve: Curve, target: Target, rng: np.random.Generator) -> pd.DataFrame:
    """The `effect` per unit of the curve and of the axis, with a 95% band for all times at once."""
    cells, edges = as_cells(curve.values, _MAX_CELLS)
    times = np.add.reduceat(curve.times, edges[:-1]) / np.diff(edges)
    widths = np.add.reduceat(np.gradient(curve.times) if len(times) > 1 else [1.0], edges[:-1])
    X, y = target.residualised(cells) * widths, target.residual
    data = _Data(X.T @ X, y @ X, float(y @ y), target.n_free)
    processes = [_Process(data, root) for root in _kernel_roots(tuple(times))]
    steps = [_Steps(data, k) for k in range(1, min(_MAX_STEPS, len(times) - 1) + 1)]
    # The two kinds of curve are equally likely beforehand.
    models = [(each, len(kind)) for kind in (processes, steps) for each in kind]
    counts = rng.multinomial(_N_DRAWS, softmax([m.log_evidence - np.log(n) for m, n in models]))
    draws = np.vstack([m.draw(n, rng) for (m, _), n in zip(models, counts, strict=True) if n])
    effect, spread = draws.mean(axis=0), draws.std(axis=0) + np.finfo(float).tiny
    margin = spread * np.quantile((np.abs(draws - effect) / spread).max(axis=1), 0.95)
    return pd.DataFrame(
        {"time": times, "effect": effect, "low": effect - margin, "high": effect + margin}
    )


@lru_cache(maxsize=1)  # Curves mostly share their times.
def _kernel_roots(grid: tuple[float, ...]) -> list[Doubles]:
    """Factors (cells, rank) of rough (exponential) and of smooth (Gaussian) covariances."""
    times, roots = np.array(grid), []
    for length in _LENGTHS * (np.ptp(times) or 1):
        distances = np.abs(times[:, None] - times) / length
        for kernel in (np.exp(-distances / 4), np.exp(-(distances**2))):
            variances, vectors = np.linalg.eigh(kernel)
            kept = variances > NEGLIGIBLE_VARIANCE * variances[-1]
            roots.append(vectors[:, kept] * np.sqrt(variances[kept]))
    return roots


@dataclass(frozen=True, eq=False)
class _Data:
    """The sums of squares and products of the cells and the outcome."""

    gram: Doubles
    products: Doubles
    total: float
    n_free: float

    def noise(self, explained: Doubles) -> Doubles:
        return np.maximum(self.total - explained, 1e-12 * self.total) / self.n_free

    def log_likelihood(self, explained: Doubles) -> Doubles:
        return -self.n_free / 2 * np.log(self.noise(explained))


class _Process:
    """One kernel, at each prior variance."""

    def __init__(self, data: _Data, root: Doubles) -> None:
        strengths, vectors = np.linalg.eigh(root.T @ data.gram @ root)
        prior = _SIGNALS[:, None] / (strengths.sum() or 1)
        self._basis = root @ vectors
        self._variances = prior / (1 + prior * np.maximum(strengths, 0))
        self._scores = data.products @ self._basis
        explained = self._variances @ self._scores**2
        self._noise = data.noise(explained)
        complexity = np.log(prior / self._variances).sum(axis=1) / 2
        self._evidence = data.log_likelihood(explained) - complexity
        self.log_evidence = float(logsumexp(self._evidence) - np.log(len(_SIGNALS)))

    def draw(self, n: int, rng: np.random.Generator) -> Doubles:
        """(draws, cells) from the posterior."""
        chosen = rng.choice(len(_SIGNALS), n, p=softmax(self._evidence))
        variances = self._variances[chosen]
        weights = rng.normal(
            variances * self._scores, np.sqrt(variances * self._noise[chosen, None])
        )
        return np.asarray(weights @ self._basis.T)


class _Steps:
    """A number of steps, each equally likely over any stretch. One at a time is placed anew."""

    def __init__(self, data: _Data, n_steps: int) -> None:
        self._data = data
        # A step is the difference of two cumulative sums.
        self._gram = np.pad(data.gram.cumsum(axis=0).cumsum(axis=1), (1, 0))
        self._products = np.r_[0, data.products.cumsum()]
        self._starts, self._stops = np.triu_indices(len(self._products), 1)
        self._best, volumes = np.empty(0, np.intp), []
        for turn in range(4 * n_steps):
            others = self._best[turn >= n_steps :]
            fits = self._fits_beside(others)
            self._best = np.r_[others, fits.argmax()]
            volumes.append(logsumexp(fits) - fits.max() - np.log(len(fits)))
        # Each step pays for its place, and for a height that could explain the whole outcome.
        _, inverse, products = self._regression(self._best)
        height = np.log(data.total / data.noise(products @ inverse @ products)) / 2
        places = sum(volumes[-n_steps:]) + gammaln(n_steps + 1)
        self.log_evidence = float(fits.max() - n_steps * height + places)

    def draw(self, n: int, rng: np.random.Generator) -> Doubles:
        """(draws, cells) from the posterior, by Gibbs sampling."""
        steps, cells, draws = self._best, np.arange(len(self._data.products)), []
        for _ in range(0, n, _DRAWS_PER_SWEEP):
            for _ in self._best:
                chances = softmax(self._fits_beside(steps[1:]))
                steps = np.r_[steps[1:], rng.choice(len(chances), p=chances)]
            _, inverse, products = self._regression(steps)
            heights = inverse @ products
            covariance = self._data.noise(products @ heights) * inverse
            inside = (self._starts[steps, None] <= cells) & (cells < self._stops[steps, None])
            drawn = rng.multivariate_normal(heights, covariance, _DRAWS_PER_SWEEP, "ignore")
            draws.append(drawn @ inside)
        return np.vstack(draws)[:n]

    def _regression(self, steps: Columns) -> tuple[Doubles, Doubles, Doubles]:
        """The steps' products with the cumulative sums, their inverse Gram matrix, and X'y."""
        starts, stops = self._starts[steps], self._stops[steps]
        overlaps = self._gram[stops] - self._gram[starts]
        own = overlaps[:, stops] - overlaps[:, starts]
        inverse = np.linalg.pinv(own, NEGLIGIBLE_VARIANCE, hermitian=True)
        return overlaps, inverse, self._products[stops] - self._products[starts]

    def _fits_beside(self, others: Columns) -> Doubles:
        """The log likelihood with one more step, for each stretch."""
        overlaps, inverse, known = self._regression(others)
        gram = self._gram - overlaps.T @ inverse @ overlaps
        products = self._products - known @ inverse @ overlaps
        starts, stops, own = self._starts, self._stops, gram.diagonal()
        squares = np.maximum(own[starts] + own[stops] - 2 * gram[starts, stops], 0)
        floor = NEGLIGIBLE_VARIANCE * self._gram.diagonal().max() + np.finfo(float).tiny
        gains = (products[stops] - products[starts]) ** 2 / (squares + floor)
        return self._data.log_likelihood(known @ inverse @ known + gains)
