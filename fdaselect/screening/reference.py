"""The norms of all variables of a reference, and the screening of samples against them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..core.aliases import Floats, Rows
from ..core.errors import InputError, listed
from ..design.structure import renumbered
from ..features.cleaning import refuse_infinities
from ..inputs.angles import Branch
from ..inputs.curves import Curves, CurvesLike
from ..inputs.layout import Layout
from ..inputs.matching import Expected
from ..inputs.scalars import ScalarEncoding
from ..results.screening import Labels, screening_table
from . import findings
from .calibration import Calibration
from .categories import CategoryNorm, fit_category_norm
from .norms import Norm, Scan, fit_norm
from .profiles import BAND_SHARES, Profile
from .relations import find_partners

MIN_SAMPLES = 10
MAX_SAMPLES = 2000  # of a reference: more would not move its centres and spreads
ODD_SHARE = 0.1
"""Of the samples in one set, so many may share a fault without hiding each other."""

_N_FOLDS = 5
_ROWS_AT_ONCE = 1000  # bounds the memory, however many samples are screened


@dataclass(frozen=True, eq=False)
class Number:
    """How a scalar that has an order is read. A yes-or-no value that is blank means no."""

    name: str
    encoding: ScalarEncoding
    is_flag: bool

    def values(self, curves: Curves) -> Floats:
        given = curves.scalars[self.name]
        is_blank = given.isna().to_numpy()[:, None] & (not self.is_flag)
        return np.where(is_blank, np.nan, self.encoding.encode(given))


@dataclass(frozen=True, eq=False)
class Reference:
    """What ordinary samples are like. It holds no value of any one of them.

    Attributes
    ----------
    norms : tuple of Norm
        Of the curves and the `numbers`.
    n_samples, n_clusters : int
        Of all the samples, of which it may have been fitted to some.
    """

    norms: tuple[Norm, ...]
    numbers: tuple[Number, ...]
    categories: tuple[CategoryNorm, ...]
    calibration: Calibration
    branches: tuple[tuple[str, Branch], ...]
    layout: Layout
    time_zero: str
    n_samples: int
    n_clusters: int

    @property
    def variables(self) -> list[str]:
        return [each.name for each in self.norms] + [each.name for each in self.categories]

    @property
    def labels(self) -> Labels:
        layout = self.layout
        dates = tuple(each.name for each in self.numbers if each.encoding.kind != "number")
        axis = layout.time_name, layout.time_unit, self.time_zero, layout.axis_falls
        return Labels(*axis, dict(layout.units), dates)

    @property
    def _profiles(self) -> dict[str, Profile]:
        """Of the curves."""
        numbers = {each.name for each in self.numbers}
        return {each.name: each.profile for each in self.norms if each.name not in numbers}

    @property
    def bands(self) -> pd.DataFrame:
        names = [f"q{100 * share:02.0f}" for share in BAND_SHARES]
        tables = [
            pd.DataFrame(each.bands.T.astype(float), columns=names).assign(
                variable=name, time=each.times
            )
            for name, each in self._profiles.items()
        ]
        table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
        return table.reindex(columns=["variable", "time", *names])

    @property
    def _expected(self) -> Expected:
        grids = {name: each.times for name, each in self._profiles.items()}
        return Expected(grids, dict(self.branches), self.layout)

    def read(self, given: CurvesLike) -> Curves:
        """As curves, which have the reference's names if they had none."""
        return self._expected.read(given)

    def match(self, given: CurvesLike) -> Curves:
        """The variables that the reference has too, on its grids and in its units."""
        curves = self.read(given)
        if not (shared := [name for name in self.variables if name in curves.names]):
            raise InputError(
                f"The samples have {listed(curves.names)}, and the reference has none of these, "
                f"but {listed(self.variables)}."
            )
        return self._expected.match(curves, shared)

    def screen(self, given: CurvesLike) -> pd.DataFrame:
        """The table of `Screening.samples`."""
        curves = self.read(given)
        found = self.findings(curves, np.arange(len(curves)))
        p_values = self.calibration.p_values(found["score"].to_numpy())
        return screening_table(curves.ids, found, p_values, self.labels)

    def findings(self, curves: Curves, rows: Rows) -> pd.DataFrame:
        batches = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
        matched = (self.match(_as_recorded(curves[batch])) for batch in batches)
        return pd.concat(map(self._findings, matched), ignore_index=True)

    def _findings(self, curves: Curves) -> pd.DataFrame:
        values = _values(curves, self.numbers)
        norms = [each for each in self.norms if each.name in values]
        cells = {each.name: each.profile.cells(values[each.name]) for each in norms}
        found = {n.name: findings.of_scan(n, n.scan(values[n.name], cells)) for n in norms}
        for each in self.categories:
            if (labels := curves.scalars.get(each.name)) is not None:
                is_blank = labels.isna().to_numpy()
                found[each.name] = findings.of_category(each.scores(labels), is_blank)
        return findings.strongest(found)


def fit_reference(
    curves: Curves, rows: Rows, clusters: Rows, max_samples: int = MAX_SAMPLES
) -> Reference:
    """From these `rows`, which are taken to be ordinary, and their `clusters`."""
    some = _evenly(clusters, max_samples)
    reference = _fit(curves[rows[some]], renumbered(clusters[some]), 0.0, explain=False)[0]
    return replace(reference, n_samples=len(rows), n_clusters=len(np.unique(clusters)))


def screen_within(curves: Curves, rows: Rows, clusters: Rows) -> tuple[Reference, pd.DataFrame]:
    """Each sample against the clusters other than its own. `rows` are all, in canonical order."""
    by_cluster = np.argsort(clusters, kind="stable")
    rows, clusters = rows[by_cluster], clusters[by_cluster]
    if len(rows) <= MAX_SAMPLES:
        reference, found = _fit(curves[rows], clusters, ODD_SHARE, explain=True)
    else:
        parts = []
        for fold in range(min(_N_FOLDS, clusters.max() + 1)):
            held, rest = (
                np.flatnonzero((clusters % _N_FOLDS == fold) == is_in) for is_in in (1, 0)
            )
            some = rest[_evenly(clusters[rest], MAX_SAMPLES)]
            reference = _fit(curves[rows[some]], renumbered(clusters[some]), ODD_SHARE, False)[0]
            parts.append(reference.findings(curves, rows[held]).set_axis(held))
        found = pd.concat(parts).sort_index()
    scores, as_given = found["score"].to_numpy(), np.argsort(rows)
    p_values = Calibration.fit(scores, clusters, ODD_SHARE).p_values(scores, clusters)
    table = screening_table(curves.ids, found.iloc[as_given], p_values[as_given], reference.labels)
    return replace(reference, n_samples=len(rows), n_clusters=int(clusters.max()) + 1), table


def _evenly(clusters: Rows, n_most: int) -> Rows:
    """Places spread over the clusters, in order of cluster."""
    n_taken = min(len(clusters), n_most)
    return np.argsort(clusters, kind="stable")[np.arange(n_taken) * len(clusters) // n_taken]


def _fit(
    given: Curves, clusters: Rows, odd_share: float, explain: bool
) -> tuple[Reference, pd.DataFrame]:
    """With the held-out findings, if `explain`. `clusters` count from 0 and do not decrease."""
    curves = _as_recorded(given)
    encodings = {n: ScalarEncoding.learn(curves.scalars[n]) for n in sorted(curves.scalars.columns)}
    numbers = tuple(
        Number(name, each, curves.scalars[name].dtype.kind == "b")
        for name, each in encodings.items()
        if each.kind != "category" and not each.levels
    )
    norms, categories, found = [], [], {}
    scores = np.full(len(curves), -np.inf)
    for norm, scan in _fit_norms(curves, numbers, clusters, odd_share):
        norms.append(norm)
        scores = np.maximum(scores, scan.scores.max(axis=(0, 1)))
        if explain:
            found[norm.name] = findings.of_scan(norm, scan)
    for name in sorted(encodings.keys() - {each.name for each in numbers}):
        category, own = fit_category_norm(name, curves.scalars[name], clusters)
        categories.append(category)
        scores = np.maximum(scores, own)
        found[name] = findings.of_category(own, curves.scalars[name].isna().to_numpy())
    reference = Reference(
        tuple(norms),
        numbers,
        tuple(categories),
        Calibration.fit(scores, clusters, odd_share),
        tuple(curves.branches.items()),
        curves.layout,
        curves.time_zero,
        len(curves),
        int(clusters.max()) + 1,
    )
    return reference, findings.strongest(found) if explain else pd.DataFrame()


def _fit_norms(
    curves: Curves, numbers: tuple[Number, ...], clusters: Rows, odd_share: float
) -> Iterator[tuple[Norm, Scan]]:
    values = _values(curves, numbers)
    times = {name: curve.times for name, curve in sorted(curves.variables.items())}
    profiles = {n: Profile.fit(v, times.get(n, np.array([np.nan]))) for n, v in values.items()}
    cells = {name: profiles[name].cells(each) for name, each in values.items()}
    moving = [name for name in times if len(times[name]) > 1]
    partners = find_partners(
        {name: cells[name].means for name in moving},
        {name: profiles[name].cell_times for name in moving},
    )
    for name, each in values.items():
        own = partners.get(name, ())
        yield fit_norm(name, profiles[name], own, each, cells, clusters, odd_share)


def _values(curves: Curves, numbers: tuple[Number, ...]) -> dict[str, Floats]:
    """(samples, times) of the curves, and (samples, 1) of the numbers that are there."""
    found = {name: curves.variables[name].values for name in sorted(curves.variables)}
    return found | {each.name: each.values(curves) for each in numbers if each.name in curves.names}


def _as_recorded(curves: Curves) -> Curves:
    """With the gaps that a reader filled open again."""
    refuse_infinities(curves)
    data = {name: curves.part(name) for name in curves.names}
    for name, is_filled in curves.bridged.items():
        data[name] = replace(data[name], values=np.where(is_filled, np.nan, data[name].values))
    return curves.with_data(data)
