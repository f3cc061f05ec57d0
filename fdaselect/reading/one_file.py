"""One file's way to recordings that are aligned and cut to the window."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..core.errors import InputError, option
from .alignment.align import align, condition_of
from .alignment.events import Events
from .base.names import find, require
from .base.options import Options
from .base.recordings import Recordings
from .base.traits import traits_of
from .formats.containers import File
from .formats.listing import partitions_of
from .formats.registry import open_source
from .gridding.dropouts import blank_codes
from .layouts.identity import Origin, OutcomeIds
from .layouts.long import read_layout
from .tables.cell_table import CellTable
from .tables.header import Wanted

Progress = Callable[[str, float], object]


@dataclass(frozen=True)
class Request:
    """The options, and what the outcomes add to them.

    Attributes:
        barred: Columns that must not become curves, and why.
        outcomes_path: The file of the outcomes, which may lie among those of the flights.
    """

    options: Options
    barred: dict[str, str]
    progress: Progress | None = None
    outcomes_path: Path | None = None
    outcome_ids: OutcomeIds = field(default_factory=OutcomeIds)
    events: Events | None = None


def read_file(source: File | pd.DataFrame, origin: Origin, request: Request) -> Recordings:
    """The whole recordings of one file, on their own clocks."""
    options = request.options
    names = [options.id or origin.outcomes.column, options.time, options.parameter]
    opened = open_source(source, Wanted(options, [name for name in names if name]))
    if isinstance(opened, CellTable):
        for name, value in partitions_of(source).items() if isinstance(source, File) else ():
            opened.columns.setdefault(name, pa.repeat(pa.scalar(value, pa.string()), opened.n_rows))
        opened = read_layout(opened, origin, options)
    elif opened.ids == [""]:
        opened.ids = [origin.name]
    if options.time_unit and opened.time_kind == "number" and ":" not in options.time_unit:
        opened.time_unit = options.time_unit
    parameters = opened.parameters
    opened.seen |= dict.fromkeys(parameters)
    opened.units |= {find(n, parameters) or n: unit for n, unit in options.units.items()}
    blank_codes(opened, options.missing)
    needed = condition.parameter if (condition := condition_of(options)) else None
    _keep_wanted(opened, request, {find(name, parameters) for name in (needed, options.axis)})
    return opened


def cut(recordings: Recordings, request: Request) -> Recordings:
    """Note what the whole flights show, then align them and keep the window."""
    recordings.recorded = recordings.span()
    recordings.traits = {}
    for block in recordings.blocks:
        recordings.traits |= traits_of(block.columns, block.flights, recordings.units)
    align(recordings, request.events, request.options)
    _keep_wanted(recordings, request, set())
    return recordings


def _keep_wanted(recordings: Recordings, request: Request, spared: set[str | None]) -> None:
    parameters, options = recordings.parameters, request.options
    unwanted: dict[str | None, str] = {}
    if options.only:
        others = parameters.keys() - {find(name, parameters) for name in options.only}
        unwanted |= {name: "" for name in parameters if name in others}
    unwanted |= {find(n, parameters): f"it is in {option('exclude')}" for n in options.exclude}
    unwanted |= {find(name, parameters): why for name, why in request.barred.items()}
    for name, why in unwanted.items():
        if name and name not in spared:
            del parameters[name].columns[name]
            if why:
                recordings.log.add("dropped", f"A column is not used as a curve if {why}", name)
            else:
                recordings.log.add("dropped", f"Parameters not in {option('only')} were left out")


def check_names(recordings: Recordings, request: Request) -> None:
    """A parameter that an option names must be in at least one file."""
    options = request.options
    condition = condition_of(options)
    named = {
        "only": options.only,
        "exclude": [n for n in options.exclude if not find(n, [*options.scalars, *request.barred])],
        "angles": options.angles,
        "angle_centres": list(options.angle_centres),
        "discrete": [n for n in options.discrete if not find(n, request.barred)],
        "continuous": [n for n in options.continuous if not find(n, request.barred)],
        "codes": list(options.codes),
        "missing": [n for n in options.missing if not find(n, ["*", *request.barred])],
        "units": list(options.units),
        "axis": [options.axis] if options.axis else [],
        "align": [condition.parameter] if condition else [],
    }
    for key, names in named.items():
        for name in names:
            require(f"parameter in {option(key)}:", name, recordings.seen)
    if not recordings.parameters:
        raise InputError("No parameter is left besides the id and the time. Check the options.")
