"""What the names in the expressions stand for, in one file."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ...core.units import name_key
from ..base.names import find
from ..base.options import Options
from ..base.recordings import Recordings
from ..base.value_types import ValueType
from ..gridding.fleet_types import FleetTypes
from ..gridding.plan import value_type
from .compiler import Compiler
from .formulas import Formulas, names_of_time
from .functions import FUNCTIONS
from .syntax import SyntaxNode
from .terms import CONSTANT, TypedTerm
from .version_1 import VERSION_1_FUNCTIONS

TIME_SOURCE = "(time)"
_TEXT = ValueType(kind="discrete", is_text=True)


class SymbolTable:
    """Compiles the formulas for some recordings, and notes there what it had to assume."""

    def __init__(
        self, recordings: Recordings, formulas: Formulas, options: Options, fleet: FleetTypes
    ) -> None:
        self.recordings, self.formulas, self.options = recordings, formulas, options
        self.fleet, self.parameters = fleet, recordings.parameters
        functions = VERSION_1_FUNCTIONS if options.is_version_1 else FUNCTIONS
        self.compiler = Compiler(self._resolve, functions, recordings.time_unit, recordings.notes)
        self._terms: dict[tuple[str, bool], TypedTerm | None] = {}
        self._types: dict[str, ValueType] = {}

    def curve(self, node: SyntaxNode) -> TypedTerm:
        return self.compiler.term(node, along=True)

    def derived(self, name: str) -> TypedTerm:
        return self._compile_once(name, self.formulas.derived[name], along=True)

    def measure(self, name: str) -> TypedTerm:
        return self._compile_once(name, self.formulas.measures[name], along=False)

    def type_of(self, name: str) -> ValueType:
        """A parameter's type in the fleet, once that is known; until then, in this file."""
        if name not in self._types:
            expressions, column = self.recordings.expressions, self.parameters[name].columns[name]
            if isinstance(column, pd.Categorical):
                self._types[name], labels = _TEXT, list(column.categories)
            else:
                own = self.fleet.types.get(name) or value_type(name, self.recordings, self.options)
                self._types[name] = expressions.assumed[name] = own
                labels = [label for _, label in own.states]
            expressions.labels[name] = set(labels)
        return self._types[name]

    def sources(self, term: TypedTerm) -> frozenset[str]:
        """The keys of the recorded parameters along a term."""
        derivations, found = self.recordings.expressions.derivations, set[str]()
        for name in term.parameters():
            found |= derivations[name].sources if name in derivations else {name_key(name)}
        return frozenset(found)

    def _compile_once(self, name: str, node: SyntaxNode, along: bool) -> TypedTerm:
        """The term of a derived parameter or a measure, compiled once."""
        if (name, along) not in self._terms:
            self._terms[name, along] = None
            declared = self.options.units.get(find(name, self.options.units) or "")
            term = self.compiler.term(node, along)
            self._terms[name, along] = self.compiler.in_declared_unit(term, name, declared)
        # A name that is met within its own formula is a parameter that this file lacks.
        return self._terms[name, along] or TypedTerm(node, "constant", CONSTANT)

    def _resolve(self, name: SyntaxNode, along: bool, beside_labels: bool) -> TypedTerm | None:
        """Look a name up among parameters, derived ones, the time and measures, in this order."""
        word = name.word
        found = find(word, self.parameters) if along else None
        if found and not (beside_labels and found in self.formulas.derived):
            return TypedTerm(name, "parameter", self.type_of(found), found)
        if along and not beside_labels and (found := find(word, self.formulas.derived)):
            return self.derived(found)  # It differs from sample to sample, or is missing.
        if along and (found := find(word, self.fleet.units)):
            return TypedTerm(name, "constant", self.fleet.types.get(found, CONSTANT), np.nan)
        if along:
            self.recordings.expressions.assumed[word] = None
            if find(word, names_of_time(self.recordings.time_name)):
                return TypedTerm(name, "time", ValueType(self.recordings.time_unit))
        if found := find(word, self.formulas.measures):
            is_open = self._terms.get((found, False), True) is None
            # In `gear = DOWN`, a measure called down is meant only if it can be a label.
            if beside_labels and (is_open or self.formulas.measures[found].word != "at"):
                return None
            if is_open:
                return TypedTerm(name, "constant", CONSTANT)
            own = self.measure(found).type
            # Along a curve it is a constant, which holds like a state.
            return TypedTerm(
                name, "measure", own if own.turn else replace(own, kind="discrete"), found
            )
        return None
