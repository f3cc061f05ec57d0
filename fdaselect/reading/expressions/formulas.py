"""All the expressions of the options, checked before any file is read."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from ...core.errors import InputError, listed, option
from ..base.names import find
from ..base.note_collector import NoteCollector
from ..base.options import Options
from .checks import (
    OF_MEASURES,
    OF_METADATA,
    OF_SAMPLES,
    check_label,
    checked,
    is_summary,
    is_valid,
    label_tests,
    one_value_of,
    outside_summaries,
    require_names,
)
from .functions import FUNCTIONS
from .syntax import SyntaxNode, parse
from .trigger import period_of, trigger_of
from .type_rules import condition

UNTIL = "until"
"""The name of the measure that holds the end of a phase."""


class Formulas:
    """The parsed expressions. Those with names come in an order in which they can be computed."""

    def __init__(self, options: Options) -> None:
        self.derived = _in_order("derive", options.derive, OF_SAMPLES)
        for node in self.derived.values():
            if not any(each.kind == "name" for each in outside_summaries(node)):
                raise node.place.fault(
                    "It names no parameter as a curve. Write a constant where it is needed, and "
                    f"one value of a curve in {option('measure')}."
                )
        self.measures = _in_order("measure", options.measure, OF_MEASURES)
        self._operands: dict[tuple[str, ...], list[str]] = {}
        self.period = period_of(options)
        self.trigger = None if self.period else trigger_of(options)
        for key in ("rearm", "held") if not self.trigger else ():
            if getattr(options, key):
                raise InputError(f"{option(key)} needs a condition in {option('align')}.")
        self.where = None
        if options.where:
            self.where = checked(parse(options.where, option("where")), OF_METADATA)
        for node in self.measures.values():
            self._check_measure(node)
        for node in self.derived.values():
            self._check_curve(node)
        for key, text in (("target", options.target), ("censored", options.censored)):
            if text and (test := self._as_condition(text, key)):
                self.measures[text] = test
        self.censoring = None
        if (text := options.censored) and text not in self.measures and is_valid(text):
            node = parse(text, option("censored"))
            self.censoring = checked(node, OF_METADATA) if self.is_condition(node) else None
        self.ends_at_condition = False
        if options.until:
            self.measures[UNTIL] = self._end_of_phase(options)

    def is_condition(self, node: SyntaxNode) -> bool:
        if node.kind == "name" and (name := find(node.word, self.measures)):
            return self.is_condition(self.measures[name])
        return node.kind == "call" and FUNCTIONS[node.word].result is condition

    def of_events(self, parameters: Collection[str]) -> list[SyntaxNode]:
        if self.trigger and self.trigger.can_hold(parameters):
            return list(filter(None, [self.trigger.condition(parameters), self.trigger.rearm]))
        return []

    def of_curves(self, parameters: Collection[str]) -> Iterator[SyntaxNode]:
        """The expressions whose names are parameters."""
        yield from self.derived.values()
        yield from self.of_events(parameters)
        for measure in self.measures.values():
            yield from (call.arguments[0] for call in measure.walk() if is_summary(call))

    def operands(self, parameters: Collection[str]) -> list[str]:
        """Those of the `parameters` that any expression needs."""
        if not (self.derived or self.trigger or self.measures):
            return []
        if (header := tuple(parameters)) not in self._operands:  # The files of a fleet are alike.
            names = (name.word for tree in self.of_curves(parameters) for name in tree.names())
            self._operands[header] = sorted({n for name in names if (n := find(name, parameters))})
        return self._operands[header]

    def names_in_filters(self) -> list[str]:
        """The names that `where` and a condition for the censoring use."""
        return [name.word for tree in (self.where, self.censoring) if tree for name in tree.names()]

    def measures_behind(self, name: str) -> set[str]:
        """The measures that one is computed from, itself included."""
        nodes = self.measures[name].names() if name in self.measures else ()
        used = {found for node in nodes if (found := find(node.word, self.measures))}
        return {name}.union(*map(self.measures_behind, used - {name}))

    def check_names(self, parameters: Collection[str], time_name: str) -> None:
        """Refuse a name that is no parameter of any file, nor the time, nor a measure."""
        if self.trigger:
            self.trigger.condition(parameters)
        recorded = [*(n for n in parameters if n not in self.derived), *names_of_time(time_name)]
        curves = dict.fromkeys([*recorded, *self.derived])
        for tree in self.of_events(parameters):
            self.refuse_measures(tree, recorded)
            require_names(tree, "parameter", curves)
        for tree in self.of_curves(parameters):
            require_names(tree, "parameter", curves | dict.fromkeys(self.measures))
        for name, measure in self.measures.items():  # Its own name can only be a parameter's.
            for node in (n for n in measure.names() if find(n.word, [name])):
                if node not in measure.labels():
                    require_names(node, "parameter", curves)
        self._refuse_cycles(recorded)

    def refuse_measures(self, tree: SyntaxNode, recorded: Collection[str]) -> None:
        """Refuse a measure in a condition for events, since measures follow from the events."""
        for node in (node for node in tree.walk() if node not in tree.labels()):
            name = node.word if node.kind == "name" and not find(node.word, recorded) else None
            if derived := find(name, self.derived):
                self.refuse_measures(self.derived[derived], recorded)
            elif is_summary(node) or find(name, self.measures):
                raise node.place.fault(
                    f"{node.word!r} is a measure, which exists only once the events are found. "
                    f"Keep it out of {option('align')} and {option('rearm')}."
                )

    def check_labels(
        self, labels: Mapping[str, set[str]], parameters: Collection[str], notes: NoteCollector
    ) -> None:
        """Check each word that a parameter is compared with against its labels in all files."""
        names = [*parameters, *self.derived, *self.measures]
        for tree in [*self.derived.values(), *self.of_events(parameters), *self.measures.values()]:
            for subject, word in label_tests(tree, names):
                if name := find(self._parameter_behind(subject, parameters), labels):
                    check_label(word, name, labels[name], notes)

    def _parameter_behind(self, node: SyntaxNode, parameters: Collection[str]) -> str | None:
        """The parameter whose value this is, through `at` and through named measures."""
        if node.kind == "call":
            return (
                self._parameter_behind(node.arguments[0], parameters) if node.word == "at" else None
            )
        if not find(node.word, parameters) and (name := find(node.word, self.measures)):
            return self._parameter_behind(self.measures[name], parameters)
        return node.word

    def _refuse_cycles(self, recorded: Collection[str]) -> None:
        """Refuse a cycle that runs through both derived parameters and measures."""
        derived = {name: f"{name} " for name in self.derived}  # A measure may have the same name.
        formulas = {derived[name]: node for name, node in self.derived.items()} | self.measures

        def meant(word: str) -> str | None:
            return derived[name] if (name := find(word, derived)) else find(word, self.measures)

        needs = {
            name: [
                n
                for each in node.names()
                if each not in node.labels()
                and not find(each.word, recorded)
                and (n := meant(each.word))
            ]
            for name, node in formulas.items()
        }
        _sorted(needs, f"{option('derive')} and {option('measure')}")

    def _check_measure(self, node: SyntaxNode) -> None:
        """Check that all names are measures, but in the first argument of `at` and the like."""
        arguments = node.arguments
        if node.kind == "name":
            require_names(node, "measure", self.measures, one_value_of(node.word))
        elif is_summary(node):
            self._check_curve(arguments[0])
            arguments = arguments[1:]
        for argument in arguments:
            if argument not in node.labels():
                self._check_measure(argument)

    def _check_curve(self, node: SyntaxNode) -> None:
        for call in filter(is_summary, outside_summaries(node)):
            self._check_measure(call)

    def _as_condition(self, text: str, key: str) -> SyntaxNode | None:
        """Parse a condition on measures, such as `peak_g > 1.5`; None for any other text."""
        if find(text, self.measures) or not is_valid(text):
            return None
        node = parse(text, option(key))
        uses = any(find(each.word, self.measures) for each in node.names())
        if not (self.is_condition(node) and (uses or any(map(is_summary, node.walk())))):
            return None
        self._check_measure(checked(node, OF_MEASURES))
        return node

    def _end_of_phase(self, options: Options) -> SyntaxNode:
        """The measure that gives the time at which `until` ends a phase."""
        if options.axis or options.align in ("end", "stretch") or UNTIL in self.measures:
            raise InputError(
                f"{option('until')} needs an event at which the phase begins, and goes neither "
                f"with {option('axis')} nor with a measure of the name {UNTIL!r}."
            )
        node = checked(parse(str(options.until), option("until")), OF_SAMPLES)
        self.ends_at_condition = self.is_condition(node)
        if self.ends_at_condition:
            start = f"`{event}`" if (event := find(options.event, self.measures)) else "0"
            node = parse(f"time_of({options.until}, {start}, inf)", option("until"))
        self._check_measure(checked(node, OF_MEASURES))
        return node


def names_of_time(time_name: str) -> list[str]:
    """What expressions may call the time."""
    return [time_name] if find("time", [time_name]) else [time_name, "time"]


def _in_order(key: str, texts: Mapping[str, str], roles: Collection[str]) -> dict[str, SyntaxNode]:
    """Parse the entries of `derive` or `measure`, each after those that it uses."""
    nodes = {
        name: checked(parse(text, f"{option(key)} {name!r}"), roles) for name, text in texts.items()
    }
    needs = {}
    for name, node in nodes.items():
        # In `speed = "at(Speed, 0)"` the inner name is a parameter's, and no circle.
        calls = filter(is_summary, node.walk() if key == "measure" else ())
        inner = [each for call in calls for each in call.arguments[0].names()]
        found = ((each, find(each.word, nodes)) for each in node.names())
        inner += node.labels()
        needs[name] = [n for each, n in found if n and not (n == name and each in inner)]
    return {name: nodes[name] for name in _sorted(needs, option(key))}


def _sorted(needs: Mapping[str, Iterable[str]], where: str) -> list[str]:
    """A topological order of the names; a cycle is an error."""
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = dict.fromkeys(name.strip() for name in error.args[1])
        raise InputError(
            f"In {where}, {listed(circle)} cannot be computed from "
            f"{'itself' if len(circle) == 1 else 'each other'}. Use another name."
        ) from None
