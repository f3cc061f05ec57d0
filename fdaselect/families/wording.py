"""The words for an effect on an outcome."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EffectWords:
    """Templates that may hold {target} and {outcome_class}.

    Attributes
    ----------
    size : str
        What goes with a step in a predictor, with its {size}; for a difference also its {unit}, and
        the {comparative} "more" or "less".
    rises, falls : str
        What more of the predictor does, without a size.
    where : str
        The samples in which a curve differs.
    per : str
        What a curve's difference is for.
    size_axis, level_axis : str
        Labels for sizes, and for the outcome in a bin of samples. {label} names it with its unit.
    is_share : bool
        Whether the latter lies between 0 and 1.
    """

    size: str
    rises: str = "goes with higher {target}"
    falls: str = "goes with lower {target}"
    where: str = "where the outcome is high"
    per: str = "for each {unit} more of {target}"
    size_axis: str = "Ratio of {target}"
    level_axis: str = "{label}"
    is_share: bool = False
