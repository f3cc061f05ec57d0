"""All the expressions of the options, checked before any file is read."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from ...core.errors import InputError, listed, option, unknown
from ..base.log import Log
from ..base.names import find, folded
from ..base.options import Options
from .arithmetic import identity
from .functions import FUNCTIONS
from .syntax import CONSTANTS, EQUALITIES, Node, parse
from .type_rules import condition

ENDS = ("start", "end", "stretch")
UNTIL = "until"
"""The name of the measure that holds the end of a phase."""

# The roles of the functions that may stand in each place.
_OF_LOGS, _OF_SAMPLES = ("pointwise", "along"), ("pointwise", "along", "summary")
_OF_MEASURES, _OF_FACTS = ("pointwise", "summary"), ("pointwise",)
_EACH = re.compile(r"each[: ] *(.*)", re.IGNORECASE)
_WHICH = re.compile(r"(?:(first|last|every)[: ] *)?(.*)", re.IGNORECASE | re.DOTALL)
_ONE_TEST = re.compile(r"([^<>=!`]+?) *(<=|>=|==|!=|<|>|=) *([^<>=`]+)")


@dataclass(frozen=True)
class Trigger:
    """The condition of `align`, and whether its first, its last or every event counts."""

    which: str
    text: str
    rearm: Node | None

    def can_hold(self, parameters: Collection[str]) -> bool:
        """False for a single test of an oddly spelled name that is none of the `parameters`."""
        test = _ONE_TEST.fullmatch(self.text)
        return not test or bool(find(test[1], parameters)) or _is_valid(self.text)

    def condition(self, parameters: Collection[str]) -> Node:
        """A single test of one of the `parameters` needs no backticks or quotation marks."""
        text, test = self.text, _ONE_TEST.fullmatch(self.text)
        if test and not find(test[1], parameters):
            word, _, name = test[1].partition(" ")
            if find(name, parameters) and folded(word) != "not" and not _is_valid(text):
                raise unknown(f"word in {option('align')}:", word, ["every", "first", "last"])
        elif test:
            name = test[1] if test[1].isidentifier() else f"`{test[1]}`"
            is_label = test[2] in "==" and not re.search(r"^[-+.\d]+$|['\"]| (and|or) ", test[3])
            value = f"`{test[3]}`" if is_label and not _is_valid(test[3]) else test[3]
            text = text if (name, value) == (test[1], test[3]) else f"{name} {test[2]} {value}"
        return _checked(parse(text, option("align")), _OF_LOGS)


class Formulas:
    """The parsed expressions. Those with names come in an order in which they can be computed."""

    def __init__(self, options: Options) -> None:
        self.derived = _in_order("derive", options.derive, _OF_SAMPLES)
        for node in self.derived.values():
            if not any(each.kind == "name" for each in _outside_summaries(node)):
                raise node.place.fault(
                    "It names no parameter as a curve. Write a constant where it is needed, and "
                    f"one value of a curve in {option('measure')}."
                )
        self.measures = _in_order("measure", options.measure, _OF_MEASURES)
        self._operands: dict[tuple[str, ...], list[str]] = {}
        self.period = _period(options)
        self.trigger = None if self.period else _trigger(options)
        for key in ("rearm", "held") if not self.trigger else ():
            if getattr(options, key):
                raise InputError(f"{option(key)} needs a condition in {option('align')}.")
        self.where = None
        if options.where:
            self.where = _checked(parse(options.where, option("where")), _OF_FACTS)
        for node in self.measures.values():
            self._check_measure(node)
        for node in self.derived.values():
            self._check_curve(node)
        for key, text in (("target", options.target), ("censored", options.censored)):
            if text and (test := self._as_condition(text, key)):
                self.measures[text] = test
        self.censoring = None
        if (text := options.censored) and text not in self.measures and _is_valid(text):
            node = parse(text, option("censored"))
            self.censoring = _checked(node, _OF_FACTS) if self.is_condition(node) else None
        self.ends_at_condition = False
        if options.until:
            self.measures[UNTIL] = self._end_of_phase(options)

    def is_condition(self, node: Node) -> bool:
        if node.kind == "name" and (name := find(node.word, self.measures)):
            return self.is_condition(self.measures[name])
        return node.kind == "call" and FUNCTIONS[node.word].result is condition

    def of_events(self, parameters: Collection[str]) -> list[Node]:
        if self.trigger and self.trigger.can_hold(parameters):
            return list(filter(None, [self.trigger.condition(parameters), self.trigger.rearm]))
        return []

    def of_curves(self, parameters: Collection[str]) -> Iterator[Node]:
        """The expressions whose names are parameters."""
        yield from self.derived.values()
        yield from self.of_events(parameters)
        for measure in self.measures.values():
            yield from (call.arguments[0] for call in measure.walk() if _is_summary(call))

    def operands(self, parameters: Collection[str]) -> list[str]:
        """Those of the `parameters` that any expression needs."""
        if not (self.derived or self.trigger or self.measures):
            return []
        if (header := tuple(parameters)) not in self._operands:  # The files of a fleet are alike.
            names = (name.word for tree in self.of_curves(parameters) for name in tree.names())
            self._operands[header] = sorted({n for name in names if (n := find(name, parameters))})
        return self._operands[header]

    def names_in_filters(self) -> list[str]:
        """Those in `where` and in a condition for the censoring."""
        return [name.word for tree in (self.where, self.censoring) if tree for name in tree.names()]

    def measures_behind(self, name: str) -> set[str]:
        """The measures that one is computed from, itself included."""
        nodes = self.measures[name].names() if name in self.measures else ()
        used = {found for node in nodes if (found := find(node.word, self.measures))}
        return {name}.union(*map(self.measures_behind, used - {name}))

    def check_names(self, parameters: Collection[str], time_name: str) -> None:
        """Each name must be a parameter of at least one file, the time, or a measure."""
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
        self._refuse_circles(recorded)

    def refuse_measures(self, tree: Node, recorded: Collection[str]) -> None:
        """The events cannot depend on what is measured from them."""
        for node in (node for node in tree.walk() if node not in tree.labels()):
            name = node.word if node.kind == "name" and not find(node.word, recorded) else None
            if derived := find(name, self.derived):
                self.refuse_measures(self.derived[derived], recorded)
            elif _is_summary(node) or find(name, self.measures):
                raise node.place.fault(
                    f"{node.word!r} is a measure, which exists only once the events are found. "
                    f"Keep it out of {option('align')} and {option('rearm')}."
                )

    def check_labels(
        self, labels: Mapping[str, set[str]], parameters: Collection[str], log: Log
    ) -> None:
        """A word that a parameter is compared with must be one of its labels in some file."""
        names = [*parameters, *self.derived, *self.measures]
        for tree in [*self.derived.values(), *self.of_events(parameters), *self.measures.values()]:
            for subject, word in label_tests(tree, names):
                if name := find(self._parameter_behind(subject, parameters), labels):
                    check_label(word, name, labels[name], log)

    def _parameter_behind(self, node: Node, parameters: Collection[str]) -> str | None:
        if node.kind == "call":
            return (
                self._parameter_behind(node.arguments[0], parameters) if node.word == "at" else None
            )
        if not find(node.word, parameters) and (name := find(node.word, self.measures)):
            return self._parameter_behind(self.measures[name], parameters)
        return node.word

    def _refuse_circles(self, recorded: Collection[str]) -> None:
        """Those that run through both tables: within each, they are refused beforehand."""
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

    def _check_measure(self, node: Node) -> None:
        """Outside the first argument of `at`, `max` and the like, all names are measures."""
        arguments = node.arguments
        if node.kind == "name":
            require_names(node, "measure", self.measures, one_value_of(node.word))
        elif _is_summary(node):
            self._check_curve(arguments[0])
            arguments = arguments[1:]
        for argument in arguments:
            if argument not in node.labels():
                self._check_measure(argument)

    def _check_curve(self, node: Node) -> None:
        for call in filter(_is_summary, _outside_summaries(node)):
            self._check_measure(call)

    def _as_condition(self, text: str, key: str) -> Node | None:
        """A target such as `peak_g > 1.5`, unless it is the name of something."""
        if find(text, self.measures) or not _is_valid(text):
            return None
        node = parse(text, option(key))
        uses = any(find(each.word, self.measures) for each in node.names())
        if not (self.is_condition(node) and (uses or any(map(_is_summary, node.walk())))):
            return None
        self._check_measure(_checked(node, _OF_MEASURES))
        return node

    def _end_of_phase(self, options: Options) -> Node:
        if options.axis or options.align in ("end", "stretch") or UNTIL in self.measures:
            raise InputError(
                f"{option('until')} needs an event at which the phase begins, and goes neither "
                f"with {option('axis')} nor with a measure of the name {UNTIL!r}."
            )
        node = _checked(parse(str(options.until), option("until")), _OF_SAMPLES)
        self.ends_at_condition = self.is_condition(node)
        if self.ends_at_condition:
            start = f"`{event}`" if (event := find(options.event, self.measures)) else "0"
            node = parse(f"time_of({options.until}, {start}, inf)", option("until"))
        self._check_measure(_checked(node, _OF_MEASURES))
        return node


def names_of_time(time_name: str) -> list[str]:
    """What expressions may call the time."""
    return [time_name] if find("time", [time_name]) else [time_name, "time"]


def label_tests(tree: Node, names: Collection[str]) -> Iterator[tuple[Node, Node]]:
    """What is compared with a label, and that label."""
    for test in (node for node in tree.walk() if node.kind == "call" and node.word in EQUALITIES):
        subject, word = test.arguments[:: -1 if test.arguments[0].kind == "text" else 1]
        is_bare = word.kind == "name" and not find(word.word, [*names, *CONSTANTS])
        if (is_bare or word.kind == "text") and isinstance(identity(word.word), str):
            yield subject, word


def check_label(word: Node, subject: str, labels: Iterable[str], log: Log) -> None:
    """In quotation marks, a label may be one that has not occurred yet."""
    if not (labels := sorted(labels)):
        raise word.place.fault(f"{subject!r} holds numbers. Compare it with one.")
    if identity(word.word) in map(identity, labels):
        return
    if word.kind == "name":
        hint = "If you mean a label that does not occur, put it in quotation marks."
        raise word.unknown(f"label of {subject!r}:", labels, hint)
    log.add("caution", "A label in an expression never occurs", subject, detail=word.word)


def one_value_of(parameter: str) -> str:
    name = parameter if parameter.isidentifier() else f"`{parameter}`"
    return f"Of a parameter, take for instance at({name}, 0)."


def require_names(tree: Node, what: str, known: Collection[str], hint: str = "") -> None:
    for name in tree.names():
        is_known = find(name.word, known) or folded(name.word) in CONSTANTS
        if not is_known and name not in tree.labels():
            raise name.unknown(what, known, hint)


def _is_summary(node: Node) -> bool:
    return node.kind == "call" and FUNCTIONS[node.word].role == "summary"


def _outside_summaries(node: Node) -> Iterator[Node]:
    yield node
    for argument in () if _is_summary(node) else node.arguments:
        yield from _outside_summaries(argument)


def _period(options: Options) -> float | None:
    if not (match := _EACH.fullmatch((options.align or "").strip())):
        return None
    if isinstance(period := identity(match[1]), str) or not 0 < period < CONSTANTS["inf"]:
        raise InputError(
            f"{option('align')} takes a positive number after each, as in 'each 30', in the unit "
            "of the time. Before a condition, write every."
        )
    return period


def _trigger(options: Options) -> Trigger | None:
    if options.align in (None, *ENDS):
        return None
    match = _WHICH.fullmatch(" ".join(str(options.align).split()))
    assert match
    which, text = match.groups()
    if not (which or re.search("[<>=]", text)):
        raise InputError(
            f"{option('align')} takes start, end, stretch, 'each 30' or a condition like "
            f"'RALT<50', not {options.align!r}."
        )
    rearm = _checked(parse(options.rearm, option("rearm")), _OF_LOGS) if options.rearm else None
    trigger = Trigger((which or "last").lower(), text, rearm)
    if not _ONE_TEST.fullmatch(text):
        trigger.condition(())
    return trigger


def _is_valid(text: str) -> bool:
    try:
        _checked(parse(text, ""), _OF_SAMPLES)
    except InputError:
        return False
    return True


def _checked(node: Node, roles: Collection[str]) -> Node:
    """The node, if all its calls have one of these roles, and the right number of arguments."""
    if node.kind != "call":
        return node
    if (function := FUNCTIONS.get(node.word)) is None:
        hint = "sin, cos and tan take degrees." if node.word.startswith(("rad", "deg")) else ""
        fitting = [name for name, each in FUNCTIONS.items() if each.meaning and each.role in roles]
        raise node.unknown("function", fitting, hint)
    hint = f" Of two values, take {node.word}imum(a, b)." if node.word in ("max", "min") else ""
    if function.role == "summary" and "summary" not in roles:
        raise node.place.fault(
            f"{node.word} makes one value of a curve, and belongs in {option('measure')}.{hint}"
        )
    if function.role not in roles:
        raise node.place.fault(f"{node.word} gives a curve. Take it within at, max or mean.")
    if len(node.arguments) not in function.counts:
        raise node.place.fault(
            f"{node.word} takes {' or '.join(map(str, function.counts))} arguments, not "
            f"{len(node.arguments)}: {node.word}({function.arguments}).{hint}"
        )
    for k, argument in enumerate(node.arguments):
        _checked(argument, (_OF_MEASURES if k else _OF_SAMPLES) if _is_summary(node) else roles)
    return node


def _in_order(key: str, texts: Mapping[str, str], roles: Collection[str]) -> dict[str, Node]:
    nodes = {
        name: _checked(parse(text, f"{option(key)} {name!r}"), roles)
        for name, text in texts.items()
    }
    needs = {}
    for name, node in nodes.items():
        # In `speed = "at(Speed, 0)"` the inner name is a parameter's, and no circle.
        calls = filter(_is_summary, node.walk() if key == "measure" else ())
        inner = [each for call in calls for each in call.arguments[0].names()]
        found = ((each, find(each.word, nodes)) for each in node.names())
        inner += node.labels()
        needs[name] = [n for each, n in found if n and not (n == name and each in inner)]
    return {name: nodes[name] for name in _sorted(needs, option(key))}


def _sorted(needs: Mapping[str, Iterable[str]], where: str) -> list[str]:
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        circle = dict.fromkeys(name.strip() for name in error.args[1])
        raise InputError(
            f"In {where}, {listed(circle)} cannot be computed from "
            f"{'itself' if len(circle) == 1 else 'each other'}. Use another name."
        ) from None
