"""The samples that stand out from the others in a parameter, for a look before fitting."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from ..inputs.curves import Curve, Curves

# In robust standard deviations at each time. Normal noise passes neither in a million samples.
_FAR_THROUGHOUT, _FAR_ONCE = 5.0, 8.0
_LEAST_SAMPLES = 8  # so that six are left once the quantiles have passed over each extreme
_NORMAL_RANGE = round(2 * NormalDist().inv_cdf(0.9), 3)  # from the 10% to the 90% quantile


def odd_samples(curves: Curves, names: list[str]) -> pd.DataFrame:
    """A row for each parameter and odd sample, the oddest of each parameter first."""
    rows = [
        (name, curves.ids[k], time, value, distance)
        for name in (names if len(curves) >= _LEAST_SAMPLES else ())
        for k, time, value, distance in _outlying_samples(curves.variables[name])
    ]
    return pd.DataFrame(rows, columns=["parameter", "id", "time", "value", "distance"])


def _outlying_samples(curve: Curve) -> list[tuple[int, float, float, float]]:
    """The outlying samples: each one's row, and the time, value and distance of its worst point."""
    usable = np.count_nonzero(~np.isnan(curve.values), axis=0) >= _LEAST_SAMPLES
    if not usable.any():
        return []
    values, times = curve.values[:, usable], curve.times[usable]
    low = np.nanquantile(values, 0.1, axis=0, method="higher")
    high = np.nanquantile(values, 0.9, axis=0, method="lower")
    scales = (high - low) / _NORMAL_RANGE
    if not (scales > 0).any():
        return []
    # Where all samples meet, as at the height of the event, any difference would look large.
    scales = np.maximum(scales, np.median(scales[scales > 0]))
    distances = np.abs(values - np.nanmedian(values, axis=0)) / scales
    counts, distances = np.count_nonzero(~np.isnan(distances), axis=1), np.nan_to_num(distances)
    typical, farthest = np.sqrt((distances**2).sum(axis=1) / counts.clip(1)), distances.max(axis=1)
    odd = np.flatnonzero((typical > _FAR_THROUGHOUT) | (farthest > _FAR_ONCE))
    odd = odd[np.argsort(-farthest[odd], kind="stable")]
    places = distances[odd].argmax(axis=1)
    return list(zip(odd, times[places], values[odd, places], farthest[odd], strict=True))
