"""Angles without jumps, on one branch for all flights."""

import numpy as np

from ..base.aliases import Floats, Indices


def unwrapped(known: Floats, flights: Indices, turn: float) -> Floats:
    """Each flight's angles without jumps, from the value it starts with."""
    turns = np.cumsum(np.round(np.diff(known, prepend=known[:1]) / turn), dtype=float)
    starts = np.flatnonzero(np.diff(flights, prepend=-1))
    turns -= np.repeat(turns[starts], np.diff(starts, append=len(known)))
    return np.asarray(known - turn * turns, known.dtype)


def to_one_branch(curves: Floats, times: Floats, turn: float, centre: float | None) -> float:
    """Add whole turns, in place, so that near time zero all lie within half a turn of a centre.

    The centre, which is returned, lies opposite the direction that the flights avoid most:
    359° and 1° must not end up a turn apart.
    """
    anchors = np.full(len(curves), np.nan)
    for column in np.argsort(np.abs(times), kind="stable"):
        open_rows = np.flatnonzero(np.isnan(anchors))
        anchors[open_rows] = curves[open_rows, column]
    if centre is None:
        circle = np.sort(anchors[~np.isnan(anchors)] % turn)
        if not len(circle):
            return turn / 2
        gaps = np.diff(circle, append=circle[0] + turn)
        centre = round(float(circle[gaps.argmax()] + gaps.max() / 2 + turn / 2) % turn, 2)
        if (anchors[~np.isnan(anchors)] < centre - turn / 2).all():  # None need be moved.
            centre = round(centre - turn, 2)
    curves -= (turn * np.round((anchors - centre) / turn))[:, None].astype(curves.dtype)
    return centre
