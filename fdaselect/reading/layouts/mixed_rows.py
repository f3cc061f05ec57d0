"""Signs that sorted rows with one id are of several flights or parameters."""

import numpy as np
import pandas as pd

from ...core.errors import InputError, option
from ..base.aliases import Floats, Mask
from ..base.defaults import LEAST_CASES, SAMPLED_FLIGHTS
from ..base.names import DATE, names_like
from ..base.recordings import Block, Recordings

_REPEATS = 0.4  # of all rows share a time: two flights or parameters in turn give half
LEAP = 10.0  # usual steps: a longer pause is more than a few lost samples


class SeveralFlights(InputError):
    """Rows with one id that cannot be of one flight."""


def refuse_mixed_rows(block: Block) -> None:
    """Refuse to average rows that a column of text tells apart."""
    repeats = block.repeats()
    if repeats.sum() <= _REPEATS * len(repeats):
        return
    for name, values in block.columns.items():
        if isinstance(values, pd.Categorical):
            differ = repeats & (values.codes[1:] != values.codes[:-1])
            if differ.sum() > _REPEATS * len(repeats):
                raise InputError(
                    f"Rows with the same id and time differ in {name!r}. If it names the flight, "
                    f"give it as {option('id')}; if it names a parameter, give "
                    f"{option('parameter')} and {option('value')}."
                )


def refuse_two_flights(block: Block, recordings: Recordings, is_aligned_on_event: bool) -> None:
    """Refuse sorted rows of two flights under one id: taken in turn, or on two dates."""
    repeats, same = block.repeats(), block.same_flight()
    n_rows = np.bincount(block.flights)
    is_doubled = np.bincount(block.flights[1:][repeats], minlength=len(n_rows)) > _REPEATS * n_rows
    for flight in np.flatnonzero(is_doubled & (n_rows >= LEAST_CASES))[:SAMPLED_FLIGHTS]:
        rows = slice(*np.searchsorted(block.flights, [flight, flight + 1]))
        numbers = [v[rows] for v in block.columns.values() if isinstance(v, np.ndarray)]
        verdicts = [v for each in numbers if (v := _is_interleaved(each)) is not None]
        if 2 * sum(verdicts) > len(verdicts):
            raise several_flights(recordings, flight, "are repeated with other values")
    for name in names_like(DATE, block.columns) if not is_aligned_on_event else ():
        if recordings.id_name and isinstance(dates := block.columns[name], pd.Categorical):
            steps = np.diff(block.times)
            changes = same & (np.diff(dates.codes) != 0) & (dates.codes[1:] >= 0)
            changes &= dates.codes[:-1] >= 0
            if changes.any() and (leaps := changes & (steps > LEAP * np.median(steps[same]))).any():
                flight = block.flights[leaps.argmax()]
                raise several_flights(recordings, flight, f"leap where {name!r} changes")


def _is_interleaved(values: Floats) -> bool | None:
    """Whether two series alternate: steps at lag 2 are under half those at lag 1.

    None for a constant or a short column.
    """
    known = values[np.isfinite(values)]
    if len(known) < LEAST_CASES or not (next_one := np.abs(np.diff(known)).mean()):
        return None
    # Under a coarse clock, the ratio lies between 1 (noise) and 2 (a trend).
    return bool(np.abs(known[2:] - known[:-2]).mean() < next_one / 2)


def differ_from_next(block: Block) -> Mask:
    """For each row but the last, whether the next has another value in a column that both fill."""
    differ = np.zeros(len(block.times) - 1, bool)
    for column in block.columns.values():
        values = column.codes if isinstance(column, pd.Categorical) else column
        known = ~pd.isna(column)
        differ |= (values[1:] != values[:-1]) & known[1:] & known[:-1]
    return differ


def several_flights(recordings: Recordings, flight: int, fault: str) -> InputError:
    whose = f"The times of {recordings.ids[flight]!r}" if recordings.id_name else "Its times"
    return SeveralFlights(
        f"{whose} {fault}, as for several flights. Give each flight its own id, and name that "
        f"column with {option('id')}, or part them with {option('split')}. If it is one flight, "
        "mend its times."
    )
