"""`analyze`: checking the request, and running its steps in turn."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from importlib.metadata import version
from numbers import Real

from numpy.typing import ArrayLike

from ..core.aliases import Folder, Seed
from ..core.errors import InputError, listed, option, unknown
from ..design import state_design
from ..execution.blas import single_threaded_blas
from ..execution.checkpoint import Checkpoint
from ..execution.runner import Progress, Runner
from ..families import Task
from ..families.family import Contrast
from ..features.cleaning import drop_unusable
from ..features.transformers import CurveFeatures, WaveletFeatures
from ..inputs.coerce import as_curves
from ..inputs.curves import CurvesLike
from ..inputs.estimator_input import as_seed
from ..inputs.ids import align_to_ids
from ..inputs.weights import refuses_sample_weight
from ..preparation.cases import Cases
from ..results import Result, check_alpha
from ..results.effects import supported_rule
from ..results.words import word_settings
from ..selection.elimination import ImportanceScale, check_scale
from ..selection.learners import ForestRunner
from .adjusting import adjusted_for_plots
from .description import axis_fields, describe_data, units_of
from .drivers import find_drivers
from .horizon import find_horizon
from .intervals import add_time_curves, find_intervals
from .levels import compare_levels, compare_levels_across
from .request import Request, as_groups, as_names, default_nouns
from .schedule import run_steps
from .search import search_ahead
from .significance import find_significant
from .step import Findings, Step, combined
from .study import Study, fingerprint_of, prepare
from .time_zero import with_alignment_caution
from .variables import rank_variables, select_variables

_PIPELINE = {
    "variables": Step(select_variables, 25),
    "test": Step(find_significant, 20, is_compiled=True),
    "drivers": Step(find_drivers, 15, needs=("variables", "test"), head_start=search_ahead),
    "levels": Step(
        compare_levels, 35, needs=("variables",), head_start=compare_levels_across, is_compiled=True
    ),
    "intervals": Step(add_time_curves, 15, needs=("variables",), head_start=find_intervals),
    "horizon": Step(find_horizon, 150, by_default=False),
}
STEPS = tuple(name for name, step in _PIPELINE.items() if step.by_default)

_FEATURES_SHARE = 0.05  # of the progress
_MAX_EFFORT = 100
_LIBRARIES = ("fdaselect", "numpy", "scipy", "pandas", "numba", "PyWavelets", "scikit-learn")


@refuses_sample_weight
def analyze(
    curves: CurvesLike,
    y: ArrayLike,
    *,
    steps: Iterable[str] = STEPS,
    groups: ArrayLike | None = None,
    order: ArrayLike | None = None,
    censored: ArrayLike | None = None,
    adjust_for: Iterable[str] = (),
    positive: Hashable = None,
    assigned: bool | None = None,
    sample_name: str | None = None,
    cluster_name: str | None = None,
    outcome_words: tuple[str, str] | None = None,
    keep: Iterable[str] = (),
    features: CurveFeatures | None = None,
    task: Task = "auto",
    alpha: float = 0.05,
    scale: ImportanceScale = "raw",
    level_scale: ImportanceScale = "rescaled",
    level_variables: Iterable[str] | None = None,
    effort: float = 1.0,
    random_state: Seed = 0,
    n_jobs: int | None = -1,
    progress: Progress | None = None,
    checkpoint: Folder | None = None,
) -> Result:
    """Find which curves predict `y`, at which scale and when.

    Parameters
    ----------
    curves : Curves, array, DataFrame, mapping, or an object of xarray, MNE or scikit-fda
        An array is (samples, times, variables), a DataFrame (samples, times), and a mapping has
        an array (samples, times) for each curve and (samples,) for each scalar.
    y : array of shape (samples,)
        A number or a class for each sample. A Series whose index holds the curves' ids is matched
        by id, and so are `groups` and `order`. Its name and `attrs["unit"]` go into the labels.
    steps : iterable of str, optional
        Any of "variables" (elimination), "test" (p-values), "drivers" (what each variable adds
        to the others), "levels", "intervals" and "horizon". By default all but "horizon".
    groups : array of shape (samples,), optional
        Each sample's cluster, such as its aircraft or subject. Give it whenever samples are
        related. Two to seven clusters are analysed within clusters.
    order : array of shape (samples,), optional
        Each sample's date or sequence number. Give it whenever samples follow each other in time,
        so that drift, seasons and overlapping windows invent nothing.
    censored : array of shape (samples,), optional
        Makes `y` a time to an event: true where the event had not come by then. `y` may also be
        scikit-survival's structured array.
    adjust_for : iterable of str, optional
        Scalars or curves that are known to matter. They stay in every model, and every step then
        asks what the other variables say beyond them.
    positive : label, optional
        The event class, to which odds ratios and the proposed rule refer. By default the rarest,
        or the last if that is at most half as common again.
    assigned : bool, optional
        Whether `y` is a condition of an experiment, or before and after. The answer then leads with
        how much the curves differ, and speaks of no events. By default that is so for classes in a
        paired study and, unless `positive` is given, for named classes of about one size.
    sample_name, cluster_name : str, optional
        What the answer calls a sample and a cluster, such as "landing" and "aircraft"; give an
        irregular plural as "larva/larvae". By default from the names of the id and cluster columns.
    outcome_words : (str, str), optional
        What samples with a low and a high outcome are, or do: ("shorter", "longer") or ("fail
        sooner", "last longer"). For two classes, the others and the event: ("normal", "long").
    keep : iterable of str, optional
        Variables that elimination never drops.
    features : WaveletFeatures or BasisFeatures, optional
        How curves become columns; by default `WaveletFeatures()`. Bases have no levels.
    task : {"auto", "regression", "classification", "ordinal", "count", "survival"}, default="auto"
        "auto" takes text and two values as classes, small whole numbers as ordered classes or a
        count, and gives ratios for a positive, skewed number. The answer says which it chose.
    alpha : float, default=0.05
        The level of the tests, at most 0.2.
    scale : {"raw", "rescaled"}, default="raw"
        Whether a variable's importance, or that per column, drives the elimination.
    level_scale : {"raw", "rescaled"}, default="rescaled"
        The same for levels.
    level_variables : iterable of str, optional
        The variables whose levels and time curve are wanted. By default up to six leading ones.
    effort : float, default=1.0
        Multiplies the trees of every forest. More finds weaker effects; the level holds at any.
    random_state : int, Generator, RandomState or None, default=0
        The seed.
    n_jobs : int or None, default=-1
        Threads; -1 for all cores. The result does not depend on it.
    progress : callable, optional
        Called with the current step and the share of the whole that is done.
    checkpoint : path, optional
        A folder that keeps finished work, so that the same call goes on where it was stopped.
        Other data or settings never reuse it.

    Returns
    -------
    Result
        The tables of each step, the design that was assumed, and notes.

    References
    ----------
    Gregorutti, Michel and Saint-Pierre (2015). Grouped variable importance with random forests
    and application to multiple functional data analysis.

    Examples
    --------
    >>> import fdaselect as fs
    >>> data = fs.simulate.planted_interval("level", n_samples=100)
    >>> analyze(data.curves, data.y, steps=["variables"]).selected
    ['signal']
    """
    check_alpha(alpha)
    if not (isinstance(effort, Real) and 0 < float(effort) <= _MAX_EFFORT):
        raise InputError(f"The effort must be above 0 and at most {_MAX_EFFORT}, not {effort!r}.")
    given, adjust_for = as_curves(curves, y, groups, order, censored), as_names(adjust_for)
    request = Request(
        _check_steps(steps),
        as_groups(given, [*as_names(keep), *adjust_for]),
        as_groups(given, adjust_for),
        positive,
        features or WaveletFeatures(),
        alpha,
        check_scale(scale),
        check_scale(level_scale),
        as_groups(given, level_variables or ()),
        float(effort),
        as_seed(random_state),
        n_jobs,
        word_settings(*default_nouns(given, y, groups), None)
        | word_settings(sample_name, cluster_name, outcome_words),
    )
    usable = drop_unusable(given)
    if unusable := [n for n in given.members_of(request.adjust_for) if n not in usable.names]:
        raise InputError(
            f"{option('adjust_for')} cannot allow for {listed(unusable)}: it is constant, or "
            "mostly missing. Fill it in, or leave it out."
        )
    # Our own threads fill the cores, and sums must not depend on how many BLAS would use.
    with single_threaded_blas():
        if progress:
            progress("features", 0.0)
        y = align_to_ids(y, given, "the target")
        cases = Cases.check(
            fingerprint_of(usable),
            y,
            align_to_ids(groups, given, "the clusters"),
            align_to_ids(given.order if order is None else order, given, "the order"),
            task,
            align_to_ids(censored, given, "the censoring"),
        )
        study = prepare(usable, cases, request)
        del cases  # Its fingerprint is a tenth of a large fleet's size.
        event = study.outcome.family.event(positive)
        store = None if checkpoint is None else Checkpoint(checkpoint, study.learner)
        found = _run_steps(study, Runner(study.learner, n_jobs, store, progress))
    if assigned is None:
        is_paired = study.outcome.design.contrast == "paired"
        is_event = positive is not None and not is_paired
        assigned = not is_event and study.outcome.family.looks_assigned(is_paired)
    result = replace(_result(study, found, y, event, task), assigned=bool(assigned))
    return with_alignment_caution(replace(result, rule=supported_rule(result)), given)


def _check_steps(steps: Iterable[str]) -> Sequence[str]:
    names = as_names(steps)
    for step in names or [""]:
        if step not in _PIPELINE:
            raise unknown("step", step, _PIPELINE)
    return [step for step in _PIPELINE if step in names]


def _run_steps(study: Study, runner: ForestRunner) -> Findings:
    steps = {name: _PIPELINE[name] for name in study.request.steps}
    given: Findings = {} if "variables" in steps else {"variables": rank_variables(study)}
    found = run_steps(steps, study, given, runner.portion(_FEATURES_SHARE, 1))
    found = combined(describe_data(adjusted_for_plots(study), found), found)
    runner.portion(0, 1, study.request.steps[-1]).report(1)
    return found


def _result(
    study: Study, found: Findings, y: ArrayLike, event: Contrast | None, task: str
) -> Result:
    request, curves, outcome = study.request, study.curves, study.outcome
    found["variables"] = found["variables"].rename_axis("variable").reset_index()
    return Result(
        target=str(getattr(y, "name", None) or "y"),
        target_unit=str(getattr(y, "attrs", {}).get("unit", "")),
        task=outcome.family.task if task == "auto" else task,
        family=outcome.family.name,
        reading=outcome.family.reading(),
        n_samples=len(outcome),
        n_clusters=outcome.design.n_clusters,
        n_cases=outcome.design.n_units,
        class_counts=dict(zip(map(str, outcome.classes), outcome.counts().tolist(), strict=False)),
        positive=event.label if event else "",
        design=state_design(outcome.design),
        alpha=request.alpha,
        chance_score=outcome.chance_score,
        **axis_fields(curves),
        units=units_of(curves),
        settings={
            "steps": request.steps,
            "task": task,
            "keep": request.keep,
            "adjust_for": request.adjust_for,
            "features": {"type": type(request.features).__name__, **request.features.get_params()},
            "alpha": request.alpha,
            "scale": request.scale,
            "level_scale": request.level_scale,
            "level_variables": request.level_variables or None,
            "effort": request.effort,
            "random_state": request.seed,
            **request.words,
        },
        gaps=study.gaps,
        bundle_of={n: curves.group_of(n) for n in curves.names if curves.group_of(n) != n},
        reading_plan=curves.reading_plan or {},
        versions={name: version(name) for name in _LIBRARIES},
        # A table without columns keeps those that `Record` declares.
        **{name: each for name, each in found.items() if getattr(each, "shape", None) != (0, 0)},
    )
