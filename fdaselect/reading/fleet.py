"""Read a file, a folder or a frame, and decide which rows of which files are one flight.

The files of a folder are tasks of the runner. Each is read and cut where its task runs, so on a
cluster only the windows come back.
"""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import pandas as pd
from joblib import parallel_config

from ..core.errors import InputError, listed
from ..core.spelling import bare, clean, folded
from ..execution.runner import Progress, Runner, runs_in_threads, workers_can_see
from .base import limits
from .base.defaults import PREVIEW, SEAM_SECONDS, THREADS
from .base.names import FILES_LEFT_OUT
from .base.note_collector import NoteCollector
from .base.recordings import Recordings
from .cutting import cut
from .formats.containers import File, OpenArchives, Unreadable, is_archive
from .formats.listing import Listing, file_ids, list_files, subfolders_of
from .formats.registry import READERS, Source, damage_as_unreadable, errors_naming, existing_file
from .formats.text import read_text, text_of
from .gridding.fleet_types import types_of_fleet
from .layouts.identity import FileOrigin, FileRole, IdsInColumn
from .layouts.mixed_rows import SeveralFlights
from .merge import merge
from .one_file import ReadRequest, check_names, open_file, recordings_in
from .tables.cell_table import NoRows
from .tables.header import NoHeader

_FEW_OTHERS = 5  # files, such as notes and lists, that may lie beside even a single flight
_IN_PYTHON = Lock()  # Two threads in Python's part would only hand its lock to and fro.


class _IdsOfEachFile(Exception):
    """The files of a folder are tables that each number their own flights."""


class _Failure(NamedTuple):
    """Why a file was not read and, of a text file, the first lines that may hold its names."""

    error: InputError | IdsInColumn
    head: list[str] | None = None


@dataclass(frozen=True, eq=False)
class _Job:
    """What the tasks of one pass over a folder share.

    Attributes:
        joins: Whether flights are joined from several files, which then cannot be cut one by one.
    """

    request: ReadRequest
    archives: OpenArchives
    joins: bool = False


def read_fleet(source: Source, request: ReadRequest, progress: Progress | None) -> Recordings:
    """The flights, aligned and cut to the window."""
    if isinstance(source, pd.DataFrame):
        recordings = _read_single(source, FileOrigin("0", "file", request.outcome_ids), request)
    elif workers_can_see((path := Path(source)).absolute()):
        recordings = _read_path(path, request, progress)
    else:
        with parallel_config(backend="threading"):
            recordings = _read_path(path, request, progress)
        if path.is_dir() or is_archive(existing_file(path)):
            message = "Some workers do not have the logs at the same path, so the client read them"
            recordings.notes.add("caution", message)
    check_names(recordings, request)
    return recordings


def _read_path(source: Path, request: ReadRequest, progress: Progress | None) -> Recordings:
    """Read a folder or an archive file by file, or else a single file."""
    with closing(OpenArchives()) as archives:
        runner = Runner(archives, THREADS if runs_in_threads() else None, step="reading")
        listing = list_files(source, request.outcomes_path, request.options.files, runner)
        folders = subfolders_of(source, listing.files, len(request.options.subfolders))
        if listing.is_folder or (request.plan and request.plan.file_per_flight):
            runner = replace(runner, progress=progress)
            return _Folder(listing, folders).read(runner.on(_Job(request, archives)))
        file = replace(listing.files[0], archives=archives)
        origin = FileOrigin(clean(file.name.stem), "file", request.outcome_ids, folders[0])
        recordings = _read_single(file, origin, request)
    _note_others(recordings.notes, listing.others)
    return recordings


def _read_single(
    source: File | pd.DataFrame, origin: FileOrigin, request: ReadRequest
) -> Recordings:
    with errors_naming(source):
        return cut(recordings_in(open_file(source, request), origin, request), request)


@dataclass(frozen=True)
class _Folder:
    """The files of a folder, their subfolders, and what each is taken to be.

    Attributes:
        is_prefixed: Whether a file's name goes before the ids in its id column.
    """

    listing: Listing
    subfolders: list[tuple[str, ...]]
    role: FileRole = "folder"
    is_prefixed: bool = False

    def read(self, runner: Runner[_Job]) -> Recordings:
        """Try in turn: a flight to a file; tables of whole flights; flights in several files."""
        pieces = replace(self, role="piece")
        for folder in [self] if runner.data.request.options.id else [self, pieces]:
            with suppress(IdsInColumn):
                return folder.read_files(runner)
        joiner = runner.on(replace(runner.data, joins=True))
        with suppress(_IdsOfEachFile):
            if runs_in_threads():
                return pieces.read_files(joiner)
            (whole,) = joiner.stream(_join_on_worker, [pieces])
            if isinstance(whole, Exception):
                raise whole
            return whole
        recordings = replace(pieces, is_prefixed=True).read_files(runner)
        message = (
            "Files use the same ids for different flights, so each id begins with its file's name"
        )
        recordings.notes.add("changed", message)
        return recordings

    def read_files(self, runner: Runner[_Job]) -> Recordings:
        """Read all files in their assumed role, and merge them.

        Raises `IdsInColumn` or `_IdsOfEachFile` if the files turn out to be otherwise.
        """
        request, joins, names = runner.data.request, runner.data.joins, file_ids(self.listing.files)
        parts, failures = self._first_pass(runner, names)
        unrelated = _unrelated(parts)
        parts = {k: part for k, part in sorted(parts.items()) if k not in unrelated}
        if self.role == "folder" and _continue_each_other(list(parts.values())):
            raise IdsInColumn
        by_name = Counter(names[k] for k, part in parts.items() if not part.id_name)
        if repeated := [name for name, count in by_name.items() if count > 1]:
            raise InputError(
                f"The folder has several files for {listed(repeated)}. Keep one of each."
            )
        if not request.plan:
            self._reread_in_fleet_types(parts, runner, names)

        kept, notes = list(parts.values()), NoteCollector()
        skipped = [names[k] for k in sorted([*failures, *unrelated])]
        _note_others(notes, [*skipped, *self.listing.others])
        for part in kept:
            is_one_log = len({part.sample(each).log for each in part.ids}) == 1
            notes.extend(part.notes, part.ids if is_one_log else ())
        are_tables = all(len(part.ids) > 1 for part in kept)
        try:
            whole = merge(kept, notes, is_aligned=not joins)
        except SeveralFlights:
            if joins and are_tables:
                raise _IdsOfEachFile from None
            raise
        return cut(whole, request) if joins else whole

    def _stream(
        self, runner: Runner[_Job], names: list[str], positions: Sequence[int]
    ) -> Generator[tuple[int, Recordings | _Failure], None, None]:
        """Read the files at these positions, one archive after the other."""
        files = self.listing.files
        order = sorted(positions, key=lambda k: files[k].archive_places)
        tasks = [
            (files[k], names[k], self.role, self.subfolders[k], self.is_prefixed) for k in order
        ]
        with closing(runner.stream(_read_file, tasks)) as results:
            yield from zip(order, results, strict=True)

    def _first_pass(
        self, runner: Runner[_Job], names: list[str]
    ) -> tuple[dict[int, Recordings], dict[int, _Failure]]:
        """By position, the files that were read, and those that can be left out."""
        files = self.listing.files
        parts: dict[int, Recordings] = {}
        failures: dict[int, _Failure] = {}
        ids: set[str] = set()
        n_values = 0
        with closing(self._stream(runner, names, range(len(files)))) as results:
            for n_read, (k, part) in enumerate(results, 1):
                if isinstance(part, _Failure):
                    is_fatal = isinstance(part.error, IdsInColumn | limits.TooLarge | Unreadable)
                    if is_fatal or (parts and _is_a_flight(files[k], part, files, parts)):
                        raise part.error
                    failures[k] = part
                    continue
                parts[k] = part
                if part.id_name and not runner.data.joins:
                    own = [
                        *(part.sample(each).log for each in part.ids),
                        *part.left_out,
                        *part.logs,
                    ]
                    if not ids.isdisjoint(own):
                        raise IdsInColumn
                    ids.update(own)
                n_values += sum(len(block.times) * len(block.columns) for block in part.blocks)
                # Once enough files show their usual size, refuse before the memory is taken.
                is_foreseen = n_read > PREVIEW
                limits.check_values(n_values * len(files) / n_read if is_foreseen else n_values)
                runner.report(n_read / len(files))
        errors = [failure.error for _, failure in sorted(failures.items())]
        n_refused = sum(not isinstance(error, NoRows) for error in errors)
        if not parts or n_refused > max(len(parts), _FEW_OTHERS):  # The odd ones are those read.
            raise min(errors, key=lambda error: isinstance(error, NoRows))
        for k, failure in failures.items():
            if _is_a_flight(files[k], failure, files, parts):
                raise failure.error
        return parts, failures

    def _reread_in_fleet_types(
        self, parts: dict[int, Recordings], runner: Runner[_Job], names: list[str]
    ) -> None:
        """Read again, in place, the files whose own units or kinds are not those of the fleet."""
        request = runner.data.request
        headers = {tuple(part.units_read) for part in parts.values()}
        seen = {name: None for header in headers for name in header}
        words = {name.word for tree in request.formulas.of_curves(seen) for name in tree.names()}
        # Kinds are judged in the settled units, and each derived parameter by those before it.
        for _ in range(2 + len(request.formulas.derived)):
            fleet = types_of_fleet(list(parts.values()), request.options, words)
            if not (stale := [k for k, part in parts.items() if fleet.differs_from(part)]):
                return
            again = runner.on(replace(runner.data, request=replace(request, fleet=fleet)))
            with closing(self._stream(again, names, stale)) as results:
                for k, part in results:
                    if isinstance(part, _Failure):
                        raise part.error
                    parts[k] = part


def _read_file(
    job: _Job, task: tuple[File, str, FileRole, tuple[str, ...], bool]
) -> Recordings | _Failure:
    """Read one file of a folder, and cut it unless it is to be joined with others.

    Errors are returned, so that the first in order is shown wherever the tasks run.
    """
    file, name, role, subfolders, is_prefixed = task
    file, request = replace(file, archives=job.archives), job.request
    origin = FileOrigin(name, role, request.outcome_ids, subfolders, is_prefixed)
    try:
        with errors_naming(file):
            opened = open_file(file, request)
            with _IN_PYTHON:
                part = recordings_in(opened, origin, request)
                return part if job.joins else cut(part, request)
    except (IdsInColumn, limits.TooLarge, Unreadable, NoRows) as error:
        return _Failure(error)
    except InputError as error:
        if READERS.get(file.suffix) is not read_text or request.options.names:
            return _Failure(error.with_traceback(None))
        try:
            with damage_as_unreadable(file):
                lines = text_of(file, request.options.encoding).split("\n", limits.TITLE_LINES)
        except InputError:
            return _Failure(Unreadable(*error.args) if file.compression else error)
        head = [line for line in lines[:-1] if any(map(str.isalpha, line))]
        return _Failure(error.with_traceback(None), head)


def _join_on_worker(job: _Job, folder: _Folder) -> Recordings | InputError | _IdsOfEachFile:
    """Read and join all files on one worker, since a piece of a flight cannot be cut by itself."""
    with parallel_config(backend="threading"):
        try:
            return folder.read_files(Runner(job, THREADS))
        except (InputError, _IdsOfEachFile) as error:
            return error


def _note_others(notes: NoteCollector, names: list[str]) -> None:
    notes.add("dropped", FILES_LEFT_OUT, count=len(names), of="file", ids=names)


def _is_a_flight(
    file: File, failure: _Failure, files: Sequence[File], parts: dict[int, Recordings]
) -> bool:
    """Whether a file that could not be read is like those that could, and so must be mended."""
    if isinstance(failure.error, NoRows):
        return False
    is_same_type = any(file.suffix == files[k].suffix for k in parts)
    if failure.head is None:
        return is_same_type
    fullest = max(parts.values(), key=lambda part: len(part.seen))
    wanted = [re.compile(rf"(?<!\w){re.escape(bare(name))}(?!\w)") for name in fullest.seen]
    for line in (folded(line).replace("_", " ") for line in failure.head):
        if 2 * sum(bool(name.search(line)) for name in wanted) > len(wanted):
            return True
    # Some files cannot show the names: one that lost its header, or one with a row per value.
    is_nameless = isinstance(failure.error, NoHeader) or fullest.layout == "one row per value"
    return is_same_type and is_nameless


def _unrelated(parts: dict[int, Recordings]) -> set[int]:
    """Files that share no parameter with any other, in a folder where most do."""
    counts = Counter(bare(name) for part in parts.values() for name in part.seen)
    alone = {
        k
        for k, part in parts.items()
        if not part.id_name and all(counts[bare(name)] == 1 for name in part.seen)
    }
    return alone if 2 * len(alone) < len(parts) else set()


def _continue_each_other(parts: Sequence[Recordings]) -> bool:
    """Whether files with the same label in an id column are all pieces of one recording."""
    spans = defaultdict(list)
    for part in parts:
        if part.label:
            spans[part.label].append(part.recorded)
    longest = SEAM_SECONDS * parts[0].second
    gaps = [b[0] - a[1] for each in spans.values() for a, b in pairwise(sorted(each))]
    return bool(gaps) and all(0 <= gap <= longest for gap in gaps)
