"""The summary curves that a result keeps, so that it can be drawn without showing any sample."""

from collections.abc import Collection, Mapping, Sequence
from itertools import chain

import numpy as np
import pandas as pd
from scipy.special import betainc

from ..core.aliases import Doubles, Floats, Rows
from ..design.outcome import Outcome
from ..execution.threads import in_threads
from ..features.wavelets import WaveletProjection
from ..inputs.curves import Curve, Curves
from ..results.wording import number
from .study import Study

_MAX_TIMES = 1024  # more than a figure has pixels
_MAX_TIMES_OF_OTHERS = 256  # of a curve in which nothing was found
_MIN_GROUP = 5  # the usual smallest cell of a table that is to disclose no individual


def quartiles_by_outcome(
    curves: Curves, outcome: Outcome, first: Sequence[str], n_jobs: int | None
) -> pd.DataFrame:
    """`Result.profiles`, of every curve. Those in `first` come first, and in more detail."""
    groups = outcome.family.plot_groups(lambda value: number(value, 4))
    groups = {label: rows for label, rows in groups.items() if len(rows) >= _MIN_GROUP}

    def describe(name: str) -> list[pd.DataFrame]:
        max_times = _MAX_TIMES if name in first else _MAX_TIMES_OF_OTHERS
        return _quartiles(name, curves.variables[name], groups, max_times)

    names = dict.fromkeys([*first, *sorted(curves.variables)])
    tables = list(chain.from_iterable(in_threads(describe, names, n_jobs)))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def thresholding_examples(study: Study, curves: Curves, names: Collection[str]) -> pd.DataFrame:
    """`Result.denoised`: a curve mixed from all samples, before and after thresholding."""
    tables = []
    for name in names:
        curve, projection = curves.variables[name], study.projections[name]
        if isinstance(projection, WaveletProjection):
            # Random signs give a curve with the samples' covariance, which shows no single one.
            signs = study.request.rng("typical curve").choice([-1, 1], (1, len(curves)))
            mean = curve.values.mean(axis=0, dtype=float)
            raw = mean + signs @ (curve.values - mean) / np.sqrt(len(curves))
            table = {"time": curve.times, "raw": raw[0], "thresholded": projection.denoise(raw)[0]}
            tables.append(pd.DataFrame({"variable": name, **table}))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()


def _quartiles(
    name: str, curve: Curve, groups: Mapping[str, Rows], max_times: int
) -> list[pd.DataFrame]:
    shown, tables = slice(None, None, -(-len(curve.times) // max_times)), []
    for label, rows in groups.items():
        lower, median, upper = _smooth_quantiles(curve.values[rows, shown], [0.25, 0.5, 0.75])
        table = {"time": curve.times[shown], "lower": lower, "median": median, "upper": upper}
        tables.append(pd.DataFrame({"variable": name, "outcome": label, **table}))
    return tables


def _smooth_quantiles(values: Floats, levels: Sequence[float]) -> Doubles:
    """Weighted means of each column's order statistics (Harrell and Davis, 1982).

    Where curves do not cross, as those of fuel or weight, a plain quantile is one sample's curve.
    """
    n, level = len(values), np.array(levels)[:, None]
    weights = np.diff(betainc((n + 1) * level, (n + 1) * (1 - level), np.linspace(0, 1, n + 1)))
    return np.asarray(weights @ np.sort(values, axis=0))
