"""One value for each sample, taken from its whole flight around time zero."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from ..base.recordings import Provenance, Sample, usable_decimals, widen_ranges
from .arithmetic import Value
from .evaluator import FlightEvaluator
from .signal import Signal
from .summaries import FEW_LOST, SummaryValue
from .symbols import TIME_SOURCE
from .terms import STRETCH, TypedTerm, evaluate, numbers, setting, text_error

_CUT_SHORT = "A stretch runs past an end of the recording, and was measured up to there"
_UNRECORDED = "Measures are blank where too much of their stretch is missing"


class Measurer:
    """Takes the measures of the samples in one flight, one sample after the other."""

    def __init__(self, flight: FlightEvaluator) -> None:
        self.flight, self.symbols = flight, flight.evaluator.symbols
        self.span = flight.evaluator.spans[flight.index]
        self.digits = usable_decimals(np.nan_to_num(self.span))
        self._curves: dict[TypedTerm, tuple[Signal, frozenset[str]]] = {}

    def begin(self, sample_id: str, sample: Sample, zero: float) -> None:
        """Turn to the next sample, whose time zero is `zero` on its flight's clock."""
        self.sample_id, self.sample, self.zero = sample_id, sample, zero
        self.ends = (self.span - zero).round(self.digits).tolist()
        self.attribute_to("")

    def attribute_to(self, name: str) -> None:
        """Start to record the samples that are read for this measure or derived parameter."""
        self.name, self.provenance = name, Provenance()

    def measure(self, name: str) -> float | str:
        """The value of a measure for the current sample, computed once."""
        if name not in self.sample.measures:
            outer = self.name, self.provenance
            self.attribute_to(name)
            value = evaluate(self.symbols.measure(name), self)
            self.sample.measures[name] = (
                value if isinstance(value, str) else float(np.asarray(value))
            )
            self.sample.provenance[name] = self.provenance
            self.name, self.provenance = outer
        return self.sample.measures[name]

    def value(self, term: TypedTerm) -> Value:
        if term.kind != "measure":
            return self._summary(term)
        value = self.measure(str(term.value))
        self.provenance.include(self.sample.provenance[str(term.value)])
        return value

    def _summary(self, call: TypedTerm) -> float | str:
        """Evaluate a call such as `max(x, a, b)`, and record which samples it read."""
        function, own = call.function, self.provenance
        assert function
        signal, sources = self._curve(call.arguments[0])
        arguments = [self._further_argument(each, function.is_level) for each in call.arguments[1:]]
        settings = [setting(call, arguments.pop(0))] if function.limits else []
        bounds = arguments or [-np.inf, np.inf]
        if not len(signal.times) or any(map(math.isnan, bounds)):
            return np.nan
        own.start, own.end = min(own.start, bounds[0]), max(own.end, bounds[-1])
        near = signal.around(self.zero, bounds[0], bounds[-1], self.digits)
        if function.arguments.endswith(STRETCH):
            summary = self._over_stretch(call, signal, near, settings, *bounds)
        else:
            # The time at the event is no recorded value, but the time at which a log ends is.
            summary, sources = function.compute(near, *bounds), sources - {TIME_SOURCE}
        if summary.caution:
            self._note(summary.caution)
        if summary.first <= summary.last:
            stretch = summary.first - signal.reach.before, summary.last + signal.reach.after
            widen_ranges(own.read, used := dict.fromkeys(sources, stretch))
            widen_ranges(own.made_of, used)
        return summary.value

    def _further_argument(self, term: TypedTerm, is_level: bool) -> float:
        """Evaluate a further argument of a summary, such as its start, and record what it read.

        With `is_level`, those samples only say when to look, so the value is not `made_of` them.
        """
        if term.kind == "constant" and isinstance(term.value, float):
            return term.value
        own, self.provenance = self.provenance, Provenance()
        time = float(numbers(term, self))
        widen_ranges(own.read, self.provenance.read)
        widen_ranges(own.made_of, {} if is_level else self.provenance.made_of)
        self.provenance = own
        return time

    def _curve(self, term: TypedTerm) -> tuple[Signal, frozenset[str]]:
        """The signal of a term, and the keys of the recorded parameters behind it."""
        if term in self._curves:
            return self._curves[term]
        parts = list(term.parts())
        sources = self.symbols.sources(term) | {TIME_SOURCE for p in parts if p.kind == "time"}
        curve = self.flight.signal(term, self), sources
        if not any(part.is_one_value for part in parts):
            self._curves[term] = curve
        return curve

    def _over_stretch(
        self,
        call: TypedTerm,
        whole: Signal,
        near: Signal,
        settings: list[float],
        start: float,
        end: float,
    ) -> SummaryValue:
        """A summary from `start` to `end`; blank if too much of that stretch is missing."""
        assert call.function
        if isinstance(near.values, pd.Categorical):
            raise text_error(call.arguments[0].node)
        if start > end and not any(each.names() for each in call.node.arguments[1:]):
            fault = f"The stretch ends, at {end:g}, before its start, {start:g}."
            raise call.node.place.fault(fault)
        (first, last), most_lost = self.ends, call.function.most_lost + 1e-9
        early, late = -np.inf < start < first - near.step, last + near.step < end < np.inf
        start, end = max(start, first), min(end, last)
        if start > end:
            return SummaryValue()
        if near.time_in_long_gaps(start, end) > FEW_LOST * (end - start) or (
            most_lost < 1 and whole.share_lost(self.zero + start, self.zero + end) > most_lost
        ):
            return SummaryValue(caution=_UNRECORDED)
        summary: SummaryValue = call.function.compute(near, *settings, start, end)
        # A search that has found its moment does not miss what would have come after it.
        if (early or late) and (summary.caution or not pd.isna(summary.value)):
            early &= call.node.word != "last_time_of"
            late &= call.node.word != "time_of"
        if early or late:
            self._note(_CUT_SHORT)
        return summary

    def _note(self, caution: str) -> None:
        self.symbols.recordings.notes.add("caution", caution, self.name, ids=[self.sample_id])
