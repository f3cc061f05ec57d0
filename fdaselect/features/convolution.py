"""The compiled loop of `Patterns`. Sixteen samples lie side by side, and fill one vector."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.aliases import Columns, Floats
from ..forest.jit import Struct, entry, inner
from ..forest.jit import vectors as v
from .kernel_sizes import N_BIASES, N_LANES, N_TAPS


@dataclass(frozen=True, eq=False)
class Convolution(Struct):
    """One set of kernels, and the series that it runs along.

    A kernel weighs its three `taps` by 2 and the others by -1. The series is padded by four
    dilations at each end, which only every second kernel reads.
    """

    series: Floats  # (blocks, padded times, lanes)
    dilation: int
    taps: Columns  # (kernels, 3)
    biases: Floats  # (kernels, biases)
    totals: Floats  # scratch (times, lanes): the sum of all nine taps
    out: Floats  # (blocks, kernels, 2, biases, lanes)


@inner
def _at(series: Floats, time: int) -> Any:
    return v.load(series, time * N_LANES, N_LANES)


@inner
def _tally(count: Any, excess: Any, response: Any, bias: float) -> tuple[Any, Any]:
    is_above = response > bias
    return v.where(is_above, count + 1, count), v.where(
        is_above, excess + (response - bias), excess
    )


@inner
def _pool_kernel(work: Convolution, series: Floats, kernel: int, out: Floats) -> None:
    """Write into `out` how often one kernel's response exceeds its three biases, and by how much.

    The six sums are named one by one, so that they stay in registers.
    """
    taps, biases, step = work.taps[3 * kernel :], work.biases[N_BIASES * kernel :], work.dilation
    first, second, third = taps[0] * step, taps[1] * step, taps[2] * step
    low, middle, high, margin = biases[0], biases[1], biases[2], kernel % 2 * (N_TAPS // 2) * step
    n_low = n_middle = n_high = over_low = over_middle = over_high = v.full(N_LANES, 0, np.float32)
    for time in range(margin, len(work.totals) // N_LANES - margin):
        chosen = _at(series, time + first) + _at(series, time + second) + _at(series, time + third)
        response = chosen * 3 - _at(work.totals, time)
        n_low, over_low = _tally(n_low, over_low, response, low)
        n_middle, over_middle = _tally(n_middle, over_middle, response, middle)
        n_high, over_high = _tally(n_high, over_high, response, high)
    for row, sums in enumerate((n_low, n_middle, n_high, over_low, over_middle, over_high)):
        v.store(out, row * N_LANES, sums)


@entry
def convolve_and_pool(work: Convolution) -> None:
    """Fill `work.out`: how often each bias is exceeded, and by how much."""
    series, out, n_times = work.series, work.out, len(work.totals) // N_LANES
    while len(series):
        for time in range(n_times):
            total = v.full(N_LANES, 0, np.float32)
            for tap in range(N_TAPS):
                total += _at(series, time + tap * work.dilation)
            v.store(work.totals, time * N_LANES, total)
        for kernel in range(len(work.biases) // N_BIASES):
            _pool_kernel(work, series, kernel, out)
            out = out[2 * N_BIASES * N_LANES :]
        series = series[(n_times + (N_TAPS - 1) * work.dilation) * N_LANES :]
