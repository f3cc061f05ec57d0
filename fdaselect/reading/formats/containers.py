"""The files in a folder, an archive or a compressed file.

A `File` only says where its content is, so it can be sent to the worker that will read it.
"""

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
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from threading import RLock, Thread, current_thread
from typing import IO, Any, NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa

from ...core.errors import InputError
from ..base import limits

Stream = IO[bytes]

ArchiveEntry = zipfile.ZipInfo | tarfile.TarInfo

_UNPACKERS: dict[str, Callable[[Stream], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(pa.CompressedInputStream, compression="zstd"),
}
_PACKED_TARS = {".tgz": ".gz", ".tbz": ".bz2", ".tbz2": ".bz2", ".txz": ".xz", ".tzst": ".zst"}


class Unreadable(InputError):
    """A file that is damaged, or lacks its library. It may be a log, so it is never passed over."""


class Member(NamedTuple):
    """A place within an archive."""

    archive: File
    entry: ArchiveEntry


@dataclass(frozen=True, eq=False)
class File:
    """A file on disk or in an archive.

    Attributes:
        name: Its path within the source, without the suffix of any compression.
        place: Where it is, for messages.
        size: Its bytes as they are stored.
        location: An absolute path or a place in an archive; None for a dead link.
        compression: A suffix such as ".gz", or "".
        archives: Where its archive may be open already.
    """

    name: PurePosixPath
    place: str
    size: int
    location: Path | Member | None
    compression: str = ""
    archives: OpenArchives | None = None

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    @property
    def archive_places(self) -> tuple[str, ...]:
        """The places of the archives around it, from the outermost."""
        if not isinstance(self.location, Member):
            return ()
        return *self.location.archive.archive_places, self.location.archive.place

    def open(self) -> Stream:
        """The decompressed content."""
        if self.location is None:
            raise Unreadable(
                "It is a link to a file that is not there. Put the file itself in its place."
            )
        if isinstance(self.location, Member):
            stored: Stream = io.BytesIO((self.archives or OpenArchives()).read(self.location))
        else:
            stored = self.location.open("rb")
        if not self.compression:
            return stored
        content = io.BytesIO()
        with stored, _UNPACKERS[self.compression](stored) as stream:
            while content.write(stream.read(limits.BLOCK_BYTES)):
                limits.check_unpacked(content.tell(), stored.tell())
        content.seek(0)
        return content

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()


class OpenArchives:
    """Keeps the archive that each thread read last, and those around it, open for the next member.

    Opening a zip file reads its whole index, and a compressed tar file has to be unpacked. A copy
    that is sent to another process starts empty.
    """

    def __init__(self) -> None:
        self._lock = RLock()
        self._open: dict[tuple[str, ...], tuple[Stream, zipfile.ZipFile | tarfile.TarFile]] = {}
        self._last: WeakKeyDictionary[Thread, tuple[str, ...]] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return OpenArchives, ()

    def close(self, but: Collection[tuple[str, ...]] = ()) -> None:
        """Close all archives `but` some, and those around them."""
        with self._lock:
            kept = {places[: depth + 1] for places in but for depth in range(len(places))}
            for places in self._open.keys() - kept:
                self._open.pop(places)[0].close()

    __del__ = close

    def entries(self, archive: File) -> list[tuple[str, int, ArchiveEntry | None]]:
        """Each member's name, stored size and entry, which is None for a dead link."""
        with self._lock:
            stream, opened = self._opened(archive)
            if isinstance(opened, zipfile.ZipFile):
                return list(_zip_entries(opened))
            return list(_tar_entries(opened, stream))

    def read(self, member: Member) -> bytes:
        with self._lock:
            opened: Any = self._opened(member.archive)[1]
            if isinstance(entry := member.entry, zipfile.ZipInfo):
                return _unzip(opened, entry)
            limits.check_unpacked(entry.size, member.archive.size)
            return bytes(opened.extractfile(entry).read())

    def _opened(self, archive: File) -> tuple[Stream, zipfile.ZipFile | tarfile.TarFile]:
        """The open archive and its stream. Those that no thread reads any more are closed."""
        places = *archive.archive_places, archive.place
        if places not in self._open:
            self._last[current_thread()] = places
            self.close(but=list(self._last.values()))
            stream = replace(archive, archives=self).open()
            try:
                if archive.suffix == ".zip":
                    self._open[places] = stream, zipfile.ZipFile(stream)
                else:
                    self._open[places] = stream, tarfile.TarFile(fileobj=stream)
            finally:
                if places not in self._open:
                    stream.close()
        self._last[current_thread()] = places
        return self._open[places]


def file_at(path: Path, name: PurePosixPath | None = None) -> File:
    size, location = (path.stat().st_size, path.absolute()) if path.exists() else (1, None)
    return _file(name or PurePosixPath(path.name), str(path), size, location)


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


def members_of(archive: File, archives: OpenArchives) -> list[File]:
    """The files of an archive, as if it were a folder. Nothing is written to disk."""
    folder, files = archive.name.with_suffix(""), []
    for name, size, entry in archives.entries(archive):
        if any(map(_is_hidden, set(PurePosixPath(name).parts) - {".."})):
            continue
        # pandas gives the only member of `a.csv.tar.gz` that same name.
        is_namesake = folder.suffix and name == Path(archive.place).name
        path = folder / (folder.name if is_namesake else name.lstrip("/"))
        location = None if entry is None else Member(archive, entry)
        files.append(_file(path, f"{archive.place}/{name}", size, location))
    return files


def _file(name: PurePosixPath, place: str, size: int, location: Path | Member | None) -> File:
    """A file whose suffix of compression, if any, is taken off its name."""
    suffix = name.suffix.lower()
    if (compression := _PACKED_TARS.get(suffix, suffix)) not in _UNPACKERS:
        return File(name, place, size, location)
    name = name.with_suffix(".tar" if suffix in _PACKED_TARS else "")
    return File(name, place, size, location, compression)


def _is_hidden(name: str) -> bool:
    """Hidden files, Excel's locks, and what macOS and Spark leave beside the data."""
    return name.startswith((".", "~$", "__MACOSX", "_SUCCESS", "_temporary", "_delta_log"))


def _unzip(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    limits.check_unpacked(entry.file_size, entry.compress_size)
    return archive.read(entry)


def _zip_entries(archive: zipfile.ZipFile) -> Iterator[tuple[str, int, ArchiveEntry | None]]:
    """As `OpenArchives.entries`; a link gets the entry of its target."""
    # Windows PowerShell writes backslashes.
    named = [(each.filename.replace("\\", "/"), each) for each in archive.infolist()]
    by_name = dict(named)

    def is_link(entry: zipfile.ZipInfo) -> bool:
        return stat.S_ISLNK(entry.external_attr >> 16)

    for name, entry in named:
        if is_link(entry):
            path = posixpath.join(posixpath.dirname(name), _unzip(archive, entry).decode())
            entry = by_name.get(posixpath.normpath(path), entry)
        if is_link(entry):
            yield name, 1, None
        elif not name.endswith("/"):
            yield name, entry.compress_size, entry


def _tar_entries(
    archive: tarfile.TarFile, stream: Stream
) -> Iterator[tuple[str, int, ArchiveEntry | None]]:
    """As `OpenArchives.entries`; an archive that breaks off is refused."""
    entries = archive.getmembers()
    # tarfile takes a header that is cut off or corrupt for the end, which is a block of zeros.
    stream.seek(archive.offset)
    if stream.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
        raise Unreadable(
            f"It breaks off after {entries[-1].name!r}, so files may be lost. Copy it again."
        )
    for entry in entries:
        try:
            content = archive.extractfile(entry)
        except (KeyError, RecursionError):
            yield entry.name, 1, None
        else:
            if content:
                entry.size = content.seek(0, io.SEEK_END)  # A link states no size of its own.
                yield entry.name, entry.size, entry
