"""A result as HTML."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from ..errors import InputError
from ..results import Result
from .figures import Picture, render_figures
from .sentences import cautions, findings, sample_size
from .steps import steps_run
from .tables import report_tables

_TEMPLATES = Environment(
    loader=PackageLoader("fdaselect.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["base64"] = lambda data: b64encode(data).decode()


def write_report(result: Result, path: str | PathLike[str], *, show_ids: bool = False) -> Path:
    """Write the report: one HTML file that holds its figures and needs no network.

    Args:
        result: What to report.
        path: The file. An earlier one is replaced only once the new one is complete.
        show_ids: Whether to list the samples that were dropped or filled by their ids.
    """
    path = Path(path)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file, such as {path / 'report.html'}.")
    page = report_html(result, render_figures(result), show_ids=show_ids)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".fdaselect-", dir=path.parent) as scratch:
            draft = Path(scratch, "report.html")
            draft.write_text(page, encoding="utf-8")
            draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Choose another place.") from error
    return path


def report_html(result: Result, pictures: Sequence[Picture], *, show_ids: bool) -> str:
    return _fill("report.html", result, show_ids, pictures=pictures, steps=steps_run(result))


def notebook_html(result: Result) -> str:
    """The answer and the main tables, as a fragment that leaves the notebook's styles alone."""
    return _fill("notebook.html", result, show_ids=False)


def _fill(template: str, result: Result, show_ids: bool, **more: Any) -> str:
    return _TEMPLATES.get_template(template).render(
        result=result,
        findings=findings(result),
        cautions=cautions(result),
        sample_size=sample_size(result),
        tables=report_tables(result, show_ids=show_ids),
        **more,
    )
