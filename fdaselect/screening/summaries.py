"""The summaries that are scanned: of overlapping stretches of a curve, at every dyadic width."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..core.aliases import Columns, Floats, Mask

Singles: TypeAlias = NDArray[np.float32]

_MAX_CELLS = 32  # the narrowest stretch is a 32nd of the curve
_MAX_STEP = 4  # places from one known value to the next; an uneven clock leaves such holes


class Side(NamedTuple):
    """What it means that a summary is high (`sign` 1) or low (-1)."""

    sign: int
    kind: str
    direction: str


SUMMARIES = {
    "mean": (Side(1, "level", "high"), Side(-1, "level", "low")),
    "excess": (Side(1, "level", "high"), Side(-1, "level", "low")),
    "rise": (Side(1, "shape", "rising"), Side(-1, "shape", "falling")),
    "roughness": (Side(1, "burst", "rough"),),
    "steadiness": (Side(1, "frozen", "flat"),),
    "repeats": (Side(1, "frozen", "flat"),),
    "blanks": (Side(1, "blank", "missing"),),
    "residual mean": (Side(1, "relation", "high"), Side(-1, "relation", "low")),
    "residual excess": (Side(1, "relation", "high"), Side(-1, "relation", "low")),
    "residual rise": (Side(1, "relation", "rising"), Side(-1, "relation", "falling")),
}


class Cells(NamedTuple):
    """By cell and sample, the sum of the values that are known, and their count."""

    sums: Singles
    counts: Singles

    @property
    def means(self) -> Singles:
        return ratio(self.sums, self.counts)


@dataclass(frozen=True, eq=False)
class Stretches:
    """Runs of 1, 2, 4, ... cells that overlap by half. Summaries are (stretches, samples).

    Attributes
    ----------
    cell_edges, starts, stops : arrays
        The places in the curve at which the cells and the stretches begin and end.
    width_edges : list of int
        Where the stretches of each width begin, from the narrowest, and where the last end.
    in_cell : array of shape (cells, times)
    windows : array of shape (4, stretches, cells)
        The cells of each stretch, of its first and second half, and of its neighbourhood.
    """

    cell_edges: Columns
    starts: Columns
    stops: Columns
    width_edges: list[int]
    in_cell: Singles
    windows: Singles

    @property
    def n_times(self) -> int:
        return int(self.cell_edges[-1])

    def cells(self, values: Singles) -> Cells:
        """From (samples, times)."""
        sums = self.in_cell @ values.T
        if not np.isnan(sums).any():
            return Cells(sums, self._sizes)
        known = ~np.isnan(values)
        return Cells(self.in_cell @ np.where(known, values, 0).T, self.in_cell @ known.T)

    @property
    def _sizes(self) -> Singles:
        return np.diff(self.cell_edges).astype(np.float32)[:, None]

    def contrasts(self, cells: Cells) -> tuple[Singles, Singles, Singles]:
        """Each stretch's mean, its excess over its neighbourhood's, and half of its rise."""
        mean, before, after, around = ratio(self.windows @ cells.sums, self.windows @ cells.counts)
        return mean, mean - around, (after - before) / 2

    def roughness(self, second_differences: Singles) -> Singles:
        """Their root mean square."""
        squares = np.zeros((len(second_differences), self.n_times), np.float32)
        np.square(second_differences, out=squares[:, 1:-1])
        sums, counts = self.cells(squares)
        return np.sqrt(ratio(self.windows[0] @ sums, self.windows[0] @ counts))

    def blanks(self, cells: Cells) -> Singles:
        """The squared number of missing values, so that a gap outweighs a stray dropout."""
        squares = np.square(self.windows[0] @ (self._sizes - cells.counts))
        return np.broadcast_to(squares, (len(squares), cells.sums.shape[1]))

    def repeats(self, values: Floats) -> Singles:
        """A third of the cubed length of the runs of one value, so that chance repeats vanish."""
        is_repeat = repeated(values)
        rows = np.flatnonzero(is_repeat.any(axis=1))
        ages = run_ages(is_repeat[rows]).astype(np.float32)
        found = np.zeros((len(self.starts), len(values)), np.float32)
        found[:, rows] = self.windows[0] @ (self.in_cell @ np.square(ages).T)
        return found


@lru_cache(maxsize=16)
def stretches_of(n_times: int) -> Stretches:
    n_cells = min(n_times, _MAX_CELLS)
    edges, cells = np.arange(n_cells + 1) * n_times // n_cells, np.arange(n_cells)
    widths = sorted({min(2**k, n_cells) for k in range(n_cells.bit_length() + 1)})
    runs = [
        (first, width)
        for width in widths
        for first in [*range(0, n_cells - width, max(width // 2, 1)), n_cells - width]
    ]
    first, width = np.transpose(runs)
    stop, half, reach = first + width, (width + 1) // 2, width // 2 + 1
    lower = np.array([first, first, stop - half, first - reach])[..., None]
    upper = np.array([stop, first + half, stop, stop + reach])[..., None]
    return Stretches(
        edges,
        edges[first],
        edges[stop],
        np.flatnonzero(np.diff(width, prepend=0, append=0)).tolist(),
        np.repeat(np.eye(n_cells, dtype=np.float32), np.diff(edges), axis=1),
        ((lower <= cells) & (cells < upper)).astype(np.float32),
    )


def repeated(values: Floats) -> Mask:
    """Whether each value (samples, times) equals the one before, also across a short hole."""
    found = np.zeros(values.shape, bool)
    np.equal(values[:, 1:], values[:, :-1], out=found[:, 1:])
    if len(rows := _rows_with_holes(values)):
        (before, back), (after, ahead) = _nearest_known(values[rows])
        is_hole = np.isnan(values[rows])
        across = (before == after) & (back + ahead <= _MAX_STEP)
        found[rows] = np.where(is_hole, across, before == values[rows])
    return found


def second_differences(values: Floats) -> Floats:
    """(samples, times - 2). Beside short holes, twice the distance from the neighbours' line."""
    found = np.diff(values, 2)
    if len(rows := _rows_with_holes(values)):
        (before, back), (after, ahead) = _nearest_known(values[rows])
        line = before + (after - before) * (back / (back + ahead))
        found[rows] = 2 * (line - values[rows])[:, 1:-1]
    return found


def _rows_with_holes(values: Floats) -> Columns:
    return np.flatnonzero(np.isnan(values).any(axis=1))


def _nearest_known(values: Floats) -> list[tuple[Floats, NDArray[np.int32]]]:
    """Before each place and after it: the nearest known value, NaN if far, and its distance."""

    def before(values: Floats) -> tuple[Floats, NDArray[np.int32]]:
        padded = np.pad(values, ((0, 0), (1, 0)), constant_values=np.nan)[:, :-1]
        ages = run_ages(np.isnan(padded))
        nearest = np.take_along_axis(padded, np.maximum(np.arange(padded.shape[1]) - ages, 0), 1)
        return np.where(ages < _MAX_STEP, nearest, np.nan), ages + 1

    after, ahead = before(values[:, ::-1])
    return [before(values), (after[:, ::-1], ahead[:, ::-1])]


def run_ages(is_marked: Mask) -> NDArray[np.int32]:
    """How many values in a row are marked, up to and including each."""
    places = np.arange(1, is_marked.shape[1] + 1, dtype=np.int32)
    return places - np.maximum.accumulate(places * ~is_marked, axis=1)


def ratio(sums: Singles, counts: Singles) -> Singles:
    """NaN where nothing was counted."""
    return np.asarray(sums / np.where(counts > 0, counts, np.float32(np.nan)))
