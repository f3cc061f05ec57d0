"""The files in a folder, an archive or a compressed file."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import posixpath
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from ...core.errors import InputError
from ..base import limits

Stream = IO[bytes]

Member = tuple[str, int, Callable[[], Stream]]

_UNPACKERS: dict[str, Callable[[Stream], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pa.CompressedInputStream, compression="zstd"),
}
_PACKED_TARS = {".tgz": ".gz", ".tbz": ".bz2", ".tbz2": ".bz2", ".txz": ".xz", ".tzst": ".zst"}
_BLOCK = 1 << 23  # bytes unpacked between two looks at the limits


class Unreadable(InputError):
    """A file that is damaged, or lacks its library. It may be a log, so it is never passed over."""


@dataclass(frozen=True)
class File:
    """A file's content, wherever it is kept.

    Attributes:
        name: Its path within the source, without the suffix of any compression.
        place: Where it is, for messages.
        size: Its bytes as they are stored.
        open: Gives the unpacked bytes.
        is_packed: Whether it is compressed.
    """

    name: PurePosixPath
    place: str
    size: int
    open: Callable[[], Stream]
    is_packed: bool = False

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()


def file_at(path: Path, name: PurePosixPath | None = None) -> File:
    name = name or PurePosixPath(path.name)
    if not path.exists():
        return _dead_link(name, str(path))
    return _unpacking(File(name, str(path), path.stat().st_size, lambda: path.open("rb")))


def paths_in(folder: Path) -> Iterator[Path]:
    """The files of a folder and its subfolders. Links to folders are followed once each."""

    def refuse(error: OSError) -> None:
        raise error

    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = sorted(
            name
            for name in folders
            if not _is_hidden(name) and Path(parent, name).resolve() not in visited
        )
        paths = (Path(parent, name) for name in names if not _is_hidden(name))
        yield from (path for path in paths if path.is_file() or not path.exists())


def is_archive(file: File) -> bool:
    return file.suffix in (".zip", ".tar")


def members_of(archive: File) -> list[File]:
    """The files of an archive, as if it were a folder. Nothing is written to disk."""
    limits.check(archive.size, limits.TEXT_BYTES, "bytes", "Unpack it first.")
    members = _zip_members(archive) if archive.suffix == ".zip" else _tar_members(archive)
    folder, files = archive.name.with_suffix(""), []
    for name, size, opener in members:
        if any(map(_is_hidden, set(PurePosixPath(name).parts) - {".."})):
            continue
        # pandas gives the only member of `a.csv.tar.gz` that same name.
        inner = (
            folder.name if folder.suffix and name == Path(archive.place).name else name.lstrip("/")
        )
        files.append(_unpacking(File(folder / inner, f"{archive.place}/{name}", size, opener)))
    return files


def _dead_link(name: PurePosixPath, place: str) -> File:
    return _unpacking(File(name, place, 1, _refuse_link))


def _refuse_link() -> Stream:
    raise Unreadable("It is a link to a file that is not there. Put the file itself in its place.")


def _is_hidden(name: str) -> bool:
    """Hidden files, Excel's locks, and what macOS and Spark leave beside the data."""
    return name.startswith((".", "~$", "__MACOSX", "_SUCCESS", "_temporary", "_delta_log"))


def _zip_members(archive: File) -> Iterator[Member]:
    # From memory, so that a folder of thousands of archives keeps no file open.
    opened = zipfile.ZipFile(io.BytesIO(archive.read()))
    # Windows PowerShell writes backslashes.
    named = [(each.filename.replace("\\", "/"), each) for each in opened.infolist()]
    by_name = dict(named)

    def unpack(member: zipfile.ZipInfo) -> Stream:
        limits.check_unpacked(member.file_size, member.compress_size)
        return io.BytesIO(opened.read(member))

    def is_link(member: zipfile.ZipInfo) -> bool:
        return stat.S_ISLNK(member.external_attr >> 16)

    for name, member in named:
        if is_link(member):
            path = posixpath.join(posixpath.dirname(name), unpack(member).read().decode())
            member = by_name.get(posixpath.normpath(path), member)
        if is_link(member):
            yield name, 1, _refuse_link
        elif not name.endswith("/"):
            yield name, member.compress_size, partial(unpack, member)


def _tar_members(archive: File) -> Iterator[Member]:
    with archive.open() as stream, tarfile.open(fileobj=stream, mode="r:") as opened:
        members = opened.getmembers()
        # tarfile takes a header that is cut off or corrupt for the end, which is a block of zeros.
        stream.seek(opened.offset)
        if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise Unreadable(
                f"It breaks off after {members[-1].name!r}, so files may be lost. Copy it again."
            )
        limits.check_unpacked(sum(member.size for member in members), archive.size)
        for member in members:
            try:
                stored = opened.extractfile(member)
            except (KeyError, RecursionError):
                yield member.name, 1, _refuse_link
            else:
                if stored:
                    data = stored.read()
                    yield member.name, len(data), partial(io.BytesIO, data)


def _unpacking(file: File) -> File:
    unpacker = _UNPACKERS.get(_PACKED_TARS.get(file.suffix, file.suffix))
    if unpacker is None:
        return file

    def unpack() -> Stream:
        unpacked = io.BytesIO()
        with file.open() as packed, unpacker(packed) as stream:
            while unpacked.write(stream.read(_BLOCK)):
                limits.check_unpacked(unpacked.tell(), packed.tell())
        unpacked.seek(0)
        return unpacked

    name = file.name.with_suffix(".tar" if file.suffix in _PACKED_TARS else "")
    return File(name, file.place, file.size, unpack, is_packed=True)
