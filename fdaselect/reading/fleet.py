"""Read a file, a folder or a frame. Each file is cut to the window as soon as it is read."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..errors import InputError
from .alignment.align import Events, align, condition_of
from .base import limits
from .base.log import Log
from .base.names import clean, find, require
from .base.options import Options
from .base.recordings import Recordings
from .formats.registry import Source, files_in, naming, open_source
from .gridding.dropouts import blank_codes
from .layouts.long import Origin, read_layout
from .merge import merge, refuse_same_names
from .tables.cell_table import CellTable, NoRows

Progress = Callable[[str, float], object]


@dataclass(frozen=True)
class Request:
    """The options, and what the outcomes add to them.

    Attributes:
        barred: Columns that must not become curves, and why.
    """

    options: Options
    barred: dict[str, str]
    outcomes: Source | None = None
    outcomes_id: str | None = None
    events: Events | None = None
    progress: Progress | None = None


def read_fleet(source: Source, request: Request) -> Recordings:
    if isinstance(source, pd.DataFrame) or not Path(source).is_dir():
        recordings = _read_one(source, request, in_folder=False)
    else:
        recordings = _read_folder(Path(source), request)
    _check_names(recordings, request)
    return recordings


def _read_folder(folder: Path, request: Request) -> Recordings:
    log = Log()
    files = files_in(folder, request.outcomes, log)
    refuse_same_names([clean(path.stem) for path in files])
    parts, faults, n_values = [], [], 0

    def attempt(path: Path) -> Recordings | NoRows:
        try:
            return _read_one(path, request, in_folder=True)
        except NoRows as fault:
            return fault

    # Arrow parses one file while Python works on another; more threads would only queue.
    pool = ThreadPoolExecutor(max_workers=2)
    try:
        for done, (path, part) in enumerate(zip(files, pool.map(attempt, files), strict=True), 1):
            if isinstance(part, NoRows):
                faults.append(part)
                log.add("dropped", "Files without values were left out", ids=[clean(path.stem)])
                continue
            log.extend(part.log, part.ids[0] if len(part.ids) == 1 else None)
            parts.append(part)
            n_values += sum(len(block.times) * len(block.columns) for block in part.blocks)
            # After a few files the total can be foreseen.
            limits.check_values(n_values * len(files) / done if done >= 20 else n_values)
            if request.progress:
                request.progress("reading", done / len(files))
    finally:
        pool.shutdown(cancel_futures=True)
    if not parts:
        raise faults[0]
    return merge(parts, log)


def _read_one(source: Source, request: Request, in_folder: bool) -> Recordings:
    options = request.options
    hints = [name for name in (options.id, options.time, options.parameter) if name]
    with naming(source):
        opened = open_source(source, hints, options)
        if isinstance(opened, CellTable):
            stem = "0" if isinstance(source, pd.DataFrame) else clean(Path(source).stem)
            opened = read_layout(opened, Origin(stem, in_folder, request.outcomes_id), options)
        opened.seen |= dict.fromkeys(opened.parameters)
        blank_codes(opened, options.missing)
        align(opened, request.events, options)
        _keep_wanted(opened, request)
    return opened


def _keep_wanted(recordings: Recordings, request: Request) -> None:
    parameters, options = recordings.parameters, request.options
    only = {find(name, parameters) for name in options.only}
    for name in parameters.keys() - only if only else ():
        del parameters.pop(name).columns[name]
        recordings.log.add("dropped", "Parameters that are not in --only were left out")
    unwanted = {find(name, parameters) or "": "it is in --exclude" for name in options.exclude}
    unwanted |= {find(name, parameters) or "": why for name, why in request.barred.items()}
    for name in filter(None, unwanted):
        del parameters[name].columns[name]
        recordings.log.add("dropped", f"{name!r} is not used as a curve: {unwanted[name]}", name)


def _check_names(recordings: Recordings, request: Request) -> None:
    """A parameter that an option names must be in at least one file."""
    options = request.options
    condition = condition_of(options)
    named = {
        "--only": options.only,
        "--exclude": [
            n for n in options.exclude if not find(n, [*options.scalars, *request.barred])
        ],
        "--angles": [*options.angles, *options.angle_centres],
        "--discrete": [n for n in options.discrete if not find(n, request.barred)],
        "--continuous": options.continuous,
        "--missing": [n for n in options.missing if not find(n, ["*", *request.barred])],
        "--unit": list(options.units),
        "--axis": [options.axis] if options.axis else [],
        "--align": [condition.parameter] if condition else [],
    }
    for option, names in named.items():
        for name in names:
            require(f"parameter in {option}:", name, recordings.seen)
    if not recordings.parameters:
        raise InputError("No parameter is left besides the id and the time. Check the options.")
