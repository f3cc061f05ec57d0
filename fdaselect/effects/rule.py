"""A one-line rule for an event: one summary of one curve, or one number, beyond a limit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..core.aliases import Doubles, Floats, Mask, Rows
from ..core.linear import standardised
from ..inputs.curves import Curve
from ..intervals.shapes import dyadic_grid
from .summaries import summarise

_KINDS = ("level", "peak", "trough", "range")  # those that flight-data software can evaluate
_N_FINEST = 16  # stretches along a curve, before the edges are refined
_N_FINALISTS = 12
_DIGITS = 3


@dataclass(frozen=True)
class Rule:
    """The event is flagged where `direction` times the summary reaches that times `limit`."""

    variable: str
    kind: str
    first: int = 0
    last: int = 0
    direction: int = 1
    limit: float = 0.0


class RuleSearch:
    """Finds the rule with the best F1 score in some rows, so that others can judge it."""

    def __init__(
        self, curves: Mapping[str, Curve], numbers: Mapping[str, Doubles], event: Mask
    ) -> None:
        self._curves, self._numbers, self._event = curves, numbers, event
        self._rules = [Rule(name, "scalar") for name in numbers]
        for name, curve in curves.items():
            n = len(curve.times)
            stretches = np.transpose(dyadic_grid(n, max(n // _N_FINEST, 1))).tolist()
            self._rules += [Rule(name, kind, a, b - 1) for kind in _KINDS for a, b in stretches]
        self._table = np.column_stack(
            [self._values(each).astype(np.float32) for each in self._rules]
        )

    def _values(self, rule: Rule) -> Doubles:
        if rule.kind == "scalar":
            return self._numbers[rule.variable]
        return summarise(self._curves[rule.variable], rule.kind, rule.first, rule.last)

    def flags(self, rule: Rule) -> Mask:
        return np.asarray(rule.direction * self._values(rule) >= rule.direction * rule.limit)

    def best(self, rows: Rows) -> Rule:
        event = self._event[rows]
        contrast = standardised(event.astype(np.float32))
        leading = np.argsort(-np.abs(contrast @ standardised(self._table[rows])))[:_N_FINALISTS]
        refined = {self._refined(self._rules[k], rows, contrast): None for k in leading.tolist()}
        return max((self._with_limit(rule, rows) for rule in refined), key=lambda each: each[0])[1]

    def _refined(self, rule: Rule, rows: Rows, contrast: Floats) -> Rule:
        """Edges move, in halving steps, while the correlation with the event grows."""
        if rule.kind == "scalar":
            return rule
        n, step = len(self._curves[rule.variable].times), (rule.last - rule.first + 2) // 2
        while step:
            moves = [(0, 0), (-step, 0), (step, 0), (0, -step), (0, step)]
            edges = ((rule.first + i, rule.last + j) for i, j in moves)
            nearby = [replace(rule, first=a, last=b) for a, b in edges if 0 <= a <= b < n]
            best = max(nearby, key=lambda r: abs(contrast @ standardised(self._values(r)[rows])))
            rule, step = best, step // (2 if best == rule else 1)
        return rule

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
    middles = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(_DIGITS - 1, 17))
    return next((each for each in middles if low < each < high), float(low))


def held_out_counts(
    search: RuleSearch, event: Mask, folds: Sequence[tuple[Rows, Rows]]
) -> dict[str, int]:
    """Hits and false alarms, each row judged by a rule that was found without it."""
    flags = np.concatenate([search.flags(search.best(training))[out] for training, out in folds])
    seen = event[np.concatenate([out for _, out in folds])]
    return {
        "hits": int(flags[seen].sum()),
        "n_events": int(seen.sum()),
        "false_alarms": int(flags[~seen].sum()),
        "n_others": int((~seen).sum()),
    }
