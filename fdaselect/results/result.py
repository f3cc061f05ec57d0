"""The answer of an analysis."""

from .html import render
from .record import Record


class Result(Record):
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
    reading_plan : dict
        How the training files were read, as JSON values, so that new ones are read alike. Empty
        if the curves did not come from files.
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

    def _repr_html_(self) -> str:
        return render("notebook.html", self, show_ids=False)
