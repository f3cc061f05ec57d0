"""One file's way to whole recordings, in the fleet's names and units."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa

from ..core.errors import option, unknown
from .alignment.events import EventLookup
from .base.names import expand_wildcards, find, require
from .base.options import Options
from .base.recordings import Recordings
from .cleaning import blank_invalid
from .conversion import convert_times, convert_units, harmonise_names
from .expressions.checks import require_names
from .expressions.deriving import refuse_taken_names
from .expressions.formulas import Formulas, names_of_time
from .formats.containers import File
from .formats.listing import partitions_of
from .formats.registry import open_source
from .gridding.dropouts import blank_codes
from .gridding.fleet_types import FleetTypes
from .layouts.identity import FileOrigin, OutcomeIds
from .layouts.long import read_layout
from .log_metadata import collect_metadata
from .plan import ReadingPlan
from .synonyms import join_aliases
from .tables.cell_table import CellTable
from .tables.header import TableHints


@dataclass(frozen=True)
class ReadRequest:
    """The options, and what the outcomes add to them.

    Attributes:
        reserved: Columns that must not become curves, and why.
        outcomes_path: The file of the outcomes, which may lie among those of the flights.
        lists_events: Whether the events are wanted, and no curves.
    """

    options: Options
    formulas: Formulas
    reserved: dict[str, str]
    plan: ReadingPlan | None = None
    outcomes_path: Path | None = None
    outcome_ids: OutcomeIds = field(default_factory=OutcomeIds)
    events: EventLookup | None = None
    fleet: FleetTypes = field(default_factory=FleetTypes)
    lists_events: bool = False


def open_file(source: File | pd.DataFrame, request: ReadRequest) -> CellTable | Recordings:
    """Open a file, and add the columns that its Hive partitions stand for."""
    options = request.options
    names = [options.id or request.outcome_ids.column, options.time, options.parameter]
    opened = open_source(source, TableHints(options, [name for name in names if name]))
    if isinstance(opened, CellTable) and isinstance(source, File):
        for name, value in partitions_of(source).items():
            opened.columns.setdefault(name, pa.repeat(pa.scalar(value, pa.string()), opened.n_rows))
    return opened


def recordings_in(
    opened: CellTable | Recordings, origin: FileOrigin, request: ReadRequest
) -> Recordings:
    """The whole recordings of one file, on their own clocks."""
    options = request.options
    if isinstance(opened, CellTable):
        if request.plan and options.id and not find(options.id, opened.columns):
            options = options.model_copy(update={"id": None})  # One new flight needs no id.
        opened = read_layout(opened, origin, options)
    elif opened.ids == [""]:
        opened.ids = [origin.name]
    opened.own_time_name = opened.time_name
    convert_times(opened, options, request.fleet)
    join_aliases(opened, options.aliases)
    blank_codes(opened, options.missing)
    declared = harmonise_names(opened, options, request.fleet)
    roles = [*request.reserved, *options.scalars, *request.formulas.names_in_filters()]
    collect_metadata(opened, origin, roles, options)
    parameters = opened.parameters
    opened.seen |= dict.fromkeys(parameters)
    opened.expressions.operands = request.formulas.operands(parameters)
    refuse_taken_names(request.formulas.derived, parameters)
    keep_wanted(opened, request, needed_too=True)
    convert_units(opened, declared, request.fleet)
    opened.units_read = {name: opened.units.get(name, "") for name in opened.parameters}
    opened.units_read[""] = opened.time_unit
    blank_invalid(opened, options.valid)
    return opened


def keep_wanted(recordings: Recordings, request: ReadRequest, needed_too: bool) -> None:
    """Drop the parameters that give no curve; with `needed_too`, not those that others need."""
    operands = recordings.expressions.operands
    parameters, options = recordings.parameters, request.options
    unwanted: dict[str | None, str | None] = {}
    if options.only:
        chosen = expand_wildcards(options.only, parameters)
        unwanted |= {name: "" for name in parameters if name not in chosen}
    excluded = expand_wildcards(options.exclude, parameters)
    unwanted |= dict.fromkeys(excluded, f"it is in {option('exclude')}")
    unwanted |= {find(name, parameters): why for name, why in request.reserved.items()}
    if request.lists_events:
        unwanted = dict.fromkeys(parameters)
    elif request.plan:
        # What the options leave out, or only compute with, is no news to those who score.
        expected = {*unwanted, *operands, *request.formulas.derived}
        others = [name for name in parameters if name not in request.plan.by_name]
        unwanted = {n: None if n in expected else "it is not in the reading plan" for n in others}
    for name in [find(options.axis, parameters), *operands] if needed_too else ():
        unwanted.pop(name, None)
    for name, why in unwanted.items():
        if name:
            del parameters[name].columns[name]
            if why:
                recordings.notes.add("dropped", f"A column is not used as a curve if {why}", name)
            elif why is not None:
                recordings.notes.add("dropped", f"Parameters not in {option('only')} were left out")


def check_names(recordings: Recordings, request: ReadRequest) -> None:
    """Refuse an option that names a parameter which no file has."""
    options, seen = request.options, recordings.seen
    if request.plan:
        _check_planned(recordings, request.formulas)
        return
    request.formulas.check_names(seen, recordings.own_time_name)
    request.formulas.check_labels(recordings.expressions.labels, seen, recordings.notes)
    others = [*options.scalars, *request.reserved, *request.formulas.measures]
    for key in ("only", "exclude", "reuse", "despike"):
        for pattern in getattr(options, key):
            if not expand_wildcards([pattern], seen) and (
                key in ("only", "despike") or not expand_wildcards([pattern], others)
            ):
                raise unknown(f"parameter in {option(key)}:", pattern, seen)
    named = {
        "angles": options.angles,
        "angle_centres": list(options.angle_centres),
        "discrete": [n for n in options.discrete if not find(n, request.reserved)],
        "continuous": [n for n in options.continuous if not find(n, request.reserved)],
        "codes": [n for n in options.codes if not find(n, request.reserved)],
        "valid": list(options.valid),
        "missing": [n for n in options.missing if not find(n, ["*", *request.reserved])],
        "units": [n for n in options.units if not find(n, others)],
        "axis": [options.axis] if options.axis else [],
    }
    for key, names in named.items():
        for name in names:
            require(f"parameter in {option(key)}:", name, seen)
    for name in (name for name in options.aliases if not find(name, seen)):
        recordings.notes.add(
            "caution", f"No file has any name of one of the {option('aliases')}", name
        )


def _check_planned(recordings: Recordings, formulas: Formulas) -> None:
    """Refuse new flights that lack a parameter which the plan's alignment needs."""
    if (trigger := formulas.trigger) and not recordings.ids:
        for condition in filter(None, [trigger.condition(recordings.seen), trigger.rearm]):
            names = [*recordings.seen, *names_of_time(recordings.own_time_name)]
            require_names(condition, "parameter", names)
