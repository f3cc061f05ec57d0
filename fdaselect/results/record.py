"""The answer of an analysis, as a frozen value."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import Any, Self

import pandas as pd

from ..core.errors import InputError
from ..core.notes import Note
from . import differences
from .model import Model

ALL_VARIABLES = "(all)"
"""The `variable` of the rows that describe levels across variables."""

MAX_ALPHA = 0.2
"""The search for intervals ends at this p-value, so no result can be cut above it."""

_MEASURES = "rank importance rescaled selected frequency"
_EFFECT = "effect effect_low effect_high effect_per"
_P_VALUES = "p_value p_fdr p_fwer"


def _empty(columns: str) -> Callable[[], pd.DataFrame]:
    return lambda: pd.DataFrame(columns=columns.split())


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """The fields of a `Result`, which describes them. Sentences and tables are made from these."""

    target: str
    task: str
    n_samples: int
    n_clusters: int | None = None
    n_cases: int | None = None
    class_counts: Mapping[str, int] = field(default_factory=dict)
    design: str = ""
    alpha: float = 0.05
    cv_score: float | None = None
    scalar_score: float | None = None
    within_score: float | None = None
    new_cluster_score: float | None = None
    auc: float | None = None
    model: Model | None = None
    chance_score: float = 0.0
    time_name: str = "time"
    time_unit: str = ""
    time_zero: str = ""
    axis_falls: bool = False
    target_unit: str = ""
    units: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    reading_plan: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    variables: pd.DataFrame = field(default_factory=_empty(f"variable {_MEASURES}"))
    error_curve: pd.DataFrame = field(default_factory=_empty("n_groups error se"))
    held_out: pd.DataFrame = field(default_factory=_empty("observed predicted"))
    confusion: pd.DataFrame = field(default_factory=_empty("observed predicted count"))
    bands: pd.DataFrame = field(
        default_factory=_empty("variable band frequency_min frequency_max correlation")
    )
    history: pd.DataFrame = field(default_factory=_empty("stage iteration group original shadow"))
    levels: pd.DataFrame = field(
        default_factory=_empty(
            "variable level band period_min period_max frequency_min frequency_max "
            f"{_MEASURES} {_P_VALUES}"
        )
    )
    level_error_curves: pd.DataFrame = field(default_factory=_empty("variable n_groups error se"))
    level_time: pd.DataFrame = field(
        default_factory=_empty("variable level period_min period_max start end importance")
    )
    interval_candidates: pd.DataFrame = field(
        default_factory=_empty(
            "variable start end importance p_value kind direction stands_in_for "
            f"{_EFFECT} outcome_class with_variable effect_scale "
            "difference difference_low difference_high"
        )
    )
    time_importance: pd.DataFrame = field(default_factory=_empty("variable start end importance"))
    time_curve: pd.DataFrame = field(default_factory=_empty("variable time importance lower upper"))
    profiles: pd.DataFrame = field(
        default_factory=_empty("variable outcome time lower median upper")
    )
    denoised: pd.DataFrame = field(default_factory=_empty("variable time raw thresholded"))
    twins: pd.DataFrame = field(default_factory=_empty("first second correlation"))
    resembles: Mapping[str, str] = field(default_factory=dict)
    family: str = ""
    reading: str = ""
    positive: str = ""
    assigned: bool = False
    region_pieces: pd.DataFrame = field(
        default_factory=_empty("variable start end p_value direction outcome_class touches")
    )
    difference_estimates: pd.DataFrame = field(default_factory=_empty(differences.ESTIMATES))
    critical_values: pd.DataFrame = field(default_factory=_empty("t p_value"))
    coefficients: pd.DataFrame = field(default_factory=_empty(differences.COEFFICIENTS))
    scalar_effects: pd.DataFrame = field(
        default_factory=_empty(
            "variable category reference outcome_class " + _EFFECT + " effect_scale"
        )
    )
    dependence: pd.DataFrame = field(
        default_factory=_empty("variable start end value outcome lower upper")
    )
    rule: pd.DataFrame = field(
        default_factory=_empty(
            "variable start end kind direction limit hits n_events false_alarms n_others"
        )
    )
    gaps: pd.DataFrame = field(default_factory=_empty("variable group filled start end p_value"))
    left_out: Sequence[str] = field(default_factory=list)
    horizon: pd.DataFrame = field(default_factory=_empty("time score se"))
    work: pd.DataFrame = field(
        default_factory=_empty("step task stage n_groups n_forests n_trees n_iterations")
    )

    def __post_init__(self) -> None:
        check_alpha(self.alpha)
        if not self.family:  # Formats 1 and 2 knew only a number and classes.
            name = "multiclass" if len(self.class_counts) > 2 else "binary"
            object.__setattr__(self, "family", "number" if self.task == "regression" else name)

    @property
    def intervals(self) -> pd.DataFrame:
        """The detected intervals: the candidates whose family-wise p-value passes `alpha`."""
        candidates = self.interval_candidates
        return candidates[candidates["p_value"] <= self.alpha].reset_index(drop=True)

    @property
    def regions(self) -> pd.DataFrame:
        """Every stretch that is related to the outcome, at a family-wise error rate of `alpha`."""
        return self._regions.copy()

    @cached_property
    def _regions(self) -> pd.DataFrame:
        return differences.regions(self.region_pieces, self.critical_values, self.alpha)

    @property
    def differences(self) -> pd.DataFrame:
        """Each curve's change with the outcome at every time, in the curve's own units.

        The band from `low` to `high` holds for all times, curves and classes at once, but for a
        chance of `alpha`. The regions are where it leaves zero.
        """
        return differences.band(self.difference_estimates, self.critical_values, self.alpha)

    @property
    def selected(self) -> list[str]:
        """A smallest set of variables that predicts as well as any."""
        return self._variables_where("selected", lambda column: column.astype(bool))

    @property
    def significant(self) -> list[str]:
        """The variables that carry information, at a false discovery rate of `alpha`."""
        return self._variables_where("p_fdr", lambda column: column <= self.alpha)

    @property
    def drivers(self) -> list[str]:
        """The variables that add to all the others, at a family-wise error rate of `alpha`."""
        return self._variables_where("p_driver", lambda column: column <= self.alpha)

    def at_alpha(self, alpha: float) -> Self:
        """The same result cut at another level. Nothing is refitted."""
        return replace(self, alpha=alpha)

    def __repr__(self) -> str:
        answers = f"selected={self.selected}, significant={self.significant}"
        return f"Result(target={self.target!r}, {answers})"

    def _variables_where(self, column: str, passes: Callable[[pd.Series], pd.Series]) -> list[str]:
        if column not in self.variables:
            return []
        return list(compress(self.variables["variable"], passes(self.variables[column])))


def check_alpha(alpha: float) -> None:
    if not 0 < alpha <= MAX_ALPHA:
        raise InputError(f"alpha must be above 0 and at most {MAX_ALPHA}, not {alpha}.")
