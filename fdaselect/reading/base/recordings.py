"""Samples on the clocks they were recorded with, before there is a grid."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...core.units import seconds_in
from .aliases import Floats, Indices, Mask, TimeKind
from .note_collector import NoteCollector
from .value_counts import ValueCounts
from .value_types import ValueType

Values = Floats | pd.Categorical
TimeRanges = dict[str, tuple[float, float]]
"""A first and a last time, by parameter."""

DATES = "\0dates"
"""A column in which a recorder's dates stay with their rows until the flights are known."""
DERIVED = "\0"
"""Stands before the name of a derived parameter where it could be taken for a measure's."""


@dataclass
class Block:
    """Parameters that share a clock, one row per flight and time.

    Methods work in place and column by column, so that a large table is never held twice.

    Attributes:
        flights: Positions in `Recordings.ids`.
        key: Blocks of different files are joined if their keys are equal.
    """

    flights: Indices
    times: Floats
    columns: dict[str, Values]
    key: Hashable = None

    def keep(self, rows: Mask | Indices) -> None:
        if rows.dtype == bool and rows.all():
            return
        self.flights, self.times = self.flights[rows], self.times[rows]
        for name, values in self.columns.items():
            self.columns[name] = values[rows]

    def part(self, rows: slice) -> Block:
        """A block that views these rows."""
        columns = {name: values[rows] for name, values in self.columns.items()}
        return Block(self.flights[rows], self.times[rows], columns)

    def sort(self) -> None:
        """Put the rows in order of flight and time."""
        times_rise = not (self.same_flight() & (self.times[1:] < self.times[:-1])).any()
        if not times_rise or (self.flights[1:] < self.flights[:-1]).any():
            self.keep(np.lexsort((self.times, self.flights)))

    def same_flight(self) -> Mask:
        """For each row but the last, whether the next is of the same flight."""
        return np.equal(self.flights[1:], self.flights[:-1])

    def repeats(self) -> Mask:
        """For each row but the last, whether the next has the same flight and time."""
        return self.same_flight() & np.equal(self.times[1:], self.times[:-1])

    def bounds(self, n_flights: int) -> Indices:
        """Flight k has the rows from bounds[k] up to bounds[k + 1]."""
        return np.searchsorted(self.flights, np.arange(n_flights + 1, dtype=self.flights.dtype))

    def by_flight(self, n_flights: int) -> Iterator[slice]:
        bounds = self.bounds(n_flights)
        return map(slice, bounds[:-1], bounds[1:])


class ClockOffset(NamedTuple):
    """From the time `first` to `last`, a flight's clock showed `offset` seconds more.

    If the clock is `zoned`, the flight's times are UTC.
    """

    first: float
    last: float
    offset: float
    zoned: bool


class Reach(NamedTuple):
    """How long before and after a value the recorded samples lie that it was made of."""

    before: float = 0.0
    after: float = 0.0

    def plus(self, other: Reach) -> Reach:
        return Reach(self.before + other.before, self.after + other.after)

    def widest(self, other: Reach) -> Reach:
        return Reach(max(self.before, other.before), max(self.after, other.after))


@dataclass(slots=True)
class Provenance:
    """The recorded samples behind one value of a measure.

    Attributes:
        read: All that it was taken from.
        made_of: The same, without those that only say when a level was looked at: the speed at
            50 ft does not tell when 50 ft was passed.
        start, end: The times at which, or between which, it was asked for.
    """

    read: TimeRanges = field(default_factory=dict)
    made_of: TimeRanges = field(default_factory=dict)
    start: float = np.inf
    end: float = -np.inf

    def include(self, other: Provenance) -> None:
        widen_ranges(self.read, other.read)
        widen_ranges(self.made_of, other.made_of)
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)


@dataclass
class Sample:
    """Where a sample comes from, and what was measured around it.

    Attributes:
        log: The id of its flight.
        number: Its place among the events of that flight, from 1; 0 if it is the flight itself.
        moment: Its time zero in the flight.
        provenance: By measure, and by derived parameter for the measures in its formula.
    """

    log: str
    number: int = 0
    moment: float = 0.0
    measures: dict[str, float | str] = field(default_factory=dict)
    provenance: dict[str, Provenance] = field(default_factory=dict)

    def move(self, offset: float) -> None:
        """Put time zero this much later."""
        self.moment += offset
        for each in self.provenance.values():
            each.start, each.end = each.start - offset, each.end - offset
            for stretches in (each.read, each.made_of):
                stretches |= {name: (a - offset, b - offset) for name, (a, b) in stretches.items()}


class Exceedance(NamedTuple):
    """One event of a flight. Its `start` is NaN if that fell into a long gap."""

    start: float
    duration: float
    peak: float
    peak_time: float
    crossings: int


@dataclass
class LogMetadata:
    """What a flight's log knows besides its parameters.

    Attributes:
        folders: The names of the subfolders that it was found in.
        fields: The entries of its header, and the columns with a role that never change.
        date: Its start in seconds since 1970: in UTC, if its zone is known.
        zone: How many seconds its own clock is ahead of that.
        events: Those that were listed.
        monitored: The time for which it is known whether their condition holds.
    """

    folders: tuple[str, ...] = ()
    fields: dict[str, float | str] = field(default_factory=dict)
    date: float = np.nan
    zone: float = 0.0
    events: list[Exceedance] = field(default_factory=list)
    monitored: float = 0.0


class Derivation(NamedTuple):
    """The keys of the recorded parameters behind a derived one, and their distance in time."""

    sources: frozenset[str]
    reach: Reach


@dataclass
class ExpressionRecord:
    """What the expressions have found and assumed in some recordings.

    Attributes:
        operands: The parameters that they use, whether or not those become curves.
        assumed: The type that each parameter was taken to have; None for a name that was taken
            to be no parameter.
        labels: By operand, the labels that it holds.
    """

    operands: list[str] = field(default_factory=list)
    assumed: dict[str, ValueType | None] = field(default_factory=dict)
    labels: dict[str, set[str]] = field(default_factory=dict)
    derivations: dict[str, Derivation] = field(default_factory=dict)
    measure_types: dict[str, ValueType] = field(default_factory=dict)

    def add_derivation(self, name: str, new: Derivation) -> None:
        sources, reach = self.derivations.get(name, new)
        self.derivations[name] = Derivation(sources | new.sources, reach.widest(new.reach))


@dataclass
class Recordings:
    """The flights of one file, or of many.

    Attributes:
        layout: How the source was arranged, in words.
        id_name: The column that the ids came from, if any.
        numbered: Whether the ids are mere row numbers.
        own_time_name: The name of the files' time, also where another axis has taken its place.
        seen: Every parameter of the source, including those that were left out.
        left_out: The ids of the flights that were left out.
        reasons: Why they were.
        extent: The first and last time before the window was applied, for messages.
        recorded: The first and last time before the flights were aligned.
        label: What an id column holds in a file that is one flight and is named otherwise.
        clocks: By id, the settings of a clock that has a zone or was set back.
        start: The date of time 0 in seconds since 1970, where the file states it.
        in_hhmmss: Whether the times were written as numbers such as 103059.
        turns_at_midnight: Whether numbers were seen to start again each day.
        value_counts: What the whole recordings show of each parameter's kind.
        samples: By id, the samples that have measures or are one of several in a flight.
        logs: By flight, what its log knows, if anything.
        fields: The entries of the file's header.
        units_read: The unit of each parameter that was kept, and under "" that of the time.
        types: The types that the file states, or that follow from a formula.
        net_falls: How many more flights fall along the axis than rise along it.
    """

    ids: list[str]
    blocks: list[Block]
    layout: str
    units: dict[str, str] = field(default_factory=dict)
    notes: NoteCollector = field(default_factory=NoteCollector)
    id_name: str | None = None
    numbered: bool = False
    time_name: str = "time"
    own_time_name: str = "time"
    time_unit: str = ""
    time_kind: TimeKind = "number"
    seen: dict[str, None] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)
    extent: tuple[float, float] = (np.inf, -np.inf)
    recorded: tuple[float, float] = (np.inf, -np.inf)
    label: str | None = None
    clocks: dict[str, list[ClockOffset]] = field(default_factory=dict)
    start: float = 0.0
    in_hhmmss: bool = False
    turns_at_midnight: bool = False
    value_counts: dict[str, ValueCounts] = field(default_factory=dict)
    reasons: dict[str, None] = field(default_factory=dict)
    samples: dict[str, Sample] = field(default_factory=dict)
    logs: dict[str, LogMetadata] = field(default_factory=dict)
    fields: dict[str, str] = field(default_factory=dict)
    units_read: dict[str, str] = field(default_factory=dict)
    types: dict[str, ValueType] = field(default_factory=dict)
    expressions: ExpressionRecord = field(default_factory=ExpressionRecord)
    net_falls: int = 0

    @property
    def parameters(self) -> dict[str, Block]:
        return {name: block for block in self.blocks for name in block.columns}

    def sample(self, name: str) -> Sample:
        return self.samples.get(name) or Sample(name)

    @property
    def second(self) -> float:
        """One second, in the unit of the times."""
        return 1 / seconds_in(self.time_unit)

    def rename(self, parameter: str, name: str) -> None:
        block = self.parameters[parameter]
        block.columns = {name if n == parameter else n: v for n, v in block.columns.items()}
        self.units[name] = self.units.pop(parameter, "")
        if parameter in self.types:
            self.types[name] = self.types.pop(parameter)

    def metadata_of(self, flight: str) -> LogMetadata:
        if flight not in self.logs:
            self.logs[flight] = LogMetadata()
        return self.logs[flight]

    def named(self, flights: Indices | Mask) -> list[str]:
        """The ids of the flights at these positions, or under this mask, each once."""
        positions = np.flatnonzero(flights) if flights.dtype == bool else np.unique(flights)
        return [self.ids[k] for k in positions]

    def spans(self) -> tuple[Floats, Floats]:
        """The first and the last time of each flight; NaN for a flight without rows."""
        if len(self.ids) == len(self.blocks) == 1 and len(times := self.blocks[0].times):
            return times[:1].astype(float), times[-1:].astype(float)  # most files, much sooner
        first, last = np.full((2, len(self.ids)), np.nan)
        for block in self.blocks:
            bounds = block.bounds(len(self.ids))
            has = bounds[1:] > bounds[:-1]
            first[has] = np.fmin(first[has], block.times[bounds[:-1][has]])
            last[has] = np.fmax(last[has], block.times[bounds[1:][has] - 1])
        return first, last

    def span(self) -> tuple[float, float]:
        """The first and the last time of all flights."""
        first, last = self.spans()
        return np.fmin.reduce(first, initial=np.inf), np.fmax.reduce(last, initial=-np.inf)

    def take(self, flights: Indices) -> None:
        """Keep these flights, in this order."""
        if np.array_equal(flights, np.arange(len(self.ids))):
            return
        positions = np.full(len(self.ids), -1, np.int32)
        positions[flights] = np.arange(len(flights))
        self.ids = [self.ids[k] for k in flights]
        for block in self.blocks:
            block.flights = positions[block.flights]
            block.keep(block.flights >= 0)
            block.sort()

    def leave_out(self, flights: Mask, why: str) -> None:
        self.note_left_out(self.named(flights), why)
        self.take(np.flatnonzero(~flights))

    def note_left_out(self, ids: list[str], why: str) -> None:
        self.left_out += ids
        self.reasons |= {why: None} if ids else {}
        self.notes.add("dropped", f"Flights {why} were left out", ids=ids)


def time_since(times: Floats, zero: Floats | float) -> Floats:
    """`times - zero`, rounded, since subtracting large times leaves noise in the last digits."""
    return (times - zero).round(usable_decimals(times))


def usual_step(times: Floats) -> float:
    """The median of the steps forward from one time to the next."""
    steps = np.diff(times)
    return float(np.median(steps[steps > 0]))


def lower_quantile(values: Floats, share: float) -> float:
    """`np.quantile(..., method="lower")`, whose overhead would count in each of many flights."""
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


def usable_decimals(times: Floats) -> int:
    """The decimals that these times can hold."""
    return 15 - math.ceil(math.log10(np.abs(times).max(initial=1)))


def widen_ranges(stretches: TimeRanges, more: TimeRanges) -> None:
    """Make each of the stretches cover that of `more` as well."""
    for name, new in more.items():
        old = stretches.get(name)
        stretches[name] = (min(old[0], new[0]), max(old[1], new[1])) if old else new


def block_of_matrices(
    flights: Indices, times: Floats, matrices: dict[str, Floats], key: Hashable
) -> Block:
    """The block of flights that were all sampled at these times, from arrays (flights, times)."""
    columns: dict[str, Values] = {name: matrix.ravel() for name, matrix in matrices.items()}
    rows = np.repeat(flights.astype(np.int32), len(times))
    block = Block(rows, np.tile(times.astype(float), len(flights)), columns, key)
    block.sort()
    return block
