"""Statistics of how rows depend on each other: within clusters, and from one to the next."""

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from ..core.aliases import Doubles, Rows
from .structure import means_by


def outcome_is_serial(targets: Doubles, labels: Rows, sequence: Rows, level: float) -> bool:
    """Test at `level` whether outcomes are autocorrelated along `sequence`, within each label.

    Rows that are merely sorted by their outcome do not count.
    """
    rows = np.lexsort((sequence, labels))
    labels, ranks = labels[rows], rankdata(targets[rows], axis=0)
    steps = np.diff(ranks, axis=0)[labels[1:] == labels[:-1]]
    if targets.shape[1] == 1:
        is_sorted = (steps >= 0).all() or (steps <= 0).all()
    else:
        is_sorted = steps.any(axis=1).sum() <= (targets.shape[1] - 1) * (labels.max() + 1)
    return bool(not is_sorted and lag_one_z(centred_by(ranks, labels), labels) > -ndtri(level))


def outcome_is_a_clock(targets: Doubles, units: Rows, sequence: Rows) -> bool:
    """Whether a number only rises, or only falls, along `sequence` in each unit, as life left does.

    A typical unit must show at least three values, since any two rise or fall.
    """
    rows = np.lexsort((sequence, units))
    steps = np.diff(targets[rows, 0])[np.diff(units[rows]) == 0]
    is_monotonic = (steps >= 0).all() or (steps <= 0).all()
    n_changes = np.count_nonzero(steps)
    return bool(targets.shape[1] == 1 and is_monotonic and n_changes >= 2 * (units.max() + 1))


def variance_ratio(values: Doubles, units: Rows) -> float:
    """The F ratio of a one-way analysis of variance by unit; infinite if nothing varies within."""
    means, n_units = means_by(units, values)[units], units.max() + 1
    between, within = np.square(means - values.mean(axis=0)).sum(), np.square(values - means).sum()
    if within <= 1e-12 * between or n_units < 2:
        return np.inf if between and n_units > 1 else 1.0
    return float(between / (n_units - 1) / (within / (len(units) - n_units)))


def intraclass_correlation(values: Doubles, units: Rows) -> float:
    """The share of the variance that lies between units: ICC(1) of Shrout and Fleiss (1979)."""
    ratio, size = variance_ratio(values, units), len(units) / (units.max() + 1)
    return max(1 - size / (ratio + size - 1), 0.0)


def centred_by(values: Doubles, labels: Rows) -> Doubles:
    """Subtract from each row the mean of the rows with its label."""
    return values - means_by(labels, values)[labels]


def lag_one_z(centred: Doubles, labels: Rows) -> float:
    """The z of the columns' lag-1 autocovariance within labels, against a random order of rows.

    Each column's is a serial correlation test by permutation (Wald and Wolfowitz, 1943).
    """
    sizes, adjacent = np.bincount(labels)[:, None], labels[1:] == labels[:-1]
    squares = means_by(labels, centred**2) * sizes
    excess = (centred[1:] * centred[:-1])[adjacent].sum(axis=0) + (squares / sizes).sum(axis=0)
    variance = (squares**2 * (1 - 2 / sizes) ** 2 / np.maximum(sizes - 1, 1)).sum(axis=0)
    if not (varies := variance > 1e-12).any():
        return 0.0
    # Correlated columns repeat each other's evidence.
    spread = np.sqrt(np.square(np.corrcoef(centred[:, varies].T)).sum())
    return float((excess[varies] / np.sqrt(variance[varies])).sum() / spread)
