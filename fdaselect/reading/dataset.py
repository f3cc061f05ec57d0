"""`read_curves` and `read_dataset`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.errors import InputError, option
from ..execution.runner import Progress
from ..inputs.curves import Curves
from .formats.registry import Source
from .pipeline import read
from .plan import options_and_plan


@dataclass(frozen=True, eq=False)
class Dataset:
    """Curves matched with their outcomes, in order of their ids, as `read_dataset` gives them.

    Attributes
    ----------
    curves : Curves
        The predictors, scalars included, with notes on what was done to them and the
        `reading_plan` that reads other flights alike.
    y : Series of shape (samples,)
        The target, named after its column or measure, and indexed by the ids.
    groups : ndarray of shape (samples,), or None
        The cluster of each sample: as named or else, if logs have several samples, its log.
    settings : mapping
        What repeats the reading, as JSON values: the names of the files, without their
        folders, and the options.
    order : ndarray of shape (samples,), or None
        The date (datetime64) or the sequence number of each flight: as named or else, if the
        outcome drifts with them, the dates of the logs.
    adjust_for : tuple of str
        The predictors that the option of this name stands for, to pass on to `analyze`.
    positive : label or None
        The option of this name, likewise.
    censored : Series of bool of shape (samples,), or None
        True where the event had not come by `y`, if the option of this name was given.
    id_name : str or None
        The column that the ids came from, in the curves or else in the outcomes.
    cluster_name : str or None
        What `groups` came from: the name of the cluster, or "log".
    """

    curves: Curves
    y: pd.Series
    groups: NDArray[np.object_] | None
    settings: Mapping[str, object]
    order: NDArray[np.float64 | np.datetime64] | None = None
    adjust_for: tuple[str, ...] = ()
    positive: bool | int | float | str | None = None
    censored: pd.Series | None = None
    id_name: str | None = None
    cluster_name: str | None = None


def read_curves(
    source: Source,
    *,
    id: str | None = None,
    time: str | None = None,
    window: tuple[float, float] | None = None,
    config: str | os.PathLike[str] | None = None,
    plan: Mapping[str, object] | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Curves:
    """Read recordings and align them, each parameter on an even grid at its own rate.

    Short gaps are filled; long gaps and absent channels stay NaN. `Curves.notes` lists all that
    was dropped, filled or changed. Flights come in order of their ids, except that the rows of a
    wide table or an array keep their order.

    Within `joblib.parallel_config(backend="dask")`, the workers read a folder or an archive, and
    only the windows come back.

    Parameters
    ----------
    source : path or DataFrame
        A CSV, TSV, Parquet, Excel, .npz, DASHlink .mat, Flight Data Services HDF5 or PX4 ULog
        file, which may be compressed; or a folder or an archive of such files. A table may be
        long, wide, or have one row per value.
    id : str, optional
        The column that names the flight. Guessed where only one can be meant.
    time : str, optional
        The column of times: numbers, clock times or dates. Guessed likewise.
    window : (float, float), optional
        The first and the last time, both included. Nothing outside it is used. By default, the
        stretch that nine in ten flights cover.
    config : path, optional
        A fleet file: these options, as TOML. Those given here override it.
    plan : mapping, optional
        The `reading_plan` of other curves, or of a result. The flights are then read exactly as
        those were, be it one or many.
    progress : callable, optional
        Called with "reading" and the share of a folder's files that are read.
    **options
        The other options of docs/input-formats.md, such as `align="RALT < 50"`,
        `missing={"VRTG": -3.375}` or `codes={"gear": ["UP", "TRANSIT", "DOWN"]}`.

    Returns
    -------
    Curves
        For each parameter, values of shape (flights, times) and their times.

    Raises
    ------
    InputError
        If the source is unreadable or ambiguous. The message names the mend.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = {"flight": list("aaabbb"), "t": [0, 1, 2, 5, 6, 7], "IAS": [70, 68, 66] * 2}
    >>> read_curves(pd.DataFrame(rows), align="end").variables["IAS"].times
    array([-2., -1.,  0.])
    """
    settings, planned = options_and_plan(config, plan, id=id, time=time, window=window, **options)
    return read(source, None, settings, planned, progress, for_analysis=False).curves


def read_dataset(
    source: Source,
    outcomes: Source | pd.Series | None = None,
    target: str | Literal[False] | None = None,
    *,
    cluster: str | None = None,
    order: str | None = None,
    censored: str | None = None,
    scalars: Sequence[str] = (),
    exclude: Sequence[str] = (),
    config: str | os.PathLike[str] | None = None,
    plan: Mapping[str, object] | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Dataset:
    """Read curves as `read_curves` does, with a target from a table or from the recordings.

    Flights without an outcome are left out, with a note. The target and the cluster are never
    predictors, even if the curves have columns of their names; nor are the samples from which a
    target is measured. With a `plan`, flights without an outcome stay, and their `y` is NaN.

    Parameters
    ----------
    source : path or DataFrame
        The curves, as for `read_curves`.
    outcomes : path, DataFrame or Series, optional
        A CSV, Parquet or Excel table with one row per flight. It may be `source` itself. The
        index of a DataFrame or a Series can hold the ids.
    target : str or False, optional
        The column of `outcomes`, or the measure, to predict. By default that of `config`. With
        False there is none, as for `screen`: `y` is NaN, and nothing is withheld.
    cluster : str, optional
        Its column that says which flights belong together, such as the aircraft.
    order : str, optional
        Its column of dates or sequence numbers.
    censored : str, optional
        Its column, a measure or a condition that is true where the event had not come by the
        time in the target.
    scalars : sequence of str
        Its columns that are predictors.
    exclude : sequence of str
        Parameters to leave out.
    config, plan, progress
        As for `read_curves`.
    **options
        As for `read_curves`, and `event`: the column of `outcomes` that holds each flight's
        time zero. A measure, a subfolder, the log's `date` or an entry of its header, such as
        `tail`, can stand wherever a column of `outcomes` can.

    Returns
    -------
    Dataset
        The curves, and `y`, `groups` and `order` of shape (flights,).

    Raises
    ------
    InputError
        If a file is unreadable or ambiguous, or if the ids do not match.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = pd.DataFrame({"flight": list("aabb"), "t": [0, 1] * 2, "IAS": [70, 68, 75, 71]})
    >>> outcomes = pd.DataFrame({"flight": ["b", "a"], "distance": [950, 800]})
    >>> read_dataset(rows, outcomes, "distance").y.tolist()
    [800.0, 950.0]
    """
    lists = {"scalars": scalars, "exclude": exclude}
    given: dict[str, object] = {name: names for name, names in lists.items() if len(names)}
    given |= {"target": target or None, "cluster": cluster, "order": order, "censored": censored}
    settings, planned = options_and_plan(config, plan, **given, **options)
    if target is False and not planned:
        settings = settings.without_target()
    elif not (settings.target or planned):
        raise InputError(f"Name the column or the measure to predict with {option('target')}.")
    reading = read(source, outcomes, settings, planned, progress, for_analysis=not planned)
    curves, roles = reading.curves, reading.roles
    blank = pd.Series(np.full(len(curves), np.nan), name=settings.target)
    y = (blank if roles.y is None else roles.y).set_axis(pd.Index(curves.ids, name="id"))
    record: dict[str, object] = {"curves": _name_of(source)}
    record |= {} if outcomes is None else {"outcomes": _name_of(outcomes)}
    record |= settings.as_json() | {"target": y.name}
    adjust_for = tuple(roles.adjust_for)
    flags = None if roles.censored is None else roles.censored.set_axis(y.index).rename("censored")
    return Dataset(
        curves,
        y,
        roles.groups,
        record,
        roles.order,
        adjust_for,
        settings.positive,
        flags,
        id_name=reading.metadata.id_name,
        cluster_name=None if roles.groups is None else roles.cluster or "log",
    )


def _name_of(source: Source | pd.Series) -> str:
    return Path(source).absolute().name if isinstance(source, str | os.PathLike) else "(DataFrame)"
