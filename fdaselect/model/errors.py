"""How far a new outcome may lie from its prediction, from residuals of held-out rows."""

import numpy as np

from ..core.aliases import Doubles, Mask, Rows
from ..design import Design
from ..design.sketch import intraclass_correlation
from ..design.structure import renumbered

_LEVELS = np.linspace(0, 1, 201)
_LATEST_SHARE = 0.2  # of a series, as in any other fold
_MIN_TRAINING = 5  # rows


def error_quantiles(residuals: Doubles, units: Rows) -> Doubles:
    """The sizes within which a new residual falls, at evenly spaced levels from 0 to 1.

    A new one is below the k-th of n independent ones with probability k / (n + 1). So the share
    k / n lies half a step above the level, and is pushed from the middle by the quantile's own
    variance, which grows where the residuals of a unit are alike.
    """
    units, inflation = renumbered(units), 1.0
    if 1 < units.max() + 1 < len(units):
        alike = intraclass_correlation(residuals[:, None], units)
        inflation += alike * (np.bincount(units)[units].mean() - 1)
    shares = _LEVELS + (0.5 + (_LEVELS - 0.5) * inflation) / len(residuals)
    sizes = np.quantile(np.abs(residuals), shares.clip(0, 1), method="interpolated_inverted_cdf")
    return np.asarray(sizes)


def reach_at(errors: Doubles, level: float) -> float:
    return float(np.interp(level, _LEVELS, errors))


def harder_folds(design: Design) -> list[list[Mask]]:
    """Ways of holding out what the folds share with their training rows, and new samples may not.

    Folds cut through clusters that are too few to be units, and they lie within a series.
    """
    ways = [[design.blocks == k for k in range(design.n_blocks)]]
    if design.is_series and design.sequence is not None:
        ways.append([design.sequence > np.quantile(design.sequence, 1 - _LATEST_SHARE)])
    usable = ([out for out in way if (~out).sum() >= _MIN_TRAINING] for way in ways)
    return [way for way in usable if way]
