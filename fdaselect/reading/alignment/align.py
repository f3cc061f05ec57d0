"""Give each flight its time zero, and cut it to the window."""

import numpy as np

from ...core.errors import InputError, option
from ..base.aliases import Floats
from ..base.options import Options
from ..base.recordings import Recordings
from ..base.units import seconds_in
from .axis import change_axis
from .conditions import Condition
from .events import Events, event_times

ENDS = ("start", "end", "stretch")
_BOUNCE_SECONDS = 10.0  # longer than any bounce, and shorter than a touch-and-go
_STRAY = 100  # A sample is a stray if it lies this many times the rest of its flight away.
_COVERAGE = 0.9  # of the flights reach the default window: one short flight must not shorten all
_NIGHT_SECONDS = 4 * 3600.0  # No flight pauses this long,
_NIGHT_STEPS = 200  # unless it is sampled as slowly as hourly or daily records are.
_YEAR_2001 = 1e9  # seconds since 1970; numbers above it are dates


class NoCommonStretch(InputError):
    """The flights do not overlap in time."""


def condition_of(options: Options) -> Condition | None:
    return Condition.parse(options.align) if options.align not in (None, *ENDS) else None


def align(recordings: Recordings, events: Events | None, options: Options) -> None:
    """Shift the times, and drop every sample outside the window before it can be used."""
    if (
        recordings.id_name
        and not events
        and (options.align or not options.window or recordings.time_kind == "date")
    ):
        _refuse_two_days(recordings)
    if events:
        _shift(recordings, event_times(recordings, events(recordings.ids)), "without an event time")
    elif condition := condition_of(options):
        usual = _BOUNCE_SECONDS / seconds_in(recordings.time_unit)
        moments = condition.moments(recordings, usual if options.bounce is None else options.bounce)
        _shift(recordings, moments, f"that never come to meet {options.align!r}")
    elif options.align or (recordings.time_kind != "number" and not options.axis):
        _align_on_ends(recordings, options.align)
    if options.axis:
        ends_at_zero = bool(events or condition_of(options))
        change_axis(recordings, options.axis, options.window, ends_at_zero)
    recordings.extent = recordings.span()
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
            f"Most flights have a single time, so there are no curves. Check {option('id')} and "
            f"{option('time')}."
        )
    if end <= start or (end - start < np.median(last - first) / 4 and np.ptp(first) > 0):
        raise NoCommonStretch(
            f"The flights have little or no time in common. If {option('id')} is right, set their "
            "time zero "
            f"with {option('event')} or {option('align')} (start, end, stretch or a condition), "
            f"or choose a {option('window')}."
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


def _refuse_two_days(recordings: Recordings) -> None:
    """One flight number on two days would be aligned on one of them, and lose the other."""
    second = 1 / seconds_in(recordings.time_unit)
    is_dated = recordings.time_kind == "date" or recordings.recorded[0] > _YEAR_2001 * second
    for block in recordings.blocks if is_dated else ():
        steps, same = np.diff(block.times), block.same_flight()
        pauses = np.flatnonzero(same & (steps > _NIGHT_SECONDS * second))
        pauses = pauses[(pauses > 0) & (pauses < len(steps) - 1)]
        # A single wrong timestamp is a stray, and no flight.
        for row in pauses[same[pauses - 1] & same[pauses + 1]]:
            if steps[row] > _NIGHT_STEPS * max(steps[row - 1], steps[row + 1], second / 10):
                raise InputError(
                    f"The rows of {recordings.ids[block.flights[row]]!r} pause for "
                    f"{steps[row] / second / 3600:,.0f} hours, as for one flight number on two "
                    f"days. Give each flight its own id, or choose one with {option('event')}."
                )


def _shift(recordings: Recordings, zeros: Floats, lacking: str) -> None:
    for block in recordings.blocks:
        # Subtracting large times leaves noise in the last digits, which would blur the window.
        digits = 15 - int(np.ceil(np.log10(np.abs(block.times).max(initial=1))))
        block.times = np.round(block.times - zeros[block.flights], digits)
    recordings.leave_out(np.isnan(zeros), lacking)
