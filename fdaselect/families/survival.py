"""A time to an event, which some samples had not reached when they were last seen."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from ..core.aliases import Doubles, Mask, Rows
from .family import EffectScale, Family
from .links import Link, SurvivalLink
from .metrics import Concordance, Metric
from .regression import Derivatives, Regression, fit_by_newton
from .wording import EffectWords


@dataclass(frozen=True, eq=False)
class Survival(Family):
    """Proportional hazards (Cox, 1972), with Breslow's treatment of ties.

    Attributes
    ----------
    events : array of shape (rows,)
        False where `y` is censored.
    """

    name: ClassVar[str] = "survival"
    task: ClassVar[str] = "survival"
    effect_scale: ClassVar[EffectScale] = "hazard_ratio"
    words: ClassVar[EffectWords] = EffectWords(
        per="in those that have the event than in those that last longer",
        size_axis="Hazard ratio",
        level_axis="Events over those expected",
    )
    metric: ClassVar[Metric] = Concordance()
    link: ClassVar[type[Link]] = SurvivalLink
    loss_name: ClassVar[str] = "Mean squared error of the time's rank"

    events: Mask = field(kw_only=True)

    @property
    def is_exact(self) -> Mask:
        return self.events

    def plot_groups(self, write: Callable[[float], str]) -> dict[str, Rows]:
        thirds = np.array_split(np.argsort(self.response(), kind="stable"), 3)
        return dict(zip(("early", "middle", "late"), thirds, strict=True))

    def take(self, rows: Rows) -> Self:
        return replace(self, y=self.y[rows], events=self.events[rows])

    def response(self) -> Doubles:
        """The expected rank of each time, scaled from -1 to 1: the scores of Peto and Peto (1972).

        Their mean is 0 whatever decides the censoring, so that no forest learns from that.
        """
        hazards = (self._at_time @ self.events) / self._at_risk(np.ones(len(self.y)))
        after = np.cumprod(1 - hazards)
        before = np.r_[1, after[:-1]]
        return np.asarray(1 - after[self._time_index] - self.events * before[self._time_index])

    def reading(self) -> str:
        return (
            f"The outcome is a time to an event, which came in {self.events.sum():,} of "
            f"{len(self.y):,} samples; the others count for as long as they were seen."
        )

    def fit(self, columns: Doubles, whiten: Callable[[Doubles], Doubles]) -> Regression:
        return fit_by_newton(self._differentiate, columns).debiased(self.effective_size)

    @property
    def effective_size(self) -> int:
        return int(self.events.sum())

    def regressor(self) -> Doubles:
        """Martingale residuals. A curve's slope on them is about its mean Schoenfeld residual."""
        return self._differentiate(np.zeros(len(self.y)), np.empty((len(self.y), 0))).residuals

    def amounts_and_exposures(
        self, adjust: Callable[[Doubles], Doubles]
    ) -> tuple[Doubles, Doubles]:
        return self.events.astype(float), self.events - self.regressor()

    def _differentiate(self, predictor: Doubles, columns: Doubles) -> Derivatives:
        """Martingale residuals (Therneau and others, 1990), and scores (Lin and Wei, 1989)."""
        risks = np.exp(predictor - predictor.max()) + np.finfo(float).tiny ** 0.5
        places = self._time_index
        n_events, totals = self._at_time @ self.events, self._at_risk(risks)
        means = self._at_risk(risks[:, None] * columns) / totals[:, None]
        hazards = n_events / totals
        expected = risks * np.cumsum(hazards)[places]
        residuals = self.events - expected
        passed = np.cumsum(hazards[:, None] * means, axis=0)[places]
        scores = (
            residuals[:, None] * columns
            - self.events[:, None] * means[places]
            + risks[:, None] * passed
        )
        information = (columns.T * expected) @ columns - (means.T * n_events) @ means
        return Derivatives(residuals, scores, information, expected)

    @cached_property
    def _time_index(self) -> Rows:
        """Each row's position among the distinct times."""
        return np.unique(self.y, return_inverse=True)[1]

    @cached_property
    def _at_time(self) -> sparse.csr_array:
        """The sparse one-hot matrix (distinct times, rows)."""
        return sparse.csr_array((np.ones(len(self.y)), (self._time_index, np.arange(len(self.y)))))

    def _at_risk(self, values: Doubles) -> Doubles:
        """Sum `values` over the risk set of each distinct time: the rows that lasted until then."""
        return np.asarray(np.cumsum((self._at_time @ values)[::-1], axis=0)[::-1])
