"""The event class, and a rule that could define the event."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from ..core.errors import InputError, option, unknown
from ..design.outcome import Outcome
from ..effects.rule import RuleSearch, held_out_counts
from ..selection.splits import make_splits
from .stretches import StretchModel
from .study import N_FOLDS

_CLEARLY_RARER = 2 / 3  # of the last class, which is otherwise the event


def positive_class(outcome: Outcome, label: Hashable) -> int | None:
    """The position of the event class; None for regression."""
    if not outcome.classes:
        if label is not None:
            raise InputError(f"{option('positive')} names a class, but the target is a number.")
        return None
    if label is None:
        counts = outcome.counts()
        return int(
            counts.argmin() if counts.min() < _CLEARLY_RARER * counts[-1] else len(counts) - 1
        )
    # On the command line every label is text.
    names = [str(each) for each in outcome.classes]
    for spellings, wanted in (
        (outcome.classes, label),
        ([n.casefold() for n in names], str(label).casefold()),
    ):
        if wanted in spellings:
            return list(spellings).index(wanted)
    raise unknown("event class", label, names)


def propose_rule(
    model: StretchModel, names: list[str], positive: int, rng: np.random.Generator
) -> pd.DataFrame:
    """The best rule on these variables, with counts from rules that were found without each row."""
    outcome = model.outcome
    curves = {
        name: model.curves.variables[name] for name in names if name in model.curves.variables
    }
    numbers = {name: model.numbers[name] for name in names if name in model.numbers}
    event = outcome.strata == positive
    search = RuleSearch(curves, numbers, event)
    folds = [(split.training, split.held_out) for split in make_splits(outcome, N_FOLDS, 1, rng)]
    rule = search.best(np.arange(len(outcome)))
    start, end = (
        curves[rule.variable].times[[rule.first, rule.last]]
        if rule.variable in curves
        else (np.nan, np.nan)
    )
    described = {"variable": rule.variable, "start": start, "end": end, "kind": rule.kind}
    limits = {"direction": rule.direction, "limit": rule.limit}
    return pd.DataFrame([described | limits | held_out_counts(search, event, folds)])
