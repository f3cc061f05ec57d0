"""P-values from a history of importances and their shadows."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from statsmodels.stats.multitest import multipletests

from ..errors import InputError, unknown

Method = Literal["pooled", "per_group", "leave_one_out"]
Floats = NDArray[np.float64]

METHODS = ("pooled", "per_group", "leave_one_out")


def shadow_p_values(
    original: ArrayLike,
    shadow: ArrayLike,
    method: Method = "pooled",
    n_hypotheses: int | None = None,
) -> pd.DataFrame:
    """Compare each group's median importance with the importances of shadows.

    Args:
        original: (iterations, groups). The columns of a DataFrame name the groups.
        shadow: The same for the shadows.
        method: "per_group" uses a group's own shadow. "pooled" standardises every shadow and
            pools them. "leave_one_out" pools too, but standardises each value by the other
            iterations only, as the original is; that keeps the level with few iterations.
        n_hypotheses: The number of groups before any pre-selection.

    Returns:
        By group: `p_value`, `p_fdr` (Benjamini-Hochberg) and `p_fwer` (Holm).

    Examples:
        >>> shadow_p_values([[5.0]] * 3, [[0.0], [1.0], [2.0]])["p_value"].tolist()
        [0.25]
    """
    index = original.columns if isinstance(original, pd.DataFrame) else None
    original, shadow = np.asarray(original, float), np.asarray(shadow, float)
    if original.ndim != 2 or original.shape != shadow.shape or len(original) < 3:
        raise InputError(
            "Give two arrays of one shape (iterations, groups), with at least 3 iterations, "
            f"not {original.shape} and {shadow.shape}."
        )
    if not (np.isfinite(original).all() and np.isfinite(shadow).all()):
        raise InputError("The histories hold missing or infinite values. Leave those groups out.")
    if n_hypotheses is not None and n_hypotheses < original.shape[1]:
        raise InputError(f"n_hypotheses cannot be less than the {original.shape[1]} groups.")
    n_above, n_compared, _ = count_exceedances(original, shadow, method)
    return adjust((1 + n_above) / (1 + n_compared), n_hypotheses or original.shape[1], index)


def count_exceedances(
    original: Floats, shadow: Floats, method: Method
) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """By group: shadow values at or above its median, values compared, and the median over the
    largest of them."""
    if method not in METHODS:
        raise unknown("method", method, METHODS)
    n, median = len(shadow), np.median(original, axis=0)
    n_above, n_compared = (shadow >= median).sum(axis=0), np.full(len(median), n)
    margin = np.zeros(len(median))
    pooled = np.ptp(shadow, axis=0) > 0
    if method != "per_group" and pooled.any():
        mean, sd = shadow[:, pooled].mean(axis=0), shadow[:, pooled].std(axis=0, ddof=1)
        scores, observed = (shadow[:, pooled] - mean) / sd, (median[pooled] - mean) / sd
        if method == "leave_one_out":
            variance = np.maximum(n - 1 - scores**2 * n / (n - 1), 1e-12) / (n - 2)
            scores = scores * n / (n - 1) / np.sqrt(variance)
        pool = np.sort(scores, axis=None)
        n_above[pooled], n_compared[pooled] = len(pool) - np.searchsorted(pool, observed), len(pool)
        margin[pooled] = observed / pool[-1]
    return np.where(original.any(axis=0), n_above, n_compared), n_compared, margin


def corrected(p_values: Floats, n_hypotheses: int, methods: tuple[str, ...]) -> Floats:
    """(methods, groups), for `n_hypotheses` tests; those without a p-value count as 1."""
    padded = np.r_[p_values, np.ones(n_hypotheses - len(p_values))]
    return np.array([multipletests(padded, method=m)[1][: len(p_values)] for m in methods])


def adjust(p_values: Floats, n_hypotheses: int, index: Any = None) -> pd.DataFrame:
    fdr, fwer = corrected(p_values, n_hypotheses, ("fdr_bh", "holm"))
    return pd.DataFrame({"p_value": p_values, "p_fdr": fdr, "p_fwer": fwer}, index)
