"""One variable's wavelet columns: at its own rate, within a budget, and jointly thresholded."""

from functools import lru_cache

import numpy as np
import pandas as pd

from ..core.aliases import Doubles, Floats, Mask
from ..inputs.curves import Curve
from .filterbank import FilterBank, Recipe
from .projection import row_chunks
from .sampling import Sampling

SMOOTH = "smooth"

_MAD_TO_SD = 1.4826  # for normal noise
_MAX_NOISE_VALUES = 50_000  # a median of so many is within about 1% of that of all
_END_COLUMNS = 4  # half the taps of db4, the default: the coefficients that reach the very end
_ROUND_OFF = 1e-11  # of a column's size: a smaller spread is the transform's own rounding

_shared_bank = lru_cache(maxsize=32)(FilterBank)


def joint_threshold(finest_details: Doubles, n_curves: int, length: int) -> float:
    """The norm over `n_curves` that a coefficient of pure noise is unlikely to reach."""
    sigma = _MAD_TO_SD * np.median(np.abs(finest_details - np.median(finest_details)))
    x = 2 * np.log(length)
    return float(
        sigma * np.sqrt(x if n_curves == 1 else 2 * x + 2 * np.sqrt(n_curves * x) + n_curves)
    )


class WaveletProjection:
    """See `Projection`."""

    def __init__(self, curve: Curve, wavelet: str, recipe: Recipe, budget: int) -> None:
        self.sampling = Sampling.of(curve, at_own_rate=recipe == "default")
        self.bank = _shared_bank(len(self.sampling.places), wavelet, recipe)
        columns = self.bank.table
        first, last = self.sampling.covered(columns["first"].to_numpy(), columns["last"].to_numpy())
        # A column between two recorded samples, as in a band that was cut out, measures nothing.
        recorded = np.flatnonzero((first <= last) | (columns["first"] > columns["last"]))
        allowed = _within_budget(columns.iloc[recorded], budget if recipe == "default" else None)
        self._chosen = recorded[allowed]
        self._exempt = (columns["spacing"] == np.inf).to_numpy() | (
            (columns["kind"] == "approximation").to_numpy() & (recipe == "default")
        )
        self.passed = np.ones(len(columns), bool)
        self.table = self._describe(columns.iloc[self._chosen]).assign(
            start=curve.times[first[self._chosen]], end=curve.times[last[self._chosen]]
        )

    def _describe(self, columns: pd.DataFrame) -> pd.DataFrame:
        kind, depth = columns["kind"].to_numpy(str), columns["depth"].to_numpy()
        in_band = np.isin(kind, ["detail", "energy"])
        # Finer approximations mix several bands, so they belong to no level.
        level = np.where(depth == self.bank.depth, SMOOTH, "")
        names = [f"{k[0]}{j}_{i}" for k, j, i in zip(kind, depth, columns["position"], strict=True)]
        step = self.sampling.step
        return pd.DataFrame(
            {
                "name": np.where(kind == "mean", "mean", names),
                "kind": kind,
                "level": np.where(in_band, [f"d{j}" for j in depth], level),
                "period_min": step * 2.0 ** np.where(in_band, depth, depth + 1),
                "period_max": np.where(in_band, step * 2.0 ** (depth + 1), np.inf),
                "centre": self.sampling.time_of(columns["centre"].to_numpy()),
            }
        )

    def project(self, values: Floats) -> Doubles:
        values = self.sampling.take(values)
        chunks = [self.bank.transform(values[rows])[:, self._chosen] for rows in row_chunks(values)]
        return np.vstack(chunks)

    def learn(self, values: Floats, subsets: Mask) -> tuple[Doubles, Mask]:
        """Also sets `passed`, from the first subset."""
        values = self.sampling.take(values)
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
        varies = spread > _ROUND_OFF * np.abs(columns).max(axis=0)
        kept = (passed | self._exempt)[:, self._chosen] & varies
        # A variable is never emptied: where nothing passes, everything that varies stays.
        kept[~kept.any(axis=1)] = varies
        return columns, kept

    def denoise(self, values: Floats) -> Doubles:
        """The curves without the details under the threshold, on their full grid."""
        return self.sampling.restore(self.bank.denoise(self.sampling.take(values), self.passed))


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
