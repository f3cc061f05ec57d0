"""Wild outcomes, heavy tails and stray classes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy.special import ndtri
from scipy.stats import iqr, rankdata

from ..core.aliases import Codes, Doubles, Mask, Rows
from ..core.errors import InputError, listed
from ..core.notes import Note
from ..design.outcome import MIN_CLASS_ROWS, Outcome
from .gaps import last_ordinary

_GAP, _FAR = 2.0, 6.0  # twice as far out as the next value, and six robust standard deviations
_MAX_SHARE = 0.05  # of the rows on either side; more are part of the distribution
_HEAVY = 2.0  # variance over robust variance: the tails then outweigh all other rows
_CAP = 3.0  # times the usual distance of the extremes that are kept
_PREDICTED = 0.05  # after Bonferroni over the columns, which are far from independent
_MIN_EVENTS = 3  # fewer cannot be predicted beyond chance, nor validated
_STRAY_SHARE = 0.25  # of the median class; classes that are all small are a small study
_MAX_ROWS = 20_000
_BLOCK_COLUMNS = 256


@dataclass(frozen=True, eq=False)
class Tamed:
    """The `rows` that are analysed, their `outcome` as it is analysed, and what was done."""

    rows: Rows
    outcome: Outcome
    notes: tuple[Note, ...] = ()


def tame_outcome(outcome: Outcome, ids: np.ndarray, get_codes: Callable[[], Codes]) -> Tamed:
    """Leave out stray classes and wild outcomes, and rank a heavy-tailed outcome.

    None of that is done to extremes that some column of `get_codes()` predicts.
    """
    get_codes = cache(get_codes)

    def evidence(target: Doubles | Mask) -> float:
        return _evidence(get_codes(), target.astype(float), outcome.design.units)

    if outcome.classes:
        return _without_strays(outcome, ids, evidence)
    values = outcome.values
    centre, spread = np.median(values), iqr(values, scale="normal")
    sides = [(values - centre) * sign for sign in (-1, 1)]
    far = [side > last_ordinary(side, _GAP, _MAX_SHARE, _FAR * spread) for side in sides]
    if values[~np.any(far, axis=0)].var() > _HEAVY * spread**2:
        scores = ndtri((rankdata(values) - 0.5) / len(values))
        if evidence(values) <= max(evidence(scores), 1):
            return _ranked(outcome, centre + (spread or values.std()) * scores)
    wild = np.zeros(len(values), bool)
    for side, beyond in zip(sides, far, strict=True):
        if beyond.sum() >= _MIN_EVENTS and evidence(beyond) > 1:
            beyond = side > _CAP * np.median(side[beyond])
        wild |= beyond
    rows = np.flatnonzero(~wild)
    if not wild.any() or np.ptp(values[rows]) == 0:
        return Tamed(np.arange(len(values)), outcome)
    shown = listed((f"{value:g}" for value in np.unique(values[wild])), 5)
    message = (
        f"{wild.sum()} of {len(wild)} samples left out: the outcome ({shown}) lies far beyond all "
        f"others ({values[rows].min():g} to {values[rows].max():g}), and no variable accounts "
        "for that. Check whether it was recorded correctly."
    )
    return Tamed(rows, outcome.take(rows), (Note("caution", message, ids=(*ids[wild],)),))


def _ranked(outcome: Outcome, scores: Doubles) -> Tamed:
    values = outcome.values
    message = (
        f"The outcome is skewed or heavy-tailed (median {np.median(values):g}, range "
        f"{values.min():g} to {values.max():g}), so its ranks were analysed, spread like a normal "
        "outcome. The score and the importances refer to that scale."
    )
    return Tamed(
        np.arange(len(values)), replace(outcome, values=scores), (Note("caution", message),)
    )


def _without_strays(outcome: Outcome, ids: np.ndarray, evidence: Callable[[Mask], float]) -> Tamed:
    counts = outcome.counts()
    stray = counts < np.clip(_STRAY_SHARE * np.median(counts), _MIN_EVENTS, MIN_CLASS_ROWS)
    for k in np.flatnonzero(stray & (counts >= _MIN_EVENTS)):
        stray[k] = (~stray).sum() >= 2 and evidence(outcome.strata == k) <= 1
    names = listed(label for label, each in zip(outcome.classes, stray, strict=True) if each)
    if (~stray).sum() < 2:
        raise InputError(
            f"Too few rows in the class {names}: each needs at least {_MIN_EVENTS}. Merge it with "
            "another class; if the target is meant as a number, correct the values that are text."
        )
    left_out = stray[outcome.strata]
    rows = np.flatnonzero(~left_out)
    message = (
        f"{left_out.sum()} of {len(left_out)} samples left out: the class {names} has too few to "
        "be learnt. Check whether it is a slip, or merge it with another class."
    )
    notes = (Note("caution", message, ids=(*ids[left_out],)),) * bool(stray.any())
    return Tamed(rows, outcome.take(rows).without_empty_classes(), notes)


def _evidence(codes: Codes, target: Doubles, units: Rows) -> float:
    """The largest association of any column with `target`, over the bar that chance sets.

    Columns enter as normal scores, plain and folded, so that the bar holds for any target.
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
