"""Which reader opens which file, and errors that name the file."""

import csv
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pyarrow as pa
from python_calamine import CalamineError

from ...core.errors import InputError, option
from ..base import limits
from ..base.recordings import Recordings
from ..tables.cell_table import CellTable, NoRows
from ..tables.header import TableHints
from .arrays import read_npz
from .containers import File, OpenArchives, Unreadable, file_at, is_archive, members_of
from .dashlink import read_dashlink
from .excel import read_workbook
from .frames import read_frame, read_parquet
from .hdf5 import read_hdf5
from .recorders import recognise_recorder
from .text import read_text
from .ulog import read_ulog

Source = str | os.PathLike[str] | pd.DataFrame
Reader = Callable[[File, TableHints], CellTable | Recordings]
"""Gives a table, or recordings if the format leaves no doubt about them."""

READERS: dict[str, Reader] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt", ".dat", ".log"], read_text),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys([".parquet", ".pq"], read_parquet),
    **dict.fromkeys([".hdf5", ".h5"], read_hdf5),
    ".npz": read_npz,
    ".mat": read_dashlink,
    ".ulg": read_ulog,
}
"""By suffix. A single file with any other suffix is tried as text."""

FORMATS = "CSV, Parquet, Excel, .npz, .mat, HDF5 or ULog"

_REFUSED = {".pkl", ".pickle", ".joblib", ".npy", ".json", ".feather"}
_DAMAGE = (
    *(ValueError, TypeError, LookupError, EOFError, OSError, RuntimeError, csv.Error),
    *(pa.ArrowException, CalamineError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
)


def open_source(source: File | pd.DataFrame, hints: TableHints) -> CellTable | Recordings:
    """Open a file with the reader for its suffix."""
    reader = None if isinstance(source, pd.DataFrame) else READERS.get(source.suffix, read_text)
    if hints.options.names and reader not in (read_text, read_workbook):
        raise InputError(f"{option('names')} is for text files and workbooks without a header.")
    if isinstance(source, pd.DataFrame):
        opened: CellTable | Recordings = read_frame(source)
    elif is_archive(source):
        raise NoRows("The archive holds no file.")
    elif source.suffix in _REFUSED or reader is None:
        raise InputError(f"{source.suffix} files are not read. Use {FORMATS}.")
    elif source.size == 0:
        raise NoRows("The file is empty. Export it again.")
    else:
        with damage_as_unreadable(source):
            opened = reader(source, hints)
    if isinstance(opened, CellTable):
        if not opened.n_rows:
            raise NoRows("It has no rows.")
        opened.decimal = hints.options.decimal
        recognise_recorder(opened)
    return opened


def existing_file(path: Path) -> File:
    if not path.is_file():
        fault = "This is a folder, not a file." if path.is_dir() else "There is no such file."
        raise InputError(f"{path}: {fault}")
    return file_at(path)


def unarchived(archives: OpenArchives, file: File) -> list[File]:
    """The members of an archive, and of the archives in it. Any other file stands for itself."""
    if not is_archive(file):
        return [file]
    with errors_naming(file), damage_as_unreadable(file):
        depth = len(file.archive_places) + 1
        limits.check(depth, limits.ARCHIVES, "archives within each other", "Unpack it first.")
        members = members_of(file, archives)
    return [each for member in members for each in unarchived(archives, member)] or [file]


@contextmanager
def errors_naming(source: File | pd.DataFrame) -> Iterator[None]:
    """Say in which file an error was found."""
    try:
        yield
    except InputError as error:
        error.args = (f"{source.place if isinstance(source, File) else 'The DataFrame'}: {error}",)
        raise


@contextmanager
def damage_as_unreadable(file: File) -> Iterator[None]:
    """Turn what a library raises on a damaged file into `Unreadable`."""
    try:
        yield
    except (InputError, PermissionError):
        raise
    except FileNotFoundError:
        raise Unreadable(
            "It was listed, but is not there. On a cluster, each worker needs it at this path."
        ) from None
    except _DAMAGE as error:
        raise Unreadable(
            f"It cannot be read as a {file.suffix or 'text'} file ({error}). Export it again."
        ) from error
