"""Curves from the other forms in which scripts hold them."""

from .curves import Curves, CurvesLike
from .scalars import refuse_numbers_as_text
from .xarrays import is_dataset, without_outcomes


def as_curves(data: CurvesLike, *outcomes: object) -> Curves:
    """Curves to learn from. Those that the user or a reader has built are taken as they are.

    `outcomes` are the target and what states the design, which a `Dataset` may hold too.
    """
    if isinstance(data, Curves):
        return data
    curves = Curves(without_outcomes(data, outcomes) if is_dataset(data) else data)
    for name in curves.scalars.columns:
        refuse_numbers_as_text(curves.scalars[name])
    return curves
