"""`read_curves` and `read_dataset`."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..curves import Curves
from .base.options import gather
from .fleet import Progress
from .formats.registry import Source
from .pipeline import read


@dataclass(frozen=True, eq=False)
class Dataset:
    """Curves matched with their outcomes, in order of their ids.

    Attributes:
        curves: The predictors, scalars included, with notes on what was done to them.
        y: The target, named after its column.
        groups: The cluster of each flight, if a cluster column was named.
        settings: What repeats the reading, as JSON values: the names of the files, without
            their folders, and the options.
        order: The date or the sequence number of each flight, if an order column was named.
    """

    curves: Curves
    y: pd.Series
    groups: NDArray[Any] | None
    settings: Mapping[str, Any]
    order: NDArray[np.float64 | np.datetime64] | None = None


def read_curves(
    source: Source,
    *,
    id: str | None = None,
    time: str | None = None,
    window: tuple[float, float] | None = None,
    config: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Curves:
    """Read recordings and align them, each parameter on an even grid at its own rate.

    Short gaps are filled; long gaps and absent channels stay NaN. `Curves.notes` lists all that
    was dropped, filled or changed. Flights come in order of their ids, except that the rows of a
    wide table or an array keep their order.

    Args:
        source: A CSV, TSV, Parquet, Excel, .npz or DASHlink .mat file, a folder with one such
            file per flight, or a DataFrame. A table may be long, wide, or one row per value.
        id: The column that names the flight. Guessed where only one can be meant.
        time: The column of times: numbers, clock times or dates. Guessed likewise.
        window: Its first and last time, both included. Nothing outside it is used.
            By default, the stretch that nine in ten flights cover.
        config: A TOML file of options. Those given here override it.
        progress: Called with "reading" and the share of a folder's files that are read.
        **options: The other options of docs/input-formats.md, such as `align="RALT < 50"`,
            `missing={"VRTG": -3.375}` or `bundles={"N1": ["N1_1", "N1_2"]}`.

    Raises:
        InputError: If the source is unreadable or ambiguous. The message names the mend.

    Examples:
        >>> import pandas as pd
        >>> rows = {"flight": list("aaabbb"), "t": [0, 1, 2, 5, 6, 7], "IAS": [70, 68, 66] * 2}
        >>> read_curves(pd.DataFrame(rows), align="end").variables["IAS"].times
        array([-2., -1.,  0.])
    """
    settings = gather(config, id=id, time=time, window=window, **options)
    return read(source, None, None, settings, progress).curves


def read_dataset(
    source: Source,
    outcomes: Source,
    target: str,
    *,
    cluster: str | None = None,
    order: str | None = None,
    scalars: Sequence[str] = (),
    exclude: Sequence[str] = (),
    config: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Dataset:
    """Read curves as `read_curves` does, and match them by id with a table of outcomes.

    Flights without an outcome are left out, with a note. The target and the cluster are never
    predictors, even if the curves have columns of their names.

    Args:
        source: The curves.
        outcomes: A CSV, Parquet or Excel file, or a DataFrame, with one row per flight.
            It may be `source` itself.
        target: The column of `outcomes` to predict.
        cluster: Its column that says which flights belong together, such as the aircraft.
        order: Its column of dates or sequence numbers.
        scalars: Its columns that are predictors.
        exclude: Parameters to leave out.
        config: A TOML file of options. Those given here override it.
        progress: As for `read_curves`.
        **options: As for `read_curves`, and `event`: the column of `outcomes` that holds each
            flight's time zero.

    Raises:
        InputError: If a file is unreadable or ambiguous, or if the ids do not match.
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
    return Dataset(reading.curves, y, reading.groups, record, sequence)


def _name_of(source: Source) -> str:
    return "(DataFrame)" if isinstance(source, pd.DataFrame) else Path(source).absolute().name
