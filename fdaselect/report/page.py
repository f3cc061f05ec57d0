"""A result as HTML."""

from __future__ import annotations

from collections.abc import Mapping
from os import PathLike
from pathlib import Path

from ..core.errors import InputError
from ..core.files import replace_file
from ..results import Result
from ..results.html import render
from ..results.steps import steps_run
from .contents import Entry
from .figures import render_figures


def write_report(result: Result, path: str | PathLike[str], *, show_ids: bool = False) -> Path:
    """Write the report: one HTML file that holds its figures and needs no network.

    Parameters
    ----------
    result : Result
        What to report.
    path : path
        The file. An earlier one is replaced only once the new one is complete.
    show_ids : bool, default=False
        Whether to list the samples that were dropped or filled by their ids.

    Returns
    -------
    Path
        The file that was written.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
    page = report_html(result, render_figures(result), show_ids=show_ids)
    replace_file(path, page.encode())
    return path


def report_html(result: Result, pictures: Mapping[Entry, bytes], *, show_ids: bool) -> str:
    own, steps = "fdaselect.report", steps_run(result)
    return render("report.html", result, own, show_ids=show_ids, pictures=pictures, steps=steps)
