"""The files that people and other programs read: CSV tables and the summary."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable

import pandas as pd

from ..results import Result
from ..results.steps import EXPORTED, exported_tables
from ..results.units import target_unit
from .archive import strict_json

FORMAT_VERSION = 3

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")

CSV_NAMES = tuple(f"{name}.csv" for name in EXPORTED)


def csv_files(result: Result) -> dict[str, bytes]:
    return {f"{name}.csv": _csv(table) for name, table in exported_tables(result).items()}


def summary_file(result: Result, files: Iterable[str]) -> bytes:
    """The summary, which counts the samples of each note and leaves their ids out."""
    summary = {
        "format_version": FORMAT_VERSION,
        "target": result.target,
        "target_unit": target_unit(result),
        "task": result.task,
        "family": result.family,
        "positive": result.positive or None,
        "time_zero": result.time_zero,
        "axis_falls": result.axis_falls,
        "n_samples": result.n_samples,
        "n_clusters": result.n_clusters,
        "n_cases": result.n_cases,
        "class_counts": result.class_counts,
        "design": result.design,
        "cv_score": result.cv_score,
        "within_score": result.within_score,
        "new_cluster_score": result.new_cluster_score,
        "scalar_score": result.scalar_score,
        "auc": result.auc,
        "chance_score": result.chance_score,
        "alpha": result.alpha,
        "drivers": result.drivers,
        "roles": result.roles,
        "selected": result.selected,
        "significant": result.significant,
        "confusion": result.confusion.to_dict("records"),
        "bands": result.bands.to_dict("records"),
        "rule": next(iter(result.rule.to_dict("records")), None),
        "answer": result.answer.lines(),
        "evidence": [each.text for each in result.answer.about()],
        "seed": result.settings.get("random_state"),
        "settings": result.settings,
        "work": result.work.to_dict("records"),
        "versions": result.versions,
        "notes": [
            {
                "kind": n.kind,
                "variable": n.variable,
                "variables": n.variables,
                "message": n.message,
                "n_ids": len(n.ids),
            }
            for n in result.notes
        ],
        "files": sorted(files),
    }
    return strict_json(summary, lambda _: None)


def csv_bytes(table: pd.DataFrame) -> bytes:
    """A table whose headings are the user's names, and so are quoted and defused as cells are."""
    headings = ['"{}"'.format(str(_defused(name)).replace('"', '""')) for name in table.columns]
    return _csv(table.set_axis(headings, axis=1))


def _csv(table: pd.DataFrame) -> bytes:
    rows = table.map(_defused).to_csv(
        index=False, header=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
    )
    text = ",".join(table.columns) + "\n" + rows
    # Without a byte-order mark, Excel garbles accents.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _defused(cell: object) -> object:
    """The cell, behind an apostrophe if a spreadsheet would run it as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA_START.match(cell) else cell
