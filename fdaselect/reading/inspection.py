"""What was read, and what a run would leave out, before anything is fitted."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..core.notes import Note
from ..execution.runner import Progress
from ..inputs.curves import Curves
from ..inputs.usable import unusable_reason
from .alignment.align import NoCommonStretch
from .base.aliases import Floats
from .base.names import find
from .formats.registry import Source
from .gridding.assemble import GriddedParameter
from .odd_samples import odd_samples
from .pipeline import read
from .plan import options_and_plan


@dataclass(frozen=True, eq=False)
class Inspection:
    """An overview of a source, as `inspect_curves` gives it.

    Attributes
    ----------
    curves : Curves
        What was read, with its notes.
    layout : str
        How the source is arranged, in words.
    id : str or None
        The column that the ids came from; None if they are file names or row numbers.
    window : (float, float)
        The first and the last time.
    parameters : DataFrame of shape (parameters + scalars, 10)
        The columns are `parameter`, `kind`, `unit`, `step`, `rate` (samples per unit of time),
        `points`, the shares `filled` and `missing`, a suspected `dropout_code`, and why it
        would be `left_out`, or "".
    measures : DataFrame of shape (samples, columns)
        By id: the `log` and the `event_time` of each event, the subfolders, and the measures.
    logs : DataFrame of shape (logs, columns)
        By log: its `date` and the entries of its header, such as `tail`, as far as it has any.
    """

    curves: Curves
    layout: str
    id: str | None
    window: tuple[float, float]
    parameters: pd.DataFrame
    measures: pd.DataFrame
    logs: pd.DataFrame

    @cached_property
    def odd(self) -> pd.DataFrame:
        """The samples that lie far from the others, by `parameter` and `id`.

        With each comes its greatest `distance` from the median, in robust standard deviations,
        and the `time` and the `value` there. Discretes are not judged.
        """
        is_judged = self.parameters["kind"].isin(["continuous", "angle"])
        names = self.parameters.loc[is_judged, "parameter"]
        return odd_samples(self.curves, [name for name in names if name in self.curves.variables])


def inspect_curves(
    source: Source,
    outcomes: Source | None = None,
    target: str | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    plan: Mapping[str, object] | None = None,
    progress: Progress | None = None,
    **options: object,
) -> Inspection:
    """Describe what `read_curves` or, given `outcomes`, `read_dataset` reads.

    Flights that share no stretch of time are shown aligned on their start, with a caution.

    Parameters
    ----------
    source : path or DataFrame
        The curves, as for `read_curves`.
    outcomes : path or DataFrame, optional
        A table with one row per flight, as for `read_dataset`.
    target : str, optional
        Its column, or the measure, to predict.
    config, plan, progress, **options
        As for `read_dataset`.

    Returns
    -------
    Inspection
        The curves, their layout, and a row for each parameter.

    Examples
    --------
    >>> import pandas as pd
    >>> rows = {"flight": list("aaabbb"), "t": [0, 1, 2] * 2, "IAS": range(70, 76), "gear": 1}
    >>> inspect_curves(pd.DataFrame(rows)).parameters["left_out"].tolist()
    ['', 'it is constant']
    """
    settings, planned = options_and_plan(config, plan, target=target, **options)
    # A fleet file may name columns of outcomes that are not at hand.
    is_whole = not planned and (
        outcomes is not None or bool(find(settings.target, settings.measure))
    )
    cautions = []
    try:
        reading = read(source, outcomes, settings, planned, progress, for_analysis=is_whole)
    except NoCommonStretch as error:
        if settings.align or settings.event or settings.axis:
            raise
        cautions = [Note("caution", f"{error} Here they are aligned on their start.")]
        settings = settings.model_copy(update={"align": "start"})
        reading = read(source, outcomes, settings, planned, progress, for_analysis=is_whole)
    curves = reading.curves
    rows = [_curve_row(parameter) for parameter in reading.parameters]
    rows += [_scalar_row(str(name), values) for name, values in curves.scalars.items()]
    columns = "parameter kind unit step rate points filled missing dropout_code left_out"
    return Inspection(
        curves.with_data({**curves.variables, **dict(curves.scalars)}, notes=cautions),
        reading.recordings.layout,
        reading.recordings.id_name,
        reading.window,
        pd.DataFrame(rows, columns=columns.split()).fillna({"unit": ""}),
        reading.metadata.measures(),
        reading.metadata.logs(),
    )


def _curve_row(parameter: GriddedParameter) -> dict[str, object]:
    plan, curve = parameter.plan, parameter.curve
    if curve is None:
        kind = plan.kind if plan.withheld else "text"
        return {"parameter": plan.name, "kind": kind, "left_out": plan.left_out}
    step = np.diff(curve.times).mean() if plan.grid and len(curve.times) > 1 else np.nan
    return {
        "parameter": plan.name,
        "kind": plan.kind if plan.grid else "empty",
        "unit": curve.unit,
        "step": step,
        "rate": 1 / step,
        "points": len(curve.times) if plan.grid else np.nan,
        "filled": 0.0 if parameter.bridged is None else parameter.bridged.mean(),
        "missing": np.isnan(curve.values).mean(),
        "dropout_code": np.nan if parameter.dropout_code is None else parameter.dropout_code,
        "left_out": _reason(curve.values),
    }


def _scalar_row(name: str, values: pd.Series) -> dict[str, object]:
    missing, reason = values.isna().mean(), unusable_reason(values.to_numpy())
    return {"parameter": name, "kind": "scalar", "missing": missing, "left_out": reason or ""}


def _reason(values: Floats) -> str:
    # In a single flight every curve is "the same in every sample"; its values can still vary.
    return unusable_reason(values[0] if len(values) == 1 else values) or ""
