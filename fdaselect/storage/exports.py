"""The files that people and other programs read: CSV tables and the summary."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable

import pandas as pd

from ..results import Result
from ..results.sentences import describe
from ..results.steps import steps_run
from .archive import strict_json

FORMAT_VERSION = 2

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")


def csv_files(result: Result) -> dict[str, bytes]:
    """A step that did not run has no file, so that an empty one always means "none found"."""
    steps = steps_run(result)
    tables = {"variables": result.variables, "levels": result.levels, "intervals": result.intervals}
    return {
        f"{name}.csv": _csv(table)
        for name, table in tables.items()
        if name in {"variables", *steps}
    }


def summary_file(result: Result, files: Iterable[str]) -> bytes:
    """The summary, which counts the samples of each note and leaves their ids out."""
    summary = {
        "format_version": FORMAT_VERSION,
        "target": result.target,
        "task": result.task,
        "n_samples": result.n_samples,
        "n_clusters": result.n_clusters,
        "n_cases": result.n_cases,
        "class_counts": result.class_counts,
        "design": result.design,
        "cv_score": result.cv_score,
        "scalar_score": result.scalar_score,
        "auc": result.auc,
        "chance_score": result.chance_score,
        "alpha": result.alpha,
        "selected": result.selected,
        "significant": result.significant,
        "answer": describe(result),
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
