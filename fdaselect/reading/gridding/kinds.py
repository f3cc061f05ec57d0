"""Whether a parameter is continuous, discrete or an angle, and the numbers for text."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from ..base.aliases import Floats, Indices
from ..base.names import bare, folded, label_key, natural
from ..tables.cell_table import categorical

Kind = Literal["continuous", "discrete", "angle"]

MAX_STATES = 12

_DIRECTION = re.compile(
    r"hdg|heading|trk|track|course|crs|brg|bearing|yaw|azim|direction|wi?nd ?di?r|\bdir\b"
    r"|^(th|mh|wd|cap|kurs|psi)$"
)
_DEGREES = re.compile(r"(deg(rees?|rés?)?|grad|[°º])( ?(t|m|true|mag))?|")
_RADIANS = re.compile(r"rad(ians?)?")


def is_discrete(known: Floats) -> bool:
    """Two states, or a few that each last."""
    if len(np.unique(known[:: max(1, len(known) // 500)])) > MAX_STATES:
        return False
    states = len(pd.unique(known))
    changes = int(np.count_nonzero(known[1:] != known[:-1]))
    return states <= 2 or (states <= MAX_STATES and 2 * changes < len(known))


def full_turn(known: Floats, unit: str) -> float:
    """360, or 2π for an angle in radians."""
    unit = folded(unit)
    in_radians = _RADIANS.fullmatch(unit) or (not unit and np.abs(known).max() < 2 * np.pi + 0.01)
    return 2 * np.pi if in_radians else 360.0


def wraps(known: Floats, flights: Indices, name: str, unit: str) -> bool:
    """Whether the values go round a circle, judged by unit, range, jumps and name."""
    if not (_DEGREES.fullmatch(folded(unit)) or _RADIANS.fullmatch(folded(unit))):
        return False
    turn = full_turn(known, unit)
    low, high = known.min() / turn, known.max() / turn
    if not (low > -0.503 and high < 1.003 and high - low > 0.5):
        return False
    steps = np.abs(np.diff(known)[flights[1:] == flights[:-1]]) / turn
    jumps = steps[steps > 0.5]
    if _DIRECTION.search(bare(name)):
        return len(jumps) > 0 or high - low > 0.94
    # Too many quantities lie between 0 and 6 to go by the values alone.
    if (turn != 360 and not unit) or not len(jumps) or is_discrete(known):
        return False
    # On a circle the jumps are ordinary steps; a dropout to zero is not one.
    usual, across = float(np.median(steps)), abs(1 - float(np.median(jumps)))
    return usual < 0.05 and across < min(0.06, 4 * usual + 0.01)


def one_spelling(labels: pd.Categorical) -> pd.Categorical:
    """Labels in order, each in its commonest spelling."""
    counts = np.bincount(labels.codes[labels.codes >= 0], minlength=len(labels.categories))
    keys = [label_key(label) for label in labels.categories]
    usual: dict[str, str] = {}
    for count, label, key in sorted(zip(-counts, labels.categories, keys, strict=True)):
        if count:
            usual.setdefault(key, label)
    positions = {key: k for k, key in enumerate(sorted(usual, key=natural))}
    codes = np.array([*(positions.get(key, -1) for key in keys), -1], np.int32)
    return categorical(codes[labels.codes], [usual[key] for key in positions])
