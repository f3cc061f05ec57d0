"""The known values of a parameter or an expression in one flight."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from ..base.aliases import Floats, Indices, Mask
from ..base.defaults import ONE_LOST
from ..base.recordings import Reach, Values
from ..base.value_types import ValueType
from ..gridding.resample import longest_bridged_gap
from .arithmetic import angle_difference

_TWO_LOST = ONE_LOST + 1  # Clocks of whole seconds skip one now and then, and lose nothing.
_LONG_STEP = 0.9  # the quantile of an uneven clock's steps that counts: a tenth may be gaps


@dataclass(frozen=True)
class Signal:
    """Values without blanks, at their times.

    Attributes:
        clock: The times of all rows, the blank ones included.
    """

    times: Floats
    values: Values
    clock: Floats
    type: ValueType
    max_gap: float | None = None
    reach: Reach = field(default_factory=Reach)

    @classmethod
    def on_clock(
        cls, clock: Floats, column: Values, type: ValueType, max_gap: float | None, reach: Reach
    ) -> Signal:
        if (blank := blanks_of(column)).any():
            return cls(clock[~blank], column[~blank], clock, type, max_gap, reach)
        return cls(clock, column, clock, type, max_gap, reach)

    @classmethod
    def empty(cls) -> Signal:
        return cls(np.empty(0), np.empty(0), np.empty(0), ValueType())

    @property
    def hold(self) -> bool:
        """Whether a value lasts until the next."""
        return self.type.kind == "discrete"

    @cached_property
    def steps(self) -> tuple[float, float]:
        """The usual and the longest time from one sample to the next."""
        return _steps_of(self.times)

    @property
    def step(self) -> float:
        return self.steps[0]

    @cached_property
    def longest_gap(self) -> float:
        """The longest time between two samples that is bridged, as on a grid."""
        return float(longest_bridged_gap(self.step, self.max_gap))

    @cached_property
    def gaps(self) -> tuple[Floats, Floats]:
        """The times of the samples before and after each place where some were lost."""
        times, step = self.times, self.step
        if len(times) == len(self.clock) and self.steps[1] <= ONE_LOST * step:
            return np.empty(0), np.empty(0)
        steps = np.diff(times)
        if not step or (self.hold and not (self.values[1:] == self.values[:-1]).any()):
            return np.empty(0), np.empty(0)  # a state that is written only when it changes
        long_step = float(np.quantile(steps[steps > 0], _LONG_STEP))
        is_slower = step > ONE_LOST * _steps_of(self.clock)[0]
        row_of = self.clock.searchsorted
        has_blanks = row_of(times[1:]) > row_of(times[:-1], "right")
        beside_blanks = ONE_LOST * (long_step if is_slower else step)
        rows = np.flatnonzero(steps > np.where(has_blanks, beside_blanks, _TWO_LOST * long_step))
        return (
            np.concatenate([[self.clock[0] - step], times[rows], times[-1:]]),
            np.concatenate([times[:1], times[rows + 1], [self.clock[-1] + step]]),
        )

    def share_lost(self, start: float, end: float) -> float:
        """The share of the samples from `start` to `end` that were lost."""
        before, after = self.gaps
        if not len(before):
            return 0.0
        lost = (
            np.minimum(after - self.step, end) - np.maximum(before + self.step, start) + self.step
        )
        is_whole = after - before >= ONE_LOST * self.step
        return float(lost[is_whole].clip(0).sum() / (end - start + self.step))

    def lie_in_gaps(self, times: Floats) -> Mask:
        """Which of the times fall where samples were lost."""
        before, after = self.gaps
        inner = slice(1, -1)
        return np.asarray(
            before[inner].searchsorted(times) > after[inner].searchsorted(times, "right")
        )

    def time_in_long_gaps(self, start: float, end: float) -> float:
        """How much of the time from `start` to `end` lies in gaps that are not bridged."""
        if self.steps[1] <= self.longest_gap and self.times[0] <= start <= end <= self.times[-1]:
            return 0.0
        edges = np.concatenate([[-np.inf], self.times, [np.inf]])
        lengths = np.diff(edges.clip(start, end))
        is_long = np.diff(edges) > self.longest_gap
        is_long[[0, -1]] = lengths[[0, -1]] > self.step
        return float(lengths[is_long].sum())

    def changes_unseen(self, rows: Indices) -> Mask:
        """Whether a long gap hides the moment of the change that each of these rows shows.

        A state that is written only when it changes has no gaps: it never repeats a value.
        """
        if self.steps[1] <= self.longest_gap:
            return np.zeros(len(rows), bool)
        before, earlier = np.maximum(rows - 1, 0), np.maximum(rows - 2, 0)
        is_repeated = (earlier < before) & (self.values[earlier] == self.values[before])
        return np.asarray(is_repeated & (self.times[rows] - self.times[before] > self.longest_gap))

    def around(self, zero: float, start: float, end: float, digits: int) -> Signal:
        """A stretch and two samples on either side, with times from `zero`."""
        first, last = self.times.searchsorted(zero + start), self.times.searchsorted(zero + end)
        rows = slice(max(first - 2, 0), max(first, last) + 3)
        times = (self.times[rows] - zero).round(digits)
        part = Signal(times, self.values[rows], times, self.type, self.max_gap, self.reach)
        # A few samples would show these less well.
        vars(part).update(steps=self.steps, longest_gap=self.longest_gap)
        return part

    def at(self, times: Floats) -> tuple[Values, Reach]:
        """The values at other times, and how far from them the samples lie that were used."""
        if not len(self.times):
            return np.full(len(times), np.nan), Reach()
        left = np.maximum(self.times.searchsorted(times, side="right") - 1, 0)
        right = np.minimum(left + 1, len(self.times) - 1)
        past, gap = times - self.times[left], self.times[right] - self.times[left]
        is_between = (past > 0) & (gap > 0)
        usable = np.where(is_between, gap <= self.longest_gap, np.abs(past) < self.step)
        usable |= past == 0
        ahead = np.where(is_between & (not self.hold), gap - past, -past)
        reach = Reach(float(past[usable].max(initial=0)), float(ahead[usable].max(initial=0)))
        if isinstance(self.values, pd.Categorical):
            return self.values.take(np.where(usable, left, -1), allow_fill=True), reach
        values = self.values[left].astype(float)
        if not self.hold:
            rises = self.values[right] - values
            rises = np.asarray(angle_difference(rises, self.type.turn)) if self.type.turn else rises
            values += rises * np.where(is_between, past / np.where(is_between, gap, 1), 0)
        return np.where(usable, values, np.nan), reach

    def numbers(self) -> Floats:
        """The values as doubles; those of an angle follow it round, without a jump."""
        values = np.asarray(self.values, float)
        return np.unwrap(values, period=self.type.turn) if self.type.turn else values


def blanks_of(values: Values) -> Mask:
    return np.asarray(np.isnan(values) if isinstance(values, np.ndarray) else values.isna())


def _steps_of(times: Floats) -> tuple[float, float]:
    steps = times[1:] - times[:-1]
    if (longest := float(steps.max(initial=0))) == steps.min(initial=longest):
        return longest, longest
    steps = steps[steps > 0]
    return float(np.partition(steps, len(steps) // 2)[len(steps) // 2]), longest
