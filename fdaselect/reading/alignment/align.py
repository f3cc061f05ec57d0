"""Give each flight its time zero, and cut it to the window."""

from collections.abc import Callable, Sequence

import numpy as np

from ...errors import InputError
from ..base.aliases import Floats
from ..base.names import seconds_in
from ..base.options import Options
from ..base.recordings import Recordings
from ..tables.times import DAY, Times, from_spreadsheet_days
from .axis import change_axis
from .conditions import Condition

Events = Callable[[Sequence[str]], Times]
"""The event time of each of these flights."""

ENDS = ("start", "end", "stretch")
_BOUNCE_SECONDS = 10.0
_STRAY = 100
"""A sample is a stray if it lies this many times the rest of the flight away from it."""
_COVERAGE = 0.9


class NoCommonStretch(InputError):
    """The flights do not overlap in time."""


def condition_of(options: Options) -> Condition | None:
    return Condition.parse(options.align) if options.align not in (None, *ENDS) else None


def align(recordings: Recordings, events: Events | None, options: Options) -> None:
    """Shift the times, and drop every sample outside the window before it can be used."""
    if options.time_unit and recordings.time_kind == "number" and ":" not in options.time_unit:
        recordings.time_unit = options.time_unit
    if events:
        _shift(
            recordings, _event_times(recordings, events(recordings.ids)), "without an event time"
        )
    elif condition := condition_of(options):
        usual = _BOUNCE_SECONDS / seconds_in(recordings.time_unit)
        moments = condition.moments(recordings, usual if options.bounce is None else options.bounce)
        _shift(recordings, moments, f"that never come to meet {options.align!r}")
    elif options.align or (recordings.time_kind != "number" and not options.axis):
        _align_on_ends(recordings, options.align)
    if options.axis:
        ends_at_zero = bool(events or condition_of(options))
        change_axis(recordings, options.axis, options.window, ends_at_zero)
    first, last = recordings.spans()
    recordings.extent = (
        np.fmin.reduce(first, initial=np.inf),
        np.fmax.reduce(last, initial=-np.inf),
    )
    if options.window:
        crop(recordings, options.window)


def crop(recordings: Recordings, window: tuple[float, float]) -> None:
    rounding = 1e-12 * max(map(abs, window))
    for block in recordings.blocks:
        block.keep((block.times >= window[0] - rounding) & (block.times <= window[1] + rounding))


def common_window(recordings: Recordings) -> tuple[float, float]:
    """The stretch whose start, and whose end, nine in ten flights reach."""
    first, last = recordings.spans()
    start = float(np.quantile(first, _COVERAGE, method="higher"))
    end = float(np.quantile(last, 1 - _COVERAGE, method="lower"))
    if np.median(last - first) == 0:
        raise InputError(
            "Most flights have a single time, so there are no curves. Check --id and --time."
        )
    if end <= start or (end - start < np.median(last - first) / 4 and np.ptp(first) > 0):
        raise NoCommonStretch(
            "The flights have little or no time in common. If --id is right, set their time zero "
            "with --event or --align (start, end, stretch or a condition), or choose a --window."
        )
    recordings.log.add(
        "dropped",
        f"No window was given; samples outside {start:g} to {end:g}, which most flights cover, "
        "were left out",
        ids=recordings.named((first < start) | (last > end)),
    )
    return start, end


def _align_on_ends(recordings: Recordings, how: str | None) -> None:
    _drop_strays(recordings)
    first, last = recordings.spans()
    if how is None:
        recordings.log.add("changed", "Times were counted in seconds from each flight's start")
    if how == "stretch":
        recordings.log.add("changed", "Each flight was stretched to run from 0 to 1")
        for block in recordings.blocks:
            durations = np.where(last > first, last - first, 1.0)[block.flights]
            block.times = (block.times - first[block.flights]) / durations
        recordings.time_name, recordings.time_unit = "share of the flight", ""
    else:
        _shift(recordings, last if how == "end" else first, "without a time")


def _drop_strays(recordings: Recordings) -> None:
    """A wrong timestamp would otherwise be taken for the start or the end."""
    for block in recordings.blocks:
        bounds = block.bounds(len(recordings.ids))
        long = np.diff(bounds) > 4
        first, last, times = bounds[:-1][long], bounds[1:][long] - 1, block.times
        far = _STRAY * (times[last - 1] - times[first + 1])
        early, late = times[first + 1] - times[first] > far, times[last] - times[last - 1] > far
        strays = np.append(first[early], last[late])
        if len(strays):
            message = "Timestamps far from the rest of their flight were left out"
            ids = recordings.named(block.flights[strays])
            recordings.log.add("dropped", message, count=len(strays), of="row", ids=ids)
            block.keep(np.delete(np.arange(len(times)), strays))


def _event_times(recordings: Recordings, events: Times) -> Floats:
    first, last = recordings.spans()
    is_dated = recordings.time_kind != "number"
    if events.kind == "number" and is_dated and not (events.values <= last - first).any():
        events = from_spreadsheet_days(events.values) or events
    kinds = {events.kind, recordings.time_kind}
    if events.kind == "number" and is_dated:
        recordings.log.add("changed", "Event times were read as seconds from each flight's start")
        return first + events.values
    if "clock" in kinds:  # The day is the one that puts the event nearest to the flight.
        return events.values + DAY * np.round(((first + last) / 2 - events.values) / DAY)
    return events.values


def _shift(recordings: Recordings, zeros: Floats, lacking: str) -> None:
    for block in recordings.blocks:
        # Subtracting large times leaves noise in the last digits, which would blur the window.
        digits = 15 - int(np.ceil(np.log10(np.abs(block.times).max(initial=1))))
        block.times = np.round(block.times - zeros[block.flights], digits)
    recordings.leave_out(np.isnan(zeros), lacking)
