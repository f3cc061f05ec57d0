"""By how much, in the user's units."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from ...core.aliases import Doubles
from ...families import FAMILIES
from ...stretches import waveforms
from ...stretches.summaries import LEVEL, SLOPE, SUMMARIES, TIMING
from ..axis import place
from ..effects import Effect, are_ratios, changes, effects_of, leading_effects, typical_change
from ..record import Record
from ..roles import adjusted_for, row_of
from ..steps import steps_run
from ..units import target_unit
from ..wording import number, with_digits
from .differences import contrast_words
from .outcome import tendency
from .parts import Sentence
from .phrases import MAX_SENTENCES, capitalised, names_of, percent

_RATIO_OF = {"odds_ratio": "odds", "hazard_ratio": "risk"}
_LARGEST_RATIO = 1000  # beyond, classes are as good as separated, and digits mean nothing
_SMALL_SHARE = 0.02  # of what the drivers explain together


def leading(result: Record) -> Iterator[Sentence]:
    """The main effect of each leading variable, and others as far as there is room."""
    effects, seen, turns = _told_once(leading_effects(result)), Counter[str](), {}
    for effect in effects:
        turns[effect] = seen[effect.variable]
        seen[effect.variable] += 1
    worth_telling = [each for each in effects if each.is_clear or not turns[each]]
    shown, is_first = sorted(worth_telling, key=turns.__getitem__)[:MAX_SENTENCES], True
    for effect in shown:
        if effect.is_sized and not _is_shift(result, effect):
            opening = "other things equal, " * (is_first and bool(held_equal(result, effect)))
            amount = _amount(result, typical_change(result, effect), effect.is_rough)
            doubt = "" if effect.is_clear else ", but it may be far less"
            size = f"{amount}{_between(result, effect, is_first)}{doubt}"
            text = f"{opening}{_claim(result, effect)}: {size}."
            yield Sentence(capitalised(text), "answer", (effect.variable,))
            is_first = is_first and bool(effect.category or effect.is_flag)
        else:
            yield Sentence(_without_size(result, effect) + ".", "answer", (effect.variable,))
    if len(shown) < MAX_SENTENCES and "intervals" in steps_run(result):
        yield from _spread_out(result)


def evidence(result: Record) -> Iterator[Sentence]:
    for effect in _told_once(leading_effects(result)):
        yield in_full(result, effect)
    yield from _spread_out(result)
    yield from _no_interval(result)
    yield from _small_drivers(result)


def in_full(result: Record, effect: Effect) -> Sentence:
    """An effect as a sentence, with its 95% interval, its rate, and what is held equal."""
    p_value = f" (p = {number(effect.p_value, 2)})" if effect.is_interval else ""
    if not effect.is_sized or _is_shift(result, effect):
        text = f"{_without_size(result, effect)}{p_value}."
    else:
        names = held_equal(result, effect)
        equal = f", at equal {names_of(names)}" if names else ""
        text = capitalised(f"{_claim(result, effect)}: {_size_in_full(result, effect)}{equal}.")
        if not effect.is_clear:
            text += f" That it matters is clear{p_value}; how much is not."
    return Sentence(text, "sizes", (effect.variable, *filter(None, [effect.with_variable])))


def shifts(result: Record) -> Iterator[Sentence]:
    for effect in leading_effects(result):
        if _is_shift(result, effect):
            yield Sentence(_without_size(result, effect) + ".", "answer", (effect.variable,))


def size_text(result: Record, effect: Effect) -> str:
    """For a table: "+210 m" or "odds \N{MULTIPLICATION SIGN}12", over the usual values."""
    if not effect.has_size:
        return ""
    change = typical_change(result, effect)
    size = _figures(result, change)[0]
    if are_ratios(result):
        gap = "" if size[0].isdigit() else " "
        return f"{_ratio_of(result)} \N{MULTIPLICATION SIGN}{gap}{size}".lstrip()
    return f"{'+' if change[0] > 0 else '-'}{size} {target_unit(result)}".rstrip()


def held_equal(result: Record, effect: Effect) -> list[str]:
    """The other variables in the regression that gave its size."""
    intervals = result.intervals
    found = intervals.loc[intervals["stands_in_for"].fillna("") == "", "variable"]
    names = dict.fromkeys([*found, *result.scalar_effects["variable"], *adjusted_for(result)])
    return [name for name in names if name not in (effect.variable, effect.stands_in_for)]


def _claim(result: Record, effect: Effect) -> str:
    """Such as "landings with higher airspeed in the last 6 s are longer"."""
    samples, name = result.words.samples, effect.variable
    outcome = tendency(result, effect.outcome_class, effect.direction > 0)
    if effect.category:
        reference = f"than those with {effect.reference}"
        return f"{samples} with {name} {effect.category} {outcome} {reference}"
    if effect.is_flag:
        return f"{samples} with {name} {outcome} than those without"
    where = f" {place(result, effect.start, effect.end)}" if effect.is_interval else ""
    if effect.kind == SLOPE.kind:
        low, high = effect.usual
        course = "falls more slowly" if high <= 0 else "rises faster"
        course = course if effect.has_usual and low * high >= 0 else "rises more, or falls less,"
        return f"{samples} whose {name} {course}{where} {outcome}"
    is_plain = effect.kind == LEVEL.kind or not effect.is_interval
    higher = "higher" if is_plain else f"{SUMMARIES[effect.kind].higher} in"
    return f"{samples} with {higher} {name}{where} {outcome}"


def _size_in_full(result: Record, effect: Effect) -> str:
    change = typical_change(result, effect)
    _, low, high = _figures(result, change)
    text = f"{_amount(result, change)}{_between(result, effect)} (95% interval {low} to {high})"
    if effect.has_usual and not effect.is_flag:
        rate = _amount(result, changes(result, effect, effect.step))
        text += f", or {rate} for each {_step_of(effect)}"
    return text


def _amount(result: Record, change: Doubles, is_rough: bool = False) -> str:
    """Such as "210 m" or "12 times the odds"."""
    size = _figures(result, change)[0]
    size = f"roughly {size}" if is_rough and size[0].isdigit() else size
    if are_ratios(result):
        return (
            f"{size} times the {_ratio_of(result)}"
            if _ratio_of(result)
            else f"{size} times as much"
        )
    return f"{size} {target_unit(result)}" if target_unit(result) else f"a difference of {size}"


def _figures(result: Record, change: Doubles) -> list[str]:
    """A size and its bounds. A difference loses its sign, which the words give."""
    if not are_ratios(result):
        return with_digits(change if change[0] > 0 else -change)
    return [ratio_text(each) for each in change]


def ratio_text(value: float) -> str:
    """Two digits, or two decimals near 1."""
    if not 1 / _LARGEST_RATIO <= value <= _LARGEST_RATIO:
        return f"over {_LARGEST_RATIO}" if value > 1 else f"under {1 / _LARGEST_RATIO}"
    return f"{value:.2f}" if 0.8 < value < 1.25 else number(float(f"{value:.2g}"), 2)


def _ratio_of(result: Record) -> str:
    return _RATIO_OF.get(FAMILIES[result.family].effect_scale, "")


def _between(result: Record, effect: Effect, explain: bool = False) -> str:
    """The two values that a size compares."""
    if effect.category or effect.is_flag:
        return ""
    if not effect.has_usual:
        return f" for each {_step_of(effect)}"
    (low, high), unit = effect.usual_text, f" {effect.unit}".rstrip()
    if are_ratios(result) and explain:
        return f" at a typical high value ({high}{unit}) as at a typical low one ({low}{unit})"
    if are_ratios(result):
        return f" at {high}{unit} as at {low}{unit}"
    if explain:
        return f" between a typical low and a typical high value ({low} and {high}{unit})"
    return f" between {low} and {high}{unit}"


def _step_of(effect: Effect) -> str:
    """Such as "kt", "100 kg" or "unit"."""
    unit = effect.unit
    if not unit or unit.startswith("per "):
        unit = f"{'unit' if effect.step == 1 else 'units'} {unit}".rstrip()
    return unit if effect.step == 1 and len(unit) > 1 else f"{effect.step:,.15g} {unit}"


def _without_size(result: Record, effect: Effect) -> str:
    if effect.with_variable:
        partners = (each for each in effects_of(result) if _are_partners(effect, each))
        other = next((_subject(result, each) for each in partners), effect.with_variable)
        return (
            f"{_subject(result, effect)}, matters only together with {other}: what one does "
            "depends on the other"
        )
    if _is_shift(result, effect):
        return f"{_subject(result, effect)}: {_shift(result, effect)}"
    if effect.is_interval and effect.direction and effect.kind != waveforms.KIND:
        return capitalised(_claim(result, effect))
    return f"{_subject(result, effect)}: {_nature(result, effect)}"


def _nature(result: Record, effect: Effect) -> str:
    """What can be said of an effect that has no clear size."""
    if effect.kind == waveforms.KIND:
        return "its effect is spread over that stretch, with weights that change along it"
    if effect.is_interval:
        bends = ", but not in one direction" if len(effect.bins) else ""
        return f"its {effect.kind} matters{bends}"
    if not effect.has_size:
        return "its effect cannot be told from that of the others"
    if effect.kind == "scalar" and effect.variable in result.drivers:
        return "it matters, but not in one direction"
    change = typical_change(result, effect)
    _, low, high = _figures(result, change) if are_ratios(result) else with_digits(change)
    unit = "times" if are_ratios(result) else target_unit(result)
    against = f" of {effect.category} against {effect.reference}" if effect.category else ""
    bounds = f"{low} to {high} {unit}".rstrip() + _between(result, effect)
    return f"no clear effect{against} (95% interval {bounds})"


def _subject(result: Record, effect: Effect) -> str:
    if effect.is_interval:
        return f"{effect.variable}, {place(result, effect.start, effect.end)}"
    return effect.variable


def _is_shift(result: Record, effect: Effect) -> bool:
    """Whether to tell the effect by how far a peak moves, which is clearer than a ratio."""
    has_shift = effect.kind == TIMING.kind and bool(np.isfinite(effect.difference).all())
    return has_shift and are_ratios(result) and not effect.with_variable


def _shift(result: Record, effect: Effect) -> str:
    is_later = effect.difference[0] > 0
    size, low, high = with_digits((1 if is_later else -1) * np.array(effect.difference))
    per = contrast_words(result, effect.outcome_class)
    unit = effect.unit.replace("unit of", "units of")
    return f"it peaks {size} {unit} {'later' if is_later else 'earlier'} {per} ({low} to {high})"


def _are_partners(first: Effect, second: Effect) -> bool:
    names = (first.variable, first.with_variable) == (second.with_variable, second.variable)
    is_same = (first.variable, first.start) == (second.variable, second.start)
    return names and first.p_value == second.p_value and not is_same


def _told_once(effects: Sequence[Effect]) -> list[Effect]:
    """The effects without a pair's second side, or a scalar's further unclear categories."""
    told: list[Effect] = []
    for effect in effects:
        is_further = effect.category and any(each.variable == effect.variable for each in told)
        is_told = any(_are_partners(effect, each) for each in told)
        if not is_told and (effect.is_clear or not is_further):
            told.append(effect)
    return told


def _spread_out(result: Record) -> Iterator[Sentence]:
    searched, located = (
        {row_of(result, name) for name in table["variable"]}
        for table in (result.time_importance, result.intervals)
    )
    if names := [name for name in result.drivers if name in searched - located]:
        yield Sentence(
            f"No single stretch of {names_of(names)} stands out, so there is no size: the effect "
            "may be spread along the curve, or lie in a shape or a band of frequencies.",
            "sizes",
            tuple(names),
        )


def _no_interval(result: Record) -> Iterator[Sentence]:
    """A sentence on why no interval was detected, if none was."""
    searched = set(result.time_importance["variable"])
    if len(result.intervals) or searched & set(result.drivers):
        return
    if not searched and result.interval_candidates.empty:
        reason = "there is no curve to search."
    elif result.drivers:
        reason = "no stretch of any curve adds to the drivers."
    else:
        reason = (
            "no single stretch of any curve stands out from chance. An effect may be absent, weak, "
            "or spread along a whole curve."
        )
    level = percent(result.alpha)
    yield Sentence(f"No interval is detected at the {level} level: {reason}", "sizes")


def _small_drivers(result: Record) -> Iterator[Sentence]:
    table = result.variables.reindex(columns=["variable", "share"])
    small = table[table["variable"].isin(result.drivers) & (table["share"] < _SMALL_SHARE)]
    if len(small):
        parts = (f"{name} ({percent(float(number(share, 1)))})" for name, share in small.to_numpy())
        text = f"Clear, but small beside all that the drivers explain: {names_of(parts)}."
        yield Sentence(text, "sizes", tuple(small["variable"]))
