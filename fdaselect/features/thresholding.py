"""One variable's wavelet columns: at its own rate, within a budget, and jointly thresholded."""

from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..curves import Curve
from .filterbank import FilterBank, Matrix, Recipe
from .projection import Mask, row_chunks

SMOOTH = "smooth"

_MAD_TO_SD = 1.4826
_MAX_NOISE_VALUES = 50_000
_MIN_KNOTS = 8
_END_COLUMNS = 4

_shared_bank = lru_cache(maxsize=32)(FilterBank)


def joint_threshold(finest_details: Matrix, n_curves: int, length: int) -> float:
    """The norm over `n_curves` that a coefficient of pure noise is unlikely to reach."""
    sigma = _MAD_TO_SD * np.median(np.abs(finest_details - np.median(finest_details)))
    x = 2 * np.log(length)
    return float(
        sigma * np.sqrt(x if n_curves == 1 else 2 * x + 2 * np.sqrt(n_curves * x) + n_curves)
    )


def own_samples(values: Any) -> slice:
    """The samples that hold all there is, if the others only repeat or interpolate them."""
    for rows in (values[:: 1 + len(values) // 50], values):
        tolerance = 4 * np.finfo(values.dtype).eps * np.abs(rows).max()
        for order in (1, 2):
            knots = 1 + np.flatnonzero((np.abs(np.diff(rows, order)) > tolerance).any(axis=0))
            step = int(np.gcd.reduce(np.diff(knots))) if len(knots) >= _MIN_KNOTS else 1
            if step > 1 and (knots[0] % step == 0):
                break
        else:
            return slice(None, None, 1)
    return slice(None, None, step)


class WaveletProjection:
    """See `Projection`."""

    def __init__(self, curve: Curve, wavelet: str, recipe: Recipe, budget: int) -> None:
        self.samples = own_samples(curve.values) if recipe == "default" else slice(None, None, 1)
        self.times = curve.times
        times = curve.times[self.samples]
        self.bank = _shared_bank(len(times), wavelet, recipe)
        columns = self.bank.table
        self._chosen = np.flatnonzero(
            _within_budget(columns, budget if recipe == "default" else None)
        )
        self._exempt = (columns["spacing"] == np.inf).to_numpy() | (
            (columns["kind"] == "approximation").to_numpy() & (recipe == "default")
        )
        self.passed = np.ones(len(columns), bool)
        self.table = self._describe(columns.iloc[self._chosen], curve.step * self.samples.step)

    def _describe(self, columns: pd.DataFrame, step: float) -> pd.DataFrame:
        kind, depth = columns["kind"].to_numpy(str), columns["depth"].to_numpy()
        in_band = np.isin(kind, ["detail", "energy"])
        # Finer approximations mix several bands, so they belong to no level.
        level = np.where(depth == self.bank.depth, SMOOTH, "")
        names = [f"{k[0]}{j}_{i}" for k, j, i in zip(kind, depth, columns["position"], strict=True)]
        every = self.samples.step
        last = np.minimum((columns["last"].to_numpy() + 1) * every, len(self.times)) - 1
        return pd.DataFrame(
            {
                "name": np.where(kind == "mean", "mean", names),
                "kind": kind,
                "level": np.where(in_band, [f"d{j}" for j in depth], level),
                "period_min": step * 2.0 ** np.where(in_band, depth, depth + 1),
                "period_max": np.where(in_band, step * 2.0 ** (depth + 1), np.inf),
                "start": self.times[columns["first"].to_numpy() * every],
                "end": self.times[last],
                "centre": np.interp(columns["centre"] * every, range(len(self.times)), self.times),
            }
        )

    def project(self, values: Any) -> NDArray[np.float64]:
        values = values[:, self.samples]
        chunks = [self.bank.transform(values[rows])[:, self._chosen] for rows in row_chunks(values)]
        return np.vstack(chunks)

    def learn(self, values: Any, subsets: Mask) -> tuple[NDArray[np.float64], Mask]:
        """Also sets `passed`, from the first subset."""
        values = values[:, self.samples]
        n_finest = int(
            ((self.bank.table["kind"] == "detail") & (self.bank.table["depth"] == 1)).sum()
        )
        columns = np.empty((len(values), len(self._chosen)))
        squares = np.zeros((len(subsets), len(self.bank.table)))
        for rows in row_chunks(values):
            chunk = self.bank.transform(values[rows])
            squares += subsets[:, rows].astype(float) @ (chunk * chunk)
            columns[rows] = chunk[:, self._chosen]
        every = 1 + len(values) * n_finest // _MAX_NOISE_VALUES
        finest = self.bank.transform(values[::every])[:, :n_finest]
        thresholds = [
            joint_threshold(
                finest[rows[::every]] if rows[::every].any() else finest,
                rows.sum(),
                self.bank.length,
            )
            for rows in subsets
        ]
        passed = np.sqrt(squares) >= np.array(thresholds)[:, None]
        self.passed = passed[0]
        spread = np.ptp(columns, axis=0)
        varies = spread > 1e-11 * np.abs(columns).max(axis=0)
        kept = (passed | self._exempt)[:, self._chosen] & varies
        # A variable is never emptied: where nothing passes, everything that varies stays.
        kept[~kept.any(axis=1)] = varies
        return columns, kept

    def denoise(self, values: Any) -> Matrix:
        """The curves without the details under the threshold, on their full grid."""
        smooth = self.bank.denoise(values[:, self.samples], self.passed)
        if self.samples.step == 1:
            return smooth
        return np.array([np.interp(self.times, self.times[self.samples], row) for row in smooth])


def _within_budget(columns: pd.DataFrame, budget: int | None) -> Mask:
    """Whole bands, the coarsest first, while they fit; and the ends of every band.

    The ends stay because recordings are usually aligned on an event at one of them.
    """
    if budget is None or len(columns) <= budget:
        return np.ones(len(columns), bool)
    bands = columns.groupby(["spacing", "kind", "depth"])
    from_end = np.minimum(bands.cumcount(), bands.cumcount(ascending=False))
    is_end = (from_end < _END_COLUMNS) & (columns["kind"] != "energy") | (
        columns["spacing"] == np.inf
    )
    chosen: Mask = np.array(is_end)
    # Of equally fine bands, approximations come first, then details, then energies.
    for _, band in sorted(bands.indices.items(), key=lambda item: (-item[0][0], *item[0][1:])):  # type: ignore[index]
        if chosen.sum() + (~chosen[band]).sum() <= budget:
            chosen[band] = True
    return chosen
