"""Bands and regions at any level, from estimates, their errors and the critical values."""

import numpy as np
import pandas as pd

ESTIMATES = "variable time start end effect se outcome_class p_value"
COEFFICIENTS = "variable time effect low high outcome_class"
_BAND = ["variable", "time", "effect", "low", "high", "outcome_class"]


def band(estimates: pd.DataFrame, critical_values: pd.DataFrame, alpha: float) -> pd.DataFrame:
    return _with_bounds(estimates, critical_values, alpha)[_BAND]


def pieces(estimates: pd.DataFrame, max_alpha: float) -> pd.DataFrame:
    """The times that pass at `max_alpha`, and whether each `touches` the one before."""
    table = estimates.assign(direction=np.sign(estimates["effect"]).astype(int))
    keys, passes = table[["variable", "outcome_class", "direction"]], table["p_value"] <= max_alpha
    table["touches"] = (keys == keys.shift()).all(axis=1) & passes.shift(fill_value=False)
    names = ["variable", "start", "end", "p_value", "direction", "outcome_class", "touches"]
    return table.loc[passes, [*names, "effect", "se"]].reset_index(drop=True)


def regions(pieces: pd.DataFrame, critical_values: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Runs of pieces that pass. The band's mean over a run bounds the mean difference there."""
    passes = pieces["p_value"] <= alpha
    goes_on = pieces["touches"].astype(bool) & passes.shift(fill_value=False)
    table = _with_bounds(pieces, critical_values, alpha).drop(columns=["touches", "se"])
    joined = dict.fromkeys(table.columns, "first") | {"end": "last", "p_value": "min"}
    joined |= dict.fromkeys(["effect", "low", "high"], "mean")
    return table[passes].groupby((~goes_on).cumsum()[passes]).agg(joined).reset_index(drop=True)


def _with_bounds(table: pd.DataFrame, critical_values: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Add `low` and `high`, the simultaneous band at `alpha`.

    They are NaN for the regions of formats 1 and 2, which have no sizes.
    """
    effect, se = table.reindex(columns=["effect", "se"]).to_numpy(float).T
    p_values, critical = critical_values[["p_value", "t"]].to_numpy(float).T
    reachable = len(critical) and alpha >= p_values.min()
    margin = se * (np.interp(-np.log(alpha), -np.log(p_values), critical) if reachable else np.inf)
    return table.assign(effect=effect, se=se, low=effect - margin, high=effect + margin)
