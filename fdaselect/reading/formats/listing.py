"""Which files of a source may hold recordings, and what each is called."""

import posixpath
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from ...core.errors import InputError, option, unknown
from ...core.spelling import clean
from ...execution.runner import Runner
from ..base.names import expand_wildcards, natural_key
from .containers import File, OpenArchives, file_at, is_archive, paths_in
from .registry import FORMATS, READERS, existing_file, unarchived

_RESULTS = {"variables", "levels", "intervals", "regions", "horizon", "result"}
_NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"  # what Spark and Arrow write for a blank


@dataclass(frozen=True)
class Listing:
    """The files of a source.

    Attributes:
        is_folder: False for a single file, also if it is the only one in an archive.
        others: The names of the files that were passed over.
    """

    files: list[File]
    is_folder: bool
    others: list[str] = field(default_factory=list)


def list_files(
    source: Path, outcomes_path: Path | None, patterns: Sequence[str], runner: Runner[OpenArchives]
) -> Listing:
    """The files of known formats, in order of their names, except for `outcomes_path`."""
    if source.is_dir():
        found = [
            file_at(path, PurePosixPath(path.relative_to(source).as_posix()))
            for path in paths_in(source)
            if not (
                outcomes_path and path.name == outcomes_path.name and path.samefile(outcomes_path)
            )
        ]
    elif len(found := _with_members([existing_file(source)], runner)) == 1:
        return Listing(found, is_folder=False)
    runs = {file.name.parent for file in found if file.name.name == "summary.json"}
    runs &= {file.name.parent for file in found if file.name.name == "variables.csv"}
    others = [str(file.name) for file in found if _is_result(file, runs)]
    found = _with_members([file for file in found if not _is_result(file, runs)], runner)
    found = list(map(_with_format, found))
    found = _select_files(found, patterns) if patterns else found
    files = [f for f in found if f.suffix in READERS and f.name.stem.lower() != "readme"]
    if not files:
        raise InputError(f"{source} holds no {FORMATS} file.")
    others += sorted({str(file.name) for file in found} - {str(file.name) for file in files})
    files.sort(key=lambda file: (natural_key(file.name.stem), natural_key(str(file.name))))
    return Listing(files, source.is_dir() or len(files) > 1, others)


def _with_members(files: list[File], runner: Runner[OpenArchives]) -> list[File]:
    """The files, with each archive replaced by its members. Workers open the archives."""
    archives = list(filter(is_archive, files))
    members = dict(zip(archives, runner.stream(unarchived, archives), strict=True))
    return [each for file in files for each in members.get(file, [file])]


def _select_files(files: list[File], patterns: Sequence[str]) -> list[File]:
    """The files that match a pattern by their name, with or without suffixes, or by their path."""
    spellings = [
        {file.name.stem, file.name.name, str(file.name), PurePosixPath(file.place).name}
        for file in files
    ]
    names = dict.fromkeys(name for each in spellings for name in each)
    for pattern in patterns:
        if not expand_wildcards([pattern], names):
            raise unknown(f"file in {option('files')}:", pattern, [f.name.name for f in files])
    chosen = set(expand_wildcards(patterns, names))
    return [file for file, each in zip(files, spellings, strict=True) if each & chosen]


def _with_format(file: File) -> File:
    """Take a compressed file whose name shows no format, such as `day04.gz`, for text."""
    if file.compression and file.suffix not in READERS:
        return replace(file, name=file.name.with_name(f"{file.name.name}.txt"))
    return file


def file_ids(files: list[File]) -> list[str]:
    """Each file's name; where that is not its own, with its folder, or the folder alone."""
    counts = Counter(file.name.stem for file in files)
    root = _shared_root(files)
    paths = [file.name.relative_to(root) if root.parts else file.name for file in files]
    if len(counts) == 1 and len({path.parent for path in paths} - {PurePosixPath()}) == len(files):
        return [clean(str(path.parent)) for path in paths]
    return [clean(p.stem if counts[p.stem] == 1 else str(p.with_suffix(""))) for p in paths]


def subfolders_of(source: Path, files: list[File], n_levels: int) -> list[tuple[str, ...]]:
    """For each file, the first levels of folders below the source.

    If it lies less deep, the folders above make up the number, so that a file or a subfolder
    gives the same names on its own as among the others.
    """
    if not n_levels:
        return [()] * len(files)
    above = ("",) * n_levels + (source if source.is_dir() else source.parent).resolve().parts
    shared = 0 if source.is_dir() else len(_shared_root(files).parts)
    names = []
    for file in files:
        parts = (*above, *file.name.parent.parts)
        start = min(len(above) + shared, len(parts) - n_levels)
        names.append(tuple(map(clean, parts[start : start + n_levels])))
    return names


def _shared_root(files: list[File]) -> PurePosixPath:
    return PurePosixPath(posixpath.commonpath([file.name.parent for file in files]))


def partitions_of(file: File) -> dict[str, str | None]:
    """The columns that folders such as `flight=F1` stand for."""
    pairs = (part.partition("=") for part in file.name.parent.parts)
    return {
        unquote(key): None if value == _NO_PARTITION else unquote(value)
        for key, equals, value in pairs
        if key and equals
    }


def _is_result(file: File, runs: set[PurePosixPath]) -> bool:
    return file.name.parent in runs and file.name.stem in _RESULTS
