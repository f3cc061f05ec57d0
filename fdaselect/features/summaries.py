"""Summaries of stretches of a curve: its extremes, its time beyond limits, and its shapes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from typing import TypeAlias

import numpy as np

from ..core.aliases import Columns, Doubles, Floats

Described: TypeAlias = tuple[str, str, int, int]
"""A column's kind and name, and its first and last sample."""

_MIN_STRETCH = 4  # samples: the extreme of fewer says no more than their mean
_MAX_LIMIT_VALUES = 50_000  # place a limit to a fraction of a percent
_OUTER_SHARES = (0.05, 0.25, 0.75, 0.95)  # of all values lie below the first limits
_INNER_SHARES = (0.01, 0.12, 0.5, 0.88, 0.99)
_INNER_QUANTILES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)
_ROUND_OFF = 1e-11  # of a curve's size: what sums and differences leave on a flat one


def _edges(length: int, n_parts: int) -> Columns:
    return np.arange(n_parts + 1) * length // n_parts


@dataclass(frozen=True, eq=False)
class Extremes:
    """Peak, trough and range of each run of `n_parts` equal parts that half as many do not give."""

    n_parts: int

    @cached_property
    def _runs(self) -> list[tuple[int, int]]:
        return [(a, b) for a, b in combinations(range(self.n_parts + 1), 2) if a % 2 or b % 2]

    def __len__(self) -> int:
        return 3 * len(self._runs)

    def describe(self, length: int) -> list[Described]:
        edges = _edges(length, self.n_parts).tolist()
        return [
            (kind, f"{kind}_{edges[a]}_{edges[b] - 1}", edges[a], edges[b] - 1)
            for kind in ("peak", "trough", "range")
            for a, b in self._runs
        ]

    def compute(self, values: Doubles) -> Doubles:
        starts, found = _edges(values.shape[1], self.n_parts)[:-1], []
        for extreme in (np.maximum, np.minimum):
            parts = extreme.reduceat(values, starts, axis=1).T.copy()
            by_length = [parts]
            for more in range(1, self.n_parts):
                by_length.append(extreme(by_length[-1][:-1], parts[more:]))
            found.append(np.array([by_length[b - a - 1][a] for a, b in self._runs]))
        return np.vstack([*found, found[0] - found[1]]).T


@dataclass(frozen=True, eq=False)
class TimeBeyond:
    """The share of each of `n_parts` equal parts that is spent above each limit.

    If `joined`, of each run of several parts but the whole.
    """

    n_parts: int
    limits: Doubles
    joined: bool = False

    @cached_property
    def _runs(self) -> list[tuple[int, int]]:
        edges = range(self.n_parts + 1)
        if self.joined:
            return [(a, b) for a, b in combinations(edges, 2) if 1 < b - a < self.n_parts]
        return list(pairwise(edges))

    def __len__(self) -> int:
        return len(self.limits) * len(self._runs)

    def describe(self, length: int) -> list[Described]:
        edges = _edges(length, self.n_parts).tolist()
        return [
            ("time above", f"above_{limit!r}_{edges[a]}_{edges[b] - 1}", edges[a], edges[b] - 1)
            for limit in self.limits.tolist()
            for a, b in self._runs
        ]

    def compute(self, values: Doubles) -> Doubles:
        edges, (a, b) = _edges(values.shape[1], self.n_parts), np.array(self._runs).T
        counts = np.zeros((len(values), len(self.limits), len(edges)))
        for k, limit in enumerate(self.limits):
            above = (values > limit).view(np.uint8)
            counts[:, k, 1:] = np.add.reduceat(above, edges[:-1], axis=1, dtype=np.uint32)
        counts = counts.cumsum(axis=2)
        shares = (counts[:, :, b] - counts[:, :, a]) / (edges[b] - edges[a])
        return np.asarray(shares.reshape(len(values), -1))


@dataclass(frozen=True, eq=False)
class Shapes:
    """How strongly a shape occurs in each of `n_parts` parts, wherever that is.

    The undecimated Haar details of `width` samples answer to a step; their difference (`order` 2)
    to a bump, and the next (3) to a swing. Quantiles of that answer forget the position.
    """

    width: int
    order: int
    n_parts: int
    quantiles: tuple[float, ...]

    @property
    def span(self) -> int:
        return self.width * (self.order + 1)

    def __len__(self) -> int:
        return self.n_parts * len(self.quantiles)

    def describe(self, length: int) -> list[Described]:
        size = (length - self.span + 1) // self.n_parts
        shape = f"{('step', 'bump', 'swing')[self.order - 1]}{self.span}"
        stretches = [(k * size, (k + 1) * size + self.span - 2) for k in range(self.n_parts)]
        return [
            ("shape", f"{shape}_q{100 * quantile:.0f}_{a}_{b}", a, b)
            for a, b in stretches
            for quantile in self.quantiles
        ]

    def compute(self, response: Floats) -> Doubles:
        """The quantiles (samples, columns) of the curves' `response` to this shape's filter."""
        size = response.shape[1] // self.n_parts
        parts = response[:, : size * self.n_parts].reshape(len(response), self.n_parts, size)
        if self.quantiles == (0, 1):
            found = np.stack([parts.min(axis=2), parts.max(axis=2)], axis=2)
        else:
            places = np.rint(np.array(self.quantiles) * (size - 1)).astype(int)
            found = np.sort(parts, axis=2)[:, :, places]
        return np.asarray(found.reshape(len(response), -1) / self.width, float)


@dataclass(frozen=True, eq=False)
class Trend:
    """The mean and the least-squares slope of the whole curve, scaled to be equally noisy."""

    def __len__(self) -> int:
        return 2

    def describe(self, length: int) -> list[Described]:
        return [("trend", name, 0, length - 1) for name in ("whole_mean", "whole_slope")]

    def compute(self, values: Doubles) -> Doubles:
        line = np.linspace(-1, 1, values.shape[1])
        means = values.mean(axis=1)
        slopes = (values - means[:, None]) @ line / len(line) / (line.std() or 1)
        is_sloped = np.abs(slopes) > _ROUND_OFF * np.abs(values).max(axis=1)
        return np.column_stack([means, slopes * is_sloped])


Summary: TypeAlias = Trend | Extremes | TimeBeyond | Shapes


def summarise(summaries: tuple[Summary, ...], values: Floats) -> list[Doubles]:
    """Each summary's columns."""
    if not summaries:
        return []
    exact = np.asarray(values, np.float64)
    found: dict[Summary, Doubles] = {
        each: each.compute(exact) for each in summaries if not isinstance(each, Shapes)
    }
    shapes = [each for each in summaries if isinstance(each, Shapes)]
    floor = _ROUND_OFF * np.abs(exact).max(axis=1, keepdims=True)
    # Differences hold no offset, so single precision is enough for them.
    responses, width = [np.diff(exact).astype(np.float32)], 1  # by order, at the current width
    for each in sorted(shapes, key=lambda each: each.width):
        while width < each.width:
            steps = responses[0]
            for _ in range(2):
                steps = steps[:, width:] + steps[:, :-width]
            responses, width = [steps], 2 * width
        while len(responses) < each.order:
            responses.append(responses[-1][:, width:] - responses[-1][:, :-width])
        block = each.compute(responses[each.order - 1])
        found[each] = block * (np.abs(block) > floor)
    return [found[each] for each in summaries]


def choose_summaries(candidates: Sequence[Summary], budget: int) -> tuple[Summary, ...]:
    """The first that fit in `budget` columns."""
    chosen = []
    for summary in candidates:
        if 0 < len(summary) <= budget:
            chosen.append(summary)
            budget -= len(summary)
    return tuple(chosen)


def candidate_summaries(values: Floats) -> Iterator[Summary]:
    """The summaries of these curves, the most useful first."""
    length = values.shape[1]
    ordered = np.sort(values[:: 1 + values.size // _MAX_LIMIT_VALUES], axis=None)
    distinct = ordered[np.r_[True, ordered[1:] != ordered[:-1]]].astype(float)
    outer = _limits(ordered, distinct, _OUTER_SHARES)
    inner = np.setdiff1d(_limits(ordered, distinct, _INNER_SHARES), outer)
    both = np.union1d(outer, inner)

    def shapes(order: int, n_parts: int, quantiles: tuple[float, ...]) -> list[Shapes]:
        widths = (2**level for level in range(length.bit_length()))
        every = (Shapes(width, order, n_parts, quantiles) for width in widths)
        return [each for each in every if 2 * each.span <= length]

    ranked: list[Extremes | TimeBeyond | Shapes] = [
        Extremes(1),
        TimeBeyond(1, outer),
        Extremes(2),
        Extremes(4),
    ]
    ranked += [*shapes(2, 1, (0, 1)), TimeBeyond(2, outer), *shapes(1, 1, (0, 1)), Extremes(8)]
    ranked += [TimeBeyond(1, inner), TimeBeyond(8, both)]
    for order in (1, 2, 3):
        ranked += shapes(order, 1, _INNER_QUANTILES)
    ranked.append(Extremes(16))
    ranked.append(TimeBeyond(8, both, joined=True))
    for summary in ranked:
        free = length - (summary.span if isinstance(summary, Shapes) else 0)
        if free >= _MIN_STRETCH * summary.n_parts:
            yield summary


def _limits(ordered: Floats, distinct: Doubles, shares: tuple[float, ...]) -> Doubles:
    """Halfway between two recorded values, so that rounding moves no value across."""
    places = np.searchsorted(distinct, ordered[(np.array(shares) * len(ordered)).astype(int)])
    places = np.unique(np.minimum(places, len(distinct) - 2))
    return np.asarray((distinct[places] + distinct[places + 1]) / 2)
