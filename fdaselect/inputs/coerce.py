"""Curves from the other forms in which scripts hold them."""

from .curves import Curves, CurvesLike
from .scalars import refuse_numbers_as_text
from .xarrays import is_dataset, without_outcomes


def as_curves(data: CurvesLike, *outcomes: object) -> Curves:
    """Build `Curves` to learn from. An object that is `Curves` already is returned as it is.

    `outcomes` are the target, clusters and order. If a `Dataset` holds them too, they are removed
    from it.
    """
    if isinstance(data, Curves):
        return data
    curves = Curves(without_outcomes(data, outcomes) if is_dataset(data) else data)
    for name in curves.scalars.columns:
        refuse_numbers_as_text(curves.scalars[name])
    return curves
