"""The compiled loop of `Patterns`. Sixteen samples lie side by side, and fill one vector."""

from typing import Any

from llvmlite import ir

from ..core.aliases import Columns, Floats
from ..forest.jit import entry, inner
from ..forest.vectors import I32, Vector, broadcast, operation
from .kernel_sizes import N_LANES, N_TAPS

_FLOATS, _BITS = ir.VectorType(ir.FloatType(), N_LANES), ir.VectorType(I32, N_LANES)
_vector = operation(Vector(32, N_LANES))


def _row_pointer(builder: Any, array: Any, row: Any) -> Any:
    return builder.gep(builder.bitcast(array, _BITS.as_pointer()), [row])


def _as_floats(builder: Any, *vectors: Any) -> list[Any]:
    return [builder.bitcast(each, _FLOATS) for each in vectors]


@_vector
def _load(builder: Any, array: Any, row: Any) -> Any:
    return builder.load(_row_pointer(builder, array, row), align=4)


@operation()
def _store(builder: Any, array: Any, row: Any, vector: Any) -> None:
    builder.store(vector, _row_pointer(builder, array, row), align=4)


@_vector
def _zeros(builder: Any) -> Any:
    return _BITS(None)


@_vector
def _add(builder: Any, first: Any, second: Any) -> Any:
    return builder.bitcast(builder.fadd(*_as_floats(builder, first, second)), _BITS)


@_vector
def _kernel_response(builder: Any, chosen: Any, total: Any) -> Any:
    """3 * chosen - total, which weighs the chosen taps by 2 and the others by -1."""
    chosen, total = _as_floats(builder, chosen, total)
    return builder.bitcast(builder.fsub(builder.fmul(chosen, _FLOATS(3)), total), _BITS)


def _add_above(builder: Any, sums: Any, response: Any, bias: Any, amount: Any) -> Any:
    """Add `amount` to `sums` in the lanes where the response exceeds the bias."""
    is_above = builder.fcmp_ordered(">", response, bias)
    return builder.bitcast(builder.select(is_above, builder.fadd(sums, amount), sums), _BITS)


@_vector
def _add_count(builder: Any, counts: Any, response: Any, bias: Any) -> Any:
    counts, response = _as_floats(builder, counts, response)
    return _add_above(builder, counts, response, broadcast(builder, bias, _FLOATS), _FLOATS(1))


@_vector
def _add_excess(builder: Any, sums: Any, response: Any, bias: Any) -> Any:
    (sums, response), bias = _as_floats(builder, sums, response), broadcast(builder, bias, _FLOATS)
    return _add_above(builder, sums, response, bias, builder.fsub(response, bias))


@inner
def _pool_kernel(
    series: Floats, totals: Floats, times: range, lags: tuple[int, ...], biases: Floats, out: Floats
) -> None:
    """Write into `out` how often one kernel's response exceeds its three biases, and by how much.

    The six sums are named one by one, so that they stay in registers.
    """
    low, middle, high = biases[0], biases[1], biases[2]
    n_low = n_middle = n_high = over_low = over_middle = over_high = _zeros()
    for time in times:
        chosen = _add(_load(series, time + lags[0]), _load(series, time + lags[1]))
        response = _kernel_response(
            _add(chosen, _load(series, time + lags[2])), _load(totals, time)
        )
        n_low = _add_count(n_low, response, low)
        n_middle = _add_count(n_middle, response, middle)
        n_high = _add_count(n_high, response, high)
        over_low = _add_excess(over_low, response, low)
        over_middle = _add_excess(over_middle, response, middle)
        over_high = _add_excess(over_high, response, high)
    for row, sums in enumerate((n_low, n_middle, n_high, over_low, over_middle, over_high)):
        _store(out, row, sums)


@entry
def convolve_and_pool(
    series: Floats, dilation: int, taps: Columns, biases: Floats, totals: Floats, out: Floats
) -> None:
    """Fill `out` (blocks, kernels, 2, 3, lanes): how often each bias is exceeded, and by how much.

    `series` (blocks, times, lanes) is padded by four dilations at each end, which only every second
    kernel reads. A kernel weighs its three `taps` by 2 and the others by -1. `totals` is scratch.
    """
    margin = N_TAPS // 2 * dilation
    n_times = series.shape[1] - 2 * margin
    for block in range(len(series)):
        own = series[block]
        for time in range(n_times):
            total = _zeros()
            for tap in range(N_TAPS):
                total = _add(total, _load(own, time + tap * dilation))
            _store(totals, time, total)
        for k in range(len(taps)):
            times = range(margin, n_times - margin) if k % 2 else range(n_times)
            lags = taps[k, 0] * dilation, taps[k, 1] * dilation, taps[k, 2] * dilation
            _pool_kernel(own, totals, times, lags, biases[k], out[block, k])
