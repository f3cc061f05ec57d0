"""The first lines of a text file, and what separates their fields."""

import re
from collections.abc import Sequence
from itertools import groupby
from statistics import mode

from ...core.errors import InputError, option
from ..base import limits
from ..base.defaults import BODY_ROWS
from ..tables.header import TableHints

FIELD = re.compile(r'"[^"\n]*"|\S+')
"""A field between spaces."""

_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}
_MARKS = "\t;|,"  # The comma comes last, since it may be the decimal mark beside any other.
_QUOTED = re.compile(r'"[^"]*"')
_NO_DECIMAL_COMMA = re.compile(r"(?<!\d),|,(?!\d)|,\S*,")
_SHORT_HEAD = 6_000  # characters tried first, for speed; if no values are in them, more are read


def head_and_separator(text: str, hints: TableHints) -> tuple[list[str], str]:
    """Lines from the start of the text to some way into the values."""
    given = _NAMED.get(hints.options.separator or "", hints.options.separator)
    if given and (len(given) != 1 or not given.isascii() or given in '"\n\r'):
        raise InputError(f"{option('separator')} takes one character, tab or space, not {given!r}.")
    few = max(2 * BODY_ROWS, text.count("\n", 0, _SHORT_HEAD), hints.n_least_rows)
    end = _last_lines(text)
    for count in (min(few, hints.n_head_rows), hints.n_head_rows):
        head = _first_lines(text, count)
        separator = given or _separator(head)
        limits.check_columns(max(_widths(head, separator), default=0))
        if len(head) < count or _reaches_the_values(head, end, separator, given):
            return head, separator
    raise limits.too_many_titles()


def _first_lines(text: str, count: int) -> list[str]:
    lines: list[str] = []
    start = 0
    while len(lines) < count and (end := text.find("\n", start)) >= 0:
        lines.append(text[start:end])
        start = end + 1
    return lines


def _last_lines(text: str) -> list[str]:
    """The last few lines of the text, but for the very last, which may be cut off."""
    start = len(text) - 1
    for _ in range(BODY_ROWS):
        start = max(text.rfind("\n", 0, start), 0)
    return text[start:].strip("\n").split("\n")[:-1]


def _reaches_the_values(head: list[str], end: list[str], own: str, given: str | None) -> bool:
    """False if the text ends in a table of numbers, and the head is not yet well inside it."""
    if len(set(_widths([*head[-BODY_ROWS:], *end], own))) == 1 and own in head[-1]:
        return True
    separator = given or _separator(end)
    widths = set(_widths(end, separator))
    fields = [
        field.strip(' "') for line in end[:1] for field in line.split(separator) if field.strip()
    ]
    if len(widths) != 1 or 2 * sum(not field[:1].isalpha() for field in fields) < len(fields):
        return True
    width = widths.pop()
    last = _widths(head, separator)[-BODY_ROWS:]
    fits = [each == width if separator == " " else each >= width for each in last]
    return 2 * sum(fits) > len(fits)


def _widths(lines: Sequence[str], separator: str) -> list[int]:
    """The number of fields in each line that is not blank."""
    lines = _unquoted(lines)
    return [len(line.split()) if separator == " " else line.count(separator) + 1 for line in lines]


def _unquoted(lines: Sequence[str]) -> list[str]:
    """The lines that are not blank, with a letter in place of each quoted field."""
    return [_QUOTED.sub("x", line) if '"' in line else line for line in lines if line.strip()]


def _separator(lines: Sequence[str]) -> str:
    """The mark that cuts the longest run of lines alike: the names, and the values below them."""
    lines = _unquoted(lines)
    runs: dict[str, list[str]] = {}
    for mark in _MARKS:
        counts = [line.count(mark) for line in lines]
        if any(2 * each.count(0) < len(each) for each in (counts, counts[-BODY_ROWS:])):
            usual = mode([n for n in counts if n][-2 * BODY_ROWS :])
            alike = groupby(lines, lambda line: abs(line.count(mark) - usual) <= (mark in line))  # noqa: B023
            runs[mark] = max((list(run) for fits, run in alike if fits), key=len)
    best = max(runs, key=lambda mark: len(runs[mark]), default=" ")
    is_decimal = best == "," and all(
        " " in line.strip() and not _NO_DECIMAL_COMMA.search(line) for line in runs[best]
    )
    return " " if is_decimal else best
