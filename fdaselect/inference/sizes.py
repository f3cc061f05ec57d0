"""The size of an effect, with a confidence interval that allows for the search and the design."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import log_ndtr, ndtr, stdtrit

from ..core.aliases import Doubles
from ..core.linear import NEGLIGIBLE_VARIANCE, orthonormal, project_out
from ..design.structure import indicators
from ..families import Family
from ..families.regression import Z_95
from .whitening import count_cases
from .working_model import Baseline

_TAIL = float(ndtr(-Z_95))
# Doubles overflow beyond exp(709), as the odds ratio for one volt of an EEG does.
_MAX_LOG_RATIO = 700
# Caps the edges' relative error; beyond it, the stretch is as good as unplaced.
_MAX_EDGE_ERROR = 0.5
_N_BINS = 8  # points in a plot of the outcome against a summary
_MIN_BIN_ROWS = 5  # in each of them, on average


class Size(NamedTuple):
    """The effect of a rise by `effect_per` units, with its 95% confidence interval."""

    effect: float = np.nan
    effect_low: float = np.nan
    effect_high: float = np.nan
    effect_per: float = np.nan


def measure_size(
    family: Family,
    baseline: Baseline,
    values: Doubles,
    others: Doubles,
    slope_error: float = 0.0,
    critical: float = 0.0,
) -> Size:
    """Estimate the coefficient of `values` in the family's regression, adjusted for `others`.

    The interval has a cluster-robust variance (Liang and Zeger, 1986). It is widened for uncertain
    edges by the relative `slope_error`, and for selection by `critical`, the squared z that
    selection needed divided by the observed one. All is NaN if `values` is collinear with the rest.
    """
    design, known = baseline.design, np.c_[baseline.columns, others]
    regressor, basis = baseline.centred(values[:, None]), orthonormal(baseline.centred(known))
    whitened, own = orthonormal(baseline.whiten(known)), baseline.whiten(regressor)[:, 0]
    shares = np.bincount(design.units, np.square(project_out(own, whitened)))
    if shares.sum() <= NEGLIGIBLE_VARIANCE * values.var() * len(values) or not np.ptp(values):
        return Size()
    # Only its slope is wanted, so the part that the others hold is theirs.
    regressor = project_out(regressor, basis)
    fit = family.fit(
        np.c_[regressor / regressor.std(), basis * np.sqrt(len(values))], baseline.whiten
    )
    # A sandwich over the units, each scaled up by its leverage (HC3).
    leverages = np.minimum(shares / shares.sum(), 0.5)
    sandwich_variance = np.square(
        np.bincount(design.units, fit.influence[:, 0]) / (1 - leverages)
    ).sum()
    n_cases = count_cases(design)
    sandwich_variance *= n_cases / max(n_cases - whitened.shape[1], 1)
    slope = fit.coefficients[0]
    dof = max(min(design.n_units, n_cases - whitened.shape[1]) - 1, 1)
    error = np.sqrt(max(sandwich_variance, fit.variances[0])) * stdtrit(dof, 1 - _TAIL) / Z_95
    error = max(error, 1e-9 * abs(slope)) or 1.0
    margins = error * _selective_margins(abs(slope) / error, critical)
    by_edges = slope * np.expm1(Z_95 * min(slope_error, _MAX_EDGE_ERROR) * np.array([-1, 1]))
    margins = np.hypot(margins, by_edges) * [-1, 1]
    sizes = np.r_[slope, np.sort(slope + (np.sign(slope) or 1) * margins)] / regressor.std()
    if family.effect_scale == "difference":
        return Size._make([*sizes.tolist(), 1.0])
    largest = np.abs(sizes).max()
    per = 1.0 if largest < _MAX_LOG_RATIO else float(10 ** -np.floor(np.log10(largest)))
    return Size._make([*np.exp(per * sizes).tolist(), per])


def _selective_margins(z: float, critical: float) -> Doubles:
    """The distances down and up to the 95% bounds of a z that had to pass a threshold.

    An effect that barely passed is probably overstated (the winner's curse). Its lower bound is
    conditional on the selection, but not below the bound that holds for all candidates at once
    (Andrews, Kitagawa and McCloskey, 2024).
    """
    threshold = min(np.sqrt(critical), 0.99) * z

    def excess(mean: float) -> float:
        passing = np.logaddexp(log_ndtr(mean - threshold), log_ndtr(-mean - threshold))
        return float(np.exp(log_ndtr(mean - z) - passing)) - _TAIL

    return np.array([np.clip(z - brentq(excess, -10, z + 10), Z_95, max(threshold, Z_95)), Z_95])


def dependence(
    family: Family, baseline: Baseline, values: Doubles, others: Doubles
) -> dict[str, Doubles]:
    """The outcome against `values`, in bins of equal counts, for a plot.

    Returns each bin's mean `value`, and its `outcome` with `lower` and `upper` 95% bounds. A
    numeric outcome is adjusted for `others`.
    """

    def at_equal_others(outcome: Doubles) -> Doubles:
        known = np.c_[baseline.columns, others]
        weights = np.linalg.lstsq(np.c_[values - values.mean(), known], outcome, 1e-8)[0]
        return np.asarray(outcome - (known - known.mean(axis=0)) @ weights[1:])

    amounts, exposures = family.amounts_and_exposures(at_equal_others)
    n_bins = int(np.clip(len(values) // _MIN_BIN_ROWS, 2, _N_BINS))
    cuts = np.quantile(values, np.arange(1, n_bins) / n_bins)
    inside = indicators(np.unique(np.searchsorted(cuts, values), return_inverse=True)[1]).toarray()
    totals = np.maximum(exposures @ inside, np.finfo(float).eps)
    levels = amounts @ inside / totals
    departures = inside * (amounts[:, None] - exposures[:, None] * levels)
    errors = np.linalg.norm(indicators(baseline.design.units).T @ departures, axis=0) / totals
    band = dict(
        zip(
            ("outcome", "lower", "upper"), family.bin_intervals(levels, errors, totals), strict=True
        )
    )
    return {"value": values @ inside / inside.sum(axis=0), **band}
