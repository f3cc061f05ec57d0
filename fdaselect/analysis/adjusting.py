"""Allowing for what is known: the variables in `adjust_for`, as columns and as a study."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from ..core.aliases import Doubles
from ..core.errors import InputError, listed, option
from ..core.linear import orthonormal
from ..inputs.curves import Curve
from ..intervals.baseline import Baseline, Block
from ..intervals.search import IntervalSearch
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
def known_blocks(study: Study) -> tuple[Block, ...]:
    """Scalars as splines or indicators; curves as principal components and their own intervals."""
    names, request = adjusted_names(study), study.request
    scalars = study.curves.scalars[[name for name in names if name in study.curves.scalars]]
    baseline, left_out = Baseline(study.outcome).with_scalars(scalars)
    if left_out:
        raise InputError(
            f"{option('adjust_for')} cannot allow for {listed(left_out)}: that would take more "
            f"than half of the {baseline.n_cases} independent cases. Name fewer, or coarser ones."
        )
    if not (curves := {name: study.curves.variables[name] for name in study.curves_of(names)}):
        return baseline.blocks
    search = IntervalSearch(curves, baseline, request.alpha, request.rng("known curves"))
    model = search.run(baseline, {}).fit.as_baseline()
    n_each = int(
        np.clip(baseline.n_cases // _CASES_PER_COMPONENT // len(curves), 1, _MAX_COMPONENTS)
    )
    return model.plus(Block((n,), _components(curve, n_each)) for n, curve in curves.items()).blocks


def _components(curve: Curve, n_most: int) -> Doubles:
    centred = curve.values - curve.values.mean(axis=0, dtype=float)
    scores, sizes, _ = randomized_svd(centred, min(n_most, *centred.shape), random_state=0)
    left = 1 - np.cumsum(sizes**2) / np.square(centred).sum()
    return np.asarray(scores[:, : 1 + (left > _UNEXPLAINED).sum()] * np.sqrt(len(centred)))


def freed(study: Study) -> Study:
    """The study with every other curve as if the known variables were the same for all."""
    return _adjusted(study)[0] if study.request.adjust_for else study


def beyond_known(study: Study) -> Study:
    """The freed study with the known variables among the nuisance of its design."""
    return _adjusted(study)[1] if study.request.adjust_for else study


@once_per_study
def _adjusted(study: Study) -> tuple[Study, Study]:
    """Curves are adjusted before their columns are: a peak or a count does not merely shift."""
    columns = orthonormal(Baseline(study.outcome, known_blocks(study)).columns)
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
