"""Recognising units in their many spellings, and converting between them."""

import re
from functools import cache, lru_cache
from typing import Any, NamedTuple

from .spelling import BRACKETS, bare, folded

HOUR, DAY = 3600.0, 86_400.0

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
    "km/h": "kph|kmh",
    "m/s": "mps",
    "inhg": "in(ch)?\\.? ?hg",
    "mbar": "mb|millibars?",
    "k": "kelvin|(deg(rees?)?|°|o) ?k",
}
# Pint is asked only about these, since it would take C for coulombs, g for grams and G for gauss.
_IN_PINT = {
    **{key: key for key in ("ns", "us", "ms", "s", "min", "h", "d", "ft", "m", "km", "yd", "mi")},
    **{key: key for key in ("lb", "kg", "t", "l", "gal", "rad", "deg", "mph", "rpm", "psi")},
    **{key: key for key in ("bar", "mbar", "km/h", "inch", "%")},
    **{f"ft {datum}": "ft" for datum in ("agl", "msl", "baro", "wgs")},
    **{"kt": "knot", "fpm": "ft/min", "in": "inch", "nmi": "nmi", "g": "standard_gravity"},
    **{"c": "degC", "f": "degF", "k": "K", "v": "V", "a": "A", "hpa": "hPa", "inhg": "inHg"},
    **{"gph": "gal/h", "pph": "lb/h", "s2": "s**2", "s^2": "s**2"},
}
_PREFIXED = re.compile(r"[Mkhcmuµμ]?(m|V|A|W|N|Pa|Hz|g|L|J)")
DIFFERENCE_PREFIX = "Δ"
"""Stands before the unit of a difference of temperatures, which converts without an offset."""
_SECONDS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": HOUR, "d": DAY}
_SIMPLE = (
    r"[kmcnμ]?(m|s|g|v|a|w|n|l|hz|pa|bar)|h|secs?|seconds?|mins?|hrs?|hours?|ft|feet|in|inch|inhg"
    r"|kts?|knots?|kn|mph|fpm|gph|pph|rpm|tr|psi|hpa|mb|lbs?|gals?|volts?|amps?|rad|mach|counts?"
    r"|deg(rees?|rés?)? ?[cfk]?|[°º] ?[cfk]?|[cfk]|%|-|bool|enum|text|hh:?mm(:?ss)?|mm:ss|y+-mm-dd"
)
_UNIT = re.compile(rf"\[.*\]|\(.*\)|({_SIMPLE})[23]?([/. ]\w+)*")


@lru_cache(maxsize=1 << 14)
def is_unit(text: str) -> bool:
    """Whether text looks like a unit, as a cell in a header's row of units does."""
    return bool(_UNIT.fullmatch(folded(text)))


@lru_cache(maxsize=1 << 10)
def unit_key(unit: str) -> str:
    """A key for comparing units, which is the same for `kt`, `KTS` and `knots`."""
    parts = folded(unit).rstrip(".").split("/")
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
    """The name "IAS" from "IAS (kt)". Brackets that hold no unit stay."""
    return BRACKETS.sub("", name) if unit_in(name) else name


@lru_cache(maxsize=1 << 14)
def name_key(name: str) -> str:
    """A key for comparing names, which is the same for `IAS`, `ias` and `IAS [kt]`."""
    return folded(without_unit(name))


def time_unit_in(name: str) -> str:
    """The unit of a time column such as "time_ms", or ""."""
    *start, last = bare(name).split(" ")
    return last if start and unit_key(last) in _SECONDS and unit_key(last) != "d" else ""


def seconds_in(unit: str) -> float:
    """How many seconds one of this unit lasts; 1 if it is no known unit of time."""
    return _SECONDS.get(unit_key(unit), 1.0)


def is_time_unit(unit: str) -> bool:
    return unit_key(unit) in _SECONDS


def is_temperature(unit: str) -> bool:
    return unit_key(unit) in ("c", "f", "k")


class Conversion(NamedTuple):
    """A value in the new unit is `scale` times that in the old one, plus `offset`."""

    scale: float = 1.0
    offset: float = 0.0


def is_known(unit: str) -> bool:
    """Whether `conversion` can convert this unit to others of its kind."""
    return _for_pint(unit, as_change=True) is not None


@lru_cache(maxsize=1 << 10)
def conversion(old: str, new: str) -> Conversion | None:
    """The scale and offset from one unit to another; None if one is unknown or of another kind."""
    if unit_key(old.removeprefix(DIFFERENCE_PREFIX)) == unit_key(
        new.removeprefix(DIFFERENCE_PREFIX)
    ):
        return Conversion()
    as_change = not (is_temperature(old) and is_temperature(new))
    source, target = _for_pint(old, as_change), _for_pint(new, as_change)
    if source is None or target is None:
        return None
    registry = _registry()
    # Root units tell degrees from percent, and turns per minute from hertz; dimensions do not.
    if registry.get_root_units(source)[1] != registry.get_root_units(target)[1]:
        return None
    zero, one = (float(registry.convert(value, source, target)) for value in (0.0, 1.0))
    return Conversion(one - zero, zero)


def _for_pint(unit: str, as_change: bool) -> str | None:
    """Spell a unit as Pint does, or None. With `as_change`, a temperature is a difference."""
    words = []
    for k, part in enumerate(re.split("([/·])", unit.removeprefix(DIFFERENCE_PREFIX))):
        part = part.strip()
        if k % 2:
            words.append(part.replace("·", "*"))
        elif name := _IN_PINT.get(unit_key(part)) or {"NM": "nmi"}.get(part):
            words.append(f"delta_{name}" if as_change and name in ("degC", "degF") else name)
        elif _PREFIXED.fullmatch(part):
            words.append(part)
        else:
            return None
    return "".join(f"({word})" if len(word) > 1 and "/" in word else word for word in words)


@cache
def _registry() -> Any:
    import pint  # It takes 0.3 s, and most fleets have one unit for each parameter.

    return pint.UnitRegistry()
