"""The link of a time to an event."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp

from ...core.aliases import Doubles, Mask
from .link import HeldOut, Link

if TYPE_CHECKING:
    from ..family import Family

_EVENTS_PER_PIECE = 5  # give a piece's log hazard to a standard error of 0.45
_MAX_PIECES = 40  # follow a survival curve in steps of 2.5% of the events
_PIECES_PER_SLOPE = 4  # twenty events or more, which give a slope to a quarter per deviation
_MAX_SLOPE = 40.0  # the predictor is a rank from -1 to 1, and doubles hold exp(80)


@dataclass(frozen=True, eq=False)
class SurvivalLink(Link):
    """A piecewise exponential model (Friedman, 1982), fitted to held-out predictors.

    From each of `starts` to the next, the hazard is exp(level - slope * predictor). The slope
    changes with time, so hazards need not be proportional. The last piece never ends.
    """

    outcome: ClassVar[str] = "a time to an event"
    methods: ClassVar[str] = "`predict`, `predict_interval` or `predict_survival`"

    starts: Doubles
    levels: Doubles
    slopes: Doubles

    @classmethod
    def calibrate(cls, family: Family, usual: HeldOut, harder: Iterable[HeldOut] = ()) -> Self:
        times, events = family.y[usual.rows], family.is_exact[usual.rows]
        predictor, starts = usual.predicted[:, 0], _starts(times, events)
        exposure = np.maximum(_time_in_pieces(times, starts).T, np.finfo(float).tiny)
        pieces = np.maximum(np.searchsorted(starts, times) - 1, 0)
        counts = np.maximum(np.bincount(pieces[events], minlength=len(starts)), 0.5)
        slopes = np.zeros(len(starts))
        n_slopes = max(len(starts) // _PIECES_PER_SLOPE, 1)
        for own in np.array_split(np.arange(len(starts)), n_slopes):
            at_events = predictor[events & np.isin(pieces, own)].sum()
            slopes[own] = _likeliest_slope(predictor, at_events, exposure[own], counts[own])
        at_risk = logsumexp(np.log(exposure) - np.outer(slopes, predictor), axis=1)
        return cls(starts, np.log(counts) - at_risk, slopes)

    def predict(self, predictor: Doubles) -> Doubles:
        """The median time."""
        return self._quantile(predictor, 0.5)

    def interval(self, predictor: Doubles, level: float) -> pd.DataFrame:
        lower, upper = (self._quantile(predictor, (1 + side * level) / 2) for side in (-1, 1))
        return pd.DataFrame({"lower": lower, "upper": upper})

    def survival(self, predictor: Doubles, times: Doubles) -> pd.DataFrame:
        cumulative = self._hazards(predictor) @ _time_in_pieces(times, self.starts).T
        return pd.DataFrame(np.exp(-cumulative), columns=pd.Index(times, name="time"))

    def describe(self, family: Family, held_out: HeldOut) -> dict[str, Any]:
        table = {"observed": family.y[held_out.rows], "predicted": self.predict(held_out.predicted)}
        return {"held_out": pd.DataFrame(table).assign(censored=~family.is_exact[held_out.rows])}

    def _hazards(self, predictor: Doubles) -> Doubles:
        return np.asarray(np.exp(self.levels - self.slopes * predictor))

    def _quantile(self, predictor: Doubles, share: float) -> Doubles:
        """The time by which each sample has had the event with probability `share`."""
        hazards, needed = self._hazards(predictor), -np.log1p(-share)
        passed = np.pad(np.cumsum(hazards[:, :-1] * np.diff(self.starts), axis=1), [(0, 0), (1, 0)])
        piece = (passed <= needed).sum(axis=1) - 1
        at = np.arange(len(piece)), piece
        return np.asarray(self.starts[piece] + (needed - passed[at]) / hazards[at])


def _starts(times: Doubles, events: Mask) -> Doubles:
    """The pieces' starts, at quantiles of the events. The first is short: hazards start late."""
    n_pieces = np.clip(events.sum() // _EVENTS_PER_PIECE, 1, _MAX_PIECES)
    shares = np.r_[0.2, 1:n_pieces] / n_pieces
    inner = np.quantile(times[events], shares) if n_pieces > 1 else times[:0]
    return np.unique(np.r_[0, inner[inner < times[events].max(initial=0)]])


def _time_in_pieces(times: Doubles, starts: Doubles) -> Doubles:
    """How long each of the `times` has spent in each piece: (times, pieces)."""
    return np.clip(times[:, None] - starts, 0, np.diff(starts, append=np.inf))


def _likeliest_slope(
    predictor: Doubles, at_events: float, exposure: Doubles, counts: Doubles
) -> float:
    """The maximum-likelihood slope that some pieces share, with their own levels profiled out."""
    log_exposure = np.log(exposure)

    def deviance(slope: float) -> float:
        at_risk = logsumexp(log_exposure - slope * predictor, axis=1)
        return float(slope * at_events + counts @ at_risk)

    return float(minimize_scalar(deviance, bounds=(0, _MAX_SLOPE)).x)
