"""By how much, in the user's units."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..axis import place
from ..effects import Effect, effects_of, leading_effects
from ..record import Record
from ..roles import adjusted_for
from ..units import target_unit
from ..wording import number
from .phrases import counted, names_of, percent

_MAX_SENTENCES = 6
_MAX_CATEGORIES = 2
_MAX_HELD_EQUAL = 3
_MORE = {
    "level": "a higher level",
    "slope": "more rise (or less fall)",
    "oscillation": "stronger oscillation",
    "peak": "a higher peak",
    "trough": "a higher minimum",
    "range": "a wider range",
    "scalar": "a higher value",
}
_EACH = {
    "level": "more on average",
    "slope": "more rise (or less fall)",
    "oscillation": "more oscillation",
    "peak": "more at its highest",
    "trough": "more at its lowest",
    "range": "more between its lowest and highest",
    "scalar": "more",
}


def sentences(result: Record) -> Iterator[str]:
    effects = _told(leading_effects(result))
    in_model = list(dict.fromkeys([*(each.variable for each in effects), *adjusted_for(result)]))
    shown, explained = effects[:_MAX_SENTENCES], False
    for effect in shown:
        if effect.with_variable:
            yield _pair(result, effect)
        elif effect.is_sized:
            size = f"{_size(result, effect, not explained)}{_held_equal(in_model, effect)}"
            doubt = f" That it matters is clear (p = {number(effect.p_value, 2)}); how much is not."
            yield f"{_subject(result, effect)}: {size}.{'' if effect.is_clear else doubt}"
            explained = True
        else:
            p_value = f" (p = {number(effect.p_value, 2)})" if effect.is_interval else ""
            yield f"Look at {_subject(result, effect)}: {what(result, effect)}{p_value}."
    if weaker := effects[_MAX_SENTENCES:]:
        names = names_of(list(dict.fromkeys(each.variable for each in weaker)))
        yield f"The report's tables list {counted(len(weaker), 'more effect')}, in {names}."
    yield from _unplaced(result)


def _subject(result: Record, effect: Effect) -> str:
    if effect.is_interval:
        return f"{effect.variable}, {place(result, effect.start, effect.end)}"
    return effect.variable


def what(result: Record, effect: Effect) -> str:
    """What an effect says about the outcome, with its size if it has one."""
    if effect.with_variable:
        return f"it matters only together with {effect.with_variable}"
    if effect.is_sized:
        return _size(result, effect, False)
    if effect.is_interval and effect.direction and effect.kind in _MORE:
        return _direction(result, effect)
    if effect.is_interval:
        bends = ", but not in one direction" if len(effect.bins) else ""
        return f"its {effect.kind} matters{bends}"
    if effect.has_size and effect.kind == "scalar" and effect.variable in result.drivers:
        return "it matters, but not in one direction"
    if effect.has_size:
        return f"no clear effect; {_size(result, effect, False)}"
    return "its effect cannot be told from that of the others"


def _step_of(effect: Effect) -> str:
    """Such as "kt", "100 kg" or "unit"."""
    unit = effect.unit
    if not unit or unit.startswith("per "):
        unit = f"{'unit' if effect.step == 1 else 'units'} {unit}".rstrip()
    return unit if effect.step == 1 and len(unit) > 1 else f"{effect.step:,.15g} {unit}"


def _rounded(result: Record, effect: Effect, sign: int = 1) -> list[str]:
    """The size of one step and its bounds, with the digits that the interval supports."""
    sizes = sign * effect.step * np.array(effect.sizes)
    sizes[1:].sort()
    if result.task == "classification":
        ratios = np.exp(np.clip(sizes, -700, 700))
        return [f"{each:.2f}" if 0.8 < each < 1.25 else number(each, 2) for each in ratios]
    scale = min(np.abs(sizes).max() / 10, (sizes[2] - sizes[1]) / 2)
    if not 1e-6 < scale < 1e6:
        return [number(each) for each in sizes]
    decimals = -math.floor(math.log10(scale))
    return [f"{round(each, decimals) + 0.0:,.{max(decimals, 0)}f}" for each in sizes]


def _size(result: Record, effect: Effect, explain: bool) -> str:
    if effect.category:
        cause = f"{effect.category} in place of {effect.reference}"
    else:
        more = "more" if effect.start == effect.end else _EACH[effect.kind]
        cause = f"each {_step_of(effect)} {more}"
    rises = result.task == "classification" or effect.sizes[0] > 0
    size, low, high = _rounded(result, effect, 1 if rises else -1)
    bounds = f"({'95% interval ' if explain else ''}{low} to {high})"
    if result.task == "classification":
        return f"{cause} goes with {size} times the odds of {_class(effect)} {bounds}"
    if unit := target_unit(result):
        return f"{cause} goes with {size} {unit} {'more' if rises else 'less'} {bounds}"
    return f"{cause} goes with {result.target} {'higher' if rises else 'lower'} by {size} {bounds}"


def _direction(result: Record, effect: Effect) -> str:
    more, rises = _MORE[effect.kind], effect.direction > 0
    if result.task == "regression":
        return f"{more} goes with {'higher' if rises else 'lower'} {result.target}"
    return f"{more} makes {_class(effect)} {'more' if rises else 'less'} likely"


def _class(effect: Effect) -> str:
    return f"the class {effect.outcome_class}" if effect.outcome_class else "the last class"


def _held_equal(in_model: Sequence[str], effect: Effect) -> str:
    names = [name for name in in_model if name != effect.variable]
    if len(names) > _MAX_HELD_EQUAL:
        return ", with the other findings equal"
    return f", at equal {names_of(names)}" if names else ""


def _pair(result: Record, effect: Effect) -> str:
    partners = (each for each in effects_of(result) if _are_partners(effect, each))
    other = next((_subject(result, each) for each in partners), effect.with_variable)
    return (
        f"{_subject(result, effect)}, matters only together with {other}: what one does depends on "
        f"the other (p = {number(effect.p_value, 2)})."
    )


def _are_partners(first: Effect, second: Effect) -> bool:
    names = (first.variable, first.with_variable) == (second.with_variable, second.variable)
    is_same = (first.variable, first.start) == (second.variable, second.start)
    return names and first.p_value == second.p_value and not is_same


def _told(effects: Sequence[Effect]) -> list[Effect]:
    """One side of each pair, and the clearest categories of each scalar."""
    told: list[Effect] = []
    for effect in effects:
        if effect.category:
            rivals = [each for each in effects if each.variable == effect.variable]
            rivals.sort(key=lambda each: (not each.is_clear, -abs(each.sizes[0])))
            if effect in rivals[: _MAX_CATEGORIES if effect.is_clear else 1]:
                told.append(effect)
        elif not any(_are_partners(effect, each) for each in told):
            told.append(effect)
    return told


def _unplaced(result: Record) -> Iterator[str]:
    """Why there is no interval, or none for a curve that drives."""
    searched, located = set(result.time_importance["variable"]), set(result.intervals["variable"])
    level = f"at the {percent(result.alpha)} level"
    if spread := [name for name in result.drivers if name in searched - located]:
        yield (
            f"No single stretch of {names_of(spread)} stands out {level}, so there is no size: "
            "the effect may be spread along the curve, or lie in a shape or a band of frequencies."
        )
    elif located:
        return
    elif not searched and result.interval_candidates.empty:
        yield f"No interval is detected {level}: there is no curve to search."
    elif result.drivers:
        yield f"No interval is detected {level}: no stretch of any curve adds to the drivers."
    else:
        yield (
            f"No interval is detected {level}: no single stretch of any curve stands out from "
            "chance. An effect may be absent, weak, or spread along a whole curve."
        )
