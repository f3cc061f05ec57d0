"""Values that the options declare to be no measurements: out of range, or spikes."""

import numpy as np

from ..core.errors import InputError, option
from .base.aliases import Mask
from .base.names import expand_wildcards, find
from .base.recordings import Recordings
from .expressions.evaluator import Evaluator, FlightEvaluator
from .expressions.signal import blanks_of
from .expressions.spikes import find_spikes, in_spikes


def blank_invalid(recordings: Recordings, ranges: dict[str, tuple[float, float]]) -> None:
    """Make the values outside their range in `valid` missing."""
    for key, limits in ranges.items():
        if name := find(key, recordings.parameters):
            values = recordings.parameters[name].columns[name]
            if not isinstance(values, np.ndarray):
                raise InputError(f"{name!r} holds text, but {option('valid')} is for numbers.")
            low, high = np.array(limits, values.dtype)  # In single precision, 1.6 is a little more.
            message = f"Values outside their range in {option('valid')} were read as missing"
            _blank(recordings, name, (values < low) | (values > high), message)


def blank_spikes(evaluator: Evaluator) -> None:
    """Make the spikes of the parameters in `despike` missing."""
    recordings = evaluator.recordings
    for name in expand_wildcards(evaluator.options.despike, evaluator.parameters):
        block = evaluator.parameters[name]
        hits = np.zeros(len(block.times), bool)
        for index in range(len(recordings.ids)):
            flight = FlightEvaluator(evaluator, index)
            signal = flight.recorded(name)
            is_spike = in_spikes(find_spikes(signal), len(signal.times))
            hits[flight.rows(block)][~blanks_of(flight.column(name))] = is_spike
        _blank(recordings, name, hits, f"Spikes were read as missing, as {option('despike')} says")


def _blank(recordings: Recordings, name: str, hits: Mask, message: str) -> None:
    if hits.any():
        block = recordings.parameters[name]
        block.columns[name] = values = block.columns[name].copy()
        values[hits] = np.nan
        ids = recordings.named(block.flights[hits])
        recordings.notes.add("dropped", message, name, count=hits.sum(), ids=ids)
