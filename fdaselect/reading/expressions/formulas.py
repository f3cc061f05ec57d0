"""All the expressions of the options, checked before any file is read."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from ...core.errors import InputError, listed, option, unknown
from ..base.names import find, folded
from ..base.options import Options
from .arithmetic import BINARY, CONDITIONS, CONSTANTS, UNARY
from .syntax import Node, parse

ENDS = ("start", "end", "stretch")
OVER_A_STRETCH = ("max", "min", "mean", "integral", "duration", "time_of", "last_time_of")

_ARITHMETIC = {name: [n for n, each in ((1, UNARY), (2, BINARY)) if name in each] for name in UNARY}
_ARITHMETIC |= {name: [2] for name in BINARY if name not in UNARY}
_OF_CURVES = _ARITHMETIC | {"rate": [1]}
_MEASURES = {"at": [2]} | {name: [1, 3] for name in OVER_A_STRETCH}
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
        return _checked(parse(text, option("align")), _OF_CURVES)


class Formulas:
    """The parsed expressions. Those with names come in an order in which they can be computed."""

    def __init__(self, options: Options) -> None:
        self.derived = _in_order("derive", options.derive, _OF_CURVES)
        for node in (node for node in self.derived.values() if not node.names()):
            raise node.place.fault("It names no parameter. Write a constant where it is needed.")
        self.measures = _in_order("measure", options.measure, _ARITHMETIC | _MEASURES)
        self.trigger = _trigger(options)
        self.where = None
        if options.where:
            self.where = _checked(parse(options.where, option("where")), _ARITHMETIC)
        for node in self.measures.values():
            self._check_measure(node)
        if options.target and (target := self._as_condition(options.target)):
            self.measures[options.target] = target

    def is_condition(self, node: Node) -> bool:
        if node.kind == "name" and (name := find(node.word, self.measures)):
            return self.is_condition(self.measures[name])
        return node.kind == "call" and node.word in CONDITIONS

    def of_curves(self, parameters: Collection[str]) -> Iterator[Node]:
        """The expressions whose names are parameters."""
        yield from self.derived.values()
        if self.trigger and self.trigger.can_hold(parameters):
            yield from filter(None, [self.trigger.condition(parameters), self.trigger.rearm])
        for measure in self.measures.values():
            calls = (node for node in measure.walk() if node.kind == "call")
            yield from (call.arguments[0] for call in calls if call.word in _MEASURES)

    def operands(self, parameters: Collection[str]) -> set[str | None]:
        """Those of the `parameters` that any expression needs."""
        trees = self.of_curves(parameters)
        return {find(name.word, parameters) for tree in trees for name in tree.names()}

    def sources(self, node: Node, parameters: Collection[str]) -> set[str]:
        """The recorded parameters behind an expression."""
        found: set[str] = set()
        for name in node.names():
            if derived := find(name.word, self.derived):
                found |= self.sources(self.derived[derived], parameters)
            elif recorded := find(name.word, parameters):
                found.add(recorded)
        return found

    def check_names(self, parameters: Collection[str]) -> None:
        """Each name must be a parameter of at least one file."""
        if self.trigger:
            self.trigger.condition(parameters)
        for tree in self.of_curves(parameters):
            is_measure = any(tree in each.walk() for each in self.measures.values())
            known = [*parameters, *self.derived, *(self.measures if is_measure else ())]
            for name in tree.names():
                if find(name.word, self.measures) and not find(name.word, known):
                    raise name.place.fault(
                        f"{name.word!r} is a measure, which exists only once the events are "
                        "found. Use it in other measures, or write out its parameters here."
                    )
            require_names(tree, "parameter", dict.fromkeys(known))

    def _check_measure(self, node: Node) -> None:
        """Outside the first argument of `at`, `max` and the like, all names are measures."""
        arguments = node.arguments
        if node.kind == "name":
            require_names(node, "measure", self.measures, one_value_of(node.word))
        elif node.kind == "call" and node.word in _MEASURES:
            arguments = arguments[1:]
        for argument in arguments:
            if argument not in node.labels():
                self._check_measure(argument)

    def _as_condition(self, target: str) -> Node | None:
        """A target such as `peak_g > 1.5`, unless it is the name of something."""
        if find(target, self.measures) or not _is_valid(target):
            return None
        node = parse(target, option("target"))
        takes = any(each.kind == "call" and each.word in _MEASURES for each in node.walk())
        uses = any(find(each.word, self.measures) for each in node.names())
        if not (self.is_condition(node) and (takes or uses)):
            return None
        self._check_measure(_checked(node, _ARITHMETIC | _MEASURES))
        return node


def one_value_of(parameter: str) -> str:
    name = parameter if parameter.isidentifier() else f"`{parameter}`"
    return f"Of a parameter, take for instance at({name}, 0)."


def require_names(tree: Node, what: str, known: Collection[str], hint: str = "") -> None:
    for name in tree.names():
        is_known = find(name.word, known) or folded(name.word) in CONSTANTS
        if not is_known and name not in tree.labels():
            raise name.unknown(what, known, hint)


def _trigger(options: Options) -> Trigger | None:
    if options.align in (None, *ENDS):
        if options.rearm:
            raise InputError(f"{option('rearm')} needs a condition in {option('align')}.")
        return None
    match = _WHICH.fullmatch(" ".join(str(options.align).split()))
    assert match
    which, text = match.groups()
    if not (which or re.search("[<>=]", text)):
        raise InputError(
            f"{option('align')} takes start, end, stretch or a condition like 'RALT<50', not "
            f"{options.align!r}."
        )
    rearm = _checked(parse(options.rearm, option("rearm")), _OF_CURVES) if options.rearm else None
    trigger = Trigger((which or "last").lower(), text, rearm)
    if not _ONE_TEST.fullmatch(text):
        trigger.condition(())
    return trigger


def _is_valid(text: str) -> bool:
    try:
        _checked(parse(text, ""), _OF_CURVES | _MEASURES)
    except InputError:
        return False
    return True


def _checked(node: Node, functions: Mapping[str, list[int]]) -> Node:
    """The node, if all its calls are of these functions, with the right number of arguments."""
    if node.kind != "call":
        return node
    if node.word not in functions:
        if node.word in _MEASURES:
            raise node.place.fault(
                f"{node.word} makes one value of a curve, and belongs in {option('measure')}. Of "
                "two values, take minimum(a, b) or maximum(a, b)."
            )
        if node.word in _OF_CURVES:
            raise node.place.fault(f"{node.word} gives a curve. Take it within at, max or mean.")
        hint = "sin, cos and tan take degrees." if node.word.startswith(("rad", "deg")) else ""
        raise node.unknown("function", filter(str.isidentifier, functions), hint)
    if len(node.arguments) not in (counts := functions[node.word]):
        wanted = " or ".join(map(str, counts))
        raise node.place.fault(f"{node.word} takes {wanted} arguments, not {len(node.arguments)}.")
    for k, argument in enumerate(node.arguments):
        _checked(argument, _OF_CURVES if k == 0 and node.word in _MEASURES else functions)
    return node


def _in_order(
    key: str, texts: Mapping[str, str], functions: Mapping[str, list[int]]
) -> dict[str, Node]:
    nodes = {
        name: _checked(parse(text, f"{option(key)} {name!r}"), functions)
        for name, text in texts.items()
    }
    needs = {}
    for name, node in nodes.items():
        # In `speed = "at(Speed, 0)"` the inner name is a parameter's, and no circle.
        calls = (each for each in node.walk() if each.kind == "call" and each.word in _MEASURES)
        inner = [each for call in calls for each in call.arguments[0].names()]
        found = ((each, find(each.word, nodes)) for each in node.names())
        needs[name] = [n for each, n in found if n and not (n == name and each in inner)]
    try:
        return {name: nodes[name] for name in TopologicalSorter(needs).static_order()}
    except CycleError as error:
        circle = dict.fromkeys(error.args[1])
        raise InputError(
            f"In {option(key)}, {listed(circle)} cannot be computed from "
            f"{'itself' if len(circle) == 1 else 'each other'}. Use another name."
        ) from None
