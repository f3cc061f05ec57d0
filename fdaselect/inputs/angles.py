"""Unwrapping angles, so that no curve jumps by a turn and all samples lie on one branch."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..core.aliases import Floats, Rows

_DEGREES = re.compile(r"(deg(rees?|rés?)?|grad|[°º])( ?(t|m|true|mag))?", re.IGNORECASE)
_RADIANS = re.compile(r"rad(ians?)?", re.IGNORECASE)
_DIRECTION = re.compile(
    r"hdg|heading|trk|track|course|crs|brg|bearing|yaw|azim|direction|wi?nd ?(di?r|angle)|\bdir\b"
    r"|^(th|mh|wd|cap|kurs|psi)$"
)
# The rest are in turns.
LOWEST_TURNS, HIGHEST_TURNS = -0.503, 1.003  # -180° to 180° or 0° to 360°, and a degree of rounding
_MAX_USUAL_STEP = 0.125  # half of what values drawn at random round the circle give
# A step across the wrap may be so many usual ones, since fast stretches cross more often.
_STEPS_ACROSS = 4
_RESOLUTION = 0.01  # a coarse recording mostly stands still, and then moves by this much


class Branch(NamedTuple):
    """An angle's full `turn`, and the `centre` within half a turn of which it lies at time zero."""

    turn: float
    centre: float


def full_turn_of(unit: str) -> float | None:
    """A full turn in this unit: 360 for degrees, 2π for radians, and None for any other."""
    if _DEGREES.fullmatch(unit.strip()):
        return 360.0
    return 2 * np.pi if _RADIANS.fullmatch(unit.strip()) else None


@lru_cache(maxsize=1 << 14)
def is_direction(name: str) -> bool:
    """Whether the name is that of a heading, a track or the like."""
    return bool(_DIRECTION.search(name.casefold().replace("_", " ")))


def _on_circle(known: Floats, turn: float) -> bool:
    """Whether all values lie in the range of an angle, from minus a half to one turn."""
    return bool(
        len(known) and known.min() / turn >= LOWEST_TURNS and known.max() / turn <= HIGHEST_TURNS
    )


def wraps_around(known: Floats, samples: Rows, turn: float) -> bool:
    """Whether the values wrap around: they jump by about a turn, in small steps on a circle.

    `known` holds each sample's values in order of time, and `samples` says whose each is.
    """
    steps = np.abs(np.diff(known)[samples[1:] == samples[:-1]]) / turn
    jumps = steps[steps > 0.5]
    if not len(jumps) or not _on_circle(known, turn):
        return False
    usual, across = np.median(np.minimum(steps, np.abs(1 - steps))), abs(1 - np.median(jumps))
    return bool(usual < _MAX_USUAL_STEP and across < _STEPS_ACROSS * usual + _RESOLUTION)


def unwrapped(known: Floats, samples: Rows, turn: float) -> Floats:
    """Unwrap each sample's angles from its first value. The arguments are as in `wraps_around`."""
    turns = np.cumsum(np.round(np.diff(known, prepend=known[:1]) / turn), dtype=float)
    starts = np.flatnonzero(np.diff(samples, prepend=-1))
    turns -= np.repeat(turns[starts], np.diff(starts, append=len(known)))
    return np.asarray(known - turn * turns, known.dtype)


def to_one_branch(curves: Floats, times: Floats, turn: float, centre: float | None) -> float:
    """Add whole turns in place, so that at time zero all curves lie within half a turn of `centre`.

    By default the centre lies opposite the widest gap between the samples' directions, so that 359°
    and 1° do not end up a turn apart. Returns the centre.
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
    curves -= (turn * np.round((anchors - centre) / turn))[:, None].astype(curves.dtype)
    return centre


def needs_unwrapping(values: Floats, name: str, unit: str) -> bool:
    """Whether curves (samples, times) are angles that jump by a turn, within or between samples."""
    if (turn := full_turn_of(unit)) is None:
        return False
    known = np.isfinite(values)
    if is_direction(name) and _on_circle(values[known], turn):
        return bool(np.ptp(values[known]) > turn / 2)
    return wraps_around(values[known], np.nonzero(known)[0], turn)


def unwrap_curves(
    values: Floats, times: Floats, turn: float, centre: float | None = None
) -> tuple[Floats, Branch]:
    """An unwrapped copy of curves (samples, times), and the branch on which it lies."""
    values, known = values.copy(), np.isfinite(values)
    values[known] = unwrapped(values[known], np.nonzero(known)[0], turn)
    return values, Branch(turn, to_one_branch(values, times, turn, centre))
