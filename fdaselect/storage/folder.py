"""Saving a result to a folder that may hold other files, and loading it back."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Callable, Collection, Sequence
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from ..core.aliases import Folder
from ..core.errors import InputError, listed
from ..report.figures import Picture, draw_figures
from ..report.page import report_html
from ..report.svg import svg_file
from ..results import Result
from .archive import pack, unpack
from .exports import CSV_NAMES, FORMAT_VERSION, csv_files, summary_file
from .lock import sole_use_of
from .swap import swap_files

_SUMMARY, _ARCHIVE, _REPORT, _FIGURES = "summary.json", "result.zip", "report.html", "figures"
_FLIGHTS = "flights.html"
_FIXED_NAMES = (_SUMMARY, _ARCHIVE, _REPORT, _FLIGHTS, *CSV_NAMES)
_FIGURE_NAME = re.compile(rf"{_FIGURES}/[a-z0-9_-]+\.(svg|png)")  # releases before 0.3 wrote PNG
_DAMAGE = (OSError, EOFError, BadZipFile, zlib.error, RuntimeError, KeyError, TypeError, ValueError)


def save_result(
    result: Result, dir: Folder, *, show_ids: bool = False, flights_page: str | None = None
) -> Path:
    """Write the tables, the summary, the report, the figures and the archive `result.zip`.

    An earlier result in the folder is replaced whole, or not at all. Other files are left alone.

    Parameters
    ----------
    result : Result
        What to save.
    dir : str or path
        The folder, which is made if need be.
    show_ids : bool, default=False
        Whether the report lists the samples that were dropped or filled by their ids, and
        whether the archive holds `result.samples`. It always holds the ids in the notes.
    flights_page : str, optional
        The HTML of a page that shows single flights. It is saved as `flights.html`, and the report
        links to it. Without it, an earlier result's `flights.html` is removed.

    Returns
    -------
    Path
        The folder.

    Raises
    ------
    InputError
        If `check_output_folder` refuses the folder, another run is using it, or writing fails.
    """
    return save_with_pictures(result, partial(draw_figures, result), dir, show_ids, flights_page)


def save_with_pictures(
    result: Result,
    pictures: Callable[[], Sequence[Picture]],
    dir: Folder,
    show_ids: bool,
    flights_page: str | None,
) -> Path:
    """`save_result`, with figures that another process may still be drawing."""
    folder = Path(dir)
    check_output_folder(folder)
    try:
        with sole_use_of(folder):
            files = csv_files(result) | {_ARCHIVE: pack(result, show_ids)}
            _write(result, files, pictures(), folder, show_ids, flights_page)
    except PermissionError as error:
        raise _held_open(folder, str(error)) from error
    except OSError as error:
        raise _unwritable(folder, str(error)) from error
    return folder


def _write(
    result: Result,
    files: dict[str, bytes],
    pictures: Sequence[Picture],
    folder: Path,
    show_ids: bool,
    flights_page: str | None,
) -> None:
    report = report_html(result, pictures, show_ids=show_ids, has_flights=flights_page is not None)
    files[_REPORT] = report.encode()
    if flights_page is not None:
        files[_FLIGHTS] = flights_page.encode()
    earlier = _earlier_files(folder)
    for picture in pictures:
        if picture.svg:
            files[_free_figure_name(folder, picture.entry.name, earlier)] = svg_file(picture.svg)
    # The summary leaves first and arrives last, so a folder that has one is always complete.
    files[_SUMMARY] = summary_file(result, [*files, _SUMMARY])
    swap_files(folder, sorted(earlier, key=lambda name: name != _SUMMARY), files)


def load_result(dir: Folder) -> Result:
    """Load what `save_result` wrote. Edits to the CSV files or the summary do not reach it.

    Parameters
    ----------
    dir : str or path
        The folder of a run, from this or any earlier release.

    Returns
    -------
    Result
        Equal to the one that was saved.

    Raises
    ------
    InputError
        If the folder holds no result, a damaged one, or one from a newer format.
    """
    folder = Path(dir)
    if not os.path.lexists(folder / _SUMMARY):
        raise InputError(
            f"There is no saved result in {folder}: it has no {_SUMMARY}. "
            "Name the folder that `fdaselect run` or `save_result` wrote."
        )
    if _read_summary(folder) is None:
        raise _damaged(folder, f"{_SUMMARY} is not a summary that fdaselect wrote")
    try:
        return unpack(folder / _ARCHIVE)
    except _DAMAGE as error:
        raise _damaged(folder, f"{_ARCHIVE} cannot be read ({error})") from error


def check_output_folder(dir: Folder) -> None:
    """Check, before a long analysis, that `save_result` can use a folder. It writes nothing.

    Parameters
    ----------
    dir : str or path
        The folder, which need not exist.

    Raises
    ------
    InputError
        If it is not writable, saving would overwrite files that are not an earlier result's, or
        another program holds one of that result's files.
    """
    folder = Path(dir)
    figures = folder.absolute() / _FIGURES
    for place in (figures, figures.parent):
        existing = next(path for path in (place, *place.parents) if os.path.lexists(path))
        if not existing.is_dir():
            raise _unwritable(folder, f"{existing} is not a folder")
        if not os.access(existing, os.W_OK | os.X_OK):
            raise _unwritable(folder, f"there is no permission to write in {existing}")
    earlier = _earlier_files(folder)
    if taken := [name for name in _FIXED_NAMES if not _is_free(folder, name, earlier)]:
        raise InputError(
            f"Saving in {folder} would overwrite {listed(taken)}, which no readable {_SUMMARY} "
            "lists as part of an earlier result. Move them away, or choose another folder."
        )
    if held := [name for name in sorted(earlier) if _is_held_open(folder / name)]:
        raise _held_open(folder, f"{listed(held)} cannot be replaced")


def _is_held_open(path: Path) -> bool:
    """On Windows, a file that Excel shows is writable by its permissions and still refuses."""
    try:
        path.open("r+b").close()
    except PermissionError:
        return os.access(path, os.W_OK)
    return False


def _read_summary(folder: Path) -> dict[str, Any] | None:
    """The folder's summary, or None if it has none that fdaselect wrote."""
    try:
        summary = json.loads((folder / _SUMMARY).read_bytes())
    except (OSError, ValueError):
        return None
    match summary:
        case {"format_version": int(version)} if version > FORMAT_VERSION:
            raise InputError(
                f"The result in {folder} has format version {version}, but this fdaselect knows "
                f"only versions up to {FORMAT_VERSION}. Upgrade fdaselect."
            )
        case {"format_version": int(version), "files": list()} if version >= 1:
            return dict(summary)
    return None


def _earlier_files(folder: Path) -> set[str]:
    """The files of an earlier result. Only names that fdaselect writes are taken on trust."""
    names = map(str, (_read_summary(folder) or {}).get("files", ()))
    ours = (name for name in names if name in _FIXED_NAMES or _FIGURE_NAME.fullmatch(name))
    return {name for name in ours if (folder / name).is_file()}


def _is_free(folder: Path, name: str, earlier: Collection[str]) -> bool:
    return name in earlier or not os.path.lexists(folder / name)


def _free_figure_name(folder: Path, stem: str, earlier: Collection[str]) -> str:
    """Figure names are known only after the analysis, too late to refuse the folder."""
    suffixes = chain([""], (f"--{number}" for number in count(2)))
    names = (f"{_FIGURES}/{stem}{suffix}.svg" for suffix in suffixes)
    return next(name for name in names if _is_free(folder, name, earlier))


def _unwritable(folder: Path, reason: str) -> InputError:
    return InputError(f"Cannot save in {folder}: {reason}. Choose another folder.")


def _held_open(folder: Path, reason: str) -> InputError:
    return InputError(
        f"Cannot save in {folder}: {reason}. If a file is open in another program, such as Excel, "
        "close it and try again; otherwise choose another folder."
    )


def _damaged(folder: Path, reason: str) -> InputError:
    return InputError(
        f"The result in {folder} is damaged: {reason}. Restore it, or run the analysis again."
    )
