"""Places on the axis of the curves, in words that follow the flight."""

from __future__ import annotations

import math
from functools import partial
from typing import Protocol

from ..core.units import is_time_unit
from .record import Record
from .wording import decimal, exact

_MAX_INLINE_ZERO = 20  # characters; a longer name of time zero is given once, in its own sentence


class Axis(Protocol):
    """What names the places along the curves. A `Record` is one."""

    @property
    def time_name(self) -> str: ...
    @property
    def time_unit(self) -> str: ...
    @property
    def time_zero(self) -> str: ...
    @property
    def axis_falls(self) -> bool: ...


def zero_name(result: Axis) -> str:
    return result.time_zero if 0 < len(result.time_zero) <= _MAX_INLINE_ZERO else "time 0"


def stretch(result: Axis, start: float, end: float, *, rounded: bool = True) -> str:
    """Such as "from 20 to 12 s before touchdown" or "for wavelength from 920 to 940 nm"."""
    unit = _unit(result)
    write = partial(decimal, decimals=_decimals((end - start) or end)) if rounded else exact
    if _counts_down(result) and start == end == 0:
        return f"at {zero_name(result)}"
    if _counts_down(result) and start < 0 and end <= 0:
        first, last, zero = write(-start), write(-end), zero_name(result)
        if start == end:
            return f"{first}{unit} before {zero}"
        if end == 0:
            return f"in the last {first}{unit} before {zero}"
        return f"from {first} to {last}{unit} before {zero}"
    first, last = write(start), write(end)
    if start == end:
        return f"at {result.time_name} = {first}{unit}"
    if result.axis_falls:
        return f"as {result.time_name} falls from {last} to {first}{unit}"
    if not unit:
        return f"from {result.time_name} = {first} to {last}"
    named = "" if is_time_unit(result.time_unit) else f"for {result.time_name} "
    return f"{named}from {first} to {last}{unit}"


def place(result: Record, start: float, end: float, *, rounded: bool = True) -> str:
    """The stretch, marked if it lies after time zero and so may follow from the outcome."""
    text = stretch(result, start, end, rounded=rounded)
    if result.assigned or not is_after_zero(result, end):
        return text
    return f"{text} ({'partly ' if start < 0 else ''}after {zero_name(result)})"


def moment(result: Record, time: float) -> str:
    """Such as "12 s before touchdown" or "height = 300 ft"."""
    return stretch(result, time, time).removeprefix("at ")


def span(result: Record, start: float, end: float) -> str:
    """The bare numbers in the order of the flight, such as "-20 to -12 s"."""
    edges = (end, start) if result.axis_falls else (start, end)
    texts = dict.fromkeys(decimal(edge, _decimals((end - start) or end)) for edge in edges)
    return ("at " if start == end else "") + " to ".join(texts) + _unit(result)


def is_after_zero(result: Record, time: float) -> bool:
    """Whether a time follows the event at time zero. The start of a recording is no event."""
    if time <= 0 or result.axis_falls:
        return False
    if result.time_zero:
        return "start of the recording" not in result.time_zero
    return is_around_zero(result)


def is_around_zero(result: Record) -> bool:
    """Whether the axis is a time that starts before 0, and so is counted from some event."""
    is_time = is_time_unit(result.time_unit) or result.time_name.lower() in ("t", "time")
    times = (result.time_importance["start"], result.profiles["time"])
    return is_time and any((each < 0).any() for each in times)


def _counts_down(result: Axis) -> bool:
    """Whether negative places are best told as a time before zero."""
    return is_time_unit(result.time_unit) and not result.axis_falls


def _decimals(scale: float) -> int:
    """The decimals that show three digits of `scale`, and at least two."""
    return max(2, 2 - math.floor(math.log10(abs(scale) or 1.0)))


def _unit(result: Axis) -> str:
    return f" {result.time_unit}" if result.time_unit else ""
