"""Columns that detect patterns wherever they lie, within and across curves, by convolution.

The dilated kernels and their biases are those of MiniRocket (Dempster, Schmidt and Webb, 2021). The
first differences and the mean excess are from MultiRocket (Tan, Dempster, Bergmeir and Webb, 2022).
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np

from ..core.aliases import Columns, Doubles, Floats
from .kernel_sizes import N_BIASES, N_LANES, N_TAPS

_KERNELS = np.array(list(combinations(range(N_TAPS), 3)))  # MiniRocket's 84, by their heavy taps
_SET_SIZE = len(_KERNELS) // 4  # a random quarter, so that equal work covers more dilations
_MAX_MIXED = 9  # curves in one series, as in MiniRocket
_VALUES_AT_ONCE = 100_000  # of one series: 400 kB, which stay in a core's own cache

COLUMNS_PER_SET = 2 * N_BIASES * _SET_SIZE
MIN_LENGTH = N_TAPS + 1


@dataclass(frozen=True, eq=False)
class Patterns:
    """Sets of random convolution kernels. Each set runs along one mixture of curves on one grid.

    Attributes
    ----------
    names : tuple of str
        Of the curves.
    centres : array of shape (curves,)
        Their overall means, which are subtracted.
    mixing : array of shape (sets, curves)
        Each curve's weight in the series that a set reads.
    orders, dilations : arrays of shape (sets,)
        The order of the differences that a set reads, 0 or 1, and the distance between its taps.
    taps : array of shape (sets, kernels, 3)
        The three of a kernel's nine taps that weigh 2. The others weigh -1.
    biases : array of shape (sets, kernels, biases)
        The thresholds with which a kernel's response is compared.
    """

    names: tuple[str, ...]
    centres: Doubles
    mixing: Doubles
    orders: Columns
    dilations: Columns
    taps: Columns
    biases: Floats

    @classmethod
    def draw(cls, curves: Mapping[str, Floats], n_sets: int, rng: np.random.Generator) -> Patterns:
        """Draw `n_sets` sets of kernels. A bias is a quantile of a random sample's response."""
        values = list(curves.values())
        (n_samples, length), orders = values[0].shape, np.arange(n_sets) % 2
        longest = (length - orders - 1) / (N_TAPS - 1)
        dilations = (longest ** np.linspace(0, 1, n_sets)).astype(np.intp)
        n_mixed = (min(len(values), _MAX_MIXED) + 1) ** rng.random((n_sets, 1))
        is_mixed = rng.random((n_sets, len(values))).argsort(axis=1) < n_mixed.astype(int)
        spreads = np.array([each.std(dtype=float) or 1 for each in values])
        taps = _KERNELS[rng.random((n_sets, len(_KERNELS))).argsort(axis=1)[:, :_SET_SIZE]]
        drawn = cls(
            tuple(curves),
            np.array([each.mean(dtype=float) for each in values]),
            is_mixed * rng.choice([-1, 1], is_mixed.shape) / spreads,
            orders,
            dilations,
            taps,
            np.empty(0),
        )
        biases = np.empty((n_sets, _SET_SIZE, N_BIASES), np.float32)
        centred, kernels = drawn._centred(curves), np.arange(_SET_SIZE)
        for k, dilation in enumerate(dilations):
            examples = rng.integers(n_samples, size=_SET_SIZE)
            series = drawn._mixed_series([each[examples] for each in centred], k)
            n_times = length - orders[k]
            shifted = np.array([series[:, j * dilation :][:, :n_times] for j in range(N_TAPS)])
            responses = 3 * shifted[taps[k].T, kernels].sum(axis=0) - shifted.sum(axis=0)
            responses.sort(axis=1)
            shares = (np.arange(N_BIASES) + rng.random((_SET_SIZE, 1))) / N_BIASES
            biases[k] = responses[kernels[:, None], (shares * n_times).astype(int)]
        # Rounded curves often give a bias exactly, and round-off must not decide such a tie.
        return replace(drawn, biases=biases + np.float32(1e-4))

    @property
    def ownership(self) -> Doubles:
        """Each curve's share (columns, curves) in each column: equal among those of its mixture."""
        is_mixed = self.mixing != 0
        return np.repeat(is_mixed / is_mixed.sum(axis=1, keepdims=True), COLUMNS_PER_SET, axis=0)

    def __call__(self, curves: Mapping[str, Floats], X: Floats) -> Floats:
        """The columns of these samples: how often each bias is exceeded, and the mean excess."""
        # Imported here, so that a model without patterns starts without numba.
        from .convolution import Convolution, convolve_and_pool

        n_blocks, length = -(-len(X) // N_LANES), curves[self.names[0]].shape[1]
        whole = np.zeros((len(self.names), n_blocks * N_LANES, length), np.float32)
        whole[:, : len(X)] = self._centred(curves)
        blocks = whole.reshape(len(self.names), n_blocks, N_LANES, length).mT.copy()
        pooled = np.empty((len(self.taps), COLUMNS_PER_SET, n_blocks, N_LANES), np.float32)
        totals = np.empty((length, N_LANES), np.float32)
        step = _VALUES_AT_ONCE // N_LANES // length + 1
        for some in (slice(first, first + step) for first in range(0, n_blocks, step)):
            out = np.empty((len(blocks[0, some]), _SET_SIZE, 2, N_BIASES, N_LANES), np.float32)
            for k, dilation in enumerate(self.dilations.tolist()):
                series = self._mixed_series(list(blocks[:, some]), k)
                taps, biases = (np.ascontiguousarray(each[k]) for each in (self.taps, self.biases))
                own = totals[: length - self.orders[k]]
                convolve_and_pool(Convolution(series, dilation, taps, biases, own, out))
                out[:, :, 1] /= np.maximum(out[:, :, 0], 1)
                pooled[k, :, some] = out.reshape(len(out), COLUMNS_PER_SET, N_LANES).swapaxes(0, 1)
        return pooled.reshape(len(self.taps) * COLUMNS_PER_SET, -1).T[: len(X)]

    def _centred(self, curves: Mapping[str, Floats]) -> list[Floats]:
        pairs = zip(self.names, self.centres, strict=True)
        return [(curves[name] - centre).astype(np.float32) for name, centre in pairs]

    def _mixed_series(self, centred: list[Floats], k: int) -> Floats:
        """The series that set `k` reads: the curves mixed, differenced and padded with zeros.

        Time is the second axis of each curve.
        """
        weights, margin = self.mixing[k].tolist(), N_TAPS // 2 * self.dilations[k]
        mixed = reduce(np.add, (w * each for w, each in zip(weights, centred, strict=True) if w))
        length = mixed.shape[1] - self.orders[k] + 2 * margin
        padded = np.zeros((len(mixed), length, *mixed.shape[2:]), np.float32)
        padded[:, margin:-margin] = mixed[:, 1:] - mixed[:, :-1] if self.orders[k] else mixed
        return padded
