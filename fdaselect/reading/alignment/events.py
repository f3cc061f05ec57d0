"""Place the event times of the outcomes on the clocks of the recordings."""

from collections.abc import Callable, Sequence

import numpy as np

from ...core.units import DAY, seconds_in
from ..base.aliases import Floats
from ..base.recordings import ClockOffset, Recordings
from ..tables.times import Times, from_hhmmss, from_spreadsheet_days

EventLookup = Callable[[Sequence[str]], tuple[list[Times], bool]]
"""The first, second, ... event time of these flights, and whether any flight at all has several."""


def event_times(recordings: Recordings, events: Times) -> Floats:
    """Each flight's event among its own times; NaN if it has none, or if it fits twice."""
    first, last = recordings.spans()
    second = recordings.second
    if events.kind == "number" and recordings.time_kind != "number":
        events = _decode_large_numbers(events, recordings, last - first)
        if events.kind == "number":
            message = "Event times were read as the time since each flight's start"
            recordings.notes.add("changed", message)
            return first + events.values * seconds_in(events.unit)
    scale = seconds_in(events.unit) * second if events.unit else 1.0
    shown = (events.values - recordings.start * (events.kind == "date")) * scale
    is_daily = "clock" in (events.kind, recordings.time_kind) or recordings.turns_at_midnight
    day = DAY * second if is_daily else None
    zones = np.full(len(shown), np.nan) if events.zones is None else events.zones * second

    is_zoned = ~np.isnan(zones)
    in_utc = np.full(len(shown), recordings.time_kind == "number" and events.kind == "date")
    times = _nearest_day(shown - np.where(in_utc & is_zoned, zones, 0), first, last, day)
    for k, flight in enumerate(recordings.ids):
        if settings := recordings.clocks.get(flight):
            in_utc[k] = settings[0].zoned
            if in_utc[k] and is_zoned[k]:
                times[k] = _nearest_day(shown[k] - zones[k], first[k], last[k], day)
            else:
                times[k] = _when_it_showed(shown[k], settings, day)

    notes, named, known = recordings.notes, recordings.named, ~np.isnan(shown)
    message = "Event times without a zone were read in the zone of the recording"
    notes.add("changed", message, ids=named(known & in_utc & ~is_zoned))
    message = "The recordings name no zone, and were taken to be in the zone of their event times"
    notes.add("caution", message, ids=named(known & is_zoned & ~in_utc))
    message = "A clock that was set back showed the event's time twice, so the event is unknown"
    notes.add("caution", message, ids=named(known & np.isnan(times) & ~np.isnan(first)))
    return times


def _decode_large_numbers(events: Times, recordings: Recordings, durations: Floats) -> Times:
    """Read event times as hhmmss or spreadsheet days, if all exceed their flights' durations."""
    if events.unit or (events.values <= durations).any():
        return events
    decode = from_hhmmss if recordings.in_hhmmss else from_spreadsheet_days
    return decode(events.values) or events


def _nearest_day(times: Floats, first: Floats, last: Floats, day: float | None) -> Floats:
    """A time of day, on the day that puts it nearest to the stretch."""
    return times if day is None else times + day * np.round(((first + last) / 2 - times) / day)


def _when_it_showed(shown: float, settings: list[ClockOffset], day: float | None) -> float:
    first, last, offsets, _ = np.array(settings, float).T
    times = _nearest_day(shown - offsets, first, last, day)
    distances = np.maximum(first - times, times - last)
    if len(np.unique(times[distances <= 0])) > 1:
        return np.nan
    return float(times[distances.argmin()])
