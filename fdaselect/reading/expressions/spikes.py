"""Values that a parameter jumps to and comes back from, far faster than it ever moves."""

from typing import NamedTuple

import numpy as np

from ..base.aliases import Floats, Mask
from ..base.recordings import lower_quantile
from .signal import Signal

_JUMP = 10.0  # usual steps: for normal noise, eleven standard deviations of a step
_BRIEF = 3  # samples: a longer excursion can be real, so it is a spike only if it is frozen
_ENOUGH_MOVES = 20  # to take the usual step from: a few spikes cannot make a quarter of them


class Spike(NamedTuple):
    """The rows from `start` up to `end`."""

    start: int
    end: int

    @property
    def is_brief(self) -> bool:
        return self.end - self.start <= _BRIEF


def find_spikes(signal: Signal) -> list[Spike]:
    """Jumps of over `_JUMP` usual steps from which the value jumps back."""
    values = signal.values
    values = signal.numbers() if isinstance(values, np.ndarray) else values.codes.astype(float)
    if len(values) < 3:
        return []
    steps = np.abs(values[1:] - values[:-1])
    moves = steps[steps > 0]
    usual = (
        lower_quantile(moves, 0.75) if len(moves) >= _ENOUGH_MOVES else lower_quantile(steps, 0.9)
    )
    spikes: list[Spike] = []
    for row in np.flatnonzero(steps > _JUMP * usual).tolist():
        if spikes and row < spikes[-1].end:
            continue
        # In a fast phase, or after a gap, a long step is an ordinary one.
        nearby = float(steps[max(row - _BRIEF, 0) : row].min()) if row else 0.0
        n_steps = (signal.times[row + 1] - signal.times[row]) / (signal.step or np.inf)
        is_jump = steps[row] > _JUMP * max(usual, nearby) * max(n_steps, 1)
        if is_jump and (end := _end_of_spike(values, row, usual)):
            spikes.append(Spike(row + 1, end))
    return spikes


def in_spikes(spikes: list[Spike], n_rows: int) -> Mask:
    mask = np.zeros(n_rows, bool)
    for start, end in spikes:
        mask[start:end] = True
    return mask


def _end_of_spike(values: Floats, row: int, usual: float) -> int | None:
    """The row at which the values are back from the jump after `row`, if that was a spike."""
    half = abs(values[row + 1] - values[row]) / 2
    # A state has no usual step, and a sensor that reads 0 is at rest: both may stay for long.
    longest = 1 if not usual else _BRIEF if values[row + 1] == 0 else len(values)
    for later in range(row + 2, min(row + 2 + longest, len(values))):
        step = abs(values[later] - values[later - 1])
        if abs(values[later] - values[row]) < half:
            return later if step > half else None
        if 0 < step <= _JUMP * usual:  # The value lives.
            longest = min(longest, _BRIEF)
        if later - row > longest:
            break
    return None
