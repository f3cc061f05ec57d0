"""Leaving out outlying outcomes and very rare classes, unless some variable predicts them."""

from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from ..core.aliases import Codes, Doubles, Rows
from ..core.notes import Note
from ..families import Family
from ..families.family import MIN_EVENTS

_PREDICTED = 0.05  # the level, with Bonferroni's correction over the columns
_MAX_ROWS = 20_000  # bounds the cost; the suspected rows are always among them
_BLOCK_COLUMNS = 256  # at a time, to bound the memory


def drop_outlying_outcomes(
    family: Family, units: Rows, ids: NDArray[np.object_], get_codes: Callable[[], Codes]
) -> tuple[Rows, Family, tuple[Note, ...]]:
    """Returns the rows that stay, their outcomes, and a caution that names the other rows."""
    get_codes, wild = cache(get_codes), np.zeros(len(units), bool)
    for rows, always_dropped in family.suspected_outliers():
        stay = (
            rows.sum() >= MIN_EVENTS and _predictability(get_codes(), rows.astype(float), units) > 1
        )
        wild |= always_dropped if stay else rows
    rest, reason = family.drop_outliers(wild) if wild.any() else (family, "")
    if not reason:
        return np.arange(len(units)), family, ()
    message = f"{wild.sum()} of {len(wild)} samples left out: {reason}"
    return np.flatnonzero(~wild), rest, (Note("caution", message, ids=(*ids[wild],)),)


def _predictability(codes: Codes, target: Doubles, units: Rows) -> float:
    """The largest z of any column against `target`, divided by its Bonferroni threshold.

    Columns enter as normal scores of their ranks, plain and folded, so that z is near normal even
    if `target` marks only a few rows.
    """
    rows = np.argsort(-np.abs(target - np.median(target)), kind="stable")
    if len(rows) > _MAX_ROWS:
        others = rows[_MAX_ROWS // 10 :]
        rows = np.r_[rows[: _MAX_ROWS // 10], others[:: 1 + len(others) // _MAX_ROWS]]
    target = target[rows] - target[rows].mean()
    size = np.sqrt(max(target @ target, np.square(np.bincount(units[rows], target)).sum()))
    largest = 0.0
    for first in range(0, codes.shape[1], _BLOCK_COLUMNS):
        block = codes[rows, first : first + _BLOCK_COLUMNS]
        cells, width = (block + 256 * np.arange(block.shape[1])).ravel(), 256 * block.shape[1]
        counts = np.bincount(cells, minlength=width).reshape(-1, 256)
        sums = np.bincount(cells, np.repeat(target, block.shape[1]), width).reshape(-1, 256)
        shares, margin = (counts.cumsum(axis=1) - counts / 2) / len(rows), 0.5 / len(rows)
        plain, outer = (np.clip(each, margin, 1 - margin) for each in (shares, abs(2 * shares - 1)))
        # A folded score counts only outwards: the middle of a column full of ties says nothing.
        folded = (np.maximum(ndtri(outer), 0) * sums).sum(axis=1)
        largest = max(largest, np.abs(np.r_[(ndtri(plain) * sums).sum(axis=1), folded]).max())
    return float(largest / (size or 1) / -ndtri(_PREDICTED / (3 * codes.shape[1])))
