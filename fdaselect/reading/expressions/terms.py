"""Expressions whose names are resolved and whose types are known, and their value."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from ..base.value_types import ValueType
from .arithmetic import Numbers, Text, Value
from .syntax import SyntaxNode

FunctionRole = Literal["pointwise", "along", "summary"]
TypeRule = Callable[[Sequence["TypedTerm"], str], ValueType]
"""The type of a result, from the arguments and the unit of time."""

STRETCH = "[, a, b]"
CONDITION = ValueType(kind="discrete", is_ratio=True)
CONSTANT = ValueType(kind="discrete")


@dataclass(frozen=True)
class Function:
    """An operator or a function.

    Attributes:
        arguments: As the manual shows them. Those in square brackets may be left out.
        meaning: The manual's words; an operator has none.
        compute: For the role "pointwise" it takes values, and otherwise a `Signal` and numbers.
        unit: What its operands are converted to: "alike" is the first unit that is known.
        operands: The arguments that `unit` applies to.
        takes_text: Whether its arguments may be labels.
        most_lost: The share of a stretch's samples past which a summary is blank.
        is_level: Whether a summary says nothing of how long its stretch is.
        needs_history: Whether a curve depends on the log from its start.
        limits: The range of the argument after the curve, where that is a setting.
    """

    arguments: str
    compute: Callable[..., Any]
    result: TypeRule
    meaning: str = ""
    role: FunctionRole = "pointwise"
    unit: str = ""
    operands: slice = field(default_factory=lambda: slice(None))
    takes_text: bool = False
    most_lost: float = 1.0
    is_level: bool = False
    needs_history: bool = False
    limits: tuple[float, float] | None = None

    @property
    def counts(self) -> list[int]:
        """The numbers of arguments that it takes."""
        return sorted(
            {text.count(",") + 1 for text in (self.arguments.split("[")[0], self.arguments)}
        )


@dataclass(frozen=True, eq=False, slots=True)
class TypedTerm:
    """A constant, a name of some kind, or a call.

    Attributes:
        value: The constant, or the name as its owner spells it.
    """

    node: SyntaxNode
    kind: Literal["constant", "parameter", "time", "measure", "call"]
    type: ValueType
    value: float | str = np.nan
    function: Function | None = None
    arguments: tuple[TypedTerm, ...] = ()

    @property
    def is_one_value(self) -> bool:
        """Whether it is a measure, which has one value for each sample."""
        return self.kind == "measure" or bool(self.function and self.function.role == "summary")

    def parts(self) -> Iterator[TypedTerm]:
        """Itself and the terms within it, but not those within a measure."""
        yield self
        for argument in () if self.is_one_value else self.arguments:
            yield from argument.parts()

    def parameters(self) -> list[str]:
        return [str(part.value) for part in self.parts() if part.kind == "parameter"]


class Scope(Protocol):
    """Gives the value of a name, or of a function that looks along time."""

    def value(self, term: TypedTerm) -> Value: ...


def evaluate(term: TypedTerm, scope: Scope) -> Value:
    """The value of a term in a scope. A result that is not finite, such as 1 / 0, is missing."""
    function = term.function
    if function is None or function.role != "pointwise":
        return term.value if term.kind == "constant" else scope.value(term)
    of = evaluate if function.takes_text else numbers
    operands = [of(each, scope) for each in term.arguments]
    with np.errstate(all="ignore"):
        result: Numbers = function.compute(*operands)
    if term.type is CONDITION or not (is_infinite := np.isinf(result)).any():
        return result
    return np.where(is_infinite, np.nan, result)


def numbers(term: TypedTerm, scope: Scope) -> Numbers:
    value = term.value if term.kind == "constant" else evaluate(term, scope)
    if isinstance(value, Text):
        raise text_error(term.node)
    return value


def setting(call: TypedTerm, value: Numbers) -> float:
    """The argument after the curve, which must be one number within the function's limits."""
    assert call.function and call.function.limits
    low, high = call.function.limits
    if np.ndim(value) or not (low <= value <= high and np.isfinite(value)):
        wanted = "above 0" if high == np.inf else f"from {low:g} to {high:g}"
        raise call.arguments[1].node.place.fault(
            f"{call.node.word} needs one number {wanted} here."
        )
    return float(value)


def text_error(node: SyntaxNode) -> Exception:
    return node.place.fault(f"{node.word!r} holds text. Compare it with = or !=.")
