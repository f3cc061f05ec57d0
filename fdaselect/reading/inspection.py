"""What was read, and what a run would leave out, before anything is fitted."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..curves import Curves
from ..notes import Note
from ..usable import unusable_reason
from .alignment.align import NoCommonStretch
from .base.options import gather
from .fleet import Progress
from .formats.registry import Source
from .gridding.assemble import Parameter
from .pipeline import read


@dataclass(frozen=True, eq=False)
class Inspection:
    """An overview of a source.

    Attributes:
        curves: What was read, with its notes.
        layout: How the source is arranged, in words.
        id: The column that the ids came from; None if they are file names or row numbers.
        window: The first and the last time.
        parameters: One row per parameter and scalar: `parameter`, `kind`, `unit`, `step`, `rate`
            (samples per unit of time), `points`, the shares `filled` and `missing`, a suspected
            `dropout_code`, and why it would be `left_out`, or "".
    """

    curves: Curves
    layout: str
    id: str | None
    window: tuple[float, float]
    parameters: pd.DataFrame


def inspect_curves(
    source: Source,
    outcomes: Source | None = None,
    target: str | None = None,
    *,
    config: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Inspection:
    """Describe what `read_curves` or, given `outcomes`, `read_dataset` reads."""
    settings = gather(config, **options)
    cautions = []
    try:
        reading = read(source, outcomes, target, settings, progress)
    except NoCommonStretch as error:
        if settings.align or settings.event or settings.axis:
            raise
        cautions = [Note("caution", f"{error} Here they are aligned on their start.")]
        reading = read(
            source, outcomes, target, settings.model_copy(update={"align": "start"}), progress
        )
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
    )


def _curve_row(parameter: Parameter) -> dict[str, Any]:
    row = {"parameter": parameter.name, "kind": parameter.kind, "left_out": parameter.left_out}
    if (curve := parameter.curve) is None:
        return row
    step = (
        np.diff(curve.times).mean()
        if parameter.kind != "empty" and len(curve.times) > 1
        else np.nan
    )
    return row | {
        "unit": curve.unit,
        "step": step,
        "rate": 1 / step,
        "points": np.nan if parameter.kind == "empty" else len(curve.times),
        "filled": parameter.filled / curve.values.size,
        "missing": np.isnan(curve.values).mean(),
        "dropout_code": np.nan if parameter.dropout_code is None else parameter.dropout_code,
        "left_out": _reason(curve.values),
    }


def _scalar_row(name: str, values: pd.Series) -> dict[str, Any]:
    missing, reason = values.isna().mean(), unusable_reason(values.to_numpy())
    return {"parameter": name, "kind": "scalar", "missing": missing, "left_out": reason or ""}


def _reason(values: Any) -> str:
    # In a single flight every curve is "the same in every sample"; its values can still vary.
    return unusable_reason(values[0] if len(values) == 1 else values) or ""
