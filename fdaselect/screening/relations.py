"""Which curves usually move together, and what is left of one given the others."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..core.aliases import Columns, Doubles, Floats
from .summaries import Cells, Singles

_MAX_PARTNERS = 3
_MIN_EXPLAINED = 0.5  # of the variance: with less, the residual is much like the curve itself
_MIN_GAIN = 0.1  # of the variance that is left, for each further partner
_COLLINEAR = 1e-3  # of a candidate's variance, left beside the partners that are chosen
_WINSORISED_SHARE = 0.98  # so that a few wild values neither make nor break a relation
_MAX_SAMPLES = 200  # with 32 cells each, they give a slope to a few percent


@dataclass(frozen=True, eq=False)
class Partner:
    """A term of a curve's regression on others: `slope` times the nearest `cells` of this one."""

    name: str
    cells: Columns
    slope: float


def residual(own: Cells, partners: tuple[Partner, ...], cells: Mapping[str, Cells]) -> Cells:
    """It is missing wherever a partner is."""
    left = own.means
    for each in partners:
        left -= each.slope * cells[each.name].means[each.cells] if each.name in cells else np.nan
    known = ~np.isnan(left)
    return Cells(np.where(known, left, 0), known.astype(np.float32))


def find_partners(
    means: Mapping[str, Singles], cell_times: Mapping[str, Doubles], n_clusters: int
) -> dict[str, tuple[Partner, ...]]:
    """Regress each curve's changes from cell to cell on the others', or failing that its level."""
    names, found = list(means), {}
    for grid in {times.tobytes(): times for times in cell_times.values()}.values():
        nearest = [np.abs(grid[:, None] - cell_times[name]).argmin(axis=1) for name in names]
        levels = [
            each[at, :: 1 + each.shape[1] // _MAX_SAMPLES]
            for each, at in zip(means.values(), nearest, strict=True)
        ]
        # Each cluster shows many changes, but may show only one level.
        fits = [
            (_products([np.diff(each, axis=0) for each in levels]), n_clusters * (len(grid) - 1)),
            (_products(levels), n_clusters),
        ]
        for k, name in enumerate(names):
            if np.array_equal(cell_times[name], grid):
                slopes = _forward_selection(*fits[0], k) or _forward_selection(*fits[1], k)
                found[name] = tuple(Partner(names[j], nearest[j], slopes[j]) for j in slopes)
    return found


def _products(variables: list[Floats]) -> Doubles:
    """The sums of products of winsorised values, with 0 for what is missing."""
    values = np.nan_to_num(np.array([each.ravel() for each in variables], float))
    limits = np.quantile(np.abs(values), _WINSORISED_SHARE, axis=1, keepdims=True)
    values = values.clip(-limits, limits)
    return np.asarray(values @ values.T)


def _forward_selection(products: Doubles, n_cases: int, target: int) -> dict[int, float]:
    """The slopes of one variable's predictors, best first; none if they explain little."""
    total = np.diag(products)
    # Twice what the best of so many candidates would gain by chance.
    min_gain = max(_MIN_GAIN, 4 * np.log(2 * len(total)) / n_cases)
    left, with_target = total.copy(), products[target].copy()
    chosen, directions = list[int](), np.empty((0, len(total)))
    while len(chosen) < _MAX_PARTNERS and left[target] > _COLLINEAR * total[target]:
        is_candidate = (left > _COLLINEAR * total) & (np.arange(len(total)) != target)
        gains = with_target**2 / np.where(is_candidate, left, np.inf)
        best = int(gains.argmax())
        if gains[best] <= min_gain * left[target]:
            break
        direction = (products[best] - directions[:, best] @ directions) / np.sqrt(left[best])
        directions = np.vstack([directions, direction])
        left, with_target = left - direction**2, with_target - direction * direction[target]
        chosen.append(best)
    if left[target] >= (1 - _MIN_EXPLAINED) * total[target]:
        return {}
    slopes = np.linalg.solve(products[np.ix_(chosen, chosen)], products[chosen, target])
    return dict(zip(chosen, slopes.tolist(), strict=True))
