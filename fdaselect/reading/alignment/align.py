"""Give each flight its time zero, and cut it to the window."""

from collections.abc import Callable

import numpy as np

from ...core.errors import InputError, option
from ..base.options import Options
from ..base.recordings import Recordings
from ..base.units import seconds_in
from ..expressions.formulas import Trigger
from ..expressions.signals import Signals
from .axis import change_axis
from .conditions import moments_of
from .events import Events, event_times
from .samples import Zeros

_STRAY = 100  # A sample is a stray if it lies this many times the rest of its flight away.
_COVERAGE = 0.9  # of the flights reach the default window: one short flight must not shorten all
_NIGHT_SECONDS = 4 * 3600.0  # No flight pauses this long,
_NIGHT_STEPS = 200  # unless it is sampled as slowly as hourly or daily records are.
_YEAR_2001 = 1e9  # seconds since 1970; numbers above it are dates


class NoCommonStretch(InputError):
    """The flights do not overlap in time."""


def find_zeros(
    recordings: Recordings,
    events: Events | None,
    trigger: Trigger | None,
    signals: Callable[[], Signals],
    options: Options,
) -> Zeros:
    if events:
        columns, is_several = events(recordings.ids)
        moments = np.transpose([event_times(recordings, each) for each in columns])
        if is_several:
            return Zeros.several(list(moments), "without an event time")
        return Zeros.one_each(moments[:, 0], "without an event time")
    takes_all = trigger and trigger.which == "every"
    is_moved = options.align or not options.window or recordings.time_kind == "date"
    if recordings.id_name and is_moved and not takes_all:
        _refuse_two_days(recordings)
    if trigger:
        return _at_condition(trigger, signals(), options)
    if not (options.align or (recordings.time_kind != "number" and not options.axis)):
        return Zeros.one_each(np.zeros(len(recordings.ids)))
    _drop_strays(recordings)
    if options.align is None:
        recordings.log.add("changed", "Times were counted in seconds from each flight's start")
    return Zeros.one_each(recordings.spans()[options.align == "end"], "without a time")


def name_zero(recordings: Recordings, trigger: Trigger | None, options: Options) -> str:
    """What time zero is, in words; "" if the files' own zero was kept, or the axis is no time."""
    if options.time_zero or options.axis or options.align == "stretch":
        return options.time_zero or ""
    if options.event:
        return options.event
    if trigger:
        return f"the moment {trigger.text} comes to hold"
    if options.align or recordings.time_kind != "number":
        return f"the {options.align or 'start'} of the recording"
    return ""


def _at_condition(trigger: Trigger, signals: Signals, options: Options) -> Zeros:
    recordings, lacking = signals.recordings, f"that never come to meet {trigger.text!r}"
    lacking += f" after {trigger.rearm.place.text!r}" if trigger.rearm else ""
    moments = moments_of(trigger, signals, options.bounce)
    which = {"every": slice(None), "first": slice(1), "last": slice(-1, None)}[trigger.which]
    unseen = np.array([np.isnan(each[which]).sum() for each in moments], int)
    recordings.log.add(
        "caution",
        f"Events within a gap longer than {option('max_gap')} have no time, and were left out",
        count=unseen.sum(),
        of="event",
        ids=recordings.named(unseen > 0),
    )
    lacking += " at a known time" if unseen.any() else ""
    if trigger.which == "every":
        return Zeros.several(moments, lacking)
    others = np.array([max(len(each) - 1, 0) for each in moments], int)
    recordings.log.add(
        "dropped",
        f"Only the {trigger.which} event of each flight was taken; "
        f"{option('align', f'every {trigger.text}')} takes the others too",
        count=others.sum(),
        of="other event",
        ids=recordings.named(others > 0),
    )
    return Zeros.one_each(np.array([m[which][0] if len(m) else np.nan for m in moments]), lacking)


def onto_axis(recordings: Recordings, options: Options, ends_at_zero: bool) -> None:
    """Give aligned samples their final axis, and drop all that lies outside the window."""
    if options.align == "stretch":
        _stretch(recordings)
    if options.axis:
        change_axis(recordings, options.axis, options.window, ends_at_zero)
    if options.axis or options.align == "stretch":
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


def _stretch(recordings: Recordings) -> None:
    first, last = recordings.spans()
    recordings.log.add("changed", "Each flight was stretched to run from 0 to 1")
    for block in recordings.blocks:
        durations = np.where(last > first, last - first, 1.0)[block.flights]
        block.times = (block.times - first[block.flights]) / durations
    recordings.time_name, recordings.time_unit = "share of the flight", ""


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
