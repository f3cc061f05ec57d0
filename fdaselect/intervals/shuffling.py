"""A fit's residual under each shuffle of the design."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..core.aliases import Floats
from ..core.linear import orthonormal
from ..design import Design, draw_donors
from .dictionary import Dictionary
from .model import Fit

_BETWEEN_SHARE = 0.5  # a column with less leaves the shuffles most of its direction


@dataclass(frozen=True, eq=False)
class Scores:
    """Of a dictionary: by feature its gain and its score, and by shuffle the largest score."""

    gains: Floats
    observed: Floats
    maxima: Floats


@dataclass(frozen=True, eq=False)
class Shuffled:
    """A fit for a scan. The first of the `residuals` (rows, outputs, shuffles) is its own."""

    basis: Floats
    residuals: Floats
    rescale: bool

    def gains(self, dictionary: Dictionary) -> Floats:
        return dictionary.gains(self.basis, np.ascontiguousarray(self.residuals[:, :, 0]))

    def scores(self, dictionary: Dictionary, *, pooled: bool = False) -> Scores:
        """Each is about 1 by chance, whatever the fit. `pooled` features count as one."""
        gains, scores = dictionary.scores(self.basis, self.residuals, self.rescale)
        if pooled:
            gains, scores = gains.sum(keepdims=True), scores.mean(axis=0, keepdims=True)
        # A shuffle that repeats the data must tie with it, whatever the rounding.
        return Scores(gains, scores[:, 0].copy(), scores.max(axis=0) * (1 + 1e-4))


class Shuffles:
    """The data as it is, and then so many shuffles of the curves."""

    def __init__(self, design: Design, n_shuffles: int, rng: np.random.Generator) -> None:
        self._design, rows = design, np.arange(len(design.units))
        self._hand_overs = []
        for within in (False, True) if design.contrast == "mixed" else (False,):
            drawn = (draw_donors(design, rng, within=within) for _ in range(n_shuffles))
            donors = np.array([rows, *drawn])
            places = (donors * len(donors) + np.arange(len(donors))[:, None]).ravel()
            entries = np.ones(donors.size, np.float32), (places, np.tile(rows, len(donors)))
            self._hand_overs.append(sparse.csr_array(entries, shape=(donors.size, len(rows))))

    def moved(self, fit: Fit) -> Floats:
        return self._moved(fit.whiten(fit.residual).astype(np.float32))

    def _moved(self, residual: Floats) -> Floats:
        """(rows, outputs, shuffles): each residual handed to its row's donor.

        That does what shuffling every feature would. The parts between and within units each
        take the donors that suit them.
        """
        if self._design.contrast == "mixed":
            within = self._design.within(residual)
            moved = self._hand_overs[0] @ (residual - within) + self._hand_overs[1] @ within
        else:
            moved = self._hand_overs[0] @ residual
        moved = moved.reshape(len(residual), -1, residual.shape[1]).transpose(0, 2, 1)
        return np.ascontiguousarray(moved - moved.mean(axis=0))

    def of(self, fit: Fit) -> Shuffled:
        """Each shuffled residual is as free of the fit, and as large, as it came."""
        basis, residual = self._basis(fit), fit.whiten(fit.residual).astype(np.float32)
        moved = self._moved(residual - basis @ (basis.T @ residual))
        before, flat = (
            list(map(_sums_of_squares, self._strata(moved))),
            moved.reshape(len(moved), -1),
        )
        flat -= basis @ (basis.T @ flat)
        strata = self._strata(moved)
        for stratum, size in zip(strata, before, strict=True):
            stratum *= np.sqrt(size / (_sums_of_squares(stratum) + 1e-30))
        return Shuffled(basis, sum(strata[1:], strata[0]), not self._design.rows_are_units)

    def _basis(self, fit: Fit) -> Floats:
        """The fit's columns, unweighted, and the units' means of those that mostly mark units.

        An effect may be steeper within units than between them. Without those means (Mundlak's
        device), that would stay in the residual, and no shuffle would be like it.
        """
        known = fit.baseline.plain_basis
        basis = np.hstack([known, orthonormal(fit.term_columns, known)])
        if self._design.contrast == "mixed":
            means, sizes, _ = np.linalg.svd(basis - self._design.within(basis), full_matrices=False)
            basis = np.hstack([basis, orthonormal(means[:, sizes**2 > _BETWEEN_SHARE], basis)])
        return basis.astype(np.float32)

    def _strata(self, moved: Floats) -> list[Floats]:
        """The parts within and between units, if both count. A fit may take far more of one."""
        if self._design.contrast != "mixed":
            return [moved]
        within = self._design.within(moved.reshape(len(moved), -1)).reshape(moved.shape)
        return [within, moved - within]


def _sums_of_squares(residuals: Floats) -> Floats:
    return np.asarray(np.einsum("ijk,ijk->k", residuals, residuals))


def share_above(maxima: Floats, scores: Floats) -> Floats:
    """The max-T p-value of each score: the share of the shuffles' `maxima` that reach it."""
    return np.asarray((len(maxima) - np.searchsorted(np.sort(maxima), scores)) / len(maxima))
