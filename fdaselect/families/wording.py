"""The words for an effect on an outcome."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EffectWords:
    """Templates that may hold {target} and {outcome_class}.

    Attributes
    ----------
    per : str
        What a curve's difference is for, if not for one class.
    size_axis, level_axis : str
        Labels for sizes, and for the outcome in a bin of samples. {label} names it with its unit.
    is_share : bool
        Whether the latter lies between 0 and 1.
    """

    per: str = "for each {unit} more of {target}"
    size_axis: str = "Ratio of {target}"
    level_axis: str = "{label}"
    is_share: bool = False
