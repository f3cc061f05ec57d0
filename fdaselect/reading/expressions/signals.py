"""Expressions along a flight, on the clock of their fastest parameter."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...core.errors import InputError, option
from ..base.aliases import Floats, Indices, Mask
from ..base.names import find
from ..base.recordings import Block, Recordings, Values
from ..base.traits import traits_of
from ..base.units import unit_key
from ..gridding.kinds import Kind, full_turn
from ..gridding.resample import MAX_MISSING_SAMPLES
from .arithmetic import CONDITIONS, IN_DEGREES, Value, evaluate, holds_text, numbers, short_way
from .syntax import Node

_SLOWER = 1.5  # times the step of another parameter: halfway between its rate and half of it


@dataclass(frozen=True)
class Signal:
    """The known values of a parameter or an expression in one flight.

    Attributes:
        hold: Whether a value lasts until the next.
        turn: For an angle, a full turn.
        reach: How far in time a value may lie from the recorded samples that it was made of.
    """

    times: Floats
    values: Values
    hold: bool = False
    turn: float | None = None
    max_gap: float | None = None
    reach: float = 0.0

    @cached_property
    def steps(self) -> tuple[float, float]:
        """The usual and the longest time from one sample to the next."""
        steps = self.times[1:] - self.times[:-1]
        if (longest := float(steps.max(initial=0))) == steps.min(initial=longest):
            return longest, longest
        steps = steps[steps > 0]
        return float(np.partition(steps, len(steps) // 2)[len(steps) // 2]), longest

    @property
    def step(self) -> float:
        return self.steps[0]

    @property
    def longest_gap(self) -> float:
        """The longest time between two samples that is bridged, as on a grid."""
        if self.max_gap is None:
            return self.step * (MAX_MISSING_SAMPLES + 1.01)
        return max(self.max_gap * 1.001, _SLOWER * self.step)

    def changes_unseen(self, rows: Indices) -> Mask:
        """Whether a long gap hides the moment of the change that each of these rows shows.

        A state that is written only when it changes has no gaps: it never repeats a value.
        """
        before, earlier = (rows - 1).clip(0), (rows - 2).clip(0)
        is_repeated = (earlier < before) & (self.values[earlier] == self.values[before])
        return np.asarray(is_repeated & (self.times[rows] - self.times[before] > self.longest_gap))

    def around(self, zero: float, start: float, end: float, digits: int) -> Signal:
        """A stretch and two samples on either side, with times from `zero`."""
        first, last = self.times.searchsorted((zero + start, zero + end)).tolist()
        rows = slice(max(first - 2, 0), max(first, last) + 3)
        times = (self.times[rows] - zero).round(digits)
        part = Signal(times, self.values[rows], self.hold, self.turn, self.max_gap, self.reach)
        vars(part)["steps"] = self.steps  # A few samples would show them less well.
        return part

    def at(self, times: Floats) -> tuple[Values, float]:
        """The values at other times, and the farthest that a sample used lies from its time."""
        if not len(self.times):
            return np.full(len(times), np.nan), 0.0
        left = (np.searchsorted(self.times, times, side="right") - 1).clip(0)
        right = np.minimum(left + 1, len(self.times) - 1)
        past, gap = times - self.times[left], self.times[right] - self.times[left]
        is_between = (past > 0) & (gap > 0)
        usable = np.where(is_between, gap <= self.longest_gap, np.abs(past) < self.step)
        usable |= past == 0
        ahead = np.where(is_between & (not self.hold), gap - past, 0)
        reach = float(np.maximum(np.abs(past), ahead)[usable].max(initial=0))
        if isinstance(self.values, pd.Categorical):
            return self.values.take(np.where(usable, left, -1), allow_fill=True), reach
        values = self.values[left].astype(float)
        if not self.hold:
            rises = self.values[right] - values
            rises = np.asarray(short_way(rises, self.turn)) if self.turn else rises
            values += rises * np.where(is_between, past / np.where(is_between, gap, 1), 0)
        return np.where(usable, values, np.nan), reach


class Signals:
    """Evaluates expressions in the flights of some recordings, whose rows must not change.

    `kind_of` says whether a parameter is held, interpolated or an angle.
    """

    def __init__(
        self, recordings: Recordings, kind_of: Callable[[str], Kind], max_gap: float | None
    ) -> None:
        self.recordings, self.kind_of, self.max_gap = recordings, kind_of, max_gap
        self.parameters = recordings.parameters
        self._bounds = {id(block): block.bounds(len(recordings.ids)) for block in recordings.blocks}
        self._leaders: dict[Node, str | None] = {}

    def rows(self, block: Block, flight: int) -> slice:
        return slice(*self._bounds[id(block)][flight : flight + 2])

    def leader(self, node: Node) -> str | None:
        """The parameter of an expression that has the most values."""
        if node not in self._leaders:
            self._refuse_radians(node)
            names = [name for each in node.names() if (name := find(each.word, self.parameters))]
            self._leaders[node] = max(names, key=self._n_values, default=None)
        return self._leaders[node]

    def _n_values(self, name: str) -> int:
        blank = _blank(self.parameters[name].columns[name])
        return len(blank) - int(np.count_nonzero(blank))

    def recorded(self, name: str, flight: int) -> Signal:
        block = self.parameters[name]
        rows, kind = self.rows(block, flight), self.kind_of(name)
        traits, unit = self.recordings.traits[name], self.recordings.units.get(name, "")
        times, values = _known(block.times[rows], block.columns[name][rows])
        turn = full_turn(traits, unit) if kind == "angle" else None
        reach = self.recordings.reach.get(name, 0.0)
        return Signal(times, values, kind == "discrete", turn, self.max_gap, reach)

    def of(self, node: Node, flight: int, constants: Mapping[str, Value] | None = None) -> Signal:
        """An expression in one flight; without values if the file lacks what it needs."""
        if (leader := self.leader(node)) is None:
            return Signal(np.empty(0), np.empty(0))
        if node.kind == "name":
            return self.recorded(leader, flight)
        scope = _Along(self, leader, flight, constants or {})
        times, values = _known(scope.times, scope.column(node))
        return Signal(times, values, node.word in CONDITIONS, None, self.max_gap, scope.reach)

    def holds(self, node: Node, flight: int) -> Signal:
        """A condition, as a number that is 0 where it fails."""
        signal = self.of(node, flight)
        if isinstance(signal.values, pd.Categorical):
            raise holds_text(node)
        return signal

    def derive(self, name: str, node: Node) -> None:
        """Add a parameter to the recordings, unless they lack one that it needs."""
        recordings, leader = self.recordings, self.leader(node)
        if leader is None:
            return
        block = self.parameters[leader]
        column, reach = np.full(len(block.times), np.nan), 0.0
        for flight in range(len(recordings.ids)):
            scope = _Along(self, leader, flight, {})
            if isinstance(values := scope.column(node), pd.Categorical):
                raise holds_text(node)
            column[self.rows(block, flight)], reach = values, max(reach, scope.reach)
        block.columns[name], self.parameters[name], recordings.seen[name] = column, block, None
        recordings.reach[name] = max(reach, recordings.reach.get(name, 0.0))
        if name not in recordings.traits:
            recordings.traits |= traits_of({name: column}, block.flights, recordings.units)

    def _refuse_radians(self, node: Node, in_degrees: bool = False) -> None:
        if node.kind == "name" and in_degrees:
            unit = self.recordings.units.get(find(node.word, self.parameters) or "", "")
            if unit_key(unit) == "rad":
                raise node.place.fault(f"This takes degrees. Write degrees({node.word}).")
        in_degrees = node.word in IN_DEGREES or (in_degrees and node.word in "+-")
        for argument in node.arguments:
            self._refuse_radians(argument, in_degrees)


def refuse_taken_names(derived: Mapping[str, Node], parameters: Mapping[str, Block]) -> None:
    for name in derived:
        if find(name, parameters):
            raise InputError(f"{name!r} is recorded. Give it another name in {option('derive')}.")


def _blank(values: Values) -> Mask:
    return np.asarray(np.isnan(values) if isinstance(values, np.ndarray) else values.isna())


def _known(times: Floats, values: Values) -> tuple[Floats, Values]:
    blank = _blank(values)
    return (times[~blank], values[~blank]) if blank.any() else (times, values)


class _Along:
    """The scope of one flight, in which every parameter lies on the rows of the leader."""

    def __init__(
        self, signals: Signals, leader: str, flight: int, constants: Mapping[str, Value]
    ) -> None:
        self.signals, self.leader, self.flight, self.constants = signals, leader, flight, constants
        self.block = signals.parameters[leader]
        self.rows = signals.rows(self.block, flight)
        self.times, self.reach = self.block.times[self.rows], 0.0

    def column(self, node: Node) -> Values:
        value = evaluate(node, self)
        if isinstance(value, str):
            raise holds_text(node)
        if isinstance(value, pd.Categorical):
            return value
        return np.full(self.times.shape, value) if np.ndim(value) == 0 else np.asarray(value)

    def value(self, name: Node) -> Value | None:
        signals = self.signals
        if (found := find(name.word, signals.parameters)) is None:
            return self.constants.get(find(name.word, self.constants) or "")
        own, reach = signals.recorded(found, self.flight), 0.0
        if signals.parameters[found] is self.block and not self._is_slower(own):
            values = self.block.columns[found][self.rows]
        else:
            values, reach = own.at(self.times)
        self.reach = max(self.reach, own.reach + reach)
        return values

    def call(self, call: Node) -> Value:
        """The rate of change since the sample before, so that it never looks ahead."""
        (argument,) = call.arguments
        values = np.broadcast_to(numbers(argument, self), self.times.shape).astype(float)
        rows = np.flatnonzero(~np.isnan(values))
        known = Signal(self.times[rows], values[rows], max_gap=self.signals.max_gap)
        rises, steps = np.diff(values[rows]), np.diff(known.times)
        name = find(argument.word, self.signals.parameters) if argument.kind == "name" else None
        if name and (turn := self.signals.recorded(name, self.flight).turn):
            rises = np.asarray(short_way(rises, turn))
        usable = (steps > 0) & (steps <= known.longest_gap)
        rates = np.full(len(values), np.nan)
        rates[rows[1:][usable]] = rises[usable] / steps[usable]
        self.reach += float(steps[usable].max(initial=0))
        return rates

    def _is_slower(self, signal: Signal) -> bool:
        """Whether its blank cells stand for a lower rate, and not for lost samples."""
        if len(signal.times) == len(self.times):
            return False
        return signal.step > _SLOWER * self.signals.recorded(self.leader, self.flight).step
