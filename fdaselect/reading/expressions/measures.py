"""One value for each sample, taken from its whole flight around time zero."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd

from ..base.recordings import Provenance, Sample, digits_of, widen
from .arithmetic import Value
from .signal import Signal
from .signals import Flight
from .summaries import FEW_LOST, Summary
from .terms import STRETCH, Term, evaluate, holds_text, numbers, setting
from .vocabulary import TIME_SOURCE

_CUT_SHORT = "A stretch runs past an end of the recording, and was measured up to there"
_UNRECORDED = "Measures are blank where too much of their stretch is missing"


class Measurer:
    """Takes the measures of the samples in one flight, one sample after the other."""

    def __init__(self, flight: Flight) -> None:
        self.flight, self.vocabulary = flight, flight.signals.vocabulary
        self.span = flight.signals.spans[flight.index]
        self.digits = digits_of(np.nan_to_num(self.span))
        self._curves: dict[Term, tuple[Signal, frozenset[str]]] = {}

    def begin(self, sample_id: str, sample: Sample, zero: float) -> None:
        self.sample_id, self.sample, self.zero = sample_id, sample, zero
        self.ends = (self.span - zero).round(self.digits).tolist()
        self.account_to("")

    def account_to(self, name: str) -> None:
        """What is read from now on is read for this measure or derived parameter."""
        self.name, self.provenance = name, Provenance()

    def measure(self, name: str) -> float | str:
        if name not in self.sample.measures:
            outer = self.name, self.provenance
            self.account_to(name)
            value = evaluate(self.vocabulary.measure(name), self)
            self.sample.measures[name] = (
                value if isinstance(value, str) else float(np.asarray(value))
            )
            self.sample.provenance[name] = self.provenance
            self.name, self.provenance = outer
        return self.sample.measures[name]

    def value(self, term: Term) -> Value:
        if term.kind != "measure":
            return self._summary(term)
        value = self.measure(str(term.value))
        self.provenance.include(self.sample.provenance[str(term.value)])
        return value

    def _summary(self, call: Term) -> float | str:
        function, own = call.function, self.provenance
        assert function
        signal, sources = self._curve(call.arguments[0])
        arguments = [self._time(each, function.is_level) for each in call.arguments[1:]]
        settings = [setting(call, arguments.pop(0))] if function.limits else []
        bounds = arguments or [-np.inf, np.inf]
        if not len(signal.times) or any(map(math.isnan, bounds)):
            return np.nan
        own.start, own.end = min(own.start, bounds[0]), max(own.end, bounds[-1])
        near = signal.around(self.zero, bounds[0], bounds[-1], self.digits)
        if function.arguments.endswith(STRETCH):
            summary = self._over(call, signal, near, settings, *bounds)
        else:
            # The time at the event is no recorded value, but the time at which a log ends is.
            summary, sources = function.compute(near, *bounds), sources - {TIME_SOURCE}
        if summary.caution:
            self._note(summary.caution)
        if summary.first <= summary.last:
            stretch = summary.first - signal.reach.before, summary.last + signal.reach.after
            widen(own.read, used := dict.fromkeys(sources, stretch))
            widen(own.made_of, used)
        return summary.value

    def _time(self, term: Term, is_level: bool) -> float:
        """A further argument of a summary. A level is not made of what says when to look."""
        if term.kind == "constant" and isinstance(term.value, float):
            return term.value
        own, self.provenance = self.provenance, Provenance()
        time = float(numbers(term, self))
        widen(own.read, self.provenance.read)
        widen(own.made_of, {} if is_level else self.provenance.made_of)
        self.provenance = own
        return time

    def _curve(self, term: Term) -> tuple[Signal, frozenset[str]]:
        if term in self._curves:
            return self._curves[term]
        parts = list(term.parts())
        sources = self.vocabulary.sources(term) | {TIME_SOURCE for p in parts if p.kind == "time"}
        curve = self.flight.signal(term, self), sources
        if not any(part.is_one_value for part in parts):
            self._curves[term] = curve
        return curve

    def _over(
        self,
        call: Term,
        whole: Signal,
        near: Signal,
        settings: list[float],
        start: float,
        end: float,
    ) -> Summary:
        assert call.function
        if isinstance(near.values, pd.Categorical):
            raise holds_text(call.arguments[0].node)
        if start > end and not any(each.names() for each in call.node.arguments[1:]):
            fault = f"The stretch ends, at {end:g}, before its start, {start:g}."
            raise call.node.place.fault(fault)
        (first, last), most_lost = self.ends, call.function.most_lost + 1e-9
        early, late = -np.inf < start < first - near.step, last + near.step < end < np.inf
        start, end = max(start, first), min(end, last)
        if start > end:
            return Summary()
        if near.time_in_long_gaps(start, end) > FEW_LOST * (end - start) or (
            most_lost < 1 and whole.share_lost(self.zero + start, self.zero + end) > most_lost
        ):
            return Summary(caution=_UNRECORDED)
        summary: Summary = call.function.compute(near, *settings, start, end)
        # A search that has found its moment does not miss what would have come after it.
        if (early or late) and (summary.caution or not pd.isna(summary.value)):
            early &= call.node.word != "last_time_of"
            late &= call.node.word != "time_of"
        if early or late:
            self._note(_CUT_SHORT)
        return summary

    def _note(self, caution: str) -> None:
        self.vocabulary.recordings.log.add("caution", caution, self.name, ids=[self.sample_id])
