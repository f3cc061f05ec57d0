"""Names of columns and units, however they are spelled."""

import fnmatch
import re
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache

from ...core.errors import unknown
from ...core.spelling import BRACKETS, bare, folded

UNNAMED = "Unnamed: "
"""How the name of a column without a name begins, here as in pandas."""

FILES_LEFT_OUT = "Files without values, and others that are no recordings, were left out"

TIME = re.compile(
    r"((lcl|local|utc|gps|elapsed|rel|relative) )?"
    r"(t|time|times|timestamp|time stamp|datetime|date time|clock|elapsed|seconds|secs?|utc"
    r"|temps|heure|zeit|tiempo|tempo|wavelength|wavenumber)"
    r"( (s|secs?|seconds|ms|us|ns|mins?|minutes|h|hrs?|hours|utc|nm|rel))?"
)
DATE = re.compile(r"((lcl|local|utc|gps) )?(date|datum|day|fecha)")
UTC_OFFSET = re.compile(r"utc ?(ofst|offset)")
ID = re.compile(
    r"id|(flight|flt|sortie|landing|approach|sample|cycle|subject|recording|vol|flug|vuelo)"
    r" ?(id|no|nr|number)?"
)
PARAMETER = re.compile(
    r"(param|parameter|paramètre|variable|channel|signal|sensor|mnemonic|tag)( name)?|name"
)
VALUE = re.compile(r"val|values?|valeur|wert|valor|reading|measurement")
UNIT_COLUMN = re.compile(r"units?|unité|einheit")


def label_key(label: str) -> str:
    """A key for comparing labels, which is the same for `Up`, `UP` and `up.`."""
    return folded(label).rstrip(".")


def find(name: str | None, names: Collection[str]) -> str | None:
    """The one of `names` that `name` stands for, if there is one."""
    if name is None or name in names:
        return name
    return _find_loosely(name, tuple(names))


@lru_cache(maxsize=1 << 8)  # The files of a fleet are alike.
def _find_loosely(name: str, names: tuple[str, ...]) -> str | None:
    """In any letter case or, failing that, without its unit; None if several fit."""
    for key, keys in zip((folded(name), folded(name).replace("_", " ")), _keys(names), strict=True):
        if key in keys:
            return names[keys.index(key)] if keys.count(key) == 1 else None
    return None


@lru_cache(maxsize=1 << 4)
def _keys(names: tuple[str, ...]) -> tuple[list[str], list[str]]:
    return list(map(folded, names)), list(map(bare, names))


def expand_wildcards(patterns: Iterable[str], names: Collection[str]) -> list[str]:
    """The names that any pattern stands for. `*` is any text, and `?` any character."""
    found = []
    for pattern in patterns:
        if name := find(pattern, names):
            found.append(name)
        elif "*" in pattern or "?" in pattern:
            wild = folded(pattern).replace("[", "[[]")
            spellings = {n: (folded(n), BRACKETS.sub("", folded(n))) for n in names}
            found += [n for n, each in spellings.items() if fnmatch.filter(each, wild)]
    return found


def require(what: str, name: str, names: Collection[str]) -> str:
    """As `find`, but an unknown name is an error that suggests the nearest one."""
    found = find(name, names)
    if found is None:
        raise unknown(what, name, names)
    return found


def names_like(pattern: re.Pattern[str], names: Iterable[str]) -> list[str]:
    """The names that, without letter case or unit, match the whole pattern."""
    return list(filter(_test_for(pattern), names))


@lru_cache
def _test_for(pattern: re.Pattern[str]) -> Callable[[str], bool]:
    return lru_cache(maxsize=1 << 14)(lambda name: bool(pattern.fullmatch(bare(name))))


@lru_cache(maxsize=1 << 14)
def natural_key(text: str) -> tuple[list[str], str]:
    """A sort key that puts F2 before F10."""
    parts = re.split(r"([0-9]+)", text.casefold())
    return [part.zfill(24) if k % 2 else part for k, part in enumerate(parts)], text
