"""The summaries of a stretch of a curve, which every search, size, rule and sentence uses."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from ..core.aliases import Columns, Doubles, Floats
from ..inputs.curves import Curve

Compute = Callable[[Floats, Doubles, Columns, Columns], Floats]
"""From values (times, rows), their times, and stretches [start, stop), to (stretches, rows)."""


@dataclass(frozen=True)
class Summary:
    """A way to reduce a stretch of a curve to one number for each row, in the user's units.

    Attributes
    ----------
    kind, noun : str
        Its name in tables, and in sentences.
    higher : str
        The words for a larger value, as in "samples with a higher peak in pitch".
    compute : callable
        Computes it for many stretches at once; see `Compute`.
    prior : float
        Its weight in a scan, relative to the other summaries: how often it is what matters.
    n_finest : int
        The narrowest stretches that are scanned are the curve's length over this.
    min_width : int
        The fewest samples for which it means anything.
    unit : str
        A template, with the `curve`'s unit and that of the `axis`.
    pulse_series : tuple of callables
        Transforms of the curves (rows, times) in which a change of this summary shows as a box.
    """

    kind: str
    noun: str
    higher: str
    compute: Compute
    prior: float = 0.05
    n_finest: int = 16
    min_width: int = 2
    unit: str = "{curve}"
    pulse_series: tuple[Callable[[Floats], Floats], ...] = ()

    def over(self, curve: Curve, starts: Columns, stops: Columns) -> Doubles:
        """The summary (rows, stretches) of each stretch [start, stop)."""
        first, last = starts.min(), stops.max()
        values = np.ascontiguousarray(curve.between(first, last).T)
        found = self.compute(values, curve.times[first:last], starts - first, stops - first)
        return np.asarray(found.T, float)

    def of(self, curve: Curve, start: int, stop: int) -> Doubles:
        """The summary (rows,) of the one stretch [start, stop)."""
        return self.over(curve, np.array([start]), np.array([stop]))[:, 0]

    def grid(self, n_times: int) -> tuple[Columns, Columns]:
        """The starts and stops of the stretches on which a scan tests this summary."""
        return dyadic_grid(n_times, max(n_times // self.n_finest, self.min_width))


def time_major(curve: Curve) -> Curve:
    """A copy with each time's values together in memory, which saves each summary that copy."""
    return Curve(np.asfortranarray(curve.values), curve.times, curve.unit)


def dyadic_grid(n_times: int, finest: int) -> tuple[Columns, Columns]:
    """The starts and stops of half-overlapping stretches, whose widths double from `finest`."""
    widths = {min(finest << k, n_times) for k in range(n_times.bit_length() + 1)}
    stretches = [
        (start, start + width)
        for width in sorted(widths)
        for start in [*range(0, n_times - width, max(width // 2, 1)), n_times - width]
    ]
    starts, stops = np.array(stretches).T
    return starts, stops


def _stretch_sums(
    values: Floats, starts: Columns, stops: Columns, weights: Doubles | None = None
) -> Doubles:
    """The weighted sums (stretches, rows) of values (times, rows), by way of running sums."""
    edges, places = np.unique(np.r_[starts, stops], return_inverse=True)
    running = np.zeros((len(edges), *values.shape[1:]))
    for k, (a, b) in enumerate(pairwise(edges.tolist())):
        if weights is not None:
            part = weights[a:b] @ values[a:b]
        else:
            part = values[a] if b == a + 1 else values[a:b].sum(axis=0, dtype=float)
        np.add(running[k], part, out=running[k + 1])
    sums = np.empty((len(starts), *values.shape[1:]))
    for k, (a, b) in enumerate(places.reshape(2, -1).T.tolist()):
        np.subtract(running[b], running[a], out=sums[k])
    return sums


def _level(values: Floats, times: Doubles, starts: Columns, stops: Columns) -> Doubles:
    sums = _stretch_sums(values, starts, stops)
    sums /= (stops - starts)[:, None]
    return sums


def _energy(values: Floats, times: Doubles, starts: Columns, stops: Columns) -> Doubles:
    return _level(np.square(values, dtype=float), times, starts, stops)


def _slope(values: Floats, times: Doubles, starts: Columns, stops: Columns) -> Doubles:
    """The least-squares slope against time."""
    since = (times - times.mean())[:, None]
    plain, squared = _stretch_sums(np.c_[since, since**2], starts, stops).T[:, :, None]
    centres = plain / (stops - starts)[:, None]
    products = _stretch_sums(values, starts, stops, since[:, 0])
    products -= centres * _stretch_sums(values, starts, stops)
    squares = squared - centres * plain
    return np.asarray(products / np.where(squares > 0, squares, np.inf))


def _per_stretch(summarise: Callable[[Floats, Doubles], Floats]) -> Compute:
    """Make a `Compute` from a function of one stretch's values (times, rows) and times."""

    def compute(values: Floats, times: Doubles, starts: Columns, stops: Columns) -> Floats:
        edges = zip(starts.tolist(), stops.tolist(), strict=True)
        return np.array([summarise(values[a:b], times[a:b]) for a, b in edges])

    return compute


def _extreme(combine: np.ufunc) -> Compute:
    """Make a `Compute` of maxima or minima, by a sparse table (Bender and Farach-Colton, 2000)."""

    def compute(values: Floats, times: Doubles, starts: Columns, stops: Columns) -> Floats:
        """Any stretch is the union of two runs of 2^k samples, for some k."""
        found, width = np.empty((len(starts), values.shape[1]), values.dtype), 1
        while width <= (stops - starts).max():
            now = (width <= stops - starts) & (stops - starts < 2 * width)
            found[now] = combine(values[starts[now]], values[stops[now] - width])
            values, width = combine(values[:-width], values[width:]), 2 * width
        return found

    return compute


_peak, _trough = _extreme(np.maximum), _extreme(np.minimum)


def _range(values: Floats, times: Doubles, starts: Columns, stops: Columns) -> Floats:
    return _peak(values, times, starts, stops) - _trough(values, times, starts, stops)


def _oscillation(values: Floats, times: Doubles) -> Floats:
    """The mean absolute step between samples, after the stretch's mean step is taken out."""
    n_steps = max(len(values) - 1, 1)
    steps = values[1:] - values[:-1]
    steps -= (values[-1] - values[0]) / n_steps
    return np.asarray(np.abs(steps, out=steps).sum(axis=0) / n_steps)


def _timing(values: Floats, times: Doubles) -> Floats:
    """The time of a peak: the centroid of its upper half, which noise moves less than its top.

    If a row rises nowhere above both of its ends, the time is that of the higher end.
    """
    base = np.maximum((values.max(axis=0) + values.min(axis=0)) / 2, values[[0, -1]].max(axis=0))
    above = values - base
    np.maximum(above, 0, out=above)
    total, at_end = above.sum(axis=0), (values[-1] > values[0]) * (times[-1] - times[0])
    return np.asarray(
        times[0] + np.divide((times - times[0]) @ above, total, at_end, where=total > 0)
    )


def _second_differences(lag: int, values: Floats) -> Floats:
    """Absolute second differences at this lag, to which a smooth background adds little."""
    padded = np.pad(values, ((0, 0), (lag, lag)), mode="reflect", reflect_type="odd")
    bends = np.abs(2 * values - padded[:, : -2 * lag] - padded[:, 2 * lag :])
    inner = bends[:, lag:-lag]
    return np.pad(inner, ((0, 0), (lag, lag)), mode="symmetric") if inner.size else bends


LEVEL = Summary(
    kind="level",
    noun="mean",
    higher="a higher level",
    compute=_level,
    prior=0.4,
    n_finest=128,
    min_width=1,
    pulse_series=(np.asarray,),
)
SLOPE = Summary(
    kind="slope",
    noun="slope",
    higher="more rise (or less fall)",
    compute=_slope,
    prior=0.15,
    n_finest=32,
    unit="{curve} per {axis}",
)
PEAK = Summary("peak", "highest value", "a higher peak", _peak)
TROUGH = Summary("trough", "lowest value", "a higher minimum", _trough)
RANGE = Summary("range", "range", "a wider range", _range)
ENERGY = Summary("energy", "mean square", "more energy", _energy, unit="{curve}²")
OSCILLATION = Summary(
    kind="oscillation",
    noun="oscillation",
    higher="stronger oscillation",
    compute=_per_stretch(_oscillation),
    n_finest=32,
    min_width=3,
    pulse_series=tuple(partial(_second_differences, lag) for lag in (1, 2, 4)),
)
TIMING = Summary(
    kind="timing",
    noun="time of the peak",
    higher="a later peak",
    compute=_per_stretch(_timing),
    prior=0.02,
    n_finest=8,
    min_width=5,
    unit="{axis}",
)

SUMMARIES = {
    each.kind: each for each in (LEVEL, SLOPE, PEAK, TROUGH, RANGE, OSCILLATION, ENERGY, TIMING)
}
