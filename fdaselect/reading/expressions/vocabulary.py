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
from .syntax import Node
from .terms import CONSTANT, Term
from .version_1 import VERSION_1_FUNCTIONS

TIME_SOURCE = "(time)"
_TEXT = ValueType(kind="discrete", is_text=True)


class Vocabulary:
    """Compiles the formulas for some recordings, and notes there what it had to assume."""

    def __init__(
        self, recordings: Recordings, formulas: Formulas, options: Options, fleet: FleetTypes
    ) -> None:
        self.recordings, self.formulas, self.options = recordings, formulas, options
        self.fleet, self.parameters = fleet, recordings.parameters
        functions = VERSION_1_FUNCTIONS if options.is_version_1 else FUNCTIONS
        self.compiler = Compiler(self._resolve, functions, recordings.time_unit, recordings.log)
        self._terms: dict[tuple[str, bool], Term | None] = {}
        self._types: dict[str, ValueType] = {}

    def curve(self, node: Node) -> Term:
        return self.compiler.term(node, along=True)

    def derived(self, name: str) -> Term:
        return self._named(name, self.formulas.derived[name], along=True)

    def measure(self, name: str) -> Term:
        return self._named(name, self.formulas.measures[name], along=False)

    def type_of(self, name: str) -> ValueType:
        """That of the fleet, once it is known; until then, that which this file shows."""
        if name not in self._types:
            evaluation, column = self.recordings.evaluation, self.parameters[name].columns[name]
            if isinstance(column, pd.Categorical):
                self._types[name], labels = _TEXT, list(column.categories)
            else:
                own = self.fleet.types.get(name) or value_type(name, self.recordings, self.options)
                self._types[name] = evaluation.assumed[name] = own
                labels = [label for _, label in own.states]
            evaluation.labels[name] = set(labels)
        return self._types[name]

    def sources(self, term: Term) -> frozenset[str]:
        """The keys of the recorded parameters along a term."""
        derivations, found = self.recordings.evaluation.derivations, set[str]()
        for name in term.parameters():
            found |= derivations[name].sources if name in derivations else {name_key(name)}
        return frozenset(found)

    def _named(self, name: str, node: Node, along: bool) -> Term:
        if (name, along) not in self._terms:
            self._terms[name, along] = None
            declared = self.options.units.get(find(name, self.options.units) or "")
            term = self.compiler.term(node, along)
            self._terms[name, along] = self.compiler.in_declared_unit(term, name, declared)
        # A name that is met within its own formula is a parameter that this file lacks.
        return self._terms[name, along] or Term(node, "constant", CONSTANT)

    def _resolve(self, name: Node, along: bool, beside_labels: bool) -> Term | None:
        word = name.word
        found = find(word, self.parameters) if along else None
        if found and not (beside_labels and found in self.formulas.derived):
            return Term(name, "parameter", self.type_of(found), found)
        if along and not beside_labels and (found := find(word, self.formulas.derived)):
            return self.derived(found)  # It differs from sample to sample, or is missing.
        if along and (found := find(word, self.fleet.units)):
            return Term(name, "constant", self.fleet.types.get(found, CONSTANT), np.nan)
        if along:
            self.recordings.evaluation.assumed[word] = None
            if find(word, names_of_time(self.recordings.time_name)):
                return Term(name, "time", ValueType(self.recordings.time_unit))
        if found := find(word, self.formulas.measures):
            is_open = self._terms.get((found, False), True) is None
            # In `gear = DOWN`, a measure called down is meant only if it can be a label.
            if beside_labels and (is_open or self.formulas.measures[found].word != "at"):
                return None
            if is_open:
                return Term(name, "constant", CONSTANT)
            own = self.measure(found).type
            # Along a curve it is a constant, which holds like a state.
            return Term(name, "measure", own if own.turn else replace(own, kind="discrete"), found)
        return None
