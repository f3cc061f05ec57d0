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
from ..stretches.bins import bin_means
from ..stretches.locator import WorkingResponse

_MAX_BINS = 128  # bounds the cost, since every pair of bins is a possible step
_MAX_STEPS = 4  # in a step function; a curve with more is left to the Gaussian processes
_N_DRAWS = 1000  # from the posterior; 50 of them lie beyond the 95% band
_DRAWS_PER_SWEEP = 10  # of the steps' heights, for each costlier draw of their places
_LENGTH_SCALES = 2.0 ** np.arange(-6, 1)  # of the kernels, from two bins to the whole curve
# The prior variance of the whole fit, over that of the noise.
_SIGNAL_VARIANCES = 10.0 ** np.arange(-1, 9, 0.5)


def coefficient_curve(
    curve: Curve, target: WorkingResponse, rng: np.random.Generator
) -> pd.DataFrame:
    """The outcome's change per unit of the curve and of the axis, at each time.

    Returns the columns `time`, `effect`, `low` and `high`: the posterior mean, and a 95% band that
    holds for all times at once.
    """
    bins, edges = bin_means(curve.values, _MAX_BINS)
    times = np.add.reduceat(curve.times, edges[:-1]) / np.diff(edges)
    widths = np.add.reduceat(np.gradient(curve.times) if len(times) > 1 else [1.0], edges[:-1])
    X, y = target.residualised(bins) * widths, target.residual
    data = _CrossProducts(X.T @ X, y @ X, float(y @ y), target.dof)
    processes = [_GaussianProcess(data, root) for root in _kernel_roots(tuple(times))]
    steps = [_StepFunction(data, k) for k in range(1, min(_MAX_STEPS, len(times) - 1) + 1)]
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
    """Square roots (bins, rank) of an exponential and a Gaussian kernel at each length scale."""
    times, roots = np.array(grid), []
    for length in _LENGTH_SCALES * (np.ptp(times) or 1):
        distances = np.abs(times[:, None] - times) / length
        for kernel in (np.exp(-distances / 4), np.exp(-(distances**2))):
            variances, vectors = np.linalg.eigh(kernel)
            kept = variances > NEGLIGIBLE_VARIANCE * variances[-1]
            roots.append(vectors[:, kept] * np.sqrt(variances[kept]))
    return roots


@dataclass(frozen=True, eq=False)
class _CrossProducts:
    """The regression's sufficient statistics: X'X, X'y, y'y and the degrees of freedom."""

    gram: Doubles
    products: Doubles
    total: float
    dof: float

    def noise(self, explained: Doubles) -> Doubles:
        """The residual variance of a fit that explains this sum of squares."""
        return np.maximum(self.total - explained, 1e-12 * self.total) / self.dof

    def log_likelihood(self, explained: Doubles) -> Doubles:
        """The profile log likelihood of a fit that explains this sum of squares."""
        return -self.dof / 2 * np.log(self.noise(explained))


class _GaussianProcess:
    """A Gaussian-process prior with one kernel, averaged over a grid of signal variances."""

    def __init__(self, data: _CrossProducts, root: Doubles) -> None:
        strengths, vectors = np.linalg.eigh(root.T @ data.gram @ root)
        prior = _SIGNAL_VARIANCES[:, None] / (strengths.sum() or 1)
        self._basis = root @ vectors
        self._variances = prior / (1 + prior * np.maximum(strengths, 0))
        self._scores = data.products @ self._basis
        explained = self._variances @ self._scores**2
        self._noise = data.noise(explained)
        complexity = np.log(prior / self._variances).sum(axis=1) / 2
        self._evidence = data.log_likelihood(explained) - complexity
        self.log_evidence = float(logsumexp(self._evidence) - np.log(len(_SIGNAL_VARIANCES)))

    def draw(self, n: int, rng: np.random.Generator) -> Doubles:
        """Draw coefficient curves (draws, bins) from the posterior."""
        chosen = rng.choice(len(_SIGNAL_VARIANCES), n, p=softmax(self._evidence))
        variances = self._variances[chosen]
        weights = rng.normal(
            variances * self._scores, np.sqrt(variances * self._noise[chosen, None])
        )
        return np.asarray(weights @ self._basis.T)


class _StepFunction:
    """A prior of `n_steps` steps, each constant on a stretch that may lie anywhere."""

    def __init__(self, data: _CrossProducts, n_steps: int) -> None:
        self._data = data
        # A step is the difference of two cumulative sums.
        self._gram = np.pad(data.gram.cumsum(axis=0).cumsum(axis=1), (1, 0))
        self._products = np.r_[0, data.products.cumsum()]
        self._starts, self._stops = np.triu_indices(len(self._products), 1)
        self._best, volumes = np.empty(0, np.intp), []
        for turn in range(4 * n_steps):
            others = self._best[turn >= n_steps :]
            fits = self._log_likelihoods(others)
            self._best = np.r_[others, fits.argmax()]
            volumes.append(logsumexp(fits) - fits.max() - np.log(len(fits)))
        # Each step pays for its place, and for a height that could explain the whole outcome.
        _, inverse, products = self._regression(self._best)
        height = np.log(data.total / data.noise(products @ inverse @ products)) / 2
        places = sum(volumes[-n_steps:]) + gammaln(n_steps + 1)
        self.log_evidence = float(fits.max() - n_steps * height + places)

    def draw(self, n: int, rng: np.random.Generator) -> Doubles:
        """Draw coefficient curves (draws, bins) from the posterior, by Gibbs sampling."""
        steps, bins, draws = self._best, np.arange(len(self._data.products)), []
        for _ in range(0, n, _DRAWS_PER_SWEEP):
            for _ in self._best:
                chances = softmax(self._log_likelihoods(steps[1:]))
                steps = np.r_[steps[1:], rng.choice(len(chances), p=chances)]
            _, inverse, products = self._regression(steps)
            heights = inverse @ products
            covariance = self._data.noise(products @ heights) * inverse
            inside = (self._starts[steps, None] <= bins) & (bins < self._stops[steps, None])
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

    def _log_likelihoods(self, others: Columns) -> Doubles:
        """For each possible stretch, the log likelihood with a step there beside the `others`."""
        overlaps, inverse, known = self._regression(others)
        gram = self._gram - overlaps.T @ inverse @ overlaps
        products = self._products - known @ inverse @ overlaps
        starts, stops, own = self._starts, self._stops, gram.diagonal()
        squares = np.maximum(own[starts] + own[stops] - 2 * gram[starts, stops], 0)
        floor = NEGLIGIBLE_VARIANCE * self._gram.diagonal().max() + np.finfo(float).tiny
        gains = (products[stops] - products[starts]) ** 2 / (squares + floor)
        return self._data.log_likelihood(known @ inverse @ known + gains)
