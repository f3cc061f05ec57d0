"""What `fdaselect screen` reads, writes and prints."""

from __future__ import annotations

import csv
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from numpy.typing import ArrayLike

import fdaselect as fs

from ..core.errors import InputError, listed
from ..report.flights import flights_html
from ..results.wording import number
from ..results.words import noun_in, word_settings
from ..storage.exports import csv_bytes
from ..storage.swap import swap_files
from .flags import given
from .new_flights import read_by_plan
from .outputs import PAGE, check_outside_inputs

TABLE = "samples.csv"
_FIRST_COLUMNS = ["id", "p_value", "p_fdr"]
_FLIGHTS_NAMED = 5


class ScreenArguments(NamedTuple):
    """The arguments of `fs.screen` that say what is ordinary, and the notes on reading them."""

    against: fs.Curves | fs.Result | None
    groups: ArrayLike | None
    notes: tuple[fs.Note, ...] = ()


def check_folder(out: Path, inputs: Iterable[Path | None]) -> None:
    """Only the files of an earlier screening may be replaced."""
    if out.exists() and not out.is_dir():
        raise InputError(f"--out takes a folder, and {out} is a file.")
    if _is_a_result(out):
        raise InputError(f"{out} holds the results of a run. Choose another folder for --out.")
    check_outside_inputs(out / TABLE, inputs)
    if (taken := _existing_files(out)) and not _is_a_screening(out / TABLE):
        raise InputError(
            f"Saving in {out} would overwrite {listed(taken)}, which no earlier screening wrote. "
            "Move them away, or choose another folder."
        )


def _is_a_result(folder: Path) -> bool:
    return (folder / "summary.json").is_file() and (folder / "result.zip").is_file()


def _existing_files(out: Path) -> list[str]:
    return [name for name in (TABLE, PAGE) if os.path.lexists(out / name)]


def _is_a_screening(table: Path) -> bool:
    if not table.is_file():
        return False
    with table.open(encoding="utf-8-sig", errors="replace") as lines:
        return next(csv.reader(lines), [])[: len(_FIRST_COLUMNS)] == _FIRST_COLUMNS


def read(
    source: Path,
    against: Path | None,
    outcomes: Path | None,
    progress: Callable[[str, float], None],
    options: dict[str, Any],
) -> tuple[fs.Dataset, ScreenArguments]:
    """The flights to screen, which are read exactly as those of the reference were."""

    def read_afresh(path: Path) -> fs.Dataset:
        return fs.read_dataset(path, outcomes, target=False, progress=progress, **options)

    if against is None:
        data = read_afresh(source)
        return data, ScreenArguments(None, data.groups)
    if _is_a_result(against):
        result = fs.load_result(against)
        if not result.reading_plan:
            return read_afresh(source), ScreenArguments(result, None)
        plan, needed = result.reading_plan, result.require_model().variables
        data = read_by_plan(plan, source, outcomes, needed, progress=progress, **options)
        return data, ScreenArguments(result, None)
    ordinary = read_afresh(against)
    own_plan, files = ordinary.curves.reading_plan, given(files=options.get("files"))
    assert own_plan
    data = read_by_plan(
        own_plan, source, outcomes, ordinary.curves.names, progress=progress, **files
    )
    notes = (replace(n, message=f"In --against: {n.message}") for n in ordinary.curves.notes)
    return data, ScreenArguments(ordinary.curves, ordinary.groups, tuple(notes))


def nouns_of(data: fs.Dataset, sample_name: str | None, cluster_name: str | None) -> dict[str, Any]:
    """The user's nouns, or else what the id column and the cluster column count."""
    return word_settings(
        sample_name or noun_in(data.id_name) or "flight",
        cluster_name or noun_in(data.cluster_name),
        None,
    )


def save(found: fs.Screening, data: fs.Dataset, nouns: dict[str, Any], out: Path) -> None:
    page = flights_html(data.curves, screening=found, groups=data.groups, **nouns)
    swap_files(out, _existing_files(out), {TABLE: csv_bytes(found.samples), PAGE: page.encode()})


def summary(found: fs.Screening, sample_name: str) -> Iterator[str]:
    yield f"\n{found.describe(sample_name)}"
    if len(found.samples) > 1:
        yield "The most unusual:"
        ranked = found.samples.sort_values(["p_value", "score"], ascending=[True, False])
        for row in ranked.head(_FLIGHTS_NAMED).to_dict("records"):
            yield f"  {row['id']} (p = {number(row['p_value'], 2)}): {row['reason']}"
