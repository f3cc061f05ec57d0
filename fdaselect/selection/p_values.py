"""P-values from a history of importances and their shadows."""

from collections.abc import Callable
from math import isqrt
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtr, stdtr
from scipy.stats import false_discovery_control

from ..core.aliases import Doubles
from ..core.errors import InputError, unknown

Method = Literal["pooled", "per_group", "leave_one_out", "tail"]

METHODS = get_args(Method)
P_VALUES = ["p_value", "p_fdr", "p_fwer"]

_MIN_TAIL = 30  # values give the tail's scale to about a fifth
_SMALLEST_P = 1e-12  # no simulation could vouch for less


def shadow_p_values(
    original: ArrayLike,
    shadow: ArrayLike,
    method: Method = "pooled",
    n_hypotheses: int | None = None,
) -> pd.DataFrame:
    """Compare each group's median importance with the importances of shadows.

    Parameters
    ----------
    original : array of shape (iterations, groups)
        Each group's importance in each iteration. The columns of a DataFrame name the groups.
    shadow : array of shape (iterations, groups)
        The same for the shadows.
    method : {"pooled", "per_group", "leave_one_out", "tail"}, default="pooled"
        "per_group" uses a group's own shadow. "pooled" standardises every shadow and pools them.
        "leave_one_out" pools too, but standardises each value by the other iterations only, as
        the original is; that keeps the level with few iterations. "tail" also continues that
        pool with a fitted tail, so that p-values have no floor at one over its size; it takes the
        importances to be z scores, whose spread is at least 1, and lets groups share what they
        show of that spread.
    n_hypotheses : int, optional
        The number of groups before any pre-selection.

    Returns
    -------
    DataFrame of shape (groups, 3)
        `p_value`, `p_fdr` (Benjamini-Hochberg) and `p_fwer` (Holm).

    References
    ----------
    Müller and others. shadowVIMP: permutation-based multiple testing-controlled variable selection.

    Examples
    --------
    >>> shadow_p_values([[5.0]] * 3, [[0.0], [1.0], [2.0]])["p_value"].tolist()
    [0.25]
    """
    index = original.columns if isinstance(original, pd.DataFrame) else None
    original, shadow = np.asarray(original, float), np.asarray(shadow, float)
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    if original.ndim != 2 or original.shape != shadow.shape or len(original) < 3:
        raise InputError(
            "Give two arrays of one shape (iterations, groups), with at least 3 iterations, "
            f"not {original.shape} and {shadow.shape}."
        )
    if not (np.isfinite(original).all() and np.isfinite(shadow).all()):
        raise InputError("The histories hold missing or infinite values. Leave those groups out.")
    if n_hypotheses is not None and n_hypotheses < original.shape[1]:
        raise InputError(f"n_hypotheses cannot be less than the {original.shape[1]} groups.")
    p_values = ShadowComparison(original, shadow, method).p_values()
    corrected = adjusted_p_values(p_values, n_hypotheses or original.shape[1])
    return pd.DataFrame(corrected.T, index, P_VALUES)


class ShadowComparison:
    """The p-values of groups' importances against their shadows', each (iterations, groups).

    Attributes
    ----------
    scores : array of shape (groups,)
        The median, in standard deviations of the group's shadow; 0 where that is constant.
    variance : float
        The shadows' mean variance.
    """

    def __init__(self, original: Doubles, shadow: Doubles, method: Method) -> None:
        self._shadow, self._method, self._used = shadow, method, original.any(axis=0)
        self._median, self._mean = np.median(original, axis=0), shadow.mean(axis=0)
        self._varies, n = np.ptp(shadow, axis=0) > 0, len(shadow)
        departures, own = shadow - self._mean, shadow.var(axis=0, ddof=1)
        others = np.maximum((n - 1) * own - departures**2 * n / (n - 1), 1e-12 * own) / (n - 2)
        self.variance, self._freedom = float(own.mean()), n - 2.0
        if method == "tail":
            # Forest noise alone gives z a variance of 1. A shadow with less is hardly ever used.
            own, others = np.maximum(own, 1), np.maximum(others, 1)
            weight, shrunk = _shrinkage(departures, own)
            # A shadow's value is scaled exactly as an original is: by the other iterations alone.
            own, others = shrunk(own), shrunk(others)
            self._freedom /= max(weight**2, 1 / len(own))
        sd = np.sqrt(own)
        self.scores: Doubles = (self._median - self._mean) / np.where(own > 0, sd, np.inf)
        if method in ("leave_one_out", "tail"):
            pool = departures[:, self._varies] * n / (n - 1) / np.sqrt(others[:, self._varies])
        else:
            pool = departures[:, self._varies] / sd[self._varies]
        self._pool = np.sort(pool, axis=None)

    def best_p_values(self) -> Doubles:
        """Optimistic p-values, which tell whether a larger round is worth growing.

        They take each score to be one standard error higher, and the shadows to be normal.
        """
        error = np.sqrt(1 / len(self._shadow) + self.scores**2 / (self._freedom + 2))
        return np.where(self._used, ndtr(-self.scores - error), 1.0)

    def p_values(self) -> Doubles:
        """By group, unadjusted. A tie with a shadow counts against the group."""
        n, size = len(self._shadow), len(self._pool)
        own = (1 + (self._shadow >= self._median).sum(axis=0)) / (1 + n)
        pooled = (1 + size - np.searchsorted(self._pool, self.scores)) / (1 + size)
        if self._method == "tail":
            student = np.maximum(stdtr(self._freedom, -self.scores), _SMALLEST_P)
            p_values = np.maximum(self._with_tail(self.scores, pooled), student)
        else:
            p_values = np.where(self._varies & (self._method != "per_group"), pooled, own)
        return np.where(self._used, p_values, 1.0)

    def _with_tail(self, scores: Doubles, counted: Doubles) -> Doubles:
        """Replace the `counted` p-values of high scores by a tail fitted to the largest shadows.

        This is the peaks-over-threshold approximation of Knijnenburg and others (2009), with an
        exponential tail. Allowing for the error of its estimated scale makes it a Pareto tail.
        """
        size = len(self._pool)
        n_tail = min(size // 4, max(_MIN_TAIL, isqrt(size)))
        if not n_tail:
            return np.zeros(len(scores))
        start, power = self._pool[-n_tail - 1], min(n_tail, self._freedom)
        scale = self._pool[-n_tail:].mean() - start + 1e-12
        beyond = (1 + np.maximum(scores - start, 0) / (power * scale)) ** -power
        # The fit may not make a score rarer than the shadows that did reach it.
        fitted = np.maximum((1 + n_tail) / (1 + size) * beyond, counted - 1 / (1 + size))
        return np.where(scores > start, fitted, counted)


def _shrinkage(
    departures: Doubles, variances: Doubles
) -> tuple[float, Callable[[Doubles], Doubles]]:
    """James-Stein shrinkage of log variances, as far as they differ by chance alone.

    Returns the weight that a group's own estimate keeps, and the function that shrinks variances.
    None falls by more than its standard error, so that a shadow that truly spreads more keeps that.
    """
    kurtosis = np.mean((departures**2 / variances) ** 2)
    noise, logs = max(kurtosis - 1, 2) / (len(departures) - 1), np.log(variances)
    spread = np.square(logs - logs.mean()).sum() + 1e-12
    share = float(np.clip((len(logs) - 3) * noise / spread, 0, 1))

    def shrunk(given: Doubles) -> Doubles:
        moves = np.maximum(share * (logs.mean() - np.log(given)), -np.sqrt(noise))
        return np.asarray(given * np.exp(moves))

    return 1 - share, shrunk


def adjusted_p_values(p_values: Doubles, n_hypotheses: int) -> Doubles:
    """The p-values (3, groups): unadjusted, by Benjamini and Hochberg (1995), and by Holm.

    They are adjusted for `n_hypotheses` tests, of which those without a p-value count as 1.
    """
    padded = np.r_[p_values, np.ones(n_hypotheses - len(p_values))]
    fdr = false_discovery_control(padded)[: len(p_values)]
    return np.array([p_values, fdr, holm(padded)[: len(p_values)]])


def holm(p_values: Doubles) -> Doubles:
    """The step-down adjustment of Holm (1979)."""
    order, adjusted = np.argsort(p_values, kind="stable"), np.empty(len(p_values))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
