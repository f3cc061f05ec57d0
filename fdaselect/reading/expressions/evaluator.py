"""Expressions along a flight, on the clock of their fastest parameter."""

from __future__ import annotations

from functools import cached_property

import numpy as np
import pandas as pd

from ..base.aliases import Floats
from ..base.defaults import ONE_LOST
from ..base.recordings import Block, Reach, Values, time_since
from ..tables.cells import as_decimals
from .arithmetic import Value
from .signal import Signal, blanks_of
from .symbols import SymbolTable
from .terms import Scope, TypedTerm, evaluate, numbers, setting, text_error


class Evaluator:
    """Evaluates terms in the flights of some recordings, whose rows must not change."""

    def __init__(self, symbols: SymbolTable) -> None:
        self.symbols, self.recordings = symbols, symbols.recordings
        self.options, self.parameters = symbols.options, symbols.parameters
        n_flights = len(self.recordings.ids)
        self.bounds = {id(block): block.bounds(n_flights) for block in self.recordings.blocks}
        self._n_values: dict[str, int] = {}

    @cached_property
    def spans(self) -> Floats:
        """The first and the last time of each flight, of shape (flights, 2)."""
        return np.transpose(self.recordings.spans())

    def fastest_parameter(self, term: TypedTerm) -> str | None:
        """The parameter of a term that has the most values."""
        names = term.parameters()
        return names[0] if len(names) == 1 else max(names, key=self._count, default=None)

    def block_of(self, term: TypedTerm) -> Block | None:
        """The rows on which a term is evaluated; None if the file lacks all that it needs."""
        if fastest_parameter := self.fastest_parameter(term):
            return self.parameters[fastest_parameter]
        if any(part.kind == "time" for part in term.parts()):
            return max(self.recordings.blocks, key=lambda block: len(block.times), default=None)
        return None

    def _count(self, name: str) -> int:
        if name not in self._n_values:
            self._n_values[name] = int(
                np.count_nonzero(~blanks_of(self.parameters[name].columns[name]))
            )
        return self._n_values[name]


class FlightEvaluator:
    """One flight, or the stretch of it between two times.

    Attributes:
        columns: The rows of the parameters met so far. A derived one may be put in its place.
    """

    def __init__(
        self, evaluator: Evaluator, index: int, stretch: tuple[float, float] | None = None
    ) -> None:
        self.evaluator, self.index, self.stretch = evaluator, index, stretch
        self.columns: dict[str, Values] = {}
        self._recorded: dict[str, Signal] = {}

    def rows(self, block: Block) -> slice:
        first, end = self.evaluator.bounds[id(block)][self.index : self.index + 2].tolist()
        if self.stretch is None:
            return slice(first, end)
        times, (start, stop) = block.times[first:end], self.stretch
        return slice(first + times.searchsorted(start), first + times.searchsorted(stop, "right"))

    def column(self, name: str) -> Values:
        """A parameter's values in this flight, blanks included.

        Single precision is read as the decimals that it stands for, so 1.6 is not above 1.6.
        """
        if name not in self.columns:
            block = self.evaluator.parameters[name]
            values = block.columns[name][self.rows(block)]
            if isinstance(values, np.ndarray) and not self.evaluator.options.is_version_1:
                values = as_decimals(values)
            self.columns[name] = values
        return self.columns[name]

    def recorded(self, name: str) -> Signal:
        """The signal of one parameter."""
        if name not in self._recorded:
            evaluator, block = self.evaluator, self.evaluator.parameters[name]
            derivation = evaluator.recordings.expressions.derivations.get(name)
            self._recorded[name] = Signal.on_clock(
                block.times[self.rows(block)],
                self.column(name),
                evaluator.symbols.type_of(name),
                evaluator.options.max_gap,
                derivation.reach if derivation else Reach(),
            )
        return self._recorded[name]

    def signal(self, term: TypedTerm, sample: Scope | None = None) -> Signal:
        """The known values of a term. `sample` gives the measures in it."""
        if term.kind == "parameter":
            return self.recorded(str(term.value))
        if (block := self.evaluator.block_of(term)) is None:
            return Signal.empty()
        values, reach = self.on_rows(term, block, sample)
        clock = block.times[self.rows(block)]
        return Signal.on_clock(clock, values, term.type, self.evaluator.options.max_gap, reach)

    def condition(self, term: TypedTerm) -> Signal:
        """The signal of a condition, which is 0 where it fails. Text is refused."""
        signal = self.signal(term)
        if isinstance(signal.values, pd.Categorical):
            raise text_error(term.node)
        return signal

    def on_rows(self, term: TypedTerm, block: Block, sample: Scope | None) -> tuple[Values, Reach]:
        """A term's value in each row of the block, and how far in time its inputs lie."""
        scope = _RowScope(self, block, self.evaluator.fastest_parameter(term), sample)
        value = evaluate(term, scope)
        if isinstance(value, str):
            raise text_error(term.node)
        if isinstance(value, pd.Categorical) or np.ndim(value):
            return value, scope.reach  # type: ignore[return-value]
        return np.full(scope.times.shape, value), scope.reach


class _RowScope:
    """The scope of one flight, in which every parameter lies on the rows of the leader."""

    def __init__(
        self,
        flight: FlightEvaluator,
        block: Block,
        fastest_parameter: str | None,
        sample: Scope | None,
    ) -> None:
        self.flight, self.block, self.fastest_parameter, self.sample = (
            flight,
            block,
            fastest_parameter,
            sample,
        )
        self.times, self.reach = block.times[flight.rows(block)], Reach()

    def value(self, term: TypedTerm) -> Value:
        if term.is_one_value:
            return self.sample.value(term) if self.sample else np.nan
        if term.kind == "parameter":
            return self._parameter(str(term.value))
        return self._time() if term.kind == "time" else self._filtered(term)

    def _parameter(self, name: str) -> Values:
        """A parameter's values on these rows, interpolated if it has another clock."""
        flight, evaluator = self.flight, self.flight.evaluator
        own, reach = flight.recorded(name), Reach()
        shares_rows = evaluator.parameters[name] is self.block
        is_full = shares_rows and len(own.times) == len(self.times)
        is_slower = (
            not is_full
            and own.step > ONE_LOST * flight.recorded(self.fastest_parameter or name).step
        )
        if shares_rows and not is_slower:
            values = flight.column(name)
        else:
            values, reach = own.at(self.times)
            if not (is_slower or evaluator.options.is_version_1):  # as if they shared their rows
                values[own.lie_in_gaps(self.times)] = np.nan
        self.reach = self.reach.widest(own.reach.plus(reach))
        return values

    def _time(self) -> Floats:
        evaluator = self.flight.evaluator
        if evaluator.recordings.time_kind == "number":
            return self.times
        return time_since(self.times, evaluator.spans[self.flight.index, 0])

    def _filtered(self, call: TypedTerm) -> Floats:
        """The result of a function along time, such as `rate` or `moving_mean`."""
        assert call.function
        (curve, *others), outer, self.reach = call.arguments, self.reach, Reach()
        settings = [setting(call, numbers(each, self)) for each in others]
        column = np.broadcast_to(numbers(curve, self), self.times.shape).astype(float)
        column[np.isinf(column)] = np.nan
        max_gap = self.flight.evaluator.options.max_gap
        signal = Signal.on_clock(self.times, column, curve.type, max_gap, Reach())
        reach = Reach()
        if len(signal.times):
            column[~np.isnan(column)], reach = call.function.compute(signal, *settings)
        self.reach = outer.widest(self.reach.plus(reach))
        return column
