"""The single tables that commands write."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def check_table_path(path: Path, inputs: Iterable[Path | None]) -> None:
    """Refuse, before any work is done, a place where the table would do harm or cannot go."""
    if path.is_dir() or path.suffix.lower() != ".csv":
        raise InputError(f"--out takes the name of a .csv file, not {str(path)!r}.")
    for source in filter(None, inputs):
        if path.resolve().is_relative_to(source.resolve()) or (
            path.exists() and source.exists() and path.samefile(source)
        ):
            raise InputError(f"--out would write into the input {source}. Choose another place.")


def write_table(table: pd.DataFrame, path: Path) -> None:
    from ..storage.exports import _csv, _defused

    path.parent.mkdir(parents=True, exist_ok=True)
    names = ['"{}"'.format(str(_defused(name)).replace('"', '""')) for name in table.columns]
    path.write_bytes(_csv(table.set_axis(names, axis=1)))
