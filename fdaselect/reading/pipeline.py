"""The steps from a source and its outcomes to curves."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.errors import InputError, option
from ..inputs.curves import Curve, Curves
from .alignment.align import common_window, crop
from .base.names import find, natural, require
from .base.options import Options
from .base.recordings import Recordings
from .fleet import read_fleet
from .formats.registry import Source
from .gridding.assemble import Parameter, assemble
from .layouts.identity import OutcomeIds
from .one_file import Progress, Request
from .outcomes.table import Outcomes


@dataclass(frozen=True)
class Reading:
    curves: Curves
    parameters: list[Parameter]
    recordings: Recordings
    outcomes: Outcomes | None
    window: tuple[float, float]
    groups: NDArray[np.object_] | None


def read(
    source: Source,
    outcomes_source: Source | pd.Series | None,
    target: str | None,
    options: Options,
    progress: Progress | None,
) -> Reading:
    if isinstance(outcomes_source, pd.Series):
        outcomes_source = outcomes_source.to_frame(target)
    for each in [source] if outcomes_source is None else [source, outcomes_source]:
        if not isinstance(each, str | os.PathLike | pd.DataFrame):
            raise InputError(
                f"Expected a path or a DataFrame, not {type(each).__name__}. "
                "Arrays that are aligned already go straight to `Curves` or `analyze`."
            )
    if outcomes_source is None and options.event:
        raise InputError(
            f"{option('event')} names a column of the outcomes. Give those too (read_dataset)."
        )
    outcomes = None if outcomes_source is None else Outcomes(outcomes_source, target, options)
    recordings = read_fleet(source, _request(outcomes_source, outcomes, target, options, progress))
    if outcomes:
        _match(recordings, outcomes, _same_table(source, outcomes_source))
    window = _settle_window(recordings, options)
    order = {name: k for k, name in enumerate(recordings.seen)}
    parameters = sorted(assemble(recordings, window, options), key=lambda p: order[p.plan.name])
    if outcomes:  # An analysis must not depend on how the files happen to be sorted.
        parameters.sort(key=lambda parameter: natural(parameter.plan.name))

    variables = {each.plan.name: each.curve for each in parameters if each.curve}
    data: dict[str, Curve | pd.Series] = {**variables}
    if not any(len(curve.times) > 1 for curve in variables.values()):
        raise InputError(
            f"No parameter has numbers at two times of a flight. Check {option('id')}, "
            f"{option('time')} and {option('window')}."
        )
    groups = None
    if outcomes:
        data |= {name: outcomes.column(name, recordings.ids) for name in outcomes.scalars}
        groups = outcomes.groups(recordings.ids)
        recordings.log.extend(outcomes.table.log)
    curves = Curves(
        data,
        ids=recordings.ids,
        time_name=recordings.time_name,
        time_unit=recordings.time_unit,
        bundles=_bundles(options, list(data), [*recordings.seen, *data]),
        notes=recordings.log.notes(),
    )
    return Reading(curves, parameters, recordings, outcomes, window, groups)


def _request(
    source: Source | None,
    outcomes: Outcomes | None,
    target: str | None,
    options: Options,
    progress: Progress | None,
) -> Request:
    scalars = options.scalars if outcomes else ()
    roles: dict[str | None, str] = dict.fromkeys(scalars, "it is taken from the outcomes")
    roles |= {
        outcomes.id_name if outcomes else None: "it is the id",
        options.event: "it is the event time",
        options.order: "it is the order",
        options.cluster: "it is the cluster",
        target: "it is the target",
    }
    barred = {name: why for name, why in roles.items() if name}
    if outcomes is None:
        return Request(options, barred, progress=progress)
    events = outcomes.events if options.event else None
    path = None if source is None or isinstance(source, pd.DataFrame) else Path(source)
    ids = OutcomeIds(outcomes.id_name, outcomes.has_any)
    return Request(options, barred, progress, path, ids, events)


def _same_table(first: Source, second: Source | None) -> bool:
    if isinstance(first, pd.DataFrame) or isinstance(second, pd.DataFrame) or second is None:
        return first is second
    return Path(first).samefile(second)


def _match(recordings: Recordings, outcomes: Outcomes, same_table: bool) -> None:
    if same_table and outcomes.id_name is None and recordings.layout == "wide table":
        outcomes.take_ids(recordings.id_name)
    elif outcomes.id_name is None:
        raise InputError(
            f"The outcomes seem to have no id column. Name it with {option('outcomes_id')}."
        )
    elif recordings.numbered:  # Row numbers could match other ids by chance, one row off.
        raise InputError(
            "The curves have no ids to match the outcomes by. Name their column with "
            f"{option('id')} or, "
            "in an .npz file, add an array `ids`."
        )
    outcomes.match(recordings)
    ids = recordings.ids
    recordings.take(np.array(sorted(range(len(ids)), key=lambda k: natural(ids[k])), int))


def _settle_window(recordings: Recordings, options: Options) -> tuple[float, float]:
    if not recordings.ids:
        causes = [f"Flights {why} were left out." for why in recordings.reasons]
        raise InputError(" ".join(["No flight is left.", *causes, "Check the alignment."]))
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


def _bundles(options: Options, kept: list[str], known: list[str]) -> dict[str, list[str]]:
    """The bundles, without the members that were left out."""
    bundles = {}
    for bundle, members in options.bundles.items():
        names = [require("bundled parameter", name, dict.fromkeys(known)) for name in members]
        bundles[bundle] = [name for name in names if find(name, kept)]
    return {bundle: members for bundle, members in bundles.items() if members}
