"""A rule that could define the event, and what it catches when it is applied as printed."""

from decimal import ROUND_FLOOR, Decimal
from functools import partial

import numpy as np
import pandas as pd

from ..core.aliases import Doubles, Mask
from ..execution.threads import in_threads
from ..inference.rule import Rule, RuleSearch
from ..inputs.scalars import as_numbers, kind_of
from ..selection.splits import Split, make_splits
from .search import stepwise_search
from .study import N_FOLDS, Study


def propose_rule(study: Study, event: Mask) -> pd.DataFrame:
    """The row of `Result.rule`, or none if no variable can be held against a plain limit.

    A category or a date cannot, nor an angle, whose values the analysis has unwrapped.
    """
    given = study.curves
    names = [
        name for name in stepwise_search(study).scanner.names if name not in study.source.branches
    ]
    curves = {name: given.variables[name] for name in names if name in given.variables}
    scalars = (given.part(name) for name in names if name not in curves)
    numbers = {each.name: as_numbers(each) for each in scalars if kind_of(each) == "number"}
    numbers = {name: each for name, each in numbers.items() if np.isfinite(each).all()}
    if not (curves or numbers):
        return pd.DataFrame()
    recorded = partial(_as_recorded, study)
    search = RuleSearch(curves, numbers, event, stepwise_search(study).rows, recorded)
    splits = make_splits(study.outcome, N_FOLDS, 1, study.request.rng("rule"))
    training = [split.training for split in (Split.whole(len(event)), *splits)]
    rule, *by_fold = in_threads(search.best, training, study.request.n_jobs)
    held_out_flags = np.zeros(len(event), bool)
    for rows, each in zip(training[1:], by_fold, strict=True):
        held_out = ~np.isin(np.arange(len(event)), rows)
        held_out_flags[held_out] = each.flags(recorded(each))[held_out]
    values = recorded(rule)
    events, others = event & np.isfinite(values), ~event & np.isfinite(values)
    start, end = _edges(curves[rule.variable].times, rule) if rule.summary else (np.nan, np.nan)
    row = {
        "variable": rule.variable,
        "start": start,
        "end": end,
        "kind": rule.summary.kind if rule.summary else "scalar",
        "direction": rule.direction,
        "limit": rule.limit,
        "hits": int(rule.flags(values[events]).sum()),
        "n_events": int(events.sum()),
        "false_alarms": int(rule.flags(values[others]).sum()),
        "n_others": int(others.sum()),
        "held_out_hits": int(held_out_flags[events].sum()),
        "held_out_false_alarms": int(held_out_flags[others].sum()),
    }
    return pd.DataFrame([row])


def _as_recorded(study: Study, rule: Rule) -> Doubles:
    """The rule's number for each row, from the values as they were given: nothing is filled."""
    part = study.source.part(rule.variable)
    if rule.summary is None:
        return as_numbers(part)[study.source_rows]
    # The study may use only a part of the curve.
    offset = int(np.searchsorted(part.times, study.curves.variables[rule.variable].times[0]))
    return rule.summary.of(part, offset + rule.start, offset + rule.stop)[study.source_rows]


def _edges(times: Doubles, rule: Rule) -> tuple[float, float]:
    """The start and end of the rule's stretch.

    Rounded outwards by under half a step, so that as printed they hold the same samples.
    """
    slack = float(np.diff(times).min(initial=np.inf)) / 2
    return _rounded_down(times[rule.start], slack), -_rounded_down(-times[rule.stop - 1], slack)


def _rounded_down(value: float, slack: float) -> float:
    exact = Decimal(str(value))
    floors = (float(exact.quantize(Decimal(10) ** -k, ROUND_FLOOR)) for k in range(16))
    return next((each for each in floors if value - each < slack), float(value))
