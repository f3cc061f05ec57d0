"""Which variables drive the outcome, which only go along, and which show nothing."""

import math
from collections.abc import Iterator, Mapping, Sequence

from ..axis import place
from ..effects import Effect, effects_of, largest_first, leading_effects
from ..record import Record
from ..roles import (
    DIFFERS,
    DRIVES,
    KNOWN,
    NOTHING,
    RELATED,
    ROLES,
    STANDS_IN,
    Role,
    filled_shares,
    not_assessable,
    roles_of,
    row_of,
)
from ..steps import leads_with_differences, steps_run
from . import differences, sizes
from .parts import Sentence, Verdict
from .phrases import beyond, capitalised, counted, names_of

_JUDGING_STEPS = {"variables", "test", "drivers", "intervals"}


def verdicts(result: Record) -> dict[str, Verdict]:
    """Each variable's `Verdict`, by name. The drivers come in the order of their sentences."""
    roles, filled = _roles_in_order(result), filled_shares(result)
    effects = [] if leads_with_differences(result) else largest_first(effects_of(result))
    regions = differences.ranked_regions(result).to_dict("records")
    found = {}
    for name, role in roles.items():
        own = [each for each in effects if row_of(result, each.variable) == name]
        region = next((row for row in regions if row_of(result, row["variable"]) == name), None)
        size, magnitude, where = "", math.nan, ""
        if role.name == DIFFERS and region:
            size, magnitude = differences.size_of_region(result, region), abs(region["effect"])
            where = place(result, region["start"], region["end"])
        elif own and _has_own_effect(result, role):
            size, magnitude, where = _size_of(result, own[0])
        sentences = (_role_sentence(name, role), *(sizes.in_full(result, each) for each in own))
        share = float(filled.get(name, 0.0))
        found[name] = Verdict(name, *role, size, magnitude, where, share, sentences)
    return found


def headline(result: Record) -> Iterator[Sentence]:
    """The first sentence: which variables drive the outcome, or are related to it."""
    steps, roles = _JUDGING_STEPS.intersection(steps_run(result)), _roles_in_order(result)
    if not steps:
        return
    drivers, related = _having(roles, DRIVES), _having(roles, RELATED)
    n_tested = len(roles) - len(_having(roles, KNOWN))
    tested = counted(n_tested, "other variable" if beyond(result) else "variable")
    names, target = drivers or related, result.target
    one = len(names) == 1
    if drivers:
        claim = f"{'drives' if one else 'drive'} {target}"
    elif steps == {"variables"}:
        claim = f"{'is' if one else 'are'} enough to predict {target}"
    elif "drivers" in steps and related:
        claim = f"{'is' if one else 'are'} related to {target}, but not shown to drive it"
    else:
        claim = f"{'is' if one else 'are'} related to {target}"
    if not names:
        subject = f"none of the {tested}" if n_tested > 1 else "no variable"
        text = capitalised(f"{beyond(result)}{subject} is shown to be related to {target}.")
    elif len(roles) == 1:
        text = f"{names[0]} {claim}."
    else:
        listed = names_of(_with_stand_ins(name, roles) for name in names)
        text = capitalised(f"{beyond(result)}{len(names)} of {tested} {claim}: {listed}.")
    yield Sentence(text, "answer", tuple(names))


def why_nothing(result: Record) -> Iterator[Sentence]:
    roles = {role.name for role in roles_of(result).values()}
    if NOTHING in roles and not roles & {DRIVES, DIFFERS, RELATED} and not not_assessable(result):
        yield Sentence(
            "Either there is nothing to find, or the effect is too weak to show in "
            f"{result.words.n_samples(result.n_samples)}."
        )


def others(result: Record) -> Iterator[Sentence]:
    """A sentence for each role but that of driver, which lists its variables."""
    by_label: dict[str, list[str]] = {}
    for name, role in roles_of(result).items():
        if role.name != DRIVES:
            by_label.setdefault(role.label, []).append(name)
    for label, names in by_label.items():
        yield Sentence(f"{capitalised(label)}: {names_of(names)}.", "roles")


def _roles_in_order(result: Record) -> dict[str, Role]:
    roles = roles_of(result)
    leading = (row_of(result, each.variable) for each in leading_effects(result))
    names = [name for name in dict.fromkeys([*leading, *roles]) if name in roles]
    names.sort(key=lambda name: list(ROLES).index(roles[name].name))
    return {name: roles[name] for name in names}


def _having(roles: Mapping[str, Role], role: str) -> Sequence[str]:
    return [name for name, each in roles.items() if each.name == role]


def _with_stand_ins(driver: str, roles: Mapping[str, Role]) -> str:
    names = [name for name in _having(roles, STANDS_IN) if roles[name].driver == driver]
    return f"{driver} (or, in its place, {names_of(names, 'or')})" if names else driver


def _has_own_effect(result: Record, role: Role) -> bool:
    """Whether a size is shown beside this role: not if the variable adds nothing to the drivers."""
    if role.name == RELATED:
        return "p_driver" not in result.variables
    return role.name in (DRIVES, STANDS_IN, KNOWN)


def _size_of(result: Record, effect: Effect) -> tuple[str, float, str]:
    where = place(result, effect.start, effect.end) if effect.is_interval else ""
    if not effect.is_sized:
        return "", math.nan, where
    if effect.category:
        where = f"{effect.category} against {effect.reference}"
    return sizes.size_text(result, effect), effect.magnitude, where


def _role_sentence(name: str, role: Role) -> Sentence:
    meaning = ROLES[role.name]
    if role.name == RELATED and role.driver:
        meaning = f"It goes with the outcome, but only as far as {role.driver} already tells."
    return Sentence(f"{name}: {role.label}. {meaning}", "roles", (name,))
