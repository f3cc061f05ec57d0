"""The moments at which a condition, such as `WOW < 0.5`, comes to hold."""

from __future__ import annotations

import numpy as np

from ..base.aliases import Floats, Indices, Mask
from ..base.units import seconds_in
from ..expressions.formulas import Trigger
from ..expressions.signals import Signals

_BOUNCE_SECONDS = 10.0  # longer than any bounce, and shorter than a touch-and-go


def moments_of(trigger: Trigger, signals: Signals, bounce: float | None) -> list[Floats]:
    """All the events of each flight; NaN for one that fell into a long gap."""
    recordings = signals.recordings
    if bounce is None:  # Where the condition must be rearmed, that tells a bounce from an event.
        bounce = 0.0 if trigger.rearm else _BOUNCE_SECONDS / seconds_in(recordings.time_unit)
    if not trigger.can_hold(signals.parameters):
        return [np.empty(0)] * len(recordings.ids)
    condition, moments = trigger.condition(signals.parameters), []
    for flight in range(len(recordings.ids)):
        signal = signals.holds(condition, flight)
        rows = _crossings(signal.times, np.asarray(signal.values) != 0, bounce)
        if trigger.rearm:
            armed = signals.holds(trigger.rearm, flight)
            armed_so_far = armed.times[armed.values != 0].searchsorted(signal.times[rows])
            rows = rows[np.diff(armed_so_far, prepend=0) > 0]
        moments.append(np.where(signal.changes_unseen(rows), np.nan, signal.times[rows]))
    return moments


def _crossings(times: Floats, met: Mask, bounce: float) -> Indices:
    """The row of the first contact of each lasting change from not met to met."""
    if not len(times):
        return np.empty(0, int)
    starts = np.flatnonzero(np.append(True, met[1:] != met[:-1]))
    lasting = np.diff(times[starts], append=times[-1]) > bounce
    lasting[0] |= not met[0]
    runs = np.flatnonzero(lasting)
    # A recording may end before the new state has had time to last.
    settles = np.append(met[starts[runs[1:]]], True)[: len(runs)]
    before = runs[~met[starts[runs]] & settles & (runs + 1 < len(starts))]
    return np.asarray(starts[before + 1])
