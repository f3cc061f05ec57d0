"""What can be wrong with an expression: its functions, its names and its labels."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from ...core.errors import InputError, option
from ...core.spelling import folded
from ..base.names import find
from ..base.note_collector import NoteCollector
from .arithmetic import label_value
from .functions import FUNCTIONS
from .syntax import CONSTANTS, EQUALITIES, SyntaxNode, parse

# The roles of the functions that may stand in each place.
OF_LOGS, OF_SAMPLES = ("pointwise", "along"), ("pointwise", "along", "summary")
OF_MEASURES, OF_METADATA = ("pointwise", "summary"), ("pointwise",)


def is_summary(node: SyntaxNode) -> bool:
    return node.kind == "call" and FUNCTIONS[node.word].role == "summary"


def outside_summaries(node: SyntaxNode) -> Iterator[SyntaxNode]:
    yield node
    for argument in () if is_summary(node) else node.arguments:
        yield from outside_summaries(argument)


def is_valid(text: str) -> bool:
    try:
        checked(parse(text, ""), OF_SAMPLES)
    except InputError:
        return False
    return True


def checked(node: SyntaxNode, roles: Collection[str]) -> SyntaxNode:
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
        checked(argument, (OF_MEASURES if k else OF_SAMPLES) if is_summary(node) else roles)
    return node


def label_tests(
    tree: SyntaxNode, names: Collection[str]
) -> Iterator[tuple[SyntaxNode, SyntaxNode]]:
    """Yield the subject and the label of each comparison such as `gear = DOWN`."""
    for test in (node for node in tree.walk() if node.kind == "call" and node.word in EQUALITIES):
        subject, word = test.arguments[:: -1 if test.arguments[0].kind == "text" else 1]
        is_bare = word.kind == "name" and not find(word.word, [*names, *CONSTANTS])
        if (is_bare or word.kind == "text") and isinstance(label_value(word.word), str):
            yield subject, word


def check_label(
    word: SyntaxNode, subject: str, labels: Iterable[str], notes: NoteCollector
) -> None:
    """Refuse a word that is none of the `labels`; in quotation marks it only gets a caution."""
    if not (labels := sorted(labels)):
        raise word.place.fault(f"{subject!r} holds numbers. Compare it with one.")
    if label_value(word.word) in map(label_value, labels):
        return
    if word.kind == "name":
        hint = "If you mean a label that does not occur, put it in quotation marks."
        raise word.unknown(f"label of {subject!r}:", labels, hint)
    notes.add("caution", "A label in an expression never occurs", subject, detail=word.word)


def one_value_of(parameter: str) -> str:
    name = parameter if parameter.isidentifier() else f"`{parameter}`"
    return f"Of a parameter, take for instance at({name}, 0)."


def require_names(tree: SyntaxNode, what: str, known: Collection[str], hint: str = "") -> None:
    for name in tree.names():
        is_known = find(name.word, known) or folded(name.word) in CONSTANTS
        if not is_known and name not in tree.labels():
            raise name.unknown(what, known, hint)
