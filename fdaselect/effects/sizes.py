"""The size of an effect, with a confidence interval that allows for the search and the design."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_ndtr, stdtrit

from ..core.aliases import Doubles
from ..core.linear import orthonormal
from ..design import Design
from ..design.structure import indicators

_TAIL = 0.025
_Z = 1.96
_N_RESAMPLES = 400  # give a standard error to within 4%
_PRIOR_SD = 5.0  # of log odds per standard deviation: it binds only where classes separate
_N_NEWTON_STEPS = 30
_MAX_LOG_ODDS = 700  # beyond, no float holds the ratio, as for one volt of an EEG
_N_BINS = 8
_MIN_BIN_ROWS = 5


@dataclass(frozen=True)
class Size:
    """An effect of `effect_per` units, and its 95% interval."""

    effect: float = np.nan
    effect_low: float = np.nan
    effect_high: float = np.nan
    effect_per: float = np.nan


def measure_size(
    target: Doubles,
    is_event: bool,
    candidates: Doubles,
    others: Doubles,
    design: Design,
    rng: np.random.Generator,
    spent: float = 0.0,
) -> Size:
    """The slope of `target` on the first of `candidates`, at equal `others`; or the odds ratio.

    Units are resampled, and each resample takes the candidate that suits it best, as the search
    would. `spent` is the share of its z that the effect needed to be reported at all.
    """
    if not np.ptp(candidates[:, 0]):
        return Size()
    least_error = 0.0
    if is_event:
        target, candidates, others, least_error = _linearised(target, candidates, others, design)
    else:
        target = design.whiten(target[:, None])[:, 0]
        candidates, others = design.whiten(candidates), design.whiten(others)
    basis, spread = orthonormal(others), candidates[:, 0].std()
    target, candidates = (each - basis @ (basis.T @ each) for each in (target, candidates))
    if candidates[:, 0].std() <= 1e-6 * spread + 1e-300:
        return Size()
    by_unit = indicators(design.units).T
    products, squares = by_unit @ (candidates * target[:, None]), by_unit @ np.square(candidates)
    slope = products[:, 0].sum() / squares[:, 0].sum()

    weights = rng.exponential(size=(_N_RESAMPLES, design.n_units))
    products, squares = weights @ products, weights @ squares + 1e-300
    chosen = np.arange(_N_RESAMPLES), (products**2 / squares).argmax(axis=1)
    # Resampling makes an error too small by what the fit has used up.
    n_rows, n_units = len(target), design.n_units
    n_cases = n_units if design.contrast == "between" and not design.is_series else n_rows
    used = (n_units + 1) / (n_units - 1) * n_cases / max(n_cases - basis.shape[1], 1)
    error = np.sqrt(used * np.mean(np.square(products[chosen] / squares[chosen] - slope)))
    error = max(error, least_error, 1e-9 * abs(slope)) * stdtrit(n_units - 1, _TAIL) / -_Z
    bounds = np.sort(np.sign(slope) * error * _given_selection(abs(slope) / error, spent))
    values = np.r_[slope, bounds]
    if not is_event:
        return Size(*np.r_[values, 1].tolist())
    largest = np.abs(values).max()
    per = 1.0 if largest < _MAX_LOG_ODDS else float(10 ** -np.floor(np.log10(largest)))
    return Size(*np.r_[np.exp(per * values), per].tolist())


def _linearised(
    event: Doubles, candidates: Doubles, others: Doubles, design: Design
) -> tuple[Doubles, Doubles, Doubles, float]:
    """A logistic fit as the weighted least squares of its last step, and its own standard error."""
    if design.contrast == "paired":
        # Centring shrinks the differences within a unit, and the odds must refer to whole ones.
        sizes = design.sizes[design.units][:, None]
        candidates = design.within(candidates) * sizes / np.maximum(sizes - 1, 1)
        others = np.c_[np.ones(len(event)), design.within(others)]
    spread = candidates[:, 0].std() or 1.0
    line = (candidates[:, 0] - candidates[:, 0].mean()) / spread
    columns = np.c_[line, orthonormal(others) * np.sqrt(len(event))]
    weights, prior = np.zeros(columns.shape[1]), np.eye(columns.shape[1]) / _PRIOR_SD**2
    for _ in range(_N_NEWTON_STEPS):
        chances = expit(columns @ weights)
        curvature = (columns.T * (chances * (1 - chances))) @ columns + prior
        step = np.linalg.solve(curvature, columns.T @ (event - chances) - prior @ weights)
        weights += step / max(1, np.abs(step).max())
    roots = np.sqrt(np.maximum(chances * (1 - chances), 1e-9))
    working = columns @ weights * roots + (event - chances) / roots
    error = np.sqrt(np.linalg.inv(curvature)[0, 0]) / spread
    # With the prior as one more observation, the slope is that of the penalised fit.
    working -= line * roots * _prior_pull(line * roots, others * roots[:, None], weights[0])
    return working, candidates * roots[:, None], others * roots[:, None], float(error)


def _prior_pull(line: Doubles, others: Doubles, slope: float) -> float:
    basis = orthonormal(others)
    return float(slope / _PRIOR_SD**2 / (np.square(line - basis @ (basis.T @ line)).sum() + 1e-12))


def _given_selection(z: float, spent: float) -> Doubles:
    """The 95% interval for the mean of a unit normal that was seen because it passed a bar.

    An effect that barely passed is probably overstated, so its interval reaches down further:
    to the bound given that it passed, but not below the one that holds for all stretches at once.
    """
    bar = min(spent, 0.99) * z

    def excess(mean: float) -> float:
        passing = np.logaddexp(log_ndtr(mean - bar), log_ndtr(-mean - bar))
        return float(np.exp(log_ndtr(mean - z) - passing)) - _TAIL

    low = max(brentq(excess, -10, z + 10), z - max(spent * z, _Z))
    return np.array([low, z + _Z])


def binned_dependence(
    target: Doubles, values: Doubles, others: Doubles | None, design: Design
) -> dict[str, Doubles]:
    """By bin of `values`: their mean, and the outcome's at equal `others`, with a 95% band."""
    if others is not None:
        columns = np.c_[values - values.mean(), others]
        weights = np.linalg.lstsq(columns, target, 1e-8)[0]
        known = others @ weights[1:]
        target = target - (known - known.mean())
    n_bins = int(np.clip(len(values) // _MIN_BIN_ROWS, 2, _N_BINS))
    cuts = np.quantile(values, np.arange(1, n_bins) / n_bins)
    inside = indicators(np.unique(np.searchsorted(cuts, values), return_inverse=True)[1]).toarray()
    shares = inside / inside.sum(axis=0)
    means = target @ shares
    by_unit = indicators(design.units).T @ (shares * (target[:, None] - means))
    margin = _Z * np.sqrt(np.square(by_unit).sum(axis=0))
    return {
        "value": values @ shares,
        "outcome": means,
        "lower": means - margin,
        "upper": means + margin,
    }
