"""How far a new outcome may lie from its prediction, from residuals of held-out rows."""

import numpy as np

from ..core.aliases import Doubles, Rows
from ..design import Design
from ..design.sketch import intraclass_correlation
from ..design.structure import renumbered
from ..selection.splits import Split

_LEVELS = np.linspace(0, 1, 201)
_LATEST_SHARE = 0.2  # of a series, as in any other fold
_MIN_TRAINING = 5  # rows


def error_quantiles(residuals: Doubles, units: Rows) -> Doubles:
    """The sizes within which a new residual falls, at evenly spaced levels from 0 to 1.

    A new one is below the k-th of n with probability k / (n + 1). Here n counts cases: residuals
    of one unit that are alike count as fewer.
    """
    sizes, units = np.abs(residuals), renumbered(units)
    n_cases = float(len(sizes))
    if 1 < units.max() + 1 < len(units) and np.ptp(sizes):
        alike = intraclass_correlation(sizes[:, None], units)
        n_cases /= 1 + alike * (np.bincount(units)[units].mean() - 1)
    shares = np.minimum(_LEVELS * (n_cases + 1) / n_cases, 1)
    return np.quantile(sizes, shares, method="interpolated_inverted_cdf")


def reach_at(errors: Doubles, level: float) -> float:
    return float(np.interp(level, _LEVELS, errors))


def harder_splits(design: Design) -> list[list[Split]]:
    """Ways of holding out what the folds share with their training rows, and new samples may not.

    Folds cut through clusters that are too few to be units, and they lie within a series.
    """
    ways = [[design.blocks == k for k in range(design.n_blocks)]]
    if design.is_series and design.sequence is not None:
        ways.append([design.sequence > np.quantile(design.sequence, 1 - _LATEST_SHARE)])
    splits = (
        [Split(*map(np.flatnonzero, (~out, out))) for out in way if (~out).sum() >= _MIN_TRAINING]
        for way in ways
    )
    return [way for way in splits if way]
