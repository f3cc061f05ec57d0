"""Units, however they are spelled. None is ever converted, except those of time."""

import re
from functools import lru_cache

from .names import BRACKETS, bare, folded

DAY = 86_400.0

_SPELLINGS = {
    "ns": "nanoseconds?",
    "us": "μs|usecs?|microseconds?",
    "ms": "msecs?|millis|milliseconds?",
    "s": "secs?|seconds?",
    "min": "mins|minutes?",
    "h": "hrs?|hours?",
    "d": "days?",
    "kt": "kts|knots?|kn",
    "ft": "feet|foot",
    "m": "met(er|re)s?",
    "lb": "lbs",
    "gal": "gals",
    "v": "volts?",
    "a": "amps?",
    "rad": "radians?",
    "deg": "degs|degrees?|degrés?|grad|°|o",  # º folds to o
    "c": "(deg(rees?)?|°|o) ?c",
    "f": "(deg(rees?)?|°|o) ?f",
    "fpm": "ft/min",
}
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": DAY}
_SIMPLE = (
    r"[kmcnμ]?(m|s|g|v|a|w|n|l|hz|pa|bar)|h|secs?|seconds?|mins?|hrs?|hours?|ft|feet|in|inch|inhg"
    r"|kts?|knots?|kn|mph|fpm|gph|pph|rpm|tr|psi|hpa|mb|lbs?|gals?|volts?|amps?|rad|mach|counts?"
    r"|deg(rees?|rés?)? ?[cfk]?|[°º] ?[cfk]?|[cfk]|%|-|bool|enum|text|hh:?mm(:?ss)?|mm:ss|y+-mm-dd"
)
_UNIT = re.compile(rf"\[.*\]|\(.*\)|({_SIMPLE})[23]?([/. ]\w+)*")


@lru_cache(maxsize=1 << 14)
def is_unit(text: str) -> bool:
    return bool(_UNIT.fullmatch(folded(text)))


@lru_cache(maxsize=1 << 10)
def unit_key(unit: str) -> str:
    """What is the same for `kt`, `KTS` and `knots`."""
    parts = folded(unit).split("/")
    text = "/".join(map(_usual_spelling, parts))
    return _usual_spelling(text)


def _usual_spelling(unit: str) -> str:
    return next((key for key, others in _SPELLINGS.items() if re.fullmatch(others, unit)), unit)


@lru_cache(maxsize=1 << 14)
def unit_in(name: str) -> str:
    """The unit of a name such as "IAS (kt)", or ""."""
    match = BRACKETS.search(name)
    return match[1] if match and (is_unit(match[1]) or unit_key(match[1]) in _SPELLINGS) else ""


def without_unit(name: str) -> str:
    return BRACKETS.sub("", name) if unit_in(name) else name


@lru_cache(maxsize=1 << 14)
def name_key(name: str) -> str:
    """What is the same for `IAS`, `ias` and `IAS [kt]`."""
    return folded(without_unit(name))


def time_unit_in(name: str) -> str:
    """The unit of a time column such as "time_ms", or ""."""
    *start, last = bare(name).split(" ")
    return last if start and unit_key(last) in _SECONDS and unit_key(last) != "d" else ""


def seconds_in(unit: str) -> float:
    """Times without a known unit count as seconds."""
    return _SECONDS.get(unit_key(unit), 1.0)
