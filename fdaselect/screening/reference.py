"""The norms of all variables of a reference, and the screening of samples against them."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..core.aliases import Floats, Mask, Rows
from ..core.errors import InputError, listed
from ..features.cleaning import refuse_infinities
from ..inputs.angles import Branch
from ..inputs.curves import Curves, CurvesLike
from ..inputs.layout import Layout
from ..inputs.matching import InputSchema
from ..inputs.scalars import ScalarEncoding
from ..results.screening import Labels, screening_table
from .calibration import Calibration
from .categories import CategoryNorm
from .findings import Finding, describe_category, describe_scan, strongest
from .norms import Norm
from .profiles import BAND_SHARES, Profile

_ROWS_AT_ONCE = 2000  # bounds the memory, however many samples are screened


@dataclass(frozen=True, eq=False)
class OrderedScalar:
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
    numbers: tuple[OrderedScalar, ...]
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
    def _expected(self) -> InputSchema:
        grids = {name: each.times for name, each in self._profiles.items()}
        return InputSchema(grids, dict(self.branches), self.layout)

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

    def screen(self, given: CurvesLike, needed: Collection[str] | None = None) -> pd.DataFrame:
        """The table of `Screening.samples`.

        If only some variables are `needed`, as by a model, a sample need not have the others.
        """
        curves = self.read(given)
        optional = [] if needed is None else [n for n in self.variables if n not in needed]
        curves = self._without_mismatches(curves, optional)
        found = self.findings(curves, np.arange(len(curves)), optional=optional)[0]
        p_values = self.calibration.p_values(found["score"].to_numpy())
        return screening_table(curves.ids, found, p_values, self.labels)

    def _without_mismatches(self, curves: Curves, optional: list[str]) -> Curves:
        for name in [each for each in optional if each in curves.names]:
            try:
                refuse_infinities(alone := curves.select([name]))
                self._findings(alone[:1], ())
            except InputError as error:
                if len(curves.names) == 1:
                    raise
                warnings.warn(f"{name!r} was not tested. {error}", stacklevel=2)
                curves = curves.select([each for each in curves.names if each != name])
        return curves

    def findings(
        self,
        curves: Curves,
        rows: Rows,
        tails: Sequence[int] = (0,),
        optional: Collection[str] = (),
    ) -> list[pd.DataFrame]:
        """The table of `strongest` for these `rows`, by each of the norms' `tails`."""
        tables = []
        for batch in np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1):
            found = self._findings(curves[batch], optional)
            tables.append([strongest(found, tail) for tail in tails])
        return [pd.concat(each, ignore_index=True) for each in zip(*tables, strict=True)]

    def _findings(self, given: Curves, optional: Collection[str]) -> dict[str, Finding]:
        curves = self.match(as_recorded(given))
        values = values_of(curves, self.numbers)
        norms = [each for each in self.norms if each.name in values]
        cells = {each.name: each.profile.cells(values[each.name]) for each in norms}
        found = {}
        for norm in norms:
            own = values[norm.name]
            scan = norm.scan(own, cells, _is_interpolated(given, norm))
            found[norm.name] = describe_scan(norm, own, scan)
        for category in self.categories:
            if (labels := curves.scalars.get(category.name)) is not None:
                scores = category.scores(labels)
                found[category.name] = describe_category(scores, labels.isna().to_numpy())
        for name in found.keys() & set(optional):
            found[name] = found[name].but_for(lacks(curves, name))
        return found


def _is_interpolated(given: Curves, norm: Norm) -> bool:
    """Whether the curve was recorded at other times than the reference."""
    if norm.name not in given.variables:
        return False
    times, grid = given.variables[norm.name].times, norm.profile.times
    return len(times) != len(grid) and not np.isin(grid, times).all()


def lacks(curves: Curves, name: str) -> Mask:
    """The samples that have no value of this curve or scalar."""
    if name in curves.variables:
        return np.asarray(np.isnan(curves.variables[name].values).all(axis=1))
    return curves.scalars[name].isna().to_numpy()


def values_of(curves: Curves, numbers: tuple[OrderedScalar, ...]) -> dict[str, Floats]:
    """(samples, times) of the curves, and (samples, 1) of the numbers that are there."""
    found = {name: curves.variables[name].values for name in sorted(curves.variables)}
    return found | {each.name: each.values(curves) for each in numbers if each.name in curves.names}


def as_recorded(curves: Curves) -> Curves:
    """With the gaps that a reader filled open again."""
    refuse_infinities(curves)
    data = {name: curves.part(name) for name in curves.names}
    for name, is_filled in curves.bridged.items():
        data[name] = replace(data[name], values=np.where(is_filled, np.nan, data[name].values))
    return curves.with_data(data)
