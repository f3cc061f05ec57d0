"""One variable's wavelet columns: at its native rate, within a budget, and jointly thresholded."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from ..core.aliases import Arrays, Columns, Doubles, Floats, Mask
from ..core.errors import InputError
from ..inputs.curves import Curve
from .filterbank import FilterBank, Recipe
from .projection import ExtendedProjection, row_chunks, varying_columns
from .sampling import EvenGrid
from .summaries import SummaryColumns, Trend, candidate_summaries, choose_summaries, summarise

SMOOTH = "smooth"

_MAD_TO_SD = 1.4826  # for normal noise: 1 over the normal quantile at 0.75
_MAX_NOISE_VALUES = 50_000  # a median of so many is within about 1% of that of all
_END_COLUMNS = 4  # half the taps of db4, the default: the coefficients that reach the very end
_SUMMARY_SHARE = 0.2  # of the columns: more would cost the shadow test time and power

_cached_bank = lru_cache(maxsize=32)(FilterBank)


def joint_threshold(finest_details: Doubles, n_curves: int, length: int) -> float:
    """The norm over `n_curves` that a wavelet coefficient of pure noise is unlikely to reach.

    This is the simultaneous hard threshold of Gregorutti, Michel and Saint-Pierre (2015), from a
    chi-squared tail bound (Laurent and Massart, 2000). For one curve it is the universal threshold
    of Donoho and Johnstone (1994), who also estimate the noise by the median absolute deviation of
    the finest details.
    """
    sigma = _MAD_TO_SD * _median(np.abs(finest_details - _median(finest_details)))
    x = 2 * np.log(length)
    return float(
        sigma * np.sqrt(x if n_curves == 1 else 2 * x + 2 * np.sqrt(n_curves * x) + n_curves)
    )


def _median(values: Doubles) -> float:
    """The median of values without NaN, by one partition, which is faster than `np.median`."""
    middle = values.size // 2
    parted = np.partition(values, middle, axis=None)
    return float(parted[: values.size - middle].max() + parted[middle]) / 2


@dataclass(frozen=True, eq=False)
class WaveletMap:
    """The map from curves to the `chosen` columns of their filter bank, and the `summaries`."""

    sampling: EvenGrid
    wavelet: str
    recipe: Recipe
    chosen: Columns
    summaries: tuple[SummaryColumns, ...]

    @property
    def bank(self) -> FilterBank:
        return _cached_bank(len(self.sampling.places), self.wavelet, self.recipe)

    def chunks(self, points: Floats) -> Iterator[tuple[slice, Doubles, Doubles]]:
        """Transform resampled curves a few rows at a time.

        Yields the rows, all columns of the filter bank, and this map's columns.
        """
        for rows in row_chunks(points):
            every = self.bank.transform(points[rows])
            summaries = summarise(self.summaries, points[rows])
            yield rows, every, np.hstack([every.take(self.chosen, axis=1), *summaries])

    def __call__(self, values: Floats) -> Doubles:
        found = np.empty((len(values), len(self.chosen) + sum(map(len, self.summaries))))
        for rows, _, columns in self.chunks(self.sampling.take(values)):
            found[rows] = columns
        return found


class WaveletProjection:
    """A `Projection` on wavelets and summaries, with at most about `budget` columns.

    The paper's recipe has neither summaries nor a budget.

    Attributes
    ----------
    sampling : EvenGrid
    bank : FilterBank
    project : WaveletMap
    table : DataFrame
    passed : array of shape (columns of the bank,)
        Which columns passed the threshold in `learn`. All do until then.
    """

    def __init__(self, curve: Curve, wavelet: str, recipe: Recipe, budget: int) -> None:
        if wavelet == "dmey":  # PyWavelets calls it orthogonal, and saved models may hold it.
            raise InputError("'dmey' is only nearly orthogonal. Use db4, sym4, coif2 or haar.")
        self.sampling = EvenGrid.of(curve, at_native_rate=recipe == "default")
        self.bank = _cached_bank(len(self.sampling.places), wavelet, recipe)
        labels = _bank_labels(self.bank)
        first, last = self.sampling.covered(labels["first"], labels["last"])
        # A column between two recorded samples, as in a band that was cut out, measures nothing.
        chosen = np.flatnonzero((first <= last) | (labels["first"] > labels["last"]))
        candidates, room = list[SummaryColumns](), 0
        if recipe == "default":
            share = int(_SUMMARY_SHARE * min(budget, len(chosen)))
            chosen = chosen[
                _cached_within_budget(self.bank, tuple(chosen.tolist()), budget - share)
            ]
            room = min(share, budget - len(chosen))
            candidates += candidate_summaries(self.sampling.take(curve.values))
        summaries = choose_summaries(candidates, room)
        self._extra_summaries: list[SummaryColumns] = [Trend()] if recipe == "default" else []
        self._extra_summaries += [each for each in candidates if each not in summaries]
        self.project = WaveletMap(self.sampling, wavelet, recipe, chosen, summaries)
        self._exempt = labels["is_exempt"]
        self.passed = np.ones(len(first), bool)
        # One frame is built from plain arrays, since each pandas call costs more than the work.
        table = self._describe_coefficients(first[chosen], last[chosen])
        if summaries:
            more = self._describe_summaries()
            table = {key: np.concatenate([values, more[key]]) for key, values in table.items()}
        self.table = pd.DataFrame(table)

    def _describe_coefficients(self, first: Columns, last: Columns) -> Arrays:
        """The rows of `table` for the chosen wavelet columns, which cover these samples."""
        labels = {key: each[self.project.chosen] for key, each in _bank_labels(self.bank).items()}
        octave, in_band = self.sampling.step * 2.0 ** labels["depth"], labels["in_band"]
        return {
            "name": labels["name"],
            "kind": labels["kind"],
            "level": labels["level"],
            "period_min": octave / np.where(in_band, labels["high"], 0.5),
            "period_max": np.where(in_band, octave / labels["low"], np.inf),
            "centre": self.sampling.time_of(labels["centre"]),
            "start": self.sampling.recorded[first],
            "end": self.sampling.recorded[last],
        }

    def _describe_summaries(self) -> Arrays:
        """The rows of `table` for the summaries, which mix all bands and so have no level."""
        rows = (row for each in self.project.summaries for row in each.describe(self.bank.length))
        kind, name, first, last = map(np.array, zip(*rows, strict=True))
        start, end = self.sampling.covered(first, last)
        return {
            "name": name,
            "kind": kind,
            "level": np.full(len(name), ""),
            "period_min": np.full(len(name), 2 * self.sampling.step),
            "period_max": np.full(len(name), np.inf),
            "centre": self.sampling.time_of((first + last) / 2),
            "start": self.sampling.recorded[np.minimum(start, end)],
            "end": self.sampling.recorded[np.maximum(start, end)],
        }

    def extend(self, values: Floats, max_extra: int) -> ExtendedProjection:
        """Add the trend, and the summaries that the budget left out, up to `max_extra` columns."""
        extra = choose_summaries(self._extra_summaries, max_extra)
        points = self.sampling.take(values)
        kinds = [row[0] for each in extra for row in each.describe(self.bank.length)]
        columns = np.empty((len(points), len(kinds)), order="F")
        for rows in row_chunks(points) if extra else ():
            columns[rows] = np.hstack(summarise(extra, points[rows]))
        project = replace(self.project, summaries=self.project.summaries + extra)
        return ExtendedProjection(project, [*self.table["kind"].tolist(), *kinds], columns)

    def learn(self, values: Floats, subsets: Mask) -> tuple[Doubles, Mask]:
        """Compute the columns, and mark those that vary and pass each subset's `joint_threshold`.

        It also sets `passed`, from the first subset, for `denoise`.
        """
        values = self.sampling.take(values)
        labels = _bank_labels(self.bank)
        n_finest = int(((labels["kind"] == "detail") & (labels["depth"] == 1)).sum())
        every, noise = 1 + len(values) * n_finest // _MAX_NOISE_VALUES, []
        columns = np.empty((len(values), len(self.table)), order="F")
        squares = np.zeros((len(subsets), len(self.bank.table)))
        for rows, chunk, own in self.project.chunks(values):
            squares += subsets[:, rows].astype(float) @ (chunk * chunk)
            columns[rows] = own
            noise.append(chunk[-rows.start % every :: every, :n_finest].copy())
        finest = np.vstack(noise)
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
        varies = varying_columns(columns)
        kept = np.tile(varies, (len(subsets), 1))
        kept[:, : len(self.project.chosen)] &= (passed | self._exempt)[:, self.project.chosen]
        # A variable is never emptied: where nothing passes, everything that varies stays.
        kept[~kept.any(axis=1)] = varies
        return columns, kept

    def denoise(self, values: Floats) -> Doubles:
        """The curves without the details under the threshold, on their full grid."""
        return self.sampling.restore(self.bank.denoise(self.sampling.take(values), self.passed))


@lru_cache(maxsize=32)
def _bank_labels(bank: FilterBank) -> Arrays:
    """The bank's table as plain arrays, with the labels that all curves of its length share.

    `in_band` marks the columns that measure one band of periods, and `is_exempt` those that are
    never thresholded.
    """
    table = {str(key): values.to_numpy() for key, values in bank.table.items()}
    kind, depth = table["kind"], table["depth"]
    in_band = np.isin(kind, ["detail", "energy", "packet"])
    names = [f"{k[0]}{j}_{i}" for k, j, i in zip(kind, depth, table["position"], strict=True)]
    # Finer approximations mix several bands, so they belong to no level.
    level = np.where(in_band, [f"d{j}" for j in depth], np.where(depth == bank.depth, SMOOTH, ""))
    is_exempt = np.isin(kind, ["approximation", "packet"]) & (bank.recipe == "default")
    return table | {
        "name": np.where(kind == "mean", "mean", names).astype(object),
        "level": level.astype(object),
        "in_band": in_band,
        "is_exempt": is_exempt | (table["spacing"] == np.inf),
    }


@lru_cache(maxsize=32)
def _cached_within_budget(bank: FilterBank, recorded: tuple[int, ...], budget: int) -> Mask:
    """`_within_budget` for the bank's columns at the positions `recorded`."""
    return _within_budget(bank.table.iloc[list(recorded)], budget)


def _within_budget(columns: pd.DataFrame, budget: int) -> Mask:
    """Mark the columns to keep: the ends of every band, then whole bands from the coarsest.

    A band is taken if it fits in the `budget`. The ends always stay, because recordings are usually
    aligned on an event at one of them.
    """
    if len(columns) <= budget:
        return np.ones(len(columns), bool)
    bands = columns.groupby(["spacing", "kind", "depth"])
    from_end = np.minimum(bands.cumcount(), bands.cumcount(ascending=False))
    is_end = (from_end < _END_COLUMNS) & ~columns["kind"].isin(["energy", "packet"]) | (
        columns["spacing"] == np.inf
    )
    chosen: Mask = np.array(is_end)
    # Of equally fine bands, approximations come first, then details, then energies.
    for _, band in sorted(bands.indices.items(), key=lambda item: (-item[0][0], *item[0][1:])):  # type: ignore[index]
        if chosen.sum() + (~chosen[band]).sum() <= budget:
            chosen[band] = True
    return chosen
