"""From flights and their events to samples, whose times count from the event."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..base import limits
from ..base.aliases import Floats, Indices
from ..base.recordings import Block, Recordings, Sample, time_since

MARK = "#"
"""Stands between the id of a flight and the number of its event."""


@dataclass
class TimeZeros:
    """The time zero of each sample, in order of the flights.

    Attributes:
        numbers: Each sample's place among the events of its flight, from 1; None if a flight has
            at most one sample, which then keeps its id.
        lacking: Describes the flights that have none.
        other_reasons: By flight, another description.
        following: The time of the event after each, where that is known.
        lengths: For phases, how long each lasts.
    """

    flights: Indices
    times: Floats
    lacking: str = ""
    numbers: Indices | None = None
    other_reasons: dict[str, str] = field(default_factory=dict)
    following: Floats | None = None
    lengths: Floats | None = None

    @classmethod
    def one_each(cls, times: Floats, lacking: str = "") -> TimeZeros:
        flights = np.flatnonzero(~np.isnan(times))
        return cls(flights, times[flights], lacking)

    @classmethod
    def several(cls, moments: list[Floats], lacking: str) -> TimeZeros:
        """Time zeros from each flight's events. One that is NaN goes, but keeps its number."""
        flights = np.repeat(np.arange(len(moments)), [len(each) for each in moments])
        numbers = np.arange(len(flights)) - np.searchsorted(flights, flights) + 1
        zeros = cls(flights, np.concatenate([np.empty(0), *moments]), lacking, numbers)
        zeros.drop_unknown()
        return zeros

    def drop_unknown(self) -> None:
        known = ~np.isnan(self.times)
        self.flights, self.times = self.flights[known], self.times[known]
        self.numbers = None if self.numbers is None else self.numbers[known]
        self.following = None if self.following is None else self.following[known]
        self.lengths = None if self.lengths is None else self.lengths[known]

    def samples(self, recordings: Recordings) -> dict[str, Sample]:
        """A `Sample` for each time zero, by its id, as yet without measures."""
        is_dated = recordings.time_kind != "number"
        moments = self.times - recordings.spans()[0][self.flights] if is_dated else self.times
        logs = [recordings.ids[flight] for flight in self.flights]
        numbers = [0] * len(logs) if self.numbers is None else self.numbers.tolist()
        return {
            f"{log}{MARK}{number}" if number else log: Sample(log, number, moment)
            for log, number, moment in zip(logs, numbers, moments.tolist(), strict=True)
        }


def to_samples(
    recordings: Recordings, zeros: TimeZeros, ids: list[str], stretch: tuple[float, float] | None
) -> None:
    """Put the samples in place of the flights. Rows beyond `stretch` need not be kept."""
    first, last = (each[zeros.flights] - zeros.times for each in recordings.spans())
    recordings.extent = np.fmin.reduce(first, initial=np.inf), np.fmax.reduce(last, initial=-np.inf)
    lacks = np.bincount(zeros.flights, minlength=len(recordings.ids)) == 0
    for flight in recordings.named(lacks):
        recordings.note_left_out([flight], zeros.other_reasons.get(flight, zeros.lacking))
    if zeros.numbers is None:
        shifts = np.zeros(len(lacks))
        shifts[zeros.flights] = zeros.times
        for block in recordings.blocks if zeros.lacking else ():
            block.times = time_since(block.times, shifts[block.flights])
        recordings.take(np.flatnonzero(~lacks))
        return
    starts: Floats
    ends: Floats
    if zeros.lengths is not None:
        starts, ends = zeros.times, zeros.times + zeros.lengths
    else:
        starts, ends = np.add.outer(stretch, zeros.times) if stretch else _between_events(zeros)
    recordings.blocks = [_around(b, zeros, starts, ends, len(lacks)) for b in recordings.blocks]
    recordings.ids = ids


def _between_events(zeros: TimeZeros) -> tuple[Floats, Floats]:
    """The times of the events before and after each one, which bound a sample without a window."""
    starts, ends = np.full(len(zeros.times), -np.inf), np.full(len(zeros.times), np.inf)
    follows = np.flatnonzero(np.diff(zeros.flights) == 0)
    starts[follows + 1], ends[follows] = zeros.times[follows], zeros.times[follows + 1]
    return starts, ends


def _around(block: Block, zeros: TimeZeros, starts: Floats, ends: Floats, n_flights: int) -> Block:
    """The rows of each sample, and one more at either end, which rounding may bring inside."""
    bounds, edges = block.bounds(n_flights), np.zeros((len(starts), 2), int)
    for k, flight in enumerate(zeros.flights):
        times = block.times[bounds[flight] : bounds[flight + 1]]
        first, last = times.searchsorted(starts[k]), times.searchsorted(ends[k], side="right")
        edges[k] = bounds[flight] + max(first - 1, 0), bounds[flight] + min(last + 1, len(times))
    lengths = edges[:, 1] - edges[:, 0]
    limits.check_values(int(lengths.sum()) * len(block.columns))
    samples = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
    rows = np.arange(len(samples)) + (edges[:, 0] - (np.cumsum(lengths) - lengths))[samples]
    columns = {name: values[rows] for name, values in block.columns.items()}
    return Block(samples, time_since(block.times[rows], zeros.times[samples]), columns, block.key)
