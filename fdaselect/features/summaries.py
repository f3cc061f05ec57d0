"""Columns that summarise stretches of a curve: extremes, time above limits, shapes and trend.

Each class gives `len` columns. Its `describe` names them for a curve of some length, and its
`compute` gives their values (samples, columns).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise
from typing import TypeAlias

import numpy as np

from ..core.aliases import Columns, Doubles, Floats
from .projection import ROUND_OFF

ColumnDescription: TypeAlias = tuple[str, str, int, int]
"""A column's kind and name, and its first and last sample."""

_MIN_STRETCH = 4  # samples: the extreme of fewer says no more than their mean
_MAX_LIMIT_VALUES = 50_000  # place a quantile to 0.5 / sqrt(50,000) = 0.2% of the values
# Quantiles of a variable that serve as limits: a coarse set, and more for a larger budget.
_COARSE_LIMITS = (0.05, 0.25, 0.75, 0.95)
_FINE_LIMITS = (0.01, 0.12, 0.5, 0.88, 0.99)
_RESPONSE_QUANTILES = (0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.95)  # between a shape's two extremes


def equal_edges(length: int, n_parts: int) -> Columns:
    """The `n_parts + 1` edges that cut `length` samples into parts that are as equal as can be."""
    return np.arange(n_parts + 1) * length // n_parts


@dataclass(frozen=True, eq=False)
class Extremes:
    """The peak, trough and range over each run of adjacent parts, out of `n_parts` equal ones.

    Runs that `Extremes(n_parts // 2)` already covers are left out.
    """

    n_parts: int

    @cached_property
    def _runs(self) -> list[tuple[int, int]]:
        return [(a, b) for a, b in combinations(range(self.n_parts + 1), 2) if a % 2 or b % 2]

    def __len__(self) -> int:
        return 3 * len(self._runs)

    def describe(self, length: int) -> list[ColumnDescription]:
        edges = equal_edges(length, self.n_parts).tolist()
        return [
            (kind, f"{kind}_{edges[a]}_{edges[b] - 1}", edges[a], edges[b] - 1)
            for kind in ("peak", "trough", "range")
            for a, b in self._runs
        ]

    def compute(self, values: Doubles) -> Doubles:
        starts, found = equal_edges(values.shape[1], self.n_parts)[:-1], []
        for extreme in (np.maximum, np.minimum):
            parts = extreme.reduceat(values, starts, axis=1).T.copy()
            by_length = [parts]
            for more in range(1, self.n_parts):
                by_length.append(extreme(by_length[-1][:-1], parts[more:]))
            found.append(np.array([by_length[b - a - 1][a] for a, b in self._runs]))
        return np.vstack([*found, found[0] - found[1]]).T


@dataclass(frozen=True, eq=False)
class TimeAbove:
    """The share of the time above each of the `limits`, in each of `n_parts` equal parts.

    If `joined`, it is taken instead over each run of several adjacent parts, except the whole
    curve.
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

    def describe(self, length: int) -> list[ColumnDescription]:
        edges = equal_edges(length, self.n_parts).tolist()
        return [
            ("time above", f"above_{limit!r}_{edges[a]}_{edges[b] - 1}", edges[a], edges[b] - 1)
            for limit in self.limits.tolist()
            for a, b in self._runs
        ]

    def compute(self, values: Doubles) -> Doubles:
        edges, (a, b) = equal_edges(values.shape[1], self.n_parts), np.array(self._runs).T
        counts = np.zeros((len(values), len(self.limits), len(edges)))
        for k, limit in enumerate(self.limits):
            above = (values > limit).view(np.uint8)
            counts[:, k, 1:] = np.add.reduceat(above, edges[:-1], axis=1, dtype=np.uint32)
        counts = counts.cumsum(axis=2)
        shares = (counts[:, :, b] - counts[:, :, a]) / (edges[b] - edges[a])
        return np.asarray(shares.reshape(len(values), -1))


@dataclass(frozen=True, eq=False)
class ShapeResponses:
    """How strongly a step, a bump or a swing occurs anywhere in each of `n_parts` equal parts.

    The undecimated Haar details of `width` samples respond to a step (`order` 1), their difference
    to a bump (2), and the next difference to a swing (3). The columns are `quantiles` of that
    response over time, so they do not depend on where the shape lies.
    """

    width: int
    order: int
    n_parts: int
    quantiles: tuple[float, ...]

    @property
    def span(self) -> int:
        """The length of the shape's filter, in samples."""
        return self.width * (self.order + 1)

    def __len__(self) -> int:
        return self.n_parts * len(self.quantiles)

    def describe(self, length: int) -> list[ColumnDescription]:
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

    def describe(self, length: int) -> list[ColumnDescription]:
        return [("trend", name, 0, length - 1) for name in ("whole_mean", "whole_slope")]

    def compute(self, values: Doubles) -> Doubles:
        line = np.linspace(-1, 1, values.shape[1])
        means = values.mean(axis=1)
        slopes = (values - means[:, None]) @ line / len(line) / (line.std() or 1)
        is_sloped = np.abs(slopes) > ROUND_OFF * np.abs(values).max(axis=1)
        return np.column_stack([means, slopes * is_sloped])


SummaryColumns: TypeAlias = Trend | Extremes | TimeAbove | ShapeResponses


def summarise(summaries: tuple[SummaryColumns, ...], values: Floats) -> list[Doubles]:
    """Compute each summary's columns (samples, columns), sharing the filtering among the shapes."""
    if not summaries:
        return []
    exact = np.asarray(values, np.float64)
    found: dict[SummaryColumns, Doubles] = {
        each: each.compute(exact) for each in summaries if not isinstance(each, ShapeResponses)
    }
    shapes = [each for each in summaries if isinstance(each, ShapeResponses)]
    floor = ROUND_OFF * np.abs(exact).max(axis=1, keepdims=True)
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


def choose_summaries(
    candidates: Sequence[SummaryColumns], budget: int
) -> tuple[SummaryColumns, ...]:
    """Take the candidates in order, skipping each that would exceed `budget` columns in all."""
    chosen = []
    for summary in candidates:
        if 0 < len(summary) <= budget:
            chosen.append(summary)
            budget -= len(summary)
    return tuple(chosen)


def candidate_summaries(values: Floats) -> Iterator[SummaryColumns]:
    """Yield the summaries that these curves are long enough for, the broadest first."""
    length = values.shape[1]
    ordered = np.sort(values[:: 1 + values.size // _MAX_LIMIT_VALUES], axis=None)
    distinct = ordered[np.r_[True, ordered[1:] != ordered[:-1]]].astype(float)
    coarse = _limits(ordered, distinct, _COARSE_LIMITS)
    fine = np.setdiff1d(_limits(ordered, distinct, _FINE_LIMITS), coarse)
    both = np.union1d(coarse, fine)

    def shapes(order: int, n_parts: int, quantiles: tuple[float, ...]) -> list[ShapeResponses]:
        widths = (2**level for level in range(length.bit_length()))
        every = (ShapeResponses(width, order, n_parts, quantiles) for width in widths)
        return [each for each in every if 2 * each.span <= length]

    ranked: list[Extremes | TimeAbove | ShapeResponses] = [
        Extremes(1),
        TimeAbove(1, coarse),
        Extremes(2),
        Extremes(4),
    ]
    ranked += [*shapes(2, 1, (0, 1)), TimeAbove(2, coarse), *shapes(1, 1, (0, 1)), Extremes(8)]
    ranked += [TimeAbove(1, fine), TimeAbove(8, both)]
    for order in (1, 2, 3):
        ranked += shapes(order, 1, _RESPONSE_QUANTILES)
    ranked.append(Extremes(16))
    ranked.append(TimeAbove(8, both, joined=True))
    for summary in ranked:
        free = length - (summary.span if isinstance(summary, ShapeResponses) else 0)
        if free >= _MIN_STRETCH * summary.n_parts:
            yield summary


def _limits(ordered: Floats, distinct: Doubles, shares: tuple[float, ...]) -> Doubles:
    """Limits at the quantiles `shares` of the `ordered` values.

    Each lies halfway between two `distinct` values, so that rounding moves no value across it.
    """
    places = np.searchsorted(distinct, ordered[(np.array(shares) * len(ordered)).astype(int)])
    places = np.unique(np.minimum(places, len(distinct) - 2))
    return np.asarray((distinct[places] + distinct[places + 1]) / 2)
