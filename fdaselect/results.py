"""The answer of an analysis, as a frozen value."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

import pandas as pd

from .errors import InputError
from .notes import Note

ALL_VARIABLES = "(all)"
"""The `variable` of the rows that describe levels across variables."""

MAX_ALPHA = 0.2
"""The search for intervals ends at this p-value, so no result can be cut above it."""

_MEASURES = "rank importance rescaled selected frequency"
_P_VALUES = "p_value p_fdr p_fwer"


def _empty(columns: str) -> Callable[[], pd.DataFrame]:
    return lambda: pd.DataFrame(columns=columns.split())


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What `analyze` found. A table of a step that did not run is empty.

    Attributes
    ----------
    target : str
        The outcome's name.
    task : {"regression", "classification"}
    n_samples : int
        Samples analysed.
    n_clusters : int or None
        Their clusters, or None if none were given.
    n_cases : int or None
        The independent cases among them: samples, sets of copies, clusters or stretches of time.
    class_counts : dict
        The samples of each class; empty for regression.
    design : str
        The study design and the null hypothesis that the tests assumed, in plain words.
    alpha : float
        The level at which p-values are cut.
    cv_score : float or None
        Cross-validated R², or balanced accuracy, of the whole selection procedure. None without
        the `variables` step.
    chance_score : float
        The `cv_score` of guessing: 0, or one over the number of classes.
    time_name, time_unit : str
        What the axis measures, and its unit or "".
    units : dict
        The unit of each variable that has one.
    settings : dict
        The arguments of the analysis, with the seed, as JSON values.
    versions : dict
        The versions of fdaselect and of the libraries that affect its numbers.
    notes : tuple of Note
        What was dropped, filled or changed, and what calls for caution.
    variables : DataFrame
        One row per variable, scalar or bundle, rank 1 first. `selected` and `frequency` come from
        the `variables` step, the p-values from the `test` step.
    error_curve : DataFrame
        Validation error against the number of variables, from 0: mean squared error, or the
        class-balanced Brier score. `se` is its standard error.
    history : DataFrame
        z of each variable and of its shadow in each iteration of each test stage.
    levels : DataFrame
        One row per level of the leading variables, and of "(all)" variables together. `level` is
        d1 (finest), d2, ... and "smooth". `band` is text; periods are in the axis' unit and
        frequencies in its inverse. "smooth" has an infinite `period_max`.
    level_error_curves : DataFrame
        As `error_curve`, for the levels of each `variable` in `levels`.
    level_time : DataFrame
        Importance of stretches of each level of the leading variables.
    interval_candidates : DataFrame
        Intervals with a p-value up to 0.2, the most important first. `kind` is "level", "slope",
        "oscillation" or "waveform". `direction` is 1 if the outcome, or the chance of
        `outcome_class`, rises with it, -1 if it falls, and 0 if neither. `stands_in_for` names
        the variable whose interval says nearly the same, or is "".
    time_importance : DataFrame
        Forest importance of disjoint windows of every curve.
    time_curve : DataFrame
        Rescaled importance of the time-support groups of the leading variables: mean and
        quartiles over repeats.
    profiles : DataFrame
        Quartiles of the leading variables over time, for each class, or for the low, middle and
        high third of the outcome. `outcome` is the label, in rising order.
    denoised : DataFrame
        One typical curve of each leading variable, raw and thresholded.
    twins : DataFrame
        Pairs of variables that are nearly copies of each other.
    work : DataFrame
        What each stage of each elimination and test grew: `n_iterations` times `n_forests`
        forests of `n_trees` trees.

    Examples
    --------
    >>> import fdaselect as fs
    >>> data = fs.simulate.planted_interval("level", n_samples=100)
    >>> result = fs.analyze(data.curves, data.y, steps=["intervals"])
    >>> result.at_alpha(0.01).intervals["variable"].tolist()
    ['signal']
    """

    target: str
    task: str
    n_samples: int
    n_clusters: int | None = None
    n_cases: int | None = None
    class_counts: Mapping[str, int] = field(default_factory=dict)
    design: str = ""
    alpha: float = 0.05
    cv_score: float | None = None
    chance_score: float = 0.0
    time_name: str = "time"
    time_unit: str = ""
    units: Mapping[str, str] = field(default_factory=dict)
    settings: Mapping[str, Any] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    variables: pd.DataFrame = field(default_factory=_empty(f"variable {_MEASURES}"))
    error_curve: pd.DataFrame = field(default_factory=_empty("n_groups error se"))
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
            "variable start end importance p_value kind direction outcome_class stands_in_for"
        )
    )
    time_importance: pd.DataFrame = field(default_factory=_empty("variable start end importance"))
    time_curve: pd.DataFrame = field(default_factory=_empty("variable time importance lower upper"))
    profiles: pd.DataFrame = field(
        default_factory=_empty("variable outcome time lower median upper")
    )
    denoised: pd.DataFrame = field(default_factory=_empty("variable time raw thresholded"))
    twins: pd.DataFrame = field(default_factory=_empty("first second correlation"))
    work: pd.DataFrame = field(
        default_factory=_empty("step task stage n_groups n_forests n_trees n_iterations")
    )

    def __post_init__(self) -> None:
        check_alpha(self.alpha)

    @property
    def intervals(self) -> pd.DataFrame:
        """The detected intervals: the candidates whose family-wise p-value passes `alpha`."""
        candidates = self.interval_candidates
        return candidates[candidates["p_value"] <= self.alpha].reset_index(drop=True)

    @property
    def selected(self) -> list[str]:
        """A smallest set of variables that predicts as well as any."""
        return self._variables_where("selected", lambda column: column.astype(bool))

    @property
    def significant(self) -> list[str]:
        """The variables that carry information, at a false discovery rate of `alpha`."""
        return self._variables_where("p_fdr", lambda column: column <= self.alpha)

    def at_alpha(self, alpha: float) -> Result:
        """The same result cut at another level. Nothing is refitted."""
        return replace(self, alpha=alpha)

    def __repr__(self) -> str:
        answers = f"selected={self.selected}, significant={self.significant}"
        return f"Result(target={self.target!r}, {answers})"

    def _repr_html_(self) -> str:
        # Looked up on use: the report depends on results, and not the other way round.
        return str(import_module("fdaselect.report").notebook_html(self))

    def _variables_where(self, column: str, passes: Callable[[pd.Series], pd.Series]) -> list[str]:
        if column not in self.variables:
            return []
        return list(self.variables.loc[passes(self.variables[column]), "variable"])


def check_alpha(alpha: float) -> None:
    if not 0 < alpha <= MAX_ALPHA:
        raise InputError(f"alpha must be above 0 and at most {MAX_ALPHA}, not {alpha}.")
