"""Groups of columns, all derived from the table that describes each column."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..core.aliases import Columns, Doubles
from .wavelets import SMOOTH

N_SUPPORT_TIMES = 50  # enough to draw a smooth curve of importance over time


def by_variable(table: pd.DataFrame) -> dict[str, Columns]:
    """The columns of each bundle, and of each variable or scalar that is in no bundle."""
    labels, names = pd.factorize(table["group"])
    return {name: np.flatnonzero(labels == k) for k, name in enumerate(names)}


def by_level(table: pd.DataFrame, names: Sequence[str] | None = None) -> dict[str, Columns]:
    """The columns of each wavelet level, finest first, in the named variables or bundles.

    By default all variables are taken together. Levels of variables at different rates are matched
    by their periods.
    """
    inside = (table["level"] != "") & table["level"].notna()
    if names is not None:
        inside &= table["group"].isin(names) | table["variable"].isin(names)
    if not inside.any():
        return {}
    positions = np.flatnonzero(inside)
    level_of, levels = pd.factorize(table["level"].iloc[positions])
    variable_of = pd.factorize(table["variable"].iloc[positions])[0]
    # A packet is part of its level's octave, so each column takes its band's shortest period.
    band_of = variable_of * len(levels) + level_of
    shortest = np.full(band_of.max() + 1, np.inf)
    np.minimum.at(shortest, band_of, table["period_min"].to_numpy()[positions])
    depths = np.array([np.nan if name == SMOOTH else float(name[1:]) for name in levels])
    period, depth = shortest[band_of], depths[level_of]
    is_smooth = np.isnan(depth)
    finest_step = np.min(period / 2.0**depth, where=~is_smooth, initial=np.inf)
    octave = np.round(np.log2(period / finest_step, where=~is_smooth, out=np.zeros(len(period))))
    groups = {
        f"d{j:.0f}": positions[(octave == j) & ~is_smooth] for j in np.unique(octave[~is_smooth])
    }
    groups[SMOOTH] = positions[is_smooth]
    return {name: columns for name, columns in groups.items() if len(columns)}


def by_time(
    table: pd.DataFrame, name: str, stretches: Sequence[tuple[float, float]]
) -> list[Columns]:
    """For each stretch of time, the variable's columns whose support meets it. These overlap."""
    own = (table["variable"] == name).to_numpy()
    start, end = table["start"].to_numpy(), table["end"].to_numpy()
    return [
        np.flatnonzero(
            own & np.where(start <= end, (start <= b) & (end >= a), (start <= b) | (end >= a))
        )
        for a, b in stretches
    ]


def support_times(times: Doubles) -> Doubles:
    """Up to `N_SUPPORT_TIMES` evenly spread times of a grid, at which to group columns by time."""
    positions: Columns = np.linspace(0, len(times) - 1, N_SUPPORT_TIMES).round().astype(np.intp)
    return times[np.unique(positions)]
