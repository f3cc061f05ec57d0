"""`analyze`: checking the request, and running its steps in turn."""

from collections.abc import Iterable, Sequence
from importlib.metadata import version
from itertools import accumulate, pairwise
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from ..checkpoint import Checkpoint
from ..coerce import as_curves
from ..curves import Curves
from ..errors import InputError, listed, unknown
from ..estimator_input import as_seed
from ..features.cleaning import drop_unusable, fill_from_other_samples
from ..features.transformers import CurveFeatures, WaveletFeatures
from ..notes import Note
from ..outcome import Outcome, Task, check_outcome
from ..results import Result, check_alpha
from ..runner import Progress, Runner
from ..selection import resampling
from ..selection.elimination import Scale, check_scale
from ..selection.learners import ForestLearner
from . import diagnostics
from .levels import analyze_levels
from .portraits import portray
from .study import N_FOLDS, Study, prepare
from .supports import time_curves
from .timing import analyze_intervals
from .variables import find_significant, leading_variables, rank_variables, select_variables

STEPS = ("variables", "test", "levels", "intervals")

_SHARE_OF_TIME = {"features": 2, "variables": 22, "test": 30, "levels": 39, "intervals": 7}
_MIN_CLASS_ROWS = 3
_LIBRARIES = (
    "fdaselect",
    "numpy",
    "scipy",
    "pandas",
    "numba",
    "PyWavelets",
    "scikit-learn",
    "statsmodels",
)


def analyze(
    curves: Any,
    y: ArrayLike,
    *,
    steps: Iterable[str] = STEPS,
    groups: ArrayLike | None = None,
    keep: Iterable[str] = (),
    features: CurveFeatures | None = None,
    task: Task = "auto",
    alpha: float = 0.05,
    scale: Scale = "raw",
    level_scale: Scale = "rescaled",
    level_variables: Iterable[str] | None = None,
    random_state: Any = 0,
    n_jobs: int | None = -1,
    progress: Progress | None = None,
    checkpoint: str | PathLike[str] | None = None,
) -> Result:
    """Find which curves predict `y`, at which scale and when.

    Args:
        curves: `Curves`; an FDataGrid, FDataBasis or FDataIrregular; an array (samples, times,
            variables); a wide DataFrame; or `{name: (samples, times) array or (samples,) scalar}`.
        y: One number or class per sample, in the same order.
        steps: Any of "variables" (elimination), "test" (p-values), "levels" and "intervals".
        groups: Each sample's cluster, such as its aircraft. Give it whenever samples are related.
        keep: Variables that elimination never drops.
        features: `WaveletFeatures()` by default, or `BasisFeatures`, which have no levels.
        task: "auto" takes text, two values, and up to ten whole numbers as classes.
        alpha: The level of the tests, at most 0.2.
        scale: Whether "raw" or "rescaled" (per column) importance drives the elimination of
            variables.
        level_scale: The same for levels.
        level_variables: The variables whose levels and time curve are wanted. By default up to
            six leading ones.
        random_state: The seed.
        n_jobs: Threads; -1 for all cores. The result does not depend on it.
        progress: Called with the current step and the share of the whole that is done.
        checkpoint: A folder that keeps finished work, so that the same call goes on where it was
            stopped. Other data or settings never reuse it.

    Examples:
        >>> import fdaselect as fs
        >>> data = fs.simulate.planted_interval("level", n_samples=100)
        >>> analyze(data.curves, data.y, steps=["variables"]).selected
        ['signal']
    """
    steps, keep = _check_steps(steps), _names(keep)
    check_alpha(alpha)
    check_scale(scale)
    check_scale(level_scale)
    features, seed = features or WaveletFeatures(), as_seed(random_state)
    given = as_curves(curves)
    outcome = check_outcome(y, len(given), groups, task)
    _check_enough(outcome, steps)
    rng = np.random.default_rng(seed)
    splits = resampling.make_splits(outcome, N_FOLDS, 0, rng)
    curves = fill_from_other_samples(drop_unusable(given), rng)
    wanted = _usable_names(given, curves, _names(level_variables or ()))
    settings = {
        "steps": steps,
        "task": outcome.task,
        "keep": keep,
        "features": {"type": type(features).__name__, **features.get_params()},
        "alpha": alpha,
        "scale": scale,
        "level_scale": level_scale,
        "level_variables": wanted or None,
        "random_state": seed,
    }
    keep = _usable_names(given, curves, keep)

    # Our own threads fill the cores, and sums must not depend on how many BLAS would use.
    with threadpool_limits(1):
        if progress:
            progress("features", 0.0)
        study = prepare(curves, outcome, splits, features, seed, n_jobs)
        learner = ForestLearner(study.coded, outcome)
        store = None if checkpoint is None else Checkpoint(checkpoint, _fingerprint(study))
        runners = _share_out(Runner(learner, n_jobs, store, progress), steps)
        if "variables" in steps:
            found = select_variables(study, runners["variables"], keep, scale)
        else:
            found = {"variables": rank_variables(study, runners["features"], scale)}
        if "test" in steps:
            found |= find_significant(study, runners["test"], found["variables"], alpha)
        ranking = list(found["variables"].index)
        leading = wanted or leading_variables(study, found["variables"])
        if "levels" in steps:
            found |= analyze_levels(study, runners["levels"], ranking, leading, alpha, level_scale)
        if "intervals" in steps and curves.variables:
            found |= analyze_intervals(study, runners["intervals"].portion(0, 0.8), alpha)
            if isinstance(features, WaveletFeatures) and (names := study.curves_of(leading)):
                found["time_curve"] = time_curves(
                    study, runners["intervals"].portion(0.8, 1), names
                )
        found |= _describe(study, found, leading, steps)
    runners[steps[-1]].report(1)
    return Result(
        target=str(getattr(y, "name", None) or "y"),
        task=outcome.task,
        n_samples=len(outcome),
        n_clusters=None if groups is None else outcome.n_clusters,
        alpha=alpha,
        chance_score=1 / len(outcome.classes) if outcome.classes else 0.0,
        time_name=curves.time_name,
        time_unit=curves.time_unit,
        units={name: curve.unit for name, curve in curves.variables.items() if curve.unit},
        settings=settings,
        versions={name: version(name) for name in _LIBRARIES},
        **found | {"variables": found["variables"].rename_axis("variable").reset_index()},
    )


def _names(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _check_steps(steps: Iterable[str]) -> list[str]:
    steps = _names(steps)
    for step in steps or [""]:
        if step not in STEPS:
            raise unknown("step", step, STEPS)
    return [step for step in STEPS if step in steps]


def _check_enough(outcome: Outcome, steps: Sequence[str]) -> None:
    tests = steps != ["variables"]
    resampling.check_size(
        outcome, resampling.MIN_CLUSTERS_TO_TEST if tests else resampling.MIN_CLUSTERS_TO_SPLIT
    )
    if rare := [
        c for c, n in zip(outcome.classes, outcome.counts(), strict=False) if n < _MIN_CLASS_ROWS
    ]:
        raise InputError(
            f"Too few rows in the class {listed(rare)}: each needs at least {_MIN_CLASS_ROWS}. "
            "Merge it with another class or leave its rows out; if the target is meant to be a "
            "number, correct the values that are text."
        )


def _usable_names(given: Curves, usable: Curves, names: Sequence[str]) -> list[str]:
    """The names as groups: a bundle for its members, and without those that were left out."""
    bundle_of = {member: name for name, members in given.bundles.items() for member in members}
    for name in names:
        if name not in [*given.names, *given.bundles]:
            raise unknown("variable", name, [*given.names, *given.bundles])
    groups = dict.fromkeys(bundle_of.get(name, name) for name in names)
    return [name for name in groups if name in usable.names or name in usable.bundles]


def _fingerprint(study: Study) -> tuple[Any, ...]:
    outcome = study.outcome
    return study.coded, outcome.values, len(outcome.classes), outcome.clusters


def _share_out(runner: Runner, steps: Sequence[str]) -> dict[str, Runner]:
    """A runner for each step, which reports that step's share of the whole."""
    names = ["features", *steps]
    edges = list(accumulate((_SHARE_OF_TIME[name] for name in names), initial=0))
    return {
        name: runner.portion(start / edges[-1], end / edges[-1], name)
        for name, (start, end) in zip(names, pairwise(edges), strict=True)
    }


def _describe(
    study: Study, found: dict[str, Any], leading: Sequence[str], steps: Sequence[str]
) -> dict[str, Any]:
    """The fields of a result that describe the data, from a sample of its rows."""
    rng = np.random.default_rng((study.seed, 10))
    rows = study.outcome.thin(np.arange(len(study.outcome)), diagnostics.MAX_ROWS, rng)
    curves = study.curves if len(rows) == len(study.outcome) else study.curves[rows]
    outcome = study.outcome.take(rows)
    notes = [note for note in curves.notes if note.kind != "missing"]
    notes += diagnostics.find_cautions(curves, outcome)
    if "levels" in steps and "levels" not in found:
        notes.append(
            Note("dropped", "Levels were skipped: only wavelet features of curves have any.")
        )
    with_intervals = found.get("interval_candidates", {"variable": []})["variable"]
    names = list(dict.fromkeys([*study.curves_of(leading), *with_intervals]))
    described = {"notes": tuple(notes), "twins": diagnostics.find_twins(curves)}
    return described | portray(study, curves, outcome, names)
