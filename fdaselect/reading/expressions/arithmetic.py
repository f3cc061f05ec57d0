"""The value of an expression, element by element.

A condition is 1 where it holds, 0 where it does not, and NaN where that is unknown.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol, TypeAlias

import numpy as np
import pandas as pd

from ..base.aliases import Floats
from ..base.names import folded, label_key
from .syntax import EQUALITIES, Node

Numbers: TypeAlias = Floats | float
Value: TypeAlias = Numbers | pd.Categorical | str

CONSTANTS = {"true": 1.0, "false": 0.0, "inf": np.inf}


class Scope(Protocol):
    """What the names of an expression stand for, and the functions that look along time."""

    def value(self, name: Node) -> Value | None: ...

    def call(self, call: Node) -> Value: ...


def short_way(difference: Numbers, turn: float = 360.0) -> Numbers:
    """A difference of angles, from minus half a turn up to half a turn."""
    return (difference + turn / 2) % turn - turn / 2


def _test(compare: np.ufunc) -> Callable[[Numbers, Numbers], Numbers]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, compare(a, b))


def _truth(value: Numbers) -> Numbers:
    return np.abs(np.sign(value))


_TESTS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_ORDERS = {sign: _test(compare) for sign, compare in _TESTS.items()}
CONDITIONS = frozenset([*_TESTS, *EQUALITIES, "and", "or", "not"])

UNARY: dict[str, Callable[[Numbers], Numbers]] = {
    "+": np.positive,
    "-": np.negative,
    "not": lambda a: 1 - _truth(a),
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
    "round": np.round,
    "degrees": np.degrees,
    "sin": lambda a: np.sin(np.radians(a)),
    "cos": lambda a: np.cos(np.radians(a)),
    "tan": lambda a: np.tan(np.radians(a)),
}
BINARY: dict[str, Callable[[Numbers, Numbers], Numbers]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": np.power,
    **_ORDERS,
    "==": _test(np.equal),
    "!=": _test(np.not_equal),
    # One side can settle these, whatever is known of the other.
    "and": lambda a, b: np.where((a == 0) | (b == 0), 0.0, _truth(a) * _truth(b)),
    "or": lambda a, b: np.where(np.fmax(_truth(a), _truth(b)) == 1, 1.0, a + b),
    "minimum": np.minimum,
    "maximum": np.maximum,
    "atan2": lambda a, b: np.degrees(np.arctan2(a, b)),
    "angle_diff": lambda a, b: short_way(a - b),
}
IN_DEGREES = ("sin", "cos", "tan", "angle_diff")


def evaluate(node: Node, scope: Scope) -> Value:
    """A name that the scope lacks is missing. So is what has no finite result, such as 1 / 0."""
    if node.kind == "number":
        return float(node.word)
    if node.kind == "text":
        return node.word
    if node.kind == "name":
        value = scope.value(node)
        return CONSTANTS.get(folded(node.word), np.nan) if value is None else value
    if node.word in EQUALITIES:
        return _equality(node, scope)
    if node.word not in UNARY and node.word not in BINARY:
        return scope.call(node)
    operands = [numbers(each, scope) for each in node.arguments]
    function: Callable[..., Numbers] = (UNARY if len(operands) == 1 else BINARY)[node.word]
    if node.word in _TESTS or function is UNARY["-"]:  # -inf is a bound
        return function(*operands)
    with np.errstate(all="ignore"):
        result = function(*operands)
    return np.where(np.isinf(result), np.nan, result)


def numbers(node: Node, scope: Scope) -> Numbers:
    value = evaluate(node, scope)
    if isinstance(value, pd.Categorical | str):
        raise holds_text(node)
    return value


def holds_text(node: Node) -> Exception:
    return node.place.fault(f"{node.word!r} holds text. Compare it with = or !=.")


def _equality(node: Node, scope: Scope) -> Numbers:
    first, second = node.arguments
    left, right = evaluate(first, scope), evaluate(second, scope)
    is_word = second.kind == "name" and scope.value(second) is None
    if isinstance(left, pd.Categorical | str):
        right = second.word if is_word or second.kind == "number" else right
    elif is_word and folded(second.word) not in CONSTANTS:
        right = second.word
    if not isinstance(left, pd.Categorical | str):
        if not isinstance(right, pd.Categorical | str):
            return BINARY[node.word](left, right)
        return _text_beside_numbers(first, left, second)
    if not isinstance(right, pd.Categorical | str):
        return _text_beside_numbers(second, right, first)
    seen: dict[str, int] = {}
    return BINARY[node.word](_numbered(left, seen), _numbered(right, seen))


def _text_beside_numbers(numeric: Node, values: Numbers, text: Node) -> Numbers:
    if np.isnan(values).all():  # An empty column could have held either.
        return values
    raise text.place.fault(f"{numeric.word!r} holds numbers. Compare it with one.")


def _numbered(text: pd.Categorical | str, seen: dict[str, int]) -> Numbers:
    if isinstance(text, str):
        return float(seen.setdefault(label_key(text), len(seen)))
    codes = [seen.setdefault(label_key(label), len(seen)) for label in text.categories]
    return np.take(np.array([*codes, np.nan]), text.codes)
