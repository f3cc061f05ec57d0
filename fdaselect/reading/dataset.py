"""`read_curves` and `read_dataset`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..inputs.curves import Curves
from .base.options import gather
from .formats.registry import Source
from .gridding.plan import as_options
from .one_file import Progress
from .pipeline import read


@dataclass(frozen=True, eq=False)
class Dataset:
    """Curves matched with their outcomes, in order of their ids, as `read_dataset` gives them.

    Attributes
    ----------
    curves : Curves
        The predictors, scalars included, with notes on what was done to them.
    y : Series of shape (samples,)
        The target, named after its column.
    groups : ndarray of shape (samples,), or None
        The cluster of each flight, if a cluster column was named.
    settings : mapping
        What repeats the reading, as JSON values: the names of the files, without their
        folders, and the options.
    order : ndarray of shape (samples,), or None
        The date (datetime64) or the sequence number of each flight, if an order column was named.
    decisions : mapping
        What the reader decided, as options: the window, each parameter's kind, the numbers of
        text labels and the centres of angles. Pass them on to read other flights alike.
    """

    curves: Curves
    y: pd.Series
    groups: NDArray[np.object_] | None
    settings: Mapping[str, object]
    order: NDArray[np.float64 | np.datetime64] | None = None
    decisions: Mapping[str, object] = field(default_factory=dict)


def read_curves(
    source: Source,
    *,
    id: str | None = None,
    time: str | None = None,
    window: tuple[float, float] | None = None,
    config: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Curves:
    """Read recordings and align them, each parameter on an even grid at its own rate.

    Short gaps are filled; long gaps and absent channels stay NaN. `Curves.notes` lists all that
    was dropped, filled or changed. Flights come in order of their ids, except that the rows of a
    wide table or an array keep their order.

    Parameters
    ----------
    source : path or DataFrame
        A CSV, TSV, Parquet, Excel, .npz, DASHlink .mat or Flight Data Services HDF5 file, which
        may be compressed; or a folder or an archive of such files. A table may be long, wide,
        or have one row per value.
    id : str, optional
        The column that names the flight. Guessed where only one can be meant.
    time : str, optional
        The column of times: numbers, clock times or dates. Guessed likewise.
    window : (float, float), optional
        The first and the last time, both included. Nothing outside it is used. By default, the
        stretch that nine in ten flights cover.
    config : path, optional
        A TOML file of options. Those given here override it.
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
    settings = gather(config, id=id, time=time, window=window, **options)
    return read(source, None, None, settings, progress).curves


def read_dataset(
    source: Source,
    outcomes: Source | pd.Series,
    target: str,
    *,
    cluster: str | None = None,
    order: str | None = None,
    scalars: Sequence[str] = (),
    exclude: Sequence[str] = (),
    config: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Dataset:
    """Read curves as `read_curves` does, and match them by id with a table of outcomes.

    Flights without an outcome are left out, with a note. The target and the cluster are never
    predictors, even if the curves have columns of their names.

    Parameters
    ----------
    source : path or DataFrame
        The curves, as for `read_curves`.
    outcomes : path, DataFrame or Series
        A CSV, Parquet or Excel table with one row per flight. It may be `source` itself. The
        index of a DataFrame or a Series can hold the ids.
    target : str
        The column of `outcomes` to predict.
    cluster : str, optional
        Its column that says which flights belong together, such as the aircraft.
    order : str, optional
        Its column of dates or sequence numbers.
    scalars : sequence of str
        Its columns that are predictors.
    exclude : sequence of str
        Parameters to leave out.
    config, progress
        As for `read_curves`.
    **options
        As for `read_curves`, and `event`: the column of `outcomes` that holds each flight's
        time zero.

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
    given = {name: names for name, names in lists.items() if len(names)}
    settings = gather(config, cluster=cluster, order=order, **given, **options)
    reading = read(source, outcomes, target, settings, progress)
    assert reading.outcomes is not None and reading.outcomes.target
    y = reading.outcomes.column(reading.outcomes.target, reading.recordings.ids)
    record = {"curves": _name_of(source), "outcomes": _name_of(outcomes), "target": y.name}
    record |= settings.model_dump(mode="json", exclude_defaults=True)
    sequence = reading.outcomes.sequence(reading.recordings.ids)
    decisions = as_options((each.plan for each in reading.parameters), reading.window)
    return Dataset(reading.curves, y, reading.groups, record, sequence, decisions)


def _name_of(source: Source | pd.Series) -> str:
    return Path(source).absolute().name if isinstance(source, str | os.PathLike) else "(DataFrame)"
