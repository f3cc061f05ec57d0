"""Fitting a reference, and screening one set of samples against itself."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..core.aliases import Floats, Rows
from ..design.structure import renumbered
from ..inputs.angles import full_turn_of, is_direction
from ..inputs.curves import Curves
from ..inputs.scalars import ScalarEncoding
from ..results.screening import screening_table
from .calibration import ODD_SHARE, Calibration, are_gross
from .categories import fit_category_norm
from .findings import Finding, describe_category, describe_scan, strongest
from .norms import Norm, Scan, fit_norm
from .profiles import Profile
from .reference import OrderedScalar, Reference, as_recorded, values_of
from .relations import find_partners

MAX_SAMPLES = 2000  # of a reference: more would not move its centres and spreads
_N_FOLDS = 3  # of a larger set
_PLAIN, _TRIMMED = 0, -1  # the tails of norms that were fitted with `_ODD_SHARES`
_ODD_SHARES = (0.0, ODD_SHARE)


def fit_reference(
    curves: Curves, rows: Rows, clusters: Rows, max_samples: int = MAX_SAMPLES
) -> Reference:
    """From these `rows`, which are taken to be ordinary, and their `clusters`."""
    some = _spread_over(clusters, max_samples)
    reference = _fit(curves[rows[some]], renumbered(clusters[some]), [0.0])[0]
    return replace(reference, n_samples=len(rows), n_clusters=len(np.unique(clusters)))


def screen_within(curves: Curves, rows: Rows, clusters: Rows) -> tuple[Reference, pd.DataFrame]:
    """Each sample against the clusters but its own. `rows` are all, in canonical order.

    Samples that share a fault widen its tail, and so hide each other. Trimmed tails show them,
    but also every minority of a mixed fleet. So those count only where they make a discovery.
    """
    by_cluster = np.argsort(clusters, kind="stable")
    rows, clusters = rows[by_cluster], clusters[by_cluster]
    reference, (found, trimmed) = _held_out_findings(curves, rows, clusters)
    is_gross = are_gross(trimmed["score"].to_numpy(), clusters)
    found.loc[is_gross] = trimmed.loc[is_gross]
    scores, as_given = found["score"].to_numpy(), np.argsort(rows)
    p_values = Calibration.fit(scores, clusters).own_p_values(scores, clusters)
    table = screening_table(curves.ids, found.iloc[as_given], p_values[as_given], reference.labels)
    return replace(reference, n_samples=len(rows), n_clusters=int(clusters.max()) + 1), table


def _held_out_findings(
    curves: Curves, rows: Rows, clusters: Rows
) -> tuple[Reference, list[pd.DataFrame]]:
    """By the plain tails and by the trimmed ones. A large set is screened a fold at a time."""
    if len(rows) <= MAX_SAMPLES:
        reference, findings = _fit(curves[rows], clusters, _ODD_SHARES, describe=True)
        return reference, [strongest(findings, tail) for tail in (_PLAIN, _TRIMMED)]
    folds, tables = clusters % _N_FOLDS, []
    for fold in np.unique(folds):
        held, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        some = rest[_spread_over(clusters[rest], MAX_SAMPLES)]
        reference = _fit(curves[rows[some]], renumbered(clusters[some]), _ODD_SHARES)[0]
        found = reference.findings(curves, rows[held], (_PLAIN, _TRIMMED))
        tables.append([each.set_axis(held) for each in found])
    return reference, [pd.concat(each).sort_index() for each in zip(*tables, strict=True)]


def _spread_over(clusters: Rows, n_most: int) -> Rows:
    """Places taken evenly, in order of cluster."""
    n_taken = min(len(clusters), n_most)
    return np.argsort(clusters, kind="stable")[np.arange(n_taken) * len(clusters) // n_taken]


def _fit(
    given: Curves, clusters: Rows, odd_shares: Sequence[float], describe: bool = False
) -> tuple[Reference, dict[str, Finding]]:
    """With the held-out findings, if it is to `describe` them. `clusters` rise from 0."""
    curves = as_recorded(given)
    encodings = {n: ScalarEncoding.learn(curves.scalars[n]) for n in sorted(curves.scalars.columns)}
    # An encoding's own filler is the median, which is one sample's value.
    numbers = tuple(
        OrderedScalar(name, replace(each, filler=0.0), curves.scalars[name].dtype.kind == "b")
        for name, each in encodings.items()
        if each.kind != "category" and not each.levels
    )
    values, scores = values_of(curves, numbers), np.full(len(curves), -np.inf)
    norms, categories, findings = [], [], {}
    for norm, scan in _fit_norms(curves, values, clusters, odd_shares):
        norms.append(norm)
        scores = np.maximum(scores, scan.scores[_PLAIN].max(axis=(0, 1)))
        if describe:
            findings[norm.name] = describe_scan(norm, values[norm.name], scan)
    for name in sorted(encodings.keys() - values.keys()):
        category, held_out = fit_category_norm(name, curves.scalars[name], clusters)
        categories.append(category)
        scores = np.maximum(scores, held_out)
        if describe:
            findings[name] = describe_category(held_out, curves.scalars[name].isna().to_numpy())
    reference = Reference(
        norms=tuple(norms),
        numbers=numbers,
        categories=tuple(categories),
        calibration=Calibration.fit(scores, clusters),
        branches=tuple(curves.branches.items()),
        layout=curves.layout,
        time_zero=curves.time_zero,
        n_samples=len(curves),
        n_clusters=int(clusters.max()) + 1,
    )
    return reference, findings


def _fit_norms(
    curves: Curves, values: dict[str, Floats], clusters: Rows, odd_shares: Sequence[float]
) -> Iterator[tuple[Norm, Scan]]:
    """One at a time, since a scan takes more memory than the curve."""
    times = {name: curve.times for name, curve in sorted(curves.variables.items())}
    profiles = {
        name: Profile.fit(each, times.get(name, np.array([np.nan])), _turn(curves, name))
        for name, each in values.items()
    }
    cells = {name: profiles[name].cells(each) for name, each in values.items()}
    moving = [name for name in times if len(times[name]) > 1]
    partners = find_partners(
        {name: cells[name].means for name in moving},
        {name: profiles[name].cell_times for name in moving},
        int(clusters.max()) + 1,
    )
    for name, each in values.items():
        own = partners.get(name, ())
        yield fit_norm(name, profiles[name], own, each, cells, clusters, odd_shares)


def _turn(curves: Curves, name: str) -> float | None:
    """Also of a direction that stays clear of the seam here, since new samples may not."""
    if name in curves.branches:
        return curves.branches[name].turn
    return full_turn_of(curves.units.get(name, "")) if is_direction(name) else None
