"""The max-T permutation test: the best of many stretches, against the best after each shuffle."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..core.aliases import Doubles, Floats
from ..core.linear import orthonormal, standardised
from ..design import Design, draw_donors
from ..execution.threads import in_threads, stop_if_cancelled
from .channels import Channels
from .model import Fit
from .shapes import LEVEL, SHIFT, SLOPE, WIGGLES, Edges, Shape

_N_FINEST = 128  # stretches along a curve; locating refines the edges afterwards
_BLOCK = 512  # features at a time, to stay in the cache
_CLIP = 4.0  # standard deviations, or the rare extremes of a few features would set the bar for all
_STEPS_PER_SD = 127 / _CLIP
_MIN_NEW_SHARE = 1e-2  # of a feature's variance; less could be the rounding to bytes
_CLEAR = 0.01  # below this, p-values are too coarse to rank stretches, and gains do it


@dataclass(frozen=True)
class Hit:
    """A stretch on the coarse grid, what it would explain, and its family-wise p-value."""

    variable: str
    shape: Shape
    a: int
    b: int
    gain: float
    p_value: float


class Dictionary:
    """One variable's features on half-overlapping stretches of doubling widths, a byte each."""

    def __init__(self, channels: Channels) -> None:
        n, finest = channels.n_cells, max(channels.n_cells // _N_FINEST, 1)
        self.shapes: list[Shape] = []
        blocks, edges = [], []
        # A folded feature is a distance from the mean: it sees both extremes acting alike.
        plain = [(LEVEL, 1, False), (SLOPE, 1, False), (SHIFT, 2, False)]
        coarser = [(LEVEL, 4, True), (SLOPE, 4, True), *((shape, 4, False) for shape in WIGGLES)]
        for shape, times_finest, folded in plain + coarser:
            a, b = _grid(n, max(finest * times_finest, shape.min_width))
            columns = standardised(channels.features(shape, a, b))
            columns = standardised(np.abs(columns)) if folded else columns
            blocks.append(
                np.rint(np.clip(columns, -_CLIP, _CLIP) * _STEPS_PER_SD).astype(np.int8).T
            )
            edges.append((a, b))
            self.shapes += [shape] * len(a)
        self.features = np.vstack(blocks)
        self.a, self.b = np.hstack(edges)

    def scores(self, basis: Floats, residuals: Floats, rescale: bool) -> tuple[Floats, Floats]:
        """Each feature's gain, and its scores against `residuals` (rows, outputs, shuffles).

        With `rescale`, a score is measured against the feature's own shuffles, since one that is
        constant within clusters has far larger chance gains than one that is not.
        """
        gains = np.empty(len(self.features), np.float32)
        scores = np.empty((len(self.features), residuals.shape[2]), np.float32)
        for first in range(0, len(gains), _BLOCK):
            stop_if_cancelled()
            part = slice(first, first + _BLOCK)
            block = self.features[part].astype(np.float32)
            block -= block.mean(axis=1, keepdims=True)
            norms = np.einsum("ij,ij->i", block, block)
            new = np.maximum(norms - np.square(block @ basis).sum(axis=1), _MIN_NEW_SHARE * norms)
            products = (block @ residuals.reshape(len(basis), -1)).reshape(-1, *residuals.shape[1:])
            gains[part] = np.square(products[:, :, 0]).sum(axis=1) / (new + 1e-9)
            if rescale:
                products -= products.mean(axis=2, keepdims=True)
            squares = np.einsum("ijk,ijk->ik", products, products)
            # The constant keeps the round-off of a feature that no shuffle changes from scoring.
            scale = squares.mean(axis=1) + 1e-6 * gains[part] * new if rescale else new
            scores[part] = squares / (scale[:, None] + 1e-9)
        return gains, scores


def _grid(n: int, finest: int) -> tuple[Edges, Edges]:
    widths = {min(finest << k, n) for k in range(n.bit_length() + 1)}
    stretches = [
        (a, a + width)
        for width in sorted(widths)
        for a in [*range(0, n - width, max(width // 2, finest // 2, 1)), n - width]
    ]
    a, b = np.array(stretches).T
    return a, b


@dataclass(frozen=True, eq=False)
class Scan:
    """By variable, the gain and the family-wise p-value of each feature of its dictionary."""

    dictionaries: Mapping[str, Dictionary]
    gains: Mapping[str, Floats]
    p_values: Mapping[str, Doubles]

    def hits(self, level: float) -> list[Hit]:
        """Each variable's best stretch, if its p-value reaches `level`; the best first."""
        hits = []
        for name, p_values in self.p_values.items():
            passing = p_values <= min(max(2 * p_values.min(), _CLEAR), level)
            if passing.any():
                at, each = (
                    int(np.where(passing, self.gains[name], -1).argmax()),
                    self.dictionaries[name],
                )
                stretch = each.shapes[at], int(each.a[at]), int(each.b[at])
                hits.append(Hit(name, *stretch, float(self.gains[name][at]), float(p_values[at])))
        return sorted(hits, key=lambda hit: (max(hit.p_value, _CLEAR), -hit.gain))

    def p_value(self, variable: str, a: int, b: int) -> float:
        """The smallest among the variable's stretches that overlap [a, b)."""
        each = self.dictionaries[variable]
        return float(self.p_values[variable][(each.a < b) & (each.b > a)].min())


class Scanner:
    """Scans every variable against the same shuffles of the curves."""

    def __init__(
        self,
        dictionaries: Mapping[str, Dictionary],
        design: Design,
        n_shuffles: int,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        self._dictionaries, self._design, self._n_jobs = dictionaries, design, n_jobs
        rows = np.arange(len(design.units))
        donors = np.array([rows, *(draw_donors(design, rng) for _ in range(n_shuffles))])
        # Handing each residual to its row's donor does what shuffling every feature would.
        places = (donors * len(donors) + np.arange(len(donors))[:, None]).ravel()
        entries = np.ones(donors.size, np.float32), (places, np.tile(rows, len(donors)))
        self._hand_over = sparse.csr_array(entries, shape=(donors.size, len(rows)))

    def scan(self, fit: Fit) -> Scan:
        """What each stretch adds to `fit`."""
        known = fit.baseline.plain_basis
        basis = np.hstack([known, orthonormal(fit.term_columns, known)]).astype(np.float32)
        residuals = self._shuffled(fit.whiten(fit.residual).astype(np.float32), basis)
        rescale = not self._design.rows_are_units

        def scan_one(dictionary: Dictionary) -> tuple[Floats, Floats, Floats]:
            gains, scores = dictionary.scores(basis, residuals, rescale)
            return gains, scores[:, 0].copy(), scores.max(axis=0)

        scans = list(in_threads(scan_one, self._dictionaries.values(), self._n_jobs))
        # A shuffle that repeats the data must tie with it, whatever the rounding.
        maxima = np.sort(np.max([each[2] for each in scans], axis=0)) * (1 + 1e-4)
        gains, p_values, n = {}, {}, len(maxima)
        for name, (gain, observed, _) in zip(self._dictionaries, scans, strict=True):
            gains[name], p_values[name] = gain, (n - np.searchsorted(maxima, observed)) / n
        return Scan(self._dictionaries, gains, p_values)

    def _shuffled(self, residual: Floats, basis: Floats) -> Floats:
        """(rows, outputs, 1 + shuffles), each as free of the fit and as large as it came."""
        n_rows, n_outputs = residual.shape
        moved = (self._hand_over @ residual).reshape(n_rows, -1, n_outputs).transpose(0, 2, 1)
        moved = np.ascontiguousarray(moved - moved.mean(axis=0))
        before, flat = np.einsum("ijk,ijk->k", moved, moved), moved.reshape(n_rows, -1)
        flat -= basis @ (basis.T @ flat)
        return np.asarray(moved * np.sqrt(before / (np.einsum("ijk,ijk->k", moved, moved) + 1e-30)))
