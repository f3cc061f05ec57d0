"""A one-line rule for an event: one summary of one curve, or one number, beyond a limit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..core.aliases import Doubles, Mask, Rows
from ..core.linear import standardised
from ..inputs.curves import Curve
from ..stretches.locator import WorkingResponse, locate
from ..stretches.summaries import LEVEL, PEAK, RANGE, TROUGH, Summary

_SUMMARIES = (LEVEL, PEAK, TROUGH, RANGE)  # those that flight-data software can evaluate
_N_FINALISTS = 4  # variables and summaries whose edges are placed exactly
_ROUND_OFF = 4 * float(np.finfo(np.float32).eps)  # of the largest value: curves are held in float32


@dataclass(frozen=True)
class Rule:
    """The event is flagged where `direction` times the number reaches that times `limit`."""

    variable: str
    summary: Summary | None = None
    start: int = 0
    stop: int = 0
    direction: int = 1
    limit: float = 0.0

    def flags(self, values: Doubles) -> Mask:
        return np.asarray(self.direction * values >= self.direction * self.limit)


class RuleSearch:
    """Finds the rule with the best F1 score.

    Its stretch is sought in the rows `sample` of the complete `curves` and `numbers`. Its limit is
    set on what `recorded` gives for all rows: the rule's number, or NaN where values are missing.
    """

    def __init__(
        self,
        curves: Mapping[str, Curve],
        numbers: Mapping[str, Doubles],
        event: Mask,
        sample: Rows,
        recorded: Callable[[Rule], Doubles],
    ) -> None:
        self._event, self._sample, self._recorded = event, sample, recorded
        self._curves = {name: replace(c, values=c.values[sample]) for name, c in curves.items()}
        self._candidates = [([Rule(name)], each[sample, None]) for name, each in numbers.items()]
        for name, curve in self._curves.items():
            edges = PEAK.grid(len(curve.times))
            for summary in _SUMMARIES:
                rules = [Rule(name, summary, a, b) for a, b in np.transpose(edges).tolist()]
                self._candidates.append((rules, summary.over(curve, *edges)))

    def best(self, rows: Rows) -> Rule:
        used = np.isin(self._sample, rows)
        event = standardised(self._event[self._sample[used]].astype(float))
        target, leading = (
            WorkingResponse(event, np.empty((len(event), 0)), np.asarray, len(event)),
            [],
        )
        for rules, values in self._candidates:
            gains = target.regress(values[used])[1]
            leading.append((gains.max(), rules[gains.argmax()]))
        leading.sort(key=lambda each: -each[0])
        located = (self._located(rule, target, used) for _, rule in leading[:_N_FINALISTS])
        return max((self._with_limit(rule, rows) for rule in located), key=lambda each: each[0])[1]

    def _located(self, rule: Rule, target: WorkingResponse, used: Mask) -> Rule:
        if rule.summary is None:
            return rule
        curve = self._curves[rule.variable]
        values = partial(rule.summary.over, replace(curve, values=curve.values[used]))
        at = locate(values, target, (rule.start, rule.stop), (0, len(curve.times)))
        return replace(rule, start=at.start, stop=at.stop)

    def _with_limit(self, rule: Rule, rows: Rows) -> tuple[float, Rule]:
        """The best F1 score and its rule. No value is so near the limit that rounding decides."""
        values, event = self._recorded(rule)[rows], self._event[rows]
        n_events, is_recorded = event.sum(), np.isfinite(values)
        values, event = values[is_recorded], event[is_recorded]
        if len(values) < 2:
            return 0.0, rule
        direction = 1 if values @ (event - event.mean()) >= 0 else -1
        order = np.argsort(-direction * values, kind="stable")
        values, hits = values[order], np.cumsum(event[order])[:-1]
        margin = _ROUND_OFF * np.abs(values).max()
        can_part = np.abs(np.diff(values)) > 2 * margin
        scores = 2 * hits / (n_events + np.arange(1, len(values))) * can_part
        at = int(scores.argmax())
        low, high = sorted(values[at : at + 2])
        limit = _round_between(low + margin, high - margin)
        return float(scores[at]), replace(rule, direction=direction, limit=limit)


def _round_between(low: float, high: float) -> float:
    """A number of few digits that parts the two."""
    middles = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(2, 17))
    return next((each for each in middles if low < each < high), float(low))
