"""The numbers that describe a stretch. Every search, size, rule and sentence uses these."""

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
    """One number for each row and stretch, in the user's units.

    Attributes
    ----------
    kind, noun, higher, more : str
        Its name in tables and in sentences, and the words for more of it, and for one unit more.
    unit : str
        A template, with the `curve`'s unit and that of the `axis`.
    prior : float
        Its share of a test's level: how often it is what matters.
    n_finest : int
        How many of the narrowest stretches that are scanned fill a curve.
    pointwise : tuple of callables
        Series (rows, times) in which it shows, should an outcome leave a mark there.
    """

    kind: str
    noun: str
    higher: str
    more: str
    compute: Compute
    prior: float = 0.05
    n_finest: int = 16
    min_width: int = 2
    unit: str = "{curve}"
    pointwise: tuple[Callable[[Floats], Floats], ...] = ()

    def over(self, curve: Curve, starts: Columns, stops: Columns) -> Doubles:
        """(rows, stretches)."""
        first, last = starts.min(), stops.max()
        values = np.ascontiguousarray(curve.between(first, last).T)
        found = self.compute(values, curve.times[first:last], starts - first, stops - first)
        return np.asarray(found.T, float)

    def of(self, curve: Curve, start: int, stop: int) -> Doubles:
        """(rows,)."""
        return self.over(curve, np.array([start]), np.array([stop]))[:, 0]

    def grid(self, n_times: int) -> tuple[Columns, Columns]:
        """Half-overlapping stretches of doubling widths."""
        return dyadic_grid(n_times, max(n_times // self.n_finest, self.min_width))


def time_major(curve: Curve) -> Curve:
    """A copy with each time's values together in memory, which saves each summary that copy."""
    return Curve(np.asfortranarray(curve.values), curve.times, curve.unit)


def dyadic_grid(n_times: int, finest: int) -> tuple[Columns, Columns]:
    widths = {min(finest << k, n_times) for k in range(n_times.bit_length() + 1)}
    stretches = [
        (start, start + width)
        for width in sorted(widths)
        for start in [*range(0, n_times - width, max(width // 2, 1)), n_times - width]
    ]
    starts, stops = np.array(stretches).T
    return starts, stops


def _sums(values: Floats, starts: Columns, stops: Columns) -> Doubles:
    edges, places = np.unique(np.r_[starts, stops], return_inverse=True)
    running = np.zeros((len(edges), *values.shape[1:]))
    for k, (a, b) in enumerate(pairwise(edges.tolist())):
        np.add(
            running[k],
            values[a] if b == a + 1 else values[a:b].sum(axis=0, dtype=float),
            out=running[k + 1],
        )
    sums = np.empty((len(starts), *values.shape[1:]))
    for k, (a, b) in enumerate(places.reshape(2, -1).T.tolist()):
        np.subtract(running[b], running[a], out=sums[k])
    return sums


def _level(values: Floats, times: Doubles, starts: Columns, stops: Columns) -> Doubles:
    sums = _sums(values, starts, stops)
    sums /= (stops - starts)[:, None]
    return sums


def _energy(values: Floats, times: Doubles, starts: Columns, stops: Columns) -> Doubles:
    return _level(np.square(values, dtype=float), times, starts, stops)


def _slope(values: Floats, times: Doubles, starts: Columns, stops: Columns) -> Doubles:
    since = (times - times.mean())[:, None]
    plain, squared = _sums(np.c_[since, since**2], starts, stops).T[:, :, None]
    centres = plain / (stops - starts)[:, None]
    products = _sums(values * since, starts, stops) - centres * _sums(values, starts, stops)
    squares = squared - centres * plain
    return np.asarray(products / np.where(squares > 0, squares, np.inf))


def _one_by_one(summarise: Callable[[Floats, Doubles], Floats]) -> Compute:
    def compute(values: Floats, times: Doubles, starts: Columns, stops: Columns) -> Floats:
        edges = zip(starts.tolist(), stops.tolist(), strict=True)
        return np.array([summarise(values[a:b], times[a:b]) for a, b in edges])

    return compute


def _extreme(combine: np.ufunc) -> Compute:
    def compute(values: Floats, times: Doubles, starts: Columns, stops: Columns) -> Floats:
        """Two runs of 2^k samples cover any stretch (a sparse table)."""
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
    """The mean size of a step from one sample to the next, apart from the stretch's own slope."""
    n_steps = max(len(values) - 1, 1)
    steps = values[1:] - values[:-1]
    steps -= (values[-1] - values[0]) / n_steps
    return np.asarray(np.abs(steps, out=steps).sum(axis=0) / n_steps)


def _timing(values: Floats, times: Doubles) -> Floats:
    """The centre of what lies above half the peak's height, which noise moves less than the top.

    What does not rise above both ends is no peak, and then the higher end is the time.
    """
    base = np.maximum((values.max(axis=0) + values.min(axis=0)) / 2, values[[0, -1]].max(axis=0))
    above = values - base
    np.maximum(above, 0, out=above)
    total, at_end = above.sum(axis=0), (values[-1] > values[0]) * (times[-1] - times[0])
    return np.asarray(
        times[0] + np.divide((times - times[0]) @ above, total, at_end, where=total > 0)
    )


def _bends(lag: int, values: Floats) -> Floats:
    """Second differences, which unlike steps leave out a smooth background."""
    padded = np.pad(values, ((0, 0), (lag, lag)), mode="reflect", reflect_type="odd")
    bends = np.abs(2 * values - padded[:, : -2 * lag] - padded[:, 2 * lag :])
    inner = bends[:, lag:-lag]
    return np.pad(inner, ((0, 0), (lag, lag)), mode="symmetric") if inner.size else bends


LEVEL = Summary(
    kind="level",
    noun="mean",
    higher="a higher level",
    more="more on average",
    compute=_level,
    prior=0.4,
    n_finest=128,
    min_width=1,
    pointwise=(np.asarray,),
)
SLOPE = Summary(
    kind="slope",
    noun="slope",
    higher="more rise (or less fall)",
    more="more rise (or less fall)",
    compute=_slope,
    prior=0.15,
    n_finest=32,
    unit="{curve} per {axis}",
)
PEAK = Summary("peak", "highest value", "a higher peak", "more at its highest", _peak)
TROUGH = Summary("trough", "lowest value", "a higher minimum", "more at its lowest", _trough)
RANGE = Summary("range", "range", "a wider range", "more between its lowest and highest", _range)
ENERGY = Summary(
    "energy", "mean square", "more energy", "more mean square", _energy, unit="{curve}²"
)
OSCILLATION = Summary(
    kind="oscillation",
    noun="oscillation",
    higher="stronger oscillation",
    more="more oscillation",
    compute=_one_by_one(_oscillation),
    n_finest=32,
    min_width=3,
    pointwise=tuple(partial(_bends, lag) for lag in (1, 2, 4)),
)
TIMING = Summary(
    kind="timing",
    noun="time of the peak",
    higher="a later peak",
    more="later that it peaks",
    compute=_one_by_one(_timing),
    prior=0.02,
    n_finest=8,
    min_width=5,
    unit="{axis}",
)

SUMMARIES = {
    each.kind: each for each in (LEVEL, SLOPE, PEAK, TROUGH, RANGE, OSCILLATION, ENERGY, TIMING)
}
