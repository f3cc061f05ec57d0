"""From the tree of an expression to its terms: names resolved, units converted, angles wrapped."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ...core.errors import InputError, option
from ...core.spelling import folded
from ...core.units import DIFFERENCE_PREFIX, Conversion, conversion, is_known
from ...inputs.angles import full_turn_of
from ..base.note_collector import NoteCollector
from ..base.value_types import ValueType, converted
from .arithmetic import Numbers, Text, Value, label_value, wrapped
from .syntax import CONSTANTS, EQUALITIES, SyntaxNode
from .terms import CONSTANT, Function, TypedTerm
from .type_rules import unchanged


@dataclass(frozen=True)
class Compiler:
    """Compiles expressions in one setting.

    Attributes:
        resolve: What a name stands for, if anything. It is told whether the name stands along a
            curve, and whether it is compared with something that has labels.
    """

    resolve: Callable[[SyntaxNode, bool, bool], TypedTerm | None]
    functions: Mapping[str, Function]
    time_unit: str
    notes: NoteCollector

    def term(self, node: SyntaxNode, along: bool) -> TypedTerm:
        """Compile a node. `along` says whether it stands for a curve, and not for one value."""
        if node.kind == "name":
            resolved = self.resolve(node, along, False)
            return resolved or _constant(node, CONSTANTS.get(folded(node.word)))
        if node.kind != "call":
            return _constant(node, float(node.word) if node.kind == "number" else node.word)
        if node.word in EQUALITIES:
            return self._equality(node, along)
        function = self.functions[node.word]
        terms = [
            self.term(each, k == 0 if function.role == "summary" else along)
            for k, each in enumerate(node.arguments)
        ]
        is_negation = node.word == "-" and len(terms) == 1
        if is_negation and terms[0].kind == "constant" and isinstance(terms[0].value, float):
            return replace(terms[0], node=node, value=-terms[0].value)  # so that -inf is a bound
        return self._call(node, terms)

    def _call(self, node: SyntaxNode, terms: list[TypedTerm]) -> TypedTerm:
        """The typed call, with its operands in one unit and a resulting angle in its range."""
        function = self.functions[node.word]
        terms[function.operands] = self._in_one_unit(node, terms[function.operands], function.unit)
        result = function.result(terms, self.time_unit)
        call = TypedTerm(node, "call", result, function=function, arguments=tuple(terms))
        if result.turn:
            return _applied(partial(wrapped, lowest=result.lowest, turn=result.turn), call, result)
        return call

    def in_declared_unit(self, term: TypedTerm, name: str, declared: str | None) -> TypedTerm:
        """The term of a derived parameter or a measure, in the unit that the options give it."""
        if not declared:
            return term
        unit, own = declared.removesuffix("!").strip(), term.type.unit
        if own and not declared.endswith("!"):
            if conversion(own, unit):
                return self._converted(term, unit, name)
            if is_known(own) and is_known(unit):
                raise InputError(
                    f"{name!r} comes out in {own!r}, which cannot be converted to {unit!r}. Mend "
                    "its formula or, to keep its numbers, give "
                    f"{option('units', {name: f'{unit}!'})}."
                )
        return replace(term, type=replace(term.type, unit=unit))

    def _in_one_unit(
        self, call: SyntaxNode, terms: Sequence[TypedTerm], unit: str
    ) -> list[TypedTerm]:
        """The terms converted to `unit`; those that cannot be stay, with a caution."""
        if unit == "alike":
            unit = next((term.type.unit for term in terms if term.type.unit), "")
        result = []
        for term in terms:
            own = term.type.unit
            if unit and own and conversion(own, unit):
                term = self._converted(term, unit, term.node.word)
            elif unit and own and call.word != "/":
                message = "Values in units that cannot be converted were combined as they are"
                self.notes.add("caution", message, call.place.text, detail=f"{own} with {unit}")
            result.append(term)
        return result

    def _converted(self, term: TypedTerm, unit: str, name: str) -> TypedTerm:
        """The term within a conversion to `unit`, with a note."""
        old, way = term.type, conversion(term.type.unit, unit)
        if way is None or way == Conversion():
            return term
        name = name if term.node.kind == "name" or name != term.node.word else term.node.place.text
        message = "Values were converted within an expression"
        self.notes.add("changed", message, name, detail=f"{old.unit} to {unit}")
        # A difference of temperatures stays one, and a temperature stays none.
        unit = DIFFERENCE_PREFIX * old.unit.startswith(DIFFERENCE_PREFIX) + unit.removeprefix(
            DIFFERENCE_PREFIX
        )
        turn = old.turn and (full_turn_of(unit) or old.turn * way.scale)
        new = replace(old, unit=unit, turn=turn, states=())
        return _applied(partial(converted, conversion=way), term, new)

    def _equality(self, node: SyntaxNode, along: bool) -> TypedTerm:
        """Compile a test of equality, in which a literal may stand for a label or for a number."""
        first, second = node.arguments
        if first.kind in ("text", "number"):
            first, second = second, first
        term = self.term(first, along)
        if second.kind == "call":
            return self._call(node, [term, self.term(second, along)])
        has_labels = term.type.is_text or bool(term.type.states)
        if second.kind == "name" and (other := self.resolve(second, along, has_labels)):
            return self._call(node, [term, other])
        function, key = self.functions[node.word], label_value(second.word)
        number = float(second.word) if second.kind == "number" else key
        if isinstance(number, str):
            codes = (code for code, label in term.type.states if label_value(label) == key)
            # Beside other numbers a label is unknown. Whether any log has it is checked later.
            number = next(codes, CONSTANTS.get(number, np.inf if term.type.states else np.nan))

        def compare(values: Value) -> Numbers:
            other = second.word if isinstance(values, Text) else number
            result: Numbers = function.compute(values, other)
            return result

        result = function.result([term], self.time_unit)
        return TypedTerm(node, "call", result, np.nan, replace(function, compute=compare), (term,))


def _constant(node: SyntaxNode, value: float | str | None) -> TypedTerm:
    return TypedTerm(node, "constant", CONSTANT, np.nan if value is None else value)


def _applied(compute: Callable[..., Numbers], term: TypedTerm, result: ValueType) -> TypedTerm:
    return TypedTerm(term.node, "call", result, np.nan, Function("x", compute, unchanged), (term,))
