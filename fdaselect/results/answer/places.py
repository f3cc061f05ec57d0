"""Where the curves are related to the outcome, besides the intervals that are enough."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..axis import is_after_zero, place, zero_name
from ..effects import words_of
from ..record import Record
from ..units import unit_of
from ..wording import number
from .differences import contrast_words
from .phrases import beyond, capitalised, counted, fill, names_of

_MAX_VARIABLES = 3


def regions(result: Record) -> Iterator[str]:
    """The main region of each leading variable."""
    table = result.regions
    if table.empty:
        return
    first = [*result.drivers, *result.intervals["variable"]]
    ordered = dict.fromkeys([*first, *table.sort_values("p_value", kind="stable")["variable"]])
    names = [name for name in ordered if name in set(table["variable"])]
    parts = [_main(result, table[table["variable"] == name]) for name in names[:_MAX_VARIABLES]]
    if rest := names[_MAX_VARIABLES:]:
        late = table[table["variable"].isin(rest)]["end"].max()
        mark = f" (some after {zero_name(result)})" if is_after_zero(result, late) else ""
        parts.append(f"{names_of(rest)} also {'has' if len(rest) == 1 else 'have'} regions{mark}")
    yield capitalised(f"{beyond(result)}where each curve by itself differs: {'; '.join(parts)}.")


def region_meaning(result: Record, direction: int, outcome_class: str) -> str:
    where = fill(result, words_of(result, outcome_class).where, outcome_class)
    return f"{'higher' if direction > 0 else 'lower'} {where}"


def stand_ins(result: Record) -> Iterator[str]:
    intervals = result.intervals
    pairs = intervals.loc[
        intervals["stands_in_for"].fillna("") != "", ["variable", "stands_in_for"]
    ]
    if len(pairs):
        echoes = [f"{name} (as {other})" for name, other in pairs.drop_duplicates().to_numpy()]
        yield f"Some intervals say nearly the same as another variable's: {names_of(echoes)}."


def _main(result: Record, rows: pd.DataFrame) -> str:
    """The widest of those that meet an interval or, if none does, of all."""
    intervals = result.intervals[result.intervals["variable"] == rows["variable"].iloc[0]]
    edges = rows[["start", "end"]].to_numpy(float)
    meets = [((intervals["start"] <= b) & (intervals["end"] >= a)).any() for a, b in edges]
    likely = rows[meets] if any(meets) else rows
    row = likely.iloc[(likely["end"] - likely["start"]).argmax()]
    meaning = region_meaning(result, row["direction"], row["outcome_class"])
    if np.isfinite(row["effect"]):
        amount = f"{number(abs(row['effect']), 2)} {unit_of(result, row['variable'])}".rstrip()
        side = "higher" if row["direction"] > 0 else "lower"
        meaning = f"{amount} {side} {contrast_words(result, row['outcome_class'])}"
    more = f" (and differs in {counted(len(rows) - 1, 'other region')})" if len(rows) > 1 else ""
    return f"{row['variable']}, {place(result, row['start'], row['end'])}, is {meaning}{more}"
