"""From whole recordings to samples that are measured, aligned and cut to the window."""

from __future__ import annotations

import numpy as np

from ..core.errors import InputError, option
from .alignment.align import counts_from_an_end, drop_outlying_times, find_zeros, onto_axis
from .alignment.samples import TimeZeros, to_samples
from .base.names import find
from .base.recordings import Recordings
from .base.value_counts import count_values
from .cleaning import blank_spikes
from .expressions.deriving import SampleCurves, derive
from .expressions.evaluator import Evaluator, FlightEvaluator
from .expressions.formulas import UNTIL, Formulas
from .expressions.measures import Measurer
from .expressions.symbols import SymbolTable
from .one_file import ReadRequest


def cut(recordings: Recordings, request: ReadRequest) -> Recordings:
    """Derive and measure on the whole flights, then make their samples and keep the window."""
    options, formulas = request.options, request.formulas
    recordings.recorded = recordings.span()
    recordings.value_counts = {}
    for block in recordings.blocks:
        recordings.value_counts |= count_values(block.columns, block.flights, recordings.units)
    if not request.events and counts_from_an_end(recordings, formulas, options):
        drop_outlying_times(recordings)

    evaluator = Evaluator(SymbolTable(recordings, formulas, options, request.fleet))
    blank_spikes(evaluator)
    derive(evaluator)
    zeros = find_zeros(recordings, request.events, formulas, evaluator, request.lists_events)
    window = None if options.axis or options.stretches else options.window
    curves = SampleCurves(evaluator, window)
    if formulas.measures or curves.terms or zeros.numbers is not None:
        recordings.samples = zeros.samples(recordings)
        _measure(evaluator, zeros, curves, formulas)
    if request.lists_events:
        recordings.ids, recordings.blocks = list(recordings.samples), []
        return recordings
    curves.mark_rows()
    to_samples(recordings, zeros, list(recordings.samples), window)
    curves.place()
    onto_axis(recordings, options, bool(options.event or formulas.trigger), zeros.lengths)
    return recordings


def _measure(
    evaluator: Evaluator, zeros: TimeZeros, curves: SampleCurves, formulas: Formulas
) -> None:
    """Take each sample's measures; move time zero to one, or end a phase at one, if asked."""
    recordings, measurer = evaluator.recordings, None
    if not (formulas.measures or curves.terms):
        return
    for name in formulas.measures:
        recordings.expressions.measure_types[name] = evaluator.symbols.measure(name).type
    event = find(evaluator.options.event, formulas.measures)
    if evaluator.options.until:
        zeros.lengths = np.full(len(zeros.times), np.nan)
    for k, (name, sample) in enumerate(list(recordings.samples.items())):
        if measurer is None or measurer.flight.index != zeros.flights[k]:
            measurer = Measurer(FlightEvaluator(evaluator, int(zeros.flights[k])))
        zero = float(zeros.times[k])
        measurer.begin(name, sample, zero)
        for measure in formulas.measures:
            measurer.measure(measure)
        offset, lack = _time(measurer, "event", event), f"without {event!r}"
        if zeros.lengths is not None and not np.isnan(offset):
            end = _time(measurer, "until", UNTIL)
            lack = f"whose phase has no end in {option('until')}"
            # After a go-around, the next touchdown belongs to the next approach.
            following = np.inf if zeros.following is None else zeros.following[k]
            is_overtaken = formulas.ends_at_condition and zero + end > following
            zeros.lengths[k] = end - offset
            offset = offset if end > offset and not is_overtaken else np.nan
        zeros.times[k] += offset
        if np.isnan(offset):
            del recordings.samples[name]
            zeros.other_reasons[sample.log] = lack
            recordings.note_left_out([name] if sample.number else [], lack)
        else:
            curves.compute(measurer, zero + offset)
            if offset:
                sample.move(offset)
    zeros.drop_unknown()
    if event or zeros.lengths is not None:
        zeros.lacking = zeros.lacking or "without an event"


def _time(measurer: Measurer, key: str, measure: str | None) -> float:
    if isinstance(time := measurer.measure(measure) if measure else 0.0, str):
        raise InputError(f"{option(key)} needs a time, but {measure!r} holds text.")
    return time
