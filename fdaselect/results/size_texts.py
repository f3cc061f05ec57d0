"""An effect's size in short texts, so that its figure and its table agree with the answer."""

from typing import NamedTuple

from ..stretches.summaries import SUMMARIES
from .answer.outcome import class_name
from .answer.sizes import ratio_text, size_text
from .effects import Effect, are_ratios, typical_change
from .record import Record
from .wording import with_digits


class SizeTexts(NamedTuple):
    """Such as "mean 132 → 142 kt", "+260 m" and "230 to 290". Blank if there is no size."""

    compared: str = ""
    size: str = ""
    interval: str = ""


def size_texts(result: Record, effect: Effect) -> SizeTexts:
    if not effect.has_size:
        return SizeTexts()
    change = typical_change(result, effect)
    _, low, high = map(ratio_text, change) if are_ratios(result) else with_digits(change)
    compared = _compared(effect)
    if effect.outcome_class and len(result.class_counts) > 2:
        compared += f", for {class_name(result, effect.outcome_class)}"
    return SizeTexts(compared, size_text(result, effect), f"{low} to {high}")


def summary_noun(effect: Effect) -> str:
    """Such as "mean" or "lowest"; "" for a scalar or a single moment."""
    is_stretch = effect.is_interval and effect.start != effect.end
    return SUMMARIES[effect.kind].noun.removesuffix(" value") if is_stretch else ""


def _compared(effect: Effect) -> str:
    if effect.category:
        return f"{effect.reference} → {effect.category}"
    values = " → ".join(effect.usual_text) if effect.has_usual else "+1"
    return f"{summary_noun(effect)} {values} {effect.unit}".strip()
