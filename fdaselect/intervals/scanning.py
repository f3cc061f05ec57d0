"""Is anything left to find? The best of many stretches, against the best after shuffling."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..outcome import Outcome
from ..selection.resampling import shuffle_rows
from ..threads import in_threads, stop_if_cancelled
from .channels import Channels
from .model import CLIP, Fit, standardised
from .shapes import LEVEL, SHIFT, SLOPE, WIGGLES, Edges, Floats, Shape

_N_FINEST = 128
_BLOCK = 512
_STEPS_PER_SD = 127 / CLIP
_MIN_NEW_SHARE = 1e-2


@dataclass(frozen=True)
class Hit:
    """A variable's best stretch on the coarse grid. `folded` if both extremes act alike."""

    variable: str
    shape: Shape
    a: int
    b: int
    folded: bool
    gain: float
    p_value: float


class Dictionary:
    """One variable's features on half-overlapping stretches of doubling widths, a byte each."""

    def __init__(self, channels: Channels) -> None:
        n, finest = channels.n_cells, max(channels.n_cells // _N_FINEST, 1)
        self.labels: list[tuple[Shape, int, int, bool]] = []
        blocks = []
        plain = [(LEVEL, 1, False), (SLOPE, 1, False), (SHIFT, 2, False)]
        coarser = [(LEVEL, 4, True), (SLOPE, 4, True), *((shape, 4, False) for shape in WIGGLES)]
        for shape, times_finest, folded in plain + coarser:
            a, b = _grid(n, max(finest * times_finest, shape.min_width))
            columns = standardised(channels.features(shape, a, b))
            columns = standardised(np.abs(columns)) if folded else columns
            # Clipped, or the rare extremes of a few features would set the bar for all.
            blocks.append(np.rint(np.clip(columns, -CLIP, CLIP) * _STEPS_PER_SD).astype(np.int8).T)
            self.labels += [
                (shape, i, j, folded) for i, j in zip(a.tolist(), b.tolist(), strict=True)
            ]
        self.features = np.vstack(blocks)

    def gains(self, basis: Any, residuals: Any) -> Any:
        """(features, shuffles), from residuals (rows, outputs, shuffles)."""
        gains = np.empty((len(self.features), residuals.shape[2]), np.float32)
        for first in range(0, len(gains), _BLOCK):
            stop_if_cancelled()
            block = self.features[first : first + _BLOCK].astype(np.float32)
            block -= block.mean(axis=1, keepdims=True)
            norms = np.einsum("ij,ij->i", block, block)
            new = np.maximum(norms - np.square(block @ basis).sum(axis=1), _MIN_NEW_SHARE * norms)
            products = (block @ residuals.reshape(len(basis), -1)).reshape(-1, *residuals.shape[1:])
            gains[first : first + _BLOCK] = np.square(products).sum(axis=1) / (new[:, None] + 1e-9)
        return gains


def _grid(n: int, finest: int) -> tuple[Edges, Edges]:
    widths = {min(finest << k, n) for k in range(n.bit_length() + 1)}
    stretches = [
        (a, a + width)
        for width in sorted(widths)
        for a in [*range(0, n - width, max(width // 2, finest // 2, 1)), n - width]
    ]
    a, b = np.array(stretches).T
    return a, b


class Scanner:
    """Scans every variable against the same shuffles of the rows."""

    def __init__(
        self,
        dictionaries: Mapping[str, Dictionary],
        outcome: Outcome,
        n_shuffles: int,
        rng: np.random.Generator,
        n_jobs: int | None,
    ) -> None:
        self._dictionaries, self._n_jobs, self._clustered = dictionaries, n_jobs, outcome.clustered
        shuffles = (shuffle_rows(outcome, rng) for _ in range(n_shuffles))
        self._orders = np.column_stack([np.arange(len(outcome)), *shuffles])

    def scan(self, fit: Fit, level: float) -> list[Hit]:
        """Each variable's best stretch, if its family-wise p-value reaches `level`; best first."""
        shuffled: Floats = fit.residual[self._orders].transpose(0, 2, 1)
        shuffled = fit.unexplained(shuffled.reshape(len(shuffled), -1)).reshape(shuffled.shape)
        shuffled *= np.sqrt(fit.error / (np.square(shuffled).sum(axis=(0, 1)) + 1e-300))
        residuals, basis = shuffled.astype(np.float32), fit.basis.astype(np.float32)

        def scan_one(dictionary: Dictionary) -> tuple[Any, Any, Any]:
            gains = dictionary.gains(basis, residuals)
            observed = gains[:, 0].copy()
            if self._clustered:
                # A feature that is constant within clusters has far larger chance gains.
                gains /= gains.mean(axis=1, keepdims=True) + 1e-30
            return observed, gains[:, 0].copy(), gains.max(axis=0)

        scans = list(in_threads(scan_one, self._dictionaries.values(), self._n_jobs))
        maxima = np.sort(np.max([scan[2] for scan in scans], axis=0))
        hits = []
        for (name, dictionary), (gain, score, _) in zip(
            self._dictionaries.items(), scans, strict=True
        ):
            p_values = (len(maxima) - np.searchsorted(maxima, score)) / len(maxima)
            passing = p_values <= min(max(2 * p_values.min(), 0.01), level)
            if passing.any():
                best = int(np.where(passing, gain, -1).argmax())
                hits.append(Hit(name, *dictionary.labels[best], float(gain[best]), p_values[best]))
        return sorted(hits, key=lambda hit: (max(hit.p_value, 0.01), -hit.gain))
