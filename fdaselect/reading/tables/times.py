"""Times written as numbers, as the time of day, or as dates, with or without a zone."""

from __future__ import annotations

import math
import re
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ...core.errors import InputError, listed, option
from ...core.spelling import bare
from ...core.units import DAY, HOUR, seconds_in, time_unit_in, unit_key
from ..base.aliases import Floats, Mask, TimeKind
from ..base.defaults import PREVIEW, UNIX_TIMES
from ..base.options import Options
from .cell_table import ArrowColumn, CellTable, unit_of
from .cells import BLANKS, as_decimals
from .quantities import read_quantities

_SPREADSHEET_1970 = (datetime(1970, 1, 1) - datetime(1899, 12, 30)).days  # its serial number

# Hours east of Greenwich. Names with two common meanings, such as IST and CST, are absent.
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2}
_ZONES |= {"mez": 1, "mesz": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10, "aedt": 11}
_ZONES |= {"est": -5, "edt": -4, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_OFFSET = re.compile(r"(?:utc|gmt)? ?([-+]?)(\d\d?):?(\d\d)?")
_IN_UTC = re.compile(r"\b(utc|gmt|zulu)\b")

# This only cuts a cell into its parts; pandas reads the date.
_MOMENT = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<date>\d{1,4}[-./]\d\d?[-./]\d{1,4}|\d\d?[-. ]*[a-z]{3,9}[-. ]*\d{2,4}"
    r"|[a-z]{3,9}\.? \d\d?,? \d{4})?[t, ]*"
    r"(?:(?P<days>-?\d+) days?,? \+?)?"
    r"(?:(?P<sign>-)?(?P<first>\d{1,4}):(?P<second>\d\d)(?::(?P<third>\d\d))?"
    r"(?P<fraction>[.,]\d+)? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>(?:utc|gmt)?[-+]\d\d?:?(?:\d\d)?|[a-z]{1,4})?)?$"
)
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-./](\d\d?)[-./](\d{4}|\d\d)")


class Times(NamedTuple):
    """A column of times as its clock showed them; NaN is unreadable.

    Attributes:
        values: Numbers in `unit`. Clock times and dates are in seconds.
        swapped: The reading with day and month exchanged, where that is as likely.
        zones: Seconds east of Greenwich, NaN where a cell has no zone; None if none has.
    """

    values: Floats
    kind: TimeKind = "number"
    unit: str = ""
    swapped: Floats | None = None
    zones: Floats | None = None

    @property
    def in_utc(self) -> Floats:
        """The values less their zones, as far as those are known."""
        return self.values if self.zones is None else self.values - np.nan_to_num(self.zones)


def ticks_per_second(unit: str) -> int:
    """How many of this unit make a second.

    A whole number, since dividing by it is exact where multiplying by 0.001 is not.
    """
    return round(1 / seconds_in(unit))


def as_datetimes(seconds: Floats) -> NDArray[np.datetime64]:
    """Convert seconds since 1970 to NumPy's dates."""
    return np.round(seconds * ticks_per_second("us")).astype("datetime64[us]")


def read_times(table: CellTable, name: str, options: Options) -> Times:
    """A column of numbers, clock times or dates. UTC in its name counts as its zone."""
    times = _read(table, name, options)
    if times.kind != "number" and times.zones is None and is_in_utc(name):
        return times._replace(zones=np.zeros(len(times.values)))
    return times


def is_in_utc(name: str) -> bool:
    return bool(_IN_UTC.search(name.casefold().replace("_", " "))) or bare(name) == "utc"


def zones_of(labels: pd.Categorical) -> Floats:
    """Seconds east of Greenwich for cells such as `+01:00` and `CET`; NaN for others."""
    return np.take([*map(_zone_seconds, labels.categories), np.nan], labels.codes)


def from_spreadsheet_days(values: Floats) -> Times | None:
    """The dates that these numbers would be in a spreadsheet, if all are from 1970 to 2099."""
    days = values - _SPREADSHEET_1970
    if ((days < 0) | (days > UNIX_TIMES[1] / DAY - 1)).any():
        return None
    return Times(np.round(days * DAY, 3), "date", "s")


def from_hhmmss(values: Floats) -> Times | None:
    """The clock times that numbers such as 103059 would be, if all of them can be."""
    if ((values < 0) | (values >= 240_000)).any() or (values % 100 >= 60).any():
        return None
    hours, minutes = np.divmod(values // 100, 100)
    if (minutes >= 60).any():
        return None
    return Times(np.round(hours * HOUR + minutes * 60 + values % 100, 6), "clock", "s")


def ambiguous_dates(name: str) -> InputError:
    return InputError(
        f"The dates in {name!r} can be read with the day or with the month first. "
        f"Give {option('date_order', 'dmy')} or {option('date_order', 'mdy')}."
    )


def _read(table: CellTable, name: str, options: Options) -> Times:
    """Read a column as times, according to its type: timestamps, durations, numbers or text."""
    column = table.columns[name]
    if pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("ms"))
    if pa.types.is_duration(column.type):
        return Times(_seconds(column), "number", "s")
    if pa.types.is_timestamp(column.type):
        if not column.type.tz:
            return Times(_seconds(column), "date", "s")
        # Through pandas, since Arrow's own zones are missing in older releases and on Windows.
        shown = _seconds(pa.array(column.to_pandas().dt.tz_localize(None)))
        return Times(shown, "date", "s", zones=np.round(shown - _seconds(column)))
    numbers = (
        None if _looks_like_moments(column) else read_quantities(table, name, time_unit_in(name))
    )
    unit = unit_of(table, name) or time_unit_in(name)
    if numbers and not numbers.mostly_text:
        values = as_decimals(numbers.values)
        return Times(np.where(np.isinf(values), np.nan, values), unit=unit)
    return _from_text(column.cast(pa.string()), name, options.time_unit or unit, options)


def _seconds(column: ArrowColumn) -> Floats:
    ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
    return np.asarray(ticks.to_numpy(zero_copy_only=False) / ticks_per_second(column.type.unit))


def _looks_like_moments(column: ArrowColumn) -> bool:
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        return False
    return 2 * sum(":" in str(cell) for cell in column[:PREVIEW].to_pylist()) > PREVIEW


def _from_text(column: ArrowColumn, name: str, unit: str, options: Options) -> Times:
    """Clock times and dates, cut into their parts by `_MOMENT`."""
    cells = pc.utf8_trim_whitespace(pc.utf8_lower(pc.utf8_normalize(column, "NFKC")))
    parts = pc.extract_regex(cells, _MOMENT)
    unread = pc.drop_null(column.filter(parts.is_null()))
    unread = unread.filter(pc.invert(pc.is_in(unread, pa.array(sorted(BLANKS)))))
    if len(unread) > len(parts) - parts.null_count:
        raise InputError(
            f"The column {name!r} holds text such as {unread[0].as_py()!r}. Times must be "
            "numbers, clock times such as 14:03:27, or dates such as 2024-03-31 14:03:27."
        )
    fields = _Fields(parts)
    dates = fields.labels("date")
    clock = _clock_seconds(fields, name, unit)
    zones = _zones(fields.labels("zone"), name)
    if not len(dates.categories):
        is_duration = fields.has("sign").any() or fields.has("days").any()
        return Times(clock, "number" if is_duration else "clock", "s", zones=zones)
    readings = []
    for order in [options.date_order] if options.date_order else ["dmy", "mdy"]:
        # Dates with dots are written day first, unless the user says otherwise.
        orders = [options.date_order or ("dmy" if "." in d else order) for d in dates.categories]
        midnights = np.array([*map(_midnight, dates.categories, orders), np.nan])
        readings.append(midnights[dates.codes] + np.nan_to_num(clock))
    best, *others = sorted(readings, key=lambda each: np.isnan(each).sum())
    as_likely = others and np.isnan(others[0]).sum() == np.isnan(best).sum()
    differs = as_likely and not np.array_equal(best, others[0], equal_nan=True)
    return Times(best, "date", "s", others[0] if differs else None, zones)


class _Fields:
    """The parts that `_MOMENT` cut from each cell."""

    def __init__(self, parts: ArrowColumn) -> None:
        self.parts = parts.combine_chunks() if isinstance(parts, pa.ChunkedArray) else parts

    def labels(self, field: str) -> pd.Categorical:
        return CellTable({field: pc.struct_field(self.parts, field)}).labels(field)

    def has(self, field: str) -> Mask:
        lengths = pc.binary_length(pc.struct_field(self.parts, field)).fill_null(0)
        return np.asarray(lengths.to_numpy() > 0)

    def numbers(self, field: str) -> Floats:
        """One part of each cell as a number; 0 where it is absent."""
        text = pc.replace_substring(pc.struct_field(self.parts, field), ",", ".")
        text = pc.if_else(self.has(field), text, "0")
        return np.asarray(text.cast(pa.float64()).to_numpy())


def _clock_seconds(fields: _Fields, name: str, unit: str) -> Floats:
    """Seconds since midnight, or of a duration; NaN for a cell without a clock time."""
    first, second, third = map(fields.numbers, ("first", "second", "third"))
    has_clock, has_half = fields.has("first"), fields.has("half")
    is_pair = has_clock & ~fields.has("third")
    in_hours = fields.has("date") | has_half | (unit_key(unit) == "hh:mm")
    in_minutes = ~in_hours & (fields.has("fraction") | (unit_key(unit) == "mm:ss"))
    if (doubtful := is_pair & ~in_hours & ~in_minutes).any():
        row = doubtful.argmax()
        raise InputError(
            f"'{first[row]:.0f}:{second[row]:02.0f}' in {name!r} may be hours and minutes or "
            f"minutes and seconds. Give {option('time_unit', 'hh:mm')} or "
            f"{option('time_unit', 'mm:ss')}."
        )
    if has_half.any():
        first = np.where(has_half, first % 12 + 12 * (fields.labels("half") == "pm"), first)
    fraction = fields.numbers("fraction") * np.where(is_pair & in_hours, 60, 1)
    seconds = np.where(
        is_pair & in_minutes, first * 60 + second, first * HOUR + second * 60 + third
    )
    seconds = (seconds + fraction) * np.where(fields.has("sign"), -1, 1)
    return np.where(has_clock, seconds + DAY * fields.numbers("days"), np.nan)


def _zones(labels: pd.Categorical, name: str) -> Floats | None:
    """Each cell's offset from UTC in seconds; None if all have the same unknown zone, or none."""
    strange = [label for label in labels.categories if math.isnan(_zone_seconds(label))]
    if len(labels.categories) == len(strange) <= 1:
        return None
    if strange:
        raise InputError(
            f"The zone {listed(map(str.upper, strange))} in {name!r} is unknown or has several "
            "meanings. Write it as an offset, such as +05:30."
        )
    return zones_of(labels)


def _zone_seconds(text: str) -> float:
    if match := _OFFSET.fullmatch(text.lower()):
        sign, hours, minutes = match.groups("0")
        return (-1 if sign == "-" else 1) * (int(hours) * HOUR + int(minutes) * 60)
    return _ZONES.get(text.lower(), math.nan) * HOUR


@lru_cache(maxsize=4096)
def _midnight(date: str, order: str) -> float:
    layout = None
    if match := _DAY_AND_MONTH.fullmatch(date):
        date = " ".join(match.groups())
        layout = ("%d %m" if order == "dmy" else "%m %d") + (" %Y" if match[3][2:] else " %y")
    stamp = pd.to_datetime(date, format=layout or "mixed", errors="coerce", utc=True)
    return math.nan if pd.isna(stamp) else stamp.timestamp()
