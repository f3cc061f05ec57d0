"""What is usual in one curve or number, and how far each sample is from it.

Each summary of each stretch gets a standard score. Real summaries are skewed, discrete or mostly
zero, so the largest score of each summary, side and width is standardised again, by its own tail.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.aliases import Floats, Rows
from .profiles import Profile
from .relations import Partner, residual
from .standardising import Scale, fit_scales, last_before_gap, quantiles
from .summaries import SUMMARIES, Cells, Singles

# benchmarks/screening.py measures the level and the power that these give.
_WINSORISED_SHARES = (0.1, 0.9)
_POOLED_SPREAD = 0.12  # of a summary's usual range over all stretches: the least in any one
_TAIL_START = 0.6  # a quantile of the largest standard scores
_NORMAL_MAXIMUM = 2.5  # about that quantile in normal noise, below which no tail starts
_LEAST_TAIL_SPREAD = 0.1  # about that of normal noise
_LOG_OFFSET = 2.0  # keeps the logarithms of small scores together
_CHANCE_RUN = (
    20.0  # nats at the repeat rate: a smooth, rounded curve repeats so long where it turns
)
_LEAST_REPEAT_RATE = 0.02  # so that a run of up to five repeats is never news
_WHOLE_BLANK = 36.0  # the standard score, for each value, of a variable that is never blank


class Scan(NamedTuple):
    """What was measured in one variable.

    Attributes
    ----------
    departures, standard : dict of arrays of shape (stretches, samples)
        Each summary less its usual value, and its standard score.
    scores : array of shape (tails, sides of the summaries, widths, samples)
        The largest standard score at each width, on the scale of each of the norm's tails.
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
    tails : tuple of Scale
        Of the largest standard scores, for each share of the samples that may have been odd.
    """

    name: str
    profile: Profile
    partners: tuple[Partner, ...]
    scales: tuple[tuple[str, Scale], ...]
    tails: tuple[Scale, ...]

    def scan(self, values: Floats, cells: Mapping[str, Cells], is_interpolated: bool) -> Scan:
        """`cells` are those of all variables, by name."""
        summaries = _summarise(self.profile, values, cells[self.name], self.partners, cells)
        if is_interpolated and "steadiness" in summaries:
            # Interpolation smooths every sample. A frozen one still repeats its value.
            summaries["steadiness"][:] = np.nan
        departures = {name: summaries[name] - scale.centre for name, scale in self.scales}
        standard = {name: scale.scores(departures[name]) for name, scale in self.scales}
        return Scan(departures, standard, _scores(_maxima(self.profile, standard), self.tails))


def fit_norm(
    name: str,
    profile: Profile,
    partners: tuple[Partner, ...],
    values: Floats,
    cells: Mapping[str, Cells],
    clusters: Rows,
    odd_shares: Sequence[float],
) -> tuple[Norm, Scan]:
    """With the scan of each sample against the clusters but its own."""
    scales, departures, standard = {}, {}, {}
    for summary, each in _summarise(profile, values, cells[name], partners, cells).items():
        low, high = quantiles(each, *_WINSORISED_SHARES)
        least = np.hypot(_least_spread(profile, summary), _POOLED_SPREAD * _rms(high - low))
        scales[summary], held_out = fit_scales(each.clip(low, high), clusters, least)
        departures[summary] = each - held_out.centre
        standard[summary] = held_out.scores(departures[summary])
    maxima = _maxima(profile, standard)
    fits = (_fit_tails(np.vstack(list(maxima)), clusters, share) for share in odd_shares)
    tails, held_out_tails = zip(*fits, strict=True)
    norm = Norm(name, profile, partners, tuple(scales.items()), tails)
    return norm, Scan(departures, standard, _scores(maxima, held_out_tails))


def normal_score(standard: Floats) -> Singles:
    """As in `Scan.scores`, of a standard score whose tail is no heavier than the normal's."""
    return (_log_size(standard) - _log_size(_NORMAL_MAXIMUM)) / np.float32(_LEAST_TAIL_SPREAD)


def _summarise(
    profile: Profile,
    values: Floats,
    own: Cells,
    partners: tuple[Partner, ...],
    cells: Mapping[str, Cells],
) -> dict[str, Singles]:
    stretches = profile.stretches
    mean, excess, rise = stretches.contrasts(own)
    found = {"mean": profile.within_half_turn(mean), "blanks": stretches.blanks(own)}
    if stretches.n_times > 1:
        roughness = stretches.roughness(profile.second_differences(values))
        found |= {"excess": excess, "rise": rise, "repeats": stretches.repeats(values)}
        found |= {"roughness": roughness, "steadiness": -np.sqrt(roughness)}
    if partners:
        mean, excess, rise = stretches.contrasts(residual(own, partners, cells))
        found["residual mean"] = profile.within_half_turn(mean)
        found |= {"residual excess": excess, "residual rise": rise}
    return found


def _least_spread(profile: Profile, summary: str) -> float:
    """What chance gives where the reference shows no spread."""
    if summary == "blanks":
        return profile.stretches.n_times / _WHOLE_BLANK
    if summary == "repeats":
        longest = _CHANCE_RUN / -np.log(max(profile.repeat_rate, _LEAST_REPEAT_RATE))
        return float(longest**3 / 3)
    rounding_error = profile.resolution / np.sqrt(12)
    return float(np.sqrt(rounding_error) if summary == "steadiness" else rounding_error)


def _maxima(profile: Profile, standard: Mapping[str, Singles]) -> Singles:
    """(sides of the summaries, widths, samples), as logarithms."""
    widths = [slice(*edges) for edges in pairwise(profile.stretches.width_edges)]
    found = [
        [each[at].max(axis=0) if side.sign > 0 else -each[at].min(axis=0) for at in widths]
        for name, each in standard.items()
        for side in SUMMARIES[name]
    ]
    return _log_size(np.array(found))


def _fit_tails(maxima: Singles, clusters: Rows, odd_share: float) -> tuple[Scale, Scale]:
    """The moments of the upper tail, without the few samples that lie beyond a gap in it."""
    start = np.maximum(quantiles(maxima, _TAIL_START)[0], _log_size(_NORMAL_MAXIMUM))
    upper = np.maximum(maxima, start)
    upper[upper > last_before_gap(upper, odd_share, _LEAST_TAIL_SPREAD)] = np.nan
    return fit_scales(upper, clusters, _LEAST_TAIL_SPREAD)


def _scores(maxima: Singles, tails: Sequence[Scale]) -> Singles:
    rows = np.vstack(list(maxima))
    return np.array([each.scores(rows - each.centre).reshape(maxima.shape) for each in tails])


def _log_size(standard: Floats | float) -> Singles:
    return np.asarray(np.log(np.maximum(standard, 0) + _LOG_OFFSET, dtype=np.float32))


def _rms(values: Singles) -> float:
    known = values[~np.isnan(values)]
    return float(np.sqrt(np.square(known, dtype=float).sum() / max(len(known), 1)))
