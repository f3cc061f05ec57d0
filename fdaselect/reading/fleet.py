"""Read a file, a folder or a frame, and decide which rows of which files are one flight."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from threading import Lock

import pandas as pd

from ..core.errors import InputError, listed
from ..core.spelling import bare, clean, folded
from ..core.units import seconds_in
from .base import limits
from .base.log import Log
from .base.names import FILES_LEFT_OUT
from .base.recordings import Recordings
from .base.threads import in_threads
from .cutting import cut
from .formats.containers import File, Unreadable
from .formats.listing import Listing, file_ids, list_files, subfolders_of
from .formats.registry import READERS, Source, explaining_damage, naming
from .formats.text import read_text, text_of
from .gridding.fleet_types import types_of_fleet
from .layouts.identity import IdsInColumn, Origin, Role
from .layouts.mixed_rows import SeveralFlights
from .merge import merge
from .one_file import Request, check_names, open_file, recordings_in
from .tables.cell_table import NoRows
from .tables.header import NoHeader

_FORESIGHT = 20  # files, after which the size of all can be foreseen
_FEW_OTHERS = 5  # files, such as notes and lists, that may lie beside even a single flight
_NEXT_PIECE = 60.0  # seconds from the end of one file to the start of another of the same flight


class _IdsOfEachFile(Exception):
    """The files of a folder are tables that each number their own flights."""


def read_fleet(source: Source, request: Request) -> Recordings:
    """The flights, aligned and cut to the window."""
    if isinstance(source, pd.DataFrame):
        recordings = _read_single(source, Origin("0", "file", request.outcome_ids), request)
    else:
        recordings = _read_path(Path(source), request)
    check_names(recordings, request)
    return recordings


def _read_path(source: Path, request: Request) -> Recordings:
    listing = list_files(source, request.outcomes_path, request.options.files)
    folders = subfolders_of(source, listing.files, len(request.options.subfolders))
    if not (listing.is_folder or (request.plan and request.plan.file_per_flight)):
        origin = Origin(clean(listing.files[0].name.stem), "file", request.outcome_ids, folders[0])
        recordings = _read_single(listing.files[0], origin, request)
        _note_others(recordings.log, listing.others)
        return recordings
    try:
        return _read_folder(listing, folders, request, joined=False)
    except IdsInColumn:
        pass
    try:
        return _read_folder(listing, folders, request, joined=True)
    except _IdsOfEachFile:
        recordings = _read_folder(listing, folders, request, joined=False, prefixed=True)
    message = "Files use the same ids for different flights, so each id begins with its file's name"
    recordings.log.add("changed", message)
    return recordings


def _read_single(source: File | pd.DataFrame, origin: Origin, request: Request) -> Recordings:
    with naming(source):
        return cut(recordings_in(open_file(source, request), origin, request), request)


def _read_folder(
    listing: Listing,
    folders: list[tuple[str, ...]],
    request: Request,
    joined: bool,
    prefixed: bool = False,
) -> Recordings:
    """Each file is cut as soon as it is read, unless flights are `joined` from several files."""
    files, names = listing.files, file_ids(listing.files)
    in_python = Lock()  # Two threads in Python's part would only hand its lock to and fro.

    def read(k: int, request: Request) -> Recordings:
        role: Role = "piece" if joined or prefixed else "folder"
        origin = Origin(names[k], role, request.outcome_ids, folders[k], prefixed)
        with naming(files[k]):
            opened = open_file(files[k], request)
            with in_python:
                part = recordings_in(opened, origin, request)
                return part if joined else cut(part, request)

    def attempt(k: int) -> Recordings | InputError:
        try:
            return read(k, request)
        except (limits.TooLarge, Unreadable):
            raise
        except InputError as fault:
            return fault

    parts: dict[int, Recordings] = {}
    faults: dict[int, InputError] = {}
    taken: set[str] = set()
    n_values = 0
    with closing(in_threads(attempt, range(len(files)))) as results:
        for k, part in enumerate(results):
            if isinstance(part, InputError):
                if parts and _is_a_flight(files[k], part, files, parts, request):
                    raise part
                faults[k] = part
                continue
            parts[k] = part
            if part.id_name and not joined:
                own = [*(part.sample(each).log for each in part.ids), *part.left_out]
                if not taken.isdisjoint(own):
                    raise IdsInColumn
                taken.update(own)
            n_values += sum(len(block.times) * len(block.columns) for block in part.blocks)
            limits.check_values(n_values * len(files) / (k + 1) if k >= _FORESIGHT else n_values)
            if request.progress:
                request.progress("reading", (k + 1) / len(files))
    n_refused = sum(not isinstance(fault, NoRows) for fault in faults.values())
    if not parts or n_refused > max(len(parts), _FEW_OTHERS):  # The odd ones are those read.
        raise min(faults.values(), key=lambda fault: isinstance(fault, NoRows))
    for k, fault in faults.items():
        if _is_a_flight(files[k], fault, files, parts, request):
            raise fault
    strangers = _strangers(parts)
    parts = {k: part for k, part in parts.items() if k not in strangers}
    if not (joined or prefixed) and _continue_each_other(list(parts.values())):
        raise IdsInColumn
    by_name = Counter(names[k] for k, p in parts.items() if not p.id_name)
    if repeated := [name for name, count in by_name.items() if count > 1]:
        raise InputError(f"The folder has several files for {listed(repeated)}. Keep one of each.")

    if not request.plan:
        _read_alike(parts, read, request)
    kept, log = list(parts.values()), Log()
    _note_others(log, [*(names[k] for k in sorted([*faults, *strangers])), *listing.others])
    for part in kept:
        is_one_log = len({part.sample(each).log for each in part.ids}) == 1
        log.extend(part.log, part.ids if is_one_log else ())
    are_tables = all(len(part.ids) > 1 for part in kept)
    try:
        whole = merge(kept, log, is_aligned=not joined)
    except SeveralFlights:
        if joined and are_tables:
            raise _IdsOfEachFile from None
        raise
    return cut(whole, request) if joined else whole


def _read_alike(
    parts: dict[int, Recordings], read: Callable[..., Recordings], request: Request
) -> None:
    """Read again, in place, the files whose own units or kinds are not those of the fleet."""
    formulas = request.formulas
    seen = {
        name: None for header in {tuple(p.units_read) for p in parts.values()} for name in header
    }
    words = {name.word for tree in formulas.of_curves(seen) for name in tree.names()}
    # Kinds are judged in the settled units, and each derived parameter by those before it.
    for _ in range(2 + len(formulas.derived)):
        fleet = types_of_fleet(list(parts.values()), request.options, words)
        if not (stale := [k for k, part in parts.items() if fleet.differs_from(part)]):
            return
        again = partial(read, request=replace(request, fleet=fleet))
        with closing(in_threads(again, stale)) as results:
            for k, part in zip(stale, results, strict=True):
                parts[k] = part


def _note_others(log: Log, names: list[str]) -> None:
    log.add("dropped", FILES_LEFT_OUT, count=len(names), of="file", ids=names)


def _is_a_flight(
    file: File,
    fault: InputError,
    files: Sequence[File],
    parts: dict[int, Recordings],
    request: Request,
) -> bool:
    """Whether a file that could not be read is like those that could, and so must be mended."""
    if isinstance(fault, NoRows):
        return False
    is_same_type = any(file.suffix == files[k].suffix for k in parts)
    if READERS[file.suffix] is not read_text or request.options.names:
        return is_same_type
    try:
        with explaining_damage(file):
            lines = text_of(file, request.options.encoding).split("\n", limits.TITLE_LINES)[:-1]
    except InputError:
        return is_same_type or file.is_packed
    fullest = max(parts.values(), key=lambda part: len(part.seen))
    wanted = [re.compile(rf"(?<!\w){re.escape(bare(n))}(?!\w)") for n in fullest.seen]
    for line in (folded(line).replace("_", " ") for line in lines):
        if 2 * sum(bool(name.search(line)) for name in wanted) > len(wanted):
            return True
    # Some files cannot show the names: one that lost its header, or one with a row per value.
    return is_same_type and (isinstance(fault, NoHeader) or fullest.layout == "one row per value")


def _strangers(parts: dict[int, Recordings]) -> set[int]:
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
    second = 1 / seconds_in(parts[0].time_unit)
    gaps = [b[0] - a[1] for each in spans.values() for a, b in pairwise(sorted(each))]
    return bool(gaps) and all(0 <= gap <= _NEXT_PIECE * second for gap in gaps)
