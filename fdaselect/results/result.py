"""The answer of an analysis."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from ..core.errors import InputError
from ..inputs.curves import CurvesLike
from .html import render
from .model import By, Model, is_by_time
from .record import Record
from .roles import roles_in_words


class Result(Record):
    """What `analyze` found. A table of a step that did not run is empty.

    Attributes
    ----------
    target : str
        The outcome's name.
    target_unit : str
        Its unit as the data gave it, or "". Labels otherwise take one from a name like `roll_m`.
    task : {"regression", "classification", "survival"}
        What the model predicts: a number, a class, or a time to an event.
    family : {"number", "positive", "count", "binary", "multiclass", "ordinal", "survival"}
        The kind of outcome, which decides the scale of the sizes.
    reading : str
        How the outcome was read, in words, if that is not plain.
    assigned : bool
        Whether the classes were taken for the conditions of an experiment.
    n_samples : int
        Samples analysed.
    n_clusters : int or None
        Their clusters, or None if none were given.
    n_cases : int or None
        The independent cases among them: samples, sets of copies, clusters or stretches of time.
    class_counts : dict
        The samples of each class; empty for regression.
    positive : str
        The event class, to which odds ratios and the rule refer; "" for regression.
    design : str
        The study design and the null hypothesis that the tests assumed, in plain words.
    alpha : float
        The level at which p-values are cut.
    cv_score : float or None
        Cross-validated R², balanced accuracy or concordance of the kept model, with the selection
        repeated in each fold. From five clusters up, it is that on new clusters. None without the
        `variables` step.
    within_score : float or None
        The same score where each sample is compared with the mean of its own cluster. None unless
        the outcome varies within clusters, and they are few, paired or differ in level.
    new_cluster_score : float or None
        With two to four clusters and a selected variable, the score on a cluster that is left out.
    scalar_score : float or None
        The same score of all scalars without any curve. None unless there are both.
    auc : float or None
        For classes, the area under the held-out ROC curve; with more than two, the mean of each
        class against the others.
    model : object or None
        What `predict` and its kin apply. `model.variables` names the curves and scalars that it
        needs. None without the `variables` step.
    chance_score : float
        The `cv_score` of guessing: 0, one over the number of classes, or 0.5 for a time.
    time_name, time_unit : str
        What the axis measures, and its unit or "".
    time_zero : str
        What happens where the axis is 0, or "" if that is not known.
    axis_falls : bool
        Whether the flights run from high to low values of the axis, as for height on approach.
    units : dict
        The unit of each curve and scalar that has one.
    settings : dict
        The arguments of the analysis, with the seed, as JSON values.
    versions : dict
        The versions of fdaselect and of the libraries that affect its numbers.
    reading_plan : dict
        How the training files were read, as JSON values, so that new ones are read alike. Empty
        if the curves did not come from files.
    notes : tuple of Note
        What was dropped, filled or changed, and what calls for caution.
    left_out : list of str
        The variables that were dropped. The notes say why.
    gaps : DataFrame
        If values were missing, one row per `variable`, with its bundle or itself as `group`.
        `filled` is the share of its values that were missing, or were set aside to balance the
        gaps. `start` and `end` bound what was used of a curve that was cut. `p_value`
        (family-wise) tests whether the gaps go with the outcome.
    variables : DataFrame
        One row per variable, scalar or bundle, rank 1 first. `selected`, `frequency` and
        `elimination_score` come from the `variables` step,
        `p_value`, `p_fdr` and `p_fwer` from the `test` step. The `drivers`
        step adds `p_driver` (family-wise), `share` (of what the drivers explain), `added` (the gain
        in `cv_score` beside the drivers), `stands_in_for` (the driver that it could replace, or "")
        and `goes_with` (the driver that it most resembles, or "").
    resembles : dict
        `goes_with` for every variable, also for those that only a region or another `alpha` finds.
    error_curve : DataFrame
        Validation error against the number of variables, from 0: mean squared error, or the
        class-balanced Brier score. `se` is its standard error.
    held_out : DataFrame
        `observed` and `predicted` outcomes of up to 2,000 held-out samples, shuffled and without
        ids. For classes also the calibrated `probability`: of the last of two classes, or of the
        predicted one of more. For a time to an event, also whether it is `censored`.
    confusion : DataFrame
        The `count` of held-out samples for each `observed` and `predicted` class.
    bands : DataFrame
        The narrow bands of frequencies on which a selected curve mostly rests, if any does. `band`
        is text, in Hz where the axis is in seconds; the frequencies are in the inverse of the
        axis' unit. `correlation` is that of the band's energy with the outcome, without its sign.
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
        Intervals with a p-value up to 0.2, the most important first; `intervals` cuts them at
        `alpha`. `kind` is "level", "slope", "oscillation", "peak", "trough", "range", "energy",
        "timing" or "waveform". `direction` is 1 if the outcome, or the chance of `outcome_class`,
        rises with it, -1 if it falls, and 0 if neither. `effect`, with its 95% interval from
        `effect_low` to `effect_high`, is the change in the outcome for `effect_per` units more of
        the stretch's summary, as the difference or ratio that `effect_scale` names; NaN without a
        direction. That is one unit, unless its ratio would overflow. For classes, `difference`
        (`difference_low` to `difference_high`) is how much higher the summary is in
        `outcome_class`. A slope is along the rising axis, even if `axis_falls`. `stands_in_for`
        names the variable whose interval says nearly the same, and `with_variable` the one together
        with which alone it matters; otherwise they are "".
    difference_estimates, critical_values : DataFrame
        What `differences` makes its band from: each `effect` with its standard error `se`, and the
        family-wise `p_value` of each `t`.
    coefficients : DataFrame
        For each driving curve and `time`, the `effect` on the outcome per unit of the curve and of
        the axis, at equal other times and findings. Where sizes are ratios, it is their logarithm.
        `low` and `high` bound a 95% credible band for all times at once, which assumes a smooth or
        stepped curve and is no test.
    region_pieces : DataFrame
        Stretches with one p-value each, up to 0.2, that `regions` cuts at `alpha` and joins where
        one `touches` the one before. `direction` is 1 if the curve lies higher where the outcome
        is high, or in `outcome_class`, and -1 if lower.
    scalar_effects : DataFrame
        `effect`, `effect_low` and `effect_high` for `effect_per` units more of each scalar, or for
        each `category` against its `reference`. For classes, odds ratios of `outcome_class`.
    dependence : DataFrame
        For each interval (`start`, `end`) and scalar, bins of its summary: their mean `value`,
        and the mean `outcome` at equal other findings, with a 95% band from `lower` to `upper`.
        For classes, `outcome` is the plain share of the class.
    rule : DataFrame
        For classes with an interval, one row: the event is flagged where the summary `kind` of
        `variable` from `start` to `end` is at least (`direction` 1) or at most (-1) `limit`.
        `hits` of `n_events` and `false_alarms` of `n_others` count held-out samples, each judged
        by a rule that was found without it.
    horizon : DataFrame
        The held-out `score`, and its standard error `se`, from only what was known up to each
        `time`, in the order of the flight.
    time_importance : DataFrame
        Forest importance of disjoint windows of every curve.
    time_curve : DataFrame
        Rescaled importance of the time-support groups of the leading variables: mean and
        quartiles over repeats.
    profiles : DataFrame
        Quartiles of the leading variables over time, for each class, or for the low, middle and
        high third of the outcome. `outcome` is the label, in rising order.
    denoised : DataFrame
        A curve mixed from many samples of each leading variable, raw and thresholded.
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

    @property
    def roles(self) -> dict[str, str]:
        """Each variable's part in words, such as "drives" or "goes along with airspeed"."""
        return roles_in_words(self)

    def predict(self, curves: CurvesLike) -> NDArray[np.generic]:
        """Predict new samples from the selected variables.

        Parameters
        ----------
        curves : Curves, or anything that `Curves` takes
            On the grids that were analysed. Only the selected variables are needed. Missing
            values are filled from the training samples' medians.

        Returns
        -------
        ndarray of shape (samples,)
            Numbers in the outcome's units, median times to the event, or classes. As in `cv_score`
            and `confusion`, all classes count equally, so a rare one is predicted before its
            probability is a half.
        """
        return self.require_model().predict(curves)

    def predict_proba(self, curves: CurvesLike) -> pd.DataFrame:
        """Calibrated probabilities, where the classes are as common as in the training samples.

        Parameters
        ----------
        curves : Curves, or anything that `Curves` takes
            As for `predict`.

        Returns
        -------
        DataFrame of shape (samples, classes)
            Indexed by id.
        """
        return self.require_model().predict_proba(curves)

    def predict_interval(self, curves: CurvesLike, level: float = 0.9) -> pd.DataFrame:
        """An interval for the outcome of each new sample, from cross-validated residuals.

        Parameters
        ----------
        curves : Curves, or anything that `Curves` takes
            As for `predict`.
        level : float, default=0.9
            The share of outcomes that the intervals should hold.

        Returns
        -------
        DataFrame
            `lower` and `upper`, indexed by id.
        """
        return self.require_model().predict_interval(curves, level)

    def predict_survival(self, curves: CurvesLike, times: ArrayLike) -> pd.DataFrame:
        """The probability that the event has not come by each time.

        Parameters
        ----------
        curves : Curves, or anything that `Curves` takes
            As for `predict`.
        times : array of shape (times,)
            In the outcome's unit. Beyond the last event that was seen, the hazard stays as it was.

        Returns
        -------
        DataFrame of shape (samples, times)
            Indexed by id.
        """
        return self.require_model().predict_survival(curves, times)

    def explain(
        self, curves: CurvesLike, outcome_class: Hashable | None = None, *, by: By = "variable"
    ) -> pd.DataFrame:
        """Each selected variable's share of each prediction, as a whole or by stretch of time.

        Parameters
        ----------
        curves : Curves, or anything that `Curves` takes
            As for `predict`.
        outcome_class : label, optional
            The class whose probability is explained. By default the last of two classes, or each
            sample's predicted one of more.
        by : {"variable", "time"}, default="variable"
            "time" also shares each curve's part among its stretches.

        Returns
        -------
        DataFrame
            Indexed by id, with a column for each selected variable and a last one, "(base)", for
            the prediction of an average sample. A row adds up to the prediction or probability.
            By time, it has the columns `sample`, `variable`, `start`, `end` (both included; NaN for
            a scalar) and `share`. A variable's shares add up to its share as a whole.
        """
        if is_by_time(by):
            return self.require_model().explain_by_time(curves, outcome_class)
        return self.require_model().explain(curves, outcome_class)

    def unfamiliar(self, curves: CurvesLike) -> pd.DataFrame:
        """Which new samples are unlike the training samples, so that their predictions are guesses.

        Parameters
        ----------
        curves : Curves, or anything that `Curves` takes
            As for `predict`.

        Returns
        -------
        DataFrame
            Indexed by id: the flag `unfamiliar`, and the selected `variable` that is farthest
            from its usual level, extremes or roughness, is mostly missing, or has a new category.
        """
        return self.require_model().unfamiliar(curves)

    def require_model(self) -> Model:
        """`model`, or an error that says why there is none."""
        if self.model is None:
            raise InputError(
                "This result holds no model: it was made without the step `variables`, or saved "
                "in format version 1. Analyse again with that step."
            )
        return self.model

    def _repr_html_(self) -> str:
        return render("notebook.html", self, show_ids=False)
