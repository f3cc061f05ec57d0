"""One value for each sample, taken from its whole flight around time zero."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..base.aliases import Floats
from ..base.names import find
from ..base.recordings import Sample, Stretches, digits_of, widen
from ..base.units import name_key
from .arithmetic import Value, evaluate, holds_text, numbers
from .formulas import Formulas
from .signals import Signal, Signals
from .syntax import Node

_MOST_MISSING = 0.1  # of a stretch may lie in long gaps: more could hide a peak, or bias a sum
_STATISTICS: dict[str, Callable[[Floats], np.floating]] = {
    "max": np.max,
    "min": np.min,
    "mean": np.mean,
}


class Measurer:
    """Takes the measures of the samples in one flight."""

    def __init__(self, signals: Signals, formulas: Formulas, flight: int, span: Floats) -> None:
        self.signals, self.formulas, self.flight, self.span = signals, formulas, flight, span
        self.digits = digits_of(np.nan_to_num(span))
        self._curves: dict[Node, tuple[Signal, list[str]]] = {}

    def take(self, sample: Sample, zero: float) -> list[str]:
        """Fill in the sample. Gives the measures whose stretch runs past an end of the flight."""
        self.sample, self.zero, cut_short = sample, zero, []
        self.ends = (self.span - zero).round(self.digits).tolist()
        for name, node in self.formulas.measures.items():
            self.read: Stretches = {}
            self.made_of: Stretches = {}
            self.is_cut_short = False
            value = evaluate(node, self)
            sample.measures[name] = value if isinstance(value, str) else float(np.asarray(value))
            sample.read[name], sample.made_of[name] = self.read, self.made_of
            cut_short += [name] if self.is_cut_short else []
        return cut_short

    def value(self, name: Node) -> Value | None:
        if (found := find(name.word, self.sample.measures)) is None:
            return None
        widen(self.read, self.sample.read[found])
        widen(self.made_of, self.sample.made_of[found])
        return self.sample.measures[found]

    def call(self, call: Node) -> Value:
        signal, sources = self._curve(call.arguments[0])
        made_of = dict(self.made_of)
        bounds = [float(numbers(each, self)) for each in call.arguments[1:]] or [-np.inf, np.inf]
        if call.word == "at" or call.word in _STATISTICS:
            self.made_of = made_of
        if not len(signal.times) or any(map(math.isnan, bounds)):
            return np.nan
        near = signal.around(self.zero, bounds[0], bounds[-1], self.digits)
        if call.word == "at":
            value, reach = _at(near, bounds[0])
            used = bounds[0] - reach, bounds[0] + reach
        else:
            value, used = self._over(call, near, *bounds)
        if used[0] <= used[1]:
            stretch = used[0] - signal.reach, used[1] + signal.reach
            for stretches in (self.read, self.made_of):
                widen(stretches, dict.fromkeys(sources, stretch))
        return value

    def _curve(self, node: Node) -> tuple[Signal, list[str]]:
        if node in self._curves:
            return self._curves[node]
        parameters = self.signals.parameters
        others = [each for each in node.names() if not find(each.word, parameters)]
        constants = {each.word: v for each in others if (v := self.value(each)) is not None}
        sources = list(map(name_key, self.formulas.sources(node, parameters)))
        curve = self.signals.of(node, self.flight, constants), sources
        if not constants:
            self._curves[node] = curve
        return curve

    def _over(
        self, call: Node, near: Signal, start: float, end: float
    ) -> tuple[float, tuple[float, float]]:
        if isinstance(near.values, pd.Categorical):
            raise holds_text(call.arguments[0])
        if start > end and not any(each.names() for each in call.arguments[1:]):
            raise call.place.fault(f"The stretch ends, at {end:g}, before its start, {start:g}.")
        first, last = self.ends
        early, late = -np.inf < start < first - near.step, last + near.step < end < np.inf
        start, end = max(start, first), min(end, last)
        if start > end or _unrecorded(near, start, end) > _MOST_MISSING * (end - start):
            return np.nan, (np.inf, -np.inf)
        value, used = _summary(call.word, near, near.values.astype(float), start, end)
        # A search that has found its moment does not miss what would have come after it.
        early &= call.word != "last_time_of" or math.isnan(value)
        late &= call.word != "time_of" or math.isnan(value)
        self.is_cut_short |= early or late
        return value, used


def _at(signal: Signal, time: float) -> tuple[float | str, float]:
    row = int(signal.times.searchsorted(time, side="right")) - 1
    if row >= 0 and signal.times[row] == time:
        values, reach = signal.values[row : row + 1], 0.0
    else:
        values, reach = signal.at(np.array([time]))
    (value,) = np.asarray(values).tolist()
    return value, reach


def _unrecorded(signal: Signal, start: float, end: float) -> float:
    """The time within the stretch that lies in long gaps."""
    if (
        signal.steps[1] <= signal.longest_gap
        and signal.times[0] <= start <= end <= signal.times[-1]
    ):
        return 0.0
    edges = np.concatenate([[-np.inf], signal.times, [np.inf]])
    lengths = np.diff(edges.clip(start, end))
    is_long = np.diff(edges) > signal.longest_gap
    is_long[[0, -1]] = lengths[[0, -1]] > signal.step
    return float(lengths[is_long].sum())


def _summary(
    function: str, signal: Signal, values: Floats, start: float, end: float
) -> tuple[float, tuple[float, float]]:
    """The value, and the times of the first and the last sample that it depends on."""
    times = signal.times
    first, after = times.searchsorted((start, end), "left").tolist()
    before, last = times.searchsorted((start, end), "right").tolist()
    if function in ("integral", "duration"):
        rows = slice(max(before - 1, 0), after + 1)
        times, values = times[rows], values[rows]
        used = times[0], times[-1]
        if function == "duration" or signal.hold:
            edges = np.maximum(np.minimum(np.concatenate([times, [end]]), end), start)
            heights = values != 0 if function == "duration" else values
            return float((edges[1:] - edges[:-1]) @ heights), used
        edges = np.maximum(np.minimum(np.concatenate([[start], times, [end]]), end), start)
        heights = np.where(edges[1:-1] == times, values, np.interp(edges[1:-1], times, values))
        heights = np.concatenate([heights[:1], heights, heights[-1:]])
        return float((edges[1:] - edges[:-1]) @ (heights[1:] + heights[:-1])) / 2, used
    times, values = times[first:last], values[first:last]
    if not len(times):
        return np.nan, (np.inf, -np.inf)
    used = times[0], times[-1]
    if function in ("time_of", "last_time_of"):
        if not len(met := np.flatnonzero(values)):
            return np.nan, used
        row = met[0] if function == "time_of" else met[-1]
        change = row + (function == "last_time_of")
        if 0 < change < len(times) and signal.changes_unseen(np.array([first + change]))[0]:
            return np.nan, used
        moment = float(times[row])
        return moment, (times[0], moment) if function == "time_of" else (moment, times[-1])
    if function == "mean" and signal.turn:
        mean = float(np.unwrap(values, period=signal.turn).mean())
        lowest = -signal.turn / 2 if values.min() < 0 else 0.0
        return (mean - lowest) % signal.turn + lowest, used
    return float(_STATISTICS[function](values)), used
