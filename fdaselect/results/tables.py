"""The tables of a report, as text."""

from __future__ import annotations

import json
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.notes import gravest_first
from .answer import Answer
from .answer.differences import contrast_words, ranked_regions
from .answer.outcome import class_name
from .answer.phrases import score_text
from .answer.prediction import rule_counts
from .axis import moment, place
from .effects import effects_of, largest_first, leading_effects
from .record import Record
from .roles import forced
from .size_texts import size_texts
from .units import unit_of
from .wording import number, with_digits

_MAX_REGIONS = 200  # rough curves can have thousands


@dataclass(frozen=True)
class Cell:
    """A text, the `variables` that it names, and a number to sort by if the text will not do."""

    text: str
    variables: tuple[str, ...] = ()
    sort_key: float | None = None


@dataclass(frozen=True)
class TextTable:
    """Rows under headings. `numeric` tells which columns hold numbers."""

    headings: list[str]
    numeric: list[bool]
    rows: list[list[Cell]]

    def by_variable(self) -> dict[str, list[tuple[str, Cell]]]:
        """By each row's first cell, its other cells that are not blank, with their headings."""
        return {
            name.text: [pair for pair in zip(self.headings[1:], cells, strict=True) if pair[1].text]
            for name, *cells in self.rows
        }


@dataclass(frozen=True)
class _Column:
    cells: list[Cell]
    is_numeric: bool = False


EVIDENCE_MEANINGS = {
    "p (driver)": "for what it adds to all the others, allowing for the number of variables.",
    "Adds": "the gain in the cross-validated score from this variable, beside the drivers.",
    "Selected": "whether it is in a smallest set that predicts as well as any.",
    "In splits": "the share of repeated selections, on part of the data, that chose it.",
    "Rank": "its place in that selection; 1 is the last to be dropped.",
    "Importance": "the rise in the forest's error when it is shuffled. It is no size of an effect.",
    "p (FDR)": "for whether it carries any information, even if others repeat it. It bounds the "
    "expected share of false findings.",
    "p (Holm)": "the same test, bounding the chance of even one false finding.",
    "p": "the same test, not adjusted for the number of variables.",
}


def share_text(share: float) -> str:
    return "<1%" if 0 < share < 0.01 else f"{share:.0%}"


def roles_table(answer: Answer) -> TextTable:
    verdicts = list(answer.verdicts.values())
    roles = [
        Cell(each.label, tuple(filter(None, [each.driver])), position)
        for position, each in enumerate(verdicts)
    ]
    sizes = [Cell(each.size, sort_key=_finite(each.magnitude)) for each in verdicts]
    return _table(
        {
            "Variable": _names(each.variable for each in verdicts),
            "Role": _Column(roles),
            "Size": _Column(sizes, is_numeric=True),
            "Where": _texts(each.where for each in verdicts),
            "Values filled": _numbers((each.filled or None for each in verdicts), share_text),
        }
    )


def effects_table(result: Record) -> TextTable:
    """The intervals and the clear scalars with their sizes, those of the answer first."""
    leading = list(dict.fromkeys(each.variable for each in leading_effects(result)))
    effects = [
        each
        for each in effects_of(result)
        if each.is_interval or each.is_clear or each.variable in leading
    ]
    effects = sorted(
        largest_first(effects),
        key=lambda each: leading.index(each.variable) if each.variable in leading else len(leading),
    )
    texts = [size_texts(result, each) for each in effects]
    sizes = [
        Cell(text.size, sort_key=effect.magnitude if text.size else None)
        for effect, text in zip(effects, texts, strict=True)
    ]
    return _table(
        {
            "Variable": _names(each.variable for each in effects),
            "Where": _texts(
                place(result, each.start, each.end) if each.is_interval else "" for each in effects
            ),
            "Compared": _texts(each.compared for each in texts),
            "Size": _Column(sizes, is_numeric=True),
            "95% interval": _Column([Cell(each.interval) for each in texts], is_numeric=True),
            "p": _numbers((each.p_value for each in effects), _p_text),
            "Only together with": _names(each.with_variable for each in effects),
            "Says the same as": _names(each.stands_in_for for each in effects),
        }
    )


def regions_table(result: Record) -> TextTable:
    """The widest and clearest regions with their differences, in the order of `regions`."""
    regions = ranked_regions(result).head(_MAX_REGIONS).sort_index()
    differences = []
    for row in regions.to_dict("records"):
        estimate = row["direction"] * np.array([row["effect"], row["low"], row["high"]], float)
        amount = ""
        if np.isfinite(estimate).all():
            size, low, high = with_digits(estimate)
            amount = f"{size} {unit_of(result, row['variable'])}".rstrip() + f" ({low} to {high}) "
        word = "higher" if row["direction"] > 0 else "lower"
        differences.append(f"{amount}{word} {contrast_words(result, row['outcome_class'])}")
    edges = regions[["start", "end"]].to_numpy(float)
    return _table(
        {
            "Variable": _names(regions["variable"]),
            "Region": _Column([Cell(place(result, *each), sort_key=each[0]) for each in edges]),
            "Difference": _texts(differences),
            "p": _numbers(regions["p_value"], _p_text),
        }
    )


def evidence_table(result: Record) -> TextTable:
    table = result.variables
    names, kept = table["variable"], forced(result)
    selected = [
        "on request" if name in kept else "yes" if is_selected else "no"
        for name, is_selected in zip(names, table.get("selected", ()), strict=False)
    ]
    frequency = table["frequency"].mask(names.isin(kept)) if "frequency" in table else ()
    return _table(
        {
            "Variable": _names(names),
            "p (driver)": _numbers(table.get("p_driver", ()), _p_text),
            "Adds": _numbers(table.get("added", ()), lambda gain: f"{round(gain, 3) + 0.0:.3f}"),
            "Selected": _texts(selected),
            "In splits": _numbers(frequency, share_text),
            "Rank": _numbers(table["rank"], "{:.0f}".format),
            "Importance": _numbers(table["importance"], number),
            "p (FDR)": _numbers(table.get("p_fdr", ()), _p_text),
            "p (Holm)": _numbers(table.get("p_fwer", ()), _p_text),
            "p": _numbers(table.get("p_value", ()), _p_text),
        }
    )


def scales_table(result: Record, variable: str) -> TextTable:
    own = result.levels[result.levels["variable"] == variable].sort_values("period_max")
    return _table(
        {
            "Band": _texts(own["band"]),
            "Importance": _numbers(own["rescaled"], number),
            "p (FDR)": _numbers(own["p_fdr"], _p_text),
        }
    )


def rule_table(result: Record) -> TextTable:
    counts = rule_counts(result).sort_values("observed", ascending=False)
    if counts.empty:
        return _table({})
    others = [label for label in result.class_counts if label != result.positive]
    rest = class_name(result, others[0]) if len(others) == 1 else "all others"
    return _table(
        {
            "Observed": _texts([class_name(result, result.positive), rest]),
            "Flagged": _numbers(counts["count"][counts["predicted"]], "{:,}".format),
            "Not flagged": _numbers(counts["count"][~counts["predicted"]], "{:,}".format),
        }
    )


def horizon_table(result: Record) -> TextTable:
    return _table(
        {
            "Known up to": _texts(moment(result, time) for time in result.horizon["time"]),
            "Score": _numbers(result.horizon["score"], score_text),
            "Standard error": _numbers(result.horizon["se"], "{:.3f}".format),
        }
    )


def twins_table(result: Record) -> TextTable:
    return _table(
        {
            "First": _names(result.twins["first"]),
            "Second": _names(result.twins["second"]),
            "Correlation": _numbers(result.twins["correlation"], "{:.3f}".format),
        }
    )


def notes_table(result: Record, *, show_ids: bool) -> TextTable:
    """The table of notes. Cautions stand elsewhere, and come here only to show their ids."""
    notes = [
        note
        for note in gravest_first(result.notes)
        if note.kind != "caution" or (show_ids and note.ids)
    ]
    unnamed = [tuple(name for name in n.variables if name not in n.message) for n in notes]
    return _table(
        {
            "What": _texts(note.kind for note in notes),
            "Details": _Column([Cell(note.message, note.variables) for note in notes]),
            "Also about": _Column([Cell(", ".join(names), names) for names in unnamed]),
            "Ids": _texts(", ".join(note.ids) if show_ids else "" for note in notes),
        }
    )


def mapping_table(heading: str, values: Mapping[str, Any]) -> TextTable:
    texts = (
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        for value in values.values()
    )
    return _table({heading: _texts(values), "Value": _texts(texts)})


def _p_text(value: float) -> str:
    return number(value, 2)


def _finite(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None


def _texts(texts: Iterable[str]) -> _Column:
    return _Column([Cell(text) for text in texts])


def _names(names: Iterable[str]) -> _Column:
    return _Column([Cell(name, (name,) if name else ()) for name in names])


def _numbers(values: Iterable[Any], write: Callable[[float], str]) -> _Column:
    cells = [Cell("") if pd.isna(each) else Cell(write(each), (), _finite(each)) for each in values]
    return _Column(cells, is_numeric=True)


def _table(columns: Mapping[str, _Column]) -> TextTable:
    """A table of these columns, without those that are blank throughout."""
    shown = {
        heading: column
        for heading, column in columns.items()
        if any(cell.text for cell in column.cells)
    }
    rows = zip(*(column.cells for column in shown.values()), strict=True)
    return TextTable(list(shown), [each.is_numeric for each in shown.values()], [*map(list, rows)])
