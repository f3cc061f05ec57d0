"""What is usual in one curve or number, and how far each sample is from it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.aliases import Floats, Rows
from .profiles import Profile
from .relations import Partner, residual
from .standardising import Scale, fit_scales, quantiles
from .summaries import SUMMARIES, Cells, Singles

BULK = (0.1, 0.9)
POOLED = 0.08
OFFSET = 2.0
LEAST = 2.5
MINSPREAD = 0.08
LOW = 0.5
CFLOOR = 1.0


class Scan(NamedTuple):
    """What was measured in one variable.

    Attributes
    ----------
    departures, standard : dict of arrays of shape (stretches, samples)
        Each summary less its usual value, and its standard score.
    scores : array of shape (sides of the summaries, widths, samples)
        The largest standard score at each width, on the scale of its own tail.
    """

    departures: dict[str, Singles]
    standard: dict[str, Singles]
    scores: Singles


@dataclass(frozen=True, eq=False)
class Norm:
    """The usual summaries of a curve, or of a number as a curve of one value.

    Attributes
    ----------
    partners : tuple of Partner
        The curves that it usually moves with.
    scales : tuple of (summary, Scale)
    tails : Scale
        Of the largest standard scores, as in `Scan.scores`.
    """

    name: str
    profile: Profile
    partners: tuple[Partner, ...]
    scales: tuple[tuple[str, Scale], ...]
    tails: Scale

    def scan(self, values: Floats, cells: Mapping[str, Cells]) -> Scan:
        summaries = _summarise(self.profile, values, cells[self.name], self.partners, cells)
        scales = dict(self.scales)
        departures = {name: each - scales[name].centre for name, each in summaries.items()}
        standard = {name: scales[name].scores(each) for name, each in departures.items()}
        return _scan(
            self.profile, departures, standard, self.tails, _maxima(self.profile, standard)
        )


def fit_norm(
    name: str,
    profile: Profile,
    partners: tuple[Partner, ...],
    values: Floats,
    cells: Mapping[str, Cells],
    clusters: Rows,
    odd_share: float,
) -> tuple[Norm, Scan]:
    """With the scan of each sample against the other clusters."""
    scales, departures, standard = {}, {}, {}
    for summary, each in _summarise(profile, values, cells[name], partners, cells).items():
        low, high = quantiles(each, BULK)
        floor = np.hypot(_least_spread(profile, summary), POOLED * _rms(high - low))
        scales[summary], others = fit_scales(each.clip(low, high), clusters, floor)
        departures[summary] = each - others.centre
        standard[summary] = others.scores(departures[summary])
    maxima = _maxima(profile, standard)
    low, high = np.maximum(quantiles(maxima, (LOW, 1 - odd_share)), _log_size(LEAST))
    tails, others = fit_scales(maxima.clip(low, high), clusters, MINSPREAD)
    norm = Norm(name, profile, partners, tuple(scales.items()), tails)
    return norm, _scan(profile, departures, standard, others, maxima)


def normal_score(standard: Floats) -> Singles:
    """As in `Scan.scores`, of a standard score whose tail is no heavier than the normal's."""
    return (_log_size(standard) - _log_size(LEAST)) / np.float32(MINSPREAD)


def _scan(
    profile: Profile,
    departures: dict[str, Singles],
    standard: dict[str, Singles],
    tails: Scale,
    maxima: Singles,
) -> Scan:
    scores = tails.scores(maxima - tails.centre)
    n_widths = len(profile.stretches.width_edges) - 1
    return Scan(departures, standard, scores.reshape(len(scores) // n_widths, n_widths, -1))


def _summarise(
    profile: Profile,
    values: Floats,
    own: Cells,
    partners: tuple[Partner, ...],
    cells: Mapping[str, Cells],
) -> dict[str, Singles]:
    stretches = profile.stretches
    mean, excess, rise = stretches.contrasts(*own)
    blanks = np.broadcast_to(stretches.totals(stretches.sizes - own.counts), mean.shape)
    found = {"mean": mean, "blanks": blanks}
    if stretches.n_times > 1:
        found |= {"excess": excess, "rise": rise, "repeats": stretches.repeats(values)}
        found["roughness"] = stretches.roughness(profile.scaled(np.diff(values, 2)))
    if partners:
        contrasts = stretches.contrasts(*residual(own, partners, cells))
        found |= zip(("residual mean", "residual excess", "residual rise"), contrasts, strict=True)
    return found


def _least_spread(profile: Profile, summary: str) -> float:
    """That of rounding to the recorder's resolution, or one value in a count."""
    if summary in ("repeats", "blanks"):
        return CFLOOR if profile.stretches.n_times > 1 else 0.05
    error = profile.resolution / np.sqrt(12)
    return float(np.sqrt(error) if summary == "roughness" else error)


def _maxima(profile: Profile, standard: Mapping[str, Singles]) -> Singles:
    """(sides of the summaries * widths, samples)."""
    found = [
        each[first:stop].max(axis=0) if side.sign > 0 else -each[first:stop].min(axis=0)
        for name, each in standard.items()
        for side in SUMMARIES[name]
        for first, stop in pairwise(profile.stretches.width_edges)
    ]
    return _log_size(np.array(found))


def _log_size(standard: Floats | float) -> Singles:
    return np.log(np.maximum(standard, 0) + OFFSET, dtype=np.float32)


def _rms(values: Singles) -> float:
    known = values[~np.isnan(values)]
    return float(np.sqrt(np.square(known).sum() / max(len(known), 1)))
