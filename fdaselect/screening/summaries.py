"""The summaries that are scanned: of overlapping stretches of a curve, at every dyadic width."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..core.aliases import Columns, Floats

Singles: TypeAlias = NDArray[np.float32]

_MAX_CELLS = 32  # the narrowest stretch is a 32nd of the curve


class Side(NamedTuple):
    """What it means that a summary is high (`sign` 1) or low (-1)."""

    sign: int
    kind: str
    direction: str


SUMMARIES = {
    "mean": (Side(1, "level", "high"), Side(-1, "level", "low")),
    "excess": (Side(1, "level", "high"), Side(-1, "level", "low")),
    "rise": (Side(1, "shape", "rising"), Side(-1, "shape", "falling")),
    "roughness": (Side(1, "burst", "rough"), Side(-1, "frozen", "flat")),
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
    """Runs of 1, 2, 4, ... cells that overlap by half, on a curve of `n_times` values.

    The narrowest come first. Summaries have the shape (stretches, samples).
    """

    n_times: int

    @cached_property
    def cell_edges(self) -> Columns:
        n_cells = min(self.n_times, _MAX_CELLS)
        return np.arange(n_cells + 1) * self.n_times // n_cells

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each stretch's `first` cell and `width` in cells, and `start` and `stop` in values."""
        n_cells = len(self.cell_edges) - 1
        widths = sorted({min(2**k, n_cells) for k in range(n_cells.bit_length() + 1)})
        runs = [
            (first, width)
            for width in widths
            for first in sorted({*range(0, n_cells - width, max(width // 2, 1)), n_cells - width})
        ]
        first, width = np.transpose(runs)
        start, stop = self.cell_edges[first], self.cell_edges[first + width]
        return pd.DataFrame({"first": first, "width": width, "start": start, "stop": stop})

    @cached_property
    def width_edges(self) -> list[int]:
        """Where the stretches of each width begin, and the end."""
        return list(np.flatnonzero(np.diff(self.table["width"], prepend=0, append=0)))

    @cached_property
    def _windows(self) -> Singles:
        """(4 * stretches, cells): the stretches, their halves, and their neighbourhoods."""
        first, width = self.table["first"].to_numpy(), self.table["width"].to_numpy()
        half, reach, last = (width + 1) // 2, width // 2 + 1, first + width
        starts = np.r_[first, first, last - half, first - reach]
        stops = np.r_[last, first + half, last, last + reach]
        cells = np.arange(len(self.cell_edges) - 1)
        return ((starts[:, None] <= cells) & (cells < stops[:, None])).astype(np.float32)

    def cell_sums(self, values: NDArray[np.generic]) -> Singles:
        """From (samples, times) to (cells, samples)."""
        return np.asarray(self._in_cell @ values.astype(np.float32, copy=False).T)

    @cached_property
    def _in_cell(self) -> Singles:
        return np.repeat(np.eye(len(self.sizes), dtype=np.float32), self.sizes[:, 0].astype(int), 1)

    @cached_property
    def sizes(self) -> Singles:
        """(cells, 1): the values in each cell."""
        return np.diff(self.cell_edges).astype(np.float32)[:, None]

    def known_sums(self, values: Singles) -> Cells:
        sums = self.cell_sums(values)
        if not np.isnan(sums).any():
            return Cells(sums, self.sizes)
        known = ~np.isnan(values)
        return Cells(self.cell_sums(np.where(known, values, 0)), self.cell_sums(known))

    def totals(self, cells: Singles) -> Singles:
        return self._windows[: len(self.table)] @ cells

    def contrasts(self, sums: Singles, counts: Singles) -> tuple[Singles, Singles, Singles]:
        """Each stretch's mean, its excess over its neighbourhood's, and half of its rise."""
        mean, before, after, around = np.split(
            ratio(self._windows @ sums, self._windows @ counts), 4
        )
        return mean, mean - around, (after - before) / 2

    def roughness(self, second_differences: Singles) -> Singles:
        """The root of the RMS second difference, which is about as spread above as below."""
        squares = np.zeros((len(second_differences), self.n_times), np.float32)
        np.square(second_differences, out=squares[:, 1:-1])
        sums, counts = self.known_sums(squares)
        return np.sqrt(np.sqrt(ratio(self.totals(sums), self.totals(counts))))

    def repeats(self, values: Floats) -> Singles:
        """How many values equal the one before."""
        return self.totals(self.cell_sums(is_repeat(values)))


@lru_cache(maxsize=16)
def stretches_of(n_times: int) -> Stretches:
    return Stretches(n_times)


def is_repeat(values: Floats) -> NDArray[np.bool_]:
    found = np.zeros(values.shape, bool)
    np.equal(values[:, 1:], values[:, :-1], out=found[:, 1:])
    return found


def ratio(sums: Singles, counts: Singles) -> Singles:
    """NaN where nothing was counted."""
    return sums / np.where(counts > 0, counts, np.float32(np.nan))
