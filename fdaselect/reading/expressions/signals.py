"""Expressions along a flight, on the clock of their fastest parameter."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from ..base.aliases import Floats
from ..base.defaults import ONE_LOST
from ..base.recordings import Block, Reach, Values, since
from ..tables.cells import as_written
from .arithmetic import Value
from .signal import Signal, blanks_of
from .terms import Scope, Term, evaluate, holds_text, numbers, setting
from .vocabulary import Vocabulary


class Signals:
    """Evaluates terms in the flights of some recordings, whose rows must not change."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary, self.recordings = vocabulary, vocabulary.recordings
        self.options, self.parameters = vocabulary.options, vocabulary.parameters
        n_flights = len(self.recordings.ids)
        self.bounds = {id(block): block.bounds(n_flights) for block in self.recordings.blocks}
        self._n_values: dict[str, int] = {}

    @cached_property
    def spans(self) -> Floats:
        """The first and the last time of each flight, of shape (flights, 2)."""
        return np.transpose(self.recordings.spans())

    def leader(self, term: Term) -> str | None:
        """The parameter of a term that has the most values."""
        names = term.parameters()
        return names[0] if len(names) == 1 else max(names, key=self._count, default=None)

    def block_of(self, term: Term) -> Block | None:
        """The rows on which a term is evaluated; None if the file lacks all that it needs."""
        if leader := self.leader(term):
            return self.parameters[leader]
        if any(part.kind == "time" for part in term.parts()):
            return max(self.recordings.blocks, key=lambda block: len(block.times), default=None)
        return None

    def _count(self, name: str) -> int:
        if name not in self._n_values:
            self._n_values[name] = int(
                np.count_nonzero(~blanks_of(self.parameters[name].columns[name]))
            )
        return self._n_values[name]


class Flight:
    """One flight, or the stretch of it between two times.

    Attributes:
        columns: The rows of the parameters met so far. A derived one may be put in its place.
    """

    def __init__(
        self, signals: Signals, index: int, stretch: tuple[float, float] | None = None
    ) -> None:
        self.signals, self.index, self.stretch = signals, index, stretch
        self.columns: dict[str, Values] = {}
        self._recorded: dict[str, Signal] = {}

    def rows(self, block: Block) -> slice:
        first, end = self.signals.bounds[id(block)][self.index : self.index + 2].tolist()
        if self.stretch is None:
            return slice(first, end)
        times, (start, stop) = block.times[first:end], self.stretch
        return slice(first + times.searchsorted(start), first + times.searchsorted(stop, "right"))

    def column(self, name: str) -> Values:
        """Single precision is read as the decimals that it stands for, so 1.6 is not above 1.6."""
        if name not in self.columns:
            block = self.signals.parameters[name]
            values = block.columns[name][self.rows(block)]
            if isinstance(values, np.ndarray) and not self.signals.options.is_version_1:
                values = as_written(values)
            self.columns[name] = values
        return self.columns[name]

    def recorded(self, name: str) -> Signal:
        if name not in self._recorded:
            signals, block = self.signals, self.signals.parameters[name]
            derivation = signals.recordings.evaluation.derivations.get(name)
            self._recorded[name] = Signal.on_clock(
                block.times[self.rows(block)],
                self.column(name),
                signals.vocabulary.type_of(name),
                signals.options.max_gap,
                derivation.reach if derivation else Reach(),
            )
        return self._recorded[name]

    def signal(self, term: Term, sample: Scope | None = None) -> Signal:
        """The known values of a term. `sample` gives the measures in it."""
        if term.kind == "parameter":
            return self.recorded(str(term.value))
        if (block := self.signals.block_of(term)) is None:
            return Signal.empty()
        values, reach = self.on_rows(term, block, sample)
        clock = block.times[self.rows(block)]
        return Signal.on_clock(clock, values, term.type, self.signals.options.max_gap, reach)

    def condition(self, term: Term) -> Signal:
        """A term that is 0 where it fails."""
        signal = self.signal(term)
        if isinstance(signal.values, pd.Categorical):
            raise holds_text(term.node)
        return signal

    def on_rows(self, term: Term, block: Block, sample: Scope | None) -> tuple[Values, Reach]:
        scope = _Along(self, block, self.signals.leader(term), sample)
        value = evaluate(term, scope)
        if isinstance(value, str):
            raise holds_text(term.node)
        if isinstance(value, pd.Categorical) or np.ndim(value):
            return value, scope.reach  # type: ignore[return-value]
        return np.full(scope.times.shape, value), scope.reach


class _Along:
    """The scope of one flight, in which every parameter lies on the rows of the leader."""

    def __init__(
        self, flight: Flight, block: Block, leader: str | None, sample: Scope | None
    ) -> None:
        self.flight, self.block, self.leader, self.sample = flight, block, leader, sample
        self.times, self.reach = block.times[flight.rows(block)], Reach()

    def value(self, term: Term) -> Value:
        if term.is_one_value:
            return self.sample.value(term) if self.sample else np.nan
        if term.kind == "parameter":
            return self._parameter(str(term.value))
        return self._time() if term.kind == "time" else self._filtered(term)

    def _parameter(self, name: str) -> Values:
        flight, signals = self.flight, self.flight.signals
        own, reach = flight.recorded(name), Reach()
        shares_rows = signals.parameters[name] is self.block
        is_full = shares_rows and len(own.times) == len(self.times)
        is_slower = not is_full and own.step > ONE_LOST * flight.recorded(self.leader or name).step
        if shares_rows and not is_slower:
            values = flight.column(name)
        else:
            values, reach = own.at(self.times)
            if not (is_slower or signals.options.is_version_1):  # as if they shared their rows
                values[own.lie_in_gaps(self.times)] = np.nan
        self.reach = self.reach.widest(own.reach.plus(reach))
        return values

    def _time(self) -> Floats:
        signals = self.flight.signals
        if signals.recordings.time_kind == "number":
            return self.times
        return since(self.times, signals.spans[self.flight.index, 0])

    def _filtered(self, call: Term) -> Floats:
        assert call.function
        (curve, *others), outer, self.reach = call.arguments, self.reach, Reach()
        settings = [setting(call, numbers(each, self)) for each in others]
        column = np.broadcast_to(numbers(curve, self), self.times.shape).astype(float)
        column[np.isinf(column)] = np.nan
        max_gap = self.flight.signals.options.max_gap
        signal = Signal.on_clock(self.times, column, curve.type, max_gap, Reach())
        reach = Reach()
        if len(signal.times):
            column[~np.isnan(column)], reach = call.function.compute(signal, *settings)
        self.reach = outer.widest(self.reach.plus(reach))
        return column
