"""Everything that is decided about a parameter, before any of it is put on a grid."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, TypeVar

import numpy as np
import pandas as pd
import pydantic

from ...core.errors import InputError, option
from ...inputs.angles import HIGHEST_TURNS
from ..base.aliases import Floats
from ..base.names import find, label_key
from ..base.options import Options
from ..base.recordings import Recordings, Values
from ..base.value_counts import MAX_STATES
from ..base.value_types import Kind, ValueType
from ..tables.labels import merge_spellings
from .grid import Grid
from .kinds import full_turn, infer_kind

_T = TypeVar("_T")
_SavedGrid = Annotated[
    Grid, pydantic.PlainValidator(Grid.of), pydantic.PlainSerializer(Grid.as_json)
]


@dataclass
class ParameterPlan:
    """How a parameter is read.

    Attributes:
        left_out: Why it gives no curve, or "".
        labels: For text, the labels that become 0, 1, ...
        turn: For an angle, a full turn in its unit.
        centre: For an angle, what its values lie around at the time nearest to zero.
        grid: Its times; None if it has no value in the window.
        withheld: The end of the window, or its start, from which the target was measured.
        single: Whether its values are kept in single precision; None until they are seen.
    """

    name: str
    unit: str
    kind: Kind
    left_out: str = ""
    labels: tuple[str, ...] = ()
    turn: float = 360.0
    centre: float | None = None
    grid: _SavedGrid | None = None
    withheld: tuple[float, float] | None = None
    single: bool | None = None


def value_type(name: str, recordings: Recordings, options: Options) -> ValueType:
    """A parameter's type: from the options, else from its file or formula, else from its values."""
    value_counts, unit = recordings.value_counts[name], recordings.units.get(name, "")
    stated, kind = recordings.types.get(name), _declared_kind(name, recordings, options)
    if stated and stated.kind != "continuous" and kind in (None, stated.kind):
        return replace(stated, unit=unit)
    if (kind := kind or infer_kind(value_counts, name, unit)) != "angle":
        return ValueType(unit, kind, is_ratio=bool(stated and stated.is_ratio))
    turn = full_turn(value_counts, unit)
    return ValueType(unit, kind, turn, is_signed=value_counts.low < (1 - HIGHEST_TURNS) * turn)


def _declared_kind(name: str, recordings: Recordings, options: Options) -> Kind | None:
    declared: dict[str, Kind] = dict.fromkeys(options.continuous, "continuous")
    declared |= dict.fromkeys([*options.discrete, *options.codes], "discrete")
    declared |= dict.fromkeys([*options.angles, *options.angle_centres], "angle")
    return _entry(declared, name, recordings)


def _entry(entries: Mapping[str, _T], name: str, recordings: Recordings) -> _T | None:
    return next((v for key, v in entries.items() if find(key, recordings.seen) == name), None)


def plan_parameter(
    name: str, column: Values, recordings: Recordings, options: Options
) -> ParameterPlan:
    """Decide a parameter's unit, kind and labels.

    Its grid, and an angle's centre that was not given, depend on the window and are set later.
    """
    value_counts, unit = recordings.value_counts[name], recordings.units.get(name, "")
    kind = _declared_kind(name, recordings, options)
    known = _entry(options.codes, name, recordings) or ()
    if not isinstance(column, pd.Categorical):
        if known and not np.isnan(column).all():
            raise InputError(f"{name!r} holds numbers, but {option('codes')} is for text.")
        own = value_type(name, recordings, options)
        if own.states:
            detail = ", ".join(f"{code:g} {label}" for code, label in own.states[:MAX_STATES])
            recordings.notes.add("changed", "States are held, and have labels", name, detail=detail)
        centre = _entry(options.angle_centres, name, recordings)
        return ParameterPlan(
            name, unit, own.kind, labels=known, turn=own.turn or 360.0, centre=centre
        )

    new = _new_labels(column, known)
    plan = ParameterPlan(name, unit, "discrete", labels=(*known, *new))
    if not (value_counts.changes or known):
        plan.left_out = "it is text that never changes within a flight, as a scalar would be"
    elif len(plan.labels) > MAX_STATES and kind != "discrete":
        plan.left_out = f"it is text with over {MAX_STATES} values, and not in {option('discrete')}"
    elif known and new:
        message = f"Labels that are not in {option('codes')} got the next numbers"
        recordings.notes.add("caution", message, name, detail=", ".join(new[:MAX_STATES]))
    return plan


def adapt_plan(plan: ParameterPlan, column: Values, recordings: Recordings) -> ParameterPlan:
    """Check a column against the plan that other flights gave, and add its new labels."""
    is_text = isinstance(column, pd.Categorical)
    if plan.grid is None:
        return replace(plan)
    if is_text != bool(plan.labels) and not pd.isna(column).all():
        now, then = ("text", "numbers") if is_text else ("numbers", "text")
        raise InputError(f"{plan.name!r} holds {now} here, and {then} in the reading plan.")
    new = _new_labels(column, plan.labels) if isinstance(column, pd.Categorical) else []
    if new:
        message = "Labels that the reading plan does not know got the next numbers"
        recordings.notes.add("caution", message, plan.name, detail=", ".join(new[:MAX_STATES]))
    return replace(plan, labels=(*plan.labels, *new))


def _new_labels(column: pd.Categorical, known: Sequence[str]) -> list[str]:
    keys = set(map(label_key, known))
    return [label for label in merge_spellings(column).categories if label_key(label) not in keys]


def encode_labels(column: pd.Categorical, labels: Sequence[str]) -> Floats:
    numbers = {label_key(label): k for k, label in enumerate(labels)}
    codes = [numbers[label_key(label)] for label in column.categories]
    return np.take(np.array([*codes, np.nan], np.float32), column.codes)
