"""A rule that could define the event, and how it does on all samples."""

import numpy as np
import pandas as pd

from ..core.aliases import Mask
from ..execution.threads import in_threads
from ..inference.rule import RuleSearch
from ..inputs.scalars import as_numbers, kind_of
from ..selection.splits import Split, make_splits
from .search import search_of
from .study import N_FOLDS, Study


def propose_rule(study: Study, event: Mask) -> pd.DataFrame:
    """The best rule, with counts from rules that were found without each row."""
    names, given = search_of(study).scanner.names, study.curves
    curves = {name: given.variables[name] for name in names if name in given.variables}
    scalars = (given.part(name) for name in names if name not in curves)
    numbers = {each.name: as_numbers(each) for each in scalars if kind_of(each) != "category"}
    numbers = {name: each for name, each in numbers.items() if np.isfinite(each).all()}
    search = RuleSearch(curves, numbers, event, search_of(study).rows)
    splits = make_splits(study.outcome, N_FOLDS, 1, study.request.rng("rule"))
    training = [split.training for split in (Split.whole(len(event)), *splits)]
    (rule, *by_fold), flags = in_threads(search.best, training, study.request.n_jobs), event.copy()
    for rows, each in zip(training[1:], by_fold, strict=True):
        held_out = ~np.isin(np.arange(len(event)), rows)
        flags[held_out] = search.flags(each)[held_out]
    times = (
        curves[rule.variable].times[[rule.start, rule.stop - 1]] if rule.summary else [np.nan] * 2
    )
    row = {
        "variable": rule.variable,
        "start": times[0],
        "end": times[1],
        "kind": rule.summary.kind if rule.summary else "scalar",
        "direction": rule.direction,
        "limit": rule.limit,
        "hits": int(flags[event].sum()),
        "n_events": int(event.sum()),
        "false_alarms": int(flags[~event].sum()),
        "n_others": int((~event).sum()),
    }
    return pd.DataFrame([row])
