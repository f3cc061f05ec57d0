"""Times written as numbers, as the time of day, or as dates."""

from __future__ import annotations

import datetime as dt
import math
import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ...errors import InputError
from ..base.aliases import Floats, TimeKind
from ..base.options import Options
from .cell_table import CellTable, unit_of
from .cells import as_written

DAY = 86_400.0
_SPREADSHEET_1970, _SPREADSHEET_2100 = 25_569, 73_050


_MOMENT = re.compile(
    r"(?P<date>\d{1,4}[-./]\d\d?[-./]\d{1,4}|\d\d?[-. ]*[a-z]{3,9}[-. ]*\d{2,4}"
    r"|[a-z]{3,9}\.? \d\d?,? \d{4})?[t, ]*"
    r"((?P<days>-?\d+) days?,? \+?)?"
    r"((?P<sign>-)?(?P<clock>\d{1,4}:\d\d(:\d\d)?([.,]\d+)?) ?(?P<half>[ap]m)?"
    r" ?(z|utc|gmt)?((?P<zone>[-+]\d\d):?(?P<zone_minutes>\d\d)?)?)?",
    re.ASCII,
)
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-./])(\d\d?)\2(\d{4}|\d\d)")


class Times(NamedTuple):
    """A column of times. Clock times and dates are in seconds, and NaN is unreadable.

    `swapped` is the reading with day and month exchanged, where that is as likely.
    """

    values: Floats
    kind: TimeKind = "number"
    swapped: Floats | None = None


def read_times(table: CellTable, name: str, options: Options) -> Times:
    column = table.columns[name]
    if pa.types.is_timestamp(column.type) or pa.types.is_duration(column.type):
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        per_second = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit]
        seconds = ticks.to_numpy(zero_copy_only=False) / per_second
        table.units[name] = "s"
        return Times(seconds, "date" if pa.types.is_timestamp(column.type) else "number")
    if column.type == pa.string() and (stamps := _iso_stamps(column)) is not None:
        return read_times(CellTable({name: stamps}), name, options)
    numbers = table.numbers(name)
    if numbers.mostly_text:
        return _from_text(table, name, options)
    values = as_written(numbers.values) if numbers.values.dtype == np.float32 else numbers.values
    return Times(np.where(np.isinf(values), np.nan, values) if np.isinf(values).any() else values)


def from_spreadsheet_days(values: Floats) -> Times | None:
    """The dates that these numbers would be in a spreadsheet, if they are likely ones."""
    if ((values < _SPREADSHEET_1970) | (values > _SPREADSHEET_2100)).any():
        return None
    return Times(np.round((values - _SPREADSHEET_1970) * DAY, 3), "date")


def ambiguous_dates(name: str) -> InputError:
    return InputError(
        f"The dates in {name!r} can be read with the day or with the month first. "
        "Give --date-order dmy or --date-order mdy."
    )


def _iso_stamps(column: pa.Array) -> pa.Array | None:
    for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC")):
        try:
            column[:1].cast(kind)  # A cast that fails takes long on a whole column.
            return column.cast(kind)
        except pa.ArrowInvalid:
            continue
    return None


def _from_text(table: CellTable, name: str, options: Options) -> Times:
    labels = table.labels(name)
    parts = [_MOMENT.fullmatch(label.lower()) for label in labels.categories]
    matches = [part for part in parts if part and (part["date"] or part["clock"])]
    if 2 * len(matches) < len(parts):
        example = next(
            text for text, part in zip(labels.categories, parts, strict=True) if not part
        )
        raise InputError(
            f"The column {name!r} holds text such as {example!r}. Times must be numbers, "
            "clock times such as 14:03:27, or dates such as 2024-03-31 14:03:27."
        )
    has_dates = any(match["date"] for match in matches)
    unit = options.time_unit or unit_of(table, name)
    clock = np.array([_seconds(part, name, unit) if part else math.nan for part in parts])

    def per_row(values: Floats) -> Floats:
        return np.take(np.append(values, np.nan), labels.codes)

    if not has_dates:
        table.units[name] = "s"
        is_duration = any(match["sign"] or match["days"] for match in matches)
        return Times(per_row(clock), "number" if is_duration else "clock")
    readings = [
        per_row(clock + [_midnight(part["date"] if part else None, order) for part in parts])
        for order in ([options.date_order] if options.date_order else ["dmy", "mdy"])
    ]
    best, *others = sorted(readings, key=lambda each: np.isnan(each).sum())
    as_likely = others and np.isnan(others[0]).sum() == np.isnan(best).sum()
    differs = as_likely and not np.array_equal(best, others[0], equal_nan=True)
    return Times(best, "date", others[0] if differs else None)


def _seconds(moment: re.Match[str], name: str, unit: str) -> float:
    if not moment["clock"]:
        return 0.0 if moment["date"] else math.nan
    text = moment["clock"].replace(",", ".")
    fields = [float(field) for field in text.split(":")]
    if len(fields) == 2:
        if moment["date"] or moment["half"] or unit == "hh:mm":
            fields = [*fields, 0]
        elif "." in text or unit == "mm:ss":
            fields = [0, *fields]
        else:
            raise InputError(
                f"{text!r} in {name!r} may be hours and minutes or minutes and seconds. "
                "Give --time-unit hh:mm or --time-unit mm:ss."
            )
    hours, minutes, seconds = fields
    if moment["half"]:
        hours = hours % 12 + 12 * (moment["half"] == "pm")
    hours += 24 * int(moment["days"] or 0)
    if zone := moment["zone"]:
        hours -= int(zone)
        minutes -= int(zone[0] + (moment["zone_minutes"] or "0"))
    return (-1 if moment["sign"] else 1) * (hours * 3600 + minutes * 60 + seconds)


@lru_cache(maxsize=4096)
def _midnight(date: str | None, order: str) -> float:
    try:
        if match := _DAY_AND_MONTH.fullmatch(date or ""):
            first, mark, second, year = match.groups()
            # Dates with dots are written day first everywhere.
            day, month = (first, second) if order == "dmy" or mark == "." else (second, first)
            century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
            midnight = dt.datetime(century + int(year), int(month), int(day), tzinfo=dt.UTC)
            return midnight.timestamp()
        return pd.Timestamp(date or "", tz="UTC").timestamp()
    except ValueError:
        return math.nan
