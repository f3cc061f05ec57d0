"""The single tables and figures that commands write."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import InputError
from ..core.files import replace_file

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

PAGE = "flights.html"
_FIGURE_FORMATS = (".png", ".pdf", ".svg")


def check_output_file(option: str, path: Path, suffix: str, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, a place where the file would do harm or cannot go."""
    if path.is_dir() or path.suffix.lower() != suffix:
        raise InputError(f"{option} takes the name of a {suffix} file, not {str(path)!r}.")
    check_outside_inputs(path, inputs, option)


def check_outside_inputs(path: Path, inputs: Iterable[Path | None], option: str = "--out") -> None:
    for source in filter(None, inputs):
        if path.resolve().is_relative_to(source.resolve()) or (
            path.exists() and source.exists() and path.samefile(source)
        ):
            raise InputError(f"{option} would write into the input {source}. Choose another place.")


def write_table(table: pd.DataFrame, path: Path) -> None:
    from ..storage.exports import csv_bytes

    replace_file(path, csv_bytes(table))


def check_figure_path(path: Path) -> None:
    if path.is_dir() or path.suffix.lower() not in _FIGURE_FORMATS:
        formats = ", ".join(_FIGURE_FORMATS)
        raise InputError(f"--plot takes the name of a file ({formats}), not {str(path)!r}.")


def write_figure(draw: Callable[[], Figure], path: Path) -> None:
    """Under matplotlib's default style: the user's may need LaTeX, or be black on black."""
    from matplotlib import style

    with style.context("default"):
        draw().savefig(content := io.BytesIO(), format=path.suffix[1:].lower(), dpi=110)
    replace_file(path, content.getvalue())
