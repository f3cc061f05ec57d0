"""The files in a folder, an archive or a compressed file."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from ..base import limits

Stream = IO[bytes]

_UNPACKERS = {".gz": gzip.open, ".tgz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_BLOCK = 1 << 23  # bytes unpacked between two looks at the limits


@dataclass(frozen=True)
class File:
    """A file's content, wherever it is kept.

    Attributes:
        name: Its path within the source, without the suffix of any compression.
        place: Where it is, for messages.
        size: Its bytes as they are stored.
        open: Gives the unpacked bytes.
    """

    name: PurePosixPath
    place: str
    size: int
    open: Callable[[], Stream]

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()


def file_at(path: Path, name: PurePosixPath | None = None) -> File:
    name = name or PurePosixPath(path.name)
    return _unpacking(File(name, str(path), path.stat().st_size, lambda: path.open("rb")))


def paths_in(folder: Path) -> Iterator[Path]:
    """The files of a folder and its subfolders. Links to folders are followed once each."""
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = sorted(
            name
            for name in folders
            if not _is_hidden(name) and Path(parent, name).resolve() not in visited
        )
        paths = (Path(parent, name) for name in names if not _is_hidden(name))
        yield from filter(Path.is_file, paths)


def is_archive(file: File) -> bool:
    return file.suffix in (".zip", ".tar")


def members_of(archive: File) -> list[File]:
    """The files of an archive, as if it were a folder. Nothing is written to disk."""
    members = _zip_members(archive) if archive.suffix == ".zip" else _tar_members(archive)
    folder = archive.name.with_suffix("")

    def inner(name: str) -> str:
        """pandas gives the only member of `a.csv.tar.gz` that same name."""
        return folder.name if name == Path(archive.place).name else name.lstrip("/")

    return [
        _unpacking(File(folder / inner(name), f"{archive.place}/{name}", size, opener))
        for name, size, opener in members
        if not any(map(_is_hidden, PurePosixPath(name).parts))
    ]


def _is_hidden(name: str) -> bool:
    """Hidden files, Excel's locks, and what macOS and Spark leave beside the data."""
    return name.startswith((".", "~$", "__MACOSX", "_SUCCESS", "_temporary", "_delta_log"))


def _zip_members(archive: File) -> Iterator[tuple[str, int, Callable[[], Stream]]]:
    # From memory, so that a folder of thousands of archives keeps no file open.
    limits.check(archive.size, limits.TEXT_BYTES, "bytes", "Unpack it first.")
    opened = zipfile.ZipFile(io.BytesIO(archive.read()))

    def unpack(member: zipfile.ZipInfo) -> Stream:
        limits.check_unpacked(member.file_size, member.compress_size)
        return io.BytesIO(opened.read(member))

    for member in opened.infolist():
        if not member.is_dir():
            yield member.filename, member.compress_size, partial(unpack, member)


def _tar_members(archive: File) -> Iterator[tuple[str, int, Callable[[], Stream]]]:
    limits.check(archive.size, limits.TEXT_BYTES, "bytes", "Unpack it first.")
    with archive.open() as stream, tarfile.open(fileobj=stream, mode="r:") as opened:
        for member in opened:
            if member.isfile() and not member.issparse() and (data := opened.extractfile(member)):
                yield member.name, member.size, partial(io.BytesIO, data.read())


def _unpacking(file: File) -> File:
    if file.suffix not in _UNPACKERS:
        return file

    def unpack() -> Stream:
        unpacked = io.BytesIO()
        with file.open() as packed, _UNPACKERS[file.suffix](packed) as stream:  # type: ignore[operator]
            while unpacked.write(stream.read(_BLOCK)):
                limits.check_unpacked(unpacked.tell(), packed.tell())
        unpacked.seek(0)
        return unpacked

    name = file.name.with_suffix(".tar" if file.suffix == ".tgz" else "")
    return File(name, file.place, file.size, unpack)
