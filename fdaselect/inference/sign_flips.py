"""The null distribution, from giving each independent block of residuals a random sign.

Unlike a permutation, that leaves every row its own variance (Hemerik, Goeman and Finos, 2020).
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from ..core.aliases import Doubles, Floats
from ..core.linear import NEGLIGIBLE_VARIANCE
from ..design import Design

_MIN_BLOCKS = 20  # fewer units have so few patterns of signs that flipping them whole costs power
_MAX_BLOCKS = 200  # bounds the cost; units that share a sign still give a valid test
# With fewer exceedances, a fitted tail replaces counting (Knijnenburg and others, 2009).
_N_COUNTED = 10
_TAIL_SHARE = 0.1  # the tail is fitted to this share of the maxima
_SMALLEST_P = 1e-12  # the fitted tail is extrapolated no further
_FLIP_RANGE = (299, 999)  # the fewest still leave thirty maxima to fit the tail to
_FLIP_BUDGET = 10_000_000  # statistics in one scan: about a twentieth of a second


def count_flips(n_statistics: int) -> int:
    """How many flips to draw for so many statistics, within a budget of time."""
    return int(np.clip(_FLIP_BUDGET // max(n_statistics, 1), *_FLIP_RANGE))


@dataclass(frozen=True, eq=False)
class BlockResiduals:
    """A residual as a sum of blocks, each with its projection on a model's basis taken out.

    Attributes
    ----------
    columns : array of shape (rows, blocks)
        Equal to `(raw - on_basis @ basis.T).T`. Products are far quicker in that form.
    raw : array of shape (blocks, rows), usually sparse
    on_basis : array of shape (blocks, columns of the basis)
    """

    columns: Doubles
    raw: Doubles | sparse.sparray
    on_basis: Doubles


class SignFlips:
    """Random signs for blocks of rows. A block is one independent unit, or several.

    With `by_row`, and only a few units of exchangeable rows, each unit's mean is one block and each
    row's departure from that mean is another.

    Attributes
    ----------
    signs : array of shape (blocks, flips)
    smallest_p : float
        The chance that a flip repeats the data, below which no p-value can lie.
    """

    def __init__(
        self, design: Design, n_flips: int, rng: np.random.Generator, *, by_row: bool
    ) -> None:
        self._design, n_units, units = design, design.n_units, design.units
        self._of_means = self._of_departures = units % _MAX_BLOCKS
        if by_row and n_units < _MIN_BLOCKS and design.sequence is None:
            # The two departures of a pair are one number.
            own = n_units + np.where(
                design.sizes[units] > 2, n_units + np.arange(len(units)), units
            )
            self._of_departures = np.unique(own, return_inverse=True)[1] % _MAX_BLOCKS + n_units
        n_blocks = self._of_departures.max() + 1
        self.signs = rng.choice(np.array([-1, 1], np.float32), (n_blocks, n_flips))
        self.smallest_p = max(2.0 ** (1 - len(np.unique(self._of_departures))), _SMALLEST_P)

    def split(self, residual: Doubles, basis: Doubles) -> BlockResiduals:
        """Split a residual (rows,) into its blocks, and project `basis` out of each.

        Each block is scaled back to its norm before the projection, as in HC2 (MacKinnon and White,
        1985).
        """
        rows, parts = np.arange(len(residual)), np.zeros((len(residual), len(self.signs)))
        departures = self._design.within(residual[:, None])[:, 0]
        parts[rows, self._of_means] = residual - departures
        parts[rows, self._of_departures] += departures
        before = np.einsum("ij,ij->j", parts, parts)
        if self._design.contrast != "between":
            own = slice(self._of_departures.min(), None)
            is_centred = self._design.contrast == "paired" or own.start > 0
            parts[:, own] = self._design.within(parts[:, own]) if is_centred else parts[:, own]
        fitted = basis.T @ parts
        left = parts - basis @ fitted
        after = np.einsum("ij,ij->j", left, left)
        round_off = NEGLIGIBLE_VARIANCE * before.sum() or 1
        scales = np.sqrt(before / (after + round_off))
        # Each row is in two blocks at most, unless centring has spread it over its whole unit.
        is_sparse = np.count_nonzero(parts) <= 2 * len(parts)
        raw = sparse.csc_array(parts.T) if is_sparse else parts.T
        return BlockResiduals(left * scales, raw * scales[:, None], (fitted * scales).T)


@dataclass(frozen=True, eq=False)
class MaxT:
    """The null distribution of the largest of many statistics (Westfall and Young, 1993).

    It is a table of rising `critical` values and their falling family-wise `p_values`.
    """

    critical: Doubles
    p_values: Doubles

    @classmethod
    def of_maxima(cls, maxima: Floats, smallest_p: float) -> "MaxT":
        """From each flip's maximum, with an exponential tail (Winkler and others, 2016)."""
        critical, n = np.sort(maxima.astype(float)), len(maxima)
        p_values = np.r_[np.arange(n + 1, 1, -1) / (n + 1), _SMALLEST_P]
        tail = critical[-int(_TAIL_SHARE * n) :]
        scale = max(tail.mean() - tail[0], 1e-9)
        rises = scale * np.log(p_values[-_N_COUNTED] / p_values[-_N_COUNTED:])
        critical = np.r_[critical, critical[-1] + rises[-1] - rises[-2]]
        critical[-_N_COUNTED:] = np.maximum(critical[-_N_COUNTED:], critical[-_N_COUNTED] + rises)
        return cls(critical, np.maximum(p_values, smallest_p))

    def p_value(self, statistic: Floats | float) -> Doubles:
        """The family-wise p-value of an observed statistic."""
        return np.asarray(np.exp(np.interp(statistic, self.critical, np.log(self.p_values))))

    def table(self) -> pd.DataFrame:
        """The critical values and their p-values, as a result keeps them."""
        return pd.DataFrame({"t": self.critical, "p_value": self.p_values})

    def at(self, alpha: float) -> float:
        """The critical value at the family-wise level `alpha`."""
        return float(np.interp(-np.log(alpha), -np.log(self.p_values), self.critical))
