"""The functions that make one value of a stretch of a curve."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..base.aliases import Floats
from .signal import Signal

# Shares of a stretch that may be missing. Any lost sample may have been the peak, so that is right
# nine times in ten; a mean needs a majority.
FEW_LOST, HALF_LOST = 0.1, 0.5
_BEGAN_EARLIER = "Measures are blank where their condition already holds before their stretch"
_ENDS_LATER = "Measures are blank where their condition still holds after their stretch"
_HOLDS_AT_START = "A condition holds from the start of the recording, which was taken for its time"


class SummaryValue(NamedTuple):
    """A value, the times of the first and the last sample that it depends on, and a caution."""

    value: float | str = np.nan
    first: float = np.inf
    last: float = -np.inf
    caution: str = ""


def at(signal: Signal, time: float) -> SummaryValue:
    row = int(signal.times.searchsorted(time, side="right")) - 1
    if row >= 0 and signal.times[row] == time:
        return SummaryValue(np.asarray(signal.values[row : row + 1]).item(), time, time)
    values, reach = signal.at(np.array([time]))
    return SummaryValue(np.asarray(values).item(), time - reach.before, time + reach.after)


def of_values(statistic: Callable[..., np.floating]) -> Callable[..., SummaryValue]:
    return of_samples(lambda times, values, *settings: statistic(values, *settings))


def of_samples(statistic: Callable[..., np.floating]) -> Callable[..., SummaryValue]:
    """Make a summary from a function of a stretch's times and values, and further settings."""

    def summary(signal: Signal, *arguments: float) -> SummaryValue:
        rows = _within(signal, *arguments[-2:])
        if not len(times := signal.times[rows]):
            return SummaryValue()
        value = statistic(times, _numbers(signal, rows), *arguments[:-2])
        return SummaryValue(float(value), times[0], times[-1])

    return summary


def integral(signal: Signal, start: float, end: float) -> SummaryValue:
    """The area from `start` to `end`: by trapezoids, or by rectangles for a discrete."""
    rows = _spanning(signal, start, end)
    times, values = signal.times[rows], _numbers(signal, rows)
    if signal.hold:
        return _steps_area(times, values, start, end)
    edges = np.maximum(np.minimum(np.concatenate([[start], times, [end]]), end), start)
    heights = np.where(edges[1:-1] == times, values, np.interp(edges[1:-1], times, values))
    heights = np.concatenate([heights[:1], heights, heights[-1:]])
    area = float((edges[1:] - edges[:-1]) @ (heights[1:] + heights[:-1])) / 2
    return SummaryValue(area, times[0], times[-1])


def duration(signal: Signal, start: float, end: float) -> SummaryValue:
    rows = _spanning(signal, start, end)
    return _steps_area(signal.times[rows], np.asarray(signal.values[rows] != 0, float), start, end)


def first_true(signal: Signal, start: float, end: float) -> SummaryValue:
    """The time of the first sample in the stretch at which a condition holds."""
    rows = _within(signal, start, end)
    if not len(times := signal.times[rows]):
        return SummaryValue()
    met = np.flatnonzero(np.asarray(signal.values[rows]))
    if not len(met) or (met[0] and signal.changes_unseen(rows.start + met[:1])[0]):
        return SummaryValue(np.nan, times[0], times[-1])
    return SummaryValue(float(times[met[0]]), times[0], times[met[0]])


def last_true(signal: Signal, start: float, end: float) -> SummaryValue:
    """The time of the last sample in the stretch at which a condition holds."""
    rows = _within(signal, start, end)
    if not len(times := signal.times[rows]):
        return SummaryValue()
    met = np.flatnonzero(np.asarray(signal.values[rows]))
    ends_within = len(met) and met[-1] + 1 < len(times)
    if not len(met) or (ends_within and signal.changes_unseen(rows.start + met[-1:] + 1)[0]):
        return SummaryValue(np.nan, times[0], times[-1])
    return SummaryValue(float(times[met[-1]]), times[met[-1]], times[-1])


def time_of(signal: Signal, start: float, end: float) -> SummaryValue:
    """When a condition comes to hold; blank if it held before the stretch."""
    found, row = first_true(signal, start, end), _within(signal, start, end).start
    if found.value != found.first:
        return found
    if row == 0:
        return found._replace(caution=_HOLDS_AT_START)
    if signal.values[row - 1] != 0:
        return found._replace(value=np.nan, caution=_BEGAN_EARLIER)
    return found._replace(value=np.nan) if signal.changes_unseen(np.array([row]))[0] else found


def last_time_of(signal: Signal, start: float, end: float) -> SummaryValue:
    """When a condition last holds; blank if it still holds after the stretch."""
    found, row = last_true(signal, start, end), _within(signal, start, end).stop
    if found.value != found.last or row == len(signal.times):
        return found
    if signal.values[row] != 0:
        return found._replace(value=np.nan, caution=_ENDS_LATER)
    return found._replace(value=np.nan) if signal.changes_unseen(np.array([row]))[0] else found


def _within(signal: Signal, start: float, end: float) -> slice:
    return slice(
        int(signal.times.searchsorted(start)), int(signal.times.searchsorted(end, "right"))
    )


def _spanning(signal: Signal, start: float, end: float) -> slice:
    """The rows within the stretch and, where none lies on an end, the next beyond it."""
    before = int(signal.times.searchsorted(start, "right"))
    return slice(max(before - 1, 0), int(signal.times.searchsorted(end)) + 1)


def _numbers(signal: Signal, rows: slice) -> Floats:
    """The values in these rows. Angles are unwrapped, and shifted so their mean is in range."""
    values, turn = np.asarray(signal.values[rows], float), signal.type.turn
    if not turn:
        return values
    values = np.unwrap(values, period=turn)
    return np.asarray(values - turn * np.floor((values.mean() - signal.type.lowest) / turn))


def _steps_area(times: Floats, heights: Floats, start: float, end: float) -> SummaryValue:
    edges = np.maximum(np.minimum(np.concatenate([times, [end]]), end), start)
    return SummaryValue(float((edges[1:] - edges[:-1]) @ heights), times[0], times[-1])
