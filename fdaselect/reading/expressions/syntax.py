"""From the text of an expression to its tree, and errors that point into the text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

from ...core.errors import InputError, unknown
from ..base import limits

if TYPE_CHECKING:
    import lark

_GRAMMAR = r"""
?start: either
?either: both | either OR both -> binary
?both: denial | both AND denial -> binary
?denial: comparison | NOT denial -> unary
?comparison: sum | sum TEST sum -> binary | sum TEST sum TEST sum -> between
?sum: product | sum SIGN product -> binary
?product: signed | product FACTOR signed -> binary
?signed: power | SIGN signed -> unary
?power: atom | atom POWER signed -> binary
?atom: NUMBER | TEXT | NAME | QUOTED | "(" either ")" | NAME "(" either ("," either)* ")" -> call

OR.2: /or\b/i
AND.2: /and\b/i
NOT.2: /not\b/i
TEST: /<=|>=|==|!=|<|>|=/
SIGN: /[-+]/
POWER.2: /\*\*|\^/
FACTOR: /[*\/]/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
TEXT: /"[^"]*"|'[^']*'/
NAME: /[^\W\d]\w*/
QUOTED: /`[^`]+`/
%ignore /\s+/
"""
_SPELLINGS = {"=": "==", "**": "^"}
_LEAVES: dict[str, Literal["number", "text", "name"]]
_LEAVES = {"NUMBER": "number", "TEXT": "text", "NAME": "name", "QUOTED": "name"}
EQUALITIES = ("==", "!=")
CONSTANTS = {"true": 1.0, "false": 0.0, "inf": float("inf")}


@dataclass(frozen=True)
class TextSpan:
    """A stretch of the `text` that was given as `setting`."""

    setting: str
    text: str
    start: int
    end: int

    def fault(self, message: str) -> InputError:
        line = "".join(" " if each.isspace() else each for each in self.text)
        marks = " " * self.start + "^" * max(1, self.end - self.start)
        return InputError(f"In {self.setting}: {message}\n    {line}\n    {marks}")


@dataclass(frozen=True, eq=False)
class SyntaxNode:
    """A number, a text, a name, or a call. An operator is a call of its sign."""

    kind: Literal["number", "text", "name", "call"]
    word: str
    place: TextSpan
    arguments: tuple[SyntaxNode, ...] = ()

    def walk(self) -> Iterator[SyntaxNode]:
        yield self
        for argument in self.arguments:
            yield from argument.walk()

    def names(self) -> list[SyntaxNode]:
        return [node for node in self.walk() if node.kind == "name"]

    def labels(self) -> list[SyntaxNode]:
        """The names that may be text without quotation marks, as in `gear = DOWN`."""
        tests = (node for node in self.walk() if node.kind == "call" and node.word in EQUALITIES)
        return [test.arguments[1] for test in tests if test.arguments[1].kind == "name"]

    def unknown(self, what: str, known: Iterable[str], hint: str = "") -> InputError:
        return self.place.fault(f"{unknown(what, self.word, known)} {hint}".strip())


@cache
def _parser() -> lark.Lark:
    import lark

    return lark.Lark(_GRAMMAR, parser="lalr")


@lru_cache(maxsize=1 << 10)
def parse(text: str, setting: str) -> SyntaxNode:
    """The syntax tree of an expression. `setting` is its option, for messages."""
    import lark

    limits.check(len(text), limits.EXPRESSION, f"characters in {setting}", "Name its parts.")
    try:
        tree = _parser().parse(text)
    except lark.UnexpectedInput as error:
        token = getattr(error, "token", None)
        if token is not None and token.type == "$END":
            place = TextSpan(setting, text, len(text), len(text))
            raise place.fault("It ends too early: a value or a bracket is missing.") from None
        start = error.pos_in_stream or 0
        place = TextSpan(setting, text, start, start + len(token or "x"))
        raise place.fault(
            f"{text[start : place.end]!r} cannot stand here. A name with spaces or signs goes in "
            "`backticks`, and conditions are joined by and, or, not."
        ) from None
    return _node(tree, TextSpan(setting, text, 0, len(text)), 0)


def _node(tree: lark.Tree[lark.Token] | lark.Token, whole: TextSpan, depth: int) -> SyntaxNode:
    """Turn Lark's parse tree into ours."""
    if depth > limits.NESTING:
        raise whole.fault(f"It has over {limits.NESTING} operations in a row. Name its parts.")

    def place_of(token: lark.Token) -> TextSpan:
        return TextSpan(whole.setting, whole.text, token.start_pos or 0, token.end_pos or 0)

    def call(sign: object, *arguments: lark.Tree[lark.Token] | lark.Token) -> SyntaxNode:
        word = _SPELLINGS.get(str(sign), str(sign).lower())
        nodes = tuple(_node(each, whole, depth + 1) for each in arguments)
        return SyntaxNode("call", word, place_of(sign), nodes)  # type: ignore[arg-type]

    if isinstance(tree, str):
        word = tree[1:-1] if tree.type in ("TEXT", "QUOTED") else str(tree)
        return SyntaxNode(_LEAVES[tree.type], word, place_of(tree))
    parts = tree.children
    if tree.data == "binary":
        return call(parts[1], parts[0], parts[2])
    if tree.data == "between":
        tests = call(parts[1], parts[0], parts[2]), call(parts[3], parts[2], parts[4])
        return SyntaxNode("call", "and", tests[1].place, tests)
    return call(*parts)
