"""Which reader opens which file, and errors that name the file."""

import csv
import os
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from ...errors import InputError
from ..base.log import Log
from ..base.names import natural
from ..base.options import Options
from ..base.recordings import Recordings
from ..tables.cell_table import CellTable, NoRows
from .arrays import read_dashlink, read_npz
from .excel import read_workbook
from .frames import read_frame, read_parquet
from .text import read_text

Source = str | os.PathLike[str] | pd.DataFrame

_TEXT = {".csv", ".tsv", ".tab", ".txt", ".dat"}
_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_PARQUET = {".parquet", ".pq"}
_SUFFIXES = _TEXT | _WORKBOOKS | _PARQUET | {".npz", ".mat"}
_REFUSED = {".pkl", ".pickle", ".joblib", ".npy", ".zip", ".gz", ".h5", ".json", ".feather"}
_DAMAGE = (
    *(ValueError, TypeError, LookupError, EOFError, OSError),
    *(RuntimeError, pa.ArrowException, CalamineError, csv.Error, zipfile.BadZipFile, zlib.error),
)


def open_source(source: Source, hints: Collection[str], options: Options) -> CellTable | Recordings:
    """A table, or recordings if the format leaves no doubt about them."""
    if isinstance(source, pd.DataFrame):
        opened: CellTable | Recordings = read_frame(source)
    else:
        opened = _open_file(Path(source), hints, options)
    if isinstance(opened, CellTable):
        if not any(len(column) for column in opened.columns.values()):
            raise NoRows("It has no rows.")
        opened.decimal = options.decimal
    return opened


def _open_file(path: Path, hints: Collection[str], options: Options) -> CellTable | Recordings:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(
            "This is a folder, not a file." if path.is_dir() else "There is no such file."
        )
    if suffix in _REFUSED:
        raise InputError(f"{suffix} files are not read. Use CSV, Parquet, Excel, .npz or .mat.")
    if path.stat().st_size == 0:
        raise NoRows("The file is empty. Export it again.")
    try:
        if suffix in _WORKBOOKS:
            return read_workbook(path, hints, options)
        if suffix in _PARQUET:
            return read_parquet(path)
        if suffix == ".npz":
            return read_npz(path, options)
        return read_dashlink(path) if suffix == ".mat" else read_text(path, hints, options)
    except (InputError, PermissionError):
        raise
    except _DAMAGE as error:
        raise InputError(
            f"It cannot be read as a {suffix or 'text'} file ({error}). Export it again."
        ) from error


def files_in(folder: Path, outcomes: Source | None, log: Log) -> list[Path]:
    """The flights' files, in order of their names."""
    spared = None if outcomes is None or isinstance(outcomes, pd.DataFrame) else Path(outcomes)
    entries = [
        path
        for path in folder.iterdir()
        if not path.name.startswith((".", "~$"))  # hidden files, and Excel's locks
        and not (spared and path.name == spared.name and path.samefile(spared))
    ]
    files = [
        path
        for path in entries
        if path.suffix.lower() in _SUFFIXES and path.stem.lower() != "readme" and path.is_file()
    ]
    if not files:
        raise InputError(f"{folder} holds no CSV, Parquet, Excel, .npz or .mat file.")
    message = "Subfolders and files of other types in the folder were not read"
    log.add("dropped", message, count=len(entries) - len(files), of="item")
    return sorted(files, key=lambda path: natural(path.stem))


@contextmanager
def naming(source: Source) -> Iterator[None]:
    """Say in which file an error was found."""
    try:
        yield
    except InputError as error:
        where = "The DataFrame" if isinstance(source, pd.DataFrame) else str(source)
        error.args = (f"{where}: {error}",)
        raise
