"""Which kind of outcome a column holds."""

from collections.abc import Hashable
from typing import Literal, get_args

import numpy as np
import pandas as pd
from scipy.stats import nbinom

from ..core.aliases import Doubles, Rows
from ..core.errors import InputError, listed, option, unknown
from .binary import Binary
from .count import Count
from .family import MIN_CLASS_ROWS, MIN_EVENTS, Family
from .multiclass import Multiclass
from .number import Number
from .ordinal import Ordinal
from .survival import Survival

Task = Literal["auto", "regression", "classification", "ordinal", "count", "survival"]
TASKS: tuple[str, ...] = get_args(Task)

_MAX_CLASSES = 100  # more are nearly always a number that was read as text
_SMALL = 10  # the most distinct whole numbers that are classes, and the largest median of a count


def recognise(target: pd.Series, task: Task, censored: pd.Series | None) -> Family:
    """The `Family` of a target that is complete and not constant, as `task` says or implies."""
    if task not in TASKS:
        raise unknown("task", task, TASKS)
    is_numeric = target.dtype.kind in "iuf"
    if censored is not None or task == "survival":
        if task not in ("auto", "survival"):
            raise InputError(
                f"{option('censored')} marks times to an event, so the task cannot be {task!r}."
            )
        return _of_times(_numbers(target, "A time to an event"), censored)
    if task == "regression":
        return Number(_numbers(target, "Regression"))
    if task == "count":
        values = _numbers(target, "A count")
        if values.min() < 0:
            raise InputError(f"A count cannot be negative, but the target holds {values.min():g}.")
        return Count(values)
    if task == "auto" and is_numeric and (family := _of_numbers(target.to_numpy(float))):
        return family
    has_order = is_numeric or bool(getattr(target.dtype, "ordered", False))
    if task == "ordinal" and not has_order and target.nunique() > 2:
        raise InputError(
            f"The order of the classes {listed(target.unique())} is not known. Give them as "
            "numbers, or as an ordered `pandas.Categorical`."
        )
    codes, classes = pd.factorize(target, sort=True)
    if len(classes) > min(_MAX_CLASSES, max(len(target) // 2, 2)):
        raise InputError(
            f"The target has {len(classes)} classes in {len(target)} rows ({listed(classes, 3)}). "
            "If it is meant to be a number, correct the values that are text; "
            "otherwise merge classes."
        )
    names = (int(c) if isinstance(c, float) and c.is_integer() else c for c in classes.tolist())
    return of_classes(codes, tuple(names), has_order and task != "classification")


def of_classes(codes: Rows, classes: tuple[Hashable, ...], has_order: bool) -> Family:
    """The binary, ordinal or multiclass family for rows with these class `codes`."""
    kind = Binary if len(classes) == 2 else Ordinal if has_order else Multiclass
    return kind(codes.astype(float), classes)


def _numbers(target: pd.Series, what: str) -> Doubles:
    """The target as numbers. If it is text, the error says that `what` needs numbers."""
    try:
        return target.to_numpy(float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} needs a target of numbers, not text.") from error


def _of_times(times: Doubles, censored: pd.Series | None) -> Survival:
    """Check times to an event and their censoring, and build their family."""
    if censored is not None and not censored.isin([0, 1]).all():
        raise InputError(
            f"{option('censored')} must be true or 1 where the event had not come, and false or 0 "
            f"where it had, not {listed(censored[~censored.isin([0, 1])].unique(), 3)}."
        )
    events = np.ones(len(times), bool) if censored is None else ~censored.to_numpy(bool)
    if times.min() < 0:
        raise InputError(f"A time to an event cannot be negative, as {times.min():g} is.")
    if events.sum() < MIN_EVENTS:
        raise InputError(
            f"The event came in {events.sum()} of {len(events)} samples, and at least {MIN_EVENTS} "
            f"are needed. {option('censored')} is true where the event had not come."
        )
    return Survival(times, events=events)


def _of_numbers(values: Doubles) -> Family | None:
    """The family of a numeric target, or None if its values are to be read as classes.

    Classes are two values, or a few common whole numbers that are not distributed like counts.
    """
    distinct, frequencies = np.unique(values, return_counts=True)
    if len(distinct) == 2:
        return None
    if (distinct % 1).any():
        return Number(values)
    may_count = distinct[0] == 0 and np.median(values) <= _SMALL
    if _may_be_classes(distinct, frequencies):
        return Count(values) if may_count and _is_spread_as_count(values) else None
    return Count(values) if may_count else Number(values)


def _may_be_classes(distinct: Doubles, frequencies: Rows) -> bool:
    """Whether a few whole numbers could be codes of classes.

    Rare values next to the common ones are the tail of a number. Far from them, they are mistyped
    codes.
    """
    is_rare = frequencies < MIN_CLASS_ROWS
    if len(distinct) > _SMALL or (~is_rare).sum() < 2:
        return False
    common = distinct[~is_rare]
    beyond = np.maximum(common[0] - distinct[is_rare], distinct[is_rare] - common[-1])
    return bool((beyond > np.diff(common).max()).all())


def _is_spread_as_count(values: Doubles) -> bool:
    """Whether a negative binomial distribution beats a free share for each value, by the AIC."""
    distinct, frequencies = np.unique(values, return_counts=True)
    chance = min(values.mean() / values.var(), 1 - 1e-6)
    as_count = frequencies @ nbinom.logpmf(distinct, values.mean() * chance / (1 - chance), chance)
    as_classes = frequencies @ np.log(frequencies / len(values))
    return bool(as_count - 2 > as_classes - (len(distinct) - 1))
