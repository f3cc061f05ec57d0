"""`find_events`: a list of exceedances, and their rate in each flight."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..core.errors import InputError, option
from ..core.notes import Note
from ..core.units import HOUR, is_time_unit, seconds_in
from ..execution.runner import Progress
from .alignment.samples import MARK
from .base.options import merge_options
from .base.recordings import Exceedance
from .expressions.formulas import Formulas
from .expressions.trigger import split_align
from .fleet import read_fleet
from .formats.registry import Source
from .one_file import ReadRequest
from .outcomes.metadata import Metadata


@dataclass(frozen=True, eq=False)
class EventList:
    """The events of a fleet, as `find_events` gives them.

    Attributes
    ----------
    events : DataFrame
        By id: the `log`; the `start` and the `duration`, in the log's time, which are blank if the
        start fell into a long gap; the `peak` of what the condition compares, and its
        `peak_time`; how many `crossings` were joined; and the measures.
    flights : DataFrame
        By log, those without an event included: the number of `events`, blank if the log lacks
        what the condition needs; the time `monitored`; the events `per_hour`, if the unit of time
        is known; and the subfolders, the `date` and the `tail`, as far as they are known.
    notes : tuple of Note
        What the reader did, and what each rule joined or dropped.
    """

    events: pd.DataFrame
    flights: pd.DataFrame
    notes: tuple[Note, ...]


def find_events(
    source: Source,
    condition: str | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    **options: object,
) -> EventList:
    """List each time that a condition comes to hold, and count those of each flight.

    Parameters
    ----------
    source : path or DataFrame
        The logs, as for `read_curves`.
    condition : str, optional
        Such as `"NormAc > 2"`. By default that of the option `align`.
    config, progress, **options
        As for `read_curves`. `bounce`, `held`, `rearm` and `where` say which events count.

    Returns
    -------
    EventList
        A table of the events, and one of the flights.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = {"flight": list("aaaabbbb"), "t": [0, 1, 2, 3] * 2, "g": [1, 5.5, 6, 1, 1, 2, 3, 1]}
    >>> found = find_events(pd.DataFrame(rows), "g > 5")
    >>> found.events[["start", "duration", "peak"]].to_numpy().tolist()
    [[1.0, 2.0, 6.0]]
    >>> found.flights["events"].tolist()
    [1, 0]
    """
    settings = merge_options(config, {}, **options)
    which, text = split_align(condition or settings.align or "")
    if not (condition or which or re.search("[<>=]", text)):
        raise InputError(f"Give a condition such as 'NormAc > 2', here or in {option('align')}.")
    update = {"align": f"every {text}", "event": None, "until": None}
    settings = settings.without_target().model_copy(update=update)
    formulas = Formulas(settings)
    reserved = dict.fromkeys(
        [*settings.scalars, *filter(None, [settings.cluster, settings.order])], ""
    )
    recordings = read_fleet(
        source, ReadRequest(settings, formulas, reserved, lists_events=True), progress
    )
    metadata, found = Metadata(recordings, None, formulas, settings), set(recordings.ids)
    if formulas.where and recordings.ids:
        metadata.keep_where(formulas.where, None)
    dropped = found - set(recordings.ids)
    rows = {
        name: (log, *event)
        for log, known in recordings.logs.items()
        for k, event in enumerate(known.events, 1)
        if (name := f"{log}{MARK}{k}") not in dropped
    }
    events = pd.DataFrame(
        list(rows.values()), pd.Index(rows, name="id"), ["log", *Exceedance._fields]
    )
    events = _joined(events, metadata.measures()[list(formulas.measures)])
    return EventList(events, _flights(metadata, events), tuple(recordings.notes.as_list()))


def _flights(metadata: Metadata, events: pd.DataFrame) -> pd.DataFrame:
    """A row for each log: its number of events, the time monitored, and their rate."""
    logs, unit = metadata.recordings.logs, metadata.recordings.time_unit
    table = pd.DataFrame(index=pd.Index(logs, name="log"))
    monitored = pd.Series([each.monitored for each in logs.values()], table.index)
    counts = events["log"].value_counts().reindex(table.index, fill_value=0)
    table["events"], table["monitored"] = counts.astype("Int64").mask(monitored == 0), monitored
    hours = monitored * (seconds_in(unit) / HOUR if is_time_unit(unit) else np.nan)
    table["per_hour"] = counts / hours.mask(monitored == 0)
    for level, name in enumerate(metadata.levels):
        table[name] = [each.folders[level] for each in logs.values()]
    return _joined(table, metadata.logs().filter(["date", "tail"]))


def _joined(table: pd.DataFrame, more: pd.DataFrame) -> pd.DataFrame:
    return table.join(more.rename(columns={name: f"{name}_2" for name in table.columns}))
