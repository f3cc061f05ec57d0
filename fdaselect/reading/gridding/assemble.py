"""From aligned recordings to one `Curve` per parameter."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...core.errors import InputError, option
from ...inputs.angles import to_one_branch, unwrapped
from ...inputs.curves import Curve
from ..base import limits
from ..base.aliases import Floats
from ..base.options import Options
from ..base.recordings import Block, Recordings
from ..base.traits import MAX_STATES
from ..tables.cells import narrowed
from .dropouts import suspected_code
from .grid import Grid, choose_grid
from .plan import Plan, numbered, plan_of
from .resample import Clock, Places, Resampled, locate, resample


@dataclass(frozen=True)
class Parameter:
    """A parameter on its grid; `curve` is None if its plan leaves it out."""

    plan: Plan
    curve: Curve | None = None
    filled: int = 0
    dropout_code: float | None = None


def assemble(
    recordings: Recordings, window: tuple[float, float], options: Options
) -> Iterator[Parameter]:
    """The parameters. Each column is released once it is on its grid."""
    assemblers = [_Assembler(recordings, block, window, options) for block in recordings.blocks]
    plans = [[each.plan(name) for name in each.block.columns] for each in assemblers]
    n_points = sum(len(plan.grid.times) for each in plans for plan in each if plan.grid)
    limits.check_values(n_points * len(recordings.ids))
    while assemblers:
        assembler = assemblers.pop(0)
        yield from map(assembler.parameter, plans.pop(0))


class _Assembler:
    """Does the work that the parameters of one block have in common only once."""

    def __init__(
        self, recordings: Recordings, block: Block, window: tuple[float, float], options: Options
    ) -> None:
        self.recordings, self.block, self.window, self.options = recordings, block, window, options
        self.log, self.n_flights = recordings.log, len(recordings.ids)
        repeats = block.repeats()
        self.distinct = np.flatnonzero(np.append(True, ~repeats)) if repeats.any() else None
        rows = slice(None) if self.distinct is None else self.distinct
        distinct = Block(block.flights[rows], block.times[rows], {})
        self.clock = Clock(distinct.flights, distinct.times, distinct.bounds(self.n_flights))
        self.full_grid: Grid | None = None
        self.places: tuple[bytes, Places] | None = None
        self.log.add(
            "changed",
            "Rows that repeat a time were averaged; a discrete took their maximum",
            count=repeats.sum(),
            of="row",
            ids=recordings.named(block.flights[1:][repeats]),
        )

    def plan(self, name: str) -> Plan:
        column = self.block.columns[name]
        plan = plan_of(name, column, self.recordings, self.options)
        known = ~pd.isna(column)
        if plan.left_out or not known.any():
            return plan
        if known.all():
            self.full_grid = plan.grid = self.full_grid or self._grid(self.clock)
        else:
            known = known if self.distinct is None else np.logical_or.reduceat(known, self.distinct)
            plan.grid = self._grid(self.clock.where(known))
        return plan

    def parameter(self, plan: Plan) -> Parameter:
        name, grid, column = plan.name, plan.grid, self.block.columns.pop(plan.name)
        if plan.left_out:
            self.log.add("dropped", f"A column is left out if {plan.left_out}", name)
            return Parameter(plan)
        if isinstance(column, pd.Categorical):
            column, detail = numbered(column, plan.labels), ", ".join(plan.labels[:MAX_STATES])
            self.log.add(
                "changed", "Text was numbered 0, 1, ... in this order", name, detail=detail
            )
        self._refuse_infinity(name, column)
        values = narrowed(column)
        if grid is None:
            nothing = np.full((self.n_flights, 2), np.nan, values.dtype)
            return Parameter(plan, Curve(nothing, np.array(self.window, float), plan.unit))

        is_known, hold = ~np.isnan(values), plan.kind == "discrete"
        rows = slice(None) if is_known.all() else is_known
        known = values[rows]
        code = suspected_code(known, hold)
        if code is not None:
            message = (
                f"Jumps to a fixed number may be a dropout code; if so, give {option('missing')}"
            )
            self.log.add("caution", message, name, detail=f"{code:g}")
        if plan.kind == "angle":
            values = values.copy()
            values[rows] = unwrapped(known, self.block.flights[rows].astype(np.intp), plan.turn)
        result = self._on_grid(self._without_repeats(values, hold), grid, hold)
        if plan.kind == "angle":
            self._settle_branch(plan, result.values, grid)
        self._note_gaps(name, result, hold)
        curve = Curve(result.values, grid.times.astype(float), plan.unit)
        return Parameter(plan, curve, int(result.filled.sum()), code)

    def _refuse_infinity(self, name: str, values: Floats) -> None:
        infinite = np.flatnonzero(np.isinf(values))
        if len(infinite):
            row = infinite[0]
            raise InputError(
                f"{name!r} is infinite in flight {self.recordings.ids[self.block.flights[row]]!r} "
                f"at {self.block.times[row]:g}. Mend it, or read such values as missing with "
                f"{option('missing', {name: float(values[row])})}."
            )

    def _without_repeats(self, values: Floats, hold: bool) -> Floats:
        """Neither the mean nor the maximum depends on the order of the rows."""
        if self.distinct is None:
            return values
        if hold:
            return np.fmax.reduceat(values, self.distinct)
        counts = np.add.reduceat(~np.isnan(values), self.distinct, dtype=int)
        sums = np.add.reduceat(np.nan_to_num(values), self.distinct, dtype=float)
        return (sums / np.where(counts, counts, np.nan)).astype(values.dtype)

    def _grid(self, known: Clock) -> Grid:
        return choose_grid(known.times, known.bounds, self.window, self.options)

    def _on_grid(self, values: Floats, grid: Grid, hold: bool) -> Resampled:
        known = self.clock.where(~np.isnan(values))
        key = np.append(grid.times, grid.step).tobytes()
        if self.places is None or self.places[0] != key:
            self.places = key, locate(self.clock, grid)
        return resample(values, known, self.places[1], grid, hold, self.options.max_gap)

    def _settle_branch(self, plan: Plan, values: Floats, grid: Grid) -> None:
        centre = to_one_branch(values, grid.times, plan.turn, plan.centre)
        lowest = np.fmin.reduce(values, axis=None)
        if plan.centre is None and lowest > self.recordings.traits[plan.name].high > -np.inf:
            values -= plan.turn  # A track error of -2 degrees need not become 358.
            centre = round(centre - plan.turn, 2)
        plan.centre = centre
        message = "Angles were unwrapped, and near time 0 lie within half a turn of a centre"
        self.log.add("changed", message, plan.name, detail=f"{centre:g}")

    def _note_gaps(self, name: str, result: Resampled, hold: bool) -> None:
        named, filled = self.recordings.named, result.filled
        message = f"Short gaps were filled by {'the value before' if hold else 'interpolation'}"
        self.log.add("filled", message, name, count=filled.sum(), ids=named(filled > 0))
        message = "Samples at uneven or shifted times were put on an even grid"
        self.log.add("changed", message, ids=named(result.moved))
        missing = np.isnan(result.values).sum(axis=1)
        absent = missing == result.values.shape[1]
        self.log.add("missing", "A parameter is absent from whole flights", name, ids=named(absent))
        message = "Where a parameter has long gaps or does not span the window, it was left missing"
        partly = (missing > 0) & ~absent
        self.log.add("missing", message, name, count=missing[partly].sum(), ids=named(partly))
