"""Which curves usually move together, and what is left of one given the others."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ..core.aliases import Columns, Doubles
from .summaries import Cells, Singles

MAX_PARTNERS = 3
MIN_EXPLAINED = 0.5
MIN_GAIN = 0.1
_WINSORISED_SHARE = 0.98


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
    means: Mapping[str, Singles], cell_times: Mapping[str, Doubles]
) -> dict[str, tuple[Partner, ...]]:
    """Regress each curve's changes from cell to cell on the others', by forward selection."""
    names, found = list(means), {}
    grids = {times.tobytes(): times for times in cell_times.values()}
    for key, grid in grids.items():
        nearest = [np.abs(grid[:, None] - cell_times[name]).argmin(axis=1) for name in names]
        changes = np.array([_changes(means[n][at]) for n, at in zip(names, nearest, strict=True)])
        products = changes @ changes.T
        for k, name in enumerate(names):
            if cell_times[name].tobytes() == key:
                chosen = _forward_selection(products, k)
                slopes = np.linalg.solve(products[np.ix_(chosen, chosen)], products[chosen, k])
                found[name] = tuple(
                    Partner(names[j], nearest[j], float(slope))
                    for j, slope in zip(chosen, slopes, strict=True)
                )
    return found


def _changes(means: Singles) -> Doubles:
    """As one winsorised vector, with 0 for what is missing."""
    changes = np.nan_to_num(np.diff(means, axis=0)).ravel().astype(float)
    limit = np.quantile(np.abs(changes), _WINSORISED_SHARE)
    return np.asarray(changes.clip(-limit, limit))


def _forward_selection(products: Doubles, target: int) -> list[int]:
    """The predictors of one variable, from the sums of products of all; none if they do poorly."""
    total = np.diag(products)
    left, with_target, chosen = total.copy(), products[target].copy(), []
    directions = np.empty((0, len(total)))
    for _ in range(MAX_PARTNERS):
        is_new = (left > 1e-3 * total) & (np.arange(len(total)) != target)
        gains = np.where(is_new, with_target**2, 0) / np.where(is_new, left, 1)
        best = int(gains.argmax())
        if gains[best] <= MIN_GAIN * max(left[target], 1e-6 * total[target]):
            break
        direction = (products[best] - directions[:, best] @ directions) / np.sqrt(left[best])
        directions = np.vstack([directions, direction])
        left, with_target = left - direction**2, with_target - direction * direction[target]
        chosen.append(best)
    return chosen if left[target] < (1 - MIN_EXPLAINED) * total[target] else []
