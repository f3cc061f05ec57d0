"""The steps from a source and its outcomes to curves."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..core.errors import InputError, option
from ..core.units import name_key, without_unit
from ..execution.runner import Progress
from ..inputs.angles import Branch
from ..inputs.curves import Curve, Curves
from .alignment.align import common_window, crop, name_zero
from .base.names import find, natural_key, require
from .base.options import Options
from .base.recordings import Recordings
from .expressions.formulas import Formulas
from .fleet import read_fleet
from .formats.registry import Source
from .gridding.assemble import GriddedParameter, assemble
from .layouts.identity import OutcomeIds
from .one_file import ReadRequest, keep_wanted
from .outcomes.metadata import Metadata
from .outcomes.table import Outcomes
from .plan import ReadingPlan
from .roles import Roles, assign_roles, scalar_plan
from .withholding import Withholding


@dataclass(frozen=True)
class Reading:
    curves: Curves
    parameters: list[GriddedParameter]
    recordings: Recordings
    metadata: Metadata
    roles: Roles
    window: tuple[float, float]


def read(
    source: Source,
    outcomes_source: Source | pd.Series | None,
    options: Options,
    plan: ReadingPlan | None,
    progress: Progress | None,
    *,
    for_analysis: bool,
) -> Reading:
    """Read the curves, match the outcomes, filter, withhold, and put all on grids.

    With `for_analysis`, every column that has a role must exist, and every sample have a target.
    """
    formulas = Formulas(options)
    if not options.window and (formulas.period or options.until) and not options.axis:
        window = (0.0, 1.0) if options.until else (-(formulas.period or 0), 0.0)
        options = options.model_copy(update={"window": window})
    outcomes = _open_outcomes(source, outcomes_source, formulas, options, plan)
    request = _request(outcomes_source, outcomes, formulas, options, plan)
    request = replace(request, fleet=plan.fleet) if plan else request
    recordings = read_fleet(source, request, progress)
    if outcomes:
        _match(recordings, outcomes, _same_table(source, outcomes_source))
    metadata = Metadata(recordings, outcomes, formulas, options)
    if formulas.where and recordings.ids:
        metadata.keep_where(
            formulas.where, _outcome_names(metadata, options, plan) if plan else None
        )
    if for_analysis and options.target and recordings.ids:
        _drop_blank_targets(metadata, metadata.require("target", options.target))
    if for_analysis and options.censored and recordings.ids:
        _drop_blank_censoring(metadata, options.censored)
    _require_parameters(recordings, plan)
    window = _settle_window(recordings, options)
    outcome = [
        n for each in (options.target, options.censored) if (n := find(each, formulas.measures))
    ]
    withholding = Withholding(recordings, outcome, options) if outcome and not plan else None
    aligned_on = _aligning_parameters(recordings, formulas, options)
    keep_wanted(recordings, request, needed_too=False)
    _require_parameters(recordings, plan)

    if plan:
        parameters = list(assemble(recordings, window, options, planned=plan.parameters))
        order = {each.name: k for k, each in enumerate(plan.parameters)}
    else:
        withheld = withholding.stretches(window) if withholding else {}
        parameters = list(assemble(recordings, window, options, withheld=withheld))
        # An analysis must not depend on how the files happen to be sorted.
        names = sorted(recordings.seen, key=natural_key) if for_analysis else recordings.seen
        order = {name: k for k, name in enumerate(names)}
    parameters.sort(key=lambda parameter: order[parameter.plan.name])
    variables = {each.plan.name: each.curve for each in parameters if each.curve}
    _require_curves(variables, parameters)
    roles = assign_roles(metadata, variables, options, plan, withholding, for_analysis)
    if roles.y is not None:
        roles.y.attrs["unit"] = metadata.unit(str(roles.y.name))
    if outcomes:
        recordings.notes.extend(outcomes.table.notes)
    data: dict[str, Curve | pd.Series] = {**variables, **roles.scalars}
    plan = plan or _plan(metadata, parameters, roles, window, aligned_on, options)
    curves = Curves(
        data,
        ids=recordings.ids,
        time_name=plan.time_name,
        time_unit=plan.time_unit,
        time_zero=name_zero(recordings, formulas.trigger, options),
        axis_falls=plan.axis_falls,
        units={name: metadata.unit(name) for name in roles.scalars},
        bundles=_bundles(options, list(data), None if request.plan else [*recordings.seen, *data]),
        notes=recordings.notes.as_list(),
    )
    curves.reading_plan = plan.as_json()
    curves.order = None if options.order else roles.order
    for each in (p.plan for p in parameters if p.curve and p.plan.kind == "angle"):
        if each.centre is not None:
            curves.branches.setdefault(each.name, Branch(each.turn, each.centre))
    curves.bridged = {p.plan.name: p.bridged for p in parameters if p.bridged is not None}
    curves.lookahead = {p.plan.name: p.lookahead for p in parameters if p.lookahead is not None}
    return Reading(curves, parameters, recordings, metadata, roles, window)


def _open_outcomes(
    source: Source,
    outcomes: Source | pd.Series | None,
    formulas: Formulas,
    options: Options,
    plan: ReadingPlan | None,
) -> Outcomes | None:
    """The table of outcomes, if any, after a check of the arguments that concern it."""
    if isinstance(outcomes, pd.Series):
        outcomes = outcomes.to_frame(options.target)
    for each in [source] if outcomes is None else [source, outcomes]:
        if not isinstance(each, str | os.PathLike | pd.DataFrame):
            raise InputError(
                f"Expected a path or a DataFrame, not {type(each).__name__}. "
                "Arrays that are aligned already go straight to `Curves` or `analyze`."
            )
    if options.event and not find(options.event, formulas.measures):
        if options.align:
            raise InputError(
                f"{option('event')} and {option('align')} both set time zero. Give one of them."
            )
        if outcomes is None:
            raise InputError(
                f"{option('event')} names a column of the outcomes. Give those too (read_dataset)."
            )
    return None if outcomes is None else Outcomes(outcomes, options, formulas, plan)


def _request(
    source: Source | pd.Series | None,
    outcomes: Outcomes | None,
    formulas: Formulas,
    options: Options,
    plan: ReadingPlan | None,
) -> ReadRequest:
    """What reading a file needs to know of the options and of the outcomes."""
    scalars = [*options.scalars, *options.adjust_for]
    roles: dict[str | None, str] = {
        name: "it is taken from the outcomes"
        for name in scalars
        if outcomes and find(name, outcomes.used)
    }
    roles |= {name: "a measure has its name" for name in scalars if find(name, formulas.measures)}
    roles |= {
        outcomes.id_name if outcomes else None: "it is the id",
        options.event: "it is the event time",
        options.order: "it is the order",
        options.censored: "it is the censoring",
        options.cluster: "it is the cluster",
        options.target: "it is the target",
    }
    reserved = {name: why for name, why in roles.items() if name}
    if outcomes is None:
        return ReadRequest(options, formulas, reserved, plan)
    events = outcomes.events if outcomes.event else None
    path = Path(source) if isinstance(source, str | os.PathLike) else None
    ids = OutcomeIds(outcomes.id_name, outcomes.index)
    return ReadRequest(options, formulas, reserved, plan, path, ids, events)


def _same_table(first: Source, second: Source | pd.Series | None) -> bool:
    if isinstance(first, str | os.PathLike) and isinstance(second, str | os.PathLike):
        return Path(first).samefile(second)
    return first is second


def _match(recordings: Recordings, outcomes: Outcomes, same_table: bool) -> None:
    """Pair the samples with the rows of the outcomes, and sort them by id."""
    if same_table and outcomes.id_name is None and recordings.layout == "wide table":
        outcomes.take_ids(recordings.id_name)
    elif outcomes.id_name is None:
        raise InputError(
            f"The outcomes seem to have no id column. Name it with {option('outcomes_id')}."
        )
    elif recordings.numbered:  # Row numbers could match other ids by chance, one row off.
        raise InputError(
            "The curves have no ids to match the outcomes by. Name their column with "
            f"{option('id')} or, in an .npz file, add an array `ids`."
        )
    outcomes.match(recordings)
    ids = recordings.ids
    recordings.take(np.array(sorted(range(len(ids)), key=lambda k: natural_key(ids[k])), int))


def _settle_window(recordings: Recordings, options: Options) -> tuple[float, float]:
    """The window that was given, or the common one. Flights with nothing in it go."""
    if not recordings.ids:
        causes = [f"Flights {why} were left out." for why in recordings.reasons]
        raise InputError(" ".join(["No flight is left.", *causes, "Check the conditions."]))
    empty = np.isnan(recordings.spans()[0])
    if empty.all():
        first, last = recordings.extent
        reach = (
            f"the times run from {first:g} to {last:g}" if first <= last else "no row has a time"
        )
        raise InputError(
            f"No sample lies in the window: {reach}. Check {option('window')} and the alignment."
        )
    recordings.leave_out(empty, "without a sample in the window")
    if options.window:
        return options.window
    window = common_window(recordings)
    crop(recordings, window)
    recordings.leave_out(np.isnan(recordings.spans()[0]), "without a sample in the window")
    return window


def _drop_blank_targets(metadata: Metadata, target: str) -> None:
    blank = metadata.column(target).isna().to_numpy()
    if len(blank) and blank.all():
        raise InputError(f"The target {target!r} is blank for every flight.{_why_blank(metadata)}")
    metadata.recordings.leave_out(blank, f"with a blank {target!r}")


def _drop_blank_censoring(metadata: Metadata, name: str) -> None:
    if (condition := metadata.formulas.censoring) and not metadata.find(name):
        metadata.check_condition(condition)
    blank = metadata.censored(name).isna().to_numpy()
    if blank.all():
        raise InputError(f"{option('censored')} is blank for every flight.")
    metadata.recordings.leave_out(blank, f"with a blank {name!r}")


def _outcome_names(metadata: Metadata, options: Options, plan: ReadingPlan) -> set[str]:
    """The target and its censoring, the measures that they are made of, and those made of these."""
    formulas = metadata.formulas
    names = filter(None, map(metadata.find, (options.target, options.censored)))
    parts = set[str]().union(*map(formulas.measures_behind, names)) - plan.scalars.keys()
    others = {name for name in formulas.measures if formulas.measures_behind(name) & parts}
    return (parts | others) - plan.scalars.keys()


def _aligning_parameters(recordings: Recordings, formulas: Formulas, options: Options) -> list[str]:
    """The parameters whose values set time zero, and those that share a source with them."""
    if event := find(options.event, formulas.measures):
        trees = [formulas.measures[name] for name in formulas.measures_behind(event)]
    else:
        trees = formulas.of_events(recordings.seen)[:1]
    found = (find(name.word, recordings.parameters) for tree in trees for name in tree.names())
    derivations = recordings.expressions.derivations
    sources = {
        name: derivations[name].sources if name in derivations else {name_key(name)}
        for name in recordings.parameters
    }
    keys = {key for name in found if name for key in sources[name]}
    return [name for name in sorted(sources) if keys & sources[name]]


def _require_parameters(recordings: Recordings, plan: ReadingPlan | None) -> None:
    if recordings.parameters:
        return
    if plan:
        raise InputError(
            "These flights have none of the parameters of the reading plan. If they are named "
            f"otherwise, give {option('aliases')}."
        )
    raise InputError("No parameter is left besides the id and the time. Check the options.")


def _why_blank(metadata: Metadata) -> str:
    """A hint on the first measure that is blank in every sample, or ""."""
    blank = [name for name in metadata.formulas.measures if metadata.column(name).isna().all()]
    if not blank:
        return ""
    unit = metadata.recordings.time_unit or "the unit of the time column"
    return (
        f" Check the measure {blank[0]!r}: its condition may never hold, or its stretch may not "
        f"be recorded. Its times count from the event, in {unit}."
    )


def _require_curves(variables: dict[str, Curve], parameters: list[GriddedParameter]) -> None:
    if any(len(curve.times) > 1 for curve in variables.values()):
        return
    if any(each.plan.withheld for each in parameters):
        raise InputError(
            "The target is measured from all the parameters, throughout the window, so none is "
            f"left to predict it. Choose an earlier {option('window')}."
        )
    raise InputError(
        f"No parameter has numbers at two times of a flight. Check {option('id')}, "
        f"{option('time')} and {option('window')}."
    )


def _plan(
    metadata: Metadata,
    parameters: list[GriddedParameter],
    roles: Roles,
    window: tuple[float, float],
    aligned_on: list[str],
    options: Options,
) -> ReadingPlan:
    """Record all decisions, so that other flights can be read alike."""
    recordings = metadata.recordings
    expressions = recordings.expressions
    curves = {each.plan.name for each in parameters if each.curve}
    return ReadingPlan(
        options={name: value for name, value in options.as_json().items() if name != "files"},
        window=window,
        time_name=without_unit(recordings.time_name) or recordings.time_name,
        time_unit=recordings.time_unit,
        id_name=metadata.id_name,
        axis_falls=recordings.net_falls > 0,
        file_per_flight=recordings.id_name is None and recordings.layout.startswith("folder"),
        parameters=tuple(each.plan for each in parameters if each.curve),
        operands={name: recordings.units.get(name, "") for name in expressions.operands},
        types={name: each for name, each in expressions.assumed.items() if each},
        aligned_on=tuple(name for name in aligned_on if name in curves),
        scalars={
            name: scalar_plan(values, metadata.unit(name)) for name, values in roles.scalars.items()
        },
        target=options.target if roles.y is None else str(roles.y.name),
        outcome=None if roles.y is None else scalar_plan(roles.y, roles.y.attrs["unit"]),
    )


def _bundles(options: Options, kept: list[str], known: list[str] | None) -> dict[str, list[str]]:
    """The bundles, without the members that were left out. Each must be `known`, if given."""
    bundles = {}
    for bundle, members in options.bundles.items():
        if known:
            members = tuple(require("bundled parameter", n, dict.fromkeys(known)) for n in members)
        bundles[bundle] = [name for member in members if (name := find(member, kept))]
    return {bundle: members for bundle, members in bundles.items() if members}
