"""From aligned recordings to one `Curve` per parameter."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...curves import Curve
from ...errors import InputError
from ..base import limits
from ..base.aliases import Floats, Indices
from ..base.names import find
from ..base.options import Options
from ..base.recordings import Block, Recordings, Values
from ..tables.cells import narrowed
from .angles import to_one_branch, unwrapped
from .dropouts import suspected_code
from .grid import Grid, choose_grid
from .kinds import MAX_STATES, Kind, full_turn, is_discrete, one_spelling, wraps
from .resample import Clock, Places, Resampled, locate, resample


@dataclass(frozen=True)
class Parameter:
    """A parameter on its grid or, if `curve` is None, the reason why it was left out."""

    name: str
    curve: Curve | None = None
    kind: str = "text"
    filled: int = 0
    dropout_code: float | None = None
    left_out: str = ""


def assemble(
    recordings: Recordings, window: tuple[float, float], options: Options
) -> Iterator[Parameter]:
    """The parameters. Each column is released once it is on its grid."""
    parameters = list(recordings.parameters)
    declared: dict[str | None, Kind] = {}
    declared |= {find(name, parameters): "continuous" for name in options.continuous}
    declared |= {find(name, parameters): "discrete" for name in options.discrete}
    declared |= {find(n, parameters): "angle" for n in (*options.angles, *options.angle_centres)}
    recordings.units |= {find(n, parameters) or n: unit for n, unit in options.units.items()}
    n_values = 0
    for block in recordings.blocks:
        assembler = _Assembler(recordings, block, window, options)
        for name in list(block.columns):
            parameter = assembler.parameter(name, block.columns.pop(name), declared.get(name))
            n_values += parameter.curve.values.size if parameter.curve else 0
            limits.check_values(n_values)
            yield parameter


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
        self.places: tuple[bytes, Places] | None = None
        self.log.add(
            "changed",
            "Rows that repeat a time were averaged; a discrete took their maximum",
            count=repeats.sum(),
            of="row",
            ids=recordings.named(block.flights[1:][repeats]),
        )

    def parameter(self, name: str, column: Values, kind: Kind | None) -> Parameter:
        if isinstance(column, pd.Categorical):
            column = one_spelling(column)
            if reason := self._why_no_curve(column, kind):
                self.log.add("dropped", f"{name!r} was left out because {reason}", name)
                return Parameter(name, left_out=reason)
            message = f"The text of {name!r} was numbered 0, 1, ... in alphabetical order"
            self.log.add("changed", message, name)
            column = np.where(column.codes < 0, np.nan, column.codes).astype(np.float32)
            kind = "discrete"
        self._refuse_infinity(name, column)
        unit = self.recordings.units.get(name, "")
        values, is_known = narrowed(column), ~np.isnan(column)
        if not is_known.any():
            nothing = np.full((self.n_flights, 2), np.nan, values.dtype)
            return Parameter(name, Curve(nothing, np.array(self.window, float), unit), "empty")

        rows = slice(None) if is_known.all() else is_known
        known, flights = values[rows], self.block.flights[rows]
        kind = kind or _kind(known, flights, name, unit)
        code = suspected_code(known, kind == "discrete")
        if code is not None:
            message = f"{name!r} jumps to {code:g} as if that were a dropout code; if so, give"
            self.log.add("caution", f"{message} --missing '{name}={code:g}'", name)
        if kind == "angle":
            turn = full_turn(known, unit)
            values = values.copy()
            values[rows] = unwrapped(known, flights, turn)
        grid, result = self._on_grid(self._without_repeats(values, kind == "discrete"), kind)
        if kind == "angle":
            self._settle_branch(name, result.values, grid, turn)
        self._note_gaps(name, result, kind)
        curve = Curve(result.values, grid.times.astype(float), unit)
        return Parameter(name, curve, kind, int(result.filled.sum()), code)

    def _why_no_curve(self, labels: pd.Categorical, kind: Kind | None) -> str:
        known = labels.codes >= 0
        codes, flights = labels.codes[known], self.block.flights[known]
        if not ((codes[1:] != codes[:-1]) & (flights[1:] == flights[:-1])).any():
            return "it is text that never changes within a flight, as a scalar would be"
        if len(labels.categories) > MAX_STATES and kind != "discrete":
            return f"it is text with over {MAX_STATES} values, and not declared --discrete"
        return ""

    def _refuse_infinity(self, name: str, values: Floats) -> None:
        infinite = np.flatnonzero(np.isinf(values))
        if len(infinite):
            row = infinite[0]
            raise InputError(
                f"{name!r} is infinite in flight {self.recordings.ids[self.block.flights[row]]!r} "
                f"at {self.block.times[row]:g}. Mend it, or read such values as missing with "
                f"--missing '{name}={values[row]}'."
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

    def _on_grid(self, values: Floats, kind: Kind) -> tuple[Grid, Resampled]:
        known = self.clock.where(~np.isnan(values))
        grid = choose_grid(known.times, known.bounds, self.window, self.options)
        limits.check_values(self.n_flights * len(grid.times))
        key = np.append(grid.times, grid.step).tobytes()
        if self.places is None or self.places[0] != key:
            self.places = key, locate(self.clock, grid)
        hold = kind == "discrete"
        return grid, resample(values, known, self.places[1], grid, hold, self.options.max_gap)

    def _settle_branch(self, name: str, values: Floats, grid: Grid, turn: float) -> None:
        centres = self.options.angle_centres
        given = next((centre for key, centre in centres.items() if find(key, [name])), None)
        centre = to_one_branch(values, grid.times, turn, given)
        message = f"{name!r} is an angle. It was unwrapped, and at the time nearest to 0 lies"
        self.log.add("changed", f"{message} within half a turn of {centre:g}", name)

    def _note_gaps(self, name: str, result: Resampled, kind: Kind) -> None:
        named, filled = self.recordings.named, result.filled
        how = "the value before" if kind == "discrete" else "interpolation"
        message = f"Short gaps in {name!r} were filled by {how}"
        self.log.add("filled", message, name, count=filled.sum(), ids=named(filled > 0))
        message = "Samples at uneven or shifted times were put on an even grid"
        self.log.add("changed", message, ids=named(result.moved))
        missing = np.isnan(result.values).sum(axis=1)
        absent = missing == result.values.shape[1]
        message = f"{name!r} is absent from whole flights"
        self.log.add("missing", message, name, ids=named(absent))
        message = f"{name!r} has long gaps or does not span the window; these were left missing"
        partly = (missing > 0) & ~absent
        self.log.add("missing", message, name, count=missing[partly].sum(), ids=named(partly))


def _kind(known: Floats, flights: Indices, name: str, unit: str) -> Kind:
    if wraps(known, flights, name, unit):
        return "angle"
    return "discrete" if is_discrete(known) else "continuous"
