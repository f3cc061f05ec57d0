"""The functions that turn one curve into another. Their values come from earlier samples only."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.indexers import BaseIndexer

from ..base.aliases import Floats, Indices
from ..base.defaults import STEP_TOLERANCE
from ..base.recordings import Reach
from .arithmetic import angle_difference
from .signal import Signal
from .spikes import find_spikes, in_spikes

Filtered = tuple[Floats, Reach]


def rate(signal: Signal) -> Filtered:
    """The backward difference quotient; missing across a long gap."""
    rises, steps = np.diff(np.asarray(signal.values, float)), np.diff(signal.times)
    rises = np.asarray(angle_difference(rises, signal.type.turn)) if signal.type.turn else rises
    usable = (steps > 0) & (steps <= signal.longest_gap)
    rates = np.full(len(signal.times), np.nan)
    rates[1:][usable] = rises[usable] / steps[usable]
    return rates, Reach(float(steps[usable].max(initial=0)))


def running_integral(signal: Signal) -> Filtered:
    """The cumulative integral: by trapezoids, or by rectangles for a discrete."""
    values, steps = signal.numbers(), np.diff(signal.times)
    areas = steps * (values[:-1] if signal.hold else (values[:-1] + values[1:]) / 2)
    areas[steps > signal.longest_gap] = np.nan
    return np.append(0.0, np.cumsum(areas)), Reach(np.inf)


def despike(signal: Signal) -> Filtered:
    is_spike = in_spikes(find_spikes(signal), len(signal.times))
    return np.where(is_spike, np.nan, np.asarray(signal.values, float)), Reach()


def moving(statistic: Literal["mean", "median"]) -> Callable[[Signal, float], Filtered]:
    """A trailing moving mean or median over a span of time."""

    def compute(signal: Signal, span: float) -> Filtered:
        times = signal.times
        starts = times.searchsorted(
            times - span + STEP_TOLERANCE * min(signal.step or span, span), "right"
        )
        windows = pd.Series(signal.numbers()).rolling(_Trailing(starts=starts), min_periods=1)
        return windows.aggregate(statistic).to_numpy(float), Reach(span)

    return compute


class _Trailing(BaseIndexer):
    starts: Indices

    def get_window_bounds(
        self,
        num_values: int = 0,
        min_periods: int | None = None,
        center: bool | None = None,
        closed: str | None = None,
        step: int | None = None,
    ) -> tuple[Any, Any]:
        return self.starts.astype(np.int64), np.arange(1, num_values + 1, dtype=np.int64)
