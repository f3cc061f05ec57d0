"""Where each curve by itself differs with the outcome, and by how much in its own units."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..axis import place
from ..comparison import Comparison
from ..effects import words_of
from ..record import Record
from ..units import target_unit, unit_of
from ..wording import number, with_digits
from .outcome import samples_at_top, samples_of
from .parts import Sentence
from .phrases import MAX_SENTENCES, beyond, capitalised, counted, names_of, percent

MAX_COMPARED = 5
"""Sentences of a comparison, or of an answer that gives one to each class."""


def contrast_words(result: Record, outcome_class: str) -> str:
    """What a difference is between, such as "in long landings than in normal landings"."""
    if isinstance(result, Comparison):
        return f"for {outcome_class}" if outcome_class else f"than {result.target}"
    if not outcome_class:
        per = words_of(result, "").per
        return per.format(
            target=result.target, outcome_class="", unit=target_unit(result) or "unit"
        )
    others = [label for label in result.class_counts if label != outcome_class]
    rest = samples_of(result, others[0]) if len(others) == 1 else "the others"
    rest = rest.replace(f"{result.words.samples} ", "those ", 1)
    return f"in {samples_of(result, outcome_class)} than in {rest}"


def ranked_regions(result: Record) -> pd.DataFrame:
    """The widest and clearest region of each curve and contrast first, and then the next."""
    regions = result.regions
    widths = (regions["end"] - regions["start"]).astype(float)
    regions = regions.assign(weight=-np.log(regions["p_value"].astype(float)) * widths)
    regions = regions.sort_values(["weight", "p_value"], ascending=[False, True], kind="stable")
    turn = regions.groupby(["variable", "outcome_class"]).cumcount()
    return regions.loc[turn.sort_values(kind="stable").index]


def leading(result: Record, n_most: int = MAX_SENTENCES) -> Iterator[Sentence]:
    """A sentence for each of the leading regions, or one that no curve differs."""
    rows = ranked_regions(result).to_dict("records")
    if not rows:
        is_one_sample = isinstance(result, Comparison) and not any(result.differences.outcome_class)
        word, level = "from" if is_one_sample else "with", percent(result.alpha)
        text = f"no mean curve differs {word} {result.target} at any time, at the {level} level."
        yield Sentence(capitalised(beyond(result) + text))
        return
    n_shown = max(n_most, min(len(result.class_counts), MAX_COMPARED))
    for k, row in enumerate(rows[:n_shown]):
        opening = capitalised(beyond(result)) if beyond(result) and not k else ""
        text = f"{opening}{row['variable']} is {_difference(result, row, explain=not k)}."
        yield Sentence(text, "answer", (row["variable"],))
    if rest := rows[n_shown:]:
        names = tuple(dict.fromkeys(row["variable"] for row in rest))
        text = f"The table of regions lists {len(rest)} more, in {names_of(names)}."
        yield Sentence(text, "answer", names)


def distinguishing(result: Record) -> Iterator[Sentence]:
    """A sentence on the drivers of an assigned condition, which only tell its levels apart."""
    drivers = tuple(result.drivers)
    if drivers and len(result.variables) > 1:
        text = f"Enough to tell the conditions apart: {names_of(drivers)}."
        yield Sentence(text, "answer", drivers)
    elif drivers and result.regions.empty:
        text = f"Still, the shape of {drivers[0]} tells the conditions apart."
        yield Sentence(text, "answer", drivers)


def by_variable(result: Record) -> Iterator[Sentence]:
    """The main region of each curve: one that meets its interval, if any does."""
    intervals = result.intervals
    for name, rows in ranked_regions(result).groupby("variable", sort=False):
        own, regions = intervals[intervals["variable"] == name], rows.to_dict("records")
        meeting = (row for row in regions if overlaps(own, row["start"], row["end"]).any())
        main = next(meeting, regions[0])
        more = f" It differs in {counted(len(rows) - 1, 'other region')} too." * (len(rows) > 1)
        opening = capitalised(f"{beyond(result) or 'by itself, '}")
        text = f"{opening}{name} is {_difference(result, main, explain=True)}.{more}"
        yield Sentence(text, "curves", (str(name),))


def overlaps(stretches: pd.DataFrame, start: float, end: float) -> "pd.Series[bool]":
    return (stretches["start"] <= end) & (stretches["end"] >= start)


def size_of_region(result: Record, row: Mapping[Any, Any]) -> str:
    """A region's mean difference for a table, such as "+4.8 µV"."""
    amount = f"{_figures(row)[0]} {unit_of(result, row['variable'])}".rstrip()
    return ("+" if row["direction"] > 0 else "-") + amount


def _difference(result: Record, row: Mapping[Any, Any], explain: bool) -> str:
    """A region in words, such as "4.8 µV higher from 1 to 2 s", with its p-value.

    A slope against a number is too small to picture, so only groups are compared by size.
    """
    side, where = (
        "higher" if row["direction"] > 0 else "lower",
        place(result, row["start"], row["end"]),
    )
    p_value = f"p = {number(row['p_value'], 2)}"
    if not (
        np.isfinite(row["effect"]) and (row["outcome_class"] or isinstance(result, Comparison))
    ):
        return f"{side} {where} in {samples_at_top(result, row['outcome_class'])} ({p_value})"
    size, low, high = _figures(row)
    amount = f"{size} {unit_of(result, row['variable'])}".rstrip()
    band = f"{percent(1 - result.alpha)} band " if explain else ""
    contrast = contrast_words(result, row["outcome_class"])
    return f"{amount} {side} {where} {contrast} ({band}{low} to {high}; {p_value})"


def _figures(row: Mapping[Any, Any]) -> list[str]:
    return with_digits(row["direction"] * np.array([row["effect"], row["low"], row["high"]]))
