"""Everything that is decided about a parameter, before any of it is put on a grid."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from ...core.errors import InputError, option
from ..base.aliases import Floats
from ..base.names import find, label_key
from ..base.options import Options
from ..base.recordings import Recordings, Values
from ..base.traits import MAX_STATES
from ..tables.labels import one_spelling
from .grid import Grid
from .kinds import Kind, full_turn, kind_of

_T = TypeVar("_T")


@dataclass
class Plan:
    """How a parameter is read.

    Attributes:
        left_out: Why it gives no curve, or "".
        labels: For text, the labels that become 0, 1, ...
        turn: For an angle, a full turn in its unit.
        centre: For an angle, what its values lie around at the time nearest to zero.
        grid: Its times; None if it has no value in the window.
    """

    name: str
    unit: str
    kind: Kind
    left_out: str = ""
    labels: tuple[str, ...] = ()
    turn: float = 360.0
    centre: float | None = None
    grid: Grid | None = None


def plan_of(name: str, column: Values, recordings: Recordings, options: Options) -> Plan:
    """All but the grid, and a centre that was not given: those depend on the window."""

    def entry(entries: Mapping[str, _T]) -> _T | None:
        return next((v for key, v in entries.items() if find(key, recordings.seen) == name), None)

    declared: dict[str, Kind] = dict.fromkeys(options.continuous, "continuous")
    declared |= dict.fromkeys([*options.discrete, *options.codes], "discrete")
    declared |= dict.fromkeys([*options.angles, *options.angle_centres], "angle")
    traits, unit, kind = recordings.traits[name], recordings.units.get(name, ""), entry(declared)
    known = entry(options.codes) or ()
    if not isinstance(column, pd.Categorical):
        if known and not np.isnan(column).all():
            raise InputError(f"{name!r} holds numbers, but {option('codes')} is for text.")
        kind = kind or kind_of(traits, name, unit)
        centre = entry(options.angle_centres)
        return Plan(name, unit, kind, labels=known, turn=full_turn(traits, unit), centre=centre)

    keys = set(map(label_key, known))
    new = [label for label in one_spelling(column).categories if label_key(label) not in keys]
    plan = Plan(name, unit, "discrete", labels=(*known, *new))
    if not (traits.changes or known):
        plan.left_out = "it is text that never changes within a flight, as a scalar would be"
    elif len(plan.labels) > MAX_STATES and kind != "discrete":
        plan.left_out = f"it is text with over {MAX_STATES} values, and not in {option('discrete')}"
    elif known and new:
        message = f"Labels that are not in {option('codes')} got the next numbers"
        recordings.log.add("caution", message, name, detail=", ".join(new[:MAX_STATES]))
    return plan


def numbered(column: pd.Categorical, labels: Sequence[str]) -> Floats:
    numbers = {label_key(label): k for k, label in enumerate(labels)}
    codes = [numbers[label_key(label)] for label in column.categories]
    return np.take(np.array([*codes, np.nan], np.float32), column.codes)


def as_options(plans: Iterable[Plan], window: tuple[float, float]) -> dict[str, object]:
    """The options with which other flights get the same window, kinds, codes and centres."""
    plans = [plan for plan in plans if plan.grid]
    return {
        "window": window,
        "continuous": [plan.name for plan in plans if plan.kind == "continuous"],
        "discrete": [plan.name for plan in plans if plan.kind == "discrete"],
        "codes": {plan.name: list(plan.labels) for plan in plans if plan.labels},
        "angle_centres": {plan.name: plan.centre for plan in plans if plan.kind == "angle"},
    }
