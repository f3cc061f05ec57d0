"""Effects in the user's units, for the intervals and the scalars of the additive model."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ..core.aliases import Doubles
from ..effects.sizes import Size, binned_dependence, measure_size
from ..effects.summaries import SUMMARIES, summarise
from ..inputs.scalars import ScalarEncoding, is_date
from ..intervals.search import LEVEL, Finding
from .stretches import StretchModel

_MAX_MOVES = 3  # of each edge, either way, in a resample
_REACH = 0.25  # of the interval's width
_FEATURES_PER_TEST = 3  # overlapping stretches are far from independent
_MAX_CATEGORIES = 20
_SECONDS_PER_DAY = 86_400


class Sizes:
    """Measures effects, and gathers the tables of their dependence."""

    def __init__(self, model: StretchModel, positive: int | None, rng: np.random.Generator) -> None:
        self._model, self._positive, self._rng = model, positive, rng
        self.dependence: list[pd.DataFrame] = []
        n_tests = sum(len(each.a) for each in model.search.scanner.dictionaries.values())
        self._n_tests = max(n_tests / _FEATURES_PER_TEST, 1)

    def of_interval(
        self, finding: Finding, start: float, end: float, outcome_class: int | None, has_sign: bool
    ) -> Size:
        term = finding.interval.main
        curve, kind = self._model.curves.variables[term.variable], term.shape.kind
        if kind not in SUMMARIES or finding.with_variable:
            return Size()
        first, last = np.searchsorted(curve.times, [start, end]).tolist()
        others = np.hstack([finding.others.baseline.columns, finding.others.term_columns])
        if not finding.stands_in_for:
            values = summarise(curve, kind, first, last)
            self._describe(term.variable, start, end, values, others, outcome_class)
        if not has_sign:
            return Size()
        stretches = _neighbours(first, last, len(curve.times))
        candidates = np.column_stack([summarise(curve, kind, *each) for each in stretches])
        return self._measure(candidates, others, outcome_class, self._spent(finding))

    def _spent(self, finding: Finding) -> float:
        """The share of the z by which it was found that any finding of the search needs."""
        fit = finding.others
        explained = np.square(fit.slopes(finding.interval.main.feature)).sum()
        own = np.sqrt(fit.n_free * explained / max(fit.error - explained, 1e-300))
        bar, by_test = -ndtri(np.array([LEVEL, finding.p_value]) / 2 / self._n_tests)
        return float(bar / max(own, by_test))

    def of_scalars(self) -> pd.DataFrame:
        """A number's slope, and each category against the commonest, at equal other terms."""
        whole, rows = self._model.found.fit.as_baseline(), []
        scalars = self._model.curves.scalars.drop(columns=self._model.left_out)
        for name in sorted(scalars.columns):
            encoding = ScalarEncoding.learn(scalars[name])
            columns = encoding.encode(scalars[name])
            if is_date(scalars[name]):
                columns = (columns - columns.min()) / _SECONDS_PER_DAY
            others = replace(
                whole, blocks=tuple(b for b in whole.blocks if b.names != (name,))
            ).columns
            if encoding.kind != "category":
                self._describe(name, np.nan, np.nan, columns[:, 0], others, self._positive)
                size = self._measure(columns, others, self._positive)
                rows.append({"variable": name, "category": "", "reference": "", **asdict(size)})
                continue
            reference, *rest = np.argsort(-columns.sum(axis=0), kind="stable").tolist()
            for k in rest[:_MAX_CATEGORIES]:
                beside = np.c_[others, columns[:, [each for each in rest if each != k]]]
                size = self._measure(columns[:, [k]], beside, self._positive)
                labels = {"category": encoding.levels[k], "reference": encoding.levels[reference]}
                rows.append({"variable": name, **labels, **asdict(size)})
        classes = self._model.outcome.classes
        label = "" if self._positive is None else str(classes[self._positive])
        return pd.DataFrame(rows).assign(outcome_class=label)

    def _target(self, outcome_class: int | None) -> Doubles:
        return np.asarray(self._model.outcome.targets[:, outcome_class or 0])

    def _measure(
        self, candidates: Doubles, others: Doubles, outcome_class: int | None, spent: float = 0.0
    ) -> Size:
        target, design = self._target(outcome_class), self._model.outcome.design
        is_event = outcome_class is not None
        return measure_size(target, is_event, candidates, others, design, self._rng, spent)

    def _describe(
        self,
        variable: str,
        start: float,
        end: float,
        values: Doubles,
        others: Doubles,
        outcome_class: int | None,
    ) -> None:
        """For a class its plain share, since a share that is adjusted may leave 0 to 1."""
        target, design = self._target(outcome_class), self._model.outcome.design
        bins = binned_dependence(target, values, others if outcome_class is None else None, design)
        self.dependence.append(
            pd.DataFrame({"variable": variable, "start": start, "end": end, **bins})
        )


def _neighbours(first: int, last: int, n_times: int) -> Iterator[tuple[int, int]]:
    """The stretch itself, and then those that the search might have found in its place."""
    yield first, last
    step = max(round(_REACH * (last - first + 1) / _MAX_MOVES), 1)
    moves = range(-_MAX_MOVES * step, _MAX_MOVES * step + 1, step)
    edges = ((first + i, last + j) for i in moves for j in moves if i or j)
    yield from ((a, b) for a, b in edges if 0 <= a <= b < n_times and a <= last and b >= first)
