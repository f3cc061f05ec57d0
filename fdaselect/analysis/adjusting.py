"""Adjusting for the covariates in `adjust_for`, as columns and as a residualised study."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from ..core.aliases import Doubles
from ..core.errors import InputError, listed, option
from ..core.linear import orthonormal, principal_components, spline_columns, standardised
from ..inference.scanner import Scanner
from ..inference.stepwise import Stepwise
from ..inference.whitening import count_cases
from ..inference.working_model import Baseline
from ..inputs.curves import Curve
from ..inputs.scalars import as_columns
from ..stretches.bins import bin_means
from .sharing import once_per_study
from .study import Study, on_curves

_MAX_COMPONENTS = 40  # of a covariate curve; they resolve about a fortieth of its length
_CASES_PER_COMPONENT = 5  # so that covariate curves take at most a fifth of the degrees of freedom
# Noise of this relative size hides what rounding leaves of a fully explained curve.
_ROUND_OFF = 1e-4
_UNEXPLAINED = 1e-3  # the share of a curve's variance that may stay outside its components


def covariate_names(study: Study) -> list[str]:
    """The names of the usable covariates, with each bundle replaced by its members."""
    return study.curves.members_of(study.request.adjust_for)


@once_per_study
def covariate_baseline(study: Study) -> Baseline:
    """The outcome with the covariates' columns, which every regression of the study holds.

    A scalar enters as a spline or as indicators. A curve enters as its principal components, and as
    the terms that a stepwise search selects from it.
    """
    names, request = covariate_names(study), study.request
    scalars = study.curves.scalars[[name for name in names if name in study.curves.scalars]]
    known, left_out = scalar_columns(scalars, Baseline(study.outcome, {}))
    n_cases = count_cases(study.outcome.design)
    if left_out:
        raise InputError(
            f"{option('adjust_for')} cannot allow for {listed(left_out)}: that would take more "
            f"than half of the {n_cases} independent cases. Name fewer, or coarser ones."
        )
    if curves := study.curves_of(names):
        baseline, rng = Baseline(study.outcome, dict(known)), request.rng("known curves")
        scanner = Scanner(study.curves.select(curves), {}, baseline, rng, request.n_jobs)
        terms = Stepwise(scanner).select()
        n_each = int(np.clip(n_cases // _CASES_PER_COMPONENT // len(curves), 1, _MAX_COMPONENTS))
        for name in curves:
            own = (term.columns(baseline.n_spline) for term in terms if term.variable == name)
            known[name] = np.hstack(
                [*own, _leading_components(study.curves.variables[name], n_each)]
            )
    return Baseline(study.outcome, known)


def scalar_columns(
    scalars: pd.DataFrame, baseline: Baseline
) -> tuple[dict[str, Doubles], list[str]]:
    """Each scalar's columns for a regression: a spline for a number, indicators for a category.

    With the baseline, they may use half of the degrees of freedom. Also returns the names of those
    that do not fit in, which are the least related to the outcome.
    """
    room = count_cases(baseline.design) // 2 - baseline.columns.shape[1]
    plain, left_out = {name: as_columns(scalars[name]) for name in sorted(scalars.columns)}, []
    targets = standardised(baseline.outcome.targets)
    for name in sorted(plain, key=lambda n: -np.square(standardised(plain[n]).T @ targets).mean()):
        if plain[name].shape[1] <= room:
            room -= plain[name].shape[1]
        else:
            left_out.append(name)
            del plain[name]
    numbers = [name for name, each in plain.items() if each.shape[1] == 1]
    n_spline = min(2 * baseline.n_spline, 1 + max(room, 0) // max(len(numbers), 1))
    return plain | {name: spline_columns(plain[name][:, 0], n_spline) for name in numbers}, left_out


def _leading_components(curve: Curve, limit: int) -> Doubles:
    """The fewest standardised principal components that hold nearly all of a curve's variance."""
    scores = principal_components(bin_means(curve.values)[0])
    left = 1 - np.cumsum(scores.var(axis=0)) / scores.var(axis=0).sum()
    return standardised(scores[:, : min(1 + (left > _UNEXPLAINED).sum(), limit)])


def with_residualised_curves(study: Study) -> Study:
    """The study with the covariates regressed out of every other curve. The outcome stays."""
    return _residualise(study)[0] if study.request.adjust_for else study


def residualised_study(study: Study) -> Study:
    """The study with the covariates regressed out of the curves, columns and learnt outcome."""
    return _residualise(study)[1] if study.request.adjust_for else study


@once_per_study
def _residualise(study: Study) -> tuple[Study, Study]:
    """Compute both residualised studies: that of the curves alone, and the whole one.

    Curves are residualised before their columns are computed, since a peak or a count is not linear
    in them.
    """
    columns = orthonormal(covariate_baseline(study).columns)
    design = replace(study.outcome.design, nuisance=sparse.csr_array(columns))
    data, rng = {n: study.curves.part(n) for n in study.curves.names}, study.request.rng("freeing")
    for name in sorted(set(study.curves.variables) - set(covariate_names(study))):
        values = data[name].values
        blur = _ROUND_OFF * values.std(axis=0).max() * rng.standard_normal(values.shape, np.float32)
        data[name] = replace(data[name], values=design.adjust(values) + values.mean(axis=0) + blur)
    free = on_curves(study, study.curves.with_data(data))
    outcome = replace(free.outcome, design=design)
    learner = replace(free.learner, outcome=outcome).adjusted()
    return free, replace(free, outcome=outcome, learner=learner)


def adjusted_for_plots(study: Study) -> Study:
    """The study with curves and a numeric outcome adjusted for the covariates, means kept."""
    outcome = study.outcome
    if study.request.adjust_for:
        recorded = replace(residualised_study(study).outcome, values=outcome.family.y)
        y = recorded.adjusted().values
        family = replace(outcome.family, y=y + (recorded.values.mean() - y.mean()))
        outcome = replace(outcome, family=family)
    return replace(with_residualised_curves(study), outcome=outcome)
