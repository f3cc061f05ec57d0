"""The tables of a report, as text."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..core.notes import gravest_first
from .answer.differences import region_meaning
from .answer.phrases import score_text
from .answer.sizes import what
from .axis import moment, place
from .effects import effects_of
from .record import Record
from .roles import forced, roles_in_words
from .wording import number, verdicts, with_digits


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
    "Adds": lambda gain: f"{round(gain, 3) + 0.0:.3f}",
    "Score": score_text,
    "Standard error": "{:.3f}".format,
    "p (driver)": _p_value,
    "p (FDR)": _p_value,
    "p (Holm)": _p_value,
    "Correlation": "{:.3f}".format,
}
_HEADINGS = {
    "p_value": "p",
    "added": "Adds",
    "se": "Standard error",
    "known": "Known up to",
    "p_driver": "p (driver)",
    "p_fdr": "p (FDR)",
    "p_fwer": "p (Holm)",
    "stands_in_for": "Says the same as",
}
_MEASURES = "verdict importance rescaled frequency p_value p_fdr p_fwer"


def report_tables(result: Record, *, show_ids: bool) -> dict[str, TextTable]:
    moments = [moment(result, time) for time in result.horizon["time"]]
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
        "roles": _table(_roles(result), "variable role added p_driver"),
        "variables": _table(_variables(result), f"rank variable {_MEASURES}"),
        "levels": _table(_judged(result.levels, result), f"variable band {_MEASURES}"),
        "effects": _table(_effects(result), "variable where effect p_value stands_in_for"),
        "regions": _table(_regions(result), "variable where curve difference p_value"),
        "horizon": _table(result.horizon.assign(known=moments), "known score se"),
        "twins": _table(result.twins, "first second correlation"),
        "notes": _table(notes, "what variable details samples"),
        "settings": _pairs("setting", result.settings),
        "versions": _pairs("package", result.versions),
    }


def _roles(result: Record) -> pd.DataFrame:
    roles = pd.Series(roles_in_words(result), name="role", dtype=object)
    return result.variables.set_index("variable").join(roles).loc[list(roles.index)].reset_index()


def _variables(result: Record) -> pd.DataFrame:
    table = _judged(result.variables, result)
    kept = table["variable"].isin(forced(result))
    table.loc[kept, "verdict"] = [
        each.replace("selected", "kept") for each in table["verdict"][kept]
    ]
    return table.assign(frequency=table["frequency"][~kept]) if "frequency" in table else table


def _effects(result: Record) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "variable": each.variable,
            "where": place(result, each.start, each.end) if each.is_interval else "",
            "effect": what(result, each),
            "p_value": each.p_value,
            "stands_in_for": each.stands_in_for,
        }
        for each in effects_of(result)
    )


def _regions(result: Record) -> pd.DataFrame:
    rows: list[Any] = list((regions := result.regions).itertuples())
    return regions.assign(
        where=[place(result, row.start, row.end) for row in rows],
        difference=[
            "{} ({} to {})".format(*with_digits(each)) if np.isfinite(each).all() else ""
            for each in regions[["effect", "low", "high"]].to_numpy(float)
        ],
        curve=[region_meaning(result, row.direction, row.outcome_class) for row in rows],
    )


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
