"""Values that the options declare to be no measurements: out of range, or spikes."""

import numpy as np

from ..core.errors import InputError, option
from .base.aliases import Mask
from .base.names import find, matching
from .base.recordings import Recordings
from .expressions.signal import blanks_of
from .expressions.signals import Flight, Signals
from .expressions.spikes import find_spikes, in_spikes


def blank_invalid(recordings: Recordings, ranges: dict[str, tuple[float, float]]) -> None:
    for key, limits in ranges.items():
        if name := find(key, recordings.parameters):
            values = recordings.parameters[name].columns[name]
            if not isinstance(values, np.ndarray):
                raise InputError(f"{name!r} holds text, but {option('valid')} is for numbers.")
            low, high = np.array(limits, values.dtype)  # In single precision, 1.6 is a little more.
            message = f"Values outside their range in {option('valid')} were read as missing"
            _blank(recordings, name, (values < low) | (values > high), message)


def blank_spikes(signals: Signals) -> None:
    recordings = signals.recordings
    for name in matching(signals.options.despike, signals.parameters):
        block = signals.parameters[name]
        hits = np.zeros(len(block.times), bool)
        for index in range(len(recordings.ids)):
            flight = Flight(signals, index)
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
        recordings.log.add("dropped", message, name, count=hits.sum(), ids=ids)
