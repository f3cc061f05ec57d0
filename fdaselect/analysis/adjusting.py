"""Allowing for what is known: the variables in `adjust_for`, as columns and as a study."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from ..core.aliases import Doubles
from ..core.errors import InputError, listed, option
from ..core.linear import orthonormal, spline_columns, standardised
from ..inference.known import Baseline, principal_components
from ..inference.scanner import Scanner
from ..inference.stepwise import Stepwise
from ..inference.whitening import count_cases
from ..inputs.curves import Curve
from ..inputs.scalars import as_columns
from ..stretches.cells import as_cells
from .sharing import once_per_study
from .study import Study, on_curves

_MAX_COMPONENTS = 40  # hold a curve to about a fortieth of its length
_CASES_PER_COMPONENT = 5
_ROUND_OFF = 1e-4  # of its spread: hides what rounding leaves of a curve that is fully explained
_UNEXPLAINED = 1e-3  # of a curve's variance may stay outside its components


def adjusted_names(study: Study) -> list[str]:
    """The usable variables and scalars that the analysis allows for."""
    return study.curves.members_of(study.request.adjust_for)


@once_per_study
def known_baseline(study: Study) -> Baseline:
    """Scalars as splines or indicators; curves as principal components and their own intervals."""
    names, request = adjusted_names(study), study.request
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
            known[name] = np.hstack([*own, _components(study.curves.variables[name], n_each)])
    return Baseline(study.outcome, known)


def scalar_columns(
    scalars: pd.DataFrame, baseline: Baseline
) -> tuple[dict[str, Doubles], list[str]]:
    """Numbers as splines and text as indicators, which with the baseline fill half of the cases.

    Also returns those that do not fit in, which are the least related to the outcome.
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


def _components(curve: Curve, n_most: int) -> Doubles:
    scores = principal_components(as_cells(curve.values)[0])
    left = 1 - np.cumsum(scores.var(axis=0)) / scores.var(axis=0).sum()
    return standardised(scores[:, : min(1 + (left > _UNEXPLAINED).sum(), n_most)])


def freed(study: Study) -> Study:
    """The study with every other curve as if the known variables were the same for all."""
    return _adjusted(study)[0] if study.request.adjust_for else study


def beyond_known(study: Study) -> Study:
    """The freed study with the known variables among the nuisance of its design."""
    return _adjusted(study)[1] if study.request.adjust_for else study


@once_per_study
def _adjusted(study: Study) -> tuple[Study, Study]:
    """Curves are adjusted before their columns are: a peak or a count does not merely shift."""
    columns = orthonormal(known_baseline(study).columns)
    design = replace(study.outcome.design, nuisance=sparse.csr_array(columns))
    data, rng = {n: study.curves.part(n) for n in study.curves.names}, study.request.rng("freeing")
    for name in sorted(set(study.curves.variables) - set(adjusted_names(study))):
        values = data[name].values
        blur = _ROUND_OFF * values.std(axis=0).max() * rng.standard_normal(values.shape, np.float32)
        data[name] = replace(data[name], values=design.adjust(values) + values.mean(axis=0) + blur)
    free = on_curves(study, study.curves.with_data(data))
    outcome = replace(free.outcome, design=design)
    learner = replace(free.learner, outcome=outcome).adjusted()
    return free, replace(free, outcome=outcome, learner=learner)


def as_shown(study: Study) -> Study:
    """For plots: curves and a numeric outcome as if the known variables were the same for all."""
    outcome = study.outcome
    if study.request.adjust_for:
        recorded = replace(beyond_known(study).outcome, values=outcome.family.y)
        y = recorded.adjusted().values
        family = replace(outcome.family, y=y + (recorded.values.mean() - y.mean()))
        outcome = replace(outcome, family=family)
    return replace(freed(study), outcome=outcome)
