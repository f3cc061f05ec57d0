"""By how much the curves differ, in their own units, and where."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ..axis import stretch
from ..comparison import Comparison
from ..effects import words_of
from ..record import Record
from ..units import unit_of
from ..wording import number, with_digits
from .phrases import beyond, capitalised, fill, names_of, percent

_MAX_REGIONS = 4


def contrast_words(result: Record, outcome_class: str) -> str:
    """What a difference is between, such as "in the class after than in before"."""
    if isinstance(result, Comparison):
        return f"for {outcome_class}" if outcome_class else f"than {result.target}"
    others = [label for label in result.class_counts if label != outcome_class]
    if len(others) == 1:
        return f"in the class {outcome_class} than in {others[0]}"
    return fill(result, words_of(result, outcome_class).per, outcome_class)


def sentences(result: Record) -> Iterator[str]:
    """The largest region of each curve and contrast first, and then the next largest."""
    regions = result.regions
    if regions.empty:
        is_one_sample = isinstance(result, Comparison) and not any(result.differences.outcome_class)
        word = "from" if is_one_sample else "with"
        level = f"at the {percent(result.alpha)} level"
        yield capitalised(
            f"{beyond(result)}no mean curve differs {word} {result.target} at any time, {level}."
        )
        return
    weight = -np.log(regions["p_value"]) * (regions["end"] - regions["start"] + 1e-9)
    regions = regions.loc[weight.sort_values(ascending=False, kind="stable").index]
    turn = regions.groupby(["variable", "outcome_class"]).cumcount()
    rows = regions.loc[turn.sort_values(kind="stable").index].to_dict("records")
    for k, row in enumerate(rows[:_MAX_REGIONS]):
        opening = capitalised(beyond(result)) if beyond(result) and not k else ""
        yield f"{opening}{_of_region(result, row, explain=not k)}."
    if rest := rows[_MAX_REGIONS:]:
        names = names_of(list(dict.fromkeys(row["variable"] for row in rest)))
        yield f"The table of regions lists {len(rest)} more, in {names}."


def _of_region(result: Record, row: Mapping[Any, Any], explain: bool) -> str:
    size, low, high = with_digits(
        row["direction"] * np.array([row["effect"], row["low"], row["high"]])
    )
    amount = f"{size} {unit_of(result, row['variable'])}".rstrip()
    band = f"{percent(1 - result.alpha)} band " if explain else ""
    contrast = contrast_words(result, row["outcome_class"])
    return (
        f"{row['variable']} is {amount} {'higher' if row['direction'] > 0 else 'lower'} "
        f"{stretch(result, row['start'], row['end'])} {contrast} "
        f"({band}{low} to {high}; p = {number(row['p_value'], 2)})"
    )


def distinguishing(result: Record) -> Iterator[str]:
    """The drivers of an assigned condition do not drive it; they tell it apart."""
    if result.drivers and len(result.variables) > 1:
        yield f"Enough to tell the conditions apart: {names_of(result.drivers)}."
    elif result.drivers and result.regions.empty:
        yield f"Still, the shape of {result.drivers[0]} tells the conditions apart."
