"""What `align` asks for: the events of a condition, or a sample every so often."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

from ...core.errors import InputError, option, unknown
from ...core.spelling import folded
from ..base.names import find
from ..base.options import Options
from .arithmetic import label_value
from .checks import OF_LOGS, checked, is_valid
from .syntax import CONSTANTS, SyntaxNode, parse

ENDS = ("start", "end", "stretch")
_EACH = re.compile(r"each[: ] *(.*)", re.IGNORECASE)
_WHICH = re.compile(r"(?:(first|last|every)[: ] *)?(.*)", re.IGNORECASE | re.DOTALL)
_ONE_TEST = re.compile(r"([^<>=!`]+?) *(<=|>=|==|!=|<|>|=) *([^<>=`]+)")


@dataclass(frozen=True)
class Trigger:
    """The condition of `align`, and whether its first, its last or every event counts."""

    which: str
    text: str
    rearm: SyntaxNode | None

    def can_hold(self, parameters: Collection[str]) -> bool:
        """False for a single test of an oddly spelled name that is none of the `parameters`."""
        test = _ONE_TEST.fullmatch(self.text)
        return not test or bool(find(test[1], parameters)) or is_valid(self.text)

    def condition(self, parameters: Collection[str]) -> SyntaxNode:
        """Parse the condition.

        A single test of one of the `parameters` needs no backticks or quotation marks.
        """
        text, test = self.text, _ONE_TEST.fullmatch(self.text)
        if test and not find(test[1], parameters):
            word, _, name = test[1].partition(" ")
            if find(name, parameters) and folded(word) != "not" and not is_valid(text):
                raise unknown(f"word in {option('align')}:", word, ["every", "first", "last"])
        elif test:
            name = test[1] if test[1].isidentifier() else f"`{test[1]}`"
            is_label = test[2] in "==" and not re.search(r"^[-+.\d]+$|['\"]| (and|or) ", test[3])
            value = f"`{test[3]}`" if is_label and not is_valid(test[3]) else test[3]
            text = text if (name, value) == (test[1], test[3]) else f"{name} {test[2]} {value}"
        return checked(parse(text, option("align")), OF_LOGS)


def period_of(options: Options) -> float | None:
    """The 30 of `align = "each 30"`; None for any other alignment."""
    if not (match := _EACH.fullmatch((options.align or "").strip())):
        return None
    if isinstance(period := label_value(match[1]), str) or not 0 < period < CONSTANTS["inf"]:
        raise InputError(
            f"{option('align')} takes a positive number after each, as in 'each 30', in the unit "
            "of the time. Before a condition, write every."
        )
    return period


def split_align(align: str) -> tuple[str, str]:
    """The leading "first", "last" or "every", or "", and the condition after it."""
    match = _WHICH.fullmatch(" ".join(align.split()))
    assert match
    return (match[1] or "").lower(), match[2]


def trigger_of(options: Options) -> Trigger | None:
    """The condition of `align`; None if it names an end of the flight, or is not given."""
    if options.align in (None, *ENDS):
        return None
    which, text = split_align(str(options.align))
    if not (which or re.search("[<>=]", text)):
        raise InputError(
            f"{option('align')} takes start, end, stretch, 'each 30' or a condition like "
            f"'RALT<50', not {options.align!r}."
        )
    rearm = checked(parse(options.rearm, option("rearm")), OF_LOGS) if options.rearm else None
    trigger = Trigger(which or "last", text, rearm)
    if not _ONE_TEST.fullmatch(text):
        trigger.condition(())
    return trigger
