"""Mean curves against a reference or between conditions, where there is no outcome to predict."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..core.aliases import Doubles, Seed
from ..core.errors import InputError, listed, unknown
from ..core.notes import Note
from ..design import Design
from ..design.outcome import check_clusters
from ..design.structure import renumbered
from ..execution.blas import single_threaded_blas
from ..features.cleaning import refuse_infinities
from ..inference.differences import estimate_differences
from ..inputs.coerce import as_curves
from ..inputs.curves import Curves, CurvesLike
from ..inputs.estimator_input import as_seed
from ..inputs.ids import align_to_ids
from ..inputs.weights import refuses_sample_weight
from ..results import MAX_ALPHA, Comparison
from ..results.differences import pieces
from .description import axis_fields

_MIN_CASES = 6  # fewer have too few patterns of signs for a p-value below 0.05


@refuses_sample_weight
def one_sample(
    curves: CurvesLike,
    reference: ArrayLike | Mapping[str, ArrayLike] = 0,
    groups: ArrayLike | None = None,
    *,
    alpha: float = 0.05,
    random_state: Seed = 0,
) -> Comparison:
    """Find where the mean of each curve differs from a reference.

    Parameters
    ----------
    curves : Curves, or anything that `Curves` takes
        Samples with missing values are left out, and a note says so.
    reference : float, array of shape (times,), or mapping of these, default=0
        For all curves, or for each by name.
    groups : array of shape (samples,), optional
        Each sample's cluster, such as its subject. Each cluster counts as one case, by its mean.
    alpha : float, default=0.05
        The chance that the band misses the truth anywhere, at most 0.2.
    random_state : int, Generator, RandomState or None, default=0
        The seed.

    Returns
    -------
    Comparison
        Its `differences` and `regions` are those of the mean less the reference.

    References
    ----------
    Telschow and Schwartzman (2022). Simultaneous confidence bands for functional data using the
    Gaussian kinematic formula.

    Examples
    --------
    >>> values = np.random.default_rng(0).normal(size=(12, 30))
    >>> values[:, 10:15] += 3
    >>> one_sample(values).regions[["start", "end"]].to_numpy().tolist()
    [[10.0, 14.0]]
    """
    given = as_curves(curves, groups)
    references = (
        reference if isinstance(reference, Mapping) else dict.fromkeys(given.variables, reference)
    )
    for name in references.keys() - given.variables.keys():
        raise unknown("curve", name, given.variables)
    data = {name: given.part(name) for name in given.names}
    for name, curve in given.variables.items():
        own = np.asarray(references.get(name, np.nan), float)
        if own.shape not in ((), curve.times.shape) or not np.isfinite(own).all():
            raise InputError(
                f"The reference of {name!r} must be one number, or one for each of its "
                f"{len(curve.times)} times."
            )
        data[name] = replace(curve, values=curve.values - own)
    regressors = {"": np.ones(len(given))}
    return _compare(given.with_data(data), regressors, groups, "the reference", alpha, random_state)


@refuses_sample_weight
def compare(
    curves: CurvesLike,
    factors: pd.DataFrame | Mapping[str, ArrayLike],
    groups: ArrayLike | None = None,
    *,
    alpha: float = 0.05,
    random_state: Seed = 0,
) -> Comparison:
    """Find where the curves differ with each factor of an experiment, and with their interactions.

    Parameters
    ----------
    curves : Curves, or anything that `Curves` takes
        Samples with missing values are left out, and a note says so.
    factors : DataFrame or mapping of arrays of shape (samples,)
        Each sample's level of each factor, usually as text. Every level is compared with the first
        in sorted order, or in that of a pandas categorical.
    groups : array of shape (samples,), optional
        Each sample's cluster, such as its subject. Factors may vary within or between clusters.
    alpha : float, default=0.05
        The chance that any band misses the truth anywhere, at most 0.2.
    random_state : int, Generator, RandomState or None, default=0
        The seed.

    Returns
    -------
    Comparison
        `outcome_class` names the contrast. A main effect is a difference of means, in which the
        levels of the other factors count equally. The interaction of two factors is a difference
        of such differences.

    Examples
    --------
    >>> factors = {"arm": ["drug", "sham"] * 12, "visit": ["first"] * 12 + ["second"] * 12}
    >>> found = compare(np.random.default_rng(0).normal(size=(24, 30)), factors)
    >>> print(*found.differences["outcome_class"].unique(), sep="\\n")
    arm: sham - drug
    visit: second - first
    (arm: sham - drug) x (visit: second - first)
    """
    given, mains = as_curves(curves, groups, *(each for _, each in factors.items())), []
    for name, values in factors.items():
        levels = pd.Series(align_to_ids(values, given, f"the factor {name!r}"))
        if len(levels) != len(given) or levels.hasnans or levels.nunique() < 2:
            raise InputError(
                f"The factor {name!r} needs a level for each of the {len(given)} samples, and at "
                "least two different ones."
            )
        codes, labels = pd.factorize(levels, sort=True)
        names = {k: f"{name}: {labels[k]} - {labels[0]}" for k in range(1, len(labels))}
        mains.append({label: (codes == k) - 1 / len(labels) for k, label in names.items()})
    regressors = {label: column for each in mains for label, column in each.items()}
    for first, second in combinations(mains, 2):
        regressors |= {f"({a}) x ({b})": first[a] * second[b] for a, b in product(first, second)}
    if not regressors:
        raise InputError("Give at least one factor. Against a reference, use `one_sample`.")
    target = " and ".join(map(str, factors))
    return _compare(given, regressors, groups, target, alpha, random_state)


def _compare(
    curves: Curves,
    regressors: Mapping[str, Doubles],
    groups: ArrayLike | None,
    target: str,
    alpha: float,
    seed: Seed,
) -> Comparison:
    """Regress the curves on all `regressors` jointly. The one named "" is the mean itself."""
    if not curves.variables:
        raise InputError("There is no curve to compare. Give an array (samples, times).")
    refuse_infinities(curves)
    clusters = check_clusters(align_to_ids(groups, curves, "the clusters"), len(curves))
    gaps = np.any([np.isnan(each.values).any(axis=1) for each in curves.variables.values()], axis=0)
    rows, notes = np.flatnonzero(~gaps), list(curves.notes)
    if gaps.any():
        message = f"{gaps.sum()} of {len(gaps)} samples left out: a curve has missing values."
        notes.append(Note("dropped", message, ids=tuple(curves.ids[gaps])))
    if scalars := tuple(curves.scalars.columns):
        notes.append(
            Note("dropped", f"Not curves, so not compared: {listed(scalars)}.", variables=scalars)
        )
    units = renumbered(rows if clusters is None else clusters[rows])
    if (n_cases := len(np.unique(units))) < _MIN_CASES:
        raise InputError(
            f"Too few independent cases without missing values: {n_cases}, and at least "
            f"{_MIN_CASES} are needed."
        )
    columns, design = np.column_stack(list(regressors.values()))[rows], Design.of_units(units)
    if not np.allclose(design.within(columns), 0):
        design = replace(design, contrast="mixed")
    known = np.ones((len(rows), int("" not in regressors)))
    if np.linalg.matrix_rank(np.c_[known, columns]) < known.shape[1] + columns.shape[1]:
        raise InputError("Some combination of the factors' levels has no sample. Merge levels.")
    with single_threaded_blas():
        table, reference = estimate_differences(
            curves[rows].variables,
            dict(zip(regressors, columns.T, strict=True)),
            known,
            design,
            design.whiten,
            np.random.default_rng(as_seed(seed)),
            jointly=True,
        )
    return Comparison(
        target=target,
        task="regression",
        n_samples=len(rows),
        n_clusters=None if clusters is None else n_cases,
        n_cases=n_cases,
        alpha=alpha,
        assigned=True,
        **axis_fields(curves),
        units=curves.units,
        notes=tuple(notes),
        difference_estimates=table,
        critical_values=reference.table(),
        region_pieces=pieces(table, MAX_ALPHA),
    )
