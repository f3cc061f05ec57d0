"""The outcome in the reader's words: its classes, and what high and low values of it mean."""

import re

from ...families import FAMILIES
from ..record import Record
from ..roles import adjusted_for
from ..steps import leads_with_differences
from .phrases import names_of

_OPPOSITES = {">": "≤", ">=": "<", "<": "≥", "<=": ">"}
_ONE_COMPARISON = re.compile(r"([\w.()]+) *([<>]=?) *([-\w.]+)")
_UNNAMED = "y"


def question(result: Record) -> str:
    beyond = f", beyond {names_of(adjusted_for(result))}" if adjusted_for(result) else ""
    if leads_with_differences(result):
        return f"Where do the curves differ with {result.target}{beyond}?"
    if _has_words(result):
        return f"What makes {result.words.samples} {result.words.high}{beyond}?"
    verb = "drives" if "p_driver" in result.variables else "predicts"
    return f"What {verb} {result.target}{beyond}?"


def class_name(result: Record, label: object) -> str:
    """For a legend or a table: "distance_m > 1700" or the user's word, in place of "True"."""
    label, target = str(label), result.target
    if _words_name_classes(result) and label in result.class_counts:
        return result.words.high if label == result.positive else result.words.low
    if label == "False" and (comparison := _ONE_COMPARISON.fullmatch(target)):
        return f"{comparison[1]} {_OPPOSITES[comparison[2]]} {comparison[3]}"
    if label == "False":
        return f"not ({target})" if _is_condition(target) else f"not {target}"
    return target if label == "True" else label


def samples_of(result: Record, label: str) -> str:
    """Words for the samples of a class: "long landings", or "landings with distance_m > 1700"."""
    samples, name = result.words.samples, class_name(result, label)
    if _words_name_classes(result):
        return _samples_that(result, name)
    return f"{samples} {_class_phrase(result, label)[1]}"


def samples_at_top(result: Record, outcome_class: str) -> str:
    """Words for the samples that a positive effect points to: a class, a high outcome or hazard."""
    if outcome_class:
        return samples_of(result, outcome_class)
    if _has_words(result):
        return _samples_that(result, result.words.low if is_hazard(result) else result.words.high)
    top = "an early event" if is_hazard(result) else f"high {result.target}"
    return f"{result.words.samples} with {top}"


def tendency(result: Record, outcome_class: str, rises: bool) -> str:
    """What samples do where an effect `rises`: "are longer", or "more often have x > 3"."""
    often = "more often" if rises else "less often"
    if outcome_class and _words_name_classes(result):
        word = class_name(result, outcome_class)
        return f"are {often} {word}" if _is_adjective(word) else f"{often} {word}"
    if outcome_class:
        return _class_phrase(result, outcome_class)[0].replace("{often}", often, 1)
    is_high = rises != is_hazard(result)
    if _has_words(result):
        word = result.words.high if is_high else result.words.low
        return f"are {word}" if _is_adjective(word) else word
    if is_hazard(result):
        return f"have the event {'later' if is_high else 'sooner'}"
    return f"have {'higher' if is_high else 'lower'} {result.target}"


def is_hazard(result: Record) -> bool:
    """Whether a positive effect means a lower outcome: an earlier event."""
    return FAMILIES[result.family].effect_scale == "hazard_ratio"


def _has_words(result: Record) -> bool:
    """Whether `outcome_words` were given and apply: two words cannot name unordered classes."""
    return bool(result.words.high) and result.family != "multiclass"


def _words_name_classes(result: Record) -> bool:
    """Whether `outcome_words` name two classes, and not the ends of an ordered outcome."""
    return _has_words(result) and len(result.class_counts) == 2


def _class_phrase(result: Record, label: str) -> tuple[str, str]:
    """What follows "landings" as a verb, with a place for how often, and as an attribute."""
    name = class_name(result, label)
    if label not in ("True", "False"):
        if result.target == _UNNAMED:
            return f"are {{often}} of class {label}", f"of class {label}"
        name = f"{result.target} = {label}"
    elif not _is_condition(result.target):
        return f"are {{often}} marked {name}", f"marked {name}"
    return f"{{often}} have {name}", f"with {name}"


def _samples_that(result: Record, word: str) -> str:
    samples = result.words.samples
    return f"{word} {samples}" if _is_adjective(word) else f"{samples} that {word}"


def _is_adjective(word: str) -> bool:
    """Whether the words can stand before a noun, as "more severe" can and "last longer" cannot."""
    return " " not in re.sub("^(more|less|too|not|very) ", "", word)


def _is_condition(target: str) -> bool:
    return bool(re.search("[<>=]", target))
