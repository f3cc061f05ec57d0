"""By how much, in the user's units."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ...stretches import waveforms
from ...stretches.summaries import SUMMARIES
from ..axis import place
from ..effects import Effect, are_ratios, effects_of, leading_effects, words_of
from ..record import Record
from ..roles import adjusted_for
from ..units import target_unit
from ..wording import number, with_digits
from .differences import contrast_words
from .phrases import counted, fill, names_of, percent

_MAX_SENTENCES = 6
_MAX_CATEGORIES = 2
_MAX_HELD_EQUAL = 3
_SMALL_SHARE = 0.02  # of what the drivers explain together


def sentences(result: Record) -> Iterator[str]:
    effects = _told(leading_effects(result))
    in_model = list(dict.fromkeys([*(each.variable for each in effects), *adjusted_for(result)]))
    shown, explained = effects[:_MAX_SENTENCES], False
    for effect in shown:
        if effect.with_variable:
            yield _pair(result, effect)
        elif are_ratios(result) and _is_shift(effect):
            yield f"{_subject(result, effect)}: {_shift(result, effect)}."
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


def small_drivers(result: Record) -> Iterator[str]:
    table = result.variables.reindex(columns=["variable", "share"])
    small = table[table["variable"].isin(result.drivers) & (table["share"] < _SMALL_SHARE)]
    if parts := [
        f"{name} ({percent(float(number(share, 1)))})" for name, share in small.to_numpy()
    ]:
        yield f"Clear, but small beside all that the drivers explain: {names_of(parts)}."


def shifts(result: Record) -> Iterator[str]:
    for effect in filter(_is_shift, leading_effects(result)):
        yield f"{_subject(result, effect)}: {_shift(result, effect)}."


def _is_shift(effect: Effect) -> bool:
    return effect.kind == "timing" and bool(np.isfinite(effect.difference).all())


def _shift(result: Record, effect: Effect) -> str:
    is_later = effect.difference[0] > 0
    size, low, high = with_digits((1 if is_later else -1) * np.array(effect.difference))
    per = contrast_words(result, effect.outcome_class)
    unit = effect.unit.replace("unit of", "units of")
    return f"it peaks {size} {unit} {'later' if is_later else 'earlier'} {per} ({low} to {high})"


def _filled(result: Record, effect: Effect, template: str, **more: str) -> str:
    return fill(result, template, effect.outcome_class, **more)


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
    if effect.kind == waveforms.KIND:
        return "its effect is spread over that stretch, with weights that change along it"
    if effect.is_interval and effect.direction:
        words = words_of(result, effect.outcome_class)
        outcome = _filled(result, effect, words.rises if effect.direction > 0 else words.falls)
        return f"{SUMMARIES[effect.kind].higher} {outcome}"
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


def _size(result: Record, effect: Effect, explain: bool) -> str:
    if effect.category:
        cause = f"{effect.category} in place of {effect.reference}"
    else:
        has_words = effect.is_interval and effect.start != effect.end
        cause = f"each {_step_of(effect)} {SUMMARIES[effect.kind].more if has_words else 'more'}"
    sizes, template = (
        effect.step * np.array(effect.sizes),
        words_of(result, effect.outcome_class).size,
    )
    rises = bool(sizes[0] > 0)
    if are_ratios(result):
        ratios = np.exp(np.clip(sizes, -700, 700))
        size, low, high = (f"{r:.2f}" if 0.8 < r < 1.25 else number(r, 2) for r in ratios)
    else:
        size, low, high = with_digits(sizes if rises else -sizes)
        if not target_unit(result):
            template = f"{{target}} {'higher' if rises else 'lower'} by {{size}}"
    change = _filled(result, effect, template, size=size, comparative="more" if rises else "less")
    return f"{cause} goes with {change} ({'95% interval ' if explain else ''}{low} to {high})"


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
