"""The unit and the kind of each function's result, from those of its arguments."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ...core.spelling import bare
from ...core.units import DIFFERENCE_PREFIX, is_temperature, unit_key
from ..base.value_types import Kind, ValueType
from .terms import CONDITION, TypedTerm, TypeRule

Operands = Sequence[TypedTerm]

SIGNED_DEGREES = ValueType("deg", "angle", 360.0, is_signed=True)

# A heading less one of these is a heading. Less anything else, it is a difference of headings.
_CORRECTION = re.compile(r"\b(mag ?)?var(iation)?\b|declination|deviation|drift|offset|bias")


def fixed(result: ValueType) -> TypeRule:
    return lambda terms, time_unit: result


condition = fixed(CONDITION)


def unchanged(terms: Operands, time_unit: str) -> ValueType:
    return terms[0].type


def number(terms: Operands, time_unit: str) -> ValueType:
    """A type without a unit. Even a constant factor gives this, since it may be a conversion."""
    return ValueType(kind=_kind(terms))


def ratio(terms: Operands, time_unit: str) -> ValueType:
    return ValueType(kind=_kind(terms), is_ratio=True)


def magnitude(terms: Operands, time_unit: str) -> ValueType:
    """A type in the operands' unit that is no angle, and so does not wrap."""
    return ValueType(_unit(terms), _kind(terms))


def level(terms: Operands, time_unit: str) -> ValueType:
    return ValueType(terms[0].type.unit)


def average(terms: Operands, time_unit: str) -> ValueType:
    return terms[0].type if terms[0].type.turn else level(terms, time_unit)


def spread(terms: Operands, time_unit: str) -> ValueType:
    return ValueType(_change_in(terms[0].type.unit))


def time(terms: Operands, time_unit: str) -> ValueType:
    return ValueType(time_unit)


def per_time(terms: Operands, time_unit: str) -> ValueType:
    unit = terms[0].type.unit.removeprefix(DIFFERENCE_PREFIX)
    return ValueType(f"{unit}/{time_unit}" if unit and time_unit else "")


def times_time(terms: Operands, time_unit: str) -> ValueType:
    """The unit of an integral: kt gives kt·s, and ft/s gives ft."""
    if terms[0].type.is_ratio:
        return ValueType(time_unit)
    unit = terms[0].type.unit
    amount, _, per = unit.rpartition("/")
    if not (unit and time_unit):
        return ValueType()
    return ValueType(amount if unit_key(per) == unit_key(time_unit) else f"{unit}·{time_unit}")


def total(terms: Operands, time_unit: str) -> ValueType:
    if angle := _first_angle(terms):
        return angle
    # OAT + 273.15 is in another unit, and OAT + 10 is not.
    is_shifted = is_temperature(_unit(terms)) and not all(term.type.unit for term in terms)
    return number(terms, time_unit) if is_shifted else magnitude(terms, time_unit)


def difference(terms: Operands, time_unit: str) -> ValueType:
    """The type of a difference: signed for angles, and without an offset for temperatures."""
    if angle := _first_angle(terms):
        last = terms[-1].node
        is_corrected = terms[0].type.turn and len(terms) > 1 and last.kind == "name"
        if is_corrected and _CORRECTION.search(bare(last.word)):
            return angle
        return replace(angle, is_signed=True)
    result = total(terms, time_unit)
    is_change = len(terms) > 1 and not terms[1].type.unit.startswith(DIFFERENCE_PREFIX)
    return replace(result, unit=_change_in(result.unit)) if is_change else result


def product(terms: Operands, time_unit: str) -> ValueType:
    _refuse_scaled_sums(terms)
    others = [term for term in terms if not term.type.is_ratio]
    if not others:
        return ratio(terms, time_unit)
    return ValueType(others[0].type.unit if len(others) == 1 else "", _kind(terms))


def quotient(terms: Operands, time_unit: str) -> ValueType:
    _refuse_scaled_sums(terms)
    above, below = (term.type for term in terms)
    if above.unit and unit_key(above.unit) == unit_key(below.unit):
        return ratio(terms, time_unit)
    return product(terms, time_unit) if below.is_ratio else number(terms, time_unit)


def chosen(terms: Operands, time_unit: str) -> ValueType:
    if terms[1].type == terms[2].type:
        return terms[1].type
    return _first_angle(terms[1:]) or magnitude(terms[1:], time_unit)


def in_degrees(terms: Operands, time_unit: str) -> ValueType:
    return replace(terms[0].type, unit="deg", turn=360.0 if terms[0].type.turn else 0.0, states=())


def _kind(terms: Operands) -> Kind:
    return "discrete" if all(term.type.kind == "discrete" for term in terms) else "continuous"


def _unit(terms: Operands) -> str:
    """The unit that the operands share; "" if they differ or have none."""
    units = {
        unit_key(u.removeprefix(DIFFERENCE_PREFIX)): u
        for t in reversed(terms)
        if (u := t.type.unit)
    }
    return units.popitem()[1] if len(units) == 1 else ""


def _first_angle(terms: Operands) -> ValueType | None:
    angles = (term.type for term in terms if term.type.turn)
    return next((replace(angle, unit=angle.unit or _unit(terms)) for angle in angles), None)


def _change_in(unit: str) -> str:
    return f"{DIFFERENCE_PREFIX}{unit}" if is_temperature(unit) else unit


def _refuse_scaled_sums(terms: Operands) -> None:
    """Refuse (a + b) / 2 of two angles, which is wrong across north."""
    for term in (term for term in terms if term.type.turn and term.node.word == "+"):
        (added,) = term.arguments  # The term itself only wraps the sum.
        if sum(bool(each.type.turn) for each in added.arguments) > 1:
            raise term.node.place.fault(
                "A sum of angles wraps round, so it cannot be scaled. The mean of the angles a "
                "and b is a + (b - a) / 2."
            )
