"""Every operator and function. The manual's table, and the error messages, follow from here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from ..base.value_types import ValueType
from . import along_time, arithmetic, summaries
from . import type_rules as rules
from .summaries import FEW_LOST, HALF_LOST, SummaryValue, of_samples, of_values
from .terms import STRETCH, Function, TypeRule

_along = partial(Function, role="along")


def _comparison(compare: np.ufunc) -> Function:
    return Function("a, b", arithmetic.comparing(compare), rules.condition, unit="alike")


def _trigonometric(compute: np.ufunc, name: str) -> Function:
    meaning = f"The {name} of an angle in degrees, or in its own unit if that is known"
    return Function("x", lambda x: compute(np.radians(x)), rules.ratio, meaning, unit="deg")


def _moving(statistic: Literal["mean", "median"]) -> Function:
    meaning = f"The {statistic} of the samples in the last `span` units of time"
    limits = np.nextafter(0, 1), np.inf
    return _along("x, span", along_time.moving(statistic), rules.average, meaning, limits=limits)


def _summary(
    arguments: str,
    compute: Callable[..., SummaryValue],
    result: TypeRule,
    meaning: str,
    lost: float,
) -> Function:
    return Function(arguments + STRETCH, compute, result, meaning, "summary", most_lost=lost)


def _level(
    compute: Callable[..., np.floating], result: TypeRule, name: str, lost: float
) -> Function:
    meaning = f"The {name} of the samples"
    return replace(_summary("x", of_values(compute), result, meaning, lost), is_level=True)


def _time_of_extreme(position: Callable[..., np.intp], name: str) -> Function:
    compute = of_samples(lambda times, values: times[position(values)])
    return _summary("x", compute, rules.time, f"The time of the first {name} sample", FEW_LOST)


FUNCTIONS: dict[str, Function] = {
    "+": Function("a[, b]", lambda a, b=0.0: a + b, rules.total, unit="alike"),
    "-": Function(
        "a[, b]", lambda a, b=None: -a if b is None else a - b, rules.difference, unit="alike"
    ),
    "*": Function("a, b", np.multiply, rules.product),
    "/": Function("a, b", np.divide, rules.quotient, unit="alike"),
    "^": Function("a, b", np.power, rules.number),
    "<": _comparison(np.less),
    "<=": _comparison(np.less_equal),
    ">": _comparison(np.greater),
    ">=": _comparison(np.greater_equal),
    "==": Function("a, b", arithmetic.equal, rules.condition, unit="alike", takes_text=True),
    "!=": Function(
        "a, b",
        lambda a, b: 1 - arithmetic.equal(a, b),
        rules.condition,
        unit="alike",
        takes_text=True,
    ),
    "and": Function("a, b", arithmetic.logical_and, rules.condition),
    "or": Function("a, b", arithmetic.logical_or, rules.condition),
    "not": Function("a", lambda a: 1 - arithmetic.truth(a), rules.condition),
    "abs": Function("x", np.abs, rules.magnitude, "The absolute value"),
    "sqrt": Function("x", np.sqrt, rules.number, "The square root"),
    "exp": Function("x", np.exp, rules.number, "The exponential"),
    "log": Function("x", np.log, rules.number, "The natural logarithm"),
    "round": Function("x", np.round, rules.magnitude, "The nearest whole number"),
    "minimum": Function("a, b", np.minimum, rules.magnitude, "The lesser of two", unit="alike"),
    "maximum": Function("a, b", np.maximum, rules.magnitude, "The greater of two", unit="alike"),
    "if": Function(
        "condition, a, b",
        arithmetic.choice,
        rules.chosen,
        "`a` where the condition holds, and otherwise `b`",
        unit="alike",
        operands=slice(1, None),
    ),
    "valid": Function(
        "x, low, high",
        arithmetic.within,
        rules.unchanged,
        "`x` where it lies in this range, and otherwise missing",
        unit="alike",
    ),
    "is_blank": Function(
        "x", arithmetic.is_blank, rules.condition, "Whether `x` is missing", takes_text=True
    ),
    "sin": _trigonometric(np.sin, "sine"),
    "cos": _trigonometric(np.cos, "cosine"),
    "tan": _trigonometric(np.tan, "tangent"),
    "atan2": Function(
        "y, x",
        lambda y, x: np.degrees(np.arctan2(y, x)),
        rules.fixed(rules.SIGNED_DEGREES),
        "The angle of a vector, from -180 to 180 degrees",
        unit="alike",
    ),
    "angle_diff": Function(
        "a, b",
        lambda a, b: arithmetic.angle_difference(a - b),
        rules.fixed(rules.SIGNED_DEGREES),
        "`a - b`, from -180 to 180 degrees, also of numbers not known to be angles",
        unit="deg",
    ),
    "degrees": Function("x", np.degrees, rules.in_degrees, "Radians as degrees", unit="rad"),
    "distance": Function(
        "lat1, lon1, lat2, lon2",
        arithmetic.great_circle,
        rules.fixed(ValueType("m")),
        "The great-circle distance in metres between two positions",
        unit="deg",
    ),
    "rate": _along(
        "x", along_time.rate, rules.per_time, "The change since the sample before, per unit of time"
    ),
    "running_integral": _along(
        "x",
        along_time.running_integral,
        rules.times_time,
        "The integral since the start of the log; missing after a long gap",
        needs_history=True,
    ),
    "moving_mean": _moving("mean"),
    "moving_median": _moving("median"),
    "despike": _along(
        "x", along_time.despike, rules.unchanged, "`x`, with its spikes missing", needs_history=True
    ),
    "at": Function(
        "x, t",
        summaries.at,
        rules.unchanged,
        "The value at that time: interpolated, or held if `x` is a discrete or text",
        "summary",
        takes_text=True,
        is_level=True,
    ),
    "max": _level(np.max, rules.level, "greatest", FEW_LOST),
    "min": _level(np.min, rules.level, "least", FEW_LOST),
    "mean": _level(np.mean, rules.average, "mean", HALF_LOST),
    "median": _level(np.median, rules.average, "median", HALF_LOST),
    "std": _level(np.std, rules.spread, "standard deviation (divisor n)", HALF_LOST),
    "quantile": replace(
        _level(np.quantile, rules.level, "quantile `q`, from 0 to 1,", FEW_LOST),
        arguments=f"x, q{STRETCH}",
        limits=(0, 1),
    ),
    "integral": _summary(
        "x",
        summaries.integral,
        rules.times_time,
        "The area, by trapezoids; a discrete is held",
        HALF_LOST,
    ),
    "duration": _summary(
        "condition",
        summaries.duration,
        rules.time,
        "How long it holds; each sample counts until the next",
        HALF_LOST,
    ),
    "time_of": _summary(
        "condition",
        summaries.time_of,
        rules.time,
        "The first sample at which it holds; blank if it held already before `a`",
        1.0,
    ),
    "last_time_of": _summary(
        "condition",
        summaries.last_time_of,
        rules.time,
        "The last sample at which it holds; blank if it still holds after `b`",
        1.0,
    ),
    "time_of_max": _time_of_extreme(np.argmax, "greatest"),
    "time_of_min": _time_of_extreme(np.argmin, "least"),
}

_GIVES = {"pointwise": "either", "along": "a curve", "summary": "one value"}


def manual() -> str:
    """The functions as a Markdown table."""
    rows = [
        f"| `{name}({each.arguments})` | {_GIVES[each.role]} | {each.meaning} |"
        for name, each in FUNCTIONS.items()
        if each.meaning
    ]
    return "\n".join(["| Function | Gives | Value |", "|---|---|---|", *rows])
