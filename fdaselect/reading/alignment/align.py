"""Give each flight its time zero, and cut it to the window."""

import numpy as np

from ...core.errors import InputError, option
from ...core.units import HOUR
from ..base import limits
from ..base.aliases import Floats
from ..base.defaults import PAUSE_STEPS, UNIX_TIMES
from ..base.options import Options
from ..base.recordings import Recordings, usable_decimals
from ..expressions.evaluator import Evaluator
from ..expressions.formulas import Formulas
from ..expressions.trigger import Trigger
from .axis import change_axis
from .conditions import EventFinder
from .events import EventLookup, event_times
from .exceedances import record_exceedances
from .samples import TimeZeros

# Lengths of its flight by which a timestamp lies apart if it is wrong: for an hour, over four days.
_STRAY = 100
_COVERAGE = 0.9  # of the flights reach the default window: one short flight must not shorten all
_NIGHT_SECONDS = 4 * HOUR  # longer than a turnaround, and shorter than a night on the ground


class NoCommonStretch(InputError):
    """The flights do not overlap in time."""


def find_zeros(
    recordings: Recordings,
    events: EventLookup | None,
    formulas: Formulas,
    evaluator: Evaluator,
    lists_events: bool,
) -> TimeZeros:
    """Each sample's time zero: from the outcomes, a condition, a period, or its flight's ends."""
    trigger, options = formulas.trigger, evaluator.options
    if events:
        columns, is_several = events(recordings.ids)
        moments = np.transpose([event_times(recordings, each) for each in columns])
        if is_several:
            return TimeZeros.several(list(moments), "without an event time")
        return TimeZeros.one_each(moments[:, 0], "without an event time")
    takes_all = formulas.period or (trigger and trigger.which == "every")
    is_moved = options.align or not options.window or recordings.time_kind == "date"
    if recordings.id_name and is_moved and not takes_all:
        _refuse_two_days(recordings)
    if trigger:
        return _at_condition(trigger, evaluator, lists_events)
    if formulas.period:
        return _periodic(recordings, formulas.period, options)
    if not counts_from_an_end(recordings, formulas, options):
        return TimeZeros.one_each(np.zeros(len(recordings.ids)))
    if options.align is None:
        recordings.notes.add("changed", "Times were counted in seconds from each flight's start")
    return TimeZeros.one_each(recordings.spans()[options.align == "end"], "without a time")


def counts_from_an_end(recordings: Recordings, formulas: Formulas, options: Options) -> bool:
    """Whether, without an event from the outcomes, time zero follows from a flight's ends."""
    is_dated = recordings.time_kind != "number" and not options.axis
    return bool(not formulas.trigger and (options.align or is_dated))


def name_zero(recordings: Recordings, trigger: Trigger | None, options: Options) -> str:
    """What time zero is, in words; "" if the files' own zero was kept, or the axis is no time."""
    if options.time_zero or options.axis or options.stretches:
        return options.time_zero or ""
    if options.event:
        return options.event
    if options.align and options.align.lower().startswith("each"):
        return "the moment at which the sample was taken"
    if trigger:
        return f"the moment {trigger.text} comes to hold"
    if options.align or recordings.time_kind != "number":
        return f"the {options.align or 'start'} of the recording"
    return ""


def _periodic(recordings: Recordings, period: float, options: Options) -> TimeZeros:
    """Time zeros one `period` apart, for as long as the flight covers their windows."""
    start, end = (
        options.window if options.window and not (options.axis or options.until) else (0, 0)
    )
    first, last = recordings.spans()
    first, last = first - min(start, 0), last - max(end, 0)
    counts = np.nan_to_num(np.floor((last - first) / period + 1e-9) + 1).clip(0)
    limits.check(counts.sum(), limits.SAMPLES, "samples", "Take one less often.")
    moments = [zero + period * np.arange(count) for zero, count in zip(first, counts, strict=True)]
    moments = [each.round(usable_decimals(each)) for each in moments]
    return TimeZeros.several(moments, "that are shorter than the window")


def _at_condition(trigger: Trigger, evaluator: Evaluator, lists_events: bool) -> TimeZeros:
    """Time zeros where the condition of `align` comes to hold."""
    recordings, finder = evaluator.recordings, EventFinder(trigger, evaluator)
    moments, other_reasons = [], {}
    for index, flight in enumerate(recordings.ids):
        episodes = finder.episodes(index)
        moments.append(episodes.moments)
        if lists_events:
            record_exceedances(finder, index, episodes)
        if not len(episodes.signal.times):
            other_reasons[flight] = f"that have no values to judge {trigger.text!r} by"
        elif episodes.had_crossings:
            other_reasons[flight] = f"in which no crossing of {trigger.text!r} counts"
    zeros = _choose_events(moments, trigger, recordings)
    zeros.other_reasons, zeros.following = other_reasons, np.full(len(zeros.times), np.inf)
    for k, (flight, time) in enumerate(zip(zeros.flights.tolist(), zeros.times, strict=True)):
        zeros.following[k] = moments[flight][moments[flight] > time].min(initial=np.inf)
    return zeros


def _choose_events(moments: list[Floats], trigger: Trigger, recordings: Recordings) -> TimeZeros:
    """The first, the last or every event of each flight, with a note on the others."""
    lacking = f"that never come to meet {trigger.text!r}"
    which = {"every": slice(None), "first": slice(1), "last": slice(-1, None)}[trigger.which]
    unseen = np.array([np.isnan(each[which]).sum() for each in moments], int)
    recordings.notes.add(
        "caution",
        f"Events within a gap longer than {option('max_gap')} have no time, and were left out",
        count=unseen.sum(),
        of="event",
        ids=recordings.named(unseen > 0),
    )
    if trigger.which == "every":
        return TimeZeros.several(moments, lacking)
    others = np.array([max(len(each) - 1, 0) for each in moments], int)
    recordings.notes.add(
        "dropped",
        f"Only the {trigger.which} event of each flight was taken; "
        f"{option('align', f'every {trigger.text}')} takes the others too",
        count=others.sum(),
        of="other event",
        ids=recordings.named(others > 0),
    )
    return TimeZeros.one_each(
        np.array([m[which][0] if len(m) else np.nan for m in moments]), lacking
    )


def onto_axis(
    recordings: Recordings, options: Options, ends_at_zero: bool, lengths: Floats | None
) -> None:
    """Give aligned samples their final axis, and drop all that lies outside the window."""
    if lengths is not None:
        _stretch(recordings, np.zeros(len(lengths)), lengths, "phase")
    elif options.align == "stretch":
        _stretch(recordings, *recordings.spans(), "flight")
    if options.axis:
        change_axis(recordings, options.axis, options.window, ends_at_zero)
    if options.axis or options.stretches:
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
            f"time zero with {option('event')} or {option('align')} (start, end, stretch or a "
            f"condition), or choose a {option('window')}."
        )
    recordings.notes.add(
        "dropped",
        f"No window was given; samples outside {start:g} to {end:g}, which most flights cover, "
        "were left out",
        ids=recordings.named((first < start) | (last > end)),
    )
    return start, end


def _stretch(recordings: Recordings, first: Floats, last: Floats, what: str) -> None:
    recordings.notes.add("changed", f"Each {what} was stretched to run from 0 to 1")
    for block in recordings.blocks:
        durations = np.where(last > first, last - first, 1.0)[block.flights]
        block.times = (block.times - first[block.flights]) / durations
    recordings.time_name, recordings.time_unit = f"share of the {what}", ""


def drop_outlying_times(recordings: Recordings) -> None:
    """Drop a first or last timestamp far from its flight, lest it count as its start or end."""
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
            recordings.notes.add("dropped", message, count=len(strays), of="row", ids=ids)
            block.keep(np.delete(np.arange(len(times)), strays))


def _refuse_two_days(recordings: Recordings) -> None:
    """Refuse a flight whose rows pause for a night.

    One flight number on two days would be aligned on one of them, and lose the other.
    """
    second = recordings.second
    is_dated = recordings.time_kind == "date" or recordings.recorded[0] > UNIX_TIMES[0] * second
    for block in recordings.blocks if is_dated else ():
        steps, same = np.diff(block.times), block.same_flight()
        pauses = np.flatnonzero(same & (steps > _NIGHT_SECONDS * second))
        pauses = pauses[(pauses > 0) & (pauses < len(steps) - 1)]
        # A single wrong timestamp is a stray, and no flight.
        for row in pauses[same[pauses - 1] & same[pauses + 1]]:
            if steps[row] > PAUSE_STEPS * max(steps[row - 1], steps[row + 1], second / 10):
                raise InputError(
                    f"The rows of {recordings.ids[block.flights[row]]!r} pause for "
                    f"{steps[row] / second / HOUR:,.0f} hours, as for one flight number on two "
                    f"days. Give each flight its own id, choose one with {option('event')}, or "
                    f"part them with {option('split')}."
                )
