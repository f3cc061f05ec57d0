"""One file's way to samples that are aligned and cut to the window."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from ..core.errors import InputError, option, unknown
from .alignment.align import crop, find_zeros, onto_axis
from .alignment.events import Events
from .alignment.samples import Zeros, to_samples
from .base.names import find, matching, require
from .base.options import Options
from .base.recordings import Recordings, Sample
from .base.traits import traits_of
from .expressions.formulas import Formulas, require_names
from .expressions.measures import Measurer
from .expressions.signals import Signals, refuse_taken_names
from .formats.containers import File
from .formats.listing import partitions_of
from .formats.registry import open_source
from .gridding.dropouts import blank_codes
from .gridding.kinds import Kind
from .gridding.plan import settled_kind
from .layouts.identity import Origin, OutcomeIds
from .layouts.long import read_layout
from .plan import ReadingPlan
from .synonyms import join_aliases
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
    formulas: Formulas
    barred: dict[str, str]
    plan: ReadingPlan | None = None
    progress: Progress | None = None
    outcomes_path: Path | None = None
    outcome_ids: OutcomeIds = field(default_factory=OutcomeIds)
    events: Events | None = None


def open_file(source: File | pd.DataFrame, request: Request) -> CellTable | Recordings:
    options = request.options
    names = [options.id or request.outcome_ids.column, options.time, options.parameter]
    opened = open_source(source, Wanted(options, [name for name in names if name]))
    if isinstance(opened, CellTable) and isinstance(source, File):
        for name, value in partitions_of(source).items():
            opened.columns.setdefault(name, pa.repeat(pa.scalar(value, pa.string()), opened.n_rows))
    return opened


def recordings_in(opened: CellTable | Recordings, origin: Origin, request: Request) -> Recordings:
    """The whole recordings of one file, on their own clocks."""
    options = request.options
    if isinstance(opened, CellTable):
        if request.plan and options.id and not find(options.id, opened.columns):
            options = options.model_copy(update={"id": None})  # One new flight needs no id.
        opened = read_layout(opened, origin, options)
    elif opened.ids == [""]:
        opened.ids = [origin.name]
    if options.time_unit and opened.time_kind == "number" and ":" not in options.time_unit:
        opened.time_unit = options.time_unit
    opened.folders = dict.fromkeys(opened.ids, origin.folders) if origin.folders else {}
    join_aliases(opened, options.aliases)
    parameters = opened.parameters
    opened.units |= {find(n, parameters) or n: unit for n, unit in options.units.items()}
    if request.plan:
        request.plan.adopt(opened)
        parameters = opened.parameters
    opened.seen |= dict.fromkeys(parameters)
    opened.operands = sorted(filter(None, request.formulas.operands(parameters)))
    refuse_taken_names(request.formulas.derived, parameters)
    blank_codes(opened, options.missing)
    _keep_wanted(opened, request, needed_too=True)
    return opened


def cut(recordings: Recordings, request: Request) -> Recordings:
    """Derive and measure on the whole flights, then make their samples and keep the window."""
    options, formulas = request.options, request.formulas
    recordings.recorded = recordings.span()
    recordings.traits = {}
    for block in recordings.blocks:
        recordings.traits |= traits_of(block.columns, block.flights, recordings.units)

    @cache
    def kind_of(name: str) -> Kind:
        planned = request.plan.by_name.get(name) if request.plan else None
        return planned.kind if planned else settled_kind(name, recordings, options)

    def signals() -> Signals:
        return Signals(recordings, kind_of, options.max_gap)

    _derive(signals, formulas)
    zeros = find_zeros(recordings, request.events, formulas.trigger, signals, options)
    if formulas.measures or zeros.numbers is not None:
        recordings.samples = zeros.samples(recordings)
        _measure(signals(), zeros, formulas)
    if event := find(options.event, formulas.measures):
        _move_to(event, zeros, recordings)

    stretch = None if options.axis or options.align == "stretch" else options.window
    # A value that was interpolated towards a later sample would bring that into the window.
    derive_again = stretch is not None and any(recordings.reach.values())
    if stretch and derive_again:
        stretch = stretch[0] - max(recordings.reach.values()), stretch[1]
    to_samples(recordings, zeros, list(recordings.samples), stretch)
    if stretch and derive_again:
        crop(recordings, stretch)
        _derive(signals, formulas)
    onto_axis(recordings, options, ends_at_zero=bool(options.event or formulas.trigger))
    _keep_wanted(recordings, request, needed_too=False)
    return recordings


def _derive(signals: Callable[[], Signals], formulas: Formulas) -> None:
    for name, node in formulas.derived.items():
        fresh = signals()
        if name in fresh.parameters:
            del fresh.parameters.pop(name).columns[name]
        fresh.derive(name, node)


def _measure(signals: Signals, zeros: Zeros, formulas: Formulas) -> None:
    recordings, measurer = signals.recordings, None
    spans = np.transpose(recordings.spans())
    places = zip(zeros.flights.tolist(), zeros.times.tolist(), strict=True)
    for (name, sample), (flight, zero) in zip(recordings.samples.items(), places, strict=True):
        if measurer is None or measurer.flight != flight:
            measurer = Measurer(signals, formulas, flight, spans[flight])
        for measure in measurer.take(sample, zero):
            message = "A stretch runs past an end of the recording, and was measured up to there"
            recordings.log.add("caution", message, measure, ids=[name])


def _move_to(event: str, zeros: Zeros, recordings: Recordings) -> None:
    """Put time zero at a measure."""
    samples: dict[str, Sample] = recordings.samples
    offsets = [sample.measures[event] for sample in samples.values()]
    if any(isinstance(each, str) for each in offsets):
        raise InputError(f"{option('event')} needs a time, but {event!r} holds text.")
    zeros.times = zeros.times + np.array(offsets, float)
    for (name, sample), offset in zip(list(samples.items()), map(float, offsets), strict=True):
        sample.move(offset)
        if np.isnan(offset):
            del samples[name]
            recordings.note_left_out([name] if sample.number else [], f"without {event!r}")
    zeros.drop_unknown()
    zeros.lacking = f"{zeros.lacking}, or without {event!r}".removeprefix(", or ")


def _keep_wanted(recordings: Recordings, request: Request, needed_too: bool) -> None:
    """Drop the parameters that give no curve; with `needed_too`, not those that others need."""
    parameters, options = recordings.parameters, request.options
    unwanted: dict[str | None, str | None] = {}
    if options.only:
        chosen = matching(options.only, parameters)
        unwanted |= {name: "" for name in parameters if name not in chosen}
    excluded = matching(options.exclude, parameters)
    unwanted |= dict.fromkeys(excluded, f"it is in {option('exclude')}")
    unwanted |= {find(name, parameters): why for name, why in request.barred.items()}
    if request.plan:
        # What the options leave out, or only compute with, is no news to those who score.
        expected = {*unwanted, *recordings.operands, *request.formulas.derived}
        others = [name for name in parameters if name not in request.plan.by_name]
        unwanted = {n: None if n in expected else "it is not in the reading plan" for n in others}
    for name in [find(options.axis, parameters), *recordings.operands] if needed_too else ():
        unwanted.pop(name, None)
    for name, why in unwanted.items():
        if name:
            del parameters[name].columns[name]
            if why:
                recordings.log.add("dropped", f"A column is not used as a curve if {why}", name)
            elif why is not None:
                recordings.log.add("dropped", f"Parameters not in {option('only')} were left out")


def check_names(recordings: Recordings, request: Request) -> None:
    """A parameter that an option names must be in at least one file."""
    options, seen = request.options, recordings.seen
    if request.plan:
        _check_planned(recordings, request.formulas)
        return
    request.formulas.check_names(seen)
    others = [*options.scalars, *request.barred, *request.formulas.measures]
    for key in ("only", "exclude", "reuse"):
        for pattern in getattr(options, key):
            if not matching([pattern], seen) and (key == "only" or not matching([pattern], others)):
                raise unknown(f"parameter in {option(key)}:", pattern, seen)
    named = {
        "angles": options.angles,
        "angle_centres": list(options.angle_centres),
        "discrete": [n for n in options.discrete if not find(n, request.barred)],
        "continuous": [n for n in options.continuous if not find(n, request.barred)],
        "codes": list(options.codes),
        "missing": [n for n in options.missing if not find(n, ["*", *request.barred])],
        "units": [n for n in options.units if not find(n, others)],
        "axis": [options.axis] if options.axis else [],
    }
    for key, names in named.items():
        for name in names:
            require(f"parameter in {option(key)}:", name, seen)
    for name in (name for name in options.aliases if not find(name, seen)):
        recordings.log.add(
            "caution", f"No file has any name of one of the {option('aliases')}", name
        )
    if not recordings.parameters:
        raise InputError("No parameter is left besides the id and the time. Check the options.")


def _check_planned(recordings: Recordings, formulas: Formulas) -> None:
    """New flights may lack some parameters, but not all, nor what their alignment needs."""
    if (trigger := formulas.trigger) and not recordings.ids:
        for condition in filter(None, [trigger.condition(recordings.seen), trigger.rearm]):
            require_names(condition, "parameter", recordings.seen)
    if not recordings.parameters:
        raise InputError(
            "These flights have none of the parameters of the reading plan. If they are named "
            f"otherwise, give {option('aliases')}."
        )
