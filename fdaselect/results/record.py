"""What a result holds, by the question that it answers."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import MISSING, FrozenInstanceError, dataclass, field, fields, replace
from functools import cached_property
from itertools import compress
from typing import Any, Generic, Self, TypeVar

import pandas as pd

from ..core.errors import InputError
from ..core.notes import Note
from .differences import COEFFICIENTS, ESTIMATES, band, regions
from .model import Model
from .words import Words, word_settings

Value = TypeVar("Value")

ALL_VARIABLES = "(all)"
"""The `variable` of the rows that describe levels across variables."""

MAX_ALPHA = 0.2
"""The search for intervals ends at this p-value, so no result can be cut above it."""

_MEASURES = "rank importance rescaled selected frequency"
_EFFECT = "effect effect_low effect_high effect_per"
_BAND = "period_min period_max frequency_min frequency_max"
_AS_CSV = {"csv": True}  # The table is also saved as a file, if it has rows.


def _empty(columns: str) -> Callable[[], pd.DataFrame]:
    return lambda: pd.DataFrame(columns=columns.split())


class _Internal(Generic[Value]):
    """Given, read and saved like a field, but not listed among what users read."""

    def __init__(self, default: Callable[[], Value]) -> None:
        self.default = default

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, record: Record | None, owner: type) -> Value:
        value: Value = self.default() if record is None else record._internals[self.name]
        return value

    def __set__(self, record: Record, value: Value) -> None:
        raise FrozenInstanceError(f"cannot assign to {self.name!r}")


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Record:
    """The values of a `Result`. Sentences, tables and figures are made from these."""

    # What was analysed?

    target: str
    """The outcome's name."""

    task: str
    """What the model predicts: "regression", "classification" or "survival"."""

    n_samples: int
    """The samples that were analysed."""

    n_clusters: int | None = None
    """Their clusters, or None if none were given."""

    n_cases: int | None = None
    """The independent cases among them: samples, sets of copies, clusters or stretches of time."""

    class_counts: Mapping[str, int] = field(default_factory=dict)
    """The samples of each class; empty for a number."""

    positive: str = ""
    """The event class, to which odds ratios and the rule refer; "" for a number."""

    design: str = ""
    """The study design and the null hypothesis that the tests assumed, in plain words."""

    notes: tuple[Note, ...] = ()
    """What was dropped, filled or changed, and what calls for caution."""

    gaps: pd.DataFrame = field(default_factory=_empty("variable group filled start end p_value"))
    """If values were missing, one row per `variable`, with its bundle or itself as `group`.

    `filled` is the share of its values that were missing, or were set aside to balance the gaps.
    `start` and `end` bound what was used of a curve that was cut. `p_value` (family-wise) tests
    whether the gaps go with the outcome.
    """

    # Which variables matter?

    alpha: float = 0.05
    """The level at which p-values are cut."""

    variables: pd.DataFrame = field(default_factory=_empty(f"variable {_MEASURES}"))
    """One row per variable, scalar or bundle, rank 1 first.

    The step `variables` gives `selected`, `frequency` and `elimination_score`, and `test` gives
    `p_value`, `p_fdr` and `p_fwer`. `drivers` gives `p_driver` (family-wise), `share` (of what the
    drivers explain), `added` (the gain in `cv_score` beside the drivers), `stands_in_for` (the
    driver that it could replace, or "") and `goes_with` (the one that it most resembles, or "").
    """

    twins: pd.DataFrame = field(default_factory=_empty("first second correlation"))
    """Pairs of variables that are nearly copies of each other."""

    @property
    def drivers(self) -> list[str]:
        """The variables that add to all the others, at a family-wise error rate of `alpha`."""
        return self._variables_where("p_driver", lambda column: column <= self.alpha)

    @property
    def selected(self) -> list[str]:
        """A smallest set of variables that predicts as well as any."""
        return self._variables_where("selected", lambda column: column.astype(bool))

    @property
    def significant(self) -> list[str]:
        """The variables that carry information, at a false discovery rate of `alpha`."""
        return self._variables_where("p_fdr", lambda column: column <= self.alpha)

    # At which scale?

    levels: pd.DataFrame = field(
        default_factory=_empty(f"variable level band {_BAND} {_MEASURES} p_value p_fdr p_fwer")
    )
    """One row per level of the leading variables, and of "(all)" variables together.

    `level` is d1 (finest), d2, ... and "smooth". `band` is text; periods are in the axis' unit and
    frequencies in its inverse. "smooth" has an infinite `period_max`.
    """

    bands: pd.DataFrame = field(
        default_factory=_empty("variable band frequency_min frequency_max correlation")
    )
    """The narrow bands of frequencies whose energy is a selected curve's best predictor, if any.

    `band` is text, in Hz where the axis is in seconds; the frequencies are in the inverse of the
    axis' unit. `correlation` is that of the band's energy with the outcome, without its sign.
    """

    # When, and by how much?

    @property
    def intervals(self) -> pd.DataFrame:
        """The stretches that are enough to predict, at a family-wise error rate of `alpha`.

        The most important comes first. `kind` is "level", "slope", "oscillation", "peak", "trough",
        "range", "energy", "timing" or "waveform". `direction` is 1 if the outcome, or the chance of
        `outcome_class`, rises with it, -1 if it falls, and 0 if neither. `effect`, with its 95%
        interval from `effect_low` to `effect_high`, is the change in the outcome for `effect_per`
        units more of the stretch's summary, at equal other findings, as the difference or ratio
        that `effect_scale` names; NaN without a direction. That is one unit, unless its ratio would
        overflow. `difference` (`difference_low` to `difference_high`) is the summary's own change
        with the outcome. A slope is along the rising axis, even where the flights run down it.
        `stands_in_for` names the variable whose interval says nearly the same, and `with_variable`
        the one together with which alone it matters; otherwise they are "".
        """
        candidates = self.interval_candidates
        return candidates[candidates["p_value"] <= self.alpha].reset_index(drop=True)

    @property
    def regions(self) -> pd.DataFrame:
        """Every stretch that is related to the outcome, at a family-wise error rate of `alpha`.

        `direction` is 1 if the curve lies higher where the outcome is high, or in `outcome_class`,
        and -1 if lower.
        """
        return self._regions.copy()

    @property
    def differences(self) -> pd.DataFrame:
        """Each curve's change with the outcome at every time, in the curve's own units.

        The band from `low` to `high` holds for all times, curves and classes at once, but for a
        chance of `alpha`. The regions are where it leaves zero.
        """
        return band(self.difference_estimates, self.critical_values, self.alpha)

    coefficients: pd.DataFrame = field(default_factory=_empty(COEFFICIENTS), metadata=_AS_CSV)
    """For each driving curve and `time`, the `effect` on the outcome per unit of curve and axis.

    Other times and findings are held equal. Where sizes are ratios, it is their logarithm. `low`
    and `high` bound a 95% credible band for all times at once, which assumes a smooth or stepped
    curve and is no test.
    """

    scalar_effects: pd.DataFrame = field(
        default_factory=_empty(f"variable category reference outcome_class {_EFFECT} effect_scale"),
        metadata=_AS_CSV,
    )
    """As in `intervals`, the `effect` of each scalar, or of a `category` against a `reference`."""

    rule: pd.DataFrame = field(
        default_factory=_empty(
            "variable start end kind direction limit hits n_events false_alarms n_others "
            "held_out_hits held_out_false_alarms"
        ),
        metadata=_AS_CSV,
    )
    """For classes, one row if a limit on something that was found can flag the event.

    It is flagged where the summary `kind` of `variable` from `start` to `end` is at least
    (`direction` 1) or at most (-1) `limit`. Of the samples that are recorded there, that flags
    `hits` of `n_events`, and `false_alarms` of `n_others`. The two counts that start with
    `held_out` judge each sample by a rule that was found without it.
    """

    time_curve: pd.DataFrame = field(default_factory=_empty("variable time importance lower upper"))
    """The paper's rescaled importance along each leading variable: mean and quartiles."""

    horizon: pd.DataFrame = field(default_factory=_empty("time score se"))
    """The held-out `score` and its standard error, from only what was known up to each `time`."""

    # How well can the outcome be predicted?

    cv_score: float | None = None
    """Cross-validated R², balanced accuracy or concordance of the kept model.

    The selection is repeated in each fold. From five clusters up, it is the score on new clusters.
    None without the step `variables`.
    """

    chance_score: float = 0.0
    """The `cv_score` of guessing: 0, one over the number of classes, or 0.5 for a time."""

    scalar_score: float | None = None
    """The same score of all scalars without any curve. None unless there are both."""

    within_score: float | None = None
    """The same score where each sample is compared with the mean of its own cluster.

    None unless the outcome varies within clusters, and they are few, paired or differ in level.
    """

    new_cluster_score: float | None = None
    """With two to four clusters and a selected variable, the score on a cluster left out."""

    auc: float | None = None
    """For classes, the area under the held-out ROC curve; for more than two, its mean."""

    held_out: pd.DataFrame = field(default_factory=_empty("observed predicted"))
    """`observed` and `predicted` outcomes of up to 2,000 held-out samples, shuffled, without ids.

    For classes also the calibrated `probability`: of the last of two classes, or of the predicted
    one of more. For a time to an event, also whether it is `censored`.
    """

    confusion: pd.DataFrame = field(default_factory=_empty("observed predicted count"))
    """The `count` of held-out samples for each `observed` and `predicted` class."""

    samples: pd.DataFrame = field(default_factory=_empty("observed predicted"))
    """As `held_out`, but by id. It is saved only on request, since it identifies the samples."""

    model: Model | None = None
    """What `predict` applies. `model.variables` names the curves and scalars that it needs."""

    # How can the analysis be repeated?

    settings: Mapping[str, Any] = field(default_factory=dict)
    """The arguments of the analysis, with the seed, as JSON values."""

    versions: Mapping[str, str] = field(default_factory=dict)
    """The versions of fdaselect and of the libraries that affect its numbers."""

    reading_plan: Mapping[str, Any] = field(default_factory=dict)
    """How the training files were read, so that new ones are read alike. Empty without files."""

    _internals: Mapping[str, Any] = field(default_factory=dict)

    # For labels and sentences: as in `Curves`, and as the outcome's `Family` gives them.
    time_name = _Internal(lambda: "time")
    time_unit = _Internal(str)
    time_zero = _Internal(str)
    axis_falls = _Internal(bool)
    units = _Internal(dict[str, str])
    target_unit = _Internal(str)
    family = _Internal(str)
    reading = _Internal(str)
    assigned = _Internal(bool)  # The classes are the conditions of an experiment.
    left_out = _Internal(list[str])  # Variables that were dropped.
    bundle_of = _Internal(dict[str, str])
    resembles = _Internal(dict[str, str])  # `goes_with`, also for what another alpha finds.
    identifying = _Internal(lambda: ["samples"])  # The tables that show single samples.

    # For cutting at any alpha up to `MAX_ALPHA`.
    interval_candidates = _Internal(
        _empty(
            f"variable start end importance p_value kind direction stands_in_for {_EFFECT} "
            "outcome_class with_variable effect_scale difference difference_low difference_high"
        )
    )
    region_pieces = _Internal(_empty("variable start end p_value direction outcome_class touches"))
    difference_estimates = _Internal(_empty(ESTIMATES))
    critical_values = _Internal(_empty("t p_value"))

    # For the figures. The function of `plots` that draws a table describes it.
    error_curve = _Internal(_empty("n_groups error se"))
    history = _Internal(_empty("stage iteration group original shadow"))
    level_error_curves = _Internal(_empty("variable n_groups error se"))
    level_time = _Internal(_empty("variable level period_min period_max start end importance"))
    time_importance = _Internal(_empty("variable start end importance"))
    dependence = _Internal(_empty("variable start end value outcome lower upper"))
    profiles = _Internal(_empty("variable outcome time lower median upper"))
    denoised = _Internal(_empty("variable time raw thresholded"))

    # Each stage of an elimination or a test grew `n_iterations` times `n_forests` forests.
    work = _Internal(_empty("step task stage n_groups n_forests n_trees n_iterations"))

    def __init__(self, target: str, task: str, n_samples: int, **values: Any) -> None:
        values |= {"target": target, "task": task, "n_samples": n_samples}
        internals = dict(values.pop("_internals", None) or _internal_defaults())
        internals |= {name: values.pop(name) for name in internals if name in values}
        values["_internals"] = internals
        for each in fields(self):
            default = each.default if each.default_factory is MISSING else each.default_factory()
            object.__setattr__(self, each.name, values.pop(each.name, default))
        if values:
            raise TypeError(f"A result has no {', '.join(values)}: declare it in `Record`.")
        check_alpha(self.alpha)
        if not self.family:  # Formats 1 and 2 knew only a number and classes.
            classes = "multiclass" if len(self.class_counts) > 2 else "binary"
            internals["family"] = "number" if task == "regression" else classes

    @cached_property
    def words(self) -> Words:
        """What the answer calls the samples, the clusters and a low and a high outcome."""
        return Words.of(self.settings)

    def at_alpha(self, alpha: float) -> Self:
        """The same result cut at another level. Nothing is refitted."""
        return replace(self, alpha=alpha)

    def with_words(
        self,
        sample_name: str | None = None,
        cluster_name: str | None = None,
        outcome_words: tuple[str, str] | None = None,
    ) -> Self:
        """The same result told in other words, as in `analyze`. Nothing is refitted."""
        words = word_settings(sample_name, cluster_name, outcome_words)
        return replace(self, settings={**self.settings, **words})

    def stored(self) -> dict[str, Any]:
        """Every value by name, the internal ones too: what makes an equal result."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        internals = values.pop("_internals")
        return {**values, **internals}

    def __dir__(self) -> list[str]:
        return [name for name in super().__dir__() if name not in self._internals]

    def __repr__(self) -> str:
        answers = f"selected={self.selected}, significant={self.significant}"
        return f"Result(target={self.target!r}, {answers})"

    @cached_property
    def _regions(self) -> pd.DataFrame:
        return regions(self.region_pieces, self.critical_values, self.alpha)

    def _variables_where(self, column: str, passes: Callable[[pd.Series], pd.Series]) -> list[str]:
        if column not in self.variables:
            return []
        return list(compress(self.variables["variable"], passes(self.variables[column])))


def _internal_defaults() -> dict[str, Any]:
    declared = vars(Record).items()
    return {name: each.default() for name, each in declared if isinstance(each, _Internal)}


def check_alpha(alpha: float) -> None:
    if not 0 < alpha <= MAX_ALPHA:
        raise InputError(f"alpha must be above 0 and at most {MAX_ALPHA}, not {alpha}.")
