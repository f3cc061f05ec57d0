"""From aligned recordings to one `Curve` per parameter."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from threading import Lock

import numpy as np
import pandas as pd

from ...core.errors import InputError, option
from ...inputs.angles import to_one_branch, unwrapped
from ...inputs.curves import Curve
from ..base import limits
from ..base.aliases import Floats, Indices, Mask
from ..base.note_collector import NoteCollector
from ..base.options import Options
from ..base.recordings import Block, Recordings, TimeRanges
from ..base.value_counts import MAX_STATES
from ..tables.cells import as_decimals, downcast
from .dropouts import suspected_code
from .grid import Grid, choose_grid
from .plan import ParameterPlan, adapt_plan, encode_labels, plan_parameter
from .resample import GridPositions, Resampled, SampleTimes, locate, resample


@dataclass(frozen=True)
class GriddedParameter:
    """A parameter on its grid; `curve` is None if its plan leaves it out.

    `bridged` and `lookahead` are as in `Curves`, or None if they are 0 throughout.
    """

    plan: ParameterPlan
    curve: Curve | None = None
    dropout_code: float | None = None
    bridged: Mask | None = None
    lookahead: Indices | None = None


def assemble(
    recordings: Recordings,
    window: tuple[float, float],
    options: Options,
    *,
    planned: Sequence[ParameterPlan] = (),
    withheld: TimeRanges | None = None,
) -> Iterator[GriddedParameter]:
    """The parameters, as `planned` if that is given. Each column is released once it is done."""
    given = {plan.name: plan for plan in planned}
    lacking = [plan for plan in planned if plan.name not in recordings.parameters]
    assemblers = [_Assembler(recordings, block, window, options) for block in recordings.blocks]
    plans = [
        [
            each.follow(given[name]) if given else each.plan(name, (withheld or {}).get(name))
            for name in each.block.columns
        ]
        for each in assemblers
    ]
    n_points = sum(len(plan.grid.times) for each in [*plans, lacking] for plan in each if plan.grid)
    limits.check_values(n_points * len(recordings.ids))
    while assemblers:
        assembler = assemblers.pop(0)
        yield from recordings.notes.map_in_threads(assembler.parameter, plans.pop(0))
    yield from (_without_values(plan, recordings, window, recordings.notes) for plan in lacking)


def _without_values(
    plan: ParameterPlan, recordings: Recordings, window: tuple[float, float], notes: NoteCollector
) -> GriddedParameter:
    """A curve that is missing throughout."""
    if plan.grid:
        message = "A parameter of the reading plan has no value, and was left missing"
        notes.add("caution", message, plan.name, ids=recordings.ids)
    times = np.array(plan.grid.times if plan.grid else window, float)
    dtype = np.float64 if plan.single is False else np.float32
    values = np.full((len(recordings.ids), len(times)), np.nan, dtype)
    return GriddedParameter(plan, Curve(values, times, plan.unit))


def _end_to_withhold(
    stretch: tuple[float, float] | None, window: tuple[float, float]
) -> tuple[float, float] | None:
    """Extend `stretch` to the nearer end of the window, since a curve can have no hole."""
    if stretch is None or stretch[0] > window[1] or stretch[1] < window[0]:
        return None
    if stretch[0] - window[0] >= window[1] - stretch[1]:
        return float(max(stretch[0], window[0])), window[1]
    return window[0], float(min(stretch[1], window[1]))


def _within(times: Floats, stretch: tuple[float, float]) -> Mask:
    rounding = 1e-9 * max(map(abs, stretch))
    return (times >= stretch[0] - rounding) & (times <= stretch[1] + rounding)


def _count_by_flight(marks: Mask) -> Indices:
    """Count the true values in each row. They are few, so finding them is quicker than summing."""
    return np.bincount(np.flatnonzero(marks) // marks.shape[1], minlength=len(marks))


def _in_precision(values: Floats, single: bool | None) -> Floats:
    if single is None:
        return downcast(values)
    return values.astype(np.float32, copy=False) if single else as_decimals(values)


class _Assembler:
    """Does the work that the parameters of one block have in common only once."""

    def __init__(
        self, recordings: Recordings, block: Block, window: tuple[float, float], options: Options
    ) -> None:
        self.recordings, self.block, self.window, self.options = recordings, block, window, options
        self.notes, self.n_flights = recordings.notes, len(recordings.ids)
        repeats = block.repeats()
        self.distinct = np.flatnonzero(np.append(True, ~repeats)) if repeats.any() else None
        rows = slice(None) if self.distinct is None else self.distinct
        distinct = Block(block.flights[rows], block.times[rows], {})
        self.clock = SampleTimes(distinct.flights, distinct.times, distinct.bounds(self.n_flights))
        self.full_grid: Grid | None = None
        self.positions: tuple[bytes, GridPositions] | None = None
        self.locating = Lock()
        self.notes.add(
            "changed",
            "Rows that repeat a time were averaged; a discrete took their maximum",
            count=repeats.sum(),
            of="row",
            ids=recordings.named(block.flights[1:][repeats]),
        )

    def plan(self, name: str, read_by_target: tuple[float, float] | None) -> ParameterPlan:
        """Decide a parameter's kind and grid, without the stretch that the target reads."""
        plan = plan_parameter(name, self.block.columns[name], self.recordings, self.options)
        plan.withheld = None if plan.left_out else _end_to_withhold(read_by_target, self.window)
        self._withhold(plan)
        known = ~pd.isna(self.block.columns[name])
        is_full = known.all()
        known = known if self.distinct is None else np.logical_or.reduceat(known, self.distinct)
        if is_full and not plan.left_out:
            self.full_grid = plan.grid = self.full_grid or self._grid(known)
        elif known.any() and not plan.left_out:
            plan.grid = self._grid(known)
        if plan.withheld:
            self._shorten(plan, plan.withheld)
        return plan

    def follow(self, plan: ParameterPlan) -> ParameterPlan:
        """Take a parameter's kind and grid from a reading plan."""
        self._withhold(plan)
        return adapt_plan(plan, self.block.columns[plan.name], self.recordings)

    def _withhold(self, plan: ParameterPlan) -> None:
        if plan.withheld:
            column = self.block.columns[plan.name] = self.block.columns[plan.name].copy()
            column[_within(self.block.times, plan.withheld)] = np.nan

    def _shorten(self, plan: ParameterPlan, withheld: tuple[float, float]) -> None:
        """Take the withheld stretch off the grid; if little is left, leave the parameter out."""
        times = plan.grid.times[~_within(plan.grid.times, withheld)] if plan.grid else np.empty(0)
        if plan.grid and len(times) > 1:
            plan.grid, (start, end) = Grid(times, plan.grid.step), withheld
            extent = f"from {start:g} to {end:g}" if start < end else f"at {end:g}"
        else:
            plan.left_out, extent = "the target was measured from it", "wholly"
        message = (
            "The samples from which the target was measured, and all that is derived from them, "
            "were withheld from its predictors"
        )
        self.notes.add("dropped", message, plan.name, detail=extent)

    def parameter(self, plan: ParameterPlan, notes: NoteCollector) -> GriddedParameter:
        """Carry out a plan: encode text, unwrap angles, and resample."""
        name, grid, column = plan.name, plan.grid, self.block.columns.pop(plan.name)
        if plan.left_out:
            if not plan.withheld:
                notes.add("dropped", f"A column is left out if {plan.left_out}", name)
            return GriddedParameter(plan)
        if isinstance(column, pd.Categorical) and plan.labels:
            column, detail = encode_labels(column, plan.labels), ", ".join(plan.labels[:MAX_STATES])
            notes.add("changed", "Text was numbered 0, 1, ... in this order", name, detail=detail)
        if grid is None or isinstance(column, pd.Categorical) or np.isnan(column).all():
            return _without_values(plan, self.recordings, self.window, notes)
        self._refuse_infinity(name, column)
        values = _in_precision(column, plan.single)
        plan.single = values.dtype == np.float32

        is_known, hold = ~np.isnan(values), plan.kind == "discrete"
        rows = slice(None) if is_known.all() else is_known
        known = values[rows]
        code = suspected_code(known, hold)
        if code is not None:
            message = (
                f"Jumps to a fixed number may be a dropout code; if so, give {option('missing')}"
            )
            notes.add("caution", message, name, detail=f"{code:g}")
        if plan.kind == "angle":
            values = values.copy()
            values[rows] = unwrapped(known, self.block.flights[rows].astype(np.intp), plan.turn)
        result = self._on_grid(self._without_repeats(values, hold), grid, hold)
        if plan.kind == "angle":
            self._settle_branch(plan, result.values, grid, notes)
        self._note_gaps(name, result, hold, notes)
        curve = Curve(result.values, grid.times.astype(float), plan.unit)
        lookahead = result.lookahead
        if (derived := self.recordings.expressions.derivations.get(name)) and derived.reach.after:
            # On another axis than the time, it is not known how many steps that makes.
            is_time = not (self.options.axis or self.options.stretches)
            steps = np.ceil(derived.reach.after / grid.step) if is_time else 1
            total = np.minimum(lookahead + float(steps), len(grid.times))
            lookahead = total.astype(lookahead.dtype)
        bridged = result.bridged if result.bridged.any() else None
        return GriddedParameter(plan, curve, code, bridged, lookahead if lookahead.any() else None)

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
        """Merge the values that share a time: by their maximum with `hold`, or else their mean.

        Neither the mean nor the maximum depends on the order of the rows.
        """
        if self.distinct is None:
            return values
        if hold:
            return np.fmax.reduceat(values, self.distinct)
        counts = np.add.reduceat(~np.isnan(values), self.distinct, dtype=int)
        sums = np.add.reduceat(np.nan_to_num(values), self.distinct, dtype=float)
        return (sums / np.where(counts, counts, np.nan)).astype(values.dtype)

    def _grid(self, known: Mask) -> Grid:
        return choose_grid(self.clock.times, self.clock.bounds, known, self.window, self.options)

    def _on_grid(self, values: Floats, grid: Grid, hold: bool) -> Resampled:
        """Resample. Parameters on the same grid share the search for its points."""
        key = np.append(grid.times, grid.step).tobytes()
        with self.locating:
            if self.positions is None or self.positions[0] != key:
                self.positions = key, locate(self.clock, grid)
            positions = self.positions[1]
        falls = self.recordings.net_falls > 0
        return resample(values, self.clock, positions, grid, hold, self.options.max_gap, falls)

    def _settle_branch(
        self, plan: ParameterPlan, values: Floats, grid: Grid, notes: NoteCollector
    ) -> None:
        """Add whole turns to each flight's angles, so that all lie near one centre."""
        if plan.centre is None:
            trial = values.copy()
            plan.centre = to_one_branch(trial, grid.times, plan.turn, None)
            if (
                np.fmin.reduce(trial, axis=None)
                > self.recordings.value_counts[plan.name].high
                > -np.inf
            ):
                # A track error of -2 degrees need not become 358.
                plan.centre = round(plan.centre - plan.turn, 2)
        centre = to_one_branch(values, grid.times, plan.turn, plan.centre)
        message = "Angles were unwrapped, and near time 0 lie within half a turn of a centre"
        notes.add("changed", message, plan.name, detail=f"{centre:g}")

    def _note_gaps(self, name: str, result: Resampled, hold: bool, notes: NoteCollector) -> None:
        """Note what was interpolated, moved onto the grid, or left missing."""
        named, filled = self.recordings.named, _count_by_flight(result.bridged)
        message = f"Short gaps were filled by {'the value before' if hold else 'interpolation'}"
        notes.add("filled", message, name, count=filled.sum(), ids=named(filled > 0))
        message = "Samples at uneven or shifted times were put on an even grid"
        notes.add("changed", message, ids=named(result.moved))
        missing = _count_by_flight(np.isnan(result.values))
        absent = missing == result.values.shape[1]
        notes.add("missing", "A parameter is absent from whole flights", name, ids=named(absent))
        message = "Where a parameter has long gaps or does not span the window, it was left missing"
        partly = (missing > 0) & ~absent
        notes.add("missing", message, name, count=missing[partly].sum(), ids=named(partly))
