"""The start, the duration and the peak of each event."""

import numpy as np

from ..base.recordings import Exceedance, time_since
from ..expressions.evaluator import FlightEvaluator
from ..expressions.signal import Signal
from ..expressions.terms import TypedTerm
from .conditions import Episodes, EventFinder

_SIGNS = {">": 1, ">=": 1, "<": -1, "<=": -1}


def record_exceedances(finder: EventFinder, index: int, episodes: Episodes) -> None:
    """Add a flight's events to its metadata, in the times that its measures have."""
    recordings, signal = finder.recordings, episodes.signal
    metadata, flight = (
        recordings.metadata_of(recordings.ids[index]),
        FlightEvaluator(finder.evaluator, index),
    )
    if not (finder.condition and len(times := signal.times)):
        return
    metadata.monitored = float(times[-1] - times[0]) - signal.time_in_long_gaps(times[0], times[-1])
    origin = 0.0 if recordings.time_kind == "number" else finder.evaluator.spans[index, 0]
    quantity, sign = peak_quantity(finder.condition)
    curve = flight.signal(quantity) if quantity else Signal.empty()
    durations = time_since(episodes.end_times, times[episodes.firsts])
    for k, start in enumerate(episodes.moments):
        first, last = times[episodes.firsts[k]], times[episodes.ends[k] - 1]
        rows = slice(curve.times.searchsorted(first), curve.times.searchsorted(last, "right"))
        peak = peak_time = np.nan
        if len(values := np.asarray(curve.values[rows], float)):
            row = int((sign * values).argmax())
            peak, peak_time = values[row], time_since(curve.times[rows], origin)[row]
        duration, crossings = np.nan, int(episodes.crossings[k])
        if not np.isnan(start):
            start, duration = time_since(np.array([start]), origin)[0], durations[k]
        metadata.events.append(Exceedance(start, duration, peak, peak_time, crossings))


def peak_quantity(condition: TypedTerm, sign: int = 1) -> tuple[TypedTerm | None, int]:
    """What the first comparison of a condition tests; and 1 if more is worse, or else -1."""
    word = condition.node.word if condition.kind == "call" else ""
    if word in _SIGNS:
        left, right = condition.arguments
        return (left, sign * _SIGNS[word]) if left.parameters() else (right, -sign * _SIGNS[word])
    for argument in condition.arguments if word in ("and", "or", "not") else ():
        if (found := peak_quantity(argument, -sign if word == "not" else sign))[0]:
            return found
    return None, sign
