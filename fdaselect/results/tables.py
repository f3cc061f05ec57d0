"""The tables of a report, as text."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..core.notes import gravest_first
from .record import Record
from .sentences import effect
from .wording import number, stretch, verdicts


@dataclass(frozen=True)
class TextTable:
    """Rows of text under headings. `numeric` tells which columns hold numbers."""

    headings: list[str]
    numeric: list[bool]
    rows: list[list[str]]


def _p_value(value: float) -> str:
    return number(value, 2)


_NUMBER_FORMATS: dict[str, Callable[[Any], str]] = {
    "Rank": "{:.0f}".format,
    "Importance": number,
    "Rescaled": number,
    "Frequency": "{:.0%}".format,
    "p": _p_value,
    "p (FDR)": _p_value,
    "p (Holm)": _p_value,
    "Correlation": "{:.3f}".format,
}
_HEADINGS = {
    "p_value": "p",
    "p_fdr": "p (FDR)",
    "p_fwer": "p (Holm)",
    "stands_in_for": "Says the same as",
}
_MEASURES = "verdict importance rescaled frequency p_value p_fdr p_fwer"


def report_tables(result: Record, *, show_ids: bool) -> dict[str, TextTable]:
    intervals = result.intervals
    intervals["where"] = [
        stretch(result, start, end) for start, end in intervals[["start", "end"]].to_numpy(float)
    ]
    intervals["effect"] = [
        effect(result, *row) for row in intervals[["kind", "direction", "outcome_class"]].to_numpy()
    ]
    notes = pd.DataFrame(
        [
            (
                note.kind,
                ", ".join(note.variables),
                note.message,
                ", ".join(note.ids) if show_ids else "",
            )
            for note in gravest_first(result.notes)
            if note.kind != "caution" or (show_ids and note.ids)
        ],
        columns=["what", "variable", "details", "samples"],
    )
    return {
        "variables": _table(_judged(result.variables, result), f"rank variable {_MEASURES}"),
        "levels": _table(_judged(result.levels, result), f"variable band {_MEASURES}"),
        "intervals": _table(intervals, "variable where effect importance p_value stands_in_for"),
        "twins": _table(result.twins, "first second correlation"),
        "notes": _table(notes, "what variable details samples"),
        "settings": _pairs("setting", result.settings),
        "versions": _pairs("package", result.versions),
    }


def _judged(table: pd.DataFrame, result: Record) -> pd.DataFrame:
    passed = verdicts(table, result.alpha)
    return table.assign(verdict=[", ".join(passed.columns[row]) for row in passed.to_numpy()])


def _pairs(heading: str, values: Mapping[str, Any]) -> TextTable:
    texts = [
        value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
        for value in values.values()
    ]
    return _table(pd.DataFrame({heading: list(values), "value": texts}), f"{heading} value")


def _table(frame: pd.DataFrame, columns: str) -> TextTable:
    """The given columns as text, less those that are absent or blank."""
    cells = {}
    for column in (column for column in columns.split() if column in frame):
        heading = _HEADINGS.get(column, column.capitalize())
        as_text = _NUMBER_FORMATS.get(heading, str)
        texts = ["" if pd.isna(value) else as_text(value) for value in frame[column]]
        if any(texts):
            cells[heading] = texts
    rows = [list(row) for row in zip(*cells.values(), strict=True)]
    return TextTable(list(cells), [heading in _NUMBER_FORMATS for heading in cells], rows)
