"""Outlying values in curves and scalars, such as a dropout that is written as -9999."""

from dataclasses import replace

import numpy as np
from scipy.stats import rankdata

from ..core.aliases import Mask
from ..core.linear import standardised
from ..core.notes import Note
from ..core.outliers import outlier_threshold
from ..design.outcome import Outcome
from ..features.cleaning import median_curve
from ..inputs.curves import Curve, Curves
from ..inputs.scalars import as_numbers, kind_of

_GAP = 4.0  # times the largest ordinary departure; a lesser spike hardly moves a stretch's mean
_MAX_SHARE = 0.1  # of the samples; more are a feature of the data
_RELATED = 0.01  # the level of the test that the samples with outliers differ in their outcome
_N_DRAWS = 2000  # for that test; twenty lie beyond its level
_CAP = 10.0  # among outliers that are kept, one this many times their median is still blanked


def blank_outlying_values(curves: Curves, outcome: Outcome, rng: np.random.Generator) -> Curves:
    """Make outlying values missing, unless the samples that have them differ in their outcome."""
    data, blanked = {name: curves.part(name) for name in curves.names}, {}
    for name in sorted(curves.names):
        part = data[name]
        if not isinstance(part, Curve) and kind_of(part) != "number":
            continue
        values = part.values if isinstance(part, Curve) else as_numbers(part)[:, None]
        usual = median_curve(values).astype(values.dtype)
        departures = values - usual
        np.abs(departures, out=departures)
        peaks = np.nan_to_num(np.fmax.reduce(departures, axis=1)).astype(float)
        ordinary = outlier_threshold(peaks, _GAP, _MAX_SHARE)
        if not (wild := peaks > ordinary).any():
            continue
        kept = _outcomes_stand_out(outcome, wild, rng)
        limit = _CAP * np.quantile(peaks[wild], 0.5, method="lower") if kept else 2 * ordinary
        if (peaks > limit).any():
            values, blanked[name] = np.where(departures > limit, np.nan, values), peaks > limit
            data[name] = replace(part, values=values) if isinstance(part, Curve) else values[:, 0]
    if not blanked:
        return curves
    rows = np.any(list(blanked.values()), axis=0)
    where = ", ".join(f"{name} in {each.sum()}" for name, each in blanked.items())
    message = (
        f"Wild values, far beyond all others and with no sign that they go with the outcome, were "
        f"read as missing: {where} of {len(curves)} samples."
    )
    note = Note("caution", message, ids=tuple(curves.ids[rows]), variables=tuple(blanked))
    return curves.with_data(data, notes=[note])


def _outcomes_stand_out(outcome: Outcome, rows: Mask, rng: np.random.Generator) -> bool:
    """Test by resampling whether these rows' outcomes rank higher or lower than random rows'."""
    ranks = standardised(rankdata(outcome.targets, axis=0))
    scores = standardised(np.hstack([ranks, ranks**3]))
    n = int(rows.sum())
    drawn = np.array([scores[rng.integers(len(rows), size=n)].sum(axis=0) for _ in range(_N_DRAWS)])
    observed = np.abs(scores[rows].sum(axis=0)).max()
    return bool((np.abs(drawn).max(axis=1) >= observed - 1e-9).mean() <= _RELATED)
