"""A one-line rule for an event: one summary of one curve, or one number, beyond a limit."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..core.aliases import Doubles, Mask, Rows
from ..core.linear import standardised
from ..inputs.curves import Curve
from ..stretches.locator import Target, locate
from ..stretches.summaries import LEVEL, PEAK, RANGE, TROUGH, Summary

_SUMMARIES = (LEVEL, PEAK, TROUGH, RANGE)  # those that flight-data software can evaluate
_N_FINALISTS = 4


@dataclass(frozen=True)
class Rule:
    """The event is flagged where `direction` times the number reaches that times `limit`."""

    variable: str
    summary: Summary | None = None
    start: int = 0
    stop: int = 0
    direction: int = 1
    limit: float = 0.0


class RuleSearch:
    """Finds the rule with the best F1 score. Its stretch is sought in the rows `sample` alone."""

    def __init__(
        self, curves: Mapping[str, Curve], numbers: Mapping[str, Doubles], event: Mask, sample: Rows
    ) -> None:
        self._curves, self._numbers, self._event, self._sample = curves, numbers, event, sample
        self._sampled = {name: replace(c, values=c.values[sample]) for name, c in curves.items()}
        self._batches = [([Rule(name)], each[sample, None]) for name, each in numbers.items()]
        for name, curve in self._sampled.items():
            for summary in _SUMMARIES:
                edges = PEAK.grid(len(curve.times))
                rules = [Rule(name, summary, a, b) for a, b in np.transpose(edges).tolist()]
                self._batches.append((rules, summary.over(curve, *edges)))

    def flags(self, rule: Rule) -> Mask:
        return np.asarray(rule.direction * self._values(rule) >= rule.direction * rule.limit)

    def best(self, rows: Rows) -> Rule:
        used = np.isin(self._sample, rows)
        event = standardised(self._event[self._sample[used]].astype(float))
        target, leading = Target(event, np.empty((len(event), 0)), np.asarray, len(event)), []
        for rules, values in self._batches:
            gains = target.regress(values[used])[1]
            leading.append((gains.max(), rules[gains.argmax()]))
        leading.sort(key=lambda each: -each[0])
        located = (self._located(rule, target, used) for _, rule in leading[:_N_FINALISTS])
        return max((self._with_limit(rule, rows) for rule in located), key=lambda each: each[0])[1]

    def _values(self, rule: Rule) -> Doubles:
        if rule.summary is None:
            return self._numbers[rule.variable]
        return rule.summary.of(self._curves[rule.variable], rule.start, rule.stop)

    def _located(self, rule: Rule, target: Target, used: Mask) -> Rule:
        if rule.summary is None:
            return rule
        curve = self._sampled[rule.variable]
        values = partial(rule.summary.over, replace(curve, values=curve.values[used]))
        at = locate(values, target, (rule.start, rule.stop), (0, len(curve.times)))
        return replace(rule, start=at.start, stop=at.stop)

    def _with_limit(self, rule: Rule, rows: Rows) -> tuple[float, Rule]:
        values, event = self._values(rule)[rows], self._event[rows]
        direction = 1 if values @ (event - event.mean()) >= 0 else -1
        order = np.argsort(-direction * values, kind="stable")
        values, hits = values[order], np.cumsum(event[order])[:-1]
        scores = 2 * hits / (event.sum() + np.arange(1, len(rows))) * (values[1:] != values[:-1])
        at = int(scores.argmax())
        limit = _round_between(*sorted(values[at : at + 2]))
        return float(scores[at]), replace(rule, direction=direction, limit=limit)


def _round_between(low: float, high: float) -> float:
    """A number of few digits that parts the two."""
    middles = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(2, 17))
    return next((each for each in middles if low < each < high), float(low))
